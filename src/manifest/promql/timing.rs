//! How a query looks back in time: its window, its offset, and what it makes of the scrapes there.

use std::time::Duration;

use promql_parser::parser::token::{T_ADD, T_LOR, T_SUB};
use promql_parser::parser::{AtModifier, Call, Expr, Offset};

use super::{Query, children, number, without_parentheses};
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
        let slowest = parts.iter().copied().max_by_key(|part| part.reach()).unwrap_or_default();
        if parts.iter().any(|part| *part != slowest) {
            caveats
                .push("its parts look back differently, and all are taken for the slowest".into());
        }
        caveats.dedup();
        (slowest, caveats)
    }

    /// The shortest range that can't hold the scrapes that it needs, and their number.
    pub(crate) fn too_short_for(&self, scrape_every: Span) -> Option<(Span, i64)> {
        let needs = timings(&self.tree, &mut Vec::new()).into_iter().filter_map(Timing::needs);
        needs.filter(|(range, scrapes)| *range < scrape_every.times(*scrapes)).min()
    }
}

/// The timing of each selector in an expression.
fn timings(expr: &Expr, caveats: &mut Vec<String>) -> Vec<Timing> {
    let (mut parts, offset, at) = match expr {
        Expr::VectorSelector(selector) => (vec![Timing::default()], &selector.offset, &selector.at),
        Expr::MatrixSelector(matrix) => (vec![Timing::default()], &matrix.vs.offset, &matrix.vs.at),
        Expr::Subquery(it) => (timings(&it.expr, caveats), &it.offset, &it.at),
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
    let is_instant = |part: &Timing| *part == Timing::default();
    match expr {
        Expr::Call(call) => parts.iter_mut().for_each(|part| apply(call, part, caveats)),
        // A factor or a condition, such as the number of pods, does not set the pace.
        Expr::Binary(binary)
            if ![T_ADD, T_SUB, T_LOR].contains(&binary.op.id())
                && !parts.iter().all(is_instant) =>
        {
            parts.retain(|part| !is_instant(part));
        }
        _ => {}
    }
    parts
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
            let outer = OverTime { summary: summary.unwrap_or(Summary::Mean), range, step };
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
            ("rate(a[1m]) / rate(b[5m])", "Rate 5m, roughly"),
            ("sum(a) + sum(rate(b[1m]))", "Rate 1m, roughly"),
            ("predict_linear(a[10m], 60)", "Rate 10m, roughly"),
            ("a offset -1m", "roughly"),
        ] {
            assert_eq!(described(query), expected, "{query}");
        }
    }
}
