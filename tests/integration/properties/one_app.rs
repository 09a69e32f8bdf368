//! Strategies for scenarios. Their ranges are narrow, so that thresholds, windows, policies and
//! bounds come into play within a short run.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use crate::scenario::{
    App, Behavior, DURATION, Fallback, Fault, Mode, Pattern, Policy, Rules, SYNC_PERIOD,
    ScaledObject, Scenario, Select, TARGET, TargetType, Unit,
};

/// Loads, fallbacks and operators ask for up to this many replicas, which is above every maximum.
const MOST_REPLICAS: u32 = 40;

/// Any one app, called `web`, under any faults.
pub(crate) fn scenario() -> impl Strategy<Value = Scenario> {
    keda_version().prop_flat_map(scenario_in)
}

/// A [`scenario`], and an app that has nothing to do with it.
pub(crate) fn scenario_and_stranger() -> impl Strategy<Value = (Scenario, App)> {
    keda_version().prop_flat_map(|keda| {
        let stranger = (app(keda), select(&["api", "worker"]));
        (scenario_in(keda), stranger.prop_map(|(app, name)| App { name, ..app }))
    })
}

/// A Deployment under a plain HPA with an AverageValue target and no `behavior`. Its faults can be
/// foreseen.
pub(crate) fn hpa() -> impl Strategy<Value = App> {
    let faults = vec(fault(fixed_pattern()), 0..3);
    (0..=MOST_REPLICAS, 0..90u32, 1..=4u32, 4..=30u32, load(), faults, changes()).prop_map(
        |(replicas, startup, min, max, load, faults, changes)| App {
            name: "web",
            kind: "Deployment",
            replicas,
            startup,
            min,
            max,
            target_type: TargetType::AverageValue,
            behavior: None,
            scaled_object: None,
            load,
            faults,
            changes,
        },
    )
}

pub(crate) fn behavior() -> impl Strategy<Value = Behavior> {
    (rules(), rules()).prop_map(|(scale_up, scale_down)| Behavior { scale_up, scale_down })
}

/// A ScaledObject with a fallback, whose count is never 0 or out of bounds when the HPA syncs, so
/// that every sync makes a query. Its faults can be foreseen.
pub(crate) fn running_with_fallback(
    thresholds: RangeInclusive<u32>,
) -> impl Strategy<Value = Scenario> {
    let faults = vec(fault(fixed_pattern()), 1..4);
    (keda_version(), hpa(), faults, polling_interval(), any::<bool>(), thresholds, 1..=30u32)
        .prop_map(|(keda, app, faults, polling_interval, cached, failure_threshold, replicas)| {
            let object = ScaledObject {
                polling_interval,
                cooldown: 300,
                idles: false,
                cached: cached && keda > 4,
                // Up to 2.16, a failed poll with nothing active would skip the threshold.
                steady_trigger: keda <= 16,
                fallback: Some(Fallback { failure_threshold, replicas, behavior: None }),
            };
            let app = App {
                replicas: app.replicas.clamp(app.min, app.max),
                scaled_object: Some(object),
                faults,
                changes: BTreeMap::new(),
                ..app
            };
            Scenario::of(keda, app)
        })
}

/// Half of the cases get the latest release.
fn keda_version() -> impl Strategy<Value = u32> {
    prop_oneof![9 => Just(20), 8 => 12..=19u32, 1 => Just(4)]
}

fn scenario_in(keda: u32) -> impl Strategy<Value = Scenario> {
    (any::<u32>(), app(keda)).prop_map(move |(seed, app)| Scenario { seed, keda, apps: vec![app] })
}

/// Uses only what that version of KEDA has.
fn app(keda: u32) -> impl Strategy<Value = App> {
    (
        hpa(),
        select(&["Deployment", "StatefulSet", "ReplicaSet"]),
        prop_oneof![3 => Just(TargetType::AverageValue), 1 => Just(TargetType::Value)],
        option::of(behavior()),
        option::weighted(0.75, scaled_object(keda)),
        any::<bool>(),
        vec(fault(prop_oneof![fixed_pattern(), seeded_pattern()]), 0..4),
    )
        .prop_map(move |(app, kind, target_type, behavior, scaled_object, rests, faults)| {
            let may_rest = scaled_object.as_ref().is_some_and(|object| !object.idles);
            App {
                kind,
                min: if rests && may_rest { 0 } else { app.min },
                target_type: if keda > 4 { target_type } else { TargetType::AverageValue },
                behavior,
                scaled_object,
                faults,
                ..app
            }
        })
}

