//! How a query looks back in time: its window, its offset, and what it makes of the scrapes there.

use std::time::Duration;

use promql_parser::parser::token::{T_COUNT, T_DIV, T_MUL};
use promql_parser::parser::{AtModifier, BinaryExpr, Call, Expr, Offset};

use super::default::{Answer, answer};
use super::{Query, children, is_filter, labels, nodes, number, selectors, without_parentheses};
use crate::base::Span;
use crate::model::over_time::{OverTime, Summary};
use crate::model::scrape::RangeFunction;

/// The step of a subquery that names none: Prometheus' default `evaluation_interval`.
const DEFAULT_STEP: Span = Span::from_seconds(60);
/// A time that no source can keep, and that is still safe to add up.
const LONGEST: Duration = Duration::from_secs(1 << 40);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Timing {
    /// The window of a `rate` or the like, and how it is read.
    pub(crate) window: Option<(Span, RangeFunction)>,
    /// The `max_over_time` or the like that is taken of the result.
    pub(crate) over_time: Option<OverTime>,
    pub(crate) offset: Span,
}

impl Timing {
    /// The range that must hold scrapes, and how many.
    pub(crate) fn needs(self) -> Option<(Span, i64)> {
        let of_scrapes = self.over_time.filter(|it| it.step.is_none()).map(|it| (it.range, 1));
        self.window.map(|(window, _)| (window, 2)).or(of_scrapes)
    }

    /// Whether it looks back so little that a run with no past can show it.
    pub(crate) fn is_recent(self) -> bool {
        self.offset <= Span::from_seconds(600) && self.reach() <= Span::from_seconds(3_600)
    }

    /// The age of the oldest scrape that counts.
    pub(crate) fn reach(self) -> Span {
        let window = self.window.map_or(Span::ZERO, |(window, _)| window);
        self.offset + window + self.over_time.map_or(Span::ZERO, |it| it.range)
    }
}

impl Query<'_> {
    /// The timing of the part that looks back furthest, and a clause for each way in which that
    /// only approximates the query.
    pub(crate) fn timing(&self) -> (Timing, Vec<String>) {
        let mut caveats = Vec::new();
        let parts = timings(&self.tree, &mut caveats);
        let mut slowest = parts.iter().copied().max_by_key(|part| part.reach()).unwrap_or_default();
        if parts.iter().any(|part| *part != slowest) {
            caveats
                .push("its parts look back differently, and all are taken for the slowest".into());
        }
        if let Some(subquery) = nodes(&self.tree).into_iter().find(|it| fills_empty_steps(it)) {
            // The default of the whole is then that of a step, in the units of the result.
            let has_every_series = selectors(subquery).len() == selectors(&self.tree).len();
            match (&mut slowest.over_time, self.default().filter(|_| has_every_series)) {
                (Some(over_time), default @ Some(_)) => over_time.default = default,
                _ => caveats.push("the default inside its subquery is left out".into()),
            }
        }
        caveats.dedup();
        (slowest, caveats)
    }

    /// The shortest range that can't hold the scrapes that it needs, and their number.
    pub(crate) fn too_short_for(&self, scrape_every: Span) -> Option<(Span, i64)> {
        // A condition does not set the pace, but it needs data too.
        let parts = conditions(&self.tree).into_iter().chain([&self.tree]);
        let needs = parts.flat_map(|it| timings(it, &mut Vec::new())).filter_map(Timing::needs);
        needs.filter(|(range, scrapes)| *range < scrape_every.times(*scrapes)).min()
    }
}

/// Whether it is a subquery whose steps may have a value though their series are missing.
fn fills_empty_steps(expr: &Expr) -> bool {
    matches!(expr, Expr::Subquery(_))
        && !selectors(expr).is_empty()
        && answer(expr) != Answer::Empty
}

/// The operands that only say whether another's value is given.
pub(super) fn conditions(tree: &Expr) -> Vec<&Expr> {
    nodes(tree).into_iter().filter_map(|it| Some(value_and_condition(it)?.1)).collect()
}

