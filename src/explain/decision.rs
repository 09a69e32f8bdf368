//! The controller and the reason behind a decision of any kind.

use super::{nodes, placement, replicas};
use crate::analysis::{Author, Count, Decision, DecisionInputs};
use crate::control::node;
use crate::plan::Plan;
use crate::sim::ScaleDecision;

/// The name of the controller that made the decision.
pub(crate) fn controller(decision: &Decision) -> &'static str {
    match decision {
        Decision::Count(Count { author, .. }) => match author {
            Author::Operator => "operator",
            Author::Controller(DecisionInputs { decision: ScaleDecision::Sync(_), .. }) => "hpa",
            Author::Pause(_) | Author::Controller(_) => "keda",
        },
        Decision::Scan(_) => "escalator",
        Decision::Nodes(decision) => match decision.reason {
            node::Reason::ClusterAutoscaler(_) => "cluster-autoscaler",
            node::Reason::Karpenter(_) => "karpenter",
        },
        Decision::Placement(_) => "placement",
    }
}

/// The stable name of the decision's reason, and a sentence or two on it.
pub(crate) fn reason(plan: &Plan, decision: &Decision) -> (&'static str, String) {
    match decision {
        Decision::Count(count) => replicas::reason(plan, count),
        Decision::Scan(scan) => nodes::escalator::reason(plan, scan),
        Decision::Nodes(decision) => (decision.reason.code(), nodes::words(plan, decision).why),
        Decision::Placement(reconcile) => placement::reason(plan, reconcile),
    }
}
