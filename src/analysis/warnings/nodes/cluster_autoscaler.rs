//! The Cluster Autoscaler's quirks.

use super::fixes::flag;
use crate::analysis::warnings::Context;
use crate::base::{PoolId, Span, Time};
use crate::control::node::Topic;
use crate::control::node::cluster_autoscaler::{Reason, differing_label};
use crate::diagnostic::NewValue::{Higher, Lower};
use crate::diagnostic::{Fix, Severity, WarningKind, abridged, counted, percent, spoken};
use crate::plan::NodeScalerSpec;

/// The time for which orders must hold back a deletion to be worth a warning.
const HELD_LONG: Span = Span::from_seconds(1_800);

#[derive(Default)]
pub(super) struct Detector {
    /// The start of the stretch in which orders have held back the deletion of a node that is due.
    held_since: Option<Time>,
    has_looked: bool,
}

impl Detector {
    pub(super) fn decision(&mut self, context: &mut Context, pool: PoolId, reason: Reason) {
        if !std::mem::replace(&mut self.has_looked, true) {
            check_setup(context, pool);
            check_balance(context, pool);
        }
        match reason.topic() {
            Topic::Growing => growing(context, pool, reason),
            Topic::Shrinking => self.shrinking(context, pool, reason),
            Topic::Obstacle(_) => {}
        }
    }

    fn shrinking(&mut self, context: &mut Context, pool: PoolId, reason: Reason) {
        let (plan, now, location) =
            (context.plan, context.now, &context.plan.group_of(pool).location);
        let is_held = matches!(reason, Reason::DelayAfterAdd { nodes: 1.., .. });
        self.held_since = is_held.then(|| self.held_since.unwrap_or(now));
        if let Some(since) = self.held_since.filter(|since| now - *since >= HELD_LONG) {
            context.warn(WarningKind::ScaleDownHeld, location, |name| {
                let message = format!("From {since:#} to at least {now:#}, `{name}` kept unneeded nodes, because each order anywhere in the cluster puts off every deletion.");
                let local = flag(plan, "set", "scale-down-delay-type-local", true);
                (message, local.or_else(flag(plan, "shorten", "scale-down-delay-after-add", Lower)))
            });
        }
        if let Reason::DrainTimedOut { .. } = reason {
            context.warn(WarningKind::DrainGivenUp, location, |name| {
                let limit = spoken(plan.cluster_autoscaler().flags.max_eviction_time.seconds());
                let message = format!("At {now:#}, a drain in `{name}` was given up after {limit}, since a budget did not let all its pods go in that time. Those that it had evicted were restarted for nothing.");
                (message, flag(plan, "lengthen", "max-pod-eviction-time", Higher))
            });
        }
    }
}

fn growing(context: &mut Context, pool: PoolId, reason: Reason) {
    let (plan, now, group) = (context.plan, context.now, context.plan.group_of(pool));
    let (flags, name) = (&plan.cluster_autoscaler().flags, &plan.layout.pools[pool].name);
    let waited =
        |pods: u32| format!("At {now:#}, {} had no node, and `{name}`", counted(pods, "pod"));
    let (kind, message, fix) = match reason {
        Reason::AtMaximum { pods } => {
            let (max, path) = (group.nodes.cloud_max, group.entry_path() + ".cloudMax");
            let is_written = group.entry.find(&["cloudMax"]).is_some();
            let value = if is_written { Higher } else { max.saturating_mul(2).into() };
            let message = format!("{} was at its maximum of {max}.", waited(pods));
            (
                WarningKind::NodeCeiling,
                message,
                Fix::in_scenario("raise the group's maximum", &path, value),
            )
        }
        Reason::AtTotalLimit { pods } => {
            let message = format!(
                "{} could not grow, since the cluster was at its `max-nodes-total` of {}.",
                waited(pods),
                flags.max_nodes_total
            );
            (WarningKind::NodeCeiling, message, flag(plan, "raise", "max-nodes-total", Higher))
        }
        Reason::Unhealthy { pods, missing } => {
            let message = format!(
                "{} was not grown: with {} lost and not yet replaced, it counts as unhealthy.",
                waited(pods),
                counted(missing, "node")
            );
            (
                WarningKind::GroupUnhealthy,
                message,
                flag(plan, "set", "ok-total-unready-count", missing),
            )
        }
        Reason::ScaleUp { nodes, uncounted: uncounted @ 1.., .. } => {
            let message = format!(
                "At {now:#}, `{name}` ordered {} while {uncounted} more that no open order accounts for were to come, such as the cloud's own replacements. Those are not counted.",
                counted(nodes, "node")
            );
            let fix =
                "leave room for the surplus under the group's maximum; no setting prevents it";
            return context.warn_as(
                Severity::Note,
                WarningKind::OrdersTwice,
                &group.location,
                |_| (message, fix),
            );
        }
        Reason::OrderTimedOut { .. } if group.nodes.boot.typical() > flags.max_provision_time => {
            let [boot, limit] = [group.nodes.boot.typical(), flags.max_provision_time]
                .map(|it| spoken(it.seconds()));
            let message = format!(
                "At {now:#}, an order of `{name}` was given up after {limit}, and its nodes take {boot} to boot."
            );
            (
                WarningKind::BootTooSlow,
                message,
                flag(plan, "lengthen", "max-node-provision-time", Higher),
            )
        }
        _ => return,
    };
    context.warn(kind, &group.location, |_| (message, fix));
}

