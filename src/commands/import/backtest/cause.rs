//! The likely cause of a backtest's first divergence. What Prometheus recorded comes first, and a
//! guess at a setting is kept only if a rerun with it follows the recording.

use std::ops::Range;

use serde::Serialize;

use super::TOLERATED_SHARE;
use crate::analysis::Record;
use crate::backtest::Overlay;
use crate::base::Named;
use crate::commands::import::draft::Draft;
use crate::commands::import::history::samples::{ROWS_A_MINUTE, mean, row_at, rows_in, time_of};
use crate::commands::import::history::{Counts, Observed};
use crate::diagnostic::{Result, grouped};
use crate::manifest::Autoscaler;
use crate::model::serving::FlowSeries;
use crate::plan::{GaugeOrigin, SeriesRef};
use crate::scenario::Documents;
use crate::telemetry::prometheus::Selector;

/// The rows for which an event still bears on the count. That is the HPA's usual window, and a
/// minute more.
const AFTERMATH: usize = 6 * ROWS_A_MINUTE;
/// The fewest rows of difference that are put down to a setting which nothing recorded.
pub(super) const LASTING: usize = 5 * ROWS_A_MINUTE;

#[derive(Serialize)]
pub(crate) struct Cause {
    pub(crate) id: Id,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Id {
    ChangedSettings,
    Pause,
    ManualScaling,
    Rollout,
    Fault,
    Metric,
    Start,
    Chance,
    Unknown,
}

/// The first divergence, and all that may explain it.
pub(super) struct Diagnosis<'a> {
    overlay: &'a Overlay,
    pub(super) documents: &'a Documents,
    pub(super) observed: &'a Observed<'a>,
    pub(super) counts: &'a Counts,
    draft: &'a Draft,
    /// The rows around the divergence in which the two counts differ the same way.
    pub(super) spell: Range<usize>,
    /// The row at which the divergence starts.
    first: usize,
}

impl Cause {
    pub(super) fn of(
        overlay: &Overlay,
        documents: &Documents,
        (observed, counts): (&Observed, &Counts),
        draft: &Draft,
    ) -> Result<Option<Self>> {
        let Some(first) = overlay.divergences.first().map(|it| row_at(it.during.start)) else {
            return Ok(None);
        };
        let side = |row| {
            counts
                .desired
                .at(row)
                .and_then(|it| it.partial_cmp(&overlay.simulated.value_at(time_of(row))))
        };
        let is_over = |row: &usize| side(*row).is_some_and(|it| Some(it) != side(first));
        let spell = (0..first).rev().find(is_over).map_or(0, |row| row + 1)
            ..(first..counts.desired.len()).find(is_over).unwrap_or(counts.desired.len());
        let diagnosis = Diagnosis { overlay, documents, observed, counts, draft, spell, first };
        let settings = diagnosis.recorded_settings()?;
        let recorded = diagnosis
            .changed_settings(&settings)
            .or(diagnosis.recorded_intervention()?)
            .or_else(|| diagnosis.rollout());
        let likely = || {
            diagnosis
                .tolerance()
                .or_else(|| diagnosis.fault())
                .or_else(|| diagnosis.jump())
                .or_else(|| diagnosis.start())
                .or_else(|| diagnosis.other_metric())
        };
        let guessed = || diagnosis.guessed_settings(&settings);
        Ok(Some(
            recorded.or_else(likely).or_else(guessed).unwrap_or_else(|| diagnosis.last_resort()),
        ))
    }

    pub(super) fn new(id: Id, message: impl Into<String>) -> Self {
        Self { id, message: message.into() }
    }
}

