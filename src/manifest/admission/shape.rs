//! The types of fields and the keys that they require: `shapes.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Review, is_text};
use crate::diagnostic::Result;
use crate::document::Field;
use crate::document::yaml::ScalarKind;
use crate::manifest::placeholder;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Shapes {
    pub(super) metadata: Shape,
    pub(super) hpa_status: Shape,
    pub(super) metric_selector: Shape,
    pub(super) job: Shape,
}

pub(super) static SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("shapes.yaml")).expect("the shapes are well formed")
});

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Shape {
    Scalar(Scalar),
    List([Box<Shape>; 1]),
    /// A key that ends in `!` is required, and `*` is every key. Any other key passes.
    Map(BTreeMap<String, Shape>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Scalar {
    Text,
    Boolean,
    Int32,
    Int64,
    /// A whole number or a name.
    Port,
    /// A whole number or a string, since a resource's schema can't say "any number".
    Quantity,
}

impl<'a> Review<'a, '_> {
    /// Holds each field that is written at `path` to a shape.
    pub(super) fn each_fits(&mut self, path: &str, shape: &Shape) {
        self.fields_at(path).iter().for_each(|field| self.fits(field, shape));
    }

    fn fits(&mut self, field: &Field<'a>, shape: &Shape) {
        match shape {
            _ if placeholder::is_in(field) => {}
            Shape::Scalar(scalar) => drop(self.note(scalar.check(field))),
            Shape::List([shape]) => {
                let items = self.note(field.items()).unwrap_or_default();
                items.iter().for_each(|item| self.fits(item, shape));
            }
            // A null is dropped from a map, but not from a list.
            Shape::Map(_) if !field.is_present() => {
                self.refuse(field.expected("a map", "remove the empty item"));
            }
            Shape::Map(keys) => self.fits_map(field, keys),
        }
    }

    fn fits_map(&mut self, field: &Field<'a>, keys: &BTreeMap<String, Shape>) {
        let Some(entries) = self.note(field.entries()) else { return };
        for (key, value) in entries.iter().filter(|(_, value)| value.is_present()) {
            let shape = keys.iter().find(|(it, _)| *it == "*" || it.trim_end_matches('!') == *key);
            shape.into_iter().for_each(|(_, shape)| self.fits(value, shape));
        }
        let required = keys.keys().filter_map(|key| field.get(key.strip_suffix('!')?).ok());
        for missing in required.filter(|value| !value.is_present()) {
            self.refuse(missing.refuse("the API server requires it", "add it"));
        }
    }
}

impl Scalar {
    pub(super) fn check(self, field: &Field) -> Result<()> {
        match (self, field.scalar()) {
            (Self::Text, _) => is_text(field),
            (Self::Boolean, _) => field.api_boolean().map(drop),
            (Self::Int32, _) => field.api_int32().map(drop),
            (Self::Int64, _) | (Self::Port, Some((_, ScalarKind::Number(_)))) => {
                field.api_integer(i64::MIN..=i64::MAX).map(drop)
            }
            (Self::Port, _) => is_text(field),
            (Self::Quantity, Some((text, ScalarKind::Number(number)))) if number.fract() != 0.0 => {
                let problem = "KEDA's schema takes only a whole number or a string here";
                Err(field.refuse(problem, format!("quote it: \"{text}\"")))
            }
            (Self::Quantity, Some((_, ScalarKind::Number(_)))) => Ok(()),
            (Self::Quantity, _) => field.check_quantity(),
        }
    }
}
