//! The shapes of signals, their modifiers and their random draws.

use dryscale::Run;

use crate::harness::{points, refusal, run, value_at};

/// A scenario whose `signals` are the entries of a flow map, one of them `load`.
fn scenario(duration: &str, signals: &str) -> String {
    format!(
        "duration: {duration}\nsignals: {{{signals}}}\n\
         sources: {{probe: {{reads: load, feeds: []}}}}\nworkloads: {{web: {{}}}}\n"
    )
}

fn play(duration: &str, signals: &str) -> Run {
    run(&scenario(duration, signals), &[])
}

fn at(run: &Run, seconds: u64) -> f64 {
    value_at(run, "probe.value", seconds)
}

fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    (mean, (squares / count).sqrt())
}

#[test]
fn shapes_and_modifiers_give_their_values() {
    for (signals, expected) in [
        ("load: {sine: {min: 10, max: 30, period: 4m}}", [10, 20, 30, 20, 10]),
        ("load: {sine: {min: 10, max: 30, period: 4m, shift: 1m}}", [20, 10, 20, 30, 20]),
        ("load: {spikes: {at: 1m, for: 2m, height: 7}}", [0, 7, 7, 0, 0]),
        (
            "load: {base: 1, spikes: [{for: 1s, every: 2m, height: 2}, {at: 4m, for: 1s, height: 4}]}",
            [3, 1, 3, 1, 7],
        ),
        ("load: {ramp: {0s: 0, 3m: 30}, repeat: 3m}", [0, 10, 20, 0, 10]),
        (
            "load: {sum: [later, 1k, {steps: {0s: 0, 2m: 5}}]}, later: -900",
            [100, 100, 105, 105, 105],
        ),
        ("a: {ramp: {0s: 0, 4m: 4}}, load: {product: [a, a, 2]}", [0, 2, 8, 18, 32]),
        (
            "load: {scale: 2, spikes: {at: 3m, for: 1m, height: 1}, base: a}, a: b, b: 5",
            [10, 10, 10, 12, 10],
        ),
        ("load: {base: 5, poisson: false, noise: 0%, repeat: false}", [5, 5, 5, 5, 5]),
    ] {
        let run = play("10m", signals);
        for (minute, expected) in (0..).zip(expected) {
            let value = at(&run, 60 * minute);
            assert!((value - f64::from(expected)).abs() < 1e-9, "{signals}: {value} at {minute}m");
        }
    }
}

#[test]
fn noise_has_its_spread_and_keeps_the_mean() {
    let run = play("10000s", "load: {base: 200, noise: {spread: 30%, every: 1s}}");
    let values: Vec<f64> = (0..10_000).map(|second| at(&run, second)).collect();
    let (mean, deviation) = mean_and_deviation(&values);
    // The mean of 10,000 draws has a standard deviation of 60 / 100.
    assert!((mean - 200.0).abs() < 2.0 && (deviation - 60.0).abs() < 2.0, "{mean} ± {deviation}");
    assert!(values.iter().all(|value| *value > 0.0));
}

#[test]
fn poisson_arrivals_are_whole_and_vary_by_the_root_of_their_mean() {
    let run = play("100000s", "load: {base: 2.5, poisson: 10s}");
    let counts: Vec<f64> = (0..10_000).map(|bucket| at(&run, 10 * bucket) * 10.0).collect();
    assert!(counts.iter().all(|count| (count - count.round()).abs() < 1e-9));
    let (mean, deviation) = mean_and_deviation(&counts);
    assert!((mean - 25.0).abs() < 0.2 && (deviation - 5.0).abs() < 0.15, "{mean} ± {deviation}");
}

#[test]
fn bursts_keep_the_total_of_every_stretch() {
    let run =
        play("10m", "load: {steps: {0s: 90, 5m: 9}, bursts: {every: 5m, for: 30s, times: 4}}");
    let (times, values): (Vec<f64>, Vec<f64>) = points(&run, "probe.value").into_iter().unzip();
    // 30s at 4 times leave 180s' worth for the other 270s.
    assert_eq!(values, [60.0, 360.0, 60.0, 6.0, 36.0, 6.0]);
    assert_eq!(
        [times[2] - times[1], times[5] - times[4]].map(|length| (length * 1e3).round()),
        [30e3; 2]
    );
    assert_ne!(times[1] + 300.0, times[4]);
}

