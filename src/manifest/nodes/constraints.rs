//! What a pod template says of the nodes that its pods may run on, and of moving them.

use super::node_pool::{NodePool, is_unsimulated};
use super::requirement::Requirement;
use super::taint::{Taint, Toleration};
use crate::control::node::Offerings;
use crate::control::node::karpenter::InstanceTypes;
use crate::diagnostic::{Result, abridged};
use crate::document::Field;
use crate::manifest::Object;
use crate::manifest::selector::{Labels, read_labels};

pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
pub(crate) const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
/// The labels that a group's nodes are taken to have, unless it says otherwise.
const USUAL_LABELS: [(&str, &str); 2] =
    [("kubernetes.io/os", "linux"), ("kubernetes.io/arch", "amd64")];

pub(crate) struct Constraints<'a> {
    template: Field<'a>,
    /// The lists of requirements of which a node must meet one.
    terms: Vec<Vec<Requirement>>,
    tolerations: Vec<Toleration>,
    pub(crate) labels: Labels,
    pub(crate) safe_to_evict: Option<bool>,
    pub(crate) do_not_disrupt: bool,
}

impl<'a> Constraints<'a> {
    /// Reads a workload's manifest, unless that has no pod template.
    pub(crate) fn read(object: &'a Object) -> Result<Option<Self>> {
        let Some(template) = object.pod_template()?.filter(Field::is_present) else {
            return Ok(None);
        };
        let (metadata, pod) = (template.get("metadata")?, template.get("spec")?);
        let selector = read_labels(&pod.get("nodeSelector")?)?;
        let selector =
            Vec::from_iter(selector.iter().map(|(key, value)| Requirement::exactly(key, value)));
        let terms = pod.dig(&["affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"])?;
        let mut terms = terms.each(|term| term.get("matchExpressions")?.each(Requirement::read))?;
        terms.resize(terms.len().max(1), Vec::new());
        terms.iter_mut().for_each(|term| term.extend_from_slice(&selector));
        let annotations = metadata.get("annotations")?;
        Ok(Some(Self {
            terms,
            tolerations: pod.get("tolerations")?.each(Toleration::read)?,
            labels: read_labels(&metadata.get("labels")?)?,
            safe_to_evict: annotations.text_at(SAFE_TO_EVICT).and_then(|text| text.parse().ok()),
            do_not_disrupt: annotations.text_at(DO_NOT_DISRUPT) == Some("true"),
            template,
        }))
    }

    /// Whether the pods may run on nodes that all have these labels and taints.
    pub(crate) fn admit(&self, labels: &Labels, taints: &[Taint]) -> bool {
        let usual = |key: &str| {
            USUAL_LABELS.iter().find(|(other, _)| *other == key).map(|(_, value)| *value)
        };
        let is_met = |it: &Requirement| {
            it.admits(labels.get(&it.key).map(String::as_str).or(usual(&it.key)))
        };
        self.tolerate(taints) && self.terms.iter().any(|term| term.iter().all(is_met))
    }

    /// Whether a NodePool could take the pods, whatever types its cloud has.
    pub(crate) fn may_use(&self, pool: &NodePool) -> bool {
        self.tolerate(&pool.taints) && self.terms.iter().any(|term| pool.could_meet(term))
    }

    /// The reason why the pods can't run in a NodePool, whatever its types, as a clause.
    pub(crate) fn obstacle_in(&self, pool: &NodePool) -> Option<String> {
        let unmet = self.terms[0].iter().find(|it| !pool.could_meet(std::slice::from_ref(it)));
        let label = unmet
            .filter(|_| !self.may_use(pool))
            .map(|it| format!("its nodes lack the `{}` that they ask for", abridged(&it.key)));
        self.untolerated(&pool.taints).or(label)
    }

    /// The first of these taints that keeps the pods away, as a clause.
    pub(crate) fn untolerated(&self, taints: &[Taint]) -> Option<String> {
        let taint = taints.iter().find(|taint| !self.tolerate(std::slice::from_ref(taint)))?;
        Some(format!("they don't tolerate its taint `{}`", abridged(&taint.key)))
    }

