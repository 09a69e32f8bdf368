//! What a poll or a sync that was run in full shows of the next ones.
//!
//! The controllers state the band of values in which they would decide the same, and until when.
//! Here each band is traced back to the value that the world holds. Where that can't be done, as
//! under a formula, the band is the present value alone.

use super::{ReplicaScaler, hpa_inputs, keda_inputs};
use crate::base::{Band, SourceId, Time};
use crate::control::{hpa, keda};
use crate::plan::{KedaObject, MetricRoute, Resource, Usage};
use crate::sim::metrics::Metrics;

/// More than a value loses or gains when it is rounded to thousandths, or to whole bytes.
const ROUNDING: f64 = 0.002;
const ROUNDING_OF_BYTES: f64 = 2.0;

/// The conditions under which the next polls, or the next syncs, repeat the last.
#[derive(Default)]
pub(super) struct Outlook<'p> {
    /// The time from which they may not.
    pub(super) until: Time,
    /// The world's count of changes, which must stay the same.
    pub(super) changes: u64,
    /// The sources whose values must stay in a band.
    pub(super) sources: Vec<(SourceId, Band)>,
    /// Likewise, the use of a resource that the pods share.
    pub(super) loads: Vec<(&'p Usage, Band)>,
}

impl<'p> Outlook<'p> {
    /// Lets no more steps be skipped.
    fn end(&mut self) {
        self.begin(Time::START, self.changes);
    }

    fn begin(&mut self, until: Time, changes: u64) {
        (self.until, self.changes) = (until, changes);
        self.sources.clear();
        self.loads.clear();
    }

    /// Watches a source. `band` gets its present value.
    fn watch(&mut self, metrics: Metrics, source: SourceId, band: impl FnOnce(f64) -> Band) {
        let is_plain = metrics.state.sources[source].answers_plainly();
        match is_plain.then(|| metrics.healthy_value(source)).flatten() {
            Some(value) => self.sources.push((source, band(value).or_only(value))),
            None => self.end(),
        }
    }
}

impl<'p> ReplicaScaler<'p> {
    /// Notes what a poll shows of the next ones.
    pub(super) fn foresee_polls(&mut self, metrics: Metrics, decision: keda::Decision) {
        let (state, until) = (metrics.state, decision.repeats_until());
        let Some(object) = self.generation.keda() else { return };
        if !self.is_settled(metrics) {
            return self.end_outlooks();
        } else if until <= state.now {
            return self.polls.end();
        }
        self.polls.begin(until, state.changes_to(self.instance));
        self.last_poll = decision.reason;
        for (index, trigger) in object.triggers.iter().enumerate() {
            match trigger.source {
                Some(id) => self.polls.watch(metrics, id, |it| object.spec.as_active_as(index, it)),
                None => {
                    self.polls.until = self.cron_until(metrics, object, index, self.polls.until)
                }
            }
        }
    }

    /// Notes what a sync shows of the next ones. `throughput` is the mean that it sampled.
    pub(super) fn foresee_syncs(
        &mut self,
        metrics: Metrics,
        decision: hpa::Decision,
        throughput: f64,
    ) {
        let (state, generation) = (metrics.state, self.generation);
        if !self.is_settled(metrics) {
            return self.end_outlooks();
        }
        let Some(hpa) = &self.hpa else { return };
        let until = hpa.repeats_until(decision);
        if until <= state.now {
            return self.syncs.end();
        }
        self.syncs.begin(until, state.changes_to(self.instance));
        let inputs = hpa_inputs(state, self.instance, generation);
        let ready = f64::from(inputs.replicas.ready);
        for (index, metric) in generation.metrics[..hpa.findings().len()].iter().enumerate() {
            let band = hpa.band(inputs, index);
            match metric.route {
                MetricRoute::Total(id) => {
                    self.syncs.watch(metrics, id, |_| band.narrowed(ROUNDING))
                }
                MetricRoute::PerPod(id) if metrics.are_all_ready() => {
                    self.syncs.watch(metrics, id, |_| band.narrowed(ROUNDING).map(|it| it * ready));
                }
                MetricRoute::Usage { resource, ref usage, .. } if metrics.is_even(usage) => {
                    let margin =
                        if resource == Resource::Cpu { ROUNDING } else { ROUNDING_OF_BYTES };
                    let band = band.narrowed(margin).map(|each| (each - usage.base) * ready);
                    self.syncs.loads.push((usage, band.or_only(metrics.load(usage, throughput))));
                }
                MetricRoute::Keda(asked) => {
                    let object = generation.keda().expect("only a ScaledObject has triggers");
                    for trigger in object.spec.triggers_behind(asked) {
                        let band =
                            |_| band.narrowed(ROUNDING).within(object.spec.passed_on(trigger));
                        match object.triggers[trigger].source {
                            Some(id) => self.syncs.watch(metrics, id, band),
                            None => {
                                self.syncs.until =
                                    self.cron_until(metrics, object, trigger, self.syncs.until);
                            }
                        }
                    }
                }
                MetricRoute::PerPod(_)
                | MetricRoute::Usage { .. }
                | MetricRoute::NoSuchContainer => {
                    self.syncs.end();
                }
            }
        }
    }

    pub(super) fn end_outlooks(&mut self) {
        self.polls.end();
        self.syncs.end();
    }

    /// Whether all its controllers are up, and KEDA only passes values on.
    fn is_settled(&self, metrics: Metrics) -> bool {
        !metrics.state.has_outage()
            && self.generation.keda().is_none_or(|object| self.keda.is_settled(&object.spec))
    }

    /// The earlier of `until` and the time at which a cron trigger may change.
    fn cron_until(
        &self,
        metrics: Metrics,
        object: &KedaObject,
        trigger: usize,
        until: Time,
    ) -> Time {
        let inputs = keda_inputs(metrics.state, self.instance, &object.spec);
        until.min(self.keda.cron_holds_until(inputs, trigger))
    }
}
