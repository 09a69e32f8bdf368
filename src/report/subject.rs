//! The subject of one plot and of one section of a report.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::analysis::Record;
use crate::base::{GaugeId, GroupId, Named, PoolId, RuleId, SourceId, WorkloadId, limits};
use crate::plan::{
    Autoscaler, Component, Effect, ExpectationSpec, GaugeOrigin, Operand, Plan, Score, SeriesRef,
};

/// A workload with its node groups and rule, or a group or rule that no workload uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Subject<'a> {
    pub(crate) name: &'a str,
    pub(crate) workload: Option<WorkloadId>,
    pub(crate) groups: &'a [GroupId],
    pub(crate) rule: Option<RuleId>,
}

/// The subjects to plot, and the number left out. If not all fit, failed expectations count most,
/// then dropped work, long waits, fallback and the number of scalings.
pub(crate) fn most_eventful(record: &Record) -> (Vec<Subject<'_>>, usize) {
    let plan = &record.plan;
    let mut subjects = Vec::new();
    subjects.extend(plan.workloads.ids().map(|id| Subject::of_workload(plan, id)));
    let unused =
        plan.groups.ids().filter(|id| plan.workloads.values().all(|it| !it.groups.contains(id)));
    subjects.extend(unused.map(|id| Subject::of_pool(plan, plan.layout.pools_of[id][0])));
    for (id, rule) in plan.rules.iter() {
        if plan.workloads.values().all(|workload| workload.rule != Some(id)) {
            subjects.push(Subject { name: &rule.name, rule: Some(id), ..Subject::default() });
        }
    }

    let mut ranked: Vec<usize> = (0..subjects.len()).collect();
    ranked.sort_by_cached_key(|index| {
        let history = subjects[*index].workload.map(|workload| record.history.workload(workload));
        let results = plan.expectations.iter().zip(&record.expectations);
        let has_failed = results
            .filter(|(_, result)| !result.passed())
            .any(|(expectation, _)| subjects[*index].is_named_in(expectation));
        let activity =
            history.map(|pods| (pods.fallback.extremes().1 > 0.0, pods.desired.points().len()));
        let backlogs = subjects[*index].workload.map_or(&[][..], |id| &record.backlogs[id]);
        let dropped = backlogs.iter().map(|backlog| backlog.dropped as u64).max();
        Reverse((has_failed, dropped, activity))
    });
    ranked.truncate(limits::PLOTS);
    ranked.sort();
    (ranked.iter().map(|index| subjects[*index]).collect(), subjects.len() - ranked.len())
}

/// The subject to show where there is room for only one: the first that is autoscaled, if any is.
pub(crate) fn foremost(record: &Record) -> Option<Subject<'_>> {
    let (subjects, _) = most_eventful(record);
    subjects.into_iter().min_by_key(|subject| subject.autoscalers(&record.plan).next().is_none())
}

impl<'a> Subject<'a> {
    pub(crate) fn of_workload(plan: &'a Plan, id: WorkloadId) -> Self {
        let workload = &plan.workloads[id];
        Self {
            name: &workload.name,
            workload: Some(id),
            groups: &workload.groups,
            rule: workload.rule,
        }
    }

    /// The subject for a pool's group.
    pub(crate) fn of_pool(plan: &'a Plan, id: PoolId) -> Self {
        let groups = std::slice::from_ref(&plan.layout.pools[id].group);
        Self { name: &plan.group_of(id).name, groups, ..Self::default() }
    }

    pub(super) fn autoscalers(self, plan: &Plan) -> impl Iterator<Item = &Autoscaler> {
        let workload = self.workload;
        plan.autoscalers.values().filter(move |autoscaler| Some(autoscaler.workload) == workload)
    }

    pub(super) fn has_jobs(self, plan: &Plan) -> bool {
        self.workload.is_some_and(|workload| plan.workloads[workload].task.is_some())
    }

    pub(crate) fn gauges(self, plan: &Plan) -> Vec<GaugeId> {
        self.autoscalers(plan).flat_map(|autoscaler| autoscaler.gauges.iter().copied()).collect()
    }

    /// Whether an expectation names one of this subject's series or scores.
    pub(super) fn is_named_in(self, expectation: &ExpectationSpec) -> bool {
        expectation.sides.iter().any(|(_, operand)| match *operand {
            Operand::Series(SeriesRef::Workload(workload, ..) | SeriesRef::Flow(workload, _))
            | Operand::Score(Score::Workload(workload, ..) | Score::Serving(workload, _)) => {
                self.workload == Some(workload)
            }
            Operand::Series(SeriesRef::Group(group, ..))
            | Operand::Score(Score::NodeHours(group, _) | Score::NodeCost(group, _)) => {
                self.groups.contains(&group)
            }
            Operand::Series(SeriesRef::Placed(rule, _)) => self.rule == Some(rule),
            Operand::Series(SeriesRef::Signal(_) | SeriesRef::Average(..))
            | Operand::Score(Score::Cost | Score::TokensIssued(_))
            | Operand::Number(_) => false,
        })
    }

    /// The names of the things that `effect` hits and that this subject depends on.
    pub(crate) fn victims<'p>(self, plan: &'p Plan, effect: &Effect) -> Vec<&'p str> {
        let advisors = || {
            let specs = self.rule.into_iter().flat_map(|rule| &plan.rules[rule].specs);
            specs.flat_map(|spec| &spec.advisors)
        };
        let names: Vec<&String> = match effect {
            Effect::Outage(components) => {
                let generations =
                    || self.autoscalers(plan).flat_map(|autoscaler| &autoscaler.generations);
                let relies_on = |component: &&Component| {
                    generations().any(|generation| generation.relies_on(**component))
                };
                return components.iter().filter(relies_on).map(|each| each.name()).collect();
            }
            Effect::Sources(sources, _) => {
                let own = sources_of(plan, &self.gauges(plan));
                let hit = sources.iter().filter(|source| own.contains(source));
                hit.map(|source| &plan.sources[*source].name).collect()
            }
            Effect::Cloud(pools, _) | Effect::NodeLoss { pools, .. } => {
                let names = |group: &GroupId| {
                    let own = plan.layout.pools_of[*group].iter();
                    match own.clone().all(|pool| pools.contains(pool)) {
                        true => vec![&plan.groups[*group].name],
                        false => own
                            .filter(|it| pools.contains(it))
                            .map(|it| &plan.layout.pools[*it].name)
                            .collect(),
                    }
                };
                self.groups.iter().flat_map(names).collect()
            }
            Effect::Pods(workloads, ..) => {
                let own = self.workload.filter(|id| workloads.contains(id));
                Vec::from_iter(own.map(|id| &plan.workloads[id].name))
            }
            Effect::ClusterLoss(_) if self.rule.is_none() => Vec::new(),
            Effect::ClusterLoss(lost) => lost.iter().map(|id| &plan.fleet.clusters[*id]).collect(),
            Effect::Silence(silent) => silent
                .iter()
                .filter(|id| advisors().any(|advisor| advisor.id == **id))
                .map(|id| &plan.fleet.advisors[*id])
                .collect(),
        };
        names.into_iter().map(String::as_str).collect()
    }
}

pub(super) fn sources_of(plan: &Plan, gauges: &[GaugeId]) -> BTreeSet<SourceId> {
    let source = |gauge: &GaugeId| match plan.gauges[*gauge].measures {
        GaugeOrigin::Source(source) => Some(source),
        _ => None,
    };
    gauges.iter().filter_map(source).collect()
}
