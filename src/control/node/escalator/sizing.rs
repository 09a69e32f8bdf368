//! The number of nodes to add or remove (`scaleNodeGroup` in `controller.go`, and `util.go`).
//!
//! The order of the floating-point operations is the real one: 11 cores of 20 are above 55%.

use super::Reason;
use super::spec::{Inputs, Node};
use crate::base::Resources;

pub(super) struct Sizing {
    /// The CPU and memory requests over the untainted nodes' capacity; infinite with no such node.
    pub(super) percent: [f64; 2],
    pub(super) delta: i64,
    pub(super) reason: Reason,
}

pub(super) fn size(inputs: Inputs, untainted: &[&Node], knows_node_size: bool) -> Sizing {
    let Inputs { config, allocatable, demand, .. } = inputs;
    let count = untainted.len() as u32;
    let (requested, capacity) = (demand.requested.as_floats(), (allocatable * count).as_floats());
    let percent = [0, 1].map(|each| {
        if requested[each] == 0.0 { 0.0 } else { requested[each] / capacity[each] * 100.0 }
    });
    let (highest, threshold) = (percent[0].max(percent[1]), config.scale_up_threshold);
    let most = |nodes: &dyn Fn(usize) -> f64| nodes(0).max(nodes(1)).ceil() as i64;
    let (mut delta, mut reason) = if highest < config.lower_threshold {
        (-config.fast_removal_rate, Reason::BelowLowerThreshold)
    } else if highest < config.upper_threshold {
        (-config.slow_removal_rate, Reason::BelowUpperThreshold)
    } else if highest <= threshold {
        (0, Reason::Steady)
    } else if count > 0 {
        (
            most(&|each| f64::from(count) * ((percent[each] - threshold) / threshold)),
            Reason::AboveThreshold,
        )
    } else if knows_node_size {
        (
            most(&|each| requested[each] / allocatable.as_floats()[each] / threshold * 100.0),
            Reason::FromZero,
        )
    } else {
        (1, Reason::FromZero)
    };
    if delta < 1 && count < config.max_nodes && is_starved(inputs, untainted) {
        (delta, reason) = (1, Reason::Starved);
    }
    if delta < 1 && has_old_node(inputs, untainted) {
        (delta, reason) = (1, Reason::NodeAge);
    }
    let excess = i64::from(count) - i64::from(config.max_nodes);
    if excess > 0 && delta > -excess {
        (delta, reason) = (-excess, Reason::AboveMaximum);
    }
    Sizing { percent, delta, reason }
}

/// Whether a pending pod fits on no node. Each resource is checked alone, so a pod that finds its
/// CPU on one node and its memory on another does not count as starved.
fn is_starved(inputs: Inputs, untainted: &[&Node]) -> bool {
    let most_free = || {
        untainted
            .iter()
            .map(|node| inputs.allocatable - node.requested)
            .fold(Resources::default(), Resources::larger)
    };
    inputs.config.scale_on_starve
        && inputs.demand.largest_pending.is_some_and(|largest| !largest.fits_in(most_free()))
}

/// Whether a node is due for rotation. Only a group at its minimum, with no taints, rotates.
fn has_old_node(inputs: Inputs, untainted: &[&Node]) -> bool {
    let Inputs { config, now, nodes, .. } = inputs;
    let at_minimum = untainted.len() == nodes.len() && untainted.len() == config.min_nodes as usize;
    at_minimum
        && config
            .max_node_age
            .zip(nodes.first())
            .is_some_and(|(limit, oldest)| now - oldest.registered.whole_second() >= limit)
}
