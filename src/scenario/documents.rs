//! A scenario and its manifests, parsed but not yet checked, so that values can still be set.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;

use super::{keys, overrides};
use crate::base::Key;
use crate::diagnostic::{Error, Location, Result, Text, Warning, abridged, suggestion};
use crate::document::yaml::{self, Node, ScalarKind, Value};
use crate::document::{Directory, Field, FieldPath, files};
use crate::manifest::nodes::{NodeRole, cluster_autoscaler};
use crate::manifest::{Class, Collection, Manifests, Object, last_of_each, unmodelled};
use crate::telemetry::trace::Traces;

#[derive(Clone, Debug)]
pub(crate) struct Documents {
    pub(super) default_name: String,
    pub(crate) scenario: Node,
    pub(crate) objects: Vec<Object>,
    /// The previous version of the objects, when a new version is being tested.
    pub(super) earlier: Option<Vec<Object>>,
    /// The folder that the scenario's paths are relative to.
    pub(super) folder: PathBuf,
    /// Whether the objects differ from what the scenario lists.
    pub(super) has_changed_manifests: bool,
    pub(super) traces: Traces,
    /// The warnings from loading.
    pub(super) warnings: Vec<Warning>,
    /// The latest value given for each path.
    pub(super) overrides: BTreeMap<String, Arc<Text>>,
    /// What each query was before it was first set, by its path.
    pub(super) written_queries: BTreeMap<String, String>,
    /// The `--set` flags that the user gave, each as a shell would take it.
    pub(crate) flags: Vec<String>,
}

impl Documents {
    /// Loads a scenario file. `swapped` replaces the manifests that the scenario lists.
    pub(crate) fn load(path: &Path, swapped: Option<&Manifests>) -> Result<Self> {
        let lossy = |name: Option<&std::ffi::OsStr>| {
            name.unwrap_or_default().to_string_lossy().into_owned()
        };
        let content = yaml::json_as_yaml(files::read_text(path)?);
        let text = Text::file(path.display().to_string(), lossy(path.file_name()), content);
        Self::parse(&text, lossy(path.file_stem()), path.parent().unwrap_or(Path::new("")), swapped)
    }

    /// Parses a scenario whose paths are relative to the working directory.
    pub(crate) fn from_yaml(yaml: &str) -> Result<Self> {
        const NAME: &str = "scenario";
        let text =
            Text::file(NAME.to_owned(), NAME.to_owned(), yaml::json_as_yaml(yaml.to_owned()));
        Self::parse(&text, NAME.to_owned(), Path::new(""), None)
    }

    /// These objects, with an empty scenario.
    pub(crate) fn holding(objects: Vec<Object>) -> Self {
        Self { objects, ..Self::from_yaml("{}").expect("an empty scenario can be loaded") }
    }

    fn parse(
        text: &Arc<Text>,
        default_name: String,
        folder: &Path,
        swapped: Option<&Manifests>,
    ) -> Result<Self> {
        let scenario = only_document(text)?;
        let root = Field::root(&scenario);
        keys::check_keys(&root)?;
        let (mut objects, mut absent) = (Collection::default(), Vec::new());
        for entry in root.get("manifests")?.one_or_more()? {
            let before = objects.len();
            match entry.scalar() {
                Some((path, _)) if swapped.is_some() && !files::resolve(folder, path).exists() => {
                    absent.push(entry);
                    continue;
                }
                Some((path, _)) => load_manifests(folder, path, &entry, &mut objects)?,
                None => objects.add(&entry),
            }
            if objects.len() == before {
                let fix = "give YAML or JSON with `apiVersion`, `kind` and `metadata`";
                return Err(entry.refuse("it holds no Kubernetes object", fix));
            }
        }
        let (mut objects, mut warnings) = last_of_each(objects.accepted()?);
        let mut earlier = None;
        if let Some(new) = swapped {
            let selected = overrides::select_objects(&root, &objects, &absent, new, &mut warnings)?;
            earlier = Some(std::mem::replace(&mut objects, selected));
        }
        let others = swapped.map_or(&objects, |new| &new.objects);
        warnings
            .extend(unmodelled(others).into_iter().filter_map(|(object, why)| why.warning(object)));
        Ok(Self {
            default_name,
            scenario,
            objects,
            earlier,
            folder: folder.to_owned(),
            has_changed_manifests: swapped.is_some(),
            traces: Traces::relative_to(folder),
            warnings,
            overrides: BTreeMap::new(),
            written_queries: BTreeMap::new(),
            flags: Vec::new(),
        })
    }

