//! A change that has been applied and run, with what was measured.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Tried {
    /// Each change as `PATH=VALUE`.
    pub(crate) set: Vec<String>,
    /// The `--set` flags that repeat the trial, as a shell takes them.
    pub(crate) flags: String,
    /// A few sentences on what changed.
    pub(crate) effect: String,
    pub(crate) before: Measures,
    pub(crate) after: Measures,
}

/// The harm and the price of a run, or of some of its workloads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Measures {
    pub(crate) dropped: f64,
    /// The longest wait, in seconds.
    pub(crate) longest_wait: f64,
    /// The tries that were killed with their pods, and those after a request's first.
    pub(crate) killed: f64,
    pub(crate) retried: f64,
    pub(crate) evictions: f64,
    pub(crate) pod_hours: f64,
    pub(crate) node_hours: f64,
    pub(crate) cost: f64,
}

impl Measures {
    /// The measures of both parts together.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            dropped: self.dropped + other.dropped,
            longest_wait: self.longest_wait.max(other.longest_wait),
            killed: self.killed + other.killed,
            retried: self.retried + other.retried,
            evictions: self.evictions + other.evictions,
            pod_hours: self.pod_hours + other.pod_hours,
            node_hours: self.node_hours + other.node_hours,
            cost: self.cost + other.cost,
        }
    }
}
