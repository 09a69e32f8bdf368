//! The likely cause of a backtest's first divergence. What Prometheus recorded comes first, and a
//! guess at a setting is kept only if a rerun with it follows the recording.

use std::ops::Range;

use serde::Serialize;

use super::{TOLERATED_SHARE, only};
use crate::analysis::Record;
use crate::backtest::Overlay;
use crate::base::Named;
use crate::commands::import::draft::Draft;
use crate::commands::import::feed::hpa_name_pattern;
use crate::commands::import::history::samples::{ROWS_A_MINUTE, mean, row_at, rows_in, time_of};
use crate::commands::import::history::{Counts, Observed};
use crate::diagnostic::{Result, grouped, listed, percent};
use crate::manifest::{Autoscaler, Metric};
use crate::model::serving::FlowSeries;
use crate::plan::{GaugeOrigin, SeriesRef};
use crate::scenario::{Assignment, Documents};
use crate::telemetry::prometheus::Selector;

/// The time for which what happened still bears on the count: the HPA's usual window, and a little.
const AFTERMATH: usize = 6 * ROWS_A_MINUTE;
/// The shortest difference that is put down to a setting that nothing recorded.
const LASTING: usize = 5 * ROWS_A_MINUTE;
/// The share of a difference that a guess has to remove.
const CONVINCING: f64 = 0.6;
/// The further share that a later guess has to remove, to replace an earlier one.
const CLEARLY_BETTER: f64 = 0.05;
/// The targets that are tried: multiples of the one that the counts suggest, each with the digits
/// that it is rounded to, since people choose round numbers. The first wins among near equals.
const NEAR: [(f64, usize); 4] = [(1.0, 1), (1.0, 2), (0.9, 2), (1.1, 2)];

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
struct Inquiry<'a> {
    overlay: &'a Overlay,
    documents: &'a Documents,
    observed: &'a Observed<'a>,
    counts: &'a Counts,
    draft: &'a Draft,
    /// The rows around it in which the two counts differ the same way.
    spell: Range<usize>,
    /// Its own row.
    first: usize,
}

/// A setting of the first autoscaler, with today's value and another.
struct Setting {
    name: String,
    path: String,
    today: f64,
    then: f64,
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
        let inquiry = Inquiry { overlay, documents, observed, counts, draft, spell, first };
        let recorded = match inquiry.recorded_settings()? {
            None => inquiry.recorded_intervention()?,
            found => found,
        };
        let found = recorded
            .or_else(|| inquiry.rollout())
            .or_else(|| inquiry.tolerance())
            .or_else(|| inquiry.fault())
            .or_else(|| inquiry.jump())
            .or_else(|| inquiry.other_metric());
        Ok(Some(
            found.or_else(|| inquiry.guessed_settings()).unwrap_or_else(|| inquiry.last_resort()),
        ))
    }

    fn new(id: Id, message: impl Into<String>) -> Self {
        Self { id, message: message.into() }
    }
}

