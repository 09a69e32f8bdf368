//! The HPA of a ScaledObject, which KEDA either makes or takes over.

use std::collections::BTreeMap;

use super::{Class, Object, ScaleTarget, webhook};
use crate::diagnostic::{Fix, Warning};
use crate::document::{Directory, Name};

const TRANSFER: &str = "scaledobject.keda.sh/transfer-hpa-ownership";
const HPA_NAME: [&str; 4] = ["spec", "advanced", "horizontalPodAutoscalerConfig", "name"];

impl Object {
    pub(crate) fn is_made_by_keda(&self) -> bool {
        matches!(self.class, Class::Hpa(_))
            && self.owners.iter().any(|owner| owner.starts_with("ScaledObject/"))
    }

    /// Whether KEDA made this HPA for one of `others`, which is then the one that counts.
    pub(crate) fn is_hpa_of<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> bool {
        let is_maker = |other: &Self| {
            other.class == Class::ScaledObject
                && self.name.may_be_beside(&other.name)
                && self.owners.contains(&other.title())
        };
        self.is_made_by_keda() && others.into_iter().any(is_maker)
    }

    /// The index of each HPA that a ScaledObject stands for, with that ScaledObject: one that KEDA
    /// made, which an export also holds, or one that KEDA takes over.
    pub(crate) fn hpas_of_keda(objects: &[Self]) -> BTreeMap<usize, &Self> {
        let scaled = || objects.iter().filter(|object| object.class == Class::ScaledObject);
        let by_name = Directory::new("object", scaled().map(|each| (each.name.clone(), each)));
        let by_hpa =
            Directory::new("HPA", scaled().filter_map(|each| Some((each.hpa_name()?, each))));
        let scaled_object = |hpa: &Self| {
            let maker = hpa.owners_among(&by_name).into_iter().find(|each| hpa.is_hpa_of([*each]));
            maker.or_else(|| by_hpa.namesakes_beside(&hpa.name).next())
        };
        let hpas = objects.iter().enumerate().filter(|(_, it)| matches!(it.class, Class::Hpa(_)));
        hpas.filter_map(|(index, hpa)| Some((index, scaled_object(hpa)?))).collect()
    }

    /// Whether this is a ScaledObject, and `hpa` has the name of its HPA.
    pub(crate) fn takes_over(&self, hpa: &Self) -> bool {
        matches!(hpa.class, Class::Hpa(_))
            && self.hpa_name().is_some_and(|name| name.may_mean(&hpa.name))
    }

    /// The name of a ScaledObject's HPA. KEDA takes over and rewrites one that already has it
    /// (`ensureHPAForScaledObjectExists`).
    pub(crate) fn hpa_name(&self) -> Option<Name> {
        (self.class == Class::ScaledObject).then(|| {
            let name = self.text_in(&HPA_NAME).map(str::to_owned);
            let name = name.unwrap_or_else(|| format!("keda-hpa-{}", self.name.name));
            Name { name, namespace: self.name.namespace.clone() }
        })
    }

    /// The warning for this ScaledObject if it takes over `hpa` without saying so (`verifyHpas`).
    pub(crate) fn unannounced_takeover(&self, hpa: &Self) -> Option<Warning> {
        if !self.takes_over(hpa) {
            return None;
        }
        let is_announced = self.text_in(&["metadata", "annotations", TRANSFER]) == Some("true")
            && self.text_in(&HPA_NAME).is_some();
        let is_waived = hpa.owners.contains(&self.title())
            || hpa.text_in(&["metadata", "annotations", "validations.keda.sh/hpa-ownership"])
                == Some("false");
        let (ours, theirs) = (ScaleTarget::read(self).ok()?, ScaleTarget::read(hpa).ok()?);
        (!is_announced && !is_waived && ours.name.may_mean(&theirs.name)).then(|| {
            let because = format!("it takes over {} without saying so", hpa.title());
            let words = format!("annotate it with `{TRANSFER}: \"true\"`, and name the HPA");
            let fix =
                Fix::edit(words, format!("metadata.annotations[\"{TRANSFER}\"]").as_str(), "true")
                    .and(&HPA_NAME.join("."), hpa.name.name.as_str());
            Warning {
                object: Some(self.address()),
                ..webhook::refusal(&self.node.location, &because, fix)
            }
        })
    }

    fn text_in(&self, keys: &[&str]) -> Option<&str> {
        Some(self.root().dig(keys).ok()?.scalar()?.0).filter(|text| !text.is_empty())
    }
}
