//! Small logs for the cases that the recorded ones lack.

use serde_json::{Value, json};

use super::*;
use crate::base::Named;

/// A successful request about the Deployment `shop/web`, at a second that is also its version.
fn request(second: u32, verb: &str, subresource: &str, replicas: u32) -> Value {
    let time = format!("1970-01-01T00:00:{second:02}.000000Z");
    json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "RequestResponse",
        "stage": "ResponseComplete", "verb": verb, "requestURI": "/apis",
        "objectRef": {
            "apiGroup": "apps", "resource": "deployments", "subresource": subresource,
            "namespace": "shop", "name": "web",
        },
        "responseStatus": {"code": 200},
        "responseObject": {
            "metadata": {"uid": "first", "resourceVersion": second.to_string()},
            "spec": {"replicas": replicas},
        },
        "requestReceivedTimestamp": time, "stageTimestamp": time,
    })
}

fn create(second: u32, replicas: u32) -> Value {
    request(second, "create", "", replicas)
}

fn scale(second: u32, replicas: u32) -> Value {
    request(second, "patch", "scale", replicas)
}

fn settle(second: u32, replicas: u32) -> Value {
    let status = json!({
        "availableReplicas": replicas, "readyReplicas": replicas, "updatedReplicas": replicas,
        "fullyLabeledReplicas": replicas, "observedGeneration": 2,
    });
    request(second, "update", "status", replicas).with("responseObject.status", status)
}

trait With {
    fn with(self, path: &str, value: impl Into<Value>) -> Self;
}

impl With for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split('.').fold(&mut self, |parent, key| &mut parent[key]) = value.into();
        self
    }
}

fn try_read(events: &[Value]) -> Result<Timings> {
    read(events.iter().map(|event| format!("{event}\n")).collect::<String>().as_bytes(), "log")
}

/// Checks the scalings, followed by the gaps.
#[track_caller]
fn check(events: &[Value], expected: &[&str]) {
    let timings = try_read(events).unwrap();
    let scalings = timings.entries.iter().map(|Entry { scaling, .. }| {
        let end = scaling.outcome.took().map_or(scaling.outcome.name().into(), |s| s.to_string());
        format!("{} to {} at {}: {end}", scaling.from, scaling.to, scaling.began)
    });
    assert_eq!(scalings.chain(timings.gaps.sentences()).collect::<Vec<_>>(), expected);
}

#[test]
fn requests_that_change_nothing_here_leave_a_scaling_alone() {
    let delete = || request(3, "delete", "", 0);
    for bystander in [
        scale(3, 9).with("requestURI", "/apis?fieldManager=kubectl&dryRun=All"),
        delete().with("requestObject.dryRun", ["All"]),
        delete().with("responseStatus.code", 403),
        scale(3, 9).with("responseStatus.code", 409).with("responseObject.status", "Failure"),
        scale(3, 9).with("stage", "RequestReceived"),
        scale(3, 9).with("objectRef.apiGroup", "apps.kruise.io"),
        create(3, 9).with("objectRef.namespace", "other"),
        create(3, 9).with("objectRef.resource", "statefulsets"),
        scale(3, 5).with("requestObject", json!([{"op": "replace"}])),
        request(3, "get", "", 9).with("responseObject", json!({"kind": "Table"})),
        request(3, "get", "", 2).with("responseObject.metadata.resourceVersion", "1"),
        settle(3, 5).with("responseObject.metadata.generation", 3),
    ] {
        check(&[create(1, 2), scale(2, 5), bystander, settle(9, 5)], &["2 to 5 at 2s: 7s"]);
    }
}

#[test]
fn a_list_shows_old_counts() {
    let items =
        json!([{"metadata": {"name": "web", "namespace": "shop"}, "spec": {"replicas": 3}}]);
    let list = request(1, "list", "", 0).with("responseObject.items", items);
    check(&[list, scale(2, 300), settle(9, 300)], &["3 to 300 at 2s: 7s"]);
}

