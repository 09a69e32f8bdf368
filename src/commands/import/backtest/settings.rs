//! Settings that were not today's when the counts were recorded, as the cause of a divergence.

use super::cause::{Cause, Diagnosis, Id, LASTING};
use super::scaled_workload;
use crate::analysis::Record;
use crate::commands::import::feed::hpa_name_pattern;
use crate::commands::import::history::samples::time_of;
use crate::diagnostic::{Result, grouped, listed, percent};
use crate::manifest::Metric;
use crate::scenario::Assignment;

/// The share of a difference that a guess has to remove.
const CONVINCING: f64 = 0.6;
/// The further share that a later guess has to remove, to replace an earlier one.
const CLEARLY_BETTER: f64 = 0.05;
/// The targets that are tried: multiples of the one that the counts suggest, each with the digits
/// that it is rounded to, since people choose round numbers.
const NEAR: [(f64, usize); 4] = [(1.0, 1), (1.0, 2), (0.9, 2), (1.1, 2)];

/// A setting of the first autoscaler, with its value today and its value when the counts were
/// recorded.
pub(super) struct Setting {
    name: String,
    path: String,
    today: f64,
    then: f64,
}

impl Setting {
    fn has_changed(&self) -> bool {
        (self.then - self.today).abs() > 1e-6
    }
}

impl Diagnosis<'_> {
    /// The settings that kube-state-metrics recorded of the HPA.
    pub(super) fn recorded_settings(&self) -> Result<Vec<Setting>> {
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
            let today = metric.target.amount().as_f64();
            let value =
                self.value(&selector)?.map(|it| if it == today.floor() { today } else { it });
            settings.extend(value.and_then(|it| self.target_of(metric, it)));
        }
        Ok(settings)
    }

    pub(super) fn changed_settings(&self, recorded: &[Setting]) -> Option<Cause> {
        let changed = Vec::from_iter(recorded.iter().filter(|it| it.has_changed()));
        (!changed.is_empty()).then(|| {
            let tried =
                self.removed_by(&changed).map(|share| tried(&changed, share)).unwrap_or_default();
            Cause::new(
                Id::ChangedSettings,
                format!(
                    "Settings have changed since. Prometheus recorded {}.{tried}",
                    in_words(&changed)
                ),
            )
        })
    }

    /// A guess at the settings that nothing recorded, if a rerun with it follows the recording.
    pub(super) fn guessed_settings(&self, recorded: &[Setting]) -> Option<Cause> {
        // In a closed loop, chance alone makes some other setting fit for a while.
        if self.spell.len() < if self.is_closed_loop() { 6 * LASTING } else { LASTING } {
            return None;
        }
        let is_open = |guess: &Setting| {
            guess.has_changed() && recorded.iter().all(|it| it.path != guess.path)
        };
        let all = self.guesses()?;
        let guesses = all
            .iter()
            .map(|guess| Vec::from_iter(guess.iter().filter(|it| is_open(it))))
            .filter(|it| !it.is_empty());
        let tries = guesses.filter_map(|guess| Some((self.removed_by(&guess)?, guess)));
        let better = |best: (f64, _), other: (f64, _)| {
            if other.0 > best.0 + CLEARLY_BETTER { other } else { best }
        };
        let (share, guess) = tries.filter(|(share, _)| *share >= CONVINCING).reduce(better)?;
        let message = format!(
            "Settings have changed since, it seems. The counts fit {}.{}",
            in_words(&guess),
            tried(&guess, share)
        );
        Some(Cause::new(Id::ChangedSettings, message))
    }

    fn guesses(&self) -> Option<Vec<Vec<Setting>>> {
        // A bound has to hold for all that was recorded until then.
        let counts = (0..self.spell.end).filter_map(|row| self.counts.desired.at(row));
        let (recorded, simulated) = self.mean_counts()?;
        let mut guesses = vec![
            vec![self.minimum(counts.clone().reduce(f64::min)?)],
            vec![self.maximum(counts.reduce(f64::max)?)],
        ];
        for (factor, digits) in
            NEAR.into_iter().filter(|_| recorded > 0.0 && !self.manifest().has_formula())
        {
            let scaled = |metric: &Metric| {
                let target = metric.target.amount().as_f64() * factor * simulated / recorded;
                self.target_of(metric, format!("{target:.*e}", digits - 1).parse().ok()?)
            };
            guesses.push(self.manifest().metrics.iter().filter_map(scaled).collect());
        }
        Some(guesses)
    }

    /// The share of the difference in the spell that is gone in a rerun with these settings.
    fn removed_by(&self, settings: &[&Setting]) -> Option<f64> {
        let (plan, _) =
            self.documents.with(&assignments(settings)).and_then(|it| it.compile()).ok()?;
        let record = Record::of(plan, Vec::new()).ok()?;
        let rerun = &record.history.workload(scaled_workload(&record)).desired;
        let area = |simulated: &dyn Fn(usize) -> f64| -> f64 {
            self.spell
                .clone()
                .filter_map(|row| Some((self.counts.desired.at(row)? - simulated(row)).abs()))
                .sum()
        };
        Some(1.0 - area(&|row| rerun.value_at(time_of(row))) / area(&|row| self.simulated(row)))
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
}

fn assignments(settings: &[&Setting]) -> Vec<Assignment> {
    settings.iter().map(|it| Assignment::new(&it.path, it.then)).collect()
}

fn in_words(settings: &[&Setting]) -> String {
    let words = |it: &&Setting| {
        format!(
            "{} of {}, where the manifests have {}",
            it.name,
            grouped(it.then),
            grouped(it.today)
        )
    };
    listed(&settings.iter().map(words).collect::<Vec<_>>())
}

fn tried(settings: &[&Setting], share: f64) -> String {
    let flags = Vec::from_iter(assignments(settings).iter().map(Assignment::flag)).join(" ");
    match share {
        ..=0.0 => format!(" A rerun with `{flags}` came no closer, so there is more to it."),
        _ => format!(" A rerun with `{flags}` removes {} of this difference.", percent(share)),
    }
}
