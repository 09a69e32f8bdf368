//! Pods that come and go because the autoscaler reacts to itself, while the load holds.

use std::ops::Range;

use super::load::Load;
use super::{Context, paths};
use crate::analysis::metric_reading::{MetricReading, Status};
use crate::base::{AutoscalerInstanceId, GaugeId, Span, Time, WorkloadId};
use crate::diagnostic::NewValue::Higher;
use crate::diagnostic::{WarningKind, fixes, spoken};
use crate::model::serving::{FlowSeries, Phase, pods_needed};
use crate::plan::{GaugeOrigin, Plan, SeriesRef};
use crate::sim::{ScaleDecision, Step};

const HOUR: Span = Span::from_seconds(3_600);
/// The number of swings within an hour that count as flapping.
const MANY_SWINGS: usize = 3;
/// The share of its peak above which a load or a count has not really fallen.
const HOLDS: f64 = 0.75;
/// The fewest surplus pods that are worth a warning.
const SURPLUS: f64 = 4.0;

#[derive(Default)]
pub(super) struct Detector {
    load: Load,
    swings: Vec<Swing>,
    /// The count that the last swing has come to, unless something else has scaled since.
    count: Option<u32>,
}

/// A rise, and the fall after it.
#[derive(Default)]
struct Swing {
    rise: Range<Time>,
    peak: u32,
    /// When the count first fell.
    turned: Option<Time>,
    /// When it fell to `HOLDS` of the peak.
    fell: Option<Time>,
    /// When it fell to half of the peak.
    halved: Option<Time>,
}

impl Detector {
    pub(super) fn step(&mut self, context: &Context, step: &Step, readings: &[MetricReading]) {
        let (plan, now, (from, to)) = (context.plan, context.now, step.decision.counts());
        if from == to || now < plan.warm || plan.workload_of(step.by).serves.is_none() {
            return;
        }
        let feeds_back = |reading: &MetricReading| {
            reading.status == Status::Read && answers_to_pods(plan, reading.gauge)
        };
        let is_feedback = match step.decision {
            ScaleDecision::Sync(decision) => {
                super::winner(step, decision, readings).as_ref().is_some_and(feeds_back)
            }
            ScaleDecision::Poll(_) | ScaleDecision::Jobs(_) => readings.iter().all(feeds_back),
        };
        let continues = self.count == Some(from);
        self.count = (is_feedback && (continues || to > from)).then_some(to);
        match self.swings.last_mut().filter(|_| continues) {
            _ if self.count.is_none() => {}
            Some(swing) if to < from => swing.fall(now, to),
            Some(swing) if swing.turned.is_none() => (swing.rise.end, swing.peak) = (now, to),
            _ => self.swings.push(Swing { rise: now..now, peak: to, ..Swing::default() }),
        }
    }

    pub(super) fn flow(&mut self, plan: &Plan, workload: WorkloadId, phase: &Phase) {
        self.load.add(&plan.workloads[workload], phase, plan.end);
    }

