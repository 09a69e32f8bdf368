//! Whether a query can rise while its workload has no pod.

use std::time::Duration;

use promql_parser::parser::token::{T_DIV, T_LAND, T_LOR, T_LUNLESS, T_MUL};
use promql_parser::parser::value::ValueType;
use promql_parser::parser::{BinaryExpr, Expr, Offset, VectorSelector};

use super::default::{Answer, answer};
use super::{FromPods, Query, children, exporter, has_filter};
use crate::control::keda::Backend;
use crate::manifest::{Autoscaler, Object, ScaleTarget};

/// The longest offset that counts as mere lag. A longer one reads a time at which there may have
/// been pods, as a forecast does.
const LONGEST_LAG: Duration = Duration::from_secs(600);
/// The functions that read the clock when they have no argument.
const CLOCKS: &str =
    "time minute hour day_of_week day_of_month day_of_year days_in_month month year";

/// What an expression gives while the workload has no pod.
#[derive(Clone, Copy, PartialEq)]
enum AtZero {
    Empty(FromPods),
    /// A value that never changes. It holds how surely the lack of pods is the cause, which for a
    /// plain number it is not.
    Constant(Option<FromPods>),
    Free,
}
use AtZero::{Constant, Empty, Free};

impl AtZero {
    fn reason(self) -> Option<FromPods> {
        match self {
            Empty(from_pods) => Some(from_pods),
            Constant(from_pods) => from_pods,
            Free => None,
        }
    }
}

impl Query<'_> {
    /// Whether the query's value can't change without a pod of `workload`.
    pub(super) fn needs_pods_of(&self, workload: &str) -> Option<FromPods> {
        match at_zero(&self.tree, workload) {
            // A value that is not known may be one that keeps the workload awake.
            Constant(Some(_)) if answer(&self.tree) == Answer::Unknown => Some(FromPods::Likely),
            other => other.reason(),
        }
    }

    /// Whether no load can make the trigger active once `workload` is at zero. A default that is
    /// active keeps it from going there.
    pub(crate) fn sleeps_with(&self, workload: &str, backend: Backend) -> Option<FromPods> {
        let is_kept_awake = self.default().is_some_and(|it| backend.activation.is_met_by(it));
        self.needs_pods_of(workload).filter(|_| !is_kept_awake)
    }

    /// Whether the series go missing each time that `owner` scales to zero, with no outage at all.
    pub(crate) fn loses_data_at_zero(&self, owner: &Object, manifest: &Autoscaler) -> bool {
        let reaches_zero = manifest.idles_at_zero() && manifest.jobs.is_none();
        let is_own = |target: ScaleTarget| self.needs_pods_of(&target.name.name).is_some();
        reaches_zero && ScaleTarget::read(owner).is_ok_and(is_own)
    }

    /// Whether its reply is empty in normal operation too, which must then not count as a failure.
    pub(crate) fn is_empty_when_healthy(&self, owner: &Object, manifest: &Autoscaler) -> bool {
        self.can_be_empty() && (has_filter(&self.tree) || self.loses_data_at_zero(owner, manifest))
    }
}

fn at_zero(expr: &Expr, workload: &str) -> AtZero {
    let looks_far_back =
        |offset: &Option<Offset>| matches!(offset, Some(Offset::Pos(it)) if *it > LONGEST_LAG);
    let of_selector = |selector: &VectorSelector| {
        let from_pods = exporter::of_selector(selector, workload);
        from_pods.filter(|_| !looks_far_back(&selector.offset)).map_or(Free, Empty)
    };
    let operands = Vec::from_iter(children(expr).into_iter().map(|it| at_zero(it, workload)));
    match (expr, &operands[..]) {
        (Expr::VectorSelector(selector), _) => of_selector(selector),
        (Expr::MatrixSelector(matrix), _) => of_selector(&matrix.vs),
        (Expr::Subquery(subquery), _) if looks_far_back(&subquery.offset) => Free,
        (Expr::Call(call), []) if CLOCKS.split(' ').any(|it| it == call.func.name) => Free,
        (Expr::Call(call), &[Empty(from_pods)])
            if call.func.name.starts_with("absent") || expr.value_type() == ValueType::Scalar =>
        {
            Constant(Some(from_pods))
        }
        (Expr::Binary(binary), &[left, right]) => of_operator(binary, left, right),
        _ => of_all(&operands),
    }
}

