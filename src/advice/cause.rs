//! What kept a workload short of pods during an incident, and which faults led to it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::incident::{Harm, Incident, pods_needed};
use crate::analysis::{Decision, DecisionInputs, Record, Series, Status, scores};
use crate::base::{FaultId, Span, Time, WorkloadId};
use crate::control::hpa::Reason;
use crate::model::serving::FlowSeries;
use crate::plan::{Effect, Group, PodFault};
use crate::sim::ScaleDecision;

/// The time before an incident in which its backlog may have built up.
const BUILD_UP: Span = Span::from_seconds(60);
/// The time after a fault's end in which pods and nodes may still be coming back.
const AFTERMATH: Span = Span::from_seconds(900);
/// The share of the harm that must go with the faults for them to be blamed.
const BLAMED: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) struct Cause {
    /// The faults that were on before or during the incident, and when, if it needs them to happen.
    pub(crate) faults: Vec<(FaultId, Range<Time>)>,
    /// The limit under which the most pod-seconds were missing.
    pub(crate) limit: Limit,
    /// The moment at which that limit withheld the most pods, unless none was ever missing.
    pub(crate) worst: Option<Moment>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) time: Time,
    pub(crate) ready: u32,
    pub(crate) needed: u32,
}

/// The reason why a workload had fewer working pods than it needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Limit {
    LostCluster,
    NoNode,
    /// A node autoscaler had taken pods away, and their successors were pending or starting.
    Evicted,
    /// A fault kept running pods unready.
    Unready,
    /// A rollout had taken pods away, and their successors were starting.
    Rollout,
    StuckRelease,
    Starting,
    Partitions,
    Maximum,
    Fallback,
    /// No autoscaler acts on the workload.
    Unscaled,
    EmptyReplies,
    NoMetric,
    AtZero,
    /// The HPA's window or policies held the scale-up back.
    ScaleUpRules,
    /// The HPA counted a rollout's starting pods as idle.
    Surge,
    /// The metrics asked for no more.
    Target,
    /// There were pods enough, but work waited for a poll, or for a pause on resizing to end.
    Delay,
    /// There were pods enough for the mean of the single requests, but not for their luck.
    Chance,
    /// No pod was lacking: requests took longer to serve than their clients wait.
    Impatience,
    /// No pod was lacking: deleted ones were killed with their work.
    GracePeriod,
    /// No pod was lacking: some died with their work.
    LostPods,
}

impl Cause {
    pub(super) fn of(incident: &Incident, record: &Record, healthy: Option<&Record>) -> Self {
        let (limit, worst) = strongest_limit(incident, record, healthy);
        let is_of_faults = healthy.is_some_and(|healthy| {
            incident.share_left_in(&Incident::all(healthy, None)) <= 1.0 - BLAMED
        });
        let since = incident.during.start.earlier_by(AFTERMATH);
        let before_it = |(id, on): (FaultId, &Series)| {
            let mut spells = on.spells(record.plan.end).filter(|spell| spell.end > since);
            let first = spells.next().filter(|spell| spell.start < incident.during.end)?;
            let last = spells.take_while(|spell| spell.start < incident.during.end).last();
            Some((id, first.start..last.map_or(first.end, |last| last.end)))
        };
        let faults = record.history.faults.iter().filter(|_| is_of_faults).filter_map(before_it);
        Self { faults: faults.collect(), limit, worst }
    }
}

/// The limit under which the most pod-seconds were missing, and its worst moment.
pub(super) fn strongest_limit(
    incident: &Incident,
    record: &Record,
    healthy: Option<&Record>,
) -> (Limit, Option<Moment>) {
    let (id, window) =
        (incident.workload, incident.during.start.earlier_by(BUILD_UP)..incident.during.end);
    if let Some(limit) = of_kills(incident, record) {
        return (limit, None);
    }
    let (needed, pods) = (pods_needed(record, healthy, id), record.history.workload(id));
    let limits = Limits::of(record, id);
    let mut times = vec![window.start.max(Time::START), window.end];
    for series in [&needed, &pods.ready, &pods.desired, &pods.pending, &pods.fallback] {
        times.extend(series.changes_within(&window));
    }
    times.extend(limits.steps.iter().map(|(time, _)| *time).filter(|time| window.contains(time)));
    times.sort();
    times.dedup();
    let mut withheld = BTreeMap::<Limit, (f64, u32, Moment)>::new();
    for pair in times.windows(2) {
        let [ready, needed] = [&pods.ready, &needed].map(|series| series.value_at(pair[0]) as u32);
        let moment = Moment { time: pair[0], ready, needed };
        let working = ready.min(record.plan.workloads[id].partitions().unwrap_or(u32::MAX));
        if let missing @ 1.. = needed.saturating_sub(working) {
            let (pod_seconds, most, worst) =
                withheld.entry(limits.at(moment)).or_insert((0.0, missing, moment));
            *pod_seconds += f64::from(missing) * (pair[1] - pair[0]).seconds();
            if missing > *most {
                (*most, *worst) = (missing, moment);
            }
        }
    }
    let strongest = withheld.into_iter().max_by(|a, b| a.1.0.total_cmp(&b.1.0));
    match strongest {
        Some((limit, (.., worst))) => (limit, Some(worst)),
        None => (with_pods_enough(incident, record), None),
    }
}

