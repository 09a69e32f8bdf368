//! The files that hold patches, and the commands that apply them.

use std::path::Path;

use serde::Serialize;

use super::{File, file_safe};
use crate::diagnostic::{printable, shell_path, shell_word};
use crate::document::yaml::{Node, map};
use crate::scenario::{ObjectPatch, Patch};

/// Patches, with the names of their files.
pub(crate) struct PatchSet<'a> {
    stem: &'a str,
    /// Each object's patch, with the stem of its own files.
    objects: Vec<(String, &'a ObjectPatch)>,
    /// The file name and the text of each of Escalator's bare configurations.
    configurations: Vec<(String, &'a str)>,
}

/// What the `patch_and_commands` macros of `patch.html` and `patch.md` show.
#[derive(Serialize)]
pub(crate) struct PatchView {
    yaml: String,
    /// The commands, one a line, to run in the report's folder.
    commands: String,
    kustomization: String,
    notes: Vec<String>,
}

impl<'a> PatchSet<'a> {
    /// Names the files of some patches. `stem` begins every file's name, and is usually `patch`.
    pub(crate) fn new(stem: &'a str, patches: &'a [Patch]) -> Self {
        let (mut objects, mut configurations) = (Vec::new(), Vec::new());
        for (number, patch) in (1..).zip(patches) {
            match patch {
                Patch::Object(object) => {
                    let title = file_safe(&format!("{}/{}", object.kind, object.name.name));
                    objects.push((format!("{stem}-{number}-{title}"), object));
                }
                Patch::Configuration { yaml } if configurations.is_empty() => {
                    configurations.push((format!("{stem}-escalator.yaml"), yaml.as_str()));
                }
                Patch::Configuration { yaml } => {
                    configurations.push((format!("{stem}-{number}-escalator.yaml"), yaml));
                }
            }
        }
        if let [(only, _)] = &mut objects[..] {
            stem.clone_into(only);
        }
        Self { stem, objects, configurations }
    }

    /// The merge patches of all objects in one file, and each object's own merge and JSON patch,
    /// since `kubectl patch` takes one object at a time.
    pub(crate) fn files(&self) -> Vec<File> {
        let mut files = Vec::new();
        if self.objects.len() > 1 {
            let merged: Vec<&str> = self.merge_patches().collect();
            files.push(File::new(format!("{}.yaml", self.stem), merged.join("---\n")));
        }
        for (stem, patch) in &self.objects {
            files.push(File::new(format!("{stem}.yaml"), patch.merge.as_str()));
            files.push(File::new(format!("{stem}.json"), json_patch(patch)));
        }
        files.extend(self.configurations.iter().map(|(name, yaml)| File::new(name, *yaml)));
        files
    }

    /// The commands that apply the patches to a cluster, once the files are in `folder`.
    pub(crate) fn commands(&self, folder: &Path) -> Vec<String> {
        let command = |(stem, patch): &(String, &ObjectPatch)| {
            let namespace = patch.name.namespace.as_ref();
            let namespace = namespace.map(|name| format!(" --namespace {}", shell_word(name)));
            format!(
                "kubectl patch {} {}{} --type json --patch-file {}",
                shell_word(&resource(patch)),
                shell_word(&patch.name.name),
                namespace.unwrap_or_default(),
                shell_path(&folder.join(format!("{stem}.json")))
            )
        };
        self.changed().map(command).collect()
    }

    /// The lines that tell a terminal how to apply the patches, or nothing if there are none.
    pub(crate) fn terminal(&self, folder: &Path) -> String {
        let commands = self.commands(folder).into_iter().map(|command| format!("  {command}"));
        let heading = self.changed().next().map(|_| "To apply it:".to_owned());
        let lines = heading.into_iter().chain(commands).chain(self.notes(folder));
        lines.map(|line| printable(&line) + "\n").collect()
    }

    /// The view for a page, or `None` if there is no patch. It names no folder, so that a report
    /// is the same wherever it is written.
    pub(crate) fn view(&self) -> Option<PatchView> {
        // Reports get shared, and the JSON patch holds only the fields that change.
        let shown = |(stem, patch): &(String, &ObjectPatch)| match patch.is_merge_private {
            true => format!(
                "# {stem}.json, since {stem}.yaml repeats fields that may be secret\n{}",
                json_patch(patch)
            ),
            false => patch.merge.clone(),
        };
        let whole = self.configurations.iter().map(|(_, yaml)| (*yaml).to_owned());
        let documents: Vec<String> = self.objects.iter().map(shown).chain(whole).collect();
        (!documents.is_empty()).then(|| PatchView {
            yaml: documents.join("---\n"),
            commands: self.commands(Path::new("")).join("\n"),
            kustomization: self.kustomization(),
            notes: self.notes(Path::new("")),
        })
    }

    /// Whether applying the patches would change anything.
    pub(crate) fn changes_anything(&self) -> bool {
        self.changed().next().is_some() || !self.configurations.is_empty()
    }

    fn changed(&self) -> impl Iterator<Item = &(String, &'a ObjectPatch)> {
        self.objects.iter().filter(|(_, patch)| !patch.operations.is_empty())
    }

    fn merge_patches(&self) -> impl Iterator<Item = &str> {
        self.objects.iter().map(|(_, patch)| patch.merge.as_str())
    }

    /// The `patches` of a kustomization. A target names a namespace only where it must, since
    /// kustomize may not have set that yet.
    fn kustomization(&self) -> String {
        let entry = |(stem, patch): &(String, &ObjectPatch)| {
            let namespace = patch.name.namespace.as_ref().filter(|_| patch.has_namesake);
            let target = map! {kind: &patch.kind, name: &patch.name.name, namespace: namespace};
            map! {path: format!("{stem}.json"), target: target}
        };
        map! {patches: Node::list(self.changed().map(entry))}.to_yaml()
    }

    fn notes(&self, folder: &Path) -> Vec<String> {
        let replace = |(name, _): &(String, &str)| {
            format!("Replace Escalator's configuration with `{}`.", folder.join(name).display())
        };
        let mut notes: Vec<String> = self.configurations.iter().map(replace).collect();
        if !notes.is_empty() || self.changed().any(|(_, patch)| patch.kind == "ConfigMap") {
            notes.push("Then restart Escalator, which reads its configuration only once.".into());
        }
        if self.changed().any(|(_, patch)| patch.is_managed_by_helm) {
            notes.push("Helm manages what this patches, and the next `helm upgrade` can undo a `kubectl patch`. Make the same change in the chart's values, or apply it with a post-renderer.".into());
        }
        notes
    }
}

/// The JSON patch, with one operation on each line.
fn json_patch(patch: &ObjectPatch) -> String {
    let line = |operation| serde_json::to_string(operation).expect("an operation is plain data");
    let lines = Vec::from_iter(patch.operations.iter().map(|each| format!("\n  {}", line(each))));
    format!("[{}\n]\n", lines.join(","))
}

/// The resource as `kubectl` takes it. An HPA's fields differ between its API versions, and
/// `kubectl` keeps to the manifest's version only if the resource is named in full.
fn resource(patch: &ObjectPatch) -> String {
    let kind = patch.kind.to_lowercase();
    match patch.api_version.split_once('/') {
        Some((group @ "autoscaling", version)) => format!("{kind}s.{version}.{group}"),
        Some((group, _)) => format!("{kind}.{group}"),
        None => kind,
    }
}
