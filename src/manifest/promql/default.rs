//! What a query answers when its series are missing, as `or vector(0)` decides.

use promql_parser::parser::token::{
    T_ADD, T_AVG, T_COUNT, T_DIV, T_GROUP, T_LAND, T_LOR, T_MAX, T_MIN, T_MUL, T_SUB, T_SUM,
};
use promql_parser::parser::value::ValueType;
use promql_parser::parser::{BinaryExpr, Call, Expr};

use super::{Query, children, selectors, tokens};

/// The value of an expression in which no selector finds a series.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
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

    /// The text without its `or vector(N)`, if its reply can then be empty. The default of one
    /// metric among several stays, since a sum has no data while any of its terms has none.
    pub(crate) fn without_default(&self) -> Option<String> {
        let (tokens, mut text) = (tokens::of(self.text), self.text.to_owned());
        let words = Vec::from_iter(tokens.iter().map(|token| token.as_str().to_ascii_lowercase()));
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let (mut kept_from, has_one_metric) = (words.len(), selectors(&self.tree).len() == 1);
        for at in (1..words.len()).rev() {
            let length = match words[at..kept_from] {
                ["or", "vector", "(", _, ")", ..] => 5,
                ["or", "on", "(", ")", "vector", "(", _, ")", ..] => 8,
                _ => continue,
            };
            if has_one_metric || at + length == words.len() {
                text.replace_range(tokens[at - 1].end()..tokens[at + length - 1].end(), "");
                kept_from = at;
            }
        }
        Query::parse(&text).is_some_and(|it| it.can_be_empty()).then_some(text)
    }
}

fn answer(expr: &Expr) -> Answer {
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
        // The one that is left is `unless`.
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

    #[test]
    fn a_default_is_removed_and_the_rest_stays_as_written() {
        for (query, expected) in [
            ("sum(a{z='1', b='2'}) or vector(0)", Some("sum(a{z='1', b='2'})")),
            ("(a\n  OR on () vector(0)) * 2", Some("(a) * 2")),
            ("a / (b or vector(1)) or vector(0)", Some("a / (b or vector(1))")),
            ("(a or vector(0)) + (b or vector(0))", None),
            ("sum(a) or absent(a) * 0", None),
        ] {
            assert_eq!(Query::parse(query).unwrap().without_default().as_deref(), expected);
        }
    }
}
