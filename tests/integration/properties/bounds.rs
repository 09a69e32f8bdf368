//! The counts that a workload can have.

use proptest::prelude::*;

use super::one_app::{self, syncs};
use super::{Counts, assert_reached, rises};
use crate::worlds::autoscaler::{Autoscaler, Scaler};
use crate::worlds::choices::drawn;
use crate::worlds::{World, config};

fn worlds() -> impl Strategy<Value = World> {
    drawn(|choices| {
        one_app::punctual(if choices.one_in(4) { Scaler::Hpa } else { Scaler::Object }, choices)
    })
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn an_autoscaler_scales_only_to_counts_within_its_bounds(world in worlds()) {
        let (run, app, autoscaler) = (world.run(), &world.apps[0], world.autoscaler());
        for (time, count) in Counts::of(&run, "web.desired").changes() {
            let set_by_hand =
                app.scalings().get(&time) == Some(&count) || (time, count) == (0, app.replicas);
            let rests = count == 0 && (autoscaler.idles || autoscaler.min == 0);
            // Up to 2.16, a failed poll sets the fallback's count with no regard for the bounds.
            let falls_back = world.keda <= 16
                && count > 0
                && autoscaler.fallback.is_some_and(|fallback| fallback.replicas == count);
            let by_poll = time.is_multiple_of(autoscaler.polling_interval) && (rests || falls_back);
            let is_allowed = is_in_bounds(autoscaler, count) || set_by_hand || by_poll;
            prop_assert!(is_allowed, "{count} at {time}s");
        }
    }

    /// A sync does so even while its metrics fail. Only a workload at zero is left alone.
    #[test]
    fn every_sync_brings_the_count_back_within_bounds(world in worlds()) {
        let (run, autoscaler) = (world.run(), world.autoscaler());
        let desired = Counts::of(&run, "web.desired");
        for time in syncs() {
            let count = desired.at(time);
            prop_assert!(count == 0 || is_in_bounds(autoscaler, count), "{count} at {time}s");
        }
    }

    #[test]
    fn ready_pods_exist_and_existing_pods_are_desired(world in worlds()) {
        let (run, app) = (world.run(), &world.apps[0]);
        let series = ["web.ready", "web.pods", "web.desired"].map(|name| Counts::of(&run, name));
        for (time, _) in series.into_iter().flat_map(Counts::changes) {
            let [ready, pods, desired] = series.map(|counts| counts.at(time));
            prop_assert!(ready <= pods && pods <= desired, "{ready}, {pods}, {desired} at {time}s");
            // Only a StatefulSet waits for one pod before it creates the next.
            let starting = if app.kind == "StatefulSet" { 1 } else { desired };
            prop_assert_eq!(pods, desired.min(ready + starting), "at {}s", time);
        }
    }
}

fn is_in_bounds(autoscaler: &Autoscaler, count: u32) -> bool {
    (autoscaler.min.max(1)..=autoscaler.max).contains(&count)
}

#[test]
fn the_worlds_reach_the_bounds_and_pass_them() {
    assert_reached(worlds(), |world, run| {
        let (desired, max) = (Counts::of(run, "web.desired"), world.autoscaler().max);
        let reaches =
            |is_it: &dyn Fn(u32) -> bool| desired.changes().skip(1).any(|(_, count)| is_it(count));
        [
            ("zero", reaches(&|count| count == 0)),
            ("the maximum", reaches(&|count| count == max)),
            ("past the maximum", reaches(&|count| count > max)),
            ("a fallback up to 2.16", world.keda <= 16 && rises(run, "web.fallback")),
            (
                "a StatefulSet that waits",
                syncs().any(|time| Counts::of(run, "web.pods").at(time) < desired.at(time)),
            ),
        ]
    });
}
