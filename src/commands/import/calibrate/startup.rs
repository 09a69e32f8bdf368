//! The time from a pod's creation until it is ready, and how long a job then runs.

use super::{Basis, Marked};
use crate::base::Span;
use crate::commands::import::history::samples::{STEP, mean, quantile};
use crate::commands::import::history::{Counts, Observed, range};
use crate::diagnostic::{Result, counted};
use crate::document::yaml::{Node, map};
use crate::scaffold::invent::STARTUP;
use crate::telemetry::prometheus::Selector;

const USUAL_JOB: Span = Span::from_seconds(60);
/// The fewest pods whose spread says more than their median does.
const ENOUGH_FOR_A_SPREAD: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Startup {
    pub(crate) median: Span,
    /// The 95th percentile, if it lies well above the median.
    p95: Option<Span>,
}

impl From<Startup> for Node {
    fn from(Startup { median, p95 }: Startup) -> Self {
        p95.map_or(median.into(), |p95| map! {median: median, p95: p95})
    }
}

pub(crate) fn of_pods(observed: &Observed) -> Result<Marked<Startup>> {
    let fixed = |median| Startup { median, p95: None };
    for ready in observed.target.of_pods("kube_pod_status_ready_time") {
        let times = durations(observed, "pod, uid", &ready.renamed("kube_pod_created"), &ready)?;
        if let Some((median, p95)) = quantile(times.clone(), 0.5).zip(quantile(times.clone(), 0.95))
        {
            let is_spread =
                times.len() >= ENOUGH_FOR_A_SPREAD && median >= 1.0 && p95 > 1.25 * median + 1.0;
            let how = format!(
                "from creation to `{}`, for {}",
                ready.name(),
                counted(times.len() as u64, "pod")
            );
            return Ok(Basis::Measured
                .mark(Startup { median: whole(median), p95: is_spread.then(|| whole(p95)) }, how));
        }
    }
    let waits = observed.counts.as_ref().map(waits_for_ready).unwrap_or_default();
    if let Some((counts, seconds)) = observed.counts.as_ref().zip(middle_mean(&waits)) {
        let (rises, scrape) = (counted(waits.len() as u64, "scale-up"), counts.every.max(STEP));
        let how = format!(
            "from the rise of the desired count to that of the ready one, in {rises}, to within {scrape}"
        );
        return Ok(Basis::Measured.mark(fixed(whole(seconds)), how));
    }
    Ok(match observed.target.scaled.pod.probe_delay {
        delay if delay > STARTUP => Basis::Bound
            .mark(fixed(delay), "no pod was seen to start, and its probes wait this long"),
        _ => Basis::Assumed.mark(fixed(STARTUP), "no pod was seen to start"),
    })
}

/// The time for which a job works, once its pod has taken `startup` to get ready.
pub(crate) fn of_jobs(observed: &Observed, startup: Span) -> Result<Marked<Span>> {
    let [start, end] =
        ["status_start_time", "status_completion_time"].map(|it| observed.target.of_jobs(it));
    let times = durations(observed, "job_name", &start, &end)?;
    Ok(match mean(times.iter().copied()) {
        Some(seconds) => {
            let how = format!(
                "the mean time to `{}` of {}, less the start-up",
                end.name(),
                counted(times.len() as u64, "job")
            );
            Basis::Measured.mark(whole((seconds - startup.seconds()).max(1.0)), how)
        }
        None => Basis::Assumed.mark(USUAL_JOB, "no job was seen to complete"),
    })
}

/// The seconds between two times that kube-state-metrics gives, for each thing that began in the
/// imported time. The earliest `end` counts, since a pod that was unready for a while gets a new one.
fn durations(
    observed: &Observed,
    labels: &str,
    start: &Selector,
    end: &Selector,
) -> Result<Vec<f64>> {
    let archive = observed.archive;
    let earliest = |it: &Selector| {
        format!("min by ({labels}) (min_over_time({it}[{}]))", range(archive.length()))
    };
    let query =
        format!("{} - ({} >= {})", earliest(end), earliest(start), archive.grid.start.as_second());
    let times = archive.instant(&query, archive.end())?.into_iter().map(|(_, seconds)| seconds);
    Ok(times.filter(|seconds| (0.0..=archive.length().seconds()).contains(seconds)).collect())
}

/// For each scale-up outside a rollout, the seconds until as many pods were ready.
fn waits_for_ready(counts: &Counts) -> Vec<f64> {
    let Counts { desired, ready: Some(ready), .. } = counts else { return Vec::new() };
    let wait = |row: usize| {
        let (goal, before) = (desired.at(row)?, desired.at(row - 1)?.max(ready.at(row - 1)?));
        let is_waiting = |later: &usize| {
            desired.at(*later) >= Some(goal) && ready.at(*later).is_some_and(|it| it < goal)
        };
        let end = (goal > before).then(|| (row..).find(|later| !is_waiting(later)))??;
        (ready.at(end)? >= goal && counts.rollout_within(row..end + 1).is_none())
            .then(|| STEP.times((end - row) as i64).seconds())
    };
    (1..desired.len()).filter_map(wait).collect()
}

/// The mean without the lowest and highest quarter. A median would be a whole number of scrapes.
fn middle_mean(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    mean(sorted[values.len() / 4..values.len() - values.len() / 4].iter().copied())
}

fn whole(seconds: f64) -> Span {
    Span::from_seconds(seconds.round() as i64)
}
