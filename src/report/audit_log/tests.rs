//! Tests that write whole logs and read them back.

use proptest::prelude::*;
use serde_json::Value;

use strum::VariantArray;

use super::*;
use crate::base::Span;
use crate::control::timing::{Scaling, Status, Tracker};
use crate::telemetry::audit;

const OBJECTS: usize = 4;

/// A replica count, from so few values that goals repeat and statuses meet them.
fn count() -> impl Strategy<Value = u32> {
    prop::sample::select(&[0, 1, 300][..])
}

fn objects() -> impl Strategy<Value = Vec<Object>> {
    let kind = prop::sample::select(WorkloadKind::VARIANTS);
    let object = |(index, kind)| {
        let (namespace, name) = (format!("team-{index}"), "web\"\n?dryRun=All".to_owned());
        Object { kind, namespace, name }
    };
    prop::collection::vec(kind, OBJECTS)
        .prop_map(move |kinds| kinds.into_iter().enumerate().map(object).collect())
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let status = |[available, ready, updated, fully_labeled, current, active]: [u32; 6]| {
        Change::Status(Status { available, ready, updated, fully_labeled, current, active })
    };
    let change = prop_oneof![
        2 => count().prop_map(|replicas| Change::Created { replicas }),
        4 => count().prop_map(|replicas| Change::Goal { replicas, by: "keda" }),
        4 => count().prop_map(|pods| Change::Status(Status::of(pods, pods))),
        2 => prop::array::uniform6(count()).prop_map(status),
        1 => Just(Change::Deleted),
    ];
    // Many events share an instant, as they do in a run.
    let event = (0..20_i64, 0..OBJECTS, change).prop_map(|(tick, object, change)| Event {
        time: Time::after(Span::from_millis(tick * 333)),
        object,
        change,
    });
    prop::collection::vec(event, 0..80).prop_map(|mut events| {
        events.sort_by_key(|event| event.time);
        events
    })
}

/// The scalings that the events should give, with a new tracker each time the object is created.
fn tracked(kind: WorkloadKind, events: impl Iterator<Item = Event>) -> Vec<Scaling> {
    let (mut life, mut scalings) = (None::<Tracker>, Vec::new());
    for Event { time, change, .. } in events {
        scalings.extend(match change {
            Change::Created { replicas } => {
                let mut tracker = Tracker::new(kind);
                tracker.learn(replicas);
                life.replace(tracker).and_then(|mut old| old.finish())
            }
            Change::Goal { replicas, .. } => {
                life.as_mut().and_then(|tracker| tracker.write(time, replicas))
            }
            Change::Status(status) => {
                life.as_mut().and_then(|tracker| tracker.status(time, status))
            }
            Change::Deleted => life.take().and_then(|mut old| old.finish()),
        });
    }
    scalings.extend(life.and_then(|mut last| last.finish()));
    scalings
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_written_log_reads_back_as_the_same_scalings(objects in objects(), events in events()) {
        let log = json_lines(Timestamp::UNIX_EPOCH, &objects, &events);
        prop_assume!(!log.is_empty());
        let timings = audit::read(&log[..], "log").unwrap();
        let mut gaps = timings.gaps.sentences();
        prop_assert_eq!(gaps.find(|gap| !gap.contains("no status update")), None);
        for (index, object) in objects.iter().enumerate() {
            let read: Vec<Scaling> = timings
                .entries
                .iter()
                .filter(|entry| entry.workload.namespace == object.namespace)
                .map(|entry| entry.scaling)
                .collect();
            let own = events.iter().copied().filter(|event| event.object == index);
            prop_assert_eq!(read, tracked(object.kind, own));
        }
    }
}

/// The events logged for changes to the Deployment `shop/web`, half a second apart.
fn logged(changes: &[Change]) -> Vec<Value> {
    let (namespace, name) = ("shop".to_owned(), "web".to_owned());
    let web = Object { kind: WorkloadKind::Deployment, namespace, name };
    let event = |(tick, change): (i64, &Change)| Event {
        time: Time::after(Span::from_millis(tick * 500)),
        object: 0,
        change: *change,
    };
    let events: Vec<Event> = (1..).zip(changes).map(event).collect();
    let log = json_lines("2026-01-05T09:00:00Z".parse().unwrap(), &[web], &events);
    let lines = str::from_utf8(&log).unwrap().lines();
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_scale_to_zero_is_logged_as_the_api_server_logs_it() {
    let last = &logged(&[
        Change::Created { replicas: 2 },
        Change::Status(Status::of(2, 2)),
        Change::Goal { replicas: 0, by: "keda" },
    ])[2];
    assert_eq!(last["requestURI"], "/apis/apps/v1/namespaces/shop/deployments/web/scale");
    assert_eq!(last["stageTimestamp"], "2026-01-05T09:00:01.500000Z");
    assert_eq!(last["user"]["username"], "keda");
    assert_eq!(last["responseObject"]["spec"], json!({}));
    assert_eq!(last["responseObject"]["status"], json!({"replicas": 2}));
}

#[test]
fn an_object_created_again_has_a_new_uid_and_no_pods() {
    let (created, goal) =
        (Change::Created { replicas: 2 }, Change::Goal { replicas: 3, by: "keda" });
    let ready = Change::Status(Status::of(2, 2));
    let log = logged(&[created, ready, Change::Deleted, goal, created, goal]);
    let verbs: Vec<&Value> = log.iter().map(|event| &event["verb"]).collect();
    assert_eq!(verbs, ["create", "update", "delete", "create", "update"]);
    let uid = |line: usize| &log[line]["responseObject"]["metadata"]["uid"];
    assert_eq!(&log[2]["responseObject"]["details"]["uid"], uid(0));
    assert_ne!(uid(0), uid(3));
    assert_eq!(log[4]["responseObject"]["status"], json!({"replicas": 0}));
}