/// Warns of the settings that keep a group from doing what it is there for.
fn check_setup(context: &mut Context, pool: PoolId) {
    let (plan, group) = (context.plan, context.plan.group_of(pool));
    let (flags, size) = (&plan.cluster_autoscaler().flags, group.nodes.size);
    let share = size.overhead.utilization_of(size.allocatable);
    if share > flags.utilization_threshold && flags.scales_down && !flags.ignores_daemon_sets {
        context.warn(WarningKind::NodesNeverRemoved, &group.location, |name| {
            let message = format!("DaemonSets alone take {} of each node of `{name}`, above the threshold of {}, so not even an empty one is removed.", percent(share), percent(flags.utilization_threshold));
            (message, flag(plan, "set", "ignore-daemonsets-utilization", true))
        });
    }
    let first: u32 = group.nodes.initial.iter().map(|(_, count)| count).sum();
    if first < group.nodes.cloud_min && !flags.enforces_minimum {
        context.warn(WarningKind::BelowMinNodes, &group.location, |name| {
            let message = format!("`{name}` starts with {}. Its minimum of {} only stops scaling down, and adds none.", counted(first, "node"), group.nodes.cloud_min);
            (message, flag(plan, "set", "enforce-node-group-min-size", true))
        });
    }
}

/// Notes a group that only a label keeps from being balanced with an earlier one.
fn check_balance(context: &mut Context, pool: PoolId) {
    let (plan, group) = (context.plan, context.plan.group_of(pool));
    let flags = &plan.cluster_autoscaler().flags;
    let spec = plan.layout.pools[pool].scaler.map(|id| &plan.layout.node_scalers[id].spec);
    if let Some(NodeScalerSpec::ClusterAutoscaler(config)) = spec.filter(|_| flags.balances) {
        let (own, earlier) = (
            config.groups.iter().find(|it| it.pool == pool),
            config.groups.iter().take_while(|it| it.pool != pool),
        );
        let shares_pods = |other: PoolId| {
            plan.layout.pools[pool]
                .instances
                .iter()
                .any(|it| plan.layout.pools[other].instances.contains(it))
        };
        let unlike = earlier
            .filter(|it| shares_pods(it.pool))
            .find_map(|it| Some((it.pool, differing_label(flags, own?, it)?)));
        if let Some((other, label)) = unlike {
            context.warn_as(Severity::Note, WarningKind::NotBalanced, &group.location, |name| {
                let message = format!("`{name}` is not balanced with `{}`, though their nodes are of one size: they differ in the label `{}`.", plan.layout.pools[other].name, abridged(label));
                let labels = [&flags.ignored_labels[..], &[label.to_owned()]].concat().join(",");
                (message, flag(plan, "if they are meant to be, set", "balancing-ignore-label", labels))
            });
        }
    }
}
