//! The faults that one trial adds, and the smaller schedules that they can shrink to.

use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::base::{Named, Span, Time};
use crate::plan::FaultCandidate;
use crate::scenario::Documents;

/// Faults to add to a [`Scenario`](crate::Scenario). Its `Debug` form is a list for the scenario's
/// `faults`, followed by `changes:` and a second list if it has rollouts.
#[derive(Clone, PartialEq, Eq)]
pub struct FaultSchedule {
    /// The faults. Where two overlap on one source, the later in this list applies.
    pub(crate) faults: Vec<Injection>,
}

/// One fault of a schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Injection {
    pub(crate) candidate: Arc<FaultCandidate>,
    /// The start, in whole seconds. `length` is in seconds too, and is never 0.
    pub(crate) at: i64,
    pub(crate) length: i64,
}

impl Injection {
    pub(crate) fn start(&self) -> Time {
        Time::after(Span::from_seconds(self.at))
    }

    pub(crate) fn span(&self) -> Span {
        Span::from_seconds(self.length)
    }

    pub(super) fn end(&self) -> i64 {
        self.at + self.length
    }

    pub(super) fn longest(candidate: &FaultCandidate) -> i64 {
        (candidate.longest.millis() / 1000).max(1)
    }

    /// The items that it adds to its list in the scenario.
    pub(crate) fn items(&self) -> Vec<Vec<(&'static str, Json)>> {
        self.candidate.items(self.start(), self.span())
    }
}

impl FaultSchedule {
    pub(crate) const NONE: Self = Self { faults: Vec::new() };

    pub(crate) fn add_to(&self, documents: &mut Documents) {
        for fault in &self.faults {
            let list = fault.candidate.kind.list();
            fault.items().into_iter().for_each(|item| documents.append(list, item));
        }
    }

    /// The size that shrinking reduces: the number of faults first, and then their total length.
    pub(super) fn size(&self) -> (usize, i64) {
        (self.faults.len(), self.faults.iter().map(|fault| fault.length).sum())
    }

    /// Smaller schedules, in the order to try them: one fault dropped, two merged, one shortened.
    /// Each end moves on its own, since a start and a length that shrink together stall.
    pub(super) fn smaller(&self) -> impl Iterator<Item = Self> {
        let indices = || 0..self.faults.len();
        let dropped = indices().map(|index| self.without(index));
        let merged = indices().flat_map(move |first| {
            (first + 1..self.faults.len()).flat_map(move |second| self.merged(first, second))
        });
        let shortened = (1..i64::BITS).flat_map(move |halvings| {
            indices().flat_map(move |index| self.shortened(index, halvings))
        });
        dropped.chain(merged).chain(shortened)
    }

    pub(super) fn with(&self, index: usize, at: i64, length: i64) -> Self {
        let mut changed = self.clone();
        (changed.faults[index].at, changed.faults[index].length) = (at, length);
        changed
    }

    fn without(&self, index: usize) -> Self {
        let mut fewer = self.clone();
        fewer.faults.remove(index);
        fewer
    }

    /// Schedules in which one fault spans two on the same target, in the mode of either.
    fn merged(&self, first: usize, second: usize) -> impl Iterator<Item = Self> {
        let [one, other] = [first, second].map(|index| &self.faults[index]);
        let (at, end) = (one.at.min(other.at), one.end().max(other.end()));
        let share_target = (one.candidate.kind.target(), &one.candidate.name)
            == (other.candidate.kind.target(), &other.candidate.name);
        let candidates = [&one.candidate, &other.candidate]
            .into_iter()
            .filter(move |candidate| share_target && end - at <= Injection::longest(candidate));
        candidates.map(move |candidate| {
            let mut fewer = self.without(second);
            fewer.faults[first] =
                Injection { candidate: Arc::clone(candidate), at, length: end - at };
            fewer
        })
    }

    fn shortened(&self, index: usize, halvings: u32) -> impl Iterator<Item = Self> {
        let Injection { at, length, .. } = self.faults[index];
        let cut = length >> halvings;
        let starts = [at, at + cut].into_iter().filter(move |_| cut > 0);
        starts.map(move |at| self.with(index, at, length - cut))
    }
}

impl fmt::Debug for FaultSchedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let item = |fault: &Injection| {
            let FaultCandidate { kind, name, .. } = &*fault.candidate;
            let (target, at, length) = (kind.target().name(), fault.start(), fault.span());
            format!("{{{target}: {name:?}, mode: {kind}, at: {at}, for: {length}}}")
        };
        let (rollouts, faults): (Vec<_>, Vec<_>) =
            self.faults.iter().partition(|fault| fault.candidate.kind.is_rollout());
        write!(f, "[{}]", faults.into_iter().map(item).collect::<Vec<_>>().join(", "))?;
        let change = |entries: Vec<(&str, Json)>| {
            let entries = entries.iter().map(|(key, value)| format!("{key}: {value}"));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        };
        match &Vec::from_iter(rollouts.into_iter().flat_map(Injection::items).map(change))[..] {
            [] => Ok(()),
            changes => write!(f, " changes: [{}]", changes.join(", ")),
        }
    }
}
