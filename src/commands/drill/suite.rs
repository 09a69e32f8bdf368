//! The load and the faults that one scalable is drilled with. They stay the same whatever is then
//! changed in its manifests.

use std::ops::Range;
use std::path::Path;

use super::defect::LOAD_INDEPENDENT;
use super::impact::Impact;
use super::loss::{Loss, Losses, Measure};
use crate::advice;
use crate::analysis::{History, Record, Series, scores};
use crate::base::{Span, Table, Time};
use crate::diagnostic::{Result, Warning, fixes};
use crate::document::yaml::{Node, map};
use crate::plan::{Fault, Plan, Score, SignalTables, WorkloadScore};
use crate::scaffold::{
    Brief, InventedScenario, Scalable, Survey, Trial, invent, only_workload, pod_count,
};
use crate::scenario::{Assignment, Documents};

pub(super) struct Suite<'a> {
    pub(super) survey: &'a Survey,
    pub(super) scalable: &'a Scalable,
    /// The scenario in which every metric follows the load, up and down again.
    pub(super) cycle: InventedScenario,
    pub(super) baselines: Vec<Baseline>,
    pub(super) drills: Vec<Drill>,
}

/// A scenario with one backend dominant, and its run without a fault.
pub(super) struct Baseline {
    dominant: Option<String>,
    scenario: InventedScenario,
    pub(super) healthy: Record,
    /// The run that sets the faults' times in place of `healthy`, so that no patch moves them.
    clock: Option<Record>,
    /// The warnings about the input.
    pub(super) warnings: Vec<Warning>,
    /// The count from which pods can be missing.
    reference: Series,
    /// Its signals, which no change to a manifest affects.
    tables: SignalTables,
}

/// One fault at one moment.
pub(super) struct Drill {
    pub(super) trial: Trial,
    baseline: usize,
    /// The compiled fault, which no change to a manifest affects. A rollout is no such fault.
    fault: Option<Fault>,
}

/// What came of one drill.
pub(super) struct Outcome {
    pub(super) loss: Loss,
    /// The loss in the same stretch of the run without the fault.
    pub(super) healthy: Loss,
    pub(super) impact: Impact,
    pub(super) hours: f64,
}

/// A suite compiled with some changes: a plan for each baseline.
pub(super) struct Plans {
    plans: Vec<Plan>,
    /// The changes themselves. A rollout is part of its plan, which is compiled when it is run.
    changes: Vec<Assignment>,
}

impl Outcome {
    pub(super) fn is_harmed(&self) -> bool {
        self.loss.is_harm(self.healthy)
    }
}

impl<'a> Suite<'a> {
    /// The suite of `scalable`, with the load and the faults of `like` if there is one.
    pub(super) fn of(
        survey: &'a Survey,
        scalable: &'a Scalable,
        like: Option<&Suite>,
    ) -> Result<Self> {
        let brief = Brief { like: like.map(|like| like.scalable), ..Brief::new(&survey.given) };
        let cycle = InventedScenario::of(&[scalable], Brief { includes_fall: true, ..brief });
        let mut suite = Self { survey, scalable, cycle, baselines: Vec::new(), drills: Vec::new() };
        // A metric that asks for less than another hides its own faults, so each dominates in turn.
        let backends = scalable.workload().map(invent::backends).unwrap_or_default();
        let turns = backends.iter().copied().map(Some).chain(backends.is_empty().then_some(None));
        for (index, dominant) in turns.enumerate() {
            let scenario = InventedScenario::of(&[scalable], Brief { dominant, ..brief });
            let (plan, warnings) = suite.documents(scenario.runnable(), &[])?.compile()?;
            let healthy = Record::of(plan, Vec::new())?;
            let clock = like.is_none().then(|| suite.at_default_pace(&scenario)).flatten();
            let (timing, usual) = match like.map(|like| like.baseline_for(dominant)) {
                Some(like) => (like.clock.as_ref().unwrap_or(&like.healthy), &like.healthy),
                None => (clock.as_ref().unwrap_or(&healthy), &healthy),
            };
            let trials = Trial::all(&scenario, &healthy, timing, dominant, index == 0);
            suite.drills.extend(trials.into_iter().map(|trial| Drill {
                trial,
                baseline: index,
                fault: None,
            }));
            let reference = pod_count(&usual.plan, &usual.history).clone();
            let dominant = dominant.map(str::to_owned);
            let tables = SignalTables::of(&healthy.plan, &[healthy.plan.seed]);
            suite.baselines.push(Baseline {
                dominant,
                scenario,
                healthy,
                clock,
                warnings,
                reference,
                tables,
            });
        }
        suite.drills.sort_by_key(|drill| drill.trial.moment);
        (0..suite.baselines.len()).try_for_each(|baseline| suite.compile_faults(baseline))?;
        Ok(suite)
    }

