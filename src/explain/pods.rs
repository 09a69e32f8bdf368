//! What a workload's pods are doing at one instant, apart from being counted by its autoscaler.

use super::snapshot::WorkloadState;
use crate::base::{Time, WorkloadId};
use crate::control::rollout::Update;
use crate::diagnostic::{Setting, counted, grouped, spoken};
use crate::model::serving::requests::WINDOW;
use crate::model::serving::{FlowSeries, Phase};
use crate::plan::{Change, Plan};

/// A note on the rollout that is under way, if one is, with the change that began it.
pub(super) fn rollout(
    plan: &Plan,
    id: WorkloadId,
    at: Time,
    state: WorkloadState,
) -> Option<(String, Option<Setting>)> {
    let release = plan.releases(id, at).last().filter(|_| state.turnover.is_rolling)?;
    let (Change { at: began, location, .. }, desired) = (release.change, state.replicas.desired);
    let rule = match plan.strategy_at(id, at)?.update {
        update @ Update::Rolling(allowances) => format!(
            "Its strategy allows up to {} pods, and takes none away below {} available",
            desired.saturating_add(update.surge(desired)),
            desired - allowances.unavailable(desired)
        ),
        Update::Recreate => "No new pod starts until all the old ones have stopped".to_owned(),
        _ if plan.workloads[id].lifecycle.one_at_a_time => {
            "Its pods are replaced one by one, and none is added or replaced while one is not available".to_owned()
        }
        Update::ByOrdinal { .. } | Update::OnDelete => {
            "Its pods are replaced one by one, from the last".to_owned()
        }
    };
    let fate = if release.is_never_ready { ", which never turns ready" } else { "" };
    let is_autoscaled = plan.autoscalers_of(id).next().is_some();
    let counting = if is_autoscaled { " The HPA counts the pods of all versions." } else { "" };
    let note = format!(
        "It has been rolling out since {began:#}, and has {} of the new version{fate}, of {} in all. {rule}.{counting}",
        counted(state.turnover.updated, "pod"),
        state.replicas.pods
    );
    let (name, value, location) = ("rollout".to_owned(), "true".to_owned(), location.clone());
    Some((note, Some(Setting { name, value, location, is_default: false })))
}

/// A note on the single requests in this `second`.
pub(super) fn requests(second: &Phase) -> String {
    let value = |series| second.line(series).0;
    let [waiting, served] =
        [FlowSeries::Backlog, FlowSeries::InFlight].map(|it| grouped(value(it)));
    let count = |series| grouped((value(series) * WINDOW.seconds()).round());
    let retries = match value(FlowSeries::Retries) {
        0.0 => String::new(),
        _ => format!(", {} of them retries", count(FlowSeries::Retries)),
    };
    let [p50, p95] = [FlowSeries::Latency50, FlowSeries::Latency95].map(|it| spoken(value(it)));
    format!(
        "Requests: {waiting} waiting and {served} in service. In these {}, {} came{retries}, and the latency was {p50} at p50 and {p95} at p95.",
        spoken(WINDOW.seconds()),
        count(FlowSeries::Arrivals)
    )
}
