//! A run's scalings as the API server would have logged them, at level `RequestResponse`.

mod store;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use crate::analysis::{Change, Record};
use crate::base::{Id, Time};
use crate::control::WorkloadKind;
use crate::plan::{Workload, WorkloadInstance};
use store::{Request, Stored};

/// A workload, which exists from each [`Change::Created`] to the next [`Change::Deleted`].
#[derive(Clone, Debug)]
struct Object {
    kind: WorkloadKind,
    namespace: String,
    name: String,
}

#[derive(Clone, Copy, Debug)]
struct Event {
    time: Time,
    /// An index into the objects.
    object: usize,
    change: Change,
}

pub(crate) fn of_run(record: &Record) -> Vec<u8> {
    let plan = &record.plan;
    let object = |instance: &WorkloadInstance| {
        let Workload { kind, identity: (namespace, name), .. } = &plan.workloads[instance.workload];
        let name = instance
            .cluster
            .map_or(name.clone(), |cluster| format!("{name}@{}", plan.fleet.clusters[cluster]));
        Object { kind: *kind, namespace: namespace.clone(), name }
    };
    let objects: Vec<Object> = plan.layout.instances.values().map(object).collect();
    let events: Vec<Event> = record
        .timings
        .writes
        .iter()
        .map(|&(time, instance, change)| Event { time, object: instance.index(), change })
        .collect();
    json_lines(plan.start, &objects, &events)
}

/// The log, one event a line. `events` must be in time order, and each object's kind, namespace and
/// name unique. A change to an object that does not exist would have failed, and is left out.
fn json_lines(start: Timestamp, objects: &[Object], events: &[Event]) -> Vec<u8> {
    let mut log = Log { start, lines: 0, bytes: Vec::new() };
    let mut store: Vec<Option<Stored>> = objects.iter().map(|_| None).collect();
    for event in events {
        let slot = &mut store[event.object];
        if let Change::Created { replicas } = event.change {
            *slot = Some(Stored::new(&objects[event.object], uuid(1, log.lines), replicas));
        }
        let Some(stored) = slot else { continue };
        let request = stored.apply(event.change);
        log.append(event.time, stored, request);
        if request == Request::DELETE {
            *slot = None;
        }
    }
    log.bytes
}

struct Log {
    start: Timestamp,
    lines: usize,
    bytes: Vec<u8>,
}

impl Log {
    fn append(&mut self, time: Time, stored: &Stored, request: Request) {
        self.lines += 1;
        let Object { kind, namespace, name } = stored.object;
        let (group, resource) = (kind.api_group(), kind.resource());
        let mut uri = format!("/apis/{group}/v1/namespaces/{}/{resource}", segment(namespace));
        let mut target = json!({
            "resource": resource, "namespace": namespace, "name": name,
            "apiGroup": group, "apiVersion": "v1",
        });
        if request != Request::CREATE {
            uri += &format!("/{}", segment(name));
        }
        if let Some(subresource) = request.subresource {
            uri += &format!("/{subresource}");
            target["subresource"] = subresource.into();
        }
        let code = if request == Request::CREATE { 201 } else { 200 };
        let timestamp = format!("{:.6}", time.on_wall_clock(self.start));
        let [sent, reply] = stored.bodies(request, self.lines);
        let event = json!({
            "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "RequestResponse",
            "auditID": uuid(0, self.lines), "stage": "ResponseComplete",
            "requestURI": uri, "verb": request.verb, "user": {"username": request.user},
            "objectRef": target, "responseStatus": {"metadata": {}, "code": code},
            "requestObject": sent, "responseObject": reply,
            "requestReceivedTimestamp": timestamp, "stageTimestamp": timestamp,
        });
        self.bytes.extend(format!("{event}\n").into_bytes());
    }
}

/// A well-formed UUID made from a counter, so that a run always gives the same bytes.
fn uuid(series: u32, number: usize) -> String {
    format!("{series:08x}-0000-4000-8000-{number:012x}")
}

/// Percent-encodes a name for a URI, since a scenario's names may hold `/` or `?`.
fn segment(name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(name, ESCAPED).to_string()
}
