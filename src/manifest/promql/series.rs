//! Whether a query gives one series. KEDA fails on a reply that has more.

use promql_parser::label::{MatchOp, Matcher};
use promql_parser::parser::token::{T_COUNT_VALUES, T_LOR};
use promql_parser::parser::value::ValueType;
use promql_parser::parser::{AggregateExpr, BinaryExpr, Expr, LabelModifier, VectorSelector};

use super::labels::{self, fixes};
use super::{Query, children, default, exporter, nodes, number, selectors, without_parentheses};
use crate::diagnostic::{Warning, WarningKind, abridged};
use crate::document::Field;

/// The labels that tell the pods or the requests of one workload apart.
const SPLITTING: [&str; 9] =
    ["pod", "instance", "le", "code", "status", "status_code", "method", "path", "route"];
/// The labels that one workload's series usually share, besides those that name it.
const SHARED: [&str; 5] = ["namespace", "cluster", "env", "environment", "exported_namespace"];
/// The labels that pick one series of an exporter, such as one queue of a broker.
const PICKING: [&str; 4] = ["pod", "instance", "queue", "queue_name"];

/// Why a query can give several series.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Several {
    /// No aggregation joins the series of this metric.
    Unaggregated(String),
    /// An aggregation keeps this label, and the query does not fix its value.
    By { label: String, is_likely: bool },
    /// An aggregation such as `topk` picks several.
    Picked(String),
    /// The left side of an `or vector(N)` has labels, so the default is given beside it.
    BesideDefault,
}

impl Several {
    /// Whether the query itself shows it, and not only a guess at the labels of its series.
    fn is_plain(&self) -> bool {
        !matches!(self, Self::Unaggregated(_) | Self::By { is_likely: false, .. })
    }
}

impl Query<'_> {
    pub(super) fn several_series(&self) -> Option<Several> {
        several(&self.tree)
    }

    /// The warning for a query that gives several series, or the note for one that may.
    pub(crate) fn warn_of_several_series(&self, field: &Field, label: &str) -> Option<Warning> {
        let several = self.several_series()?;
        let gives = match &several {
            Several::Unaggregated(metric) => format!(
                "has no aggregation, and `{}` may have a series for each pod, status or partition",
                abridged(metric)
            ),
            Several::By { label, .. } => format!("gives a series for each `{}`", abridged(label)),
            Several::Picked(aggregation) => format!("lets `{aggregation}` give several series"),
            Several::BesideDefault => {
                "gives its `vector(…)` beside the data and not in its place, since only the data has labels".to_owned()
            }
        };
        let message = format!(
            "The query of `{label}` {gives}. KEDA fails on a reply with more than one series."
        );
        let warning = field.warning(WarningKind::SeveralSeries, message, self.join_series(field));
        Some(warning.note_if(!several.is_plain()))
    }
}

fn several(expr: &Expr) -> Option<Several> {
    match expr {
        _ if expr.value_type() == ValueType::Scalar => None,
        Expr::VectorSelector(selector) => unaggregated(selector),
        Expr::MatrixSelector(matrix) => unaggregated(&matrix.vs),
        Expr::Aggregate(aggregate) => of_aggregation(aggregate, None),
        Expr::Binary(binary) => of_operator(binary),
        Expr::Call(call) if call.func.name.starts_with("absent") => None,
        Expr::Call(call)
            if matches!(call.func.name, "histogram_quantile" | "histogram_fraction") =>
        {
            match without_parentheses(call.args.args.last()?) {
                Expr::Aggregate(buckets) => of_aggregation(buckets, Some("le")),
                buckets => several(buckets).filter(|it| !it.is_plain()),
            }
        }
        _ => children(expr).into_iter().find_map(several),
    }
}

