//! The decisions of the node autoscalers in words.

mod cluster_autoscaler;
pub(super) mod escalator;
mod karpenter;

use crate::control::node::{Blocker, Decision, Reason};
use crate::diagnostic::Setting;
use crate::plan::Plan;

/// A decision of the Cluster Autoscaler or Karpenter.
pub(crate) struct Words {
    /// What it does, to follow its own name or the group's, such as "orders 2 nodes".
    pub(crate) what: String,
    pub(crate) why: String,
    pub(crate) settings: Vec<Setting>,
}

pub(crate) fn words(plan: &Plan, decision: &Decision) -> Words {
    let mut words = match decision.reason {
        Reason::ClusterAutoscaler(reason) => cluster_autoscaler::words(plan, decision.pool, reason),
        Reason::Karpenter(reason) => karpenter::words(plan, decision.pool, decision.time, reason),
    };
    words.why.extend(decision.chance.map(|chance| format!(" {}", chance.in_words())));
    words
}

impl Words {
    fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into(), settings: Vec::new() }
    }

    fn citing(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.settings.extend(settings);
        self
    }

    /// Adds a sentence on what keeps a pod on its node.
    fn blocked_by(mut self, plan: &Plan, blocker: Blocker, annotation: &str) -> Self {
        let name = |instance| &plan.layout.instances[instance].name;
        self.why += &match blocker {
            Blocker::Budget(id) => format!(" {} has no eviction left.", plan.budget(id).title),
            Blocker::TwoBudgets(id) => {
                format!(" Two budgets select the pods of `{}`, so none can be evicted.", name(id))
            }
            Blocker::Annotation(id) => {
                format!(" The pods of `{}` are annotated `{annotation}`.", name(id))
            }
        };
        let budget = if let Blocker::Budget(id) = blocker { Some(plan.budget(id)) } else { None };
        self.citing(budget.map(|budget| budget.setting.clone()))
    }
}
