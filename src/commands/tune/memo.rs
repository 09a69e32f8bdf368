//! The runs that were already made, for a tuning whose runs are too slow to make twice.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::evaluate::{Conditions, Run};
use super::space::Setting;
use crate::diagnostic::Result;

type Entries = BTreeMap<Option<Setting>, Vec<(Conditions, Vec<Run>)>>;

#[derive(Default)]
pub(super) struct Memo(Mutex<Entries>);

impl Memo {
    /// The runs of a setting under these conditions. `run` makes them the first time.
    pub(super) fn runs(
        &self,
        setting: Option<Setting>,
        conditions: &Conditions,
        run: impl FnOnce() -> Result<Vec<Run>>,
    ) -> Result<Vec<Run>> {
        let known = self.entries().get(&setting).and_then(|entries| {
            entries.iter().find(|(other, _)| other.are_like(conditions)).map(|(_, it)| it.clone())
        });
        if let Some(runs) = known {
            return Ok(runs);
        }
        let runs = run()?;
        self.entries().entry(setting).or_default().push((conditions.clone(), runs.clone()));
        Ok(runs)
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().expect("nothing panics while it holds the lock")
    }
}
