//! The names under which Prometheus knows a workload, its pods and its autoscalers.

use std::collections::BTreeSet;

use super::archive::Archive;
use crate::diagnostic::{Error, Result, listed_briefly};
use crate::manifest::{Class, Object, ScaleTarget};
use crate::scaffold::{Scalable, ScaledWorkload};
use crate::telemetry::prometheus::{Labels, Selector, literal};

/// The letters of the random parts of a generated name.
const GENERATED: &str = "[bcdfghjklmnpqrstvwxz2456789]";
/// The characters to which the API server cuts a name before it adds five random ones.
const LONGEST_STEM: usize = 58;
/// The labels by which a store of many clusters usually tells them apart.
const CLUSTER_LABELS: &str = "cluster, cluster_name, k8s_cluster_name";

/// What the user says of where the workloads run.
#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) namespace: Option<String>,
    /// The labels that every series of the cluster has.
    pub(crate) labels: Vec<(String, String)>,
}

impl Scope {
    /// A metric of the whole cluster.
    pub(crate) fn metric(&self, name: &str) -> Selector {
        self.labels.iter().fold(Selector::named(name), |it, (label, value)| it.with(label, value))
    }
}

/// A workload that is imported.
pub(crate) struct Target<'a> {
    pub(crate) scalable: &'a Scalable,
    pub(crate) scaled: &'a ScaledWorkload,
    /// The object of each of `scaled.autoscalers`.
    pub(crate) objects: Vec<&'a Object>,
    /// Its kind in lower case, as kube-state-metrics spells it.
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    pub(crate) scope: &'a Scope,
    /// Whether some pod is named as its controller names them. Pods with other names are then not
    /// its own.
    has_usual_pods: bool,
}

impl<'a> Target<'a> {
    pub(crate) fn new(
        (scalable, scaled): (&'a Scalable, &'a ScaledWorkload),
        objects: Vec<&'a Object>,
        scope: &'a Scope,
    ) -> Result<Self> {
        let ScaleTarget { kind, name, .. } = ScaleTarget::read(objects[0])?;
        Ok(Self {
            scalable,
            scaled,
            objects,
            kind: kind.to_lowercase(),
            name: name.name,
            namespace: scope.namespace.clone().or(name.namespace),
            scope,
            has_usual_pods: false,
        })
    }

    /// Finds its namespace if no manifest gives it, and the form of its pods' names. The inner error
    /// says that it runs in several places, whose series must not be mixed.
    pub(crate) fn locate(&mut self, archive: &Archive) -> Result<Result<()>> {
        let mut places = Vec::new();
        for selector in self.desired() {
            let seen = archive.ever_seen(&selector);
            places = archive.instant(
                &format!("count by (namespace, {CLUSTER_LABELS}) ({seen})"),
                archive.end(),
            )?;
            if !places.is_empty() {
                break;
            }
        }
        let places = Vec::from_iter(places.into_iter().map(|(labels, _)| labels));
        if let [only] = &places[..] {
            self.namespace = self.namespace.take().or_else(|| only.get("namespace").cloned());
        }
        for metric in ["kube_pod_created", "kube_pod_info", "container_cpu_usage_seconds_total"] {
            let query = format!("count({})", archive.ever_seen(&self.of_pods(metric)[0]));
            self.has_usual_pods =
                self.has_usual_pods || archive.value(&query, archive.end())?.is_some();
        }
        Ok(if places.len() > 1 { Err(self.in_several(&places)) } else { Ok(()) })
    }

    pub(crate) fn has_jobs(&self) -> bool {
        self.objects[0].class == Class::ScaledJob
    }

    /// A metric of kube-state-metrics about the workload, by what follows `kube_KIND_`.
    pub(crate) fn of_workload(&self, suffix: &str) -> Selector {
        self.in_namespace(&format!("kube_{}_{suffix}", self.kind)).with(&self.kind, &self.name)
    }

