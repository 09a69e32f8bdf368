//! Why things stood as they did at one instant of a run.

use std::collections::{BTreeMap, BTreeSet};

use super::account::Account;
use super::placement::cluster_names;
use super::settings::pause;
use super::snapshot::{Thread, Trail, Witness};
use crate::base::units::{CopyId, FaultId, PoolId, RuleId, Time};
use crate::diagnostic::setting::Setting;
use crate::diagnostic::wording::{abridged, counted, suggestion};
use crate::diagnostic::{Error, Result};
use crate::plan::Plan;
use crate::sim::simulate;

/// What is asked about.
pub(crate) struct Scope {
    pub(super) copies: BTreeSet<CopyId>,
    pools: BTreeSet<PoolId>,
    rules: BTreeSet<RuleId>,
}

pub(crate) struct Explanation {
    pub(crate) at: Time,
    /// Those that are on, and since when.
    pub(crate) faults: BTreeMap<FaultId, Time>,
    pub(crate) sections: Vec<Section>,
}

#[derive(Clone, Copy)]
pub(crate) enum Row {
    Copy(CopyId),
    Pool(PoolId),
    Rule(RuleId),
}

pub(crate) struct Section {
    pub(crate) row: Row,
    pub(crate) name: String,
    /// The desired replicas, the nodes asked of the cloud, or the clusters decided on.
    pub(crate) count: u32,
    pub(crate) state: String,
    /// What no decision tells, such as why there is none.
    pub(crate) notes: Vec<(String, Option<Setting>)>,
    pub(crate) last_change: Option<Account>,
    /// The last of each controller, in time order.
    pub(crate) latest: Vec<Account>,
    pub(crate) next_change: Option<Account>,
}

impl Scope {
    /// Everything, or what bears `name` with the nodes and the rule that it depends on.
    pub(crate) fn of(plan: &Plan, name: Option<&str>) -> Result<Self> {
        let (layout, is_meant) = (&plan.layout, |own: &str| name.is_none_or(|name| name == own));
        let copies = layout.copies.iter().filter(|(_, copy)| {
            is_meant(&copy.name) || is_meant(&plan.workloads[copy.workload].name)
        });
        let copies: BTreeMap<_, _> = copies.collect();
        let pools = layout.pools.iter().filter(|(_, pool)| {
            copies.is_empty() && (is_meant(&pool.name) || is_meant(&plan.groups[pool.group].name))
                || name.is_none()
        });
        let rules = plan.rules.iter().filter(|(_, rule)| is_meant(&rule.name));
        let own_rules = copies.values().filter_map(|copy| plan.workloads[copy.workload].rule);
        let scope = Self {
            pools: pools
                .map(|(id, _)| id)
                .chain(copies.values().filter_map(|copy| copy.pool))
                .collect(),
            rules: rules.map(|(id, _)| id).chain(own_rules).collect(),
            copies: copies.into_keys().collect(),
        };
        match name {
            Some(name)
                if scope.copies.is_empty() && scope.pools.is_empty() && scope.rules.is_empty() =>
            {
                let known = (plan.workloads.values().map(|workload| workload.name.as_str()))
                    .chain(plan.groups.values().map(|group| group.name.as_str()))
                    .chain(plan.rules.values().map(|rule| rule.name.as_str()));
                let problem =
                    format!("`--workload` is `{}`, but nothing has that name", abridged(name));
                Err(Error::new(problem, suggestion(name, known)))
            }
            _ => Ok(scope),
        }
    }
}

impl Explanation {
    /// Runs the plan. What happens at `at` itself counts as past.
    pub(crate) fn of(plan: &Plan, scope: &Scope, at: Time) -> Result<Self> {
        let mut witness = Witness::new(plan, scope, at);
        simulate(plan, &mut witness)?;
        let inquiry = Inquiry { plan, witness: &witness, at };
        // A cluster that does not run a workload is worth a section only if it was asked about.
        let runs = |copy: &CopyId| witness.copies[*copy].state.started.is_some();
        let copies = scope.copies.iter().filter(|copy| runs(copy) || scope.copies.len() == 1);
        let pools = scope.pools.iter().filter(|id| {
            let pool = &plan.layout.pools[**id];
            pool.cluster.is_none() || pool.copies.iter().any(runs)
        });
        let sections = (copies.map(|copy| inquiry.copy(*copy)))
            .chain(pools.map(|pool| inquiry.pool(*pool)))
            .chain(scope.rules.iter().map(|rule| inquiry.rule(*rule)))
            .collect();
        Ok(Self { at, sections, faults: witness.faults })
    }
}

