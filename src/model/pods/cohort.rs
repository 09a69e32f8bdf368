//! Identical pods, kept as one so that 5,000 replicas cost what 5 do.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::{NodeId, Serial, Time};

#[derive(Clone, Copy, Debug)]
pub(super) struct Cohort {
    /// The serial of the cohort's oldest pod.
    pub(super) serial: Serial,
    pub(super) count: u32,
    pub(super) revision: u32,
    /// The ordinal of a StatefulSet's pod, which is then a cohort of its own.
    pub(super) ordinal: u32,
    pub(super) created: Time,
    /// The end of its start-up.
    pub(super) started_up: Time,
    /// The last time that it turned ready, which a fault can make later than `started_up`.
    pub(super) ready_at: Time,
    pub(super) node: Option<NodeId>,
}

impl Cohort {
    pub(super) fn serials(&self) -> Range<Serial> {
        self.serial..self.serial + u64::from(self.count)
    }

    /// Splits off the newest pods, `most` of them at most.
    pub(super) fn take_newest(&mut self, most: u32) -> Self {
        let count = self.count.min(most);
        self.count -= count;
        Self { serial: self.serials().end, count, ..*self }
    }

    /// Splits off the oldest pods, `most` of them at most.
    pub(super) fn take_oldest(&mut self, most: u32) -> Self {
        let taken = Self { count: self.count.min(most), ..*self };
        (self.serial, self.count) = (taken.serials().end, self.count - taken.count);
        taken
    }
}

/// Cohorts by their first serial.
pub(super) type Cohorts = BTreeMap<Serial, Cohort>;

/// The cohort that has this pod.
pub(super) fn find(cohorts: &Cohorts, pod: Serial) -> Option<Cohort> {
    let (_, cohort) = cohorts.range(..=pod).next_back()?;
    cohort.serials().contains(&pod).then_some(*cohort)
}

/// Takes `pods` out of the one cohort that has them.
pub(super) fn take(cohorts: &mut Cohorts, pods: Range<Serial>) -> Option<Cohort> {
    let mut newer = find(cohorts, pods.start).filter(|_| !pods.is_empty())?;
    cohorts.remove(&newer.serial);
    let older = newer.take_oldest((pods.start - newer.serial) as u32);
    let taken = newer.take_oldest((pods.end - pods.start) as u32);
    cohorts.extend([older, newer].into_iter().filter(|it| it.count > 0).map(|it| (it.serial, it)));
    Some(taken)
}
