//! A subject's timeline: what happened to it, in time order and in words.

use serde::Serialize;

use super::job_spells::{self, Spell};
use super::scalings;
use super::subject::Subject;
use crate::analysis::{Change, Decision, Entry, Record, TimedScaling};
use crate::base::{Time, WorkloadId, WorkloadInstanceId};
use crate::control::node::{self, cluster_autoscaler, karpenter};
use crate::control::placement::State;
use crate::control::rollout::Amount;
use crate::diagnostic::{counted, rounded};
use crate::explain;
use crate::plan::{Effect, FaultKind, Plan, PodFault, Release};

#[derive(Serialize)]
pub(super) struct Event {
    time: String,
    /// The kind of event: `fault`, `fallback`, `scaling`, `rollout`, `nodes` or `placement`.
    kind: &'static str,
    what: String,
    why: String,
}

enum Happening<'a> {
    Fault {
        effect: &'a Effect,
        until: Time,
    },
    Fallback(bool),
    Rollout(WorkloadId, Release<'a>),
    /// A workload instance starts with no pod ready.
    ColdStart(WorkloadInstanceId),
    Decision(&'a Decision),
    Jobs(Spell<'a>),
}

/// The first `most` events, and how many more there are.
pub(super) fn of(record: &Record, subject: Subject, most: usize) -> (Vec<Event>, usize) {
    let Record { plan, history, .. } = record;
    let mut happenings = Vec::new();
    for (id, fault) in
        plan.faults.iter().filter(|(_, fault)| !subject.victims(plan, &fault.effect).is_empty())
    {
        happenings.extend(history.faults[id].spells(plan.end).map(|spell| {
            (spell.start, Happening::Fault { effect: &fault.effect, until: spell.end })
        }));
    }
    if let Some(workload) = subject.workload {
        let fallbacks = history.workload(workload).fallback.spells(plan.end);
        let edges = fallbacks.flat_map(|spell| [(spell.start, true), (spell.end, false)]);
        let edges = edges.filter(|(time, _)| *time < plan.end);
        happenings.extend(edges.map(|(time, on)| (time, Happening::Fallback(on))));
        let releases = plan.releases(workload, plan.end.just_before());
        happenings.extend(releases.map(|it| (it.change.at, Happening::Rollout(workload, it))));
    }
    let is_in_spell = |entry: &Entry| matches!(&entry.decision, Decision::Count(count) if job_spells::creates_jobs(plan, count));
    let decisions = notable_decisions(record, subject).filter(|entry| !is_in_spell(entry));
    happenings.extend(decisions.map(|entry| (entry.time, Happening::Decision(&entry.decision))));
    let spells = subject.workload.into_iter().flat_map(|workload| job_spells::of(record, workload));
    happenings.extend(spells.map(|spell| (spell.first.time, Happening::Jobs(spell))));
    for &(time, instance, change) in &record.timings.writes {
        let is_own = Some(plan.layout.instances[instance].workload) == subject.workload
            && plan.layout.instances[instance].cluster.is_some();
        if is_own
            && matches!(change, Change::Created { replicas: 1.. })
            && history.instances[instance].ready.value_at(time) == 0.0
        {
            happenings.push((time, Happening::ColdStart(instance)));
        }
    }
    happenings.sort_by_key(|(time, _)| *time);
    let omitted = happenings.len().saturating_sub(most);
    let describe = |(time, happening): (Time, Happening)| {
        let (kind, what, why) = match happening {
            Happening::Fault { effect, until } => fault(record, subject, effect, until),
            Happening::Fallback(on) => (
                "fallback",
                format!("Fallback {}", if on { "starts" } else { "ends" }),
                format!("The ScaledObject's Fallback condition turns {on}."),
            ),
            Happening::Rollout(workload, release) => rollout(record, workload, release),
            Happening::ColdStart(instance) => cold_start(record, time, instance),
            Happening::Decision(decision) => describe_decision(record, time, decision),
            Happening::Jobs(spell) => {
                let (what, why) = spell.describe(plan, &in_cluster(plan, spell.instance));
                ("scaling", what, why)
            }
        };
        Event { time: time.rounded().to_string(), kind, what, why }
    };
    (happenings.into_iter().take(most).map(describe).collect(), omitted)
}

/// The decisions that changed something for a subject, or tried to.
pub(super) fn notable_decisions<'a>(
    record: &'a Record,
    subject: Subject,
) -> impl Iterator<Item = &'a Entry> {
    let plan = &record.plan;
    record.decisions.iter().filter(move |entry| match &entry.decision {
        Decision::Count(count) => {
            Some(plan.layout.instances[count.instance].workload) == subject.workload
                && count.from != count.to
        }
        Decision::Scan(nodes) => {
            subject.groups.contains(&plan.layout.pools[nodes.pool].group)
                && !(nodes.scan.actions.is_empty() && nodes.scan.actions.obstacle.is_none())
        }
        Decision::Nodes(decision) => {
            subject.groups.contains(&plan.layout.pools[decision.pool].group)
                && is_notable(decision.reason)
        }
        Decision::Placement(reconcile) => {
            Some(reconcile.rule) == subject.rule
                && (reconcile.from != reconcile.to
                    || reconcile.outcome.reset
                    || matches!(reconcile.outcome.state, State::Stuck(_)))
        }
    })
}

