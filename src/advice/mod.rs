//! A run's incidents and their causes, and fixes that have been tried by running it again.

mod cause;
mod cure;
mod effect;
mod incident;
mod moves;
mod outcome;
mod owners;
mod reruns;
mod warnings;

pub(crate) use cause::{Cause, Limit};
pub(crate) use incident::{Harm, Incident};

use crate::analysis::Record;
use crate::base::limits;
use crate::diagnostic::{Result, Tried, Warning};
use crate::scenario::{Assignment, Documents};
use reruns::Reruns;

/// A run with all that its reports say of harm and cure.
pub(crate) struct Review {
    /// The run. Its warnings carry their tried fixes.
    pub(crate) record: Record,
    /// The worst incidents, worst first.
    pub(crate) incidents: Vec<Reviewed>,
    /// The number of lesser incidents.
    pub(crate) unlisted: usize,
}

/// An incident with its cause, and what was found to do about it.
pub(crate) struct Reviewed {
    pub(crate) incident: Incident,
    pub(crate) cause: Cause,
    /// The changes in words, or else why there are none.
    pub(crate) fix: String,
    pub(crate) tried: Option<Tried>,
}

impl Review {
    /// Runs `documents`, and reviews the run.
    pub(crate) fn run(documents: &Documents) -> Result<Self> {
        Self::run_knowing(documents, &[])
    }

    /// Runs and reviews `documents`. An incident gets the `proved` changes as its fix if they help.
    pub(crate) fn run_knowing(documents: &Documents, proved: &[Assignment]) -> Result<Self> {
        let (plan, warnings) = documents.compile()?;
        Ok(Self::knowing(documents, Record::of(plan, warnings)?, None, proved))
    }

    /// Tries the fixes of a run's warnings, for a report that lists no incidents.
    pub(crate) fn of_warnings(documents: &Documents, mut record: Record) -> Record {
        let mut reruns = Reruns::new(documents, &record, None);
        let warnings = record.warnings.iter().map(|each| warnings::try_fix(&mut reruns, each));
        record.warnings = warnings.collect();
        record
    }

    /// Reviews a run of `documents`, with at most `tries` reruns, or as many as its size allows.
    pub(crate) fn of(documents: &Documents, record: Record, tries: Option<u64>) -> Self {
        Self::knowing(documents, record, tries, &[])
    }

    fn knowing(
        documents: &Documents,
        mut record: Record,
        tries: Option<u64>,
        proved: &[Assignment],
    ) -> Self {
        let mut reruns = Reruns::new(documents, &record, tries);
        let mut incidents = reruns.today.incidents.clone();
        let lesser = incidents.split_off(incidents.len().min(limits::INCIDENTS));
        let review = |reruns: &mut Reruns, incident: Incident| {
            let cause = Cause::of(&incident, &record, reruns.healthy.as_ref());
            let (fix, tried) = cure::find(reruns, &incident, proved);
            Reviewed { incident, cause, fix, tried }
        };
        // If the reruns run out, they have gone to what matters most.
        let mut incidents = incidents.into_iter();
        let mut reviewed = Vec::from_iter(incidents.next().map(|worst| review(&mut reruns, worst)));
        let warnings = record.warnings.iter().map(|each| warnings::try_fix(&mut reruns, each));
        let warnings = warnings.collect();
        reviewed.extend(incidents.map(|incident| review(&mut reruns, incident)));
        record.warnings = warnings;
        Self { record, incidents: reviewed, unlisted: lesser.len() }
    }
}

/// Tries the fixes of some of a scenario's warnings, for a command that reports no single run.
pub(crate) fn try_fixes(documents: &Documents, warnings: &[Warning]) -> Vec<Warning> {
    let run = || {
        let (plan, warnings) = documents.compile().ok()?;
        (Reruns::allowed(documents, &plan) > 0).then(|| Record::of(plan, warnings).ok())?
    };
    match warnings.iter().any(warnings::has_edits).then(run).flatten() {
        Some(record) => {
            let mut reruns = Reruns::new(documents, &record, None);
            warnings.iter().map(|each| warnings::try_fix(&mut reruns, each)).collect()
        }
        None => warnings.iter().map(warnings::untried).collect(),
    }
}
