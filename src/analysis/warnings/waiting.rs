//! Work that waits while an autoscaler sees no cause to act.

use super::Scene;
use super::distress::{Spell, Spells};
use crate::analysis::metric_reading::{Sighting, Status};
use crate::base::units::{GaugeId, Span};
use crate::control::{hpa, keda};
use crate::diagnostic::WarningKind;
use crate::diagnostic::wording::{counted, rounded, significant};
use crate::model::queue::Phase;
use crate::sim::{Step, Verdict};

/// Beyond the time that a sound trigger needs to see the work.
const LONG_SLEEP: Span = Span::from_seconds(60);
const LONG_TOLERANCE: Span = Span::from_seconds(300);

#[derive(Default)]
pub(super) struct Watch {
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

impl Watch {
    pub(super) fn step(&mut self, scene: &Scene, step: &Step, sightings: &[Sighting]) {
        let (plan, now) = (scene.plan, scene.now);
        let workload = plan.workload_of(step.by);
        if workload.serves.is_none() {
            return;
        }
        match (step.verdict, &step.revision.keda) {
            (Verdict::Poll(keda::Decision { to: 0, found, .. }), Some(object))
                if !found.active && !found.error =>
            {
                // A cron trigger has no source, and means to let work wait.
                let mut triggers = object.triggers.iter().zip(sightings);
                let Some((_, sighting)) = triggers.find(|(trigger, _)| trigger.source.is_some())
                else {
                    return;
                };
                let interval = object.spec.polling_interval;
                let state = Asleep {
                    gauge: sighting.gauge,
                    value: sighting.value.unwrap_or_default(),
                    wake_takes: interval + plan.metric_lag(step.by),
                };
                self.asleep.renew(now..now + interval, state);
            }
            (Verdict::Sync(decision), _) if decision.reason == hpa::Reason::Tolerance => {
                let most = step.revision.hpa.max.min(workload.partitions().unwrap_or(u32::MAX));
                if let Some(Sighting { gauge, status, judged: Some((_, proposal)), .. }) =
                    super::winner(step, decision, sightings)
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

    pub(super) fn flow(&mut self, scene: &mut Scene, phase: &Phase) {
        let end = scene.plan.end;
        self.asleep.meet(phase, end, |spell| asleep(scene, &spell));
        self.tolerated.meet(phase, end, |spell| tolerated(scene, &spell));
    }
}

fn asleep(scene: &mut Scene, spell: &Spell<Asleep>) {
    if spell.distress() <= spell.state.wake_takes + LONG_SLEEP {
        return;
    }
    let gauge = &scene.plan.gauges[spell.state.gauge];
    scene.warn(WarningKind::WorkWaitsAtZero, &gauge.place, |name| {
        let message = format!("From {} to {}, {name} stayed at zero with no trigger active, and `{}` last read {}. {}", spell.during.start, spell.during.end, gauge.label, rounded(spell.state.value), harm(spell));
        (message, "lower the activation value, scale on a metric that needs no running pod, or set `minReplicaCount: 1`")
    });
}

fn tolerated(scene: &mut Scene, spell: &Spell<Tolerated>) {
    // A target on the backlog keeps work waiting by design, but then the pods keep up.
    if spell.distress() < LONG_TOLERANCE || spell.shortfall < 1.0 {
        return;
    }
    let Tolerated { gauge, ratio, replicas } = spell.state;
    let gauge = &scene.plan.gauges[gauge];
    scene.warn(WarningKind::StuckInTolerance, &gauge.place, |name| {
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