/// Whether a node autoscaler has done something, or leaves pods waiting. The end of a deletion
/// goes without saying.
fn is_notable(reason: node::Reason) -> bool {
    use cluster_autoscaler::Reason as Loop;
    use karpenter::Reason as Karpenter;
    match reason {
        node::Reason::ClusterAutoscaler(Loop::NodeRemoved)
        | node::Reason::Karpenter(Karpenter::NodeRemoved) => false,
        node::Reason::ClusterAutoscaler(
            Loop::AtMaximum { .. }
            | Loop::AtTotalLimit { .. }
            | Loop::Unhealthy { .. }
            | Loop::PodsTooLarge { .. },
        )
        | node::Reason::Karpenter(
            Karpenter::AtLimit { .. }
            | Karpenter::PodsTooLarge { .. }
            | Karpenter::DrainBlocked { .. },
        ) => true,
        _ => reason.is_change(),
    }
}

fn fault(
    record: &Record,
    subject: Subject,
    effect: &Effect,
    until: Time,
) -> (&'static str, String, String) {
    let (victims, mode) = (subject.victims(&record.plan, effect).join(", "), effect.kind());
    let until =
        if until < record.plan.end { until.rounded().to_string() } else { "the end".to_owned() };
    let (what, why) = match effect {
        Effect::Sources(..) => {
            let (what, one, many) = match mode {
                FaultKind::Unscraped => (mode.in_words(), "scrape", "scrapes"),
                FaultKind::SourceDown => (mode.in_words(), "query", "queries"),
                _ => ("fails", "query", "queries"),
            };
            let share = effect.share().map_or(format!("every {one}"), |share| {
                format!("{}% of {many}", rounded(share * 100.0))
            });
            (what, format!("Mode `{mode}` for {share}, until {until}."))
        }
        Effect::Outage(_) if subject.has_jobs(&record.plan) => {
            ("is down", format!("No job is created until {until}."))
        }
        Effect::Outage(_) => ("is down", format!("The HPA gets no metrics from it until {until}.")),
        Effect::Cloud(..) => ("has cloud trouble", format!("Mode `{mode}`, until {until}.")),
        Effect::NodeLoss { nodes, notice: Some(notice), .. } => (
            mode.in_words(),
            format!(
                "The cloud takes up to {} after {notice} of notice.",
                counted(*nodes, "spot node")
            ),
        ),
        Effect::NodeLoss { pools, nodes, .. } => {
            let (nodes, is_replaced) = (
                counted(*nodes, "node"),
                pools.iter().all(|it| record.plan.group_of(*it).node_pool().is_none()),
            );
            let fate = if is_replaced {
                format!("The cloud replaces {nodes} unasked")
            } else {
                format!("Up to {nodes} will vanish")
            };
            ("loses nodes", format!("{fate}, and the pods are created again."))
        }
        Effect::ClusterLoss(_) => (
            "is lost",
            format!(
                "It serves nothing until {until}. The placement controller sees that only when it next looks at the rule."
            ),
        ),
        Effect::Pods(_, pod_fault, amount) => {
            let pods = match amount {
                Amount::Pods(count) => format!("Up to {}", counted(*count, "ready pod")),
                Amount::Percent(_) => format!("{amount} of its ready pods"),
            };
            let fate = match pod_fault {
                PodFault::Unready => format!("will take no new work until {until}"),
                PodFault::Kill => "will die with no grace period, and be replaced".to_owned(),
            };
            (mode.in_words(), format!("{pods} {fate}."))
        }
        Effect::Silence(_) => ("is silent", format!("It gives no answer until {until}.")),
    };
    ("fault", format!("{victims} {what}"), why)
}

