//! The counterexample that a saved test holds. Trials take its place, since on top of it they
//! would start from a run that already fails.

use super::documents::Documents;
use crate::diagnostic::Result;
use crate::document::Field;
use crate::document::yaml::{Node, Value};

/// The key that marks a fault, a change or an expectation as part of the counterexample.
pub(crate) const MARK: &str = "counterexample";
const LISTS: [&str; 3] = ["faults", "changes", "expect"];

impl Documents {
    /// A copy without the items that are marked.
    pub(crate) fn without_counterexample(&self) -> Self {
        let mut copy = self.clone();
        let is_kept = |item: &Node| !is_marked(&Field::root(item)).unwrap_or(false);
        for key in LISTS.into_iter().filter(|key| self.scenario.has_key(key)) {
            if let Value::List(items) = &mut copy.scenario.entry(key, &self.scenario.location).value
            {
                items.retain(is_kept);
            }
        }
        copy
    }
}

pub(super) fn check_marks(scenario: &Field) -> Result<()> {
    LISTS.into_iter().try_for_each(|key| scenario.get(key)?.each(is_marked).map(drop))
}

fn is_marked(item: &Field) -> Result<bool> {
    Ok(item.optional(MARK, Field::api_boolean)?.unwrap_or(false))
}
