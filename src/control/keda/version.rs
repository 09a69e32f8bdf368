//! KEDA's releases, and every way in which their scaling differs.
//!
//! 2.16, 2.17 and 2.20 are checked against recordings. The rest is read from each release's last patch.

use std::fmt;

use crate::base::Milli;
use crate::control::hpa::Target;

/// A minor release of KEDA 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub(crate) u8);

impl Version {
    pub(crate) const LATEST: Self = Self(20);
    /// The advice to give when a release is not simulated.
    pub(crate) const CHOICE: &str =
        "use 2.4, or one from 2.12 to 2.20; quote \"2.20\", which some tools shorten to 2.2";

    /// Reads `2.17`, `v2.17` or `2.17.3`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let rest = text.strip_prefix('v').unwrap_or(text).strip_prefix("2.")?;
        let (minor, patch) = rest.split_once('.').unwrap_or((rest, "0"));
        patch.parse::<u8>().ok()?;
        minor.parse().ok().map(Self)
    }

    /// Reads a release as [`Self::parse`] does, but only one that is simulated.
    pub(crate) fn simulated(text: &str) -> Option<Self> {
        Self::parse(text).filter(|version| Self::all().any(|known| known == *version))
    }

    /// The releases that are simulated, oldest first.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        [4].into_iter().chain(12..=Self::LATEST.0).map(Self)
    }

    /// Whether polls count failures and fall back, as the HPA's queries always have.
    pub(crate) fn polls_count_failures(self) -> bool {
        self.0 >= 19
    }

    /// Whether a failed poll sets the count to `fallback.replicas` itself, whatever the threshold.
    pub(crate) fn failed_poll_scales_to_fallback(self) -> bool {
        self.0 <= 16
    }

    /// Whether a poll heeds an error that no fallback covers. If not, the trigger is just inactive.
    pub(crate) fn polls_heed_errors(self) -> bool {
        self.0 >= 12
    }

    /// Whether a read that no fallback covers still records failures, and clears the condition.
    pub(crate) fn keeps_health_without_fallback(self) -> bool {
        self.0 <= 15
    }

    /// Whether a read sets the Fallback condition from the counts as they stood before it
    /// (`updateStatus`), so that the condition rises and falls one read late.
    #[inline]
    pub(crate) fn condition_trails_counts(self) -> bool {
        (12..=19).contains(&self.0)
    }

    /// Whether a `failureThreshold` of 0 covers an outage in which the scalers can't be rebuilt.
    /// In 2.17 and 2.18 the first failed poll drops them, and sets no count. 2.4 never keeps them.
    pub(crate) fn can_fall_back_at_once(self) -> bool {
        self.keeps_scalers()
            && (self.polls_count_failures() || self.failed_poll_scales_to_fallback())
    }

    /// Whether KEDA puts a formula between brackets of its own (`castToFloatIfNecessary`).
    pub(crate) fn wraps_formula(self, text: &str) -> bool {
        self.0 >= 13 && !text.starts_with("float(") || self.0 >= 20 && text.contains("??")
    }

    /// Whether one failing trigger fails the formula's metric (`GetScaledObjectMetrics`).
    pub(crate) fn failure_stops_formula(self) -> bool {
        self.0 >= 14
    }

    pub(crate) fn falls_back_on_value_targets(self) -> bool {
        self.0 >= 18
    }

    /// Whether a fallback stands in for the formula's result. If not, it stands in for one
    /// trigger, the formula is skipped, and the HPA adds up the triggers' values.
    pub(crate) fn fallback_replaces_formula(self) -> bool {
        self.0 >= 14
    }

    /// Whether the formula's target type, not each trigger's, decides if fallback applies.
    pub(crate) fn formula_type_governs_fallback(self) -> bool {
        self.0 >= 17
    }

    /// Whether scalers are kept between reads, and a failed read is tried once more.
    pub(crate) fn keeps_scalers(self) -> bool {
        self.0 >= 12
    }

    pub(crate) fn has_fallback_behaviors(self) -> bool {
        self.0 >= 17
    }

    /// Whether the OpenStack scaler shifts its query's start into the future instead of the past.
    pub(crate) fn looks_ahead_in_gnocchi(self) -> bool {
        self.0 < 20
    }

    /// Whether the OpenStack metric scaler reads its thresholds with 32 bits of precision.
    pub(crate) fn reads_openstack_thresholds_as_f32(self) -> bool {
        self.0 < 18
    }

    /// Whether the metrics adapter only passes the HPA's queries on to the operator.
    pub(crate) fn operator_answers_queries(self) -> bool {
        self.0 >= 9
    }

    pub(crate) fn has_webhook(self) -> bool {
        self.0 >= 10
    }

    pub(crate) fn resource_triggers_are_active(self) -> bool {
        self.0 < 12
    }

    /// Whether a ScaledJob sums all its triggers, active or not, and uses the last one's target.
    pub(crate) fn pools_job_triggers(self) -> bool {
        self.0 < 5
    }

    /// Whether jobs carry their ScaledJob's generation. If not, each reconcile deletes them all.
    pub(crate) fn jobs_carry_generation(self) -> bool {
        self.0 >= 14
    }

    /// Whether the `accurate` strategy leaves pending jobs out when it checks the maximum.
    pub(crate) fn accurate_ignores_pending_jobs(self) -> bool {
        self.0 >= 19
    }

    /// Whether the ScaledJob's schema refuses unknown strategies and a maximum of 0.
    pub(crate) fn checks_scaled_job_values(self) -> bool {
        self.0 >= 20
    }

    pub(crate) fn cron_value_outside_window(self) -> f64 {
        if self.0 >= 18 { 0.0 } else { 1.0 }
    }

    /// Converts a scaler's value or target to a Kubernetes quantity.
    #[inline]
    pub(crate) fn quantity(self, value: f64) -> Milli {
        match self.0 {
            _ if !value.is_finite() => Milli::ZERO,
            20.. => Milli::nearest(value.max(0.0)),
            12.. => Milli::truncated(value),
            _ => Milli::from_whole(value as i64),
        }
    }

    /// Whether the fallback drops the fraction of `target`, and so asks for too few.
    pub(crate) fn cuts_fallback_target(self, target: Target) -> bool {
        matches!(target, Target::AverageValue(amount) if self.fallback_metric(amount, 1.0).0 + 1 < amount.0)
    }

    /// The metric value that should make the HPA ask for `replicas` (`doFallback`).
    pub(crate) fn fallback_metric(self, target: Milli, replicas: f64) -> Milli {
        let per_replica = match self.0 {
            18.. => return Milli((target.approximate() * 1000.0 * replicas) as i64),
            14.. => Milli::from_whole(target.0 / 1000),
            12.. => Milli::truncated(target.approximate()),
            _ if target.0 % 1000 == 0 => target,
            _ => Milli::ZERO,
        };
        Milli(per_replica.0.saturating_mul(replicas as i64))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "2.{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fractional_target_fakes_a_different_metric_by_version() {
        let faked = [4, 12, 13, 14, 17, 18, 20]
            .map(|minor| Version(minor).fallback_metric(Milli(2_500), 6.0).0);
        assert_eq!(faked, [0, 15_000, 15_000, 12_000, 12_000, 15_000, 15_000]);
    }

    #[test]
    fn a_whole_target_fakes_the_same_metric_in_all_versions() {
        for minor in [4, 12, 14, 20] {
            assert_eq!(Version(minor).fallback_metric(Milli(10_000), 6.0), Milli(60_000));
        }
    }

    #[test]
    fn values_are_cut_to_whole_numbers_then_to_thousandths_then_rounded() {
        assert_eq!(
            [4, 19, 20].map(|minor| Version(minor).quantity(2.9996).0),
            [2_000, 2_999, 3_000]
        );
        assert_eq!([19, 20].map(|minor| Version(minor).quantity(-1.5).0), [-1_500, 0]);
    }

    #[test]
    fn a_value_that_is_not_finite_reaches_the_hpa_as_zero() {
        for value in [f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
            assert_eq!(Version::LATEST.quantity(value), Milli::ZERO, "{value}");
        }
    }

    #[test]
    fn cron_reads_1_outside_its_window_until_2_18() {
        let outside = [17, 18, 20].map(|minor| Version(minor).cron_value_outside_window());
        assert_eq!(outside, [1.0, 0.0, 0.0]);
    }

    #[test]
    fn fallback_behaviors_came_in_2_17() {
        assert_eq!([16, 17].map(|minor| Version(minor).has_fallback_behaviors()), [false, true]);
    }

    #[test]
    fn only_the_adapter_of_2_4_answers_without_the_operator() {
        assert_eq!([4, 12].map(|minor| Version(minor).operator_answers_queries()), [false, true]);
    }
}
