//! The state of a running autoscaler of either kind.

use super::event::Timer;
use super::replica_scaler::ReplicaScaler;
use crate::control::keda::Keda;
use crate::model::gnocchi::Token;
use crate::plan::Generation;

/// A running autoscaler, with its controllers' memory and timers.
#[expect(clippy::large_enum_variant, reason = "a box would slow every sync")]
pub(super) enum Autoscaler<'p> {
    /// An HPA, alone or under a ScaledObject.
    Replicas(ReplicaScaler<'p>),
    Jobs(ScaledJob<'p>),
}

impl Autoscaler<'_> {
    pub(super) fn is_falling_back(&self) -> bool {
        matches!(self, Self::Replicas(scaler) if scaler.is_falling_back())
    }
}

pub(super) struct ScaledJob<'p> {
    pub(super) generation: &'p Generation,
    pub(super) keda: Keda,
    /// A Keystone token for each trigger. Only triggers that query Gnocchi use theirs.
    pub(super) tokens: Vec<Token>,
    pub(super) poll_timer: Timer,
    /// Whether the spec has changed since the scale loop last started.
    pub(super) has_old_jobs: bool,
}
