//! Changes to a compiled plan for many runs: more load, slower pods, a part of the run, or signals
//! from tables.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::autoscaler::GaugeOrigin;
use super::expectation::Form;
use super::series::SeriesRef;
use super::{Plan, Source};
use crate::base::{SignalId, Time};
use crate::model::serving::FlowSeries;
use crate::model::signal::{Signal, Table};

impl Plan {
    /// The signals that drive arrivals, sources or the pods' usage.
    pub(crate) fn load_signals(&self) -> BTreeSet<SignalId> {
        let usage = self.gauges.values().filter_map(|gauge| {
            if let GaugeOrigin::Usage(_, usage) = gauge.measures { usage.total } else { None }
        });
        let sources = self.sources.values().map(|source| source.reads);
        let signals =
            self.arrivals().chain(sources).chain(usage).filter_map(|series| match series {
                SeriesRef::Signal(signal) | SeriesRef::Average(signal, _) => Some(signal),
                _ => None,
            });
        signals.collect()
    }

    /// Whether anything would grow under [`Self::scale_load`].
    pub(crate) fn has_load(&self) -> bool {
        !self.load_signals().is_empty() || self.workloads.values().any(|it| it.replay().is_some())
    }

    /// Makes each source without lag read the signal itself, if its arrivals are just one signal.
    pub(crate) fn read_signals_directly(&mut self) {
        for id in self.sources.ids() {
            if let Source { reads, lag: None, .. } = &mut self.sources[id]
                && let SeriesRef::Flow(workload, FlowSeries::Arrivals) = *reads
                && let Some(signal) = self.workloads[workload].only_signal()
            {
                *reads = SeriesRef::Signal(signal);
            }
        }
    }

    pub(crate) fn scale_load(&mut self, factor: f64) {
        self.load_factor *= factor;
        for id in self.load_signals() {
            self.signals[id] =
                Signal::Product([self.signals[id].clone(), Signal::Constant(factor)].into());
        }
        let serving = self.workloads.rows.iter_mut().flat_map(|workload| &mut workload.serves);
        let replays = serving.flat_map(|serves| &mut serves.requests).flat_map(|it| &mut it.replay);
        replays.for_each(|replay| replay.copies *= factor);
    }

    /// Makes every pod do this share less work in a second.
    pub(crate) fn slow_pods(&mut self, share: f64) {
        for id in self.workloads.ids() {
            if let Some(serves) = &mut self.workloads[id].serves {
                serves.queue.per_pod *= 1.0 - share;
                serves.requests.iter_mut().for_each(|requests| requests.slowness /= 1.0 - share);
            }
        }
    }

    /// Scores and judges only `stretch`. Returns the indices of the expectations that still apply.
    pub(crate) fn restrict(&mut self, stretch: Range<Time>) -> Vec<usize> {
        (self.warm, self.end) = (stretch.start, stretch.end);
        let mut kept = Vec::new();
        for (index, mut each) in std::mem::take(&mut self.expectations).into_iter().enumerate() {
            let inside = each.window.start.max(stretch.start)..each.window.end.min(stretch.end);
            // An `eventually` might be met in the part that is cut off.
            if !inside.is_empty() && (each.form != Form::Eventually || inside == each.window) {
                each.window = inside;
                self.expectations.push(each);
                kept.push(index);
            }
        }
        kept
    }
}

/// The load signals of one plan, precomputed for some seeds and shared by all its variants.
#[derive(Default)]
pub(crate) struct SignalTables(BTreeMap<u64, Vec<(SignalId, Signal)>>);

impl SignalTables {
    pub(crate) fn of(plan: &Plan, seeds: &[u64]) -> Self {
        /// The most bytes of tables. A signal that does not fit is computed in each run.
        const ROOM: u64 = 96 << 20;
        let (mut tables, mut room) = (Self::default(), ROOM);
        let tick = plan.controllers.hpa.sync_period;
        let varies = |id: &SignalId| !matches!(plan.signals[*id], Signal::Constant(_));
        for id in plan.load_signals().into_iter().filter(varies) {
            let (signal, mut shared) = (&plan.signals[id], None);
            for &seed in seeds {
                if shared.is_none() || signal.is_random() {
                    let Some(left) = room.checked_sub(Table::size(signal, plan.end, tick)) else {
                        break;
                    };
                    room = left;
                    shared =
                        Some(Signal::Tabulated(Table::new(signal, seed, plan.end, tick).into()));
                }
                tables.0.entry(seed).or_default().extend(shared.clone().map(|table| (id, table)));
            }
        }
        tables
    }

    /// Puts the tables into `plan`, which must have the signals that they were made from.
    pub(crate) fn install(&self, plan: &mut Plan) {
        for (id, table) in self.0.get(&plan.seed).into_iter().flatten() {
            plan.signals[*id] = table.clone();
        }
    }
}