fn unaggregated(selector: &VectorSelector) -> Option<Several> {
    let name = selector.name.as_deref()?;
    // A recording rule is named `level:metric:operations`, and has mostly been aggregated. A name
    // of one word follows no convention, and so says nothing.
    let is_raw = name.matches(':').count() < 2 && name.contains(['_', ':']);
    let is_picked = match name.starts_with("kafka_") && !name.ends_with("_sum") {
        true => fixes(selector, "partition"),
        // A proxy splits its series by status, method and more, whichever service is selected.
        false if exporter::is_of_a_proxy(selector) => {
            fixes(selector, "instance") || fixes(selector, "pod")
        }
        false => {
            PICKING.iter().any(|label| fixes(selector, label))
                || exporter::is_of_another_system(selector)
                    && !selector.matchers.matchers.is_empty()
        }
    };
    (is_raw && !is_picked).then(|| Several::Unaggregated(name.to_owned()))
}

/// The reason why an aggregation can give several series. `consumed` is a label that the function
/// around the aggregation removes.
fn of_aggregation(aggregate: &AggregateExpr, consumed: Option<&str>) -> Option<Several> {
    let AggregateExpr { op, expr, param, modifier } = aggregate;
    let picks_several = match labels::picks(aggregate) {
        true => param.as_deref().and_then(number).is_some_and(|count| count >= 2.0),
        false => op.id() == T_COUNT_VALUES,
    };
    if picks_several && several(expr).is_some() {
        return Some(Several::Picked(op.to_string()));
    }
    let kept = match modifier.as_ref()? {
        LabelModifier::Include(kept) => &kept.labels,
        // Only the one who wrote it knows which labels are left.
        LabelModifier::Exclude(_) => return None,
    };
    let (selectors, mut open) = (selectors(expr), kept.clone());
    open.retain(|label| {
        Some(label.as_str()) != consumed && !selectors.iter().any(|it| fixes(it, label))
    });
    let matchers = selectors.iter().flat_map(|it| &it.matchers.matchers);
    let matchers = Vec::from_iter(matchers.filter(|it| labels::is_positive(it)));
    open.retain(|label| !is_decided_by(&matchers, label));
    let is_of_one_pod = selectors.iter().any(|it| fixes(it, "pod") || fixes(it, "instance"));
    let is_likely = |label: &str| {
        let lists_values = |it: &&Matcher| {
            it.name == label && matches!(it.op, MatchOp::Re(_)) && it.value.contains('|')
        };
        // Any other label that is selected may well decide this one too.
        let is_wide_open = matchers.is_empty() && !is_shared(label);
        matchers.iter().any(lists_values)
            || is_wide_open
            || SPLITTING.contains(&label) && !is_of_one_pod
    };
    let label = open.iter().find(|label| is_likely(label)).or(open.first())?;
    Some(Several::By { label: label.clone(), is_likely: is_likely(label) })
}

/// Whether the series that these select are those of one workload, and so share this label.
fn is_decided_by(matchers: &[&Matcher], label: &str) -> bool {
    let names_one = |it: &&Matcher| {
        (exporter::NAMING.contains(&&*it.name) || PICKING.contains(&&*it.name))
            && !it.value.contains('|')
    };
    match label {
        _ if matchers.iter().any(|it| it.name == label) => false,
        _ if SHARED.contains(&label) => !matchers.is_empty(),
        _ => exporter::NAMING.contains(&label) && matchers.iter().any(names_one),
    }
}

fn of_operator(binary: &BinaryExpr) -> Option<Several> {
    let BinaryExpr { op, lhs, rhs, .. } = binary;
    let is_scalar = |side: &Expr| side.value_type() == ValueType::Scalar;
    let is_default = op.id() == T_LOR && default::constant(rhs).is_some();
    match (several(lhs), several(rhs)) {
        _ if is_default && labels::matches_on_all(binary) && labels::has_some(lhs) => {
            Some(Several::BesideDefault)
        }
        (left, right) if op.id() == T_LOR || is_scalar(lhs) || is_scalar(rhs) => left.or(right),
        // A filter may leave just one.
        _ if op.is_set_operator() || op.is_comparison_operator() => None,
        (left, right) if labels::matches_on_all(binary) => right.and(left),
        (left, right) => {
            let (kept, other) = labels::sides_of_join(binary);
            after_join(if std::ptr::eq(kept, &**lhs) { left } else { right }?, other)
        }
    }
}

