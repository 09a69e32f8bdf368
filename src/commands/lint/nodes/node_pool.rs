//! The checks of Karpenter's NodePools.

use super::tenant::Tenant;
use super::{Cluster, Found};
use crate::base::{Resources, Span};
use crate::control::node::karpenter::{Cause, Limits};
use crate::diagnostic::{Fix, Location, Warning, WarningKind, fixes, listed_briefly};
use crate::manifest::Object;
use crate::manifest::nodes::NodePool;

struct Check<'a> {
    cluster: &'a Cluster<'a>,
    index: usize,
    object: &'a Object,
    pool: &'a NodePool,
}

pub(super) fn check(cluster: &Cluster) -> Vec<Found> {
    let of_pool = |(index, pool): &(usize, NodePool)| {
        let check = Check { cluster, index: *index, object: &cluster.objects[*index], pool };
        let alone =
            [check.spot_only(), check.churn(), check.budget_gap(), check.keeps_empty_nodes()];
        let found = |warning| Found { index: *index, warning, witnesses: Vec::new() };
        Vec::from_iter(alone.into_iter().flatten().map(found).chain(check.ceiling()))
    };
    cluster.pools.iter().flat_map(of_pool).collect()
}

impl Check<'_> {
    /// The place of a field, or of the nearest one above it that is written.
    fn at(&self, path: &[&str]) -> &Location {
        let below = |length| self.object.node.descendant(&path[..length]);
        &(0..=path.len()).rev().find_map(below).unwrap_or(&self.object.node).location
    }

    /// The finding for limits that are too low for the workloads that have no other pool.
    fn ceiling(&self) -> Option<Found> {
        let is_bound =
            |it: &&Tenant| it.pools == [self.index] && it.requests != Resources::default();
        let tenants = Vec::from_iter(self.cluster.tenants.iter().filter(is_bound));
        let requested =
            tenants.iter().fold(Resources::default(), |sum, it| sum + it.requests * *it.pods.end());
        let (limit, none) = (self.pool.spec.limits.capacity, Limits::NONE.capacity);
        // This keeps only the amounts of the resources of which the pods request too much.
        let where_short = |Resources { cpu, memory }| {
            let cpu = if requested.cpu > limit.cpu { cpu } else { none.cpu };
            let memory = if requested.memory > limit.memory { memory } else { none.memory };
            Limits { capacity: Resources { cpu, memory }, ..Limits::NONE }
        };
        let (first, _) = *where_short(limit).written().first()?;
        let message = format!(
            "{} is limited to {}. At full size, the pods of {} request {}, and no other pool takes them.",
            self.object.title(),
            where_short(limit).in_words(),
            listed_briefly(&Vec::from_iter(tenants.iter().map(|it| it.object.title()))),
            where_short(requested).in_words()
        );
        let enough = where_short(requested * 2);
        let words = format!(
            "set the limit to {}, which is twice what they request, since it counts whole nodes",
            enough.in_words()
        );
        let raise = |fix: Fix, (key, value)| fix.and(&format!("spec.limits.{key}"), value);
        let fix = enough.written().into_iter().fold(Fix::from(words), raise);
        let warning = Warning::new(
            WarningKind::NodeCeiling,
            self.at(&["spec", "limits", first]),
            message,
            fix,
        );
        Some(Found {
            index: self.index,
            // Other nodes may take the pods, and a limit of 0 is the way to retire a pool.
            warning: warning.note_if(self.cluster.cluster_autoscaler.is_some() || limit.cpu == 0),
            witnesses: tenants.iter().flat_map(|it| &it.witnesses).copied().collect(),
        })
    }

    fn spot_only(&self) -> Option<Warning> {
        let path = self.pool.spot_only()?;
        let has_fallback = self.cluster.pools.iter().any(|(_, other)| other.spot_only().is_none());
        let message = format!(
            "{} allows only spot, and no other pool allows `on-demand`. While spot is out of stock, new pods get no node.",
            self.object.title()
        );
        let at = self.at(&["spec", "template", "spec", "requirements"]);
        (!has_fallback).then(|| {
            Warning::new(WarningKind::StockOut, at, message, fixes::allow_on_demand(&path))
        })
    }

    fn churn(&self) -> Option<Warning> {
        let spec = &self.pool.spec;
        let message = format!(
            "{} evicts pods to save a node as soon as it can. Under a load that swings, each rise then waits for a boot.",
            self.object.title()
        );
        let fix = Fix::edit(
            "set a `consolidateAfter` that outlasts the load's troughs, such as `10m`",
            fixes::CONSOLIDATE_AFTER,
            "10m",
        );
        let at = self.at(&["spec", "disruption", "consolidateAfter"]);
        // Before v1, only empty nodes could be made to wait.
        let can_wait = NodePool::is_v1(self.object);
        (can_wait && spec.moves_pods() && spec.consolidate_after == Some(Span::ZERO))
            .then(|| Warning::new(WarningKind::NodeChurn, at, message, fix).note_if(true))
    }

    /// The warning for a reason of disruption that no budget covers, at least some of the time.
    fn budget_gap(&self) -> Option<Warning> {
        let spec = &self.pool.spec;
        let causes =
            spec.moves_pods().then_some(Cause::Underutilized).into_iter().chain([Cause::Drifted]);
        let covering = |cause| spec.budgets.iter().filter(move |it| it.covers(cause));
        let cause =
            causes.into_iter().find(|cause| covering(*cause).all(|it| it.window.is_some()))?;
        let reason: &str = cause.into();
        let gap = match covering(cause).next() {
            Some(_) => format!(
                "Each budget of {} for `{reason}` has a schedule. Outside those",
                self.object.title()
            ),
            None => {
                format!("No budget of {} covers `{reason}`. For that reason", self.object.title())
            }
        };
        let message = format!("{gap}, any number of nodes may be disrupted at once.");
        let path = format!("spec.disruption.budgets[{}].nodes", spec.budgets.len());
        let fix = Fix::edit(
            "add the default budget back, as one more item: `- nodes: 10%`",
            &*path,
            "10%",
        );
        // Several schedules may cover all hours between them.
        let is_unsure = covering(cause).count() > 1;
        let at = self.at(&["spec", "disruption", "budgets"]);
        Some(Warning::new(WarningKind::BudgetGap, at, message, fix).note_if(is_unsure))
    }

    fn keeps_empty_nodes(&self) -> Option<Warning> {
        let index = self.pool.spec.barring(Cause::Empty)?;
        let message = format!(
            "{} has a budget of 0 that always holds, so not even an empty node is removed until it expires.",
            self.object.title()
        );
        let path = format!("spec.disruption.budgets[{index}].reasons");
        let mut others = self.pool.spec.budgets[index].reasons.clone();
        if others.is_empty() {
            others = vec![Cause::Underutilized, Cause::Drifted];
        }
        let names =
            Vec::from_iter(others.into_iter().filter(|it| *it != Cause::Empty).map(<&str>::from));
        let fix = match names[..] {
            [] => Fix::edit("set its `nodes: 10%`", &*path.replace("reasons", "nodes"), "10%"),
            _ => {
                let list = format!("[{}]", names.join(", "));
                Fix::edit(
                    format!("give it `reasons: {list}`, which still protects busy nodes"),
                    &*path,
                    list,
                )
            }
        };
        Some(Warning::new(
            WarningKind::NodesNeverRemoved,
            self.at(&["spec", "disruption", "budgets"]),
            message,
            fix,
        ))
    }
}
