//! The reasons of Karpenter.

use super::Words;
use crate::base::{PoolId, Span, Time};
use crate::control::node::karpenter::{Census, Method, NodePool, Reason};
use crate::diagnostic::{Setting, counted, listed, significant};
use crate::manifest::nodes::DO_NOT_DISRUPT;
use crate::plan::{Group, Plan};

pub(super) fn words(plan: &Plan, pool: PoolId, time: Time, reason: Reason) -> Words {
    let pool = Cited {
        group: plan.group_of(pool),
        spec: plan.node_pool_at(plan.layout.pools[pool].group, time),
    };
    let holds = |pods: u32, why: &str| {
        Words::new(
            "orders nothing",
            format!("There is no room for {}, but {why}.", counted(pods, "pod")),
        )
    };
    let deletes = |pods: u32, why: &str| {
        Words::new(format!("deletes a node with {}", counted(pods, "pod")), why)
    };
    match reason {
        Reason::Provisioned { claims, pods } => Words::new(format!("orders {}", counted(claims, "node")), format!("No node, running or on order, has room for {}.", counted(pods, "pod"))),
        Reason::Launched { offering, choices } => {
            let (types, way) = (&plan.nodes.types, if offering.is_spot { "as spot" } else { "on demand" });
            let price = significant(offering.price(types).unwrap_or_default());
            let why = format!("At {price} an hour, it is the cheapest in stock of {} that would do.", counted(choices, "offering"));
            Words::new(format!("launches {} {way}", types[offering.instance_type].name), why)
        }
        Reason::OutOfStock { offerings, until } => Words::new(format!("finds {} out of stock", counted(offerings, "offering")), format!("They are not tried again before {until:#}.")),
        Reason::LaunchRefused { until } => Words::new("fails to launch a node", format!("The cloud refused, and the next try is at {until:#}. Until a launch succeeds, nothing is planned for any pool.")),
        Reason::LaunchGivenUp => Words::new("gives up a claim", "The cloud has refused its launch for five minutes."),
        Reason::NeverRegistered => Words::new("gives up a claim", "Its node has not registered within 15 minutes."),
        Reason::AwaitingNodes { pods } => Words::new("waits for its nodes", format!("What is on order has room for {}.", counted(pods, "pod"))),
        Reason::PodsTooLarge { pods } => holds(pods, "no type that the pool allows would hold one"),
        Reason::AtLimit { pods } => holds(pods, "the pool's limits leave too little for another node").citing(pool.limits()),
        Reason::NoStock { pods } => holds(pods, "every offering that would do was out of stock in the last 3 minutes"),
        Reason::Stalled => Words::new("orders nothing", "A claim has yet to launch, and until then nothing is planned for any pool."),
        Reason::Consolidated { method, nodes, pods, price, replacement } => {
            let (price, moved) = (significant(price), counted(pods, "pod"));
            let (what, why) = match replacement {
                _ if method == Method::Empty => (format!("deletes {}", counted(nodes, "empty node")), format!("That saves {price} an hour.")),
                None => (format!("deletes {} to move {moved}", counted(nodes, "node")), format!("The other nodes have room, which saves {price} an hour.")),
                Some(new) => (format!("replaces {} to move {moved}", counted(nodes, "node")), format!("One new node at {} an hour is enough, in place of {price}.", significant(new))),
            };
            Words::new(what, why).citing(pool.consolidation())
        }
        Reason::ReplacementFailed { nodes } => Words::new(format!("untaints {}", counted(nodes, "node")), "The replacement has vanished, or has not come within 10 minutes."),
        Reason::CommandForgotten { nodes } => Words::new(format!("leaves {} tainted", counted(nodes, "node")), "The first node of their command has vanished, and Karpenter finds a command only by that."),
        Reason::Expired { pods } => deletes(pods, "It has expired, which no budget restricts, and nothing is ordered ahead.").citing([pool.cite(&["template", "spec", "expireAfter"], pool.spec.expire_after)]),
        Reason::Interrupted { pods } => deletes(pods, "The cloud is about to take this spot node back."),
        Reason::Forced { pods } => Words::new(format!("deletes {} outright", counted(pods, "pod")), "The time for the node's drain is running out, so no budget or annotation counts any more.")
            .citing([pool.cite(&["template", "spec", "terminationGracePeriod"], pool.spec.termination_grace_period)]),
        Reason::NodeRemoved => Words::new("removes a node", "It was drained, and its instance has shut down."),
        Reason::Validating { nodes, until, .. } => Words::new(format!("means to remove {}", counted(nodes, "node")), format!("It checks at {until:#} that this still holds.")).citing(pool.consolidation()),
        Reason::Cancelled => Words::new("drops its proposal", "The cluster changed in the 15 seconds of its validation."),
        Reason::Kept(census) => Words::new("removes nothing", of_census(census)).citing(pool.consolidation()),
        Reason::TerminationRefused => Words::new("fails to terminate a node", "The cloud refused, and it tries again within 10 seconds."),
        Reason::Blocked { blocker, nodes } => Words::new(format!("passes over {}", counted(nodes, "node")), "A pod can't be moved.").blocked_by(plan, blocker, DO_NOT_DISRUPT),
        Reason::DrainBlocked { blocker } => Words::new("waits to drain a node", "A pod can't be evicted yet.").blocked_by(plan, blocker, DO_NOT_DISRUPT),
    }
}

fn of_census(census: Census) -> String {
    let counts = [
        (census.leaving, "already leaving"),
        (census.unsettled, "within `consolidateAfter`"),
        (census.nominated, "about to get pods"),
        (census.blocked, "with a pod that can't be moved"),
        (census.occupied, "not empty"),
        (census.over_budget, "held back by the budgets"),
        (census.needed, "for which it has found nothing cheaper"),
    ];
    let parts = counts.into_iter().filter(|(count, _)| *count > 0);
    match &Vec::from_iter(parts.map(|(count, what)| format!("{} {what}", counted(count, "node"))))[..]
    {
        [] => "The pool has no nodes.".to_owned(),
        parts => format!("The pool has {}.", listed(parts)),
    }
}

/// A NodePool as it stands at one time.
struct Cited<'p> {
    group: &'p Group,
    spec: &'p NodePool,
}

impl Cited<'_> {
    fn cite(&self, keys: &[&str], value: Option<Span>) -> Setting {
        self.cite_text(keys, value.map_or("Never".to_owned(), Span::as_go_writes_it))
    }

    fn cite_text(&self, keys: &[&str], value: String) -> Setting {
        self.group.outline.cite(&[&["spec"], keys].concat(), keys[keys.len() - 1], value)
    }

    fn consolidation(&self) -> [Setting; 3] {
        let policy =
            if self.spec.keeps_underused { "WhenEmpty" } else { "WhenEmptyOrUnderutilized" };
        let budgets =
            Vec::from_iter(self.spec.budgets.iter().map(|budget| budget.nodes.to_string()));
        [
            self.cite_text(&["disruption", "consolidationPolicy"], policy.to_owned()),
            self.cite(&["disruption", "consolidateAfter"], self.spec.consolidate_after),
            self.cite_text(&["disruption", "budgets"], budgets.join(", ")),
        ]
    }

    fn limits(&self) -> [Setting; 1] {
        let limits =
            self.spec.limits.written().into_iter().map(|(key, value)| format!("{key} {value}"));
        [self.cite_text(&["limits"], Vec::from_iter(limits).join(", "))]
    }
}
