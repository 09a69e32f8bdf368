//! The flags of the commands that read a repository: `lint`, `drill`, `init` and `import`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::control::kubernetes::{FeatureGates, Kubernetes, Version};
use crate::diagnostic::{Error, Result, printable};
use crate::repository::{Config, Options, Patterns, Repository, Variant};

#[derive(Args)]
pub(super) struct Reading {
    /// The Kubernetes that the cluster runs [default: the newest, or for import the recorded one]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<Version>,

    /// The feature gates that the cluster sets, such as HPAScaleToZero=true
    #[arg(long, value_name = "GATE=BOOL,…")]
    feature_gates: Option<FeatureGates>,

    /// Leave out the files and folders that match, as in .gitignore; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,

    /// Run your own kustomize or kubectl on each overlay, and your helm on each chart
    #[arg(long)]
    render: bool,

    /// The configuration [default: the nearest .dryscale.yaml at or above the first path]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Reading {
    pub(super) fn config(&self, paths: &[PathBuf]) -> Result<Config> {
        let file = self.config.clone().or_else(|| Config::find(paths.first()?));
        file.map_or_else(|| Ok(Config::default()), |file| Config::read(&file))
    }

    /// The cluster's control plane. A flag wins over the configuration.
    pub(super) fn kubernetes(&self, config: &Config) -> Result<Kubernetes> {
        let mut kubernetes = Kubernetes::new(
            self.version(config).unwrap_or(Kubernetes::NEWEST.version()),
            config.gates,
        );
        for (gate, is_on) in self.feature_gates.into_iter().flat_map(FeatureGates::settings) {
            kubernetes.gates.set(gate, is_on);
        }
        let fix = "leave that gate out, or name the cluster's `--kubernetes-version`";
        kubernetes
            .contradiction()
            .map_or(Ok(kubernetes), |(_, problem)| Err(Error::new(problem, fix)))
    }

    pub(super) fn repository(&self, paths: &[PathBuf], config: &Config) -> Result<Repository> {
        // A pattern may start from the working directory, or from a folder that is named.
        let folders = paths.iter().map(PathBuf::as_path).filter(|path| path.is_dir());
        let roots =
            [Path::new(".")].into_iter().chain(folders).filter(|_| !self.exclude.is_empty());
        let mut excluded: Vec<_> =
            roots.map(|root| Patterns::new(root, &self.exclude)).collect::<Result<_>>()?;
        excluded.extend(config.excluded.clone());
        // What is named is read, even if it is excluded.
        excluded.retain(|patterns| !paths.iter().all(|path| patterns.cover(path)));
        let options = Options { excluded, renders: self.render, kubernetes: self.version(config) };
        Repository::read(paths, &options)
    }

    /// What is said of the variants after the first, which one scenario can't hold.
    pub(super) fn other_variants(variants: &[Variant]) -> String {
        let left_out = |other: &Variant| {
            let (other, own) = (printable(&other.title()), printable(&variants[0].title()));
            format!(
                "left out: {other}, which can't run beside {own}\n  fix: name its folder, for a scenario of its own\n\n"
            )
        };
        variants[1..].iter().map(left_out).collect()
    }

    pub(super) fn version(&self, config: &Config) -> Option<Version> {
        self.kubernetes_version.or(config.kubernetes)
    }
}
