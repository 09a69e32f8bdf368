//! A requirement on a node's label, as a node affinity or a NodePool states it.

use strum::{IntoStaticStr, VariantArray};

use crate::base::Named;
use crate::diagnostic::Result;
use crate::document::Field;

#[derive(Clone, Debug)]
pub(super) struct Requirement {
    pub(super) key: String,
    operator: Operator,
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
    Gte,
    Lte,
}

impl Requirement {
    pub(super) fn read(field: &Field) -> Result<Self> {
        let (operator, listed) =
            (field.get("operator")?.choice(&Operator::named())?, field.get("values")?);
        let values = listed.each(|value| value.text().map(str::to_owned))?;
        let is_one_number = matches!(&values[..], [only] if only.parse::<i64>().is_ok());
        match operator {
            Operator::In if values.is_empty() => {
                Err(listed.refuse("`In` needs at least one value", "list them"))
            }
            Operator::Gt | Operator::Lt | Operator::Gte | Operator::Lte if !is_one_number => {
                Err(listed.expected("a list of one whole number", "write it like `[\"4\"]`"))
            }
            _ => Ok(Self { key: field.get("key")?.api_name()?.to_owned(), operator, values }),
        }
    }

    /// The requirement of one entry of a `nodeSelector`.
    pub(super) fn exactly(key: &str, value: &str) -> Self {
        Self { key: key.to_owned(), operator: Operator::In, values: vec![value.to_owned()] }
    }

    pub(super) fn lists(&self, value: &str) -> bool {
        self.values.iter().any(|listed| listed == value)
    }

    pub(super) fn admits(&self, value: Option<&str>) -> bool {
        let is_listed = value.is_some_and(|value| self.lists(value));
        let order = || Some(value?.parse::<i64>().ok()?.cmp(&self.values[0].parse().ok()?));
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => order().is_some_and(|order| order.is_gt()),
            Operator::Lt => order().is_some_and(|order| order.is_lt()),
            Operator::Gte => order().is_some_and(|order| order.is_ge()),
            Operator::Lte => order().is_some_and(|order| order.is_le()),
        }
    }

    /// Whether some value of one label would meet all of these.
    pub(super) fn can_all_hold<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> bool {
        let listed = all.clone().flat_map(|it| &it.values);
        let beside = |value: &String| {
            value.parse().ok().map(|it: i64| [it.saturating_sub(1), it.saturating_add(1)])
        };
        let neighbours = listed.clone().filter_map(beside).flatten().map(|it| it.to_string());
        let mut values =
            listed.cloned().chain(neighbours).chain(["any".to_owned()]).map(Some).chain([None]);
        values.any(|value| all.clone().all(|requirement| requirement.admits(value.as_deref())))
    }
}
