//! The HPA's quirks.

use super::{Context, paths, targets};
use crate::analysis::metric_reading::{MetricReading, Status};
use crate::base::{GaugeId, Span, Time};
use crate::control::hpa::{self, Behavior, Decision, Policy, Reason, Select, Target};
use crate::diagnostic::{Fix, Location, NewValue, WarningKind, fixes, grouped, rounded, spoken};
use crate::manifest::StrategyFixes;
use crate::plan::Generation;
use crate::sim::Step;

/// The shortest block that is reported. The default window would hold the count this long anyway.
const LONG_BLOCK: Span = Span::from_seconds(300);

#[derive(Default)]
pub(super) struct Detector {
    ceiling: Option<Ceiling>,
    /// The time since which a failing metric has kept the count from falling.
    blocked_since: Option<Time>,
    /// When a scaling last overwrote an event that was still counted, and whether it went up.
    forgot: Option<(Time, bool)>,
}

/// The time spent wanting more than the maximum.
struct Ceiling {
    since: Time,
    total: Span,
    most_wanted: u32,
    max: u32,
    path: &'static str,
    location: Location,
    is_default: bool,
    /// The metric that asked for most, if its Value target would run up to any maximum.
    compounding: Option<GaugeId>,
}

impl Detector {
    pub(super) fn sync(
        &mut self,
        context: &mut Context,
        step: &Step,
        decision: Decision,
        readings: &[MetricReading],
        rollout: Option<StrategyFixes>,
    ) {
        let (now, plan, generation) = (context.now, context.plan, step.generation);
        let Decision { from, to, reason, .. } = decision;
        self.check_history(context, step, decision);
        let is_blocked = reason == Reason::PartialFailure && from > generation.hpa().min;
        self.blocked_since = is_blocked.then(|| self.blocked_since.unwrap_or(now));
        let Some(wanted) = decision.wanted else { return };
        if reason == Reason::Maximum {
            let ceiling = self.ceiling.get_or_insert_with(|| Ceiling {
                since: now,
                total: Span::ZERO,
                most_wanted: 0,
                max: to,
                path: paths::of_maximum(generation),
                location: generation.max_location.as_ref().unwrap_or(&generation.location).clone(),
                is_default: generation.max_location.is_none(),
                compounding: None,
            });
            let metric = &generation.metrics[wanted.metric];
            if matches!(metric.target, Target::Value(_))
                && targets::reads_a_total(plan, metric.gauge)
            {
                ceiling.compounding = Some(metric.gauge);
            }
            ceiling.total += plan.controllers.hpa.sync_period.min(plan.end - now);
            ceiling.most_wanted = ceiling.most_wanted.max(wanted.stabilized);
        }
        if self.blocked_since.is_some_and(|since| now - since >= LONG_BLOCK)
            && let Some(failed) =
                readings.iter().find(|reading| matches!(reading.status, Status::Failed(_)))
        {
            let gauge = &plan.gauges[failed.gauge];
            context.warn(WarningKind::ScaleDownBlocked, &gauge.location, |name| {
                let message = format!("By {now:#}, {name} had stayed at {from} for {} though its working metrics asked for {}: `{}` failed, and one failing metric blocks every scale-down.", spoken(LONG_BLOCK.seconds()), wanted.replicas, gauge.label);
                (message, "mend that metric, and make its query give 0 where it has no data")
            });
        }
        let winner = generation.metrics[wanted.metric].gauge;
        let judged = super::winner(step, decision, readings)
            .and_then(|reading| reading.judged.filter(|_| reading.status == Status::Read));
        if let Some((Target::Value(_), proposal)) =
            judged.filter(|(_, proposal)| to < from && proposal.ratio > 1.0)
        {
            context.warn(WarningKind::ShrinksInOverload, &plan.gauges[winner].location, |name| {
                let (ratio, ready) = (rounded(proposal.ratio), step.replicas.ready);
                let message = format!("At {now:#}, {name} shrank from {from} to {to} with its metric at {ratio} times the target: a Value target multiplies only the {ready} ready pods.");
                let words = "make the scale-down window longer than the start-up time";
                let window = ".scaleDown.stabilizationWindowSeconds";
                let fix = fixes::other_type(&paths::of_gauge(plan, winner), " if the metric is a total");
                let fix = rollout.map(StrategyFixes::keep_every_pod).unwrap_or_default().or_else(fix);
                (message, fix.or_else(paths::edit_behavior(generation, words, window, NewValue::Higher)))
            });
        }
        // A step or so past a falling load is not worth a warning.
        let overshoots = to > from.max(wanted.replicas.saturating_add(1 + wanted.replicas / 10));
        if generation.hpa().behavior.is_none() && overshoots {
            context.warn(WarningKind::ClimbsOnOldPeak, &generation.location, |name| {
                let message = format!("At {now:#}, {name} grew from {from} to {to} though its metrics asked for {}: without a `behavior` block, the HPA climbs to the peak of its scale-down window.", wanted.replicas);
                let words = "add a `behavior` block, if only an empty one";
                (message, paths::edit_behavior(generation, words, "", "{}"))
            });
        }
    }

