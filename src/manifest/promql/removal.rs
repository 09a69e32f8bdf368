//! Taking the default out of a query, where that leaves its healthy value as it is.

use promql_parser::parser::token::{T_MAX, T_SUM};
use promql_parser::parser::{AggregateExpr, Expr};

use super::outline::rewritten;
use super::{
    Query, children, default, has_filter, labels, nodes, selectors, tokens, without_parentheses,
};

impl Query<'_> {
    /// The text without its `or vector(N)`, if its reply can then be empty. The default of one
    /// metric among several stays, since a sum has no data while any of its terms has none.
    pub(crate) fn without_default(&self) -> Option<String> {
        if nodes(&self.tree).into_iter().any(needs_default_when_healthy) {
            return None;
        }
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
        // Tokens know no precedence: in `a or vector(0) * 60` the factor belongs to the default.
        let bare = Query::parse(&text)?;
        let is_same = without_defaults(&bare.tree) == without_defaults(&self.tree);
        (is_same && bare.can_be_empty()).then_some(text)
    }
}

fn without_defaults(tree: &Expr) -> Expr {
    rewritten(tree, &|expr| {
        if let Some((data, _)) = default::split(expr) {
            *expr = data.clone();
        }
    })
}

/// Whether a default here has a part in the value even while no series is missing.
fn needs_default_when_healthy(expr: &Expr) -> bool {
    match (expr, default::split(expr)) {
        // A filter leaves nothing in normal operation too.
        (_, Some((data, _))) => has_filter(data),
        (Expr::Aggregate(AggregateExpr { op, expr, .. }), _) => {
            let is_zero = default::split(without_parentheses(expr)).is_some_and(|it| it.1 == 0.0);
            let is_neutral = is_zero && matches!(op.id(), T_SUM | T_MAX);
            !is_neutral && may_give_default_beside_data(expr)
        }
        _ => false,
    }
}

/// Whether a default may be one more series, which an aggregation would then take in.
fn may_give_default_beside_data(expr: &Expr) -> bool {
    match (expr, default::split(expr)) {
        (Expr::Aggregate(_), _) => false,
        (Expr::Binary(or), Some((data, _))) => {
            labels::matches_on_all(or) && !labels::has_none(data)
        }
        _ => children(expr).into_iter().any(may_give_default_beside_data),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_default_is_removed_and_the_rest_stays_as_written() {
        for (query, expected) in [
            ("sum(a{z='1', b='2'}) or vector(0)", "sum(a{z='1', b='2'})"),
            ("(a\n  OR on () vector(0)) * 2", "(a) * 2"),
            ("a / (b or vector(1)) or vector(0)", "a / (b or vector(1))"),
            ("sum(a) > bool 0 or vector(0)", "sum(a) > bool 0"),
            ("sum(a or vector(0))", "sum(a)"),
            ("avg(a or on() vector(3))", "avg(a)"),
        ] {
            assert_eq!(Query::parse(query).unwrap().without_default().as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_default_stays_if_the_healthy_value_would_change() {
        for query in [
            "(a or vector(0)) + (b or vector(0))",
            "sum(a) or absent(a) * 0",
            "sum(rate(a[1m])) or vector(0) * 60",
            "sum(a) or on() vector(0) + 5",
            "sum(a) > 0 or vector(0)",
            "count(a == 1) or vector(0)",
            "sum(a) and on() (hour() > bool 8) or vector(0)",
            "(sum(a) unless sum(b)) or vector(0)",
            "avg(a or vector(0))",
            "sum(a or vector(5))",
        ] {
            assert_eq!(Query::parse(query).unwrap().without_default(), None, "{query}");
        }
    }
}
