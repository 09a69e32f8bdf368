//! The changes that are worth trying against an incident.

use super::cause::Limit;
use super::owners::concerns;
use crate::analysis::node_fixes;
use crate::base::WorkloadId;
use crate::control::rollout::Strategy;
use crate::diagnostic::NewValue::{self, Higher, Lower, Peak, Removed};
use crate::diagnostic::warning::fix::{Edit, Scope};
use crate::diagnostic::{Fix, Warning, fixes};
use crate::manifest::StrategyFixes;
use crate::plan::{Autoscaler, Group, Plan, Workload};

/// Rules by which one sync may multiply the count by ten.
const FAST_SCALE_UP: &str =
    "{stabilizationWindowSeconds: 0, policies: [{type: Percent, value: 900, periodSeconds: 15}]}";

/// Edits that go together, and the `KIND/NAME` of the object that they are for.
pub(super) struct Move {
    pub(super) object: Option<String>,
    pub(super) edits: Vec<Edit>,
}

impl Move {
    fn of(object: &str, path: &str, value: NewValue) -> Self {
        Self::together(object, [(path, value)])
    }

    /// The alternatives of a fix whose edits name their own objects.
    fn all_of(fix: Fix) -> Vec<Self> {
        fix.alternatives.into_iter().map(|it| Self { object: None, edits: it.edits }).collect()
    }

    /// A move of a key under the workload's `serves`.
    fn in_serves(workload: &Workload, key: &str, value: NewValue) -> Self {
        let path = format!("{}.serves.{key}", workload.entry());
        Self { object: None, edits: vec![Edit { scope: Scope::Scenario, path, value }] }
    }

    fn together<const N: usize>(object: &str, changes: [(&str, NewValue); N]) -> Self {
        let edit =
            |(path, value): (&str, _)| Edit { scope: Scope::Object, path: path.to_owned(), value };
        Self { object: Some(object.to_owned()), edits: changes.map(edit).into() }
    }
}

/// The alternatives of the fixes of those warnings that are about the workload's objects.
pub(super) fn of_warnings(warnings: &[Warning], plan: &Plan, id: WorkloadId) -> Vec<Move> {
    let moves = warnings.iter().filter(|warning| concerns(plan, warning, id)).flat_map(|warning| {
        let alternatives = warning.fix.alternatives.iter();
        alternatives.map(|each| Move { object: warning.object.clone(), edits: each.edits.clone() })
    });
    moves.collect()
}

/// The moves that lift `limit`. None of them adds pods under a steady load that is being served.
pub(super) fn against(limit: Limit, plan: &Plan, id: WorkloadId) -> Vec<Move> {
    let workload = &plan.workloads[id];
    let of_strategy = |fix: fn(StrategyFixes) -> Fix| {
        let fixes = |it: Strategy| StrategyFixes {
            address: workload.address.as_deref(),
            update: it.update,
        };
        Move::all_of(workload.lifecycle.strategy.map(|it| fix(fixes(it))).unwrap_or_default())
    };
    match limit {
        Limit::Partitions => return vec![Move::in_serves(workload, "partitions", Higher)],
        Limit::Rollout | Limit::StuckRelease => return of_strategy(|it| it.keep_every_pod()),
        Limit::Impatience => return vec![Move::in_serves(workload, "clientTimeout", Higher)],
        Limit::Evicted => {
            let of_groups = node_fixes::for_each_group(plan, id, node_fixes::evict_less);
            return Move::all_of(node_fixes::pace_evictions(plan, id).or_else(of_groups));
        }
        Limit::Surge => return of_strategy(|it| it.one_at_a_time()),
        _ => {}
    }
    let of_autoscaler = |autoscaler: &Autoscaler| {
        let generation = &autoscaler.generations[0];
        let is_keda = generation.keda().is_some();
        let (max, behavior) = (fixes::maximum(is_keda), fixes::behavior(is_keda));
        let [up, window] = ["scaleUp", "scaleDown.stabilizationWindowSeconds"]
            .map(|rest| format!("{behavior}.{rest}"));
        let has_behavior = generation.takes_behavior && !generation.is_scaled_job();
        let edits = match limit {
            Limit::Maximum => vec![(max, Peak), (max, Higher)],
            Limit::Fallback => vec![(fixes::FALLBACK_REPLICAS, Peak)],
            Limit::NoMetric if is_keda => vec![(fixes::FAILURE_THRESHOLD, Lower)],
            Limit::Target | Limit::Starting | Limit::Delay if generation.is_scaled_job() => {
                let strategy = |name: &str| ("spec.scalingStrategy.strategy", name.into());
                vec![strategy("accurate"), strategy("default"), ("spec.pollingInterval", Lower)]
            }
            Limit::Starting if generation.keda().is_some_and(|keda| keda.spec.min == 0) => {
                vec![(fixes::COOLDOWN, Higher), (&*window, Higher)]
            }
            Limit::AtZero | Limit::Delay if is_keda => {
                vec![("spec.pollingInterval", Lower), (fixes::COOLDOWN, Higher)]
            }
            Limit::ScaleUpRules if has_behavior => {
                vec![(&*up, Removed), (&*up, FAST_SCALE_UP.into())]
            }
            Limit::EmptyReplies | Limit::Starting if has_behavior => {
                vec![(&*window, Higher)]
            }
            _ => Vec::new(),
        };
        let object = autoscaler.address();
        Vec::from_iter(edits.into_iter().map(|(path, value)| Move::of(&object, path, value)))
    };
    plan.autoscalers_of(id).flat_map(of_autoscaler).collect()
}

