//! The numbers of a scenario that no manifest gives, each with how well it is known.

pub(super) mod capacity;
pub(super) mod latency;
pub(super) mod saturation;
pub(super) mod startup;
pub(super) mod usage;

use serde::Serialize;

use crate::diagnostic::significant;
use crate::document::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum Basis {
    Measured,
    /// The recording shows only that the real number is at least this.
    Bound,
    Assumed,
}

/// How a number is known.
#[derive(Clone)]
pub(super) struct Mark {
    pub(super) basis: Basis,
    pub(super) how: String,
}

#[derive(Clone)]
pub(super) struct Marked<T> {
    pub(super) value: T,
    pub(super) mark: Mark,
}

impl Basis {
    pub(super) fn mark<T>(self, value: T, how: impl Into<String>) -> Marked<T> {
        Marked { value, mark: Mark { basis: self, how: how.into() } }
    }
}

impl<T> Marked<T> {
    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> Marked<U> {
        Marked { value: change(self.value), mark: self.mark }
    }
}

/// A number with no more digits than a measurement has.
pub(super) fn number(value: f64) -> Node {
    Node::plain(significant(value))
}