fn rollout(record: &Record, id: WorkloadId, release: Release) -> (&'static str, String, String) {
    let (plan, pods, start) = (&record.plan, record.history.workload(id), release.change.at);
    let later = plan.releases(id, plan.end).map(|it| it.change.at).find(|at| *at > start);
    let done = match pods.rolling.value_at(start) {
        0.0 => Some(start),
        _ => pods.rolling.changes_within(&(start..later.unwrap_or(plan.end))).next(),
    };
    let during = start..done.or(later).unwrap_or(plan.end);
    let times = std::iter::once(start).chain(pods.ready.changes_within(&during));
    let fewest =
        counted(times.map(|time| pods.ready.value_at(time) as u32).min().unwrap_or(0), "pod");
    let outcome = match (done, later) {
        (Some(done), _) => format!("It takes {}", (done - start).rounded()),
        (None, Some(_)) => "The next rollout finds it unfinished".to_owned(),
        (None, None) => "It does not finish".to_owned(),
    };
    let what = if release.is_never_ready { "A release that never turns ready" } else { "Rollout" };
    ("rollout", what.to_owned(), format!("{outcome}, with as few as {fewest} ready."))
}

fn cold_start(
    record: &Record,
    time: Time,
    instance: WorkloadInstanceId,
) -> (&'static str, String, String) {
    let ready = &record.history.instances[instance].ready;
    let first_ready = ready.changes_within(&(time..record.plan.end)).next();
    let why = first_ready.map_or("No pod of it turns ready.".to_owned(), |first| {
        format!(
            "Its first pod is ready after {}, at {}.",
            (first - time).rounded(),
            first.rounded()
        )
    });
    ("scaling", format!("{} starts cold", record.plan.layout.instances[instance].name), why)
}

/// Describes a decision: the kind of event, what happened, and why.
pub(super) fn describe_decision(
    record: &Record,
    time: Time,
    decision: &Decision,
) -> (&'static str, String, String) {
    let plan = &record.plan;
    let why = explain::reason(plan, decision).1;
    match decision {
        Decision::Count(count) => {
            let cluster = in_cluster(plan, count.instance);
            let all = &record.timings.scalings;
            let mut of_instant = all[all.partition_point(|timed| timed.scaling.began < time)..]
                .iter()
                .take_while(|timed| timed.scaling.began == time);
            let is_same_scaling = |timed: &&TimedScaling| {
                (timed.instance, timed.scaling.from, timed.scaling.to)
                    == (count.instance, count.from, count.to)
            };
            let timing = of_instant
                .find(is_same_scaling)
                .and_then(|timed| scalings::how_it_went(record, timed));
            let has_jobs =
                plan.workloads[plan.layout.instances[count.instance].workload].task.is_some();
            let noun = if has_jobs { "job" } else { "replica" };
            let what = format!("{} → {}{cluster}", count.from, counted(count.to, noun));
            ("scaling", what, timing.into_iter().fold(why, |why, timing| format!("{why} {timing}")))
        }
        Decision::Scan(nodes) => {
            let actions = explain::actions(&nodes.scan.actions);
            let what = if actions.is_empty() { "is blocked" } else { &actions };
            ("nodes", format!("{} {what}", plan.layout.pools[nodes.pool].name), why)
        }
        Decision::Nodes(decision) => {
            let what = explain::node_words(plan, decision).what;
            ("nodes", format!("{} {what}", plan.layout.pools[decision.pool].name), why)
        }
        Decision::Placement(reconcile) => {
            let what = match explain::cluster_names(plan, &reconcile.to)[..] {
                _ if reconcile.from == reconcile.to => {
                    if reconcile.outcome.reset { "looks" } else { "is stuck" }.to_owned()
                }
                [] => "places nowhere".to_owned(),
                ref names => format!("places on {}", names.join(", ")),
            };
            ("placement", format!("{} {what}", plan.rules[reconcile.rule].name), why)
        }
    }
}

/// A suffix such as " in eu-west", which is empty for a workload that no rule places.
fn in_cluster(plan: &Plan, instance: WorkloadInstanceId) -> String {
    let cluster = plan.layout.instances[instance].cluster;
    cluster.map_or(String::new(), |id| format!(" in {}", plan.fleet.clusters[id]))
}
