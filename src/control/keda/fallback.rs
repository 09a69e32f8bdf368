//! Fallback counts each trigger's failures, and fakes its metric past a threshold (`pkg/fallback`).

use super::scaler::{Measurement, Obstacle};
use super::spec::{Fallback, FallbackBehavior, Spec};
use crate::base::Milli;
use crate::control::Replicas;
use crate::control::hpa::Target;

/// The answer that KEDA passes on for a trigger, or for the formula over all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Value(Milli),
    /// A value chosen to make the HPA ask for `replicas`. All the HPA's rules still apply to it.
    Faked {
        value: Milli,
        replicas: u32,
    },
    /// A trigger in fallback with `behavior: scalingModifiers`: nil to a formula, and -1 elsewhere.
    Nil,
    NoMetric,
    Failed,
    /// The scalers could not be built, so nothing was read and no failure counted.
    Unbuilt(Obstacle),
}

impl Answer {
    pub(crate) fn value(self) -> Option<Milli> {
        match self {
            Self::Value(value) | Self::Faked { value, .. } => Some(value),
            Self::Nil => Some(Milli(-1_000)),
            Self::NoMetric | Self::Failed | Self::Unbuilt(_) => None,
        }
    }

    pub(super) fn without_fallback(measurement: Measurement) -> Self {
        match measurement {
            Measurement::Value { value, .. } => Self::Value(value),
            Measurement::NoMetric => Self::NoMetric,
            Measurement::Failed | Measurement::Unlisted => Self::Failed,
        }
    }

    /// The answer as the cache returns it: as if from a scaler, so a faked value is a success.
    pub(super) fn as_cached(self) -> Measurement {
        match self.value() {
            Some(value) => Measurement::Value { value, active: false },
            None if self == Self::NoMetric => Measurement::NoMetric,
            None => Measurement::Failed,
        }
    }
}

/// The part of a ScaledObject's status that fallback keeps. `None` is a field not yet written.
#[derive(Clone, Debug, Default)]
pub(super) struct Health {
    failures: Vec<Option<u32>>,
    condition: Option<bool>,
}

impl Health {
    pub(super) fn failures(&self, trigger: usize) -> u32 {
        self.failures[trigger].unwrap_or(0)
    }

    pub(super) fn condition(&self) -> bool {
        self.condition == Some(true)
    }

    pub(super) fn set_condition(&mut self, condition: bool) {
        self.condition = Some(condition);
    }

    /// Whether a success of any trigger would leave it as it is.
    #[inline]
    pub(super) fn is_clear(&self, spec: &Spec) -> bool {
        spec.fallback.is_none()
            || (self.condition == Some(false) && self.failures.iter().all(|it| *it == Some(0)))
    }

    /// Fits the status to a new spec. Failure counts survive the change.
    pub(super) fn fit(&mut self, spec: &Spec) {
        self.failures.resize(spec.triggers.len(), None);
        if spec.threshold().is_none() {
            self.set_condition(false);
        }
    }

    /// Counts one read of `trigger`, and gives the answer for it.
    #[inline(always)]
    pub(super) fn record(
        &mut self,
        spec: &Spec,
        trigger: usize,
        measurement: Measurement,
        replicas: Replicas,
    ) -> Answer {
        let plain = Answer::without_fallback(measurement);
        let Some(fallback) = spec.fallback.filter(|_| measurement != Measurement::Unlisted) else {
            return plain;
        };
        let threshold = spec.threshold().filter(|_| spec.fallback_covers(trigger));
        if threshold.is_none() && !spec.version.keeps_health_without_fallback() {
            return plain;
        }
        let is_past = |failures: u32| threshold.is_some_and(|threshold| failures > threshold);
        let failed = measurement == Measurement::Failed;
        let failures = if failed { self.failures(trigger).saturating_add(1) } else { 0 };
        if !spec.version.condition_trails_counts() {
            self.failures[trigger] = Some(failures);
        }
        self.set_condition(self.failures.iter().flatten().copied().any(is_past));
        self.failures[trigger] = Some(failures);
        if is_past(failures) { fake(spec, fallback, trigger, replicas) } else { plain }
    }

    /// Runs [`Self::record`] on a private `copy`, as the HPA's queries do. Only changes to the copy
    /// are written back, and only such a write refreshes it, so it can miss what polls did.
    #[inline]
    pub(super) fn record_through(
        &mut self,
        copy: &mut Self,
        spec: &Spec,
        trigger: usize,
        measurement: Measurement,
        replicas: Replicas,
    ) -> Answer {
        let before = (copy.failures[trigger], copy.condition);
        let answer = copy.record(spec, trigger, measurement, replicas);
        let after = (copy.failures[trigger], copy.condition);
        if after.0 != before.0 {
            self.failures[trigger] = after.0;
        }
        if after.1 != before.1 {
            self.condition = after.1;
        }
        if after != before {
            copy.failures.clone_from(&self.failures);
            copy.condition = self.condition;
        }
        answer
    }
}

impl Fallback {
    /// Whether it asks for fewer than `replicas` when that many run.
    pub(crate) fn can_shrink(self, replicas: u32) -> bool {
        use FallbackBehavior::{CurrentReplicasIfLower, Static};
        matches!(self.behavior, Static | CurrentReplicasIfLower) && self.replicas < replicas
    }
}

impl Spec {
    /// Whether a fallback skips the formula, so that the HPA gets the sum of the triggers.
    pub(crate) fn fallback_adds_triggers(&self) -> bool {
        self.modifiers.is_some() && !self.version.fallback_replaces_formula()
    }

    /// Whether the formula goes on with a 0 for a trigger that fails, while another answers.
    pub(crate) fn formula_hides_failures(&self) -> bool {
        self.modifiers.is_some() && !self.version.failure_stops_formula()
    }

    /// The most consecutive failures that do not yet start the fallback, if there is a valid one.
    pub(crate) fn threshold(&self) -> Option<u32> {
        self.fallback?.threshold
    }

    /// Whether this version falls back for this trigger's type of target.
    #[inline]
    pub(crate) fn fallback_covers(&self, trigger: usize) -> bool {
        let target = self.target_for(trigger, self.version.formula_type_governs_fallback());
        self.version.falls_back_on_value_targets() || !matches!(target, Target::Value(_))
    }

    #[inline]
    fn target_for(&self, trigger: usize, prefer_formula: bool) -> Target {
        let modifiers = self.modifiers.as_ref().filter(|_| prefer_formula);
        modifiers.map_or(self.triggers[trigger].target, |modifiers| modifiers.target)
    }
}

fn fake(spec: &Spec, fallback: Fallback, trigger: usize, current: Replicas) -> Answer {
    let replicas = match fallback.behavior {
        FallbackBehavior::Static => fallback.replicas,
        FallbackBehavior::CurrentReplicas => current.desired,
        FallbackBehavior::CurrentReplicasIfHigher => fallback.replicas.max(current.desired),
        FallbackBehavior::CurrentReplicasIfLower => fallback.replicas.min(current.desired),
        FallbackBehavior::ScalingModifiers => return Answer::Nil,
    };
    let target = spec.target_for(trigger, spec.version.fallback_replaces_formula());
    // The HPA multiplies a Value ratio by the ready pods, so KEDA divides by them first.
    let divisor = match target {
        Target::Value(_) if spec.version.falls_back_on_value_targets() => current.ready,
        _ => 1,
    };
    if divisor == 0 {
        return Answer::Failed;
    }
    let value =
        spec.version.fallback_metric(target.amount(), f64::from(replicas) / f64::from(divisor));
    Answer::Faked { value, replicas }
}
