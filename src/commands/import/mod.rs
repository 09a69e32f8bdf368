//! `dryscale import`: a scenario that repeats what a Prometheus recorded, and a backtest of it.

mod backtest;
mod calibrate;
mod draft;
mod feed;
mod history;
mod load;
mod period;
mod query;
mod queue;
pub(crate) mod report;
mod selection;
mod versions;

use std::path::Path;

pub(crate) use draft::Caution;
pub(crate) use history::Scope;
pub(crate) use load::Hints;
pub(crate) use period::Period;
pub(crate) use versions::Versions;

use backtest::Backtest;
use calibrate::Basis;
use draft::{Draft, Scenario};
use history::{Archive, Counts, Observed, Target};
use report::Report;

use crate::batch::Progress;
use crate::control::kubernetes::Kubernetes;
use crate::diagnostic::{Error, Result};
use crate::report::{File, Stems};
use crate::repository::Variant;
use crate::scaffold::{Given, Skipped, Survey};
use crate::telemetry::prometheus::{Grid, Prometheus};

/// What the user asks for.
pub(crate) struct Request<'a> {
    pub(crate) manifests: &'a Variant,
    pub(crate) kubernetes: Kubernetes,
    pub(crate) versions: Versions,
    pub(crate) period: Period,
    pub(crate) scope: Scope,
    /// The workloads to import. With none, all are.
    pub(crate) workloads: &'a [String],
    pub(crate) hints: Hints,
    pub(crate) folder: &'a Path,
}

/// The cautions and the skipped workloads of an import, which are printed even if it fails.
#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) cautions: Vec<Caution>,
    pub(crate) skipped: Vec<Skipped>,
}

/// One workload of the result.
struct Imported<'a> {
    target: &'a Target<'a>,
    counts: Option<Counts>,
    draft: Draft,
    backtest: Backtest,
}

/// One import, and the server that it reads.
pub(crate) struct Import<'a> {
    pub(crate) request: &'a Request<'a>,
    pub(crate) prometheus: &'a Prometheus,
    pub(crate) progress: Progress,
    pub(crate) remarks: Remarks,
}

