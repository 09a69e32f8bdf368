//! A fallback that has started, and takes pods away or does not get the count that it asks for.

use super::Context;
use crate::analysis::metric_reading::{MetricReading, Status};
use crate::control::hpa::{self, Target};
use crate::control::keda::{self, Spec};
use crate::diagnostic::{Fix, Location, NewValue, Severity, WarningKind, fixes};
use crate::sim::Step;

#[derive(Default)]
pub(super) struct Detector {
    /// Whether the count is above the fallback only because the HPA added up the faked triggers.
    is_inflated: bool,
}

impl Detector {
    pub(super) fn poll(
        &self,
        context: &mut Context,
        decision: keda::Decision,
        spec: &Spec,
        location: &Location,
    ) {
        let keda::Decision { from, to, reason, .. } = decision;
        if reason == keda::Reason::FallbackAtOnce && to < from && !self.is_inflated {
            shrinking(context, spec, location, (from, to), None);
        }
    }

    pub(super) fn sync(
        &mut self,
        context: &mut Context,
        step: &Step,
        decision: hpa::Decision,
        readings: &[MetricReading],
        location: &Location,
    ) {
        let is_faked = |reading: &MetricReading| matches!(reading.status, Status::Faked { .. });
        let was_inflated = std::mem::take(&mut self.is_inflated);
        let Some(object) = step.generation.keda().filter(|_| readings.iter().any(is_faked)) else {
            return;
        };
        let Some(winner) = super::winner(step, decision, readings) else { return };
        let (spec, hpa::Decision { from, to, .. }) = (&object.spec, decision);
        // Without the faked value, the failure would have held the count, whichever metric wins.
        if to < from && spec.fallback.is_some_and(|fallback| fallback.can_shrink(from)) {
            let floor = (!is_faked(&winner)).then_some(&context.plan.gauges[winner.gauge].label);
            shrinking(context, spec, location, (from, to), floor);
        }
        if let (Status::Faked { replicas }, Some((target, _))) = (winner.status, winner.judged) {
            self.is_inflated = spec.fallback_adds_triggers()
                && (was_inflated || from <= replicas)
                && to >= replicas;
            missing(context, step, decision, (replicas, target), location);
        }
    }
}

/// Warns if the HPA has come to rest at another count than the fallback `asked` for.
fn missing(
    context: &mut Context,
    step: &Step,
    decision: hpa::Decision,
    (asked, target): (u32, Target),
    location: &Location,
) {
    use hpa::Reason::{Maximum, Metrics, Minimum, Tolerance};
    let (Some(object), Some(wanted)) = (step.generation.keda(), decision.wanted) else { return };
    let is_at_rest = matches!(decision.reason, Tolerance | Maximum | Minimum | Metrics)
        && step.replicas.pods == step.replicas.ready
        && wanted.stabilized == wanted.replicas;
    if decision.to == asked || !is_at_rest {
        return;
    }
    let (now, to, spec) = (context.now, decision.to, &object.spec);
    let (version, hpa::Spec { min, max, .. }) = (spec.version, step.generation.hpa());
    let is_out_of_bounds = !(min..=max).contains(&&asked);
    let is_summed = spec.fallback_adds_triggers() && wanted.replicas != asked;
    let is_cut = version.cuts_fallback_target(target);
    let is_slight = !is_out_of_bounds && !is_cut && (!is_summed || decision.reason == Tolerance);
    let severity = if is_slight { Severity::Note } else { Severity::Warning };
    context.warn_as(severity, WarningKind::FallbackMissesCount, location, |name| {
        let (cause, fix): (String, Fix) = if is_slight {
            let cause = match decision.reason {
                Tolerance => "the faked metric is within the HPA's tolerance",
                _ => "the faked metric is rounded",
            };
            let words = "choose another `fallback.replicas` if the exact count matters";
            (cause.to_owned(), Fix::edit(words, fixes::FALLBACK_REPLICAS, NewValue::Higher).relieving())
        } else if is_out_of_bounds {
            let cause = "the HPA's bounds still apply".to_owned();
            (cause, fixes::fallback_within_bounds(asked, *min, *max))
        } else if is_summed {
            let cause = format!("in fallback, KEDA {version} skips the formula, and the HPA adds up the values of the triggers. Each failed poll sets {asked} again, so the count flaps between the two. Scores miss that when a poll and a sync fall on one instant, and `--shift-phases` shows it");
            (cause, fixes::fall_back_on_the_formula())
        } else {
            (format!("KEDA {version} drops the fraction of the target"), fixes::whole_target())
        };
        let message = format!("At {now:#}, the fallback of {name} asked for {asked} and got {to}: {cause}.");
        (message, fix)
    });
}

/// Warns of a fall of the count. `floor` is the working metric that ended it, if one did.
fn shrinking(
    context: &mut Context,
    spec: &Spec,
    location: &Location,
    (from, to): (u32, u32),
    floor: Option<&String>,
) {
    let now = context.now;
    context.warn(WarningKind::FallbackShrinksFleet, location, |name| {
        let mut message = format!("At {now:#}, the fallback cut {name} from {from} to {to} while its real load was unknown.");
        message.extend(floor.map(|label| format!(" Only `{label}` asked for more than the fallback.")));
        (message, fixes::keep_pods_in_fallback(spec.version.has_fallback_behaviors()))
    });
}
