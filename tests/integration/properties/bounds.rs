//! The counts that a workload can have.

use proptest::prelude::*;

use crate::scenario::{App, syncs};
use crate::{Counts, config, generators};

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn an_autoscaler_scales_only_to_counts_within_its_bounds(scenario in generators::scenario()) {
        let (run, app) = (scenario.run(), &scenario.apps[0]);
        for (time, count) in Counts::of(&run, "web.desired").changes() {
            let set_by_hand =
                app.changes.get(&time) == Some(&count) || (time, count) == (0, app.replicas);
            let by_poll = app.scaled_object.as_ref().is_some_and(|object| {
                let rests = count == 0 && (object.idles || app.min == 0);
                // Up to 2.16, a failed poll sets the fallback's count with no regard for the bounds.
                let falls_back = scenario.keda <= 16
                    && count > 0
                    && object.fallback.is_some_and(|fallback| fallback.replicas == count);
                time.is_multiple_of(object.polling_interval) && (rests || falls_back)
            });
            prop_assert!(is_in_bounds(app, count) || set_by_hand || by_poll, "{count} at {time}s");
        }
    }

    /// Even while its metrics fail. Only a workload at zero is left alone.
    #[test]
    fn every_sync_brings_the_count_back_within_bounds(scenario in generators::scenario()) {
        let (run, app) = (scenario.run(), &scenario.apps[0]);
        let desired = Counts::of(&run, "web.desired");
        for time in syncs() {
            let count = desired.at(time);
            prop_assert!(count == 0 || is_in_bounds(app, count), "{count} at {time}s");
        }
    }

    #[test]
    fn ready_pods_exist_and_existing_pods_are_desired(scenario in generators::scenario()) {
        let (run, app) = (scenario.run(), &scenario.apps[0]);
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

fn is_in_bounds(app: &App, count: u32) -> bool {
    (app.min.max(1)..=app.max).contains(&count)
}
