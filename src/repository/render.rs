//! Running the user's own kustomize and Helm.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use super::walk::absolute;
use crate::base::limits;
use crate::control::kubernetes;
use crate::diagnostic::{Error, Result, Text, shell_word};
use crate::document::yaml::{self, Node};

/// A tool's documents, or the first thing that it said when it failed.
pub(super) type Rendered = Result<Vec<Node>, String>;

pub(super) fn overlay(folder: &Path, has_charts: bool) -> Result<Rendered> {
    let flags = has_charts.then(|| "--enable-helm".into());
    let arguments = |verb: &str| [verb.into(), argument(folder)].into_iter().chain(flags.clone());
    run("kustomize", arguments("build"))
        .or_else(|| run("kubectl", arguments("kustomize")))
        .ok_or_else(|| missing("`kustomize` or `kubectl`", folder))
}

pub(super) fn chart(
    folder: &Path,
    values: Option<&Path>,
    kubernetes: Option<kubernetes::Version>,
) -> Result<Rendered> {
    let values = values.map(|file| ["--values".into(), argument(file)]);
    let version = kubernetes.map(|it| ["--kube-version".into(), it.to_string().into()]);
    let command = ["template".into(), release_name(folder).into(), argument(folder)];
    run("helm", command.into_iter().chain([values, version].into_iter().flatten().flatten()))
        .ok_or_else(|| missing("`helm`", folder))
}

/// The name to render a chart under. A release is mostly named like its chart's folder, and some
/// templates count on that.
fn release_name(chart: &Path) -> String {
    const LONGEST: usize = 53;
    let folder = absolute(chart).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name: String = folder
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .take(LONGEST)
        .collect();
    Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("release").to_owned()
}

/// A path that no tool takes for a flag, a URL or a chart in a registry.
fn argument(path: &Path) -> OsString {
    if path.starts_with(".") { path.into() } else { Path::new(".").join(path).into() }
}

fn missing(programs: &str, folder: &Path) -> Error {
    let problem =
        format!("rendering {} takes {programs}, which is not on the PATH", folder.display());
    Error::new(problem, "install it, or leave out `--render`")
}

/// Runs a program, unless there is none of that name. Its output is named by its command line.
fn run(program: &str, arguments: impl Iterator<Item = OsString>) -> Option<Rendered> {
    let arguments: Vec<OsString> = arguments.collect();
    let output = match Command::new(program).args(&arguments).stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) => return Some(Err(format!("{program}: {error}"))),
        Ok(output) => output,
    };
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let error = said.lines().find(|line| line.to_lowercase().starts_with("error"));
        let line = error.or(said.lines().next()).unwrap_or("it failed");
        // Go puts the cause at the end of a chain of contexts.
        let cause = &line[line.ceil_char_boundary(line.len().saturating_sub(300))..];
        return Some(Err(format!("{program}: {}{cause}", if cause == line { "" } else { "…" })));
    }
    if output.stdout.len() as u64 > limits::FILE_BYTES {
        return Some(Err(format!(
            "its output passes the limit of {} MiB",
            limits::FILE_BYTES >> 20
        )));
    }
    let words = arguments.iter().map(|word| shell_word(&word.to_string_lossy()));
    let name = format!("{program} {}", words.collect::<Vec<_>>().join(" "));
    let text = Text::file(name.clone(), name, String::from_utf8_lossy(&output.stdout).into());
    Some(yaml::parse(&text).map_err(|error| error.problem().to_owned()))
}
