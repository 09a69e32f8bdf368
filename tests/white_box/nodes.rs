//! What holds for every node and every eviction, under each of the three node autoscalers. No
//! series shows a single node or pod, so an observer of the run checks them.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{TestCaseResult, TestRunner};

use super::worlds::app::App;
use super::worlds::choices::{Choices, drawn};
use super::worlds::draining::Budget;
use super::worlds::platform::Group;
use super::worlds::pods::Amount;
use super::worlds::{World, config, faults};
use crate::base::{PoolId, Resources, Time, WorkloadId, WorkloadInstanceId};
use crate::control::Replicas;
use crate::control::node::Node;
use crate::model::nodes::NodeCounts;
use crate::plan::Plan;
use crate::scenario::Documents;
use crate::sim::{Displaced, Displacement, Observation, Observer, simulate};

struct Auditor<'a, const ALLOWS_SHORTCUTS: bool> {
    world: &'a World,
    plan: &'a Plan,
    /// Each instance's latest counts, and the ready pods that it has had to give up since.
    pods: BTreeMap<WorkloadInstanceId, (Replicas, u32)>,
    nodes: BTreeMap<PoolId, NodeCounts>,
    /// All that happened to nodes and pods, in order.
    log: Vec<String>,
    breaches: Vec<String>,
    /// The kinds of displacement that there were, and whether under a budget.
    reached: BTreeSet<String>,
}

/// Audits a world, and checks that skipping idle work changes nothing in it.
pub(super) fn check(world: &World, plan: &Plan) -> TestCaseResult {
    let Some(group) = &world.group else { return Ok(()) };
    let quick = Auditor::<true>::of(world, plan);
    prop_assert!(quick.breaches.is_empty(), "{:#?}", quick.breaches.first());
    if group.drainer.is_some() {
        let thorough = Auditor::<false>::of(world, plan);
        let parting = quick.log.iter().zip(&thorough.log).find(|(one, other)| one != other);
        prop_assert_eq!(parting, None, "with and without shortcuts");
        prop_assert_eq!(
            quick.log.len(),
            thorough.log.len(),
            "{:?}",
            thorough.log.get(quick.log.len())
        );
    }
    Ok(())
}

impl<'a, const ALLOWS_SHORTCUTS: bool> Auditor<'a, ALLOWS_SHORTCUTS> {
    fn of(world: &'a World, plan: &'a Plan) -> Self {
        let (pods, nodes, log, breaches, reached) = Default::default();
        let mut auditor = Self { world, plan, pods, nodes, log, breaches, reached };
        simulate(plan, &mut auditor).unwrap();
        auditor
    }

    fn app(&self, instance: WorkloadInstanceId) -> &'a App {
        let name = &self.plan.workloads[self.plan.layout.instances[instance].workload].name;
        self.world.apps.iter().find(|app| app.name == name).unwrap()
    }

    fn require(&mut self, holds: bool, now: Time, breach: impl FnOnce() -> String) {
        self.breaches.extend((!holds).then(|| format!("at {now}: {}", breach())));
    }

    fn audit_node(&mut self, now: Time, node: &Node) {
        let pods = node.pods.iter().map(|pod| self.plan.layout.pods[pod.owner].requests);
        let requested = pods.fold(Resources::default(), |sum, requests| sum + requests);
        let fits =
            node.pods.is_empty() || (requested + node.size.overhead).fits_in(node.size.allocatable);
        self.require(fits && requested == node.requested, now, || format!("overfull: {node:?}"));
    }

    fn audit_displacement(&mut self, now: Time, pod: Displaced) {
        let (app, group) = (self.app(pod.instance), self.world.group.as_ref().unwrap());
        let has_fault = |mode| self.world.faults.iter().any(|fault| fault.mode == mode);
        let is_interrupted = has_fault("spot-interruption");
        let has_cause = match (pod.by, &group.drainer) {
            (Displacement::NodeLoss, _) => has_fault("node-loss") || is_interrupted,
            (Displacement::Eviction, None) => false,
            (Displacement::Eviction, Some(_)) => {
                let needed = app.tenancy.budget.map_or(0, |it| needed(it, pod.left.desired));
                let keeps_budget = !pod.was_ready || pod.left.ready >= needed;
                self.require(keeps_budget, now, || format!("past the budget: {pod:?}"));
                true
            }
            // Escalator asks no budget, and nor does Karpenter once a node's grace period is up.
            (Displacement::Deletion, None) => true,
            (Displacement::Deletion, Some(drainer)) => {
                let mut pools = drainer.karpenter.iter().flat_map(|it| &it.pools);
                drainer.legacy.is_some()
                    || pools
                        .any(|(_, it)| it["template"]["spec"]["terminationGracePeriod"].is_string())
            }
        };
        self.require(has_cause, now, || format!("with no cause: {pod:?}"));
        self.pods.entry(pod.instance).or_default().1 += u32::from(pod.was_ready);
        let controller = match &group.drainer {
            None => "Escalator",
            Some(drainer) if drainer.legacy.is_some() => "Escalator and another",
            Some(drainer) if drainer.karpenter.is_none() => "the Cluster Autoscaler",
            Some(drainer) if drainer.cluster_autoscaler.is_none() => "Karpenter",
            Some(_) => "both",
        };
        let budget = if app.tenancy.budget.is_some() { " and a budget" } else { "" };
        self.reached.insert(format!("{:?} under {controller}{budget}", pod.by));
    }

    /// Ready pods go only with a lower count or a displacement, unless they end or fail of themselves.
    fn audit_counts(&mut self, now: Time, instance: WorkloadInstanceId, counts: Replicas) {
        let app = self.app(instance);
        let (before, displaced) = self.pods.insert(instance, (counts, 0)).unwrap_or_default();
        if !app.runs_jobs() && app.pods.faults.is_empty() && app.pods.releases.is_empty() {
            // A StatefulSet sheds its highest ordinals, even while a lower one has no pod.
            let span = if app.kind == "StatefulSet" { before.desired } else { 0 };
            let scaled_away = before.pods.max(span).saturating_sub(counts.desired);
            let is_accounted_for = counts.ready + displaced + scaled_away >= before.ready;
            self.require(is_accounted_for, now, || format!("{before:?} became {counts:?}"));
        }
    }
}

