//! A score's value, and a change to it, as a person says them.

use crate::commands::compare::budget::ScoreTraits;
use crate::diagnostic::{grouped, percent, spoken};
use crate::plan::Plan;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Seconds,
    Share,
    /// A count of this noun.
    Of(&'static str),
    /// Money, or a count that the score's own name explains.
    Plain,
}

/// A score's owner, which is empty for the cost, and its measure.
pub(super) fn parts(score: &str) -> (&str, &str) {
    score.rsplit_once('.').unwrap_or(("", score))
}

impl Unit {
    pub(super) fn of(score: &str, plan: &Plan) -> Self {
        let (owner, measure) = parts(score);
        match measure {
            _ if ScoreTraits::of(score).is_seconds => Self::Seconds,
            "droppedShare" | "timeshareUnder" | "timeshareOver" => Self::Share,
            "arrived" | "served" | "dropped" | "unanswered" => {
                let workload = plan.workloads.values().find(|workload| workload.name == owner);
                workload.map_or(Self::Plain, |workload| Self::Of(workload.unit_of_work()))
            }
            "podHours" | "nodeHours" => Self::Of("hour"),
            "accuracyUnder" | "accuracyOver" => Self::Of("pod"),
            _ => Self::Plain,
        }
    }

    pub(super) fn amount(self, value: f64) -> String {
        let (sign, size) = (if value < 0.0 { "-" } else { "" }, value.abs());
        let text = match (self, grouped(size)) {
            (Self::Seconds, _) => spoken(size),
            (Self::Share, _) => percent(size),
            (Self::Of(noun), one) if one == "1" => format!("1 {noun}"),
            (Self::Of(noun), number) => format!("{number} {noun}s"),
            (Self::Plain, number) => number,
        };
        format!("{sign}{text}")
    }

    pub(super) fn signed(self, by: f64) -> String {
        let size = match self {
            Self::Share => Self::Of("point").amount(100.0 * by.abs()),
            _ => self.amount(by.abs()),
        };
        match size.starts_with("under") {
            true => format!("{} by {size}", if by > 0.0 { "up" } else { "down" }),
            false => format!("{}{size}", sign(by)),
        }
    }

    pub(super) fn change(self, base: f64, by: f64) -> String {
        // A percentage of a base near zero is only noise, and one of a share only confuses.
        match (by / base).abs() {
            _ if by == 0.0 => "none".to_owned(),
            share @ 1e-4..10.0 if self != Self::Share => {
                format!("{} ({}{})", self.signed(by), sign(by), percent(share))
            }
            _ => self.signed(by),
        }
    }
}

fn sign(by: f64) -> char {
    if by > 0.0 { '+' } else { '-' }
}
