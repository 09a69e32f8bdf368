//! What a PromQL query gives away without being run.

mod default;
mod exporter;
mod fixes;
mod labels;
mod levels;
mod mean;
mod outline;
mod removal;
mod series;
mod timing;
mod tokens;
mod waking;

use promql_parser::parser::token::{T_LAND, T_LUNLESS};
use promql_parser::parser::{BinaryExpr, Expr, VectorSelector};

use super::metric::Metric;
use super::object::Object;
use crate::document::Field;
pub(crate) use exporter::FromPods;
pub(crate) use outline::{WITHHELD, differ_only_in_timing};
pub(crate) use timing::Timing;

/// The syntax tree of a query, unless it is no PromQL or is beyond the limits.
fn parse(query: &str) -> Option<Expr> {
    // The check keeps out the input on which the parser is known to panic. Any other must not end
    // the program either.
    let parse = || std::panic::catch_unwind(|| promql_parser::parser::parse(query).ok()).ok()?;
    tokens::are_within_limits(query).then(parse)?
}

/// A query that parses.
pub(crate) struct Query<'a> {
    text: &'a str,
    tree: Expr,
}

impl<'a> Query<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        Some(Self { text, tree: parse(text).filter(|_| text != WITHHELD)? })
    }

    pub(crate) fn tree(&self) -> &Expr {
        &self.tree
    }

    /// The query of one of `owner`'s metrics, if it has one that parses.
    pub(crate) fn of(metric: &Metric, owner: &'a Object) -> Option<Self> {
        Self::parse(field_of(metric, owner)?.scalar()?.0.trim())
    }
}

/// Where one of `owner`'s metrics has its PromQL. A `predictkube` trigger has some too, and scales
/// on a forecast, of which that says nothing.
pub(crate) fn field_of<'a>(metric: &Metric, owner: &'a Object) -> Option<Field<'a>> {
    if metric.kind != "prometheus" || !metric.is_trigger() {
        return None;
    }
    metric.metadata(owner)?.get("query").ok()
}

/// The operands or the arguments of an expression.
fn children(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Aggregate(aggregate) => {
            aggregate.param.iter().chain([&aggregate.expr]).map(Box::as_ref).collect()
        }
        Expr::Binary(binary) => vec![&binary.lhs, &binary.rhs],
        Expr::Call(call) => call.args.args.iter().map(Box::as_ref).collect(),
        Expr::Paren(paren) => vec![&paren.expr],
        Expr::Subquery(subquery) => vec![&subquery.expr],
        Expr::Unary(unary) => vec![&unary.expr],
        _ => Vec::new(),
    }
}

/// An expression and all that is in it, each node before its operands.
fn nodes(expr: &Expr) -> Vec<&Expr> {
    [expr].into_iter().chain(children(expr).into_iter().flat_map(nodes)).collect()
}

/// Whether the operator only keeps or drops series, and leaves their values as they are.
fn is_filter(binary: &BinaryExpr) -> bool {
    matches!(binary.op.id(), T_LAND | T_LUNLESS)
        || binary.op.is_comparison_operator() && !binary.return_bool()
}

fn has_filter(expr: &Expr) -> bool {
    nodes(expr).into_iter().any(|node| matches!(node, Expr::Binary(binary) if is_filter(binary)))
}

fn without_parentheses(expr: &Expr) -> &Expr {
    if let Expr::Paren(paren) = expr { without_parentheses(&paren.expr) } else { expr }
}

/// The value of a number as it is written.
fn number(expr: &Expr) -> Option<f64> {
    if let Expr::NumberLiteral(number) = without_parentheses(expr) {
        Some(number.val)
    } else {
        None
    }
}

/// The selectors in an expression, from left to right.
fn selectors(expr: &Expr) -> Vec<&VectorSelector> {
    match expr {
        Expr::VectorSelector(selector) => vec![selector],
        Expr::MatrixSelector(matrix) => vec![&matrix.vs],
        _ => children(expr).into_iter().flat_map(selectors).collect(),
    }
}

/// Asks everything of a query, if it parses, and checks that its copy is simulated just as it is.
#[cfg(test)]
pub(crate) fn read_all(text: &str) -> bool {
    // A panic that `parse` catches still prints its message, so here none is caught.
    let parses = tokens::are_within_limits(text) && promql_parser::parser::parse(text).is_ok();
    let Some(query) = Query::parse(text).filter(|_| parses) else { return false };
    let anonymous = query.anonymous();
    if let Some(copy) = Query::parse(&anonymous) {
        assert_eq!((copy.timing().0, copy.default()), (query.timing().0, query.default()));
    }
    differ_only_in_timing(text, &anonymous);
    let (node, scrape_every) = (text.into(), crate::model::scrape::DEFAULT_SCRAPE);
    let field = Field::root(&node);
    let fixes = [
        query.remove_default(&field),
        query.lengthen_window(&field, scrape_every),
        query.join_series(&field),
    ];
    assert!(fixes.iter().all(|fix| !fix.words().is_empty()));
    let _ = (query.needs_pods_of("web"), query.mean_per_pod(Some("web")));
    true
}