/// The moves that end a retry storm: to serve no try whose client has left, and to send fewer.
pub(super) fn against_retries(plan: &Plan, id: WorkloadId) -> Vec<Move> {
    let workload = &plan.workloads[id];
    let patience = workload.requests().and_then(|requests| requests.client_timeout);
    let timeout =
        patience.map(|it| it.scaled(0.5)).filter(|it| it.seconds() < workload.longest_wait());
    let shed = timeout.map(|timeout| Move::in_serves(workload, "timeout", timeout.into()));
    shed.into_iter().chain([Move::in_serves(workload, "retries.attempts", Lower)]).collect()
}

/// The moves that keep spare pods or nodes, which costs also while all is well.
pub(super) fn for_headroom(limit: Limit, plan: &Plan, id: WorkloadId) -> Vec<Move> {
    let mut moves = Vec::new();
    for autoscaler in plan.autoscalers_of(id) {
        let (object, generation) = (autoscaler.address(), &autoscaler.generations[0]);
        let targets = generation.metric_settings.iter().map(|(_, it)| it.paths.target.as_deref());
        let formula = generation.keda().and_then(|keda| keda.composite);
        let targets = targets.chain([formula.map(|_| "spec.advanced.scalingModifiers.target")]);
        moves.extend(targets.flatten().map(|target| Move::of(&object, target, Lower)));
        let min = fixes::minimum(generation.keda().is_some());
        moves.extend([Higher, Peak].map(|value| Move::of(&object, min, value)));
        if generation.keda().is_some_and(|keda| keda.spec.idle.is_some()) {
            moves.push(Move::together(&object, [(min, Peak), (fixes::IDLE, Removed)]));
        }
    }
    if limit == Limit::NoNode {
        moves.extend(Move::all_of(node_fixes::for_each_group(
            plan,
            id,
            node_fixes::keep_nodes_longer,
        )));
    }
    let of_escalator =
        plan.groups_of(id).filter(|it| limit == Limit::NoNode && it.escalator().is_some());
    for group in of_escalator.map(Group::address) {
        // The three thresholds must stay in order, so a much lower one takes the others along.
        let thresholds = [fixes::SCALE_UP_THRESHOLD, fixes::TAINT_UPPER, fixes::TAINT_LOWER]
            .map(|path| (path, Lower));
        moves.extend([
            Move::of(&group, fixes::SCALE_UP_THRESHOLD, Lower),
            Move::together(&group, thresholds),
            Move::of(&group, "min_nodes", Higher),
        ]);
    }
    moves
}
