//! Taking stock of a group: its open order, its machines and its back-off (`clusterstate.go`).

use std::collections::BTreeMap;

use super::{Loop, Reason};
use crate::base::{Span, Time};
use crate::control::node::{Action, Cloud, Machine, MachineId};

/// The time between readings of the cloud's list of instances, while no order is open.
const LISTING_PERIOD: Span = Span::from_seconds(120);

/// What is remembered of a group between loops.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Memory {
    order: Option<Order>,
    back_off: Option<BackOff>,
    /// The last time that the list of instances was read out of turn.
    listed: Option<Time>,
    is_list_outdated: bool,
    /// The loop that first had each machine in its list.
    seen: BTreeMap<MachineId, Time>,
    pub(super) last_order: Option<Time>,
    pub(super) last_termination: Option<Time>,
    pub(super) last_refused_termination: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Order {
    nodes: u32,
    last_addition: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct BackOff {
    since: Time,
    length: Span,
}

/// A group as one loop finds and leaves it.
#[derive(Clone, Copy)]
pub(super) struct Stock {
    pub(super) cloud: Cloud,
    /// The nodes that are taken to be on their way.
    pub(super) awaited: u32,
    /// The nodes that are missing, and that no order accounts for.
    pub(super) unordered: u32,
    pub(super) is_healthy: bool,
}

impl Loop<'_, '_> {
    pub(super) fn take_stock(&mut self, group: usize) -> Stock {
        let (pool, flags) = (self.groups[group].pool, self.flags);
        let (mut cloud, registered) = (self.view.api.cloud(pool), self.view.nodes.count(pool));
        let (listed, newly_failed) = self.list_machines(group);
        let seen = &self.autoscaler.groups[group].seen;
        let (overdue, recent): (Vec<Machine>, Vec<_>) = listed
            .into_iter()
            .partition(|it| self.clock.has_reached(seen[&it.id] + flags.max_provision_time));
        let mut coming = cloud.target.saturating_sub(registered + overdue.len() as u32);
        self.review_order(group, coming, newly_failed);

        if !cloud.refuses {
            let above_minimum = cloud.target.saturating_sub(cloud.min) as usize;
            let old =
                overdue.iter().enumerate().filter(|(at, it)| *at < above_minimum || it.has_failed);
            let failed = Vec::from_iter(recent.iter().filter(|machine| machine.has_failed));
            coming = coming.saturating_sub(failed.len() as u32);
            let removed = Vec::from_iter(old.map(|(_, machine)| machine).chain(failed));
            if let nodes @ 1.. = removed.len() as u32 {
                cloud.target -= nodes;
                self.turn.actions.extend(removed.iter().map(|it| Action::Cancel(pool, it.id)));
                self.autoscaler.groups[group].is_list_outdated = true;
                self.decide(group, Reason::MachinesRemoved { nodes });
            }
        }

        let order = self.autoscaler.groups[group].order;
        let unordered = coming.saturating_sub(order.map_or(0, |order| order.nodes));
        let is_healthy = unordered <= flags.ok_unready_count
            || f64::from(unordered) <= flags.max_unready_percentage / 100.0 * f64::from(registered);
        let is_trusted = order.is_some() && self.backed_off_until(group).is_none();
        Stock { cloud, awaited: if is_trusted { coming } else { 0 }, unordered, is_healthy }
    }

    /// Asks the cloud for more nodes, and returns whether it accepted.
    pub(super) fn order(&mut self, group: usize, nodes: u32, reason: Reason) -> bool {
        if self.stock[group].cloud.refuses {
            let until = self.back_off(group);
            self.decide(group, Reason::OrderRefused { until });
            return false;
        }
        let (memory, now) = (&mut self.autoscaler.groups[group], self.clock.now);
        let earlier = memory.order.map_or(0, |order| order.nodes);
        memory.order = Some(Order { nodes: earlier + nodes, last_addition: now });
        memory.last_order = Some(now);
        self.stock[group].cloud.target += nodes;
        self.turn.actions.push(Action::Order(self.groups[group].pool, nodes));
        self.decide(group, reason);
        true
    }

    pub(super) fn backed_off_until(&self, group: usize) -> Option<Time> {
        let BackOff { since, length } = self.autoscaler.groups[group].back_off?;
        Some(since + length).filter(|until| !self.clock.has_reached(*until))
    }

    /// The machines in the cached list of instances, and the number of failed ones that are new.
    fn list_machines(&mut self, group: usize) -> (Vec<Machine>, u32) {
        let (memory, now) = (&mut self.autoscaler.groups[group], self.clock.now);
        if std::mem::take(&mut memory.is_list_outdated) || memory.order.is_some() {
            memory.listed = Some(now);
        }
        let next_listing = (now + Span::MILLISECOND).rounded_up_to(LISTING_PERIOD);
        let listed =
            memory.listed.unwrap_or(Time::START).max(next_listing.earlier_by(LISTING_PERIOD));
        let mut machines = self.view.api.machines(self.groups[group].pool);
        if machines.extract_if(.., |machine| machine.launched >= listed).count() > 0 {
            self.clock.wake_at(if memory.order.is_some() { now } else { next_listing });
        }
        let is_new =
            |machine: &&Machine| machine.has_failed && !memory.seen.contains_key(&machine.id);
        let newly_failed = machines.iter().filter(is_new).count() as u32;
        let first_seen = |it: &Machine| (it.id, memory.seen.get(&it.id).copied().unwrap_or(now));
        memory.seen = machines.iter().map(first_seen).collect();
        (machines, newly_failed)
    }

    /// Closes the open order if it is filled, too old or failed. Each addition restarts its clock,
    /// so under a rising load it never times out.
    fn review_order(&mut self, group: usize, coming: u32, newly_failed: u32) {
        let Some(order) = self.autoscaler.groups[group].order else { return };
        let left = if coming == 0 {
            0
        } else if self.clock.has_reached(order.last_addition + self.flags.max_provision_time) {
            let until = self.back_off(group);
            self.decide(group, Reason::OrderTimedOut { until });
            0
        } else if newly_failed > 0 {
            let until = self.back_off(group);
            self.decide(group, Reason::OutOfStock { until });
            order.nodes.saturating_sub(newly_failed)
        } else {
            order.nodes
        };
        self.autoscaler.groups[group].order = (left > 0).then_some(Order { nodes: left, ..order });
    }

    /// Starts a back-off, and returns its end. Only time forgets one (`exponential_backoff.go`).
    fn back_off(&mut self, group: usize) -> Time {
        let (back_off, now) = (&mut self.autoscaler.groups[group].back_off, self.clock.now);
        let length = match back_off.filter(|last| now < last.since + self.flags.back_off_reset) {
            None => self.flags.initial_back_off,
            Some(last) if now < last.since + last.length => last.length,
            Some(last) => last.length.times(2).min(self.flags.max_back_off),
        };
        *back_off = Some(BackOff { since: now, length });
        now + length
    }
}
