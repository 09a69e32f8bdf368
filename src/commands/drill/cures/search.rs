//! Finding the fewest and mildest changes that cure some drills, and make no drill worse.
//!
//! Every knob is first turned as far as it goes, which shows what can be cured at all. Knobs are
//! then dropped and turned back for as long as that stays cured.
//!
//! Most drills never decide anything. So the steps are tried only on those that once did, and the
//! outcome is then tried on all. A drill that it fails joins the others, and the search starts over.

use std::collections::BTreeMap;

use super::{Change, Knob, Role};
use crate::analysis::History;
use crate::commands::drill::defect::Defect;
use crate::commands::drill::loss::Loss;
use crate::commands::drill::suite::{self, Outcome, Plans, Suite};
use crate::diagnostic::{Warning, WarningKind};
use crate::scaffold::has_jobs;
use crate::scenario::Assignment;

/// The share by which a free change may raise the cost of a healthy run, as a timer's phase can.
const FREE: f64 = 0.002;
/// The share of the work by which a drill's loss may grow and still count as the same.
const SAME: f64 = 0.000_1;

/// The index that stands for the healthy cycle among those of the drills.
pub(super) const HEALTHY: usize = usize::MAX;

/// The knobs that are turned, each with the index of its value.
pub(super) type Choice = BTreeMap<usize, usize>;

/// The drills to cure.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    All(&'a [usize]),
    /// As many as can be cured.
    Any(&'a [usize]),
    /// As many as can be cured at no cost while all is healthy.
    AnyForFree(&'a [usize]),
}

pub(super) struct Search<'a> {
    suite: &'a Suite<'a>,
    /// The outcomes and the healthy cost of the manifests as they are.
    today: (&'a [Outcome], f64),
    knobs: Vec<Knob>,
    /// The loss of each choice in each drill that it was run in, or `None` if it is refused.
    losses: BTreeMap<(Choice, usize), Option<Loss>>,
    /// The plans of each choice that was run, or `None` if it is refused.
    plans: BTreeMap<Choice, Option<Plans>>,
    costs: BTreeMap<Choice, Option<f64>>,
    /// The drills that some choice left uncured, the latest first.
    hard: Vec<usize>,
}

/// Why a choice is not safe.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    /// A cluster would refuse it, or it has a cost where it should be free.
    Cost,
    /// This drill loses more than it does today.
    Worsens(usize),
}

impl<'a> Search<'a> {
    /// Drops the values of free knobs that are refused, and makes costly knobs of those that cost.
    pub(super) fn new(
        suite: &'a Suite,
        outcomes: &'a [Outcome],
        hours: f64,
        knobs: Vec<Knob>,
    ) -> Self {
        let mut sorted = Vec::new();
        for Knob { role, values } in knobs {
            if role != Role::Free {
                sorted.push(Knob { role, values });
                continue;
            }
            let priced =
                values.into_iter().filter_map(|it| Some((cost(suite, &it.assignments)?, it)));
            let (free, dear): (Vec<_>, Vec<_>) =
                priced.partition(|(cost, _)| is_free(*cost, hours));
            for (role, priced) in [(Role::Free, free), (Role::Dear, dear)] {
                sorted.push(Knob { role, values: priced.into_iter().map(|(_, it)| it).collect() });
            }
        }
        sorted.retain(|knob| !knob.values.is_empty());
        let (losses, costs) = (BTreeMap::new(), BTreeMap::new());
        Self {
            suite,
            today: (outcomes, hours),
            knobs: sorted,
            losses,
            plans: BTreeMap::new(),
            costs,
            hard: Vec::new(),
        }
    }

    pub(super) fn knobs_that_are(&self, role: Role) -> Vec<usize> {
        (0..self.knobs.len()).filter(|knob| self.knobs[*knob].role == role).collect()
    }

    /// The knobs that cost something: the dear ones together, and then each costly one alone.
    pub(super) fn costly_groups(&self) -> Vec<Vec<usize>> {
        let dear = Some(self.knobs_that_are(Role::Dear)).filter(|dear| !dear.is_empty());
        let costly = [Role::Costly, Role::Floor].map(|role| self.knobs_that_are(role)).concat();
        let costly = costly.into_iter().map(|knob| vec![knob]);
        dear.into_iter().chain(costly).collect()
    }

