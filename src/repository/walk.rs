//! Finding a folder's YAML and JSON files, as Git would list them.

use std::io;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder};

use crate::base::limits;
use crate::diagnostic::{Error, Result, abridged};
use crate::document::files;

/// The words in the names of hidden folders that hold manifests. Other hidden folders belong to
/// tools.
const HIDDEN_HOMES: [&str; 7] =
    ["k8s", "kubernetes", "kustomize", "helm", "chart", "deploy", "manifest"];

/// The extensions of files from which other tools make manifests.
const GENERATORS: [&str; 10] =
    ["tpl", "tmpl", "gotmpl", "j2", "template", "tf", "jsonnet", "libsonnet", "cue", "sh"];

/// Patterns as `.gitignore` has them, relative to one folder.
#[derive(Clone)]
pub(crate) struct Patterns {
    root: PathBuf,
    matcher: Gitignore,
}

impl Patterns {
    pub(crate) fn new(root: &Path, patterns: &[impl AsRef<str>]) -> Result<Self> {
        let refusal = |error: ignore::Error| {
            let problem = format!("that is no pattern of paths: {}", abridged(&error.to_string()));
            Error::new(
                problem,
                "write it as in `.gitignore`, such as `examples/` or `**/*.tpl.yaml`",
            )
        };
        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns.iter().map(AsRef::as_ref) {
            // A shell completes a path with `./`, which Git would never match.
            let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
            builder.add_line(None, anchored.as_deref().unwrap_or(pattern)).map_err(refusal)?;
        }
        Ok(Self { root: absolute(root), matcher: builder.build().map_err(refusal)? })
    }

    /// Whether a pattern matches `path` or a folder above it.
    pub(crate) fn cover(&self, path: &Path) -> bool {
        !self.matcher.is_empty()
            && absolute(path).strip_prefix(&self.root).is_ok_and(|inside| {
                self.matcher.matched_path_or_any_parents(inside, path.is_dir()).is_ignore()
            })
    }
}

/// The whole path, with no `.` or `..` in it. Links stay as they are.
pub(super) fn absolute(path: &Path) -> PathBuf {
    path_clean::clean(std::path::absolute(Path::new(".").join(path)).unwrap_or(path.to_owned()))
}

/// The path that is the same through any link, if there is such a file.
pub(super) fn real(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_else(|_| absolute(path))
}

/// The files under `folder` in name order, and for each that can't be listed, why.
pub(super) fn files_under(
    folder: &Path,
    excluded: &[Patterns],
) -> Result<Vec<(PathBuf, Result<()>)>> {
    let is_in_git = absolute(folder).ancestors().any(|above| above.join(".git").exists());

    // A folder that is named is read, whatever excludes it or a folder above it.
    let excluded: Vec<Patterns> = excluded.iter().filter(|it| !it.cover(folder)).cloned().collect();
    let is_wanted = move |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_home = || entry.path().is_dir() && HIDDEN_HOMES.iter().any(|it| name.contains(it));
        name != "node_modules"
            && (!name.starts_with('.') || is_home())
            && !excluded.iter().any(|patterns| patterns.cover(entry.path()))
    };
    // A user's global list is left out, so that every machine reads the same files.
    let walk = WalkBuilder::new(folder)
        .standard_filters(false)
        .git_ignore(true)
        .parents(is_in_git)
        .require_git(is_in_git)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_wanted)
        .build();
    let mut found = Vec::new();
    for (seen, entry) in walk.enumerate() {
        if seen > limits::FILES_IN_REPOSITORY {
            let (folder, limit) = (folder.display(), limits::FILES_IN_REPOSITORY);
            let problem = format!("{folder} holds more than the limit of {limit} files");
            return Err(Error::new(
                problem,
                "name the subfolders that hold the manifests, or use `--exclude`",
            ));
        }
        match entry {
            Ok(entry) if is_candidate(entry.path()) && entry.path().is_file() => {
                found.push((entry.into_path(), Ok(())));
            }
            Ok(_) => {}
            Err(error) => found.extend(failure(&error, folder)),
        }
    }
    Ok(found)
}

/// The folder of test data that holds `file`, if there is one below `top`.
pub(super) fn test_data<'a>(file: &'a Path, top: &Path) -> Option<&'a Path> {
    let below = file.ancestors().take_while(|folder| *folder != top);
    below.filter(|folder| folder.ends_with("testdata") || folder.ends_with("test-data")).last()
}

/// Whether a file is named like a manifest, or like something that makes one.
fn is_candidate(path: &Path) -> bool {
    files::has_manifest_extension(path)
        || files::has_manifest_extension(&path.with_extension(""))
        || path.extension().is_some_and(|end| GENERATORS.iter().any(|known| end == *known))
        || path.file_name().is_some_and(|name| name == "Kustomization")
}

/// The path that can't be listed and its error, if that matters. A link that loops hides nothing,
/// and a dead one matters only if it is named like a manifest.
fn failure(error: &ignore::Error, folder: &Path) -> Option<(PathBuf, Result<()>)> {
    let kind = error.io_error()?.kind();
    let path = if let ignore::Error::WithPath { path, .. } = error { path } else { folder };
    let matters = kind != io::ErrorKind::NotFound || files::has_manifest_extension(path);
    matters.then(|| (path.to_owned(), Err(files::unreadable(path, &kind.into()))))
}