/// The ready pods that a budget keeps.
fn needed(budget: Budget, desired: u32) -> u32 {
    let count = |amount| match amount {
        Amount::Pods(count) => count,
        Amount::Percent(percent) => (desired * percent).div_ceil(100),
    };
    match budget {
        Budget::MinAvailable(amount) => count(amount),
        Budget::MaxUnavailable(amount) => desired.saturating_sub(count(amount)),
    }
}

impl<const ALLOWS_SHORTCUTS: bool> Observer for Auditor<'_, ALLOWS_SHORTCUTS> {
    const OBSERVES_STEPS: bool = false;
    const ALLOWS_SHORTCUTS: bool = ALLOWS_SHORTCUTS;

    fn observe(&mut self, now: Time, observation: Observation) {
        match observation {
            Observation::Scheduled { instance, node } => {
                self.audit_node(now, node);
                let mut choices = self.plan.layout.pods[instance].choices.iter();
                let may_run = node.takes_pods() && choices.any(|it| it.pool == node.kind.pool);
                self.require(may_run, now, || format!("{instance:?} may not run on {node:?}"));
                self.log.push(format!("{now}: {instance:?} goes to {:?}", node.id));
            }
            Observation::Nodes { pool, counts, registry, .. } => {
                registry.of(pool).for_each(|node| self.audit_node(now, node));
                if self.nodes.insert(pool, counts) != Some(counts) {
                    self.log.push(format!("{now}: {pool:?} has {counts:?}"));
                }
            }
            Observation::Displaced(pod) => {
                self.audit_displacement(now, pod);
                self.log.push(format!("{now}: {pod:?}"));
            }
            Observation::Pods { instance, replicas, .. } => {
                self.audit_counts(now, instance, replicas)
            }
            Observation::Instance { instance, .. } => _ = self.pods.remove(&instance),
            _ => {}
        }
    }

    fn watches(&self, _: WorkloadId) -> bool {
        false
    }

    /// A controller that never leaves an instant then fails the run, and does not hang it.
    fn is_full(&self) -> bool {
        self.log.len() > 200_000
    }
}

/// A cluster that runs long enough for back-offs and expiries, whose workloads an operator scales.
fn cluster(choices: &Choices) -> World {
    let mut world = World::draw_empty(choices.seconds(600..=3_600), choices);
    world.group = Some(Group::draw(choices));
    for name in &["web", "api", "batch"][..choices.within(1..=3) as usize] {
        let app = App::draw(name, None, &world, choices);
        world.apps.push(App { is_on_nodes: true, queue: None, ..app });
    }
    world.faults = faults::draw_for_platform(&world, choices);
    if choices.within(0..=5) > 0 {
        world.drain_nodes(choices);
    }
    world
}

fn plan_of(world: &World) -> Plan {
    Documents::from_yaml(&world.scenario()).unwrap().compile().unwrap().0
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn no_node_is_overfull_no_budget_is_broken_and_no_pod_is_lost(world in drawn(cluster)) {
        check(&world, &plan_of(&world))?;
    }
}

#[test]
fn the_clusters_reach_every_way_to_lose_a_pod() {
    let mut unreached = vec![
        "Deletion under Escalator",
        "Eviction under the Cluster Autoscaler and a budget",
        "Eviction under Karpenter and a budget",
        "Deletion under Karpenter and a budget",
        "NodeLoss under the Cluster Autoscaler",
        "NodeLoss under Karpenter",
        "Eviction under both",
        "Deletion under Escalator and another",
        "Eviction under Escalator and another",
    ];
    let mut runner = TestRunner::deterministic();
    for _ in 0..200 {
        let world = drawn(cluster).new_tree(&mut runner).unwrap().current();
        let reached = Auditor::<true>::of(&world, &plan_of(&world)).reached;
        unreached.retain(|way| !reached.contains(*way));
        if unreached.is_empty() {
            break;
        }
    }
    assert!(unreached.is_empty(), "{unreached:?}");
}
