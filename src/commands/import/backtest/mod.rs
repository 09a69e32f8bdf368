//! The imported scenario, run and laid over the counts that the cluster really had.

mod cause;
mod objective;
mod settings;

use std::fs;
use std::path::Path;

pub(super) use cause::Cause;
pub(super) use objective::Objective;

use super::draft::{Draft, SCENARIO_FILE, Scenario};
use super::history::samples::{STEP, quantile, time_of};
use super::history::{Counts, Observed};
use crate::analysis::{Record, Series};
use crate::backtest::{Overlay, Recorded, Tolerance};
use crate::base::{Span, WorkloadId};
use crate::diagnostic::{Error, Result};
use crate::report::File;
use crate::scenario::Documents;
use crate::telemetry::trace::Recording;

/// The time by which a change may come sooner or later, since the real timers had phases of their
/// own.
const SLACK: Span = Span::from_seconds(60);
/// The HPA's own tolerance, within which a count depends on what came before.
const TOLERATED_SHARE: f64 = 0.1;
/// The error in pod-hours beyond which a cause is sought, even if each count is tolerated.
const TOLERATED_ERROR: f64 = 0.05;

pub(super) struct Backtest {
    run: Run,
    pub(super) objective: Option<Objective>,
}

enum Run {
    /// No count was recorded to compare it with.
    Alone(Box<Record>),
    Compared(Box<Comparison>),
}

pub(super) struct Comparison {
    pub(super) overlay: Overlay,
    pub(super) pod_hours: PodHours,
    /// The likely cause of the first divergence, if there is one.
    pub(super) cause: Option<Cause>,
}

/// The pod-hours of the desired count, over the time in which it was recorded.
#[derive(Clone, Copy)]
pub(super) struct PodHours {
    pub(super) recorded: f64,
    pub(super) simulated: f64,
}

impl PodHours {
    fn of(simulated: &Series, counts: &Counts) -> Self {
        let hours = |sum: f64| sum * STEP.seconds() / 3_600.0;
        Self {
            recorded: hours(counts.desired.values().sum()),
            simulated: hours(
                counts.desired.known().map(|(row, _)| simulated.value_at(time_of(row))).sum(),
            ),
        }
    }

    /// The simulation's excess as a share of the recording, unless that had no pod at all.
    pub(super) fn error(self) -> Option<f64> {
        (self.recorded > 0.0).then(|| self.simulated / self.recorded - 1.0)
    }
}

impl Backtest {
    /// Runs the workload alone, from the very files that the user gets. The inner error is the run's.
    pub(super) fn of(
        observed: &Observed,
        draft: &Draft,
        scenario: &Scenario,
        traces: &[File],
    ) -> Result<Result<Self>> {
        let yaml = |folder: &Path| scenario.yaml(&[(observed.target, draft)], &[], folder);
        with_files(traces, yaml, |documents| {
            let ran = documents.and_then(|documents| {
                let (plan, warnings) = documents.compile()?;
                let record = Record::of(plan, warnings)?;
                Ok((Objective::of(&record), record, documents))
            });
            let (objective, record, documents) = match ran {
                Ok(ran) => ran,
                Err(error) => return Ok(Err(error)),
            };
            let run = match &observed.counts {
                Some(counts) => Run::Compared(Box::new(Comparison::of(
                    record,
                    &documents,
                    (observed, counts),
                    draft,
                )?)),
                None => Run::Alone(Box::new(record)),
            };
            Ok(Ok(Self { run, objective }))
        })
    }

    pub(super) fn expectation(&self) -> Option<&str> {
        Some(&self.objective.as_ref()?.expectation)
    }

    pub(super) fn record(&self) -> &Record {
        match &self.run {
            Run::Alone(record) => record,
            Run::Compared(comparison) => &comparison.overlay.record,
        }
    }

    pub(super) fn comparison(&self) -> Option<&Comparison> {
        if let Run::Compared(comparison) = &self.run { Some(comparison) } else { None }
    }
}

impl Comparison {
    fn of(
        record: Record,
        documents: &Documents,
        (observed, counts): (&Observed, &Counts),
        draft: &Draft,
    ) -> Result<Self> {
        let (grid, series) = (
            observed.archive.grid,
            format!("{}.desired", record.plan.workloads[scaled_workload(&record)].name),
        );
        let lay_over = |record: Record, replicas| {
            let points =
                (0..grid.points).map(|row| (grid.instant(row), counts.desired.at(row))).collect();
            let recording =
                Recording { points, has_dates: true, are_samples: Some(true), doubts: Vec::new() };
            let recorded = Recorded::of(recording, &record.plan);
            Overlay::of_record(
                record,
                series.clone(),
                recorded,
                Tolerance { replicas, slack: SLACK.max(counts.every) },
            )
        };
        let usual = quantile(counts.desired.values(), 0.5).unwrap_or(0.0);
        let mut overlay = lay_over(record, (TOLERATED_SHARE * usual).round().max(1.0))?;
        let pod_hours = PodHours::of(&overlay.simulated, counts);
        if overlay.passed() && pod_hours.error().is_none_or(|error| error.abs() > TOLERATED_ERROR) {
            overlay = lay_over(overlay.record, 0.0)?;
        }
        let cause = Cause::of(&overlay, documents, (observed, counts), draft)?;
        Ok(Self { overlay, pod_hours, cause })
    }
}

/// The workload that an autoscaler scales, of which a backtest has one. Its manifests' files may hold others.
pub(super) fn scaled_workload(record: &Record) -> WorkloadId {
    record
        .plan
        .autoscalers
        .values()
        .next()
        .expect("an imported workload has an autoscaler")
        .workload
}

/// Loads a scenario from a temporary folder that also holds `files`, which last until `then` ends.
pub(super) fn with_files<T>(
    files: &[File],
    yaml: impl Fn(&Path) -> String,
    then: impl FnOnce(Result<Documents>) -> Result<T>,
) -> Result<T> {
    let written = tempfile::Builder::new().prefix("dryscale-").tempdir().and_then(|folder| {
        files.iter().try_for_each(|file| fs::write(folder.path().join(&file.name), &file.bytes))?;
        fs::write(folder.path().join(SCENARIO_FILE), yaml(folder.path()))?;
        Ok(folder)
    });
    let folder = written.map_err(|error| {
        Error::new(
            format!("cannot write a temporary folder for the backtest: {error}"),
            "set `TMPDIR` to a folder with room",
        )
    })?;
    then(Documents::load(&folder.path().join(SCENARIO_FILE), None))
}
