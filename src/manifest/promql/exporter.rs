//! Who exports a selector's series, as far as its name and labels show.

use promql_parser::label::MatchOp;
use promql_parser::parser::VectorSelector;

use super::labels;

/// The labels whose value is usually the name of a workload.
pub(super) const NAMING: [&str; 8] = [
    "app",
    "application",
    "app_kubernetes_io_name",
    "container",
    "deployment",
    "job",
    "service",
    "kubernetes_name",
];
/// The first words of the metrics of proxies, which go on without the workload.
const PROXIES: &str = "activator apisix envoy gateway haproxy ingress istio kong nginx traefik";
/// The first words of the metrics of brokers, databases and clouds.
const OTHER_SYSTEMS: &str = "aws azure celery cloudwatch coredns kafka keda kube mongodb mysql nats \
    node nsq pg postgres probe pulsar rabbitmq redis sidekiq sqs stackdriver";
/// The starts of the metrics that only a running server or container has.
const IN_PROCESS: &str = "container_ go_ grpc_server_ http_server_ jvm_ nodejs_ nv_inference_ process_ \
    sglang: tgi_ vllm: vllm_";

/// How surely a value comes from a workload's pods. The surest sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FromPods {
    /// Its name or a label suggests so.
    Likely,
    /// It selects them by their names.
    Surely,
}

/// Whether the series are missing while `workload` has no pod.
pub(super) fn of_selector(selector: &VectorSelector, workload: &str) -> Option<FromPods> {
    let (name, matchers) =
        (selector.name.as_deref().unwrap_or_default(), &selector.matchers.matchers);
    let mut pods = matchers.iter().filter(|it| it.name == "pod" && matches!(it.op, MatchOp::Re(_)));
    if let Some(pods) = pods.next() {
        // A longer name is another workload's.
        let rest = pods.value.trim_start_matches('^').strip_prefix(workload)?;
        let is_own = [".", "-.", "-["].iter().any(|start| rest.starts_with(start));
        return (is_own && !rest.contains('|')).then_some(FromPods::Surely);
    }
    if name.starts_with("istio_") {
        return of_sidecar(selector, workload);
    }
    let owners =
        matchers.iter().filter(|it| it.op == MatchOp::Equal && NAMING.contains(&&*it.name));
    let owners = Vec::from_iter(owners.map(|it| it.value.rsplit('/').next().unwrap_or_default()));
    let is_named_for_it = name.starts_with(&format!("{}_", workload.replace('-', "_")));
    let is_in_process = IN_PROCESS.split_whitespace().any(|start| name.starts_with(start));
    let is_own = match owners[..] {
        [] => is_named_for_it || is_in_process,
        _ => owners.contains(&workload),
    };
    (is_own && !is_of_another_system(selector)).then_some(FromPods::Likely)
}

/// Whether one of Istio's metrics is counted by the sidecars of `workload`. Its `reporter` says at
/// which end of a request the sidecar is.
fn of_sidecar(selector: &VectorSelector, workload: &str) -> Option<FromPods> {
    let end = labels::value_of(selector, "reporter")?;
    let value = |label| labels::value_of(selector, &format!("{end}_{label}"));
    if let Some(name) = value("workload") {
        return (name == workload).then_some(FromPods::Surely);
    }
    let mut names =
        ["app", "canonical_service", "service_name", "service"].into_iter().filter_map(value);
    names.any(|name| name.split('.').next() == Some(workload)).then_some(FromPods::Likely)
}

pub(super) fn is_of_another_system(selector: &VectorSelector) -> bool {
    is_of_a_proxy(selector) || starts_with_one_of(OTHER_SYSTEMS, selector)
}

pub(super) fn is_of_a_proxy(selector: &VectorSelector) -> bool {
    starts_with_one_of(PROXIES, selector)
}

fn starts_with_one_of(words: &str, selector: &VectorSelector) -> bool {
    let first_word = selector.name.as_deref().and_then(|name| name.split(['_', ':']).next());
    words.split_whitespace().any(|word| Some(word) == first_word)
}
