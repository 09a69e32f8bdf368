//! The Kubernetes Cluster Autoscaler 1.36: its main loop (`RunOnce` in `static_autoscaler.go`).

mod balancing;
mod deletion;
mod expander;
mod health;
mod reason;
mod scale_down;
mod scale_up;
mod snapshot;
mod spec;
mod unneeded;

pub(crate) use balancing::differing_label;
use deletion::Deletion;
pub(crate) use expander::Expander;
use health::{Memory, Stock};
pub(crate) use reason::Reason;
use snapshot::Snapshot;
pub(crate) use spec::{Config, Flags, Group};
use unneeded::Timers;

use super::clock::{Clock, Rest};
use super::{Notice, Turn, View};
use crate::base::Time;

/// The number of loops that run at once after a loop has ordered nodes or begun a deletion.
const FOLLOW_UPS: u8 = 2;

#[derive(Debug)]
pub(crate) struct ClusterAutoscaler<'c> {
    config: &'c Config,
    next_loop: Time,
    follow_ups: u8,
    rest: Rest,
    /// The memory of each of the configuration's groups.
    groups: Vec<Memory>,
    timers: Timers,
    deletions: Vec<Deletion>,
    /// The last loop that placed all its orders, and the last that began a deletion.
    last_scale_up: Time,
    last_scale_down: Time,
}

/// One loop under way. Groups are named by their index in the configuration.
struct Loop<'a, 'c> {
    autoscaler: &'a mut ClusterAutoscaler<'c>,
    flags: &'c Flags,
    groups: &'c [Group],
    view: View<'a>,
    clock: Clock,
    stock: Vec<Stock>,
    turn: Turn,
    /// Whether it has placed its orders or begun a deletion.
    has_scaled: bool,
}

impl<'c> ClusterAutoscaler<'c> {
    pub(crate) fn new(config: &'c Config, first_loop: Time) -> Self {
        Self {
            config,
            next_loop: first_loop,
            follow_ups: 0,
            rest: Rest::default(),
            groups: vec![Memory::default(); config.groups.len()],
            timers: Timers::default(),
            deletions: Vec::new(),
            last_scale_up: Time::LONG_AGO,
            last_scale_down: Time::LONG_AGO,
        }
    }

    pub(crate) fn next_loop(&self) -> Time {
        self.next_loop
    }

    pub(crate) fn notice(&mut self, now: Time, notice: Notice) {
        match notice {
            Notice::Unschedulable(_) if self.config.flags.frequent_loops => self.next_loop = now,
            Notice::PodGone(Some(node)) | Notice::Lost(node) => self.look_again(now, node),
            _ => {}
        }
    }

    pub(crate) fn run_loop(&mut self, view: View) -> Turn {
        let flags = &self.config.flags;
        let (turn, has_scaled) = match self.rest.lasts(&view) {
            true => (Turn::at(view.now), false),
            false => Loop::begin(self, view).run(),
        };
        self.follow_ups = match has_scaled && flags.frequent_loops {
            true => FOLLOW_UPS,
            false => self.follow_ups.saturating_sub(1),
        };
        self.next_loop =
            if self.follow_ups > 0 { view.now } else { view.now + flags.scan_interval };
        turn
    }
}

impl<'a, 'c> Loop<'a, 'c> {
    fn begin(autoscaler: &'a mut ClusterAutoscaler<'c>, view: View<'a>) -> Self {
        let Config { flags, groups, .. } = autoscaler.config;
        let (clock, stock, turn) = (Clock::at(view.now), Vec::new(), Turn::at(view.now));
        Self { autoscaler, flags, groups, view, clock, stock, turn, has_scaled: false }
    }

    fn run(mut self) -> (Turn, bool) {
        let memory = self.autoscaler.groups.clone();
        self.stock = (0..self.groups.len()).map(|group| self.take_stock(group)).collect();
        let mut snapshot = Snapshot::of(self.view, &self.autoscaler.config.pools);
        let awaits_more_pods = self.scale_up(&mut snapshot);
        let have_timers_changed = self.scale_down(snapshot, awaits_more_pods);
        if self.flags.enforces_minimum {
            self.restore_minimums();
        }
        let has_changed = !self.turn.actions.is_empty()
            || have_timers_changed
            || memory != self.autoscaler.groups;
        self.autoscaler.rest = self.clock.rest(&self.view, has_changed);
        (self.turn, self.has_scaled)
    }

    fn decide(&mut self, group: usize, reason: Reason) {
        self.turn.decide(self.groups[group].pool, reason);
    }
}
