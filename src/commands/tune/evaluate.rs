//! The evaluation of one candidate: its runs under given conditions, reduced to a few numbers.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::blips::Blip;
use super::config::Parameter;
use super::effort::Effort;
use super::guards::Guard;
use super::memo::Memo;
use super::objective::{Tradeoff, objective};
use super::space::{Setting, Space};
use crate::analysis::expectations::judge;
use crate::analysis::{Expectation, History, Judgement, scores};
use crate::base::Time;
use crate::diagnostic::Result;
use crate::plan::{ExpectationSpec, Plan, Score, SignalTables, WorkloadScore};
use crate::scenario::Documents;

/// The scenario, the grid and the scores that candidates are evaluated with.
pub(crate) struct Evaluator {
    pub(crate) documents: Documents,
    /// The scenario with today's settings, if `documents` has values set on its manifests.
    pub(crate) deployed: Option<Documents>,
    pub(crate) space: Space,
    /// The scores whose sum is minimized, each with its name.
    pub(crate) objective: Vec<(String, Score)>,
    pub(crate) tradeoff: Tradeoff,
    pub(crate) guards: Vec<Guard>,
    memo: Option<Memo>,
}

/// The seeds, stresses and stretch of time that candidates are compared under.
#[derive(Clone)]
pub(super) struct Conditions {
    pub(super) seeds: Vec<u64>,
    pub(super) load: f64,
    /// The share by which every pod does less work in a second.
    pub(super) slowdown: f64,
    pub(super) blip: Option<Blip>,
    /// The part of the run that is scored, or `None` for all of it.
    pub(super) stretch: Option<Range<Time>>,
    pub(super) tables: Arc<SignalTables>,
}

/// The result of one candidate on one seed.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) seed: u64,
    objective: f64,
    tradeoff: f64,
    /// The expectations that failed, each with its shortfall.
    failures: Vec<(Shortfall, Expectation)>,
    /// The score of each of the evaluator's guards.
    pub(super) guarded: Vec<f64>,
    pub(super) arrived: f64,
    pub(super) dropped: f64,
    pub(super) evictions: f64,
}

/// The extent to which one expectation failed.
#[derive(Clone, Copy)]
pub(crate) struct Shortfall {
    /// The expectation's index in the scenario.
    pub(super) expectation: usize,
    /// The relative gap between the sides at its widest, from 0 to 1.
    gap: f64,
    /// The share of the window in which it failed.
    share: f64,
}

/// The result of one candidate over all the seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Evaluation {
    /// The objective's mean over the seeds.
    pub(crate) objective: f64,
    /// The trade-off's value on its worst seed.
    #[serde(rename = "price")] // Stored shards have this key.
    pub(crate) tradeoff: f64,
    pub(crate) miss: Option<Miss>,
}

/// A candidate's failure, on the seed where it failed worst.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Miss {
    /// The index in the scenario of the expectation that failed worst.
    pub(crate) expectation: usize,
    pub(crate) seed: u64,
    /// The sum of the failing expectations' shortfalls, each from 0 to 2.
    pub(crate) by: f64,
}

impl Conditions {
    /// Conditions with no precomputed signal tables, for runs too few to repay them.
    pub(super) fn plain(seeds: Vec<u64>, stretch: Option<Range<Time>>) -> Self {
        Self { seeds, load: 1.0, slowdown: 0.0, blip: None, stretch, tables: Arc::default() }
    }

    /// Whether a setting has the same runs under both. Tables change no result.
    pub(super) fn are_like(&self, other: &Self) -> bool {
        let Self { seeds, load, slowdown, blip, stretch, tables: _ } = self;
        (seeds, *load, *slowdown, blip, stretch)
            == (&other.seeds, other.load, other.slowdown, &other.blip, &other.stretch)
    }

    fn plan(&self, mut documents: Documents) -> Result<(Plan, Vec<usize>)> {
        for fault in self.blip.iter().flat_map(Blip::faults) {
            documents.append("faults", fault);
        }
        let (mut plan, _) = documents.compile()?;
        plan.slow_pods(self.slowdown);
        if self.load != 1.0 {
            plan.scale_load(self.load);
        }
        let kept = match self.stretch.clone() {
            Some(stretch) => plan.restrict(stretch),
            None => (0..plan.expectations.len()).collect(),
        };
        Ok((plan, kept))
    }
}

impl Shortfall {
    fn of(index: usize, expectation: &ExpectationSpec, judgement: &Judgement) -> Self {
        let [left, right] = judgement.extreme.values;
        let failing: f64 =
            judgement.spells.iter().map(|spell| (spell.end - spell.start).seconds()).sum();
        Self {
            expectation: index,
            // The 1 keeps a slope where the limit is 0.
            gap: (left - right).abs() / (left.abs() + right.abs() + 1.0),
            share: failing / (expectation.window.end - expectation.window.start).seconds(),
        }
    }

    pub(super) fn size(self) -> f64 {
        self.gap + self.share
    }

    /// Whether `other` fails the same expectation, at least as far and for as long.
    pub(super) fn is_within(self, other: Self) -> bool {
        const ROUNDING: f64 = 1e-12;
        self.expectation == other.expectation
            && self.gap <= other.gap + ROUNDING
            && self.share <= other.share + ROUNDING
    }
}

impl Run {
    pub(super) fn shortfalls(&self) -> impl DoubleEndedIterator<Item = Shortfall> {
        self.failures.iter().map(|(shortfall, _)| *shortfall)
    }

