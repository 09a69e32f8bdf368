//! Warnings of the controllers' quirks, raised when a run meets one: once for each object.

mod distress;
mod fallback;
mod fallback_count;
mod histograms;
mod hpa;
mod jobs;
mod load;
mod nodes;
mod partitions;
mod paths;
mod placement;
mod rollouts;
mod scrapes;
mod surge;
mod swings;
mod targets;
mod waiting;

use std::collections::BTreeMap;

pub(crate) use nodes::fixes as node_fixes;

use super::history::History;
use super::metric_reading::MetricReading;
use crate::base::{
    AutoscalerId, AutoscalerInstanceId, ClusterId, GroupId, PoolId, RuleId, Table, Time,
    WorkloadId, WorkloadInstanceId,
};
use crate::control::Replicas;
use crate::control::hpa::Decision;
use crate::diagnostic::{Fix, Location, Severity, Warning, WarningKind};
use crate::model::pods::Turnover;
use crate::model::serving::{Phase, QueueStats};
use crate::plan::Plan;
use crate::sim::{Reconcile, ScaleDecision, Step};

/// The detectors of every controller in a run.
pub(super) struct Detectors<'p> {
    findings: Findings<'p>,
    autoscalers: Table<AutoscalerInstanceId, AutoscalerDetectors>,
    instances: Table<WorkloadInstanceId, rollouts::Detector>,
    pools: Table<PoolId, nodes::Detector>,
    rules: Table<RuleId, placement::Detector>,
}

#[derive(Default)]
struct AutoscalerDetectors {
    fallback: fallback::Detector,
    hpa: hpa::Detector,
    jobs: jobs::Detector,
    partitions: partitions::Detector,
    surge: surge::Detector,
    swings: swings::Detector,
    targets: targets::Detector,
    waiting: waiting::Detector,
}

struct Findings<'p> {
    plan: &'p Plan,
    found: BTreeMap<(Owner, WarningKind), Warning>,
}

/// The object that the user wrote. Its instances in several clusters share their warnings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Autoscaler(AutoscalerId),
    Group(GroupId),
    Rule(RuleId),
    Workload(WorkloadId),
}

impl Owner {
    /// The `KIND/NAME` that `--set` takes.
    fn address(self, plan: &Plan) -> String {
        match self {
            Self::Group(id) => plan.groups[id].address(),
            Self::Rule(id) => format!("PlacementRule/{}", plan.rules[id].name),
            Self::Autoscaler(id) => plan.autoscalers[id].address(),
            Self::Workload(id) => plan.workloads[id].title(),
        }
    }
}

/// One controller at one moment, and the means to warn of it.
struct Context<'a> {
    plan: &'a Plan,
    now: Time,
    owner: Owner,
    /// The name of the workload, node group or rule.
    name: &'a str,
    found: &'a mut BTreeMap<(Owner, WarningKind), Warning>,
}

impl Context<'_> {
    /// Warns once for each owner and kind. `words` gives the message and the fix from the name.
    fn warn<F: Into<Fix>>(
        &mut self,
        kind: WarningKind,
        location: &Location,
        words: impl FnOnce(&str) -> (String, F),
    ) {
        self.warn_as(kind.severity(), kind, location, words);
    }

    /// Drops the owner's warning of this kind, to make way for one that says more.
    fn forget(&mut self, kind: WarningKind) {
        self.found.remove(&(self.owner, kind));
    }

    /// Replaces the fix of the owner's warning of this kind, when the run shows that more is needed.
    fn revise_fix(&mut self, kind: WarningKind, fix: Fix) {
        if let Some(warning) = self.found.get_mut(&(self.owner, kind)) {
            warning.fix = fix;
        }
    }

    /// Warns with this severity, unless the owner has a warning of the kind that is as severe.
    fn warn_as<F: Into<Fix>>(
        &mut self,
        severity: Severity,
        kind: WarningKind,
        location: &Location,
        words: impl FnOnce(&str) -> (String, F),
    ) {
        let key = (self.owner, kind);
        if self.found.get(&key).is_none_or(|earlier| earlier.severity < severity) {
            let (message, fix) = words(self.name);
            let object = Some(self.owner.address(self.plan));
            let warning = Warning::new(kind, location, message, fix);
            self.found.insert(key, Warning { severity, object, ..warning });
        }
    }
}

impl<'p> Findings<'p> {
    fn context(&mut self, now: Time, owner: Owner, name: &'p str) -> Context<'_> {
        Context { plan: self.plan, now, owner, name, found: &mut self.found }
    }

    fn of_autoscaler(&mut self, now: Time, id: AutoscalerInstanceId) -> Context<'_> {
        let (each, instances) = (&self.plan.layout.autoscalers[id], &self.plan.layout.instances);
        self.context(now, Owner::Autoscaler(each.autoscaler), &instances[each.instance].name)
    }

