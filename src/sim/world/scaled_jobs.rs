//! Acting on KEDA's scale loop for a ScaledJob.

use std::cell::Cell;

use super::World;
use crate::base::units::{LoopId, Span};
use crate::control::keda::Keda;
use crate::control::keda::jobs::{Decision, Reason};
use crate::model::gnocchi::Token;
use crate::plan::{Component, Revision};
use crate::sim::autoscaler::keda_situation;
use crate::sim::event::{Event, Timer};
use crate::sim::metrics::{Errand, Metrics};
use crate::sim::observation::{Notice, Observer, Step, Verdict};

pub(super) struct ScaledJob<'p> {
    revision: &'p Revision,
    keda: Keda,
    /// One for each trigger; only those that ask Gnocchi use theirs.
    tokens: Vec<Token>,
    poll_timer: Timer,
    /// The spec has changed since the scale loop last started.
    has_old_jobs: bool,
}

impl<'p, O: Observer> World<'p, O> {
    pub(super) fn start_scaled_job(&mut self, id: LoopId) {
        let (index, revision) = self.revision_for(id);
        self.scaled_jobs[id] = Some(ScaledJob {
            revision,
            keda: Keda::default(),
            tokens: Vec::new(),
            poll_timer: Timer::default(),
            has_old_jobs: false,
        });
        self.tell(Notice::Revised { by: id, revision: Some(index) });
        let interval = revision.scaled_job().0.spec.polling_interval;
        self.restart_job_polls(
            id,
            self.plan.phase(&self.plan.layout.loops[id].name, "poll", interval),
        );
    }

    /// Only a new spec, a pause or its end reaches the reconciler.
    pub(super) fn revise_scaled_job(&mut self, id: LoopId) {
        let (index, revision) = self.revision_for(id);
        let Some(job) = &mut self.scaled_jobs[id] else { return };
        let was_paused = std::mem::replace(&mut job.revision, revision).is_paused();
        let is_new_generation = revision.scaled_job().0.is_new_generation;
        job.has_old_jobs |= is_new_generation;
        self.tell(Notice::Revised { by: id, revision: Some(index) });
        if is_new_generation || was_paused != revision.is_paused() {
            self.restart_job_polls(id, Span::ZERO);
        }
    }

    /// Stops the scale loop, and starts it anew unless it is paused or KEDA is down.
    pub(super) fn restart_job_polls(&mut self, id: LoopId, first_poll_in: Span) {
        let Some(job) = &mut self.scaled_jobs[id] else { return };
        if job.revision.is_paused() || self.stage.is_down(Component::Keda) {
            return job.poll_timer.cancel();
        }
        let (object, jobs) = job.revision.scaled_job();
        job.keda.restart(&object.spec, false);
        job.tokens = vec![Token::default(); object.triggers.len()];
        job.poll_timer.set(&mut self.queue, self.stage.now + first_poll_in, Event::JobPoll(id));
        let unfinished = self.stage.copies[self.plan.layout.loops[id].copy].pods.counts().desired;
        let are_old = std::mem::take(&mut job.has_old_jobs);
        if let Some(decision) = jobs.clear(object.spec.version, unfinished, are_old) {
            self.act_on_jobs(id, decision);
        }
    }

    pub(super) fn poll_for_jobs(&mut self, id: LoopId) {
        let (stage, copy) = (&self.stage, self.plan.layout.loops[id].copy);
        let Some(job) = &mut self.scaled_jobs[id] else { return };
        if !job.poll_timer.fires(stage.now) || stage.is_down(Component::Keda) {
            return;
        }
        let ((object, jobs), waited) = (job.revision.scaled_job(), Cell::default());
        let situation = keda_situation(stage, copy, &object.spec);
        let metrics = Metrics { stage, asker: id, errand: Errand::Poll, waited: &waited };
        let decision = job.keda.poll_for_jobs(
            situation,
            jobs,
            &mut metrics.backends(&object.triggers, &mut job.tokens),
        );
        let next = stage.now + object.spec.polling_interval.max(waited.get());
        job.poll_timer.set(&mut self.queue, next, Event::JobPoll(id));
        self.follow_wanted(copy, decision.wanted);
        self.act_on_jobs(id, decision);
    }

    fn act_on_jobs(&mut self, id: LoopId, decision: Decision) {
        let (Some(job), copy) = (&self.scaled_jobs[id], self.plan.layout.loops[id].copy) else {
            return;
        };
        let has_polled = !matches!(decision.reason, Reason::Rollout | Reason::Restart);
        let step = Step {
            by: id,
            revision: job.revision,
            replicas: self.stage.copies[copy].pods.counts(),
            verdict: Verdict::Jobs(decision),
            metrics: &[],
            triggers: if has_polled { job.keda.findings() } else { &[] },
            composite: None,
            is_cut_off: false,
            hpa: None,
        };
        self.observer.notice(self.stage.now, Notice::Step(step));
        if decision.to != decision.from {
            self.scale(copy, decision.to);
        }
    }
}
