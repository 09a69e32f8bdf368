//! Each metric's value at a poll or sync, and how old it was by then.

use super::replicas::in_unit;
use super::snapshot::StepDetail;
use crate::analysis::{MetricReading, Status};
use crate::base::{SourceId, Span, Time};
use crate::diagnostic::{counted, percent, spoken};
use crate::model::scrape::{Gap, Lag};
use crate::model::source::{Mode, SourceFault};
use crate::plan::{Effect, FaultKind, GaugeOrigin, Plan};

pub(crate) struct Reading {
    pub(crate) name: String,
    /// The status code, as in `decisions.jsonl`.
    pub(crate) status: &'static str,
    pub(crate) value: Option<f64>,
    pub(crate) failures: Option<u32>,
    /// The time from the newest sample to the decision, or `None` if nothing was measured.
    pub(crate) age: Option<Span>,
    pub(crate) text: String,
}

pub(super) fn describe(
    plan: &Plan,
    time: Time,
    reading: &MetricReading,
    step: &StepDetail,
) -> Reading {
    let gauge = &plan.gauges[reading.gauge];
    let mut remarks = Vec::new();
    let mut sampled = step.last_poll.filter(|_| reading.cached).unwrap_or(time);
    remarks.extend(reading.cached.then(|| format!("cached by the poll at {sampled:#}")));
    if let GaugeOrigin::Source(id) = gauge.measures {
        let source = &plan.sources[id];
        // Failed scrapes leave the queries to another fault, so both can apply.
        let (of_scrapes, of_queries): (Vec<_>, Vec<_>) =
            faults_on(plan, step, id, sampled).partition(|(_, it)| it.mode == Mode::Unscraped);
        for &(since, SourceFault { mode, share }) in
            of_queries.last().into_iter().chain(of_scrapes.last())
        {
            let verb = if share.is_some() { "is at times" } else { "is" };
            let kind = FaultKind::from(mode);
            remarks.push(format!("`{}` {verb} in mode `{kind}` since {since:#}", source.name));
            if matches!((mode, share), (Mode::Stale(_), None)) {
                sampled = since;
            }
        }
        let gap = step.gaps.get(&reading.gauge).filter(|_| of_queries.is_empty());
        remarks.extend(gap.map(lost_scrapes));
        sampled = gap.and_then(|gap| gap.newest).unwrap_or(newest_sample(plan, id, sampled));
        if reading.status == Status::Read && source.period().is_some() {
            remarks.push(format!("sampled at {sampled:#}"));
            let window = source.lag.map(Lag::averaged_over).filter(|window| *window > Span::ZERO);
            remarks.extend(
                window.map(|window| format!("a mean over the {} before", spoken(window.seconds()))),
            );
            remarks.extend(source.over_time.map(|over_time| over_time.to_string()));
        }
    }
    if matches!(gauge.measures, GaugeOrigin::Usage(..)) && reading.value.is_some() {
        remarks.push("the sum over the pods that count".to_owned());
    }
    let age = (reading.status == Status::Read).then_some(time - sampled);
    let value =
        reading.value.map_or("no value".to_owned(), |value| in_unit(plan, reading.gauge, value));
    let quality = age
        .map_or(reading.status.code().to_owned(), |age| format!("{} old", spoken(age.seconds())));
    let failures = reading.failures.filter(|failures| *failures > 0);
    remarks.extend(failures.map(|failures| format!("{} in a row", counted(failures, "failure"))));
    remarks.insert(0, format!("{value} ({quality})"));
    Reading {
        name: gauge.label.clone(),
        status: reading.status.code(),
        value: reading.value,
        failures: reading.failures,
        age,
        text: remarks.join("; "),
    }
}

fn lost_scrapes(gap: &Gap) -> String {
    let lost = match gap {
        Gap { from, to, .. } if from == to => format!("the scrape at {to:#} was lost"),
        Gap { from, to, .. } => format!("the scrapes from {from:#} to {to:#} were lost"),
    };
    match gap.share_of_rate {
        Some(0.0) => format!("{lost}, and a rate needs two in its window"),
        Some(share @ ..1.0) => format!("{lost}, so the rate reads {} of the truth", percent(share)),
        _ => lost,
    }
}

/// The faults on `source` that had begun by `time`, with their starts, in the order listed.
fn faults_on(
    plan: &Plan,
    step: &StepDetail,
    source: SourceId,
    time: Time,
) -> impl Iterator<Item = (Time, SourceFault)> {
    step.faults.iter().filter_map(move |(id, since)| match &plan.faults[*id].effect {
        Effect::Sources(hit, source_fault) if hit.contains(&source) && *since <= time => {
            Some((*since, *source_fault))
        }
        _ => None,
    })
}

/// The time of the newest sample that a query at `time` sees.
fn newest_sample(plan: &Plan, id: SourceId, time: Time) -> Time {
    let source = &plan.sources[id];
    let Some(period) = source.period() else { return time };
    let phase = plan.phase(&source.name, "sample", period);
    let visible = time - Time::after(source.lag.map_or(Span::ZERO, |lag| lag.delay));
    let samples = (visible + phase).millis().div_euclid(period.millis());
    Time::after(period.times(samples) - phase).max(Time::START)
}