    /// A metric of kube-state-metrics about its first HPA, by what follows
    /// `kube_horizontalpodautoscaler_`.
    pub(crate) fn of_hpa(&self, suffix: &str) -> Selector {
        let name = self.objects[0].hpa_name().unwrap_or_else(|| self.objects[0].name.clone());
        let metric = format!("kube_horizontalpodautoscaler_{suffix}");
        self.in_namespace(&metric).with("horizontalpodautoscaler", &name.name)
    }

    pub(crate) fn of_jobs(&self, suffix: &str) -> Selector {
        let pattern = format!("{}[a-z0-9]{{5}}", self.stem());
        self.in_namespace(&format!("kube_job_{suffix}")).matching("job_name", &pattern)
    }

    /// The selectors that may hold its desired count, the best first.
    pub(crate) fn desired(&self) -> Vec<Selector> {
        let own = match self.kind.as_str() {
            "scaledjob" => return vec![self.of_jobs("status_active")],
            "deployment" | "replicaset" => Some(self.of_workload("spec_replicas")),
            "statefulset" => Some(self.of_workload("replicas")),
            _ => None,
        };
        own.into_iter().chain([self.of_hpa("status_desired_replicas")]).collect()
    }

    /// The selectors that may hold a metric of its pods, the best first.
    pub(crate) fn of_pods(&self, metric: &str) -> Vec<Selector> {
        self.pod_patterns().iter().map(|it| self.in_namespace(metric).matching("pod", it)).collect()
    }

    /// The selectors that may hold a metric that KEDA's operator gives about one of its objects.
    pub(crate) fn of_keda(&self, metric: &str, object: &Object) -> Vec<Selector> {
        let any = self.scope.metric(metric).with("scaledObject", &object.name.name);
        let Some(namespace) = &self.namespace else { return vec![any] };
        // A scrape renames the label, unless it honours the operator's own.
        let renamed = any.clone().with("exported_namespace", namespace);
        vec![
            renamed,
            any.with("exported_namespace", "")
                .matching("namespace", &format!("{}|", literal(namespace))),
        ]
    }

    /// The patterns of its pods' names. The first leaves out those of `web-api` when this is `web`.
    /// The second is for controllers that name pods in their own way.
    pub(crate) fn pod_patterns(&self) -> Vec<String> {
        let stem = self.stem();
        match self.kind.as_str() {
            "statefulset" => vec![format!("{stem}[0-9]+")],
            _ if self.name.len() + "-0123456789-".len() > LONGEST_STEM => {
                vec![format!("{stem}[-a-z0-9]+")]
            }
            _ => {
                let other = (!self.has_usual_pods).then(|| format!("{stem}[a-z0-9]+(-[a-z0-9]+)?"));
                [format!("{stem}{GENERATED}{{1,10}}-{GENERATED}{{5}}")]
                    .into_iter()
                    .chain(other)
                    .collect()
            }
        }
    }

    /// The pattern of the prefix of the names that are generated from its own.
    fn stem(&self) -> String {
        literal(&format!("{}-", self.name).chars().take(LONGEST_STEM).collect::<String>())
    }

    fn in_namespace(&self, metric: &str) -> Selector {
        self.namespace.iter().fold(self.scope.metric(metric), |it, name| it.with("namespace", name))
    }

    fn in_several(&self, places: &[Labels]) -> Error {
        let differs =
            |label: &&String| places.iter().any(|it| it.get(*label) != places[0].get(*label));
        let labels: BTreeSet<&String> =
            places.iter().flat_map(Labels::keys).filter(differs).collect();
        let flags = |place: &Labels| {
            let flag = |label: &&String| match (
                label.as_str(),
                place.get(*label).map_or("", String::as_str),
            ) {
                ("namespace", name) => format!("--namespace {name}"),
                (label, value) => format!("--label {label}={value}"),
            };
            format!("`{}`", labels.iter().map(flag).collect::<Vec<_>>().join(" "))
        };
        let choices = listed_briefly(&places.iter().map(flags).collect::<Vec<_>>());
        Error::new(
            format!("Prometheus has a `{}` in {} places", self.name, places.len()),
            format!("choose among {choices}"),
        )
    }
}
