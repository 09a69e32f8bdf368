//! Metrics that will not read as their author expects: no data, a wrong type of target, no request.

use super::Notes;
use super::subject::LintedAutoscaler;
use super::trigger::Trigger;
use crate::base::Milli;
use crate::control::hpa::Target;
use crate::control::keda::OnEmpty;
use crate::diagnostic::{Warning, WarningKind, counted, fixes, precise, rounded};
use crate::manifest::promql::{FromPods, Query};
use crate::manifest::{Class, Meaning, Metric, Origin, ScaleTarget};

/// Scalers of time series that have no key for an empty reply. For those that count things, an
/// empty reply really is no work.
const LENIENT: [&str; 5] =
    ["graphite", "influxdb", "openstack-metric", "prometheus", "aws-cloudwatch"];

pub(super) fn check(subject: &LintedAutoscaler, notes: &mut Notes) {
    // A formula has a target of its own, and a ScaledJob has no types of target.
    let has_own_targets =
        !subject.autoscaler.has_formula() && subject.object.class != Class::ScaledJob;
    for trigger in &subject.triggers {
        check_empty_reply(subject, trigger, notes);
        check_default(subject, trigger, notes);
        if has_own_targets && !trigger.backend.lists_metrics {
            let query = trigger.query.as_ref().map(|(query, _)| query);
            check_type(subject, subject.metric(trigger), query, notes);
        }
    }
    for metric in &subject.autoscaler.metrics {
        match metric.origin {
            Origin::Total => check_type(subject, metric, None, notes),
            Origin::Usage { .. } => check_request(subject, metric, notes),
            Origin::PerPod | Origin::Trigger { .. } => {}
        }
    }
}

fn check_empty_reply(subject: &LintedAutoscaler, trigger: &Trigger, notes: &mut Notes) {
    let metric = subject.metric(trigger);
    let (Origin::Trigger { strict_setting, .. }, OnEmpty::Value(value)) =
        (&metric.origin, trigger.backend.on_empty)
    else {
        return;
    };
    // A stand-in that is worth several pods was chosen with an outage in mind.
    let is_low = value <= metric.target.amount().as_f64();
    // A query with `or vector(0)` has an answer whatever is missing.
    let has_default = match &trigger.query {
        Some((query, _)) => !query.can_be_empty(),
        None => trigger.setting("query").is_some_and(|query| query.contains("vector(")),
    };
    if !is_low || has_default || (strict_setting.is_none() && !LENIENT.contains(&trigger.kind)) {
        return;
    }
    let outcome = outcome_of_a_low_value(subject, trigger, value);
    let message = format!(
        "`{}` takes a reply with no data for a healthy {}. If the series goes missing, {outcome}.",
        metric.label(),
        rounded(value)
    );
    let is_job = subject.object.class == Class::ScaledJob;
    let idle = subject.autoscaler.keda.as_ref().and_then(|keda| keda.idle);
    let is_usual = trigger
        .query
        .as_ref()
        .is_some_and(|(query, _)| query.is_empty_when_healthy(subject.object, &subject.autoscaler));
    let fix = is_usual
        .then(fixes::alert_on_missing_data)
        .or_else(|| fixes::fail_on_empty_reply(&metric.settings.paths, strict_setting.as_deref()))
        .unwrap_or_else(|| fixes::outlast_empty_reply(!is_job).without_idle(idle));
    // There is nothing to act on if no key changes it, or if the author chose that key's value.
    let key = strict_setting.as_ref().and_then(|setting| Some(setting.split_once('=')?.0));
    let is_settled = key.is_none_or(|key| trigger.setting(key).is_some());
    // CPU or memory then still holds the count, unless KEDA itself takes it to zero.
    let keda = subject.autoscaler.keda.as_ref();
    let is_backed = keda.is_some_and(|keda| keda.has_resource_trigger) && !subject.goes_idle();
    let warning = Warning::new(WarningKind::EmptyReadsAsZero, &metric.location, message, fix);
    notes.0.push(warning.note_if(is_usual || is_settled || is_backed));
}

