//! The invariants of every world, judged from a run's series, scores and verdicts alone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use super::internals::Recorded;
use super::worlds::World;
use super::worlds::app::{App, Change, Queue};
use super::worlds::platform::{ALLOCATABLE, GROUP, Group, RULE};
use super::worlds::requests::Requests;
use crate::Series;

const MILLISECOND: Duration = Duration::from_millis(1);

struct Evidence<'a> {
    series: BTreeMap<String, &'a Series>,
    scores: BTreeMap<String, f64>,
    warm: Duration,
    end: Duration,
}

pub(super) fn check(world: &World, record: &Recorded) -> TestCaseResult {
    let [warm, end] = [world.warmup, world.duration].map(|time| Duration::from_secs(time.into()));
    let run = Evidence { series: record.series(), scores: record.scores(), warm, end };
    run.time_runs_forwards()?;
    prop_assert!(record.decisions_are_in_order(), "decisions out of order");
    for app in &world.apps {
        for place in world.places(app.is_placed) {
            run.counts_stay_in_bounds(app, world.keda, &place)?;
            run.pods_are_conserved(app, &place)?;
        }
        if app.is_placed {
            run.instances_add_up(app, &world.places(true))?;
        }
        match app.queue {
            Some(queue @ Queue { requests: Some(requests), .. }) => {
                run.requests_are_conserved(app, queue, requests)?
            }
            Some(queue) => run.work_is_conserved(app, queue)?,
            None => {}
        }
        let verdict = record.verdicts().iter().find(|verdict| verdict.name() == app.name);
        prop_assert_eq!(verdict.map(|it| it.passed()), Some(run.had_enough_pods(app)));
    }
    let by_escalator = world.group.as_ref().filter(|group| group.drainer.is_none());
    let Some(group) = by_escalator else { return Ok(()) };
    let tenants = || world.apps.iter().filter(|app| app.is_on_nodes);
    // With pools both in clusters and apart from them, the bare name is their sum.
    for place in world.places(tenants().any(|app| app.is_placed)) {
        let here: Vec<&App> = tenants().filter(|app| app.is_placed != place.is_empty()).collect();
        run.pods_fit_on_nodes(group, &here, &place)?;
        run.the_lock_holds(group, &place)?;
    }
    Ok(())
}

/// Whether the app's autoscaler, its operator or its rule may ever give it this count.
fn is_allowed(app: &App, keda: u32, count: u32) -> bool {
    let changes = || app.changes.iter().map(|(_, change)| *change);
    let is_set =
        |change| matches!(change, Change::Replicas(it) | Change::PausedReplicas(it) if it == count);
    let is_chosen = app.autoscaler.as_ref().is_some_and(|autoscaler| {
        let max = changes().fold(autoscaler.max, |max, change| match change {
            Change::Maximum(other) => max.max(other),
            _ => max,
        });
        let min = if app.runs_jobs() { 0 } else { autoscaler.min };
        // Up to 2.16, a failed poll sets the fallback's count with no regard for the bounds.
        let falls_back = keda <= 16 && autoscaler.fallback.is_some_and(|it| it.replicas == count);
        // The custom strategy limits each poll, and not the total.
        let max = if autoscaler.strategy == "custom" { u32::MAX } else { max };
        (min..=max).contains(&count) || falls_back || (autoscaler.idles && count == 0)
    });
    is_chosen
        || changes().any(is_set)
        || app.pods.releases.iter().any(|release| release.replicas == Some(count))
        || (!app.runs_jobs() && count == app.replicas)
        || (app.is_placed && count == 0)
}

fn instants<'a>(all: impl IntoIterator<Item = &'a Series>) -> BTreeSet<Duration> {
    all.into_iter().flat_map(Series::changes).map(|(time, _)| time).collect()
}

fn is_near(left: f64, right: f64) -> bool {
    (left - right).abs() <= 1e-6 + 1e-9 * left.abs()
}

