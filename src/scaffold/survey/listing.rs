//! The `manifests` list of a scenario that is written for some of a survey's scalables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Scalable, Survey};
use crate::document::yaml::Node;
use crate::document::{Directory, files};
use crate::manifest::nodes::{DisruptionBudget, NodeRole};
use crate::manifest::{Class, Manifests, Object, Workload};
use crate::scenario::export::{relative, standalone};

/// The objects in each file that `objects` came from. The files are read again, since a later one
/// may have replaced some of their objects.
fn files_of(objects: &[Object]) -> BTreeMap<String, Vec<Object>> {
    let names: BTreeSet<&str> = objects.iter().map(file_of).collect();
    let read = |name: &str| {
        let path = Some(PathBuf::from(name)).filter(|path| files::can_be_read_again(path))?;
        Some((name.to_owned(), Manifests::read(&[path]).ok()??.objects))
    };
    names.into_iter().filter_map(read).collect()
}

fn file_of(object: &Object) -> &str {
    object.node.location.portable_file()
}

impl Survey {
    /// The `manifests` list for a scenario in `folder`. A file is listed by path, so that a fix to
    /// it counts, unless it also holds something that the scenario does not wire. In that case the
    /// objects that are needed from it are written out.
    pub(crate) fn listing(&self, scalables: &[&Scalable], folder: &Path) -> Node {
        let members = self.members(scalables);
        let selection = Selection::of(&members);
        let files = self.files.get_or_init(|| files_of(&self.objects));
        let (mut is_listed, mut items) = (BTreeMap::new(), Vec::new());
        for member in &members {
            let (file, is_new) = (file_of(member), !is_listed.contains_key(file_of(member)));
            let fits = |objects: &Vec<Object>| objects.iter().all(|each| selection.admits(each));
            if !*is_listed.entry(file).or_insert_with(|| files.get(file).is_some_and(fits)) {
                items.push(standalone(member));
            } else if is_new {
                items.push(relative(Path::new(file), folder).into());
            }
        }
        Node::list(items)
    }
}

/// The objects that a scenario is to have.
struct Selection<'a> {
    by_name: Directory<&'a Object>,
    by_place: BTreeMap<(String, usize), &'a Object>,
    /// Whether they share one namespace, so that it makes no difference if a file leaves it out.
    share_namespace: bool,
    /// Whether they turn on a controller that reads NodePools or budgets.
    drain_nodes: bool,
}

impl<'a> Selection<'a> {
    fn of(members: &[&'a Object]) -> Self {
        Self {
            by_name: Directory::new("object", members.iter().map(|it| (it.name.clone(), *it))),
            by_place: members.iter().map(|it| (it.node.location.identity(), *it)).collect(),
            share_namespace: members
                .windows(2)
                .all(|two| two[0].name.namespace == two[1].name.namespace),
            drain_nodes: members.iter().any(|it| it.scales_nodes()),
        }
    }

    /// Whether `object`, as its file has it, can be loaded without changing what the members do.
    fn admits(&self, object: &Object) -> bool {
        let namesakes = || self.by_name.namesakes_beside(&object.name);
        // An overlay may have built a member from it, under another name.
        let built = self.by_place.get(&object.node.location.identity()).copied();
        let twin = || namesakes().find(|it| it.kind == object.kind && it.name == object.name);
        if let Some(member) =
            built.filter(|it| it.kind == object.kind && it.class != Class::NodeGroup).or_else(twin)
        {
            let mut node = member.node.clone();
            if self.share_namespace
                && object.name.namespace.is_none()
                && member.name.namespace.is_some()
            {
                node.entry("metadata", &member.node.location).remove("namespace");
            }
            return node.means_the_same_as(&object.node);
        }
        match object.class {
            _ if self.drain_nodes && object.scales_nodes() => false,
            Class::Other if self.drain_nodes && object.node_role() == Some(NodeRole::Budget) => {
                DisruptionBudget::read(object, &mut Vec::new()).is_ok()
            }
            Class::Other => true,
            Class::Workload(_) => {
                namesakes().next().is_none() && Workload::read(object, &mut Vec::new()).is_ok()
            }
            Class::Hpa(_) => object.is_hpa_of(object.owners_among(&self.by_name)),
            _ => false,
        }
    }
}
