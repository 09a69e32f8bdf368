//! The knob of the workload itself: its strategy for rolling out.

use super::{Change, Knob, KnobList, Role};
use crate::manifest::StrategyFixes;
use crate::scaffold::only_workload;

impl KnobList<'_> {
    pub(super) fn of_strategy(&mut self) {
        let plan = &self.suite.baselines[0].healthy.plan;
        let workload = &plan.workloads[only_workload(plan)];
        let is_drilled = self.suite.drills.iter().any(|drill| drill.trial.kind.is_rollout());
        let Some(strategy) = workload.written_strategy.filter(|_| is_drilled) else { return };
        let fixes = StrategyFixes { address: workload.address.as_deref(), update: strategy.update };
        let values = fixes.keep_every_pod().alternatives.into_iter().filter_map(|alternative| {
            let assignments = self.documents.ways_to_make(&alternative.edits, None, 0).pop()?;
            let purpose = "so that no pod goes before its successor is ready";
            Some(Change { assignments, words: alternative.words, purpose })
        });
        // Someone who allows no surge may lack the room, or can't run two versions at once.
        let role = if strategy.update.surge(1) > 0 { Role::Free } else { Role::Costly };
        let values = values.collect();
        self.knobs.push(Knob { role, values });
    }
}
