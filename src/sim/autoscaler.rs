//! One running autoscaler: KEDA's loop and the HPA, their timers, and their view of the stage.

use std::cell::Cell;

use super::event::{Event, Queue, Timer};
use super::metrics::{Errand, Metrics};
use super::observation::{Step, Verdict};
use super::state::Stage;
use crate::base::units::{CopyId, LoopId, Span, Time};
use crate::control::hpa::{self, Hpa, Reading};
use crate::control::keda::{self, Keda};
use crate::model::gnocchi::Token;
use crate::model::queue::FlowSeries;
use crate::plan::{Component, Input, Metric, Probe, Revision};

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
    is_new: bool,
    /// When the metrics server last sampled the pods, and how much work they had served by then.
    sampled: Option<(Time, f64)>,
}

impl<'p> Autoscaler<'p> {
    /// It does nothing until it is first reconciled.
    pub(super) fn new(id: LoopId, copy: CopyId, revision: &'p Revision, now: Time) -> Self {
        let (poll_timer, sync_timer) = Default::default();
        Self {
            id,
            copy,
            revision,
            keda: Keda::created_at(now),
            tokens: Vec::new(),
            hpa: None,
            poll_timer,
            sync_timer,
            is_new: true,
            sampled: None,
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
        let (plan, name, is_new) =
            (stage.plan, &stage.plan.layout.loops[self.id].name, std::mem::take(&mut self.is_new));
        let phase =
            |timer, period| if is_new { plan.phase(name, timer, period) } else { Span::ZERO };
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
            (self.hpa, self.sampled) = (Some(Hpa::default()), None);
            let period = plan.controllers.hpa.sync_period;
            self.sync_timer.set(
                queue,
                stage.now + (period - phase("sync", period)),
                Event::Sync(self.id),
            );
        }
        if let Some(object) = scaled_object.filter(|object| is_new_hpa || object.is_new_generation)
        {
            self.restart_keda(
                stage.now + phase("poll", object.spec.polling_interval),
                is_new_hpa,
                queue,
            );
        }
        None
    }

    /// Starts KEDA's scale loop anew, unless there is none.
    pub(super) fn restart_keda(&mut self, first_poll: Time, with_new_hpa: bool, queue: &mut Queue) {
        if let Some(object) = self.revision.keda.as_ref().filter(|_| self.hpa.is_some()) {
            self.keda.restart(&object.spec, with_new_hpa);
            self.tokens = vec![Token::default(); object.triggers.len()];
            self.poll_timer.set(queue, first_poll, Event::Poll(self.id));
        }
    }

    /// `None` if this poll has since been cancelled or moved, or KEDA is down.
    #[inline(always)]
    pub(super) fn poll(&mut self, stage: &Stage, queue: &mut Queue) -> Option<Step<'_>> {
        let object = self
            .revision
            .keda
            .as_ref()
            .filter(|_| self.poll_timer.fires(stage.now) && !stage.is_down(Component::Keda))?;
        let (situation, waited) = (keda_situation(stage, self.copy, &object.spec), Cell::default());
        let metrics = Metrics { stage, asker: self.id, errand: Errand::Poll, waited: &waited };
        let decision =
            self.keda.poll(situation, &mut metrics.backends(&object.triggers, &mut self.tokens));
        // The interval runs during the poll.
        self.poll_timer.set(
            queue,
            stage.now + object.spec.polling_interval.max(waited.get()),
            Event::Poll(self.id),
        );
        Some(Step {
            by: self.id,
            revision: self.revision,
            replicas: situation.replicas,
            verdict: Verdict::Poll(decision),
            metrics: &[],
            triggers: self.keda.findings(),
            composite: self.keda.composite(),
            is_cut_off: false,
            hpa: None,
        })
    }

    /// `None` if the HPA that this sync was for has since been deleted.
    #[inline(always)]
    pub(super) fn sync(&mut self, stage: &Stage, queue: &mut Queue) -> Option<Step<'_>> {
        let hpa = self.hpa.as_mut().filter(|_| self.sync_timer.fires(stage.now))?;
        let (revision, settings, copy) =
            (self.revision, &stage.plan.controllers.hpa, &stage.copies[self.copy]);
        let replicas = copy.pods.counts();
        let situation = hpa::Situation {
            spec: &revision.hpa,
            settings,
            now: stage.now,
            replicas,
            shared_target: copy.hpas > 1,
        };
        let waited = Cell::default();
        let metrics = Metrics { stage, asker: self.id, errand: Errand::Sync, waited: &waited };
        let (mut throughput, mut is_cut_off) = (None, false);
        let decision = hpa.sync(
            situation,
            #[inline(always)]
            |metric| {
                let Metric { gauge, probe } = &revision.metrics[metric];
                match *probe {
                    Probe::Total(source) => metrics.total(source, *gauge),
                    Probe::PerPod(source) => metrics.per_pod(source, *gauge),
                    Probe::Usage { resource, ref usage, request } => {
                        let served = (usage.per_work > 0.0).then(|| {
                            *throughput.get_or_insert_with(|| {
                                mean_throughput(stage, self.copy, &mut self.sampled)
                            })
                        });
                        metrics.usage(resource, usage, request, served.unwrap_or(0.0))
                    }
                    Probe::Keda(_) if !reaches_keda(stage) => {
                        is_cut_off = true;
                        Reading::Unavailable
                    }
                    Probe::Keda(trigger) => {
                        let object =
                            revision.keda.as_ref().expect("only a ScaledObject has triggers");
                        let mut backends = metrics.backends(&object.triggers, &mut self.tokens);
                        let answer = self.keda.query(
                            keda_situation(stage, self.copy, &object.spec),
                            trigger,
                            &mut backends,
                        );
                        answer.value().map_or(Reading::Unavailable, Reading::Total)
                    }
                }
            },
        );
        if throughput.is_none() {
            self.sampled = None;
        }
        // The period starts only when the sync is done.
        self.sync_timer.set(
            queue,
            stage.now + waited.get() + settings.sync_period,
            Event::Sync(self.id),
        );
        let queried = !hpa.findings().is_empty() && !is_cut_off;
        Some(Step {
            by: self.id,
            revision,
            replicas,
            verdict: Verdict::Sync(decision),
            metrics: hpa.findings(),
            triggers: if queried { self.keda.findings() } else { &[] },
            composite: self.keda.composite().filter(|_| queried),
            is_cut_off,
            hpa: Some(hpa),
        })
    }
}

#[inline]
pub(super) fn keda_situation<'a>(
    stage: &Stage,
    copy: CopyId,
    spec: &'a keda::Spec,
) -> keda::Situation<'a> {
    keda::Situation {
        spec,
        now: stage.now,
        start: stage.plan.start,
        replicas: stage.copies[copy].pods.counts(),
    }
}

#[inline]
fn reaches_keda(stage: &Stage) -> bool {
    let lacks_operator =
        stage.is_down(Component::Keda) && stage.plan.controllers.keda.operator_answers_queries();
    !lacks_operator && !stage.is_down(Component::MetricsApi)
}

/// A CPU sample is a rate over the time since the one before.
fn mean_throughput(stage: &Stage, copy: CopyId, sampled: &mut Option<(Time, f64)>) -> f64 {
    let workload = stage.plan.layout.copies[copy].workload;
    let served = stage.work(workload).served;
    match sampled.replace((stage.now, served)) {
        Some((then, before)) => (served - before) / (stage.now - then).seconds(),
        None => stage.value(Input::Flow(workload, FlowSeries::Throughput)),
    }
}
