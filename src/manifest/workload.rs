//! What scaling needs from a workload's manifest: its count, order, requests and choice of nodes.

use std::ops::Range;

use strum::{IntoStaticStr, VariantArray};

use super::object::{Class, Object};
use crate::base::{Milli, Named, Resources};
use crate::control::WorkloadKind;
use crate::diagnostic::{Fix, Result, Warning, WarningKind};
use crate::document::Field;
use crate::plan::Resource;

#[derive(Clone, Debug, Default)]
pub(crate) struct Workload {
    pub(crate) replicas: Option<u32>,
    pub(crate) order: PodManagement,
    /// The containers by name, with the sidecars that run beside them.
    pub(crate) containers: Vec<(String, Requests)>,
    /// The path of each of `containers`, from the object's `KIND/NAME` on.
    container_paths: Vec<String>,
    /// The pod's own requests, which replace the sum of its containers'.
    pod_requests: Requests,
    /// The requests of each init container that ends, and the part of `containers` that runs beside it.
    initializers: Vec<(Requests, Range<usize>)>,
    /// Each label and value that `nodeSelector` or a required node affinity asks for.
    pub(crate) node_labels: Vec<(String, String)>,
}

/// What a cluster makes of the requests of a namespace's pods when it admits them.
#[derive(Clone, Copy)]
pub(crate) struct PodDefaults {
    /// Whether it keeps a pod's own `resources`.
    pub(super) has_pod_level: bool,
    /// The requests that LimitRanges give to a container without any.
    pub(super) requests: Requests,
}

/// A StatefulSet's `podManagementPolicy`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
pub(crate) enum PodManagement {
    #[default]
    OrderedReady,
    Parallel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Requests {
    cpu: Option<Milli>,
    memory: Option<Milli>,
}

impl Requests {
    pub(crate) fn read(field: &Field) -> Result<Self> {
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

    /// The amounts, with 0 for one that is missing.
    pub(crate) fn resources(self) -> Resources {
        Resources::new(self.cpu.unwrap_or(Milli::ZERO), self.memory.unwrap_or(Milli::ZERO))
    }

    /// These requests, with those of `other` in place of the missing ones.
    pub(super) fn or(self, other: Self) -> Self {
        Self { cpu: self.cpu.or(other.cpu), memory: self.memory.or(other.memory) }
    }

    fn at_least(self, other: Self) -> Self {
        Self { cpu: self.cpu.max(other.cpu), memory: self.memory.max(other.memory) }
    }

    fn plus(self, other: Self) -> Self {
        let sum = |a: Option<Milli>, b| {
            a.into_iter().chain(b).reduce(|a, b| Milli(a.0.saturating_add(b.0)))
        };
        Self { cpu: sum(self.cpu, other.cpu), memory: sum(self.memory, other.memory) }
    }
}

impl Workload {
    pub(crate) fn read(object: &Object, warnings: &mut Vec<Warning>) -> Result<Self> {
        let spec = object.root().get("spec")?;
        let (spec, kind) = match object.class {
            Class::ScaledJob => (spec.get("jobTargetRef")?, WorkloadKind::Job),
            _ => (spec, WorkloadKind::resembling(&object.kind)),
        };
        if object.class != Class::Other {
            let earlier = warnings.len();
            object.warn_of_unknown_fields(warnings)?;
            object.warn_of_strays_in_strategy(warnings)?;
            warnings.extend(unserved(object));
            spec.get(kind.count_key())?.warn_if_misspelt(warnings);
            object.claim(&mut warnings[earlier..]);
        }
        let pod = object.pod_template()?.map(|template| template.get("spec")).transpose()?;
        let (mut containers, mut initializers) = (Vec::new(), Vec::new());
        let mut container_paths = Vec::new();
        let path = |container: &Field| format!("{}/{}", object.address(), container.path());
        if let Some(pod) = &pod {
            for container in pod.get("containers")?.items()? {
                containers.push(read_container(&container)?);
                container_paths.push(path(&container));
            }
            let first_sidecar = containers.len();
            for container in pod.get("initContainers")?.items()? {
                match container.optional("restartPolicy", Field::text)? {
                    Some("Always") => {
                        containers.push(read_container(&container)?);
                        container_paths.push(path(&container));
                    }
                    _ => {
                        let sidecars = first_sidecar..containers.len();
                        initializers.push((read_container(&container)?.1, sidecars));
                    }
                }
            }
        }
        let mut workload = Self {
            replicas: spec.optional(kind.count_key(), |count| count.api_count(0))?,
            order: spec
                .choice_at("podManagementPolicy", &PodManagement::named())?
                .unwrap_or_default(),
            containers,
            container_paths,
            pod_requests: Requests::default(),
            initializers,
            node_labels: pod.as_ref().map(read_node_labels).transpose()?.unwrap_or_default(),
        };
        if let Some(pod) = &pod {
            workload.pod_requests = workload.read_pod_requests(&pod.get("resources")?)?;
        }
        Ok(workload)
    }

    /// Reads the pod's own requests. A pod with limits of its own gets the requests that it lacks:
    /// its containers' total, or else the limit (`defaultPodRequests`).
    fn read_pod_requests(&self, resources: &Field) -> Result<Requests> {
        let requests = Requests::read(&resources.get("requests")?)?;
        let limits = Requests::read(&resources.get("limits")?)?;
        let has_limits = limits != Requests::default();
        Ok(if has_limits { requests.or(self.total()).or(limits) } else { requests })
    }

