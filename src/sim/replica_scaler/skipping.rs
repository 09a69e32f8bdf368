//! Skipping the polls and syncs that would only repeat the last, which are nearly all of them.
//!
//! The controllers say which values leave their decision as it is, and until when. A value that
//! follows the simulation, such as a backlog or a scraped rate, is known only for the present, so
//! its steps are skipped one at a time. A signal is known in advance, so its steps are skipped up to
//! the first that differs, or to the next event of anything else.

use std::cell::Cell;

use super::{ReplicaScaler, hpa_inputs, keda_inputs, read_usage};
use crate::base::{Milli, SourceId, Span, Ticks, Time};
use crate::control::Replicas;
use crate::control::hpa::{Decision, Hpa, Inputs, Reading};
use crate::plan::{KedaObject, MetricRoute};
use crate::sim::event::{Event, EventQueue};
use crate::sim::metrics::{Caller, Metrics};
use crate::sim::state::WorldState;

/// The least time that a look ahead covers.
const LEAST_REACH: Span = Span::from_seconds(300);
/// The factor by which a look ahead may exceed the last skip. One metric's look is wasted where
/// another changes sooner, and this keeps that waste in proportion.
const REACH_GROWTH: i64 = 4;

/// What the last steps show of the next ones.
#[derive(Default)]
pub(super) struct Outlook {
    /// The pods at the last sync, and the time from which a sync with those could go differently.
    replicas: Replicas,
    repeats_until: Time,
    /// Whether KEDA has anything to do besides passing values on.
    is_keda_busy: bool,
    last_skip: Span,
}

impl Outlook {
    #[inline]
    pub(super) fn note_sync(&mut self, hpa: &Hpa, inputs: Inputs, decision: Decision) {
        // The other HPA may be gone by the next sync.
        let until = if inputs.shared_target { Time::START } else { hpa.repeats_until(decision) };
        (self.replicas, self.repeats_until) = (inputs.replicas, until);
    }
}