    pub(super) fn finish(&self, context: &mut Context, id: AutoscalerInstanceId) {
        let plan = context.plan;
        let Some(serving) = &plan.workload_of(id).serves else { return };
        let generation = &plan.autoscaler_of(id).generations[0];
        let location = &generation.location;
        let lengthen = |direction, words| {
            let window = format!(".{direction}.stabilizationWindowSeconds");
            paths::edit_behavior(generation, words, &window, Higher)
        };
        let (delay, delay_in_words) = loop_delay(plan, id);
        // This gives the pods that the load needed, if the load still held when the count fell.
        let needed = |swing: &Swing, fall: Option<Time>| {
            let since = (swing.rise.start - Time::START - delay).seconds();
            let (_, highest) = self.load.extremes(since..swing.rise.end.seconds());
            let (lowest, _) = self.load.extremes(swing.rise.end.seconds()..fall?.seconds());
            (lowest > HOLDS * highest)
                .then(|| pods_needed(highest.max(lowest), serving.queue.per_pod))
        };

        let flap = |swing| Some((swing, needed(swing, swing.fell)?));
        let flaps: Vec<(&Swing, f64)> = self.swings.iter().filter_map(flap).collect();
        let hours = flaps.iter().enumerate().map(|(index, (first, _))| {
            let rest = &flaps[index..];
            &rest[..rest.partition_point(|(swing, _)| swing.fell < Some(first.rise.start + HOUR))]
        });
        if let Some(worst) =
            hours.rev().max_by_key(|hour| hour.len()).filter(|hour| hour.len() >= MANY_SWINGS)
        {
            let peak = worst.iter().map(|(swing, _)| swing.peak).fold(0, u32::max);
            let needed = worst.iter().map(|(_, needed)| *needed).fold(0.0, f64::max);
            return context.warn(WarningKind::Flapping, location, |name| {
                let message = format!("In the hour from {:#}, {name} reversed at least {} times though its load held, and reached {peak} where the load needed {needed}. {delay_in_words}", worst[0].0.rise.start, 2 * worst.len() - 1);
                // The cooldown delays only the step to zero.
                let fix = match generation.keda().is_some_and(|keda| keda.spec.goes_idle()) {
                    true => lengthen("scaleDown", "lengthen the scale-down window and the cooldown").and(fixes::COOLDOWN, Higher),
                    false => lengthen("scaleDown", "lengthen the scale-down window"),
                };
                (message, fix.or_else("scale on arrivals rather than on what is left waiting"))
            });
        }

        let overshoot = self.swings.iter().find_map(|swing| {
            let (needed, halved) = (needed(swing, swing.halved)?, swing.halved?);
            (f64::from(swing.peak) >= (2.0 * needed).max(needed + SURPLUS))
                .then_some((swing, needed, halved))
        });
        if let Some((Swing { rise, peak, .. }, needed, halved)) = overshoot {
            context.warn(WarningKind::Overshoot, location, |name| {
                let message = format!("At {:#}, {name} reached {peak} where the load needed {needed}, and by {halved:#} half had gone again though the load held. {delay_in_words}", rise.end);
                let words = "set a scale-up window that outlasts that delay and any burst of CPU at start-up";
                (message, lengthen("scaleUp", words))
            });
        }
    }
}

impl Swing {
    fn fall(&mut self, now: Time, to: u32) {
        let share = f64::from(to) / f64::from(self.peak);
        let marks = [(&mut self.turned, 1.0), (&mut self.fell, HOLDS), (&mut self.halved, 0.5)];
        for (time, most) in marks {
            *time = time.or((share <= most).then_some(now));
        }
    }
}

/// Whether scaling changes what the gauge reads.
fn answers_to_pods(plan: &Plan, gauge: GaugeId) -> bool {
    let answers =
        |input| !matches!(input, SeriesRef::Signal(_) | SeriesRef::Flow(_, FlowSeries::Arrivals));
    match plan.gauges[gauge].measures {
        GaugeOrigin::Source(source) => answers(plan.sources[source].reads),
        GaugeOrigin::Usage(_, usage) => usage.as_series().is_none_or(answers),
        GaugeOrigin::Computed => false,
    }
}

/// The time from a change of load until new pods serve it, and a sentence with its parts.
fn loop_delay(plan: &Plan, id: AutoscalerInstanceId) -> (Span, String) {
    let workload = plan.workload_of(id);
    let boot = workload.groups.first().map(|group| plan.groups[*group].nodes.boot.typical());
    let parts = [
        (plan.metric_lag(id), "of metric lag"),
        (plan.controllers.hpa.sync_period, "to the next sync"),
        (boot.unwrap_or_default(), "to boot a node"),
        (workload.lifecycle.startup.typical(), "of start-up"),
    ];
    let total = parts.iter().fold(Span::ZERO, |total, (span, _)| total + *span);
    let named = parts.iter().filter(|(span, _)| *span > Span::ZERO);
    let words: Vec<String> =
        named.map(|(span, what)| format!("{} {what}", spoken(span.seconds()))).collect();
    (total, format!("Its loop takes {} to act: {}.", spoken(total.seconds()), words.join(", ")))
}