    fn of_instance(&mut self, now: Time, id: WorkloadInstanceId) -> Context<'_> {
        let instance = &self.plan.layout.instances[id];
        self.context(now, Owner::Workload(instance.workload), &instance.name)
    }

    fn of_pool(&mut self, now: Time, id: PoolId) -> Context<'_> {
        let pool = &self.plan.layout.pools[id];
        self.context(now, Owner::Group(pool.group), &pool.name)
    }

    fn of_rule(&mut self, now: Time, id: RuleId) -> Context<'_> {
        self.context(now, Owner::Rule(id), &self.plan.rules[id].name)
    }
}

impl<'p> Detectors<'p> {
    pub(super) fn new(plan: &'p Plan) -> Self {
        Self {
            findings: Findings { plan, found: BTreeMap::new() },
            autoscalers: plan.layout.autoscalers.map(|_| AutoscalerDetectors::default()),
            instances: plan.layout.instances.map(|_| rollouts::Detector::default()),
            pools: plan.layout.pools.map(|_| nodes::Detector::default()),
            rules: plan.rules.map(|_| placement::Detector::default()),
        }
    }

    pub(super) fn step(&mut self, now: Time, step: &Step, readings: &[MetricReading]) {
        let mut context = self.findings.of_autoscaler(now, step.by);
        let AutoscalerDetectors {
            fallback,
            hpa,
            jobs,
            partitions,
            surge,
            swings,
            targets,
            waiting,
        } = &mut self.autoscalers[step.by];
        if let ScaleDecision::Jobs(decision) = step.decision {
            return jobs.step(&mut context, step.generation, decision, readings);
        }
        swings.step(&context, step, readings);
        waiting.step(&context, step, readings);
        if let Some(object) = step.generation.keda() {
            fallback.step(&mut context, step, object, readings);
        }
        if let ScaleDecision::Sync(decision) = step.decision {
            let (plan, each) = (context.plan, &context.plan.layout.autoscalers[step.by]);
            let is_rolling = self.instances[each.instance].turnover.is_rolling;
            let workload = plan.autoscalers[each.autoscaler].workload;
            let rollout = is_rolling.then(|| rollouts::fixes(plan, workload, now)).flatten();
            hpa.sync(&mut context, step, decision, readings, rollout);
            surge.sync(&mut context, step, decision, rollout);
            histograms::sync(&mut context, readings);
            partitions.sync(&mut context, step, decision);
            targets.sync(&mut context, step, decision, winner(step, decision, readings));
            scrapes::sync(&mut context, step, decision, readings);
        }
    }

    pub(super) fn flow(&mut self, now: Time, workload: WorkloadId, phase: &Phase) {
        let plan = self.findings.plan;
        let instances = plan.layout.instances_of[workload].iter();
        for &id in instances.flat_map(|instance| &plan.layout.instances[*instance].autoscalers) {
            self.autoscalers[id].swings.flow(plan, workload, phase);
            self.autoscalers[id].waiting.flow(&mut self.findings.of_autoscaler(now, id), phase);
        }
    }

    pub(super) fn pods(
        &mut self,
        now: Time,
        id: WorkloadInstanceId,
        replicas: Replicas,
        turnover: Turnover,
    ) {
        let workload = self.findings.plan.layout.instances[id].workload;
        let after = rollouts::Detector { replicas, turnover, since: now };
        self.instances[id].pods(&mut self.findings.of_instance(now, id), workload, after);
    }

    pub(super) fn served(&mut self, now: Time, id: WorkloadId, stats: &QueueStats) {
        if let Some(overdue) = stats.requests.as_ref().and_then(|requests| requests.overdue) {
            let name = &self.findings.plan.workloads[id].name;
            rollouts::overdue(
                &mut self.findings.context(now, Owner::Workload(id), name),
                id,
                overdue,
            );
        }
    }

    pub(super) fn reconcile(&mut self, now: Time, reconcile: Reconcile) {
        self.rules[reconcile.rule]
            .reconcile(&mut self.findings.of_rule(now, reconcile.rule), reconcile);
    }

    pub(super) fn cluster(&mut self, now: Time, cluster: ClusterId, is_present: bool) {
        self.rules.ids().for_each(|rule| self.rules[rule].cluster(now, cluster, is_present));
    }

    pub(super) fn into_warnings(
        mut self,
        history: &History,
    ) -> impl Iterator<Item = Warning> + use<> {
        let plan = self.findings.plan;
        self.review_nodes(history);
        for (id, detectors) in self.autoscalers.iter() {
            let mut context = self.findings.of_autoscaler(plan.end, id);
            detectors.fallback.finish(&mut context);
            detectors.hpa.finish(&mut context);
            detectors.partitions.finish(&mut context);
            detectors.swings.finish(&mut context, id);
        }
        for (id, detector) in self.instances.iter() {
            let workload = plan.layout.instances[id].workload;
            detector.finish(&mut self.findings.of_instance(plan.end, id), workload);
        }
        for (id, detector) in self.rules.iter() {
            detector.finish(&mut self.findings.of_rule(plan.end, id), &plan.rules[id].location);
        }
        self.findings.found.into_values()
    }
}

/// The metric that asked for the most at a sync.
fn winner(step: &Step, decision: Decision, readings: &[MetricReading]) -> Option<MetricReading> {
    let gauge = step.generation.metrics[decision.wanted?.metric].gauge;
    readings.iter().find(|reading| reading.gauge == gauge).copied()
}
