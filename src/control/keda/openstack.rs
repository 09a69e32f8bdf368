//! What the `openstack-metric` scaler asks of Gnocchi (`openstack_metrics_scaler.go`).

use super::version::Version;

/// The trigger's `granularity` and `aggregationMethod`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MeasuresQuery {
    /// In seconds; positive.
    pub(crate) granularity: i64,
    /// KEDA passes any name on, and Gnocchi refuses one that it does not know.
    pub(crate) aggregation: Option<Aggregation>,
    /// `rate:…` aggregates the differences between successive measures.
    pub(crate) of_differences: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aggregation {
    Mean,
    Sum,
    Min,
    Max,
    First,
    Last,
    Count,
    Std,
    Percentile(u8),
}

impl MeasuresQuery {
    /// The `start` that it asks from, in Unix seconds like `now`. The scaler then takes the last
    /// bucket that comes back, usually an unfinished one.
    pub(crate) fn start(self, version: Version, now: i64) -> i64 {
        let minute = now - now.rem_euclid(60);
        if version.looks_ahead_in_gnocchi() { minute + self.reach() } else { minute - self.reach() }
    }

    /// How many seconds `start` lies from the present minute.
    pub(crate) fn reach(self) -> i64 {
        (self.granularity / 60 - 1).max(0) * 60
    }
}