    pub(super) fn changes(&self, choice: &Choice) -> Vec<Change> {
        choice.iter().map(|(knob, value)| self.knobs[*knob].values[*value].clone()).collect()
    }

    /// The least that must be added to `base` from among `knobs`, and the drills that it cures.
    pub(super) fn cure(
        &mut self,
        base: &Choice,
        knobs: &[usize],
        goal: Goal,
    ) -> Option<(Choice, Vec<usize>)> {
        let (Goal::All(wanted) | Goal::Any(wanted) | Goal::AnyForFree(wanted)) = goal;
        let for_free = matches!(goal, Goal::AnyForFree(_));
        let mut flaws = Vec::new();
        loop {
            let is_allowed = |this: &mut Self, choice: &Choice| {
                !flaws.iter().any(|flaw| this.has(choice, *flaw, for_free))
            };
            let mut strongest = base.clone();
            for &knob in knobs.iter().filter(|knob| !base.contains_key(knob)) {
                if strongest.keys().any(|it| self.knobs[*it].clashes_with(&self.knobs[knob])) {
                    continue;
                }
                strongest.insert(knob, self.knobs[knob].values.len() - 1);
                if !is_allowed(self, &strongest) {
                    strongest.remove(&knob);
                }
            }
            if matches!(goal, Goal::All(_)) && !self.cures(&strongest, wanted) {
                return None;
            }
            let cured: Vec<usize> =
                wanted.iter().copied().filter(|it| self.is_cured(&strongest, *it)).collect();
            if cured.is_empty() {
                return None;
            }
            let least = self.least(base, &strongest, &cured, is_allowed);
            let drills = (0..self.today.0.len()).map(Flaw::Worsens);
            match [Flaw::Cost].into_iter().chain(drills).find(|it| self.has(&least, *it, for_free))
            {
                Some(flaw) if flaws.contains(&flaw) => return None,
                Some(flaw) => flaws.push(flaw),
                None => {
                    let cured = wanted.iter().copied().filter(|it| self.is_cured(&least, *it));
                    return (least != *base).then_some((least.clone(), cured.collect()));
                }
            }
        }
    }

    /// The least of `strongest` that still cures these drills, and that is allowed.
    fn least(
        &mut self,
        base: &Choice,
        strongest: &Choice,
        drills: &[usize],
        is_allowed: impl Fn(&mut Self, &Choice) -> bool,
    ) -> Choice {
        loop {
            let hard = self.hard_among(drills);
            let holds =
                |this: &mut Self, it: &Choice| this.cures(it, &hard) && is_allowed(this, it);
            let least = self.shrink(base, strongest.clone(), holds);
            if self.cures(&least, drills) {
                return least;
            }
        }
    }

    fn shrink(
        &mut self,
        base: &Choice,
        mut choice: Choice,
        holds: impl Fn(&mut Self, &Choice) -> bool,
    ) -> Choice {
        let added =
            Vec::from_iter(choice.clone().into_iter().filter(|(it, _)| !base.contains_key(it)));
        let singles = added.iter().map(|one| vec![*one]);
        let pairs = added.iter().enumerate().flat_map(|(index, first)| {
            added[index + 1..].iter().map(|second| vec![*first, *second])
        });
        let mut few = singles.chain(pairs).map(|few| base.clone().into_iter().chain(few).collect());
        choice = few.find(|few| holds(self, few)).unwrap_or(choice);
        // The last knob is the least wanted. A change to one may leave another of no use.
        loop {
            let before = choice.clone();
            for (&knob, &value) in before.iter().rev().filter(|(it, _)| !base.contains_key(it)) {
                choice.remove(&knob);
                if holds(self, &choice) {
                    continue;
                }
                let (mut low, mut high) = (0, value);
                while low < high {
                    let middle = low.midpoint(high);
                    choice.insert(knob, middle);
                    (low, high) =
                        if holds(self, &choice) { (low, middle) } else { (middle + 1, high) };
                }
                choice.insert(knob, high);
            }
            if choice == before {
                return choice;
            }
        }
    }

