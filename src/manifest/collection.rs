//! Finding the objects in a document, and telling which of them matter.

use std::collections::BTreeMap;

use super::object::{Class, HpaVersion, Object, is_dns_label, is_dns_subdomain};
use super::{escalator, placeholder, repeated_keys};
use crate::control::WorkloadKind;
use crate::diagnostic::{Error, Result, Text, Warning, WarningKind, nearest};
use crate::document::yaml::{self, Node};
use crate::document::{Field, Name};

const HYBRID_APP: &str = "core.hybridapp.io";

/// The objects of some documents, and the refused ones: those whose very kind or name is wrong.
#[derive(Default)]
pub(crate) struct Collection {
    pub(crate) objects: Vec<Object>,
    pub(crate) refused: Vec<(Node, Error)>,
    fills_placeholders: bool,
}

impl From<Vec<Object>> for Collection {
    fn from(objects: Vec<Object>) -> Self {
        Self { objects, ..Self::default() }
    }
}

impl Collection {
    /// A collection that puts a stand-in for each placeholder. A run needs the real values.
    pub(crate) fn filling_placeholders() -> Self {
        Self { fills_placeholders: true, ..Self::default() }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.refused.extend(other.refused);
    }

    /// Adds the objects in `document`: itself, or the items of a list. Anything else adds none.
    pub(crate) fn add(&mut self, document: &Field) {
        self.add_typed(document, None);
    }

    /// Adds the objects in a file's `content`.
    pub(crate) fn add_file(
        &mut self,
        name: &str,
        portable_name: &str,
        content: String,
    ) -> Result<()> {
        let portable_name = portable_name.replace('\\', "/");
        let text = Text::file(name.to_owned(), portable_name, yaml::json_as_yaml(content));
        for document in yaml::parse(&text)? {
            self.add(&Field::manifest(&document));
        }
        Ok(())
    }

    /// Adds the objects in `document`. `implied` is the kind and version of the items of a list
    /// such as `DeploymentList`, in which the API leaves them out.
    fn add_typed(&mut self, document: &Field, implied: Option<(&str, &Field)>) {
        if let Ok(items) = document.items() {
            items.iter().for_each(|item| self.add_typed(item, implied));
        } else if let Some(node) = document.node().filter(|_| document.is_map())
            && let Err(error) = collect_map(node, implied, self)
        {
            self.refused.push((node.clone(), error));
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.objects.len() + self.refused.len()
    }

    /// The objects, or the first refusal.
    pub(crate) fn accepted(self) -> Result<Vec<Object>> {
        self.refused.into_iter().next().map_or(Ok(self.objects), |(_, error)| Err(error))
    }
}

/// Keeps the last version of each object, as applying them in order would.
pub(crate) fn last_of_each(objects: Vec<Object>) -> (Vec<Object>, Vec<Warning>) {
    let warnings = replacements(&objects).into_iter().map(|(_, warning)| warning).collect();
    let (mut kept, mut positions) = (Vec::<Object>::new(), BTreeMap::new());
    for object in objects {
        let position = *positions.entry(object.address()).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(earlier) => *earlier = object,
            None => kept.push(object),
        }
    }
    (kept, warnings)
}

/// The index of each object that differs from an earlier one of its kind and name, and the warning.
pub(crate) fn replacements(objects: &[Object]) -> Vec<(usize, Warning)> {
    let mut latest = BTreeMap::new();
    let replacement = |(index, object): (usize, &'_ Object)| {
        let earlier: &Object = &objects[latest.insert(object.address(), index)?];
        let is_other =
            object.class != Class::Other && !earlier.node.means_the_same_as(&object.node);
        let at = is_other.then(|| earlier.node.location.portable())?;
        let message = format!("{} replaces the one at {at}.", object.title());
        let fix = "list only one of them; for an overlay, give the output of `kustomize build`";
        Some((index, object.root().warning(WarningKind::DuplicateObject, message, fix)))
    };
    objects.iter().enumerate().filter_map(replacement).collect()
}

