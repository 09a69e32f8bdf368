//! A trigger as the checks see it, and what its scaler can't see.

use crate::control::keda::{Backend, Connects};
use crate::document::Field;
use crate::manifest::parse_boolean;
use crate::manifest::promql::{FromPods, Query};

pub(super) struct Trigger<'a> {
    /// The index among the autoscaler's metrics.
    pub(super) metric: usize,
    pub(super) kind: &'a str,
    pub(super) backend: Backend,
    pub(super) metadata: Field<'a>,
    /// Its PromQL and where that is written, if it has some that parses.
    pub(super) query: Option<(Query<'a>, Field<'a>)>,
}

impl<'a> Trigger<'a> {
    pub(super) fn setting(&self, key: &str) -> Option<&'a str> {
        self.metadata.text_at(key)
    }

    pub(super) fn switch(&self, key: &str) -> Option<bool> {
        self.setting(key).and_then(parse_boolean)
    }

    /// Whether the scaler sees only the work that no pod has taken yet.
    pub(super) fn misses_work_in_flight(&self) -> bool {
        match self.kind {
            "aws-sqs-queue" => self.switch("scaleOnInFlight") == Some(false),
            "azure-queue" => self.setting("queueLengthStrategy") == Some("visibleonly"),
            "redis" | "redis-cluster" | "redis-sentinel" => true,
            // The scaler connects when it is built exactly if it speaks AMQP.
            "rabbitmq" if matches!(self.setting("mode"), None | Some("QueueLength")) => {
                self.backend.connects.when_built()
                    || self.switch("excludeUnacknowledged") == Some(true)
            }
            _ => false,
        }
    }

    /// Whether the scaler is taken to speak AMQP, though the manifest hides RabbitMQ's host.
    pub(super) fn assumes_amqp(&self) -> bool {
        self.backend.connects == Connects::WhenBuiltIfAmqp
    }

    /// The words that begin a claim which holds only over AMQP, if the protocol is not known.
    pub(super) fn proviso(&self) -> &'static str {
        if self.assumes_amqp() { "If its host is `amqp://`, " } else { "" }
    }

    /// Whether an outage, of its backend or of Keystone, keeps the scaler from being built.
    pub(super) fn may_fail_to_build(&self) -> bool {
        self.backend.connects.when_built() || self.kind.starts_with("openstack-")
    }

    /// The key that is set to leave out the work that pods have taken, if one is.
    pub(super) fn switch_that_hides_work(&self) -> Option<&'static str> {
        let keys = ["scaleOnInFlight", "queueLengthStrategy", "excludeUnacknowledged"];
        keys.into_iter().find(|key| self.setting(key).is_some())
    }

    /// Whether the value comes from the pods of `workload`, so that it can't rise without one.
    pub(super) fn needs_a_pod(&self, workload: &str) -> Option<FromPods> {
        if let Some((query, _)) = &self.query {
            return query.sleeps_with(workload, self.backend);
        }
        let is_sure = match self.kind {
            "rabbitmq" => self.setting("mode") == Some("DeliverGetRate"),
            "redis-streams" | "redis-cluster-streams" | "redis-sentinel-streams" => {
                self.setting("consumerGroup").is_some() && self.setting("lagCount").is_none()
            }
            // The query does not parse. A longer name is another workload's.
            "prometheus" => self.setting("query").is_some_and(|query| {
                let selects = |rest| query.contains(&format!("pod=~\"{workload}{rest}"));
                [".", "-.", "-["].into_iter().any(selects)
            }),
            _ => false,
        };
        is_sure.then_some(FromPods::Surely)
    }
}
