//! One workload's part of the scenario, put together from what was recorded of it.

mod capacity;
mod entry;
mod faults;
mod replay;
mod scenario;
mod serving;
mod sources;
mod usage;

use serde::Serialize;

pub(super) use entry::{Entry, Number};
pub(super) use faults::Fault;
pub(crate) use scenario::{FILE as SCENARIO_FILE, Scenario};

use super::calibrate::{Basis, Marked, number, startup};
use super::feed::Feed;
use super::history::samples::time_of;
use super::history::{Counts, Observed, Samples, Target, Trace};
use super::load::{Hints, Kind, Load};
use crate::diagnostic::{Result, counted, spoken, times};
use crate::document::yaml::{Node, map};
use crate::report::Stems;

/// The fix for a load that the pods' own counters understate.
const COUNT_IN_FRONT: &str =
    "name a counter in front of them, such as a gateway's, with `--traffic`";

/// The lines that a workload adds to the scenario, and what they were made from.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) signals: Vec<Entry>,
    pub(super) sources: Vec<Entry>,
    /// The keys of its entry under `workloads`.
    pub(super) workload: Vec<Entry>,
    pub(super) faults: Vec<Fault>,
    /// Each signal that is read from a file, with its trace. The load, if there is one, is the first.
    pub(super) traces: Vec<(String, Trace)>,
    /// The file of single messages, if there is one, and the seconds at which each came.
    pub(super) messages: Option<(String, Vec<f64>)>,
    /// Each source, with the values that the real autoscaler was given in its place.
    pub(super) readings: Vec<(String, Samples)>,
    pub(super) cautions: Vec<Caution>,
    /// How well the capacity of a pod is known, if it serves work.
    pub(super) capacity: Option<Basis>,
    /// The unit of the load, if there is a load.
    pub(super) load_unit: Option<&'static str>,
}

/// Something about the scenario that bears on how far it can be trusted.
#[derive(Clone, Serialize)]
pub(crate) struct Caution {
    pub(crate) message: String,
    pub(crate) fix: String,
}

/// The builder of a draft.
struct Drafter<'a> {
    observed: &'a Observed<'a>,
    feeds: &'a [Feed<'a>],
    /// The names of signals and sources, over all workloads.
    names: &'a mut Stems,
    draft: Draft,
}

/// The load as the scenario has it, which is what sources and usage may follow.
struct Work<'a> {
    load: &'a Load,
    signal: String,
    /// The work that the pods completed, or else the work that came.
    served: Samples,
    /// Whether pods were seen saturated, so that `perPod` is their real capacity.
    has_capacity: bool,
    /// The bounds of the latencies' buckets, if the work is simulated as single requests.
    buckets: Option<Vec<f64>>,
}

impl Draft {
    /// Drafts one workload. The inner error says why this workload can't be imported, and the outer
    /// that none can.
    pub(super) fn of(
        observed: &Observed,
        hints: &Hints,
        names: &mut Stems,
    ) -> Result<Result<Self>> {
        let feeds = Feed::all(observed.target);
        let load = match Load::find(observed, &feeds, hints)? {
            Ok(load) => load,
            Err(error) => return Ok(Err(error)),
        };
        let mut drafter = Drafter { observed, feeds: &feeds, names, draft: Self::default() };
        drafter.add_replicas();
        let startup = startup::of_pods(observed)?;
        drafter.draft.workload.push(Entry::marked("startup", startup.clone()));
        let mut work = None;
        if let Some(load) = &load {
            let signal = drafter.add_load(load);
            work = Some(drafter.add_serving(load, signal, hints, startup.value.median)?);
        } else if observed.target.has_jobs() {
            let duration = startup::of_jobs(observed, startup.value.median)?;
            drafter.draft.workload.push(Entry::marked("jobDuration", duration));
        }
        drafter.add_usage(work.as_ref())?;
        for index in 0..feeds.len() {
            drafter.add_source(index, work.as_ref())?;
        }
        Ok(Ok(drafter.draft))
    }
}

pub(super) fn trace_file(signal: &str) -> String {
    format!("trace-{signal}.csv")
}

impl<'a> Drafter<'a> {
    fn target(&self) -> &'a Target<'a> {
        self.observed.target
    }

