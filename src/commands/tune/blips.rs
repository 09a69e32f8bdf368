//! Blips: one-minute faults of the metric sources, each at the peak of the load that it measures.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::base::{Named, SignalId, SourceId, Span, Time, WorkloadId};
use crate::model::serving::FlowSeries;
use crate::plan::{
    Component, FaultCandidate, FaultKind, FaultTarget, GaugeOrigin, Plan, SeriesRef,
};

pub(crate) const LENGTH: Span = Span::from_seconds(60);
/// The time from a blip's start in which its harm shows. A peak is sought before the last of it.
const AFTERMATH: Span = Span::from_seconds(300);
/// The most sources that fail one at a time as well as together, since each adds seven runs.
const MOST_ALONE: usize = 4;

/// The faults of one run, which are all of one kind.
#[derive(Clone, PartialEq)]
pub(crate) struct Blip {
    pub(crate) kind: FaultKind,
    /// The name of each thing that fails, and when it does.
    pub(crate) victims: Vec<(String, Time)>,
}

/// Where work comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Load {
    Signal(SignalId),
    /// The file of requests that this workload replays.
    Replay(WorkloadId),
}

impl Blip {
    /// Each kind of blip, on all the sources together and then on each alone.
    pub(super) fn all(plan: &Plan, stretch: &Range<Time>) -> Vec<Self> {
        let mut peaks = BTreeMap::new();
        let (mut sources, mut metrics_server) = (Vec::new(), None);
        for (source, load) in loads(plan) {
            let at = *peaks.entry(load).or_insert_with_key(|load| peak(plan, load, stretch));
            match source {
                Some(source) => sources.push((&plan.sources[source], at)),
                None => metrics_server = Some((Component::MetricsServer.name().to_owned(), at)),
            }
        }
        let alone = sources.chunks(1).filter(|_| (2..=MOST_ALONE).contains(&sources.len()));
        let mut blips = Vec::new();
        for group in std::iter::once(&sources[..]).chain(alone) {
            for kind in FaultTarget::Source.kinds().filter(|kind| kind.is_original()) {
                let hit =
                    group.iter().filter(|(it, _)| kind != FaultKind::Auth || it.gnocchi.is_some());
                let victims = hit.map(|(source, at)| (source.name.clone(), *at)).collect();
                blips.push(Self { kind, victims });
            }
        }
        blips.push(Self {
            kind: FaultKind::ControllerDown,
            victims: Vec::from_iter(metrics_server),
        });
        blips.retain(|blip| !blip.victims.is_empty());
        blips
    }

    /// The items to add to the scenario's `faults`.
    pub(super) fn faults(&self) -> impl Iterator<Item = Vec<(&'static str, serde_json::Value)>> {
        self.victims.iter().flat_map(|(name, at)| {
            FaultCandidate { kind: self.kind, name: name.clone(), longest: LENGTH }
                .items(*at, LENGTH)
        })
    }
}

/// The loads of the workloads which each source scales. `None` is the metrics server.
fn loads(plan: &Plan) -> BTreeMap<Option<SourceId>, BTreeSet<Load>> {
    let mut loads = BTreeMap::<_, BTreeSet<_>>::new();
    for autoscaler in plan.autoscalers.values() {
        let read = autoscaler.gauges.iter().filter_map(|id| match plan.gauges[*id].measures {
            GaugeOrigin::Source(source) => Some((Some(source), Some(plan.sources[source].reads))),
            GaugeOrigin::Usage(_, usage) => Some((None, usage.total)),
            GaugeOrigin::Computed => None,
        });
        let (sources, measured): (Vec<_>, Vec<_>) = read.unzip();
        let series = match &plan.workloads[autoscaler.workload].serves {
            Some(_) => vec![SeriesRef::Flow(autoscaler.workload, FlowSeries::Arrivals)],
            None => measured.into_iter().flatten().collect(),
        };
        let own = loads_behind(plan, series);
        sources.into_iter().for_each(|source| loads.entry(source).or_default().extend(&own));
    }
    loads
}

/// The loads that some series follow, through any queues on the way.
fn loads_behind(plan: &Plan, mut pending: Vec<SeriesRef>) -> BTreeSet<Load> {
    let (mut loads, mut visited) = (BTreeSet::new(), BTreeSet::<WorkloadId>::new());
    while let Some(series) = pending.pop() {
        match series {
            SeriesRef::Signal(id) | SeriesRef::Average(id, _) => _ = loads.insert(Load::Signal(id)),
            SeriesRef::Flow(id, _) | SeriesRef::Workload(id, ..) if visited.insert(id) => {
                pending.extend(plan.workloads[id].serves.iter().flat_map(|it| &it.arrivals));
                loads.extend(plan.workloads[id].replay().map(|_| Load::Replay(id)));
            }
            _ => {}
        }
    }
    loads
}

/// The start of the busiest minute. Of several, the middle one, which on a plateau finds the pods
/// settled.
fn peak(plan: &Plan, load: &BTreeSet<Load>, stretch: &Range<Time>) -> Time {
    let later = |at: &Time| Some(*at + LENGTH).filter(|next| *next + AFTERMATH <= stretch.end);
    let (mut highest, mut busiest) = (f64::NEG_INFINITY, vec![stretch.start]);
    for at in std::iter::successors(Some(stretch.start), later) {
        let mean = |load: &Load| match *load {
            Load::Signal(id) => plan.signals[id].mean(at..at + LENGTH, plan.seed),
            Load::Replay(id) => {
                plan.workloads[id].replay().map_or(0.0, |it| it.mean_rate(at..at + LENGTH))
            }
        };
        // Single precision makes the minutes of a plateau equal, whatever their rounding.
        let level = f64::from(load.iter().map(mean).sum::<f64>() as f32);
        if level > highest {
            (highest, busiest) = (level, vec![at]);
        } else if level == highest {
            busiest.push(at);
        }
    }
    busiest[busiest.len() / 2]
}
