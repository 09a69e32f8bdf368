//! Deleting a claim: the drain of its node, and the end of its instance (`node/termination`).

use super::agenda::{Task, back_off};
use super::claim::Claim;
use super::{Karpenter, Reason};
use crate::base::{Serial, Span, Time};
use crate::control::node::{Action, Blocker, Chance, ClaimId, Eviction, Node, Turn, View};

const CHECK_PERIOD: Span = Span::from_seconds(1);
const SHORTEST_DRAIN: Span = Span::from_seconds(5);
/// The time from an instance's termination until its node is gone.
const SHUTDOWN: Span = Span::from_seconds(5);
const FIRST_RETRY: Span = Span::from_millis(100);
const LONGEST_RETRY: Span = Span::from_seconds(10);

impl Karpenter<'_> {
    /// Deletes a claim that is too old. No budget has a say, and no replacement is made first.
    pub(super) fn expire(&mut self, view: View, id: ClaimId, turn: &mut Turn) {
        let (claim, node) = (&self.claims[&id], self.node_of(view, id).map(|(_, node)| node));
        if node.is_some() && !claim.is_marked {
            self.memo.note_change(view.now);
        }
        turn.decide(
            claim.pool,
            Reason::Expired { pods: node.map_or(0, |it| it.live_pods().count() as u32) },
        );
        let next = self.agenda.overdue_expiry(view.now).and_then(|next| self.node_of(view, next));
        turn.by_chance(
            Chance::Node,
            node.zip(next).is_some_and(|(node, (_, next))| !node.is_like(next)),
        );
        self.delete(view.now, id, turn);
    }

    /// Deletes a spot node that the cloud is about to take back. This is a model of the AWS provider.
    pub(super) fn interrupt(&mut self, view: View, id: ClaimId, turn: &mut Turn) {
        let Some((_, node)) = self.node_of(view, id) else { return };
        turn.decide(node.kind.pool, Reason::Interrupted { pods: node.live_pods().count() as u32 });
        self.hide(view.now, node.kind);
        self.delete(view.now, id, turn);
    }

    pub(super) fn delete(&mut self, now: Time, id: ClaimId, turn: &mut Turn) {
        let claim = self.claim_mut(id);
        let Some(node) = claim.node() else { return self.remove_claim(now, id, turn) };
        if claim.deleted.is_none() {
            claim.deleted = Some(now);
            claim.expires.take().into_iter().for_each(|at| self.agenda.cancel_expiry(at, id));
            turn.actions.push(Action::Taint(node));
            self.note_leaving(now, id);
            self.agenda.add(now, Task::CheckNode(id));
        }
    }

    pub(super) fn check_node(&mut self, view: View, id: ClaimId, turn: &mut Turn) {
        let Some((&Claim { pool, deleted: Some(deleted), .. }, node)) = self.node_of(view, id)
        else {
            return;
        };
        let now = view.now;
        if node.pods.is_empty() && now - deleted >= SHORTEST_DRAIN {
            return self.terminate(view, id, 0, turn);
        }
        let deadline = self.node_pool(pool).termination_grace_period.map(|grace| deleted + grace);
        for pod in node.live_pods() {
            let spec = &view.pods[pod.owner];
            if let Some(deadline) = deadline.filter(|deadline| now + spec.grace_period > *deadline)
            {
                let longest_grace = Some((deadline - now).max(CHECK_PERIOD));
                turn.actions.push(Action::Evict(Eviction {
                    node: node.id,
                    pod: pod.serial,
                    is_forced: true,
                    longest_grace,
                }));
            } else if spec.do_not_disrupt {
                if now == deleted {
                    turn.decide(
                        pool,
                        Reason::DrainBlocked { blocker: Blocker::Annotation(pod.owner) },
                    );
                }
            } else if self.evicting.insert(pod.serial) {
                self.agenda.add(now, Task::Evict(pod.serial, id, 0));
            }
        }
        if let pods @ 1.. = turn.actions.len() as u32 {
            turn.decide(pool, Reason::Forced { pods });
        }
        self.agenda.add(now + CHECK_PERIOD, Task::CheckNode(id));
    }

    /// Asks for a pod's eviction, and again later unless it has gone by then.
    pub(super) fn evict(
        &mut self,
        view: View,
        pod: Serial,
        id: ClaimId,
        tries: u32,
        turn: &mut Turn,
    ) {
        let found = self
            .node_of(view, id)
            .and_then(|(_, node)| Some((node, node.pods[node.position_of(pod).ok()?])));
        let Some((node, found)) = found.filter(|(_, found)| !found.is_terminating) else {
            self.evicting.remove(&pod);
            return;
        };
        if let Some(blocker) = view.refusal(found.owner).filter(|_| tries > 0) {
            turn.decide(node.kind.pool, Reason::DrainBlocked { blocker });
        }
        turn.actions.push(Action::Evict(Eviction {
            node: node.id,
            pod,
            is_forced: false,
            longest_grace: None,
        }));
        self.agenda.add(
            view.now + back_off(FIRST_RETRY, LONGEST_RETRY, tries),
            Task::Evict(pod, id, tries + 1),
        );
    }

    pub(super) fn terminate(&mut self, view: View, id: ClaimId, tries: u32, turn: &mut Turn) {
        let Some(claim) = self.claims.get_mut(&id) else { return };
        if view.api.cloud(claim.pool).refuses {
            turn.decide(claim.pool, Reason::TerminationRefused);
            self.agenda.add(
                view.now + back_off(FIRST_RETRY, LONGEST_RETRY, tries),
                Task::Terminate(id, tries + 1),
            );
        } else {
            claim.is_terminated = true;
            // The view does not show the freed budget, so the next pass must not be skipped.
            self.rest = Default::default();
            self.agenda.add(view.now + SHUTDOWN, Task::Vanish(id));
        }
    }

    pub(super) fn vanish(&mut self, now: Time, id: ClaimId, turn: &mut Turn) {
        if let Some(claim) = self.claims.get(&id) {
            turn.decide(claim.pool, Reason::NodeRemoved);
            self.remove_claim(now, id, turn);
        }
    }

    fn node_of<'v>(&self, view: View<'v>, id: ClaimId) -> Option<(&Claim, &'v Node)> {
        let claim = self.claims.get(&id)?;
        Some((claim, &view.nodes[claim.node()?]))
    }
}
