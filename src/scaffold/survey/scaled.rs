//! The workloads that autoscalers target, each read under a KEDA that accepts it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Kind, Scalable, Skipped};
use crate::base::Milli;
use crate::control::hpa;
use crate::control::keda::Version;
use crate::control::kubernetes::Kubernetes;
use crate::diagnostic::{Result, Warning};
use crate::document::{Directory, Name};
use crate::manifest::promql::{self, Query, Timing};
use crate::manifest::{
    Autoscaler, LimitRanges, Meaning, Metric, Object, Origin, PodTemplate, ScaleTarget, Workload,
    reads_a_queue,
};
use crate::plan::{Controllers, Resource};

/// A workload and the autoscalers that target it.
pub(crate) struct ScaledWorkload {
    /// The autoscalers, of which there is at least one.
    pub(crate) autoscalers: Vec<NamedAutoscaler>,
    pub(crate) manifest: Option<Workload>,
    pub(crate) pod: PodTemplate,
    /// The newest KEDA's reason to refuse it, if an older version was assumed for that reason.
    pub(crate) outdated: Option<String>,
}

pub(crate) struct NamedAutoscaler {
    /// The name that a source's `feeds` knows it by.
    pub(crate) name: String,
    pub(crate) manifest: Autoscaler,
    /// The indices of the metrics that look like a latency or a ratio.
    pub(crate) averages: BTreeSet<usize>,
    /// The timing of each `prometheus` trigger's query, by its index, or `None` if it does not parse.
    pub(crate) timings: BTreeMap<usize, Option<Timing>>,
    reads_a_queue: bool,
}

impl ScaledWorkload {
    pub(crate) fn reads_a_queue(&self) -> bool {
        self.autoscalers.iter().any(|autoscaler| autoscaler.reads_a_queue)
    }

    /// The first autoscaler's manifest, which sizes the load.
    pub(crate) fn autoscaler(&self) -> &Autoscaler {
        &self.autoscalers[0].manifest
    }

    /// Whether a manifest lists the pod's containers, so that what it lacks is really lacking.
    pub(crate) fn has_containers(&self) -> bool {
        self.manifest.as_ref().is_some_and(|manifest| !manifest.containers.is_empty())
    }

    /// The target for the pod and for each container. Of two for the same, the later one counts.
    pub(crate) fn usage_targets(&self, resource: Resource) -> BTreeMap<Option<&str>, hpa::Target> {
        let metrics = self.autoscalers.iter().flat_map(|each| &each.manifest.metrics);
        let targets = metrics.filter_map(|metric| match &metric.origin {
            Origin::Usage { resource: own, container } if *own == resource => {
                Some((container.as_deref(), metric.target))
            }
            _ => None,
        });
        targets.collect()
    }

    /// The request that a Utilization target is a percentage of, if the manifest gives one.
    pub(crate) fn request(&self, resource: Resource, container: Option<&str>) -> Option<Milli> {
        let request = self.manifest.as_ref()?.request(resource, container).ok();
        request.filter(|request| *request > Milli::ZERO)
    }
}

/// A scale target, by the indices of its objects.
struct Target {
    name: Name,
    manifest: Option<usize>,
    autoscalers: Vec<usize>,
}

pub(super) fn gather(
    objects: &[Object],
    keda: Option<Version>,
    kubernetes: Kubernetes,
) -> (Vec<Scalable>, Vec<Skipped>) {
    let (mut scalables, mut skipped) = (Vec::new(), Vec::new());
    let targets = find_targets(objects, &mut skipped);
    let workloads = objects.iter().filter(|object| object.is_workload());
    let workloads =
        workloads.map(|object| &object.name).chain(targets.iter().map(|target| &target.name));
    let autoscalers = targets.iter().flat_map(|target| &target.autoscalers);
    let reader = Reader {
        objects,
        kubernetes,
        limit_ranges: LimitRanges::among(objects),
        workloads: Directory::new("workload", workloads.map(|name| (name.clone(), ()))),
        autoscalers: Directory::new(
            "autoscaler",
            autoscalers.map(|index| (objects[*index].name.clone(), ())),
        ),
    };
    let versions: Vec<Version> = match keda {
        Some(version) => vec![version],
        None => Version::all().collect(),
    };
    // One cluster runs one KEDA. In a tie `max_by_key` takes the last version, which is the newest.
    let accepted = |version: &&Version| {
        targets
            .iter()
            .filter(|target| reader.read(target, **version, Autoscaler::admit).is_ok())
            .count()
    };
    let newest = versions.last().filter(|newest| accepted(newest) == targets.len());
    let common =
        *newest.or_else(|| versions.iter().max_by_key(accepted)).expect("there is a version");
    for target in &targets {
        let autoscaler = &objects[target.autoscalers[0]];
        let title =
            format!("{}/{}", autoscaler.kind, reader.autoscalers.shortest(&autoscaler.name));
        let read = |version| reader.read(target, version, Autoscaler::read);
        let admit = |version: &Version| reader.read(target, *version, Autoscaler::admit).ok();
        let by_any = |refusal| versions.iter().rev().find_map(admit).ok_or(refusal);
        match read(common).or_else(by_any) {
            Ok(mut scaled) => {
                let refusal = read(Version::LATEST).err().filter(|_| keda.is_none());
                scaled.outdated = refusal.map(|error| error.problem().to_owned());
                let members = target.autoscalers.iter().copied().chain(target.manifest);
                scalables.push(Scalable {
                    title,
                    name: reader.workloads.shortest(&target.name),
                    kind: Kind::Workload(scaled),
                    members: members.chain(reader.limit_ranges.applying_to(&target.name)).collect(),
                });
            }
            Err(error) => skipped.push(Skipped { title, error }),
        }
    }
    (scalables, skipped)
}

