//! Work that waits while an autoscaler sees no cause to act.

use super::distress::{Spell, Spells};
use super::{Context, paths};
use crate::analysis::metric_reading::{MetricReading, Status};
use crate::base::{GaugeId, Span};
use crate::control::{hpa, keda};
use crate::diagnostic::NewValue::Lower;
use crate::diagnostic::{Fix, WarningKind, counted, grouped, rounded, spoken};
use crate::model::serving::Phase;
use crate::sim::{ScaleDecision, Step};

/// The wait that is reported, beyond the time that a sound trigger needs to see the work.
const LONG_SLEEP: Span = Span::from_seconds(60);
const LONG_TOLERANCE: Span = Span::from_seconds(300);

#[derive(Default)]
pub(super) struct Detector {
    asleep: Spells<Asleep>,
    tolerated: Spells<Tolerated>,
}

struct Asleep {
    gauge: GaugeId,
    value: f64,
    /// The time that work may wait for an ordinary activation.
    wake_takes: Span,
    /// The formula or the trigger whose activation value decides.
    activated_by: GaugeId,
    min: u32,
    idle: Option<u32>,
}

struct Tolerated {
    gauge: GaugeId,
    ratio: f64,
    replicas: u32,
}

impl Detector {
    pub(super) fn step(&mut self, context: &Context, step: &Step, readings: &[MetricReading]) {
        let (plan, now) = (context.plan, context.now);
        let workload = plan.workload_of(step.by);
        if workload.serves.is_none() {
            return;
        }
        match (step.decision, step.generation.keda()) {
            (ScaleDecision::Poll(keda::Decision { to: 0, found, .. }), Some(object))
                if !found.active && !found.error =>
            {
                // A cron trigger has no source, and means to let work wait.
                let mut triggers = object.triggers.iter().zip(readings);
                let sourced = triggers.find(|(trigger, _)| trigger.source.is_some());
                let Some((_, reading)) = sourced else { return };
                let interval = object.spec.polling_interval;
                let state = Asleep {
                    gauge: reading.gauge,
                    value: reading.value.unwrap_or_default(),
                    wake_takes: interval + plan.metric_lag(step.by),
                    activated_by: object.composite.unwrap_or(reading.gauge),
                    min: object.spec.min,
                    idle: object.spec.idle,
                };
                self.asleep.renew(now..now + interval, state);
            }
            (ScaleDecision::Sync(decision), _) if decision.reason == hpa::Reason::Tolerance => {
                let most = step.generation.max.min(workload.partitions().unwrap_or(u32::MAX));
                if let Some(MetricReading { gauge, status, judged: Some((_, proposal)), .. }) =
                    super::winner(step, decision, readings)
                    && status == Status::Read
                    && proposal.ratio > 1.0
                    && decision.to < most
                {
                    let state = Tolerated { gauge, ratio: proposal.ratio, replicas: decision.to };
                    self.tolerated.renew(now..now + plan.controllers.hpa.sync_period, state);
                }
            }
            _ => {}
        }
    }

    pub(super) fn flow(&mut self, context: &mut Context, phase: &Phase) {
        let end = context.plan.end;
        self.asleep.meet(phase, end, |spell| asleep(context, &spell));
        self.tolerated.meet(phase, end, |spell| tolerated(context, &spell));
    }
}

fn asleep(context: &mut Context, spell: &Spell<Asleep>) {
    if spell.distress() <= spell.state.wake_takes + LONG_SLEEP {
        return;
    }
    let plan = context.plan;
    let gauge = &plan.gauges[spell.state.gauge];
    context.warn(WarningKind::WorkWaitsAtZero, &gauge.location, |name| {
        let message = format!("From {:#} to {:#}, {name} stayed at zero with no trigger active, and `{}` last read {}. {}", spell.during.start, spell.during.end, gauge.label, grouped(spell.state.value), harm(spell));
        let activation = paths::of_gauge(plan, spell.state.activated_by).activation;
        let fix = Fix::edit("lower the activation value", activation.as_deref(), Lower);
        let fix = fix.or_one_pod(spell.state.min).without_idle(spell.state.idle);
        (message, fix.or_else("scale on a metric that needs no running pod"))
    });
}

fn tolerated(context: &mut Context, spell: &Spell<Tolerated>) {
    // A target on the backlog keeps work waiting by design, but then the pods keep up.
    if spell.distress() < LONG_TOLERANCE || spell.shortfall < 1.0 {
        return;
    }
    let (plan, Tolerated { gauge: id, ratio, replicas }) = (context.plan, &spell.state);
    let gauge = &plan.gauges[*id];
    context.warn(WarningKind::StuckInTolerance, &gauge.location, |name| {
        let message = format!("From {:#} to {:#}, {name} stayed at {} and fell behind: `{}` was at {} times its target, which the HPA tolerates. {}", spell.during.start, spell.during.end, counted(*replicas, "replica"), gauge.label, rounded(*ratio), harm(spell));
        let target = paths::of_gauge(plan, *id).target;
        let fix = Fix::from("lower the target");
        let fix = target.iter().fold(fix, |fix, path| fix.and(path, Lower));
        // Only a cluster that is already given this key is known to have it.
        let generation = &plan.autoscalers[gauge.autoscaler].generations[0];
        let behavior = generation.hpa().behavior.as_ref();
        if behavior.is_none_or(|behavior| behavior.up.tolerance.is_none()) {
            return (message, fix);
        }
        let words = "lower `behavior.scaleUp.tolerance`";
        (message, fix.or_else(paths::edit_behavior(generation, words, ".scaleUp.tolerance", Lower)))
    });
}

fn harm<T>(spell: &Spell<T>) -> String {
    if spell.dropped > 0.0 {
        format!("Of its work, {} was dropped.", grouped(spell.dropped))
    } else {
        format!("Work waited up to {}.", spoken(spell.longest_wait))
    }
}
