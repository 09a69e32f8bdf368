//! How far the HPA moves at each sync.

use proptest::prelude::*;

use super::one_app::{self, SYNC_PERIOD, TARGET, syncs};
use super::{Counts, assert_reached};
use crate::worlds::autoscaler::{Autoscaler, Behavior, Rules, Scaler, Select, Unit};
use crate::worlds::choices::drawn;
use crate::worlds::{World, config};

fn worlds(has_behavior: bool) -> impl Strategy<Value = World> {
    drawn(move |choices| {
        let mut world = one_app::foreseeable(Scaler::Hpa, 0, choices);
        world.autoscaler_mut().behavior = has_behavior.then(|| Behavior::draw(choices));
        world
    })
}

proptest! {
    #![proptest_config(config(256))]

    /// The real HPA overwrites its history, so a policy may have lost sight of steps in the other
    /// direction. That can only hold it back. Where none can be lost, the step is exact.
    #[test]
    fn steps_go_as_far_as_windows_and_policies_allow_and_no_further(world in worlds(true)) {
        let (hpa, history) = (world.autoscaler(), history(&world));
        let behavior = hpa.behavior.as_ref().unwrap();
        for (index, &step) in history.iter().enumerate() {
            let past = &history[..index];
            if step.wanted.is_none() {
                prop_assert_eq!(step.to, without_metrics(hpa, step.from), "{:?}", step);
                continue;
            }
            let lowest = recommendations(&history[..=index], behavior.scale_up.window).min();
            let highest = recommendations(&history[..=index], behavior.scale_down.window).max();
            let goal = step.from.max(lowest.unwrap()).min(highest.unwrap()).clamp(hpa.min, hpa.max);

            let rising = goal > step.from;
            let reach = |remembered: &[Step]| {
                let room = room(rules(behavior, rising), rising, step, remembered);
                room.min(goal.abs_diff(step.from))
            };
            let certain = surely_remembered(behavior, rising, past);
            let (least, most) = (reach(&certain), reach(past));
            let moved = if rising { step.change() } else { -step.change() };
            prop_assert!(
                (i64::from(least)..=i64::from(most)).contains(&moved),
                "{step:?} should move {least} to {most} towards {goal}"
            );
        }
    }

    /// The peak drives scaling up too, and nothing limits the rate of scaling down.
    #[test]
    fn without_a_behavior_the_count_at_most_doubles_towards_the_peak_of_five_minutes(
        world in worlds(false),
    ) {
        let (hpa, history) = (world.autoscaler(), history(&world));
        for (index, &step) in history.iter().enumerate() {
            let expected = if step.wanted.is_some() {
                let peak = recommendations(&history[..=index], 300).max().unwrap();
                peak.min((2 * step.from).max(4)).clamp(hpa.min, hpa.max)
            } else {
                without_metrics(hpa, step.from)
            };
            prop_assert_eq!(step.to, expected, "{:?}", step);
        }
    }
}

#[test]
fn the_worlds_reach_steps_that_are_held_back() {
    for has_behavior in [true, false] {
        assert_reached(worlds(has_behavior), |world, _| {
            let (hpa, history) = (world.autoscaler(), history(world));
            let goal =
                |step: &Step| step.wanted.map_or(step.to, |wanted| wanted.clamp(hpa.min, hpa.max));
            let any = |is_it: &dyn Fn(&Step) -> bool| history.iter().any(is_it);
            [
                ("a short step up", any(&|step| step.from < step.to && step.to < goal(step))),
                ("a short step down", any(&|step| step.from > step.to && step.to > goal(step))),
                ("a count that is held", any(&|step| step.from == step.to && step.to > goal(step))),
                ("a failed query", any(&|step| world.fault_at(step.time).is_some())),
                (
                    "a count out of bounds",
                    any(&|step| step.wanted.is_none() && step.from != step.to),
                ),
            ]
        });
    }
}

