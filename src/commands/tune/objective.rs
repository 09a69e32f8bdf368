//! What a tuning minimizes, and what that is traded against.

use crate::base::WorkloadId;
use crate::model::serving::FlowSeries;
use crate::plan::{Group, Operand, Plan, Scaler, Score, SeriesRef, ServingScore, WorkloadScore};

/// The measure that the objective is traded against: the worst of some scores, such as p99 waits.
pub(crate) struct Tradeoff {
    /// The name as a person says it, such as "p99 wait".
    pub(crate) name: String,
    pub(super) scores: Vec<Score>,
    /// The bound that an expectation puts on it, if there is one.
    pub(crate) limit: Option<f64>,
}

impl Tradeoff {
    /// The first wait or latency that an expectation names. Otherwise it is the p99 of all queues,
    /// as a latency if they all serve single requests, or else the evictions or the scalings.
    pub(super) fn of(plan: &Plan) -> Self {
        let serving = Vec::from_iter(plan.workloads.iter().filter(|(_, it)| it.serves.is_some()));
        for expectation in &plan.expectations {
            let [(_, left), (_, right)] = expectation.sides;
            for [operand, other] in [[left, right], [right, left]] {
                let Some((id, score, is_the_score)) = delay_in(operand) else { continue };
                let mut name = name_of(score);
                if serving.len() > 1 {
                    name += &format!(" of {}", plan.workloads[id].name);
                }
                let limit = match other {
                    Operand::Number(limit) if expectation.can_fail && is_the_score => Some(limit),
                    _ => None,
                };
                return Self { name, scores: vec![Score::Serving(id, score)], limit };
            }
        }
        if serving.is_empty() {
            let (name, score) = match plan.groups.values().any(Group::is_drained) {
                true => ("number of evictions", WorkloadScore::Evictions),
                false => ("number of scalings", WorkloadScore::Scalings),
            };
            let scores = plan.workloads.ids().map(|id| Score::Workload(id, None, score)).collect();
            return Self { name: name.to_owned(), scores, limit: None };
        }
        let are_requests = serving.iter().all(|(_, workload)| workload.requests().is_some());
        let score = if are_requests { ServingScore::Latency(99) } else { ServingScore::Wait(99) };
        let scores = serving.iter().map(|(id, _)| Score::Serving(*id, score)).collect();
        Self { name: name_of(score), scores, limit: None }
    }

    pub(crate) fn is_wait(&self) -> bool {
        matches!(self.scores.first(), Some(Score::Serving(..)))
    }
}

/// The wait or the latency that an operand is about, and whether a bound on it bounds that score.
fn delay_in(operand: Operand) -> Option<(WorkloadId, ServingScore, bool)> {
    match operand {
        Operand::Score(Score::Serving(
            id,
            score @ (ServingScore::Wait(_) | ServingScore::Latency(_)),
        )) => Some((id, score, true)),
        Operand::Series(SeriesRef::Flow(id, series)) => Some(match series {
            FlowSeries::Wait => (id, ServingScore::Wait(100), true),
            FlowSeries::Latency | FlowSeries::Latency50 => (id, ServingScore::Latency(50), false),
            FlowSeries::Latency95 => (id, ServingScore::Latency(95), false),
            FlowSeries::Latency99 => (id, ServingScore::Latency(99), false),
            _ => return None,
        }),
        _ => None,
    }
}

fn name_of(delay: ServingScore) -> String {
    let noun = if delay.needs_requests() { "latency" } else { "wait" };
    match delay {
        ServingScore::Wait(rank @ ..100) | ServingScore::Latency(rank @ ..100) => {
            format!("p{rank} {noun}")
        }
        _ => format!("longest {noun}"),
    }
}

/// The scores to minimize: the scenario's choice, or else cost, node-hours or pod-hours.
pub(super) fn objective(plan: &Plan) -> Vec<(String, Score)> {
    if !plan.objective.is_empty() {
        plan.objective.clone()
    } else if plan.has_prices() {
        vec![("cost".to_owned(), Score::Cost)]
    } else if plan.groups.values().any(|group| !matches!(group.scaler, Scaler::None)) {
        let hours = |id| Score::NodeHours(id, None);
        let groups = plan.groups.iter();
        groups.map(|(id, group)| (format!("{}.nodeHours", group.name), hours(id))).collect()
    } else {
        let hours = |id| Score::Workload(id, None, WorkloadScore::PodHours);
        let workloads = plan.workloads.iter();
        workloads.map(|(id, each)| (format!("{}.podHours", each.name), hours(id))).collect()
    }
}
