//! The HPA's memory (`horizontal.go`).
//!
//! Nothing is pruned. A new entry overwrites the last one that has aged out, or is appended, and
//! the others stay to be counted by a longer window or period. Ages are strict: an entry exactly
//! one window old is out.

use crate::units::{Span, Time};

/// The counts that the metrics asked for at earlier syncs.
#[derive(Clone, Debug, Default)]
pub(super) struct Recommendations(Vec<(Time, u32)>);

impl Recommendations {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Stores `wanted`. Returns the lowest count within `up` and the highest within `down`,
    /// `wanted` included.
    pub(super) fn add(&mut self, now: Time, wanted: u32, up: Span, down: Span) -> (u32, u32) {
        let (mut lowest, mut highest, mut aged_out) = (wanted, wanted, None);
        for (index, &(time, replicas)) in self.0.iter().enumerate() {
            let age = now - time;
            if age < up {
                lowest = lowest.min(replicas);
            }
            if age < down {
                highest = highest.max(replicas);
            } else if age >= up {
                aged_out = Some(index);
            }
        }
        overwrite(&mut self.0, aged_out, (now, wanted));
        (lowest, highest)
    }
}

/// This HPA's own scalings in one direction. KEDA's and an operator's are not among them.
#[derive(Clone, Debug, Default)]
pub(super) struct ScaleEvents(Vec<(Time, u32)>);

impl ScaleEvents {
    pub(super) fn pods_within(&self, now: Time, period: Span) -> i64 {
        self.0
            .iter()
            .filter(|(time, _)| now - *time < period)
            .map(|(_, pods)| i64::from(*pods))
            .sum()
    }

    /// `kept_for` is the longest period of this direction alone, though the other direction's
    /// policies count these events too. Returns the time of the event that was overwritten.
    pub(super) fn add(&mut self, now: Time, pods: u32, kept_for: Span) -> Option<Time> {
        let aged_out = self.0.iter().rposition(|(time, _)| now - *time >= kept_for);
        let forgotten = aged_out.map(|index| self.0[index].0);
        overwrite(&mut self.0, aged_out, (now, pods));
        forgotten
    }
}

fn overwrite<T>(entries: &mut Vec<T>, index: Option<usize>, entry: T) {
    match index {
        Some(index) => entries[index] = entry,
        None => entries.push(entry),
    }
}
