//! Shortcuts that rule out a consolidation before its plan is made. Nearly every one that is tried
//! saves nothing, and a plan is slow to make.

use super::{Bin, Origin, Packer, Plan, Pods, movable};
use crate::base::{Resources, WorkloadInstanceId};
use crate::control::node::karpenter::candidates::Candidate;
use crate::control::node::{Choice, PodSpec};

impl Packer<'_> {
    /// The plan without `candidates`, or nothing if no claim for their pods could cost less than they do.
    pub(in crate::control::node::karpenter) fn plan_to_save(
        &mut self,
        candidates: &[Candidate],
    ) -> Option<Plan> {
        if !self.view.allows_shortcuts() {
            return self.plan(candidates);
        }
        if self.is_futile_at_sight(candidates) {
            return None;
        }
        let (plan, rest) = self.fill_existing(candidates)?;
        let running = rest.iter().filter(|pods| pods.origin != Origin::Pending);
        let running = running.map(|pods| &self.view.pods[pods.owner]);
        let requested = running.clone().fold(Resources::default(), |sum, pod| sum + pod.requests);
        let may_save = |pod| self.may_cost_less(pod, requested, rest.iter().copied(), candidates);
        running.take(1).all(may_save).then(|| self.add_claims(plan, &rest, candidates))?
    }

    /// Whether the totals alone rule out a saving. A new claim would have to hold the pods that fit
    /// on no node, and at least as much as the other nodes lack room for.
    fn is_futile_at_sight(&self, candidates: &[Candidate]) -> bool {
        let moved = candidates.iter().flat_map(|it| movable(self.view, it.node, Origin::Candidate));
        let (mut all, mut stranded, mut first) = (Resources::default(), Resources::default(), None);
        for Pods { owner, .. } in moved.clone() {
            let pod = &self.view.pods[owner];
            all += pod.requests;
            if !self.has_room_for(owner) {
                (stranded, first) = (stranded + pod.requests, Some(pod));
            }
        }
        let (least, company) =
            (stranded.larger(all - self.room), moved.clone().chain(self.homeless.iter().copied()));
        let may_save = |pod| self.may_cost_less(pod, least, company.clone(), candidates);
        match first {
            Some(pod) => !may_save(pod),
            None => {
                !all.fits_in(self.room)
                    && !moved.map(|pods| &self.view.pods[pods.owner]).any(may_save)
            }
        }
    }

    /// Whether a candidate's pod would fit on any node of its pools, if it came first.
    fn has_room_for(&self, owner: WorkloadInstanceId) -> bool {
        let pod = &self.view.pods[owner];
        let is_open = |bin: &Bin| bin.takes_moved_pods() && pod.choice_of(bin.kind.pool).is_some();
        *self.has_room[owner].get_or_init(|| {
            self.shelf.fitting(pod.requests).any(|(index, _)| is_open(&self.bins[index]))
        })
    }

    /// Whether a claim that has `pod`, and this much `requested`, could replace the candidates.
    /// `company` are all the pods that might be on it.
    fn may_cost_less(
        &self,
        pod: &PodSpec,
        requested: Resources,
        company: impl Iterator<Item = Pods> + Clone,
        candidates: &[Candidate],
    ) -> bool {
        pod.choices.iter().any(|Choice { pool, bargains, .. }| {
            let is_spot = |it: &Candidate| it.node.kind.offering.is_some_and(|it| it.is_spot);
            let allows_spot = |pods: Pods| {
                self.view.pods[pods.owner]
                    .choice_of(*pool)
                    .is_none_or(|it| it.offerings.capacities.spot)
            };
            bargains.iter().find(|(_, room)| requested.fits_in(*room)).is_some_and(|(price, _)| {
                *price < candidates.iter().map(|it| it.price).sum()
                    && !(candidates.iter().all(is_spot) && company.clone().all(allows_spot))
            })
        })
    }
}
