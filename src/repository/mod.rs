//! A repository as it lies, for the commands that take bare manifests.
//!
//! Its files are sorted into bundles of objects that are applied together. What can't be read is
//! passed over, and what bears on scaling and can't be checked is listed.

mod bundle;
mod chart;
mod config;
mod gitops;
mod kinds;
mod kustomize;
mod loans;
mod omissions;
mod plain;
mod reader;
mod render;
mod variants;
mod walk;

use std::path::{Path, PathBuf};

pub(crate) use bundle::{Bundle, Origin, Unknown};
pub(crate) use config::Config;
pub(crate) use gitops::Delivery;
pub(crate) use omissions::{Omissions, Place};
pub(crate) use variants::Variant;
pub(crate) use walk::Patterns;

use crate::control::kubernetes;
use crate::diagnostic::Result;
use crate::manifest::Manifests;
use reader::Reader;

pub(crate) struct Repository {
    pub(crate) bundles: Vec<Bundle>,
    pub(crate) omissions: Omissions,
    /// The files that gave an object or a kustomization, some of which may lie outside the paths.
    pub(crate) files: Vec<PathBuf>,
}

/// How to read a repository.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) excluded: Vec<Patterns>,
    /// Whether to run the user's own kustomize and Helm.
    pub(crate) renders: bool,
    /// The release that charts are rendered for, if the user named one.
    pub(crate) kubernetes: Option<kubernetes::Version>,
}

impl Options {
    fn excludes_part(&self, path: &Path) -> bool {
        self.excluded.iter().any(|patterns| patterns.cover(path))
    }
}

impl Repository {
    /// Reads each file, folder, or `-` for standard input. Only what is named can be an error.
    pub(crate) fn read(paths: &[PathBuf], options: &Options) -> Result<Self> {
        Manifests::check_standard_input(paths)?;
        let mut reader = Reader::new(options);
        paths.iter().try_for_each(|path| reader.add(path))?;
        reader.finish()
    }

    /// Lets the checks of each bundle see what scales the nodes that its pods run on.
    pub(crate) fn share_node_scalers(&mut self) {
        loans::borrow_node_scalers(&mut self.bundles);
    }
}
