//! The workload that an autoscaler scales.

use super::object::{Class, Object};
use crate::diagnostic::{Location, Result, Warning, WarningKind};
use crate::document::{Field, Name};

/// An autoscaler's `spec.scaleTargetRef`. A ScaledJob is its own target.
pub(crate) struct ScaleTarget {
    pub(crate) kind: String,
    pub(crate) name: Name,
    pub(crate) location: Location,
}

impl ScaleTarget {
    pub(crate) fn read(object: &Object) -> Result<Self> {
        if object.class == Class::ScaledJob {
            let (kind, name) = (object.kind.clone(), object.name.clone());
            return Ok(Self { kind, name, location: object.node.location.clone() });
        }
        let reference = object.root().dig(&["spec", "scaleTargetRef"])?;
        let name = reference.get("name")?.api_name()?.to_owned();
        let field = reference.get("kind")?;
        let kind = match reference.optional("kind", Field::api_string)? {
            None | Some("") if object.class == Class::ScaledObject => "Deployment",
            _ => field.api_name()?,
        };
        let unscalable = ["Job", "CronJob", "DaemonSet", "Pod"];
        if unscalable.iter().any(|other| other.eq_ignore_ascii_case(kind)) {
            let fix = "target a Deployment, a StatefulSet or a kind like them";
            let error = field.refuse("that kind has no `scale` subresource", fix);
            // KEDA's operator looks at the target, and the API server does not.
            return Err(if object.class == Class::ScaledObject {
                error
            } else {
                error.though_stored()
            });
        }
        let name = Name { name, namespace: object.name.namespace.clone() };
        Ok(Self { kind: kind.to_owned(), name, location: reference.location().clone() })
    }

    /// The target of each autoscaler among `objects`, apart from those that can't be read.
    pub(crate) fn all_in(objects: &[Object]) -> Vec<Self> {
        objects.iter().filter(|object| object.is_autoscaler()).flat_map(Self::read).collect()
    }

    pub(crate) fn may_mean(&self, object: &Object) -> bool {
        self.kind.eq_ignore_ascii_case(&object.kind) && self.name.may_mean(&object.name)
    }
}

pub(crate) fn shared_target(first: &Object, second: &Object, target: &str) -> Warning {
    let message = format!(
        "{} and {} both target {target}. HPAs that select the same pods stop scaling, and KEDA's admission webhook refuses a second owner.",
        first.title(),
        second.title()
    );
    let fix = "keep one, and give it all the metrics";
    let warning = Warning::new(WarningKind::TwoAutoscalers, &second.node.location, message, fix);
    Warning { object: Some(second.address()), ..warning }
}
