//! The search for a cheaper layout (`consolidation.go`, and a file for each method).

use std::collections::BTreeMap;

use super::candidates::{Allowances, Candidate};
use super::new_claims::NewClaim;
use super::packing::{Packer, Plan};
use super::{Karpenter, Method};
use crate::base::{InstanceTypeId, PoolId};
use crate::control::node::clock::Clock;
use crate::control::node::{Capacities, Offerings, View};

/// The most nodes beyond the first that one command takes.
const MOST_NODES: usize = 100;

/// Nodes that can go, and the plan for their pods. That has at most one new claim.
pub(super) struct Saving<'a> {
    pub(super) nodes: Vec<Candidate<'a>>,
    pub(super) plan: Plan,
}

/// What came of one method's search.
pub(super) struct Search<'a> {
    pub(super) saving: Option<Saving<'a>>,
    /// Whether the budgets kept some candidate from being tried.
    pub(super) was_cut: bool,
}

impl Karpenter<'_> {
    pub(super) fn search<'a>(
        &self,
        method: Method,
        mut candidates: Vec<Candidate<'a>>,
        allowances: Allowances,
        view: View,
        clock: &Clock,
    ) -> Search<'a> {
        let was_cut = match method {
            Method::SingleNode => {
                candidates.extract_if(.., |it| !allowances.has_some(it.pool())).count() > 0
            }
            Method::Empty | Method::MultiNode => allowances.cut(&mut candidates),
        };
        let packer = || Packer::new(self, view, clock);
        let saving = match (method, candidates.len()) {
            (_, 0) | (Method::MultiNode, 1) => None,
            (Method::Empty, _) => Some(Saving { nodes: candidates, plan: Plan::default() }),
            (Method::MultiNode, _) => self.longest_head(&mut packer(), &candidates, clock),
            (Method::SingleNode, _) => self.first_alone(&mut packer(), candidates, clock),
        };
        Search { saving, was_cut }
    }

    /// Bisects for the longest head of the list that can go. No other set of nodes is tried.
    fn longest_head<'a>(
        &self,
        packer: &mut Packer,
        candidates: &[Candidate<'a>],
        clock: &Clock,
    ) -> Option<Saving<'a>> {
        let (mut low, mut high, mut best) = (1, (candidates.len() - 1).min(MOST_NODES), None);
        while low <= high {
            let middle = usize::midpoint(low, high);
            match self.try_without(packer, &candidates[..=middle], clock) {
                Some(saving) => (best, low) = (Some(saving), middle + 1),
                None => high = middle - 1,
            }
        }
        best
    }

    /// Tries each node alone, with the pools taking turns.
    fn first_alone<'a>(
        &self,
        packer: &mut Packer,
        candidates: Vec<Candidate<'a>>,
        clock: &Clock,
    ) -> Option<Saving<'a>> {
        let mut turns = BTreeMap::new();
        let numbered = candidates.into_iter().map(|candidate| {
            let turn = turns.entry(candidate.pool()).and_modify(|turn| *turn += 1).or_insert(0);
            (*turn, candidate)
        });
        let mut numbered = Vec::from_iter(numbered);
        numbered.sort_by_key(|(turn, candidate)| (*turn, candidate.pool()));
        numbered
            .into_iter()
            .find_map(|(_, candidate)| self.try_without(packer, &[candidate], clock))
    }

    fn try_without<'a>(
        &self,
        packer: &mut Packer,
        nodes: &[Candidate<'a>],
        clock: &Clock,
    ) -> Option<Saving<'a>> {
        let mut plan = packer.plan_to_save(nodes)?;
        let is_cheaper =
            plan.claims.first_mut().is_none_or(|claim| self.keep_cheaper(claim, nodes, clock));
        is_cheaper.then(|| Saving { nodes: nodes.to_vec(), plan })
    }

    /// Narrows a replacement to the types that save money, and returns whether any is left.
    fn keep_cheaper(&self, claim: &mut NewClaim, nodes: &[Candidate], clock: &Clock) -> bool {
        let offerings = || nodes.iter().filter_map(|it| Some((it.node.kind.offering?, it.price)));
        let allows_spot = claim.offerings.capacities.spot;
        // Replacing spot with spot is behind a feature gate.
        if allows_spot && offerings().all(|(offering, _)| offering.is_spot) {
            return false;
        }
        self.keep_below(claim, nodes.iter().map(|it| it.price).sum(), clock);
        // The saving may rest on a spot price, so the launch must fail rather than go on demand.
        claim.offerings.capacities.on_demand &= !allows_spot;
        if nodes.len() > 1 {
            let recurring = offerings().filter(|(it, _)| claim.offerings.has(it.instance_type));
            let lowest = recurring.map(|(_, price)| price).fold(f64::INFINITY, f64::min);
            self.keep_below(claim, lowest, clock);
        }
        !claim.offerings.types.is_empty()
    }

    fn keep_below(&self, claim: &mut NewClaim, price: f64, clock: &Clock) {
        let Offerings { types, capacities } = &mut claim.offerings;
        types.retain(|id| self.cost(claim.pool, *id, *capacities, clock) < price);
    }

    /// The lowest price of a replacement. One that was narrowed to spot may have no spot on offer,
    /// and was then chosen for its on-demand price.
    pub(super) fn lowest_price(&self, claim: &NewClaim, clock: &Clock) -> f64 {
        let lowest = |capacities| {
            let types = claim.offerings.types.iter();
            let costs = types.map(|id| self.cost(claim.pool, *id, capacities, clock));
            costs.fold(f64::INFINITY, f64::min)
        };
        let price = lowest(claim.offerings.capacities);
        if price.is_finite() { price } else { lowest(Capacities::BOTH) }
    }

    /// The cost of a type: its spot price if that can be had, or else its on-demand price.
    fn cost(&self, pool: PoolId, id: InstanceTypeId, capacities: Capacities, clock: &Clock) -> f64 {
        capacities.of(id).find_map(|it| self.price_now(pool, it, clock)).unwrap_or(f64::INFINITY)
    }
}
