//! The evaluation of one candidate: its runs under given conditions, reduced to a few numbers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::space::{Point, Space};
use crate::analysis::expectations::judge;
use crate::analysis::{History, Judgement, scores};
use crate::base::Time;
use crate::diagnostic::Result;
use crate::model::queue::FlowSeries;
use crate::plan::{
    ExpectationSpec, Operand, Plan, Score, SeriesRef, ServingScore, SignalTables, WorkloadScore,
};
use crate::scenario::Documents;

/// The scenario, the grid and the scores that candidates are evaluated with.
pub(crate) struct Evaluator {
    pub(super) documents: Documents,
    pub(crate) space: Space,
    /// The scores whose sum is minimized, each with its name.
    pub(crate) objective: Vec<(String, Score)>,
    pub(crate) tradeoff: Tradeoff,
}

/// The measure that the objective is traded against: the worst of some scores, such as p99 waits.
pub(crate) struct Tradeoff {
    pub(crate) label: String,
    scores: Vec<Score>,
    /// The bound that an expectation puts on it, if there is one.
    pub(crate) limit: Option<f64>,
}

/// The seeds, load factor and stretch of time that candidates are compared under.
pub(super) struct Conditions {
    pub(super) seeds: Vec<u64>,
    pub(super) load: f64,
    /// The part of the run that is scored, or `None` for all of it.
    pub(super) stretch: Option<Range<Time>>,
    tables: SignalTables,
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
        Self { seeds, load: 1.0, stretch, tables: SignalTables::default() }
    }
}

impl Miss {
    /// Ranks a failure at the usual load behind every failure that needs the extra load.
    pub(super) fn worse_than_any_margin(self) -> Self {
        Self { by: self.by + 1e6, ..self }
    }
}

impl Evaluation {
    pub(crate) fn passes(&self) -> bool {
        self.miss.is_none()
    }
}

impl Evaluator {
    pub(super) fn new(documents: &Documents, plan: &Plan, space: Space) -> Self {
        let documents = documents.without_tuning();
        Self { documents, space, objective: objective(plan), tradeoff: tradeoff(plan) }
    }

    pub(super) fn conditions(
        &self,
        seeds: Vec<u64>,
        load: f64,
        stretch: Option<Range<Time>>,
    ) -> Result<Conditions> {
        let mut conditions = Conditions { load, ..Conditions::plain(seeds, stretch) };
        let varies_signals = self.space.parameters.iter().any(|parameter| {
            ["signals", "duration", "loadFactor"].iter().any(|key| parameter.path.starts_with(key))
        });
        if !varies_signals {
            conditions.tables =
                SignalTables::of(&self.plan(None, &conditions)?.0, &conditions.seeds);
        }
        Ok(conditions)
    }

    /// The scenario with the settings of `point`, or with today's settings for `None`.
    pub(super) fn documents(&self, point: Option<Point>) -> Result<Documents> {
        let mut documents = self.documents.clone();
        for (path, value) in point.into_iter().flat_map(|point| self.space.values(point)) {
            documents.set_value(path, value)?;
        }
        Ok(documents)
    }

    /// Compiles a candidate. Also returns the index in the scenario of each expectation it keeps.
    pub(super) fn plan(
        &self,
        point: Option<Point>,
        conditions: &Conditions,
    ) -> Result<(Plan, Vec<usize>)> {
        let (mut plan, _) = self.documents(point)?.compile()?;
        if conditions.load != 1.0 {
            plan.scale_load(conditions.load);
        }
        let kept = match conditions.stretch.clone() {
            Some(stretch) => plan.restrict(stretch),
            None => (0..plan.expectations.len()).collect(),
        };
        Ok((plan, kept))
    }