    /// Warns of a policy that misses an earlier scaling. A forgotten event matters once a policy of
    /// the other direction decides a count.
    fn check_history(&mut self, context: &mut Context, step: &Step, decision: Decision) {
        let goes_up =
            decision.wanted.map_or(decision.to, |wanted| wanted.stabilized) > decision.from;
        if let Some(behavior) = &step.generation.hpa().behavior
            && let Some((when, went_up)) = self.forgot
        {
            let period = if goes_up { &behavior.up } else { &behavior.down }.longest_period();
            let now = context.now;
            if decision.reason == Reason::Policy && went_up != goes_up && now - when < period {
                context.warn(WarningKind::PolicyForgetsEvents, &step.generation.location, |name| {
                    let message = format!("At {now:#}, a policy of {name} with a period of {} missed an earlier scaling: the HPA keeps each direction's events only for that direction's longest period.", spoken(period.seconds()));
                    (message, remember_events(step.generation, behavior, went_up, period))
                });
            }
        }
        if decision.overwrote_event {
            self.forgot = Some((context.now, decision.to > decision.from));
        }
    }

    pub(super) fn finish(&self, context: &mut Context) {
        let Some(ceiling) = &self.ceiling else { return };
        let Ceiling { since, total, most_wanted, max, path, location, is_default, compounding } =
            ceiling;
        let plan = context.plan;
        context.warn(WarningKind::AtCeiling, location, |name| {
            let whose = if *is_default { "KEDA's default" } else { "its" };
            let message = format!("{name} was held at {whose} maximum of {max} for {} in all, first at {since:#}, and wanted up to {}.", spoken(total.seconds()), grouped((*most_wanted).into()));
            let words = "raise the maximum to what the peak needs, unless it protects something downstream";
            let average = |gauge| fixes::other_type(&paths::of_gauge(plan, gauge), " if the metric is a total");
            let fix = compounding.map(average).unwrap_or_default().or(words, *path, NewValue::Peak);
            (message, fix.or("raise the maximum to all that the metrics asked for", *path, most_wanted))
        });
    }
}

/// The fix that makes one direction keep its events for `period`, by a policy that the others
/// outvote.
fn remember_events(generation: &Generation, behavior: &Behavior, is_up: bool, period: Span) -> Fix {
    let (direction, rules) =
        if is_up { ("scaleUp", &behavior.up) } else { ("scaleDown", &behavior.down) };
    let spelt = |Policy { step, period }: &Policy| {
        let (kind, value) = match step {
            hpa::Step::Pods(pods) => ("Pods", pods),
            hpa::Step::Percent(percent) => ("Percent", percent),
        };
        format!("{{type: {kind}, value: {value}, periodSeconds: {}}}", period.seconds())
    };
    let pods = if rules.select == Select::Min { generation.max } else { 1 };
    let added = spelt(&Policy { step: hpa::Step::Pods(pods), period });
    let kept: Vec<String> = rules.policies.iter().map(spelt).collect();
    let words = format!(
        "give `{direction}` a policy of that period too, such as `{added}` beside those in force"
    );
    let policies = format!("[{}, {added}]", kept.join(", "));
    paths::edit_behavior(generation, &words, &format!(".{direction}.policies"), policies)
}
