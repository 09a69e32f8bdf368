//! The metrics that an autoscaler read at one poll or sync, in one form for KEDA and the HPA.

use crate::base::{GaugeId, Milli, Time};
use crate::control::hpa::{self, Failure, Proposal, Reading, Target};
use crate::control::keda::{self, Answer, Obstacle, Reply};
use crate::model::scrape::Gap;
use crate::plan::{GaugeOrigin, Plan};
use crate::sim::Step;

#[derive(Clone, Copy, Debug)]
pub(crate) struct MetricReading {
    pub(crate) gauge: GaugeId,
    pub(crate) status: Status,
    /// The value. For a metric with a sample from each pod, it is their total.
    pub(crate) value: Option<f64>,
    /// The failures in a row, for a trigger whose failures KEDA counts.
    pub(crate) failures: Option<u32>,
    /// Whether the value came from the last poll, by `useCachedMetrics`.
    pub(crate) cached: bool,
    /// The target and the count that it led to, if the HPA held the value against one.
    pub(crate) judged: Option<(Target, Proposal)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Read,
    /// The reply had no data, and the scaler put a value in its place.
    Empty,
    /// Fallback chose the value, to ask for `replicas`.
    Faked {
        replicas: u32,
    },
    /// Fallback gave the formula nil for it.
    Nil,
    Failed(Cause),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Query,
    /// KEDA could not build the scaler.
    Unbuilt(Obstacle),
    NoData,
    NoGoodPod,
    NoRequest,
}

impl MetricReading {
    /// What the reading lacks for lost scrapes. `step` is the one that made it, at `now`.
    pub(crate) fn gap(&self, plan: &Plan, step: &Step, now: Time) -> Option<Gap> {
        let GaugeOrigin::Source(source) = plan.gauges[self.gauge].measures else { return None };
        // A summary over time rests on more than the latest window.
        let is_latest = !self.cached && plan.sources[source].over_time.is_none();
        step.sources[source].scrapes.as_ref().filter(|_| is_latest)?.gap(now)
    }
}

impl Status {
    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::Read => "ok",
            Self::Empty => "empty",
            Self::Faked { .. } => "fallback",
            Self::Nil => "nil",
            Self::Failed(Cause::Query) => "failed",
            Self::Failed(Cause::Unbuilt(_)) => "no-scaler",
            Self::Failed(Cause::NoData) => "no-data",
            Self::Failed(Cause::NoGoodPod) => "no-ready-pod",
            Self::Failed(Cause::NoRequest) => "no-request",
        }
    }
}

/// Fills `readings` with KEDA's triggers, then its formula, then the HPA's other metrics.
pub(crate) fn collect(step: &Step, readings: &mut Vec<MetricReading>) {
    readings.clear();
    if let Some(object) = step.generation.keda() {
        let is_counted = object.spec.threshold().is_some();
        for (trigger, finding) in object.triggers.iter().zip(step.triggers) {
            readings.push(of_trigger(trigger.gauge, finding, is_counted));
        }
        if let Some((gauge, answer)) = object.composite.zip(step.composite) {
            readings.push(of_answer(gauge, answer));
        }
    }
    for (metric, finding) in step.generation.metrics.iter().zip(step.metrics) {
        let judged = finding.proposal.ok().map(|proposal| (metric.target, proposal));
        match readings.iter_mut().find(|reading| reading.gauge == metric.gauge) {
            Some(from_keda) => from_keda.judged = judged,
            None => readings.push(MetricReading { judged, ..of_metric(metric.gauge, finding) }),
        }
    }
}

fn of_answer(gauge: GaugeId, answer: Answer) -> MetricReading {
    let status = match answer {
        Answer::Value(_) => Status::Read,
        Answer::Faked { replicas, .. } => Status::Faked { replicas },
        Answer::Nil => Status::Nil,
        Answer::NoMetric => Status::Failed(Cause::NoData),
        Answer::Unbuilt(obstacle) => Status::Failed(Cause::Unbuilt(obstacle)),
        Answer::Failed => Status::Failed(Cause::Query),
    };
    let value = answer.value().filter(|_| answer != Answer::Nil).map(Milli::as_f64);
    MetricReading { gauge, status, value, failures: None, cached: false, judged: None }
}

fn of_trigger(gauge: GaugeId, finding: &keda::TriggerResult, is_counted: bool) -> MetricReading {
    let plain = of_answer(gauge, finding.answer);
    let status = match (plain.status, finding.reply) {
        (Status::Read, Some(Reply::Empty)) => Status::Empty,
        (status, _) => status,
    };
    let failures = is_counted.then_some(finding.failures);
    MetricReading { status, failures, cached: finding.reply.is_none(), ..plain }
}

fn of_metric(gauge: GaugeId, finding: &hpa::MetricResult) -> MetricReading {
    let status = match finding.proposal {
        Ok(_) => Status::Read,
        Err(Failure::Unavailable) => Status::Failed(Cause::Query),
        Err(Failure::NoGoodPod) => Status::Failed(Cause::NoGoodPod),
        Err(Failure::NoRequest) => Status::Failed(Cause::NoRequest),
    };
    let value = match finding.reading {
        Reading::Total(total) => Some(total),
        Reading::PerPod(samples) => Some(Milli(samples.each.0.saturating_mul(samples.good.into()))),
        Reading::Unavailable => None,
    };
    let value = value.filter(|_| status == Status::Read).map(Milli::as_f64);
    MetricReading { gauge, status, value, failures: None, cached: false, judged: None }
}