/// One sync.
#[derive(Clone, Copy, Debug)]
struct Step {
    time: u32,
    from: u32,
    to: u32,
    /// The count that the metric asked for, unless the HPA made no query or the query failed.
    wanted: Option<u32>,
}

impl Step {
    fn change(self) -> i64 {
        i64::from(self.to) - i64::from(self.from)
    }
}

/// Every sync of a run. Only the counts come from the engine.
fn history(world: &World) -> Vec<Step> {
    let (run, hpa) = (world.run(), world.autoscaler());
    let desired = Counts::of(&run, "web.desired");
    let step = |time| {
        let from = desired.just_before(time);
        let has_value = (hpa.min..=hpa.max).contains(&from) && world.fault_at(time).is_none();
        let wanted = has_value.then(|| proposal(world.load_at(time), from));
        Step { time, from, to: desired.at(time), wanted }
    };
    syncs().map(step).collect()
}

fn proposal(load: u32, pods: u32) -> u32 {
    let is_tolerated = (9 * TARGET * pods..=11 * TARGET * pods).contains(&(10 * load));
    if is_tolerated { pods } else { load.div_ceil(TARGET) }
}

/// The count after a sync with no value. Zero is left alone, and a count out of bounds goes
/// straight to the bound, whatever the policies say.
fn without_metrics(hpa: &Autoscaler, count: u32) -> u32 {
    if count == 0 { 0 } else { count.clamp(hpa.min, hpa.max) }
}

/// The count that the last of `history` wanted, and those recommended less than `window` before it. The
/// first sync also recommends the count that it finds.
fn recommendations(history: &[Step], window: u32) -> impl Iterator<Item = u32> {
    let (last, past) = history.split_last().expect("there is a sync to judge");
    let stored = past.iter().filter_map(|step| Some((step.time, step.wanted?)));
    stored
        .chain([(SYNC_PERIOD, history[0].from)])
        .filter(move |(time, _)| last.time - time < window)
        .map(|(_, count)| count)
        .chain(last.wanted)
}

fn rules(behavior: &Behavior, rising: bool) -> &Rules {
    if rising { &behavior.scale_up } else { &behavior.scale_down }
}

/// The pods that `rules` let `step` add or remove. Earlier steps count in both directions, clamps
/// to a bound included; an operator's scalings do not.
fn room(rules: &Rules, rising: bool, step: Step, past: &[Step]) -> u32 {
    let from = f64::from(step.from);
    let rooms = rules.policies.iter().map(|policy| {
        let recent = past.iter().filter(|earlier| step.time - earlier.time < policy.period);
        let base = from - recent.map(|earlier| earlier.change()).sum::<i64>() as f64;
        let value = f64::from(policy.value);
        let room = match (policy.unit, rising) {
            (Unit::Pods, true) => base + value - from,
            (Unit::Pods, false) => from - (base - value),
            (Unit::Percent, true) => (base * (1.0 + value / 100.0)).ceil() - from,
            (Unit::Percent, false) => from - (base * (1.0 - value / 100.0)).trunc(),
        };
        room.max(0.0) as u32
    });
    match rules.select {
        Select::Max => rooms.max().unwrap(),
        Select::Min => rooms.min().unwrap(),
        Select::Disabled => 0,
    }
}

/// Leaves out each step against the direction `rising` that a later one may have overwritten, which
/// it can once the step is as old as the longest period of their own direction.
fn surely_remembered(behavior: &Behavior, rising: bool, past: &[Step]) -> Vec<Step> {
    let is_opposite = |step: &Step| if rising { step.to < step.from } else { step.to > step.from };
    let periods = rules(behavior, !rising).policies.iter().map(|policy| policy.period);
    let kept_for = periods.max().unwrap();
    let latest = past.iter().copied().rfind(is_opposite).map_or(0, |step| step.time);
    past.iter()
        .copied()
        .filter(|step| !is_opposite(step) || latest - step.time < kept_for)
        .collect()
}
