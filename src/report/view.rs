//! What the Markdown and HTML reports and the terminal say, before it is marked up.

use serde::Serialize;

use super::{Plot, figures};
use crate::analysis::{Record, WorkloadHistory, WorkloadScores, explain};
use crate::control::keda::Version;
use crate::units::{GaugeId, Span, Time, WorkloadId};
use crate::wording::{counted, rounded};

/// Events listed for one workload. `decisions.jsonl` has all the decisions.
const EVENTS: usize = 60;

#[derive(Serialize)]
pub(super) struct View<'a> {
    name: &'a str,
    description: &'a str,
    setup: String,
    /// Set when the KEDA version has no recordings behind it.
    caveat: Option<String>,
    warnings: Vec<Warning<'a>>,
    headings: [&'static str; 6],
    rows: Vec<[String; 6]>,
    sections: Vec<Section<'a>>,
}

#[derive(Serialize)]
struct Warning<'a> {
    id: &'a str,
    message: &'a str,
    fix: &'a str,
    place: String,
}

#[derive(Serialize)]
struct Section<'a> {
    name: &'a str,
    file_stem: &'a str,
    svg: &'a str,
    events: Vec<Event>,
    omitted: usize,
}

#[derive(Serialize)]
struct Event {
    time: String,
    /// `fault`, `fallback` or `scaling`.
    kind: &'static str,
    what: String,
    why: String,
}

pub(super) const HEADINGS: [&str; 6] =
    ["Workload", "Replicas", "Pod-hours", "Scalings", "Reversals", "In fallback"];

impl<'a> View<'a> {
    pub(super) fn of(record: &'a Record, plots: &'a [Plot]) -> Self {
        let plan = &record.plan;
        let warnings = record.warnings.iter().map(|warning| Warning {
            id: warning.id(),
            message: warning.message(),
            fix: warning.fix(),
            place: warning.place.portable(),
        });
        let version = plan.controllers.keda;
        Self {
            name: &plan.name,
            description: &plan.description,
            setup: setup(record),
            caveat: (uses_keda(record) && version != Version::LATEST)
                .then(|| format!("KEDA {version} is modelled from its source. Only {} is checked against recordings.", Version::LATEST)),
            warnings: warnings.collect(),
            headings: HEADINGS,
            rows: rows(record).collect(),
            sections: plots.iter().map(|plot| section(record, plot)).collect(),
        }
    }
}

fn uses_keda(record: &Record) -> bool {
    record.plan.autoscalers.values().any(|autoscaler| autoscaler.revisions[0].keda.is_some())
}

pub(super) fn setup(record: &Record) -> String {
    let plan = &record.plan;
    let keda =
        if uses_keda(record) { format!(", KEDA {}", plan.controllers.keda) } else { String::new() };
    format!("{} from {}, seed {}{keda}", plan.end, plan.start, plan.seed)
}

/// One row under [`HEADINGS`] for each workload.
pub(super) fn rows(record: &Record) -> impl Iterator<Item = [String; 6]> {
    record.workloads.iter().map(|(id, WorkloadHistory { desired, .. })| {
        let WorkloadScores { pod_hours, scalings, reversals, fallback_seconds } =
            record.workload_scores(id);
        let (lowest, highest) =
            (desired.values().fold(f64::INFINITY, f64::min), desired.values().fold(0.0, f64::max));
        [
            record.plan.workloads[id].name.clone(),
            if lowest == highest { lowest.to_string() } else { format!("{lowest} to {highest}") },
            format!("{pod_hours:.2}"),
            scalings.to_string(),
            reversals.to_string(),
            if fallback_seconds == 0.0 {
                "never".to_owned()
            } else {
                Span::from_seconds(1).scaled(fallback_seconds).to_string()
            },
        ]
    })
}

fn section<'a>(record: &'a Record, plot: &'a Plot) -> Section<'a> {
    let plan = &record.plan;
    let mut events = fault_events(record, plot.workload);
    let fallback = record.workloads[plot.workload]
        .fallback
        .spells(plan.end)
        .flat_map(|spell| [(spell.start, true), (spell.end, false)]);
    events.extend(
        fallback
            .filter(|(time, _)| *time < plan.end)
            .map(|(time, on)| (time, Happening::Fallback(on))),
    );
    let scalings = record
        .decisions
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.workload == plot.workload && entry.from != entry.to);
    events.extend(scalings.map(|(index, entry)| (entry.time, Happening::Scaling(index))));
    events.sort_by_key(|(time, _)| *time);
    Section {
        name: &plan.workloads[plot.workload].name,
        file_stem: &plot.file_stem,
        svg: &plot.svg,
        omitted: events.len().saturating_sub(EVENTS),
        events: events
            .into_iter()
            .take(EVENTS)
            .map(|(time, happening)| happening.told(record, time))
            .collect(),
    }
}

enum Happening {
    Fault {
        sources: String,
        how: String,
        length: Option<Span>,
    },
    Fallback(bool),
    /// The index of its decision.
    Scaling(usize),
}

fn fault_events(record: &Record, workload: WorkloadId) -> Vec<(Time, Happening)> {
    let plan = &record.plan;
    let autoscalers =
        plan.autoscalers.values().filter(|autoscaler| autoscaler.workload == workload);
    let gauges: Vec<GaugeId> =
        autoscalers.flat_map(|autoscaler| autoscaler.gauges.iter().copied()).collect();
    let own_sources = figures::sources_of(plan, &gauges);
    let mut events = Vec::new();
    for (id, fault) in plan.faults.iter() {
        let names: Vec<&str> = fault
            .sources
            .iter()
            .filter(|source| own_sources.contains(source))
            .map(|source| plan.sources[*source].name.as_str())
            .collect();
        let share = fault.impairment.share.map_or("every query".to_owned(), |share| {
            format!("{}% of queries", rounded(share * 100.0))
        });
        let how = format!("`{}` for {share}", fault.impairment.mode.name());
        let spells = record.faults[id].spells(plan.end).filter(|_| !names.is_empty());
        events.extend(spells.map(|spell| {
            let length = (spell.end < plan.end).then(|| spell.end - spell.start);
            (spell.start, Happening::Fault { sources: names.join(", "), how: how.clone(), length })
        }));
    }
    events
}

impl Happening {
    fn told(self, record: &Record, time: Time) -> Event {
        let (kind, what, why) = match self {
            Self::Fault { sources, how, length } => {
                let until =
                    length.map_or("the end".to_owned(), |length| (time + length).to_string());
                ("fault", format!("{sources} fails"), format!("Mode {how}, until {until}."))
            }
            Self::Fallback(on) => {
                let condition = format!("The ScaledObject's Fallback condition turns {on}.");
                ("fallback", format!("Fallback {}", if on { "starts" } else { "ends" }), condition)
            }
            Self::Scaling(index) => {
                let entry = &record.decisions[index];
                (
                    "scaling",
                    format!("{} → {}", entry.from, counted(entry.to, "replica")),
                    explain::reason(&record.plan, entry).1,
                )
            }
        };
        Event { time: time.to_string(), kind, what, why }
    }
}
