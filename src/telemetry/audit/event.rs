//! What one audit event says about workloads.

use jiff::{SignedDuration, Timestamp};

use strum::VariantArray;

use super::{Workload, wire};
use crate::base::{Span, Time};
use crate::control::WorkloadKind;
use crate::control::timing::Status;

/// The longest time from a write to its reply. A write is stored just before its reply, however
/// long admission took until then.
const LONGEST_REPLY: SignedDuration = SignedDuration::from_secs(1);

pub(super) enum Meaning {
    Unrelated,
    /// A write to a workload, logged without its response.
    BodilessWrite,
    Observed(Vec<WorkloadState>),
}

/// The state of one workload, as one event shows it.
pub(super) struct WorkloadState {
    pub(super) workload: Workload,
    /// When the reply was complete, counted from the Unix epoch.
    pub(super) time: Time,
    /// The sort key. A write sorts by its arrival, since its effects can be logged before it is.
    pub(super) order: Timestamp,
    /// The object's state, or `None` once it is deleted.
    pub(super) state: Option<State>,
}

pub(super) struct State {
    pub(super) access: Access,
    pub(super) uid: Option<String>,
    pub(super) version: Option<u64>,
    pub(super) replicas: u32,
    /// What only the whole object shows, or `None` for a Scale.
    pub(super) traits: Option<Traits>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Create,
    Write,
    Status(Status),
    Read,
}

#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub(super) owned_by_deployment: bool,
    pub(super) one_at_a_time: Option<bool>,
}

/// The meaning of an event, or `None` if its time or body is malformed.
pub(super) fn interpret(event: &wire::Event) -> Option<Meaning> {
    let Some((kind, target)) = affected(event) else { return Some(Meaning::Unrelated) };
    let replied: Timestamp = event.stage_timestamp.parse().ok()?;
    let writes = matches!(event.verb.as_str(), "create" | "update" | "patch");
    // AKS puts a string in the place of an object that is too large.
    let body = event.response_object.filter(|body| !body.get().starts_with('"'));
    let objects = match (event.verb.as_str(), body) {
        // The reply to a deletion is a Status or the object, and neither is needed.
        ("delete", _) => vec![wire::Object::default()],
        (_, None) if writes => return Some(Meaning::BodilessWrite),
        (_, None) => return Some(Meaning::Unrelated),
        ("list" | "deletecollection", Some(body)) => {
            serde_json::from_str::<wire::List>(body.get()).ok()?.items.unwrap_or_default()
        }
        (_, Some(body)) => vec![serde_json::from_str(body.get()).ok()?],
    };
    let observe = |object: wire::Object| {
        let deleted =
            event.verb.starts_with("delete") || object.metadata.deletion_timestamp.is_some();
        let state = if deleted { None } else { Some(state(kind, event, target, &object)?) };
        let order = match state {
            Some(State { access: Access::Create | Access::Write, .. }) => arrival(event, replied),
            _ => replied,
        };
        let workload = Workload {
            namespace: object.metadata.namespace.unwrap_or_else(|| target.namespace.clone()),
            name: object.metadata.name.unwrap_or_else(|| target.name.clone()),
            kind,
        };
        let time = Time::after(Span::from_millis(replied.as_millisecond()));
        Some(WorkloadState { workload, time, order, state })
    };
    Some(Meaning::Observed(objects.into_iter().filter_map(observe).collect()))
}

/// The workloads that a request really read or changed.
fn affected<'a>(event: &'a wire::Event) -> Option<(WorkloadKind, &'a wire::ObjectRef)> {
    let target = event.object_ref.as_ref()?;
    let kind = WorkloadKind::VARIANTS
        .iter()
        .copied()
        .find(|kind| kind.resource() == target.resource && kind.api_group() == target.api_group)?;
    let succeeded = event.stage == "ResponseComplete" && (200..300).contains(&code(event));
    (succeeded && !is_dry_run(event)).then_some((kind, target))
}

fn code(event: &wire::Event) -> u16 {
    event.response_status.as_ref().map_or(0, |status| status.code)
}

/// Whether it is a dry run, which is answered like a real request. A deletion says so in its body.
fn is_dry_run(event: &wire::Event) -> bool {
    let query = event.request_uri.split_once('?').map_or("", |(_, query)| query);
    let delete_options = event
        .request_object
        .filter(|_| event.verb.starts_with("delete"))
        .and_then(|body| serde_json::from_str::<wire::DeleteOptions>(body.get()).ok());
    query.split('&').any(|parameter| parameter.starts_with("dryRun="))
        || delete_options.is_some_and(|options| !options.dry_run.is_empty())
}

fn arrival(event: &wire::Event, replied: Timestamp) -> Timestamp {
    let earliest = replied.checked_sub(LONGEST_REPLY).unwrap_or(replied);
    let received = event.request_received_timestamp.as_ref().and_then(|text| text.parse().ok());
    received.unwrap_or(replied).clamp(earliest, replied)
}

fn state(
    kind: WorkloadKind,
    event: &wire::Event,
    target: &wire::ObjectRef,
    object: &wire::Object,
) -> Option<State> {
    const CREATED: u16 = 201;
    let (metadata, spec) = (&object.metadata, object.spec.as_ref()?);
    let access = match (event.verb.as_str(), target.subresource.as_str()) {
        ("create", _) => Access::Create,
        ("update" | "patch", "status") => fresh_status(object).map_or(Access::Read, Access::Status),
        // Server-side apply creates with a patch.
        ("update" | "patch", _) if code(event) == CREATED => Access::Create,
        ("update" | "patch", _) => Access::Write,
        _ => Access::Read,
    };
    let traits = (target.subresource != "scale").then(|| Traits {
        owned_by_deployment: kind == WorkloadKind::ReplicaSet
            && metadata.owner_references.iter().any(|owner| owner.kind == "Deployment"),
        one_at_a_time: match kind {
            WorkloadKind::StatefulSet => {
                spec.pod_management_policy.as_ref().map(|policy| policy != "Parallel")
            }
            _ => Some(false),
        },
    });
    Some(State {
        access,
        uid: metadata.uid.clone(),
        version: metadata.resource_version.parse().ok(),
        replicas: if kind == WorkloadKind::Job { spec.parallelism } else { spec.replicas },
        traits,
    })
}

/// The status, unless the controller has not seen the spec: older counts meet the goal by chance.
fn fresh_status(object: &wire::Object) -> Option<Status> {
    let status = &object.status;
    let fresh = status.observed_generation.is_none_or(|seen| seen >= object.metadata.generation);
    fresh.then_some(Status {
        available: status.available_replicas,
        ready: status.ready_replicas,
        updated: status.updated_replicas,
        fully_labeled: status.fully_labeled_replicas,
        current: status.current_replicas,
        active: status.active,
    })
}
