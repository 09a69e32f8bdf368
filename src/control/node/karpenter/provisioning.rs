//! Gathering pods that need a node into batches, and making claims for them (`provisioner.go`).

use std::collections::{BTreeMap, BTreeSet};

use super::agenda::Task;
use super::packing::{Packer, Plan};
use super::spec::Flags;
use super::{Karpenter, Reason};
use crate::base::{PoolId, Serial, Span, Time};
use crate::control::node::clock::{Clock, Rest};
use crate::control::node::{ClaimId, Kind, Pending, Turn, View};

const TRIGGER_PERIOD: Span = Span::from_seconds(10);

#[derive(Debug, Default)]
pub(super) struct Batcher {
    open: Option<Batch>,
    /// The pending pods that ask for batches. Each cohort is under the serial of its first pod.
    pods: BTreeMap<Serial, Pending>,
    /// The next trigger of each node that is leaving.
    nodes: BTreeMap<ClaimId, Time>,
}

#[derive(Debug)]
struct Batch {
    opened: Time,
    latest: Time,
    /// The pods and nodes that have triggered. Only the first trigger of each extends the batch.
    triggers: BTreeSet<Task>,
}

impl Batcher {
    pub(super) fn closes(&self, flags: Flags) -> Option<Time> {
        let batch = self.open.as_ref()?;
        Some((batch.latest + flags.batch_idle).min(batch.opened + flags.batch_max))
    }
}

impl Karpenter<'_> {
    pub(super) fn note_pending(&mut self, now: Time, pods: Pending) {
        self.batcher.pods.insert(pods.serial, pods);
        self.agenda.add(now, Task::PodTrigger(pods.serial));
    }

    /// Has a node that is leaving ask for a batch, now and once in every period.
    pub(super) fn note_leaving(&mut self, now: Time, id: ClaimId) {
        self.batcher.nodes.insert(id, now);
        self.agenda.add(now, Task::NodeTrigger(id));
    }

    pub(super) fn trigger_for_pods(&mut self, view: View, first: Serial) {
        let Pending { owner, serial, count, .. } = self.batcher.pods[&first];
        if view.api.is_any_pending(owner, &(serial..serial + u64::from(count))) {
            self.trigger(view.now, Task::PodTrigger(first));
        } else {
            self.batcher.pods.remove(&first);
        }
    }

    pub(super) fn trigger_for_node(&mut self, now: Time, id: ClaimId) {
        if self.batcher.nodes.get(&id) != Some(&now) {
            return;
        }
        if self.claims.get(&id).is_some_and(|claim| claim.is_leaving()) {
            self.batcher.nodes.insert(id, now + TRIGGER_PERIOD);
            self.trigger(now, Task::NodeTrigger(id));
        } else {
            self.batcher.nodes.remove(&id);
        }
    }

    fn trigger(&mut self, now: Time, task: Task) {
        let empty = Batch { opened: now, latest: now, triggers: BTreeSet::new() };
        let batch = self.batcher.open.get_or_insert(empty);
        if batch.triggers.insert(task) {
            batch.latest = now;
        }
        self.agenda.add(now + TRIGGER_PERIOD, task);
    }

    /// Closes the batch, and makes claims for the pods that no claim has room for.
    pub(super) fn provision(&mut self, view: View, turn: &mut Turn) {
        self.batcher.open = None;
        if self.unlaunched > 0 {
            return self.config.pools.keys().for_each(|pool| turn.decide(*pool, Reason::Stalled));
        }
        let plan = Packer::new(self, view, &Clock::at(view.now)).plan_for_pending();
        explain(&plan, turn);
        if !plan.nominated.is_empty() {
            // The view does not show a nomination, so the next pass must not be skipped.
            self.rest = Rest::default();
        }
        self.nominate(view.now, &plan.nominated);
        for claim in plan.claims {
            self.create_claim(view.now, claim.pool, claim.offerings, turn);
        }
    }

    /// The nodes that the pending pods would get, in the pools that are to start with them.
    pub(crate) fn warm_start(&self, view: View) -> Vec<Kind> {
        let plan = Packer::new(self, view, &Clock::at(view.now)).plan_for_pending();
        let claims = plan.claims.iter().filter(|claim| self.config.pools[&claim.pool].starts_warm);
        claims
            .filter_map(|it| self.by_price(it.pool, &it.offerings, view.now).first().copied())
            .collect()
    }
}

fn explain(plan: &Plan, turn: &mut Turn) {
    let mut made = BTreeMap::<PoolId, (u32, u32)>::new();
    for claim in &plan.claims {
        let (claims, pods) = made.entry(claim.pool).or_default();
        (*claims, *pods) = (*claims + 1, *pods + claim.pods);
    }
    for (&pool, &pods) in &plan.awaiting {
        if !made.contains_key(&pool) && !plan.refusals.contains_key(&pool) {
            turn.decide(pool, Reason::AwaitingNodes { pods });
        }
    }
    made.into_iter()
        .for_each(|(pool, (claims, pods))| turn.decide(pool, Reason::Provisioned { claims, pods }));
    plan.refusals
        .iter()
        .for_each(|(pool, (refusal, pods))| turn.decide(*pool, refusal.reason(*pods)));
}
