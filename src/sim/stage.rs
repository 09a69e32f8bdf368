//! Everything that an autoscaler can observe: workloads and metric sources.

use super::event::Timer;
use super::plan::{Input, Plan, Resource, Trigger, WorkloadSeries};
use crate::control::hpa::{Reading, Samples};
use crate::control::keda::{Backends, Reply};
use crate::model::pods::Pods;
use crate::model::source::{Query, Source};
use crate::units::{GaugeId, Milli, SourceId, Table, Time, WorkloadId};

pub(super) struct Stage<'p> {
    pub(super) plan: &'p Plan,
    pub(super) now: Time,
    pub(super) workloads: Table<WorkloadId, Workload>,
    pub(super) sources: Table<SourceId, Source>,
}

pub(super) struct Workload {
    pub(super) pods: Pods,
    pub(super) ready_timer: Timer,
    /// The HPAs that select its pods.
    pub(super) hpas: u32,
    /// Its ScaledObjects whose Fallback condition is true.
    pub(super) fallbacks: u32,
}

/// Who queries a source.
#[derive(Clone, Copy)]
pub(super) enum Asker {
    Poll,
    Hpa,
}

impl<'p> Stage<'p> {
    pub(super) fn new(plan: &'p Plan) -> Self {
        let workloads = plan.workloads.map(|workload| Workload {
            pods: Pods::settled(workload.lifecycle, workload.replicas),
            ready_timer: Timer::default(),
            hpas: 0,
            fallbacks: 0,
        });
        Self { plan, now: Time::START, workloads, sources: plan.sources.map(|_| Source::default()) }
    }

    /// The sources as one ScaledObject's triggers reach them.
    pub(super) fn backends(&self, triggers: &'p [Trigger], asker: Asker) -> impl Backends {
        TriggerSources { stage: self, triggers, asker }
    }

    /// An External or Object metric, through an adapter. No data is a failure like any other.
    pub(super) fn total(&self, source: SourceId, gauge: GaugeId) -> Reading {
        self.adapt(source, gauge)
            .map_or(Reading::Unavailable, |total| Reading::Total(Milli::nearest(total)))
    }

    /// A Pods metric, through an adapter.
    pub(super) fn per_pod(
        &self,
        source: SourceId,
        gauge: GaugeId,
        workload: WorkloadId,
    ) -> Reading {
        self.adapt(source, gauge).map_or(Reading::Unavailable, |total| {
            self.samples(workload, total, Milli::nearest, None, 0)
        })
    }

    /// CPU or memory, as the metrics server gives it: in whole nanocores or bytes.
    pub(super) fn usage(
        &self,
        workload: WorkloadId,
        resource: Resource,
        total: Input,
        request: Option<Milli>,
    ) -> Reading {
        let total = self.value(total).max(0.0);
        match resource {
            Resource::Cpu => {
                let millicores = |cores: f64| Milli(((cores * 1e9).round() / 1e6).ceil() as i64);
                self.samples(
                    workload,
                    total,
                    millicores,
                    request,
                    self.workloads[workload].pods.young(self.now),
                )
            }
            Resource::Memory => {
                self.samples(workload, total, |bytes| Milli::from_whole(bytes as i64), request, 0)
            }
        }
    }

    fn samples(
        &self,
        workload: WorkloadId,
        total: f64,
        round: fn(f64) -> Milli,
        request: Option<Milli>,
        young: u32,
    ) -> Reading {
        let counts = self.workloads[workload].pods.counts();
        Reading::PerPod(Samples {
            each: round(total / f64::from(counts.ready.max(1))),
            request,
            good: counts.ready - young,
            set_aside: young,
            missing: counts.pods - counts.ready,
        })
    }

    fn adapt(&self, source: SourceId, gauge: GaugeId) -> Option<f64> {
        match self.query(source, gauge, Asker::Hpa, 0) {
            Reply::Value(value) => Some(value),
            _ => None,
        }
    }

    fn query(&self, source: SourceId, gauge: GaugeId, asker: Asker, attempt: u32) -> Reply {
        let lane = 2 * attempt + asker as u32;
        let query = Query {
            seed: self.plan.seed,
            now: self.now,
            metric: self.plan.gauges[gauge].key,
            lane,
        };
        self.sources[source].reply(query, || self.value(self.plan.sources[source].reads))
    }

    fn value(&self, input: Input) -> f64 {
        match input {
            Input::Signal(signal) => self.plan.signals[signal].at(self.now),
            Input::Workload(workload, series) => {
                let workload = &self.workloads[workload];
                let counts = workload.pods.counts();
                f64::from(match series {
                    WorkloadSeries::Desired => counts.desired,
                    WorkloadSeries::Ready => counts.ready,
                    WorkloadSeries::Pods => counts.pods,
                    WorkloadSeries::Pending => 0,
                    WorkloadSeries::Fallback => workload.fallbacks.min(1),
                })
            }
        }
    }
}

struct TriggerSources<'a> {
    stage: &'a Stage<'a>,
    triggers: &'a [Trigger],
    asker: Asker,
}

impl Backends for TriggerSources<'_> {
    fn query(&mut self, trigger: usize, attempt: u32) -> Reply {
        let Trigger { source, gauge, .. } = self.triggers[trigger];
        let source = source.expect("every trigger with a backend is fed");
        self.stage.query(source, gauge, self.asker, attempt)
    }
}
