//! A run's incidents in words.

use std::ops::Range;

use serde::Serialize;

use super::subject::Subject;
use crate::advice::{Cause, Harm, Incident, Limit, Review, Reviewed};
use crate::analysis::{Record, scores};
use crate::base::{FaultId, Time};
use crate::diagnostic::{Tried, counted, grouped, listed, percent, spoken, times};
use crate::plan::{FaultKind, Plan, Score, ServingScore, Workload};

/// The most faults that a cause names.
const FAULTS: usize = 3;

/// One incident, as the terminal, the pages and `summary.json` give it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Described<'a> {
    pub(super) workload: &'a str,
    /// The start and the end, in seconds from the start of the run.
    from: f64,
    to: f64,
    dropped: Option<f64>,
    dropped_share: Option<f64>,
    longest_wait: Option<f64>,
    missing_pods: Option<f64>,
    killed: Option<f64>,
    retried: Option<f64>,
    pub(super) harm: String,
    pub(super) when: String,
    pub(super) cause: String,
    pub(super) fix: &'a str,
    pub(super) tried: Option<&'a Tried>,
}

/// The listed incidents, worst first.
pub(super) fn all(review: &Review) -> Vec<Described<'_>> {
    review.incidents.iter().map(|each| describe(&review.record, each)).collect()
}

/// The sentence that leads every report of a run that had an incident.
pub(super) fn headline(review: &Review) -> Option<String> {
    let (record, worst) = (&review.record, &review.incidents.first()?.incident);
    let (plan, count) = (&record.plan, (review.incidents.len() + review.unlisted) as u64);
    let mut text = harm(plan, worst);
    if count > 1 {
        text += &format!(". That is the worst of {}", counted(count, "incident"));
    }
    if let Harm::Dropped { work, .. } = worst.harm {
        let score =
            |score| scores::value(plan, &record.history, Score::Serving(worst.workload, score));
        let (all, share) = (score(ServingScore::Dropped), score(ServingScore::DroppedShare));
        if all.round() > work.round() {
            text +=
                &format!(", and in all it dropped {}, {}", grouped(all.round()), percent(share));
        }
    }
    Some(text)
}

/// The line that counts the incidents beyond the first `shown`, if there are any.
pub(super) fn rest(review: &Review, shown: usize) -> Option<String> {
    let rest = (review.incidents.len() + review.unlisted).saturating_sub(shown) as u64;
    (rest > 0).then(|| format!("And {}.", counted(rest, "lesser incident")))
}

fn describe<'a>(record: &'a Record, reviewed: &'a Reviewed) -> Described<'a> {
    let (plan, Reviewed { incident, cause, fix, tried }) = (&record.plan, reviewed);
    let (mut dropped, mut dropped_share, mut longest_wait, mut missing_pods) = Default::default();
    match incident.harm {
        Harm::Dropped { work, share, .. } => (dropped, dropped_share) = (Some(work), Some(share)),
        Harm::Waited { longest } => longest_wait = Some(longest),
        Harm::Short { most, .. } => missing_pods = Some(most),
        Harm::Killed { .. } | Harm::Retried { .. } => {}
    }
    let clock = incident.during.start.rounded().as_date(plan.start);
    Described {
        workload: &plan.workloads[incident.workload].name,
        from: incident.during.start.seconds(),
        to: incident.during.end.seconds(),
        dropped,
        dropped_share,
        longest_wait,
        missing_pods,
        killed: Some(incident.killed.round()).filter(|killed| *killed > 0.0),
        retried: incident.retried.map(f64::round),
        harm: harm(plan, incident),
        when: format!("{} (it began at {clock} UTC)", stretch(plan, &incident.during)),
        cause: explained(plan, incident, cause) + &storm(record, incident).unwrap_or_default(),
        fix,
        tried: tried.as_ref(),
    }
}

fn harm(plan: &Plan, Incident { workload, during, harm, retried, .. }: &Incident) -> String {
    let (workload, length) = (&plan.workloads[*workload], (during.end - during.start).seconds());
    let name = &workload.name;
    match *harm {
        Harm::Dropped { work, share, seconds } => {
            let work = counted(work.round() as u64, workload.unit_of_work());
            let storm = if retried.is_some() { " of a retry storm" } else { "" };
            format!("{name} dropped {work}, {}, in {}{storm}", percent(share), spoken(seconds))
        }
        Harm::Killed { work } => {
            let (unit, often) = (workload.unit_of_work(), times(work.round() as u64));
            format!("{name} had to start a {unit} again {often}, because its pod was killed")
        }
        Harm::Retried { tries } => {
            let tries = grouped(tries.round());
            format!("{name} got {tries} more tries in a retry storm of {}", spoken(length))
        }
        Harm::Waited { longest } => format!(
            "{name} kept work waiting for up to {}, and was behind for {}",
            spoken(longest),
            spoken(length.max(longest))
        ),
        Harm::Short { most, .. } => {
            format!("{name} was up to {} short for {}", counted(most as u64, "pod"), spoken(length))
        }
    }
}

