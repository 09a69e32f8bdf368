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

/// One workload's harm: its dropped work or, if its queue drops nothing, its p99 wait.
pub(crate) struct Guard {
    pub(crate) workload: WorkloadId,
    pub(crate) is_wait: bool,
}

impl Guard {
    pub(super) fn all(plan: &Plan) -> Vec<Self> {
        let expectations = || plan.expectations.iter().filter(|each| each.can_fail);
        let guard = |workload: WorkloadId| {
            let is_wait = plan.workloads[workload].serves.as_ref()?.queue.timeout.is_none();
            let is_bounded = expectations().any(|each| match is_wait {
                true => names_queue(each, workload),
                false => bounds_drops(plan, each, workload),
            });
            (!is_bounded).then_some(Self { workload, is_wait })
        };
        plan.workloads.ids().filter_map(guard).collect()
    }

    pub(super) fn score(&self) -> Score {
        let score = if self.is_wait { ServingScore::Wait(99) } else { ServingScore::Dropped };
        Score::Serving(self.workload, score)
    }

    pub(super) fn admits(&self, value: f64, today: f64) -> bool {
        value <= today + if self.is_wait { WAIT_SLACK } else { ROUNDING * today.max(1e3) }
    }
}

fn names_queue(expectation: &ExpectationSpec, workload: WorkloadId) -> bool {
    expectation.sides.iter().any(|(_, operand)| {
        matches!(operand, Operand::Score(Score::Serving(id, _))
            | Operand::Series(SeriesRef::Flow(id, _)) if *id == workload)
    })
}

/// Whether an expectation says how much the workload may drop, over all the time that is scored.
fn bounds_drops(plan: &Plan, expectation: &ExpectationSpec, workload: WorkloadId) -> bool {
    let ExpectationSpec { form, relation, window, sides, .. } = expectation;
    let wanted = if *form == Form::Never { relation.negated() } else { *relation };
    let is_throughout =
        *form != Form::Eventually && window.start <= plan.warm && window.end >= plan.end;
    let has_limit = sides.iter().any(|(_, operand)| matches!(operand, Operand::Number(_)));
    sides.iter().zip([Ordering::Greater, Ordering::Less]).any(|((_, operand), when_large)| {
        let is_drops = matches!(operand,
            Operand::Score(Score::Serving(id, ServingScore::Dropped | ServingScore::DroppedShare))
            | Operand::Series(SeriesRef::Flow(id, FlowSeries::Drops)) if *id == workload);
        is_drops && has_limit && is_throughout && !wanted.admits(when_large)
    })
}
