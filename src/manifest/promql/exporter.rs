//! What a query has to do with the workload's own pods, as far as its names and labels show.

use promql_parser::label::MatchOp;
use promql_parser::parser::token::{T_ADD, T_COUNT, T_DIV, T_LOR, T_LUNLESS, T_SUB, T_SUM};
use promql_parser::parser::{Expr, VectorSelector};

use super::{Query, children, selectors, without_parentheses};
use crate::control::keda::Backend;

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
/// The first words of the metrics of brokers, databases, proxies and clouds, which go on without
/// the workload.
const OTHER_SYSTEMS: &str = "activator apisix aws azure celery cloudwatch coredns envoy gateway haproxy \
    ingress istio kafka keda kong kube mongodb mysql nats nginx node nsq pg postgres probe pulsar \
    rabbitmq redis sidekiq sqs stackdriver traefik";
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

impl Query<'_> {
    /// Whether the query has no data without a pod of `workload`.
    pub(super) fn needs_pods_of(&self, workload: &str) -> Option<FromPods> {
        needs_pods(&self.tree, workload)
    }

    /// Whether no load can make the trigger active once `workload` is at zero. A default that is
    /// active keeps it from going there.
    pub(crate) fn sleeps_with(&self, workload: &str, backend: Backend) -> Option<FromPods> {
        let is_kept_awake = self.default().is_some_and(|it| backend.activation.is_met_by(it));
        self.needs_pods_of(workload).filter(|_| !is_kept_awake)
    }

    /// Whether it is a total over a number of pods.
    pub(crate) fn is_mean_per_pod(&self) -> bool {
        is_mean_per_pod(&self.tree)
    }
}

fn needs_pods(expr: &Expr, workload: &str) -> Option<FromPods> {
    let operands = || {
        let with_series = children(expr).into_iter().filter(|it| !selectors(it).is_empty());
        with_series.map(|operand| needs_pods(operand, workload))
    };
    match expr {
        Expr::VectorSelector(selector) => of_selector(selector, workload),
        Expr::MatrixSelector(matrix) => of_selector(&matrix.vs, workload),
        Expr::Call(call) if call.func.name.starts_with("absent") => None,
        Expr::Binary(binary) => match binary.op.id() {
            // A divisor may have a floor or a default for just this case.
            T_DIV | T_LUNLESS => needs_pods(&binary.lhs, workload),
            T_LOR | T_ADD | T_SUB => operands().min()?,
            _ => operands().max()?,
        },
        _ => operands().max()?,
    }
}

fn of_selector(selector: &VectorSelector, workload: &str) -> Option<FromPods> {
    let (name, matchers) =
        (selector.name.as_deref().unwrap_or_default(), &selector.matchers.matchers);
    let mut pods = matchers.iter().filter(|it| it.name == "pod" && matches!(it.op, MatchOp::Re(_)));
    if let Some(pods) = pods.next() {
        // A longer name is another workload's.
        let rest = pods.value.trim_start_matches('^').strip_prefix(workload)?;
        let is_own = [".", "-.", "-["].iter().any(|start| rest.starts_with(start));
        return (is_own && !rest.contains('|')).then_some(FromPods::Surely);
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

pub(super) fn is_of_another_system(selector: &VectorSelector) -> bool {
    let first_word = selector.name.as_deref().and_then(|name| name.split(['_', ':']).next());
    OTHER_SYSTEMS.split_whitespace().any(|system| Some(system) == first_word)
}

fn is_mean_per_pod(expr: &Expr) -> bool {
    let Expr::Binary(binary) = without_parentheses(expr) else { return false };
    match binary.op.id() {
        T_DIV if counts_pods(&binary.rhs) => {
            !selectors(&binary.lhs).is_empty() && !counts_pods(&binary.lhs)
        }
        // A default, or a change of unit, leaves it a mean.
        _ => selectors(&binary.rhs).is_empty() && is_mean_per_pod(&binary.lhs),
    }
}

fn counts_pods(expr: &Expr) -> bool {
    let is_replicas = |selector: &VectorSelector| {
        let name = selector.name.as_deref().unwrap_or_default();
        name.starts_with("kube_")
            && (name.contains("_replicas") || name.starts_with("kube_pod_status_"))
    };
    let is_one_for_each_pod = |selector: &&VectorSelector| {
        !is_of_another_system(selector)
            || selector.name.as_ref().is_some_and(|name| name.starts_with("kube_pod_"))
    };
    match expr {
        Expr::VectorSelector(selector) => is_replicas(selector),
        Expr::Aggregate(it) if it.op.id() == T_COUNT => {
            selectors(expr).iter().all(is_one_for_each_pod)
        }
        Expr::Aggregate(it)
            if it.op.id() == T_SUM && it.expr.to_string().split('{').next() == Some("up") =>
        {
            true
        }
        // It may have a floor, a default or a filter.
        _ => {
            children(expr).first().is_some_and(|first| counts_pods(first))
                && selectors(expr).len() == 1
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FromPods::{Likely, Surely};
    use super::*;

    #[test]
    fn a_metric_is_of_the_pods_surely_or_likely_or_not() {
        for (query, expected) in [
            ("sum(rate(hits{pod =~ 'web-.*'}[1m])) or vector(0)", Some(Surely)),
            ("requests_waiting{app='web'}", Some(Likely)),
            ("sum(web_pending) * 2", Some(Likely)),
            ("sum(vllm:num_requests_waiting{model_name='a'})", Some(Likely)),
            ("sum(hits{pod=~'web-gateway-.*'})", None),
            ("sum(vllm:num_requests_waiting{job='model'})", None),
            ("sum(rate(nginx_ingress_controller_requests{service='web'}[1m]))", None),
            ("sum(hits{pod=~'web-.*'}) or sum(envoy_requests)", None),
            ("sum(jobs_waiting) / clamp_min(count(up{app='web'}) or vector(0), 1)", None),
        ] {
            assert_eq!(Query::parse(query).unwrap().needs_pods_of("web"), expected, "{query}");
        }
    }

    #[test]
    fn a_total_over_a_count_of_pods_is_a_mean() {
        for (query, expected) in [
            ("sum(web_pending) / count(web_build_info)", true),
            ("(sum(a) / scalar(kube_deployment_status_replicas{deployment='web'})) * 60", true),
            ("sum(a) / clamp_min(sum(up{job='web'}), 1) or vector(0)", true),
            ("sum(a) / count(kafka_topic_partitions)", false),
            ("sum(a) / count(up) * count(up)", false),
            ("count(a > 5) / count(a)", false),
            ("sum(a) / 1024", false),
        ] {
            assert_eq!(Query::parse(query).unwrap().is_mean_per_pod(), expected, "{query}");
        }
    }
}
