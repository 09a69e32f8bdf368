//! The files of a command's output, and the listings by which a later run recognizes them.

/// One file of a command's output. Its name has no folder in it.
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
    /// The way to read this file as a list of the command's other files, if it is one.
    pub(crate) listing: Option<Listing>,
}

impl File {
    pub(crate) fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), listing: None }
    }

    /// One picture in both formats.
    pub(crate) fn pictures(stem: &str, svg: &str, png: Vec<u8>) -> [Self; 2] {
        [Self::new(format!("{stem}.png"), png), Self::new(format!("{stem}.svg"), svg)]
    }
}

/// A JSON file that lists what a command wrote, so that its next run can remove what is left over.
#[derive(Clone, Copy)]
pub(crate) struct Listing {
    pub(crate) file: &'static str,
    /// The key that holds the list.
    pub(crate) key: &'static str,
    /// The prefixes of the names that may be removed.
    pub(crate) prefixes: &'static [&'static str],
}

impl Listing {
    pub(crate) fn file(self, json: String) -> File {
        File { listing: Some(self), ..File::new(self.file, json) }
    }

    /// The removable files that an earlier version of this listing names.
    pub(crate) fn names_in(self, json: &[u8]) -> Vec<String> {
        let document: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
        let listed = document[self.key].as_array().into_iter().flatten();
        let is_ours = |name: &&str| {
            self.prefixes.iter().any(|start| name.starts_with(start)) && !name.contains(['/', '\\'])
        };
        listed.filter_map(|name| name.as_str()).filter(is_ours).map(str::to_owned).collect()
    }
}
