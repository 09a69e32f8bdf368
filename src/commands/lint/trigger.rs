//! A trigger as the checks see it, and what its scaler can't see.

use crate::control::keda::Backend;
use crate::document::Field;
use crate::manifest::parse_boolean;

pub(super) struct Trigger<'a> {
    /// The index among the autoscaler's metrics.
    pub(super) metric: usize,
    pub(super) kind: &'a str,
    pub(super) backend: Backend,
    pub(super) metadata: Field<'a>,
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
            "rabbitmq" if matches!(self.setting("mode"), None | Some("QueueLength")) => {
                let protocol = self.setting("protocol").filter(|protocol| *protocol != "auto");
                protocol.or(self.setting("host")).is_some_and(|text| text.starts_with("amqp"))
                    || self.switch("excludeUnacknowledged") == Some(true)
            }
            _ => false,
        }
    }

    /// The key that is set to leave out the work that pods have taken, if one is.
    pub(super) fn switch_that_hides_work(&self) -> Option<&'static str> {
        let keys = ["scaleOnInFlight", "queueLengthStrategy", "excludeUnacknowledged"];
        keys.into_iter().find(|key| self.setting(key).is_some())
    }

    /// Whether the value comes from the pods of `workload`, so that it can't rise without one.
    pub(super) fn needs_a_pod(&self, workload: &str) -> bool {
        match self.kind {
            "rabbitmq" => self.setting("mode") == Some("DeliverGetRate"),
            "redis-streams" | "redis-cluster-streams" | "redis-sentinel-streams" => {
                self.setting("consumerGroup").is_some() && self.setting("lagCount").is_none()
            }
            // A longer name is another workload's.
            "prometheus" => self.setting("query").is_some_and(|query| {
                let selects = |rest| query.contains(&format!("pod=~\"{workload}{rest}"));
                [".", "-.", "-["].into_iter().any(selects)
            }),
            _ => false,
        }
    }
}
