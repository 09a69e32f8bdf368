//! The contents of the Markdown and HTML reports, before they are marked up.

use serde::Serialize;

use super::table::Table;
use super::timeline::{self, Event};
use super::{Plot, incidents, overview, scalings};
use crate::advice::Review;
use crate::control::keda::Version;
use crate::diagnostic::{Severity, Tried, counted};
use crate::plan::Plan;

/// The most events that are listed for one subject. `decisions.jsonl` has all the decisions.
const EVENTS: usize = 60;

#[derive(Serialize)]
pub(super) struct View<'a> {
    name: &'a str,
    description: &'a str,
    setup: String,
    flags: String,
    /// The worst harm, which leads the page.
    headline: Option<String>,
    incidents: Vec<Incident<'a>>,
    lesser_incidents: Option<String>,
    /// A caveat, if the simulated KEDA version is not checked against recordings.
    caveat: Option<String>,
    verdict: Option<String>,
    /// The line that leads the page when there is no harm and no verdict.
    gist: String,
    warning_count: String,
    passed: bool,
    expectations: Vec<Expectation<'a>>,
    cost: Option<String>,
    assumptions: Vec<&'a str>,
    warnings: Vec<Warning<'a>>,
    tables: Vec<Table>,
    sections: Vec<Section<'a>>,
    unplotted: usize,
}

#[derive(Serialize)]
struct Incident<'a> {
    #[serde(flatten)]
    described: incidents::Described<'a>,
    /// The file stem of the workload's plot, if it has one.
    plot: Option<&'a str>,
    /// The start and the end in milliseconds, by which the page's script finds it on the plot.
    millis: [i64; 2],
}

#[derive(Serialize)]
struct Expectation<'a> {
    name: &'a str,
    passed: bool,
    message: &'a str,
    location: String,
}

impl<'a> Expectation<'a> {
    fn of(expectation: &'a crate::analysis::Expectation) -> Self {
        Self {
            name: expectation.name(),
            passed: expectation.passed(),
            message: expectation.message(),
            location: expectation.location.portable(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Warning<'a> {
    id: &'a str,
    severity: Severity,
    message: &'a str,
    fix: &'a str,
    tried: &'a [Tried],
    location: String,
}

impl<'a> Warning<'a> {
    pub(crate) fn of(warning: &'a crate::diagnostic::Warning) -> Self {
        let location = warning.location.portable();
        Self {
            id: warning.id(),
            severity: warning.severity,
            message: warning.message(),
            fix: warning.fix(),
            tried: &warning.tried,
            location,
        }
    }
}

#[derive(Serialize)]
struct Section<'a> {
    name: &'a str,
    file_stem: &'a str,
    svg: &'a str,
    scalings: Table,
    time_spent: Option<String>,
    events: Vec<Event>,
    omitted: usize,
}

impl<'a> View<'a> {
    pub(super) fn of(review: &'a Review, plots: &'a [Plot], unplotted: usize) -> Self {
        let (record, plan) = (&review.record, &review.record.plan);
        let incidents =
            review.incidents.iter().zip(incidents::all(review)).map(|(each, described)| {
                let (workload, during) = (each.incident.workload, &each.incident.during);
                let plot = plots.iter().find(|plot| plot.subject.workload == Some(workload));
                let millis = [during.start.millis(), during.end.millis()];
                Incident { described, plot: plot.map(|plot| plot.file_stem.as_str()), millis }
            });
        let warnings = record.warnings.iter().map(Warning::of);
        let timed = scalings::by_workload(record);
        let section = |plot: &'a Plot| {
            let timed = plot.subject.workload.map_or(&[][..], |workload| &timed[workload]);
            let (events, omitted) = timeline::of(record, plot.subject, EVENTS);
            Section {
                name: plot.subject.name,
                file_stem: &plot.file_stem,
                svg: &plot.svg,
                scalings: scalings::table(timed),
                time_spent: scalings::where_time_went(record, timed),
                events,
                omitted,
            }
        };
        Self {
            name: &plan.name,
            description: &plan.description,
            setup: overview::setup(plan),
            flags: plan.flags.join(" "),
            headline: incidents::headline(review),
            incidents: incidents.collect(),
            lesser_incidents: incidents::rest(review, review.incidents.len()),
            caveat: caveat(plan),
            verdict: overview::verdict(record),
            gist: overview::gist(record),
            warning_count: match record.warnings.len() as u64 {
                0 => "No warnings".to_owned(),
                count => counted(count, "warning"),
            },
            passed: record.passed(),
            expectations: record.expectations.iter().map(Expectation::of).collect(),
            cost: overview::cost(record),
            assumptions: plan.assumptions(),
            warnings: warnings.collect(),
            tables: overview::tables(record),
            sections: plots.iter().map(section).collect(),
            unplotted,
        }
    }
}

fn caveat(plan: &Plan) -> Option<String> {
    let (version, latest) = (plan.controllers.keda, Version::LATEST);
    (overview::uses_keda(plan) && version != latest).then(|| {
        format!("KEDA {version} is modelled from its source. Only {latest} is checked against recordings.")
    })
}
