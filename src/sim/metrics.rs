//! The metric APIs, as one autoscaler in one cluster reaches them.

use super::plan::{Input, Resource, Trigger};
use super::stage::Stage;
use crate::control::hpa::{Reading, Samples};
use crate::control::keda::{Backends, MeasuresQuery, Reply};
use crate::model::gnocchi::Token;
use crate::model::source::{Mode, Query};
use crate::units::{CopyId, GaugeId, LoopId, Milli, SourceId};

/// What a request is for. Within one instant, each has its own luck with a flaky source.
#[derive(Clone, Copy)]
pub(super) enum Errand {
    Poll,
    Sync,
}

#[derive(Clone, Copy)]
pub(super) struct Metrics<'a> {
    pub(super) stage: &'a Stage<'a>,
    pub(super) asker: LoopId,
    pub(super) errand: Errand,
}

impl<'a> Metrics<'a> {
    /// The sources as a ScaledObject's triggers reach them, each with its Keystone token.
    pub(super) fn backends(
        self,
        triggers: &'a [Trigger],
        tokens: &'a mut [Token],
    ) -> impl Backends {
        TriggerSources { metrics: self, triggers, tokens }
    }

    /// An External or Object metric, through an adapter. No data is a failure like any other.
    pub(super) fn total(self, source: SourceId, gauge: GaugeId) -> Reading {
        self.adapt(source, gauge)
            .map_or(Reading::Unavailable, |total| Reading::Total(Milli::nearest(total)))
    }

    /// A Pods metric, through an adapter.
    pub(super) fn per_pod(self, source: SourceId, gauge: GaugeId) -> Reading {
        self.adapt(source, gauge)
            .map_or(Reading::Unavailable, |total| self.samples(total, Milli::nearest, None, 0))
    }

    /// CPU or memory, as the metrics server gives it: in whole nanocores or bytes.
    pub(super) fn usage(self, resource: Resource, total: Input, request: Option<Milli>) -> Reading {
        let total = self.share_of(self.stage.value(total)).max(0.0);
        match resource {
            Resource::Cpu => {
                let millicores = |cores: f64| Milli(((cores * 1e9).round() / 1e6).ceil() as i64);
                self.samples(
                    total,
                    millicores,
                    request,
                    self.stage.copies[self.copy()].pods.young(self.stage.now),
                )
            }
            Resource::Memory => {
                self.samples(total, |bytes| Milli::from_whole(bytes as i64), request, 0)
            }
        }
    }

    fn copy(self) -> CopyId {
        self.stage.plan.layout.loops[self.asker].copy
    }

    /// The running copies of a workload share its load equally.
    fn share_of(self, total: f64) -> f64 {
        total / f64::from(self.stage.running[self.stage.plan.layout.copies[self.copy()].workload])
    }

    fn samples(
        self,
        total: f64,
        round: fn(f64) -> Milli,
        request: Option<Milli>,
        young: u32,
    ) -> Reading {
        let counts = self.stage.copies[self.copy()].pods.counts();
        Reading::PerPod(Samples {
            each: round(total / f64::from(counts.ready.max(1))),
            request,
            good: counts.ready - young,
            set_aside: young + counts.pending,
            missing: counts.pods - counts.ready - counts.pending,
        })
    }

    fn adapt(self, source: SourceId, gauge: GaugeId) -> Option<f64> {
        self.fault(source, gauge, Request::First)
            .is_none()
            .then(|| self.true_value(source, None))
            .flatten()
    }

    fn fault(self, source: SourceId, gauge: GaugeId, request: Request) -> Option<Mode> {
        let Stage { plan, now, sources, .. } = self.stage;
        sources[source].fault_for(|| Query {
            seed: plan.seed,
            now: *now,
            asker: plan.layout.loops[self.asker].key.and_key(plan.gauges[gauge].key),
            lane: 2 * request as u32 + self.errand as u32,
        })
    }

    /// `None` when Gnocchi has no bucket to give.
    fn true_value(self, source: SourceId, measures: Option<MeasuresQuery>) -> Option<f64> {
        let stage = self.stage;
        let total = match stage.sources[source].gnocchi.as_ref().zip(measures) {
            Some((gnocchi, query)) => gnocchi.last_bucket(
                query,
                query.start(stage.plan.controllers.keda, stage.wall_second()),
            )?,
            None => stage.value(stage.plan.sources[source].reads),
        };
        Some(self.share_of(total))
    }
}

#[derive(Clone, Copy)]
enum Request {
    First,
    Retry,
    Login,
}

struct TriggerSources<'a> {
    metrics: Metrics<'a>,
    triggers: &'a [Trigger],
    tokens: &'a mut [Token],
}

impl Backends for TriggerSources<'_> {
    fn connect(&mut self) -> bool {
        let stage = self.metrics.stage;
        for (trigger, token) in self.triggers.iter().zip(self.tokens.iter_mut()) {
            let Some((source, gnocchi)) = trigger
                .source
                .and_then(|source| Some((source, stage.sources[source].gnocchi.as_ref()?)))
            else {
                continue;
            };
            if self.metrics.fault(source, trigger.gauge, Request::Login) == Some(Mode::Auth) {
                return false;
            }
            *token = gnocchi.issue_token(stage.now);
        }
        true
    }

    fn query(&mut self, trigger: usize, attempt: u32) -> Reply {
        let Trigger { source, gauge, measures, .. } = self.triggers[trigger];
        let (stage, source) =
            (self.metrics.stage, source.expect("every trigger with a backend is fed"));
        let fault = self.metrics.fault(
            source,
            gauge,
            if attempt == 0 { Request::First } else { Request::Retry },
        );
        if let Some(gnocchi) =
            stage.sources[source].gnocchi.as_ref().filter(|_| fault != Some(Mode::Auth))
        {
            gnocchi.renew_if_expired(stage.now, &mut self.tokens[trigger]);
            if measures.is_some_and(|query| query.aggregation.is_none()) {
                return Reply::Error;
            }
        }
        fault.map_or_else(
            || self.metrics.true_value(source, measures).map_or(Reply::Empty, Reply::Value),
            Mode::reply,
        )
    }
}