fn find_targets(objects: &[Object], skipped: &mut Vec<Skipped>) -> Vec<Target> {
    let names = objects.iter().enumerate().map(|(index, object)| (object.name.clone(), index));
    let (names, mut targets) = (Directory::new("object", names), Vec::<Target>::new());
    let of_keda = Object::hpas_of_keda(objects);
    let mut positions = BTreeMap::new();
    for (index, object) in objects.iter().enumerate() {
        if !object.is_autoscaler() || of_keda.contains_key(&index) {
            continue;
        }
        let ScaleTarget { kind, name, .. } = match ScaleTarget::read(object) {
            Ok(target) => target,
            Err(error) => {
                skipped.push(Skipped { title: object.title(), error });
                continue;
            }
        };
        let mut namesakes = names.neighbours(&name).into_iter();
        let manifest = namesakes.find(|index| objects[*index].kind.eq_ignore_ascii_case(&kind));
        // The workload's own manifest knows best where it lives.
        let home = manifest.map(|index| &objects[index].name).filter(|own| own.namespace.is_some());
        let name = home.cloned().unwrap_or(name);
        let position =
            *positions.entry((kind.to_lowercase(), name.to_string())).or_insert(targets.len());
        match targets.get_mut(position) {
            Some(known) => known.autoscalers.push(index),
            None => targets.push(Target { name, manifest, autoscalers: vec![index] }),
        }
    }
    targets
}

type ReadAutoscaler = fn(&Object, &Controllers, &mut Vec<Warning>) -> Result<Autoscaler>;

struct Reader<'a> {
    objects: &'a [Object],
    kubernetes: Kubernetes,
    limit_ranges: LimitRanges,
    workloads: Directory<()>,
    autoscalers: Directory<()>,
}

impl Reader<'_> {
    /// Reads a target's objects. Their warnings are left to the run, which finds them again.
    fn read(&self, target: &Target, keda: Version, read: ReadAutoscaler) -> Result<ScaledWorkload> {
        let controllers =
            Controllers { keda, kubernetes: self.kubernetes, ..Controllers::default() };
        let autoscaler = |index: &usize| {
            let object = &self.objects[*index];
            let manifest = read(object, &controllers, &mut Vec::new())?;
            let is_level = |metric: &&Metric| Meaning::of(metric, object) == Some(Meaning::Level);
            let averages =
                manifest.metrics.iter().filter(is_level).map(|metric| metric.index).collect();
            let name = self.autoscalers.shortest(&object.name);
            let reads_a_queue = manifest.metrics.iter().any(|it| reads_a_queue(it, object));
            let with_queries =
                manifest.metrics.iter().filter(|it| promql::field_of(it, object).is_some());
            let timing =
                |it: &Metric| (it.index, Query::of(it, object).map(|query| query.timing().0));
            let timings = with_queries.map(timing).collect();
            Ok(NamedAutoscaler { name, manifest, averages, timings, reads_a_queue })
        };
        let manifest =
            target.manifest.map(|index| Workload::read(&self.objects[index], &mut Vec::new()));
        let defaults = self.limit_ranges.defaults(&target.name, self.kubernetes);
        // A ScaledJob holds its own template.
        let owner = &self.objects[target.manifest.unwrap_or(target.autoscalers[0])];
        Ok(ScaledWorkload {
            pod: PodTemplate::read(owner).unwrap_or_default(),
            autoscalers: target.autoscalers.iter().map(autoscaler).collect::<Result<_>>()?,
            manifest: manifest.transpose()?.map(|workload| workload.admitted(defaults)),
            outdated: None,
        })
    }
}
