//! A key of the scenario, with a comment on how its value is known.

use crate::commands::import::calibrate::{Mark, Marked};
use crate::document::yaml::{Node, comment};

#[derive(Clone)]
pub(crate) struct Entry {
    /// The key, which an item of a list lacks.
    key: Option<String>,
    body: Body,
    mark: Option<Mark>,
}

#[derive(Clone)]
enum Body {
    Value(Node),
    /// A value in a comment, for the user to put in.
    Offer(Node),
    Block(Vec<Entry>),
    Comment(String),
}

/// A marked value, for the table of all of them.
pub(crate) struct Number<'a> {
    pub(crate) path: String,
    pub(crate) value: &'a Node,
    pub(crate) mark: &'a Mark,
}

impl Entry {
    pub(crate) fn plain(key: &str, value: impl Into<Node>) -> Self {
        Self::new(Some(key), Body::Value(value.into()), None)
    }

    pub(crate) fn marked(key: &str, Marked { value, mark }: Marked<impl Into<Node>>) -> Self {
        Self::new(Some(key), Body::Value(value.into()), Some(mark))
    }

    pub(crate) fn offered(key: &str, Marked { value, mark }: Marked<impl Into<Node>>) -> Self {
        Self::new(Some(key), Body::Offer(value.into()), Some(mark))
    }

    pub(crate) fn item(Marked { value, mark }: Marked<Node>) -> Self {
        Self::new(None, Body::Value(value), Some(mark))
    }

    pub(crate) fn block(key: &str, entries: Vec<Self>) -> Self {
        Self::new(Some(key), Body::Block(entries), None)
    }

    pub(crate) fn comment(text: &str) -> Self {
        Self::new(None, Body::Comment(text.to_owned()), None)
    }

    pub(crate) fn yaml(&self, depth: usize) -> String {
        let indent = "  ".repeat(depth);
        let key =
            self.key.as_ref().map_or("-".to_owned(), |key| Node::from(key).to_flow_yaml() + ":");
        let line = |value: &Node| {
            let remark = |Mark { basis, how }: &Mark| {
                format!("  {}", comment([format!("{}: {how}", <&str>::from(basis))]))
            };
            format!(
                "{key} {}{}",
                value.to_flow_yaml(),
                self.mark.as_ref().map_or("\n".to_owned(), remark)
            )
        };
        match &self.body {
            Body::Value(value) => indent + &line(value),
            Body::Offer(value) => indent + "# " + &line(value),
            Body::Comment(text) => indent + &comment([text]),
            Body::Block(entries) if entries.is_empty() => String::new(),
            Body::Block(entries) => {
                format!(
                    "{indent}{key}\n{}",
                    entries.iter().map(|it| it.yaml(depth + 1)).collect::<String>()
                )
            }
        }
    }

    /// The marked values in and under this entry, by their paths from it.
    pub(crate) fn numbers(&self) -> Vec<Number<'_>> {
        let key = self.key.as_deref().unwrap_or_default();
        match (&self.body, &self.mark) {
            (Body::Value(value) | Body::Offer(value), Some(mark)) => {
                vec![Number { path: key.to_owned(), value, mark }]
            }
            (Body::Block(entries), _) => {
                let inner = entries.iter().flat_map(Self::numbers);
                inner.map(|it| Number { path: format!("{key}.{}", it.path), ..it }).collect()
            }
            _ => Vec::new(),
        }
    }

    fn new(key: Option<&str>, body: Body, mark: Option<Mark>) -> Self {
        Self { key: key.map(str::to_owned), body, mark }
    }
}
