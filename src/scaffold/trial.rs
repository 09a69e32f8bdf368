//! The faults that are tried on an invented scenario, and their times.

use std::fmt;
use std::ops::Range;

use serde_json::Value as Json;

use super::invent::{InventedScenario, METRICS_SERVER, MINUTE, Moment, minute};
use crate::analysis::{History, Record, Series};
use crate::base::{Named, Span, Time, WorkloadId};
use crate::document::yaml::Node;
use crate::plan::{FaultCandidate, FaultKind, FaultTarget, Group, Plan, fault_candidates};

/// One fault at one moment.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) kind: FaultKind,
    /// The name of what fails. Sources go by the type of their metrics.
    pub(crate) target: String,
    pub(crate) moment: Moment,
    pub(crate) during: Range<Time>,
    /// The names that the fault lists. Sources of one type fail together, as if on one server.
    names: Vec<String>,
    /// The number of nodes that die, if the fault is a loss of nodes.
    nodes: Option<u32>,
    /// Whether only spot runs out, if the fault is a shortage.
    hits_only_spot: bool,
}

impl Trial {
    /// The trials of one baseline: the faults of its `dominant` backend and, if `is_first`, those
    /// of controllers and node groups. `timing` is the healthy run that sets their times and sizes.
    pub(crate) fn all(
        scenario: &InventedScenario,
        healthy: &Record,
        timing: &Record,
        dominant: Option<&str>,
        is_first: bool,
    ) -> Vec<Self> {
        let (mut moments, count) =
            (scenario.moments.clone(), pod_count(&timing.plan, &timing.history));
        moments.retain(|(moment, at)| *moment != Moment::Zero || count.value_at(*at) == 0.0);
        for (_, at) in moments.iter_mut().filter(|(moment, _)| *moment == Moment::Rise) {
            *at = while_rising(count, *at);
        }
        moments.dedup_by_key(|(_, at)| *at);
        let sources = scenario.sources.iter().filter(|(_, kind)| Some(kind.as_str()) == dominant);
        let sources: Vec<String> = sources.map(|(name, _)| name.clone()).collect();

        // A poll comes first on the minute, and no verdict should rest on that luck.
        let past_the_poll = match first_reader_decides(&timing.plan) {
            true => timing.plan.controllers.hpa.sync_period,
            false => Span::ZERO,
        };

        let (mut trials, is_autoscaled) = (Vec::new(), healthy.plan.autoscalers.len() > 0);
        for FaultCandidate { kind, name, .. } in fault_candidates(&healthy.plan) {
            for &(moment, at) in &moments {
                let takes_nodes = matches!(kind, FaultKind::NodeLoss | FaultKind::SpotInterruption);
                let nodes = takes_nodes.then(|| half_of_the_nodes(timing, at));
                let has_spot = |it: &Group| it.node_pool().is_some() && it.may_be_spot();
                let hits_only_spot =
                    kind == FaultKind::OutOfStock && healthy.plan.groups.values().any(has_spot);
                let is_tried = match kind.target() {
                    // A rate that gets no scrapes is soon empty, and the `empty` fault is tried.
                    FaultTarget::Source if kind == FaultKind::Unscraped => false,
                    FaultTarget::Source => sources.first() == Some(&name),
                    FaultTarget::Controller if name == METRICS_SERVER => {
                        dominant == Some(METRICS_SERVER)
                    }
                    FaultTarget::Cluster => {
                        moment == Moment::Peak && first_in_use(healthy, at) == Some(&name)
                    }
                    FaultTarget::Workload => {
                        kind.is_rollout() && moment == Moment::Peak && is_first && is_autoscaled
                    }
                    // A rule that has decided asks no advisor.
                    FaultTarget::Advisor => moment == Moment::Start,
                    FaultTarget::Controller | FaultTarget::NodeGroup => {
                        is_first && nodes != Some(0)
                    }
                };
                let (target, names) = match (kind.target(), dominant) {
                    (FaultTarget::Source, Some(dominant)) => (dominant.to_owned(), sources.clone()),
                    _ => (name.clone(), vec![name.clone()]),
                };
                let at = if kind == FaultKind::SourceDown { at + past_the_poll } else { at };
                let during =
                    at..at + if kind.is_instant() { Span::ZERO } else { scenario.fault_length };
                if is_tried {
                    trials.push(Self {
                        kind,
                        target,
                        moment,
                        during,
                        names,
                        nodes,
                        hits_only_spot,
                    });
                }
            }
        }
        trials
    }

