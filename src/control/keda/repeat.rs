//! The polls and queries that would leave KEDA as it is, which the simulator may skip.

use super::activation::{self, Activity, Reason};
use super::scaler::{Measurement, Reply};
use super::spec::Spec;
use super::{Inputs, Keda};
use crate::base::{Milli, Time};

impl Keda {
    /// Whether a read that gives a value would change no cache, failure count or condition.
    #[inline]
    pub(crate) fn is_settled(&self, spec: &Spec) -> bool {
        !self.must_build(spec)
            && spec.modifiers.is_none()
            && !spec.triggers.iter().any(|trigger| trigger.cached)
            && self.status.is_clear(spec)
            && self.status_for_queries().is_clear(spec)
    }

    /// A trigger's value and activity if its backend replied with `value`. A cron trigger has no
    /// backend, and ignores that.
    #[inline(always)]
    pub(crate) fn preview(
        &self,
        inputs: Inputs,
        trigger: usize,
        value: f64,
    ) -> Option<(Milli, bool)> {
        let Inputs { spec, now, start, .. } = inputs;
        let (_, measurement) = spec.triggers[trigger].scaler.measure(
            spec.version,
            || now.on_wall_clock(start),
            &mut self.cron_memos[trigger].clone(),
            |_| Reply::Value(value),
        );
        match measurement {
            Measurement::Value { value, active } => Some((value, active)),
            Measurement::NoMetric | Measurement::Failed | Measurement::Unlisted => None,
        }
    }

    /// The time until which a cron trigger is known to answer as it last did.
    pub(crate) fn cron_holds_until(&self, inputs: Inputs, trigger: usize) -> Time {
        self.cron_memos[trigger].holds_until(inputs.start)
    }

    /// The time from which a poll would scale, while no trigger fails and one or none is active.
    #[inline]
    pub(crate) fn keeps_count_until(&self, inputs: Inputs, is_any_active: bool) -> Time {
        let Inputs { spec, now, replicas, .. } = inputs;
        let found = without_error(spec, is_any_active);
        match activation::decide(spec, now, replicas.desired, found, &mut self.times.clone()) {
            (to, _) if to != replicas.desired => now,
            (_, Reason::CoolingDown { until, .. }) => until,
            _ => Time::NEVER,
        }
    }

    /// Remembers what such a poll would have. Each overwrites the last, so one stands for many.
    #[inline]
    pub(crate) fn repeat_poll(&mut self, inputs: Inputs, is_any_active: bool) {
        let Inputs { spec, now, replicas, .. } = inputs;
        let found = without_error(spec, is_any_active);
        activation::decide(spec, now, replicas.desired, found, &mut self.times);
    }
}

#[inline]
fn without_error(spec: &Spec, is_any_active: bool) -> Activity {
    Activity { active: is_any_active || spec.is_always_active(), error: false }
}
