//! Putting a run's files into a folder, all or none.

use std::fs;
use std::io;
use std::path::Path;

use crate::error::{Error, Result};
use crate::report::{self, File};

/// Writes every file beside its destination first, and moves them in only when all are whole.
/// Nothing else in the folder is touched, except the plots of an earlier run that this one lacks.
pub(crate) fn write(folder: &Path, files: &[File]) -> Result<()> {
    let failed = |path: &Path, error: io::Error| {
        let fix = match error.kind() {
            io::ErrorKind::StorageFull => "free some space, or choose another folder with `--out`",
            _ => "choose a folder that you can write to with `--out`",
        };
        Error::new(format!("cannot write {}: {error}", path.display()), fix)
    };
    fs::create_dir_all(folder).map_err(|error| failed(folder, error))?;
    let staging = tempfile::Builder::new()
        .prefix(".dryscale-")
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
