//! Putting a run's files into a folder, all or none.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};
use crate::report::{self, File};

const STAGING_PREFIX: &str = ".dryscale-";

/// Writes every file beside its destination first, and moves them in only when all are whole.
/// Nothing else in the folder is touched, except the plots of an earlier run that this one lacks.
pub(crate) fn write(folder: &Path, files: &[File]) -> Result<()> {
    fs::create_dir_all(folder).map_err(|error| failed(folder, error))?;
    let staging = tempfile::Builder::new()
        .prefix(STAGING_PREFIX)
        .tempdir_in(folder)
        .map_err(|error| failed(folder, error))?;
    for file in files {
        let destination = folder.join(&file.name);
        if destination.is_dir() {
            return Err(failed(&destination, io::ErrorKind::IsADirectory.into()));
        }
        fs::write(staging.path().join(&file.name), &file.bytes)
            .map_err(|error| failed(&destination, error))?;
    }
    let earlier_plots = fs::read(folder.join(report::SUMMARY_FILE))
        .map_or(Vec::new(), |summary| report::plots_listed_in(&summary));
    for file in files {
        let destination = folder.join(&file.name);
        fs::rename(staging.path().join(&file.name), &destination)
            .map_err(|error| failed(&destination, error))?;
    }
    for stale in earlier_plots
        .iter()
        .filter(|name| files.iter().all(|file| !file.name.eq_ignore_ascii_case(name)))
    {
        // One that is already gone, or can't go, spoils nothing of this run.
        let _ = fs::remove_file(folder.join(stale));
    }
    Ok(())
}

/// Writes one file whole or not at all.
pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || {
        // A pipe or a device can't be replaced.
        if path.exists() && !path.is_file() {
            return fs::OpenOptions::new().write(true).open(path)?.write_all(bytes);
        }
        fs::create_dir_all(folder)?;
        let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(folder)?;
        let staged = staging.path().join("file");
        fs::write(&staged, bytes).and_then(|()| fs::rename(&staged, path))
    };
    write().map_err(|error| failed(path, error))
}

fn failed(path: &Path, error: io::Error) -> Error {
    let fix = match error.kind() {
        io::ErrorKind::StorageFull => "free some space, or choose another folder with `--out`",
        _ => "choose a folder that you can write to with `--out`",
    };
    Error::new(format!("cannot write {}: {error}", path.display()), fix)
}
