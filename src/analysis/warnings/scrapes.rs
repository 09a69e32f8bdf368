//! A scale-down on a rate that reads too low, because scrapes were lost.

use super::{Context, paths};
use crate::analysis::metric_reading::{MetricReading, Status};
use crate::base::{Span, Time};
use crate::control::hpa::Decision;
use crate::diagnostic::{Fix, NewValue, WarningKind, fixes, percent};
use crate::model::scrape::{Gap, Loss};
use crate::plan::GaugeOrigin;
use crate::sim::Step;

const MINUTE: Span = Span::from_seconds(60);
/// The longest stabilization window that the API server takes.
const LONGEST_WINDOW: Span = Span::from_seconds(3_600);

pub(super) fn sync(
    context: &mut Context,
    step: &Step,
    Decision { from, to, .. }: Decision,
    readings: &[MetricReading],
) {
    if to >= from {
        return;
    }
    let (now, plan) = (context.now, context.plan);
    for reading in readings.iter().filter(|it| matches!(it.status, Status::Read | Status::Empty)) {
        let gauge = &plan.gauges[reading.gauge];
        let Some(gap @ Gap { share_of_rate: Some(share @ ..1.0), .. }) =
            reading.gap(plan, step, now)
        else {
            continue;
        };
        // A reading that would have asked for no more had it been whole did not take the pods away.
        let is_harmless = reading.judged.is_some_and(|(_, proposal)| {
            share > 0.0 && f64::from(proposal.replicas) / share <= f64::from(to)
        });
        let (GaugeOrigin::Source(source), false) = (gauge.measures, is_harmless) else { continue };
        context.warn(WarningKind::RateReadsLow, &gauge.location, |name| {
            let read = match share {
                0.0 => "was empty".to_owned(),
                _ => format!("read {} of the truth", percent(share)),
            };
            let message = format!("At {now:#}, {name} went from {from} to {to} while the rate `{}` {read}, since scrapes were lost from {:#}. A rate needs two scrapes, and is too low until its window has filled again.", gauge.label, gap.from);
            (message, fix(step, gap, plan.sources[source].reaction_time()))
        });
    }
}

/// The fix that keeps the pods through a gap. `refill` is the time that the rate takes to be right
/// again once the scrapes are back.
fn fix(step: &Step, gap: Gap, refill: Span) -> Fix {
    // A fallback keeps the HPA's window filled while the queries fail.
    let is_down = gap.loss == Loss::Skipped;
    let fallback = match step.generation.keda().map(|object| &object.spec) {
        Some(spec) if is_down && spec.fallback.is_none() => {
            fixes::add_fallback(spec.version.has_fallback_behaviors())
        }
        _ => Fix::default(),
    };
    let (path, words) = (
        ".scaleDown.stabilizationWindowSeconds",
        "make `scaleDown.stabilizationWindowSeconds` outlast the lost scrapes and the rate's window",
    );
    // The scrapes of a source that is still answering may stay away for any time.
    let outlasting = Time::after(gap.to - gap.from + refill + MINUTE).rounded_up_to(MINUTE);
    let window = match is_down {
        true => outlasting.seconds().min(LONGEST_WINDOW.seconds()).into(),
        false => NewValue::Higher,
    };
    fallback.or_else(paths::edit_behavior(step.generation, words, path, window))
}
