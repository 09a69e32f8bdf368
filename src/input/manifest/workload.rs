//! What autoscaling needs from a workload's manifest: its count, its order and its requests.

use super::object::{Class, Object};
use crate::error::Result;
use crate::input::field::Field;
use crate::sim::plan::Resource;
use crate::units::Milli;
use crate::warning::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WorkloadKind {
    Deployment,
    StatefulSet,
    ReplicaSet,
    Job,
}

impl WorkloadKind {
    pub(crate) const NAMED: [(&str, Self); 4] = [
        ("Deployment", Self::Deployment),
        ("StatefulSet", Self::StatefulSet),
        ("ReplicaSet", Self::ReplicaSet),
        ("Job", Self::Job),
    ];

    pub(crate) fn built_in(kind: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(name, _)| *name == kind).map(|(_, kind)| *kind)
    }

    /// A kind of someone's own is taken to scale as a Deployment does.
    pub(crate) fn resembling(kind: &str) -> Self {
        Self::NAMED
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(kind))
            .map_or(Self::Deployment, |(_, kind)| *kind)
    }

    /// The key in `spec` that holds the desired count.
    pub(crate) fn count_key(self) -> &'static str {
        if self == Self::Job { "parallelism" } else { "replicas" }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Workload {
    pub(crate) replicas: Option<u32>,
    /// A StatefulSet's `podManagementPolicy` is `Parallel`.
    pub(crate) parallel: bool,
    /// With the sidecars, which run beside them.
    pub(crate) containers: Vec<(String, Requests)>,
    /// The pod's own, which replace the sum of its containers'.
    pub(crate) pod_requests: Requests,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Requests {
    cpu: Option<Milli>,
    memory: Option<Milli>,
}

impl Requests {
    pub(in crate::input) fn read(field: &Field) -> Result<Self> {
        Ok(Self {
            cpu: field.optional("cpu", Field::quantity)?,
            memory: field.optional("memory", Field::quantity)?,
        })
    }

    pub(crate) fn of(self, resource: Resource) -> Option<Milli> {
        match resource {
            Resource::Cpu => self.cpu,
            Resource::Memory => self.memory,
        }
    }
}

impl Workload {
    pub(crate) const POD_MANAGEMENT: [(&str, bool); 2] =
        [("OrderedReady", false), ("Parallel", true)];

    pub(in crate::input) fn read(object: &Object, warnings: &mut Vec<Warning>) -> Result<Self> {
        let spec = object.root().get("spec")?;
        let kind = WorkloadKind::resembling(&object.kind);
        if object.class != Class::Other {
            object.warn_of_unknown_fields(warnings)?;
            spec.get(kind.count_key())?.warn_if_misspelt(warnings);
        }
        let template = spec.get("template")?;
        // A kind of someone's own may mean anything by `template`.
        let has_pod_template = matches!(object.class, Class::Workload(_)) || template.is_map();
        let pod = has_pod_template.then(|| template.get("spec")).transpose()?;
        let pod_requests =
            pod.as_ref().map(|pod| Requests::read(&pod.dig(&["resources", "requests"])?));
        Ok(Self {
            replicas: spec.optional(kind.count_key(), |count| count.api_count(0))?,
            parallel: spec
                .optional("podManagementPolicy", |policy| policy.choice(&Self::POD_MANAGEMENT))?
                .unwrap_or(false),
            containers: pod.as_ref().map(read_containers).transpose()?.unwrap_or_default(),
            pod_requests: pod_requests.transpose()?.unwrap_or_default(),
        })
    }
}

fn read_containers(pod: &Field) -> Result<Vec<(String, Requests)>> {
    let mut containers = pod.get("containers")?.items()?;
    for container in pod.get("initContainers")?.items()? {
        if container.optional("restartPolicy", Field::text)? == Some("Always") {
            containers.push(container);
        }
    }
    let read = |container: &Field| {
        let requests = Requests::read(&container.dig(&["resources", "requests"])?)?;
        // The API server fills a pod's missing request with its limit.
        let limits = Requests::read(&container.dig(&["resources", "limits"])?)?;
        let name = container.optional("name", Field::text)?.unwrap_or_default().to_owned();
        Ok((
            name,
            Requests {
                cpu: requests.cpu.or(limits.cpu),
                memory: requests.memory.or(limits.memory),
            },
        ))
    };
    containers.iter().map(read).collect()
}
