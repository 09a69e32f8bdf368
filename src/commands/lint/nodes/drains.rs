//! Budgets that let no pod be evicted, and workloads that lose all their pods in one drain.

use super::tenant::Tenant;
use super::{Cluster, Found};
use crate::control::node::budget::Rule;
use crate::control::rollout::Amount;
use crate::diagnostic::{Fix, Warning, WarningKind, counted, fixes};
use crate::manifest::nodes::DisruptionBudget;

type Budget<'a> = (usize, DisruptionBudget<'a>);

pub(super) fn check(cluster: &Cluster) -> Vec<Found> {
    let mut members = vec![Vec::new(); cluster.budgets.len()];
    let mut found = Vec::new();
    for tenant in &cluster.tenants {
        let mut own = Vec::new();
        for (budget, members) in cluster.budgets.iter().zip(&mut members) {
            if budget.1.selects(&tenant.object.name, &tenant.constraints.labels) {
                members.push(tenant);
                own.push(budget);
            }
        }
        found.extend(match own[..] {
            [] => goes_offline(cluster, tenant, None),
            [only] => goes_offline(cluster, tenant, Some(only)),
            [first, second, ..] => has_two_budgets(cluster, tenant, first, second),
        });
    }
    let budgets = cluster.budgets.iter().zip(&members);
    found.extend(budgets.filter_map(|(budget, members)| pins_nodes(cluster, budget, members)));
    found
}

/// The index of what scales the nodes of a workload's pods, if any is known.
fn scaler_of(cluster: &Cluster, tenant: &Tenant) -> Option<usize> {
    tenant.pools.first().copied().or(cluster.cluster_autoscaler)
}

/// The index of what evicts a workload's pods in order to save a node, if anything does.
fn mover_of(cluster: &Cluster, tenant: &Tenant) -> Option<usize> {
    let pods = &tenant.constraints;
    let mut pools = cluster.pools.iter().filter(|(index, _)| tenant.pools.contains(index));
    let pool = pools.find(|(_, pool)| pool.spec.moves_pods() && !pods.do_not_disrupt);
    let is_spared = || {
        tenant.object.name.namespace() == "kube-system" || pods.have_local_storage().unwrap_or(true)
    };
    let autoscaler = || {
        cluster.cluster_autoscaler.filter(|_| pods.safe_to_evict.unwrap_or_else(|| !is_spared()))
    };
    pool.map(|(index, _)| *index).or_else(autoscaler)
}

fn pins_nodes(cluster: &Cluster, (index, budget): &Budget, members: &[&Tenant]) -> Option<Found> {
    let sum =
        |count: fn(&Tenant) -> u32| members.iter().map(|it| count(it)).fold(0, u32::saturating_add);
    let (fewest, most) = (sum(|it| *it.pods.start()), sum(|it| *it.pods.end()));
    let is_pinned_at = |count| budget.spec.spare(count, count) <= 0;
    let when = match budget.spec.is_closed() {
        true => String::new(),
        false if members.is_empty() || !is_pinned_at(fewest) => return None,
        false if is_pinned_at(most) => format!(" from a workload of {}", counted(most, "replica")),
        false => format!(" at the minimum of {}", counted(fewest, "replica")),
    };
    let (title, setting) = (budget.object.title(), &budget.setting);
    let message = format!(
        "With `{}: {}`, {title} lets no pod be evicted{when}. A node with such a pod can't be drained, so it is neither removed nor renewed.",
        setting.name, setting.value
    );
    let more = match (budget.spec.rule, members) {
        (Rule::MinAvailable(Amount::Pods(needed)), [only]) => {
            only.run_at_least(needed.saturating_add(1))
        }
        _ => Fix::default(),
    };
    let fix = more.or_else(one_at_a_time(budget));
    let scaler = match members {
        [] => cluster.pools.first().map(|(index, _)| *index).or(cluster.cluster_autoscaler),
        _ => members.iter().find_map(|tenant| scaler_of(cluster, tenant)),
    };
    let ends = !members.is_empty() && members.iter().all(|tenant| tenant.sleeps);
    let warning = Warning::new(WarningKind::NodePinned, &setting.location, message, fix);
    Some(Found {
        index: *index,
        warning: warning.note_if(scaler.is_none() || ends),
        witnesses: members.iter().flat_map(|it| &it.witnesses).copied().chain(scaler).collect(),
    })
}

fn one_at_a_time(budget: &DisruptionBudget) -> Fix {
    let has_minimum = matches!(budget.spec.rule, Rule::MinAvailable(_));
    fixes::one_at_a_time(&budget.object.title(), &(budget.object.address() + "/spec"), has_minimum)
}

fn has_two_budgets(
    cluster: &Cluster,
    tenant: &Tenant,
    first: &Budget,
    second: &Budget,
) -> Option<Found> {
    let [one, other] = [first, second].map(|(_, budget)| budget.object.title());
    let message = format!(
        "Both {one} and {other} select the pods of {}, and the API server evicts no such pod. Their nodes can't be drained.",
        tenant.object.title()
    );
    let (location, scaler) = (&second.1.object.node.location, scaler_of(cluster, tenant));
    let warning = Warning::new(
        WarningKind::NodePinned,
        location,
        message,
        "narrow the selector of one of them",
    );
    // Two versions of one budget are not applied together.
    (one != other).then(|| Found {
        index: second.0,
        warning: warning.note_if(scaler.is_none()),
        witnesses: [first.0, tenant.index].into_iter().chain(scaler).collect(),
    })
}

fn goes_offline(cluster: &Cluster, tenant: &Tenant, budget: Option<&Budget>) -> Option<Found> {
    let (mover, fewest) = (mover_of(cluster, tenant)?, *tenant.pods.start());
    let lets_all_go = budget.is_none_or(|(_, it)| it.spec.spare(fewest, fewest) >= fewest.into());
    if tenant.sleeps || !lets_all_go || fewest > 1 && tenant.constraints.are_spread() {
        return None;
    }
    let (title, by) = (tenant.object.title(), cluster.objects[mover].title());
    let message = match fewest {
        1 => format!(
            "{title} can run as a single pod, which {by} may evict to save a node. It is then down until the next one is ready."
        ),
        _ => format!(
            "The {fewest} pods of {title} may share a node, and no budget keeps {by} from evicting them all at once."
        ),
    };
    let fix = match (fewest, budget) {
        (1, None) => {
            "run at least 2 replicas, and add a PodDisruptionBudget with `maxUnavailable: 1`".into()
        }
        (_, None) => "add a PodDisruptionBudget with `maxUnavailable: 1`".into(),
        (1, Some(_)) => tenant.run_at_least(2),
        (_, Some((_, budget))) => one_at_a_time(budget),
    };
    let fix = if fix.alternatives.is_empty() { "run at least 2 replicas".into() } else { fix };
    let warning = Warning::new(WarningKind::DrainTakesOffline, tenant.location(), message, fix);
    let others = budget.map(|(index, _)| *index).into_iter().chain([mover]);
    Some(Found {
        index: tenant.index,
        warning: warning.note_if(fewest > 1),
        witnesses: tenant.witnesses.iter().copied().chain(others).collect(),
    })
}
