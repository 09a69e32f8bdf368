//! The tree, and the edits that patches make to it.

use std::collections::BTreeSet;

use crate::diagnostic::{Location, Outline};

/// A YAML value and the location where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) value: Value,
    /// The location of the value, or of its key if it is in a map.
    pub(crate) location: Location,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    /// The text as it was spelt, so `2.20` is not `2.2`.
    Scalar(String, ScalarKind),
    List(Vec<Node>),
    /// The entries, in the order written. A key may come twice: the last counts in a manifest,
    /// and reading it is an error elsewhere.
    Map(Vec<(String, Node)>),
}

/// The type that Kubernetes would give a scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ScalarKind {
    Text,
    Boolean(bool),
    Number(f64),
    /// A value set by a path, where quotes are a nuisance. It takes the type that its key needs.
    Untyped,
    /// A value that dryscale spelt for a scenario, such as `16Gi`. It is written without quotes.
    Plain,
}

impl Node {
    pub(crate) fn null(location: &Location) -> Self {
        Self { value: Value::Null, location: location.clone() }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Lets each scalar take the type that its key needs.
    pub(crate) fn untyped(mut self) -> Self {
        self.for_each(&mut |node| {
            if let Value::Scalar(_, kind) = &mut node.value {
                *kind = ScalarKind::Untyped;
            }
        });
        self
    }

    pub(crate) fn remove(&mut self, key: &str) {
        if let Value::Map(entries) = &mut self.value {
            entries.retain(|(other, _)| other != key);
        }
    }

    /// Drops each entry whose key comes again later in its map, here and below.
    pub(crate) fn keep_last_of_each_key(&mut self) {
        self.for_each(&mut |node| {
            if let Value::Map(entries) = &mut node.value {
                let mut seen = BTreeSet::new();
                entries.reverse();
                entries.retain(|(key, _)| seen.insert(key.clone()));
                entries.reverse();
            }
        });
    }

    pub(crate) fn empty_map(location: &Location) -> Self {
        Self { value: Value::Map(Vec::new()), location: location.clone() }
    }

    pub(crate) fn has_key(&self, key: &str) -> bool {
        self.child(key).is_some()
    }

    /// The value under `key`, if this is a map that has it.
    pub(crate) fn child(&self, key: &str) -> Option<&Self> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().rfind(|(other, _)| other == key).map(|(_, node)| node)
    }

    /// The value at the end of a chain of keys.
    pub(crate) fn descendant(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.child(key))
    }

    /// The value under `key`, added as null at `location` if absent. A non-map first becomes a map.
    pub(crate) fn entry(&mut self, key: &str, location: &Location) -> &mut Self {
        if !matches!(self.value, Value::Map(_)) {
            self.value = Value::Map(Vec::new());
        }
        let Value::Map(entries) = &mut self.value else { unreachable!("it was just made a map") };
        let index = entries.iter().rposition(|(other, _)| other == key).unwrap_or_else(|| {
            entries.push((key.to_owned(), Self::null(location)));
            entries.len() - 1
        });
        &mut entries[index].1
    }

    /// The value at the end of a chain of keys, each added as by [`Self::entry`].
    pub(crate) fn entry_at(&mut self, keys: &[&str], location: &Location) -> &mut Self {
        keys.iter().fold(self, |node, key| node.entry(key, location))
    }

    /// Applies a JSON merge patch (RFC 7386). A removed key stays as null, which reads as absent.
    pub(crate) fn merge(&mut self, patch: &Self) {
        let Value::Map(entries) = &patch.value else { return self.clone_from(patch) };
        if !matches!(self.value, Value::Map(_)) {
            *self = Self::empty_map(&patch.location);
        }
        for (key, value) in entries {
            self.entry(key, &value.location).merge(value);
        }
    }

    /// Whether the API server would store the same for both.
    pub(crate) fn means_the_same_as(&self, other: &Self) -> bool {
        fn present(entries: &[(String, Node)]) -> Vec<&(String, Node)> {
            let mut present: Vec<_> = entries.iter().filter(|(_, node)| !node.is_null()).collect();
            present.sort_by_key(|(key, _)| key);
            present
        }
        match (&self.value, &other.value) {
            (Value::Null, Value::Null) => true,
            (Value::Scalar(ours, _), Value::Scalar(theirs, _)) => ours == theirs,
            (Value::List(ours), Value::List(theirs)) => {
                ours.len() == theirs.len()
                    && ours.iter().zip(theirs).all(|(a, b)| a.means_the_same_as(b))
            }
            (Value::Map(ours), Value::Map(theirs)) => {
                let (ours, theirs) = (present(ours), present(theirs));
                let mut pairs = ours.iter().zip(&theirs);
                ours.len() == theirs.len()
                    && pairs.all(|(a, b)| a.0 == b.0 && a.1.means_the_same_as(&b.1))
            }
            _ => false,
        }
    }

    /// The location of a `--set` that wrote this node or one below it.
    pub(crate) fn setting(&self) -> Option<&Location> {
        match &self.value {
            _ if !self.location.text.is_file() => Some(&self.location),
            Value::List(items) => items.iter().find_map(Self::setting),
            Value::Map(entries) => entries.iter().find_map(|(_, node)| node.setting()),
            Value::Null | Value::Scalar(..) => None,
        }
    }

    /// This node and all below it.
    pub(crate) fn descendants(&self) -> Vec<&Self> {
        let below = match &self.value {
            Value::List(items) => items.iter().flat_map(Self::descendants).collect(),
            Value::Map(entries) => {
                entries.iter().flat_map(|(_, node)| node.descendants()).collect()
            }
            Value::Null | Value::Scalar(..) => Vec::new(),
        };
        [vec![self], below].concat()
    }

    /// Whether this node, or one below it, is a scalar with this text.
    pub(crate) fn holds(&self, wanted: &str) -> bool {
        let is_it = |node: &&Self| matches!(&node.value, Value::Scalar(text, _) if text == wanted);
        self.descendants().iter().any(is_it)
    }

    /// The locations of this node and all below it. Null reads as absent, and is left out.
    pub(crate) fn outline(&self) -> Outline {
        let part = |key: String, node: &Self| (!node.is_null()).then(|| (key, node.outline()));
        let parts = match &self.value {
            Value::List(items) => {
                (0..).zip(items).filter_map(|(index, item)| part(index.to_string(), item)).collect()
            }
            Value::Map(entries) => {
                entries.iter().filter_map(|(key, node)| part(key.clone(), node)).collect()
            }
            Value::Null | Value::Scalar(..) => Vec::new(),
        };
        Outline { location: self.location.clone(), parts }
    }

    /// Calls `visit` on this node and on all below it.
    pub(crate) fn for_each(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(|item| item.for_each(visit)),
            Value::Map(entries) => entries.iter_mut().for_each(|(_, node)| node.for_each(visit)),
            Value::Null | Value::Scalar(..) => {}
        }
    }
}
