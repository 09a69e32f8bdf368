//! The checks that make a setting safe to apply, and those on what the search never saw.

use super::Tuner;
use super::blips::Blip;
use super::evaluate::{Conditions, Evaluation, Evaluator, Run, Shortfall};
use super::guards::Guard;
use super::space::Setting;
use crate::base::seeds_from;
use crate::diagnostic::Result;
use crate::scenario::Documents;
use crate::trials::Searcher;

/// The way in which a check's runs differ from the search's.
#[derive(Clone)]
pub(crate) enum Stress {
    None,
    MoreLoad,
    SlowerPods,
    Blip(Blip),
    /// This many seeds that were held out, until an earlier choice failed on them.
    MoreSeeds(u32),
    /// The scenario's `search.trials`, which run through any stretch that is held out.
    Trials {
        count: u64,
        is_unseen: bool,
    },
    UnseenSeeds,
    UnseenStretch,
    /// The seen and the unseen stretch together, as `dryscale test` runs them.
    WholeRun,
}

/// Some conditions to run a setting under, and how today's settings do in them.
pub(super) struct Check {
    pub(super) stress: Stress,
    pub(super) conditions: Conditions,
    pub(super) today: Vec<Run>,
    /// The runs with the values that were set on the manifests, if any were. A tuning must not
    /// spend what those have gained.
    untuned: Vec<Run>,
    /// Whether only the choice is held to it, and not each candidate on the way there.
    pub(super) is_deferred: bool,
}

/// How a setting did in one check.
#[derive(Clone, Copy)]
pub(crate) enum Verdict {
    Passes,
    /// It fails an expectation under a blip or on a further seed, but by no more than today's settings do.
    NoWorse,
    Fails {
        seed: u64,
        shortfall: Shortfall,
    },
    /// It does more than today's settings of the harm that this guard watches.
    Harms {
        guard: usize,
        value: f64,
        today: f64,
    },
    BreaksInATrial,
}

impl Stress {
    /// Whether the check plays a part in choosing, rather than in testing the choice.
    pub(crate) fn is_for_choosing(&self) -> bool {
        !matches!(
            self,
            Self::UnseenSeeds
                | Self::UnseenStretch
                | Self::WholeRun
                | Self::Trials { is_unseen: true, .. }
        )
    }
}

impl Verdict {
    pub(crate) fn is_safe(self) -> bool {
        matches!(self, Self::Passes | Self::NoWorse)
    }

    /// The size of a failure, from 0 to 2.
    pub(super) fn size(self) -> f64 {
        match self {
            Self::Passes | Self::NoWorse => 0.0,
            Self::Fails { shortfall, .. } => shortfall.size(),
            Self::Harms { value, today, .. } => (value - today) / (value + today + 1.0),
            Self::BreaksInATrial => 1.0,
        }
    }
}

impl Check {
    /// Judges a setting's runs, each against today's on the same seed.
    fn judge(&self, guards: &[Guard], runs: &[Run]) -> Verdict {
        let may_match_today =
            matches!(self.stress, Stress::Blip(_) | Stress::MoreSeeds(_) | Stress::UnseenSeeds);
        let pairs = || runs.iter().zip(&self.today);
        let failures = pairs().flat_map(|(run, today)| {
            let is_excused = move |own: &Shortfall| {
                may_match_today && today.shortfalls().any(|other| own.is_within(other))
            };
            let unexcused = run.shortfalls().filter(move |own| !is_excused(own));
            unexcused.map(|shortfall| Verdict::Fails { seed: run.seed, shortfall })
        });
        let harms = pairs().chain(runs.iter().zip(&self.untuned)).flat_map(|(run, today)| {
            let values = guards.iter().zip(&run.guarded).zip(&today.guarded).enumerate();
            values
                .filter(|(_, ((guard, value), today))| !guard.admits(**value, **today))
                .map(|(guard, ((_, &value), &today))| Verdict::Harms { guard, value, today })
        });
        let by_size = |a: &Verdict, b: &Verdict| a.size().total_cmp(&b.size());
        let otherwise =
            if Evaluation::of(runs).passes() { Verdict::Passes } else { Verdict::NoWorse };
        failures.max_by(by_size).or_else(|| harms.max_by(by_size)).unwrap_or(otherwise)
    }
}

