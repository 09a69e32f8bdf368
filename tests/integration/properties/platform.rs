//! Worlds of one node group, with or without a rule, whose workloads only an operator scales.
//!
//! The operator acts on odd seconds and all else happens on even ones, so that no oracle needs
//! the order of a scaling and a move within one instant. All other ties do come up.

use dryscale::Run;
use proptest::prelude::*;

use super::{Counts, DURATION};
use crate::worlds::World;
use crate::worlds::app::App;
use crate::worlds::choices::{Choices, drawn};
use crate::worlds::faults;
use crate::worlds::platform::{GROUP, Group, Rule};

pub(super) const SCAN_INTERVAL: u32 = 20;

pub(super) fn placed_or_not() -> impl Strategy<Value = World> {
    drawn(|choices| draw(choices.one_in(2), choices))
}

pub(super) fn unplaced() -> impl Strategy<Value = World> {
    drawn(|choices| draw(false, choices))
}

pub(super) fn placed() -> impl Strategy<Value = World> {
    drawn(|choices| draw(true, choices))
}

fn draw(is_placed: bool, choices: &Choices) -> World {
    let (mut world, mut group) = (World::empty(DURATION), Group::draw(choices));
    // Every other cool-down ends exactly at a scan.
    (group.scan_interval, group.cool_down) = (SCAN_INTERVAL, 10 * choices.within(1..=12));
    group.boot = even(choices.within(0..=150)).into();
    world.group = Some(group);
    world.rule = is_placed.then(|| {
        let mut rule = Rule::draw(DURATION, choices);
        rule.edits = rule.edits.iter().map(|(time, count)| (even(*time), *count)).collect();
        rule.advisors.iter_mut().for_each(|advisor| advisor.latency = even(advisor.latency + 1));
        rule
    });
    for name in &["web", "api", "batch"][..choices.within(1..=3) as usize] {
        let mut app = App::draw(name, None, &world, choices);
        (app.is_on_nodes, app.is_placed, app.queue, app.expected_ready) =
            (true, is_placed, None, 0);
        app.startup = choices.pick(&[0, even(choices.within(2..=60))]).into();
        app.set_scalings(app.scalings().iter().map(|(time, count)| (time | 1, *count)).collect());
        world.apps.push(app);
    }
    world.faults = faults::draw_for_platform(&world, choices);
    for fault in &mut world.faults {
        (fault.at, fault.length) = (even(fault.at), fault.length.map(|length| even(length + 1)));
        (fault.every, fault.mtbf) = (None, None);
        if fault.key == "nodeGroup" {
            fault.target = GROUP.into();
        }
    }
    world
}

fn even(time: u32) -> u32 {
    time / 2 * 2
}

impl World {
    pub(super) fn group(&self) -> &Group {
        self.group.as_ref().expect("the world has a node group")
    }

    /// Tells whether, at a time, the workloads should be running in the place with this suffix.
    pub(super) fn runs(&self, run: &Run, suffix: &str) -> impl Fn(u32) -> bool {
        let place = suffix
            .strip_prefix('@')
            .map(|cluster| (cluster, Counts::of(run, &format!("board@{cluster}.placed"))));
        move |time| {
            place.is_none_or(|(cluster, placed)| {
                placed.at(time) == 1 && !self.is_faulty(cluster, time)
            })
        }
    }

    pub(super) fn is_faulty(&self, name: &str, time: u32) -> bool {
        self.faults.iter().any(|fault| fault.target == name && fault.is_on(time))
    }
}
