//! The ConfigMap of the Cluster Autoscaler's `priority` expander.

use regex::bytes::{Regex, RegexBuilder};

use crate::diagnostic::Result;
use crate::document::{Field, yaml};
use crate::manifest::Object;

pub(super) const NAME: &str = "cluster-autoscaler-priority-expander";

/// Each priority, with one pattern for the names of its groups.
#[derive(Default)]
pub(crate) struct Priorities(Vec<(i64, Regex)>);

impl Priorities {
    pub(crate) fn read(object: &Object) -> Result<Self> {
        let file = object.root().dig(&["data", "priorities"])?;
        let mut priorities = Vec::new();
        for document in yaml::parse_embedded(file.text()?, file.location())? {
            for (key, patterns) in Field::manifest(&document).entries()? {
                let not_a_number =
                    |_| patterns.refuse("a priority must be a whole number", "write it like `10:`");
                let priority = key.parse().map_err(not_a_number)?;
                priorities
                    .extend(patterns.each(read_pattern)?.into_iter().map(|it| (priority, it)));
            }
        }
        Ok(Self(priorities))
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

fn read_pattern(field: &Field) -> Result<Regex> {
    field.parsed("a regular expression", "write it like `.*spot.*`", |text| {
        RegexBuilder::new(text).unicode(false).build().ok()
    })
}