/// Checks that the query lets a reply be empty, if the trigger is set to fail on one.
fn check_default(subject: &LintedAutoscaler, trigger: &Trigger, notes: &mut Notes) {
    let (metric, Some((query, field))) = (subject.metric(trigger), &trigger.query) else { return };
    let is_low = |value: &f64| *value <= metric.target.amount().as_f64();
    if let (Some(value), OnEmpty::Error) =
        (query.default().filter(is_low), trigger.backend.on_empty)
    {
        let message = format!(
            "The query of `{}` answers {} when it has no data, so `ignoreNullValues: \"false\"` has no effect. If the series goes missing, {}.",
            metric.label(),
            rounded(value),
            outcome_of_a_low_value(subject, trigger, value)
        );
        let fix = query.let_reply_be_empty(field, subject.object, &subject.autoscaler);
        notes.warn(WarningKind::DefaultHidesNoData, field.location(), message, fix);
    }
}

fn outcome_of_a_low_value(subject: &LintedAutoscaler, trigger: &Trigger, value: f64) -> String {
    // A formula has an activation value of its own.
    let is_active =
        trigger.backend.activation.is_met_by(value) && !subject.autoscaler.has_formula();
    match subject.object.class {
        Class::ScaledJob if is_active => {
            "too few jobs start, and nothing shows an error".to_owned()
        }
        Class::ScaledJob => "no jobs start, and nothing shows an error".to_owned(),
        _ if subject.reaches_zero() && !is_active => {
            "the count can fall to zero, and no fallback starts".to_owned()
        }
        _ => format!("the count can fall to {}, and no fallback starts", subject.autoscaler.min),
    }
}

fn check_type(
    subject: &LintedAutoscaler,
    metric: &Metric,
    query: Option<&Query>,
    notes: &mut Notes,
) {
    let (label, max, amount) =
        (metric.label(), subject.autoscaler.max, metric.target.amount().as_f64());
    let paths = &metric.settings.paths;
    let target = precise(amount);
    match (metric.target, Meaning::of(metric, subject.object)) {
        _ if subject.autoscaler.min == max => {}
        (Target::Value(_), Some(Meaning::Total)) => {
            let message = format!(
                "`{label}` looks like a total, and has a Value target of {target}. While it reads {}, every sync doubles the ready pods, up to the maximum of {max}.",
                precise(2.0 * amount)
            );
            let fix = fixes::average_the_total(paths, None);
            notes.warn(WarningKind::ValueTargetCompounds, &metric.location, message, fix);
        }
        (Target::AverageValue(_), Some(Meaning::Level)) => {
            let workload = ScaleTarget::read(subject.object).ok().map(|target| target.name.name);

            let mean = query.and_then(|query| query.mean_per_pod(workload.as_deref()));
            let divides = match mean {
                Some(FromPods::Surely) => {
                    "is a mean for each pod, and its AverageValue target divides it by the pods again"
                }
                Some(FromPods::Likely) => {
                    "may be a mean for each pod, which its AverageValue target divides by the pods again"
                }
                None => {
                    "looks like a latency, a ratio or an average, and its AverageValue target divides it by the pods"
                }
            };
            let message = format!(
                "`{label}` {divides}. With {}, it must reach {} to count as {target}.",
                counted(max, "pod"),
                precise(amount * f64::from(max))
            );
            let is_guess = mean == Some(FromPods::Likely);
            let fix = match is_guess {
                // A Value target on what is really a total would compound, so a guess gets no edit.
                true => {
                    "if the divisor counts this workload's pods, take it out of the query".into()
                }
                false => fixes::other_type(paths, "")
                    .or_else("scale on a total such as the rate of requests"),
            };
            let warning =
                Warning::new(WarningKind::AverageTargetDivides, &metric.location, message, fix);
            notes.0.push(warning.note_if(is_guess));
        }
        _ => {}
    }
}

fn check_request(subject: &LintedAutoscaler, metric: &Metric, notes: &mut Notes) {
    let (Origin::Usage { resource, container }, Some((object, workload))) =
        (&metric.origin, &subject.workload)
    else {
        return;
    };
    let lacking = match workload.request(*resource, container.as_deref()) {
        _ if workload.containers.is_empty() => return,
        Ok(request) if request > Milli::ZERO => return,
        Ok(_) => object.title(),
        Err(lacking) => lacking,
    };
    let fix = |resource, container: Option<&str>| {
        let otherwise = "silence this if a LimitRange or an injector adds one";
        workload.add_requests(resource, container).or_else(otherwise)
    };
    notes.0.extend(subject.autoscaler.missing_request(metric, workload, &lacking, fix));
}
