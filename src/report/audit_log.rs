//! A run's scalings as the API server would have logged them, at level `RequestResponse`.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::analysis::Record;
use crate::analysis::timings::Change;
use crate::control::WorkloadKind;
use crate::control::timing::Status;
use crate::sim::plan::{Workload, WorkloadCopy};
use crate::units::{Id, Time};

const OWNER: &str = "dryscale";
const CONTROLLER: &str = "system:kube-controller-manager";

/// A workload, which exists from each [`Change::Created`] to the next [`Change::Deleted`].
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) kind: WorkloadKind,
    pub(crate) namespace: String,
    pub(crate) name: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub(crate) time: Time,
    /// An index into the objects.
    pub(crate) object: usize,
    pub(crate) change: Change,
}

pub(crate) fn of_run(record: &Record) -> Vec<u8> {
    let plan = &record.plan;
    let object = |copy: &WorkloadCopy| {
        let Workload { kind, identity: (namespace, name), .. } = &plan.workloads[copy.workload];
        let name = copy
            .cluster
            .map_or(name.clone(), |cluster| format!("{name}@{}", plan.fleet.clusters[cluster]));
        Object { kind: *kind, namespace: namespace.clone(), name }
    };
    let objects: Vec<Object> = plan.layout.copies.values().map(object).collect();
    let events: Vec<Event> = record
        .timings
        .writes
        .iter()
        .map(|&(time, copy, change)| Event { time, object: copy.index(), change })
        .collect();
    json_lines(plan.start, &objects, &events)
}

/// `events` are in time order, and no two objects share a kind, a namespace and a name. A change to
/// an object that does not exist would have failed, and is left out.
pub(crate) fn json_lines(start: Timestamp, objects: &[Object], events: &[Event]) -> Vec<u8> {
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

#[derive(Clone, Copy, PartialEq, Eq)]
struct Request {
    verb: &'static str,
    subresource: Option<&'static str>,
    user: &'static str,
}

impl Request {
    const CREATE: Self = Self { verb: "create", subresource: None, user: OWNER };
    const STATUS: Self = Self { verb: "update", subresource: Some("status"), user: CONTROLLER };
    const DELETE: Self = Self { verb: "delete", subresource: None, user: OWNER };
}

/// An object as the API server holds it.
struct Stored<'a> {
    object: &'a Object,
    uid: String,
    generation: u64,
    replicas: u32,
    status: Status,
}

impl<'a> Stored<'a> {
    fn new(object: &'a Object, uid: String, replicas: u32) -> Self {
        Self { object, uid, generation: 1, replicas, status: Status::default() }
    }

    fn apply(&mut self, change: Change) -> Request {
        match change {
            Change::Created { .. } => Request::CREATE,
            Change::Goal { replicas, by } => {
                self.generation += u64::from(replicas != self.replicas);
                self.replicas = replicas;
                let subresource = (self.object.kind != WorkloadKind::Job).then_some("scale");
                Request { verb: "update", subresource, user: by }
            }
            Change::Status(status) => {
                self.status = status;
                Request::STATUS
            }
            Change::Deleted => Request::DELETE,
        }
    }

    /// The pods that exist, by the count that this kind keeps of them.
    fn pods(&self) -> u32 {
        match self.object.kind {
            WorkloadKind::Deployment => self.status.updated,
            WorkloadKind::StatefulSet => self.status.current,
            WorkloadKind::ReplicaSet => self.status.fully_labeled,
            WorkloadKind::Job => self.status.active,
        }
    }

    /// What is sent, and what comes back.
    fn bodies(&self, request: Request, version: usize) -> [Value; 2] {
        if request != Request::DELETE {
            let body = self.body(request, version);
            return [body.clone(), body];
        }
        let Object { kind, name, .. } = self.object;
        let details = json!({
            "name": name, "group": kind.api_group(), "kind": kind.resource(), "uid": self.uid,
        });
        [
            json!({"kind": "DeleteOptions", "apiVersion": "meta.k8s.io/v1"}),
            json!({
                "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success",
                "details": details,
            }),
        ]
    }

    fn body(&self, request: Request, version: usize) -> Value {
        let Object { kind, namespace, name } = self.object;
        let mut metadata = json!({
            "name": name, "namespace": namespace, "uid": self.uid,
            "resourceVersion": version.to_string(),
        });
        if request.subresource == Some("scale") {
            return json!({
                "kind": "Scale", "apiVersion": "autoscaling/v1", "metadata": metadata,
                "spec": without_zeros(&[("replicas", self.replicas)]),
                "status": {"replicas": self.pods()},
            });
        }
        metadata["generation"] = self.generation.into();
        let count = if *kind == WorkloadKind::Job { "parallelism" } else { "replicas" };
        json!({
            "kind": kind.name(), "apiVersion": format!("{}/v1", kind.api_group()),
            "metadata": metadata, "spec": {count: self.replicas},
            "status": if request == Request::CREATE { json!({}) } else { self.status_body() },
        })
    }

    fn status_body(&self) -> Value {
        let status = self.status;
        let pods_key = match self.object.kind {
            WorkloadKind::Deployment => "updatedReplicas",
            WorkloadKind::StatefulSet => "currentReplicas",
            WorkloadKind::ReplicaSet => "fullyLabeledReplicas",
            WorkloadKind::Job => {
                return without_zeros(&[("active", status.active), ("ready", status.ready)]);
            }
        };
        let mut body = without_zeros(&[
            ("replicas", self.pods()),
            (pods_key, self.pods()),
            ("readyReplicas", status.ready),
            ("availableReplicas", status.available),
        ]);
        body["observedGeneration"] = self.generation.into();
        body
    }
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

fn without_zeros(counts: &[(&str, u32)]) -> Value {
    counts.iter().copied().filter(|(_, count)| *count != 0).collect()
}

/// Well-formed, but counted, so that a run always gives the same bytes.
fn uuid(series: u32, number: usize) -> String {
    format!("{series:08x}-0000-4000-8000-{number:012x}")
}

/// A scenario's names are free text, which must not read as more of a path, or as a query.
fn segment(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::control::timing::{Scaling, Tracker};
    use crate::input::audit;
    use crate::units::Span;

    const OBJECTS: usize = 4;

    /// Few enough that goals repeat and statuses meet them.
    fn count() -> impl Strategy<Value = u32> {
        prop::sample::select(&[0, 1, 300][..])
    }

    fn objects() -> impl Strategy<Value = Vec<Object>> {
        let kind = prop::sample::select(&WorkloadKind::ALL[..]);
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

    /// With a new tracker for each life of the object.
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
}
