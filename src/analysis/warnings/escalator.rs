//! Escalator's quirks.

use super::Context;
use crate::base::Resources;
use crate::control::escalator::{CloudLimit, Inputs, Reason};
use crate::diagnostic::NewValue::{Higher, Lower};
use crate::diagnostic::{Fix, WarningKind, counted, fixes, spoken};
use crate::plan::Group;
use crate::sim::Scan;

#[derive(Default)]
pub(super) struct Detector {
    /// The requests at the last scan, if it tainted a node.
    tainted_at: Option<Resources>,
    has_ordered_for_age: bool,
    /// Whether Escalator ordered some of the nodes to come, and not the cloud to replace lost ones.
    awaits_own_order: bool,
}

impl Detector {
    pub(super) fn scan(&mut self, context: &mut Context, group: &Group, scan: Scan) {
        let Inputs { config, now, nodes, demand, .. } = scan.inputs;
        let (actions, location) = (&scan.decision.actions, &group.location);
        if config.dry_mode {
            return context.warn(WarningKind::DryMode, location, |name| {
                let message = format!("`{name}` is in dry mode, so Escalator changes no node.");
                (message, fixes::leave_dry_mode())
            });
        }
        self.awaits_own_order &= scan.inputs.cloud.target as usize > nodes.len();
        growing(context, group, scan, self.awaits_own_order);
        self.awaits_own_order |= actions.order > 0;
        if demand.largest_pending.is_some() && scan.inputs.cloud.target as usize == nodes.len() {
            pending_with_nothing_on_order(context, group, scan);
        }
        let deleted = nodes.iter().filter(|node| actions.delete.contains(&node.id));
        let evicted: u32 = deleted.map(|node| node.pods).sum();
        if evicted > 0 {
            context.warn(WarningKind::BusyNodeDeleted, location, |name| {
                let message = format!("At {now:#}, `hard_delete_grace_period` ran out in `{name}`, and {} died at once: Escalator never drains a node.", counted(evicted, "pod"));
                let words = "make that period longer than any pod runs";
                let fix = Fix::edit(words, "hard_delete_grace_period", Higher).relieving();
                (message, fix.or_else("drain tainted nodes by other means"))
            });
        }
        if !actions.untaint.is_empty() && self.tainted_at == Some(demand.requested) {
            context.warn(WarningKind::TaintFlaps, location, |name| {
                let (upper, scale_up) = (config.upper_threshold, config.scale_up_threshold);
                let message = format!("At {now:#}, `{name}` untainted what it had tainted one scan before, under the same requests: they overshoot the range from {upper}% to {scale_up}%.");
                let rate = match config.slow_removal_rate {
                    2.. => Some("slow_node_removal_rate"),
                    _ => (config.fast_removal_rate > 1).then_some("fast_node_removal_rate"),
                };
                (message, fixes::separate_thresholds(rate))
            });
        }
        self.tainted_at = (!actions.taint.is_empty()).then_some(demand.requested);
        self.rotation(context, group, scan);
    }

    fn rotation(&mut self, context: &mut Context, group: &Group, scan: Scan) {
        let Scan { inputs: Inputs { config, now, nodes, .. }, decision, .. } = scan;
        self.has_ordered_for_age = decision.reason == Reason::NodeAge
            || (self.has_ordered_for_age && decision.actions.taint.is_empty());
        if self.has_ordered_for_age
            && decision.reason == Reason::Steady
            && nodes.len() > config.min_nodes as usize
        {
            context.warn(WarningKind::NodeNotRotated, &group.location, |name| {
                let message = format!("At {now:#}, `{name}` had added a node for `max_node_age` and kept the old one: only requests below {}% taint a node.", config.upper_threshold);
                let fix = Fix::edit("raise `min_nodes`", "min_nodes", Higher);
                (message, fix.or(format!("raise `{}`", fixes::UPPER), fixes::UPPER, Higher))
            });
        }
    }
}

