//! The duration of an object's scalings, from a write of a new count to the status that meets it.

use strum::IntoStaticStr;

use super::kind::WorkloadKind;
use crate::base::{Span, Time};

/// The counts in an object's status. Each kind has only some of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    pub(crate) available: u32,
    pub(crate) ready: u32,
    pub(crate) updated: u32,
    pub(crate) fully_labeled: u32,
    pub(crate) current: u32,
    pub(crate) active: u32,
}

impl Status {
    /// The status of an object whose pods are all up to date.
    pub(crate) fn of(pods: u32, ready: u32) -> Self {
        Self {
            available: ready,
            ready,
            updated: pods,
            fully_labeled: pods,
            current: pods,
            active: pods,
        }
    }

    fn meets(self, kind: WorkloadKind, goal: u32) -> bool {
        match kind {
            WorkloadKind::Deployment => [self.available, self.ready, self.updated] == [goal; 3],
            WorkloadKind::StatefulSet => [self.current, self.ready] == [goal; 2],
            WorkloadKind::ReplicaSet => {
                [self.available, self.fully_labeled, self.ready] == [goal; 3]
            }
            WorkloadKind::Job => self.active == goal,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scaling {
    pub(crate) began: Time,
    /// The previous goal, which the pods may never have reached.
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum Outcome {
    Completed(Span),
    /// The goal changed again before the pods reached it.
    Superseded,
    /// The object, or the record of it, ended before the pods reached the goal.
    Unfinished,
}

impl Outcome {
    pub(crate) fn took(self) -> Option<Span> {
        match self {
            Self::Completed(took) => Some(took),
            Self::Superseded | Self::Unfinished => None,
        }
    }
}

/// A tracker of one object's scalings. Each is returned once, by the call that ends it.
#[derive(Clone, Debug)]
pub(crate) struct Tracker {
    kind: WorkloadKind,
    goal: Option<u32>,
    under_way: Option<Scaling>,
}

impl Tracker {
    pub(crate) fn new(kind: WorkloadKind) -> Self {
        Self { kind, goal: None, under_way: None }
    }

    /// The last count learned or written.
    pub(crate) fn goal(&self) -> Option<u32> {
        self.goal
    }

    /// Records a count seen without a scaling, as in a creation or a `get`. A count other than the
    /// goal shows that a write went unseen, which supersedes the scaling under way.
    pub(crate) fn learn(&mut self, replicas: u32) -> Option<Scaling> {
        if self.goal.replace(replicas) == Some(replicas) {
            return None;
        }
        self.end(Outcome::Superseded)
    }

    /// Records a successful write, and returns the scaling that it supersedes. The write starts a
    /// new scaling only if it is known to change the goal.
    pub(crate) fn write(&mut self, now: Time, replicas: u32) -> Option<Scaling> {
        let before = self.goal;
        let superseded = self.learn(replicas);
        if let Some(from) = before.filter(|from| *from != replicas) {
            self.under_way =
                Some(Scaling { began: now, from, to: replicas, outcome: Outcome::Unfinished });
        }
        superseded
    }

    /// Returns the scaling that this status completes.
    pub(crate) fn status(&mut self, now: Time, status: Status) -> Option<Scaling> {
        let scaling = self.under_way.filter(|scaling| status.meets(self.kind, scaling.to))?;
        // A controller can answer before the API server has finished its reply to the write.
        self.end(Outcome::Completed((now - scaling.began).max(Span::ZERO)))
    }

    /// Ends the scaling still under way as unfinished, and returns it.
    pub(crate) fn finish(&mut self) -> Option<Scaling> {
        self.end(Outcome::Unfinished)
    }

    fn end(&mut self, outcome: Outcome) -> Option<Scaling> {
        self.under_way.take().map(|scaling| Scaling { outcome, ..scaling })
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    fn at(seconds: i64) -> Time {
        Time::after(Span::from_seconds(seconds))
    }

    fn scaling(began: i64, from: u32, to: u32, outcome: Outcome) -> Option<Scaling> {
        Some(Scaling { began: at(began), from, to, outcome })
    }

    /// A tracker whose object was asked at 10s to go from 2 to 300.
    fn growing(kind: WorkloadKind) -> Tracker {
        let mut tracker = Tracker::new(kind);
        tracker.learn(2);
        assert_eq!(tracker.write(at(10), 300), None);
        tracker
    }

    #[test]
    fn each_kind_waits_for_its_own_counts() {
        let all = Status::of(300, 300);
        let one_short = [
            ("available", Status { available: 299, ..all }),
            ("ready", Status { ready: 299, ..all }),
            ("updated", Status { updated: 299, ..all }),
            ("labeled", Status { fully_labeled: 299, ..all }),
            ("current", Status { current: 299, ..all }),
            ("active", Status { active: 299, ..all }),
        ];
        let awaited = WorkloadKind::VARIANTS.iter().map(|&kind| {
            let holding = one_short
                .iter()
                .filter(|(_, short)| growing(kind).status(at(20), *short).is_none());
            holding.map(|(name, _)| *name).collect::<Vec<_>>().join(" ")
        });
        assert_eq!(
            awaited.collect::<Vec<_>>(),
            ["available ready updated", "ready current", "available ready labeled", "active"]
        );
    }

    #[test]
    fn the_same_goal_again_does_not_restart_the_clock() {
        let mut tracker = growing(WorkloadKind::Deployment);
        assert_eq!(tracker.write(at(15), 300), None);
        let completed = scaling(10, 2, 300, Outcome::Completed(Span::from_seconds(12)));
        assert_eq!(tracker.status(at(22), Status::of(300, 300)), completed);
        assert_eq!(tracker.status(at(23), Status::of(300, 300)), None);
        assert_eq!(tracker.finish(), None);
    }

    #[test]
    fn a_new_goal_supersedes_and_starts_from_the_old_one() {
        let mut tracker = growing(WorkloadKind::Deployment);
        assert_eq!(tracker.write(at(15), 0), scaling(10, 2, 300, Outcome::Superseded));
        assert_eq!(tracker.status(at(16), Status::of(300, 300)), None);
        assert_eq!(tracker.finish(), scaling(15, 300, 0, Outcome::Unfinished));
    }

    #[test]
    fn an_unseen_write_supersedes_but_starts_nothing() {
        let mut tracker = growing(WorkloadKind::Job);
        assert_eq!(tracker.learn(300), None);
        assert_eq!(tracker.learn(4), scaling(10, 2, 300, Outcome::Superseded));
        assert_eq!(tracker.finish(), None);
    }

    #[test]
    fn a_write_over_an_unknown_count_only_sets_the_goal() {
        let mut tracker = Tracker::new(WorkloadKind::Deployment);
        tracker.write(at(1), 5);
        assert_eq!((tracker.finish(), tracker.goal()), (None, Some(5)));
    }
}
