//! The settings behind one of Escalator's scans.

use crate::analysis::Nodes;
use crate::control::node::escalator::{CloudLimit, Reason};
use crate::diagnostic::Setting;
use crate::diagnostic::fixes::{SCALE_LOCK, SCALE_UP_THRESHOLD, TAINT_LOWER, TAINT_UPPER};
use crate::plan::Plan;

pub(super) fn of_scan(plan: &Plan, nodes: &Nodes) -> Vec<Setting> {
    let (scan, (group, config)) = (&nodes.scan, nodes.group(plan));
    let cite = |key, value: &dyn ToString| group.outline.cite(&[key], key, value.to_string());
    let min_nodes = || cite("min_nodes", &config.min_nodes);
    let upper = || cite(TAINT_UPPER, &config.upper_threshold);
    let scale_up = || cite(SCALE_UP_THRESHOLD, &config.scale_up_threshold);
    let mut settings = match scan.reason {
        Reason::Empty | Reason::Locked { .. } => Vec::new(),
        Reason::TooFewNodes | Reason::TooFewUntainted => vec![min_nodes()],
        Reason::BelowLowerThreshold => vec![
            cite(TAINT_LOWER, &config.lower_threshold),
            cite("fast_node_removal_rate", &config.fast_removal_rate),
        ],
        Reason::BelowUpperThreshold => {
            vec![upper(), cite("slow_node_removal_rate", &config.slow_removal_rate)]
        }
        Reason::Steady => vec![upper(), scale_up()],
        Reason::AboveThreshold | Reason::FromZero => vec![scale_up()],
        Reason::Starved => vec![cite("scale_on_starve", &true)],
        Reason::NodeAge => vec![cite("max_node_age", &config.max_node_age.unwrap_or_default())],
        Reason::AboveMaximum => vec![cite("max_nodes", &config.max_nodes)],
    };
    if i64::from(scan.untainted) + scan.delta < config.min_nodes.into() && scan.delta < 0 {
        settings.push(min_nodes());
    }
    if !scan.actions.delete.is_empty() {
        settings.push(cite("soft_delete_grace_period", &config.soft_grace));
        settings.push(cite("hard_delete_grace_period", &config.hard_grace));
    }
    // Unless the scenario says, the cloud's limits are Escalator's.
    let cloud = |key: &str, otherwise, value: u32| match group.entry.find(&[key]) {
        Some(_) => group.entry.cite(&[key], key, value),
        None => group.outline.cite(&[otherwise], otherwise, value),
    };
    settings.extend(match scan.actions.obstacle {
        Some(CloudLimit::Maximum) => Some(cloud("cloudMax", "max_nodes", group.nodes.cloud_max)),
        Some(CloudLimit::Minimum) => Some(cloud("cloudMin", "min_nodes", group.nodes.cloud_min)),
        Some(CloudLimit::Refusal) | None => None,
    });
    if scan.actions.order > 0 || matches!(scan.reason, Reason::Locked { .. }) {
        settings.push(cite(SCALE_LOCK, &config.cool_down));
    }
    settings.extend(config.dry_mode.then(|| cite("dry_mode", &true)));
    settings
}
