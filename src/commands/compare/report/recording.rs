//! The report on a run against a recording.

use super::{Findings, figures, json};
use crate::backtest::{Alignment, Overlay, Recorded, Tolerance};
use crate::diagnostic::{counted, grouped, percent, spoken};
use crate::plan::Plan;
use crate::report::{Table, overview};
use crate::scenario::Assignment;

pub(crate) fn against_recording<'a>(overlay: &'a Overlay, file: &'a str) -> Findings<'a> {
    let Overlay { record, series, recorded, largest, .. } = overlay;
    let unrecorded = recorded.gaps_in_window().map(|gap| gap.end - gap.start).reduce(|a, b| a + b);
    let (window, less) = (&recorded.window, unrecorded.map(|length| format!(", less {length}")));
    let largest_error = match largest.error() {
        0.0 => "0".to_owned(),
        error => format!("{} at {}", grouped(error), largest.during.start.whole_second()),
    };
    let measures = [
        ("Compared", format!("{} to {}{}", window.start, window.end, less.unwrap_or_default())),
        ("Mean absolute error", grouped(overlay.mean_error)),
        ("Largest error", largest_error),
        ("Share of time equal", percent(overlay.share_equal)),
    ];
    let rows = measures.map(|(measure, value)| [measure.to_owned(), value]);
    let Tolerance { replicas, slack } = overlay.allowed;
    let allowed =
        format!("a tolerance of {} and {} of slack", grouped(replicas), spoken(slack.seconds()));
    Findings {
        name: &record.plan.name,
        setup: format!("{series} against {file}; {}", overview::setup(&record.plan)),
        flags: &record.plan.flags,
        verdict: match (overlay.divergences.first(), unrecorded) {
            (Some(first), _) => {
                format!("Diverges at {}, beyond {allowed}", first.during.start.whole_second())
            }
            (None, None) => format!("No divergence, with {allowed}"),
            (None, Some(length)) => {
                format!("No divergence, with {allowed}, but there are no samples for {length}")
            }
        },
        passed: overlay.passed(),
        tables: vec![Table::of_numbers(["Measure", "Value"], rows)],
        failures: Vec::new(),
        notes: [
            first_divergence(overlay),
            caveats(overlay),
            assumptions(recorded, &record.plan).into(),
        ]
        .concat(),
        warnings: &record.warnings,
        figures: vec![(series, figures::recording(overlay))],
        data: json::of_overlay(overlay, file),
    }
}

fn first_divergence(overlay: &Overlay) -> Vec<String> {
    let Some(first) = overlay.divergences.first() else { return Vec::new() };
    let (plan, time) = (&overlay.record.plan, first.during.start);
    let values = format!(
        "The first divergence is at {} ({}): {} simulated, {} recorded.",
        time.whole_second(),
        time.on_wall_clock(plan.start),
        grouped(first.simulated),
        grouped(first.recorded)
    );
    let mut sentences = overlay.decisions_in_words(time);
    if sentences.is_empty() {
        let hint = "The simulator had decided nothing yet, so check the scenario's starting count.";
        sentences.push(hint.to_owned());
    }
    sentences.insert(0, values);
    sentences
}

/// The sentences on gaps, on doubts about the file, and on a count that the run took from it.
fn caveats(Overlay { recorded, started_by, .. }: &Overlay) -> Vec<String> {
    let longest = recorded.gaps_in_window().reduce(|longest, other| {
        if other.end - other.start > longest.end - longest.start { other } else { longest }
    });
    let gaps = longest.map(|longest| {
        let which = match recorded.gaps_in_window().count() as u64 {
            1 => "no samples".to_owned(),
            count => format!("{}, the longest", counted(count, "gap")),
        };
        let (from, to) = (longest.start, longest.end);
        format!("The recording has {which} from {from} to {to}. The figures and the plot leave that out.")
    });
    let doubts = recorded.doubts.iter().map(|doubt| {
        format!("The recording may be misread. {} With `--read`, {}.", doubt.sign, doubt.fix)
    });
    let start = started_by.iter().map(|Assignment { path, value }| {
        format!("The run starts from the recording's first count, {value}. A `--set` of `{path}` gives it another.")
    });
    gaps.into_iter().chain(doubts).chain(start).collect()
}

fn assumptions(recorded: &Recorded, plan: &Plan) -> [String; 2] {
    let start = plan.start;
    [
        match recorded.alignment {
            Alignment::Start => {
                format!("The recording is aligned by the scenario's `start`, {start}.")
            }
            Alignment::Elapsed => {
                "The recording has no dates, so its times count from the start of the run."
                    .to_owned()
            }
            Alignment::FirstRow => format!(
                "The recording is aligned by its first row, since it does not overlap the run from {start}."
            ),
        },
        match recorded.interval {
            Some(interval) => format!(
                "Its rows are samples {interval} apart, so the run is compared at those instants."
            ),
            None => "Its rows are read as changes, so each value holds until the next.".to_owned(),
        },
    ]
}
