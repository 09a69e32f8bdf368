//! What a query shows of the labels of its series.

use promql_parser::label::{MatchOp, Matcher};
use promql_parser::parser::token::{T_BOTTOMK, T_COUNT_VALUES, T_LAND, T_LUNLESS, T_TOPK};
use promql_parser::parser::value::ValueType;
use promql_parser::parser::{
    AggregateExpr, BinaryExpr, Expr, LabelModifier, VectorMatchCardinality, VectorSelector,
};

use super::{children, exporter, without_parentheses};

/// The one value that a matcher lets through, if it is meant to let through only one.
pub(super) fn only_value(matcher: &Matcher) -> Option<String> {
    match matcher.op {
        MatchOp::Equal => Some(matcher.value.clone()),
        MatchOp::Re(_) => {
            let pattern = matcher.value.trim_start_matches('^').trim_end_matches('$');
            let value = pattern.replace("\\.", ".").replace("\\-", "-");
            // A dot between two words is one of a host's name, unlike those of `5..`.
            let is_word = |word: &str| {
                !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_/:".contains(c))
            };
            value.split('.').all(is_word).then_some(value)
        }
        _ => None,
    }
}

/// The one value that a selector allows a label.
pub(super) fn value_of(selector: &VectorSelector, label: &str) -> Option<String> {
    selector.matchers.matchers.iter().filter(|it| it.name == label).find_map(only_value)
}

pub(super) fn fixes(selector: &VectorSelector, label: &str) -> bool {
    value_of(selector, label).is_some()
}

/// Whether a matcher says which values it wants, and not only which it does not.
pub(super) fn is_positive(matcher: &Matcher) -> bool {
    matches!(matcher.op, MatchOp::Equal | MatchOp::Re(_)) && matcher.name != "__name__"
}

/// Whether the operator has neither `on` nor `ignoring`.
pub(super) fn matches_on_all(binary: &BinaryExpr) -> bool {
    binary.modifier.as_ref().is_none_or(|it| it.matching.is_none())
}

/// The operand whose series a join gives, and then the one that it looks them up in.
pub(super) fn sides_of_join(binary: &BinaryExpr) -> (&Expr, &Expr) {
    match binary.modifier.as_ref().map(|it| &it.card) {
        Some(VectorMatchCardinality::OneToMany(_)) => (&binary.rhs, &binary.lhs),
        _ => (&binary.lhs, &binary.rhs),
    }
}

/// Whether the operator has `group_left` or `group_right`.
pub(super) fn is_grouped(binary: &BinaryExpr) -> bool {
    binary.modifier.as_ref().is_some_and(|it| it.card.labels().is_some())
}

/// Whether the aggregation chooses among series, which keep their labels.
pub(super) fn picks(aggregate: &AggregateExpr) -> bool {
    matches!(aggregate.op.id(), T_TOPK | T_BOTTOMK)
}

/// Whether each series of the result is sure to have a label besides its name.
pub(super) fn has_some(expr: &Expr) -> bool {
    // Whatever is scraped has a `job` and an `instance`, while a recording rule may have nothing.
    let is_labelled = |selector: &VectorSelector| {
        let needs_a_value = |it: &Matcher| it.name != "__name__" && !it.is_match("");
        let name = selector.name.as_deref().unwrap_or_default();
        let is_scraped = name.ends_with("_total") || exporter::is_of_another_system(selector);
        selector.matchers.matchers.iter().any(needs_a_value) || is_scraped && !name.contains(':')
    };
    match without_parentheses(expr) {
        Expr::VectorSelector(selector) => is_labelled(selector),
        Expr::MatrixSelector(matrix) => is_labelled(&matrix.vs),
        Expr::Aggregate(aggregate) if picks(aggregate) => has_some(&aggregate.expr),
        Expr::Aggregate(AggregateExpr { modifier: Some(LabelModifier::Include(kept)), .. }) => {
            kept.labels.iter().any(|label| label != "le")
        }
        Expr::Aggregate(_) => false,
        Expr::Binary(it) if is_grouped(it) || matches!(it.op.id(), T_LAND | T_LUNLESS) => {
            has_some(sides_of_join(it).0)
        }
        Expr::Binary(binary) if binary.modifier.is_some() => false,
        other if other.value_type() == ValueType::Scalar => false,
        other => children(other).into_iter().any(has_some),
    }
}

/// Whether the result is sure to have no label. That of a histogram's buckets does not count.
pub(super) fn has_none(expr: &Expr) -> bool {
    match expr {
        _ if expr.value_type() == ValueType::Scalar => true,
        Expr::VectorSelector(_) | Expr::MatrixSelector(_) | Expr::StringLiteral(_) => false,
        Expr::Aggregate(aggregate) if picks(aggregate) => has_none(&aggregate.expr),
        Expr::Aggregate(aggregate) => match &aggregate.modifier {
            None => aggregate.op.id() != T_COUNT_VALUES,
            Some(LabelModifier::Include(kept)) => kept.labels.iter().all(|label| label == "le"),
            Some(LabelModifier::Exclude(_)) => false,
        },
        _ => children(expr).into_iter().all(has_none),
    }
}
