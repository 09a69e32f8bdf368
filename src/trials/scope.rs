//! What a search tries and what it leaves untried, in words.

use super::Searcher;
use crate::base::{Span, Time};
use crate::diagnostic::{counted, listed, spoken};
use crate::plan::FaultCandidate;

/// The most targets that are named.
const TARGETS: usize = 8;

impl Searcher<'_> {
    /// Sentences on the faults that a trial may add, and on what no trial varies.
    pub(crate) fn scope(&self) -> Vec<String> {
        let config = &self.config;
        let alike =
            |a: &FaultCandidate, b: &FaultCandidate| (&a.name, a.longest) == (&b.name, b.longest);
        let target = |modes: &[FaultCandidate]| {
            let names: Vec<String> = modes.iter().map(|each| format!("`{}`", each.kind)).collect();
            let length = match modes {
                _ if modes.iter().all(|each| each.kind.is_instant()) => String::new(),
                _ => format!(", for up to {}", spoken(modes[0].longest.seconds())),
            };
            format!("{} ({}{length})", modes[0].name, names.join(", "))
        };
        let mut targets: Vec<String> = config.candidates.chunk_by(alike).map(target).collect();
        let others = targets.split_off(targets.len().min(TARGETS)).len() as u64;
        targets.extend((others > 0).then(|| counted(others, "other target")));
        let most = counted(config.max_faults as u64, "fault");
        let fixed = [
            config.load.is_none().then(|| "the load".to_owned()),
            (!config.shifts_phases).then(|| "the controllers' timing".to_owned()),
        ];
        let fixed: Vec<String> = fixed.into_iter().flatten().collect();
        let spares_pods = config.candidates.iter().all(|it| !it.kind.hits_pods());
        let sentences = [
            Some(format!("Each trial adds up to {most}, of {}.", listed(&targets))),
            (self.plan.has_queues() && spares_pods).then(|| {
                "No trial fails pods or rolls them out, unless `search.faults` lists their `workload`.".to_owned()
            }),
            self.warm_up_note(),
            (!fixed.is_empty()).then(|| format!("All trials share {}.", listed(&fixed))),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// The part of the warm-up in which no fault starts, if there is a warm-up.
    fn warm_up_note(&self) -> Option<String> {
        let spared = match &self.in_warm_up {
            Some(schedules) => Span::from_seconds(schedules.starts.start),
            None => self.plan.warm - Time::START,
        };
        (spared > Span::ZERO).then(|| {
            let spared = spoken(spared.seconds());
            format!("No fault starts in the first {spared} of the warm-up, while the run settles.")
        })
    }
}
