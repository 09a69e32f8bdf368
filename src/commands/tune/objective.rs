//! What a tuning minimizes, and what that is traded against.

use crate::model::serving::FlowSeries;
use crate::plan::{Operand, Plan, Score, SeriesRef, ServingScore, WorkloadScore};

/// The measure that the objective is traded against: the worst of some scores, such as p99 waits.
pub(crate) struct Tradeoff {
    /// The name as a person says it, such as "p99 wait".
    pub(crate) name: String,
    pub(super) scores: Vec<Score>,
    /// The bound that an expectation puts on it, if there is one.
    pub(crate) limit: Option<f64>,
}

impl Tradeoff {
    /// The first wait that an expectation names, or else the p99 of all queues, or else the scalings.
    pub(super) fn of(plan: &Plan) -> Self {
        let serving = plan.workloads.iter().filter(|(_, workload)| workload.serves.is_some());
        let waits =
            Vec::from_iter(serving.map(|(id, _)| Score::Serving(id, ServingScore::Wait(99))));
        for expectation in &plan.expectations {
            let [(_, left), (_, right)] = expectation.sides;
            for [operand, other] in [[left, right], [right, left]] {
                let (id, percentile) = match operand {
                    Operand::Score(Score::Serving(id, ServingScore::Wait(rank))) => (id, rank),
                    Operand::Series(SeriesRef::Flow(id, FlowSeries::Wait)) => (id, 100),
                    _ => continue,
                };
                let mut name = match percentile {
                    100 => "longest wait".to_owned(),
                    _ => format!("p{percentile} wait"),
                };
                if waits.len() > 1 {
                    name += &format!(" of {}", plan.workloads[id].name);
                }
                let limit = match other {
                    Operand::Number(limit) if expectation.can_fail => Some(limit),
                    _ => None,
                };
                let scores = vec![Score::Serving(id, ServingScore::Wait(percentile))];
                return Self { name, scores, limit };
            }
        }
        let scalings =
            plan.workloads.ids().map(|id| Score::Workload(id, None, WorkloadScore::Scalings));
        let (name, scores) = match waits.is_empty() {
            true => ("number of scalings", scalings.collect()),
            false => ("p99 wait", waits),
        };
        Self { name: name.to_owned(), scores, limit: None }
    }

    pub(crate) fn is_wait(&self) -> bool {
        matches!(self.scores.first(), Some(Score::Serving(..)))
    }
}

/// The scores to minimize: the scenario's choice, or else cost, node-hours or pod-hours.
pub(super) fn objective(plan: &Plan) -> Vec<(String, Score)> {
    if !plan.objective.is_empty() {
        plan.objective.clone()
    } else if plan.has_prices() {
        vec![("cost".to_owned(), Score::Cost)]
    } else if plan.groups.values().any(|group| group.escalator.is_some()) {
        let hours = |id| Score::NodeHours(id, None);
        let groups = plan.groups.iter();
        groups.map(|(id, group)| (format!("{}.nodeHours", group.name), hours(id))).collect()
    } else {
        let hours = |id| Score::Workload(id, None, WorkloadScore::PodHours);
        let workloads = plan.workloads.iter();
        workloads.map(|(id, each)| (format!("{}.podHours", each.name), hours(id))).collect()
    }
}
