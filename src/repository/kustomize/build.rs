//! Building one kustomization, in the order in which kustomize applies its parts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::cache::DocumentCache;
use super::growth::Growth;
use super::kustomization::Kustomization;
use super::resource::{Resource, Selector};
use super::{merge, operations};
use crate::control::WorkloadKind;
use crate::diagnostic::{Location, Result, abridged};
use crate::document::Field;
use crate::document::yaml::{self, Node, ScalarKind, Value};
use crate::manifest::AUTOSCALER_KINDS;
use crate::repository::kinds::may_change_scaling;
use crate::repository::omissions::{Place, Reason};
use crate::repository::walk::real;
use crate::repository::{Options, Unknown};

/// The keys that are not followed, and what is unknown without them.
const NOT_FOLLOWED: [(&str, Unknown); 4] = [
    ("replacements", Unknown::Values),
    ("transformers", Unknown::Values),
    ("generators", Unknown::Objects),
    ("helmCharts", Unknown::Objects),
];
const TARGET_NAME: [&str; 3] = ["spec", "scaleTargetRef", "name"];

/// What a kustomization gives.
#[derive(Default)]
pub(super) struct Build {
    pub(super) documents: Vec<Node>,
    pub(super) left_out: Vec<(Reason, Place)>,
    pub(super) unknown: Unknown,
    /// The autoscalers that a patch deleted.
    pub(super) deleted: Vec<Location>,
    /// Whether kustomize would need Helm for it.
    pub(super) has_charts: bool,
    /// The real paths of the kustomizations in it.
    pub(super) folders: BTreeSet<PathBuf>,
}

struct Builder<'a> {
    all: &'a BTreeMap<PathBuf, Kustomization>,
    cache: &'a mut DocumentCache,
    options: &'a Options,
    build: Build,
    /// The kustomizations that are being built, from the top down.
    open: Vec<PathBuf>,
    growth: Growth,
    /// Whether something may teach kustomize which fields refer to a workload.
    has_configurations: bool,
}

impl Build {
    fn leave_out(&mut self, reason: Reason, place: Place, unknown: Unknown) {
        self.left_out.push((reason, place));
        self.unknown = self.unknown.max(unknown);
    }

    pub(super) fn of(
        top: &Kustomization,
        all: &BTreeMap<PathBuf, Kustomization>,
        cache: &mut DocumentCache,
        options: &Options,
    ) -> Result<Self> {
        let (build, open, growth) = Default::default();
        let mut builder =
            Builder { all, cache, options, build, open, growth, has_configurations: false };
        let mut resources = Vec::new();
        builder.apply(top, &mut resources)?;
        for mut resource in resources {
            if let Some(namespace) = resource.namespaces.pop() {
                resource.set(&["metadata", "namespace"], text(namespace));
            }
            resource.quote_annotations();
            builder.build.documents.push(resource.node);
        }
        Ok(builder.build)
    }
}

