//! Files that are written in full beside their destination, and wait to be moved in.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::failed;
use super::paths::{is_stream, real};
use super::protected::is_editable;
use crate::advice::Review;
use crate::analysis::Record;
use crate::diagnostic::Result;
use crate::report::{self, File, Listing};

/// The staging folders that exist. Files are made in them and moved out only under this lock.
static STAGING_FOLDERS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Keeps [`abandon_and`] waiting for as long as the result lives.
pub(super) fn staging_folders() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    STAGING_FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes all that is staged, and ends the process. A commit that has begun is finished first.
pub(crate) fn abandon_and(exit: impl FnOnce()) {
    let folders = staging_folders();
    folders.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
    exit();
}

/// Some files for one folder. Dropping them leaves that folder as it was.
#[derive(Default)]
pub(crate) struct Staged {
    /// The real path of the folder.
    pub(super) folder: PathBuf,
    /// Whether the folder was made for these files.
    is_new: bool,
    /// The hidden folder in it that holds the files.
    staging: PathBuf,
    pub(super) entries: Vec<Entry>,
    pub(super) listings: Vec<Listing>,
    /// The pipe or device that gets these bytes, in place of any file.
    pub(super) stream: Option<(PathBuf, Vec<u8>)>,
}

pub(super) struct Entry {
    pub(super) staged: PathBuf,
    pub(super) destination: PathBuf,
    /// The destination as the user gave it.
    pub(super) shown: PathBuf,
    /// Whether a file that is already there may be a user's own.
    pub(super) is_editable: bool,
}

impl Staged {
    /// Files for a folder. Committing them also removes what their listing had before, but lacks now.
    pub(crate) fn folder(folder: &Path, files: &[File]) -> Result<Self> {
        let mut staged = Self::begin(folder).map_err(|error| failed(folder, error))?;
        for file in files {
            staged.add_named(folder, &file.name, &|out| out.write_all(&file.bytes))?;
            staged.listings.extend(file.listing);
        }
        Ok(staged)
    }

    /// Files for a folder, along with the data files of a run.
    pub(crate) fn with_data(folder: &Path, files: &[File], run: Option<&Record>) -> Result<Self> {
        let mut staged = Self::folder(folder, files)?;
        for (record, (name, write_data)) in run.into_iter().cycle().zip(report::DATA_FILES) {
            staged.add_named(folder, name, &|out| write_data(record, out))?;
        }
        Ok(staged)
    }

    /// All the files of a run.
    pub(crate) fn run(folder: &Path, review: &Review) -> Result<Self> {
        Self::with_data(folder, &report::files(review)?, Some(&review.record))
    }

    /// One file whose path the user chose. A link stays, and the file that it leads to is replaced.
    pub(crate) fn file(path: &Path, bytes: &[u8]) -> Result<Self> {
        if is_stream(path) {
            let mut staged = Self::default();
            staged.stream = Some((path.to_owned(), bytes.to_owned()));
            return Ok(staged);
        }
        let destination = real(path);
        let folder = destination.parent().unwrap_or(&destination);
        let mut staged = Self::begin(folder).map_err(|error| failed(path, error))?;
        staged.add(destination, path, &|out| out.write_all(bytes))?;
        Ok(staged)
    }

    /// One file that is meant to be edited, and so is guarded as YAML is, whatever its name.
    pub(crate) fn editable_file(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut staged = Self::file(path, bytes)?;
        staged.entries.iter_mut().for_each(|entry| entry.is_editable = true);
        Ok(staged)
    }

    fn begin(folder: &Path) -> io::Result<Self> {
        let is_new = !folder.exists();
        fs::create_dir_all(folder)?;
        let (folder, mut all) = (real(folder), staging_folders());
        let staging = tempfile::Builder::new().prefix(".dryscale-").tempdir_in(&folder)?.keep();
        all.insert(staging.clone());
        Ok(Self {
            folder,
            is_new,
            staging,
            entries: Vec::new(),
            listings: Vec::new(),
            stream: None,
        })
    }

    fn add_named(&mut self, folder: &Path, name: &str, fill: &Fill) -> Result<()> {
        self.add(self.folder.join(name), &folder.join(name), fill)
    }

    fn add(&mut self, destination: PathBuf, shown: &Path, fill: &Fill) -> Result<()> {
        let staged = self.staging.join(self.entries.len().to_string());
        let attempt = || {
            if destination.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            let file = {
                let _no_interruption = staging_folders();
                fs::File::create(&staged)?
            };
            let mut out = BufWriter::with_capacity(1 << 16, file);
            fill(&mut out).and_then(|()| out.flush())
        };
        attempt().map_err(|error| failed(shown, error))?;
        let is_editable = is_editable(shown) || is_editable(&destination);
        self.entries.push(Entry { staged, destination, shown: shown.to_owned(), is_editable });
        Ok(())
    }
}

type Fill<'a> = dyn Fn(&mut dyn Write) -> io::Result<()> + 'a;

impl Drop for Staged {
    fn drop(&mut self) {
        let mut all = staging_folders();
        if all.remove(&self.staging) {
            // A hidden folder that can't be removed does the result no harm.
            let _ = fs::remove_dir_all(&self.staging);
        }
        if self.is_new {
            // This succeeds only if nothing was moved in.
            let _ = fs::remove_dir(&self.folder);
        }
    }
}