fn value_and_condition(expr: &Expr) -> Option<(&Expr, &Expr)> {
    let Expr::Binary(binary) = expr else { return None };
    // In `0 < a` and in `vector(1) and a`, only the right side changes with the load.
    let is_reversed = selectors(&binary.lhs).is_empty();
    let (left, right) = (&*binary.lhs, &*binary.rhs);
    is_filter(binary).then_some(if is_reversed { (right, left) } else { (left, right) })
}

/// The timing of each selector that has a part in an expression's value.
fn timings(expr: &Expr, caveats: &mut Vec<String>) -> Vec<Timing> {
    let (mut parts, offset, at) = match expr {
        Expr::VectorSelector(selector) => (vec![Timing::default()], &selector.offset, &selector.at),
        Expr::MatrixSelector(matrix) => (vec![Timing::default()], &matrix.vs.offset, &matrix.vs.at),
        Expr::Subquery(it) => (timings(&it.expr, caveats), &it.offset, &it.at),
        _ if let Some((value, _)) = value_and_condition(expr) => return timings(value, caveats),
        Expr::Binary(binary) => return of_operator(binary, caveats),
        _ => return of_operands(expr, caveats),
    };
    // KEDA asks for one instant, which is both `start()` and `end()`.
    if matches!(at, Some(AtModifier::At(_))) {
        caveats.push("its `@` is left out".into());
    }
    match offset {
        Some(Offset::Pos(offset)) => parts.iter_mut().for_each(|it| it.offset += span(*offset)),
        Some(Offset::Neg(_)) => caveats.push("its negative offset is left out".into()),
        None => {}
    }
    parts
}

fn of_operands(expr: &Expr, caveats: &mut Vec<String>) -> Vec<Timing> {
    let operands = children(expr).into_iter();
    let mut parts = Vec::from_iter(operands.flat_map(|operand| timings(operand, caveats)));
    if let Expr::Call(call) = expr {
        parts.iter_mut().for_each(|part| apply(call, part, caveats));
    }
    parts
}

/// The timings of an operator's two sides. A divisor, a limit or a steady factor does not set the
/// pace, unless it has a range of its own.
fn of_operator(binary: &BinaryExpr, caveats: &mut Vec<String>) -> Vec<Timing> {
    let (left, right) = (timings(&binary.lhs, caveats), timings(&binary.rhs, caveats));
    let is_instant = |parts: &[Timing]| parts.iter().all(|part| *part == Timing::default());
    let is_steady_factor = |side: &Expr| {
        let is_looked_up =
            labels::is_grouped(binary) && std::ptr::eq(side, labels::sides_of_join(binary).1);
        binary.op.id() == T_MUL && (is_looked_up || is_steady(side))
    };
    let is_measure = binary.op.id() == T_DIV || binary.op.is_comparison_operator();
    match (is_instant(&left), is_instant(&right)) {
        (false, true) if is_measure || is_steady_factor(&binary.rhs) => left,
        (true, false) if is_steady_factor(&binary.lhs) => right,
        _ => [left, right].concat(),
    }
}

/// Whether it counts series or describes the cluster, and so does not follow the load.
fn is_steady(expr: &Expr) -> bool {
    match expr {
        Expr::Aggregate(aggregate) if aggregate.op.id() == T_COUNT => true,
        Expr::VectorSelector(selector) => {
            selector.name.as_ref().is_some_and(|name| name.starts_with("kube_") || name == "up")
        }
        _ => children(expr).into_iter().all(is_steady),
    }
}

