//! Names of numbers that can be read during a run: signals and series.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::fleet::Atlas;
use super::groups::Groups;
use super::signals::SignalNames;
use crate::error::{Error, Result};
use crate::input::field::Field;
use crate::input::names::Directory;
use crate::input::yaml::Node;
use crate::sim::plan::{GroupSeries, Input, Layout, WorkloadSeries};
use crate::units::WorkloadId;
use crate::wording::{abridged, suggestion};

pub(super) struct Inputs<'a> {
    pub(super) signals: SignalNames<'a>,
    pub(super) workloads: &'a Directory<WorkloadId>,
    pub(super) groups: &'a Groups,
    pub(super) atlas: &'a Atlas,
    /// The series that were resolved so far, each with its refusal in case that copy does not exist.
    pub(super) unchecked: RefCell<Vec<(Input, Error)>>,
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
        let input = field.blame(self.series(owner, series))?;
        let refusal = field.refuse(
            "that has no copy in each cluster, since no rule places it",
            "leave out the `@` and the cluster",
        );
        self.unchecked.borrow_mut().push((input, refusal));
        Ok(input)
    }

    fn series(&self, owner: &str, series: &str) -> Result<Input> {
        let (owner, cluster) = match owner.rsplit_once('@') {
            Some((owner, cluster)) => (owner, Some(self.atlas.find_cluster(cluster)?)),
            None => (owner, None),
        };
        if let Some((_, series)) = WorkloadSeries::NAMED.iter().find(|(name, _)| *name == series) {
            return Ok(Input::Workload(self.workloads.find(owner)?, cluster, *series));
        }
        if let Some((_, series)) = GroupSeries::NAMED.iter().find(|(name, _)| *name == series) {
            return Ok(Input::Group(self.groups.find(owner)?, cluster, *series));
        }
        if series == "placed" {
            let no_cluster = || {
                Error::new(
                    "`placed` is a series of a rule and a cluster",
                    format!("write `{owner}@CLUSTER.placed`"),
                )
            };
            return Ok(Input::Placed(
                self.atlas.rules.find(owner)?,
                cluster.ok_or_else(no_cluster)?,
            ));
        }
        let known = WorkloadSeries::NAMED
            .iter()
            .map(|(name, _)| *name)
            .chain(GroupSeries::NAMED.iter().map(|(name, _)| *name));
        Err(Error::new(
            format!("there is no series `{}`", abridged(series)),
            suggestion(series, known.chain(["placed"])),
        ))
    }

    pub(super) fn check_copies(&self, layout: &Layout) -> Result<()> {
        let is_missing = |input: &Input| match *input {
            Input::Workload(workload, cluster, _) => {
                cluster.is_some() && layout.copies_in(workload, cluster).next().is_none()
            }
            Input::Group(group, cluster, _) => layout.pools_in(group, cluster).next().is_none(),
            Input::Signal(_) | Input::Placed(..) => false,
        };
        self.unchecked
            .take()
            .into_iter()
            .find(|(input, _)| is_missing(input))
            .map_or(Ok(()), |(_, refusal)| Err(refusal))
    }
}
