//! Atlassian's Escalator at 043bb1b: one scan of one node group (`pkg/controller`).

mod lock;
mod sizing;
mod spec;

use std::collections::BTreeSet;

use super::{Action, Eviction, Registry};
use crate::base::{NodeId, PoolId, Span, Time};
use lock::{LockState, ScaleLock};
pub(crate) use spec::{Config, Demand, Inputs, Node};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    pub(crate) reason: Reason,
    /// The percentages of CPU and memory requested, or `None` if the scan stopped before sizing.
    pub(crate) percent: Option<[f64; 2]>,
    pub(crate) untainted: u32,
    /// The change in untainted nodes that the scan wanted.
    pub(crate) delta: i64,
    pub(crate) actions: Actions,
    /// The time for which the lock had been held, if this scan released it.
    pub(crate) released_after: Option<Span>,
    /// Whether the lock is held after the scan.
    pub(crate) locked: bool,
}

impl Decision {
    /// The time from which a scan could depart from this one, though the cluster had not changed.
    pub(crate) fn repeats_until(&self, inputs: Inputs) -> Time {
        let Inputs { config, now, nodes, .. } = inputs;
        if !self.actions.is_empty() || config.max_node_age.is_some() {
            return now;
        }
        let unlocks = if let Reason::Locked { until } = self.reason { until } else { Time::NEVER };
        let deadlines = nodes.iter().filter_map(|node| end_of_grace(config, node));
        deadlines.filter(|time| *time > now).fold(unlocks, Time::min)
    }
}

/// The changes that a scan makes, or in dry mode would have made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Actions {
    pub(crate) untaint: Vec<NodeId>,
    pub(crate) order: u32,
    pub(crate) delete: Vec<NodeId>,
    pub(crate) taint: Vec<NodeId>,
    pub(crate) obstacle: Option<CloudLimit>,
}

impl Actions {
    pub(crate) fn is_empty(&self) -> bool {
        self.order == 0
            && self.untaint.is_empty()
            && self.delete.is_empty()
            && self.taint.is_empty()
    }

    /// The actions as the cluster takes them. `NoExecute` deletes pods whatever their budgets say.
    pub(crate) fn on(&self, pool: PoolId, config: &Config, nodes: &Registry) -> Vec<Action> {
        if config.dry_mode {
            return Vec::new();
        }
        let emptied = self.taint.iter().filter(|_| config.taint_evicts);
        let evictions = emptied.flat_map(|&node| {
            let forced = move |pod| Eviction { node, pod, is_forced: true, longest_grace: None };
            nodes[node].live_pods().map(move |pod| Action::Evict(forced(pod.serial)))
        });
        (self.untaint.iter().copied().map(Action::Untaint))
            .chain(self.taint.iter().copied().map(Action::Taint))
            .chain((self.order > 0).then_some(Action::Order(pool, self.order)))
            .chain(self.delete.iter().copied().map(Action::Terminate))
            .chain(evictions)
            .collect()
    }
}

/// The cloud's reason for not doing all that a scan asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CloudLimit {
    Refusal,
    Maximum,
    Minimum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The group has no nodes and no pods. The lock is not checked, so an empty group stays locked.
    Empty,
    /// Fewer nodes than `min_nodes` are registered, and Escalator gives up rather than add any.
    TooFewNodes,
    /// Fewer nodes than `min_nodes` are untainted, which Escalator corrects in spite of the lock.
    TooFewUntainted,
    Locked {
        until: Time,
    },
    BelowLowerThreshold,
    BelowUpperThreshold,
    Steady,
    AboveThreshold,
    FromZero,
    Starved,
    NodeAge,
    AboveMaximum,
}

/// The state that Escalator keeps for one node group between scans.
#[derive(Clone, Debug, Default)]
pub(crate) struct Escalator {
    lock: ScaleLock,
    knows_node_size: bool,
    /// The nodes tainted in dry mode, whose taints exist only here.
    dry_mode_taints: BTreeSet<NodeId>,
}

