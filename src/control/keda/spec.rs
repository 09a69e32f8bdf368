//! A ScaledObject's spec, apart from what KEDA passes on to the HPA.

use std::ops::Range;

use strum::{IntoStaticStr, VariantArray};

use super::formula::Formula;
use super::version::Version;
use crate::base::Span;
use crate::control::cron::Window;
use crate::control::hpa::Target;

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub(crate) version: Version,
    pub(crate) polling_interval: Span,
    pub(crate) cooldown: Span,
    pub(crate) initial_cooldown: Span,
    pub(crate) min: u32,
    pub(crate) idle: Option<u32>,
    /// The triggers that KEDA reads itself: all but CPU and memory.
    pub(crate) triggers: Vec<Trigger>,
    pub(crate) has_resource_trigger: bool,
    pub(crate) modifiers: Option<Modifiers>,
    pub(crate) fallback: Option<Fallback>,
    pub(crate) annotations: Annotations,
}

impl Spec {
    /// The triggers that are read when the HPA asks for this one's metric. A formula reads all.
    #[inline]
    pub(crate) fn triggers_behind(&self, trigger: usize) -> Range<usize> {
        if self.modifiers.is_some() { 0..self.triggers.len() } else { trigger..trigger + 1 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Trigger {
    pub(crate) scaler: Scaler,
    pub(crate) target: Target,
    /// Whether the trigger sets `useCachedMetrics`.
    pub(crate) cached: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Scaler {
    Cron { window: Box<Window>, replicas: f64 },
    Backend(Backend),
}

impl Scaler {
    /// Whether a server lists its metrics, so that KEDA counts no failure while that is down.
    pub(crate) fn is_external(&self) -> bool {
        matches!(self, Self::Backend(backend) if backend.lists_metrics)
    }

    pub(crate) fn connects_when_built(&self) -> bool {
        matches!(self, Self::Backend(backend) if backend.connects.when_built())
    }
}

/// A scaler's treatment of the replies from the system that it queries.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Backend {
    pub(crate) activation: Activation,
    pub(crate) on_empty: OnEmpty,
    pub(crate) zero_is_empty: bool,
    /// The highest value that the scaler reports.
    pub(crate) ceiling: f64,
    /// Whether the backend also lists the metrics, so an outage leaves none to count as failed.
    pub(crate) lists_metrics: bool,
    pub(crate) connects: Connects,
    pub(crate) partitioning: Option<Partitioning>,
}

/// The moment at which a scaler first needs the system that it queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Connects {
    AtEachQuery,
    /// The scaler can't be built while that system is down.
    WhenBuilt,
    /// Likewise, if RabbitMQ's host is an AMQP one. That is likely, but the manifest doesn't show it.
    WhenBuiltIfAmqp,
}

impl Connects {
    pub(crate) fn when_built(self) -> bool {
        self != Self::AtEachQuery
    }
}

/// The way in which a Kafka-like scaler adjusts the lag to the topic's partitions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Partitioning {
    /// The number of partitions. No manifest has it, so it is known only if the scenario gives it.
    pub(crate) partitions: Option<u32>,
    pub(crate) threshold: i64,
    /// Whether the trigger sets `ensureEvenDistributionOfPartitions`.
    pub(crate) evenly: bool,
}

/// The values that make a trigger active.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Activation {
    Above(f64),
    WholePartAbove(f64),
    AtLeast(f64),
    Always,
}

/// The meaning that a scaler gives to a successful reply with no data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OnEmpty {
    Value(f64),
    ActiveValue(f64),
    Error,
    /// A success that gives the HPA nothing.
    NoMetric,
}

/// The `scalingModifiers` block, which puts one metric in place of all the triggers' metrics.
#[derive(Clone, Debug)]
pub(crate) struct Modifiers {
    /// The formula. Without one, the HPA adds up the triggers' values.
    pub(crate) formula: Option<Formula>,
    pub(crate) target: Target,
    pub(crate) activation: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fallback {
    /// The `failureThreshold`, or `None` if KEDA finds the fallback invalid. KEDA then counts no
    /// failures, though a poll still acts as if there were a fallback.
    pub(crate) threshold: Option<u32>,
    pub(crate) replicas: u32,
    pub(crate) behavior: FallbackBehavior,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum FallbackBehavior {
    Static,
    CurrentReplicas,
    CurrentReplicasIfHigher,
    CurrentReplicasIfLower,
    ScalingModifiers,
}

/// The `autoscaling.keda.sh/…` annotations.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Annotations {
    pub(crate) paused: bool,
    pub(crate) paused_replicas: Option<u32>,
    pub(crate) paused_scale_in: bool,
    pub(crate) paused_scale_out: bool,
    pub(crate) force_activation: bool,
}

impl Annotations {
    /// Whether polls have stopped and the HPA is gone.
    pub(crate) fn is_paused(self) -> bool {
        self.paused || self.paused_replicas.is_some()
    }
}
