//! A running HPA, alone or under a ScaledObject, and how it reads the world's state.

mod outlook;
mod skipping;

use std::cell::Cell;

use super::event::{Event, EventQueue, Timer};
use super::metrics::{Caller, Metrics};
use super::observation::{ScaleDecision, Step};
use super::state::WorldState;
use crate::base::{AutoscalerInstanceId, Span, Time, WorkloadInstanceId};
use crate::control::hpa::{self, Hpa, Reading};
use crate::control::keda::{self, Keda};
use crate::model::gnocchi::Token;
use crate::model::serving::FlowSeries;
use crate::plan::{Component, Generation, Metric, MetricRoute, SeriesRef};
use outlook::Outlook;

/// The memory and timers of one HPA, and of the KEDA scale loop that goes with it, if any.
pub(super) struct ReplicaScaler<'p> {
    id: AutoscalerInstanceId,
    instance: WorkloadInstanceId,
    generation: &'p Generation,
    keda: Keda,
    /// A Keystone token for each trigger. Only triggers that query Gnocchi use theirs.
    tokens: Vec<Token>,
    /// The HPA, or `None` while paused. Pausing deletes it, and its history with it.
    hpa: Option<Hpa>,
    poll_timer: Timer,
    sync_timer: Timer,
    is_new: bool,
    /// The time of the metrics server's last sample, and the work that had been served by then.
    sampled: Option<(Time, f64)>,
    /// The conditions under which the next polls may be skipped. The fields below serve that too.
    polls: Outlook<'p>,
    syncs: Outlook<'p>,
    /// The reason of the last poll that was run in full.
    last_poll: keda::Reason,
    reads_only_signals: bool,
    /// The time that the last look ahead skipped.
    last_skip: Span,
}

impl<'p> ReplicaScaler<'p> {
    /// A scaler that does nothing until it is first reconciled.
    pub(super) fn new(
        id: AutoscalerInstanceId,
        instance: WorkloadInstanceId,
        generation: &'p Generation,
        now: Time,
    ) -> Self {
        let (poll_timer, sync_timer) = Default::default();
        Self {
            id,
            instance,
            generation,
            keda: Keda::created_at(now),
            tokens: Vec::new(),
            hpa: None,
            poll_timer,
            sync_timer,
            is_new: true,
            sampled: None,
            polls: Outlook::default(),
            syncs: Outlook::default(),
            last_poll: keda::Reason::Inactive,
            reads_only_signals: false,
            last_skip: Span::ZERO,
        }
    }

    pub(super) fn is_falling_back(&self) -> bool {
        self.keda.is_falling_back()
    }

    /// Applies a generation. Returns the count that a pause asks for.
    pub(super) fn reconcile(
        &mut self,
        generation: &'p Generation,
        state: &mut WorldState,
        events: &mut EventQueue,
    ) -> Option<u32> {
        self.generation = generation;
        self.end_outlooks();
        self.reads_only_signals = self.can_look_ahead(state);
        state.instances[self.instance].changes += 1;
        let (plan, name, is_new) = (
            state.plan,
            &state.plan.layout.autoscalers[self.id].name,
            std::mem::take(&mut self.is_new),
        );
        let phase =
            |timer, period| if is_new { plan.phase(name, timer, period) } else { Span::ZERO };
        let scaled_object = generation.keda();
        let hpas = &mut state.instances[self.instance].hpas;
        if generation.is_paused() {
            *hpas -= u32::from(self.hpa.take().is_some());
            self.poll_timer.cancel();
            self.sync_timer.cancel();
            return scaled_object?.spec.annotations.paused_replicas;
        }
        let is_new_hpa = self.hpa.is_none();
        if is_new_hpa {
            *hpas += 1;
            (self.hpa, self.sampled) = (Some(Hpa::default()), None);
            let period = plan.controllers.hpa.sync_period;
            self.sync_timer.set(
                events,
                state.now + (period - phase("sync", period)),
                Event::Sync(self.id),
            );
        }
        if let Some(object) = scaled_object.filter(|object| is_new_hpa || object.is_new_generation)
        {
            self.restart_keda(
                state.now + phase("poll", object.spec.polling_interval),
                is_new_hpa,
                events,
            );
        }
        None
    }

    /// Starts KEDA's scale loop anew, unless there is none.
    pub(super) fn restart_keda(
        &mut self,
        first_poll: Time,
        with_new_hpa: bool,
        events: &mut EventQueue,
    ) {
        if let Some(object) = self.generation.keda().filter(|_| self.hpa.is_some()) {
            self.keda.restart(&object.spec, with_new_hpa);
            self.tokens = vec![Token::default(); object.triggers.len()];
            self.poll_timer.set(events, first_poll, Event::Poll(self.id));
        }
    }

    /// Whether a poll or a sync is due, and has not been cancelled or moved since it was scheduled.
    #[inline(always)]
    pub(super) fn is_due(&self, caller: Caller, now: Time) -> bool {
        match caller {
            Caller::Poll => self.poll_timer.is_due(now),
            Caller::Sync => self.sync_timer.is_due(now),
        }
    }

