//! What `dryscale search` prints: the verdict, each counterexample, and last what was tried.

use std::path::Path;

use super::FollowUp;
use super::cure::Cure;
use super::report::{SavedTest, file_names};
use crate::diagnostic::{
    counted, grouped, listed, percent, printable, printable_path, run_command, shell_path,
};
use crate::scenario::Assignment;
use crate::trials::{Findings, Searcher};

/// The report for a terminal. `saved` has a test for each counterexample, or none at all.
pub(crate) fn terminal(
    searcher: &Searcher,
    (findings, follow_ups): (&Findings, &[FollowUp]),
    folder: &Path,
    saved: &[SavedTest],
) -> String {
    let mut lines = vec![format!("{}: {}", searcher.name(), verdict(findings))];
    let flags = &searcher.documents.flags;
    lines.extend((!flags.is_empty()).then(|| format!("With {}", flags.join(" "))));
    for (index, (found, follow_up)) in findings.counterexamples.iter().zip(follow_ups).enumerate() {
        let (scenario, page) = file_names(index);
        let mut details = vec![found.story(), found.message().to_owned()];
        details.extend(found.cause.iter().map(|cause| format!("Cause: {}", cause.message())));
        details.extend(fix(follow_up, findings.is_interrupted));
        details.push(format!("Replay: {}", run_command(&folder.join(scenario))));
        details.push(format!("Report: {}", printable_path(&folder.join(page))));
        details.extend(saved.get(index).into_iter().flat_map(SavedTest::lines));
        lines.extend([String::new(), format!("FAIL  {}", found.name())]);
        lines.extend(details.iter().map(|line| format!("      {line}")));
    }
    if !findings.unbroken.is_empty() {
        let heading = "No trial broke these, which does not show that nothing can:";
        lines.extend([String::new(), heading.to_owned()]);
        lines.extend(findings.unbroken.iter().map(|name| format!("  {name}")));
        lines.push(String::new());
        lines.extend(searcher.scope());
        let modes = tally(findings.modes.iter().map(|(mode, count)| (*mode, *count)));
        lines.push(format!("Trials with each mode: {modes}."));
        let states = tally(findings.states.iter().copied());
        lines.push(format!("Trials that reached each state: {states}."));
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn verdict(findings: &Findings) -> String {
    let (broken, trials) = (findings.counterexamples.len(), findings.trials_text());
    let all = counted((broken + findings.unbroken.len()) as u64, "expectation");
    match (broken, findings.is_interrupted) {
        (0, false) => format!("no expectation broke in {trials}."),
        (0, true) => format!("interrupted after {trials}, in which no expectation broke."),
        (_, false) => format!("{broken} of {all} broke, in {trials}."),
        (_, true) => format!(
            "{broken} of {all} broke, in {trials}. It was interrupted, so a counterexample may not be the smallest."
        ),
    }
}

fn fix(FollowUp { regression, cure }: &FollowUp, is_interrupted: bool) -> Vec<String> {
    let trials = counted(regression.trials, "trial");
    match cure {
        Some(cure) => vec![
            format!(
                "Fix: {}",
                Vec::from_iter(cure.assignments.iter().map(Assignment::flag)).join(" ")
            ),
            format!("     Tried: it passes this, and {trials} of such faults. {}", price(cure)),
        ],
        None if regression.trials == 0 || is_interrupted => Vec::new(),
        None => {
            vec![format!("No fix was found that passes both this and {trials} of such faults.")]
        }
    }
}

fn price(cure: &Cure) -> String {
    let change = |(unit, [before, after]): (&str, [f64; 2])| {
        let [from, to] = [before, after].map(grouped);
        let sign = if after > before { "+" } else { "" };
        let share = (before > 0.0).then(|| format!(" ({sign}{})", percent(after / before - 1.0)));
        (from != to).then(|| format!("{unit} from {from} to {to}{}", share.unwrap_or_default()))
    };
    let hours = [("pod-hours", cure.pod_hours), ("node-hours", cure.node_hours)];
    match &hours.into_iter().filter_map(change).collect::<Vec<_>>()[..] {
        [] => "With no added fault, it costs no more pod-hours.".to_owned(),
        changes => format!("With no added fault, it takes {}.", listed(changes)),
    }
}

fn tally<'a>(counts: impl Iterator<Item = (&'a str, u64)>) -> String {
    let parts = counts.map(|(name, count)| format!("{name} ({})", grouped(count as f64)));
    parts.collect::<Vec<_>>().join(", ")
}

impl SavedTest {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![
            format!("Saved: {}", printable_path(&self.path)),
            format!("Test: dryscale test {}", shell_path(&self.path)),
        ];
        if self.holds_copy {
            lines.push("It holds a copy of what is simulated in the manifests. For a later fix to them to count, add `--manifests` with your own.".to_owned());
        } else if self.has_lost_settings {
            lines.push("It tests the manifests as their files have them, without what `--set` changed there, so it fails until they have every fix.".to_owned());
        }
        lines
    }
}
