//! The versions of KEDA and Kubernetes that the cluster ran.

use super::calibrate::{Basis, Marked};
use super::history::{Archive, Scope};
use crate::control::{keda, kubernetes};
use crate::diagnostic::Result;

/// The versions that the user named.
#[derive(Default)]
pub(crate) struct Versions {
    pub(crate) keda: Option<keda::Version>,
    pub(crate) kubernetes: Option<kubernetes::Version>,
}

/// The versions that the user named or else Prometheus recorded, each with how it is known.
pub(super) struct Known {
    pub(super) keda: Option<Marked<keda::Version>>,
    pub(super) kubernetes: Option<Marked<kubernetes::Version>>,
}

impl Versions {
    pub(super) fn with_recorded(&self, archive: &Archive, scope: &Scope) -> Result<Known> {
        let of_kubernetes = |text: &str| {
            text.trim_start_matches('v')
                .split('.')
                .take(2)
                .collect::<Vec<_>>()
                .join(".")
                .parse()
                .ok()
        };
        Ok(Known {
            keda: version(
                self.keda,
                archive,
                scope,
                ("keda_build_info", "version"),
                keda::Version::simulated,
            )?,
            kubernetes: version(
                self.kubernetes,
                archive,
                scope,
                ("kubernetes_build_info", "git_version"),
                of_kubernetes,
            )?,
        })
    }
}

/// The given version, or else the newest in a metric's label.
fn version<T: Ord>(
    given: Option<T>,
    archive: &Archive,
    scope: &Scope,
    (metric, label): (&str, &str),
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<Marked<T>>> {
    if let Some(given) = given {
        return Ok(Some(Basis::Assumed.mark(given, "as you gave it")));
    }
    let query = format!("count by ({label}) ({})", archive.ever_seen(&scope.metric(metric)));
    let found = archive.instant(&query, archive.end())?;
    let newest = found.iter().filter_map(|(labels, _)| parse(labels.get(label)?)).max();
    Ok(newest.map(|it| Basis::Measured.mark(it, format!("the newest in `{metric}`"))))
}
