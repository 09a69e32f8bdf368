//! The times at which pods may have been doing all that they can.

use super::latency::Latencies;
use crate::commands::import::history::samples::quantile;
use crate::commands::import::history::{Observed, Samples};
use crate::commands::import::load::{Kind, Load};
use crate::plan::Resource;

/// The share of its CPU limit at which a pod counts as throttled.
const THROTTLED: f64 = 0.9;
/// The seconds of work, beyond twice the usual depth, from which a queue counts as having a
/// backlog.
const BACKLOG_SECONDS: f64 = 3.0;

/// One kind of evidence that the pods were saturated.
pub(crate) struct Sign {
    /// The sign in words, as the end of a sentence.
    pub(crate) words: &'static str,
    /// Whether each row shows it.
    pub(crate) rows: Vec<bool>,
    /// Whether pods with room to spare show it too, as they do when a dependency is slow.
    pub(crate) is_weak: bool,
}

/// The signs of saturation that were recorded. `served` is the work that the pods completed each
/// second.
pub(crate) fn signs(
    observed: &Observed,
    load: &Load,
    served: &Samples,
    latencies: Option<&Latencies>,
) -> Vec<Sign> {
    let pods = |row| observed.counts.as_ref()?.serving().at(row);
    let sign = |words, holds: &dyn Fn(usize) -> bool| Sign {
        words,
        rows: (0..served.len()).map(holds).collect(),
        is_weak: false,
    };
    let mut signs = Vec::new();
    if let Some((depth, _)) = load.queue.as_ref().and_then(|it| it.depth.as_ref()) {
        // Workers that keep up still show what they have not yet committed or acknowledged.
        let seconds = Samples::from_fn(served.len(), |row| {
            depth
                .recorded
                .at(row)
                .map(|it| if it > 0.0 { it / served.at(row).unwrap_or(0.0).max(0.0) } else { 0.0 })
        });
        let backlog = BACKLOG_SECONDS + 2.0 * quantile(seconds.values(), 0.25).unwrap_or(0.0);
        let is_deep = |row| seconds.at(row) > Some(backlog) && depth.recorded.at(row) > pods(row);
        signs.push(sign("a backlog waited", &|row| is_deep(row) && is_deep(row + 1)));
    }
    signs.extend(latencies.map(|it| Sign {
        is_weak: true,
        ..sign("latencies were mostly waits", &|row| it.is_slow[row])
    }));
    signs.push(sign("too few were left after an outage", &|row| {
        load.trace.overloads.iter().any(|it| it.contains(&row))
    }));
    if let Kind::Cpu(container) = &load.kind
        && let Some(limit) = observed.target.scaled.pod.limit(Resource::Cpu, container.as_deref())
    {
        let is_throttled = |row| {
            served
                .at(row)
                .zip(pods(row))
                .is_some_and(|(cores, pods)| pods > 0.0 && cores >= THROTTLED * limit * pods)
        };
        signs.push(sign("it was at its CPU limit", &is_throttled));
    }
    signs
}
