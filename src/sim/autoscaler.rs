//! One running autoscaler: KEDA's loop and the HPA, their timers, and their view of the stage.

use super::event::{Event, Queue, Timer};
use super::notice::{Step, Verdict};
use super::plan::{self, Metric, Probe, Revision};
use super::stage::{Asker, Stage};
use crate::control::hpa::{self, Hpa, Reading};
use crate::control::keda::{self, Keda};
use crate::units::{AutoscalerId, WorkloadId};

pub(super) struct Autoscaler<'p> {
    id: AutoscalerId,
    pub(super) workload: WorkloadId,
    pub(super) revision: &'p Revision,
    later_revisions: std::slice::Iter<'p, Revision>,
    keda: Keda,
    /// Pausing deletes the HPA, and its history with it.
    hpa: Option<Hpa>,
    poll_timer: Timer,
    sync_timer: Timer,
}

impl<'p> Autoscaler<'p> {
    /// It does nothing until it is first reconciled.
    pub(super) fn new(id: AutoscalerId, plan: &'p plan::Autoscaler) -> Self {
        Self {
            id,
            workload: plan.workload,
            revision: &plan.revisions[0],
            later_revisions: plan.revisions.iter(),
            keda: Keda::default(),
            hpa: None,
            poll_timer: Timer::default(),
            sync_timer: Timer::default(),
        }
    }

    pub(super) fn is_falling_back(&self) -> bool {
        self.keda.is_falling_back()
    }

    /// Applies the next revision. Returns the count that a pause asks for.
    pub(super) fn reconcile(&mut self, stage: &mut Stage, queue: &mut Queue) -> Option<u32> {
        self.revision = self.later_revisions.next().expect("each revision has one change");
        let scaled_object = self.revision.keda.as_ref();
        let hpas = &mut stage.workloads[self.workload].hpas;
        if self.revision.is_paused() {
            *hpas -= u32::from(self.hpa.take().is_some());
            self.poll_timer.cancel();
            self.sync_timer.cancel();
            return scaled_object?.spec.annotations.paused_replicas;
        }
        let is_new_hpa = self.hpa.is_none();
        if is_new_hpa {
            *hpas += 1;
            self.hpa = Some(Hpa::default());
            self.sync_timer.set(
                queue,
                stage.now + stage.plan.controllers.hpa.sync_period,
                Event::Sync(self.id),
            );
        }
        if let Some(scaled_object) =
            scaled_object.filter(|object| is_new_hpa || object.is_new_generation)
        {
            self.keda.restart(&scaled_object.spec, is_new_hpa);
            self.poll_timer.set(queue, stage.now, Event::Poll(self.id));
        }
        None
    }

    /// `None` if this poll has since been cancelled or moved.
    pub(super) fn poll(&mut self, stage: &Stage, queue: &mut Queue) -> Option<Step<'_>> {
        let scaled_object =
            self.revision.keda.as_ref().filter(|_| self.poll_timer.fires(stage.now))?;
        self.poll_timer.set(
            queue,
            stage.now + scaled_object.spec.polling_interval,
            Event::Poll(self.id),
        );
        let situation = keda_situation(stage, self.workload, &scaled_object.spec);
        let decision =
            self.keda.poll(situation, &mut stage.backends(&scaled_object.triggers, Asker::Poll));
        Some(Step {
            autoscaler: self.id,
            revision: self.revision,
            replicas: situation.replicas,
            verdict: Verdict::Poll(decision),
            metrics: &[],
            triggers: self.keda.findings(),
            composite: self.keda.composite(),
        })
    }

    /// `None` if the HPA that this sync was for has since been deleted.
    pub(super) fn sync(&mut self, stage: &Stage, queue: &mut Queue) -> Option<Step<'_>> {
        let hpa = self.hpa.as_mut().filter(|_| self.sync_timer.fires(stage.now))?;
        let settings = &stage.plan.controllers.hpa;
        self.sync_timer.set(queue, stage.now + settings.sync_period, Event::Sync(self.id));
        let workload = &stage.workloads[self.workload];
        let replicas = workload.pods.counts();
        let situation = hpa::Situation {
            spec: &self.revision.hpa,
            settings,
            now: stage.now,
            replicas,
            shared_target: workload.hpas > 1,
        };
        let decision = hpa.sync(situation, |metric| {
            read(stage, self.workload, self.revision, &mut self.keda, metric)
        });
        let queried = !hpa.findings().is_empty();
        Some(Step {
            autoscaler: self.id,
            revision: self.revision,
            replicas,
            verdict: Verdict::Sync(decision),
            metrics: hpa.findings(),
            triggers: if queried { self.keda.findings() } else { &[] },
            composite: self.keda.composite().filter(|_| queried),
        })
    }
}

/// Answers the HPA's query for one metric.
fn read(
    stage: &Stage,
    workload: WorkloadId,
    revision: &Revision,
    keda: &mut Keda,
    metric: usize,
) -> Reading {
    let Metric { gauge, probe } = revision.metrics[metric];
    match probe {
        Probe::Total(source) => stage.total(source, gauge),
        Probe::PerPod(source) => stage.per_pod(source, gauge, workload),
        Probe::Usage { resource, total, request } => {
            stage.usage(workload, resource, total, request)
        }
        Probe::Keda(trigger) => {
            let scaled_object = revision.keda.as_ref().expect("only a ScaledObject has triggers");
            let mut backends = stage.backends(&scaled_object.triggers, Asker::Hpa);
            let answer = keda.query(
                keda_situation(stage, workload, &scaled_object.spec),
                trigger,
                &mut backends,
            );
            answer.value().map_or(Reading::Unavailable, Reading::Total)
        }
    }
}

fn keda_situation<'a>(
    stage: &Stage,
    workload: WorkloadId,
    spec: &'a keda::Spec,
) -> keda::Situation<'a> {
    keda::Situation {
        spec,
        now: stage.now,
        start: stage.plan.start,
        replicas: stage.workloads[workload].pods.counts(),
    }
}
