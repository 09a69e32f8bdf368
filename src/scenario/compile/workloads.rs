//! The `workloads` block: each entry, laid over the workload's own manifest.

use super::series::SeriesNames;
use super::serving::{self, Usages};
use super::targets::{Targets, WorkloadMember};
use super::{delays, jobs, requests, rollouts};
use crate::base::{Milli, Named, Resources, RuleId, Span, Table, WorkloadId};
use crate::control::WorkloadKind;
use crate::control::kubernetes::Kubernetes;
use crate::diagnostic::{Result, Warning};
use crate::document::Field;
use crate::document::yaml::Node;
use crate::manifest::{self, Class, LimitRanges, Object, PodDefaults, PodManagement, Requests};
use crate::model::pods::Lifecycle;
use crate::plan::{self, Resource, Usage};
use crate::scenario::schema::keys_of;

/// A workload, with what its autoscalers need to know of its manifest and its entry.
pub(super) struct Workload {
    pub(super) planned: plan::Workload,
    pub(super) manifest: manifest::Workload,
    /// The defaults that the cluster gives its pods, which also hold for a changed manifest.
    pub(super) defaults: PodDefaults,
    /// The entry's requests, which stand for the whole pod and for any container.
    requests: Requests,
    usage: Usages,
}

/// Reads the workloads as they would be on a cluster of this `kubernetes`.
pub(super) fn read(
    targets: &Targets,
    objects: &[Object],
    kubernetes: Kubernetes,
    series_names: &SeriesNames,
    logs: &mut requests::Logs,
    warnings: &mut Vec<Warning>,
) -> Result<Table<WorkloadId, Workload>> {
    let limit_ranges = LimitRanges::among(objects);
    let read_one = |member: &WorkloadMember| {
        let defaults = limit_ranges.defaults(&member.name, kubernetes);
        let manifest = match member.object {
            Some(index) => manifest::Workload::read(&objects[index], warnings)?.admitted(defaults),
            None => manifest::Workload::default(),
        };
        let no_entry = Node::empty_map(targets.location);
        let entry = member.entry.clone().unwrap_or(Field::root(&no_entry));
        entry.only(keys_of("workload"))?;
        entry.get("requests")?.only(keys_of("resources"))?;
        let is_scaled_job =
            member.object.is_some_and(|index| objects[index].class == Class::ScaledJob);
        let (serves, object) = (entry.get("serves")?, member.object.map(|index| &objects[index]));
        serves.only(keys_of("serves"))?;
        let task = jobs::read(&entry, is_scaled_job)?;
        let single_requests = requests::read(&serves, is_scaled_job, logs, warnings)?;
        let holds_requests = single_requests.is_some();
        let (grace_period, grace_period_field) =
            read_grace_period(&entry, object, holds_requests, is_scaled_job)?;
        let name = targets.workload_names.shortest(&member.name);
        let (own_kind, own_replicas) = match task {
            Some(_) => (WorkloadKind::Job, Some(0)),
            None => (WorkloadKind::resembling(&member.kind), manifest.replicas),
        };
        let kind = entry.choice_at("kind", &WorkloadKind::named())?.unwrap_or(own_kind);
        let order = entry.choice_at("podManagementPolicy", &PodManagement::named())?;
        let requests = Requests::read(&entry.get("requests")?)?;
        let reserved = |resource| requests.of(resource).unwrap_or(manifest.reserved(resource));
        let (groups, pod) =
            series_names.groups.place(&member.name, &entry, (object, &manifest), warnings)?;
        let is_built_in = member.kind.eq_ignore_ascii_case(own_kind.name());
        let waits_for_pods = kind == WorkloadKind::StatefulSet && grace_period > Span::ZERO;
        let mut planned = plan::Workload {
            can_roll_out: is_built_in
                && matches!(kind, WorkloadKind::Deployment | WorkloadKind::StatefulSet),
            written_strategy: rollouts::strategy_of(object, kind, &entry).ok(),
            address: object.map(|object| format!("{}/{name}", object.kind)),
            grace_period_path: String::new(),
            location: object.map_or(entry.location(), |object| &object.node.location).clone(),
            kind,
            identity: (member.name.namespace().to_owned(), member.name.name.clone()),
            requests: Resources::new(reserved(Resource::Cpu), reserved(Resource::Memory)),
            groups,
            pod,
            rule: entry.optional("placement", |rule| find_rule(rule, objects, series_names))?,
            name,
            replicas: entry.optional("replicas", Field::count)?.or(own_replicas).unwrap_or(1),
            lifecycle: Lifecycle {
                startup: delays::read(&entry.get("startup")?)?,
                one_at_a_time: kind == WorkloadKind::StatefulSet
                    && order.unwrap_or(manifest.order) == PodManagement::OrderedReady,
                grace_period,
                holds_requests,
                strategy: waits_for_pods
                    .then(|| rollouts::strategy_of(object, kind, &entry))
                    .transpose()?,
                revisions: Vec::new(),
            },
            serves: entry.optional("serves", |serves| {
                serving::read(serves, single_requests, series_names)
            })?,
            task,
            price_per_hour: entry.optional("pricePerHour", Field::non_negative)?,
        };
        planned.grace_period_path = match grace_period_field {
            Some(field) => format!("{}/{field}", planned.title()),
            None => planned.entry() + ".gracePeriod",
        };
        let usage =
            serving::read_usages(&entry.get("usage")?, planned.serves.is_some(), series_names)?;
        Ok(Workload { planned, manifest, defaults, requests, usage })
    };
    targets.workloads.values().map(read_one).collect()
}