    /// The scenario's `name`, or else the stem of its file.
    pub(crate) fn name(&self) -> Result<&str> {
        let name = Field::root(&self.scenario).optional("name", Field::text)?;
        Ok(name.filter(|name| !name.is_empty()).unwrap_or(&self.default_name))
    }

    /// Makes the base's manifests the previous version of the head's, for a comparison.
    pub(crate) fn pair(base: &mut Self, head: &mut Self) {
        (base.earlier, head.earlier) = (None, Some(base.objects.clone()));
    }

    /// Sets `KIND/NAME/FIELD` in a manifest, or a key of the scenario, to a YAML value.
    pub(crate) fn set(&mut self, path: &str, value: &str) -> Result<()> {
        let name = format!("--set {}={}", abridged(path), abridged(value));
        let text = Text::argument(name, value.to_owned());
        let location = Location::new(&text, 0);
        if path.ends_with(".metadata.query")
            && let Some(written) = self.value_at(path).map(str::to_owned)
        {
            self.written_queries.entry(path.to_owned()).or_insert(written);
        }
        self.put(path, untyped_value(&text)?).map_err(|error| error.at(&location))?;
        self.overrides.retain(|earlier, _| {
            !earlier.strip_prefix(path).is_some_and(|rest| rest.starts_with(['.', '[']))
        });
        self.overrides.insert(path.to_owned(), text);
        Ok(())
    }

    /// Adds a map to the end of one of the scenario's lists.
    pub(crate) fn append<'a>(
        &mut self,
        list: &str,
        entries: impl IntoIterator<Item = (&'a str, Json)>,
    ) {
        let location = self.scenario.location.clone();
        let entries = entries
            .into_iter()
            .map(|(key, json)| (key.to_owned(), Node::from_json(&json, &location)));
        let item = Node { value: Value::Map(entries.collect()), location: location.clone() };
        match &mut self.scenario.entry(list, &location).value {
            Value::List(items) => items.push(item),
            absent => *absent = Value::List(vec![item]),
        }
    }

    /// A copy without `tune.vary` or the previous objects, which is cheaper to clone for each run.
    pub(crate) fn without_tuning(&self) -> Self {
        let mut copy = self.clone();
        copy.earlier = None;
        copy.scenario.entry("tune", &self.scenario.location).remove("vary");
        copy
    }

    /// A hash of what these documents say, which does not depend on where their files lie.
    pub(crate) fn fingerprint(&self) -> Key {
        let mut scenario = self.scenario.clone();
        scenario.remove("manifests");
        let nodes =
            std::iter::once(&scenario).chain(self.objects.iter().map(|object| &object.node));
        nodes.fold(Key::new("documents"), |key, node| key.and(&node.to_json().to_string()))
    }

    fn put(&mut self, path: &str, value: Node) -> Result<()> {
        let (object, field) = self.locate(path)?;
        self.has_changed_manifests |= object.is_some();
        let is_read_whole = object.is_some_and(|index| {
            !matches!(self.objects[index].class, Class::Workload(_) | Class::Other)
                || self.objects[index].is_for_nodes()
        });
        if let Some((index, flag)) = self.flag_at(path) {
            let text = Field::root(&value).untracked().text()?;
            cluster_autoscaler::set_flag(self.objects[index].edit(), flag, text, &value.location);
            return Ok(());
        }
        let root = object.map_or(&mut self.scenario, |object| self.objects[object].edit());
        if value.is_null() && field.get(root).is_some() {
            // No reader meets a removed item, or a stray key once it is gone.
            let was_item = field.remove_item(root);
            if was_item || is_read_whole {
                value.location.text.mark_consulted();
            }
            if was_item {
                return Ok(());
            }
        }
        field.set(root, value)
    }

