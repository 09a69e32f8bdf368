//! Acting on KEDA and the HPA.

use super::World;
use crate::base::units::{CopyId, LoopId, Span};
use crate::control::hpa;
use crate::plan::{Component, Revision};
use crate::sim::autoscaler::Autoscaler;
use crate::sim::metrics::Errand;
use crate::sim::observation::{Notice, Observer, Verdict};

impl<'p, O: Observer> World<'p, O> {
    pub(super) fn start_loop(&mut self, id: LoopId) {
        if self.revision_for(id).1.jobs.is_some() {
            return self.start_scaled_job(id);
        }
        let copy = self.plan.layout.loops[id].copy;
        self.loops[id] = Some(Autoscaler::new(id, copy, self.revision_for(id).1, self.stage.now));
        self.reconcile(id);
    }

    pub(super) fn stop_loop(&mut self, id: LoopId) {
        self.scaled_jobs[id] = None;
        let was_falling_back =
            self.loops[id].take().is_some_and(|autoscaler| autoscaler.is_falling_back());
        self.tell(Notice::Revised { by: id, revision: None });
        self.follow_fallback(id, was_falling_back);
    }

    pub(super) fn reconcile(&mut self, id: LoopId) {
        let (index, revision) = self.revision_for(id);
        let Some(autoscaler) = &mut self.loops[id] else { return self.revise_scaled_job(id) };
        let was_falling_back = autoscaler.is_falling_back();
        let paused_at = autoscaler.reconcile(revision, &mut self.stage, &mut self.queue);
        self.tell(Notice::Revised { by: id, revision: Some(index) });
        if let Some(replicas) = paused_at {
            self.set(self.plan.layout.loops[id].copy, replicas, Some(id));
        }
        self.follow_fallback(id, was_falling_back);
    }

    /// Nearly all events are polls and syncs. Each is compiled as one function, down to the signal.
    #[inline(never)]
    pub(super) fn poll(&mut self, id: LoopId) {
        self.step(id, Errand::Poll);
    }

    #[inline(never)]
    pub(super) fn sync(&mut self, id: LoopId) {
        self.step(id, Errand::Sync);
    }

    #[inline(always)]
    fn step(&mut self, id: LoopId, errand: Errand) {
        let Some(autoscaler) = &mut self.loops[id] else { return };
        let was_falling_back = autoscaler.is_falling_back();
        let step = match errand {
            Errand::Poll => autoscaler.poll(&self.stage, &mut self.queue),
            Errand::Sync => autoscaler.sync(&self.stage, &mut self.queue),
        };
        let Some(step) = step else { return };
        if O::HEEDS_STEPS {
            self.observer.notice(self.stage.now, Notice::Step(step));
        }
        let (verdict, (from, to)) = (step.verdict, step.verdict.counts());
        if let Verdict::Sync(hpa::Decision { wanted: Some(wanted), .. }) = verdict {
            self.follow_wanted(self.plan.layout.loops[id].copy, wanted.replicas);
        }
        self.follow_fallback(id, was_falling_back);
        if to != from {
            self.scale(self.plan.layout.loops[id].copy, to);
        }
    }

    #[inline(always)]
    pub(super) fn follow_wanted(&mut self, copy: CopyId, replicas: u32) {
        if std::mem::replace(&mut self.stage.copies[copy].wanted, replicas) != replicas {
            self.tell(Notice::Wanted { copy, replicas });
        }
    }

    /// An operator that comes back polls at once. Failure counts survive, in the objects' status.
    pub(super) fn set_down(&mut self, component: Component, is_down: bool) {
        let outages = &mut self.stage.outages[component as usize];
        *outages = if is_down { *outages + 1 } else { *outages - 1 };
        if component == Component::Keda && *outages == 0 {
            for id in self.plan.layout.loops.ids() {
                self.restart_job_polls(id, Span::ZERO);
                self.loops[id].iter_mut().for_each(|autoscaler| {
                    autoscaler.restart_keda(self.stage.now, false, &mut self.queue)
                });
            }
        }
    }

    pub(super) fn revision_for(&self, id: LoopId) -> (usize, &'p Revision) {
        let autoscaler = self.plan.layout.loops[id].autoscaler;
        let index = self.revisions[autoscaler];
        (index, &self.plan.autoscalers[autoscaler].revisions[index])
    }

    #[inline(always)]
    fn follow_fallback(&mut self, id: LoopId, was_on: bool) {
        let is_on = self.loops[id].as_ref().is_some_and(Autoscaler::is_falling_back);
        if is_on != was_on {
            self.count_fallback(self.plan.layout.loops[id].copy, is_on);
        }
    }

    #[cold]
    fn count_fallback(&mut self, copy: CopyId, starts: bool) {
        let fallbacks = &mut self.stage.copies[copy].fallbacks;
        *fallbacks = if starts { *fallbacks + 1 } else { *fallbacks - 1 };
        let on = *fallbacks > 0;
        self.tell(Notice::Fallback { copy, on });
    }
}
