//! The checks of one of Escalator's groups.

use crate::base::Span;
use crate::commands::lint::Notes;
use crate::control::node::escalator::Config;
use crate::diagnostic::NewValue::{Higher, Removed};
use crate::diagnostic::fixes::{self, SCALE_LOCK, SCALE_UP_THRESHOLD, TAINT_UPPER};
use crate::diagnostic::{Fix, Result, WarningKind};
use crate::manifest::{Object, escalator};

/// The time within which a cloud's node seldom registers.
const QUICK_BOOT: Span = Span::from_seconds(120);
/// The percentage from which DaemonSets and gaps on the nodes likely take all the room left.
const TIGHT_THRESHOLD: f64 = 90.0;
/// The fewest nodes at which flapping is reported, since nearly all thresholds flap at one or two.
const FLAPPING_NODES: u32 = 3;

pub(in crate::commands::lint) fn check(object: &Object, notes: &mut Notes) -> Result<()> {
    let config = escalator::read(object, &mut notes.0)?.config;
    let Config {
        min_nodes, max_nodes, upper_threshold: upper, scale_up_threshold: scale_up, ..
    } = config;
    let mut warn = |kind, key, rest: &str, fix: Fix| -> Result<()> {
        let field = object.root().get(key)?;
        notes.warn(kind, field.location(), format!("{}{rest}", field.described()), fix);
        Ok(())
    };
    if config.dry_mode {
        let rest = ", so Escalator changes no node.";
        warn(WarningKind::DryMode, "dry_mode", rest, fixes::leave_dry_mode())?;
    }
    if config.cool_down < QUICK_BOOT {
        let rest = ", and few nodes boot that fast. Nodes on order are not counted, so the same shortfall is ordered again when the lock ends.";
        warn(WarningKind::OrdersTwice, SCALE_LOCK, rest, fixes::lengthen_scale_lock())?;
    }
    if scale_up >= TIGHT_THRESHOLD && !config.scale_on_starve {
        let rest = ". Escalator sees neither DaemonSets nor the gaps on each node, so pods can stay pending below it.";
        warn(
            WarningKind::PendingIgnored,
            SCALE_UP_THRESHOLD,
            rest,
            fixes::scale_for_pending_pods(true),
        )?;
    }
    // This is the largest n for which one load can be above the scale-up threshold on n nodes, and
    // below the upper threshold on n + 1.
    let largest = ((upper - 1.0) / (scale_up - upper)) as u32;
    let nodes = if max_nodes == 0 { largest } else { largest.min(max_nodes - 1) };
    if nodes >= min_nodes.max(FLAPPING_NODES) {
        let rest = format!(
            ". Some loads are above {scale_up}% on {nodes} nodes and below {upper}% on {}, so a node is tainted and untainted on alternate scans.",
            nodes + 1
        );
        warn(WarningKind::TaintFlaps, TAINT_UPPER, &rest, fixes::separate_thresholds(None))?;
    }
    // With both counts at 0, the cloud's limits apply.
    if min_nodes == 0 && max_nodes > 0 {
        if config.taint_evicts && config.slow_removal_rate > 0 {
            let rest = format!(
                ", so the last node is tainted whenever its requests are below {upper}%, and `NoExecute` evicts its pods each time."
            );
            let fix = Fix::edit("set it to 1", "min_nodes", 1);
            let fix = fix.or("set `taint_effect: NoSchedule`", "taint_effect", "NoSchedule");
            warn(WarningKind::TaintFlaps, "min_nodes", &rest, fix)?;
        }
        if config.max_node_age.is_some() {
            let rest = ", but it applies only while a group is at a `min_nodes` above 0.";
            let fix = Fix::edit("raise `min_nodes`", "min_nodes", Higher);
            let fix = fix.or("remove `max_node_age`", "max_node_age", Removed);
            warn(WarningKind::NodeNotRotated, "max_node_age", rest, fix)?;
        }
    }
    if config.slow_removal_rate < 0 {
        let (key, rest) =
            ("slow_node_removal_rate", ", which adds nodes when the group is underused.");
        warn(WarningKind::NodesNeverRemoved, key, rest, Fix::edit("set it to 0 or more", key, 0))?;
    } else if config.fast_removal_rate == 0 {
        let (key, rest) =
            ("fast_node_removal_rate", ", so no node is tainted however empty the group is.");
        warn(WarningKind::NodesNeverRemoved, key, rest, Fix::edit("set it to 1 or more", key, 1))?;
    }
    Ok(())
}