#[test]
fn a_namesake_does_not_complete_a_deleted_objects_scaling() {
    let collection = json!({"items": [{"metadata": {"name": "web"}}]});
    for ending in [
        request(3, "delete", "", 0).with("responseObject", json!({"status": "Success"})),
        request(3, "deletecollection", "", 0).with("responseObject", collection),
        scale(3, 5).with("responseObject.metadata.deletionTimestamp", "1970-01-01T00:00:03Z"),
        settle(3, 5).with("responseObject.metadata.uid", "second"),
        create(3, 5),
        request(3, "patch", "", 5).with("responseStatus.code", 201),
    ] {
        check(&[create(1, 2), scale(2, 5), ending, settle(9, 5)], &["2 to 5 at 2s: unfinished"]);
    }
}

#[test]
fn a_replica_set_is_left_out_even_if_its_deployment_shows_late() {
    let log = |owner: &str| {
        let owners = json!([{"kind": owner}]);
        let status = settle(4, 6).with("responseObject.metadata.ownerReferences", owners);
        [request(1, "get", "scale", 2), scale(2, 5), scale(3, 6), status]
            .map(|event| event.with("objectRef.resource", "replicasets"))
    };
    check(&log("Deployment"), &[]);
    check(&log("Rollout"), &["2 to 5 at 2s: superseded", "5 to 6 at 3s: 1s"]);
}

#[test]
fn lines_are_put_in_time_order() {
    check(&[settle(9, 5), scale(2, 5), create(1, 2)], &["2 to 5 at 2s: 7s"]);
}

#[test]
fn a_status_may_overtake_the_reply_to_its_write() {
    let slow = scale(2, 0).with("stageTimestamp", "1970-01-01T00:00:02.5Z");
    let quick = settle(3, 0).with("stageTimestamp", "1970-01-01T00:00:02.4Z");
    check(&[create(1, 2), quick, slow], &["2 to 0 at 2s500ms: 0s"]);
}

#[test]
fn what_cannot_be_timed_is_told_and_not_guessed() {
    check(
        &[scale(1, 2), scale(2, 5), settle(9, 7), json!({"msg": "hello"}), json!(7)],
        &[
            "2 to 5 at 2s: superseded",
            "skipped 2 lines (first on line 4): not an audit event",
            "could not time 1 write (line 1): no earlier event shows the old count",
            "could not time 1 scaling (line 3): the log shows a new count but no write",
        ],
    );
}

#[test]
fn a_write_behind_a_newer_version_is_told() {
    let outdated = scale(3, 9).with("responseObject.metadata.resourceVersion", "1");
    check(
        &[create(2, 2), outdated],
        &["could not time 1 write (line 2): an earlier event has a higher resourceVersion; give \
           one cluster's log at a time"],
    );
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused_with_a_fix() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let log: Vec<u8> = create(1, 2).to_string().encode_utf16().flat_map(to_bytes).collect();
        assert!(read(&log[..], "log").unwrap_err().to_string().contains("save it as UTF-8"));
    }
}

#[test]
fn a_policy_that_covers_too_little_is_named() {
    let bodiless = |event: Value| event.with("level", "Request").with("responseObject", ());
    let refused = try_read(&[request(1, "get", "", 2), bodiless(scale(2, 5))]).unwrap_err();
    assert!(refused.to_string().ends_with(gaps::POLICY_FIX), "{refused}");
    check(
        &[create(1, 2).with("objectRef.resource", "daemonsets")],
        &[&format!("the log shows no workload; {}", gaps::POLICY_FIX)],
    );
    check(
        &[create(1, 2), scale(2, 5), bodiless(settle(9, 5))],
        &[
            "2 to 5 at 2s: unfinished",
            &format!("skipped 1 write (line 3): logged without a body; {}", gaps::POLICY_FIX),
            &format!("the log has no status update, so no scaling completes; {}", gaps::POLICY_FIX),
        ],
    );
}
