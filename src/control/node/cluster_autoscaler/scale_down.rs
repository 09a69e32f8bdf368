//! Tainting the nodes that have been unneeded for long enough (`scaledown/actuation`).

use super::snapshot::Snapshot;
use super::unneeded::{Findings, Unneeded};
use super::{Loop, Reason};
use crate::base::{NodeId, Time};
use crate::control::node::{Action, Chance, Node};

impl Loop<'_, '_> {
    /// Finds the unneeded nodes, and begins to delete those that are due unless the loop `waits`.
    /// Returns whether any node's timer has changed.
    pub(super) fn scale_down(&mut self, snapshot: Snapshot, waits: bool) -> bool {
        if !self.flags.scales_down {
            (0..self.groups.len()).for_each(|group| self.decide(group, Reason::ScaleDownOff));
            return false;
        }
        let findings = self.find_unneeded(snapshot);
        let is_held = waits || self.cluster_hold(0).is_some();
        let chosen = if is_held { Vec::new() } else { self.choose(&findings.unneeded) };
        (0..self.groups.len()).for_each(|group| self.explain_shrinking(group, &findings, &chosen));
        for Unneeded { node, group, pods, .. } in chosen {
            self.turn.actions.push(Action::Taint(node.id));
            self.autoscaler.begin_deletion(self.clock.now, node.id, *group, *pods > 0);
            self.has_scaled = true;
        }
        self.update_soft_taints(&findings.unneeded);
        findings.have_timers_changed
    }

    /// The delay that holds back deletions in every group, as the reason for keeping these `nodes`.
    fn cluster_hold(&self, nodes: u32) -> Option<Reason> {
        let running =
            |until: &Time| !self.flags.delays_are_local && !self.clock.has_reached(*until);
        let after_add = Some(self.autoscaler.last_scale_up + self.flags.delay_after_add);
        let after_delete = Some(self.autoscaler.last_scale_down + self.flags.delay_after_delete);
        (after_add.filter(running).map(|until| Reason::DelayAfterAdd { nodes, until }))
            .or(after_delete.filter(running).map(|until| Reason::DelayAfterDelete { nodes, until }))
    }

    /// The nodes to delete now, within the groups' minimums and the limits on parallel deletions.
    fn choose<'u, 'n>(&self, unneeded: &'u [Unneeded<'n>]) -> Vec<&'u Unneeded<'n>> {
        let is_due = |it: &&Unneeded| self.clock.has_reached(it.since + self.flags.unneeded_time);
        let mut due = Vec::from_iter(unneeded.iter().filter(is_due));
        due.sort_by_key(|it| it.pods > 0);
        let mut sizes = Vec::from_iter(self.stock.iter().map(|stock| stock.cloud.target));
        let (mut deletions, mut drains) = (0, 0);
        for deletion in &self.autoscaler.deletions {
            sizes[deletion.group] = sizes[deletion.group].saturating_sub(1);
            (deletions, drains) = (deletions + 1, drains + u32::from(deletion.is_drain));
        }
        due.retain(|it| {
            let is_above_minimum = sizes[it.group] > self.stock[it.group].cloud.min;
            sizes[it.group] -= u32::from(is_above_minimum);
            is_above_minimum
        });
        // The empty nodes stay in front, since none of them is risky.
        due.sort_by_key(|it| it.is_risky);
        due.retain(|it| {
            (deletions, drains) = (deletions + 1, drains + u32::from(it.pods > 0));
            deletions <= self.flags.max_deletions
                && (it.pods == 0 || drains <= self.flags.max_drains)
        });
        due
    }

    fn explain_shrinking(&mut self, group: usize, findings: &Findings, chosen: &[&Unneeded]) {
        let chosen = Vec::from_iter(chosen.iter().filter(|it| it.group == group));
        let unneeded = findings.unneeded.iter().filter(|it| it.group == group);
        let nodes = unneeded.clone().count() as u32;
        let first_due = unneeded.map(|it| it.since + self.flags.unneeded_time).min();
        let reason = match first_due {
            _ if !chosen.is_empty() => {
                let drained = chosen.iter().filter(|it| it.pods > 0).count() as u32;
                let pods = chosen.iter().map(|it| it.node.live_pods().count() as u32).sum();
                Reason::ScaleDown { empty: chosen.len() as u32 - drained, drained, pods }
            }
            None => {
                let utilization = findings.lowest.get(&group).copied();
                self.group_hold(group).unwrap_or(Reason::Needed { utilization })
            }
            Some(until) if !self.clock.has_reached(until) => Reason::Unneeded { nodes, until },
            Some(_) => self.cluster_hold(nodes).unwrap_or(Reason::AwaitingTurn { nodes }),
        };
        self.decide(group, reason);
        let has_rival = |drained: &&&Unneeded| {
            let mut rivals =
                findings.unneeded.iter().filter(|it| it.pods > 0 && it.since == drained.since);
            rivals.any(|it| it.is_risky == drained.is_risky && !it.node.is_like(drained.node))
        };
        self.turn.by_chance(Chance::Node, chosen.iter().filter(|it| it.pods > 0).any(has_rival));
    }

    fn update_soft_taints(&mut self, unneeded: &[Unneeded]) {
        let is_needed =
            |node: &&Node| unneeded.binary_search_by_key(&node.id, |it| it.node.id).is_err();
        let nodes = self.groups.iter().flat_map(|group| self.view.nodes.of(group.pool));
        let avoided = nodes.filter(|node| node.is_avoided && node.tainted.is_none());
        let mut lifted: Vec<NodeId> = avoided.filter(is_needed).map(|node| node.id).collect();
        lifted.sort();
        let added = unneeded
            .iter()
            .filter(|it| !it.node.is_avoided)
            .map(|it| Action::Avoid(it.node.id, true));
        let changes = lifted.into_iter().map(|node| Action::Avoid(node, false)).chain(added);
        self.turn.actions.extend(changes.take(self.flags.max_soft_taints as usize));
    }
}