    /// Runs a candidate on every seed. An error says why a controller or dryscale would refuse it.
    pub(super) fn evaluate(
        &self,
        point: Option<Point>,
        conditions: &Conditions,
    ) -> Result<Evaluation> {
        let (mut plan, kept) = self.plan(point, conditions)?;
        let (mut total, mut tradeoff, mut worst) = (0.0, 0.0_f64, None::<Miss>);
        for &seed in &conditions.seeds {
            plan.seed = seed;
            conditions.tables.install(&mut plan);
            let history = History::of(&plan)?;
            let score = |score: &Score| scores::value(&plan, &history, *score);
            total += self.objective.iter().map(|(_, part)| score(part)).sum::<f64>();
            tradeoff = self.tradeoff.scores.iter().map(score).fold(tradeoff, f64::max);
            let shortfalls =
                plan.expectations.iter().zip(&kept).filter_map(|(expectation, index)| {
                    Some((*index, shortfall(expectation, &judge(&plan, &history, expectation))?))
                });
            let shortfalls: Vec<(usize, f64)> = shortfalls.collect();
            if let Some((index, _)) = shortfalls.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)) {
                let by = shortfalls.iter().map(|(_, by)| by).sum();
                let miss = Miss { expectation: *index, seed, by };
                worst = worst.filter(|worst| worst.by >= miss.by).or(Some(miss));
            }
        }
        Ok(Evaluation { objective: total / conditions.seeds.len() as f64, tradeoff, miss: worst })
    }
}

/// The size of a failure: the relative gap between the sides, plus the failing share of the window.
fn shortfall(expectation: &ExpectationSpec, judgement: &Judgement) -> Option<f64> {
    let [left, right] = judgement.extreme.values;
    let failing: f64 =
        judgement.spells.iter().map(|spell| (spell.end - spell.start).seconds()).sum();
    // The 1 keeps a slope where the limit is 0.
    let gap = (left - right).abs() / (left.abs() + right.abs() + 1.0);
    (!judgement.passed)
        .then(|| gap + failing / (expectation.window.end - expectation.window.start).seconds())
}

/// The scores to minimize: the scenario's choice, or else cost, node-hours or pod-hours.
fn objective(plan: &Plan) -> Vec<(String, Score)> {
    if !plan.objective.is_empty() {
        plan.objective.clone()
    } else if plan.has_prices() {
        vec![("cost".to_owned(), Score::Cost)]
    } else if plan.groups.values().any(|group| group.escalator.is_some()) {
        let hours = |id| Score::NodeHours(id, None);
        let groups = plan.groups.iter();
        groups.map(|(id, group)| (format!("{}.nodeHours", group.name), hours(id))).collect()
    } else {
        let hours = |id| Score::Workload(id, None, WorkloadScore::PodHours);
        let workloads = plan.workloads.iter();
        workloads.map(|(id, each)| (format!("{}.podHours", each.name), hours(id))).collect()
    }
}

/// The first wait that an expectation names, or else the p99 of all queues, or else the scalings.
fn tradeoff(plan: &Plan) -> Tradeoff {
    for expectation in &plan.expectations {
        let [left, right] = &expectation.sides;
        for [(name, operand), (_, other)] in [[left, right], [right, left]] {
            let (label, score) = match *operand {
                Operand::Score(score @ Score::Serving(_, ServingScore::Wait(_))) => {
                    (name.clone(), score)
                }
                Operand::Series(SeriesRef::Flow(workload, FlowSeries::Wait)) => {
                    (format!("{name}Max"), Score::Serving(workload, ServingScore::Wait(100)))
                }
                _ => continue,
            };
            return Tradeoff {
                label: label + " (seconds)",
                scores: vec![score],
                limit: if let Operand::Number(limit) = other { Some(*limit) } else { None },
            };
        }
    }
    let serving = plan.workloads.iter().filter(|(_, workload)| workload.serves.is_some());
    let waits: Vec<_> = serving.map(|(id, _)| Score::Serving(id, ServingScore::Wait(99))).collect();
    let scalings = || {
        plan.workloads.ids().map(|id| Score::Workload(id, None, WorkloadScore::Scalings)).collect()
    };
    let (label, scores) =
        if waits.is_empty() { ("scalings", scalings()) } else { ("p99 wait (seconds)", waits) };
    Tradeoff { label: label.to_owned(), scores, limit: None }
}
