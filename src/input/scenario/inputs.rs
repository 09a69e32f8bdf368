//! Names of numbers that can be read during a run: signals and series.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::signals::SignalNames;
use crate::error::{Error, Result};
use crate::input::field::Field;
use crate::input::names::Directory;
use crate::input::yaml::Node;
use crate::sim::plan::{Input, WorkloadSeries};
use crate::units::WorkloadId;
use crate::wording::suggestion;

pub(super) struct Inputs<'a> {
    pub(super) signals: SignalNames<'a>,
    pub(super) workloads: &'a Directory<WorkloadId>,
    /// The names of the signals that were resolved so far.
    pub(super) used: RefCell<BTreeSet<String>>,
}

impl Inputs<'_> {
    /// A misspelt `--set signals.NAME` makes a new signal, and would leave the real one as it was.
    pub(super) fn refuse_unused_settings(&self, signals: &Field) -> Result<()> {
        let used = self.used.borrow();
        for (name, signal) in signals.entries()? {
            let setting = signal.node().and_then(Node::setting);
            if let Some(place) = setting.filter(|_| !used.contains(name)) {
                let fix = suggestion(name, used.iter().map(String::as_str));
                return Err(Error::new(
                    format!(
                        "nothing reads `{}`, so setting it would change nothing",
                        signal.path()
                    ),
                    fix,
                )
                .at(place));
            }
        }
        Ok(())
    }

    pub(super) fn resolve(&self, field: &Field) -> Result<Input> {
        let Some((name, _)) = field.scalar() else {
            return Err(field.expected(
                "the name of a signal or a series",
                "define it under `signals`, and name it here",
            ));
        };
        if let Some(signal) = self.signals.get(name) {
            self.used.borrow_mut().insert(name.to_owned());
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
