//! The writing of a command's files into a folder, all or none.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::TempDir;

use crate::analysis::Record;
use crate::diagnostic::{Error, Result};
use crate::report::{self, File};

/// Stages every file beside its destination, and moves them in only when all are complete.
/// Nothing else in the folder is touched, except what an earlier run made and this one lacks.
pub(crate) fn write(folder: &Path, files: &[File]) -> Result<()> {
    write_with_data(folder, files, None)
}

pub(crate) fn write_run(folder: &Path, record: &Record) -> Result<()> {
    write_with_data(folder, &report::files(record)?, Some(record))
}

/// Writes the files as [`write()`] does, along with the data files of a run.
pub(crate) fn write_with_data(folder: &Path, files: &[File], run: Option<&Record>) -> Result<()> {
    let staging = staging_in(folder).map_err(|error| failed(folder, error))?;
    let mut names = Vec::new();
    let mut stage = |name: &str, fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        let attempt = || {
            if folder.join(name).is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            let mut out =
                BufWriter::with_capacity(1 << 16, fs::File::create(staging.path().join(name))?);
            fill(&mut out).and_then(|()| out.flush())
        };
        names.push(name.to_owned());
        attempt().map_err(|error| failed(&folder.join(name), error))
    };
    for (record, (name, write_data)) in run.into_iter().cycle().zip(report::DATA_FILES) {
        stage(name, &|out| write_data(record, out))?;
    }
    files.iter().try_for_each(|file| stage(&file.name, &|out| out.write_all(&file.bytes)))?;
    let mut earlier = Vec::new();
    for listing in files.iter().filter_map(|file| file.listing) {
        earlier.extend(listing.names_in(&fs::read(folder.join(listing.file)).unwrap_or_default()));
    }
    for name in &names {
        let destination = folder.join(name);
        fs::rename(staging.path().join(name), &destination)
            .map_err(|error| failed(&destination, error))?;
    }
    for stale in
        earlier.iter().filter(|name| names.iter().all(|new| !new.eq_ignore_ascii_case(name)))
    {
        // A stale file that is already gone, or can't be removed, does this run no harm.
        let _ = fs::remove_file(folder.join(stale));
    }
    Ok(())
}

/// Writes one file whole or not at all.
pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // A pipe or a device can't be replaced.
        if path.exists() && !path.is_file() {
            return fs::OpenOptions::new().write(true).open(path)?.write_all(bytes);
        }
        // A link stays, and the file that it leads to is replaced.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
        let staging = staging_in(folder.unwrap_or(Path::new(".")))?;
        let staged = staging.path().join("file");
        fs::write(&staged, bytes).and_then(|()| fs::rename(&staged, &target))
    };
    write().map_err(|error| failed(path, error))
}

/// Checks that a folder can be written to, so that long work is not lost at its end.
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
