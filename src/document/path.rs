//! Paths to one field, as `--set` and a change's `set` write them.

use super::yaml::{Node, Value};
use crate::diagnostic::{Error, Result, abridged};

/// A path, such as `spec.triggers[0].metadata.threshold` or `metadata.annotations["a.b/c"]`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct FieldPath(Vec<Segment>);

#[derive(Debug, PartialEq, Eq)]
enum Segment {
    Key(String),
    Index(usize),
}

impl FieldPath {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let segments =
            segments(text).filter(|segments| segments.len() <= crate::base::limits::YAML_DEPTH);
        segments.map(Self).ok_or_else(|| {
            let fix = "write it like `spec.triggers[0].metadata.threshold`, and a key with dots like `annotations[\"a.b/c\"]`";
            Error::new(format!("`{}` is not a path to a field", abridged(text)), fix)
        })
    }

    pub(crate) fn starts_with(&self, key: &str) -> bool {
        matches!(self.0.first(), Some(Segment::Key(first)) if first == key)
    }

    /// The first `depth` keys and indices.
    pub(crate) fn truncated(mut self, depth: usize) -> Self {
        self.0.truncate(depth);
        self
    }

    pub(crate) fn get<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        self.0.iter().try_fold(root, |node, segment| match (segment, &node.value) {
            (Segment::Key(key), Value::Map(entries)) => {
                entries.iter().find(|(other, _)| other == key).map(|(_, node)| node)
            }
            (Segment::Index(index), Value::List(items)) => items.get(*index),
            _ => None,
        })
    }

    /// Removes the item of a list that this path ends at, and returns whether there was one.
    pub(crate) fn remove_item(&self, root: &mut Node) -> bool {
        let Some((&Segment::Index(index), above)) = self.0.split_last() else { return false };
        let list = above.iter().try_fold(root, |node, segment| match (segment, &mut node.value) {
            (Segment::Key(key), Value::Map(entries)) => {
                entries.iter_mut().find(|(other, _)| other == key).map(|(_, node)| node)
            }
            (Segment::Index(index), Value::List(items)) => items.get_mut(*index),
            _ => None,
        });
        match list.map(|list| &mut list.value) {
            Some(Value::List(items)) if index < items.len() => {
                items.remove(index);
                true
            }
            _ => false,
        }
    }

    /// Puts `value` at this path under `root`. Missing maps are made, and a list may grow by one.
    pub(crate) fn set(&self, root: &mut Node, value: Node) -> Result<()> {
        let mut node = root;
        for segment in &self.0 {
            let location = node.location.clone();
            if let (Segment::Index(_), Value::Null) = (segment, &node.value) {
                node.value = Value::List(Vec::new());
            }
            let misfit = |problem: String| {
                Error::new(problem, "compare the path with the document").at(&value.location)
            };
            node = match (segment, &node.value) {
                (Segment::Key(key), Value::Map(_) | Value::Null) => node.entry(key, &location),
                (Segment::Key(key), Value::List(_)) => {
                    let problem = format!("there is a list where the path has the key `{key}`");
                    let fix = "name an item by its index, like `triggers[0]`";
                    return Err(Error::new(problem, fix).at(&value.location));
                }
                (Segment::Key(key), _) => {
                    return Err(misfit(format!("there is no map to hold the key `{key}`")));
                }
                (&Segment::Index(index), _) => {
                    let Value::List(items) = &mut node.value else {
                        return Err(misfit(format!("there is no list to hold item [{index}]")));
                    };
                    if index == items.len() {
                        items.push(Node::null(&location));
                    }
                    let length = items.len();
                    items.get_mut(index).ok_or_else(|| {
                        misfit(format!("there is no item [{index}] in a list of {length}"))
                    })?
                }
            };
        }
        *node = value;
        Ok(())
    }
}

fn segments(text: &str) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    let mut rest = text;
    while !rest.is_empty() || segments.is_empty() {
        if let Some(bracketed) = rest.strip_prefix('[') {
            let (inside, tail) = bracketed.split_once(']')?;
            let key = || Segment::Key(inside.trim_matches(['"', '\'']).to_owned());
            segments.push(inside.parse().map_or_else(|_| key(), Segment::Index));
            rest = tail;
        } else {
            let dotted = if segments.is_empty() { rest } else { rest.strip_prefix('.')? };
            let (key, tail) = dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len()));
            segments.push(Segment::Key(Some(key).filter(|key| !key.is_empty())?.to_owned()));
            rest = tail;
        }
    }
    Some(segments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_with_dots_go_in_brackets() {
        let key = |key: &str| Segment::Key(key.to_owned());
        assert_eq!(
            segments("a[0].b[\"x.y/z\"][k.l]").unwrap(),
            [key("a"), Segment::Index(0), key("b"), key("x.y/z"), key("k.l")]
        );
    }

    #[test]
    fn broken_paths_are_refused() {
        for text in ["", ".a", "a.", "a..b", "a[0", "a[0]b"] {
            assert_eq!(segments(text), None, "{text}");
        }
    }
}
