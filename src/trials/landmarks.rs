//! The landmarks of a run that a search uses: the moments to aim faults at, and the states reached.

use std::ops::Range;

use crate::analysis::{History, Series, scores};
use crate::base::{Span, Time};
use crate::plan::{Plan, Score, ServingScore, WorkloadScore};

const MINUTE: Span = Span::from_seconds(60);

/// The first whole minute of the warm-up at which every workload has all its pods ready, and has
/// asked for no more in the minute before.
pub(super) fn settled(plan: &Plan, history: &History) -> Option<Time> {
    let is_settled = |time: &Time| {
        history.instances.values().all(|pods| {
            let desired = pods.desired.value_at(*time);
            pods.ready.value_at(*time) >= desired
                && pods.desired.value_at(time.earlier_by(MINUTE)) >= desired
        })
    };
    let minutes = std::iter::successors(Some(Time::after(MINUTE)), |time| Some(*time + MINUTE));
    minutes.take_while(|time| *time < plan.warm).find(is_settled)
}

/// The edges: the moments at which a fault is most likely to hurt, in seconds and grouped by kind.
pub(super) fn edges(plan: &Plan, history: &History, within: Range<Time>) -> Vec<Vec<i64>> {
    let borders = |spell: Range<Time>| [spell.start, spell.end];
    let counts = || history.instances.values().map(|instance| &instance.desired);
    let at_level = |level: fn(&Series) -> f64| {
        let stretches = counts().flat_map(|count| {
            count.stretches(plan.end).filter(move |(_, value)| *value == level(count))
        });
        stretches.map(|(stretch, _)| stretch).collect::<Vec<_>>()
    };
    let peaks = at_level(|count| count.extremes().1)
        .into_iter()
        .flat_map(|peak| [peak.start, peak.start + (peak.end - peak.start).scaled(0.5)]);
    let rises = counts().flat_map(|count| {
        count.points().windows(2).filter(|pair| pair[1].1 > pair[0].1).map(|pair| pair[1].0)
    });
    let switches = |series: &Series| series.spells(plan.end).flat_map(borders).collect::<Vec<_>>();
    let placed = history.placed.values().flat_map(|placed| placed.values());
    let drained = history.pools.iter().filter(|(id, _)| plan.group_of(*id).is_drained());
    let drains = drained.flat_map(|(_, pool)| switches(&pool.tainted));
    let changes = plan.changes.values().map(|change| change.at);
    let kinds: [Vec<Time>; 7] = [
        peaks.collect(),
        rises.collect(),
        at_level(|_| 0.0).into_iter().flat_map(borders).collect(),
        history.pools.values().flat_map(|pool| switches(&pool.locked)).chain(drains).collect(),
        placed.chain(history.lost.values()).flat_map(switches).collect(),
        history.faults.values().flat_map(switches).chain(changes).collect(),
        plan.expectations.iter().map(|expectation| expectation.window.start).collect(),
    ];
    let in_seconds = |times: Vec<Time>| {
        let inside = times.into_iter().filter(|time| within.start < *time && *time < within.end);
        inside.map(|time| time.millis() / 1000).collect::<Vec<_>>()
    };
    kinds.into_iter().map(in_seconds).filter(|kind| !kind.is_empty()).collect()
}

/// Each state that this scenario could reach, and whether the run reached it.
pub(super) fn states(plan: &Plan, history: &History) -> Vec<(&'static str, bool)> {
    let is_on = |series: &Series| series.time_on(plan.warm..plan.end) > 0.0;
    let score = |score| scores::value(plan, history, score) > 0.0;
    let any_workload = |of| plan.workloads.ids().any(|id| score(Score::Workload(id, None, of)));
    let any_queue = |of| history.queue_stats.keys().any(|id| score(Score::Serving(*id, of)));
    let generations = || plan.autoscalers.values().flat_map(|autoscaler| &autoscaler.generations);
    let has_fallback = generations()
        .any(|generation| generation.keda().is_some_and(|keda| keda.spec.fallback.is_some()));
    let (is_scaled, has_nodes) = (plan.autoscalers.len() > 0, plan.groups.len() > 0);
    let (is_placed, serves) = (plan.rules.len() > 0, !history.queue_stats.is_empty());
    let drains = plan.groups.values().any(|group| group.is_drained());
    let has_lock = plan.groups.values().any(|group| group.escalator().is_some());
    let has_none_ready = plan.workloads.ids().any(|id| {
        history.workload(id).ready.integral(plan.warm..plan.end, |ready| (ready == 0.0).into())
            > 5.0
    });
    let mut placed = history.placed.values().flat_map(|placed| placed.values());
    let has_moved = placed.any(|placed| placed.spells(plan.end).any(|spell| spell.end < plan.end));
    let is_stranded = plan.rules.ids().any(|rule| is_on(&history.on_lost_cluster(rule)));
    let has_retries =
        plan.workloads.values().flat_map(|it| it.requests()).any(|it| it.retries.attempts > 0);
    let all = [
        ("in fallback", has_fallback, any_workload(WorkloadScore::TimeInFallback)),
        ("no pod ready", plan.workloads.len() > 0, has_none_ready),
        ("at the maximum", is_scaled, any_workload(WorkloadScore::TimeAtCeiling)),
        ("work waiting", serves, any_queue(ServingScore::Wait(100))),
        ("work dropped", serves, any_queue(ServingScore::Dropped)),
        ("work killed", plan.has_requests(), any_queue(ServingScore::Killed)),
        ("work retried", has_retries, any_queue(ServingScore::Retried)),
        ("pods pending", has_nodes, any_workload(WorkloadScore::TimePending)),
        ("pods evicted", drains, any_workload(WorkloadScore::Evictions)),
        ("group backed off", drains, history.pools.values().any(|pool| !pool.back_offs.is_empty())),
        ("scale lock held", has_lock, history.pools.values().any(|pool| is_on(&pool.locked))),
        ("nodes tainted", has_nodes, history.pools.values().any(|pool| is_on(&pool.tainted))),
        ("on a lost cluster", is_placed, is_stranded),
        ("placement moved", is_placed, has_moved),
    ];
    let reachable = all.into_iter().filter(|(_, applies, _)| *applies);
    reachable.map(|(name, _, is_reached)| (name, is_reached)).collect()
}
