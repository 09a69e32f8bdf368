//! What a query is made of, so that the series beneath it can be fetched without its window.

use promql_parser::parser::token::{
    T_ADD, T_AVG, T_DIV, T_LOR, T_MAX, T_MIN, T_MUL, T_SUM, TokenId,
};
use promql_parser::parser::{AggregateExpr, BinaryExpr, Call, Expr};

use crate::manifest::promql::{self, Timing};
use crate::telemetry::prometheus::Selector;

pub(super) struct Query {
    pub(super) text: String,
    pub(super) shape: Shape,
    /// The first series that it reads, if it can be parsed.
    pub(super) first: Option<Selector>,
    /// How far it looks back, if it can be parsed.
    pub(super) timing: Option<Timing>,
    /// A gauge's query without its window and offset, if it has any.
    bare: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Shape {
    Rate(Rate),
    /// A quantile of a histogram, or else its mean. The selector is that of its buckets.
    Latency(Selector, Option<f64>),
    /// The values of series as they are, or their sum.
    Gauge,
    Other,
}

/// The summed rate of some counters, times a number.
#[derive(Debug, PartialEq)]
pub(super) struct Rate {
    pub(super) counters: Vec<Selector>,
    /// What the query multiplies by.
    pub(super) multiplier: f64,
    /// The seconds that it counts over: the window of an `increase`, and otherwise 1.
    pub(super) seconds: f64,
    pub(super) spread: Spread,
}

/// How a rate is spread over the counters' series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Spread {
    /// Nothing has combined the series yet.
    Apart,
    Summed,
    /// It is their mean, or the highest or lowest of them.
    Averaged,
    /// Their sum is divided by a number of pods.
    Divided,
}

impl Query {
    pub(super) fn read(text: &str) -> Self {
        let parsed = promql::Query::parse(text);
        let (tree, timing) =
            (parsed.as_ref().map(promql::Query::tree), parsed.as_ref().map(|it| it.timing().0));
        let gauge = tree.and_then(gauge);
        let other = || if gauge.is_some() { Shape::Gauge } else { Shape::Other };
        Self {
            text: text.to_owned(),
            shape: tree
                .and_then(|it| latency(it).or_else(|| rate(it).map(Shape::Rate)))
                .unwrap_or_else(other),
            first: tree.and_then(leading_selector),
            bare: gauge.filter(|_| timing != Some(Timing::default())),
            timing,
        }
    }

    /// The query for a gauge's value at each instant, to which a source can apply the window anew.
    pub(super) fn instantaneous(&self) -> &str {
        self.bare.as_deref().unwrap_or(&self.text)
    }

    /// Whether a run can apply it. One that looks far back needs a past that the run does not have.
    pub(super) fn can_be_followed(&self) -> bool {
        self.timing.is_some_and(Timing::is_recent)
    }
}

/// What is left of an expression without the parts that keep its level: brackets, a default for
/// no data, rounding, and smoothing over a subquery.
fn unwrapped(expr: &Expr) -> &Expr {
    const KEEP_THE_LEVEL: [&str; 10] = [
        "abs",
        "avg_over_time",
        "ceil",
        "floor",
        "last_over_time",
        "max_over_time",
        "min_over_time",
        "round",
        "scalar",
        "vector",
    ];
    match expr {
        Expr::Paren(inner) => unwrapped(&inner.expr),
        Expr::Subquery(inner) => unwrapped(&inner.expr),
        Expr::Binary(BinaryExpr { op, lhs, rhs, .. })
            if op.id() == T_LOR && number(rhs).is_some() =>
        {
            unwrapped(lhs)
        }
        Expr::Call(Call { func, args }) if KEEP_THE_LEVEL.contains(&func.name) => {
            unwrapped(&args.args[0])
        }
        Expr::Call(Call { func, args })
            if func.name == "clamp_min"
                && number(&args.args[1]).is_some_and(|floor| floor <= 0.0) =>
        {
            unwrapped(&args.args[0])
        }
        _ => expr,
    }
}

fn number(expr: &Expr) -> Option<f64> {
    if let Expr::NumberLiteral(literal) = unwrapped(expr) { Some(literal.val) } else { None }
}

