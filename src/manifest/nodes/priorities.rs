//! The ConfigMap of the Cluster Autoscaler's `priority` expander.

use regex::bytes::Regex;

use crate::base::limits;
use crate::diagnostic::Result;
use crate::document::Field;
use crate::document::yaml::{self, Node};
use crate::manifest::{Object, name_pattern};

pub(super) const NAME: &str = "cluster-autoscaler-priority-expander";

/// Each priority, with one pattern for the names of its groups.
#[derive(Default)]
pub(crate) struct Priorities(Vec<(i64, Regex)>);

impl Priorities {
    /// The outer error is a limit of dryscale's. With the inner one, the expander can't read it either.
    pub(crate) fn read(object: &Object) -> Result<Result<Self>> {
        let parse = |file: Field| yaml::parse_embedded(file.text()?, file.location());
        let documents = match object.root().dig(&["data", "priorities"]).and_then(parse) {
            Ok(documents) => documents,
            Err(error) => return Ok(Err(error)),
        };
        let written = match written_in(&documents) {
            Ok(written) => written,
            Err(error) => return Ok(Err(error)),
        };
        if let Some((_, _, field)) = written.get(limits::PRIORITY_PATTERNS) {
            let problem = format!("it passes the limit of {} patterns", limits::PRIORITY_PATTERNS);
            return Err(field.refuse(problem, "match several groups with one, as `.*spot.*` does"));
        }
        let mut priorities = Vec::new();
        for (priority, pattern, field) in written {
            let Some(regex) = name_pattern::compile(pattern, &field)? else {
                return Ok(Err(field.expected("a regular expression", "write it like `.*spot.*`")));
            };
            priorities.push((priority, regex));
        }
        Ok(Ok(Self(priorities)))
    }

    /// The highest priority with a pattern that matches anywhere in a group's name.
    pub(crate) fn of(&self, group: &str) -> Option<i64> {
        self.0
            .iter()
            .filter(|(_, it)| it.is_match(group.as_bytes()))
            .map(|(priority, _)| *priority)
            .max()
    }
}

/// Each pattern, with its priority and its place.
fn written_in(documents: &[Node]) -> Result<Vec<(i64, &str, Field<'_>)>> {
    let mut written = Vec::new();
    for document in documents {
        for (key, patterns) in Field::manifest(document).entries()? {
            let not_a_number =
                |_| patterns.refuse("a priority must be a whole number", "write it like `10:`");
            let priority = key.parse().map_err(not_a_number)?;
            for field in patterns.items()? {
                written.push((priority, field.text()?, field));
            }
        }
    }
    Ok(written)
}