    fn compile_faults(&mut self, baseline: usize) -> Result<()> {
        let is_own = |drill: &Drill| drill.baseline == baseline && !drill.trial.kind.is_rollout();
        let faults = self.drills.iter().filter(|it| is_own(it)).map(|drill| drill.trial.fault());
        let tree = self.baselines[baseline].scenario.tree(None, Some(Node::list(faults)));
        let (plan, _) = self.documents(tree, &[])?.compile()?;
        for (drill, fault) in self.drills.iter_mut().filter(|it| is_own(it)).zip(plan.faults) {
            drill.fault = Some(fault);
        }
        Ok(())
    }

    /// The healthy run with the default polling and rules for scaling up, if it has others.
    fn at_default_pace(&self, scenario: &InventedScenario) -> Option<Record> {
        let manifest = self.scalable.workload()?.autoscaler();
        let documents = self.documents(scenario.runnable(), &[]).ok()?;
        let unset = |path: &str| Assignment::new(format!("{}/{path}", self.scalable.title), "null");
        let behavior = fixes::behavior(manifest.keda.is_some());
        let polling =
            Some(unset("spec.pollingInterval")).filter(|it| documents.value_at(&it.path).is_some());
        let rules = manifest.behavior.as_ref().map(|_| unset(&format!("{behavior}.scaleUp")));
        let changes =
            Some(Vec::from_iter(polling.into_iter().chain(rules))).filter(|it| !it.is_empty())?;
        Record::of(documents.with(&changes).ok()?.compile().ok()?.0, Vec::new()).ok()
    }

    fn baseline_for(&self, dominant: Option<&str>) -> &Baseline {
        let own = self.baselines.iter().find(|each| each.dominant.as_deref() == dominant);
        own.unwrap_or(&self.baselines[0])
    }

    /// The warnings that need no fault and no particular load, with their fixes tried.
    pub(super) fn lasting_warnings(&self) -> Result<Vec<Warning>> {
        let mut tried = Vec::new();
        for Baseline { scenario, healthy, warnings, .. } in &self.baselines {
            let lasting = healthy.warnings.iter().filter(|it| LOAD_INDEPENDENT.contains(&it.kind));
            let warnings = Vec::from_iter(warnings.iter().chain(lasting).cloned());
            let documents = self.documents(scenario.runnable(), &[])?;
            tried.extend(advice::try_fixes(&documents, &warnings));
        }
        Ok(tried)
    }

    pub(super) fn measure(&self) -> Measure {
        Measure::of(&self.baselines[0].healthy.plan)
    }

    pub(super) fn documents(&self, scenario: Node, changes: &[Assignment]) -> Result<Documents> {
        self.survey.documents(&[self.scalable], scenario)?.with(changes)
    }

    /// Compiles each baseline once, since a search runs many drills with the same changes.
    pub(super) fn plans(&self, changes: &[Assignment]) -> Result<Plans> {
        let compile = |baseline: &Baseline| {
            // The tree has run before, so no error in it needs a line.
            let (mut plan, _) =
                self.documents(baseline.scenario.tree(None, None), changes)?.compile()?;
            baseline.tables.install(&mut plan);
            Ok(plan)
        };
        let plans = self.baselines.iter().map(compile).collect::<Result<_>>()?;
        Ok(Plans { plans, changes: changes.to_vec() })
    }

    /// Calls `run` with the plan of one drill.
    fn with_fault<T>(
        &self,
        plans: &mut Plans,
        drill: usize,
        run: impl FnOnce(&mut Plan) -> Result<T>,
    ) -> Result<T> {
        let Drill { baseline, fault: Some(fault), .. } = &self.drills[drill] else {
            return run(&mut self.plan(drill, &plans.changes)?);
        };
        let plan = &mut plans.plans[*baseline];
        plan.faults = Table::from_iter([fault.clone()]);
        let result = run(plan);
        plan.faults = Table::default();
        result
    }

    pub(super) fn loss(&self, plans: &mut Plans, drill: usize) -> Result<Loss> {
        let reference = &self.baselines[self.drills[drill].baseline].reference;
        let losses = self.with_fault(plans, drill, |plan| Losses::of(plan, reference))?;
        Ok(losses.in_fault(&self.window(drill)))
    }