/// The grace period, and its path in the manifest if that decides it. Only single requests take it from there.
fn read_grace_period(
    entry: &Field,
    object: Option<&Object>,
    holds_requests: bool,
    is_scaled_job: bool,
) -> Result<(Span, Option<String>)> {
    let field = entry.get("gracePeriod")?;
    if is_scaled_job && !holds_requests {
        let fix = "remove it, or give `serves` a `serviceTime`";
        field.forbid("only a job that serves single requests takes time to stop", fix)?;
    }
    Ok(match object.filter(|_| holds_requests) {
        _ if field.is_present() => (field.span()?, None),
        Some(object) => {
            (object.grace_period()?, Some(object.grace_period_field()?.path().to_string()))
        }
        None => (if holds_requests { manifest::DEFAULT_GRACE_PERIOD } else { Span::ZERO }, None),
    })
}

fn find_rule(field: &Field, objects: &[Object], series_names: &SeriesNames) -> Result<RuleId> {
    let name = field.text()?;
    let is_namesake = |object: &Object| {
        object.kind == "PlacementRule" && object.class == Class::Other && object.name.name == name
    };
    let found = field.blame(series_names.cluster_names.rules.find(name));
    if found.is_err() && objects.iter().any(is_namesake) {
        let problem = "that PlacementRule is of another API group, and works differently";
        let fix = "use one with `apiVersion: core.hybridapp.io/v1alpha1`";
        return Err(field.refuse(problem, fix));
    }
    found
}

impl Workload {
    /// The usage of a pod or a container. A container with none of its own has all of the pod's.
    pub(super) fn usage(&self, resource: Resource, container: Option<&str>) -> Option<Usage> {
        let of = |container: Option<&str>| {
            self.usage.get(&(container.map(str::to_owned), resource.name())).copied()
        };
        of(container).or_else(|| of(None))
    }

    /// Whether the entry speaks for a container of this name, as it does for an injected one.
    pub(super) fn may_inject(&self, resource: Resource, name: &str) -> bool {
        self.usage.keys().any(|(other, _)| other.as_deref() == Some(name))
            || self.requests.of(resource).is_some()
    }

    /// Whether the pods have no such container, as far as the manifest and the entry tell.
    pub(super) fn lacks_container(&self, resource: Resource, name: &str) -> bool {
        self.manifest.lacks_container(name) && !self.may_inject(resource, name)
    }

    /// The request that a Utilization target is a share of. The error names what lacks one.
    pub(super) fn request(
        &self,
        resource: Resource,
        container: Option<&str>,
    ) -> Result<Milli, String> {
        let request = match self.requests.of(resource) {
            Some(request) => request,
            None => self.manifest.request(resource, container)?,
        };
        if request > Milli::ZERO { Ok(request) } else { Err(format!("`{}`", self.planned.name)) }
    }
}
