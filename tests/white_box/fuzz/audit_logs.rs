//! Audit logs, as the API server writes them and as managed clusters deliver them.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Accepted, fuzz};
use crate::commands::timing::{startups, table};
use crate::telemetry::audit;

/// A log in which a Deployment is created, is scaled twice, and gets its pods.
/// `wrap` makes a line of each event.
fn audit_log(wrap: fn(Value) -> String) -> String {
    let requests =
        [("create", "", 1), ("patch", "scale", 3), ("update", "", 5), ("update", "status", 5)];
    let line = |(second, (verb, subresource, replicas)): (usize, (&str, &str, u32))| {
        let time = format!("2026-01-05T08:00:0{second}.000000Z");
        let event = json!({
            "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "RequestResponse",
            "stage": "ResponseComplete", "verb": verb, "responseStatus": {"code": 200},
            "requestReceivedTimestamp": time, "stageTimestamp": time,
            "objectRef": {
                "apiGroup": "apps", "resource": "deployments", "subresource": subresource,
                "namespace": "shop", "name": "web",
            },
            "responseObject": {
                "metadata": {"uid": "u", "resourceVersion": second.to_string(), "generation": 3},
                "spec": {"replicas": replicas},
                "status": {
                    "replicas": replicas, "availableReplicas": replicas, "readyReplicas": replicas,
                    "updatedReplicas": replicas, "observedGeneration": 3,
                },
            },
        });
        wrap(event) + "\n"
    };
    requests.into_iter().enumerate().map(line).collect()
}

/// The entry of Cloud Audit Logs that GKE makes of an event.
fn cloud_entry(event: Value) -> String {
    let [verb, part] =
        [&event["verb"], &event["objectRef"]["subresource"]].map(|it| it.as_str().unwrap());
    let path = format!("apps/v1/namespaces/shop/deployments/web/{part}");
    let payload = json!({
        "methodName": format!("io.k8s.apps.v1.deployments.{verb}"), "status": {"code": 0},
        "resourceName": path.trim_end_matches('/'), "response": event["responseObject"],
    });
    json!({"protoPayload": payload, "timestamp": event["stageTimestamp"]}).to_string()
}

/// The table of a log's scalings as JSON, if it has any.
fn timings(text: &str) -> Result<Option<String>, TestCaseError> {
    let Ok(audit::Timings { entries, .. }) = audit::read(text.as_bytes(), "log") else {
        return Ok(None);
    };
    let json = table::json(&entries);
    let scalings: Vec<Value> = serde_json::from_str(&json)?;
    prop_assert!(scalings.iter().all(|it| it["seconds"].as_f64().is_none_or(|s| s >= 0.0)));
    prop_assert_eq!(scalings.len(), entries.len());
    let for_people = table::table(&entries) + &startups::workloads_block(&entries);
    prop_assert!(!for_people.contains(['\0', '\r']), "{for_people}");
    Ok((!entries.is_empty()).then_some(json))
}

fn has_timings(text: &str, _: &str) -> Accepted {
    Ok(timings(text)?.is_some())
}

#[test]
fn lines() {
    fuzz(&[&audit_log(|event| event.to_string())], &[""], 60, has_timings);
}

#[test]
fn envelopes() {
    let logs = [
        audit_log(|event| json!({"kind": "EventList", "items": [event]}).to_string()),
        audit_log(|event| {
            json!({"events": [{"timestamp": 1, "message": event.to_string()}]}).to_string()
        }),
        audit_log(|event| format!("2026-01-05T08:00:00.000Z {event}")),
        audit_log(|event| json!({"properties": {"log": event.to_string()}}).to_string()),
        audit_log(cloud_entry),
    ];
    let bare = timings(&audit_log(|event| event.to_string())).unwrap();
    logs.iter().for_each(|log| assert_eq!(timings(log).unwrap(), bare, "{log}"));
    fuzz(&logs.each_ref().map(String::as_str), &[""], 60, has_timings);
}
