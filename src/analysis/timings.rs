//! The length of each scaling and where its time went, by the tracker that also reads audit logs.

use std::ops::Range;

use super::history::History;
use crate::base::{Span, Table, Time, WorkloadInstanceId};
use crate::control::Replicas;
use crate::control::timing::{Outcome, Scaling, Status, Tracker};
use crate::plan::{Plan, Scaler};
use crate::sim::{Observation, ScaleDecision};

/// The accounts that write a count, as a cluster names them.
const KEDA: &str = "system:serviceaccount:keda:keda-operator";
const HPA: &str = "system:serviceaccount:kube-system:horizontal-pod-autoscaler";
const OPERATOR: &str = "kubernetes-admin";

/// A run's scalings, and the writes that an audit log would show of them.
#[derive(Debug, Default)]
pub(crate) struct Timings {
    /// The scalings, in the order in which they began.
    pub(crate) scalings: Vec<TimedScaling>,
    /// Every write that the tracker was given, in order.
    pub(crate) writes: Vec<(Time, WorkloadInstanceId, Change)>,
}

/// A write to a workload's object.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    /// The object is created. Its status is all zeros until the first [`Change::Status`].
    Created {
        replicas: u32,
    },
    Goal {
        replicas: u32,
        by: &'static str,
    },
    Status(Status),
    Deleted,
}

/// One scaling of a workload instance, with what is needed to break down its time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TimedScaling {
    pub(crate) instance: WorkloadInstanceId,
    pub(crate) scaling: Scaling,
    /// Whether it had pods to bring up, even if its goal was below the one that it superseded.
    pub(crate) grows: bool,
    ended: Time,
    /// The time at which the last pod's node was ordered, if that pod waited for it.
    node_ordered: Option<Time>,
}

/// The breakdown of a scaling's time. The parts add up to its length.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WaitBreakdown {
    /// Pods were pending, and the scale lock kept Escalator from ordering their nodes.
    pub(crate) lock: Span,
    /// Pods were pending, and the autoscaler was backing off from a group that had failed it.
    pub(crate) back_off: Span,
    /// Pods were pending, and the autoscaler had yet to look, or saw no cause or way to order.
    pub(crate) order: Span,
    /// Pods were pending, and their nodes were on order.
    pub(crate) node: Span,
    pub(crate) startup: Span,
}

impl TimedScaling {
    pub(crate) fn waits(&self, plan: &Plan, history: &History) -> WaitBreakdown {
        let (window, mut waits) = (self.scaling.began..self.ended, WaitBreakdown::default());
        let pools = &plan.layout.instances[self.instance].pools;
        if pools.is_empty() {
            return WaitBreakdown { startup: window.end - window.start, ..waits };
        }
        let (pending, nodes) =
            (&history.instances[self.instance].pending, pools.iter().map(|id| &history.pools[*id]));
        let is_fixed = pools.iter().all(|pool| matches!(plan.group_of(*pool).scaler, Scaler::None));
        let overlaps = |it: &&Range<Time>| it.start < window.end && window.start < it.end;
        let back_offs = Vec::from_iter(nodes.clone().flat_map(|it| &it.back_offs).filter(overlaps));
        let node_ordered = self.node_ordered.filter(|_| self.scaling.outcome.took().is_some());
        let mut edges = vec![window.start, window.end];
        for series in
            nodes.clone().flat_map(|it| [&it.locked, &it.target, &it.nodes]).chain([pending])
        {
            edges.extend(series.changes_within(&window));
        }
        let others = back_offs.iter().flat_map(|it| [it.start, it.end]).chain(node_ordered);
        edges.extend(others.filter(|time| window.contains(time)));
        edges.sort();
        for pair in edges.windows(2) {
            let now = pair[0];
            let is_on_order = match node_ordered {
                Some(ordered) => now >= ordered,
                None => nodes.clone().any(|it| it.target.value_at(now) > it.nodes.value_at(now)),
            };
            let part = match pending.value_at(now) > 0.0 {
                false => &mut waits.startup,
                true if is_on_order || is_fixed => &mut waits.node,
                true if nodes.clone().any(|it| it.locked.value_at(now) > 0.0) => &mut waits.lock,
                true if back_offs.iter().any(|it| it.contains(&now)) => &mut waits.back_off,
                true => &mut waits.order,
            };
            *part += pair[1] - now;
        }
        waits
    }
}

