//! The fields of `audit.k8s.io/v1` events that timing needs, as the API server writes them.

use serde::Deserialize;
use serde_json::value::RawValue;

/// An audit event. Its bodies stay unparsed, since only the rest says what shape they have.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event<'a> {
    pub(super) level: String,
    pub(super) stage: String,
    pub(super) verb: String,
    #[serde(default, rename = "requestURI")]
    pub(super) request_uri: String,
    pub(super) object_ref: Option<ObjectRef>,
    pub(super) response_status: Option<ResponseStatus>,
    #[serde(borrow)]
    pub(super) request_object: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) response_object: Option<&'a RawValue>,
    pub(super) request_received_timestamp: Option<String>,
    pub(super) stage_timestamp: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ObjectRef {
    pub(super) api_group: String,
    pub(super) resource: String,
    pub(super) subresource: String,
    pub(super) namespace: String,
    pub(super) name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ResponseStatus {
    pub(super) code: u16,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct DeleteOptions {
    pub(super) dry_run: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct List {
    pub(super) items: Option<Vec<Object>>,
}

/// A workload or its Scale.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Object {
    pub(super) metadata: Metadata,
    /// The spec, which is absent if the client asked for a table or for metadata alone.
    pub(super) spec: Option<Spec>,
    pub(super) status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub(super) name: Option<String>,
    pub(super) namespace: Option<String>,
    pub(super) uid: Option<String>,
    pub(super) resource_version: String,
    pub(super) generation: u64,
    pub(super) deletion_timestamp: Option<String>,
    pub(super) owner_references: Vec<Owner>,
}

#[derive(Deserialize)]
pub(super) struct Owner {
    pub(super) kind: String,
}

/// A workload's spec. Here and in a status, a count of zero is mostly left out.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    pub(super) replicas: u32,
    pub(super) parallelism: u32,
    pub(super) pod_management_policy: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    pub(super) observed_generation: Option<u64>,
    pub(super) available_replicas: u32,
    pub(super) ready_replicas: u32,
    pub(super) updated_replicas: u32,
    pub(super) fully_labeled_replicas: u32,
    pub(super) current_replicas: u32,
    pub(super) active: u32,
}