#[test]
fn random_draws_depend_on_the_seed_and_the_name_alone() {
    const RANDOM: &str = "{base: 50, noise: 20%, poisson: true}";
    let values = |duration, signals: &str, seed| {
        let run = run(&scenario(duration, signals), &[("seed", seed)]);
        Vec::from_iter((0..60).map(|second| at(&run, second)))
    };
    let alone = values("1m", &format!("load: {RANDOM}"), "1");
    assert_eq!(alone, values("1h", &format!("a: {RANDOM}, load: {RANDOM}"), "1"));
    assert_ne!(alone, values("1m", &format!("load: {RANDOM}"), "2"));
    assert_ne!(alone, values("1m", &format!("a: {RANDOM}, load: a"), "1"));

    let is_zero = |signals: String| values("1m", &signals, "1") == [0.0; 60];
    assert!(is_zero(format!("a: {RANDOM}, load: {{sum: [a, {{base: a, scale: -1}}]}}")));
    assert!(!is_zero(format!("load: {{sum: [{RANDOM}, {{base: {RANDOM}, scale: -1}}]}}")));
}

/// These values are pinned: a change here alters every user's results.
#[test]
fn a_seed_keeps_its_meaning() {
    let first = |modifier: &str| {
        let yaml = scenario("1m", &format!("load: {{{modifier}}}"));
        points(&run(&yaml, &[("seed", "7")]), "probe.value")[..2].to_vec()
    };
    let all = [
        "base: 3, poisson: true",
        "base: 5000, poisson: true",
        "base: 1, noise: 10%",
        "base: 1, bursts: {every: 1m, for: 10s, times: 6}",
    ]
    .map(first);
    assert_eq!(
        all,
        [
            [(0.0, 1.0), (2.0, 5.0)],
            [(0.0, 4930.0), (1.0, 4925.0)],
            [(0.0, 1.048746396083222), (10.0, 0.8427223148519466)],
            [(0.0, 0.0), (6.874, 6.0)]
        ]
    );
}

#[test]
fn a_week_of_noise_is_sampled_and_keeps_its_spike() {
    let run = play(
        "7d",
        "load: {base: 10, spikes: {at: 100001s, for: 5s, height: 1000}, noise: {spread: 1%, every: 1s}}",
    );
    assert!(points(&run, "probe.value").len() < 2_100);
    assert!(at(&run, 100_001) > 900.0 && at(&run, 100_006) < 11.0);
}

#[test]
fn a_setting_reaches_a_signal_that_only_another_reads() {
    let yaml = scenario("1m", "load: {sum: [a, 1]}, a: b, b: {base: 5}, idle: {base: 5}");
    assert_eq!(at(&run(&yaml, &[("signals.b.scale", "2")]), 0), 11.0);
    assert!(
        refusal(&yaml, &[("signals.idle.scale", "2")]).contains("nothing reads `signals.idle`")
    );
}

#[test]
fn a_bad_signal_is_refused_with_its_cause() {
    for (signals, expected) in [
        ("load: {sum: [a]}, a: {product: [2, load]}", "load → a → load"),
        ("load: {sum: [dialy]}, daily: 1", "did you mean `daily`?"),
        ("load: {sum: []}", "it needs a part"),
        ("load: {scale: 2}", "exactly one shape"),
        ("load: {base: 1, steps: {0s: 1}}", "exactly one shape"),
        ("load: {base: 1, per: 5m}", "only a trace takes this key"),
        ("load: {base: 1, poison: true}", "did you mean `poisson`?"),
        ("load: {sine: {min: 2, max: 1, period: 1h}}", "below `min`"),
        ("load: {sine: {min: 1, max: 2, period: 0}}", "longer than 0"),
        ("load: {spikes: {for: 2m, every: 1m, height: 1}}", "no longer than `every`"),
        ("load: {base: 1, repeat: true}", "no length of its own"),
        ("load: {base: 1, noise: 10}", "`0.3` or `30%`"),
        ("load: {ramp: {0s: 1, 1m: -1}, poisson: true}", "could be negative"),
        ("load: {base: 1, bursts: {every: 1m, for: 1m, times: 1}}", "shorter than `every`"),
        ("load: {base: 1, bursts: {every: 1m, for: 30s, times: 3}}", "more than all the load"),
        ("load: {product: [9e15, 9e15]}", "the limit of 1e30"),
        ("load: {base: 1, noise: {spread: 1%, every: 1ms}, poisson: 1h}", "10000 parts"),
    ] {
        let message = refusal(&scenario("1h", signals), &[]);
        assert!(
            message.contains(expected) && message.contains("scenario:2"),
            "{signals}: {message}"
        );
    }
}

#[test]
fn deep_and_doubling_signals_are_refused_in_any_order() {
    for (link, count, expected) in
        [("NEXT", 5_000, "32 levels"), ("{sum: [NEXT, NEXT]}", 14, "10000 parts")]
    {
        let entry =
            |index| format!("s{index}: {}", link.replace("NEXT", &format!("s{}", index + 1)));
        let mut entries: Vec<String> = (0..count).map(entry).collect();
        for _ in 0..2 {
            let signals = format!("{}, s{count}: 0, load: s0", entries.join(", "));
            let message = refusal(&scenario("1m", &signals), &[]);
            assert!(message.contains(expected), "{message}");
            entries.reverse();
        }
    }
}
