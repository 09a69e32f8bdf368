//! The phrases that several parts of the report share.

use crate::commands::drill::Side;
use crate::commands::drill::cures::{Change, Offer};
use crate::commands::drill::loss::Measure;
use crate::diagnostic::{grouped, percent};
use crate::scaffold::{Kind, has_jobs};

/// A share that was lost, to a tenth of a percent.
pub(super) fn share(share: f64) -> String {
    percent((share * 1_000.0).round() / 1_000.0)
}

/// What a side counts, as a noun and as a heading.
pub(super) fn things(side: &Side) -> (&'static str, &'static str) {
    if has_jobs(&side.suite.baselines[0].healthy.plan) { ("job", "Jobs") } else { ("pod", "Pods") }
}

/// A loss as a sentence gives it, after its subject.
pub(super) fn lost(side: &Side, lost: f64) -> String {
    let share = share(lost);
    match side.suite.measure() {
        Measure::Dropped => format!("drops {share} of the work"),
        Measure::Pending => format!("leaves {share} of the pods pending"),
        Measure::Overdue => format!("keeps {share} of the pods waiting for longer than a boot"),
        Measure::Missing => format!("lacks {share} of its {}s", things(side).0),
    }
}

pub(super) fn hours(side: &Side, hours: f64) -> String {
    let unit = if matches!(side.suite.scalable.kind, Kind::Nodes(_)) { "node" } else { "pod" };
    format!("{} {unit}-hours", grouped(hours))
}

/// The cost of a healthy run, beside that of `side`.
pub(super) fn cost(side: &Side, cost: f64) -> String {
    cost_beside(side, side.hours, cost)
}

pub(super) fn cost_beside(side: &Side, today: f64, cost: f64) -> String {
    let (change, now) = (cost / today - 1.0, hours(side, cost));
    match share(change.abs()) {
        _ if today == 0.0 => format!("{now} in place of none"),
        _ if now == hours(side, today) => format!("the same {now}"),
        some => {
            let direction = if change > 0.0 { "more" } else { "less" };
            format!("{some} {direction}, {now} in place of {}", grouped(today))
        }
    }
}

pub(super) fn changes<'a>(changes: impl IntoIterator<Item = &'a Change>) -> String {
    Vec::from_iter(changes.into_iter().map(|change| change.words.as_str())).join(", and ")
}

/// A change, and what it is for.
pub(super) fn explained(change: &Change) -> String {
    format!("{}, {}", change.words, change.purpose)
}

/// The cost of a healthy run with a cure, and what else the cure takes away.
pub(super) fn price(side: &Side, offer: &Offer) -> String {
    let cost = cost(side, offer.hours);
    if offer.pins_the_count {
        format!(
            "{cost}. The count then has no room to rise, so the next drill will say that it can't scale"
        )
    } else {
        cost
    }
}

/// The letter by which the table refers to a cure that is not in the patch.
pub(super) fn letter(index: usize) -> String {
    ('A'..).nth(index).map(String::from).unwrap_or_default()
}

pub(super) fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