fn collect_map(node: &Node, implied: Option<(&str, &Field)>, found: &mut Collection) -> Result<()> {
    // Keeping the last of these would hide a whole manifest whose `---` was forgotten.
    for key in ["apiVersion", "kind", "metadata"] {
        Field::root(node).get(key)?;
    }
    let root = Field::manifest(node);
    found.objects.extend(escalator::groups_in(&root, implied.is_some())?);
    let (kind_field, own_version) = (root.get("kind")?, root.get("apiVersion")?);
    let (kind, api_version) = match (kind_field.scalar(), implied) {
        (Some((kind, _)), _) => (kind, &own_version),
        (None, Some(implied)) => implied,
        (None, None) if own_version.is_present() && root.get("spec")?.is_present() => {
            let fix = "add it, such as `kind: ScaledObject`";
            return Err(kind_field.refuse("every manifest has one", fix));
        }
        (None, None) => return Ok(()),
    };
    let items = root.get("items")?;
    if let Some(item_kind) = kind.strip_suffix("List").filter(|_| items.is_list()) {
        found.add_typed(&items, Some((item_kind, api_version)).filter(|_| !item_kind.is_empty()));
        return Ok(());
    }
    let class = classify(kind, &kind_field, api_version)?;
    let mut node = node.clone();
    let overridden = repeated_keys::keep_last(class, &mut node);
    let stand_ins =
        if found.fills_placeholders { placeholder::fill(&mut node, class) } else { Vec::new() };
    let metadata = Field::manifest(&node).get("metadata")?;
    let name = match read_name(&metadata, class) {
        Err(_) if class == Class::Other => Name { name: String::new(), namespace: None },
        name => name?,
    };
    let title = |owner: &Field| {
        Ok(format!("{}/{}", owner.get("kind")?.text()?, owner.get("name")?.text()?))
    };
    let owners = match class {
        Class::Other => Vec::new(),
        _ => metadata.get("ownerReferences")?.each(title)?,
    };
    if let Some(api_version) = api_version.node().filter(|_| !kind_field.is_present()) {
        *node.entry("apiVersion", &api_version.location) = api_version.clone();
        *node.entry("kind", &api_version.location) =
            Node::from_json(&kind.into(), &api_version.location);
    }
    found.objects.push(Object {
        owners,
        stand_ins,
        overridden,
        ..Object::new(kind.to_owned(), name, class, node)
    });
    Ok(())
}

fn classify(kind: &str, kind_field: &Field, api_version: &Field) -> Result<Class> {
    const HPA_VERSIONS: [(&str, HpaVersion); 4] = [
        ("autoscaling/v2", HpaVersion::V2),
        ("autoscaling/v2beta2", HpaVersion::V2),
        ("autoscaling/v2beta1", HpaVersion::V2Beta1),
        ("autoscaling/v1", HpaVersion::V1),
    ];
    let keda = |class| api_version.choice(&[("keda.sh/v1alpha1", class)]);
    let group =
        api_version.scalar().map(|(text, _)| text.split_once('/').map_or("", |(group, _)| group));
    match (kind, WorkloadKind::built_in(kind)) {
        _ if !kind.is_ascii() && group.is_some() => {
            Err(kind_field.refuse("no kind has such letters", "type it again in plain ASCII"))
        }
        ("ScaledObject", _) => keda(Class::ScaledObject),
        ("ScaledJob", _) => keda(Class::ScaledJob),
        // Open Cluster Management has a kind of the same name, which works differently.
        ("PlacementRule", _) if group == Some(HYBRID_APP) => Ok(Class::PlacementRule),
        ("Deployer", _) if group == Some(HYBRID_APP) => Ok(Class::Deployer),
        ("HorizontalPodAutoscaler", _) => api_version.choice(&HPA_VERSIONS).map(Class::Hpa),
        (_, Some(workload)) => match group {
            Some("apps" | "batch" | "extensions") => Ok(Class::Workload(workload)),
            // Other projects reuse these names for kinds of their own.
            Some(group) if group.contains('.') => Ok(Class::Other),
            _ => Err(api_version.refuse(
                format_args!("no {kind} has that"),
                "use `apps/v1`, or `batch/v1` for a Job",
            )),
        },
        _ => {
            let kinds_of_group: &[&str] = match group {
                Some("keda.sh") => &["ScaledObject", "ScaledJob"],
                Some(HYBRID_APP) => &["PlacementRule", "Deployer"],
                Some("autoscaling") => &["HorizontalPodAutoscaler"],
                Some("apps") => &["Deployment", "StatefulSet", "ReplicaSet"],
                _ => &[],
            };
            match nearest(kind, kinds_of_group.iter().copied())
                .filter(|_| !["DaemonSet", "Deployable"].contains(&kind) && !kind.ends_with("List"))
            {
                Some(meant) => Err(kind_field
                    .refuse("its API group has no such kind", format!("did you mean `{meant}`?"))),
                None => Ok(Class::Other),
            }
        }
    }
}

fn read_name(metadata: &Field, class: Class) -> Result<Name> {
    let namespace = metadata.optional("namespace", Field::api_string)?;
    let namespace = namespace.filter(|namespace| !namespace.is_empty());
    let field = metadata.get("name")?;
    let name = match metadata.optional("generateName", Field::api_string)? {
        Some(prefix) if !field.is_present() => prefix.trim_end_matches('-'),
        _ => field.api_name()?,
    };
    if class != Class::Other && !is_dns_subdomain(name) {
        let rule = "use at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end";
        let template = || yaml::template_fix(field.location().text.content());
        let fix = if name.contains("{{") { template() } else { rule };
        return Err(field.refuse("the API server refuses such a name", fix));
    }
    if class != Class::Other && namespace.is_some_and(|name| name.len() > 63 || !is_dns_label(name))
    {
        let fix = "use at most 63 lower-case letters, digits and `-`, or leave it out";
        return Err(metadata.get("namespace")?.refuse("no namespace can have such a name", fix));
    }
    Ok(Name { name: name.to_owned(), namespace: namespace.map(str::to_owned) })
}
