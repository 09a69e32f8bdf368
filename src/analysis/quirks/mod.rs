//! Warnings of the controllers' quirks, raised when a run meets one: once for each autoscaler.

mod fallback;
mod hpa;

use std::collections::BTreeMap;

use super::sighting::Sighting;
use crate::place::Place;
use crate::sim::{Plan, Step, Verdict};
use crate::units::{AutoscalerId, Table, Time};
use crate::warning::{Warning, WarningKind};

pub(super) struct Quirks<'p> {
    plan: &'p Plan,
    watches: Table<AutoscalerId, (fallback::Watch, hpa::Watch)>,
    found: Found,
}

type Found = BTreeMap<(AutoscalerId, WarningKind), Warning>;

/// One autoscaler at one moment, and the means to warn of it.
struct Scene<'a> {
    plan: &'a Plan,
    now: Time,
    autoscaler: AutoscalerId,
    found: &'a mut Found,
}

impl Scene<'_> {
    /// `words` gives the message and the fix from the workload's name. It runs only the first time.
    fn warn<Fix: Into<String>>(
        &mut self,
        kind: WarningKind,
        place: &Place,
        words: impl FnOnce(&str) -> (String, Fix),
    ) {
        self.found.entry((self.autoscaler, kind)).or_insert_with(|| {
            let (message, fix) =
                words(&self.plan.workloads[self.plan.autoscalers[self.autoscaler].workload].name);
            Warning::new(kind, place, message, fix)
        });
    }
}

impl<'p> Quirks<'p> {
    pub(super) fn new(plan: &'p Plan) -> Self {
        Self { plan, watches: plan.autoscalers.map(|_| Default::default()), found: Found::new() }
    }

    pub(super) fn step(&mut self, now: Time, step: &Step, sightings: &[Sighting]) {
        let mut scene =
            Scene { plan: self.plan, now, autoscaler: step.autoscaler, found: &mut self.found };
        let (fallback, hpa) = &mut self.watches[step.autoscaler];
        if let Some(object) = &step.revision.keda {
            fallback.step(&mut scene, step, object, sightings);
        }
        if let Verdict::Sync(decision) = step.verdict {
            hpa.sync(&mut scene, step, decision, sightings);
        }
    }

    pub(super) fn into_warnings(mut self) -> impl Iterator<Item = Warning> {
        for (autoscaler, (fallback, hpa)) in self.watches.iter() {
            let mut scene =
                Scene { plan: self.plan, now: self.plan.end, autoscaler, found: &mut self.found };
            fallback.finish(&mut scene);
            hpa.finish(&mut scene);
        }
        self.found.into_values()
    }
}
