//! Karpenter's quirks.

use super::fixes;
use crate::analysis::warnings::Context;
use crate::base::{PoolId, Span, Time};
use crate::control::node::karpenter::{REGISTRATION_TIMEOUT, Reason};
use crate::diagnostic::{Fix, WarningKind, counted, spoken};
use crate::plan::Group;

/// The time within which two expiries count as together.
const TOGETHER: Span = Span::from_seconds(60);

#[derive(Default)]
pub(super) struct Detector {
    /// The last expiry of a node that had pods.
    last_expiry: Option<Time>,
}

impl Detector {
    pub(super) fn decision(&mut self, context: &mut Context, pool: PoolId, reason: Reason) {
        let (plan, now, id) = (context.plan, context.now, context.plan.layout.pools[pool].group);
        let (group, name) = (&plan.groups[id], &plan.layout.pools[pool].name);
        let has_other_pools = || plan.groups.values().filter_map(Group::node_pool).count() > 1;
        let mut location = &group.location;
        let (kind, message, fix) = match reason {
            Reason::AtLimit { pods } => {
                location =
                    &group.outline.find(&["spec", "limits"]).unwrap_or(&group.outline).location;
                let message = format!(
                    "At {now:#}, {} had no node, and `{name}` could order none within its limit of {}. A limit counts whole nodes, and a new one as the largest type that it might become.",
                    counted(pods, "pod"),
                    plan.node_pool_at(id, now).limits.in_words()
                );
                (WarningKind::NodeCeiling, message, fixes::raise_limits(plan, id, now))
            }
            Reason::Expired { pods: 1.. } if self.follows_an_expiry(now) => {
                let message = format!(
                    "At {now:#}, busy nodes of `{name}` expired together. Expiry obeys none of the pool's budgets, and orders nothing ahead, so only a PodDisruptionBudget paces it."
                );
                let words = "set `expireAfter: Never`, and renew the nodes by drift, which keeps the budgets";
                let fix = Fix::edit(words, "spec.template.spec.expireAfter", "Never");
                (WarningKind::NodesExpireTogether, message, fix)
            }
            Reason::NeverRegistered if group.nodes.boot.typical() >= REGISTRATION_TIMEOUT => {
                let message = format!(
                    "At {now:#}, a claim of `{name}` was given up after 15 minutes, and its nodes take {} to boot.",
                    spoken(group.nodes.boot.typical().seconds())
                );
                let fix = "make the nodes boot faster; no setting lengthens that limit";
                (WarningKind::BootTooSlow, message, fix.into())
            }
            Reason::CommandForgotten { nodes } => {
                let message = format!(
                    "At {now:#}, `{name}` lost the first of several nodes that were being replaced, which left {} tainted, in use and paid for to the end of the run.",
                    counted(nodes, "other")
                );
                let fix = "restart Karpenter when that happens; no setting prevents it";
                (WarningKind::CommandForgotten, message, fix.into())
            }
            Reason::LaunchRefused { .. } if has_other_pools() => {
                let message = format!(
                    "At {now:#}, the cloud refused to launch a node of `{name}`. For as long as it does, and up to 5 minutes at a time, Karpenter orders and consolidates nothing in any pool."
                );
                let fix = "alert on NodeClaims that have not launched; no setting prevents it";
                (WarningKind::KarpenterStalled, message, fix.into())
            }
            _ => return,
        };
        context.warn(kind, location, |_| (message, fix));
    }

    /// Records an expiry, and returns whether it comes together with the last.
    fn follows_an_expiry(&mut self, now: Time) -> bool {
        self.last_expiry.replace(now).is_some_and(|last| now - last <= TOGETHER)
    }
}
