//! Objects that are applied together.

use std::path::{Path, PathBuf};

use crate::diagnostic::Location;
use crate::manifest::{Collection, Object};

/// The comment with which Helm starts each document of its output.
const HELM_SOURCE: &str = "# Source: ";

pub(crate) struct Bundle {
    pub(crate) origin: Origin,
    pub(crate) collection: Collection,
    pub(crate) unknown: Unknown,
    /// The number of objects, at the end, that scale nodes and belong to other bundles.
    pub(super) borrowed_scalers: usize,
}

/// What a bundle may have in a cluster, and not here, since a step of its build was left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unknown {
    #[default]
    Nothing,
    /// More objects.
    Objects,
    /// Other values in its objects, too.
    Values,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// The files that the command line names.
    Named,
    /// The plain manifests in one folder, or those of them that are for one environment.
    Folder(PathBuf, Option<&'static str>),
    /// A kustomization that no other includes, by its file.
    Overlay(PathBuf),
    /// A chart's folder, and the file of values that it was rendered with.
    Chart(PathBuf, Option<PathBuf>),
}

impl Origin {
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self, Self::Named | Self::Folder(..))
    }

    /// The path by which its author knows it.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Named => Path::new("."),
            Self::Folder(path, _) | Self::Chart(path, None) | Self::Chart(_, Some(path)) => path,
            Self::Overlay(file) => file.parent().unwrap_or(file),
        }
    }

    pub(crate) fn name(&self) -> String {
        let path = self.path().strip_prefix(".").unwrap_or(self.path());
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path }.display();
        match self {
            Self::Folder(_, Some(environment)) => format!("{path} ({environment})"),
            _ => path.to_string(),
        }
    }
}

impl Bundle {
    pub(crate) fn new(origin: Origin, collection: Collection) -> Self {
        Self { origin, collection, unknown: Unknown::Nothing, borrowed_scalers: 0 }
    }

    /// Whether the object at this index is another bundle's NodePool or Cluster Autoscaler.
    pub(crate) fn has_borrowed(&self, index: usize) -> bool {
        index + self.borrowed_scalers >= self.objects().len()
    }

    pub(super) fn objects(&self) -> &[Object] {
        &self.collection.objects
    }

    /// The file to edit, if `location` lies in a tool's output: a template, or a kustomization.
    pub(crate) fn source_of(&self, location: &Location) -> Option<String> {
        let template = template_of(location);
        match (&self.origin, template) {
            // Helm puts the chart's name first, which need not be its folder's.
            (Origin::Chart(chart, _), Some(template)) => {
                Some(chart.join(template.split_once('/')?.1).display().to_string())
            }
            (Origin::Overlay(file), _) if !Path::new(location.file()).is_file() => {
                Some(file.display().to_string())
            }
            (_, template) => template.map(str::to_owned),
        }
    }
}

/// The template that Helm's output names above `location`. One template can give several documents.
fn template_of(location: &Location) -> Option<&str> {
    // The bound keeps the search linear in a large file that Helm did not write.
    const REACH: usize = 32 << 10;
    let before = location.before();
    let head = &before[..before.floor_char_boundary("---\n".len() + HELM_SOURCE.len())];
    let is_all_helm = head.contains(HELM_SOURCE);
    let start =
        if is_all_helm { 0 } else { before.ceil_char_boundary(before.len().saturating_sub(REACH)) };
    let near = Some(&before[start..]).filter(|near| is_all_helm || near.contains(HELM_SOURCE))?;
    let mut lines = near.lines().rev().take_while(|it| is_all_helm || !it.starts_with("---"));
    lines.find_map(|line| line.strip_prefix(HELM_SOURCE)).map(str::trim)
}
