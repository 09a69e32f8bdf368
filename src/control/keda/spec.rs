//! What a ScaledObject tells KEDA, beyond the HPA that it makes.

use strum::{IntoStaticStr, VariantArray};

use super::cron::Window;
use super::formula::Formula;
use super::version::Version;
use crate::base::units::Span;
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

#[derive(Clone, Debug)]
pub(crate) struct Trigger {
    pub(crate) scaler: Scaler,
    pub(crate) target: Target,
    /// `useCachedMetrics`.
    pub(crate) cached: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Scaler {
    Cron { window: Box<Window>, replicas: f64 },
    Backend(Backend),
}

/// How a scaler treats the replies of the system that it asks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Backend {
    pub(crate) activation: Activation,
    pub(crate) on_empty: OnEmpty,
    pub(crate) zero_is_empty: bool,
    /// The most that it reports.
    pub(crate) ceiling: f64,
    /// The backend also lists the metrics, so while it is down KEDA has none to count a failure on.
    pub(crate) lists_metrics: bool,
    pub(crate) partitioning: Option<Partitioning>,
}

/// How a Kafka-like scaler bends the lag to the topic's partitions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Partitioning {
    /// Not in the manifest, so known only if the scenario says.
    pub(crate) partitions: Option<u32>,
    pub(crate) threshold: i64,
    /// `ensureEvenDistributionOfPartitions`.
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

/// What a good reply with no data counts as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OnEmpty {
    Value(f64),
    ActiveValue(f64),
    Error,
    /// A success that gives the HPA nothing.
    NoMetric,
}

/// `scalingModifiers`: one metric in place of all the triggers'.
#[derive(Clone, Debug)]
pub(crate) struct Modifiers {
    /// Without one, the HPA adds up the triggers' values.
    pub(crate) formula: Option<Formula>,
    pub(crate) target: Target,
    pub(crate) activation: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fallback {
    /// Absent when KEDA finds the fallback invalid. It then counts no failures, though a poll
    /// still acts as if there were a fallback.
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
    pub(crate) fn pause_everything(self) -> bool {
        self.paused || self.paused_replicas.is_some()
    }
}
