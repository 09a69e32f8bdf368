//! The checks that make a setting safe to apply, and those on what the search never saw.

use super::Tuner;
use super::blips::Blip;
use super::evaluate::{Conditions, Evaluation, Run, Shortfall};
use super::guards::Guard;
use crate::base::seeds_from;
use crate::diagnostic::Result;

/// The way in which a check's runs differ from the search's.
#[derive(Clone)]
pub(crate) enum Stress {
    None,
    MoreLoad,
    SlowerPods,
    Blip(Blip),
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
}

/// How a setting did in one check.
#[derive(Clone, Copy)]
pub(crate) enum Verdict {
    Passes,
    /// It fails an expectation under a blip, but by no more than today's settings do.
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
}

impl Stress {
    /// Whether the check plays a part in choosing, rather than in testing the choice.
    pub(crate) fn is_for_choosing(&self) -> bool {
        !matches!(self, Self::UnseenSeeds | Self::UnseenStretch | Self::WholeRun)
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
        }
    }
}

impl Check {
    /// Judges a setting's runs, each against today's on the same seed.
    pub(super) fn judge(&self, guards: &[Guard], runs: &[Run]) -> Verdict {
        let may_match_today = matches!(self.stress, Stress::Blip(_));
        let pairs = || runs.iter().zip(&self.today);
        let failures = pairs().flat_map(|(run, today)| {
            let is_excused = move |own: &Shortfall| {
                may_match_today && today.shortfalls.iter().any(|other| own.is_within(other))
            };
            let unexcused = run.shortfalls.iter().filter(move |own| !is_excused(own));
            unexcused.map(|&shortfall| Verdict::Fails { seed: run.seed, shortfall })
        });
        let harms = pairs().flat_map(|(run, today)| {
            let values = run.guarded.iter().zip(&today.guarded).enumerate();
            values
                .filter(|(guard, (value, today))| !guards[*guard].admits(**value, **today))
                .map(|(guard, (&value, &today))| Verdict::Harms { guard, value, today })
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
        if tuning.margin > 0.0 && !plan.load_signals().is_empty() {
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
        let runs =
            self.workers.map(&listed, |(_, conditions)| self.evaluator.runs(None, conditions));
        let check = |((stress, conditions), today): (_, Result<_>)| {
            Ok(Check { stress, conditions, today: today? })
        };
        listed.into_iter().zip(runs).map(check).collect()
    }
}
