//! The metric APIs, as one autoscaler in one cluster reaches them.

use std::cell::Cell;

use super::state::WorldState;
use crate::base::{
    AutoscalerInstanceId, Band, GaugeId, Milli, SourceId, Span, Ticks, WorkloadInstanceId,
};
use crate::control::hpa::{Reading, Samples};
use crate::control::keda::{Backends, BuildError, MeasuresQuery, Obstacle, Reply};
use crate::model::gnocchi::Token;
use crate::model::source::{Mode, Query};
use crate::plan::{Component, KedaObject, Plan, Resource, Trigger, Usage};

/// The origin of a request. Within one instant, each gets its own random draws at a flaky source.
#[derive(Clone, Copy)]
pub(super) enum Caller {
    Poll,
    Sync,
}

#[derive(Clone, Copy)]
pub(super) struct Metrics<'a, 'p> {
    pub(super) state: &'a WorldState<'p>,
    pub(super) requester: AutoscalerInstanceId,
    pub(super) caller: Caller,
    /// The time lost in queries that timed out.
    pub(super) waited: &'a Cell<Span>,
}

impl<'a> Metrics<'a, '_> {
    /// The sources as a ScaledObject's triggers reach them, each with its Keystone token.
    pub(super) fn backends(self, object: &'a KedaObject, tokens: &'a mut [Token]) -> impl Backends {
        TriggerSources { metrics: self, object, tokens }
    }

    /// The first of an object's scalers that can't be built now.
    fn build_error(self, object: &KedaObject) -> Option<BuildError> {
        object.triggers.iter().enumerate().find_map(|(trigger, Trigger { source, gauge, .. })| {
            let obstacle = match self.fault((*source)?, *gauge, Request::Build)? {
                Mode::Auth => Obstacle::Keystone,
                Mode::Down if object.spec.triggers[trigger].scaler.connects_when_built() => {
                    Obstacle::Backend
                }
                _ => return None,
            };
            Some(BuildError { trigger, obstacle })
        })
    }

    /// An External or Object metric, through an adapter. An empty reply counts as a failure.
    #[inline(always)]
    pub(super) fn total(self, source: SourceId, gauge: GaugeId) -> Reading {
        self.ask_adapter(source, gauge)
            .map_or(Reading::Unavailable, |total| Reading::Total(Milli::nearest(total)))
    }

    /// A Pods metric, through an adapter.
    pub(super) fn per_pod(self, source: SourceId, gauge: GaugeId) -> Reading {
        self.ask_adapter(source, gauge)
            .map_or(Reading::Unavailable, |total| self.samples(total, Milli::nearest, None, (0, 0)))
    }

    /// CPU or memory, as the metrics server gives it: in whole nanocores or bytes.
    /// `throughput` is the workload's, as a mean since the last sample.
    pub(super) fn usage(
        self,
        resource: Resource,
        usage: &Usage,
        request: Option<Milli>,
        throughput: f64,
    ) -> Reading {
        if self.state.is_down(Component::MetricsServer) {
            return Reading::Unavailable;
        }
        let (pods, now) = (&self.state.instances[self.instance()].pods, self.state.now);
        let (ready, young) =
            (pods.counts().ready, if resource == Resource::Cpu { pods.young(now) } else { 0 });
        let shared = self.load(usage, throughput);
        // The HPA only sums the samples, so some pods' burst can be spread over all that count.
        let bursting = if usage.burst > 0.0 {
            pods.started_within(now, usage.burst_for).saturating_sub(young)
        } else {
            0
        };
        let total = shared
            + f64::from(ready)
                * (usage.base
                    + usage.burst * f64::from(bursting) / f64::from((ready - young).max(1)));
        let (unready, young_unready) = pods.unready(now);
        let young_unready = if resource == Resource::Cpu { young_unready } else { 0 };
        let total = with_idle_pods(total, (ready, young), unready - young_unready, usage.base);
        match resource {
            Resource::Cpu => {
                let millicores = |cores: f64| Milli(((cores * 1e9).round() / 1e6).ceil() as i64);
                self.samples(total, millicores, request, (young, young_unready))
            }
            Resource::Memory => {
                self.samples(total, |bytes| Milli::from_whole(bytes as i64), request, (0, 0))
            }
        }
    }

    /// The part of a resource's use that follows the load, and that this instance's pods share.
    #[inline]
    pub(super) fn load(self, usage: &Usage, throughput: f64) -> f64 {
        let given = usage.total.map_or(0.0, |total| self.state.value(total));
        self.share_of(given + usage.per_work * throughput).max(0.0)
    }

    /// Whether there are pods, and all are ready.
    pub(super) fn are_all_ready(self) -> bool {
        let counts = self.state.instances[self.instance()].pods.counts();
        counts.ready > 0 && counts.ready == counts.pods
    }

    /// Whether every pod uses its base and an equal part of the load, and will until the pods change.
    pub(super) fn is_even(self, usage: &Usage) -> bool {
        let (pods, now) = (&self.state.instances[self.instance()].pods, self.state.now);
        self.are_all_ready()
            && pods.young(now) == 0
            && (usage.burst <= 0.0 || pods.started_within(now, usage.burst_for) == 0)
    }

    /// The value that a source would give this instance now, if no fault hit the query.
    #[inline(always)]
    pub(super) fn healthy_value(self, source: SourceId) -> Option<f64> {
        Some(self.seen_here(source, self.state.reading(source)?))
    }

    /// The leading ticks at which that value is in `band`. The source must read a signal live.
    pub(super) fn ticks_in(self, source: SourceId, band: Band, ticks: Ticks) -> Ticks {
        let signal = self.state.live_signal(source).expect("only a signal is known in advance");
        let Plan { rules, seed, .. } = self.state.plan;
        let count = match rules.len() {
            0 => signal.count_while(ticks, *seed, |total| band.contains(total)),
            _ => signal.count_while(ticks, *seed, |total| band.contains(self.share_of(total))),
        };
        ticks.before(ticks.at(count))
    }

    fn instance(self) -> WorkloadInstanceId {
        self.state.plan.layout.autoscalers[self.requester].instance
    }

    /// This instance's share of `total`. A workload's running instances share its load equally.
    #[inline]
    fn share_of(self, total: f64) -> f64 {
        if self.state.plan.rules.len() == 0 {
            return total;
        }
        total
            / f64::from(
                self.state.running[self.state.plan.layout.instances[self.instance()].workload],
            )
    }

    /// A source's value as this instance sees it. A latency is the same in every cluster.
    #[inline(always)]
    fn seen_here(self, source: SourceId, total: f64) -> f64 {
        let plan = self.state.plan;
        if plan.rules.len() == 0 || plan.sources[source].reads.is_latency() {
            total
        } else {
            self.share_of(total)
        }
    }

    /// The samples of pods that use `total` together. `young` are the ready and the unready pods
    /// whose samples are set aside. A pod that turned unready later still has one, and it counts.
    fn samples(
        self,
        total: f64,
        round: fn(f64) -> Milli,
        request: Option<Milli>,
        (young, young_unready): (u32, u32),
    ) -> Reading {
        let pods = &self.state.instances[self.instance()].pods;
        let (counts, (unready, _)) = (pods.counts(), pods.unready(self.state.now));
        let sampled = counts.ready + unready - young_unready;
        Reading::PerPod(Samples {
            each: round(total / f64::from(sampled.max(1))),
            request,
            good: sampled - young,
            set_aside: young + young_unready + counts.pending,
            missing: counts.pods - counts.ready - unready - counts.pending,
        })
    }

    #[inline(always)]
    fn ask_adapter(self, source: SourceId, gauge: GaugeId) -> Option<f64> {
        if self.state.is_down(Component::MetricsApi) {
            return None;
        }
        match self.reply(source, None, self.fault(source, gauge, Request::First)) {
            Reply::Value(value) => Some(value),
            Reply::Empty | Reply::Error | Reply::Malformed => None,
        }
    }

    #[inline(always)]
    fn fault(self, source: SourceId, gauge: GaugeId, request: Request) -> Option<Mode> {
        let WorldState { plan, now, sources, .. } = self.state;
        sources[source].fault_for(|| Query {
            seed: plan.seed,
            now: *now,
            requester: plan.layout.autoscalers[self.requester].key.and_key(plan.gauges[gauge].key),
            lane: 2 * request as u32 + self.caller as u32,
        })
    }

    #[inline(always)]
    fn reply(
        self,
        source: SourceId,
        measures: Option<MeasuresQuery>,
        fault: Option<Mode>,
    ) -> Reply {
        match (measures, fault) {
            (None, None) => self.healthy_value(source).map_or(Reply::Empty, Reply::Value),
            _ => self.gnocchi_or_faulty_reply(source, measures, fault),
        }
    }

    fn gnocchi_or_faulty_reply(
        self,
        source: SourceId,
        measures: Option<MeasuresQuery>,
        fault: Option<Mode>,
    ) -> Reply {
        let state = self.state;
        let gnocchi = state.sources[source].gnocchi.as_ref().zip(measures);
        let healthy = || match gnocchi {
            Some((_, MeasuresQuery { aggregation: None, .. })) => Reply::Error,
            Some((gnocchi, query)) => gnocchi
                .last_bucket(query, query.start(state.plan.controllers.keda, state.wall_second()))
                .map_or(Reply::Empty, Reply::Value),
            None => state.reading(source).map_or(Reply::Empty, Reply::Value),
        };
        if let Some(Mode::Timeout(after)) = fault {
            self.waited.set(self.waited.get() + after);
        }
        // Gnocchi goes stale in its measures, which it then aggregates as usual.
        let fault = fault.filter(|mode| gnocchi.is_none() || !matches!(mode, Mode::Stale(_)));
        match fault.map_or_else(healthy, |mode| mode.spoil(healthy)) {
            Reply::Value(total) => Reply::Value(self.seen_here(source, total)),
            no_value => no_value,
        }
    }
}

