//! A workload's replicas, as kube-state-metrics recorded them.

use std::ops::Range;

use super::archive::Archive;
use super::samples::{Samples, rows_in};
use super::target::Target;
use crate::base::Span;
use crate::diagnostic::Result;

pub(crate) struct Counts {
    pub(crate) desired: Samples,
    pub(crate) ready: Option<Samples>,
    /// The name of the metric that `desired` is from.
    pub(crate) metric: String,
    /// The time between scrapes, by which a change may show late.
    pub(crate) every: Span,
    /// The pods of an older version, which only a rollout has.
    outdated: Option<Samples>,
}

impl Counts {
    pub(super) fn fetch(archive: &Archive, target: &Target) -> Result<Option<Self>> {
        let Some(series) = archive.find(target.desired())? else { return Ok(None) };
        let desired = if target.has_jobs() {
            // A job's series ends with it, so no series at all means no job.
            let active = archive.total(&series)?;
            active.map(|it| Samples::from_fn(it.len(), |row| it.at(row).or(Some(0.0))))
        } else {
            archive.highest(&series)?
        };
        let Some(desired) = desired else { return Ok(None) };
        let of_workload = |suffixes: &[&str]| -> Result<Option<Samples>> {
            let found = archive.find(suffixes.iter().map(|suffix| target.of_workload(suffix)))?;
            found.map_or(Ok(None), |series| archive.highest(&series))
        };
        let ready = of_workload(&[
            "status_replicas_ready",
            "status_ready_replicas",
            "status_replicas_available",
        ])?;
        let outdated = match of_workload(&["status_replicas_updated"])? {
            Some(updated) => of_workload(&["status_replicas"])?.map(|all| {
                Samples::from_fn(all.len(), |row| Some(all.at(row)? - updated.at(row)?))
            }),
            None => None,
        };
        Ok(Some(Self {
            desired,
            ready,
            metric: series.selector.name().to_owned(),
            every: series.every,
            outdated,
        }))
    }

    /// The ready pods, or else the desired ones, which are at least as many.
    pub(crate) fn serving(&self) -> &Samples {
        self.ready.as_ref().unwrap_or(&self.desired)
    }

    /// The most pods that can have served during a row, given that a change shows late.
    pub(crate) fn most_serving(&self, row: usize) -> Option<f64> {
        let later = (row + 1..=row + rows_in(self.every)).filter_map(|row| self.serving().at(row));
        Some(later.fold(self.serving().at(row)?, f64::max))
    }

    /// The first of these rows in which a rollout was under way.
    pub(crate) fn rollout_within(&self, mut rows: Range<usize>) -> Option<usize> {
        let outdated = self.outdated.as_ref()?;
        rows.find(|row| outdated.at(*row).is_some_and(|pods| pods > 0.0))
    }

    /// Whether nothing was recorded for most of these rows.
    pub(crate) fn lacks(&self, rows: Range<usize>) -> bool {
        2 * rows.clone().filter(|row| self.desired.at(*row).is_none()).count() >= rows.len()
    }
}