    /// The workload with the requests that its pods have once a cluster has admitted them.
    pub(crate) fn admitted(mut self, defaults: PodDefaults) -> Self {
        if !defaults.has_pod_level {
            self.pod_requests = Requests::default();
        }
        let running = self.containers.iter_mut().map(|(_, requests)| requests);
        for requests in running.chain(self.initializers.iter_mut().map(|(requests, _)| requests)) {
            *requests = requests.or(defaults.requests);
        }
        self
    }

    pub(crate) fn is_scheduled_like(&self, other: &Self) -> bool {
        let reserved =
            |workload: &Self| [Resource::Cpu, Resource::Memory].map(|each| workload.reserved(each));
        reserved(self) == reserved(other) && self.node_labels == other.node_labels
    }

    /// The request of the pod, or of one container. The error says what lacks one.
    pub(crate) fn request(
        &self,
        resource: Resource,
        container: Option<&str>,
    ) -> Result<Milli, String> {
        let of_container = |(name, requests): &(String, Requests)| {
            requests.of(resource).ok_or_else(|| format!("the container `{name}`"))
        };
        match container {
            // With any request of the pod's own, the HPA minds no container that lacks one.
            None if self.pod_requests != Requests::default() => {
                self.pod_requests.or(self.total()).of(resource).ok_or_else(|| "the pod".to_owned())
            }
            Some(wanted) => match self.containers.iter().find(|(name, _)| name == wanted) {
                Some(container) => of_container(container),
                None => Err(format!("the container `{wanted}`, which no manifest lists,")),
            },
            None => self.containers.iter().try_fold(Milli::ZERO, |sum, container| {
                of_container(container).map(|request| Milli(sum.0.saturating_add(request.0)))
            }),
        }
    }

    /// Whether the manifest lists the pod's containers, and none has this name.
    pub(crate) fn lacks_container(&self, name: &str) -> bool {
        !self.containers.is_empty() && self.containers.iter().all(|(other, _)| other != name)
    }

    /// The fix that gives a request to each container without one, or to the one that is `named`.
    pub(crate) fn add_requests(&self, resource: Resource, named: Option<&str>) -> Fix {
        let lacks = |((name, requests), _): &(&(String, Requests), &String)| {
            named.is_none_or(|named| named == name)
                && requests.of(resource).is_none_or(|request| request == Milli::ZERO)
        };
        let lacking: Vec<_> =
            self.containers.iter().zip(&self.container_paths).filter(lacks).collect();
        let whom = match lacking[..] {
            [] => return Fix::default(),
            [((name, _), _)] => format!("the container `{name}`"),
            _ => "each container".to_owned(),
        };
        let (key, usual) = (resource.name(), resource.small_request());
        let words = format!("give {whom} a {key} request near what it uses, such as `{usual}`");
        lacking.iter().fold(Fix::from(words), |fix, (_, path)| {
            fix.and_in_scenario(&format!("{path}.resources.requests.{key}"), usual)
        })
    }

    /// What the scheduler sets aside for one pod.
    pub(crate) fn reserved(&self, resource: Resource) -> Milli {
        self.pod_requests.or(self.total()).of(resource).unwrap_or(Milli::ZERO)
    }

    pub(crate) fn reserved_resources(&self) -> Resources {
        Resources::new(self.reserved(Resource::Cpu), self.reserved(Resource::Memory))
    }

    /// The most that the containers request at once (`AggregateContainerRequests`).
    fn total(&self) -> Requests {
        let sum = |first: Requests, containers: &[(String, Requests)]| {
            containers.iter().map(|(_, requests)| *requests).fold(first, Requests::plus)
        };
        let initializing = self.initializers.iter();
        initializing
            .map(|(requests, sidecars)| sum(*requests, &self.containers[sidecars.clone()]))
            .fold(sum(Requests::default(), &self.containers), Requests::at_least)
    }
}

/// The finding for a workload of one of the beta versions that Kubernetes 1.16 removed.
fn unserved(object: &Object) -> Option<Warning> {
    let field = object.root().untracked().get("apiVersion").ok()?;
    let removed = ["extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"];
    removed.contains(&field.scalar()?.0).then(|| {
        let message = format!(
            "This would be refused: {}, but the last Kubernetes to serve that was 1.15.",
            field.described()
        );
        field.warning(WarningKind::Invalid, message, "use `apps/v1`, which requires a `selector`")
    })
}

/// The labels by which Escalator tells a group's pods (`NewPodAffinityFilterFunc`).
fn read_node_labels(pod: &Field) -> Result<Vec<(String, String)>> {
    let mut labels = Vec::new();
    for (key, value) in pod.get("nodeSelector")?.entries()? {
        labels.extend(value.scalar().map(|(value, _)| (key.to_owned(), value.to_owned())));
    }
    let required =
        pod.dig(&["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"])?;
    for term in required.get("nodeSelectorTerms")?.items()? {
        for expression in term.get("matchExpressions")?.items()? {
            if expression.optional("operator", Field::text)? == Some("In") {
                for value in expression.get("values")?.items()? {
                    let key = expression.get("key")?.text()?;
                    labels.push((key.to_owned(), value.text()?.to_owned()));
                }
            }
        }
    }
    Ok(labels)
}

fn read_container(container: &Field) -> Result<(String, Requests)> {
    let requests = Requests::read(&container.dig(&["resources", "requests"])?)?;
    // The API server fills a pod's missing request with its limit.
    let limits = Requests::read(&container.dig(&["resources", "limits"])?)?;
    let name = container.optional("name", Field::text)?.unwrap_or_default().to_owned();
    Ok((name, requests.or(limits)))
}
