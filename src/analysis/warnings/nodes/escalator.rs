//! Escalator's quirks.

use crate::analysis::warnings::Context;
use crate::base::Resources;
use crate::control::node::escalator::{CloudLimit, Inputs, Reason};
use crate::diagnostic::NewValue::{Higher, Lower};
use crate::diagnostic::{Fix, WarningKind, counted, fixes, spoken};
use crate::plan::Group;
use crate::sim::Scan;

#[derive(Default)]
pub(super) struct Detector {
    /// The requests at the last scan, if it tainted a node.
    tainted_at: Option<Resources>,
    /// The key of the removal rate at the last scan, if that tainted several nodes at once.
    hasty_rate: Option<&'static str>,
    /// The most nodes that a scan wanted when the cloud's maximum cut its order.
    most_wanted: u32,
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
        let deleted = nodes.iter().filter(|node| actions.delete.binary_search(&node.id).is_ok());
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
                (message, fixes::separate_thresholds(self.hasty_rate))
            });
        }
        self.tainted_at = (!actions.taint.is_empty()).then_some(demand.requested);
        self.hasty_rate = match scan.decision.reason {
            _ if actions.taint.len() < 2 => None,
            Reason::BelowLowerThreshold => Some("fast_node_removal_rate"),
            _ => Some("slow_node_removal_rate"),
        };
        self.rotation(context, group, scan);
        self.ceiling(context, group, scan);
    }

    fn ceiling(&mut self, context: &mut Context, group: &Group, scan: Scan) {
        let Scan { inputs: Inputs { config, now, cloud, .. }, decision, .. } = scan;
        let (order, more) = (decision.actions.order, decision.delta.max(0) as u32);
        let cloud_max = || group.entry_path() + ".cloudMax";
        let wanted = cloud.target.saturating_add(more);
        if decision.actions.obstacle == Some(CloudLimit::Maximum) && wanted > self.most_wanted {
            self.most_wanted = wanted;
            let enough = wanted.max(config.max_nodes);
            let words = format!("set both `max_nodes` and the cloud group's maximum to {enough}");
            let fix = Fix::edit(words, "max_nodes", enough).and_in_scenario(&cloud_max(), enough);
            context.revise_fix(WarningKind::NodeCeiling, fix.clone());
            context.warn(WarningKind::NodeCeiling, &group.location, |name| {
                let message = format!("At {now:#}, `{name}` wanted {}, and the cloud's maximum of {} allowed {order}.", counted(more, "more node"), cloud.max);
                (message, fix)
            });
        }
        if cloud.target + order > config.max_nodes && order > 0 {
            context.warn(WarningKind::NodeCeiling, &group.location, |name| {
                let grown = cloud.target + order;
                let message = format!("At {now:#}, `{name}` grew to {grown} nodes, past its `max_nodes` of {}: only the cloud's maximum caps an order, and the surplus is tainted later.", config.max_nodes);
                let fix = Fix::edit("raise `max_nodes` to the cloud group's maximum", "max_nodes", cloud.max);
                let words = "lower the cloud group's maximum to `max_nodes`";
                (message, fix.or_else(Fix::in_scenario(words, &cloud_max(), config.max_nodes).relieving()))
            });
        }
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
                (message, fix.or(format!("raise `{}`", fixes::TAINT_UPPER), fixes::TAINT_UPPER, Higher))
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
}

fn pending_with_nothing_on_order(context: &mut Context, group: &Group, scan: Scan) {
    let Scan { inputs: Inputs { config, now, demand, .. }, decision, .. } = scan;
    let room = || group.nodes.size.room();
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
            let starve_helps = !config.scale_on_starve && group.nodes.size.overhead == Resources::default();
            // Any threshold leaves some gaps that a pod does not fit.
            (message, fixes::scale_for_pending_pods(starve_helps).relieving())
        }),
        _ => {}
    }
}
