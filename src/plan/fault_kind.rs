//! The kinds of fault, as a scenario names them.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::model::source::Mode;

/// The kind of thing that a fault hits. Its name is the scenario's key for the targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum FaultTarget {
    Source,
    Controller,
    NodeGroup,
    Cluster,
    Advisor,
    Workload,
}

/// A fault's `mode`, without its settings. Trials draw among these, and a stored shard holds only
/// trial numbers, so their order is part of the shard format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum FaultKind {
    Error,
    Empty,
    Malformed,
    Auth,
    Timeout,
    Stale,
    Partial,
    Spike,
    #[strum(serialize = "down")]
    SourceDown,
    Unscraped,
    #[strum(serialize = "down")]
    ControllerDown,
    ApiError,
    NoCapacity,
    NodeLoss,
    OutOfStock,
    SpotInterruption,
    #[strum(serialize = "lost")]
    ClusterLost,
    #[strum(serialize = "silent")]
    AdvisorSilent,
    Unready,
    Kill,
    /// This and the next are no modes of `faults`. Trials add them as `changes`.
    Rollout,
    /// A release that never turns ready, and its rollback.
    NeverReady,
}

impl FaultKind {
    pub(crate) fn target(self) -> FaultTarget {
        match self {
            Self::Error | Self::Empty | Self::Malformed | Self::Auth => FaultTarget::Source,
            Self::Timeout | Self::Stale | Self::Partial | Self::Spike => FaultTarget::Source,
            Self::SourceDown | Self::Unscraped => FaultTarget::Source,
            Self::ControllerDown => FaultTarget::Controller,
            Self::ApiError | Self::NoCapacity | Self::NodeLoss => FaultTarget::NodeGroup,
            Self::OutOfStock | Self::SpotInterruption => FaultTarget::NodeGroup,
            Self::ClusterLost => FaultTarget::Cluster,
            Self::AdvisorSilent => FaultTarget::Advisor,
            Self::Unready | Self::Kill | Self::Rollout | Self::NeverReady => FaultTarget::Workload,
        }
    }

    /// Whether it leaves a search of the first release as it was. Stored properties and shards stand
    /// for those kinds only, and have no group that can run out of stock or be interrupted.
    pub(crate) fn is_original(self) -> bool {
        !matches!(self, Self::SourceDown | Self::Unscraped) && !self.hits_pods()
    }

    pub(crate) fn hits_pods(self) -> bool {
        self.target() == FaultTarget::Workload
    }

    pub(crate) fn is_rollout(self) -> bool {
        matches!(self, Self::Rollout | Self::NeverReady)
    }

    /// Whether its length makes no difference, as when nodes die in an instant.
    pub(crate) fn is_instant(self) -> bool {
        matches!(self, Self::NodeLoss | Self::SpotInterruption | Self::Kill | Self::Rollout)
    }

    /// The scenario's list that has its items.
    pub(crate) fn list(self) -> &'static str {
        if self.is_rollout() { "changes" } else { "faults" }
    }

    /// What a thing with this fault does, to follow its name.
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Error => "answers with errors",
            Self::Empty => "answers with no data",
            Self::Malformed => "gives malformed answers",
            Self::Auth => "can't check tokens",
            Self::Timeout => "times out",
            Self::Stale => "repeats a stale value",
            Self::Partial => "reports only part of the load",
            Self::Spike => "reports a false spike",
            Self::SourceDown | Self::ControllerDown => "is down",
            Self::Unscraped => "fails its scrapes",
            Self::ApiError => "gets errors from the cloud",
            Self::NoCapacity => "gets no new nodes",
            Self::NodeLoss => "loses nodes",
            Self::OutOfStock => "finds the cloud out of stock",
            Self::SpotInterruption => "has spot nodes taken back",
            Self::ClusterLost => "is lost",
            Self::AdvisorSilent => "is silent",
            Self::Unready => "has unready pods",
            Self::Kill => "loses pods",
            Self::Rollout => "is rolled out",
            Self::NeverReady => "has a release that never turns ready",
        }
    }
}

impl FaultTarget {
    pub(crate) fn kinds(self) -> impl Iterator<Item = FaultKind> {
        FaultKind::VARIANTS.iter().copied().filter(move |kind| kind.target() == self)
    }
}

impl From<Mode> for FaultKind {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Error => Self::Error,
            Mode::Empty => Self::Empty,
            Mode::Malformed => Self::Malformed,
            Mode::Auth => Self::Auth,
            Mode::Timeout(_) => Self::Timeout,
            Mode::Stale(_) => Self::Stale,
            Mode::Partial(_) => Self::Partial,
            Mode::Spike(_) => Self::Spike,
            Mode::Down => Self::SourceDown,
            Mode::Unscraped => Self::Unscraped,
        }
    }
}
