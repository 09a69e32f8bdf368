//! The kinds of workload that Kubernetes itself can scale.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WorkloadKind {
    Deployment,
    StatefulSet,
    ReplicaSet,
    Job,
}

impl WorkloadKind {
    pub(crate) const ALL: [Self; 4] =
        [Self::Deployment, Self::StatefulSet, Self::ReplicaSet, Self::Job];

    /// As a manifest's `kind`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Deployment => "Deployment",
            Self::StatefulSet => "StatefulSet",
            Self::ReplicaSet => "ReplicaSet",
            Self::Job => "Job",
        }
    }

    /// As in the API's paths.
    pub(crate) fn resource(self) -> &'static str {
        match self {
            Self::Deployment => "deployments",
            Self::StatefulSet => "statefulsets",
            Self::ReplicaSet => "replicasets",
            Self::Job => "jobs",
        }
    }

    pub(crate) fn built_in(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == kind)
    }

    /// A kind of someone's own is taken to scale as a Deployment does.
    pub(crate) fn resembling(kind: &str) -> Self {
        Self::ALL
            .into_iter()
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
