//! The series whose levels reach a query's result, as opposed to their changes or their number.

use promql_parser::parser::token::{T_COUNT, T_GROUP, T_LAND, T_LUNLESS};
use promql_parser::parser::{Expr, VectorSelector};

use super::{Query, children};

/// The functions whose result does not grow with the level of their series.
const DROP_THE_LEVEL: [&str; 13] = [
    "absent",
    "absent_over_time",
    "changes",
    "count_over_time",
    "delta",
    "deriv",
    "idelta",
    "increase",
    "irate",
    "present_over_time",
    "rate",
    "resets",
    "timestamp",
];

impl Query<'_> {
    /// Their selectors, from left to right.
    pub(crate) fn levels(&self) -> Vec<&VectorSelector> {
        levels(&self.tree)
    }
}

fn levels(expr: &Expr) -> Vec<&VectorSelector> {
    match expr {
        Expr::VectorSelector(selector) => vec![selector],
        Expr::MatrixSelector(matrix) => vec![&matrix.vs],
        Expr::Call(call) if DROP_THE_LEVEL.contains(&call.func.name) => Vec::new(),
        Expr::Aggregate(it) if [T_COUNT, T_GROUP].contains(&it.op.id()) => Vec::new(),
        Expr::Binary(it) if [T_LAND, T_LUNLESS].contains(&it.op.id()) => levels(&it.lhs),
        _ => children(expr).into_iter().flat_map(levels).collect(),
    }
}
