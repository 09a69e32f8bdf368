//! Nodes that are removed only to be ordered again.

use super::fixes;
use crate::analysis::warnings::Context;
use crate::base::{PoolId, Span, Time};
use crate::control::node::{Reason, cluster_autoscaler, karpenter};
use crate::diagnostic::{WarningKind, spoken};

/// The time within which an order undoes a removal.
const SOON: Span = Span::from_seconds(900);
/// The number of undone removals that make churn, and the time in which they must fall.
const TIMES: usize = 3;
const WITHIN: Span = Span::from_seconds(2 * 3_600);

#[derive(Default)]
pub(super) struct Detector {
    last_removal: Option<Time>,
    /// The time of each order that came soon after a removal.
    orders: Vec<Time>,
}

impl Detector {
    pub(super) fn decision(&mut self, now: Time, reason: Reason) {
        match reason {
            Reason::ClusterAutoscaler(cluster_autoscaler::Reason::ScaleDown { .. })
            | Reason::Karpenter(karpenter::Reason::Consolidated { .. }) => {
                self.last_removal = Some(now)
            }
            Reason::ClusterAutoscaler(cluster_autoscaler::Reason::ScaleUp { .. })
            | Reason::Karpenter(karpenter::Reason::Provisioned { .. }) => {
                self.orders
                    .extend(self.last_removal.take().filter(|it| now - *it <= SOON).map(|_| now));
            }
            _ => {}
        }
    }

    pub(super) fn finish(&self, context: &mut Context, pool: PoolId) {
        let Some(first) = self.orders.windows(TIMES).find(|it| it[TIMES - 1] - it[0] <= WITHIN)
        else {
            return;
        };
        let plan = context.plan;
        context.warn(WarningKind::NodeChurn, &plan.group_of(pool).location, |name| {
            let (times, soon) = (self.orders.len(), spoken(SOON.seconds()));
            let message = format!("From {:#} on, `{name}` ordered nodes {times} times within {soon} of giving some up. Each time, pods waited for a boot.", first[0]);
            (message, fixes::keep_nodes_longer(plan, plan.layout.pools[pool].group))
        });
    }
}
