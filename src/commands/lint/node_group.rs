//! One of Escalator's groups.

use super::Notes;
use crate::base::units::Span;
use crate::control::escalator::Config;
use crate::diagnostic::{Result, WarningKind};
use crate::manifest::Object;
use crate::manifest::escalator::{self, SCALE_UP, UPPER};

/// A cloud's node seldom registers sooner.
const QUICK_BOOT: Span = Span::from_seconds(120);
/// From this percentage on, what DaemonSets and packing waste is likely all the room that is left.
const TIGHT_THRESHOLD: f64 = 90.0;
/// Nearly all thresholds flap at one or two nodes.
const FLAPPING_NODES: u32 = 3;

pub(super) fn check(object: &Object, notes: &mut Notes) -> Result<()> {
    let config = escalator::read(object, &mut notes.0)?.config;
    let Config {
        min_nodes, max_nodes, upper_threshold: upper, scale_up_threshold: scale_up, ..
    } = config;
    let mut warn = |kind, key, rest: &str, fix: &str| -> Result<()> {
        let field = object.root().get(key)?;
        notes.warn(kind, field.location(), format!("{}{rest}", field.described()), fix);
        Ok(())
    };
    if config.dry_mode {
        warn(
            WarningKind::DryMode,
            "dry_mode",
            ", so Escalator changes no node.",
            "set `dry_mode: false`",
        )?;
    }
    if config.cool_down < QUICK_BOOT {
        let rest = ", and few nodes boot that fast. Nodes on order are not counted, so the same shortfall is ordered again when the lock ends.";
        let fix = "make it longer than the longest wait for a node";
        warn(WarningKind::OrdersTwice, "scale_up_cool_down_period", rest, fix)?;
    }
    if scale_up >= TIGHT_THRESHOLD && !config.scale_on_starve {
        let rest = ". Escalator sees neither DaemonSets nor the gaps on each node, so pods can stay pending below it.";
        warn(
            WarningKind::PendingIgnored,
            SCALE_UP,
            rest,
            "set `scale_on_starve: true`, or lower it",
        )?;
    }
    // Requests can be above one threshold on n nodes and below the other on n + 1 up to this n.
    let largest = ((upper - 1.0) / (scale_up - upper)) as u32;
    let nodes = if max_nodes == 0 { largest } else { largest.min(max_nodes - 1) };
    if nodes >= min_nodes.max(FLAPPING_NODES) {
        let rest = format!(
            ". Some loads are above {scale_up}% on {nodes} nodes and below {upper}% on {}, so a node is tainted and untainted on alternate scans.",
            nodes + 1
        );
        warn(
            WarningKind::TaintFlaps,
            UPPER,
            &rest,
            "move the two thresholds apart, or raise `min_nodes`",
        )?;
    }
    // With both counts at 0, the cloud's limits apply.
    if min_nodes == 0 && max_nodes > 0 {
        if config.taint_evicts && config.slow_removal_rate > 0 {
            let rest = format!(
                ", so the last node is tainted whenever its requests are below {upper}%, and `NoExecute` evicts its pods each time."
            );
            warn(WarningKind::TaintFlaps, "min_nodes", &rest, "set it to 1, or use `NoSchedule`")?;
        }
        if config.max_node_age.is_some() {
            let rest = ", but it applies only while a group is at a `min_nodes` above 0.";
            warn(
                WarningKind::NodeNotRotated,
                "max_node_age",
                rest,
                "raise `min_nodes`, or remove it",
            )?;
        }
    }
    if config.slow_removal_rate < 0 {
        let rest = ", which adds nodes when the group is underused.";
        warn(
            WarningKind::NodesNeverRemoved,
            "slow_node_removal_rate",
            rest,
            "set it to 0 or more",
        )?;
    } else if config.fast_removal_rate == 0 {
        let rest = ", so no node is tainted however empty the group is.";
        warn(
            WarningKind::NodesNeverRemoved,
            "fast_node_removal_rate",
            rest,
            "set it to 1 or more",
        )?;
    }
    Ok(())
}
