//! Karpenter's quirks.

use super::fixes;
use crate::analysis::warnings::Context;
use crate::base::{PoolId, Span, Time};
use crate::control::node::karpenter::{REGISTRATION_TIMEOUT, Reason};
use crate::diagnostic::{Fix, WarningKind, counted, listed, spoken};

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
        let (group, location) = (&plan.groups[id], &plan.groups[id].location);
        match reason {
            Reason::AtLimit { pods } => {
                let location = &group.outline.find(&["spec", "limits"]).unwrap_or(&group.outline).location;
                context.warn(WarningKind::NodeCeiling, location, |name| {
                    let limits = plan.node_pool_at(id, now).limits.written().into_iter();
                    let limits = listed(&Vec::from_iter(limits.map(|(key, value)| format!("`{key}: {value}`"))));
                    let message = format!("At {now:#}, {} had no node, and `{name}` could order none within its limit of {limits}. A limit counts whole nodes, and a new one as the largest type that it might become.", counted(pods, "pod"));
                    (message, fixes::raise_limits(plan, id, now))
                });
            }
            Reason::Expired { pods: 1.. } if self.last_expiry.replace(now).is_some_and(|it| now - it <= TOGETHER) => {
                context.warn(WarningKind::NodesExpireTogether, location, |name| {
                    let message = format!("At {now:#}, busy nodes of `{name}` expired together. Expiry obeys none of the pool's budgets, and orders nothing ahead, so only a PodDisruptionBudget paces it.");
                    let words = "set `expireAfter: Never`, and renew the nodes by drift, which keeps the budgets";
                    (message, Fix::edit(words, "spec.template.spec.expireAfter", "Never"))
                });
            }
            Reason::NeverRegistered if group.nodes.boot.typical() >= REGISTRATION_TIMEOUT => context.warn(WarningKind::BootTooSlow, location, |name| {
                let message = format!("At {now:#}, a claim of `{name}` was given up after 15 minutes, and its nodes take {} to boot.", spoken(group.nodes.boot.typical().seconds()));
                (message, "make the nodes boot faster; no setting lengthens that limit")
            }),
            Reason::CommandForgotten { nodes } => context.warn(WarningKind::CommandForgotten, location, |name| {
                let message = format!("At {now:#}, `{name}` lost the first of several nodes that were being replaced, which left {} tainted, in use and paid for to the end of the run.", counted(nodes, "other"));
                (message, "restart Karpenter when that happens; no setting prevents it")
            }),
            Reason::LaunchRefused { .. } if plan.groups.values().filter(|it| it.node_pool().is_some()).count() > 1 => context.warn(WarningKind::KarpenterStalled, location, |name| {
                let message = format!("At {now:#}, the cloud refused to launch a node of `{name}`. For as long as it does, and up to 5 minutes at a time, Karpenter orders and consolidates nothing in any pool.");
                (message, "alert on NodeClaims that have not launched; no setting prevents it")
            }),
            _ => {}
        }
    }
}
