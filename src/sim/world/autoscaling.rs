//! Acting on the decisions of KEDA and the HPA.

use super::World;
use crate::base::{AutoscalerInstanceId, Span, WorkloadInstanceId};
use crate::control::hpa;
use crate::plan::{Component, Generation};
use crate::sim::autoscaler::Autoscaler;
use crate::sim::metrics::Caller;
use crate::sim::observation::{Observation, Observer, ScaleDecision};
use crate::sim::replica_scaler::ReplicaScaler;

impl<'p, O: Observer> World<'p, O> {
    pub(super) fn start_autoscaler(&mut self, id: AutoscalerInstanceId) {
        if self.generation_for(id).1.is_scaled_job() {
            return self.start_scaled_job(id);
        }
        let instance = self.plan.layout.autoscalers[id].instance;
        let scaler = ReplicaScaler::new(id, instance, self.generation_for(id).1, self.state.now);
        self.autoscalers[id] = Some(Autoscaler::Replicas(scaler));
        self.reconcile(id);
    }

    pub(super) fn stop_autoscaler(&mut self, id: AutoscalerInstanceId) {
        let was_falling_back =
            self.autoscalers[id].take().is_some_and(|autoscaler| autoscaler.is_falling_back());
        self.emit(Observation::Generation { by: id, generation: None });
        self.follow_fallback(id, was_falling_back);
    }

    pub(super) fn reconcile(&mut self, id: AutoscalerInstanceId) {
        let (index, generation) = self.generation_for(id);
        let Some(Autoscaler::Replicas(autoscaler)) = &mut self.autoscalers[id] else {
            return self.reconcile_scaled_job(id);
        };
        let was_falling_back = autoscaler.is_falling_back();
        let paused_at = autoscaler.reconcile(generation, &mut self.state, &mut self.events);
        self.emit(Observation::Generation { by: id, generation: Some(index) });
        if let Some(replicas) = paused_at {
            self.set_count(self.plan.layout.autoscalers[id].instance, replicas, Some(id));
        }
        self.follow_fallback(id, was_falling_back);
    }

    /// Polls and syncs are nearly all events, and most are skipped. So that check is part of the event
    /// loop, and all the rest of each kind is inlined into one function.
    #[inline(always)]
    pub(super) fn step(&mut self, id: AutoscalerInstanceId, caller: Caller) {
        let Some(Autoscaler::Replicas(autoscaler)) = &mut self.autoscalers[id] else { return };
        if !autoscaler.is_due(caller, self.state.now)
            || (O::SKIPS_STEPS && autoscaler.skip(caller, &self.state, &mut self.events))
        {
            return;
        }
        match caller {
            Caller::Poll => self.poll(id),
            Caller::Sync => self.sync(id),
        }
    }

    #[inline(never)]
    fn poll(&mut self, id: AutoscalerInstanceId) {
        self.run_step(id, Caller::Poll);
    }

    #[inline(never)]
    fn sync(&mut self, id: AutoscalerInstanceId) {
        self.run_step(id, Caller::Sync);
    }

    #[inline(always)]
    fn run_step(&mut self, id: AutoscalerInstanceId, caller: Caller) {
        let Some(Autoscaler::Replicas(autoscaler)) = &mut self.autoscalers[id] else { return };
        let was_falling_back = autoscaler.is_falling_back();
        let step = match caller {
            Caller::Poll => autoscaler.poll(&self.state, &mut self.events, O::SKIPS_STEPS),
            Caller::Sync => autoscaler.sync(&self.state, &mut self.events, O::SKIPS_STEPS),
        };
        let Some(step) = step else { return };
        if O::OBSERVES_STEPS {
            self.observer.observe(self.state.now, Observation::Step(step));
        }
        let (decision, (from, to)) = (step.decision, step.decision.counts());
        if let ScaleDecision::Sync(hpa::Decision { wanted: Some(wanted), .. }) = decision {
            self.follow_wanted(self.plan.layout.autoscalers[id].instance, wanted.replicas);
        }
        self.follow_fallback(id, was_falling_back);
        if to != from {
            self.scale(self.plan.layout.autoscalers[id].instance, to);
        }
    }

    #[inline(always)]
    pub(super) fn follow_wanted(&mut self, instance: WorkloadInstanceId, replicas: u32) {
        if std::mem::replace(&mut self.state.instances[instance].wanted, replicas) != replicas {
            self.emit(Observation::Wanted { instance, replicas });
        }
    }

    /// KEDA's operator polls as soon as it is back. Failure counts survive in the objects' status.
    pub(super) fn set_down(&mut self, component: Component, is_down: bool) {
        let outages = &mut self.state.outages[component as usize];
        *outages = if is_down { *outages + 1 } else { *outages - 1 };
        if component == Component::Keda && *outages == 0 {
            for id in self.plan.layout.autoscalers.ids() {
                match &mut self.autoscalers[id] {
                    Some(Autoscaler::Replicas(scaler)) => {
                        scaler.restart_keda(self.state.now, false, &mut self.events)
                    }
                    Some(Autoscaler::Jobs(_)) => self.restart_job_polls(id, Span::ZERO),
                    None => {}
                }
            }
        }
    }

    pub(super) fn generation_for(&self, id: AutoscalerInstanceId) -> (usize, &'p Generation) {
        let autoscaler = self.plan.layout.autoscalers[id].autoscaler;
        let index = self.generations[autoscaler];
        (index, &self.plan.autoscalers[autoscaler].generations[index])
    }

    #[inline(always)]
    fn follow_fallback(&mut self, id: AutoscalerInstanceId, was_on: bool) {
        let is_on = self.autoscalers[id].as_ref().is_some_and(Autoscaler::is_falling_back);
        if is_on != was_on {
            self.count_fallback(self.plan.layout.autoscalers[id].instance, is_on);
        }
    }

    #[cold]
    fn count_fallback(&mut self, instance: WorkloadInstanceId, starts: bool) {
        let fallbacks = &mut self.state.instances[instance].fallbacks;
        *fallbacks = if starts { *fallbacks + 1 } else { *fallbacks - 1 };
        let on = *fallbacks > 0;
        self.emit(Observation::Fallback { instance, on });
    }
}