pub(super) struct TimingRecorder<'p> {
    plan: &'p Plan,
    /// Each instance's object, or `None` while the instance does not run.
    objects: Table<WorkloadInstanceId, Option<Tracked>>,
    /// The account that last decided on a count.
    writer: &'static str,
    pub(super) timings: Timings,
}

struct Tracked {
    tracker: Tracker,
    status: Status,
    /// The index of the scaling under way.
    under_way: usize,
}

impl<'p> TimingRecorder<'p> {
    pub(super) fn new(plan: &'p Plan) -> Self {
        let objects = plan.layout.instances.map(|_| None);
        Self { plan, objects, writer: OPERATOR, timings: Timings::default() }
    }

    pub(super) fn observe(&mut self, now: Time, observation: Observation) {
        match observation {
            Observation::Step(step) => {
                self.writer = if let ScaleDecision::Poll(_) = step.decision { KEDA } else { HPA }
            }
            Observation::Set { paused, .. } => {
                self.writer = if paused.is_some() { KEDA } else { OPERATOR }
            }
            // A ScaledJob makes new objects, and scales none.
            Observation::Instance { instance, .. }
                if self.plan.workload_in(instance).task.is_some() => {}
            Observation::Instance { instance, starts_with: Some(replicas) } => {
                let mut tracker = Tracker::new(self.plan.workload_in(instance).kind);
                tracker.learn(replicas);
                self.objects[instance] =
                    Some(Tracked { tracker, status: Status::default(), under_way: usize::MAX });
                self.timings.writes.push((now, instance, Change::Created { replicas }));
            }
            Observation::Instance { instance, starts_with: None } => {
                if let Some(mut object) = self.objects[instance].take() {
                    self.timings.end(now, object.under_way, object.tracker.finish());
                    self.timings.writes.push((now, instance, Change::Deleted));
                }
            }
            Observation::Scheduled { instance, node } => {
                if let Some(object) = &self.objects[instance]
                    && let Some(timed) = self.timings.scalings.get_mut(object.under_way)
                    && timed.scaling.outcome == Outcome::Unfinished
                {
                    timed.node_ordered = (node.registered == now).then_some(node.ordered);
                }
            }
            Observation::Pods { instance, replicas, .. } => self.follow(now, instance, replicas),
            _ => {}
        }
    }

    fn follow(&mut self, now: Time, instance: WorkloadInstanceId, replicas: Replicas) {
        let Some(object) = &mut self.objects[instance] else { return };
        let Replicas { desired, pods, ready, .. } = replicas;
        let timings = &mut self.timings;
        if let Some(from) = object.tracker.goal().filter(|goal| *goal != desired) {
            timings.end(now, object.under_way, object.tracker.write(now, desired));
            let goal = Change::Goal { replicas: desired, by: self.writer };
            timings.writes.push((now, instance, goal));
            object.under_way = timings.scalings.len();
            let scaling = Scaling { began: now, from, to: desired, outcome: Outcome::Unfinished };
            timings.scalings.push(TimedScaling {
                instance,
                scaling,
                grows: desired > object.status.ready,
                ended: self.plan.end,
                node_ordered: None,
            });
        } else if object.status == Status::of(pods, ready) {
            return;
        }
        object.status = Status::of(pods, ready);
        timings.end(now, object.under_way, object.tracker.status(now, object.status));
        timings.writes.push((now, instance, Change::Status(object.status)));
    }
}

impl Timings {
    fn end(&mut self, now: Time, index: usize, scaling: Option<Scaling>) {
        if let Some(scaling) = scaling {
            self.scalings[index] = TimedScaling { scaling, ended: now, ..self.scalings[index] };
        }
    }
}
