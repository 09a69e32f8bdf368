//! A workload's object in the API server, and the request and response for each change to it.

use serde_json::{Value, json};

use super::Object;
use crate::analysis::Change;
use crate::base::Named;
use crate::control::WorkloadKind;
use crate::control::timing::Status;

const OWNER: &str = "dryscale";
const CONTROLLER: &str = "system:kube-controller-manager";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Request {
    pub(super) verb: &'static str,
    pub(super) subresource: Option<&'static str>,
    pub(super) user: &'static str,
}

impl Request {
    pub(super) const CREATE: Self = Self { verb: "create", subresource: None, user: OWNER };
    const STATUS: Self = Self { verb: "update", subresource: Some("status"), user: CONTROLLER };
    pub(super) const DELETE: Self = Self { verb: "delete", subresource: None, user: OWNER };
}

/// An object as the API server holds it.
pub(super) struct Stored<'a> {
    pub(super) object: &'a Object,
    uid: String,
    generation: u64,
    replicas: u32,
    status: Status,
}

impl<'a> Stored<'a> {
    pub(super) fn new(object: &'a Object, uid: String, replicas: u32) -> Self {
        Self { object, uid, generation: 1, replicas, status: Status::default() }
    }

    pub(super) fn apply(&mut self, change: Change) -> Request {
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

    /// The number of pods that exist, from the status field that this kind uses for it.
    fn pods(&self) -> u32 {
        match self.object.kind {
            WorkloadKind::Deployment => self.status.updated,
            WorkloadKind::StatefulSet => self.status.current,
            WorkloadKind::ReplicaSet => self.status.fully_labeled,
            WorkloadKind::Job => self.status.active,
        }
    }

    /// The bodies of the request and of the response.
    pub(super) fn bodies(&self, request: Request, version: usize) -> [Value; 2] {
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

fn without_zeros(counts: &[(&str, u32)]) -> Value {
    counts.iter().copied().filter(|(_, count)| *count != 0).collect()
}
