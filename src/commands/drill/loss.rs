//! The one measure by which a drill is harmed, cured or made worse.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::analysis::{History, Series};
use crate::base::{Span, Time, WorkloadId};
use crate::diagnostic::Result;
use crate::plan::Plan;
use crate::scaffold::{only_workload, pod_count};
use crate::sim::{Observation, Observer, simulate};

/// The most that a cured drill loses.
pub(super) const CURED: f64 = 0.02;
/// The least that a fault must add to the healthy run's loss to get the blame for it.
const BLAMED: f64 = 0.005;

/// The time that a node autoscaler may take to order a node for a pod.
const TIME_TO_ORDER: Span = Span::from_seconds(30);

/// What counts as lost. Only a workload with a queue can drop work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    /// The work that is dropped, of all that arrives.
    Dropped,
    /// The time that pods wait for a node, of all their time.
    Pending,
    /// The part of that time beyond a usual wait. The Cluster Autoscaler and Karpenter order only
    /// for pods that are already pending, so some wait is no harm.
    Overdue,
    /// The pods or jobs that are missing, of those in a healthy run.
    Missing,
}

/// A run's losses over time.
pub(super) struct Losses {
    lost: Series,
    all: Series,
    end: Time,
}

/// The shares that a run lost.
#[derive(Clone, Copy)]
pub(super) struct Loss {
    /// The share while the fault lasted.
    pub(super) during: f64,
    /// The share from the fault's start to the end of the run, as a saved drill scores it.
    pub(super) overall: f64,
}

impl Measure {
    pub(super) fn of(plan: &Plan) -> Self {
        let workload = &plan.workloads[only_workload(plan)];
        match (&workload.serves, workload.groups.first()) {
            (Some(_), _) => Self::Dropped,
            (None, Some(group)) if plan.groups[*group].is_drained() => Self::Overdue,
            (None, Some(_)) => Self::Pending,
            (None, None) => Self::Missing,
        }
    }
}

impl Losses {
    /// Runs `plan`. `healthy` is the count from which pods can be missing.
    pub(super) fn of(plan: &Plan, healthy: &Series) -> Result<Self> {
        let (end, measure) = (plan.end, Measure::of(plan));
        if measure == Measure::Dropped {
            let mut losses = Self { lost: Series::new(), all: Series::new(), end };
            simulate(plan, &mut losses)?;
            return Ok(losses);
        }
        let history = History::of(plan)?;
        let pods = history.workload(only_workload(plan));
        Ok(if measure == Measure::Pending {
            Self { lost: pods.pending.clone(), all: pods.pods.clone(), end }
        } else if measure == Measure::Overdue {
            let boot = plan.groups.values().map(|group| group.nodes.boot.typical()).max();
            let lost = overdue(&pods.pending, boot.unwrap_or_default() + TIME_TO_ORDER);
            Self { lost, all: pods.pods.clone(), end }
        } else {
            // Jobs end in waves, which a fault puts out of step, so spare ones offset missing ones.
            let counts = [healthy, pod_count(plan, &history)];
            let lost = Series::combined(&counts, |both| both[0] - both[1]);
            Self { lost, all: healthy.clone(), end }
        })
    }

    pub(super) fn in_fault(&self, fault: &Range<Time>) -> Loss {
        Loss { during: self.share(fault.clone()), overall: self.since(fault.start) }
    }

    pub(super) fn since(&self, start: Time) -> f64 {
        self.share(start..self.end)
    }

    fn share(&self, window: Range<Time>) -> f64 {
        let [lost, all] =
            [&self.lost, &self.all].map(|series| series.integral(window.clone(), |it| it));
        if all > 0.0 { (lost / all).clamp(0.0, 1.0) } else { 0.0 }
    }
}

/// The pods that have been `pending` for longer than `usual`, given that the oldest get nodes first.
fn overdue(pending: &Series, usual: Span) -> Series {
    let (mut changes, mut before) = (BTreeMap::<Time, f64>::new(), 0.0);
    for &(time, count) in pending.points() {
        *changes.entry(if count > before { time + usual } else { time }).or_default() +=
            count - before;
        before = count;
    }
    let (mut series, mut count) = (Series::new(), 0.0);
    for (time, change) in changes {
        count += change;
        series.set(time, count.max(0.0));
    }
    series
}

impl Observer for Losses {
    const OBSERVES_STEPS: bool = false;

    fn observe(&mut self, _: Time, observation: Observation) {
        if let Observation::Flow { phase, .. } = observation {
            self.lost.set(Time::reaching(phase.start), phase.drops);
            self.all.set(Time::reaching(phase.start), phase.arrivals);
        }
    }

    fn watches(&self, _: WorkloadId) -> bool {
        true
    }

    fn is_full(&self) -> bool {
        false
    }
}

impl Loss {
    /// The share that reports give. It is the later one only where the harm came after the fault.
    pub(super) fn share(self) -> f64 {
        self.during.max(self.overall)
    }

    pub(super) fn is_cured(self) -> bool {
        self.share() <= CURED
    }

    /// Whether this is more than a cure would leave, and not just what the `healthy` run loses.
    pub(super) fn is_harm(self, healthy: Self) -> bool {
        !self.is_cured() && self.exceeds(healthy, BLAMED)
    }

    /// Whether this exceeds `other`, and does not make up for that after the fault.
    pub(super) fn is_worse_than(self, other: Self, margin: f64) -> bool {
        self.exceeds(other, margin) && self.overall > other.overall
    }

    pub(super) fn exceeds(self, other: Self, margin: f64) -> bool {
        self.during > other.during + margin || self.overall > other.overall + margin
    }
}