impl ReplicaScaler<'_> {
    /// Brings the outlook up to date, after a poll or a sync that was run in full.
    #[inline]
    pub(super) fn note_keda(&mut self) {
        let object = self.generation.keda();
        self.outlook.is_keda_busy = object.is_some_and(|it| !self.keda.is_settled(&it.spec));
    }

    /// Skips the step that is due, and any after it, if they would change nothing. Returns whether
    /// it did.
    #[inline(always)]
    pub(in crate::sim) fn skip(
        &mut self,
        caller: Caller,
        state: &WorldState,
        events: &mut EventQueue,
    ) -> bool {
        if self.outlook.is_keda_busy || state.has_outage() {
            return false;
        }
        let (now, waited) = (state.now, Cell::default());
        let metrics = Metrics { state, requester: self.id, caller, waited: &waited };
        let only_now = now + Span::MILLISECOND;
        let is_skipped = match caller {
            Caller::Poll => self.skip_poll(metrics, only_now, events),
            Caller::Sync => self.skip_sync(metrics, only_now, events),
        };
        if is_skipped && self.reads_only_signals {
            self.skip_ahead(metrics, events);
        }
        is_skipped
    }

    #[inline(always)]
    fn skip_poll(&mut self, metrics: Metrics, end: Time, events: &mut EventQueue) -> bool {
        let Some((object, polls)) = self.polls(end) else { return false };
        let (polls, is_any_active) = self.idle_polls(metrics, object, polls);
        self.repeat_polls(metrics, object, (polls, is_any_active), events);
        !polls.is_empty()
    }

    #[inline(always)]
    fn skip_sync(&mut self, metrics: Metrics, end: Time, events: &mut EventQueue) -> bool {
        let syncs = self.idle_syncs(metrics, end);
        self.repeat_syncs(syncs, events);
        !syncs.is_empty()
    }

    /// Skips polls and syncs together, up to the first of either that has something to do.
    #[inline(never)]
    fn skip_ahead(&mut self, metrics: Metrics, events: &mut EventQueue) {
        let now = metrics.state.now;
        let reach = LEAST_REACH + self.outlook.last_skip.times(REACH_GROWTH);
        let end = events.next_time_besides_steps_of(self.id).min(now + reach);
        if end <= now {
            return;
        }
        let mut syncs = self.idle_syncs(metrics, end);
        if let Some((object, polls)) = self.polls(syncs.end) {
            let idle = self.idle_polls(metrics, object, polls);
            self.repeat_polls(metrics, object, idle, events);
            syncs = syncs.before(idle.0.end);
        }
        self.repeat_syncs(syncs, events);
        self.outlook.last_skip = syncs.end - now;
    }

    /// The next syncs before `end` that would repeat the last. They end at the first that may not.
    #[inline(always)]
    fn idle_syncs(&mut self, metrics: Metrics, end: Time) -> Ticks {
        let state = metrics.state;
        let inputs = hpa_inputs(state, self.instance, self.generation);
        let mut syncs = self.sync_timer.ticks(inputs.settings.sync_period, end);
        let is_as_before = inputs.replicas == self.outlook.replicas && !inputs.shared_target;
        let Some(hpa) = self.hpa.as_ref().filter(|_| is_as_before) else {
            return syncs.before(syncs.first);
        };
        syncs = syncs.before(self.outlook.repeats_until.max(syncs.first));
        let (mut sampled, mut throughput) = (self.sampled, None);
        for (index, metric) in self.generation.metrics[..hpa.findings().len()].iter().enumerate() {
            if syncs.is_empty() {
                break;
            }
            let repeats = hpa.repeats_with(inputs, index);
            syncs = match metric.route {
                MetricRoute::Total(source) => metrics.ticks_while(
                    source,
                    syncs,
                    #[inline(always)]
                    |total| repeats(Reading::Total(Milli::nearest(total))),
                ),
                MetricRoute::PerPod(source) => {
                    metrics.ticks_while(source, syncs, |total| repeats(metrics.shared_out(total)))
                }
                MetricRoute::Keda(trigger) => {
                    let object = self.generation.keda().expect("only a ScaledObject has triggers");
                    self.ticks_while(
                        metrics,
                        (object, trigger),
                        syncs,
                        #[inline(always)]
                        |value, _| repeats(Reading::Total(value)),
                    )
                }
                MetricRoute::Usage { resource, ref usage, request } => {
                    let used = (resource, usage, request);
                    let reading = read_usage(metrics, used, &mut sampled, &mut throughput);
                    if repeats(reading) { syncs } else { syncs.before(syncs.first) }
                }
                MetricRoute::NoSuchContainer => syncs.before(syncs.first),
            };
        }
        if !syncs.is_empty() {
            self.sampled = sampled;
        }
        syncs
    }

    #[inline(always)]
    fn repeat_syncs(&mut self, syncs: Ticks, events: &mut EventQueue) {
        if let Some(hpa) = self.hpa.as_mut().filter(|_| !syncs.is_empty()) {
            hpa.repeat(syncs);
            self.sync_timer.set(events, syncs.at(syncs.count()), Event::Sync(self.id));
        }
    }

    /// Those of the `polls` that would keep the count, and whether they would find a trigger active.
    #[inline(always)]
    fn idle_polls(&self, metrics: Metrics, object: &KedaObject, mut polls: Ticks) -> (Ticks, bool) {
        let mut is_any_active = false;
        for trigger in 0..object.triggers.len() {
            let mut first = None;
            polls = self.ticks_while(
                metrics,
                (object, trigger),
                polls,
                #[inline(always)]
                |_, is_active| *first.get_or_insert(is_active) == is_active,
            );
            is_any_active |= first == Some(true);
        }
        let inputs = keda_inputs(metrics.state, self.instance, &object.spec).at(polls.first);
        (polls.before(self.keda.keeps_count_until(inputs, is_any_active)), is_any_active)
    }

    #[inline(always)]
    fn repeat_polls(
        &mut self,
        metrics: Metrics,
        object: &KedaObject,
        (polls, is_any_active): (Ticks, bool),
        events: &mut EventQueue,
    ) {
        let count = polls.count();
        if count > 0 {
            let inputs = keda_inputs(metrics.state, self.instance, &object.spec);
            self.keda.repeat_poll(inputs.at(polls.at(count - 1)), is_any_active);
            self.poll_timer.set(events, polls.at(count), Event::Poll(self.id));
        }
    }

    /// The leading ticks at which a trigger gives a value, and `holds` for that and its activity.
    #[inline(always)]
    fn ticks_while(
        &self,
        metrics: Metrics,
        (object, trigger): (&KedaObject, usize),
        ticks: Ticks,
        mut holds: impl FnMut(Milli, bool) -> bool,
    ) -> Ticks {
        let inputs = keda_inputs(metrics.state, self.instance, &object.spec);
        let mut holds_for = |value| {
            self.keda.preview(inputs, trigger, value).is_some_and(|(it, active)| holds(it, active))
        };
        match object.triggers[trigger].source {
            Some(source) => metrics.ticks_while(source, ticks, holds_for),
            None => {
                let until = self.keda.cron_holds_until(inputs, trigger);
                ticks.before(if ticks.first < until && holds_for(0.0) {
                    until
                } else {
                    ticks.first
                })
            }
        }
    }
}

impl<'p> ReplicaScaler<'p> {
    /// The ScaledObject and its polls before `end`, unless this is an HPA alone.
    #[inline(always)]
    fn polls(&self, end: Time) -> Option<(&'p KedaObject, Ticks)> {
        let object = self.generation.keda()?;
        Some((object, self.poll_timer.ticks(object.spec.polling_interval, end)))
    }

    /// Whether all that it reads is known in advance.
    pub(super) fn can_look_ahead(&self, state: &WorldState) -> bool {
        let is_signal = |source: SourceId| state.live_signal(source).is_some();
        let triggers = self.generation.keda().into_iter().flat_map(|object| &object.triggers);
        triggers.flat_map(|trigger| trigger.source).all(is_signal)
            && self.generation.metrics.iter().all(|metric| match metric.route {
                MetricRoute::Total(source) | MetricRoute::PerPod(source) => is_signal(source),
                MetricRoute::Keda(_) => true,
                MetricRoute::Usage { .. } | MetricRoute::NoSuchContainer => false,
            })
    }
}
