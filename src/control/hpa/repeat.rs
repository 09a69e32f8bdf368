//! The syncs that would only repeat the last, which the simulator may skip.
//!
//! A sync depends on its metrics only through the counts that they propose. So while the pods and
//! those counts stay the same, it decides the same, until a recommendation leaves a window.

use super::proposal::{self, Reading, Tolerance};
use super::{Decision, Hpa, Inputs, Reason};
use crate::base::{Ticks, Time};

impl Hpa {
    /// The time from which a sync could depart from `decision`, though its proposals were the same.
    /// Call it straight after the sync that gave the decision.
    #[inline]
    pub(crate) fn repeats_until(&self, decision: Decision) -> Time {
        let has_failure = self.findings.iter().any(|finding| finding.proposal.is_err());
        // A policy's allowance grows as its scale events age.
        if decision.to != decision.from || decision.reason == Reason::Policy || has_failure {
            Time::START
        } else if self.findings.is_empty() {
            Time::NEVER
        } else {
            self.recommendations.next_expiry()
        }
    }

    /// A test of whether a reading of this metric proposes the count that the last sync's did.
    #[inline(always)]
    pub(crate) fn repeats_with(&self, inputs: Inputs, metric: usize) -> impl Fn(Reading) -> bool {
        let (target, replicas) = (inputs.spec.targets[metric], inputs.replicas);
        let tolerance = Tolerance::of(inputs.spec, inputs.settings);
        let last = self.findings[metric].proposal.map(|last| last.replicas).ok();
        move |reading| {
            proposal::propose(target, reading, replicas, tolerance)
                .is_ok_and(|proposal| Some(proposal.replicas) == last)
        }
    }

    /// Remembers what syncs at these ticks would have, had each repeated the last.
    #[inline]
    pub(crate) fn repeat(&mut self, syncs: Ticks) {
        if !self.findings.is_empty() {
            self.recommendations.repeat(syncs);
        }
    }
}
