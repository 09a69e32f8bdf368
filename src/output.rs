//! Putting a run's files into a folder, all or none.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::report::{self, File};

/// Writes every file beside its destination first, and moves them in only when all are whole.
/// Nothing else in the folder is touched, except what an earlier run made and this one lacks.
pub(crate) fn write(folder: &Path, files: &[File]) -> Result<()> {
    let staging = staging_in(folder).map_err(|error| failed(folder, error))?;
    for file in files {
        let destination = folder.join(&file.name);
        if destination.is_dir() {
            return Err(failed(&destination, io::ErrorKind::IsADirectory.into()));
        }
        fs::write(staging.path().join(&file.name), &file.bytes)
            .map_err(|error| failed(&destination, error))?;
    }
    let earlier = report::earlier_files(files, |index| fs::read(folder.join(index)).ok());
    for file in files {
        let destination = folder.join(&file.name);
        fs::rename(staging.path().join(&file.name), &destination)
            .map_err(|error| failed(&destination, error))?;
    }
    for stale in
        earlier.iter().filter(|name| files.iter().all(|file| !file.name.eq_ignore_ascii_case(name)))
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
        let staging = staging_in(folder)?;
        let staged = staging.path().join("file");
        fs::write(&staged, bytes).and_then(|()| fs::rename(&staged, path))
    };
    write().map_err(|error| failed(path, error))
}

/// Before long work, so that none is lost to a folder that can't be written.
pub(crate) fn check_folder(folder: &Path) -> Result<()> {
    staging_in(folder).map(drop).map_err(|error| failed(folder, error))
}

fn staging_in(folder: &Path) -> io::Result<TempDir> {
    fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(".dryscale-").tempdir_in(folder)
}

fn failed(path: &Path, error: io::Error) -> Error {
    let fix = match error.kind() {
        io::ErrorKind::StorageFull => "free some space, or choose another folder with `--out`",
        _ => "choose a folder that you can write to with `--out`",
    };
    Error::new(format!("cannot write {}: {error}", path.display()), fix)
}
