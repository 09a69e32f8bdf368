//! When KEDA's fallback starts and ends.

use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::scenario::{
    App, DURATION, Fallback, Fault, Mode, Pattern, SYNC_PERIOD, ScaledObject, Scenario,
};
use crate::{Counts, config, generators};

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn fallback_follows_exactly_the_failure_that_passes_the_threshold(
        scenario in generators::running_with_fallback(0..=5),
    ) {
        let run = scenario.run();
        let condition = Counts::of(&run, "web.fallback");
        let readable = Counts::of(&run, "web/load.readable");
        let mut tally = Tally::new(&scenario);
        for time in 0..DURATION {
            if tally.polls_at(time) {
                tally.poll(time);
            }
            let answered = syncs_at(time).then(|| tally.query(time));
            if tally.copy_may_mislead {
                continue;
            }
            prop_assert_eq!(condition.at(time) == 1, tally.is_past(), "the condition at {}s", time);
            if let Some(answered) = answered {
                prop_assert_eq!(readable.at(time) == 1, answered, "the HPA's query at {}s", time);
            }
        }
    }

    /// The source is down for the whole run, but for a second whenever the next failure would pass
    /// the threshold.
    #[test]
    fn one_success_resets_the_count(
        mut scenario in generators::running_with_fallback(2..=6),
        missed in any::<prop::sample::Index>(),
    ) {
        // A cache would repeat a failure to a query at which the source is up.
        scenario.apps[0].scaled_object.as_mut().unwrap().cached = false;
        let mut respites = last_moment_respites(&scenario);
        scenario.apps[0].faults = outage_but_for(&respites);
        prop_assert_eq!(first_fallback(&scenario), None);

        // Each of those successes was needed.
        let missed = respites.remove(missed.index(respites.len()));
        scenario.apps[0].faults = outage_but_for(&respites);
        prop_assert_eq!(first_fallback(&scenario), Some(missed));
    }

    /// The HPA makes no query for a workload at zero.
    #[test]
    fn at_zero_only_polls_count(
        mut scenario in generators::running_with_fallback(0..=5),
        keda in 17..=20u32,
        outage in 0..600u32,
    ) {
        scenario.keda = keda;
        let app = &mut scenario.apps[0];
        (app.replicas, app.min, app.load) = (0, 0, BTreeMap::from([(0, 0)]));
        app.scaled_object.as_mut().unwrap().steady_trigger = false;
        app.faults = vec![error(outage, DURATION)];

        let (object, fallback) = settings(app);
        let first_failure = outage.next_multiple_of(object.polling_interval);
        let passing = first_failure + fallback.failure_threshold * object.polling_interval;
        let run = scenario.run();
        let wake = Counts::of(&run, "web.desired").changes().find(|(_, count)| *count > 0);
        prop_assert_eq!(wake.map(|(time, _)| time), polls_count(keda).then_some(passing));
    }
}

/// One trigger's failures in a row, as one count that polls and the HPA's queries share.
struct Tally<'a> {
    keda: u32,
    app: &'a App,
    object: &'a ScaledObject,
    threshold: u32,
    failures: u32,
    /// With `useCachedMetrics`, whether the last poll left an error for the HPA.
    cached_error: Option<bool>,
    poll_failed: bool,
    query_failed: bool,
    was_past_at_query: bool,
    /// The HPA's queries may work on a stale copy of the count. That shows only when a poll has
    /// crossed the threshold behind their back, and the next query finds the source as the last one
    /// did. One count then says nothing until a poll and a query have both succeeded.
    copy_may_mislead: bool,
}

impl<'a> Tally<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        let app = &scenario.apps[0];
        let (object, fallback) = settings(app);
        Self {
            keda: scenario.keda,
            app,
            object,
            threshold: fallback.failure_threshold,
            failures: 0,
            cached_error: None,
            poll_failed: false,
            query_failed: false,
            was_past_at_query: false,
            copy_may_mislead: false,
        }
    }

    fn is_past(&self) -> bool {
        self.failures > self.threshold
    }

    fn polls_at(&self, time: u32) -> bool {
        time.is_multiple_of(self.object.polling_interval)
    }

    fn poll(&mut self, time: u32) {
        self.poll_failed = self.source_fails(time);
        let mut leaves_error = self.poll_failed;
        if polls_count(self.keda) {
            self.count(self.poll_failed);
            // A cached fallback value passes for a success, so the HPA's query resets the count.
            leaves_error &= !self.is_past();
        }
        self.cached_error = self.object.cached.then_some(leaves_error);
    }

    /// Returns whether the HPA gets a value, true or faked.
    fn query(&mut self, time: u32) -> bool {
        self.query_failed = self.cached_error.unwrap_or_else(|| self.source_fails(time));
        // A failure below the threshold discards the copy, so a poll can pass it unseen only if it is 0.
        self.copy_may_mislead |= match (self.was_past_at_query, self.is_past()) {
            (true, false) => self.query_failed,
            (false, true) => !self.query_failed && self.threshold == 0,
            _ => false,
        };
        self.count(self.query_failed);
        self.was_past_at_query = self.is_past();
        let answered = !self.query_failed || self.is_past();
        if !answered {
            self.cached_error = None;
        }
        answered
    }

    fn count(&mut self, failed: bool) {
        self.failures = if failed { self.failures + 1 } else { 0 };
        self.copy_may_mislead &= self.poll_failed || self.query_failed;
    }

    /// To the Prometheus scaler, an empty reply is 0 and a success.
    fn source_fails(&self, time: u32) -> bool {
        self.app.fault_at(time).is_some_and(|mode| mode != Mode::Empty)
    }
}

fn polls_count(keda: u32) -> bool {
    keda >= 19
}

fn syncs_at(time: u32) -> bool {
    time > 0 && time.is_multiple_of(SYNC_PERIOD)
}

fn settings(app: &App) -> (&ScaledObject, Fallback) {
    let object = app.scaled_object.as_ref().expect("the generator gives a ScaledObject");
    (object, object.fallback.expect("the generator gives a fallback"))
}

/// The fewest seconds at which the source must be up to keep the count within the threshold.
fn last_moment_respites(scenario: &Scenario) -> Vec<u32> {
    let tally = Tally::new(scenario);
    let (mut failures, mut respites) = (0, Vec::new());
    for time in 0..DURATION {
        failures += u32::from(tally.polls_at(time) && polls_count(scenario.keda));
        failures += u32::from(syncs_at(time));
        if failures > tally.threshold {
            failures = 0;
            respites.push(time);
        }
    }
    respites
}

fn outage_but_for(respites: &[u32]) -> Vec<Fault> {
    let starts = [0].into_iter().chain(respites.iter().map(|time| time + 1));
    let ends = respites.iter().copied().chain([DURATION]);
    starts
        .zip(ends)
        .filter(|(start, end)| start < end)
        .map(|(start, end)| error(start, end))
        .collect()
}

fn error(start: u32, end: u32) -> Fault {
    Fault { mode: Mode::Error, at: start, pattern: Pattern::Once { length: end - start } }
}

fn first_fallback(scenario: &Scenario) -> Option<u32> {
    let run = scenario.run();
    Counts::of(&run, "web.fallback").changes().find(|(_, on)| *on == 1).map(|(time, _)| time)
}
