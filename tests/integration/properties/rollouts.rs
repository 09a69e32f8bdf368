//! A rollout keeps to its surge and its unavailability, and a sound one ends.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;

use super::{Counts, DURATION, assert_reached};
use crate::harness::series;
use crate::worlds::app::{App, Change};
use crate::worlds::choices::{Choices, drawn};
use crate::worlds::pods::{Amount, Pods, Release, Strategy};
use crate::worlds::{World, config};

/// A world in which an operator releases and scales one workload in the first five minutes.
fn releases(kind: &'static str, choices: &Choices) -> World {
    let mut world = World::empty(DURATION);
    let mut app = App { kind, queue: None, ..App::draw("web", None, &world, choices) };
    app.set_scalings(choices.several(0..=2, || (choices.seconds(0..=300), choices.replicas())));
    app.pods = Pods {
        grace_period: choices.one_in(3).then(|| choices.seconds(0..=60)),
        strategy: Some(Strategy { is_not_rolling: false, ..Strategy::draw(choices) }),
        releases: choices.several(1..=3, || Release::draw(300, choices)),
        faults: Vec::new(),
    };
    world.apps.push(app);
    world
}

/// The surge and the unavailability of a Deployment that has this count.
fn allowances(strategy: Strategy, count: u32) -> (u32, u32) {
    let hundredths = |amount| match amount {
        Amount::Pods(pods) => 100 * pods,
        Amount::Percent(percent) => percent * count,
    };
    match (hundredths(strategy.surge).div_ceil(100), hundredths(strategy.unavailable) / 100) {
        (0, 0) => (0, count.min(1)),
        (surge, unavailable) => (surge, count.min(unavailable)),
    }
}

/// The desired, existing, ready and updated pods at each instant at which one of them changes.
fn states(world: &World) -> Vec<(Duration, [u32; 4])> {
    let run = world.run();
    let all = ["desired", "pods", "ready", "updated"].map(|it| series(&run, &format!("web.{it}")));
    let times = BTreeSet::from_iter(all.iter().flat_map(|it| it.changes().map(|(time, _)| time)));
    times.into_iter().map(|time| (time, all.map(|it| it.at(time) as u32))).collect()
}

/// Whether a count is set at this instant. A scaling takes no heed of which pods are ready.
fn is_scaled(app: &App, time: Duration) -> bool {
    let pinned = app.pods.releases.iter().filter(|it| it.replicas.is_some()).map(|it| it.at);
    let scaled = app.changes.iter().filter(|it| matches!(it.1, Change::Replicas(_))).map(|it| it.0);
    pinned.chain(scaled).any(|at| Duration::from_secs(at.into()) == time)
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_deployment_keeps_to_its_strategy(world in drawn(|it| releases("Deployment", it))) {
        let app = &world.apps[0];
        let (states, strategy) = (states(&world), app.pods.strategy.unwrap());
        for (index, &(time, counts @ [desired, pods, ready, updated])) in states.iter().enumerate() {
            let (surge, unavailable) = allowances(strategy, desired);
            // An old pod that has yet to be ready for `minReadySeconds` is not available, and may go.
            let since = time.saturating_sub(Duration::from_secs(strategy.min_ready.into()));
            let first = states[..index].iter().rposition(|(earlier, _)| *earlier <= since).unwrap_or(0);
            let available = states[first..index].iter().map(|(_, counts)| counts[2]).min().unwrap_or(app.replicas);
            prop_assert!(pods <= desired + surge && updated <= desired, "{counts:?} at {time:?}");
            let keeps_enough = ready >= available.min(desired - unavailable);
            prop_assert!(keeps_enough || is_scaled(app, time), "{counts:?} at {time:?}");
        }
    }

    #[test]
    fn a_stateful_set_replaces_one_pod_at_a_time(world in drawn(|it| releases("StatefulSet", it))) {
        let app = &world.apps[0];
        let mut ready_before = app.replicas;
        for (time, counts @ [desired, pods, ready, _]) in states(&world) {
            let is_released = app.pods.releases.iter().any(|it| u64::from(it.at) == time.as_secs());
            let keeps_enough = ready + 1 >= ready_before.min(desired);
            prop_assert!(keeps_enough || is_scaled(app, time) || is_released, "{counts:?} at {time:?}");
            prop_assert!(pods <= desired || ready < pods || app.pods.grace_period.is_some() || app.pods.strategy.unwrap().min_ready > 0, "{counts:?} at {time:?}");
            ready_before = ready;
        }
    }

    #[test]
    fn a_sound_release_replaces_every_pod_of_a_deployment(world in drawn(|it| releases("Deployment", it)), delay in 1..120_u32) {
        let mut world = World { duration: 86_400, ..world };
        let sound = Release { at: 400, startup: None, is_never_ready: false, replicas: None };
        world.apps[0].pods.releases.push(sound);
        let (_, counts @ [desired, ..]) = states(&world).pop().unwrap();
        prop_assert_eq!(counts, [desired; 4]);

        // So does one that a scaling meets on its way.
        let last = world.apps[0].pods.releases.len() - 1;
        world.apps[0].pods.releases[last].at = 301;
        world.apps[0].changes.push((301 + delay, Change::Replicas(desired / 2)));
        prop_assert_eq!(states(&world).pop().unwrap().1, [desired / 2; 4]);
    }
}

#[test]
fn the_worlds_reach_surges_stuck_releases_and_scalings_in_a_rollout() {
    assert_reached(drawn(|it| releases("Deployment", it)), |world, run| {
        let [desired, pods, rolling] =
            ["desired", "pods", "rolling"].map(|it| Counts::of(run, &format!("web.{it}")));
        let is_in_rollout = |time: &u32| *time > 0 && rolling.just_before(*time) == 1;
        [
            ("a surge", pods.changes().any(|(time, count)| count > desired.at(time))),
            ("a stuck release", rolling.at(DURATION) == 1),
            ("a scaling in a rollout", world.apps[0].scalings().keys().any(is_in_rollout)),
        ]
    });
}
