//! The last checks on staged files, and their move into place.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::protected::{check_not_input, needs_force};
use super::staging::{Entry, Staged, staging_folders};
use super::{failed, written_twice};
use crate::diagnostic::{Error, Result};
use crate::document::indexes::listed_under;
use crate::scenario::Inputs;

/// The most folders that are each locked. Beyond that, a folder's lock stands for those in it.
const MOST_LOCKS: usize = 64;

/// The only way to put files in their place. [`Outputs::check`](super::Outputs::check) gives it.
pub(crate) struct Guard {
    pub(super) inputs: Inputs,
    pub(super) force: bool,
}

impl Guard {
    /// Adds inputs that only the work brought to light.
    pub(crate) fn protect(&mut self, inputs: Inputs) {
        self.inputs.extend(inputs);
    }

    /// Moves all the files in, or none. If one is refused, a copy of them all is kept elsewhere,
    /// so that the work is not lost.
    pub(crate) fn commit(&self, staged: impl IntoIterator<Item = Result<Staged>>) -> Result<()> {
        self.commit_or(staged, |refusal, staged| match keep_copy(staged) {
            Ok(copy) => refusal.or_else_try(&format!("this result is kept in {}", copy.display())),
            Err(_) => refusal,
        })
    }

    /// Commits files that are quickly made again, and so keeps no copy of them.
    pub(crate) fn commit_or_discard(
        &self,
        staged: impl IntoIterator<Item = Result<Staged>>,
    ) -> Result<()> {
        self.commit_or(staged, |refusal, _| refusal)
    }

    fn commit_or(
        &self,
        staged: impl IntoIterator<Item = Result<Staged>>,
        refuse: impl Fn(Error, &[Staged]) -> Error,
    ) -> Result<()> {
        let staged = staged.into_iter().collect::<Result<Vec<_>>>()?;
        let locks = lock_folders(&staged);
        let leftovers = leftovers(&staged);
        self.check(&staged, &leftovers).map_err(|refusal| refuse(refusal, &staged))?;
        move_in(&staged, &leftovers)?;
        drop(locks);
        for (path, bytes) in staged.iter().flat_map(|each| &each.stream) {
            let stream = fs::OpenOptions::new().write(true).open(path);
            stream.and_then(|mut out| out.write_all(bytes)).map_err(|error| failed(path, error))?;
        }
        Ok(())
    }

    fn check(&self, staged: &[Staged], leftovers: &[PathBuf]) -> Result<()> {
        let (inputs, mut taken) = (self.inputs.files(), BTreeMap::new());
        leftovers.iter().try_for_each(|path| check_not_input(&inputs, path, path))?;
        for Entry { staged, destination, shown, .. } in entries(staged) {
            check_not_input(&inputs, destination, shown)?;
            if taken.insert(destination, staged).is_some_and(|other| !are_alike(other, staged)) {
                return Err(written_twice(shown));
            }
        }
        for Staged { folder, entries, .. } in staged.iter().filter(|_| !self.force) {
            let listed: BTreeSet<_> =
                listed_under(folder).iter().map(|name| folder.join(name)).collect();
            let is_at_risk = |Entry { staged, destination, is_editable, .. }: &&Entry| {
                *is_editable
                    && destination.is_file()
                    && !listed.contains(destination)
                    && !are_alike(staged, destination)
            };
            if let Some(entry) = entries.iter().find(is_at_risk) {
                return Err(needs_force(&entry.shown));
            }
        }
        Ok(())
    }
}

fn entries(staged: &[Staged]) -> impl Iterator<Item = &Entry> {
    staged.iter().flat_map(|each| &each.entries)
}

fn are_alike(one: &Path, other: &Path) -> bool {
    matches!((fs::read(one), fs::read(other)), (Ok(one), Ok(other)) if one == other)
}

/// Waits until no other run is committing to these folders. Locking in order rules out a deadlock.
fn lock_folders(staged: &[Staged]) -> Vec<fs::File> {
    let folders: BTreeSet<&Path> = staged.iter().map(|each| each.folder.as_path()).collect();
    // A report may have more subfolders than a process can hold open.
    let is_subfolder = |folder: &Path| folder.parent().is_some_and(|up| folders.contains(up));
    let locked =
        folders.iter().filter(|folder| folders.len() <= MOST_LOCKS || !is_subfolder(folder));
    // Where folders can't be locked, the files are still worth writing.
    locked.flat_map(fs::File::open).filter(|folder| folder.lock().is_ok()).collect()
}

/// The files that earlier runs listed, and that this one does not write.
fn leftovers(staged: &[Staged]) -> Vec<PathBuf> {
    // Some file systems ignore case.
    let folded = |path: &Path| path.as_os_str().to_ascii_lowercase();
    let new: BTreeSet<_> = entries(staged).map(|entry| folded(&entry.destination)).collect();
    let mut leftovers = Vec::new();
    for Staged { folder, listings, .. } in staged {
        for listing in listings {
            let names = listing.names_in(&fs::read(folder.join(listing.file)).unwrap_or_default());
            leftovers.extend(names.iter().map(|name| folder.join(name)));
        }
    }
    leftovers.retain(|path| !new.contains(&folded(path)));
    leftovers
}

fn move_in(staged: &[Staged], leftovers: &[PathBuf]) -> Result<()> {
    let _no_interruption = staging_folders();
    for Entry { staged, destination, shown, .. } in entries(staged) {
        fs::rename(staged, destination).map_err(|error| failed(shown, error))?;
    }
    // A leftover that is already gone, or can't be removed, does this run no harm.
    leftovers.iter().for_each(|path| _ = fs::remove_file(path));
    Ok(())
}

/// Copies the files into a new temporary folder, in which each of their folders has its namesake.
fn keep_copy(staged: &[Staged]) -> io::Result<PathBuf> {
    let copy = tempfile::Builder::new().prefix("dryscale-").tempdir()?;
    for Staged { folder, entries, .. } in staged {
        let folder = copy.path().join(folder.file_name().unwrap_or_default());
        fs::create_dir_all(&folder)?;
        for Entry { staged, destination, .. } in entries {
            fs::copy(staged, folder.join(destination.file_name().unwrap_or_default()))?;
        }
    }
    Ok(copy.keep())
}
