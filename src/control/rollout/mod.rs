//! The controllers that replace a workload's pods with those of a new revision.

pub(crate) mod deployment;
pub(crate) mod stateful_set;

use crate::base::Span;

/// What a workload's manifest says about replacing its pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Strategy {
    pub(crate) update: Update,
    /// The time for which a pod must have been ready to be available (`minReadySeconds`).
    pub(crate) min_ready: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Update {
    /// A Deployment's `RollingUpdate`.
    Rolling(Allowances),
    Recreate,
    /// A StatefulSet's `RollingUpdate`, which leaves the ordinals below `partition` alone.
    ByOrdinal {
        partition: u32,
    },
    OnDelete,
}

/// A rolling Deployment's `maxSurge` and `maxUnavailable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Allowances {
    pub(crate) surge: Amount,
    pub(crate) unavailable: Amount,
}

/// A number of pods, or a share of some count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Amount {
    Pods(u32),
    Percent(u32),
}

impl Update {
    pub(crate) fn follows_ordinals(self) -> bool {
        matches!(self, Self::ByOrdinal { .. } | Self::OnDelete)
    }

    /// The pods that may exist beyond a count of `replicas`.
    pub(crate) fn surge(self, replicas: u32) -> u32 {
        if let Self::Rolling(allowances) = self { allowances.surge.rounded_up(replicas) } else { 0 }
    }
}

impl Allowances {
    pub(crate) const DEFAULT: Self =
        Self { surge: Amount::Percent(25), unavailable: Amount::Percent(25) };

    /// The pods of `replicas` that may be unavailable (`ResolveFenceposts`). A rollout that would
    /// have no room at all gets one.
    pub(crate) fn unavailable(self, replicas: u32) -> u32 {
        match (self.surge.rounded_up(replicas), self.unavailable.rounded_down(replicas)) {
            (0, 0) => 1,
            (_, unavailable) => unavailable,
        }
        .min(replicas)
    }
}

impl Amount {
    pub(crate) fn rounded_up(self, of: u32) -> u32 {
        self.resolved(of, 99)
    }

    fn rounded_down(self, of: u32) -> u32 {
        self.resolved(of, 0)
    }

    fn resolved(self, of: u32, hundredths_added: u64) -> u32 {
        match self {
            Self::Pods(pods) => pods,
            Self::Percent(percent) => {
                let pods = (u64::from(percent) * u64::from(of) + hundredths_added) / 100;
                pods.min(i32::MAX.unsigned_abs().into()) as u32
            }
        }
    }
}

impl std::fmt::Display for Amount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Pods(pods) => write!(f, "{pods}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}
