//! One running autoscaler: KEDA's loop and the HPA, their timers, and their view of the stage.

use super::event::{Event, Queue, Timer};
use super::metrics::{Errand, Metrics};
use super::notice::{Step, Verdict};
use super::plan::{Metric, Probe, Revision};
use super::stage::Stage;
use crate::control::hpa::{self, Hpa, Reading};
use crate::control::keda::{self, Keda};
use crate::model::gnocchi::Token;
use crate::units::{CopyId, LoopId, Time};

pub(super) struct Autoscaler<'p> {
    id: LoopId,
    copy: CopyId,
    revision: &'p Revision,
    keda: Keda,
    /// One for each trigger; only those that ask Gnocchi use theirs.
    tokens: Vec<Token>,
    /// Pausing deletes the HPA, and its history with it.
    hpa: Option<Hpa>,
    poll_timer: Timer,
    sync_timer: Timer,
}

impl<'p> Autoscaler<'p> {
    /// It does nothing until it is first reconciled.
    pub(super) fn new(id: LoopId, copy: CopyId, revision: &'p Revision, now: Time) -> Self {
        Self {
            id,
            copy,
            revision,
            keda: Keda::created_at(now),
            tokens: Vec::new(),
            hpa: None,
            poll_timer: Timer::default(),
            sync_timer: Timer::default(),
        }
    }

    pub(super) fn is_falling_back(&self) -> bool {
        self.keda.is_falling_back()
    }

    /// Applies a revision. Returns the count that a pause asks for.
    pub(super) fn reconcile(
        &mut self,
        revision: &'p Revision,
        stage: &mut Stage,
        queue: &mut Queue,
    ) -> Option<u32> {
        self.revision = revision;
        let scaled_object = revision.keda.as_ref();
        let hpas = &mut stage.copies[self.copy].hpas;
        if revision.is_paused() {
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
            self.tokens = vec![Token::default(); scaled_object.triggers.len()];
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
        let situation = keda_situation(stage, self.copy, &scaled_object.spec);
        let metrics = Metrics { stage, asker: self.id, errand: Errand::Poll };
        let decision = self
            .keda
            .poll(situation, &mut metrics.backends(&scaled_object.triggers, &mut self.tokens));
        Some(Step {
            by: self.id,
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
        let (revision, settings, copy) =
            (self.revision, &stage.plan.controllers.hpa, &stage.copies[self.copy]);
        self.sync_timer.set(queue, stage.now + settings.sync_period, Event::Sync(self.id));
        let replicas = copy.pods.counts();
        let situation = hpa::Situation {
            spec: &revision.hpa,
            settings,
            now: stage.now,
            replicas,
            shared_target: copy.hpas > 1,
        };
        let metrics = Metrics { stage, asker: self.id, errand: Errand::Sync };
        let decision = hpa.sync(situation, |metric| {
            let Metric { gauge, probe } = revision.metrics[metric];
            match probe {
                Probe::Total(source) => metrics.total(source, gauge),
                Probe::PerPod(source) => metrics.per_pod(source, gauge),
                Probe::Usage { resource, total, request } => {
                    metrics.usage(resource, total, request)
                }
                Probe::Keda(trigger) => {
                    let object = revision.keda.as_ref().expect("only a ScaledObject has triggers");
                    let mut backends = metrics.backends(&object.triggers, &mut self.tokens);
                    let answer = self.keda.query(
                        keda_situation(stage, self.copy, &object.spec),
                        trigger,
                        &mut backends,
                    );
                    answer.value().map_or(Reading::Unavailable, Reading::Total)
                }
            }
        });
        let queried = !hpa.findings().is_empty();
        Some(Step {
            by: self.id,
            revision,
            replicas,
            verdict: Verdict::Sync(decision),
            metrics: hpa.findings(),
            triggers: if queried { self.keda.findings() } else { &[] },
            composite: self.keda.composite().filter(|_| queried),
        })
    }
}

fn keda_situation<'a>(stage: &Stage, copy: CopyId, spec: &'a keda::Spec) -> keda::Situation<'a> {
    keda::Situation {
        spec,
        now: stage.now,
        start: stage.plan.start,
        replicas: stage.copies[copy].pods.counts(),
    }
}