impl Tuner<'_> {
    /// The checks that apply to the scenario. Those that fail most often come first.
    pub(super) fn checks(&self) -> Result<Vec<Check>> {
        let (plan, tuning, seen) = (&self.plan, &self.tuning, &self.seen);
        let mut listed = Vec::new();
        if tuning.slowdown > 0.0 && plan.has_queues() {
            listed.push((
                Stress::SlowerPods,
                Conditions { slowdown: tuning.slowdown, ..seen.clone() },
            ));
        }
        if tuning.margin > 0.0 && plan.has_load() {
            let load = 1.0 + tuning.margin;
            let conditions =
                self.evaluator.conditions(seen.seeds.clone(), load, seen.stretch.clone())?;
            listed.push((Stress::MoreLoad, conditions));
        }
        for blip in Blip::all(plan, &seen.stretch.clone().unwrap_or(plan.warm..plan.end)) {
            listed.push((
                Stress::Blip(blip.clone()),
                Conditions { blip: Some(blip), ..seen.clone() },
            ));
        }
        listed.push((Stress::None, seen.clone()));
        let as_set = &self.evaluator.documents;
        let holds_today =
            || self.evaluator.deployed.iter().chain([as_set]).any(|it| self.passes_trials(it));
        if let Some(count) = as_set.trials()?.filter(|_| holds_today()) {
            listed
                .push((Stress::Trials { count, is_unseen: seen.stretch.is_some() }, seen.clone()));
        }
        if plan.is_random() && tuning.unseen_seeds > 0 {
            let first = plan.seed.wrapping_add(tuning.seeds.into());
            let seeds = seeds_from(first, tuning.unseen_seeds);
            listed.push((Stress::UnseenSeeds, Conditions::plain(seeds, None)));
        }
        if let Some(stretch) = &seen.stretch {
            let over = |stretch| Conditions::plain(seen.seeds.clone(), stretch);
            listed.push((Stress::UnseenStretch, over(Some(stretch.end..plan.end))));
            listed.push((Stress::WholeRun, over(None)));
        }
        let check = |(stress, conditions): &(Stress, Conditions)| {
            self.check(stress.clone(), conditions.clone())
        };
        self.workers.map(&listed, check).into_iter().collect()
    }

    fn check(&self, stress: Stress, conditions: Conditions) -> Result<Check> {
        let Evaluator { documents, deployed, guards, .. } = &self.evaluator;
        let untuned = (deployed.is_some() && !guards.is_empty())
            .then(|| self.evaluator.runs_of(documents.clone(), &conditions));
        let untuned = untuned.transpose()?.unwrap_or_default();
        let today = self.evaluator.runs(None, &conditions)?;
        let is_deferred = self.effort.is_sparing() && matches!(stress, Stress::Blip(_));
        Ok(Check { stress, conditions, today, untuned, is_deferred })
    }

    /// Judges the `runs` of a candidate, or of today's settings, under one check.
    pub(super) fn verdict(&self, setting: Option<Setting>, check: &Check, runs: &[Run]) -> Verdict {
        let passes_trials =
            || self.evaluator.documents(setting).is_ok_and(|it| self.passes_trials(&it));
        match check.stress {
            Stress::Trials { .. } if passes_trials() => Verdict::Passes,
            Stress::Trials { .. } => Verdict::BreaksInATrial,
            _ => check.judge(if setting.is_some() { &self.evaluator.guards } else { &[] }, runs),
        }
    }

    fn passes_trials(&self, documents: &Documents) -> bool {
        let searcher = Searcher::new(documents, None, self.workers, self.progress);
        // Trials that were cut short prove nothing.
        matches!(searcher.and_then(|it| it.first_failure()), Ok(None))
            && !self.progress.is_interrupted()
    }

    /// If `setting` fails on the unseen seeds, they become seeds to choose by, and others are held
    /// out in their place. Returns whether that happened.
    pub(super) fn learn_from_unseen_seeds(
        &self,
        setting: Setting,
        checks: &mut Vec<Check>,
    ) -> Result<bool> {
        let Some(at) = checks.iter().position(|it| matches!(it.stress, Stress::UnseenSeeds)) else {
            return Ok(false);
        };
        let (unseen, count) = (&checks[at], self.tuning.unseen_seeds);
        let runs = self.evaluator.runs(Some(setting), &unseen.conditions)?;
        if self.verdict(Some(setting), unseen, &runs).is_safe() {
            return Ok(false);
        }
        let first = self.plan.seed.wrapping_add(self.tuning.seeds.into());
        let next = unseen.conditions.seeds[0].wrapping_add(count.into());
        let learnt = next.wrapping_sub(first) as u32;
        let more = Conditions::plain(seeds_from(first, learnt), self.seen.stretch.clone());
        checks[at] =
            self.check(Stress::UnseenSeeds, Conditions::plain(seeds_from(next, count), None))?;
        checks.retain(|check| !matches!(check.stress, Stress::MoreSeeds(_)));
        checks.insert(0, self.check(Stress::MoreSeeds(learnt), more)?);
        Ok(true)
    }
}
