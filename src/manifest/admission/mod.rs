//! Reading an autoscaler of any kind, as a cluster admits it.
//!
//! The readers of each kind refuse what leaves nothing to simulate. The checks here find the rest of
//! what a cluster refuses, and give warnings, so that such an object can still be run.

mod crd;
mod hpa;
mod labels;
mod shape;

use super::versions::naming_other_versions;
use super::{Autoscaler, Class, Object, placeholder, scaled_job, scaled_object};
use crate::diagnostic::{Error, Result, Warning};
use crate::document::Field;
use crate::plan::Controllers;

impl Autoscaler {
    /// Reads a ScaledObject, a ScaledJob or an HPA.
    pub(crate) fn read(
        object: &Object,
        controllers: &Controllers,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let read = object.reading(warnings, |warnings| Self::admit(object, controllers, warnings));
        if matches!(object.class, Class::Hpa(_)) {
            return read;
        }
        read.map_err(|error| {
            naming_other_versions(error, |keda, warnings| {
                Self::admit(object, &Controllers { keda, ..*controllers }, warnings).map(drop)
            })
        })
    }

    /// Reads as [`Self::read`] does, without a search for the other versions that accept it.
    pub(crate) fn admit(
        object: &Object,
        controllers: &Controllers,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        object.warn_of_unknown_fields(warnings)?;
        let autoscaler = match object.class {
            Class::Hpa(version) => {
                super::hpa::read(&object.root(), version, controllers, warnings)?
            }
            Class::ScaledJob => scaled_job::read(object, controllers.keda, warnings)?,
            _ => scaled_object::read(object, controllers, warnings)?,
        };
        // A copy lacks fields that a cluster requires, and is never applied.
        if !object.is_copy() {
            let mut review = Review { root: object.root().untracked(), warnings };
            labels::review(&mut review);
            match object.class {
                Class::Hpa(version) => hpa::review(&mut review, version, controllers.kubernetes),
                class => crd::review(&mut review, class, controllers.keda),
            }
        }
        Ok(autoscaler)
    }
}

/// One object under review, and the findings so far.
struct Review<'a, 'w> {
    root: Field<'a>,
    warnings: &'w mut Vec<Warning>,
}

impl<'a> Review<'a, '_> {
    fn each(&mut self, path: &str, check: impl Fn(&Field<'a>) -> Result<()>) {
        for field in self.fields_at(path) {
            self.note(check(&field));
        }
    }

    /// The fields that are written at `path`, in which `*` is every item or entry.
    fn fields_at(&mut self, path: &str) -> Vec<Field<'a>> {
        let mut fields = vec![self.root.clone()];
        for step in path.split('.') {
            let below = |field: &Field<'a>| -> Result<Vec<_>> {
                let values = match step {
                    "*" if field.is_map() => {
                        field.entries()?.into_iter().map(|(_, it)| it).collect()
                    }
                    // A null is dropped from a map, but not from a list.
                    "*" => return field.items(),
                    key => vec![field.get(key)?],
                };
                Ok(values.into_iter().filter(Field::is_present).collect())
            };
            fields = fields.iter().filter_map(|field| self.note(below(field))).flatten().collect();
        }
        // Nothing is known of what will stand in a placeholder's place.
        fields.retain(|field| !placeholder::is_in(field));
        fields
    }

    fn note<T>(&mut self, checked: Result<T>) -> Option<T> {
        checked.map_err(|error| self.refuse(error)).ok()
    }

    fn refuse(&mut self, error: Error) {
        self.warnings.push(error.into_finding(self.root.location()));
    }
}

fn is_text(field: &Field) -> Result<()> {
    field.api_string().map(drop)
}
