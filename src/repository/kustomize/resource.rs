//! An object on its way through kustomizations, and the selectors that pick it.

use std::collections::BTreeMap;

use regex::bytes::Regex;

use crate::diagnostic::Result;
use crate::document::Field;
use crate::document::yaml::{Node, ScalarKind, Value};
use crate::manifest::name_pattern;

pub(super) struct Resource {
    pub(super) node: Node,
    pub(super) kind: String,
    /// Each name that it has had, with the current one last. A patch may use any.
    pub(super) names: Vec<String>,
    /// Each namespace that it has had, in the same order.
    pub(super) namespaces: Vec<String>,
    /// The labels that kustomizations added. Nothing reads them but a later selector.
    pub(super) labels: BTreeMap<String, String>,
}

/// A patch's `target`, or what its own header says.
pub(super) struct Selector<'a> {
    kind: Option<Pattern<'a>>,
    name: Option<Pattern<'a>>,
    namespace: Option<Pattern<'a>>,
    group: Option<Pattern<'a>>,
    labels: &'a str,
    annotations: &'a str,
}

/// A regular expression that must match a whole name. Most are plain names, and need no compiling.
struct Pattern<'a>(&'a str, Option<Regex>);

impl Resource {
    /// Makes each annotation a string, as kustomize does however it was spelt.
    pub(super) fn quote_annotations(&mut self) {
        if self.node.child("metadata").is_some_and(|it| it.has_key("annotations")) {
            let at = self.node.location.clone();
            self.node.entry("metadata", &at).entry("annotations", &at).for_each(&mut |node| {
                if let Value::Scalar(_, kind) = &mut node.value {
                    *kind = ScalarKind::Text;
                }
            });
        }
    }

    pub(super) fn of(node: &Node) -> Option<Self> {
        let (root, metadata) = (Field::manifest(node), node.child("metadata").map(Field::manifest));
        let written = |key| metadata.as_ref()?.text_at(key).map(str::to_owned);
        Some(Self {
            kind: root.text_at("kind")?.to_owned(),
            names: vec![written("name").unwrap_or_default()],
            namespaces: Vec::from_iter(written("namespace")),
            labels: BTreeMap::new(),
            node: node.clone(),
        })
    }

    /// The scalar at the end of a chain of keys.
    pub(super) fn text(&self, keys: &[&str]) -> Option<&str> {
        Some(Field::manifest(self.node.descendant(keys)?).scalar()?.0)
    }

    /// Writes a value, and leaves it at the line where its key was.
    pub(super) fn set(&mut self, keys: &[&str], value: Value) {
        let at = self.node.location.clone();
        self.node.entry_at(keys, &at).value = value;
    }

    /// Notes a name or a namespace that a patch has written.
    pub(super) fn note_identity(&mut self, namespace_before: Option<&str>) {
        let name = self.text(&["metadata", "name"]).unwrap_or_default().to_owned();
        if self.names.last() != Some(&name) {
            self.names.push(name);
        }
        let namespace = self.text(&["metadata", "namespace"]);
        let changed = namespace.filter(|_| namespace != namespace_before).map(str::to_owned);
        self.namespaces.extend(changed);
    }

    fn meets(&self, section: &str, selector: &str) -> bool {
        let value = |key: &str| {
            let added = self.labels.get(key.trim()).filter(|_| section == "labels");
            added.map(String::as_str).or_else(|| self.text(&["metadata", section, key.trim()]))
        };
        requirements(selector).all(|requirement| {
            let forms =
                [("!=", false), ("==", true), ("=", true), (" notin ", false), (" in ", true)];
            let found =
                forms.iter().find_map(|(sign, is)| Some((requirement.split_once(sign)?, is)));
            match found {
                Some(((key, allowed), is_among)) => {
                    let mut allowed = allowed.split([',', '(', ')']).map(str::trim);
                    value(key).is_some_and(|value| allowed.any(|it| it == value)) == *is_among
                }
                None => {
                    value(requirement.trim_start_matches('!')).is_some()
                        != requirement.starts_with('!')
                }
            }
        })
    }
}

/// Splits a label selector at the commas that are not inside brackets.
fn requirements(selector: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    let parts = selector.split(move |c: char| {
        is_inside = (is_inside || c == '(') && c != ')';
        c == ',' && !is_inside
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

impl<'a> Selector<'a> {
    pub(super) fn of_target(target: &Field<'a>) -> Result<Self> {
        let pattern =
            |key| target.text_at(key).map(|text| Pattern::new(text, &target.get(key)?)).transpose();
        Ok(Self {
            kind: pattern("kind")?,
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            group: pattern("group")?,
            labels: target.text_at("labelSelector").unwrap_or_default(),
            annotations: target.text_at("annotationSelector").unwrap_or_default(),
        })
    }

    pub(super) fn of_header(patch: &'a Node) -> Option<Self> {
        let metadata = Field::manifest(patch.child("metadata")?);
        let exactly = |text| Pattern(text, None);
        Some(Self {
            kind: Some(exactly(Field::manifest(patch).text_at("kind")?)),
            name: Some(exactly(metadata.text_at("name")?)),
            namespace: metadata.text_at("namespace").map(exactly),
            group: None,
            labels: "",
            annotations: "",
        })
    }

    pub(super) fn kind(&self) -> Option<&str> {
        Some(self.kind.as_ref()?.0)
    }

    pub(super) fn picks(&self, resource: &Resource) -> bool {
        let allows =
            |pattern: &Option<Pattern>, text: &str| pattern.as_ref().is_none_or(|it| it.fits(text));
        let group = || resource.text(&["apiVersion"])?.split_once('/').map(|(group, _)| group);
        allows(&self.kind, &resource.kind)
            && resource.names.iter().any(|name| allows(&self.name, name))
            && (resource.namespaces.iter().any(|it| allows(&self.namespace, it))
                || resource.text(&["metadata", "namespace"]).is_none()
                    && allows(&self.namespace, "default"))
            && allows(&self.group, group().unwrap_or_default())
            && resource.meets("labels", self.labels)
            && resource.meets("annotations", self.annotations)
    }
}

impl<'a> Pattern<'a> {
    fn new(text: &'a str, field: &Field) -> Result<Self> {
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let regex = (!is_plain).then(|| name_pattern::compile(&format!("^(?:{text})$"), field));
        Ok(Self(text, regex.transpose()?.flatten()))
    }

    fn fits(&self, text: &str) -> bool {
        self.1.as_ref().map_or(self.0 == text, |regex| regex.is_match(text.as_bytes()))
    }
}
