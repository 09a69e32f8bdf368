//! Warnings of the controllers' quirks, raised when a run meets one: once for each object.

mod distress;
mod escalator;
mod fallback;
mod hpa;
mod jobs;
mod load;
mod partitions;
mod placement;
mod swings;
mod targets;
mod waiting;

use std::collections::BTreeMap;

use super::metric_reading::Sighting;
use crate::base::units::{
    AutoscalerId, ClusterId, GroupId, LoopId, PoolId, RuleId, Table, Time, WorkloadId,
};
use crate::control::hpa::Decision;
use crate::diagnostic::{Place, Warning, WarningKind};
use crate::model::queue::Phase;
use crate::plan::Plan;
use crate::sim::{Scan, Step, Verdict, Wake};

pub(super) struct Quirks<'p> {
    findings: Findings<'p>,
    loops: Table<LoopId, LoopWatch>,
    pools: Table<PoolId, escalator::Watch>,
    rules: Table<RuleId, placement::Watch>,
}

#[derive(Default)]
struct LoopWatch {
    fallback: fallback::Watch,
    hpa: hpa::Watch,
    jobs: jobs::Watch,
    partitions: partitions::Watch,
    swings: swings::Watch,
    targets: targets::Watch,
    waiting: waiting::Watch,
}

struct Findings<'p> {
    plan: &'p Plan,
    found: BTreeMap<(Owner, WarningKind), Warning>,
}

/// What the user wrote. Its copies in several clusters share their warnings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Autoscaler(AutoscalerId),
    Group(GroupId),
    Rule(RuleId),
}

/// One controller at one moment, and the means to warn of it.
struct Scene<'a> {
    plan: &'a Plan,
    now: Time,
    owner: Owner,
    /// Of the workload, node group or rule.
    name: &'a str,
    found: &'a mut BTreeMap<(Owner, WarningKind), Warning>,
}

impl Scene<'_> {
    /// `words` gives the message and the fix from the scene's name. It runs only the first time.
    fn warn<Fix: Into<String>>(
        &mut self,
        kind: WarningKind,
        place: &Place,
        words: impl FnOnce(&str) -> (String, Fix),
    ) {
        self.found.entry((self.owner, kind)).or_insert_with(|| {
            let (message, fix) = words(self.name);
            Warning::new(kind, place, message, fix)
        });
    }
}

impl<'p> Findings<'p> {
    fn scene(&mut self, now: Time, owner: Owner, name: &'p str) -> Scene<'_> {
        Scene { plan: self.plan, now, owner, name, found: &mut self.found }
    }

    fn of_loop(&mut self, now: Time, id: LoopId) -> Scene<'_> {
        let (each, copies) = (&self.plan.layout.loops[id], &self.plan.layout.copies);
        self.scene(now, Owner::Autoscaler(each.autoscaler), &copies[each.copy].name)
    }

    fn of_rule(&mut self, now: Time, id: RuleId) -> Scene<'_> {
        self.scene(now, Owner::Rule(id), &self.plan.rules[id].name)
    }
}

impl<'p> Quirks<'p> {
    pub(super) fn new(plan: &'p Plan) -> Self {
        Self {
            findings: Findings { plan, found: BTreeMap::new() },
            loops: plan.layout.loops.map(|_| LoopWatch::default()),
            pools: plan.layout.pools.map(|_| escalator::Watch::default()),
            rules: plan.rules.map(|_| placement::Watch::default()),
        }
    }

    pub(super) fn step(&mut self, now: Time, step: &Step, sightings: &[Sighting]) {
        let mut scene = self.findings.of_loop(now, step.by);
        if let Verdict::Jobs(decision) = step.verdict {
            return self.loops[step.by].jobs.step(&mut scene, step.revision, decision, sightings);
        }
        let LoopWatch { fallback, hpa, partitions, swings, targets, waiting, .. } =
            &mut self.loops[step.by];
        swings.step(&scene, step, sightings);
        waiting.step(&scene, step, sightings);
        if let Some(object) = &step.revision.keda {
            fallback.step(&mut scene, step, object, sightings);
        }
        if let Verdict::Sync(decision) = step.verdict {
            hpa.sync(&mut scene, step, decision, sightings);
            partitions.sync(&mut scene, step, decision);
            targets.sync(&mut scene, step, decision, winner(step, decision, sightings));
        }
    }

    pub(super) fn flow(&mut self, now: Time, workload: WorkloadId, phase: &Phase) {
        let plan = self.findings.plan;
        let copies = plan.layout.copies_of[workload].iter();
        for &id in copies.flat_map(|copy| &plan.layout.copies[*copy].loops) {
            self.loops[id].swings.flow(plan, phase);
            self.loops[id].waiting.flow(&mut self.findings.of_loop(now, id), phase);
        }
    }

    pub(super) fn scan(&mut self, now: Time, scan: Scan) {
        let plan = self.findings.plan;
        let pool = &plan.layout.pools[scan.pool];
        let mut scene = self.findings.scene(now, Owner::Group(pool.group), &pool.name);
        self.pools[scan.pool].scan(&mut scene, &plan.groups[pool.group], scan);
    }

    pub(super) fn wake(&mut self, now: Time, wake: Wake) {
        self.rules[wake.rule].wake(&mut self.findings.of_rule(now, wake.rule), wake);
    }

    pub(super) fn cluster(&mut self, now: Time, cluster: ClusterId, is_present: bool) {
        self.rules.ids().for_each(|rule| self.rules[rule].cluster(now, cluster, is_present));
    }

    pub(super) fn into_warnings(mut self) -> impl Iterator<Item = Warning> {
        let plan = self.findings.plan;
        for (id, LoopWatch { fallback, hpa, partitions, swings, .. }) in self.loops.iter() {
            let mut scene = self.findings.of_loop(plan.end, id);
            fallback.finish(&mut scene);
            hpa.finish(&mut scene);
            partitions.finish(&mut scene);
            swings.finish(&mut scene, id);
        }
        for (id, watch) in self.rules.iter() {
            watch.finish(&mut self.findings.of_rule(plan.end, id), &plan.rules[id].place);
        }
        self.findings.found.into_values()
    }
}

/// The metric that asked for the most at a sync.
fn winner(step: &Step, decision: Decision, sightings: &[Sighting]) -> Option<Sighting> {
    let gauge = step.revision.metrics[decision.wanted?.metric].gauge;
    sightings.iter().find(|sighting| sighting.gauge == gauge).copied()
}
