//! Finding the nodes whose pods would fit elsewhere (`scaledown/planner`).

use std::collections::BTreeMap;

use super::snapshot::{Movable, Snapshot};
use super::{Loop, Reason};
use crate::base::{BudgetId, NodeId, Resources, Time, WorkloadInstanceId};
use crate::control::node::{Blocker, Node, View};

#[derive(Debug, Default)]
pub(super) struct Timers {
    /// The start of each node's unbroken run of loops that found it unneeded.
    unneeded: BTreeMap<NodeId, Time>,
    /// The time until which each node that could not be emptied is left alone.
    resting: BTreeMap<NodeId, Time>,
}

pub(super) struct Unneeded<'a> {
    pub(super) node: &'a Node,
    pub(super) group: usize,
    pub(super) since: Time,
    /// The number of pods that were moved off it.
    pub(super) pods: u32,
    /// Whether its pods need more evictions than some budget had left.
    pub(super) is_risky: bool,
}

/// What one loop finds.
#[derive(Default)]
pub(super) struct Findings<'a> {
    /// The unneeded nodes, oldest first.
    pub(super) unneeded: Vec<Unneeded<'a>>,
    /// The lowest utilization in each group, among the nodes above the threshold.
    pub(super) lowest: BTreeMap<usize, f64>,
    pub(super) have_timers_changed: bool,
}

/// The evictions that the budgets have left, as a loop hands them out.
pub(super) struct Allowances<'a> {
    view: View<'a>,
    spent: BTreeMap<BudgetId, i64>,
}

impl<'a> Allowances<'a> {
    pub(super) fn of(view: View<'a>) -> Self {
        Self { view, spent: BTreeMap::new() }
    }

    /// What keeps a pod from being moved. `safe-to-evict: "true"` overrules its budget here, though
    /// not in the API server.
    pub(super) fn blocker(&self, owner: WorkloadInstanceId) -> Option<Blocker> {
        let pod = &self.view.pods[owner];
        match pod.safe_to_evict {
            Some(false) => Some(Blocker::Annotation(owner)),
            Some(true) => None,
            None => pod.budgets.iter().copied().find(|it| self.left(*it) < 1).map(Blocker::Budget),
        }
    }

    fn left(&self, budget: BudgetId) -> i64 {
        self.view.spare[budget] - self.spent.get(&budget).unwrap_or(&0)
    }

    /// Takes one eviction for each pod, and returns whether any budget is then overdrawn.
    fn spend(&mut self, pods: &[Movable]) -> bool {
        let mut is_overdrawn = false;
        for &budget in pods.iter().flat_map(|pod| &self.view.pods[pod.owner].budgets) {
            is_overdrawn |= self.left(budget) < 1;
            *self.spent.entry(budget).or_default() += 1;
        }
        is_overdrawn
    }
}

impl<'a> Loop<'a, '_> {
    pub(super) fn find_unneeded(&mut self, mut snapshot: Snapshot) -> Findings<'a> {
        let (mut findings, now) = (Findings::default(), self.clock.now);
        self.autoscaler.timers.resting.retain(|_, until| !self.clock.has_reached(*until));
        let mut candidates = self.candidates(&snapshot, &mut findings);
        let before = std::mem::take(&mut self.autoscaler.timers.unneeded);
        candidates.sort_by_cached_key(|(_, node)| {
            (snapshot.pods_on(node).next().is_some(), !before.contains_key(&node.id), node.id)
        });

        let (mut allowances, mut kept) = (Allowances::of(self.view), BTreeMap::new());
        let until = now + self.flags.recheck_timeout;
        for (group, node) in candidates {
            let mut pods = Vec::from_iter(snapshot.pods_on(node));
            let blocker = pods.iter().find_map(|pod| allowances.blocker(pod.owner));
            if blocker.is_none() && snapshot.empty(node, &mut pods) {
                let (since, is_risky) =
                    (*before.get(&node.id).unwrap_or(&now), allowances.spend(&pods));
                findings.unneeded.push(Unneeded {
                    node,
                    group,
                    since,
                    pods: pods.len() as u32,
                    is_risky,
                });
            } else {
                self.autoscaler.timers.resting.insert(node.id, until);
                *kept.entry((group, blocker)).or_default() += 1;
            }
        }
        findings.unneeded.sort_by_key(|it| it.node.id);
        let timers = &mut self.autoscaler.timers;
        timers.unneeded = findings.unneeded.iter().map(|it| (it.node.id, it.since)).collect();
        findings.have_timers_changed = !kept.is_empty() || timers.unneeded != before;
        for ((group, blocker), nodes) in kept {
            let blocked = blocker.map(|blocker| Reason::Blocked { blocker, nodes, until });
            self.decide(group, blocked.unwrap_or(Reason::NoRoomElsewhere { nodes, until }));
        }
        findings
    }

    /// The nodes that are empty enough to be tried, each with its group.
    fn candidates(&self, snapshot: &Snapshot, findings: &mut Findings) -> Vec<(usize, &'a Node)> {
        let mut candidates = Vec::new();
        for group in (0..self.groups.len()).filter(|group| self.group_hold(*group).is_none()) {
            let mut lowest = f64::INFINITY;
            for node in self.view.nodes.of(self.groups[group].pool).filter(|it| it.takes_pods()) {
                let utilization = self.utilization(node, snapshot.requested_on(node));
                if utilization > self.flags.utilization_threshold {
                    lowest = lowest.min(utilization);
                } else if !self.autoscaler.timers.resting.contains_key(&node.id) {
                    candidates.push((group, node));
                }
            }
            findings.lowest.extend(lowest.is_finite().then_some((group, lowest)));
        }
        candidates
    }

    fn utilization(&self, node: &Node, requested: Resources) -> f64 {
        let (used, all) = match self.flags.ignores_daemon_sets {
            true => (requested, node.size.room()),
            false => (requested + node.size.overhead, node.size.allocatable),
        };
        used.utilization_of(all)
    }

    /// The reason why none of a group's nodes is a candidate.
    pub(super) fn group_hold(&self, group: usize) -> Option<Reason> {
        let (cloud, memory, flags) =
            (self.stock[group].cloud, &self.autoscaler.groups[group], self.flags);
        let running = |since: Option<Time>, delay| {
            let until = since.filter(|_| flags.delays_are_local)? + delay;
            (!self.clock.has_reached(until)).then_some(until)
        };
        if cloud.target <= cloud.min {
            Some(Reason::AtMinimum)
        } else if let Some(until) = running(memory.last_order, flags.delay_after_add) {
            Some(Reason::DelayAfterAdd { nodes: 0, until })
        } else if let Some(until) = running(memory.last_termination, flags.delay_after_delete) {
            Some(Reason::DelayAfterDelete { nodes: 0, until })
        } else {
            let until = running(memory.last_refused_termination, flags.delay_after_failure)?;
            Some(Reason::DelayAfterFailure { until })
        }
    }
}
