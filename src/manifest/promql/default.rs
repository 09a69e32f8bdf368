//! What a query answers when its series are missing, as `or vector(0)` decides.

use promql_parser::parser::token::{
    T_ADD, T_AVG, T_COUNT, T_DIV, T_GROUP, T_LAND, T_LOR, T_MAX, T_MIN, T_MUL, T_SUB, T_SUM,
};
use promql_parser::parser::value::ValueType;
use promql_parser::parser::{BinaryExpr, Call, Expr};

use super::{Query, children, number, selectors, without_parentheses};

/// The value of an expression in which no selector finds a series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Answer {
    Empty,
    Value(f64),
    /// It takes more of PromQL than is known here.
    Unknown,
}

impl Query<'_> {
    /// The number that stands in for missing series, if one does.
    pub(crate) fn default(&self) -> Option<f64> {
        match answer(&self.tree) {
            Answer::Value(value) if value.is_finite() && !selectors(&self.tree).is_empty() => {
                Some(value)
            }
            _ => None,
        }
    }

    /// Whether the reply has no data when the series are missing.
    pub(crate) fn can_be_empty(&self) -> bool {
        answer(&self.tree) == Answer::Empty
    }
}

/// The `X` and the `N` of `X or vector(N)`.
pub(super) fn split(expr: &Expr) -> Option<(&Expr, f64)> {
    let Expr::Binary(BinaryExpr { op, lhs, rhs, .. }) = expr else { return None };
    Some((&**lhs, constant(rhs).filter(|_| op.id() == T_LOR)?))
}

/// The `N` of `vector(N)`.
pub(super) fn constant(expr: &Expr) -> Option<f64> {
    let Expr::Call(call) = without_parentheses(expr) else { return None };
    number(call.args.args.first()?).filter(|_| call.func.name == "vector")
}

pub(super) fn answer(expr: &Expr) -> Answer {
    match expr {
        Expr::VectorSelector(_) | Expr::MatrixSelector(_) => Answer::Empty,
        Expr::NumberLiteral(number) => Answer::Value(number.val),
        Expr::Paren(paren) => answer(&paren.expr),
        Expr::Subquery(subquery) => answer(&subquery.expr),
        Expr::Unary(unary) => match answer(&unary.expr) {
            Answer::Value(value) => Answer::Value(-value),
            other => other,
        },
        Expr::Aggregate(aggregate) => match (answer(&aggregate.expr), aggregate.op.id()) {
            (Answer::Value(_), T_COUNT | T_GROUP) => Answer::Value(1.0),
            (same @ Answer::Empty, _) | (same, T_SUM | T_AVG | T_MIN | T_MAX) => same,
            _ => Answer::Unknown,
        },
        Expr::Binary(binary) => of_operator(binary),
        Expr::Call(call) => of_function(call, expr),
        Expr::StringLiteral(_) | Expr::Extension(_) => Answer::Unknown,
    }
}

fn of_operator(BinaryExpr { op, lhs, rhs, .. }: &BinaryExpr) -> Answer {
    use Answer::{Empty, Unknown, Value};
    match (answer(lhs), op.id(), answer(rhs)) {
        (Empty, T_LOR, right) => right,
        (left, T_LOR, _) | (left @ Empty, ..) | (left, T_LAND, Value(_)) => left,
        (_, T_LAND, Empty) => Empty,
        // The only set operator that is left is `unless`.
        (left, _, Empty) if op.is_set_operator() => left,
        (_, _, Empty) => Empty,
        (Value(left), T_ADD, Value(right)) => Value(left + right),
        (Value(left), T_SUB, Value(right)) => Value(left - right),
        (Value(left), T_MUL, Value(right)) => Value(left * right),
        (Value(left), T_DIV, Value(right)) => Value(left / right),
        _ => Unknown,
    }
}

fn of_function(call: &Call, expr: &Expr) -> Answer {
    use Answer::{Empty, Unknown, Value};
    let arguments = Vec::from_iter(children(expr).into_iter().map(answer));
    match (call.func.name, &arguments[..]) {
        ("absent" | "absent_over_time", [Empty]) => Value(1.0),
        (
            "vector" | "scalar" | "avg_over_time" | "max_over_time" | "min_over_time"
            | "last_over_time",
            &[Value(value)],
        ) => Value(value),
        ("quantile_over_time", &[Value(0.0..=1.0), Value(value)]) => Value(value),
        ("ceil", [Value(value)]) => Value(value.ceil()),
        ("floor", [Value(value)]) => Value(value.floor()),
        ("round", [Value(value)]) => Value((value + 0.5).floor()),
        ("abs", [Value(value)]) => Value(value.abs()),
        ("clamp_min", &[Value(value), Value(least)]) => Value(value.max(least)),
        ("clamp_max", &[Value(value), Value(most)]) => Value(value.min(most)),
        ("clamp", &[Value(value), Value(least), Value(most)]) => Value(value.max(least).min(most)),
        _ if arguments.contains(&Empty) && expr.value_type() == ValueType::Vector => Empty,
        _ => Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::Answer::{Empty, Unknown, Value};
    use super::*;

    #[test]
    fn a_default_is_followed_through_the_rest_of_the_query() {
        for (query, expected) in [
            ("sum(rate(a[1m]))", Empty),
            ("sum(a) or vector(0)", Value(0.0)),
            ("sum(a) OR on() vector(7)", Value(7.0)),
            ("max(a or vector(3)) * 2", Value(6.0)),
            ("(sum(a) or vector(0)) + (sum(b) or vector(1))", Value(1.0)),
            ("clamp_min(sum(a) or vector(0), 2)", Value(2.0)),
            ("sum(a) / (sum(b) or vector(1))", Empty),
            ("(sum(a) or vector(0)) + sum(b)", Empty),
            ("(sum(a) or vector(4)) unless b", Value(4.0)),
            ("sum(a) or absent(a) * 0", Value(0.0)),
            ("sum(a{b=\"or vector(0)\"})", Empty),
            ("scalar(sum(a))", Unknown),
            ("sqrt(sum(a) or vector(4))", Unknown),
        ] {
            assert_eq!(answer(&Query::parse(query).unwrap().tree), expected, "{query}");
        }
    }
}