    /// Adds the trial to a scenario's tree.
    pub(crate) fn add_to(&self, tree: &mut Node) {
        let (Range { start, end }, nowhere) = (self.during.clone(), tree.location.clone());
        let candidate =
            FaultCandidate { kind: self.kind, name: self.target.clone(), longest: end - start };
        let change = |entries: Vec<(&str, Json)>| {
            Node::map(
                entries.into_iter().map(|(key, value)| (key, Node::from_json(&value, &nowhere))),
            )
        };
        *tree.entry(self.kind.list(), &nowhere) = match self.kind.is_rollout() {
            true => Node::list(candidate.items(start, end - start).into_iter().map(change)),
            false => Node::list([self.fault()]),
        };
    }

    /// The fault as an item of the scenario's `faults`, if it is no rollout.
    pub(crate) fn fault(&self) -> Node {
        let Range { start, end } = self.during;
        let spot = self.hits_only_spot.then(|| ("capacityTypes", Node::list(["spot"])));
        let keys = [
            (self.kind.target().name(), Node::list(&self.names)),
            ("mode", self.kind.name().into()),
            ("at", start.into()),
            self.nodes.map_or(("for", (end - start).into()), |nodes| ("nodes", nodes.into())),
        ];
        Node::map(keys.into_iter().chain(spot))
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let when = match self.moment {
            Moment::Peak => "at the peak",
            Moment::Rise => "on the rise",
            Moment::Zero => "at zero",
            Moment::Start => "at the start",
        };
        let (target, what) = (&self.target, self.kind.in_words());
        match self.kind.target() {
            FaultTarget::Source => write!(f, "the {target} source {what} {when}"),
            _ if self.hits_only_spot => write!(f, "{target} finds spot out of stock {when}"),
            _ => write!(f, "{target} {what} {when}"),
        }
    }
}

/// Whether a fallback covers a source that is down only if a poll meets the outage before the HPA
/// does. Up to KEDA 2.16 that poll sets the count, while a failed query leaves it no scaler.
fn first_reader_decides(plan: &Plan) -> bool {
    let generations = plan.autoscalers.values().flat_map(|autoscaler| &autoscaler.generations);
    let objects = generations.filter(|each| !each.is_scaled_job()).filter_map(|each| each.keda());
    let mut triggers = objects.flat_map(|object| &object.spec.triggers);
    plan.controllers.keda.failed_poll_scales_to_fallback()
        && triggers.any(|trigger| trigger.scaler.connects_when_built())
}

/// The minute nearest to `usual` at which the count is above 0 and still rising, if any. A high
/// activation value keeps the count at zero past the usual time, and a short rise is over by then.
fn while_rising(count: &Series, usual: Time) -> Time {
    let peak = count.value_at(minute(30));
    let is_rising = |at: &Time| count.value_at(*at) > 0.0 && count.value_at(*at + MINUTE) < peak;
    let minutes = std::iter::once(usual).chain((10..20).map(minute)).filter(is_rising);
    minutes.min_by_key(|at| (*at - usual).millis().abs()).unwrap_or(usual)
}

fn half_of_the_nodes(healthy: &Record, at: Time) -> u32 {
    let groups = healthy.plan.groups.ids();
    let nodes: f64 = groups.map(|id| healthy.history.group(id).nodes.value_at(at)).sum();
    (nodes as u32).div_ceil(2)
}

/// The first cluster that the rule has picked, which stands for all of them.
fn first_in_use(healthy: &Record, at: Time) -> Option<&String> {
    let placed = healthy.history.placed.values().next()?;
    let cluster = placed.position(|placed| placed.value_at(at) > 0.0)?;
    Some(&healthy.plan.fleet.clusters[cluster])
}

/// The count that a drill measures: ready pods, or unfinished jobs.
pub(crate) fn pod_count<'a>(plan: &Plan, history: &'a History) -> &'a Series {
    let pods = history.workload(only_workload(plan));
    if has_jobs(plan) { &pods.desired } else { &pods.ready }
}

pub(crate) fn has_jobs(plan: &Plan) -> bool {
    plan.workloads[only_workload(plan)].task.is_some()
}

pub(crate) fn only_workload(plan: &Plan) -> WorkloadId {
    plan.workloads.ids().next().expect("a drill has a workload")
}
