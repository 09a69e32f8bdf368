//! What to change after a drill, from the warnings that its fault brought.

use super::impact::Impact;
use crate::analysis::Record;
use crate::diagnostic::warning::Remedy;
use crate::diagnostic::{Warning, WarningKind};
use crate::plan::{FaultKind, FaultTarget, KedaObject, Plan};
use crate::scaffold::{Trial, has_jobs};

const STANDBY: &str = "give the controller a standby";

/// The change that one drill calls for.
pub(crate) struct Advice {
    /// The change, in a few words.
    pub(crate) change: &'static str,
    /// Whether that is a setting of these manifests which prevents the harm.
    pub(crate) is_cure: bool,
    /// The warning that has the details.
    pub(crate) warning: Option<Warning>,
}

impl Advice {
    /// The advice, or `None` if the fault did no harm, or none that anything but time would mend.
    pub(super) fn on(
        impact: &Impact,
        trial: &Trial,
        record: &Record,
        healthy: &Record,
    ) -> Option<Self> {
        if impact.is_harmless() {
            return None;
        }
        let is_new =
            |warning: &&Warning| healthy.warnings.iter().all(|old| old.kind != warning.kind);
        let from_warning = |warning: &Warning| {
            let Remedy { label: change, is_cure } = remedy(warning.kind, trial, &record.plan)?;
            let is_costly = impact.is_short() || impact.extra_nodes.is_some();
            Some(Self { change, is_cure: is_cure && is_costly, warning: Some(warning.clone()) })
        };
        let all = record.warnings.iter().filter(is_new).filter_map(from_warning);
        // Of equals, the first is the most harmful.
        all.min_by_key(|advice| !advice.is_cure).or_else(|| unwarned(impact, trial, &record.plan))
    }
}

/// The catalogue's remedy for a warning, unless this fault or these manifests are an exception.
fn remedy(kind: WarningKind, trial: &Trial, plan: &Plan) -> Option<Remedy> {
    let can_be_strict = || {
        let mut triggers = scaled_objects(plan).flat_map(|object| &object.triggers);
        triggers.any(|trigger| {
            trigger.strict_setting.is_some()
                && trigger.source.is_some_and(|source| trial.hits(&plan.sources[source].name))
        })
    };
    let relief = match kind {
        WarningKind::EmptyReadsAsZero | WarningKind::NoFallback if has_jobs(plan) => {
            "add a trigger on another source"
        }
        WarningKind::EmptyReadsAsZero if !can_be_strict() => "alert on missing data",
        WarningKind::NoFallback if bypasses_fallback(trial, plan) => return None,
        WarningKind::FallbackDidNotStart if trial.kind == FaultKind::ControllerDown => STANDBY,
        WarningKind::OrdersTwice if trial.kind != FaultKind::NoCapacity => {
            "leave room for spare nodes"
        }
        _ => return kind.remedy(),
    };
    Some(Remedy::relief(relief))
}

/// The advice for harm that raised no warning.
fn unwarned(impact: &Impact, trial: &Trial, plan: &Plan) -> Option<Advice> {
    let is_disabled = |object: &KedaObject| {
        object.spec.fallback.is_some_and(|fallback| fallback.threshold.is_none())
    };
    let has_doubled = impact.worst.is_some_and(|(ours, healthy)| ours / 2 > healthy.max(1));
    let (change, is_cure) = match (trial.kind.target(), trial.kind) {
        (FaultTarget::Source, _) if impact.fallback.is_some() && impact.is_short() => {
            ("raise fallback.replicas", false)
        }
        (FaultTarget::Source, _) if impact.fallback.is_some() => return None,
        (FaultTarget::Source, FaultKind::Spike) if has_jobs(plan) || !has_doubled => return None,
        (FaultTarget::Source, FaultKind::Spike) => ("slow the scale-up", false),
        (FaultTarget::Source, FaultKind::Error | FaultKind::Malformed | FaultKind::Timeout)
            if scaled_objects(plan).any(is_disabled) =>
        {
            ("mend the disabled fallback", true)
        }
        (FaultTarget::Source, _) => ("alert on the source", false),
        (FaultTarget::Controller, _) => (STANDBY, false),
        (FaultTarget::NodeGroup, _) if impact.is_short() => ("keep spare nodes", false),
        _ => return None,
    };
    Some(Advice { change, is_cure, warning: None })
}

fn scaled_objects(plan: &Plan) -> impl Iterator<Item = &KedaObject> {
    plan.autoscalers.values().filter_map(|autoscaler| autoscaler.generations[0].keda())
}

/// Whether the fault takes down Keystone or an external scaler, when KEDA counts no failures.
fn bypasses_fallback(trial: &Trial, plan: &Plan) -> bool {
    let mut triggers =
        scaled_objects(plan).flat_map(|object| object.spec.triggers.iter().zip(&object.triggers));
    trial.kind == FaultKind::Auth
        || triggers.any(|(spec, wired)| {
            spec.scaler.is_external()
                && wired.source.is_some_and(|source| trial.hits(&plan.sources[source].name))
        })
}