impl Inquiry<'_> {
    /// The settings that kube-state-metrics recorded of the HPA, where they are not the manifests'.
    fn recorded_settings(&self) -> Result<Option<Cause>> {
        let (target, manifest) = (self.observed.target, self.manifest());
        let mut settings = Vec::new();
        settings
            .extend(self.value(&target.of_hpa("spec_min_replicas"))?.map(|it| self.minimum(it)));
        settings
            .extend(self.value(&target.of_hpa("spec_max_replicas"))?.map(|it| self.maximum(it)));
        for metric in manifest.metrics.iter().filter(|_| !manifest.has_formula()) {
            let selector = target
                .of_hpa("spec_target_metric")
                .matching("metric_name", &hpa_name_pattern(metric));
            // Older releases of kube-state-metrics cut a target to a whole number.
            let value =
                self.value(&selector)?.filter(|it| *it != metric.target.amount().as_f64().floor());
            settings.extend(value.and_then(|it| self.target_of(metric, it)));
        }
        settings.retain(|it| (it.then - it.today).abs() > 1e-6);
        if settings.is_empty() {
            return Ok(None);
        }
        let tried =
            self.removed_by(&settings).map(|share| tried(&settings, share)).unwrap_or_default();
        let message = format!(
            "Settings have changed since. Prometheus recorded {}.{tried}",
            in_words(&settings)
        );
        Ok(Some(Cause::new(Id::ChangedSettings, message)))
    }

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

    /// A step of the recorded count alone, which the autoscaler then undoes or can't undo.
    fn jump(&self) -> Option<Cause> {
        let (from, to) =
            self.step().filter(|(from, to)| (to - from).abs() > self.overlay.allowed.replicas)?;
        let around = self.first.saturating_sub(2 * ROWS_A_MINUTE)..self.first + 2 * ROWS_A_MINUTE;
        let is_steady = around
            .into_iter()
            .all(|row| (self.simulated(row) - from).abs() <= self.overlay.allowed.replicas);
        let is_off = to == 0.0
            && self.manifest().keda.as_ref().is_none_or(|it| it.idle.unwrap_or(it.min) > 0);
        let is_undone = self.spell.end < self.counts.desired.len()
            && self.spell.end - self.first <= 2 * AFTERMATH;
        (is_steady && is_undone && !self.is_closed_loop() || is_off).then(|| {
            let message = format!("A manual scaling, or an apply that set `replicas`. The count went from {from} to {to} in one step, which no metric asked for.");
            Cause::new(Id::ManualScaling, message)
        })
    }

    /// A total that the real autoscaler read otherwise, which no setting of it would explain.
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

    /// The HPA keeps any count whose metric is within its tolerance, so two counts can both be right.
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

    fn guessed_settings(&self) -> Option<Cause> {
        // In a closed loop, chance alone makes some other setting fit for a while.
        if self.spell.len() < if self.is_closed_loop() { 6 * LASTING } else { LASTING } {
            return None;
        }
        let counts =
            Vec::from_iter(self.spell.clone().filter_map(|row| self.counts.desired.at(row)));
        let (recorded, simulated) = self.mean_counts()?;
        let bound = match recorded > simulated {
            true => self.minimum(counts.iter().copied().reduce(f64::min)?),
            false => self.maximum(counts.iter().copied().reduce(f64::max)?),
        };
        let mut guesses = vec![vec![bound]];
        if recorded < simulated {
            guesses.push(vec![self.minimum(counts.iter().copied().reduce(f64::min)?)]);
        }
        for (factor, digits) in
            NEAR.into_iter().filter(|_| recorded > 0.0 && !self.manifest().has_formula())
        {
            let scaled = |metric: &Metric| {
                self.target_of(
                    metric,
                    to_digits(
                        metric.target.amount().as_f64() * factor * simulated / recorded,
                        digits,
                    ),
                )
            };
            guesses.push(self.manifest().metrics.iter().filter_map(scaled).collect());
        }
        guesses.retain(|guess| guess.iter().any(|it| it.then != it.today));
        let tries = guesses.into_iter().filter_map(|guess| Some((self.removed_by(&guess)?, guess)));
        let (share, guess) = tries
            .filter(|(share, _)| *share >= CONVINCING)
            .reduce(|best, it| if it.0 > best.0 + CLEARLY_BETTER { it } else { best })?;
        let message = format!(
            "Settings have changed since, it seems. The counts fit {}.{}",
            in_words(&guess),
            tried(&guess, share)
        );
        Some(Cause::new(Id::ChangedSettings, message))
    }

    fn last_resort(&self) -> Cause {
        if self.first < AFTERMATH && self.spell.start < ROWS_A_MINUTE {
            Cause::new(
                Id::Start,
                "The start of the run. The real autoscaler still held recommendations from before it, so import from a little earlier.",
            )
        } else if self.is_closed_loop() {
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

    /// The share of the difference in the spell that is gone in a rerun with these settings.
    fn removed_by(&self, settings: &[Setting]) -> Option<f64> {
        let (plan, _) =
            self.documents.with(&assignments(settings)).and_then(|it| it.compile()).ok()?;
        let record = Record::of(plan, Vec::new()).ok()?;
        let rerun = &record.history.workload(only(&record)).desired;
        let area = |simulated: &dyn Fn(usize) -> f64| -> f64 {
            self.spell
                .clone()
                .filter_map(|row| Some((self.counts.desired.at(row)? - simulated(row)).abs()))
                .sum()
        };
        Some(1.0 - area(&|row| rerun.value_at(time_of(row))) / area(&|row| self.simulated(row)))
    }

    /// The recorded count and the simulated one, on average over the spell.
    fn mean_counts(&self) -> Option<(f64, f64)> {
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

    fn value(&self, selector: &Selector) -> Result<Option<f64>> {
        let archive = self.observed.archive;
        archive.value(&format!("max({selector})"), archive.grid.instant(self.first))
    }

    fn manifest(&self) -> &Autoscaler {
        self.observed.target.scaled.autoscaler()
    }

    fn minimum(&self, then: f64) -> Setting {
        self.bound(["minReplicaCount", "minReplicas"], self.manifest().min, then)
    }

    fn maximum(&self, then: f64) -> Setting {
        self.bound(["maxReplicaCount", "maxReplicas"], self.manifest().max, then)
    }

    fn bound(&self, [of_keda, of_hpa]: [&str; 2], today: u32, then: f64) -> Setting {
        let key = if self.manifest().keda.is_some() { of_keda } else { of_hpa };
        Setting {
            name: format!("a `{key}`"),
            path: self.path(&format!("spec.{key}")),
            today: today.into(),
            then,
        }
    }

    fn target_of(&self, metric: &Metric, then: f64) -> Option<Setting> {
        let path = self.path(metric.settings.paths.target.as_ref()?);
        Some(Setting {
            name: format!("a target for `{}`", metric.label()),
            path,
            today: metric.target.amount().as_f64(),
            then,
        })
    }

    fn path(&self, field: &str) -> String {
        format!("{}/{field}", self.observed.target.scalable.title)
    }

    fn simulated(&self, row: usize) -> f64 {
        self.overlay.simulated.value_at(time_of(row))
    }

    /// Whether a metric is one that the pods themselves bear on.
    fn is_closed_loop(&self) -> bool {
        self.overlay.record.plan.sources.values().any(|it| matches!(it.reads, SeriesRef::Flow(..)))
    }

    fn date(&self, row: usize) -> String {
        time_of(row).as_date(self.observed.archive.grid.start)
    }
}

fn assignments(settings: &[Setting]) -> Vec<Assignment> {
    settings.iter().map(|it| Assignment::new(&it.path, it.then)).collect()
}

fn in_words(settings: &[Setting]) -> String {
    let words = |it: &Setting| {
        format!(
            "{} of {}, where the manifests have {}",
            it.name,
            grouped(it.then),
            grouped(it.today)
        )
    };
    listed(&settings.iter().map(words).collect::<Vec<_>>())
}

fn tried(settings: &[Setting], share: f64) -> String {
    let flags = Vec::from_iter(assignments(settings).iter().map(Assignment::flag)).join(" ");
    match share {
        ..=0.0 => format!(" A rerun with `{flags}` came no closer, so there is more to it."),
        _ => format!(" A rerun with `{flags}` removes {} of this difference.", percent(share)),
    }
}

fn to_digits(number: f64, significant: usize) -> f64 {
    format!("{number:.*e}", significant - 1).parse().unwrap_or(number)
}
