//! Reading text files as people save them, and finding manifests and shards in folders.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::indexes::Reports;
use super::text::decode;
use crate::base::{limits, memory};
use crate::diagnostic::{Error, Result};

/// The names under which kustomize looks for a folder's kustomization.
pub(crate) const KUSTOMIZATIONS: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The name of standard input in messages.
const STANDARD_INPUT: &str = "standard input";
const TOO_LARGE_FIX: &str = "split it, or keep only the autoscalers and their workloads";

pub(crate) fn read_text(path: &Path) -> Result<String> {
    read_text_up_to(path, limits::FILE_BYTES, TOO_LARGE_FIX)
}

/// Resolves a path that a scenario in `folder` gives. One written on Windows works elsewhere too.
pub(crate) fn resolve(folder: &Path, written: &str) -> PathBuf {
    folder.join(written.replace('\\', "/"))
}

/// The name in messages of a path that may be `-`.
pub(crate) fn name_of_path(path: &Path) -> String {
    if is_standard_input(path) { STANDARD_INPUT.to_owned() } else { path.display().to_string() }
}

pub(crate) fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether a later run could read the same from this path. A pipe can't be read twice, and a name
/// like `/dev/stdin` means another file each time.
pub(crate) fn can_be_read_again(path: &Path) -> bool {
    path.is_file() && !path.starts_with("/dev")
}

pub(crate) fn read_standard_input() -> Result<String> {
    let (name, mut bytes) = (Path::new(STANDARD_INPUT), Vec::new());
    let length = io::stdin().lock().take(limits::FILE_BYTES + 1).read_to_end(&mut bytes);
    if length.map_err(|error| unreadable(name, &error))? as u64 > limits::FILE_BYTES {
        return Err(too_large(name, limits::FILE_BYTES, TOO_LARGE_FIX));
    }
    decode(&bytes, name)
}

fn too_large(path: &Path, limit: u64, fix: &str) -> Error {
    Error::new(format!("{} is larger than the limit of {} MiB", path.display(), limit >> 20), fix)
}

/// Reads a text file. `fix` is the advice for one of more than `limit` bytes.
pub(crate) fn read_text_up_to(path: &Path, limit: u64, fix: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let mut read = |file: File| {
        // A pipe states no length.
        let stated = file.metadata()?.len();
        if stated > limit {
            return Ok(stated);
        }
        let length = file.take(limit + 1).read_to_end(&mut bytes)?;
        // Decoding can triple a text, and mending its line ends copies it.
        if length as u64 <= limit && !memory::has_room(4 * length) {
            return Err(io::Error::from(io::ErrorKind::OutOfMemory));
        }
        Ok(length as u64)
    };
    match File::open(path).and_then(&mut read) {
        Ok(length) if length > limit => Err(too_large(path, limit, fix)),
        Ok(_) => decode(&bytes, path),
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
            let (path, limit) = (path.display(), limit >> 20);
            let problem = format!("memory runs out on {path}, before the limit of {limit} MiB");
            Err(Error::new(problem, fix))
        }
        Err(error) => Err(unreadable(path, &error)),
    }
}

/// The file itself, or the manifests under a folder.
pub(crate) fn manifests_at(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_dir() { manifests_under(path) } else { Ok(vec![path.to_owned()]) }
}

/// The YAML and JSON files under `folder`, in name order. Hidden ones are left out, and so are the
/// patches of a report, which would read as broken twins of the objects that they change.
pub(crate) fn manifests_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for (seen, entry) in walk.into_iter().filter_entry(is_visible).enumerate() {
        if seen > limits::FILES_IN_FOLDER {
            let (folder, limit) = (folder.display(), limits::FILES_IN_FOLDER);
            let problem = format!("{folder} holds more than the limit of {limit} files");
            return Err(Error::new(problem, "name the subfolders that hold the manifests"));
        }
        match entry {
            Ok(entry) if entry.file_type().is_file() && has_manifest_extension(entry.path()) => {
                files.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let error = io::Error::from(error);
                // A dead link matters only if it is named like a manifest.
                if error.kind() != io::ErrorKind::NotFound || has_manifest_extension(&path) {
                    return Err(unreadable(&path, &error));
                }
            }
        }
    }
    let mut reports = Reports::default();
    let is_patch =
        |file: &Path| file.file_name().is_some_and(|it| it.to_string_lossy().starts_with("patch"));
    files.retain(|file| !(is_patch(file) && reports.include(file)));
    Ok(files)
}

pub(crate) fn has_manifest_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Error {
    let fix = match error.kind() {
        io::ErrorKind::NotFound => {
            "check the path; one inside a scenario is relative to the scenario's file"
        }
        io::ErrorKind::IsADirectory => "name a file in this folder",
        _ => "check the file's permissions",
    };
    Error::new(format!("cannot read {}: {error}", path.display()), fix)
}