    /// The name that the scenario knows the workload by.
    fn name(&self) -> &'a str {
        &self.target().scalable.name
    }

    /// A name that nothing else has, that needs no quotes, and that a file can bear.
    fn fresh_name(&mut self, role: &str) -> String {
        let safe =
            |text: &str| text.to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        // The role must not be what a long name cuts off.
        let (owner, role): (String, _) = (safe(self.name()).chars().take(30).collect(), safe(role));
        let article =
            if owner.starts_with(|it: char| it.is_ascii_alphabetic()) { "" } else { "the-" };
        self.names.claim(&format!("{article}{owner}-{role}"))
    }

    fn caution(&mut self, message: String, fix: impl Into<String>) {
        self.draft.cautions.push(Caution { message, fix: fix.into() });
    }

    fn date(&self, row: usize) -> String {
        self.observed.archive.grid.date(row)
    }

    fn add_replicas(&mut self) {
        let (name, counts) = (self.name(), self.observed.counts.as_ref());
        let first = counts
            .and_then(|Counts { desired, metric, .. }| Some((desired.known().next()?, metric)));
        let replicas = match first {
            Some(((row, count), metric)) => Basis::Measured
                .mark(count.max(0.0) as u32, format!("`{metric}` at {}", self.date(row))),
            None => {
                let selector = self.target().desired().swap_remove(0);
                self.caution(
                    format!("Prometheus has no `{selector}`, so `{name}` has no backtest, and its first count and capacity are assumed."),
                    "scrape kube-state-metrics, or check `--namespace` and `--label`",
                );
                Basis::Assumed.mark(
                    self.target().scaled.autoscaler().min.max(1),
                    "its minimum, since no count was recorded",
                )
            }
        };
        if !self.target().has_jobs() {
            self.draft.workload.push(Entry::marked("replicas", replicas));
        }
    }

    /// Adds the load's signal, and returns its name.
    fn add_load(&mut self, load: &Load) -> String {
        let (role, unit) = match load.kind {
            Kind::Work => ("traffic", "work a second"),
            Kind::Cpu(_) => ("cpu", "cores"),
            Kind::Metric(_) => ("load", "the metric's own unit"),
        };
        self.draft.load_unit = Some(unit);
        let mut signal = self.add_trace(role, load.trace.clone(), &load.origin);
        let depth = load.waiting_at_first();
        if depth >= 1.0 {
            let spike = map! {base: &signal, spikes: map! {for: "1s", height: number(depth)}};
            signal = self.add_signal(
                "arrivals",
                Basis::Measured.mark(spike, "the traffic, and at first what the queue held"),
            );
        }
        for rows in &load.trace.overloads {
            let (name, from, to) = (self.name(), self.date(rows.start), self.date(rows.end));
            self.caution(
                format!("After an outage, the pods of `{name}` were too few from {from} to {to}, and counted only what they served. The load is bridged over that time too."),
                COUNT_IN_FRONT,
            );
        }
        signal
    }

    fn add_trace(&mut self, role: &str, trace: Trace, origin: &str) -> String {
        let name = self.fresh_name(role);
        let lacking: usize = trace.gaps.iter().map(|gap| gap.len()).sum();
        let how = match trace.gaps.len() as u64 {
            0 => origin.to_owned(),
            gaps => format!(
                "{origin}, bridged over {} of {} in all",
                counted(gaps, "gap"),
                spoken(time_of(lacking).seconds())
            ),
        };
        if 4 * lacking > trace.values.len() {
            let length = spoken(time_of(lacking).seconds());
            self.caution(
                format!("`{name}` was not recorded for {length}, so much of it is bridged."),
                format!(
                    "look at the plot, and if you know the load of that time better, edit `{}`",
                    trace_file(&name)
                ),
            );
        }
        if let Some((first, _)) = trace.partial.first() {
            let (time, often) = (self.date(first.start), times(trace.partial.len() as u64));
            let message = format!(
                "The scrapes of some ready pods stopped {often}, first at {time}. `{name}` takes those pods to have done as much as the others."
            );
            self.caution(message, COUNT_IN_FRONT);
        }
        // A load that keeps rising must not be taken for a counter.
        let per = (!trace.counters.is_empty()).then_some("1s");
        let signal = map! {file: trace_file(&name), per: per, counter: Node::plain(false)};
        self.draft.signals.push(Entry::marked(&name, Basis::Measured.mark(signal, how)));
        self.draft.traces.push((name.clone(), trace));
        name
    }

    fn add_signal(&mut self, role: &str, signal: Marked<Node>) -> String {
        let name = self.fresh_name(role);
        self.draft.signals.push(Entry::marked(&name, signal));
        name
    }
}
