//! What a PromQL query gives away without being run.

use promql_parser::parser::Expr;

use crate::base::limits;

/// The syntax tree of a query, unless it is no PromQL or is beyond the limit.
pub(crate) fn parse(query: &str) -> Option<Expr> {
    (query.len() <= limits::QUERY_BYTES).then(|| promql_parser::parser::parse(query).ok())?
}