impl Escalator {
    pub(crate) fn scan(&mut self, inputs: Inputs) -> Decision {
        let Inputs { config, now, nodes, .. } = inputs;
        self.knows_node_size |= !nodes.is_empty();
        let (tainted, untainted): (Vec<&Node>, Vec<&Node>) = nodes
            .iter()
            .filter(|node| !node.is_cordoned)
            .partition(|node| node.tainted.is_some() || self.dry_mode_taints.contains(&node.id));
        let shortfall = i64::from(config.min_nodes) - untainted.len() as i64;
        let (mut percent, mut released_after) = (None, None);
        let (reason, delta) = if nodes.is_empty() && !inputs.demand.has_pods {
            (Reason::Empty, None)
        } else if nodes.len() < config.min_nodes as usize {
            (Reason::TooFewNodes, None)
        } else if shortfall > 0 {
            (Reason::TooFewUntainted, Some(shortfall))
        } else {
            match self.lock.check(now, config.cool_down) {
                LockState::Held { until } => (Reason::Locked { until }, None),
                check => {
                    let sizing = sizing::size(inputs, &untainted, self.knows_node_size);
                    percent = Some(sizing.percent);
                    released_after =
                        if let LockState::Released(held) = check { Some(held) } else { None };
                    (sizing.reason, Some(sizing.delta))
                }
            }
        };
        let actions = match delta {
            None => Actions::default(),
            // A scan that grows does not reap, so the hard grace period is no deadline.
            Some(delta @ 1..) => grow(inputs, &tainted, delta),
            Some(delta) => Actions {
                taint: choose_taints(inputs, &untainted, -delta),
                ..reap(inputs, &tainted)
            },
        };
        self.remember(inputs, &actions);
        Decision {
            reason,
            percent,
            untainted: untainted.len() as u32,
            delta: delta.unwrap_or(0),
            actions,
            released_after,
            locked: self.lock.is_held(),
        }
    }

    fn remember(&mut self, inputs: Inputs, actions: &Actions) {
        if actions.order > 0 {
            self.lock.take(inputs.now);
        }
        if inputs.config.dry_mode {
            actions.untaint.iter().for_each(|node| _ = self.dry_mode_taints.remove(node));
            self.dry_mode_taints.extend(&actions.taint);
        }
    }
}

/// Untaints the newest nodes, then orders the rest up to the cloud's maximum, not `max_nodes`.
fn grow(inputs: Inputs, tainted: &[&Node], wanted: i64) -> Actions {
    let Inputs { cloud, config, .. } = inputs;
    let untaint: Vec<NodeId> =
        tainted.iter().rev().take(wanted as usize).map(|node| node.id).collect();
    let rest = wanted - untaint.len() as i64;
    let allowed = rest.min(cloud.max.saturating_sub(cloud.target).into()) as u32;
    let (order, obstacle) = if allowed > 0 && cloud.refuses && !config.dry_mode {
        (0, Some(CloudLimit::Refusal))
    } else {
        (allowed, (i64::from(allowed) < rest).then_some(CloudLimit::Maximum))
    };
    Actions { untaint, order, obstacle, ..Actions::default() }
}

/// Deletes all the nodes whose grace period is over, or none. Escalator never drains one first.
fn reap(inputs: Inputs, tainted: &[&Node]) -> Actions {
    let Inputs { config, now, cloud, .. } = inputs;
    let is_due = |node: &&&Node| end_of_grace(config, node).is_some_and(|end| end <= now);
    let delete: Vec<NodeId> = tainted.iter().filter(is_due).map(|node| node.id).collect();
    let obstacle = match delete.len() {
        0 => None,
        due if i64::from(cloud.target) - (due as i64) < i64::from(cloud.min) => {
            Some(CloudLimit::Minimum)
        }
        _ => cloud.refuses.then_some(CloudLimit::Refusal),
    };
    Actions {
        delete: if obstacle.is_none() { delete } else { Vec::new() },
        obstacle,
        ..Actions::default()
    }
}

/// The time from which a tainted node may be deleted.
fn end_of_grace(config: &Config, node: &Node) -> Option<Time> {
    let grace = if node.pods == 0 { config.soft_grace } else { config.hard_grace };
    Some(node.tainted?.whole_second() + grace)
}

