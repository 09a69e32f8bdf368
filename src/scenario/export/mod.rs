//! A scenario written out again, so that it runs from another folder.

mod changes;
mod filed;

use std::path::Path;

use super::compile::read_clock;
use super::documents::Documents;
use super::patch::typed;
use super::switches::Switches;
use crate::document::yaml::{Node, ScalarKind, Value};
use crate::document::{Field, files};
use crate::manifest::{Class, Collection, Object, ScaleTarget, escalator};

impl Documents {
    /// Writes the scenario, which must compile, as YAML for `folder`. It refers to the manifests'
    /// files, so that a fix to them counts, unless the objects were changed since loading.
    pub(crate) fn export(&self, folder: &Path, name: &str, description: &str) -> String {
        let (mut scenario, location) = (self.scenario.clone(), &self.scenario.location);
        let relocate = |node: &mut Node| {
            if let Value::Scalar(path, kind) = &mut node.value {
                (*path, *kind) =
                    (relative(&files::resolve(&self.folder, path), folder), ScalarKind::Text);
            }
        };
        if scenario.has_key("signals")
            && let Value::Map(signals) = &mut scenario.entry("signals", location).value
        {
            signals.iter_mut().for_each(|(_, signal)| for_each_file(signal, &relocate));
        }
        if scenario.has_key("workloads")
            && let Value::Map(entries) = &mut scenario.entry("workloads", location).value
        {
            let has_file = |entry: &Node| {
                entry
                    .child("serves")
                    .and_then(|it| it.child("requests"))
                    .is_some_and(|it| it.has_key("file"))
            };
            for (_, entry) in entries.iter_mut().filter(|(_, entry)| has_file(entry)) {
                for_each_file(
                    entry.entry("serves", location).entry("requests", location),
                    &relocate,
                );
            }
        }
        let (root, relevance) = (Field::root(&self.scenario), Relevance::of(self));
        let listed = |entry: &Field| match entry.node() {
            Some(path) if entry.scalar().is_some() => {
                let mut path = path.clone();
                relocate(&mut path);
                vec![path]
            }
            _ => {
                let mut inline = Collection::default();
                inline.add(entry);
                relevance.copies(&inline.objects)
            }
        };
        let manifests = if self.has_changed_manifests {
            relevance.copies(&self.objects)
        } else {
            let entries = root.get("manifests").and_then(|list| list.one_or_more());
            entries.iter().flatten().flat_map(listed).collect()
        };
        *scenario.entry("manifests", location) = Node::list(manifests).non_empty().into();
        let changes = read_clock(&root, &self.traces)
            .and_then(|clock| changes::simulated(&root.get("changes")?, &self.objects, clock));
        *scenario.entry("changes", location) =
            changes.expect("compiling applied the same changes").non_empty().into();
        let mut exported = Node::empty_map(location);
        for (key, json) in
            [("version", 1.into()), ("name", name.into()), ("description", description.into())]
        {
            *exported.entry(key, location) = Node::from_json(&json, location);
        }
        let Value::Map(entries) = scenario.value else { return exported.to_yaml() };
        let kept = entries.into_iter().filter(|(key, node)| {
            !["version", "name", "description", "tune"].contains(&key.as_str()) && !node.is_null()
        });
        let section =
            |entry| Node { value: Value::Map(vec![entry]), location: location.clone() }.to_yaml();
        kept.map(section).fold(exported.to_yaml(), |yaml, section| {
            if section.lines().count() > 1 { yaml + "\n" + &section } else { yaml + &section }
        })
    }

    /// Whether an export holds a copy of some manifest, which later fixes to it don't reach.
    pub(crate) fn exports_manifests(&self) -> bool {
        let entries = Field::root(&self.scenario).get("manifests");
        let entries = entries.and_then(|list| list.one_or_more()).unwrap_or_default();
        self.has_changed_manifests || entries.iter().any(|entry| entry.scalar().is_none())
    }
}

/// The test of which objects play a part in a scenario. A Service or a Secret plays none.
struct Relevance {
    switches: Switches,
    targets: Vec<ScaleTarget>,
}

impl Relevance {
    fn of(documents: &Documents) -> Self {
        Self {
            switches: Switches::of(&Field::root(&documents.scenario)),
            targets: ScaleTarget::all_in(&documents.objects),
        }
    }

    fn includes(&self, object: &Object) -> bool {
        object.class != Class::Other
            || object.is_limit_range()
            || object.is_for_nodes() && self.switches.bring_in(object)
            || self.targets.iter().any(|target| target.may_mean(object))
    }

    /// The copies of those objects that play a part.
    fn copies(&self, objects: &[Object]) -> Vec<Node> {
        objects.iter().filter(|object| self.includes(object)).map(standalone).collect()
    }
}

/// Visits the path of each trace in a signal. A `file` elsewhere, as under `where`, is no path.
fn for_each_file(signal: &mut Node, visit: &impl Fn(&mut Node)) {
    match &mut signal.value {
        Value::List(parts) => parts.iter_mut().for_each(|part| for_each_file(part, visit)),
        Value::Map(entries) => entries.iter_mut().for_each(|(key, node)| match key.as_str() {
            "file" => visit(node),
            "base" | "sum" | "product" => for_each_file(node, visit),
            _ => {}
        }),
        Value::Null | Value::Scalar(..) => {}
    }
}

/// An object as an item of `manifests`. It holds only what is simulated, and so no secret.
pub(crate) fn standalone(object: &Object) -> Node {
    let copy = object.simulated_copy();
    let copy = Object { node: typed(&copy, &copy), ..object.clone() };
    if object.class == Class::NodeGroup { escalator::configuration(&[&copy]) } else { copy.node }
}

/// The path from `folder` to `path`, with forward slashes, which every system reads.
pub(crate) fn relative(path: &Path, folder: &Path) -> String {
    let absolute = |path: &Path| {
        let resolved = path.canonicalize().or_else(|_| std::path::absolute(path));
        resolved.unwrap_or_else(|_| path.to_owned())
    };
    let path = absolute(path);
    let relative = pathdiff::diff_paths(&path, absolute(folder)).unwrap_or(path);
    let text = relative.to_string_lossy().replace('\\', "/");
    if text.is_empty() { ".".to_owned() } else { text }
}
