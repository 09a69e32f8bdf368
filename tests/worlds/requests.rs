//! The keys that turn a queue's work into single requests.

use serde_json::{Value, json};

use super::choices::Choices;

/// A file of requests with ties and pauses, of which some have no service time.
pub(super) const LOG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/worlds/requests.csv");

#[derive(Clone, Copy)]
pub(crate) struct Requests {
    /// The form of the service time, whose mean follows from the queue's `per_pod`.
    form: u32,
    /// A pod's slots, or the messages that a job takes.
    slots: u32,
    /// The balancer of pods that have their own queues.
    pub(crate) balance: Option<&'static str>,
    pub(crate) client_timeout: Option<f64>,
    pub(crate) attempts: u32,
    backoff: f64,
    idle_timeout: u32,
    /// Whether the requests are those of [`LOG`].
    are_logged: bool,
    /// The share of the load that is sent. At the full rate, a few worlds take most of a test's time.
    pub(super) share: f64,
}

impl Requests {
    pub(crate) fn draw(runs_jobs: bool, choices: &Choices) -> Self {
        let balances = [None, None, Some("roundRobin"), Some("random"), Some("leastBusy")];
        Self {
            form: choices.within(0..=4),
            slots: choices.pick(&[1, 4, 16]),
            balance: choices.pick(&balances).filter(|_| !runs_jobs),
            client_timeout: choices.pick(&[None, None, Some(20.0), Some(1.5)]),
            attempts: choices.pick(&[0, 0, 1, 2]),
            backoff: choices.pick(&[1.0, 0.0, 15.0]),
            idle_timeout: choices.pick(&[0, 20]),
            are_logged: choices.one_in(8),
            share: if choices.one_in(16) { 1.0 } else { 0.05 },
        }
    }

    /// Replaces the keys of a fluid in `serves`, with service times that still make queues at a small share.
    pub(super) fn add_to(self, serves: &mut Value, runs_jobs: bool) {
        let per_pod = serves["perPod"].take().as_f64().expect("a queue has a capacity");
        let per_pod = if self.are_logged { per_pod } else { per_pod * self.share.sqrt() };
        let mean = (f64::from(self.slots) / per_pod * 100.0).ceil() / 100.0;
        let time = |factor: f64| format!("{}ms", (mean * factor * 1_000.0).round());
        serves["serviceTime"] = match self.form {
            0 => json!(time(1.0)),
            1 => json!({"exponential": {"mean": time(1.0)}}),
            2 => json!({"min": time(0.5), "max": time(1.5)}),
            3 => json!({"median": time(0.8), "p95": time(2.4)}),
            _ => json!([time(0.1), time(0.1), time(2.8)]),
        };
        if self.are_logged {
            (serves["arrivals"], serves["requests"]) = (Value::Null, json!({"file": LOG}));
        }
        serves["clientTimeout"] = self.client_timeout.into();
        if self.attempts > 0 {
            serves["retries"] = json!({"attempts": self.attempts, "backoff": self.backoff});
        }
        if runs_jobs {
            (serves["perJob"], serves["idleTimeout"]) =
                (self.slots.into(), self.idle_timeout.into());
        } else {
            serves["concurrency"] = self.slots.into();
            serves["queue"] = self.balance.map(|_| "perPod").into();
            serves["balance"] = self.balance.into();
        }
    }
}