impl Builder<'_> {
    /// Adds a kustomization's resources to `resources`, and changes them all as it says.
    fn apply(&mut self, own: &Kustomization, resources: &mut Vec<Resource>) -> Result<()> {
        let folder = real(own.folder());
        self.growth.add_part(self.open.len(), own.root().location())?;
        if self.open.contains(&folder) {
            return Ok(());
        }
        self.build.folders.insert(folder.clone());
        self.open.push(folder);
        for key in ["resources", "bases", "components"] {
            for item in own.list(key) {
                self.include(own, &item, resources)?;
            }
        }
        self.open.pop();
        self.note_what_is_not_followed(own);
        for key in ["patchesStrategicMerge", "patches"] {
            own.list(key).iter().try_for_each(|item| self.patch(own, item, resources))?;
        }
        self.rename(own, resources);
        add_labels_and_annotations(own, resources);
        own.list("patchesJson6902").iter().try_for_each(|item| self.patch(own, item, resources))?;
        own.list("replicas").iter().for_each(|item| set_replicas(item, resources));
        Ok(())
    }

    fn include(
        &mut self,
        own: &Kustomization,
        item: &Field,
        resources: &mut Vec<Resource>,
    ) -> Result<()> {
        let Some(path) = own.path_of(item).filter(|path| !self.options.excludes_part(path)) else {
            return Ok(());
        };
        if let Some(other) = self.all.get(&real(&path)) {
            if other.is_component() {
                return self.apply(other, resources);
            }
            let mut others = Vec::new();
            self.apply(other, &mut others)?;
            resources.extend(others);
        } else if let Some(documents) = self.cache.read(&path) {
            for document in documents.iter() {
                self.growth.add_part(0, item.location())?;
                self.growth.add_tree(document, 0, item.location())?;
                resources.extend(Resource::of(document));
            }
        } else {
            let place = Place::at(item.location(), item.text().unwrap_or_default());
            let is_component = item.path().starts_with("components");
            let unknown = if is_component { Unknown::Values } else { Unknown::Objects };
            self.build.leave_out(Reason::AbsentResource, place, unknown);
        }
        Ok(())
    }

    fn note_what_is_not_followed(&mut self, own: &Kustomization) {
        self.build.has_charts |= !own.list("helmCharts").is_empty();
        self.has_configurations |= !own.list("configurations").is_empty();
        for (key, unknown) in NOT_FOLLOWED {
            let matters =
                |item: &Field| unknown == Unknown::Objects || self.may_change_scaling(own, item);
            if let Some(first) = own.list(key).into_iter().find(matters) {
                let place = Place::at(first.location(), format!("`{key}`"));
                self.build.leave_out(Reason::Transformer, place, unknown);
            }
        }
    }

    /// Whether a transformer or a replacement could change scaling. One that can't be read, or that
    /// names another file, is taken to.
    fn may_change_scaling(&mut self, own: &Kustomization, item: &Field) -> bool {
        let could = |it: &Node| may_change_scaling(it) || it.has_key("path") || it.has_key("paths");
        match own.path_of(item) {
            Some(path) => {
                self.cache.read(&path).is_none_or(|documents| documents.iter().any(could))
            }
            None => item.node().is_some_and(could),
        }
    }

    fn patch(
        &mut self,
        own: &Kustomization,
        item: &Field,
        resources: &mut Vec<Resource>,
    ) -> Result<()> {
        let inline = item.get("patch").unwrap_or_else(|_| item.clone());
        let patches = match (own.path_of(item), inline.scalar()) {
            (Some(path), _) => self.cache.read(&path),
            (None, Some((yaml, _))) => {
                yaml::parse_embedded(yaml, inline.location()).ok().map(Rc::from)
            }
            (None, None) => None,
        };
        let Some(patches) = patches else {
            let place = Place::at(item.location(), "a patch that can't be read");
            self.build.leave_out(Reason::Transformer, place, Unknown::Values);
            return Ok(());
        };
        let target = item.get("target").ok().filter(Field::is_present);
        let target = target.as_ref().map(Selector::of_target).transpose()?;
        for patch in patches.iter() {
            let header = Selector::of_header(patch);
            let Some(selector) = target.as_ref().or(header.as_ref()) else { continue };
            let (mut is_applied, mut outcome) = (false, Ok(()));
            resources.retain_mut(|resource| {
                let is_picked = selector.picks(resource);
                is_applied |= is_picked;
                if is_picked && outcome.is_ok() {
                    outcome = self.change(resource, patch);
                }
                let is_deleted = is_picked && merge::deletes(patch);
                if is_deleted && AUTOSCALER_KINDS.contains(&resource.kind.as_str()) {
                    self.build.deleted.push(resource.node.location.clone());
                }
                !is_deleted
            });
            outcome?;
            if let Some(kind) =
                selector.kind().filter(|kind| !is_applied && AUTOSCALER_KINDS.contains(kind))
            {
                self.build.leave_out(
                    Reason::LonePatch,
                    Place::at(&patch.location, kind),
                    Unknown::Objects,
                );
            }
        }
        Ok(())
    }

    fn change(&mut self, resource: &mut Resource, patch: &Node) -> Result<()> {
        let namespace = resource.text(&["metadata", "namespace"]).map(str::to_owned);
        let is_workload = WorkloadKind::built_in(&resource.kind).is_some();
        if let Value::List(list) = &patch.value {
            // A workload's other lists, such as `env`, are not merged, so their paths may fail.
            let is_autoscaler = AUTOSCALER_KINDS.contains(&resource.kind.as_str());
            for operation in list {
                if let Some((tree, levels)) = operations::cargo(&mut resource.node, operation) {
                    self.growth.add_tree(tree, levels, &operation.location)?;
                }
                if operations::apply(&mut resource.node, operation).is_none() && is_autoscaler {
                    let path = abridged(Field::root(operation).text_at("path").unwrap_or_default());
                    let place = Place::at(&operation.location, format!("`{path}` leads nowhere"));
                    self.build.leave_out(Reason::Transformer, place, Unknown::Values);
                }
            }
        } else {
            self.growth.add_tree(patch, 0, &patch.location)?;
            let mut patch = patch.clone();
            let at = patch.location.clone();
            ["apiVersion", "kind"].iter().for_each(|key| patch.remove(key));
            ["name", "namespace"].iter().for_each(|key| patch.entry("metadata", &at).remove(key));
            if patch.child("metadata").is_some_and(Node::is_null) {
                patch.remove("metadata");
            }
            // A custom workload's schema is usually given, since its pods would not work without.
            let knows_pods = is_workload || resource.kind == "Rollout";
            merge::merge(&mut resource.node, &patch, knows_pods);
        }
        resource.note_identity(namespace.as_deref());
        Ok(())
    }

    /// Applies the namespace, the prefix and the suffix. Kustomize follows a renamed workload in an
    /// HPA, and in a ScaledObject only if it is told how.
    fn rename(&self, own: &Kustomization, resources: &mut [Resource]) {
        let [namespace, prefix, suffix] =
            ["namespace", "namePrefix", "nameSuffix"].map(|key| own.root().text_at(key));
        resources.iter_mut().for_each(|it| it.namespaces.extend(namespace.map(str::to_owned)));
        if prefix.or(suffix).is_some() {
            for resource in resources.iter_mut() {
                let name = resource.names.last().map_or("", String::as_str);
                let name = [prefix.unwrap_or_default(), name, suffix.unwrap_or_default()].concat();
                resource.set(&["metadata", "name"], text(name.clone()));
                resource.names.push(name);
            }
        }
        let mut renamed = BTreeMap::new();
        for Resource { kind, names, .. } in resources.iter() {
            // A name that is current means that object, whatever another was once called.
            renamed.insert((kind.clone(), names[names.len() - 1].clone()), None);
            for earlier in &names[..names.len() - 1] {
                renamed.entry((kind.clone(), earlier.clone())).or_insert(names.last().cloned());
            }
        }
        let is_followed = |resource: &&mut Resource| {
            resource.kind == "HorizontalPodAutoscaler" || self.has_configurations
        };
        for resource in resources.iter_mut().filter(is_followed) {
            let kind = resource.text(&["spec", "scaleTargetRef", "kind"]).unwrap_or("Deployment");
            let target = resource.text(&TARGET_NAME).map(|name| (kind.to_owned(), name.to_owned()));
            if let Some(Some(name)) = target.and_then(|target| renamed.get(&target)) {
                resource.set(&TARGET_NAME, text(name.clone()));
            }
        }
    }
}

