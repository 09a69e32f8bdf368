//! Whether a query gives one series. KEDA fails on a reply that has more.

use promql_parser::label::{MatchOp, Matcher};
use promql_parser::parser::token::{T_BOTTOMK, T_COUNT_VALUES, T_LOR, T_TOPK};
use promql_parser::parser::value::ValueType;
use promql_parser::parser::{AggregateExpr, BinaryExpr, Expr, LabelModifier, VectorSelector};

use super::{Query, children, exporter, number, selectors, without_parentheses};

/// The labels that tell the pods or the requests of one workload apart.
const SPLITTING: [&str; 9] =
    ["pod", "instance", "le", "code", "status", "status_code", "method", "path", "route"];
/// The labels that one workload's series usually share, besides those that name it.
const SHARED: [&str; 5] = ["namespace", "cluster", "env", "environment", "exported_namespace"];
/// The labels that pick one series of an exporter, such as one queue of a broker.
const PICKING: [&str; 4] = ["pod", "instance", "queue", "queue_name"];

/// Why a query can give several series.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Several {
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
    pub(crate) fn is_plain(&self) -> bool {
        !matches!(self, Self::Unaggregated(_) | Self::By { is_likely: false, .. })
    }
}

impl Query<'_> {
    pub(crate) fn several_series(&self) -> Option<Several> {
        several(&self.tree)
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
    let is_picked = PICKING.iter().any(|label| fixes(selector, label))
        || exporter::is_of_another_system(selector) && !selector.matchers.matchers.is_empty();
    (is_raw && !is_picked).then(|| Several::Unaggregated(name.to_owned()))
}

/// `consumed` is a label that the function around the aggregation removes.
fn of_aggregation(aggregate: &AggregateExpr, consumed: Option<&str>) -> Option<Several> {
    let AggregateExpr { op, expr, param, modifier } = aggregate;
    let picks_several = match op.id() {
        T_TOPK | T_BOTTOMK => param.as_deref().and_then(number).is_some_and(|count| count >= 2.0),
        other => other == T_COUNT_VALUES,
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
    // Any other label that is fixed may well decide this one too.
    let is_narrowed = selectors
        .iter()
        .flat_map(|it| &it.matchers.matchers)
        .any(|matcher| matcher.op == MatchOp::Equal && !is_shared(&matcher.name));
    let is_likely = |label: &str| SPLITTING.contains(&label) || !is_narrowed && !is_shared(label);
    let is_one_workload = selectors.iter().any(|it| !it.matchers.matchers.is_empty());
    open.retain(|label| !(is_one_workload && is_shared(label)));
    let label = open.iter().find(|label| is_likely(label)).or(open.first())?;
    let is_of_one_pod = selectors.iter().any(|it| fixes(it, "pod") || fixes(it, "instance"));
    Some(Several::By { label: label.clone(), is_likely: is_likely(label) && !is_of_one_pod })
}

fn of_operator(binary: &BinaryExpr) -> Option<Several> {
    let BinaryExpr { op, lhs, rhs, modifier } = binary;
    let matches_all_labels = modifier.as_ref().is_none_or(|it| it.matching.is_none());
    let is_scalar = |side: &Expr| side.value_type() == ValueType::Scalar;
    match (several(lhs), several(rhs)) {
        _ if op.id() == T_LOR && matches_all_labels && is_constant(rhs) && has_labels(lhs) => {
            Some(Several::BesideDefault)
        }
        (left, right) if op.id() == T_LOR || is_scalar(lhs) || is_scalar(rhs) => left.or(right),
        // A filter may leave just one.
        _ if op.is_set_operator() || op.is_comparison_operator() => None,
        (left, right) if matches_all_labels => right.and(left),
        (left, _) => left.filter(|it| !it.is_plain()),
    }
}

/// Whether each series of the result is sure to have a label besides its name.
fn has_labels(expr: &Expr) -> bool {
    // Whatever is scraped has a `job` and an `instance`, while a recording rule may have nothing.
    let is_labelled = |selector: &VectorSelector| {
        let needs_a_value = |it: &Matcher| it.name != "__name__" && !it.is_match("");
        selector.matchers.matchers.iter().any(needs_a_value)
            || selector
                .name
                .as_ref()
                .is_some_and(|name| name.ends_with("_total") && !name.contains(':'))
    };
    match without_parentheses(expr) {
        Expr::VectorSelector(selector) => is_labelled(selector),
        Expr::MatrixSelector(matrix) => is_labelled(&matrix.vs),
        Expr::Aggregate(AggregateExpr { modifier: Some(LabelModifier::Include(kept)), .. }) => {
            kept.labels.iter().any(|label| label != "le")
        }
        Expr::Aggregate(_) => false,
        Expr::Binary(binary) if binary.modifier.is_some() => false,
        other if other.value_type() == ValueType::Scalar => false,
        other => children(other).into_iter().any(has_labels),
    }
}

/// Whether the expression is `vector(N)`.
fn is_constant(expr: &Expr) -> bool {
    matches!(without_parentheses(expr), Expr::Call(call)
        if call.func.name == "vector" && number(&call.args.args[0]).is_some())
}

fn fixes(selector: &VectorSelector, label: &str) -> bool {
    let has_one_value = |matcher: &Matcher| match matcher.op {
        MatchOp::Re(_) => matcher.value.chars().all(|c| c.is_alphanumeric() || "-_/".contains(c)),
        _ => matcher.op == MatchOp::Equal,
    };
    selector.matchers.matchers.iter().any(|it| it.name == label && has_one_value(it))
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
