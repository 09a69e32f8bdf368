//! The deletion of a tainted node: a last check, the drain and the termination (`drain.go`).

use super::unneeded::Allowances;
use super::{ClusterAutoscaler, Reason};
use crate::base::{NodeId, Span, Time};
use crate::control::node::clock::Rest;
use crate::control::node::{Action, Eviction, Node, Pending, Turn, View};

const EVICTION_RETRY: Span = Span::from_seconds(10);

#[derive(Debug)]
pub(super) struct Deletion {
    node: NodeId,
    pub(super) group: usize,
    pub(super) is_drain: bool,
    due: Time,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Tainted,
    /// Evictions are due, and were first tried at this time.
    Evicting(Time),
    /// Evictions have just been sent.
    Sent(Time),
    /// All its pods are terminating.
    Stopping,
}

impl ClusterAutoscaler<'_> {
    pub(crate) fn next_deletion_step(&self) -> Option<Time> {
        self.deletions.iter().map(|deletion| deletion.due).min()
    }

    /// Takes each deletion that is due one step further.
    pub(crate) fn continue_deletions(&mut self, view: View) -> Turn {
        let (mut turn, mut evictions) = (Turn::at(view.now), Vec::new());
        let mut deletions = std::mem::take(&mut self.deletions);
        deletions.retain_mut(|deletion| {
            if deletion.due > view.now {
                return true;
            }
            let node = view.nodes.get(deletion.node);
            let end = node.map_or(Some(Reason::NodeLost), |node| {
                self.advance(deletion, node, view, &mut evictions)
            });
            let Some(reason) = end else { return true };
            let ending =
                if reason == Reason::NodeRemoved { Action::Terminate } else { Action::Untaint };
            turn.actions.extend(node.map(|node| ending(node.id)));
            // With no delay after the taint, a follow-up would begin the same deletion at this
            // instant, without end. A real attempt takes time, so the next waits for a scan.
            if reason != Reason::NodeRemoved && self.config.flags.delay_after_taint == Span::ZERO {
                (self.follow_ups, self.next_loop) = (0, view.now + self.config.flags.scan_interval);
            }
            turn.decide(self.config.groups[deletion.group].pool, reason);
            false
        });
        (self.deletions, self.rest) = (deletions, Rest::default());
        evictions.sort_by_key(|eviction| eviction.pod);
        turn.actions.extend(evictions.into_iter().map(Action::Evict));
        turn
    }

    pub(super) fn begin_deletion(&mut self, now: Time, node: NodeId, group: usize, is_drain: bool) {
        let due = now + self.config.flags.delay_after_taint;
        self.deletions.push(Deletion { node, group, is_drain, due, stage: Stage::Tainted });
        self.last_scale_down = now;
    }

    /// Wakes the deletion of this node, if it only waits for pods to stop.
    pub(super) fn look_again(&mut self, now: Time, node: NodeId) {
        let waiting = self.deletions.iter_mut().filter(|it| it.stage == Stage::Stopping);
        waiting.filter(|deletion| deletion.node == node).for_each(|deletion| deletion.due = now);
    }

    pub(super) fn pods_being_drained(&self, view: View) -> impl Iterator<Item = Pending> {
        let nodes = self.deletions.iter().filter_map(move |deletion| view.nodes.get(deletion.node));
        let pods = nodes.flat_map(Node::live_pods);
        pods.map(|pod| Pending {
            owner: pod.owner,
            serial: pod.serial,
            count: 1,
            created: pod.created,
        })
    }

    /// Moves a deletion on, and returns the reason if that ends it.
    fn advance(
        &mut self,
        deletion: &mut Deletion,
        node: &Node,
        view: View,
        evictions: &mut Vec<Eviction>,
    ) -> Option<Reason> {
        let (flags, now, mut pods) = (&self.config.flags, view.now, node.live_pods());
        (deletion.due, deletion.stage) = match deletion.stage {
            // At the deadline, `evictPod` gives up without looking whether its pod is still there.
            Stage::Evicting(first) if now > first && now - first >= flags.max_eviction_time => {
                return Some(Reason::DrainTimedOut {
                    blocker: pods.find_map(|pod| view.refusal(pod.owner)),
                });
            }
            _ if node.pods.is_empty() => return Some(self.terminate(deletion.group, view)),
            _ if pods.clone().next().is_none() => (Time::NEVER, Stage::Stopping),
            Stage::Tainted | Stage::Stopping => {
                let allowances = Allowances::of(view);
                if let Some(blocker) = pods.find_map(|pod| allowances.blocker(pod.owner)) {
                    return Some(Reason::DrainAborted { blocker });
                }
                deletion.stage = Stage::Evicting(now);
                return self.advance(deletion, node, view, evictions);
            }
            Stage::Evicting(first) => {
                let longest_grace = Some(flags.max_grace_period);
                let eviction =
                    |pod| Eviction { node: node.id, pod, is_forced: false, longest_grace };
                evictions.extend(pods.map(|pod| eviction(pod.serial)));
                (now, Stage::Sent(first))
            }
            Stage::Sent(first) => (now + EVICTION_RETRY, Stage::Evicting(first)),
        };
        None
    }

    fn terminate(&mut self, group: usize, view: View) -> Reason {
        let memory = &mut self.groups[group];
        if view.api.cloud(self.config.groups[group].pool).refuses {
            memory.last_refused_termination = Some(view.now);
            return Reason::TerminationRefused;
        }
        memory.last_termination = Some(view.now);
        Reason::NodeRemoved
    }
}