    /// The expectation that fell short by this much.
    pub(super) fn failure(&self, shortfall: Shortfall) -> Option<&Expectation> {
        let own = self.failures.iter().find(|(own, _)| own.expectation == shortfall.expectation);
        own.map(|(_, failure)| failure)
    }

    fn miss(&self) -> Option<Miss> {
        let worst = self.shortfalls().rev().max_by(|a, b| a.size().total_cmp(&b.size()))?;
        let by = self.shortfalls().map(Shortfall::size).sum();
        Some(Miss { expectation: worst.expectation, seed: self.seed, by })
    }
}

impl Evaluation {
    pub(super) fn of(runs: &[Run]) -> Self {
        Self {
            objective: runs.iter().fold(0.0, |sum, run| sum + run.objective) / runs.len() as f64,
            tradeoff: runs.iter().map(|run| run.tradeoff).fold(0.0, f64::max),
            miss: runs.iter().rev().filter_map(Run::miss).max_by(|a, b| a.by.total_cmp(&b.by)),
        }
    }

    pub(crate) fn passes(&self) -> bool {
        self.miss.is_none()
    }

    /// The same as a failure of this size, which serves only to order candidates.
    pub(super) fn failing_by(self, by: f64) -> Self {
        Self { miss: Some(Miss { expectation: 0, seed: 0, by }), ..self }
    }
}

impl Evaluator {
    pub(super) fn new(
        documents: &Documents,
        deployed: Option<Documents>,
        plan: &Plan,
        space: Space,
        effort: Effort,
    ) -> Self {
        let documents = documents.without_tuning();
        let (tradeoff, guards) = (Tradeoff::of(plan), Guard::all(plan));
        let memo = effort.is_sparing().then(Memo::default);
        Self { documents, deployed, space, objective: objective(plan), tradeoff, guards, memo }
    }

    pub(super) fn conditions(
        &self,
        seeds: Vec<u64>,
        load: f64,
        stretch: Option<Range<Time>>,
    ) -> Result<Conditions> {
        let mut conditions = Conditions { load, ..Conditions::plain(seeds, stretch) };
        // Any other key may change a signal, as `start` does for one that is written in clock times.
        let spares_signals = |parameter: &Parameter| {
            let blocks = ["controllers", "nodeGroups", "sources", "workloads"];
            parameter.is_in_manifest || blocks.iter().any(|block| parameter.path.starts_with(block))
        };
        if self.space.parameters.iter().all(spares_signals) {
            conditions.tables =
                SignalTables::of(&self.plan(None, &conditions)?.0, &conditions.seeds).into();
        }
        Ok(conditions)
    }

    /// The scenario with this setting, or with today's settings for `None`.
    pub(super) fn documents(&self, setting: Option<Setting>) -> Result<Documents> {
        let Some(setting) = setting else {
            return Ok(self.deployed.as_ref().unwrap_or(&self.documents).clone());
        };
        let mut documents = self.documents.clone();
        for (path, value) in self.space.values(setting) {
            documents.set_value(path, value)?;
        }
        Ok(documents)
    }

    /// Compiles a candidate. Also returns the index in the scenario of each expectation it keeps.
    pub(super) fn plan(
        &self,
        setting: Option<Setting>,
        conditions: &Conditions,
    ) -> Result<(Plan, Vec<usize>)> {
        conditions.plan(self.documents(setting)?)
    }

    /// Runs a candidate on every seed. An error says why a controller or dryscale would refuse it.
    pub(super) fn runs(
        &self,
        setting: Option<Setting>,
        conditions: &Conditions,
    ) -> Result<Vec<Run>> {
        let run = || self.runs_of(self.documents(setting)?, conditions);
        self.memo.as_ref().map_or_else(run, |memo| memo.runs(setting, conditions, run))
    }

    pub(super) fn runs_of(
        &self,
        documents: Documents,
        conditions: &Conditions,
    ) -> Result<Vec<Run>> {
        let (mut plan, kept) = conditions.plan(documents)?;
        let mut run = |seed: u64| {
            plan.seed = seed;
            conditions.tables.install(&mut plan);
            let history = History::of(&plan)?;
            let score = |score: &Score| scores::value(&plan, &history, *score);
            let failure = |(planned, index): (&ExpectationSpec, &usize)| {
                let failed = Some(judge(&plan, &history, planned)).filter(|it| !it.passed)?;
                Some((Shortfall::of(*index, planned, &failed), Expectation::of(planned, failed)))
            };
            let totals = || history.queue_stats.values().map(|stats| stats.totals());
            Ok(Run {
                seed,
                objective: self.objective.iter().map(|(_, part)| score(part)).sum(),
                tradeoff: self.tradeoff.scores.iter().map(score).fold(0.0, f64::max),
                failures: plan.expectations.iter().zip(&kept).filter_map(failure).collect(),
                guarded: self.guards.iter().map(|guard| score(&guard.score())).collect(),
                arrived: totals().map(|totals| totals.arrived).sum(),
                dropped: totals().map(|totals| totals.dropped).sum(),
                evictions: plan
                    .workloads
                    .ids()
                    .map(|id| score(&Score::Workload(id, None, WorkloadScore::Evictions)))
                    .sum(),
            })
        };
        conditions.seeds.iter().map(|seed| run(*seed)).collect()
    }
}
