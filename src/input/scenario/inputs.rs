//! Names of numbers that can be read during a run: signals and series.

use super::signals::SignalNames;
use crate::error::Result;
use crate::input::field::Field;
use crate::input::names::Directory;
use crate::sim::plan::{Input, WorkloadSeries};
use crate::units::WorkloadId;
use crate::wording::suggestion;

pub(super) struct Inputs<'a> {
    pub(super) signals: SignalNames<'a>,
    pub(super) workloads: &'a Directory<WorkloadId>,
}

impl Inputs<'_> {
    pub(super) fn resolve(&self, field: &Field) -> Result<Input> {
        let Some((name, _)) = field.scalar() else {
            return Err(field.expected(
                "the name of a signal or a series",
                "define it under `signals`, and name it here",
            ));
        };
        if let Some(signal) = self.signals.get(name) {
            return Ok(Input::Signal(*signal));
        }
        let Some((owner, series)) = name.rsplit_once('.') else {
            return Err(field.refuse(
                "there is no such signal",
                suggestion(name, self.signals.keys().copied()),
            ));
        };
        let workload = field.blame(self.workloads.find(owner))?;
        let known = WorkloadSeries::NAMED.iter();
        match known.clone().find(|(name, _)| *name == series) {
            Some((_, series)) => Ok(Input::Workload(workload, *series)),
            None => Err(field.refuse(
                "a workload has no such series",
                suggestion(series, known.map(|(name, _)| *name)),
            )),
        }
    }
}
