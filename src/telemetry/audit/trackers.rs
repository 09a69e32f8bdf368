//! A tracker for each object that exists, and the scalings that have ended.

use std::collections::BTreeMap;

use super::event::{Access, State, Traits, WorkloadState};
use super::gaps::Gap;
use super::{Entry, Workload};
use crate::base::Time;
use crate::control::WorkloadKind;
use crate::control::timing::{Outcome, Scaling, Tracker};

#[derive(Default)]
pub(super) struct Trackers {
    alive: BTreeMap<Workload, Object>,
    /// The scalings of objects that are gone, each with the line on which it began.
    closed: Vec<(u64, Entry)>,
}

/// One life of an object, from its creation or first mention.
struct Object {
    uid: Option<String>,
    version: Option<u64>,
    traits: Option<Traits>,
    tracker: Tracker,
    /// The line on which the goal last changed.
    goal_line: u64,
    /// The ended scalings, kept until the object is gone, since a Scale does not name its owner.
    ended: Vec<(u64, Scaling)>,
}

impl Trackers {
    /// Takes observations in time order, and says if one could not be used in full.
    pub(super) fn observe(&mut self, line: u64, observation: WorkloadState) -> Option<Gap> {
        let WorkloadState { workload, time, state, .. } = observation;
        let Some(state) = state else {
            self.close(&workload);
            return None;
        };
        if let Some(known) = self.alive.get(&workload) {
            if state.access != Access::Create && known.is_newer_than(&state) {
                let is_lost = state.access == Access::Write
                    && !known.is_owned()
                    && known.tracker.goal() != Some(state.replicas);
                return is_lost.then_some(Gap::OutdatedWrite);
            }
            if state.access == Access::Create || known.is_other_than(&state) {
                self.close(&workload);
            }
        }
        let kind = workload.kind;
        self.alive.entry(workload).or_insert_with(|| Object::new(kind)).observe(line, time, state)
    }

    /// Every scaling, in the order they began.
    pub(super) fn finish(mut self) -> Vec<Entry> {
        while let Some((workload, object)) = self.alive.pop_first() {
            self.closed.extend(object.into_entries(&workload));
        }
        self.closed.sort_unstable_by_key(|(line, entry)| (entry.scaling.began, *line));
        self.closed.into_iter().map(|(_, entry)| entry).collect()
    }

    fn close(&mut self, workload: &Workload) {
        if let Some(object) = self.alive.remove(workload) {
            self.closed.extend(object.into_entries(workload));
        }
    }
}

impl Object {
    fn new(kind: WorkloadKind) -> Self {
        let tracker = Tracker::new(kind);
        Self { uid: None, version: None, traits: None, tracker, goal_line: 0, ended: Vec::new() }
    }

    /// Whether `state` is out of date, as that of a cached read or a slow reply can be.
    fn is_newer_than(&self, state: &State) -> bool {
        self.version.zip(state.version).is_some_and(|(known, shown)| known > shown)
    }

    /// Whether `state` is of a new object of this name, or a Deployment adopted or orphaned it.
    fn is_other_than(&self, state: &State) -> bool {
        let owners = self.traits.zip(state.traits);
        self.uid.as_ref().zip(state.uid.as_ref()).is_some_and(|(known, shown)| known != shown)
            || owners.is_some_and(|(was, is)| was.owned_by_deployment != is.owned_by_deployment)
    }

    fn is_owned(&self) -> bool {
        self.traits.is_some_and(|traits| traits.owned_by_deployment)
    }

    fn observe(&mut self, line: u64, time: Time, state: State) -> Option<Gap> {
        self.uid = state.uid.or(self.uid.take());
        self.version = state.version.or(self.version);
        self.traits = state.traits.or(self.traits);
        if self.is_owned() {
            return None;
        }
        let before = self.tracker.goal();
        let ended = match state.access {
            Access::Write => self.tracker.write(time, state.replicas),
            Access::Create | Access::Read => self.tracker.learn(state.replicas),
            Access::Status(status) => {
                self.tracker.learn(state.replicas).or_else(|| self.tracker.status(time, status))
            }
        };
        self.ended.extend(ended.map(|scaling| (self.goal_line, scaling)));
        if before == Some(state.replicas) {
            return None;
        }
        self.goal_line = line;
        match (state.access, before) {
            (Access::Write, None) => Some(Gap::UnknownOldCount),
            (Access::Read | Access::Status(_), Some(_)) => Some(Gap::UnseenWrite),
            _ => None,
        }
    }

    fn into_entries(mut self, workload: &Workload) -> impl Iterator<Item = (u64, Entry)> {
        self.ended.extend(self.tracker.finish().map(|scaling| (self.goal_line, scaling)));
        if self.is_owned() {
            self.ended.clear();
        }
        let one_at_a_time = self.traits.and_then(|traits| traits.one_at_a_time);
        let mut previous = None;
        self.ended.into_iter().map(move |(line, scaling)| {
            let took_over = previous.replace(scaling.outcome) == Some(Outcome::Superseded);
            (line, Entry { workload: workload.clone(), scaling, took_over, one_at_a_time })
        })
    }
}