/// Adds a function's range, if it takes one, to the timing of what it is applied to.
fn apply(call: &Call, timing: &mut Timing, caveats: &mut Vec<String>) {
    let (name, arguments) = (call.func.name, &call.args.args);
    let range = arguments.iter().find_map(|argument| match without_parentheses(argument) {
        Expr::MatrixSelector(matrix) => Some((span(matrix.range), None)),
        Expr::Subquery(it) => Some((span(it.range), Some(it.step.map_or(DEFAULT_STEP, span)))),
        _ => None,
    });
    let Some((range, step)) = range else { return };
    let summary = match (name, number(&arguments[0])) {
        ("avg_over_time" | "sum_over_time", _) => Some(Summary::Mean),
        ("max_over_time", _) => Some(Summary::Quantile(1.0)),
        ("min_over_time", _) => Some(Summary::Quantile(0.0)),
        ("quantile_over_time", Some(share @ 0.0..=1.0)) => Some(Summary::Quantile(share)),
        ("last_over_time", _) => Some(Summary::Last),
        _ => None,
    };
    if summary.is_none() && !matches!(name, "rate" | "irate" | "increase") {
        caveats.push(format!("its `{name}` is taken for a mean over its range"));
    }
    let is_of_two_scrapes =
        matches!(name, "rate" | "increase" | "delta" | "deriv" | "predict_linear");
    match (name, timing.window) {
        ("irate" | "idelta", None) => timing.window = Some((range, RangeFunction::InstantRate)),
        (_, None) if is_of_two_scrapes => timing.window = Some((range, RangeFunction::Rate)),
        _ => {
            let summary = summary.unwrap_or(Summary::Mean);
            let outer = OverTime { summary, range, step, default: None };
            if timing.over_time.replace(outer).is_some() {
                caveats.push("of its functions over time, only the outermost counts".into());
            }
        }
    }
}

/// A duration on the simulator's clock, on which none is 0.
fn span(duration: Duration) -> Span {
    Span::from_millis(duration.min(LONGEST).as_millis().max(1) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(query: &str) -> String {
        let (Timing { window, over_time, offset }, caveats) = Query::parse(query).unwrap().timing();
        let words = [
            window.map(|(window, function)| format!("{function:?} {window}")),
            over_time.map(|it| format!("{:?} {}", it.summary, it.range)),
            over_time.and_then(|it| Some(format!("every {}", it.step?))),
            over_time.and_then(|it| Some(format!("or {}", it.default?))),
            (offset > Span::ZERO).then(|| format!("offset {offset}")),
            (!caveats.is_empty()).then(|| "roughly".to_owned()),
        ];
        Vec::from_iter(words.into_iter().flatten()).join(", ")
    }

    #[test]
    fn a_query_gives_its_window_its_summary_and_its_offset() {
        for (query, expected) in [
            ("sum(a)", ""),
            ("sum(a offset 2m) or vector(0)", "offset 2m"),
            ("sum(increase(a[300])) / count(up)", "Rate 5m"),
            ("histogram_quantile(0.9, sum by (le) (irate(a[2m])))", "InstantRate 2m"),
            ("avg_over_time(a[10m] offset 30s)", "Mean 10m, offset 30s"),
            ("max_over_time(sum(rate(a[5m]))[15m:])", "Rate 5m, Quantile(1.0) 15m, every 1m"),
            (
                "min_over_time((a offset 1m)[5m:30s] offset 1m)",
                "Quantile(0.0) 5m, every 30s, offset 2m",
            ),
            ("sum(depth) and on() (sum(rate(acks[30m])) > 0)", ""),
            ("sum(rate(a[1m])) unless sum(rate(b[30m]))", "Rate 1m"),
            ("sum(depth) > sum(rate(acks[5m]))", ""),
            ("0 < sum(rate(a[1m]))", "Rate 1m"),
            ("count(up) * avg(rate(a[1m]))", "Rate 1m"),
            ("sum(rate(a[1m]) * on (pod) group_left info)", "Rate 1m"),
            ("sum(depth) / sum(rate(acked[5m]))", "Rate 5m, roughly"),
            ("sum(depth) * avg(rate(cost[5m]))", "Rate 5m, roughly"),
            ("avg_over_time((sum(a) or vector(2))[10m:1m]) * 3", "Mean 10m, every 1m, or 6"),
            (
                "avg_over_time((sum(a) or vector(0))[10m:1m]) / sum(b)",
                "Mean 10m, every 1m, roughly",
            ),
            ("rate(a[1m]) / rate(b[5m])", "Rate 5m, roughly"),
            ("sum(a) + sum(rate(b[1m]))", "Rate 1m, roughly"),
            ("predict_linear(a[10m], 60)", "Rate 10m, roughly"),
            ("a offset -1m", "roughly"),
        ] {
            assert_eq!(described(query), expected, "{query}");
        }
    }
}
