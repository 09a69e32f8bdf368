//! A NodeClaim: the order for one node, from its creation until the node is gone.

use super::Karpenter;
use super::agenda::Task;
use crate::base::{NodeId, PoolId, Span, Time};
use crate::control::node::clock::Clock;
use crate::control::node::{Action, ClaimId, Node, Offering, Offerings, Turn};

/// The time within which a node's pod events count as one.
const POD_EVENTS_MERGE: Span = Span::from_seconds(10);
const SHORTEST_NOMINATION: Span = Span::from_seconds(10);

#[derive(Debug)]
pub(super) struct Claim {
    pub(super) pool: PoolId,
    pub(super) state: State,
    pub(super) created: Time,
    pub(super) expires: Option<Time>,
    /// The time of its last pod event, if it has had one.
    last_pod_event: Option<Time>,
    nominated_until: Time,
    /// Whether a command is about to delete it.
    pub(super) is_marked: bool,
    pub(super) deleted: Option<Time>,
    pub(super) is_terminated: bool,
}

#[derive(Debug)]
pub(super) enum State {
    Unlaunched(Offerings),
    Booting(Offering),
    Node(NodeId),
}

impl Claim {
    pub(super) fn is_leaving(&self) -> bool {
        self.is_marked || self.deleted.is_some()
    }

    pub(super) fn node(&self) -> Option<NodeId> {
        if let State::Node(node) = self.state { Some(node) } else { None }
    }

    pub(super) fn is_nominated(&self, clock: &Clock) -> bool {
        !clock.has_reached(self.nominated_until + Span::MILLISECOND)
    }

    /// Whether `consolidateAfter` has passed since its last pod event, or else since it registered.
    pub(super) fn is_settled(&self, node: &Node, after: Span, clock: &Clock) -> bool {
        clock.has_reached(self.last_pod_event.unwrap_or(node.registered.whole_second()) + after)
    }

    pub(super) fn note_pod_event(&mut self, now: Time) {
        if self.last_pod_event.is_none_or(|last| now - last >= POD_EVENTS_MERGE) {
            self.last_pod_event = Some(now.whole_second());
        }
    }
}

impl Karpenter<'_> {
    pub(super) fn create_claim(
        &mut self,
        now: Time,
        pool: PoolId,
        offerings: Offerings,
        turn: &mut Turn,
    ) -> ClaimId {
        let id = self.add_claim(now, pool, State::Unlaunched(offerings));
        self.unlaunched += 1;
        self.agenda.add(now, Task::Launch(id, 0));
        turn.actions.push(Action::Claim(pool));
        id
    }

    /// Follows a node that has registered. One that no claim launched gets a claim of its own.
    pub(super) fn register(&mut self, now: Time, node: &Node) {
        let pool = node.kind.pool;
        let id = node.claim.unwrap_or_else(|| self.add_claim(now, pool, State::Node(node.id)));
        self.claim_mut(id).state = State::Node(node.id);
        self.by_node.insert(node.id, id);
    }

    /// Ends a claim, with its machine or its node.
    pub(super) fn remove_claim(&mut self, now: Time, id: ClaimId, turn: &mut Turn) {
        let claim = self.forget_claim(now, id);
        turn.actions.push(claim.node().map_or(Action::Abandon(claim.pool, id), Action::Terminate));
    }

    pub(super) fn forget_claim(&mut self, now: Time, id: ClaimId) -> Claim {
        let claim = self.claims.remove(&id).expect("only a claim that exists is ended");
        claim.expires.into_iter().for_each(|at| self.agenda.cancel_expiry(at, id));
        claim.node().iter().for_each(|node| _ = self.by_node.remove(node));
        match claim.state {
            State::Unlaunched(_) => self.unlaunched -= 1,
            State::Booting(_) | State::Node(_) => self.memo.note_change(now),
        }
        claim
    }

    /// Keeps the claims that a plan gave pods from being disrupted for a while.
    pub(super) fn nominate(&mut self, now: Time, claims: &[ClaimId]) {
        let until = now + self.config.flags.batch_max.times(2).max(SHORTEST_NOMINATION);
        for id in claims {
            self.claims.entry(*id).and_modify(|claim| claim.nominated_until = until);
        }
    }

    pub(super) fn claim_mut(&mut self, id: ClaimId) -> &mut Claim {
        self.claims.get_mut(&id).expect("only a claim that exists is changed")
    }

    fn add_claim(&mut self, now: Time, pool: PoolId, state: State) -> ClaimId {
        let (id, created) = (ClaimId(self.claims_made), now.whole_second());
        let expires = self.node_pool(pool).expire_after.map(|after| (created + after).max(now));
        expires.into_iter().for_each(|at| self.agenda.add_expiry(at, id));
        self.claims_made += 1;
        let claim = Claim {
            pool,
            state,
            created,
            expires,
            last_pod_event: None,
            nominated_until: Time::LONG_AGO,
            is_marked: false,
            deleted: None,
            is_terminated: false,
        };
        self.claims.insert(id, claim);
        id
    }
}