fn explained(plan: &Plan, incident: &Incident, cause: &Cause) -> String {
    let workload = &plan.workloads[incident.workload];
    let subject = Subject::of_workload(plan, incident.workload);
    let mut faults: Vec<String> =
        cause.faults.iter().filter_map(|(id, during)| fault(plan, subject, *id, during)).collect();
    if faults.len() > FAULTS {
        let more = counted((faults.len() - FAULTS) as u64, "more fault");
        faults.splice(FAULTS.., [format!("{more} came")]);
    }
    let mut text = if faults.is_empty() { String::new() } else { listed(&faults) + ". " };
    let reason = reason(cause.limit, workload);
    let needed = match workload.serves {
        Some(_) => "its load needed",
        None => "it should have had",
    };
    text += &match (cause.worst, cause.limit) {
        (Some(worst), _) => format!(
            "At {}, {} had {} where {needed} {}: {reason}.",
            worst.time.rounded(),
            workload.name,
            counted(worst.ready, "ready pod"),
            grouped(worst.needed.into())
        ),
        (None, Limit::GracePeriod | Limit::LostPods) => {
            format!("The work was lost because {reason}.")
        }
        (None, _) => format!("It had pods enough, but {reason}."),
    };
    text
}

/// What the clients added to an incident, if it was a retry storm.
fn storm(record: &Record, incident: &Incident) -> Option<String> {
    let tries = incident.retried?;
    let mut text = format!(" Its clients then sent {} more tries.", grouped(tries.round()));
    let abandoned = record.history.queue_stats[&incident.workload].requests.as_ref()?.abandoned;
    // A few come with any timeout, and explain nothing.
    if abandoned as f64 >= tries / 10.0 {
        let abandoned = grouped(abandoned as f64);
        text +=
            &format!(" Over the run, the pods finished {abandoned} whose clients had given up.");
    }
    Some(text)
}

fn reason(limit: Limit, workload: &Workload) -> &'static str {
    match limit {
        Limit::LostCluster => "it was placed on a cluster that was lost",
        Limit::NoNode => "the rest were waiting for a node",
        Limit::Evicted => "the rest had been evicted, and their successors were not yet ready",
        Limit::Unready => "the rest were running, but unready",
        Limit::Rollout => "a rollout was replacing the rest",
        Limit::StuckRelease => "the rest were of a release that never turned ready",
        Limit::Surge => "the HPA counted a rollout's starting pods as idle, and asked for no more",
        Limit::Chance => {
            "only on average: by chance, more requests came at once than they had slots for"
        }
        Limit::Impatience => "requests took longer to serve than their clients wait",
        Limit::GracePeriod => "busy pods were deleted, and their grace period ended first",
        Limit::LostPods => "pods died with no grace period",
        Limit::Starting => "the rest were still starting",
        Limit::Partitions => "no more pods than partitions get work",
        Limit::Maximum => "it was at its maximum",
        Limit::Fallback => "the fallback set the count",
        Limit::Unscaled => "no autoscaler was acting on it",
        Limit::EmptyReplies => "replies with no data were taken for no load",
        Limit::NoMetric => "its metric was failing, so nothing added pods",
        Limit::AtZero => "no poll had yet found a trigger active",
        Limit::ScaleUpRules => "the HPA's rules for scaling up held it back",
        Limit::Target if workload.task.is_some() => "KEDA's latest poll had started no more jobs",
        Limit::Target => "its metrics, as last read, asked for no more",
        Limit::Delay if workload.task.is_some() => "work waits for a poll and for its job to start",
        Limit::Delay => "they were paused by a resize, or busy with older work",
    }
}

/// A clause on one fault, unless it hits nothing that the subject depends on.
fn fault(plan: &Plan, subject: Subject, id: FaultId, during: &Range<Time>) -> Option<String> {
    let effect = &plan.faults[id].effect;
    let victims: Vec<String> =
        subject.victims(plan, effect).iter().map(|name| format!("`{name}`")).collect();
    let what = match effect.kind() {
        FaultKind::Error => "failed",
        FaultKind::Empty => "had no data",
        FaultKind::Malformed => "sent malformed replies",
        FaultKind::Auth => "was cut off from Keystone",
        FaultKind::Timeout => "timed out",
        FaultKind::Stale => "repeated an old value",
        FaultKind::Partial => "reported only part of the load",
        FaultKind::Spike => "reported a false spike",
        FaultKind::ApiError => "got errors from the cloud",
        FaultKind::NoCapacity => "got no nodes from the cloud",
        FaultKind::OutOfStock => "found the cloud out of stock",
        FaultKind::SpotInterruption if (during.end - during.start).seconds() > 1.0 => {
            "had spot nodes taken back"
        }
        FaultKind::SpotInterruption => {
            let at = during.start.rounded();
            return (!victims.is_empty())
                .then(|| format!("{} was given notice for spot nodes at {at}", listed(&victims)));
        }
        FaultKind::Kill if (during.end - during.start).seconds() > 1.0 => "lost pods",
        kind @ (FaultKind::NodeLoss | FaultKind::Kill) => {
            let things = if kind == FaultKind::Kill { "pods" } else { "nodes" };
            return (!victims.is_empty()).then(|| {
                format!("{} lost {things} at {}", listed(&victims), during.start.rounded())
            });
        }
        FaultKind::Unready => "had unready pods",
        FaultKind::Rollout | FaultKind::NeverReady => "was rolled out",
        FaultKind::ClusterLost => "went away",
        FaultKind::AdvisorSilent => "gave no answer",
        FaultKind::Unscraped => "failed its scrapes",
        FaultKind::SourceDown | FaultKind::ControllerDown => "went down",
    };
    (!victims.is_empty()).then(|| format!("{} {what} {}", listed(&victims), stretch(plan, during)))
}

fn stretch(plan: &Plan, during: &Range<Time>) -> String {
    let end =
        if during.end < plan.end { during.end.rounded().to_string() } else { "the end".into() };
    format!("from {} to {end}", during.start.rounded())
}