/// What is left of several series after a join, which drops those that `other` lacks.
fn after_join(several: Several, other: &Expr) -> Option<Several> {
    let Several::By { label, is_likely } = several else {
        return Some(several).filter(|it| !it.is_plain());
    };
    let (selectors, nodes) = (selectors(other), nodes(other));
    let may_leave_one = selectors.iter().any(|it| fixes(it, &label))
        || nodes.iter().any(|it| matches!(it, Expr::Aggregate(it) if labels::picks(it)));
    let is_narrowed = selectors.iter().any(|it| !it.matchers.matchers.is_empty());
    let is_likely = is_likely && (SPLITTING.contains(&&*label) || !is_narrowed);
    (!may_leave_one).then_some(Several::By { label, is_likely })
}

fn is_shared(label: &str) -> bool {
    SHARED.contains(&label) || exporter::NAMING.contains(&label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_series_are_plain_or_guessed_or_not_found() {
        let (plain, guessed) = (Some(true), Some(false));
        for (query, expected) in [
            ("sum by (tenant) (web_pending)", plain),
            ("sum(rate(a_total{app='web'}[1m])) by (pod) * 60", plain),
            ("histogram_quantile(0.9, sum by (le, route) (rate(a_bucket[1m])))", plain),
            ("topk(3, web_pending)", plain),
            ("rabbitmq_queue_messages{queue='a'} or vector(0)", plain),
            ("sum by (app) (a{app='web'}) or vector(0)", plain),
            ("sum by (service) (rate(x{service=~'web|api'}[1m]))", plain),
            ("sum by (code) (a{code=~'5..'})", plain),
            ("sum by (pod) (rate(a[1m])) * on (pod) group_left kube_pod_info", plain),
            ("kube_pod_info * on (pod) group_right sum by (pod) (a)", plain),
            ("topk(1, sum by (pod) (a)) or vector(0)", plain),
            ("sum by (model_name) (vllm:num_requests_waiting{job='web'})", guessed),
            ("sum by (ingress) (rate(x{namespace='shop', service='web'}[1m]))", guessed),
            ("sum by (app) (rate(x{namespace='shop'}[1m]))", guessed),
            ("rate(istio_requests_total{destination_workload='web'}[1m])", guessed),
            ("rate(nginx_ingress_controller_requests{ingress='web'}[1m])", guessed),
            ("kafka_consumergroup_lag{consumergroup='web', topic='t'}", guessed),
            ("kafka_consumergroup_lag_sum{consumergroup='web', topic='t'}", None),
            (r#"sum by (host) (rate(x{host=~"shop\\.example\\.com"}[1m]))"#, None),
            ("sum by (to) (x{to=~'web.default.svc.cluster.local'})", None),
            ("sum by (pod) (a) * on (pod) group_left kube_pod_info{pod='web-0'}", None),
            ("model_requests_waiting", guessed),
            ("rate(a_total{app='web'}[1m])", guessed),
            ("sum by (job) (a)", guessed),
            ("sum by (queue) (a{id='7'})", guessed),
            ("sum by (app) (a{app='web'}) or on() vector(0)", None),
            ("sum by (job) (a{app='web'})", None),
            ("max(sum by (pod) (a_total))", None),
            ("histogram_quantile(0.9, sum by (le) (rate(a_bucket[1m]))) or vector(0)", None),
            ("sum by (queue) (a{queue=~'mail'})", None),
            ("topk(1, web_pending)", None),
            ("scalar(web_pending)", None),
            ("rabbitmq_queue_messages{queue='a'}", None),
            ("job:requests:rate5m or vector(0)", None),
            ("sum(web_pending or vector(0))", None),
        ] {
            let several = Query::parse(query).unwrap().several_series();
            assert_eq!(several.as_ref().map(Several::is_plain), expected, "{query}: {several:?}");
        }
    }
}