    /// Runs the poll that is due, unless KEDA is down. If it `foresees`, later ones may be skipped.
    #[inline(always)]
    pub(super) fn poll<'a>(
        &'a mut self,
        state: &'a WorldState,
        events: &mut EventQueue,
        foresees: bool,
    ) -> Option<Step<'a>> {
        self.poll_timer.cancel();
        let object = self.generation.keda().filter(|_| !state.is_down(Component::Keda))?;
        let (inputs, waited) = (keda_inputs(state, self.instance, &object.spec), Cell::default());
        let metrics = Metrics { state, requester: self.id, caller: Caller::Poll, waited: &waited };
        let decision = self.keda.poll(inputs, &mut metrics.backends(object, &mut self.tokens));
        if foresees {
            self.foresee_polls(metrics, decision);
        }
        // The interval runs during the poll.
        self.poll_timer.set(
            events,
            state.now + object.spec.polling_interval.max(waited.get()),
            Event::Poll(self.id),
        );
        Some(Step {
            by: self.id,
            generation: self.generation,
            replicas: inputs.replicas,
            decision: ScaleDecision::Poll(decision),
            metrics: &[],
            triggers: self.keda.findings(),
            composite: self.keda.composite(),
            is_keda_unreachable: false,
            hpa: None,
            sources: &state.sources,
        })
    }

    /// Runs the sync that is due. If it `foresees`, later ones may be skipped.
    #[inline(always)]
    pub(super) fn sync<'a>(
        &'a mut self,
        state: &'a WorldState,
        events: &mut EventQueue,
        foresees: bool,
    ) -> Option<Step<'a>> {
        let hpa = self.hpa.as_mut()?;
        let generation = self.generation;
        let inputs = hpa_inputs(state, self.instance, generation);
        let hpa::Inputs { settings, replicas, .. } = inputs;
        let waited = Cell::default();
        let metrics = Metrics { state, requester: self.id, caller: Caller::Sync, waited: &waited };
        let (mut throughput, mut is_keda_unreachable) = (None, false);
        let decision = hpa.sync(
            inputs,
            #[inline(always)]
            |metric| {
                let Metric { gauge, route, .. } = &generation.metrics[metric];
                match *route {
                    MetricRoute::NoSuchContainer => Reading::Unavailable,
                    MetricRoute::Total(source) => metrics.total(source, *gauge),
                    MetricRoute::PerPod(source) => metrics.per_pod(source, *gauge),
                    MetricRoute::Usage { resource, ref usage, request } => {
                        let served = (usage.per_work > 0.0).then(|| {
                            *throughput.get_or_insert_with(|| {
                                mean_throughput(state, self.instance, &mut self.sampled)
                            })
                        });
                        metrics.usage(resource, usage, request, served.unwrap_or(0.0))
                    }
                    MetricRoute::Keda(_) if !reaches_keda(state) => {
                        is_keda_unreachable = true;
                        Reading::Unavailable
                    }
                    MetricRoute::Keda(trigger) => {
                        let object = generation.keda().expect("only a ScaledObject has triggers");
                        let mut backends = metrics.backends(object, &mut self.tokens);
                        let answer = self.keda.query(
                            keda_inputs(state, self.instance, &object.spec),
                            trigger,
                            &mut backends,
                        );
                        answer.value().map_or(Reading::Unavailable, Reading::Total)
                    }
                }
            },
        );
        if foresees {
            self.foresee_syncs(metrics, decision, throughput.unwrap_or(0.0));
        }
        if throughput.is_none() {
            self.sampled = None;
        }
        // The period starts only when the sync is done.
        self.sync_timer.set(
            events,
            state.now + waited.get() + settings.sync_period,
            Event::Sync(self.id),
        );
        let hpa = self.hpa.as_ref()?;
        let queried = !hpa.findings().is_empty() && !is_keda_unreachable;
        Some(Step {
            by: self.id,
            generation,
            replicas,
            decision: ScaleDecision::Sync(decision),
            metrics: hpa.findings(),
            triggers: if queried { self.keda.findings() } else { &[] },
            composite: self.keda.composite().filter(|_| queried),
            is_keda_unreachable,
            hpa: Some(hpa),
            sources: &state.sources,
        })
    }
}

#[inline]
fn hpa_inputs<'a>(
    state: &'a WorldState,
    instance: WorkloadInstanceId,
    generation: &'a Generation,
) -> hpa::Inputs<'a> {
    let instance = &state.instances[instance];
    hpa::Inputs {
        spec: generation.hpa(),
        settings: &state.plan.controllers.hpa,
        now: state.now,
        replicas: instance.pods.counts(),
        shared_target: instance.hpas > 1,
    }
}

#[inline]
pub(super) fn keda_inputs<'a>(
    state: &WorldState,
    instance: WorkloadInstanceId,
    spec: &'a keda::Spec,
) -> keda::Inputs<'a> {
    keda::Inputs {
        spec,
        now: state.now,
        start: state.plan.start,
        replicas: state.instances[instance].pods.counts(),
    }
}

#[inline]
fn reaches_keda(state: &WorldState) -> bool {
    let lacks_operator =
        state.is_down(Component::Keda) && state.plan.controllers.keda.operator_answers_queries();
    !lacks_operator && !state.is_down(Component::MetricsApi)
}

/// The work served per second since the last sample, because a CPU sample is such a rate.
fn mean_throughput(
    state: &WorldState,
    instance: WorkloadInstanceId,
    sampled: &mut Option<(Time, f64)>,
) -> f64 {
    let workload = state.plan.layout.instances[instance].workload;
    let served = state.work(workload).served;
    match sampled.replace((state.now, served)) {
        Some((then, before)) => (served - before) / (state.now - then).seconds(),
        None => state.value(SeriesRef::Flow(workload, FlowSeries::Throughput)),
    }
}
