//! Building a tree in code. Its nodes have no location until [`Node::locate_in`] gives them one.

use std::fmt::Display;
use std::sync::LazyLock;

use super::node::{Node, ScalarKind, Value};
use crate::base::{Span, Time};
use crate::diagnostic::{Location, Text};

static NOWHERE: LazyLock<Location> =
    LazyLock::new(|| Location::new(&Text::argument(String::new(), String::new()), 0));

/// A map with its keys in the order given. A key whose value is `None` is left out.
macro_rules! map {
    ($($key:ident: $value:expr),* $(,)?) => {
        $crate::document::yaml::Node::map([$((stringify!($key), $value.into())),*])
    };
}
pub(crate) use map;

impl Node {
    /// A map of the entries that are not null.
    pub(crate) fn map(entries: impl IntoIterator<Item = (impl ToString, Self)>) -> Self {
        let present = entries.into_iter().filter(|(_, node)| !node.is_null());
        Value::Map(present.map(|(key, node)| (key.to_string(), node)).collect()).into()
    }

    pub(crate) fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Value::List(items.into_iter().map(Into::into).collect()).into()
    }

    /// A scalar that is written without quotes, so it must not hold text from the user.
    pub(crate) fn plain(spelling: impl Display) -> Self {
        Value::Scalar(spelling.to_string(), ScalarKind::Plain).into()
    }

    /// This list or map, or `None` if it holds nothing.
    pub(crate) fn non_empty(self) -> Option<Self> {
        (self.descendants().len() > 1).then_some(self)
    }
}

macro_rules! nodes_from {
    ($($source:ty),+ => $convert:expr) => {$(
        impl From<$source> for Node {
            fn from(source: $source) -> Self {
                $convert(source)
            }
        }
    )+};
}

nodes_from!(Value => |value| Node { value, location: NOWHERE.clone() });
nodes_from!(u32, f64, Span, Time => Node::plain);
nodes_from!(&str, &String, String => |text| {
    Value::Scalar(ToString::to_string(&text), ScalarKind::Text).into()
});

impl<T: Into<Self>> From<Option<T>> for Node {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| Value::Null.into(), Into::into)
    }
}
