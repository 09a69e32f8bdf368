//! The query that the `openstack-metric` scaler sends to Gnocchi (`openstack_metrics_scaler.go`).

use super::version::Version;

/// The trigger's `granularity` and `aggregationMethod`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MeasuresQuery {
    /// The width of a bucket in seconds, which is positive.
    pub(crate) granularity: i64,
    /// The method, or `None` for a name that Gnocchi refuses. KEDA passes any name on.
    pub(crate) aggregation: Option<Aggregation>,
    /// Whether the method is `rate:…`, which aggregates the differences between measures.
    pub(crate) is_rate: bool,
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
    /// The query's `start`, in Unix seconds like `now`. The scaler takes the last bucket that comes
    /// back, which is usually unfinished.
    pub(crate) fn start(self, version: Version, now: i64) -> i64 {
        let minute = now - now.rem_euclid(60);
        if version.looks_ahead_in_gnocchi() { minute + self.reach() } else { minute - self.reach() }
    }

    /// The seconds between `start` and the present minute.
    pub(crate) fn reach(self) -> i64 {
        (self.granularity / 60 - 1).max(0) * 60
    }
}
