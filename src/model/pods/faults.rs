//! Faults of running pods. Each hits the oldest ready ones.

use super::cohort::Cohort;
use super::stopping::Stage;
use super::{Pods, Transition};
use crate::base::{FaultId, Time};
use crate::control::hpa::CPU_INITIALIZATION_PERIOD;
use crate::control::rollout::Amount;

impl Pods<'_> {
    /// Kills pods with no grace period.
    pub(crate) fn kill_oldest(&mut self, amount: Amount) {
        for cohort in self.take_oldest_ready(amount) {
            self.discount(Stage::Ready, cohort);
            self.kill(cohort);
        }
    }

    /// Makes pods fail their readiness probe until [`Self::restore`].
    pub(crate) fn make_unready(&mut self, fault: FaultId, amount: Amount) {
        for cohort in self.take_oldest_ready(amount) {
            self.counts.ready -= cohort.count;
            self.unready.push((fault, cohort));
            self.note(Transition::Unready(cohort.serials()));
        }
    }

    pub(crate) fn restore(&mut self, fault: FaultId, now: Time) {
        for (_, cohort) in Vec::from_iter(self.unready.extract_if(.., |(by, _)| *by == fault)) {
            self.add_ready(Cohort { ready_at: now, ..cohort });
        }
    }

    /// The pods that a fault keeps unready, and those of them that the HPA takes to be still
    /// initializing, whose CPU it sets aside (`groupPods`).
    pub(crate) fn unready(&self, now: Time) -> (u32, u32) {
        self.unready.iter().fold((0, 0), |(all, young), (_, cohort)| {
            let is_young = now - cohort.created < CPU_INITIALIZATION_PERIOD;
            (all + cohort.count, young + if is_young { cohort.count } else { 0 })
        })
    }

    fn take_oldest_ready(&mut self, amount: Amount) -> Vec<Cohort> {
        let (mut left, mut taken) = (amount.rounded_up(self.counts.ready), Vec::new());
        while left > 0
            && let Some((_, mut rest)) = self.ready.pop_first()
        {
            let cohort = rest.take_oldest(left);
            left -= cohort.count;
            taken.push(cohort);
            self.ready.extend((rest.count > 0).then_some((rest.serial, rest)));
        }
        taken
    }
}