impl Import<'_> {
    pub(crate) fn run(&mut self) -> Result<Report> {
        let request = self.request;
        let given = Given {
            keda: request.versions.keda,
            kubernetes: request.kubernetes,
            ..Given::default()
        };
        // Mistakes in the manifests and the flags are told before the server is troubled.
        selection::targets(&Survey::of_variant(request.manifests, given.clone())?, request)?;
        let asked = request.period.grid(self.prometheus)?;
        let known =
            self.asking(asked, |archive| request.versions.with_recorded(archive, &request.scope))?;
        let kubernetes =
            known.kubernetes.as_ref().map(|it| Kubernetes::new(it.value, given.kubernetes.gates));
        let kubernetes = kubernetes.filter(|it| it.contradiction().is_none());
        let given = Given {
            keda: known.keda.as_ref().map(|it| it.value),
            kubernetes: kubernetes.unwrap_or(given.kubernetes),
            ..given
        };
        let survey = Survey::of_variant(request.manifests, given)?;
        if request.workloads.is_empty() {
            self.remarks.skipped.clone_from(&survey.skipped);
        }
        let targets = self.locate(selection::targets(&survey, request)?, asked)?;
        let assumed = "the newest that accepts the manifests";
        let keda = targets.iter().find_map(|it| it.scalable.keda());
        let version = survey.given.kubernetes.version();
        let scenario = Scenario {
            survey: &survey,
            name: &name_of(request.folder),
            grid: self.recorded_part(&targets, asked)?,
            keda: keda.map(|own| known.keda.unwrap_or_else(|| Basis::Assumed.mark(own, assumed))),
            kubernetes: known
                .kubernetes
                .filter(|_| kubernetes.is_some())
                .unwrap_or_else(|| Basis::Assumed.mark(version, "the newest")),
        };
        let (mut imported, mut traces, mut names) = (Vec::new(), Vec::new(), Stems::default());
        for target in &targets {
            let own = self.asking(scenario.grid, |archive| {
                Imported::of(archive, target, (&scenario, &request.hints), &mut names)
            })?;
            if let Some((own, files)) = self.unless_skipped(target, own) {
                imported.push(own);
                traces.extend(files);
            }
        }
        if imported.is_empty() {
            return Err(self.remarks.failure());
        }
        self.remarks.cautions.extend(imported.iter().flat_map(|it| it.draft.cautions.clone()));
        Report::of(&scenario, &imported, traces, &self.remarks, request.folder)
    }

    /// The targets that run in one place, each with its namespace.
    fn locate<'t>(&mut self, targets: Vec<Target<'t>>, grid: Grid) -> Result<Vec<Target<'t>>> {
        let mut located = Vec::new();
        for mut target in targets {
            let outcome = self.asking(grid, |archive| target.locate(archive))?;
            located.extend(self.unless_skipped(&target, outcome).map(|()| target));
        }
        Ok(located)
    }

    /// The part of the time of which anything was recorded. What lies before the retention is no outage.
    fn recorded_part(&mut self, targets: &[Target], asked: Grid) -> Result<Grid> {
        let mut extents = Vec::new();
        for target in targets {
            let extent = self
                .asking(asked, |archive| selection::extent(archive, target, &self.request.hints))?;
            let is_whole = extent == Some(0..asked.points);
            extents.extend(extent);
            if is_whole {
                break;
            }
        }
        let Some(rows) = extents.into_iter().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        else {
            return Ok(asked);
        };
        let grid = period::narrowed(asked, rows)?;
        // A scrape or two at either end are not worth a word.
        if asked.points - grid.points > 2 * history::samples::ROWS_A_MINUTE {
            let (from, to) = (grid.start, grid.instant(grid.points));
            let message = format!(
                "Prometheus has samples only from {from} to {to}, so the scenario covers that time."
            );
            self.remarks.cautions.push(Caution {
                message,
                fix: "check `--from` and `--to`, and its retention".to_owned(),
            });
        }
        Ok(grid)
    }

    /// Puts questions to Prometheus, and keeps what it refused or warned of.
    fn asking<T>(&mut self, grid: Grid, ask: impl FnOnce(&Archive) -> Result<T>) -> Result<T> {
        let archive = Archive::new(self.prometheus, &self.progress, grid);
        let answer = ask(&archive);
        for refusal in archive.into_refusals() {
            self.remarks.add(
                format!(
                    "A query has no result that can be used, so its numbers are lacking: {}.",
                    refusal.problem()
                ),
                refusal.fix(),
            );
        }
        for warning in self.prometheus.take_warnings() {
            let fix = "if it says that data is lacking, import again once that is mended";
            self.remarks.add(format!("Prometheus warned: {warning}"), fix);
        }
        answer
    }

    fn unless_skipped<T>(&mut self, target: &Target, outcome: Result<T>) -> Option<T> {
        let skip = |error| {
            self.remarks.skipped.push(Skipped { title: target.scalable.title.clone(), error })
        };
        outcome.map_err(skip).ok()
    }
}

impl<'a> Imported<'a> {
    /// Imports one workload, and gives the files of its traces too. The inner error says why it is
    /// left out, and the outer that the server failed.
    fn of(
        archive: &Archive,
        target: &'a Target<'a>,
        (scenario, hints): (&Scenario, &Hints),
        names: &mut Stems,
    ) -> Result<Result<(Self, Vec<File>)>> {
        let observed = Observed::new(archive, target)?;
        let draft = match Draft::of(&observed, hints, names)? {
            Ok(draft) => draft,
            Err(error) => return Ok(Err(error)),
        };
        let traces = scenario.traces(&draft);
        let backtest = Backtest::of(&observed, &draft, scenario, &traces)?;
        Ok(backtest
            .map(|backtest| (Self { target, counts: observed.counts, draft, backtest }, traces)))
    }
}

impl Remarks {
    fn add(&mut self, message: String, fix: &str) {
        if self.cautions.iter().all(|it| it.message != message) {
            self.cautions.push(Caution { message, fix: fix.to_owned() });
        }
    }

    /// The error of an import that is left with no workload.
    fn failure(&mut self) -> Error {
        match self.skipped.len() {
            1 => {
                let Skipped { title, error } = self.skipped.remove(0);
                error.within(title)
            }
            _ => Error::new("no workload could be imported", "see the reason for each above"),
        }
    }
}

/// The scenario's name. It is the folder's, since every import's file has the same name.
fn name_of(folder: &Path) -> String {
    let name = path_clean::clean(std::path::absolute(folder).unwrap_or_default());
    name.file_name().map_or("import".into(), |name| name.to_string_lossy().into_owned())
}
