//! The cloud's side of one pool: its target, its machines and its faults.

use std::collections::BTreeMap;

use super::settings::{CloudFault, Settings};
use crate::base::{FaultId, Key, Time};
use crate::control::node::{self, ClaimId, Cloud, MachineId, Offering};
use crate::model::fault::Active;

#[derive(Debug)]
pub(crate) struct Pool<'p> {
    pub(super) settings: &'p Settings,
    /// The key from which boot times are drawn.
    pub(super) rng_key: Key,
    pub(super) target: u32,
    /// The machines that have not registered.
    pub(super) machines: BTreeMap<MachineId, Machine>,
    /// The number of machines of each offering that boot or run, and so cost money.
    pub(super) running: BTreeMap<Option<Offering>, u32>,
    pub(super) faults: Active<&'p CloudFault>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Machine {
    pub(super) offering: Option<Offering>,
    pub(super) claim: Option<ClaimId>,
    pub(super) launched: Time,
    /// Its place in its order, or the number of its claim, which keys its boot time.
    pub(super) number: u64,
    pub(super) state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// It starts to boot when this fault ends.
    Held(FaultId),
    /// It registers at this time.
    Booting(Time),
    Failed,
}

impl<'p> Pool<'p> {
    pub(super) fn new(settings: &'p Settings, key: Key) -> Self {
        let (machines, running, faults) = Default::default();
        Self { settings, rng_key: key.and("boot"), target: 0, machines, running, faults }
    }

    pub(crate) fn cloud(&self) -> Cloud {
        let refuses = matches!(self.outage(), Some((_, CloudFault::ApiError)));
        let Settings { cloud_min: min, cloud_max: max, .. } = *self.settings;
        Cloud { target: self.target, min, max, refuses }
    }

    pub(crate) fn is_out_of_stock(&self, offering: Option<Offering>) -> bool {
        let mut faults = self.faults.latest_first();
        self.outage().is_none()
            && faults
                .any(|(_, it)| matches!(it, CloudFault::OutOfStock(gone) if gone.include(offering)))
    }

    pub(crate) fn machines(&self) -> Vec<node::Machine> {
        let listed = |(id, it): (&MachineId, &Machine)| node::Machine {
            id: *id,
            launched: it.launched,
            has_failed: it.state == State::Failed,
        };
        self.machines.iter().map(listed).collect()
    }

    /// The price of an hour of a NodePool's running machines.
    pub(crate) fn price(&self) -> f64 {
        let price = |offering: &Option<Offering>| (*offering)?.price(self.settings.types.as_ref()?);
        let prices =
            self.running.iter().map(|(it, count)| price(it).unwrap_or(0.0) * f64::from(*count));
        prices.fold(0.0, |sum, price| sum + price)
    }

    /// The fault that decides how the cloud answers, which is the one that is listed last, unless
    /// that is a shortage. Shortages add up.
    pub(super) fn outage(&self) -> Option<(FaultId, &'p CloudFault)> {
        self.faults
            .latest_first()
            .next()
            .copied()
            .filter(|(_, it)| !matches!(it, CloudFault::OutOfStock(_)))
    }

    pub(super) fn count_running(&mut self, offering: Option<Offering>, change: i32) {
        let count = self.running.entry(offering).or_default();
        *count = count.strict_add_signed(change);
    }
}
