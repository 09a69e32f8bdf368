//! The harms that no expectation bounds. A setting may do no more of them than today's do, since
//! otherwise the cheapest would be the one that loses the most work.

use std::cmp::Ordering;

use crate::base::WorkloadId;
use crate::model::serving::FlowSeries;
use crate::plan::{ExpectationSpec, Form, Operand, Plan, Score, SeriesRef, ServingScore};

/// The seconds that a wait may grow by, since a queue with no timeout can stand a moment.
const WAIT_SLACK: f64 = 1.0;
/// The relative error of a total, which is summed in other pieces under other settings.
const ROUNDING: f64 = 1e-9;

/// One harm of one workload.
pub(crate) struct Guard {
    pub(crate) workload: WorkloadId,
    pub(crate) harm: Harm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Harm {
    Dropped,
    /// The p99 wait, for a queue that drops nothing.
    Wait,
    /// The work that is killed with its pods, where that drops nothing but starts again.
    Killed,
}

impl Guard {
    pub(super) fn all(plan: &Plan) -> Vec<Self> {
        let mut guards = Vec::new();
        for (id, workload) in plan.workloads.iter().filter(|(_, it)| it.serves.is_some()) {
            let redelivers = workload.requests().is_some_and(|it| it.balance.is_none());
            let first = if workload.can_drop() { Harm::Dropped } else { Harm::Wait };
            let harms = [first].into_iter().chain(redelivers.then_some(Harm::Killed));
            guards.extend(harms.map(|harm| Self { workload: id, harm }));
        }
        let expectations = || plan.expectations.iter().filter(|each| each.can_fail);
        guards.retain(|guard| !expectations().any(|each| guard.is_bounded_by(plan, each)));
        guards
    }

    pub(super) fn score(&self) -> Score {
        let score = match self.harm {
            Harm::Dropped => ServingScore::Dropped,
            Harm::Wait => ServingScore::Wait(99),
            Harm::Killed => ServingScore::Killed,
        };
        Score::Serving(self.workload, score)
    }

    pub(super) fn admits(&self, value: f64, today: f64) -> bool {
        value
            <= today + if self.harm == Harm::Wait { WAIT_SLACK } else { ROUNDING * today.max(1e3) }
    }

    fn is_bounded_by(&self, plan: &Plan, expectation: &ExpectationSpec) -> bool {
        use ServingScore::{Dropped, DroppedShare, Killed, Redelivered};
        let (scores, series) = match self.harm {
            Harm::Wait => return names_waits(expectation, self.workload),
            Harm::Dropped => ([Dropped, DroppedShare], FlowSeries::Drops),
            Harm::Killed => ([Killed, Redelivered], FlowSeries::Kills),
        };
        bounds(plan, expectation, |operand| match operand {
            Operand::Score(Score::Serving(id, score)) => {
                id == self.workload && scores.contains(&score)
            }
            _ => operand == Operand::Series(SeriesRef::Flow(self.workload, series)),
        })
    }
}

/// Whether an expectation is about the workload's queue, other than about what is killed.
fn names_waits(expectation: &ExpectationSpec, workload: WorkloadId) -> bool {
    expectation.sides.iter().any(|(_, operand)| match *operand {
        Operand::Score(Score::Serving(_, ServingScore::Killed | ServingScore::Redelivered))
        | Operand::Series(SeriesRef::Flow(_, FlowSeries::Kills)) => false,
        Operand::Score(Score::Serving(id, _)) | Operand::Series(SeriesRef::Flow(id, _)) => {
            id == workload
        }
        _ => false,
    })
}

/// Whether an expectation says how large a harm may be, over all the time that is scored.
fn bounds(plan: &Plan, expectation: &ExpectationSpec, is_harm: impl Fn(Operand) -> bool) -> bool {
    let ExpectationSpec { form, relation, window, sides, .. } = expectation;
    let wanted = if *form == Form::Never { relation.negated() } else { *relation };
    let is_throughout =
        *form != Form::Eventually && window.start <= plan.warm && window.end >= plan.end;
    let has_limit = sides.iter().any(|(_, operand)| matches!(operand, Operand::Number(_)));
    sides.iter().zip([Ordering::Greater, Ordering::Less]).any(|((_, operand), when_large)| {
        is_harm(*operand) && has_limit && is_throughout && !wanted.admits(when_large)
    })
}