/// The reason for an incident in which no pod was ever missing.
fn with_pods_enough(incident: &Incident, record: &Record) -> Limit {
    let workload = &record.plan.workloads[incident.workload];
    let pauses = workload.serves.iter().any(|serves| serves.queue.resize_pause > Span::ZERO);
    if outlast_their_clients(incident, record) {
        Limit::Impatience
    } else if workload.requests().is_some() && workload.task.is_none() && !pauses {
        Limit::Chance
    } else {
        Limit::Delay
    }
}

/// Whether clients gave up though their tries hardly waited.
fn outlast_their_clients(Incident { workload, during, .. }: &Incident, record: &Record) -> bool {
    let requests = record.plan.workloads[*workload].requests();
    let Some(patience) = requests.and_then(|it| it.client_timeout) else { return false };
    let stats = record.history.queue_stats[workload].requests.as_ref();
    let waits = &record.flows[&(*workload, FlowSeries::Wait)];
    let is_long = Series::combined(&[waits], |wait| f64::from(wait[0] > patience.seconds() / 2.0));
    stats.is_some_and(|it| it.abandoned > 0)
        && is_long.time_on(during.clone()) < (during.end - during.start).seconds() / 2.0
}

/// The reason why pods were killed, if that did most of the harm.
fn of_kills(incident: &Incident, record: &Record) -> Option<Limit> {
    let lost = match incident.harm {
        Harm::Dropped { work, .. } | Harm::Killed { work } => work,
        _ => return None,
    };
    let stats = record.history.queue_stats[&incident.workload].requests.as_ref()?;
    let overdue =
        stats.overdue.filter(|it| it.first <= incident.during.end).map_or(0, |it| it.tries);
    let limit = if 2 * overdue >= stats.killed { Limit::GracePeriod } else { Limit::LostPods };
    (2.0 * incident.killed >= lost).then_some(limit)
}

/// What is needed to tell one workload's limit at any moment.
struct Limits<'a> {
    record: &'a Record,
    workload: WorkloadId,
    ceiling: Series,
    on_lost_cluster: Option<Series>,
    /// The stretches with fewer ready pods than desired that an eviction began.
    after_evictions: Vec<Range<Time>>,
    /// The polls and syncs that were in charge of the count, in time order.
    steps: Vec<(Time, &'a DecisionInputs)>,
}

impl<'a> Limits<'a> {
    fn of(record: &'a Record, workload: WorkloadId) -> Self {
        let Record { plan, history, .. } = record;
        let steps = record.decisions.iter().filter_map(|entry| {
            let Decision::Count(count) = &entry.decision else { return None };
            let inputs = entry.decision.inputs()?;
            // Above zero the HPA decides, and at zero KEDA's polls do.
            let is_in_charge = match inputs.decision {
                ScaleDecision::Sync(_) => count.from > 0,
                ScaleDecision::Poll(_) => count.to == 0,
                ScaleDecision::Jobs(_) => true,
            };
            let is_own = plan.layout.instances[count.instance].workload == workload;
            (is_own && is_in_charge).then_some((entry.time, inputs))
        });
        let (pods, evictions) =
            (history.workload(workload), history.evictions_of(plan, workload, None));
        let is_short =
            Series::combined(&[&pods.ready, &pods.desired], |both| f64::from(both[0] < both[1]));
        let after_evictions =
            is_short.spells(plan.end).filter(|it| evictions.binary_search(&it.start).is_ok());
        Self {
            record,
            workload,
            after_evictions: after_evictions.collect(),
            ceiling: scores::ceiling(plan, workload),
            on_lost_cluster: plan.workloads[workload].rule.map(|id| history.on_lost_cluster(id)),
            steps: steps.collect(),
        }
    }