impl Diagnosis<'_> {
    fn recorded_intervention(&self) -> Result<Option<Cause>> {
        let target = self.observed.target;
        for paused in target.of_keda("keda_scaled_object_paused", target.objects[0]) {
            if self.value(&paused)? == Some(1.0) {
                return Ok(Some(Cause::new(
                    Id::Pause,
                    "The ScaledObject was paused, as `keda_scaled_object_paused` shows.",
                )));
            }
        }
        // KEDA itself sets the count to and from zero, behind the HPA's back.
        let Some((from, to)) =
            self.step().filter(|(from, to)| self.manifest().keda.is_none() || from.min(*to) > 0.0)
        else {
            return Ok(None);
        };
        let asked =
            self.value(&target.of_hpa("status_desired_replicas"))?.filter(|asked| *asked != to);
        Ok(asked.map(|asked| {
            let message = format!("A manual scaling, or an apply that set `replicas`. The count went from {from} to {to} while the HPA asked for {asked}.");
            Cause::new(Id::ManualScaling, message)
        }))
    }

    fn rollout(&self) -> Option<Cause> {
        let row = self
            .counts
            .rollout_within(self.first.saturating_sub(AFTERMATH)..self.first + ROWS_A_MINUTE)?;
        let message = format!(
            "A rollout, which was under way at {}. The scenario has none, so its pods were not replaced.",
            self.date(row)
        );
        Some(Cause::new(Id::Rollout, message))
    }

    fn fault(&self) -> Option<Cause> {
        let fault = self
            .draft
            .faults
            .iter()
            .find(|it| (it.rows.start..it.rows.end + AFTERMATH).contains(&self.first))?;
        let message = format!(
            "The fault of `{}` from {}. It is written as `{}`, to within a scrape, and the real one may have been of another kind or have hit only some queries.",
            fault.source,
            self.date(fault.rows.start),
            fault.kind.name()
        );
        Some(Cause::new(Id::Fault, message))
    }

    /// A manual scaling, which shows as a step of the recorded count that the simulation lacks. The
    /// autoscaler then undoes it, or is left at zero and can't.
    fn jump(&self) -> Option<Cause> {
        let (from, to) =
            self.step().filter(|(from, to)| (to - from).abs() > self.overlay.allowed.replicas)?;
        let around = self.first.saturating_sub(2 * ROWS_A_MINUTE)..self.first + 2 * ROWS_A_MINUTE;
        let is_steady = around
            .into_iter()
            .all(|row| (self.simulated(row) - from).abs() <= self.overlay.allowed.replicas);
        let is_off = to == 0.0 && !self.manifest().idles_at_zero();
        let is_undone = self.spell.end < self.counts.desired.len()
            && self.spell.end - self.first <= 2 * AFTERMATH;
        (is_steady && is_undone && !self.is_closed_loop() || is_off).then(|| {
            let message = format!("A manual scaling, or an apply that set `replicas`. The count went from {from} to {to} in one step, which no metric asked for.");
            Cause::new(Id::ManualScaling, message)
        })
    }

    /// A metric whose recorded total differs from the simulated one, which no setting of the
    /// autoscaler would explain.
    fn other_metric(&self) -> Option<Cause> {
        let Record { plan, gauges, .. } = &self.overlay.record;
        gauges.iter().find_map(|((gauge, _), history)| {
            let GaugeOrigin::Source(source) = plan.gauges[*gauge].measures else { return None };
            let (_, readings) = self.draft.readings.iter().find(|(name, _)| *name == plan.sources[source].name)?;
            let is_a_total = matches!(plan.sources[source].reads, SeriesRef::Signal(_) | SeriesRef::Flow(_, FlowSeries::Throughput));
            let rows = readings.known().filter(|(row, _)| is_a_total && self.spell.contains(row));
            let real = mean(rows.clone().map(|(_, value)| value))?;
            let simulated = mean(rows.map(|(row, _)| history.seen.value_at(time_of(row))))?;
            ((simulated - real).abs() > TOLERATED_SHARE * real.abs()).then(|| {
                let (label, [real, simulated]) = (&plan.gauges[*gauge].label, [real, simulated].map(grouped));
                let message = format!(
                    "The metric. While the counts differ, `{label}` was {real} on average, and is {simulated} in the simulation. Retries do that, and so does a `perPod` that is off."
                );
                Cause::new(Id::Metric, message)
            })
        })
    }

    /// A difference that is only chance. The HPA keeps any count whose metric is within its
    /// tolerance, so two counts can both be right.
    fn tolerance(&self) -> Option<Cause> {
        let (recorded, simulated) = self.mean_counts()?;
        let is_brief = self.spell.len() <= 6 * LASTING
            && self.spell.len() * 10 < self.counts.desired.len() * 9;
        let is_near = recorded.max(simulated) * (1.0 - TOLERATED_SHARE)
            <= recorded.min(simulated) * (1.0 + TOLERATED_SHARE);
        (is_brief && is_near && self.overlay.allowed.replicas == 0.0).then(|| {
            let message = "Chance. The HPA keeps any count that is within its tolerance, so a slightly different reading can leave it a replica or so apart.";
            Cause::new(Id::Chance, message)
        })
    }

    fn start(&self) -> Option<Cause> {
        let message = "The start of the run. The real autoscaler and its metrics had a past that the run lacks, so import from a little earlier.";
        (self.spell.start < ROWS_A_MINUTE && self.spell.end <= 2 * AFTERMATH)
            .then(|| Cause::new(Id::Start, message))
    }

    fn last_resort(&self) -> Cause {
        if self.is_closed_loop() {
            Cause::new(
                Id::Chance,
                "Chance. The metric depends on the pods, and has another value if it is read a moment later, so real runs on the same load differ too. A `perPod` that is off does the same.",
            )
        } else {
            Cause::new(
                Id::Unknown,
                "Nothing that Prometheus recorded. On the plot, see whether the real metric and the simulated one part there.",
            )
        }
    }

    /// The recorded count and the simulated one, on average over the spell.
    pub(super) fn mean_counts(&self) -> Option<(f64, f64)> {
        self.counts
            .desired
            .mean_of(self.spell.clone())
            .zip(mean(self.spell.clone().map(|row| self.simulated(row))))
    }

    /// The recorded count's last change, if that is what the divergence began with.
    fn step(&self) -> Option<(f64, f64)> {
        let before = self.first.checked_sub(rows_in(self.counts.every))?;
        self.counts
            .desired
            .at(before)
            .zip(self.counts.desired.at(self.first))
            .filter(|(from, to)| from != to)
    }

    pub(super) fn value(&self, selector: &Selector) -> Result<Option<f64>> {
        let archive = self.observed.archive;
        archive.value(&format!("max({selector})"), archive.grid.instant(self.first))
    }

    pub(super) fn manifest(&self) -> &Autoscaler {
        self.observed.target.scaled.autoscaler()
    }

    pub(super) fn simulated(&self, row: usize) -> f64 {
        self.overlay.simulated.value_at(time_of(row))
    }

    /// Whether a metric is one that the pods themselves bear on.
    pub(super) fn is_closed_loop(&self) -> bool {
        self.overlay.record.plan.sources.values().any(|it| matches!(it.reads, SeriesRef::Flow(..)))
    }

    fn date(&self, row: usize) -> String {
        self.observed.archive.grid.date(row)
    }
}
