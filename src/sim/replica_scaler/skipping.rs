//! Skipping the polls and syncs that would only repeat the last, which are nearly all of them.
//!
//! A value that follows the simulation, such as a backlog or a scraped rate, is known only for the
//! present, so its steps are skipped one at a time. A signal is known in advance, so its steps are
//! skipped up to the first that leaves its band, or to the next event of anything else.

use std::cell::Cell;

use super::outlook::Outlook;
use super::{ReplicaScaler, mean_throughput};
use crate::base::{Span, Ticks, Time};
use crate::plan::MetricRoute;
use crate::sim::event::{Event, EventQueue};
use crate::sim::metrics::{Caller, Metrics};
use crate::sim::state::WorldState;

/// The least time that a look ahead covers.
const LEAST_REACH: Span = Span::from_seconds(600);
/// The factor by which a look ahead may exceed the last skip. The look at one signal is wasted where
/// another leaves its band sooner, and this keeps that waste in proportion.
const REACH_GROWTH: i64 = 8;

impl ReplicaScaler<'_> {
    /// Skips the step that is due, and any after it, if they would change nothing. Returns whether
    /// it did.
    #[inline(always)]
    pub(in crate::sim) fn skip(
        &mut self,
        caller: Caller,
        state: &WorldState,
        events: &mut EventQueue,
    ) -> bool {
        let (now, waited) = (state.now, Cell::default());
        let metrics = Metrics { state, requester: self.id, caller, waited: &waited };
        let outlook = match caller {
            Caller::Poll => &self.polls,
            Caller::Sync => &self.syncs,
        };
        if now >= outlook.until || outlook.changes != state.changes_to(self.instance) {
            return false;
        }
        for &(source, band) in &outlook.sources {
            if !metrics.healthy_value(source).is_some_and(|value| band.contains(value)) {
                return false;
            }
        }
        if !outlook.loads.is_empty() && !self.sample_loads(metrics) {
            return false;
        }
        let just_now = |period| Ticks { first: now, period, end: now + period };
        match caller {
            Caller::Poll => self.repeat_polls(just_now(self.polling_interval()), events),
            Caller::Sync => {
                self.repeat_syncs(just_now(state.plan.controllers.hpa.sync_period), events)
            }
        }
        if self.reads_only_signals {
            self.skip_ahead(metrics, events);
        }
        true
    }

    /// Takes the metrics server's sample, if it leaves every load in its band. Returns whether it did.
    fn sample_loads(&mut self, metrics: Metrics) -> bool {
        let mut sampled = self.sampled;
        let throughput =
            sampled.map_or(0.0, |_| mean_throughput(metrics.state, self.instance, &mut sampled));
        let mut loads = self.syncs.loads.iter();
        let are_in_band = loads.all(|(usage, band)| band.contains(metrics.load(usage, throughput)));
        if are_in_band {
            self.sampled = sampled;
        }
        are_in_band
    }

    /// Skips polls and syncs together, up to the first of either that has something to do.
    #[inline(never)]
    fn skip_ahead(&mut self, metrics: Metrics, events: &mut EventQueue) {
        let state = metrics.state;
        let reach = LEAST_REACH + self.last_skip.times(REACH_GROWTH);
        let end = events.next_time_besides_steps_of(self.id).min(state.now + reach);
        if end <= state.now {
            return;
        }
        let syncs = self.sync_timer.ticks(state.plan.controllers.hpa.sync_period, end);
        let syncs = self.repeating(metrics, &self.syncs, syncs);
        let polls = self.poll_timer.ticks(self.polling_interval(), syncs.end);
        let polls = self.repeating(metrics, &self.polls, polls);
        self.repeat_polls(polls, events);
        self.repeat_syncs(syncs.before(polls.end), events);
        self.last_skip = polls.end - state.now;
    }

    /// The leading ticks that meet an outlook. They end at the first that does not.
    fn repeating(&self, metrics: Metrics, outlook: &Outlook, ticks: Ticks) -> Ticks {
        let is_current = outlook.changes == metrics.state.changes_to(self.instance);
        let until = if is_current { outlook.until } else { Time::START };
        let ticks = ticks.before(until.max(ticks.first));
        outlook.sources.iter().fold(ticks, |ticks, (id, band)| metrics.ticks_in(*id, *band, ticks))
    }

    #[inline(always)]
    fn repeat_polls(&mut self, polls: Ticks, events: &mut EventQueue) {
        if let count @ 1.. = polls.count() {
            self.keda.repeat_poll(self.last_poll, polls.at(count - 1));
            self.poll_timer.set(events, polls.at(count), Event::Poll(self.id));
        }
    }

    #[inline(always)]
    fn repeat_syncs(&mut self, syncs: Ticks, events: &mut EventQueue) {
        if let (Some(hpa), count @ 1..) = (&mut self.hpa, syncs.count()) {
            hpa.repeat(syncs);
            self.sync_timer.set(events, syncs.at(count), Event::Sync(self.id));
        }
    }

    /// The time between polls, which is zero for a plain HPA.
    #[inline(always)]
    fn polling_interval(&self) -> Span {
        self.generation.keda().map_or(Span::ZERO, |object| object.spec.polling_interval)
    }

    /// Whether all that it reads is known in advance.
    pub(super) fn can_look_ahead(&self, state: &WorldState) -> bool {
        let is_signal = |source| state.live_signal(source).is_some();
        let triggers = self.generation.keda().into_iter().flat_map(|object| &object.triggers);
        triggers.flat_map(|trigger| trigger.source).all(is_signal)
            && self.generation.metrics.iter().all(|metric| match metric.route {
                MetricRoute::Total(source) | MetricRoute::PerPod(source) => is_signal(source),
                MetricRoute::Keda(_) => true,
                MetricRoute::Usage { .. } | MetricRoute::NoSuchContainer => false,
            })
    }
}