    fn at(&self, Moment { time, ready, needed }: Moment) -> Limit {
        let Record { plan, history, .. } = self.record;
        let (workload, pods) = (&plan.workloads[self.workload], history.workload(self.workload));
        let is_on = |series: &Series| series.value_at(time) > 0.0;
        let desired = pods.desired.value_at(time) as u32;
        // The greater part of the gap decides: pods that are on their way, or never asked for.
        let is_on_its_way =
            desired.min(needed).saturating_sub(ready) > needed.saturating_sub(desired);
        let mut instances = plan.layout.instances_of[self.workload].iter();
        let is_at_ceiling = instances
            .any(|id| history.instances[*id].desired.value_at(time) >= self.ceiling.value_at(time));
        let is_made_unready = plan.faults.iter().any(|(id, fault)| {
            matches!(&fault.effect, Effect::Pods(hit, PodFault::Unready, _) if hit.contains(&self.workload))
                && is_on(&history.faults[id])
        });
        let release = plan.releases(self.workload, time).last().filter(|_| is_on(&pods.rolling));
        let is_behind_a_bad_one = || {
            !is_on(&pods.updated) && plan.releases(self.workload, time).any(|it| it.is_never_ready)
        };
        let is_still_evicted = |spell: &Range<Time>| {
            spell.contains(&time)
                && time - spell.start < AFTERMATH
                && pods.ready.value_at(time) < pods.ready.value_at(spell.start.just_before())
        };
        // Pods that never get a node give no metric either, so that asks for no more of them.
        let has_no_node = desired > 0 && pods.pending.value_at(time) as u32 >= desired;
        if self.on_lost_cluster.as_ref().is_some_and(is_on) {
            Limit::LostCluster
        } else if workload.partitions().is_some_and(|partitions| ready >= partitions) {
            Limit::Partitions
        } else if is_on_its_way
            || has_no_node && plan.groups_of(self.workload).any(Group::is_drained)
        {
            match release {
                _ if self.after_evictions.iter().any(is_still_evicted) => Limit::Evicted,
                _ if is_on(&pods.pending) => Limit::NoNode,
                _ if is_made_unready => Limit::Unready,
                Some(release) if release.is_never_ready || is_behind_a_bad_one() => {
                    Limit::StuckRelease
                }
                Some(_) => Limit::Rollout,
                None => Limit::Starting,
            }
        } else if is_at_ceiling {
            Limit::Maximum
        } else if is_on(&pods.fallback) {
            Limit::Fallback
        } else {
            let latest = self.steps.partition_point(|(other, _)| *other <= time).checked_sub(1);
            let is_paused = plan.autoscalers.values().any(|autoscaler| {
                let generation = autoscaler.generations.iter().rfind(|each| each.since <= time);
                autoscaler.workload == self.workload && generation.is_some_and(|it| it.is_paused())
            });
            let step = latest.filter(|_| !is_paused).map(|at| self.steps[at].1);
            step.map_or(Limit::Unscaled, |step| of_step(step, release.is_some()))
        }
    }
}

/// The reason why a poll or a sync asked for no more pods.
fn of_step(step: &DecisionInputs, is_rolling: bool) -> Limit {
    let any = |matches: fn(Status) -> bool| step.readings.iter().any(|each| matches(each.status));
    match step.decision {
        ScaleDecision::Sync(sync) if sync.reason == Reason::SharedTarget => Limit::Unscaled,
        ScaleDecision::Sync(sync) if sync.wanted.is_some_and(|it| it.replicas > sync.to) => {
            Limit::ScaleUpRules
        }
        _ if any(|status| matches!(status, Status::Faked { .. })) => Limit::Fallback,
        _ if any(|status| status == Status::Empty) => Limit::EmptyReplies,
        _ if any(|status| matches!(status, Status::Failed(_))) => Limit::NoMetric,
        ScaleDecision::Sync(sync) if is_rolling && sync.reason == Reason::UnreadyPods => {
            Limit::Surge
        }
        ScaleDecision::Poll(_) => Limit::AtZero,
        ScaleDecision::Sync(_) | ScaleDecision::Jobs(_) => Limit::Target,
    }
}