fn of_operator(binary: &BinaryExpr, left: AtZero, right: AtZero) -> AtZero {
    let is_zero = |side: &Expr| answer(side) == Answer::Value(0.0);
    match (left, binary.op.id(), right) {
        (Empty(left), T_LOR, Empty(right)) => Empty(left.min(right)),
        (_, T_LOR, _) | (Constant(_) | Free, T_LUNLESS, Empty(_)) => together(&[left, right]),
        (Empty(_), T_LUNLESS, _) => left,
        (Constant(_), T_MUL | T_DIV | T_LAND | T_LUNLESS, Free) if is_zero(&binary.lhs) => left,
        (Free, T_MUL, Constant(_)) if is_zero(&binary.rhs) => right,
        _ => of_all(&[left, right]),
    }
}

/// The result of an operation that has no data if any of its operands has none.
fn of_all(operands: &[AtZero]) -> AtZero {
    let empty = operands.iter().filter(|it| matches!(it, Empty(_)));
    empty.filter_map(|it| it.reason()).max().map_or_else(|| together(operands), Empty)
}

/// The result of an operation that changes if any of its operands does.
fn together(operands: &[AtZero]) -> AtZero {
    match operands.contains(&Free) {
        true => Free,
        false => Constant(operands.iter().filter_map(|it| it.reason()).min()),
    }
}

#[cfg(test)]
mod tests {
    use super::FromPods::{Likely, Surely};
    use super::*;

    #[test]
    fn a_metric_is_of_the_pods_surely_or_likely_or_not() {
        for (query, expected) in [
            ("sum(rate(hits{pod =~ 'web-.*'}[1m])) or vector(0)", Some(Surely)),
            ("sum(hits{pod=~'web-.*'} offset 1m)", Some(Surely)),
            ("sum(jobs_waiting) + sum(busy{pod=~'web-.*'})", Some(Surely)),
            ("sum(jobs_waiting) * (sum(busy{pod=~'web-.*'}) or vector(0))", Some(Surely)),
            (
                "istio_requests_total{reporter='destination', destination_workload='web'}",
                Some(Surely),
            ),
            ("istio_requests_total{reporter='destination', destination_app='web'}", Some(Likely)),
            ("requests_waiting{app='web'}", Some(Likely)),
            ("sum(web_pending) * 2", Some(Likely)),
            ("sum(vllm:num_requests_waiting{model_name='a'})", Some(Likely)),
            ("istio_requests_total{reporter='source', destination_service_name='web'}", None),
            ("istio_requests_total{reporter='destination', destination_workload='api'}", None),
            ("sum(hits{pod=~'web-gateway-.*'})", None),
            ("sum(vllm:num_requests_waiting{job='model'})", None),
            ("sum(rate(nginx_ingress_controller_requests{service='web'}[1m]))", None),
            ("sum(hits{pod=~'web-.*'}) or sum(envoy_requests)", None),
            ("sum(jobs_waiting) / clamp_min(count(up{app='web'}) or vector(0), 1)", None),
            ("sum(jobs_waiting) > (sum(capacity{pod=~'web-.*'}) or vector(0))", None),
            ("sum(jobs_waiting) * (1 - (avg(idle{pod=~'web-.*'}) or vector(0)))", None),
            ("sum(jobs_waiting) unless sum(busy{pod=~'web-.*'})", None),
            ("sum(x{pod=~'web-.*'}) or on() (hour() > bool 8)", None),
            ("sum(rate(x{pod=~'web-.*'}[1m] offset 7d))", None),
            ("vector(0)", None),
        ] {
            assert_eq!(Query::parse(query).unwrap().needs_pods_of("web"), expected, "{query}");
        }
    }
}
