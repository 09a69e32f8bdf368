//! What a command may write, as far as that is known before its work.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::paths::{is_stream, name_of, real};
use super::protected::{self, check_not_input};
use super::{Guard, failed, written_twice};
use crate::diagnostic::Result;
use crate::document::indexes::{INDEXES, listed_in, listed_under};
use crate::scenario::{InputFiles, Inputs};

#[derive(Default)]
pub(crate) struct Outputs {
    folders: Vec<Folder>,
    /// The single files, each with its usual name.
    files: Vec<(PathBuf, &'static str)>,
}

struct Folder {
    path: PathBuf,
    names: Vec<Pattern>,
    /// Whether the folder is made whatever the result.
    is_certain: bool,
}

impl Outputs {
    /// Adds a folder, which is made. `names` are lists of the names that its files may get, with a
    /// shell's wildcards. A name that is missing here is still guarded, but only after the work.
    pub(crate) fn folder<'a>(
        &mut self,
        path: impl Into<Option<&'a Path>>,
        names: &[&[&str]],
    ) -> &mut Self {
        self.folders.extend(path.into().map(|path| Folder::new(path, names, true)));
        self
    }

    /// Adds a folder that only some results need.
    pub(crate) fn possible_folder(&mut self, path: &Path, names: &[&[&str]]) -> &mut Self {
        self.folders.push(Folder::new(path, names, false));
        self
    }

    /// Adds a log or a summary whose path the user chose. `usual_name` is its name in a folder.
    pub(crate) fn file(&mut self, path: Option<&Path>, usual_name: &'static str) -> &mut Self {
        let path = path.filter(|path| !is_stream(path));
        self.files.extend(path.map(|path| (path.to_owned(), usual_name)));
        self
    }

    /// Refuses what can already be seen to go wrong, so that no long work is lost at its end.
    pub(crate) fn check(&self, inputs: Inputs, force: bool) -> Result<Guard> {
        let files = inputs.files();
        self.folders.iter().try_for_each(|folder| folder.check(&files))?;
        for (index, (shown, _)) in self.files.iter().enumerate() {
            let path = real(shown);
            check_not_input(&files, &path, shown)?;
            if self.is_taken(index, &path) {
                return Err(written_twice(shown));
            }
            if path.is_dir() {
                return Err(failed(shown, io::ErrorKind::IsADirectory.into()));
            }
            let is_editable = protected::is_editable(shown) || protected::is_editable(&path);
            let is_listed =
                || listed_under(path.parent().unwrap_or(&path)).contains(name_of(&path));
            if !force && is_editable && protected::holds_yaml(&path) && !is_listed() {
                return Err(protected::needs_force(shown));
            }
        }
        for Folder { path, .. } in self.folders.iter().filter(|folder| folder.is_certain) {
            let probe = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(real(path)));
            probe.map_err(|error| failed(path, error))?;
        }
        Ok(Guard { inputs, force })
    }

    /// Whether another output needs `path`, to which the file with this index leads.
    fn is_taken(&self, index: usize, path: &Path) -> bool {
        let (name, usual_name) = (name_of(path), self.files[index].1);
        let is_needed_by = |folder: &Folder| {
            let place = real(&folder.path);
            folder.is_certain && place.starts_with(path)
                || path.parent() == Some(&place) && name != usual_name && folder.may_get(name)
        };
        let overlaps = |other: PathBuf| other.starts_with(path) || path.starts_with(other);
        self.folders.iter().any(is_needed_by)
            || self.files[..index].iter().any(|(other, _)| overlaps(real(other)))
    }
}

impl Folder {
    fn new(path: &Path, names: &[&[&str]], is_certain: bool) -> Self {
        let pattern = |name| Pattern::new(name).expect("the names of outputs are well formed");
        let names = names.concat().into_iter().map(pattern).collect();
        Self { path: path.to_owned(), names, is_certain }
    }

    fn may_get(&self, name: &str) -> bool {
        self.names.iter().any(|pattern| pattern.matches(name))
    }

    /// Refuses an input among the files that may be replaced, or removed as leftovers.
    fn check(&self, inputs: &InputFiles) -> Result<()> {
        let place = real(&self.path);
        let entries = fs::read_dir(&place).into_iter().flatten().flatten();
        let present = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<String> = present.filter(|name| self.may_get(name)).collect();
        for index in INDEXES.into_iter().filter(|index| self.may_get(index)) {
            names.extend(listed_in(&place.join(index)));
        }
        names.sort();
        let check =
            |name: &String| check_not_input(inputs, &place.join(name), &self.path.join(name));
        names.iter().try_for_each(check)
    }
}