/// The total that gives the right mean over the pods that count, when `idle` unready pods that each
/// use `base` join them. The `young` among the `ready` ones take their share, and don't count.
fn with_idle_pods(total: f64, (ready, young): (u32, u32), idle: u32, base: f64) -> f64 {
    if idle == 0 {
        return total;
    }
    let of_ready = total / f64::from(ready.max(1)) * f64::from(ready - young);
    (of_ready + base * f64::from(idle)) / f64::from(ready - young + idle) * f64::from(ready + idle)
}

#[derive(Clone, Copy)]
enum Request {
    First,
    Retry,
    Build,
}

struct TriggerSources<'a, 'p> {
    metrics: Metrics<'a, 'p>,
    object: &'a KedaObject,
    tokens: &'a mut [Token],
}

impl Backends for TriggerSources<'_, '_> {
    fn connect(&mut self) -> Result<(), BuildError> {
        let (state, error) = (self.metrics.state, self.metrics.build_error(self.object));
        let built = error.map_or(usize::MAX, |error| error.trigger);
        for (trigger, token) in self.object.triggers.iter().zip(&mut *self.tokens).take(built) {
            if let Some(gnocchi) = trigger.source.and_then(|id| state.sources[id].gnocchi.as_ref())
            {
                *token = gnocchi.issue_token(state.now);
            }
        }
        error.map_or(Ok(()), Err)
    }

    #[inline(always)]
    fn query(&mut self, trigger: usize, attempt: u32) -> Reply {
        let Trigger { source, gauge, measures, .. } = self.object.triggers[trigger];
        let (state, source) =
            (self.metrics.state, source.expect("every trigger with a backend is fed"));
        let fault = self.metrics.fault(
            source,
            gauge,
            if attempt == 0 { Request::First } else { Request::Retry },
        );
        if let Some(gnocchi) =
            state.sources[source].gnocchi.as_ref().filter(|_| fault != Some(Mode::Auth))
        {
            gnocchi.renew_if_expired(state.now, &mut self.tokens[trigger]);
        }
        self.metrics.reply(source, measures, fault)
    }
}
