//! Pods that wait long for a node: in a shortage, after one, or because they fit on none.

use super::fixes::flag;
use crate::analysis::warnings::Context;
use crate::analysis::{History, Series};
use crate::base::{PoolId, Span, Time, WorkloadInstanceId};
use crate::control::node::{Choice, Offering};
use crate::diagnostic::NewValue::{Higher, Lower};
use crate::diagnostic::{Fix, WarningKind, fixes, spoken};
use crate::model::nodes::CloudFault;
use crate::plan::{Effect, Plan, Scaler};

/// The wait beyond a boot from which a shortage, or the back-off after one, is worth a warning.
const LONG: Span = Span::from_seconds(180);

pub(super) fn review(context: &mut Context, history: &History, pool: PoolId) {
    let (plan, group) = (context.plan, context.plan.group_of(pool));
    let (shortage, trouble) =
        (faults_on(plan, history, pool, true), faults_on(plan, history, pool, false));
    let idle_back_off = Series::combined(&[&history.pools[pool].backed_off(), &trouble], |it| {
        it[0] * (1.0 - it[1])
    });
    for &instance in &plan.layout.pools[pool].instances {
        let (pending, workload) =
            (&history.instances[instance].pending, &plan.layout.instances[instance].name);
        let longest_wait_in = |flag: &Series| {
            let both = Series::combined(&[pending, flag], |it| f64::from(it[0] * it[1] > 0.0));
            let longest = both.spells(plan.end).max_by_key(|it| it.end - it.start)?;
            (longest.end - longest.start >= group.nodes.boot.typical() + LONG)
                .then(|| (longest.start, spoken((longest.end - longest.start).seconds())))
        };
        if pending.extremes().1 == 0.0 {
            continue;
        } else if !fits_some_node(plan, instance) {
            return context.warn(WarningKind::PendingIgnored, &group.location, |name| {
                (
                    format!(
                        "Not even an empty node of `{name}` has room for a pod of `{workload}`."
                    ),
                    match group.node_pool().filter(|_| plan.nodes.uses_catalogue) {
                        Some(_) => "lower its requests, or allow larger nodes; the catalogue ends at 32 CPUs, so list any larger type under `instanceTypes`",
                        None => "lower its requests, or allow larger nodes",
                    },
                )
            });
        }
        if let Some((since, length)) = longest_wait_in(&shortage) {
            context.warn(WarningKind::StockOut, &group.location, |name| {
                let (reason, fix) = without_fallback(plan, history, pool, instance, since);
                (format!("From {since:#}, pods of `{workload}` waited for {length} while the cloud had no nodes for `{name}`. {reason}"), fix)
            });
        }
        if let Some((since, length)) =
            longest_wait_in(&idle_back_off).filter(|_| group.node_pool().is_none())
        {
            context.warn(WarningKind::BackOffHoldsPods, &group.location, |name| {
                let message = format!("From {since:#}, pods of `{workload}` waited for {length} though the cloud was well again, because `{name}` was still backed off.");
                let path = plan.cluster_autoscaler().path("initial-node-group-backoff-duration");
                let both = Fix::in_scenario("shorten both the initial and the longest back-off", path, "1m");
                let both = both.and_in_scenario(plan.cluster_autoscaler().path("max-node-group-backoff-duration"), "2m");
                (message, flag(plan, "shorten", "max-node-group-backoff-duration", Lower).or_else(both))
            });
        }
    }
}

/// A flag that is 1 while a pool's cloud has a fault, or with `only_shortages` while it lacks nodes.
fn faults_on(plan: &Plan, history: &History, pool: PoolId, only_shortages: bool) -> Series {
    let counts = |fault: &CloudFault| !only_shortages || *fault != CloudFault::ApiError;
    let hits = |effect: &Effect| match effect {
        Effect::Cloud(pools, fault) => pools.contains(&pool) && counts(fault),
        _ => false,
    };
    let own = plan.faults.iter().filter(|(_, fault)| hits(&fault.effect));
    Series::sum(own.map(|(id, _)| &history.faults[id]), true)
}

fn fits_some_node(plan: &Plan, instance: WorkloadInstanceId) -> bool {
    let pod = &plan.layout.pods[instance];
    pod.choices.iter().any(|Choice { pool, offerings, .. }| {
        let all = offerings
            .types
            .iter()
            .map(|&instance_type| Some(Offering { instance_type, is_spot: false }));
        all.chain([None])
            .any(|it| pod.requests.fits_in(plan.group_of(*pool).nodes.size_of(it).room()))
    })
}

/// The reason why no other capacity stepped in, and the fix.
fn without_fallback(
    plan: &Plan,
    history: &History,
    pool: PoolId,
    instance: WorkloadInstanceId,
    since: Time,
) -> (String, Fix) {
    let is_spared = |other: &&PoolId| {
        plan.group_of(**other).is_drained()
            && faults_on(plan, history, **other, true).value_at(since) == 0.0
    };
    let spared = plan.layout.instances[instance].pools.iter().find(is_spared);
    let mut active = plan.faults.iter().filter(|(id, _)| history.faults[*id].value_at(since) > 0.0);
    let is_silent = active.any(|(_, fault)| match &fault.effect {
        Effect::Cloud(pools, CloudFault::NoCapacity) => pools.contains(&pool),
        _ => false,
    });
    match (&plan.group_of(pool).scaler, spared) {
        (Scaler::Karpenter(_), _) if is_silent => (
            "A node that never comes holds its pods for 15 minutes, since they count as placed."
                .to_owned(),
            "alert on NodeClaims that have not registered; no setting shortens that".into(),
        ),
        (Scaler::Karpenter(pool), _) if let Some(path) = &pool.spot_only => {
            ("The pool allows only spot.".to_owned(), fixes::allow_on_demand(path))
        }
        (Scaler::ClusterAutoscaler { .. }, Some(other)) => {
            let reason = format!(
                "`{}` is tried only once an order has failed or timed out, and each addition to an order restarts its time.",
                plan.layout.pools[*other].name
            );
            let sooner = || flag(plan, "shorten", "max-node-provision-time", Lower);
            let path = plan.cluster_autoscaler().path("initial-node-group-backoff-duration");
            let both = Fix::in_scenario(
                "shorten it and lengthen the back-off, so that one group's outlasts the next one's order",
                plan.cluster_autoscaler().path("max-node-provision-time"),
                Lower,
            );
            (reason, sooner().or_else(both.and_in_scenario(path, Higher)).relieving())
        }
        _ => (
            "They may run on nothing else that it had.".to_owned(),
            "let them use a second group, or more instance types".into(),
        ),
    }
}
