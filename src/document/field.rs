//! Walking a document, and saying exactly what is wrong with a part of it.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::yaml::{Node, ScalarKind, Value};
use crate::diagnostic::{
    Error, Fix, Location, NewValue, Outline, Result, Setting, Warning, WarningKind, abridged,
    abridged_cow, nearest, suggestion,
};

/// A key's value, which may be absent. Null counts as absent, and so does all that lies below it.
#[derive(Clone)]
pub(crate) struct Field<'a> {
    node: Option<&'a Node>,
    /// The location of the key or, if it is absent, of the nearest map that is there.
    location: &'a Location,
    path: String,
    /// The nearest map's entries and the key that they lack, if this field is absent.
    missed: Option<(&'a [(String, Node)], String)>,
    mode: ReadMode,
}

/// The way in which a field and all below it are read.
#[derive(Clone, Copy, Default)]
struct ReadMode {
    /// Whether a key that is written twice has its last value. If not, it is an error.
    keeps_last: bool,
    /// Whether a `--set` that is read still counts as unused. An unused `--set` is an error.
    is_untracked: bool,
}

impl ReadMode {
    fn field(self, node: &Node, path: String) -> Field<'_> {
        if !self.is_untracked {
            node.location.text.mark_consulted();
        }
        let (location, node) = (&node.location, Some(node).filter(|node| !node.is_null()));
        Field { node, location, path, missed: None, mode: self }
    }
}

impl<'a> Field<'a> {
    pub(crate) fn root(node: &'a Node) -> Self {
        ReadMode::default().field(node, String::new())
    }

    /// The root of a manifest, in which a repeated key has its last value, as it has for `kubectl`.
    pub(crate) fn manifest(node: &'a Node) -> Self {
        ReadMode { keeps_last: true, is_untracked: false }.field(node, String::new())
    }

    /// This field for a check that changes no result, and so does not count as consulting a `--set`.
    pub(crate) fn untracked(&self) -> Self {
        Self { mode: ReadMode { is_untracked: true, ..self.mode }, ..self.clone() }
    }

