//! The polls and queries that would leave KEDA as it is, which the simulator may skip.

use super::activation::Reason;
use super::spec::{Activation, Backend, Scaler, Spec};
use super::{Decision, Inputs, Keda};
use crate::base::{Band, Time};

impl Keda {
    /// Whether a read that gives a value would change no cache, failure count or condition.
    #[inline]
    pub(crate) fn is_settled(&self, spec: &Spec) -> bool {
        !self.must_build(spec)
            && self.status.is_clear(spec)
            && self.status_for_queries().is_clear(spec)
            && !spec.triggers.iter().any(|trigger| trigger.cached)
    }

    /// The time until which a cron trigger answers as it last did.
    pub(crate) fn cron_holds_until(&self, inputs: Inputs, trigger: usize) -> Time {
        self.cron_memos[trigger].holds_until(inputs.start)
    }

    /// Remembers what a poll at `now` would have, had it repeated one with this `reason`.
    #[inline]
    pub(crate) fn repeat_poll(&mut self, reason: Reason, now: Time) {
        if reason == Reason::Active {
            self.times.last_active = Some(now);
        }
    }
}

impl Decision {
    /// The time from which a poll could depart from this one, though it found the same activity.
    pub(crate) fn repeats_until(self) -> Time {
        match self.reason {
            _ if self.to != self.from || self.found.error => Time::START,
            Reason::CoolingDown { until, .. } => until,
            _ => Time::NEVER,
        }
    }
}

impl Spec {
    /// Some values of a trigger's backend that reach the HPA as they are, but for rounding.
    pub(crate) fn passed_on(&self, trigger: usize) -> Band {
        match self.plain_backend(trigger) {
            Some(backend) if backend.partitioning.is_none_or(|it| it.partitions.is_none()) => {
                Band { low: backend.least_value(), high: backend.ceiling }
            }
            _ => Band::EMPTY,
        }
    }

    /// Some values of a trigger's backend that leave it as active or inactive as `value` does.
    pub(crate) fn as_active_as(&self, trigger: usize, value: f64) -> Band {
        let Some(backend) = self.plain_backend(trigger) else { return Band::EMPTY };
        let (highest_inactive, lowest_active) = match backend.activation {
            Activation::Above(threshold) => (threshold, threshold.next_up()),
            Activation::WholePartAbove(threshold) => (threshold, threshold + 1.0),
            Activation::AtLeast(threshold) => (threshold.next_down(), threshold),
            Activation::Always => (f64::MIN, f64::MIN),
        };
        let least = backend.least_value();
        if backend.activation.is_met_by(value.min(backend.ceiling)) {
            Band { low: lowest_active.max(least), high: f64::MAX }
        } else {
            Band { low: least, high: highest_inactive }
        }
    }

    /// A trigger's backend, unless a formula comes between its value and the result.
    fn plain_backend(&self, trigger: usize) -> Option<&Backend> {
        match &self.triggers[trigger].scaler {
            Scaler::Backend(backend) if self.modifiers.is_none() => Some(backend),
            Scaler::Backend(_) | Scaler::Cron { .. } => None,
        }
    }
}

impl Backend {
    /// The lowest value that is not negative, and that counts as data.
    fn least_value(&self) -> f64 {
        if self.zero_is_empty { f64::MIN_POSITIVE } else { 0.0 }
    }
}
