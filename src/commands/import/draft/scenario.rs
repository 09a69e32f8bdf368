//! The scenario's file, and the traces beside it.

use std::path::Path;

use super::{Draft, Entry, trace_file};
use crate::commands::import::calibrate::Marked;
use crate::commands::import::history::samples::time_of;
use crate::commands::import::history::{Samples, Target, Trace};
use crate::control::kubernetes::Kubernetes;
use crate::control::{keda, kubernetes};
use crate::diagnostic::{rounded, significant};
use crate::document::yaml::{Node, Style, comment, map};
use crate::report::{File, csv_text};
use crate::scaffold::Survey;
use crate::scaffold::invent::kubernetes_block;
use crate::telemetry::prometheus::Grid;

pub(crate) const FILE: &str = "scenario.yaml";

/// What all the workloads of a scenario share.
pub(crate) struct Scenario<'a> {
    pub(crate) survey: &'a Survey,
    pub(crate) name: &'a str,
    pub(crate) grid: Grid,
    /// The version of KEDA, if any workload has it.
    pub(crate) keda: Option<Marked<keda::Version>>,
    pub(crate) kubernetes: Marked<kubernetes::Version>,
}

impl Scenario<'_> {
    /// The scenario of these workloads, for a file in `folder`. `objective` is offered in a comment.
    pub(crate) fn yaml(
        &self,
        workloads: &[(&Target, &Draft)],
        objective: &[String],
        folder: &Path,
    ) -> String {
        let Self { survey, grid, .. } = self;
        let all = |part: fn(&Draft) -> &Vec<Entry>| {
            Vec::from_iter(workloads.iter().flat_map(|(_, it)| part(it)).cloned())
        };
        let entries = workloads
            .iter()
            .map(|(target, it)| Entry::block(&target.scalable.name, it.workload.clone()));
        let faults = workloads.iter().flat_map(|(_, it)| &it.faults).map(|it| it.entry(*grid));
        let scalables = Vec::from_iter(workloads.iter().map(|(target, _)| target.scalable));
        let head = map! {version: 1, name: self.name, start: Node::plain(grid.start), duration: time_of(grid.points)};
        let sections = [
            self.header(workloads)
                + &head.to_styled_yaml(&|_| Style::Block)
                + &self.controllers().yaml(0),
            comment(["Paths are relative to this file."])
                + &map! {manifests: survey.listing(&scalables, folder)}.to_yaml(),
            Entry::block("signals", all(|it| &it.signals)).yaml(0),
            Entry::block("sources", all(|it| &it.sources)).yaml(0),
            Entry::block("workloads", entries.collect()).yaml(0),
            Entry::block("faults", faults.collect()).yaml(0),
            offer(objective),
        ];
        Vec::from_iter(sections.into_iter().filter(|it| !it.is_empty())).join("\n")
    }

    pub(crate) fn controllers(&self) -> Entry {
        let keda = self
            .keda
            .clone()
            .map(|it| Entry::marked("keda", it.map(|version| map! {version: version.to_string()})));
        let gates = self.survey.given.kubernetes.gates;
        let kubernetes =
            self.kubernetes.clone().map(|it| kubernetes_block(Kubernetes::new(it, gates)));
        Entry::block(
            "controllers",
            keda.into_iter().chain([Entry::marked("kubernetes", kubernetes)]).collect(),
        )
    }

    pub(crate) fn traces(&self, draft: &Draft) -> Vec<File> {
        let file = |(signal, trace): &(String, Trace)| {
            File::new(trace_file(signal), self.csv(&[("value", &trace.replayed())]))
        };
        let messages = draft.messages.iter().map(|(name, times)| {
            let rows =
                ["time".to_owned()].into_iter().chain(times.iter().map(|time| rounded(*time)));
            File::new(name, csv_text(rows.map(|cell| vec![cell])))
        });
        draft.traces.iter().map(file).chain(messages).collect()
    }

    /// A table with a row for each instant, and an empty cell where nothing was recorded.
    pub(crate) fn csv(&self, columns: &[(&str, &Samples)]) -> String {
        let headings = ["time"]
            .into_iter()
            .chain(columns.iter().map(|(heading, _)| *heading))
            .map(str::to_owned);
        let row = |row: usize| {
            let cells = columns
                .iter()
                .map(|(_, samples)| samples.at(row).map(significant).unwrap_or_default());
            [self.grid.instant(row).to_string()].into_iter().chain(cells).collect()
        };
        csv_text([headings.collect()].into_iter().chain((0..self.grid.points).map(row)))
    }

    fn header(&self, workloads: &[(&Target, &Draft)]) -> String {
        let [from, to] = [0, self.grid.points].map(|row| self.grid.date(row));
        let mut lines = vec![
            format!(
                "What Prometheus recorded from {from} to {to} UTC, as `dryscale import` read it."
            ),
            "It runs offline. Each number is marked, so replace those that you know better:"
                .to_owned(),
            "  measured: the recording shows it.".to_owned(),
            "  bound:    the real one is at least this.".to_owned(),
            "  assumed:  nothing recorded it.".to_owned(),
        ];
        lines.extend(
            workloads
                .iter()
                .flat_map(|(_, it)| &it.cautions)
                .map(|it| format!("Take care: {}", it.message)),
        );
        comment(lines)
    }
}

fn offer(objective: &[String]) -> String {
    if objective.is_empty() {
        return String::new();
    }
    let expect = Node::list(objective.iter().map(|it| map! {that: it}));
    comment([
        "The objective for `dryscale tune` and `dryscale test`. Uncomment it, and put in what your users need.".to_owned(),
        format!("expect: {}", expect.to_flow_yaml()),
    ])
}
