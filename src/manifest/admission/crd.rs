//! What the schemas of KEDA's resources (`config/crd/bases`) and its operator ask of the fields
//! that a simulation does not read, or reads more freely.

use super::shape::{SHAPES, Scalar};
use super::{Review, is_text};
use crate::control::keda::Version;
use crate::diagnostic::Result;
use crate::document::Field;
use crate::manifest::Class;
use crate::manifest::object::is_dns_subdomain;
use crate::manifest::versions::refused_since;
use Rule::{Boolean, Count, Integer, OneOf, Quantity, Since, Text};

enum Rule {
    Text,
    Boolean,
    Integer,
    Count,
    Quantity,
    OneOf(&'static [&'static str]),
    /// A rule that came with this release of KEDA 2.
    Since(u8, &'static Rule),
}

type Rules = &'static [(&'static str, Rule)];

const AUTHENTICATIONS: [&str; 2] = ["TriggerAuthentication", "ClusterTriggerAuthentication"];

const TRIGGER: Rules = &[
    ("authenticationRef.kind", Text),
    ("authenticationRef.kind", Since(20, &OneOf(&AUTHENTICATIONS))),
];

const SCALED_OBJECT: Rules = &[
    ("scaleTargetRef.apiVersion", Text),
    ("scaleTargetRef.envSourceContainerName", Text),
    ("triggers.*.metricType", Text),
    ("advanced.restoreToOriginalReplicaCount", Boolean),
    ("advanced.horizontalPodAutoscalerConfig.behavior.scaleUp.tolerance", Quantity),
    ("advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.tolerance", Quantity),
    ("advanced.scalingModifiers.activationTarget", Text),
    ("advanced.scalingModifiers.metricType", Text),
    ("advanced.scalingModifiers.metricType", Since(17, &OneOf(&["AverageValue", "Value"]))),
];

const SCALED_JOB: Rules = &[
    ("envSourceContainerName", Text),
    ("successfulJobsHistoryLimit", Integer),
    ("successfulJobsHistoryLimit", Since(20, &Count)),
    ("failedJobsHistoryLimit", Integer),
    ("failedJobsHistoryLimit", Since(20, &Count)),
    ("rolloutStrategy", Text),
    ("rolloutStrategy", Since(20, &OneOf(&["gradual", "immediate"]))),
    ("rollout.strategy", Text),
    ("rollout.strategy", Since(20, &OneOf(&["gradual", "immediate"]))),
    ("rollout.propagationPolicy", Text),
    ("rollout.propagationPolicy", Since(20, &OneOf(&["foreground", "background"]))),
    ("scalingStrategy.customScalingQueueLengthDeduction", Integer),
    ("scalingStrategy.customScalingRunningJobPercentage", Text),
];

pub(super) fn review(review: &mut Review, class: Class, version: Version) {
    apply(review, "spec.triggers.*.", TRIGGER, version);
    if class == Class::ScaledJob {
        apply(review, "spec.", SCALED_JOB, version);
        review.each_fits("spec.jobTargetRef", &SHAPES.job);
        return;
    }
    apply(review, "spec.", SCALED_OBJECT, version);
    review.each("spec.advanced.horizontalPodAutoscalerConfig.name", names_an_hpa);
    review.each("spec.advanced.scalingModifiers", has_bare_numbers);
}

fn apply(review: &mut Review, above: &str, rules: Rules, version: Version) {
    for (path, rule) in rules {
        review.each(&format!("{above}{path}"), |field| rule.check(field, version));
    }
}

impl Rule {
    fn check(&self, field: &Field, version: Version) -> Result<()> {
        match self {
            Text => is_text(field),
            Boolean => Scalar::Boolean.check(field),
            Integer => Scalar::Int32.check(field),
            Quantity => Scalar::Quantity.check(field),
            // A value of the wrong type is another rule's to report.
            Count if Integer.check(field, version).is_err() => Ok(()),
            OneOf(_) if is_text(field).is_err() => Ok(()),
            Count => field.api_count(0).map(drop),
            OneOf(names) => field.choice(&names.iter().map(|name| (*name, ())).collect::<Vec<_>>()),
            Since(minor, _) if version < Version(*minor) => Ok(()),
            Since(minor, rule) => {
                rule.check(field, version).map_err(|error| refused_since(error, Version(*minor)))
            }
        }
    }
}

fn names_an_hpa(field: &Field) -> Result<()> {
    let name = field.api_string()?;
    if name.is_empty() || is_dns_subdomain(name) {
        return Ok(());
    }
    Err(field.refuse("no HPA can have such a name", "use lower-case letters, digits and `-`"))
}

/// Refuses spaces around a formula's targets. Unlike a trigger's settings, these numbers are not
/// trimmed before they are parsed.
fn has_bare_numbers(modifiers: &Field) -> Result<()> {
    let padded = |key| -> Result<()> {
        let field = modifiers.get(key)?;
        match field.scalar() {
            Some((text, _)) if text != text.trim() => {
                Err(field.refuse("KEDA can't read a number with spaces around it", "remove them"))
            }
            _ => Ok(()),
        }
    };
    if modifiers.text_at("target").is_none() {
        return Ok(());
    }
    padded("target")?;
    padded("activationTarget").map_err(|error| error.though_stored())
}
