//! A counterexample as a test of a property: no fault of its kind may break its expectation.

use crate::analysis::History;
use crate::analysis::expectations::check_all;
use crate::base::Named;
use crate::diagnostic::Result;
use crate::document::yaml::{Node, Value, map};
use crate::scenario::{Documents, MARK};
use crate::trials::{Counterexample, SearchConfig};

/// The fewest trials in a test. A cure that is only partial fails fewer trials than none does.
const FEWEST_TRIALS: u64 = 200;

pub(super) struct Regression {
    /// The scenario, with the counterexample marked in it, and with its one expectation.
    pub(super) documents: Documents,
    /// The number of trials, which is 0 if the failure needs no added fault.
    pub(super) trials: u64,
}

impl Regression {
    /// Makes the test of a counterexample. Its trials keep the search's own lengths and number of
    /// faults. Had they only the counterexample's, a slightly longer window would pass them all.
    pub(super) fn of(counterexample: &Counterexample, config: &SearchConfig) -> Self {
        let Counterexample { trial, check, .. } = counterexample;
        let (mut documents, added) = (counterexample.documents.clone(), &trial.schedule.faults);
        let at = documents.scenario.location.clone();
        let scenario = &mut documents.scenario;
        let mark = |item: &mut Node| *item.entry(MARK, &at) = Node::from_json(&true.into(), &at);
        if let Value::List(items) = &mut scenario.entry("expect", &at).value {
            *items = vec![items.swap_remove(counterexample.expectation)];
            items.iter_mut().filter(|_| check.is_some() && !added.is_empty()).for_each(mark);
        }
        scenario.remove("search");
        if added.is_empty() {
            return Self { documents, trials: 0 };
        }
        for list in ["faults", "changes"] {
            let own = added.iter().filter(|fault| fault.candidate.kind.list() == list);
            if let count @ 1.. = own.map(|fault| fault.items().len()).sum()
                && let Value::List(items) = &mut scenario.entry(list, &at).value
            {
                items.iter_mut().rev().take(count).for_each(mark);
            }
        }
        let is_pinned = |candidate: &&_| added.iter().any(|fault| *fault.candidate == **candidate);
        let faults = config.candidates.iter().filter(is_pinned).map(|candidate| {
            Node::map([
                (candidate.kind.target().name(), Node::from(&candidate.name)),
                ("modes", Node::list([candidate.kind.name()])),
                ("maxFor", candidate.longest.into()),
            ])
        });
        let trials = counterexample.trials_to_find.next_multiple_of(100).max(FEWEST_TRIALS);
        *scenario.entry("search", &at) = map! {
            trials: Node::plain(trials),
            maxFaults: Node::plain(config.max_faults),
            faults: Node::list(faults),
            checks: check.map(|check| Node::list([check.name()])),
        };
        Self { documents, trials }
    }

    /// The scenario to save. It refers to the manifests' own files, so that a fix to them counts,
    /// unless the counterexample needs what `--set` did to them.
    pub(super) fn to_save(&self) -> Documents {
        let filed = self.documents.with_manifests_as_filed();
        let fails = || -> Result<bool> {
            let (plan, _) = filed.compile()?;
            if self.trials > 0 {
                filed.search_config(&plan)?;
            }
            Ok(!check_all(&plan, &History::of(&plan)?)[0].passed())
        };
        if fails().unwrap_or(false) { filed } else { self.documents.clone() }
    }
}