    /// A field for `node` that reports its errors under this field's path.
    pub(crate) fn standing_for<'b>(&self, node: &'b Node) -> Field<'b> {
        self.mode.field(node, self.path.clone())
    }

    pub(crate) fn node(&self) -> Option<&'a Node> {
        self.node
    }

    pub(crate) fn location(&self) -> &'a Location {
        self.location
    }

    pub(crate) fn outline(&self) -> Outline {
        self.node.map_or_else(|| Node::null(self.location).outline(), Node::outline)
    }

    /// A written scalar as a setting, named by the last key of its path.
    pub(crate) fn as_setting(&self) -> Option<Setting> {
        Some(Setting {
            name: self.path.rsplit('.').next()?.to_owned(),
            value: abridged(self.scalar()?.0),
            location: self.location.clone(),
            is_default: false,
        })
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn is_present(&self) -> bool {
        self.node.is_some()
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value(), Value::Map(_))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.value(), Value::List(_))
    }

    /// Whether the key is written, if only as null.
    pub(crate) fn has_key(&self, key: &str) -> bool {
        self.node.is_some_and(|node| node.has_key(key))
    }

    /// Whether it is a scalar, and not the empty string that Go takes for unset.
    pub(crate) fn has_text(&self) -> bool {
        self.scalar().is_some_and(|(text, _)| !text.is_empty())
    }

    /// Whether the API server would store the same for both.
    pub(crate) fn means_the_same_as(&self, other: &Field) -> bool {
        match (self.node, other.node) {
            (Some(ours), Some(theirs)) => ours.means_the_same_as(theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }

    /// Marks everything below this field as read.
    pub(crate) fn consult_all(&self) {
        let children = if self.is_list() {
            self.items()
        } else {
            self.entries().map(|entries| entries.into_iter().map(|(_, field)| field).collect())
        };
        children.unwrap_or_default().iter().for_each(Self::consult_all);
    }

    pub(crate) fn scalar(&self) -> Option<(&'a str, ScalarKind)> {
        match self.value() {
            Value::Scalar(text, kind) => Some((text, *kind)),
            _ => None,
        }
    }

    /// The scalar under `key`, trimmed. A blank one counts as absent.
    pub(crate) fn text_at(&self, key: &str) -> Option<&'a str> {
        Some(self.get(key).ok()?.scalar()?.0.trim()).filter(|text| !text.is_empty())
    }

    pub(crate) fn get(&self, key: &str) -> Result<Self> {
        let entries = self.map()?;
        let mut matches = entries.iter().filter(|(other, _)| other == key).map(|(_, node)| node);
        let path = self.path_to(key);
        let first = if self.mode.keeps_last { matches.next_back() } else { matches.next() };
        let Some(node) = first else {
            let missed = Some(self.missed.clone().unwrap_or_else(|| (entries, key.to_owned())));
            return Ok(Self { node: None, path, missed, ..*self });
        };
        match matches.find(|twin| !self.mode.keeps_last && !twin.means_the_same_as(node)) {
            Some(twin) => Err(written_twice(&path, twin)),
            None => Ok(self.mode.field(node, path)),
        }
    }

    /// The field at the end of a chain of keys.
    pub(crate) fn dig(&self, keys: &[&str]) -> Result<Self> {
        keys.iter().try_fold(self.clone(), |field, key| field.get(key))
    }

    /// Reads the value under `key`, if there is one.
    pub(crate) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let field = self.get(key)?;
        field.is_present().then(|| read(&field)).transpose()
    }

    pub(crate) fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        let mut seen = BTreeSet::new();
        if self.mode.keeps_last {
            let last = self.map()?.iter().rev().filter(|(key, _)| seen.insert(key));
            let field = |(key, node): &'a (String, Node)| {
                (key.as_str(), self.mode.field(node, self.path_to(key)))
            };
            return Ok(last.collect::<Vec<_>>().into_iter().rev().map(field).collect());
        }
        let entry = |(key, node): &'a (String, Node)| match seen.insert(key) {
            true => Ok((key.as_str(), self.mode.field(node, self.path_to(key)))),
            false => Err(written_twice(&self.path_to(key), node)),
        };
        self.map()?.iter().map(entry).collect()
    }

    pub(crate) fn item(&self, index: usize) -> Option<Self> {
        let Value::List(items) = self.value() else { return None };
        Some(self.mode.field(items.get(index)?, format!("{}[{index}]", self.path)))
    }

    pub(crate) fn items(&self) -> Result<Vec<Self>> {
        match self.value() {
            Value::Null => Ok(Vec::new()),
            Value::List(_) => Ok((0..).map_while(|index| self.item(index)).collect()),
            _ => Err(self.expected("a list", "start each item with `- `, or write `[a, b]`")),
        }
    }

    /// Reads each item of a list.
    pub(crate) fn each<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        self.items()?.iter().map(read).collect()
    }

    /// The items of a list, or a single value as the only one.
    pub(crate) fn one_or_more(&self) -> Result<Vec<Self>> {
        if self.is_present() && !self.is_list() { Ok(vec![self.clone()]) } else { self.items() }
    }

    /// The entries that a file holds. Checking them does not count as consulting a `--set`.
    pub(crate) fn entries_from_files(&self) -> Result<impl Iterator<Item = Self>> {
        let from_files = self.map()?.iter().filter(|(_, node)| node.location.text.is_file());
        Ok(from_files.map(|(key, node)| self.mode.field(node, self.path_to(key))))
    }

    /// Refuses any key but the `known` ones.
    pub(crate) fn only(&self, known: &[&str]) -> Result<()> {
        let Some((key, node)) = self.unknown_entries(known)?.next() else { return Ok(()) };
        let fix = suggestion(key, known.iter().copied());
        Err(Error::new(self.unknown_key(key), fix).at(&node.location))
    }

    /// Warns of any key but the `known` ones, which the API server drops unless a client is strict.
    pub(crate) fn warn_of_others(&self, known: &[&str], warnings: &mut Vec<Warning>) -> Result<()> {
        for (key, node) in self.unknown_entries(known)?.filter(|(_, node)| !node.is_null()) {
            let (problem, words) = (self.unknown_key(key), suggestion(key, known.iter().copied()));
            if !node.location.text.is_file() {
                return Err(Error::new(problem, words).at(&node.location));
            }
            let message =
                format!("{problem}. The API server drops it, and `kubectl apply` refuses it.");
            let meant = nearest(key, known.iter().copied()).map(|meant| self.path_to(meant));
            let stray = self.mode.field(node, self.path_to(key));
            let fix = match meant {
                Some(meant) => stray.moved(words, Some(&meant)),
                None => stray.edit("remove it", NewValue::Removed).or_else(words),
            };
            warnings.push(Warning::new(WarningKind::UnknownField, &node.location, message, fix));
        }
        Ok(())
    }

    /// Warns if this key is absent and nearly matches one that is there. It is for maps that may
    /// hold keys of which nothing is known here.
    pub(crate) fn warn_if_misspelt(&self, warnings: &mut Vec<Warning>) {
        // A misspelt `--set` is refused, as one that nothing reads.
        if let Some((words, typo)) =
            self.misspelling().filter(|(_, typo)| typo.location.text.is_file())
        {
            let fix = typo.moved(words, Some(&self.path));
            let message =
                format!("{}, and a key spelt nearly like it has no effect.", self.described());
            warnings.push(typo.warning(WarningKind::UnknownField, message, fix));
        }
    }

    /// A warning that points at this field.
    pub(crate) fn warning(
        &self,
        kind: WarningKind,
        message: impl Into<String>,
        fix: impl Into<Fix>,
    ) -> Warning {
        Warning::new(kind, self.location, message, fix)
    }

    /// A fix that gives this field a new value.
    pub(crate) fn edit(&self, words: impl Into<String>, value: impl Into<NewValue>) -> Fix {
        Fix::edit(words, self.path(), value)
    }

    /// A fix that removes this field, and writes its value at the path `to` if there is one.
    pub(crate) fn moved(&self, words: impl Into<String>, to: Option<&str>) -> Fix {
        let Some((to, node)) = to.zip(self.node) else {
            return self.edit(words, NewValue::Removed);
        };
        let value =
            self.scalar().map_or_else(|| node.to_json().into(), |(text, _)| NewValue::from(text));
        let fix = self.edit(words, NewValue::Removed).and(to, value);
        fix.or("remove it", self.path(), NewValue::Removed)
    }

    /// An error that reads "`key` is `value`, but `problem`".
    pub(crate) fn refuse(&self, problem: impl Display, fix: impl Into<String>) -> Error {
        let renaming = self.misspelling().map(|(fix, typo)| (fix, typo.location));
        let (fix, location) = renaming.unwrap_or((fix.into(), self.location));
        Error::new(format!("{}, but {problem}", self.described()), fix).at(location)
    }

    /// Refuses this field if it is present.
    pub(crate) fn forbid(&self, problem: impl Display, fix: &str) -> Result<()> {
        if self.is_present() { Err(self.refuse(problem, fix)) } else { Ok(()) }
    }

    /// An error that reads "`key` is `value`, but it must be `what`".
    pub(crate) fn expected(&self, what: impl Display, fix: impl Into<String>) -> Error {
        self.refuse(format_args!("it must be {what}"), fix)
    }

    /// Gives this field's key and location to an error that has neither.
    pub(crate) fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.within(format_args!("`{}`", self.path)).at(self.location))
    }

    pub(crate) fn described(&self) -> String {
        let subject = match self.path() {
            "" => "the document".to_owned(),
            path => format!("`{path}`"),
        };
        match self.value() {
            Value::Null => format!("{subject} is missing"),
            Value::Scalar(text, _) if text.is_empty() => format!("{subject} is empty"),
            Value::Scalar(text, _) => format!("{subject} is `{}`", abridged(text)),
            Value::List(items) if items.is_empty() => format!("{subject} is an empty list"),
            Value::List(_) => format!("{subject} is a list"),
            Value::Map(_) => format!("{subject} is a map"),
        }
    }

    /// The advice to rename a written key that looks like this absent one, and that key's field.
    fn misspelling(&self) -> Option<(String, Self)> {
        let (entries, meant) = self.missed.as_ref()?;
        let (written, node) = entries.iter().find(|(key, _)| is_typo(key, meant))?;
        // Not `ReadMode::field`, since a misspelt `--set` must not count as read.
        let path =
            self.path.rsplit_once(meant).map(|(above, rest)| [above, written, rest].concat());
        let path = path.unwrap_or_default();
        let typo = Self { node: Some(node), location: &node.location, path, missed: None, ..*self };
        Some((format!("rename `{written}` to `{meant}`"), typo))
    }

    fn value(&self) -> &'a Value {
        self.node.map_or(&Value::Null, |node| &node.value)
    }

    fn map(&self) -> Result<&'a [(String, Node)]> {
        match self.value() {
            Value::Null => Ok(&[]),
            Value::Map(entries) => Ok(entries),
            _ => Err(self
                .expected("a map", "write `key: value` pairs here, with a space after each colon")),
        }
    }

    fn unknown_entries(&self, known: &[&str]) -> Result<impl Iterator<Item = &'a (String, Node)>> {
        Ok(self.map()?.iter().filter(|(key, _)| !known.contains(&key.as_str())))
    }

    fn unknown_key(&self, key: &str) -> String {
        format!("`{}` is not a known key", self.path_to(key))
    }

    fn path_to(&self, key: &str) -> String {
        let (path, key) = (self.path.as_str(), abridged_cow(key));
        match path {
            _ if key.bytes().any(|byte| matches!(byte, b'.' | b'[')) => {
                format!("{path}[\"{key}\"]")
            }
            "" => key.into_owned(),
            _ => [path, ".", &key].concat(),
        }
    }
}

/// Whether two names differ by case and one keystroke at most. Any more would confuse real keys,
/// such as `minReplicas` and `maxReplicas`.
pub(crate) fn is_typo(written: &str, meant: &str) -> bool {
    written.len().abs_diff(meant.len()) <= 1
        && strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase()) <= 1
}

fn written_twice(path: &str, second: &Node) -> Error {
    let fix = match path {
        "apiVersion" | "kind" | "metadata" => "put a line of `---` between two manifests",
        _ => "keep one of them",
    };
    Error::new(format!("`{path}` is written twice"), fix).at(&second.location)
}
