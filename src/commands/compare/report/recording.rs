//! The report on a run against a recording.

use super::{Findings, figures, json};
use crate::analysis::Entry;
use crate::commands::compare::overlay::{Alignment, Overlay, Tolerance};
use crate::diagnostic::{grouped, percent, spoken};
use crate::explain;
use crate::plan::Plan;
use crate::report::{Table, overview};

pub(crate) fn against_recording<'a>(overlay: &'a Overlay, file: &'a str) -> Findings<'a> {
    let Overlay { record, series, window, largest, .. } = overlay;
    let largest_error = match largest.error() {
        0.0 => "0".to_owned(),
        error => format!("{} at {}", grouped(error), largest.during.start.whole_second()),
    };
    let measures = [
        ("Compared", format!("{} to {}", window.start, window.end)),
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
        verdict: match overlay.divergences.first() {
            Some(first) => {
                format!("Diverges at {}, beyond {allowed}", first.during.start.whole_second())
            }
            None => format!("No divergence, with {allowed}"),
        },
        passed: overlay.passed(),
        tables: vec![Table::of_numbers(["Measure", "Value"], rows)],
        failures: Vec::new(),
        notes: first_divergence(overlay).into_iter().chain(assumptions(overlay)).collect(),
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
    let mut sentences: Vec<String> =
        overlay.decisions_at(time).into_iter().map(|entry| decision(plan, entry)).collect();
    if sentences.is_empty() {
        let hint = "The simulator had decided nothing yet, so check the scenario's starting count.";
        sentences.push(hint.to_owned());
    }
    sentences.insert(0, values);
    sentences
}

fn decision(plan: &Plan, entry: &Entry) -> String {
    let (reason, message) = explain::reason(plan, &entry.decision);
    let again =
        entry.repeats.map_or(String::new(), |(_, until)| format!(" and alike until {until}"));
    let controller = explain::controller(&entry.decision);
    format!("Simulated decision at {}{again} (`{controller}`, `{reason}`): {message}", entry.time)
}

fn assumptions(overlay: &Overlay) -> [String; 2] {
    let start = overlay.record.plan.start;
    [
        match overlay.alignment {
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
        match overlay.interval {
            Some(interval) => format!(
                "Its rows are samples {interval} apart, so the run is compared at those instants."
            ),
            None => "Its rows are read as changes, so each value holds until the next.".to_owned(),
        },
    ]
}