    fn cures(&mut self, choice: &Choice, drills: &[usize]) -> bool {
        let hard = self.hard_among(drills);
        let mut in_turn = hard.into_iter().chain(drills.iter().copied());
        let Some(uncured) = in_turn.find(|drill| !self.is_cured(choice, *drill)) else {
            return true;
        };
        self.hard.retain(|drill| *drill != uncured);
        self.hard.insert(0, uncured);
        false
    }

    fn hard_among(&self, drills: &[usize]) -> Vec<usize> {
        self.hard.iter().copied().filter(|it| drills.contains(it)).collect()
    }

    pub(super) fn is_cured(&mut self, choice: &Choice, drill: usize) -> bool {
        self.loss(choice, drill).is_some_and(Loss::is_cured)
    }

    fn has(&mut self, choice: &Choice, flaw: Flaw, for_free: bool) -> bool {
        let (outcomes, hours) = self.today;
        let Flaw::Worsens(drill) = flaw else {
            return self.hours(choice).is_none_or(|cost| for_free && !is_free(cost, hours));
        };
        // Standing jobs shift the waves in which jobs end, which moves a harmed drill's loss by chance.
        let is_loose = !for_free && has_jobs(&self.suite.baselines[0].healthy.plan);
        let today = &outcomes[drill];
        !(is_loose && today.is_harmed())
            && self.loss(choice, drill).is_none_or(|loss| loss.exceeds(today.loss, SAME))
    }

    /// The cost of the healthy cycle, or `None` if the changes are refused.
    pub(super) fn hours(&mut self, choice: &Choice) -> Option<f64> {
        let (suite, assignments) = (self.suite, self.assignments(choice));
        *self.costs.entry(choice.clone()).or_insert_with(|| cost(suite, &assignments))
    }

    /// Whether the next drill would find that the count can't rise.
    pub(super) fn pins_the_count(&self, choice: &Choice) -> bool {
        Defect::is_total_after(self.suite, &self.assignments(choice))
    }

    fn loss(&mut self, choice: &Choice, drill: usize) -> Option<Loss> {
        let key = (choice.clone(), drill);
        if let Some(known) = self.losses.get(&key) {
            return *known;
        }
        let loss = self.run(choice, drill);
        self.losses.insert(key, loss);
        loss
    }

    fn run(&mut self, choice: &Choice, drill: usize) -> Option<Loss> {
        if drill == HEALTHY {
            // Whoever follows the cure must not be told the same again.
            let changes = self.assignments(choice);
            let (_, loss) = self.suite.healthy_cycle(&changes).ok()?;
            let next =
                || self.suite.next(&changes, |next| next.healthy_cycle(&[])).map(|(_, loss)| loss);
            let next = loss.is_cured().then(next).flatten();
            return Some(next.filter(|next| !next.is_cured()).unwrap_or(loss));
        }
        let (suite, changes) = (self.suite, self.assignments(choice));
        let plans = self.plans.entry(choice.clone()).or_insert_with(|| suite.plans(&changes).ok());
        suite.loss(plans.as_mut()?, drill).ok()
    }

    fn assignments(&self, choice: &Choice) -> Vec<Assignment> {
        self.changes(choice).into_iter().flat_map(|change| change.assignments).collect()
    }
}

fn is_free(cost: f64, today: f64) -> bool {
    cost <= today * (1.0 + FREE)
}

fn cost(suite: &Suite, changes: &[Assignment]) -> Option<f64> {
    let refusals = |warnings: &[Warning]| {
        warnings.iter().filter(|each| each.kind == WarningKind::WebhookWouldRefuse).count()
    };
    let (plan, warnings) = suite.cycle_plan(changes).ok()?;
    let is_taken = refusals(&warnings) <= refusals(&suite.baselines[0].warnings);
    is_taken.then(|| Some(suite::hours(&plan, &History::of(&plan).ok()?)))?
}