    /// The Cluster Autoscaler's Deployment and its flag, if a path is like `Deployment/NAME/--FLAG`.
    pub(super) fn flag_at<'p>(&self, path: &'p str) -> Option<(usize, &'p str)> {
        let (index, flag) = (self.locate(path).ok()?.0?, path.split_once("/--")?.1);
        (self.objects[index].node_role() == Some(NodeRole::ClusterAutoscaler))
            .then_some((index, flag))
    }

    /// Splits a path into its object's index, or `None` for the scenario, and the field within.
    pub(crate) fn locate(&self, path: &str) -> Result<(Option<usize>, FieldPath)> {
        let Some((kind, rest)) = split_kind(path) else {
            let path = FieldPath::parse(path)?;
            if path.starts_with("manifests") {
                let fix = "set a field of one as `KIND/NAME/FIELD`";
                return Err(Error::new("`manifests` can't be set", fix));
            }
            return Ok((None, path));
        };
        let (name, field) = rest.split_once('/').unwrap_or((rest, ""));
        Ok((Some(find_object(&self.objects, kind, name)?), FieldPath::parse(field)?))
    }
}

/// The `KIND` and the rest of a path that leads into a manifest.
pub(super) fn split_kind(path: &str) -> Option<(&str, &str)> {
    path.split_once('/').filter(|(kind, _)| !kind.contains(['.', '[']))
}

fn only_document(text: &Arc<Text>) -> Result<Node> {
    let mut documents = yaml::parse(text)?.into_iter();
    let empty = || {
        Error::new("the scenario is empty", "start with `duration: 1h` and `manifests:`")
            .at(&Location::new(text, 0))
    };
    let first = documents.next().ok_or_else(empty)?;
    if first.has_key("kind") && first.has_key("apiVersion") {
        let fix = "write a scenario with `duration: 1h`, and list this file under its `manifests:`";
        let problem = "this is a Kubernetes manifest, not a scenario";
        return Err(Error::new(problem, fix).at(&first.location));
    }
    let Some(second) = documents.next() else { return Ok(first) };
    let problem = "a scenario is one YAML document, and a second starts here";
    Err(Error::new(problem, "move it under `manifests:`").at(&second.location))
}

fn load_manifests(
    folder: &Path,
    written: &str,
    entry: &Field,
    objects: &mut Collection,
) -> Result<()> {
    for file in entry.blame(files::manifests_at(&files::resolve(folder, written)))? {
        let portable_name = file.strip_prefix(folder).unwrap_or(&file).display().to_string();
        let content = entry.blame(files::read_text(&file))?;
        objects.add_file(&file.display().to_string(), &portable_name, content)?;
    }
    Ok(())
}

fn untyped_value(text: &Arc<Text>) -> Result<Node> {
    let (content, location) = (text.content(), Location::new(text, 0));
    // Only these need YAML. Anything else, such as `*/5 * * * *`, stands for itself.
    let node = if content.starts_with(['[', '{', '"', '\'']) || content == "null" {
        yaml::parse(text)?.pop().unwrap_or(Node::null(&location))
    } else {
        Node { value: Value::Scalar(content.to_owned(), ScalarKind::Untyped), location }
    };
    Ok(node.untyped())
}

/// The index of the object that `KIND/NAME` means.
pub(super) fn find_object(objects: &[Object], kind: &str, name: &str) -> Result<usize> {
    let of_kind =
        objects.iter().enumerate().filter(|(_, object)| object.kind.eq_ignore_ascii_case(kind));
    let directory =
        Directory::new(kind, of_kind.map(|(index, object)| (object.name.clone(), index)));
    directory.lookup(name)?.first().copied().ok_or_else(|| {
        let wanted = format!("{kind}/{name}");
        let titles: Vec<String> = objects.iter().map(Object::title).collect();
        let fix = suggestion(&wanted, titles.iter().map(String::as_str));
        Error::new(format!("the manifests hold no `{}`", abridged(&wanted)), fix)
    })
}
