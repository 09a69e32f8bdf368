//! The explanation of why things stood as they did at one instant of a run.

use std::collections::BTreeMap;

use super::account::Account;
use super::placement::cluster_names;
use super::pods;
use super::scope::Scope;
use super::settings::pause;
use super::snapshot::{ControllerRuns, NearestDecisions, ObservedDecision, Snapshot};
use crate::base::{FaultId, PoolId, RuleId, Span, Time, WorkloadInstanceId};
use crate::control::Replicas;
use crate::control::node::Topic;
use crate::diagnostic::{Result, Setting, counted};
use crate::plan::{Autoscaler, Plan};
use crate::sim::simulate;

pub(crate) struct Explanation {
    pub(crate) at: Time,
    /// The faults that are on, and since when.
    pub(crate) faults: BTreeMap<FaultId, Time>,
    pub(crate) sections: Vec<Section>,
}

/// The subject of a section.
#[derive(Clone, Copy)]
pub(crate) enum Row {
    Instance(WorkloadInstanceId),
    Pool(PoolId),
    Rule(RuleId),
}

/// The part of an explanation that covers one instance, pool or rule.
pub(crate) struct Section {
    pub(crate) row: Row,
    pub(crate) name: String,
    /// The desired replicas, the nodes asked of the cloud, or the clusters decided on.
    pub(crate) count: u32,
    pub(crate) state: String,
    /// Remarks that belong to no decision, such as why there is none.
    pub(crate) notes: Vec<(String, Option<Setting>)>,
    pub(crate) last_change: Option<Account>,
    /// The latest decision of each controller, in time order.
    pub(crate) latest: Vec<Account>,
    pub(crate) next_change: Option<Account>,
}

impl Explanation {
    /// Runs the plan and explains the instant `at`. What happens at `at` itself counts as past.
    pub(crate) fn of(plan: &Plan, scope: &Scope, at: Time) -> Result<Self> {
        let mut snapshot = Snapshot::new(plan, scope, at);
        simulate(plan, &mut snapshot)?;
        let query = Query { plan, snapshot: &snapshot, at };
        // A cluster that does not run a workload is worth a section only if it was asked about.
        let runs =
            |instance: &WorkloadInstanceId| snapshot.instances[*instance].state.started.is_some();
        let instances =
            scope.instances.iter().filter(|instance| runs(instance) || scope.instances.len() == 1);
        let pools = scope.pools.iter().filter(|id| {
            let pool = &plan.layout.pools[**id];
            pool.cluster.is_none() || pool.instances.iter().any(runs)
        });
        let sections = (instances.map(|instance| query.instance(*instance)))
            .chain(pools.map(|pool| query.pool(*pool)))
            .chain(scope.rules.iter().map(|rule| query.rule(*rule)))
            .collect();
        Ok(Self { at, sections, faults: snapshot.faults })
    }
}

/// A builder of sections from a finished snapshot.
struct Query<'a> {
    plan: &'a Plan,
    snapshot: &'a Snapshot<'a>,
    at: Time,
}

