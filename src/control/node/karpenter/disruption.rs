//! The disruption pass: it tries each method, and validates what one proposes (`controller.go`).

use std::collections::{BTreeMap, BTreeSet};

use super::candidates::{Candidate, Survey};
use super::consolidation::Saving;
use super::packing::{Packer, Plan};
use super::{Karpenter, Method, Reason};
use crate::base::{Span, Time};
use crate::control::node::clock::Clock;
use crate::control::node::{Chance, ClaimId, Turn, View};

pub(crate) const PASS_PERIOD: Span = Span::from_seconds(10);
const STALLED_RETRY: Span = Span::from_seconds(1);
const VALIDATION: Span = Span::from_seconds(15);
/// The time after which the cluster counts as changed, whatever has happened.
const MEMO_LIFE: Span = Span::from_seconds(300);

/// The methods that have found nothing to do since the cluster last changed. It does not count as a
/// change when a node settles, so in a quiet cluster that node can wait up to five minutes more.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Memo {
    last_change: Time,
    idle: [bool; Method::ALL.len()],
}

#[derive(Debug)]
pub(super) struct Proposal {
    method: Method,
    nodes: BTreeSet<ClaimId>,
    plan: Plan,
}

impl Memo {
    pub(super) fn since(last_change: Time) -> Self {
        Self { last_change, idle: Default::default() }
    }

    pub(super) fn note_change(&mut self, now: Time) {
        *self = Self::since(now);
    }
}

impl Karpenter<'_> {
    /// Begins a pass, or goes on with the one that has waited to validate its proposal.
    pub(super) fn disrupt(&mut self, view: View, turn: &mut Turn) {
        if let Some(proposal) = self.proposal.take() {
            let method = proposal.method;
            if !self.carry_out(proposal, view, turn) {
                return self.try_methods(&Method::ALL[method as usize + 1..], view, turn);
            }
        }
        if self.unlaunched > 0 {
            self.next_pass = view.now + STALLED_RETRY;
        } else if self.rest.lasts(&view) {
            self.next_pass = view.now + PASS_PERIOD;
        } else {
            self.try_methods(&Method::ALL, view, turn);
        }
    }

    fn try_methods(&mut self, methods: &[Method], view: View, turn: &mut Turn) {
        let (clock, memo) = (Clock::at(view.now), self.memo.clone());
        let survey = self.survey(view, &clock);
        self.proposal =
            methods.iter().find_map(|method| self.propose(*method, &survey, view, &clock, turn));
        if self.proposal.is_none() {
            survey.explain(turn);
        }
        self.next_pass = view.now + if self.proposal.is_some() { VALIDATION } else { PASS_PERIOD };
        // Only a whole pass that did nothing shows what the next one would do.
        let is_unusual =
            self.proposal.is_some() || methods != Method::ALL || !turn.actions.is_empty();
        self.rest = clock.rest(&view, is_unusual || memo != self.memo);
    }

    fn propose(
        &mut self,
        method: Method,
        survey: &Survey,
        view: View,
        clock: &Clock,
        turn: &mut Turn,
    ) -> Option<Proposal> {
        let candidates = Some(survey.candidates_of(method)).filter(|all| !all.is_empty())?;
        if clock.has_reached(self.memo.last_change + MEMO_LIFE) {
            self.memo.note_change(view.now);
        }
        if self.memo.idle[method as usize] {
            return None;
        }
        let search = self.search(method, candidates, survey.allowances(method), view, clock);
        self.memo.idle[method as usize] = search.saving.is_none() && !search.was_cut;
        let Saving { nodes, plan } = search.saving?;
        let mut counts = BTreeMap::new();
        nodes.iter().for_each(|node| *counts.entry(node.pool()).or_default() += 1);
        let until = view.now + VALIDATION;
        counts
            .into_iter()
            .for_each(|(pool, nodes)| turn.decide(pool, Reason::Validating { nodes, until }));
        Some(Proposal { method, nodes: nodes.iter().map(|node| node.claim).collect(), plan })
    }

    /// Starts a command for as much of a proposal as still holds, and returns whether any does.
    fn carry_out(
        &mut self,
        Proposal { method, nodes, plan }: Proposal,
        view: View,
        turn: &mut Turn,
    ) -> bool {
        let clock = Clock::at(view.now);
        let survey = self.survey(view, &clock);
        let (mut kept, others): (Vec<Candidate>, Vec<_>) =
            survey.candidates_of(method).into_iter().partition(|it| nodes.contains(&it.claim));
        survey.allowances(method).cut(&mut kept);
        let is_valid = match method {
            Method::Empty => !kept.is_empty(),
            _ => kept.len() == nodes.len() && self.plans_alike(&kept, &plan, view, &clock),
        };
        if !is_valid {
            let pools =
                BTreeSet::from_iter(nodes.iter().filter_map(|id| Some(self.claims.get(id)?.pool)));
            pools.into_iter().for_each(|pool| turn.decide(pool, Reason::Cancelled));
            return false;
        }
        let replacement = plan.claims.first().map(|claim| self.lowest_price(claim, &clock));
        let (pods, price) =
            (kept.iter().map(|it| it.pods).sum(), kept.iter().map(|it| it.price).sum());
        turn.decide(
            kept[0].pool(),
            Reason::Consolidated { method, nodes: kept.len() as u32, pods, price, replacement },
        );
        let last = kept[kept.len() - 1];
        let is_rival = |it: &Candidate| it.rank() == last.rank() && !it.node.is_like(last.node);
        turn.by_chance(Chance::Node, others.iter().any(is_rival));
        self.start_command(view.now, &kept, plan, turn);
        true
    }

    /// Whether a fresh plan needs no more than the `earlier` one did. Prices are not checked again.
    fn plans_alike(&self, nodes: &[Candidate], earlier: &Plan, view: View, clock: &Clock) -> bool {
        let Some(fresh) = Packer::new(self, view, clock).plan(nodes) else {
            return false;
        };
        let mut pairs = earlier.claims.iter().zip(&fresh.claims);
        fresh.claims.len() == earlier.claims.len()
            && pairs.all(|(old, new)| old.offerings.types.iter().all(|id| new.offerings.has(*id)))
    }
}
