//! Work that waits while an autoscaler sees no cause to act.

use super::Context;
use super::distress::{Spell, Spells};
use crate::analysis::metric_reading::{MetricReading, Status};
use crate::base::units::{GaugeId, Span};
use crate::control::{hpa, keda};
use crate::diagnostic::WarningKind;
use crate::diagnostic::wording::{counted, rounded, significant};
use crate::model::queue::Phase;
use crate::sim::{ScaleDecision, Step};

/// Beyond the time that a sound trigger needs to see the work.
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
    /// Work may wait this long for an ordinary wake.
    wake_takes: Span,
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
                let Some((_, reading)) = triggers.find(|(trigger, _)| trigger.source.is_some())
                else {
                    return;
                };
                let interval = object.spec.polling_interval;
                let state = Asleep {
                    gauge: reading.gauge,
                    value: reading.value.unwrap_or_default(),
                    wake_takes: interval + plan.metric_lag(step.by),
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
    let gauge = &context.plan.gauges[spell.state.gauge];
    context.warn(WarningKind::WorkWaitsAtZero, &gauge.location, |name| {
        let message = format!("From {} to {}, {name} stayed at zero with no trigger active, and `{}` last read {}. {}", spell.during.start, spell.during.end, gauge.label, rounded(spell.state.value), harm(spell));
        (message, "lower the activation value, scale on a metric that needs no running pod, or set `minReplicaCount: 1`")
    });
}

fn tolerated(context: &mut Context, spell: &Spell<Tolerated>) {
    // A target on the backlog keeps work waiting by design, but then the pods keep up.
    if spell.distress() < LONG_TOLERANCE || spell.shortfall < 1.0 {
        return;
    }
    let Tolerated { gauge, ratio, replicas } = spell.state;
    let gauge = &context.plan.gauges[gauge];
    context.warn(WarningKind::StuckInTolerance, &gauge.location, |name| {
        let message = format!("From {} to {}, {name} stayed at {} and fell behind: `{}` was at {} times its target, which the HPA tolerates. {}", spell.during.start, spell.during.end, counted(replicas, "replica"), gauge.label, rounded(ratio), harm(spell));
        (message, "lower the target by the tolerance, or lower `behavior.scaleUp.tolerance`")
    });
}

fn harm<T>(spell: &Spell<T>) -> String {
    let wait = Span::from_seconds(spell.longest_wait.round() as i64);
    if spell.dropped > 0.0 {
        format!("Of its work, {} was dropped.", significant(spell.dropped))
    } else {
        format!("Work waited up to {wait}.")
    }
}
