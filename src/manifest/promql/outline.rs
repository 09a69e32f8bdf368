//! A query with a part of it left out: its names, for a copy, or its timing, for a comparison.

use promql_parser::parser::{Expr, VectorSelector};

use super::series::Several;
use super::{Query, children, parse, timing};

/// The stand-in for a value that a copy must have, and that no simulation looks at.
pub(crate) const WITHHELD: &str = "withheld";
/// The stand-in for each selector in a copy's query.
const WITHHELD_METRIC: &str = "withheld_metric";
/// The functions whose value is in proportion to their range.
const TOTALS: [&str; 5] = ["increase", "delta", "changes", "sum_over_time", "count_over_time"];

impl Query<'_> {
    /// The query without its selectors and strings, which a simulation reads just the same.
    pub(crate) fn anonymous(&self) -> String {
        rewritten(&self.tree, &anonymize).to_string()
    }
}

/// Whether a source with `window: query` shows all that differs between two queries.
pub(crate) fn differ_only_in_timing(before: &str, after: &str) -> bool {
    let has_copy = [before, after].iter().any(|text| text.contains(WITHHELD_METRIC));
    let (Some(before), Some(after)) = (Query::parse(before.trim()), Query::parse(after.trim()))
    else {
        return false;
    };
    let rest = |written: &Query| {
        let bare = written.default().and(written.without_default());
        let bare = bare.as_deref().and_then(parse);
        let tree = bare.as_ref().unwrap_or(&written.tree);
        let tree = if has_copy { rewritten(tree, &anonymize) } else { tree.clone() };
        // No source follows the timing of a condition, so that must stay as it is.
        let conditions = timing::conditions(&tree).into_iter();
        let conditions = Vec::from_iter(conditions.map(|it| rewritten(it, &remove_parentheses)));
        let is_exact = written.timing().1.is_empty();
        is_exact.then(|| (rewritten(&tree, &remove_timing), conditions))
    };
    // KEDA fails on a default beside the data, and no source does. A copy has no labels to show
    // whether its own default was one.
    let is_beside = |query: &Query| query.several_series() == Some(Several::BesideDefault);
    let was_beside = is_beside(&before) || has_copy && before.default().is_some();
    (was_beside || !is_beside(&after)) && rest(&before).is_some_and(|it| rest(&after) == Some(it))
}

/// The tree after `edit` has been applied to each of its nodes, from the leaves up.
pub(super) fn rewritten(tree: &Expr, edit: &impl Fn(&mut Expr)) -> Expr {
    fn visit(expr: &mut Expr, edit: &impl Fn(&mut Expr)) {
        let operands = match expr {
            Expr::Aggregate(it) => it.param.iter_mut().chain([&mut it.expr]).collect(),
            Expr::Binary(binary) => vec![&mut binary.lhs, &mut binary.rhs],
            Expr::Call(call) => call.args.args.iter_mut().collect(),
            Expr::Paren(paren) => vec![&mut paren.expr],
            Expr::Subquery(subquery) => vec![&mut subquery.expr],
            Expr::Unary(unary) => vec![&mut unary.expr],
            _ => Vec::new(),
        };
        operands.into_iter().for_each(|operand| visit(operand, edit));
        edit(expr);
    }
    let mut tree = tree.clone();
    visit(&mut tree, edit);
    tree
}

fn anonymize(expr: &mut Expr) {
    let selector = match expr {
        Expr::VectorSelector(selector) => selector,
        Expr::MatrixSelector(matrix) => &mut matrix.vs,
        Expr::StringLiteral(string) => return string.val = WITHHELD.to_owned(),
        _ => return,
    };
    let (offset, at) = (selector.offset.take(), selector.at.take());
    *selector = VectorSelector { offset, at, ..VectorSelector::from(WITHHELD_METRIC) };
}

fn remove_parentheses(expr: &mut Expr) {
    if let Expr::Paren(paren) = expr {
        *expr = (*paren.expr).clone();
    }
}

/// Removes parentheses and offsets, and each range that does not scale the value. That of
/// `increase` does, and no source follows that.
fn remove_timing(expr: &mut Expr) {
    match expr {
        Expr::Paren(_) => remove_parentheses(expr),
        Expr::VectorSelector(selector) => selector.offset = None,
        Expr::MatrixSelector(matrix) => matrix.vs.offset = None,
        Expr::Subquery(subquery) => subquery.offset = None,
        Expr::Call(call) if !TOTALS.contains(&call.func.name) => {
            for argument in &mut call.args.args {
                match argument.as_mut() {
                    Expr::MatrixSelector(matrix) => matrix.range = Default::default(),
                    Expr::Subquery(it) => (it.range, it.step) = Default::default(),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// Whether a longer range gives a larger value.
pub(super) fn grows_with_window(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(call) if TOTALS.contains(&call.func.name))
        || children(expr).into_iter().any(grows_with_window)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_window_an_offset_or_a_default_is_timing() {
        for (before, after, expected) in [
            ("sum(rate(a{b='c'}[1m]))", "sum( rate(a{b=\"c\"}[5m] offset 1m) )", true),
            ("sum(a)", "(sum(a)) or on() vector(3)", true),
            ("max(a or vector(0)) * 2", "max(a) * 2", true),
            ("max_over_time(rate(a[1m])[5m:])", "max_over_time(rate(a[2m])[15m:30s])", true),
            ("increase(a[1m])", "increase(a[1m] offset 1m)", true),
            ("rate(withheld_metric[1m])", "rate(a{b='c'}[5m])", true),
            ("a{queue='a'}", "a{queue='a'} or on() vector(800)", true),
            ("rate(a[1m]) > 0 or vector(0)", "rate(a[5m]) > 0 or vector(0)", true),
            ("a{queue='a'}", "a{queue='a'} or vector(800)", false),
            ("sum(a) or vector(0) * 60", "sum(a) * 60", false),
            ("sum(a) > 0 or vector(0)", "sum(a) > 0", false),
            ("a and rate(b[30m]) > 0", "a and rate(b[1m]) > 0", false),
            ("increase(a[1m])", "increase(a[5m])", false),
            ("rate(a{b='c'}[1m])", "rate(a{b='d'}[5m])", false),
            ("sum(rate(a[1m]))", "max(rate(a[1m]))", false),
            ("rate(a[1m]) * 60", "rate(a[5m]) * 300", false),
            ("rate(a[1m]) / rate(b[5m])", "rate(a[2m]) / rate(b[5m])", false),
            ("(sum(a) or vector(0)) + sum(b)", "sum(a) + sum(b)", false),
            ("rate(a[1m]", "rate(a[5m]", false),
        ] {
            assert_eq!(differ_only_in_timing(before, after), expected, "{before} and {after}");
        }
    }

    #[test]
    fn a_copy_keeps_the_timing_and_no_name() {
        let text = r#"max_over_time(label_replace(rate(a{b="c"}[5m] offset 1m), "d", "e", "f", "g")[15m:]) or vector(2)"#;
        let query = Query::parse(text).unwrap();
        let anonymous = query.anonymous();
        let expected = r#"max_over_time(label_replace(rate(withheld_metric[5m] offset 1m), "withheld", "withheld", "withheld", "withheld")[15m:]) or vector(2)"#;
        assert_eq!(anonymous, expected);
        let copy = Query::parse(&anonymous).unwrap();
        assert_eq!((copy.timing(), copy.default()), (query.timing(), Some(2.0)));
    }
}