    /// Whether some rule keeps the pods from all running on one node.
    pub(crate) fn are_spread(&self) -> bool {
        let has =
            |path: &[&str]| self.template.untracked().dig(path).is_ok_and(|it| it.is_present());
        has(&["spec", "topologySpreadConstraints"]) || has(&["spec", "affinity", "podAntiAffinity"])
    }

    /// What a NodePool may launch for the pods, unless that is nothing.
    pub(crate) fn offerings_in(&self, pool: &NodePool, types: &InstanceTypes) -> Option<Offerings> {
        let offerings = self.tolerate(&pool.taints).then(|| pool.offerings_for(&self.terms, types));
        offerings.filter(|offerings| !offerings.types.is_empty())
    }

    /// The rules that bear on where the pods go, and that are not simulated. `types` are those of
    /// Karpenter, if it may launch their nodes.
    pub(crate) fn unmodelled(&self, types: Option<&InstanceTypes>) -> Result<Vec<String>> {
        let template = self.template.untracked();
        let (pod, annotations) =
            (template.get("spec")?, template.dig(&["metadata", "annotations"])?);
        let paths: [&[&str]; 9] = [
            &["topologySpreadConstraints"],
            &["affinity", "podAffinity"],
            &["affinity", "podAntiAffinity"],
            &["affinity", "nodeAffinity", PREFERRED],
            &["priorityClassName"],
            &["nodeName"],
            &["runtimeClassName"],
            &["schedulingGates"],
            &["resourceClaims"],
        ];
        let mut names = Vec::new();
        for path in paths {
            let field = pod.dig(path)?;
            let is_set =
                field.has_text() || field.node().is_some_and(|it| it.descendants().len() > 1);
            names.extend(is_set.then(|| path[path.len() - 1]));
        }
        names.extend(
            pod.text_at("schedulerName")
                .filter(|it| *it != "default-scheduler")
                .map(|_| "schedulerName"),
        );
        let inner = pod.node().map(|node| node.descendants()).unwrap_or_default();
        let is_written = |key: &&str| inner.iter().any(|node| node.has_key(key));
        names.extend(
            ["matchFields", "hostPort", "persistentVolumeClaim"].into_iter().filter(is_written),
        );
        for container in pod.get("containers")?.items()? {
            for amounts in ["requests", "limits"] {
                let resources = container.dig(&["resources", amounts])?.entries()?.into_iter();
                names.extend(
                    resources
                        .map(|(name, _)| name)
                        .filter(|name| !["cpu", "memory"].contains(name)),
                );
            }
        }
        let is_boolean =
            |key: &&str| annotations.text_at(key).is_none_or(|it| it.parse::<bool>().is_ok());
        names.extend([SAFE_TO_EVICT, DO_NOT_DISRUPT].into_iter().filter(|key| !is_boolean(key)));
        let keys = self.terms.iter().flatten().map(|it| it.key.as_str());
        names.extend(keys.filter(|key| types.is_some_and(|types| is_unsimulated(key, types))));
        names.sort_unstable();
        names.dedup();
        Ok(names.into_iter().map(|name| format!("`{}`", abridged(name))).collect())
    }

    /// Whether the pods have a volume on their node's disk, which the Cluster Autoscaler does not
    /// evict by default.
    pub(crate) fn have_local_storage(&self) -> Result<bool> {
        let volumes = self.template.untracked().dig(&["spec", "volumes"])?.items()?;
        let is_on_disk = |volume: &Field| {
            let is_in_memory =
                volume.get("emptyDir").is_ok_and(|it| it.text_at("medium") == Some("Memory"));
            volume.has_key("hostPath") || volume.has_key("emptyDir") && !is_in_memory
        };
        Ok(volumes.iter().any(is_on_disk))
    }

    fn tolerate(&self, taints: &[Taint]) -> bool {
        taints.iter().all(|taint| self.tolerations.iter().any(|it| it.tolerates(taint)))
    }
}