impl Evidence<'_> {
    fn of(&self, owner: &str, place: &str, series: &str) -> &Series {
        self.series[&format!("{owner}{place}.{series}")]
    }

    fn score(&self, owner: &str, score: &str) -> f64 {
        self.scores[&format!("{owner}.{score}")]
    }

    /// The value times the seconds for which it holds, after the warm-up.
    fn area(&self, series: &Series) -> f64 {
        let ends = series.changes().skip(1).map(|(time, _)| time).chain([self.end]);
        let seconds = |start: Duration, end: Duration| end.saturating_sub(start.max(self.warm));
        let pieces = series.changes().zip(ends);
        pieces.map(|((start, value), end)| value * seconds(start, end).as_secs_f64()).sum()
    }

    fn time_runs_forwards(&self) -> TestCaseResult {
        for (name, series) in &self.series {
            let times: Vec<Duration> = series.changes().map(|(time, _)| time).collect();
            prop_assert!(times[0].is_zero() && times.is_sorted_by(|a, b| a < b), "{name}");
            prop_assert!(times[times.len() - 1] <= self.end, "{name} outlasts the run");
            prop_assert!(series.changes().all(|(_, value)| value.is_finite()), "{name}");
            // A rate of change that Gnocchi works out may be negative.
            let is_amount = !name.ends_with(".seen");
            prop_assert!(!is_amount || series.changes().all(|(_, value)| value >= 0.0), "{name}");
        }
        for (name, score) in &self.scores {
            prop_assert!(score.is_finite() && *score > -1e-9, "{name} is {score}");
        }
        Ok(())
    }

    fn counts_stay_in_bounds(&self, app: &App, keda: u32, place: &str) -> TestCaseResult {
        for (time, count) in self.of(app.name, place, "desired").changes() {
            let is_allowed = is_allowed(app, keda, count as u32);
            prop_assert!(is_allowed, "{}{place} has {count} at {time:?}", app.name);
        }
        Ok(())
    }

    fn pods_are_conserved(&self, app: &App, place: &str) -> TestCaseResult {
        let name = format!("{}{place}", app.name);
        let all = ["desired", "pods", "ready", "pending"].map(|series| self.of(&name, "", series));
        let [updated, rolling, terminating] = ["updated", "rolling", "terminating"]
            .map(|it| self.series.get(&format!("{name}.{it}")));
        let optional = [updated, rolling, terminating];
        for time in instants(all.into_iter().chain(optional.into_iter().flatten().copied())) {
            let counts @ [desired, pods, ready, pending] = all.map(|series| series.at(time));
            let [updated, rolling, terminating] =
                optional.map(|it| it.map_or(0.0, |it| it.at(time)));
            let may_be_young = app.pods.strategy.is_some_and(|strategy| strategy.min_ready > 0);
            let is_held_up = ready < pods || terminating > 0.0 || may_be_young;
            // One that follows its ordinals does not even shrink meanwhile.
            let has_ordinals = app.pods.strategy.is_some()
                || self.series.contains_key(&format!("{name}.terminating"));
            let waits = app.kind == "StatefulSet"
                && !app.runs_jobs()
                && is_held_up
                && (pods < desired || has_ordinals);
            prop_assert!(
                (pods == desired || waits || rolling > 0.0)
                    && ready + pending <= pods
                    && updated <= pods
                    && (app.is_on_nodes || pending == 0.0),
                "{name} has {counts:?} at {time:?}"
            );
        }
        let stopping = terminating.map_or(0.0, |series| self.area(series));
        let (billed, scheduled) =
            (self.score(&name, "podHours"), self.area(all[1]) - self.area(all[3]) + stopping);
        prop_assert!(is_near(billed * 3_600.0, scheduled), "{name}.podHours is {billed}");
        Ok(())
    }

    fn instances_add_up(&self, app: &App, places: &[String]) -> TestCaseResult {
        let name = app.name;
        for series in ["desired", "pods", "ready", "pending"] {
            let total = self.of(name, "", series);
            let copies: Vec<&Series> = places.iter().map(|it| self.of(name, it, series)).collect();
            for time in instants(copies.iter().copied().chain([total])) {
                let sum: f64 = copies.iter().map(|copy| copy.at(time)).sum();
                prop_assert!(sum == total.at(time), "{name}.{series} at {time:?}");
            }
        }
        for place in places {
            let (pods, placed) = (self.of(name, place, "pods"), self.of(RULE, place, "placed"));
            for time in instants([pods, placed]) {
                let may_run = placed.at(time) == 1.0;
                prop_assert!(may_run || pods.at(time) == 0.0, "{name}{place} runs at {time:?}");
            }
        }
        Ok(())
    }

    fn work_is_conserved(&self, app: &App, queue: Queue) -> TestCaseResult {
        let name = app.name;
        let totals @ [arrived, served, dropped] =
            ["arrived", "served", "dropped"].map(|score| self.score(name, score));
        let left = self.of(name, "", "backlog").at(Duration::MAX);
        prop_assert!(is_near(arrived, served + dropped + left), "{name}: {totals:?} and {left}");
        prop_assert!(queue.timeout.is_some() || dropped == 0.0, "{name} drops with no timeout");

        let waits = ["waitP50", "waitP95", "waitP99", "waitMax"].map(|it| self.score(name, it));
        let longest = queue.timeout.unwrap_or(self.end.as_secs_f64());
        prop_assert!(waits.is_sorted() && waits[3] <= longest * 1.01, "{name} waits {waits:?}");
        let busy = self.of(name, "", "utilization");
        prop_assert!(busy.changes().all(|(_, share)| share <= 1.0 + 1e-9), "{name}.utilization");

        // A job takes its work before it does it.
        let capacity = queue.per_pod * self.area(self.of(name, "", "ready"));
        let is_possible = app.runs_jobs() || served < capacity || is_near(served, capacity);
        prop_assert!(is_possible, "{name} served {served} of at most {capacity}");
        if let Some(upstream) = self.fluid_upstream(queue) {
            let sent = self.score(upstream, "served") + self.score(upstream, "dropped");
            prop_assert!(is_near(sent, arrived), "{name} got {arrived} of {sent}");
        }
        Ok(())
    }

    /// The upstream workload, if its scores say exactly what it has passed on. What waits at the end
    /// of a warm-up counts as arrived, and single requests reach a fluid a second late.
    fn fluid_upstream(&self, queue: Queue) -> Option<&str> {
        let is_fluid = |name: &&str| !self.scores.contains_key(&format!("{name}.unanswered"));
        queue.upstream.filter(|name| self.warm.is_zero() && is_fluid(name))
    }

    fn requests_are_conserved(&self, app: &App, queue: Queue, keys: Requests) -> TestCaseResult {
        let name = app.name;
        let totals @ [arrived, served, dropped, unanswered, retried, killed, redelivered] =
            ["arrived", "served", "dropped", "unanswered", "retried", "killed", "redelivered"]
                .map(|score| self.score(name, score));
        prop_assert!(arrived == served + dropped + unanswered, "{name}: {totals:?}");
        // Otherwise the pods also hold tries whose clients have gone, and clients wait to try again.
        if keys.client_timeout.is_none() && keys.attempts == 0 {
            let held = ["backlog", "inFlight"].map(|it| self.of(name, "", it).at(Duration::MAX));
            prop_assert!(unanswered == held[0] + held[1], "{name}: {totals:?} and {held:?}");
        }
        prop_assert!(retried <= arrived * f64::from(keys.attempts), "{name}: {totals:?}");
        let is_shared = keys.balance.is_none();
        prop_assert!(redelivered == if is_shared { killed } else { 0.0 }, "{name}: {totals:?}");
        let may_fail = queue.timeout.or(keys.client_timeout).is_some() || !is_shared;
        prop_assert!(may_fail || dropped + retried == 0.0, "{name} fails with no cause");

        for (measure, longest) in [("wait", queue.timeout), ("latency", None)] {
            let times =
                ["P50", "P95", "P99", "Max"].map(|it| self.score(name, &format!("{measure}{it}")));
            let longest = longest.unwrap_or(self.end.as_secs_f64());
            prop_assert!(times.is_sorted() && times[3] <= longest, "{name}.{measure}: {times:?}");
        }
        let busy = self.of(name, "", "utilization");
        prop_assert!(busy.changes().all(|(_, share)| share <= 1.0), "{name}.utilization");
        Ok(())
    }

    fn had_enough_pods(&self, app: &App) -> bool {
        let ready = self.of(app.name, "", "ready");
        let mut counts = ready.changes().map(|(time, _)| ready.at(time.max(self.warm)));
        counts.all(|count| count >= app.expected_ready.into())
    }

    fn pods_fit_on_nodes(&self, group: &Group, tenants: &[&App], place: &str) -> TestCaseResult {
        let sizes = ["tainted", "nodes", "target"].map(|series| self.of(GROUP, place, series));
        let room = ALLOCATABLE[0] - group.overhead[0];
        let pods: Vec<[&Series; 2]> = tenants
            .iter()
            .map(|app| ["pods", "pending"].map(|series| self.of(app.name, place, series)))
            .collect();
        for time in instants(pods.iter().flatten().copied().chain(sizes)) {
            let [tainted, nodes, target] = sizes.map(|series| series.at(time) as u32);
            let sizes = [tainted, nodes, target, group.max_nodes];
            prop_assert!(sizes.is_sorted(), "{GROUP}{place} has {sizes:?} at {time:?}");
            let mut requested = 0;
            for (app, [pods, pending]) in tenants.iter().zip(&pods) {
                let scheduled = (pods.at(time) - pending.at(time)) as u32;
                let fits = scheduled <= nodes * (room / app.requests[0]);
                prop_assert!(fits, "{}{place} has too many pods at {time:?}", app.name);
                requested += scheduled * app.requests[0];
            }
            prop_assert!(requested <= nodes * room, "{place} is overfull at {time:?}");
        }
        Ok(())
    }

    /// An order takes the lock, and the size then stands for a cool-down, unless the pool is gone.
    fn the_lock_holds(&self, group: &Group, place: &str) -> TestCaseResult {
        let [target, locked] = ["target", "locked"].map(|series| self.of(GROUP, place, series));
        for (order, size) in target.changes().skip(1) {
            let before = target.at(order - MILLISECOND);
            let may_be_new_pool = !place.is_empty() && before == 0.0;
            if size < before || may_be_new_pool {
                continue;
            }
            let cooling = order..=order + Duration::from_secs(group.cool_down.into());
            let times = instants([target, locked]);
            let is_there = |time: &&Duration| place.is_empty() || target.at(**time) > 0.0;
            for &time in times.range(cooling).take_while(is_there) {
                prop_assert!(
                    locked.at(time) == 1.0 && target.at(time) == size,
                    "{GROUP}{place} ordered at {order:?}, and moved at {time:?}"
                );
            }
        }
        Ok(())
    }
}
