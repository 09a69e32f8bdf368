//! The versions of KEDA and Kubernetes: reading the one that a user names, refusing what it lacks,
//! and finding those that accept what it refuses.

use crate::control::keda::Version;
use crate::control::kubernetes;
use crate::diagnostic::{Error, Result, Warning, WarningKind, listed};
use crate::document::Field;

pub(super) const NAME_THE_VERSION: &str =
    "give the version that you run, as `controllers.keda.version` or `--keda-version`";

pub(crate) fn read_keda(field: &Field) -> Result<Version> {
    field.parsed("a KEDA version that is simulated", Version::CHOICE, Version::simulated)
}

pub(crate) fn read_kubernetes(field: &Field) -> Result<kubernetes::Version> {
    let what = "a Kubernetes version that is known";
    field.parsed(what, kubernetes::Version::CHOICE, |text| text.parse().ok())
}

/// Refuses a field that is present though `version` lacks it.
pub(super) fn require_version(field: &Field, since: Version, version: Version) -> Result<()> {
    if field.is_present() && version < since { Err(too_new(field, since, version)) } else { Ok(()) }
}

/// The refusal of a field that came in `since`, which is later than `version`.
pub(super) fn too_new(field: &Field, since: Version, version: Version) -> Error {
    let problem = format!("KEDA {version} does not have that: it came in {since}");
    field.refuse(problem, format!("remove it, or {NAME_THE_VERSION}"))
}

/// Adds to a refusal the versions in which `read` finds nothing wrong at its place.
pub(super) fn naming_other_versions(
    error: Error,
    read: impl Fn(Version, &mut Vec<Warning>) -> Result<()>,
) -> Error {
    // A key that came or went with some release already names it.
    if error.to_string().contains(NAME_THE_VERSION) {
        return error;
    }
    let accepts = |version| {
        let mut warnings = Vec::new();
        let is_the_same = |warning: &Warning| {
            warning.kind == WarningKind::Invalid && error.location() == Some(&warning.location)
        };
        read(version, &mut warnings).is_ok() && !warnings.iter().any(is_the_same)
    };
    let verdicts: Vec<_> = Version::all().map(|version| (version, accepts(version))).collect();
    let runs = verdicts.chunk_by(|one, next| one.1 == next.1).filter(|run| run[0].1);
    let ranges: Vec<_> = runs.map(|run| range(run[0].0, run[run.len() - 1].0)).collect();
    if ranges.is_empty() { error } else { accepted_by(error, &listed(&ranges)) }
}

/// Adds to a refusal that the release before `since` still accepts it.
pub(super) fn refused_since(error: Error, since: Version) -> Error {
    let last = Version(since.0 - 1);
    error.or_else_try(&format!("or {NAME_THE_VERSION}: the last to accept it is KEDA {last}"))
}

fn accepted_by(error: Error, versions: &str) -> Error {
    error.or_else_try(&format!("or {NAME_THE_VERSION}: it is accepted by KEDA {versions}"))
}

fn range(first: Version, last: Version) -> String {
    match Version::all().next() {
        _ if first == last => first.to_string(),
        Some(oldest) if first == oldest => format!("{last} and earlier"),
        _ => format!("{first} to {last}"),
    }
}