/// Chooses the oldest nodes to taint, busy or not.
fn choose_taints(inputs: Inputs, untainted: &[&Node], wanted: i64) -> Vec<NodeId> {
    let Inputs { config, cloud, .. } = inputs;
    let above_minimum = untainted.len() - config.min_nodes as usize;
    let above_cloud_minimum =
        cloud.target.checked_sub(cloud.min).map_or(usize::MAX, |room| room as usize);
    untainted
        .iter()
        .take((wanted as usize).min(above_minimum).min(above_cloud_minimum))
        .map(|node| node.id)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Resources;
    use crate::control::node::Cloud;

    const CONFIG: Config = Config {
        min_nodes: 1,
        max_nodes: 10,
        lower_threshold: 10.0,
        upper_threshold: 40.0,
        scale_up_threshold: 70.0,
        slow_removal_rate: 1,
        fast_removal_rate: 2,
        soft_grace: Span::from_seconds(60),
        hard_grace: Span::from_seconds(600),
        cool_down: Span::from_seconds(120),
        max_node_age: None,
        taint_evicts: false,
        dry_mode: false,
        scale_on_starve: false,
    };
    const CLOUD: Cloud = Cloud { target: 4, min: 1, max: 10, refuses: false };

    fn four_nodes() -> [Node; 4] {
        [0, 1, 2, 3].map(|number| Node {
            id: NodeId { number, slot: 0 },
            registered: Time::START,
            tainted: None,
            is_cordoned: false,
            pods: 0,
            requested: cpu(0),
        })
    }

    fn cpu(cpu: i128) -> Resources {
        Resources { cpu, memory: 0 }
    }

    /// A scan's inputs one soft grace period into the run, with room for 100 on each node.
    fn inputs(nodes: &[Node], requested: i128) -> Inputs<'_> {
        Inputs {
            config: &CONFIG,
            now: Time::after(CONFIG.soft_grace),
            nodes,
            allocatable: cpu(100),
            cloud: CLOUD,
            demand: Demand { has_pods: true, requested: cpu(requested), largest_pending: None },
        }
    }

    #[test]
    fn dry_mode_forgets_just_the_taints_that_it_lifts() {
        let (nodes, config) = (four_nodes(), &Config { dry_mode: true, ..CONFIG });
        let mut escalator = Escalator::default();
        let mut scan = |requested| escalator.scan(Inputs { config, ..inputs(&nodes, requested) });
        assert_eq!(scan(0).actions.taint, [nodes[0].id, nodes[1].id]);
        // 100% of two nodes, and then 83% of three, each want one more.
        assert_eq!(scan(200).actions.untaint, [nodes[1].id]);
        assert_eq!(scan(250).actions.untaint, [nodes[0].id]);
    }

    #[test]
    fn the_cloud_refuses_only_what_it_is_asked() {
        let nodes = four_nodes();
        let obstacle = |requested, max| {
            let cloud = Cloud { max, refuses: true, ..CLOUD };
            let inputs = Inputs { cloud, ..inputs(&nodes, requested) };
            Escalator::default().scan(inputs).actions.obstacle
        };
        assert_eq!(obstacle(200, 10), None);
        assert_eq!(obstacle(400, 10), Some(CloudLimit::Refusal));
        assert_eq!(obstacle(400, 4), Some(CloudLimit::Maximum));
    }

    #[test]
    fn the_clouds_minimum_keeps_a_node_that_is_due() {
        let mut nodes = four_nodes();
        nodes[0].tainted = Some(Time::START);
        let [above, at] = [3, 4].map(|min| {
            let inputs = Inputs { cloud: Cloud { min, ..CLOUD }, ..inputs(&nodes, 150) };
            Escalator::default().scan(inputs).actions
        });
        assert_eq!(above, Actions { delete: vec![nodes[0].id], ..Actions::default() });
        assert_eq!(at, Actions { obstacle: Some(CloudLimit::Minimum), ..Actions::default() });
        assert_eq!([above.is_empty(), at.is_empty()], [false, true]);
    }
}
