//! The nodes that may be disrupted, and how many of them the budgets allow (`disruption/helpers.go`).

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::spec::{Budget, Cause};
use super::{Census, Karpenter, Method, Reason};
use crate::base::{PoolId, Span, Time};
use crate::control::node::clock::Clock;
use crate::control::node::{Blocker, ClaimId, Node, Turn, View};

#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub(super) claim: ClaimId,
    pub(super) node: &'a Node,
    pub(super) price: f64,
    pub(super) pods: u32,
}

/// The nodes, as one pass finds them.
pub(super) struct Survey<'a> {
    /// The candidates of all the methods, best first.
    candidates: Vec<Candidate<'a>>,
    pools: BTreeMap<PoolId, PoolSurvey>,
}

#[derive(Default)]
struct PoolSurvey {
    census: Census,
    /// The nodes whose instances still run.
    nodes: u32,
    blockers: BTreeMap<Blocker, u32>,
    empty_allowance: u32,
    underused_allowance: u32,
}

/// The number of each pool's nodes that may still be disrupted.
pub(super) struct Allowances(BTreeMap<PoolId, u32>);

impl Candidate<'_> {
    /// The saving for each pod that is disturbed.
    pub(super) fn rank(&self) -> f64 {
        self.price / f64::from(1 + self.pods)
    }

    pub(super) fn pool(&self) -> PoolId {
        self.node.kind.pool
    }
}

impl Allowances {
    pub(super) fn has_some(&self, pool: PoolId) -> bool {
        self.0[&pool] > 0
    }

    /// Keeps each candidate while its pool has some left. Returns whether that drops any.
    pub(super) fn cut(mut self, candidates: &mut Vec<Candidate>) -> bool {
        let before = candidates.len();
        candidates.retain(|candidate| {
            let left = self.0.entry(candidate.pool()).or_default();
            std::mem::replace(left, left.saturating_sub(1)) > 0
        });
        candidates.len() < before
    }
}

impl<'a> Survey<'a> {
    pub(super) fn candidates_of(&self, method: Method) -> Vec<Candidate<'a>> {
        let is_own = |it: &&Candidate| (it.pods == 0) == (method == Method::Empty);
        self.candidates.iter().filter(is_own).copied().collect()
    }

    pub(super) fn allowances(&self, method: Method) -> Allowances {
        Allowances(
            self.pools
                .iter()
                .map(|(id, pool)| (*id, pool.allowance(method == Method::Empty)))
                .collect(),
        )
    }

    /// Says why each pool keeps its nodes.
    pub(super) fn explain(&self, turn: &mut Turn) {
        for (&id, pool) in &self.pools {
            turn.decide(id, Reason::Kept(pool.census));
            for (&blocker, &nodes) in &pool.blockers {
                turn.decide(id, Reason::Blocked { blocker, nodes });
            }
        }
    }
}

impl PoolSurvey {
    fn allowance(&self, for_empty: bool) -> u32 {
        if for_empty { self.empty_allowance } else { self.underused_allowance }
    }
}

impl Karpenter<'_> {
    pub(super) fn survey<'a>(&self, view: View<'a>, clock: &Clock) -> Survey<'a> {
        let mut pools =
            BTreeMap::from_iter(self.config.pools.keys().map(|id| (*id, PoolSurvey::default())));
        let mut candidates = Vec::new();
        for (&id, claim) in self.claims.iter().filter(|(_, claim)| !claim.is_terminated) {
            let Some(node) = claim.node().map(|node| &view.nodes[node]) else { continue };
            let (spec, pool) = (self.node_pool(claim.pool), pools.entry(claim.pool).or_default());
            let pods = node.live_pods().count() as u32;
            pool.nodes += 1;
            if claim.is_leaving() {
                pool.census.leaving += 1;
            } else if !spec
                .consolidate_after
                .is_some_and(|after| claim.is_settled(node, after, clock))
            {
                pool.census.unsettled += 1;
            } else if claim.is_nominated(clock) {
                pool.census.nominated += 1;
            } else if pods > 0 && spec.keeps_underused {
                pool.census.occupied += 1;
            } else if let Some(blocker) = blocker_on(node, view) {
                pool.census.blocked += 1;
                *pool.blockers.entry(blocker).or_default() += 1;
            } else {
                let price = node.kind.offering.and_then(|it| it.price(&self.config.types));
                candidates.push(Candidate {
                    claim: id,
                    node,
                    price: price.unwrap_or_default(),
                    pods,
                });
            }
        }
        for (&id, pool) in &mut pools {
            let allowance = |cause| {
                self.allowed(id, cause, pool.nodes, clock).saturating_sub(pool.census.leaving)
            };
            (pool.empty_allowance, pool.underused_allowance) =
                (allowance(Cause::Empty), allowance(Cause::Underutilized));
        }
        for candidate in &candidates {
            let pool = pools.entry(candidate.pool()).or_default();
            match pool.allowance(candidate.pods == 0) {
                0 => pool.census.over_budget += 1,
                _ => pool.census.needed += 1,
            }
        }
        // No price is negative, so the bits are in the order of the numbers.
        candidates.sort_by_cached_key(|it| Reverse(it.rank().abs().to_bits()));
        Survey { candidates, pools }
    }

    /// The nodes that may be leaving at once. A cause that no active budget covers is unlimited.
    fn allowed(&self, pool: PoolId, cause: Cause, nodes: u32, clock: &Clock) -> u32 {
        let budgets = self.node_pool(pool).budgets.iter().filter(|budget| budget.covers(cause));
        let active = budgets.filter(|budget| self.is_active(budget, clock));
        active.map(|budget| budget.nodes.rounded_up(nodes)).min().unwrap_or(u32::MAX)
    }

    fn is_active(&self, budget: &Budget, clock: &Clock) -> bool {
        let Some((schedule, length)) = &budget.window else { return true };
        let (start, ago) = (self.config.start, SignedDuration::from_millis(length.millis()));
        let since = clock.now.on_wall_clock(start).checked_sub(ago).ok();
        let Some(hit) = since.and_then(|since| schedule.next_after(since)) else { return false };
        let hit = Time::after(Span::from_millis(hit.as_millisecond() - start.as_millisecond()));
        clock.has_reached(hit) && !clock.has_reached(hit + *length)
    }
}

/// The blocker of the first pod on a node that can't be evicted now.
fn blocker_on(node: &Node, view: View) -> Option<Blocker> {
    node.live_pods().find_map(|pod| match view.pods[pod.owner].do_not_disrupt {
        true => Some(Blocker::Annotation(pod.owner)),
        false => view.refusal(pod.owner),
    })
}
