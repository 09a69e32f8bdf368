//! An invented scenario under another course of its load, for finding an autoscaler's limits.

use super::InventedScenario;
use crate::base::{Span, Time};
use crate::diagnostic::significant;
use crate::document::yaml::{Node, map};

/// The range of a scalable's load, in pods' worth, and the means of setting it.
pub(crate) struct Dial {
    /// The load before the rise.
    pub(crate) floor: u32,
    pub(crate) peak: u32,
    /// A load that leaves room to grow, from which limits are measured.
    pub(crate) usual: u32,
    /// The most pods that the autoscaler can provide.
    pub(crate) max: u32,
    /// What one pod can serve.
    pub(crate) capacity: f64,
    pub(crate) startup: Span,
    pub(super) workload: String,
    pub(super) driver: Driver,
}

/// What carries the load.
pub(super) enum Driver {
    Signal(String),
    /// The workload's count, in a node group that needs `nodes` for the usual load, or finds that out.
    Replicas {
        group: String,
        nodes: Option<u32>,
    },
}

impl InventedScenario {
    /// The tree to run until `end`, with a load that passes through `points`. The workload starts
    /// with as many pods as the first one asks for.
    pub(crate) fn steered(&self, dial: &Dial, points: &[(Time, f64)], end: Time) -> Node {
        self.located(steer(self.tree(None, None), dial, points, end))
    }
}

pub(super) fn steer(mut tree: Node, dial: &Dial, points: &[(Time, f64)], end: Time) -> Node {
    let (nowhere, mut changes) = (tree.location.clone(), Vec::new());
    let runs_jobs =
        tree.entry("workloads", &nowhere).entry(&dial.workload, &nowhere).has_key("jobDuration");
    let mut set = |keys: &[&str], value: Node| {
        *tree.entry_at(keys, &nowhere) = value;
    };
    set(&["duration"], end.into());
    if !runs_jobs {
        set(&["workloads", &dial.workload, "replicas"], points[0].1.into());
    }
    match &dial.driver {
        Driver::Signal(signal) => {
            let ramp = points.iter().map(|(at, load)| (at, Node::plain(significant(*load))));
            set(&["signals", signal], map! {ramp: Node::map(ramp)});
        }
        Driver::Replicas { group, nodes } => {
            for &(at, load) in points {
                changes.push(map! {at: at, workload: &dial.workload, replicas: load.floor()});
            }
            nodes.iter().for_each(|nodes| set(&["nodeGroups", group, "nodes"], (*nodes).into()));
            set(&["changes"], Node::list(changes));
        }
    }
    tree
}
