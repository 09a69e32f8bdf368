//! ham-placement's PlacementRule controller at d795c40 (`pkg/controller/placementrule`).
//!
//! The reconciler and its decision maker work in rounds. Each round waits for every advisor, then
//! either decides or drops candidates and opens the next.

mod advisor;
mod spec;

use std::collections::BTreeMap;

use crate::base::AdvisorId;
use advisor::Answer;
pub(crate) use spec::{Advisor, AdvisorKind, Candidate, Role, Spec};

/// The result of one reconcile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub(crate) state: State,
    /// Whether the rule started over from a fresh list of candidates.
    pub(crate) reset: bool,
    /// Whether a round began, which erases or cancels all answers and asks each advisor again.
    pub(crate) opened_round: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// No site is a candidate, and the old decisions stand.
    NoCandidates,
    /// The rule waits for this advisor, and perhaps others. There is no timeout.
    Waiting(AdvisorId),
    /// The predicates allow nothing, which clears the decisions.
    NothingAllowed,
    /// The candidates do not outnumber the replicas, so all that the predicates allow are chosen.
    AllAllowed,
    /// The advisors agree on exactly as many as are needed; weights play no part.
    Agreed,
    /// This priority advisor's answer is empty, which blocks the rule until the next reset.
    Stuck(AdvisorId),
}

/// The state that one PlacementRule keeps between reconciles.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rule {
    candidates: Vec<Candidate>,
    dropped: Vec<Candidate>,
    answers: BTreeMap<AdvisorId, Answer>,
    decisions: Vec<Candidate>,
    /// Whether the last reset was for the present spec.
    has_observed_spec: bool,
}

impl Rule {
    pub(crate) fn decisions(&self) -> &[Candidate] {
        &self.decisions
    }

    pub(crate) fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// The candidates dropped since the last reset, in the order in which they were dropped.
    pub(crate) fn dropped(&self) -> &[Candidate] {
        &self.dropped
    }

    /// The candidates that an advisor lists with their scores, if it has answered in this round.
    pub(crate) fn advice(&self, advisor: AdvisorId) -> Option<&[(Candidate, i64)]> {
        self.answers.get(&advisor).map(|answer| &answer.scores[..])
    }

    pub(crate) fn spec_changed(&mut self) {
        self.has_observed_spec = false;
    }

    /// Lets an advisor answer on the rule's candidates, even those whose site is gone. Returns
    /// whether it wrote anything, which triggers a reconcile.
    pub(crate) fn consult(&mut self, spec: &Spec, advisor: &Advisor) -> bool {
        let answer = advisor.answer(&self.candidates, spec.replicas);
        answer.map(|answer| self.answers.insert(advisor.id, answer)).is_some()
    }

    /// Reconciles until a step changes nothing. `fresh` is the eligible sites that exist now.
    pub(crate) fn reconcile(&mut self, spec: &Spec, fresh: Vec<Candidate>) -> Decision {
        let is_known =
            |candidate| self.candidates.contains(candidate) || self.dropped.contains(candidate);
        let is_same_list =
            fresh.len() == self.candidates.len() + self.dropped.len() && fresh.iter().all(is_known);
        let reset = !self.has_observed_spec || fresh.is_empty() || !is_same_list;
        if reset {
            *self = Self {
                candidates: fresh,
                decisions: std::mem::take(&mut self.decisions),
                has_observed_spec: true,
                ..Self::default()
            };
        }
        let mut opened_round = reset;
        loop {
            match self.decide(spec) {
                Some(state) => return Decision { state, reset, opened_round },
                None => {
                    self.answers.clear();
                    opened_round = true;
                }
            }
        }
    }

    /// The state that this round ends in, or `None` if it dropped candidates and needs another.
    fn decide(&mut self, spec: &Spec) -> Option<State> {
        if self.candidates.is_empty() && self.dropped.is_empty() {
            return Some(State::NoCandidates);
        }
        if let Some(awaited) =
            spec.advisors.iter().find(|advisor| !self.answers.contains_key(&advisor.id))
        {
            return Some(State::Waiting(awaited.id));
        }
        let allowed = self.listed_by_all(spec, Role::Predicate, &self.candidates);
        let needed = spec
            .replicas
            .filter(|replicas| self.candidates.len() > *replicas && !allowed.is_empty());
        let Some(needed) = needed else {
            let state = if allowed.is_empty() { State::NothingAllowed } else { State::AllAllowed };
            self.decisions = allowed;
            return Some(state);
        };
        let agreed = if allowed.len() <= needed {
            allowed.clone()
        } else {
            self.listed_by_all(spec, Role::Priority, &allowed)
        };
        if agreed.len() == needed {
            self.decisions = agreed;
            return Some(State::Agreed);
        }
        if allowed.len() < self.candidates.len() {
            self.dropped
                .extend(self.candidates.iter().filter(|candidate| !allowed.contains(candidate)));
            self.candidates = allowed;
        } else if let Some((advisor, _)) =
            self.answers_of(spec, Role::Priority).find(|(_, answer)| answer.is_empty_list())
        {
            return Some(State::Stuck(advisor.id));
        } else {
            self.drop_weakest(spec);
        }
        None
    }

    /// Drops the first candidate with the fewest points. The search for it reorders the rest.
    fn drop_weakest(&mut self, spec: &Spec) {
        let mut weighed: Vec<(Candidate, i64)> = self
            .candidates
            .iter()
            .map(|candidate| (*candidate, self.points(spec, *candidate)))
            .collect();
        let mut weakest = weighed.remove(0);
        for other in &mut weighed {
            if other.1 < weakest.1 {
                std::mem::swap(other, &mut weakest);
            }
        }
        self.dropped.push(weakest.0);
        self.candidates = weighed.into_iter().map(|(candidate, _)| candidate).collect();
    }

    fn points(&self, spec: &Spec, candidate: Candidate) -> i64 {
        let advice: i64 = self
            .answers_of(spec, Role::Priority)
            .map(|(advisor, answer)| answer.points(candidate, advisor.weight))
            .sum();
        advice + if self.decisions.contains(&candidate) { spec.decision_weight } else { 0 }
    }

    fn listed_by_all(&self, spec: &Spec, role: Role, among: &[Candidate]) -> Vec<Candidate> {
        let is_listed = |candidate: &Candidate| {
            self.answers_of(spec, role).all(|(_, answer)| answer.score(*candidate).is_some())
        };
        among.iter().copied().filter(is_listed).collect()
    }

    fn answers_of<'a>(
        &'a self,
        spec: &'a Spec,
        role: Role,
    ) -> impl Iterator<Item = (&'a Advisor, &'a Answer)> {
        let advisors = spec.advisors.iter().filter(move |advisor| advisor.role == role);
        advisors.filter_map(|advisor| Some((advisor, self.answers.get(&advisor.id)?)))
    }
}
