//! The kinds of workload that Kubernetes itself can scale.

use strum::{IntoStaticStr, VariantArray};

use crate::base::Named;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
pub(crate) enum WorkloadKind {
    Deployment,
    StatefulSet,
    ReplicaSet,
    Job,
}

impl WorkloadKind {
    /// The kind's resource name, as in the API's paths.
    pub(crate) fn resource(self) -> &'static str {
        match self {
            Self::Deployment => "deployments",
            Self::StatefulSet => "statefulsets",
            Self::ReplicaSet => "replicasets",
            Self::Job => "jobs",
        }
    }

    pub(crate) fn built_in(kind: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|known| known.name() == kind)
    }

    /// The built-in kind of this name, ignoring case. A custom kind is taken for a Deployment.
    pub(crate) fn resembling(kind: &str) -> Self {
        Self::VARIANTS
            .iter()
            .copied()
            .find(|known| known.name().eq_ignore_ascii_case(kind))
            .unwrap_or(Self::Deployment)
    }

    /// The key in `spec` that holds the desired count.
    pub(crate) fn count_key(self) -> &'static str {
        if self == Self::Job { "parallelism" } else { "replicas" }
    }

    pub(crate) fn api_group(self) -> &'static str {
        if self == Self::Job { "batch" } else { "apps" }
    }
}