/// Adds a kustomization's labels, and those of its annotations that bear on scaling.
fn add_labels_and_annotations(own: &Kustomization, resources: &mut [Resource]) {
    let root = own.root();
    let pairs = own.list("labels").into_iter().flat_map(|item| item.get("pairs"));
    for (key, value) in pairs.chain(root.get("commonLabels")).flat_map(|it| it.entries()).flatten()
    {
        let value = value.text().unwrap_or_default();
        for resource in resources.iter_mut() {
            resource.labels.insert(key.to_owned(), value.to_owned());
            if resource.text(&["metadata", "labels", key]).is_some() {
                resource.set(&["metadata", "labels", key], text(value.to_owned()));
            }
        }
    }
    for (key, value) in
        root.get("commonAnnotations").and_then(|it| it.entries()).unwrap_or_default()
    {
        if key.starts_with("dryscale.dev/") || key.starts_with("autoscaling.") {
            let value = text(value.text().unwrap_or_default().to_owned());
            resources
                .iter_mut()
                .for_each(|it| it.set(&["metadata", "annotations", key], value.clone()));
        }
    }
}

fn set_replicas(item: &Field, resources: &mut [Resource]) {
    let count = item.node().and_then(|item| item.child("count"));
    let Some((name, count)) = item.text_at("name").zip(count) else { return };
    for Resource { node, kind, names, .. } in resources {
        if WorkloadKind::built_in(kind).is_some() && names.iter().any(|own| own == name) {
            *node.entry("spec", &count.location).entry("replicas", &count.location) = count.clone();
        }
    }
}

fn text(text: String) -> Value {
    Value::Scalar(text, ScalarKind::Text)
}