fn rate(expr: &Expr) -> Option<Rate> {
    let times = |rate: Rate, factor: f64| {
        Some(Rate { multiplier: rate.multiplier * factor, ..rate })
            .filter(|it| (1e-9..1e9).contains(&it.multiplier))
    };
    match unwrapped(expr) {
        Expr::Call(Call { func, args }) if ["rate", "irate", "increase"].contains(&func.name) => {
            let Expr::MatrixSelector(series) = &*args.args[0] else { return None };
            let seconds = if func.name == "increase" { series.range.as_secs_f64() } else { 1.0 };
            Some(Rate {
                counters: vec![Selector::of(&series.vs)?],
                multiplier: 1.0,
                seconds,
                spread: Spread::Apart,
            })
        }
        Expr::Aggregate(AggregateExpr { op, expr, modifier, .. }) => {
            let inner = rate(expr)?;
            let spread = match (op.id(), inner.spread) {
                // A sum for each pod may be averaged next.
                (T_SUM, Spread::Apart) if modifier.is_some() => Spread::Apart,
                (T_SUM, Spread::Apart) => Spread::Summed,
                (T_AVG | T_MAX | T_MIN, Spread::Apart) => Spread::Averaged,
                (T_SUM | T_AVG | T_MAX | T_MIN, spread) => spread,
                _ => return None,
            };
            Some(Rate { spread, ..inner })
        }
        Expr::Binary(BinaryExpr { op, lhs, rhs, .. }) => {
            match (op.id(), number(lhs), number(rhs)) {
                (T_MUL, Some(factor), None) => times(rate(rhs)?, factor),
                (T_MUL, None, Some(factor)) => times(rate(lhs)?, factor),
                (T_DIV, None, Some(divisor)) => times(rate(lhs)?, 1.0 / divisor),
                (T_DIV, None, None) if may_count_pods(rhs) => {
                    Some(Rate { spread: Spread::Divided, ..rate(lhs)? })
                }
                (T_ADD, None, None) => {
                    let (mut left, right) = (rate(lhs)?, rate(rhs)?);
                    left.counters.extend(right.counters);
                    ((left.multiplier, left.seconds, left.spread)
                        == (right.multiplier, right.seconds, right.spread))
                        .then_some(left)
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// Whether a divisor could be a number of pods. This is looser than the test behind `mean_per_pod`,
/// which has to be sure enough to warn.
fn may_count_pods(expr: &Expr) -> bool {
    let names_pods = |it: Selector| {
        it.name() == "up" || it.name().contains("replicas") || it.name().starts_with("kube_pod_")
    };
    matches!(unwrapped(expr), Expr::Aggregate(it) if it.op.to_string() == "count")
        || leading_selector(expr).is_some_and(names_pods)
}

fn latency(expr: &Expr) -> Option<Shape> {
    let only = |expr: &Expr, suffix: &str| {
        let Rate { counters, multiplier: 1.0, .. } = rate(expr)? else { return None };
        let [only] = &counters[..] else { return None };
        Some(only.renamed(&format!("{}_bucket", only.name().strip_suffix(suffix)?)))
    };
    match unwrapped(expr) {
        Expr::Aggregate(AggregateExpr { op, expr, .. })
            if [T_AVG, T_MAX, T_SUM].contains(&op.id()) =>
        {
            latency(expr)
        }
        Expr::Call(Call { func, args }) if func.name == "histogram_quantile" => {
            let share = number(&args.args[0]).filter(|share| (0.0..=1.0).contains(share))?;
            Some(Shape::Latency(only(&args.args[1], "_bucket")?, Some(share)))
        }
        Expr::Binary(BinaryExpr { op, lhs, rhs, .. }) if op.id() == T_DIV => {
            let buckets = only(lhs, "_sum")?;
            (only(rhs, "_count")? == buckets).then_some(Shape::Latency(buckets, None))
        }
        _ => None,
    }
}

/// The sum or the like of some series as they are at an instant, if that is what `expr` smooths.
fn gauge(expr: &Expr) -> Option<String> {
    match unwrapped(expr) {
        Expr::VectorSelector(_) | Expr::MatrixSelector(_) => {
            Some(leading_selector(expr)?.to_string())
        }
        Expr::Aggregate(AggregateExpr { op, expr, modifier: None, .. }) if is_level(op.id()) => {
            Some(format!("{op}({})", gauge(expr)?))
        }
        Expr::Aggregate(AggregateExpr { op, expr, modifier: Some(labels), .. })
            if is_level(op.id()) =>
        {
            let clause = if labels.is_include() { "by" } else { "without" };
            Some(format!("{op} {clause} ({}) ({})", labels.labels(), gauge(expr)?))
        }
        Expr::Binary(BinaryExpr { op, lhs, rhs, .. }) if op.id() == T_ADD => {
            Some(format!("{} + {}", gauge(lhs)?, gauge(rhs)?))
        }
        _ => None,
    }
}

/// Whether an aggregation gives a value in the unit of its series.
fn is_level(aggregation: TokenId) -> bool {
    [T_AVG, T_MAX, T_MIN, T_SUM].contains(&aggregation)
}

/// The first series that has a part in an expression's value.
fn leading_selector(expr: &Expr) -> Option<Selector> {
    match unwrapped(expr) {
        Expr::VectorSelector(series) => Selector::of(series),
        Expr::MatrixSelector(series) => Selector::of(&series.vs),
        Expr::Aggregate(inner) => leading_selector(&inner.expr),
        Expr::Unary(inner) => leading_selector(&inner.expr),
        Expr::Binary(both) => leading_selector(&both.lhs).or_else(|| leading_selector(&both.rhs)),
        Expr::Call(call) => call.args.args.iter().find_map(|argument| leading_selector(argument)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Spread::{Apart, Averaged, Divided, Summed};
    use super::*;

    #[test]
    fn the_counters_are_found_beneath_a_rate() {
        for (query, counters, factor, spread) in [
            ("sum(rate(hits{a=\"b\"}[1m] offset 5m))", "hits{a=\"b\"}", 1.0, Summed),
            ("sum(irate(hits[1m])) or on() vector(0)", "hits", 1.0, Summed),
            ("round(60 * sum by (app) (rate(hits[2m])), 0.1)", "hits", 60.0, Apart),
            ("sum(increase({__name__=\"hits\"}[2m])) / 4", "hits", 30.0, Summed),
            ("max_over_time(sum(rate(hits[5m]))[15m:])", "hits", 1.0, Summed),
            ("sum(rate(a[1m])) + sum(rate(b[1m]))", "a b", 1.0, Summed),
            ("avg(sum by (pod) (rate(hits[1m])))", "hits", 1.0, Averaged),
            ("sum(rate(hits[1m])) / count(up{job=\"web\"})", "hits", 1.0, Divided),
        ] {
            let Shape::Rate(rate) = Query::read(query).shape else { panic!("{query}") };
            let found = Vec::from_iter(rate.counters.iter().map(Selector::to_string)).join(" ");
            assert_eq!(
                (&*found, rate.multiplier * rate.seconds, rate.spread),
                (counters, factor, spread),
                "{query}"
            );
        }
    }

    #[test]
    fn a_gauge_is_fetched_without_its_window() {
        for (query, bare) in [
            (
                "max(sum by (queue) (avg_over_time(depth{a=\"b\"}[5m] offset 1m)))",
                "max(sum by (queue) (depth{a=\"b\"}))",
            ),
            ("sum(depth) or vector(0)", "sum(depth) or vector(0)"),
        ] {
            assert_eq!(Query::read(query).instantaneous(), bare);
        }
    }

    #[test]
    fn other_shapes_are_not_taken_for_a_rate_of_work() {
        let latency = |share| Shape::Latency(Selector::named("wait_bucket"), share);
        for (query, shape) in [
            ("histogram_quantile(0.9, sum by (le) (rate(wait_bucket[1m])))", latency(Some(0.9))),
            ("sum(rate(wait_sum[1m])) / sum(rate(wait_count[1m]))", latency(None)),
            ("sum(ready) + sum(max_over_time(unacked[1m])) or vector(0)", Shape::Gauge),
            ("sum(rate(errors[1m])) / sum(rate(hits[1m]))", Shape::Other),
            ("sum(rate(a[1m])) + 2 * sum(rate(b[1m]))", Shape::Other),
            ("sum(rate(hits[1m])) / 0", Shape::Other),
            ("count(rate(hits[1m]))", Shape::Other),
            ("sum(depth) / 10", Shape::Other),
            ("clamp_min(sum(rate(hits[1m])), 300)", Shape::Other),
            ("sum(rate(", Shape::Other),
        ] {
            assert_eq!(Query::read(query).shape, shape, "{query}");
        }
    }
}
