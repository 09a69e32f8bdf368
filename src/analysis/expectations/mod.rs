//! The outcome of each of a run's expectations, and its message.

pub(crate) mod judge;

pub(crate) use judge::{Judgement, Moment, judge};

use super::history::History;
use crate::base::Span;
use crate::diagnostic::{Location, significant, with_separators};
use crate::plan::{ExpectationSpec, Form, Operand, Plan, Unit};

/// One item of the scenario's `expect`, and how it fared.
#[derive(Clone, Debug)]
pub struct Expectation {
    name: String,
    message: String,
    pub(crate) location: Location,
    pub(crate) judgement: Judgement,
}

impl Expectation {
    pub(crate) fn of(planned: &ExpectationSpec, judgement: Judgement) -> Self {
        Self {
            name: planned.name.clone(),
            message: message(planned, &judgement),
            location: planned.location.clone(),
            judgement,
        }
    }

    /// The expectation's `name` in the scenario, or else its own text.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the expectation held.
    pub fn passed(&self) -> bool {
        self.judgement.passed
    }

    /// The time and the values that settled it. The wording may change.
    pub fn message(&self) -> &str {
        &self.message
    }
}

pub(crate) fn check_all(plan: &Plan, history: &History) -> Vec<Expectation> {
    let check = |planned| Expectation::of(planned, judge(plan, history, planned));
    plan.expectations.iter().map(check).collect()
}

fn message(planned: &ExpectationSpec, judgement: &Judgement) -> String {
    let Judgement { passed, first, extreme, spells } = judgement;
    let values = |moment: &Moment| {
        let mut named = Vec::new();
        for ((name, operand), value) in planned.sides.iter().zip(moment.values) {
            // These keep three decimals, so that a near miss does not look like its limit.
            let (value, unit) = match operand.unit() {
                _ if matches!(operand, Operand::Number(_)) => continue,
                Some(Unit::Seconds) => (value, "s"),
                Some(Unit::Share) => (100.0 * value, "%"),
                Some(Unit::Other) | None => (value, ""),
            };
            named.push(format!("`{name}` is {}{unit}", with_separators(&significant(value))));
        }
        named.join(" and ")
    };
    let at_extreme = format!("at {}, where {}", extreme.time.rounded(), values(extreme));
    let has_series = planned.sides.iter().any(|(_, operand)| matches!(operand, Operand::Series(_)));
    let limit = planned.sides.iter().find(|(_, operand)| matches!(operand, Operand::Number(_)));
    let limit = limit.map(|(written, _)| written.as_str());
    match (planned.form, first) {
        // A custom name may not show the limit, so the message does.
        _ if !has_series && !passed && limit.is_some_and(|limit| !planned.name.contains(limit)) => {
            format!("{}, against a limit of {}.", values(extreme), limit.unwrap_or_default())
        }
        _ if !has_series => format!("{}.", values(extreme)),
        (Form::Eventually, Some(first)) => {
            format!("First at {}, where {}.", first.time.rounded(), values(first))
        }
        (Form::Eventually, None) => {
            let window = &planned.window;
            format!("Never from {} to {}. It comes nearest {at_extreme}.", window.start, window.end)
        }
        (_, Some(first)) if !passed => {
            let total =
                spells.iter().fold(Span::ZERO, |total, spell| total + (spell.end - spell.start));
            let worst = if extreme.values == first.values {
                String::new()
            } else {
                format!(" At its worst, at {}, {}.", extreme.time.rounded(), values(extreme))
            };
            let at_first = format!("at {}, where {}", first.time.rounded(), values(first));
            format!("It first fails {at_first}, and for {} in all.{worst}", total.rounded())
        }
        _ => format!("It comes nearest to failing {at_extreme}."),
    }
}
