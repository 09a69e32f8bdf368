//! KEDA's own scalings: to and from zero (`RequestScale` in `scale_scaledobjects.go`).
//!
//! They ignore the HPA's `behavior`, so the step to zero is taken at once from any count.

use super::spec::Spec;
use crate::base::Time;

/// The result of a poll's reads, over all triggers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Activity {
    pub(crate) active: bool,
    pub(crate) error: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Wake,
    /// `paused-scale-out` forbids the activation.
    WakePaused,
    Active,
    /// One trigger is active and another failing, which does not renew the cooldown.
    ActiveWithError,
    /// Up to 2.16, a failed poll sets the count itself, past the threshold, the bounds and the HPA.
    FallbackAtOnce,
    /// An error holds the count.
    Error,
    CoolingDown {
        until: Time,
        /// Whether this is `initialCooldownPeriod`, because no trigger has been active yet.
        is_initial: bool,
    },
    Deactivate,
    /// A deactivation with no trigger ever active, so that only `initialCooldownPeriod` applied.
    NeverActive,
    /// `paused-scale-in` forbids the deactivation.
    DeactivatePaused,
    BelowMinimum,
    Inactive,
    /// The scalers could not be built, and the poll does nothing at all.
    Unbuilt,
}

/// The times that cooldowns run from.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct CooldownTimes {
    pub(super) created: Time,
    pub(super) last_active: Option<Time>,
}

impl Spec {
    /// Whether KEDA itself takes the count below the HPA's minimum when no trigger is active.
    pub(crate) fn goes_idle(&self) -> bool {
        self.min == 0 || self.idle.is_some()
    }
}

/// The count after a poll, and why. Renews `last_active` where KEDA does.
#[inline]
pub(super) fn decide(
    spec: &Spec,
    now: Time,
    current: u32,
    found: Activity,
    times: &mut CooldownTimes,
) -> (u32, Reason) {
    if !found.active {
        return when_inactive(spec, now, current, found.error, *times);
    }
    let is_idle = current == 0 || (spec.idle.is_some() && current < spec.min);
    if is_idle && spec.annotations.paused_scale_out {
        return (current, Reason::WakePaused);
    }
    if !is_idle && found.error && spec.version.polls_heed_errors() {
        return (current, Reason::ActiveWithError);
    }
    times.last_active = Some(now);
    if is_idle { (spec.min.max(1), Reason::Wake) } else { (current, Reason::Active) }
}

fn when_inactive(
    spec: &Spec,
    now: Time,
    current: u32,
    error: bool,
    times: CooldownTimes,
) -> (u32, Reason) {
    match spec.fallback.map(|fallback| fallback.replicas) {
        _ if !error => {}
        // With a fallback of 0, an error counts as inactivity and the cooldown runs.
        Some(0) => {}
        Some(replicas) if spec.version.failed_poll_scales_to_fallback() => {
            return (replicas, Reason::FallbackAtOnce);
        }
        None if !spec.version.polls_heed_errors() => {}
        Some(_) | None => return (current, Reason::Error),
    }
    let can_idle = spec.idle.is_some_and(|idle| current > idle) || (spec.min == 0 && current > 0);
    if can_idle {
        let (until, reason) = match times.last_active {
            Some(time) => (time + spec.cooldown, Reason::Deactivate),
            None => (times.created + spec.initial_cooldown, Reason::NeverActive),
        };
        if spec.annotations.paused_scale_in {
            (current, Reason::DeactivatePaused)
        } else if now < until {
            (current, Reason::CoolingDown { until, is_initial: reason == Reason::NeverActive })
        } else {
            (spec.idle.unwrap_or(0), reason)
        }
    } else if spec.idle.is_none() && current < spec.min {
        (spec.min, Reason::BelowMinimum)
    } else {
        (current, Reason::Inactive)
    }
}
