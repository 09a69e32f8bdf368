//! Tests of a signal's step function, which no scenario shows directly.

use proptest::prelude::*;

use super::*;
use crate::base::Key;

const SEED: u64 = 7;

fn span(seconds: i64) -> Span {
    Span::from_seconds(seconds)
}

fn time(seconds: i64) -> Time {
    Time::after(span(seconds))
}

fn buckets(seconds: i64) -> Buckets {
    Buckets { key: Key::new("load"), width: span(seconds) }
}

fn ramp() -> Signal {
    Signal::Ramp(Ramp::new(vec![(time(10), 4.0), (time(81), 8.0), (time(90), 8.0)]))
}

fn sine(period: i64) -> Signal {
    Signal::Sine(Sine { min: 2.0, max: 10.0, period: span(period), trough: time(3) })
}

fn spike(every: Option<Span>) -> Signal {
    Signal::Spike(Spike { at: time(7), length: span(3), every, height: -5.0 })
}

fn bursts() -> Signal {
    Signal::Bursts(Bursts { buckets: buckets(50), length: span(5), times: 4.0 })
}

fn poisson(rate: Signal) -> Signal {
    Signal::Poisson(Poisson { buckets: buckets(1), rate: Arc::new(rate) })
}

/// Each piece that starts before `end`, with its start.
fn step_function(signal: &Signal, end: Time) -> Vec<(Time, Piece)> {
    let (mut now, mut pieces) = (Time::START, Vec::new());
    while now < end {
        let piece = signal.piece(now, SEED);
        assert!(piece.until > now, "{signal:?} stalls at {now}");
        pieces.push((now, piece));
        now = piece.until;
    }
    pieces
}

fn area(signal: &Signal, end: Time) -> f64 {
    let areas = step_function(signal, end).into_iter();
    areas.map(|(start, piece)| piece.value * (piece.until.min(end) - start).seconds()).sum()
}

#[test]
fn cells_are_the_same_from_anywhere_inside_and_stay_within_the_estimates() {
    let end = time(700);
    for (signal, is_random) in [
        (Signal::Steps(Steps::new(vec![(time(10), 4.0), (time(20), -8.0)])), false),
        (ramp(), false),
        (sine(7), false),
        (sine(333), false),
        (spike(None), false),
        (spike(Some(span(11))), false),
        (Signal::Repeat(Arc::new(ramp()), span(47)), false),
        (Signal::Sum([ramp(), sine(333), spike(None)].into()), false),
        (Signal::Product([sine(333), bursts(), spike(Some(span(11)))].into()), true),
        (Signal::Noise(Noise::new(buckets(9), 0.5)), true),
        (poisson(sine(7)), true),
    ] {
        let pieces = step_function(&signal, end);
        assert!(pieces.len() as u64 <= signal.expected_pieces(end), "{signal:?}");
        assert_eq!(signal.is_random(), is_random);
        for (start, piece) in pieces {
            let last = piece.until.min(end) + Span::from_millis(-1);
            assert_eq!(signal.piece(last, SEED), piece, "{signal:?} from {start}");
            for value in [piece.value, signal.at(start, SEED), signal.at(last, SEED)] {
                assert!(signal.lowest() <= value && value.abs() <= signal.magnitude());
            }
        }
    }
}

#[test]
fn the_step_function_has_the_area_of_the_curve() {
    let under_ramp = 10.0 * 4.0 + 71.0 * 6.0 + 19.0 * 8.0;
    let under_sine = 100.0 * 6.0;
    for (signal, expected) in [
        (ramp(), under_ramp),
        (sine(50), under_sine),
        (Signal::Sum([ramp(), sine(20)].into()), under_ramp + under_sine),
        (spike(Some(span(50))), 2.0 * 3.0 * -5.0),
        (bursts(), 100.0),
    ] {
        assert!((area(&signal, time(100)) - expected).abs() < 1e-9, "{signal:?}");
    }
}

#[test]
fn curves_are_cut_finely_but_not_below_a_tenth_of_a_second() {
    let day = 86_400;
    assert_eq!(sine(day).piece(time(3), SEED).until, time(63));
    assert_eq!(sine(2).piece(time(3), SEED).until, time(3) + Span::from_millis(100));
    // The flat start, the slope, the flat segment, and the flat end.
    let pieces = step_function(&ramp(), time(day));
    assert_eq!(pieces.len(), 1 + 300 + 1 + 1);
    assert_eq!(pieces.last(), Some(&(time(90), Piece::lasting(8.0))));
}

#[test]
fn arrivals_count_a_spike_that_is_shorter_than_their_bucket() {
    let at = Time::after(Span::from_millis(200));
    let brief = Spike { at, length: Span::from_millis(100), every: None, height: 1e7 };
    // A million are expected, with a standard deviation of a thousand.
    assert!((area(&poisson(Signal::Spike(brief)), time(2)) - 1e6).abs() < 5e3);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_table_gives_what_its_signal_does_for_any_seed_and_time(
        signal in prop::sample::select(vec![ramp(), sine(40), spike(Some(span(20))), bursts(), poisson(sine(90))]),
        seed in SEED..SEED + 2,
        tick in 1..20_i64,
        quarter_seconds in prop::collection::vec(0..900_i64, 40),
    ) {
        let table = Table::new(&signal, SEED, time(200), span(tick));
        for now in quarter_seconds.into_iter().map(|count| Time::after(Span::from_millis(250 * count))) {
            prop_assert_eq!(table.at(now, seed), signal.at(now, seed));
            prop_assert_eq!(table.piece(now, seed), signal.piece(now, seed));
        }
    }
}
