//! What a metric measures, as far as its type, name or query gives that away.

use super::ScaleTarget;
use super::metric::{Metric, Origin};
use super::object::Object;
use super::promql::Query;
use super::trigger_table::target_keys;
use crate::document::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// An amount of work, which pods share.
    Total,
    /// A latency, a ratio or an average, which is already about one pod or one request.
    Level,
}

/// The keys under which scalers take the text that selects a metric.
const QUERY_KEYS: [&str; 5] = ["query", "nrql", "metricName", "expression", "filter"];
/// The scalers of queues whose target's key does not give that away.
const OTHER_QUEUES: [&str; 5] = ["beanstalkd", "gcp-cloudtasks", "gcp-pubsub", "nsq", "rabbitmq"];

impl Meaning {
    /// The meaning of one of `owner`'s metrics, if it is plain.
    pub(crate) fn of(metric: &Metric, owner: &Object) -> Option<Self> {
        match metric.origin {
            Origin::Total => of_name(metric.label()),
            Origin::Trigger { .. } => {
                let workload = ScaleTarget::read(owner).ok().map(|target| target.name.name);
                of_trigger(&metric.kind, &metric.metadata(owner)?, workload.as_deref())
            }
            Origin::PerPod | Origin::Usage { .. } => None,
        }
    }

    /// The meaning of a query. All but a mean for each pod is told from its words, so that LogQL
    /// and a template that is not filled in have one too.
    pub(super) fn of_query(query: &str, workload: Option<&str>) -> Option<Self> {
        let is_mean =
            Query::parse(query).is_some_and(|query| query.mean_per_pod(workload).is_some());
        is_mean.then_some(Self::Level).or_else(|| of_promql(query))
    }
}

/// Whether one of `owner`'s metrics is plainly the length of a queue, so that its pods are workers.
pub(crate) fn reads_a_queue(metric: &Metric, owner: &Object) -> bool {
    let names_a_queue = |text: &str| {
        let text = text.to_lowercase();
        let parts = ["queue", "message", "backlog", "length", "unprocessed", "pending"];
        parts.iter().any(|part| text.contains(part))
            || text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word.starts_with("lag"))
    };
    let query = || {
        let metadata = metric.metadata(owner)?;
        QUERY_KEYS.iter().find_map(|key| metadata.text_at(key)).map(names_a_queue)
    };
    match metric.origin {
        Origin::Total => names_a_queue(metric.label()),
        Origin::Trigger { .. } => {
            OTHER_QUEUES.contains(&metric.kind.as_str())
                || target_keys(&metric.kind).any(names_a_queue)
                || query() == Some(true)
        }
        Origin::PerPod | Origin::Usage { .. } => false,
    }
}

fn of_trigger(kind: &str, metadata: &Field, workload: Option<&str>) -> Option<Meaning> {
    let counts_work = |key: &str| {
        let key = key.to_lowercase();
        ["queue", "lag", "length", "count", "backlog", "unprocessed"]
            .iter()
            .any(|word| key.contains(word))
    };
    match (kind, metadata.text_at("mode")) {
        ("rabbitmq", Some("PublishedToDeliveredRatio" | "ExpectedQueueConsumptionTime")) => {
            Some(Meaning::Level)
        }
        _ if target_keys(kind).any(counts_work) => Some(Meaning::Total),
        ("prometheus" | "loki", _) => Meaning::of_query(metadata.text_at("query")?, workload),
        _ => of_name(QUERY_KEYS.iter().find_map(|key| metadata.text_at(key))?),
    }
}

fn of_promql(query: &str) -> Option<Meaning> {
    // Label values say nothing of the metric, and hold slashes.
    let code: String = query.split(['"', '\'']).step_by(2).collect();
    let outermost = code.trim_start_matches(['(', ' ']).split(['(', ' ', '\n']).next()?;
    match outermost {
        // Someone who multiplies, as by the number of pods, has thought about this.
        _ if code.contains('*') && code.contains("count") => None,
        _ if code.contains("histogram_quantile") => Some(Meaning::Level),
        _ if code.contains('/') => {
            (code.contains("_sum") && code.contains("_count")).then_some(Meaning::Level)
        }
        "sum" | "count" => Some(Meaning::Total),
        // The replicas of one exporter are averaged too, so the name goes first.
        "avg" => of_name(&code).filter(|_| !code.contains("rate(")).or(Some(Meaning::Level)),
        _ => of_name(&code),
    }
}

fn of_name(name: &str) -> Option<Meaning> {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let joined = words.concat();
    let has_word = |wanted: &[&str]| wanted.iter().any(|word| words.contains(word));
    // These also come in CamelCase.
    let has_part = |wanted: &[&str]| wanted.iter().any(|part| joined.contains(part));
    let is_level = has_word(&["ratio", "age", "p50", "p90", "p95", "p99"])
        || has_part(&[
            "latency",
            "duration",
            "responsetime",
            "utilization",
            "percent",
            "ageofoldest",
        ]);
    if is_level {
        // A histogram's counters are named after what it measures.
        return (!has_word(&["count", "sum", "total"])).then_some(Meaning::Level);
    }
    (has_word(&["lag", "rps", "requests"]) || has_part(&["queue", "messages", "backlog"]))
        .then_some(Meaning::Total)
}

#[cfg(test)]
mod tests {
    use super::Meaning::{Level, Total};
    use super::*;

    #[test]
    fn a_query_is_judged_only_when_it_is_plain() {
        for (query, meaning) in [
            ("sum(rate(http_requests_total{path=\"/a\"}[2m]))", Some(Total)),
            ("sum(rate(request_duration_seconds_count[2m]))", Some(Total)),
            ("sum(gpu_utilization)", Some(Total)),
            ("avg(queue_depth)", Some(Total)),
            ("sum(histogram_quantile(0.95, rate(wait_bucket[2m])))", Some(Level)),
            ("sum(rate(wait_sum[1m])) / sum(rate(wait_count[1m]))", Some(Level)),
            ("avg by (app) (rate(http_requests_total[1m]))", Some(Level)),
            ("max(gpu_utilization)", Some(Level)),
            ("avg(gpu_utilization) * count(up)", None),
            ("sum(pending) / count(up)", Some(Level)),
            ("sum(queue_bytes) / 1024", None),
            ("players{job=\"latency\"}", None),
        ] {
            assert_eq!(Meaning::of_query(query, Some("web")), meaning, "{query}");
        }
    }

    #[test]
    fn a_name_is_read_in_any_style() {
        for (name, meaning) in [
            ("ApproximateAgeOfOldestMessage", Some(Level)),
            ("queue_latency_seconds", Some(Level)),
            ("pubsub.googleapis.com|subscription|num_undelivered_messages", Some(Total)),
            ("request_duration_seconds_count", None),
            ("storage_operations", None),
        ] {
            assert_eq!(of_name(name), meaning, "{name}");
        }
    }
}