fn scaled_object(keda: u32) -> impl Strategy<Value = ScaledObject> {
    let switches = [prop::bool::weighted(0.25); 3];
    (polling_interval(), 0..=120u32, switches, option::weighted(0.75, fallback(keda))).prop_map(
        move |(polling_interval, cooldown, [idles, cached, steady_trigger], fallback)| {
            let cached = cached && keda > 4;
            ScaledObject { polling_interval, cooldown, idles, cached, steady_trigger, fallback }
        },
    )
}

fn fallback(keda: u32) -> impl Strategy<Value = Fallback> {
    let behavior =
        select(&["static", "currentReplicas", "currentReplicasIfHigher", "currentReplicasIfLower"]);
    (0..=5u32, replicas(), behavior).prop_map(move |(failure_threshold, replicas, behavior)| {
        Fallback { failure_threshold, replicas, behavior: (keda >= 17).then_some(behavior) }
    })
}

/// The default, which ties with every other sync, or one that drifts against the syncs.
fn polling_interval() -> impl Strategy<Value = u32> {
    prop_oneof![1 => Just(30), 3 => 4..=60u32]
}

fn replicas() -> impl Strategy<Value = u32> {
    prop_oneof![1 => Just(0), 5 => 1..=MOST_REPLICAS]
}

fn rules() -> impl Strategy<Value = Rules> {
    let window = prop_oneof![Just(0), span()];
    let select =
        prop_oneof![4 => Just(Select::Max), 4 => Just(Select::Min), 1 => Just(Select::Disabled)];
    let step = prop_oneof![(Just(Unit::Pods), 1..=6u32), (Just(Unit::Percent), 1..=100u32)];
    let policy = (step, span()).prop_map(|((unit, value), period)| Policy { unit, value, period });
    (window, select, vec(policy, 1..=3)).prop_map(|(window, select, policies)| Rules {
        window,
        select,
        policies,
    })
}

/// Often a whole number of syncs, so that entries come to be exactly that old.
fn span() -> impl Strategy<Value = u32> {
    prop_oneof![(1..=12u32).prop_map(|syncs| syncs * SYNC_PERIOD), 1..=180u32]
}

fn load() -> impl Strategy<Value = BTreeMap<u32, u32>> {
    let value = || prop_oneof![1 => Just(0), 3 => 1..=MOST_REPLICAS * TARGET];
    (value(), btree_map(1..DURATION, value(), 1..16)).prop_map(|(first, mut steps)| {
        steps.insert(0, first);
        steps
    })
}

/// They fall between syncs, so that the series tell them from the HPA's steps.
fn changes() -> impl Strategy<Value = BTreeMap<u32, u32>> {
    let time = (0..DURATION / SYNC_PERIOD, 1..SYNC_PERIOD)
        .prop_map(|(sync, offset)| sync * SYNC_PERIOD + offset);
    btree_map(time, replicas(), 0..3)
}

fn fault(pattern: impl Strategy<Value = Pattern>) -> impl Strategy<Value = Fault> {
    let mode = select(&[Mode::Error, Mode::Malformed, Mode::Empty]);
    let at = prop_oneof![1 => Just(0), 7 => 0..DURATION - 200];
    (mode, at, pattern).prop_map(|(mode, at, pattern)| Fault { mode, at, pattern })
}

fn fixed_pattern() -> impl Strategy<Value = Pattern> {
    prop_oneof![
        (1..400u32).prop_map(|length| Pattern::Once { length }),
        (1..120u32, 1..90u32)
            .prop_map(|(length, gap)| Pattern::Every { length, period: length + gap }),
    ]
}

fn seeded_pattern() -> impl Strategy<Value = Pattern> {
    prop_oneof![
        (30..300u32, 10..120u32).prop_map(|(mtbf, mttr)| Pattern::Random { mtbf, mttr }),
        (10..=90u32).prop_map(|percent| Pattern::Share { percent }),
    ]
}
