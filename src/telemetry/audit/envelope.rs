//! The wrappings in which log services and the webhook back end deliver audit events.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::gaps::Gap;
use super::wire::{Event, ObjectRef, ResponseStatus};
use crate::base::limits;

/// The fields without which an event can't be read.
const REQUIRED: [&str; 4] = ["stageTimestamp", "stage", "verb", "level"];

/// Any JSON object that is not an event itself.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    /// The events of a webhook's `EventList`, or the entries of a page of CloudWatch Logs.
    #[serde(borrow, alias = "events")]
    items: Option<Vec<&'a RawValue>>,
    /// The part of an Azure resource log's entry that holds `log`.
    #[serde(borrow)]
    properties: Option<&'a RawValue>,
    /// An event as a string, under its name in CloudWatch Logs, Azure's blobs or Log Analytics.
    #[serde(alias = "log", alias = "log_s")]
    message: Option<String>,
    /// A Cloud Audit Logs entry's payload. The next two fields are that entry's too.
    #[serde(borrow)]
    proto_payload: Option<CloudAuditLog<'a>>,
    timestamp: Option<serde_json::Value>,
    labels: Option<CloudLabels>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CloudAuditLog<'a> {
    /// The method, such as `io.k8s.apps.v1.deployments.scale.update`.
    method_name: String,
    /// The resource, such as `apps/v1/namespaces/shop/deployments/web/scale`.
    #[serde(default)]
    resource_name: String,
    /// A gRPC status, whose code is 0 or absent for a success.
    status: Option<ResponseStatus>,
    #[serde(borrow)]
    request: Option<&'a RawValue>,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct CloudLabels {
    #[serde(rename = "command.gke.io/dryRun")]
    dry_run: Option<String>,
}

/// Gives `visit` each event on a line, or the gap that stands in its place.
pub(super) fn for_each_event(line: &str, visit: &mut dyn FnMut(Result<&Event, Gap>)) {
    // An export from CloudWatch Logs to S3 puts the time before each message.
    let stamped = line.split_once(' ').filter(|(time, _)| time.parse::<jiff::Timestamp>().is_ok());
    unwrap(stamped.map_or(line, |(_, message)| message), limits::AUDIT_ENVELOPES, visit);
}

fn unwrap(json: &str, depth: usize, visit: &mut dyn FnMut(Result<&Event, Gap>)) {
    match serde_json::from_str(json) {
        Ok(event) => return visit(Ok(&event)),
        Err(error) if json.starts_with('{') && !error.is_data() => {
            return visit(Err(Gap::CutOffLine));
        }
        Err(_) => {}
    }
    match serde_json::from_str(json).ok().filter(|_| depth > 0 && json.starts_with('{')) {
        Some(Envelope { items: Some(items), .. }) => {
            items.iter().for_each(|item| unwrap(item.get(), depth - 1, visit));
        }
        Some(Envelope { properties: Some(inner), .. }) => unwrap(inner.get(), depth - 1, visit),
        Some(Envelope { message: Some(inner), .. }) => unwrap(inner.trim(), depth - 1, visit),
        Some(entry) if let Some(event) = entry.cloud_event() => visit(Ok(&event)),
        _ => visit(Err(lacking_field(json).map_or(Gap::ForeignLine, Gap::IncompleteEvent))),
    }
}

/// The field that an object lacks, if it says that it is an audit event.
fn lacking_field(json: &str) -> Option<&'static str> {
    let fields: std::collections::BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let is_event = fields.contains_key("auditID")
        || fields.get("kind").is_some_and(|kind| kind.get() == "\"Event\"")
            && fields.get("apiVersion").is_some_and(|it| it.get().starts_with("\"audit.k8s.io/"));
    REQUIRED.into_iter().find(|field| is_event && !fields.contains_key(*field))
}

impl<'a> Envelope<'a> {
    /// The event that GKE turned into this entry of Cloud Audit Logs.
    fn cloud_event(&self) -> Option<Event<'a>> {
        const OK: u16 = 200;
        const FAILED: u16 = 500;
        let log = self.proto_payload.as_ref()?;
        let (_, verb) = log.method_name.rsplit_once('.')?;
        let path: Vec<&str> = log.resource_name.split('/').collect();
        let part = |index: usize| path.get(index).copied().unwrap_or_default().to_owned();
        let has_failed = log.status.as_ref().is_some_and(|status| status.code != 0);
        let is_dry_run = self.labels.as_ref().is_some_and(|labels| labels.dry_run.is_some());
        Some(Event {
            level: if log.response.is_some() { "RequestResponse" } else { "Request" }.to_owned(),
            stage: "ResponseComplete".to_owned(),
            verb: verb.to_owned(),
            request_uri: if is_dry_run { "?dryRun=All" } else { "" }.to_owned(),
            object_ref: (part(2) == "namespaces").then(|| ObjectRef {
                api_group: part(0),
                namespace: part(3),
                resource: part(4),
                name: part(5),
                subresource: part(6),
            }),
            response_status: Some(ResponseStatus { code: if has_failed { FAILED } else { OK } }),
            request_object: log.request,
            response_object: log.response,
            request_received_timestamp: None,
            stage_timestamp: self.timestamp.as_ref()?.as_str()?.to_owned(),
        })
    }
}
