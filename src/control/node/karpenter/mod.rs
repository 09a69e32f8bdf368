//! Karpenter core 1.14: provisioning, the life of a NodeClaim, disruption and termination.

mod agenda;
mod candidates;
mod claim;
mod command;
mod consolidation;
mod disruption;
mod launch;
mod new_claims;
mod packing;
mod provisioning;
mod reason;
mod spec;
mod termination;

use std::collections::{BTreeMap, BTreeSet};

use agenda::{Agenda, Task};
use claim::Claim;
use command::Command;
pub(crate) use disruption::PASS_PERIOD;
use disruption::{Memo, Proposal};
pub(crate) use launch::REGISTRATION_TIMEOUT;
use provisioning::Batcher;
pub(crate) use reason::{Census, Method, Reason};
pub(crate) use spec::{
    Budget, Cause, Config, Flags, InstanceType, InstanceTypes, Limits, NodePool, Pool,
};

use super::clock::Rest;
use super::{ClaimId, Kind, Notice, Turn, View};
use crate::base::{NodeId, PoolId, Serial, Time};

#[derive(Debug)]
pub(crate) struct Karpenter<'c> {
    config: &'c Config,
    /// The generations of each NodePool, starting with the one that is in force.
    generations: BTreeMap<PoolId, &'c [NodePool]>,
    claims: BTreeMap<ClaimId, Claim>,
    by_node: BTreeMap<NodeId, ClaimId>,
    claims_made: u64,
    /// The number of claims that have not launched. While there is one, nothing is planned.
    unlaunched: u32,
    /// The time until which each offering is taken to be out of stock.
    hidden: BTreeMap<Kind, Time>,
    agenda: Agenda,
    batcher: Batcher,
    next_pass: Time,
    /// The proposal that the pass is waiting to validate.
    proposal: Option<Proposal>,
    memo: Memo,
    rest: Rest,
    /// The commands, each under the claim of its first node.
    commands: BTreeMap<ClaimId, Command>,
    /// The pods whose eviction is being retried.
    evicting: BTreeSet<Serial>,
}

impl<'c> Karpenter<'c> {
    pub(crate) fn new(config: &'c Config, now: Time, first_pass: Time) -> Self {
        Self {
            config,
            generations: config.pools.iter().map(|(id, it)| (*id, &it.generations[..])).collect(),
            claims: BTreeMap::new(),
            by_node: BTreeMap::new(),
            claims_made: 0,
            unlaunched: 0,
            hidden: BTreeMap::new(),
            agenda: Agenda::default(),
            batcher: Batcher::default(),
            next_pass: first_pass,
            proposal: None,
            memo: Memo::since(now),
            rest: Rest::default(),
            commands: BTreeMap::new(),
            evicting: BTreeSet::new(),
        }
    }

    /// Takes note of an event. Those that return early don't count as a change of the cluster.
    pub(crate) fn notice(&mut self, now: Time, notice: Notice) {
        match notice {
            Notice::Unschedulable(pods) => return self.note_pending(now, pods),
            Notice::Bound(node) | Notice::Deleted(node) => {
                if let Some(&id) = self.by_node.get(&node) {
                    self.claim_mut(id).note_pod_event(now);
                }
                if let Notice::Deleted(_) = notice {
                    return;
                }
            }
            Notice::PodGone(_) => {}
            Notice::Registered(node) if node.kind.offering.is_some() => self.register(now, node),
            Notice::Registered(_) => {}
            Notice::Interrupted(node) => {
                if let Some(&id) = self.by_node.get(&node) {
                    self.agenda.add(now, Task::Interrupt(id));
                }
                return;
            }
            Notice::Lost(node) => {
                if let Some(&id) = self.by_node.get(&node) {
                    self.forget_claim(now, id);
                }
            }
            Notice::Edited(pool) => {
                _ = self.generations.entry(pool).and_modify(|all| *all = &all[1..])
            }
        }
        self.memo.note_change(now);
    }

    pub(crate) fn next_task(&self) -> Option<Time> {
        self.agenda.next().map(|(at, _)| at)
    }

    /// Runs the first task that is due.
    pub(crate) fn run_task(&mut self, view: View) -> Turn {
        let (mut turn, now) = (Turn::at(view.now), view.now);
        match self.agenda.pop_due(now) {
            None => {}
            Some(Task::PodTrigger(first)) => self.trigger_for_pods(view, first),
            Some(Task::NodeTrigger(id)) => self.trigger_for_node(now, id),
            Some(Task::Launch(id, tries)) => self.launch(view, id, tries, &mut turn),
            Some(Task::Discard(id)) => self.discard(now, id, None, &mut turn),
            Some(Task::RegistrationTimeout(id)) => {
                self.discard(now, id, Some(Reason::NeverRegistered), &mut turn)
            }
            Some(Task::Expire(id)) => self.expire(view, id, &mut turn),
            Some(Task::Interrupt(id)) => self.interrupt(view, id, &mut turn),
            Some(Task::CheckCommand(id)) => self.check_command(now, id, &mut turn),
            Some(Task::CheckNode(id)) => self.check_node(view, id, &mut turn),
            Some(Task::Terminate(id, tries)) => self.terminate(view, id, tries, &mut turn),
            Some(Task::Vanish(id)) => self.vanish(now, id, &mut turn),
            Some(Task::Evict(pod, id, tries)) => self.evict(view, pod, id, tries, &mut turn),
        }
        turn
    }

    /// The time at which a batch closes, or a pass begins or wakes from its validation.
    pub(crate) fn next_plan(&self) -> Time {
        self.batcher.closes(self.config.flags).map_or(self.next_pass, |at| at.min(self.next_pass))
    }

    pub(crate) fn plan(&mut self, view: View) -> Turn {
        let mut turn = Turn::at(view.now);
        match self.batcher.closes(self.config.flags) {
            Some(at) if at <= view.now => self.provision(view, &mut turn),
            _ => self.disrupt(view, &mut turn),
        }
        turn
    }

    fn node_pool(&self, pool: PoolId) -> &'c NodePool {
        &self.generations[&pool][0]
    }
}
