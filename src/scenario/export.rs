//! A scenario written out again, so that it runs from another folder.

use std::path::Path;

use super::documents::Documents;
use crate::document::files;
use crate::document::yaml::{Node, ScalarKind, Value};
use crate::manifest::{Class, Object, escalator};
use crate::plan::Plan;

impl Documents {
    /// Writes the scenario as YAML for an existing `folder`. It refers to the manifests, so that a
    /// fix to them counts, unless they were changed since loading. `plan` is the compiled scenario.
    pub(crate) fn export(
        &self,
        folder: &Path,
        plan: &Plan,
        name: &str,
        description: &str,
    ) -> String {
        let (mut scenario, location) = (self.scenario.clone(), &self.scenario.location);
        let relocate = |node: &mut Node| {
            if let Value::Scalar(path, kind) = &mut node.value {
                (*path, *kind) =
                    (relative(&files::resolve(&self.folder, path), folder), ScalarKind::Text);
            }
        };
        if scenario.has_key("signals") {
            scenario.entry("signals", location).for_each(&mut |node| {
                // A signal may itself be named `file`, and is then a map or a number.
                let is_path = |file: &Node| matches!(&file.value, Value::Scalar(text, _) if text.parse::<f64>().is_err());
                if node.has_key("file") && is_path(node.entry("file", location)) {
                    relocate(node.entry("file", location));
                }
            });
        }
        if self.has_changed_manifests {
            scenario.entry("manifests", location).value = Value::List(self.inline_manifests(plan));
        } else if scenario.has_key("manifests") {
            match scenario.entry("manifests", location) {
                Node { value: Value::List(items), .. } => items.iter_mut().for_each(relocate),
                only => relocate(only),
            }
        }
        let mut exported = Node::empty_map(location);
        for (key, json) in
            [("version", 1.into()), ("name", name.into()), ("description", description.into())]
        {
            *exported.entry(key, location) = Node::from_json(&json, location);
        }
        let Value::Map(entries) = scenario.value else { return exported.to_yaml() };
        let kept = entries.into_iter().filter(|(key, node)| {
            !["version", "name", "description", "search", "tune"].contains(&key.as_str())
                && !node.is_null()
        });
        let section =
            |entry| Node { value: Value::Map(vec![entry]), location: location.clone() }.to_yaml();
        kept.map(section).fold(exported.to_yaml(), |yaml, section| {
            if section.lines().count() > 1 { yaml + "\n" + &section } else { yaml + &section }
        })
    }

    /// Whether an export holds a copy of the manifests, which later fixes to them don't reach.
    pub(crate) fn exports_manifests(&self) -> bool {
        self.has_changed_manifests
    }

    fn inline_manifests(&self, plan: &Plan) -> Vec<Node> {
        let is_scaled = |object: &Object| {
            object.root().get("spec").is_ok_and(|spec| spec.is_present())
                && plan.workloads.values().any(|workload| workload.identity.1 == object.name.name)
        };
        let takes_part = |object: &&Object| object.class != Class::Other || is_scaled(object);
        self.objects.iter().filter(takes_part).map(standalone).collect()
    }
}

/// An object as an item of `manifests`.
pub(crate) fn standalone(object: &Object) -> Node {
    let mut node = match object.class {
        Class::NodeGroup => escalator::configuration(&[object]),
        _ => object.node.clone(),
    };
    node.remove("status");
    node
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