struct Inquiry<'a> {
    plan: &'a Plan,
    witness: &'a Witness<'a>,
    at: Time,
}

impl Inquiry<'_> {
    fn copy(&self, id: CopyId) -> Section {
        let (plan, trail) = (self.plan, &self.witness.copies[id]);
        let (copy, replicas) = (&plan.layout.copies[id], trail.state.replicas);
        let loops = copy.loops.iter().map(|by| (by, &self.witness.loops[*by]));
        let threads = loops.clone().flat_map(|(_, state)| [&state.polls, &state.syncs]);
        let mut section = self.section(Row::Copy(id), &copy.name, trail, threads);
        let Some((since, first_count)) = trail.state.started else {
            return Section { state: "not running in this cluster".to_owned(), ..section };
        };
        section.count = replicas.desired;
        section.state = match plan.workloads[copy.workload].task {
            Some(_) => format!(
                "{}, {} working",
                counted(replicas.desired, "unfinished job"),
                replicas.ready
            ),
            None => format!(
                "{} desired, {} ready",
                counted(replicas.desired, "replica"),
                replicas.ready
            ),
        };
        if replicas.pending > 0 {
            section.state += &format!(", {} with no node", replicas.pending);
        }
        if trail.last_change.is_none() {
            section.note(format!(
                "It started with {first_count} at {since}, and nothing has changed that."
            ));
        }
        if copy.loops.is_empty() {
            section.note("It has no autoscaler.".to_owned());
        }
        for (by, state) in loops {
            let autoscaler = &plan.autoscalers[plan.layout.loops[*by].autoscaler];
            let Some(revision) = state.revision.map(|index| &autoscaler.revisions[index]) else {
                continue;
            };
            if revision.is_paused() {
                let resumed = autoscaler
                    .revisions
                    .iter()
                    .find(|later| later.since > self.at && !later.is_paused());
                let until =
                    resumed.map_or("the end".to_owned(), |resumed| resumed.since.to_string());
                let note = format!(
                    "`{}` is paused until {until}, so nothing polls or scales it.",
                    autoscaler.name
                );
                section.notes.push((note, Some(pause(revision))));
                continue;
            }
            for (thread, looker, look) in
                [(&state.polls, "KEDA", "poll"), (&state.syncs, "The HPA", "sync")]
            {
                if let (None, Some(first)) = (&thread.latest, thread.next_look) {
                    section.note(format!(
                        "{looker} has not looked yet. Its first {look} is at {first}."
                    ));
                }
            }
        }
        section
    }

    fn pool(&self, id: PoolId) -> Section {
        let (pool, (trail, thread)) = (&self.plan.layout.pools[id], &self.witness.pools[id]);
        let mut section = self.section(Row::Pool(id), &pool.name, trail, [thread]);
        let counts = trail.state;
        section.count = counts.target;
        section.state = format!(
            "{} asked of the cloud, {} registered, {} tainted",
            counted(counts.target, "node"),
            counts.registered,
            counts.tainted
        );
        if self.plan.groups[pool.group].escalator.is_none() {
            section.note("Escalator has no configuration for it, so it keeps its size.".to_owned());
        } else if let (None, Some(first)) = (&thread.latest, thread.next_look) {
            section.note(format!("Escalator has not looked yet. Its first scan is at {first}."));
        }
        section
    }

    fn rule(&self, id: RuleId) -> Section {
        let (plan, (trail, thread)) = (self.plan, &self.witness.rules[id]);
        let mut section = self.section(Row::Rule(id), &plan.rules[id].name, trail, [thread]);
        section.count = trail.state.len() as u32;
        section.state = match &cluster_names(plan, &trail.state)[..] {
            [] => "placed nowhere".to_owned(),
            names => format!("placed on {}", names.join(", ")),
        };
        for lost in trail.state.iter().filter(|cluster| self.witness.lost.contains(cluster)) {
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
        trail: &Trail<State>,
        threads: impl IntoIterator<Item = &'t Thread>,
    ) -> Section {
        let latest =
            threads.into_iter().filter_map(|thread| Account::of_latest(self.plan, thread, self.at));
        let mut latest: Vec<_> = latest.collect();
        latest.sort_by_key(|account| account.time);
        let account = |observed| Account::of(self.plan, observed);
        Section {
            row,
            name: name.to_owned(),
            count: 0,
            state: String::new(),
            notes: Vec::new(),
            last_change: trail.last_change.as_ref().map(account),
            latest,
            next_change: trail.next_change.as_ref().map(account),
        }
    }
}

impl Section {
    fn note(&mut self, note: String) {
        self.notes.push((note, None));
    }
}