    /// The stretch in which a drill's loss is measured. Some faults have no length of their own.
    fn window(&self, drill: usize) -> Range<Time> {
        let start = self.drills[drill].trial.during.start;
        start..start + self.cycle.fault_length
    }

    /// Runs every drill with these changes.
    pub(super) fn outcomes(&self, changes: &[Assignment]) -> Result<Vec<Outcome>> {
        let mut plans = self.plans(changes)?;
        let healthy = plans.plans.iter().zip(&self.baselines).map(|(plan, baseline)| {
            Ok((History::of(plan)?, Losses::of(plan, &baseline.reference)?))
        });
        let healthy: Vec<(History, Losses)> = healthy.collect::<Result<_>>()?;
        let outcome = |(index, Drill { trial, baseline, .. }): (usize, &Drill)| {
            let (healthy, healthy_losses) = &healthy[*baseline];
            let loss = self.loss(&mut plans, index)?;
            let usual = healthy_losses.in_fault(&self.window(index));
            self.with_fault(&mut plans, index, |plan| {
                let history = History::of(plan)?;
                let mut impact = Impact::of(plan, &history, healthy, trial, loss.is_harm(usual));
                // Only the table of the manifests as they are has a column for it.
                if changes.is_empty() {
                    impact.try_other_phases(plan, trial)?;
                }
                Ok(Outcome { loss, healthy: usual, impact, hours: hours(plan, &history) })
            })
        };
        self.drills.iter().enumerate().map(outcome).collect()
    }

    /// The plan of the whole cycle with these changes, and the warnings about it.
    pub(super) fn cycle_plan(&self, changes: &[Assignment]) -> Result<(Plan, Vec<Warning>)> {
        self.documents(self.cycle.tree(None, None), changes)?.compile()
    }

    /// What the whole cycle costs and loses with these changes and no fault.
    pub(super) fn healthy_cycle(&self, changes: &[Assignment]) -> Result<(f64, Loss)> {
        let (plan, _) = self.cycle_plan(changes)?;
        let history = History::of(&plan)?;
        let losses = Losses::of(&plan, pod_count(&plan, &history))?;
        Ok((hours(&plan, &history), losses.in_fault(&(Time::START..plan.end))))
    }

    /// What the next drill would find, once the changes are in the manifests. The load is then
    /// invented anew, from the new targets and bounds.
    pub(super) fn next<T>(
        &self,
        changes: &[Assignment],
        find: impl FnOnce(&Suite) -> Result<T>,
    ) -> Option<T> {
        let survey = self.survey.changed(self.scalable, changes).ok()?;
        find(&Suite::of(&survey, survey.scalables.first()?, None).ok()?).ok()
    }

    fn plan(&self, drill: usize, changes: &[Assignment]) -> Result<Plan> {
        let Drill { trial, baseline, .. } = &self.drills[drill];
        let mut tree = self.baselines[*baseline].scenario.tree(None, None);
        trial.add_to(&mut tree);
        Ok(self.documents(tree, changes)?.compile()?.0)
    }

    /// A drill's whole run, which is too large to keep for all.
    pub(super) fn replay(&self, drill: usize, changes: &[Assignment]) -> Result<Record> {
        Record::of(self.plan(drill, changes)?, Vec::new())
    }

    pub(super) fn healthy(&self, drill: usize) -> &Record {
        &self.baselines[self.drills[drill].baseline].healthy
    }

    /// A drill as a scenario that runs from `folder`, and that scores from the fault's start.
    pub(super) fn scenario(&self, drill: usize, folder: &Path) -> Result<String> {
        let Drill { trial, baseline, .. } = &self.drills[drill];
        let header = map! {
            version: 1,
            description: format!("{}: {trial}", self.scalable.title),
            warmup: Some(trial.during.start - Time::START).filter(|lead| *lead > Span::ZERO),
        };
        let scenario = &self.baselines[*baseline].scenario;
        let listing = self.survey.listing(&[self.scalable], folder);
        let mut tree = scenario.tree(Some(listing), None);
        trial.add_to(&mut tree);
        let tree = self.documents(tree, &[])?.scenario;
        Ok(header.to_yaml()
            + &scenario.yaml(&tree, |key| if key == "faults" { "\n" } else { "" }.into()))
    }
}

/// What a run costs: the node-hours of a node group, and otherwise pod-hours.
pub(super) fn hours(plan: &Plan, history: &History) -> f64 {
    let pods = Score::Workload(only_workload(plan), None, WorkloadScore::PodHours);
    let nodes = plan.groups.ids().next().map(|group| Score::NodeHours(group, None));
    scores::value(plan, history, nodes.unwrap_or(pods))
}
