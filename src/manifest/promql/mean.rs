//! Whether a query is a total over the number of a workload's pods.

use promql_parser::parser::token::{T_COUNT, T_DIV, T_MUL, T_SUM};
use promql_parser::parser::{AggregateExpr, Expr, LabelModifier, VectorSelector};

use super::{FromPods, Query, children, exporter, labels, nodes, selectors};

/// The functions that give a mean for each pod when they are given one.
const KEEP_A_MEAN: &str = "abs ceil floor round clamp clamp_min clamp_max scalar vector \
    avg_over_time max_over_time min_over_time last_over_time quantile_over_time";
/// The labels by which kube-state-metrics names what has replicas.
const OWNERS: [&str; 5] =
    ["statefulset", "replicaset", "horizontalpodautoscaler", "owner_name", "created_by_name"];

impl Query<'_> {
    /// Whether it is a total over a number of pods, and how surely those are `workload`'s.
    pub(crate) fn mean_per_pod(&self, workload: Option<&str>) -> Option<FromPods> {
        let counted = divisor(&self.tree)?;
        let Some(workload) = workload else { return Some(FromPods::Likely) };
        selectors(counted).into_iter().map(|selector| ownership(selector, workload)).min()?
    }
}

/// The count of pods by which the expression divides a total.
fn divisor(expr: &Expr) -> Option<&Expr> {
    let has_series = |expr: &Expr| !selectors(expr).is_empty();
    match expr {
        Expr::Binary(binary) => match binary.op.id() {
            T_DIV if counts_pods(&binary.rhs) => {
                (has_series(&binary.lhs) && !counts_pods(&binary.lhs)).then_some(&binary.rhs)
            }
            // A default, or a change of unit, leaves it a mean.
            T_MUL if !has_series(&binary.lhs) => divisor(&binary.rhs),
            _ if has_series(&binary.rhs) || binary.return_bool() => None,
            _ => divisor(&binary.lhs),
        },
        Expr::Call(call) if !KEEP_A_MEAN.split_whitespace().any(|it| it == call.func.name) => None,
        Expr::Call(_) | Expr::Paren(_) | Expr::Subquery(_) => {
            children(expr).into_iter().find_map(divisor)
        }
        _ => None,
    }
}

fn counts_pods(expr: &Expr) -> bool {
    let is_replicas = |selector: &VectorSelector| {
        let name = selector.name.as_deref().unwrap_or_default();
        let is_limit = name.split('_').any(|word| matches!(word, "max" | "min"));
        name.starts_with("kube_")
            && (name.contains("_replicas") && !is_limit || name.starts_with("kube_pod_status_"))
    };
    let is_one_for_each_pod = |selector: &&VectorSelector| {
        !exporter::is_of_another_system(selector)
            || selector.name.as_ref().is_some_and(|name| name.starts_with("kube_pod_"))
    };
    match expr {
        Expr::VectorSelector(selector) => is_replicas(selector),
        Expr::Aggregate(it) if it.op.id() == T_COUNT => {
            selectors(expr).iter().all(is_one_for_each_pod)
                && !nodes(&it.expr).into_iter().any(merges_pods)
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

/// Whether it is an aggregation by something other than the pod, such as a tenant.
fn merges_pods(expr: &Expr) -> bool {
    let Expr::Aggregate(AggregateExpr { modifier, .. }) = expr else { return false };
    let is_pod = |label: &String| label.contains("pod") || label == "instance";
    match modifier {
        Some(LabelModifier::Include(kept)) => !kept.labels.iter().any(is_pod),
        Some(LabelModifier::Exclude(dropped)) => dropped.labels.iter().any(is_pod),
        None => true,
    }
}

/// How surely a selector counts the pods of `workload`. `None` means that it names another.
fn ownership(selector: &VectorSelector, workload: &str) -> Option<FromPods> {
    let matchers = selector.matchers.matchers.iter().filter(|it| labels::is_positive(it));
    if exporter::of_selector(selector, workload).is_some() {
        return Some(FromPods::Surely);
    }
    if matchers.clone().any(|it| it.name == "pod" && !it.is_match(&format!("{workload}-0"))) {
        return None;
    }
    // A job such as `kubernetes-pods` or `kube-state-metrics` scrapes every workload.
    let names = matchers.filter(|it| {
        (exporter::NAMING.contains(&&*it.name) || OWNERS.contains(&&*it.name))
            && !it.value.starts_with("kube")
    });
    let names = Vec::from_iter(names);
    let is_own = |name: String| name.trim_start_matches("keda-hpa-") == workload;
    if names.iter().filter_map(|it| labels::only_value(it)).any(is_own) {
        return Some(FromPods::Surely);
    }
    let may_be_own = names.iter().any(|it| it.value.contains(workload) || it.is_match(workload));
    (names.is_empty() || may_be_own).then_some(FromPods::Likely)
}

#[cfg(test)]
mod tests {
    use super::FromPods::{Likely, Surely};
    use super::*;

    #[test]
    fn a_total_over_a_count_of_the_workloads_pods_is_a_mean() {
        for (query, expected) in [
            ("sum(web_pending) / count(web_build_info)", Some(Surely)),
            (
                "(sum(a) / scalar(kube_deployment_status_replicas{deployment='web'})) * 60",
                Some(Surely),
            ),
            ("sum(a) / clamp_min(sum(up{job='web'}), 1) or vector(0)", Some(Surely)),
            ("sum(a) / count(count by (pod) (a{pod=~'web-.*'}))", Some(Surely)),
            ("ceil(sum(a) / count(up{job='web'}))", Some(Surely)),
            ("60 * round(sum(a) / count(up{job='web'}), 0.01)", Some(Surely)),
            ("sum(a) / count(up)", Some(Likely)),
            ("sum(a) / count(up{job='web-metrics'})", Some(Likely)),
            ("sum(q{queue='a'}) / count(q{queue='a'})", Some(Likely)),
            ("sum(a) / kube_deployment_spec_replicas{deployment='other'}", None),
            ("sum(rate(a[1m])) / count(up{job='gateway'})", None),
            ("sum(a) / count(up{pod=~'gateway-.*'})", None),
            ("sum(rate(a[1m])) / count(count by (tenant) (a))", None),
            ("sum(a) / kube_horizontalpodautoscaler_spec_max_replicas", None),
            ("sum(a) / count(kafka_topic_partitions)", None),
            ("sum(a) / count(up) * count(up)", None),
            ("count(a > 5) / count(a)", None),
            ("sum(a) / 1024", None),
        ] {
            assert_eq!(Query::parse(query).unwrap().mean_per_pod(Some("web")), expected, "{query}");
        }
    }
}