fn growing(context: &mut Context, group: &Group, scan: Scan, awaits_own_order: bool) {
    let Scan { inputs: Inputs { config, now, nodes, cloud, .. }, decision, .. } = scan;
    let (order, booting) = (decision.actions.order, cloud.target - nodes.len() as u32);
    if order > 0 && booting > 0 {
        context.warn(WarningKind::OrdersTwice, &group.location, |name| {
            if !awaits_own_order {
                let message = format!("At {now:#}, `{name}` ordered {} while the cloud was replacing {booting}: a replacement takes no lock, and nodes on order are not counted.", counted(order, "node"));
                return (message, "leave room for the surplus under the cloud's maximum; no setting prevents it".into());
            }
            let message = format!("At {now:#}, `{name}` ordered {} with {booting} still to come: the lock is only a timer of {}, and nodes on order are not counted.", counted(order, "node"), spoken(config.cool_down.seconds()));
            (message, fixes::lengthen_scale_lock())
        });
    }
    if decision.reason == Reason::TooFewNodes {
        context.warn(WarningKind::BelowMinNodes, &group.location, |name| {
            let message = format!("At {now:#}, `{name}` had {}. Below its `min_nodes` of {}, Escalator stops scaling instead of adding any.", counted(nodes.len() as u64, "node"), config.min_nodes);
            let words = "keep `min_nodes` below the cloud group's own minimum";
            (message, Fix::edit(words, "min_nodes", Lower))
        });
    }
    let cloud_max = || format!("nodeGroups[{}].cloudMax", group.name);
    if decision.actions.obstacle == Some(CloudLimit::Maximum) {
        context.warn(WarningKind::NodeCeiling, &group.location, |name| {
            let message = format!("At {now:#}, `{name}` wanted {} more nodes, and the cloud's maximum of {} allowed {order}.", decision.delta, cloud.max);
            let fix = Fix::edit("raise `max_nodes` and the cloud group's maximum", "max_nodes", Higher);
            (message, fix.and_in_scenario(&cloud_max(), Higher))
        });
    }
    if cloud.target + order > config.max_nodes && order > 0 {
        context.warn(WarningKind::NodeCeiling, &group.location, |name| {
            let message = format!("At {now:#}, `{name}` grew to {} nodes, past its `max_nodes` of {}: only the cloud's maximum caps an order, and the surplus is tainted later.", cloud.target + order, config.max_nodes);
            let words = "give the cloud group the same maximum";
            (message, Fix::in_scenario(words, &cloud_max(), config.max_nodes))
});
    }
}

fn pending_with_nothing_on_order(context: &mut Context, group: &Group, scan: Scan) {
    let Scan { inputs: Inputs { config, now, demand, .. }, decision, .. } = scan;
    let room = || group.nodes.allocatable - group.nodes.overhead;
    let fits_empty_node = demand.largest_pending.is_some_and(|pod| pod.fits_in(room()));
    match decision.reason {
        _ if !fits_empty_node => context.warn(WarningKind::PendingIgnored, &group.location, |name| {
            (format!("At {now:#}, a pod was pending in `{name}` that not even an empty node has room for."), "lower its requests, or use larger nodes")
        }),
        Reason::Locked { until } => context.warn(WarningKind::LockHoldsPods, &group.location, |name| {
            let message = format!("At {now:#}, pods were pending in `{name}` with no node on order, and the scale lock kept Escalator from ordering until after {until:#}.");
            let words = "shorten `scale_up_cool_down_period` to a little over the boot time";
            (message, Fix::edit(words, fixes::SCALE_LOCK, Lower))
        }),
        Reason::Steady | Reason::BelowUpperThreshold | Reason::BelowLowerThreshold => context.warn(WarningKind::PendingIgnored, &group.location, |name| {
            let [cpu, memory] = decision.percent.unwrap_or_default();
            let message = format!("At {now:#}, a pod fitted on no node of `{name}`, yet none was ordered: requests were {:.1}%, within the threshold of {}%.", cpu.max(memory), config.scale_up_threshold);
            // Starvation is judged for each resource alone, and without the DaemonSets.
            let starve_helps = !config.scale_on_starve && group.nodes.overhead == Resources::default();
            (message, fixes::scale_for_pending_pods(starve_helps))
        }),
        _ => {}
    }
}