impl Query<'_> {
    fn instance(&self, id: WorkloadInstanceId) -> Section {
        let (plan, nearest) = (self.plan, &self.snapshot.instances[id]);
        let (instance, replicas) = (&plan.layout.instances[id], nearest.state.replicas);
        let autoscalers =
            instance.autoscalers.iter().map(|by| (by, &self.snapshot.autoscalers[*by]));
        let controllers = autoscalers.clone().flat_map(|(_, state)| [&state.polls, &state.syncs]);
        let mut section = self.section(Row::Instance(id), &instance.name, nearest, controllers);
        let Some((since, first_count)) = nearest.state.started else {
            return Section { state: "not running in this cluster".to_owned(), ..section };
        };
        let Replicas { desired, ready, pending, .. } = replicas;
        section.count = desired;
        section.state = match plan.workloads[instance.workload].task {
            Some(_) => format!("{}, {ready} working", counted(desired, "unfinished job")),
            None => format!("{} desired, {ready} ready", counted(desired, "replica")),
        };
        if pending > 0 {
            section.state += &format!(", {pending} with no node");
        }
        if let terminating @ 1.. = nearest.state.turnover.terminating {
            section.state += &format!(", {terminating} terminating");
        }
        section.notes.extend(pods::rollout(plan, instance.workload, self.at, nearest.state));
        if let Some((last, count)) = nearest.state.evicted {
            section.note(format!(
                "It has lost {} to evictions, the last at {last:#}.",
                counted(count, "pod")
            ));
        }
        if let Some(second) = self.snapshot.seconds.get(&instance.workload) {
            section.note(pods::requests(second));
        }
        if nearest.last_change.is_none() {
            section.note(format!(
                "It started with {first_count} at {since:#}, and nothing has changed that."
            ));
        }
        if instance.autoscalers.is_empty() {
            section.note("It has no autoscaler.".to_owned());
        }
        for (by, state) in autoscalers {
            let Autoscaler { name, generations, .. } = plan.autoscaler_of(*by);
            let Some(generation) = state.generation.map(|index| &generations[index]) else {
                continue;
            };
            if generation.is_paused() {
                let resumed =
                    generations.iter().find(|later| later.since > self.at && !later.is_paused());
                let until = resumed.map_or("the end".to_owned(), |later| later.since.to_string());
                let note =
                    format!("`{name}` is paused until {until:#}, so nothing polls or scales it.");
                section.notes.push((note, Some(pause(generation))));
                continue;
            }
            let controllers = [(&state.polls, "KEDA", "poll"), (&state.syncs, "The HPA", "sync")];
            for (controller, who, act) in controllers {
                if let (None, Some(first)) = (&controller.latest, controller.next_run) {
                    section.note(format!(
                        "{who} has not looked yet. Its first {act} is at {first:#}."
                    ));
                }
            }
        }
        section
    }

    fn pool(&self, id: PoolId) -> Section {
        let (pool, (nearest, controller)) = (&self.plan.layout.pools[id], &self.snapshot.pools[id]);
        let mut section = self.section(Row::Pool(id), &pool.name, nearest, [controller]);
        let counts = nearest.state;
        section.count = counts.target;
        let asked = counted(counts.target, "node");
        section.state = format!(
            "{asked} asked of the cloud, {} registered, {} tainted",
            counts.registered, counts.tainted
        );
        let group = &self.plan.groups[pool.group];
        if group.is_drained() {
            section.latest = self.standing_decisions(id);
        } else if group.escalator().is_none() {
            section
                .note("No autoscaler has a configuration for it, so it keeps its size.".to_owned());
        } else if let (None, Some(first)) = (&controller.latest, controller.next_run) {
            section.note(format!("Escalator has not looked yet. Its first scan is at {first:#}."));
        }
        section
    }

    /// The decisions of the Cluster Autoscaler or Karpenter that still say how a pool stands.
    fn standing_decisions(&self, id: PoolId) -> Vec<Account> {
        /// The longest time between two mentions of an obstacle that lasts.
        const RENEWAL: Span = Span::from_seconds(10);
        let topics = &self.snapshot.topics[id];
        let last_look = topics.get(&Topic::Shrinking).map_or(Time::START, |latest| latest.time);
        let stands = |(topic, it): &(&Topic, &ObservedDecision)| match (topic, it.held_until()) {
            (Topic::Obstacle(_), Some(until)) => until >= self.at,
            (Topic::Obstacle(_), None) => it.time + RENEWAL >= last_look,
            _ => true,
        };
        let standing = topics
            .iter()
            .filter(stands)
            .map(|(_, it)| Account::of_standing(self.plan, it, self.at));
        let mut standing = Vec::from_iter(standing);
        standing.sort_by_key(|account| account.time);
        standing
    }

    fn rule(&self, id: RuleId) -> Section {
        let (plan, (nearest, controller)) = (self.plan, &self.snapshot.rules[id]);
        let mut section = self.section(Row::Rule(id), &plan.rules[id].name, nearest, [controller]);
        section.count = nearest.state.len() as u32;
        section.state = match &cluster_names(plan, &nearest.state)[..] {
            [] => "placed nowhere".to_owned(),
            names => format!("placed on {}", names.join(", ")),
        };
        for lost in nearest.state.iter().filter(|cluster| self.snapshot.lost.contains(cluster)) {
            section.note(format!(
                "`{}` is lost, and still in the decisions. The controller watches only the rule, not the clusters.",
                plan.fleet.clusters[*lost]
            ));
        }
        section
    }

    fn section<'t, State>(
        &self,
        row: Row,
        name: &str,
        nearest: &NearestDecisions<State>,
        controllers: impl IntoIterator<Item = &'t ControllerRuns>,
    ) -> Section {
        let of_latest = |controller| Account::of_latest(self.plan, controller, self.at);
        let mut latest: Vec<_> = controllers.into_iter().filter_map(of_latest).collect();
        latest.sort_by_key(|account| account.time);
        let account = |observed| Account::of(self.plan, observed);
        Section {
            row,
            name: name.to_owned(),
            count: 0,
            state: String::new(),
            notes: Vec::new(),
            last_change: nearest.last_change.as_ref().map(account),
            latest,
            next_change: nearest.next_change.as_ref().map(account),
        }
    }
}

impl Section {
    fn note(&mut self, note: String) {
        self.notes.push((note, None));
    }
}
