//! The nodes of every pool, and the cloud that launches and terminates them.

mod pool;
mod settings;

use std::collections::BTreeSet;

pub(crate) use pool::Pool;
use pool::{Machine, State};
pub(crate) use settings::{CloudFault, Settings};

use crate::base::{FaultId, Key, NodeId, PoolId, Resources, Table, Time};
use crate::control::node::{ClaimId, Kind, MachineId, Node, Registry};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NodeCounts {
    /// The size asked of the cloud, or the number of Karpenter's claims.
    pub(crate) target: u32,
    /// The machines that boot or run.
    pub(crate) running: u32,
    pub(crate) registered: u32,
    pub(crate) tainted: u32,
    pub(crate) spot: u32,
}

#[derive(Debug)]
pub(crate) struct Nodes<'p> {
    pub(crate) registry: Registry,
    pub(crate) pools: Table<PoolId, Pool<'p>>,
    booting: BTreeSet<Boot>,
    launched: u64,
    seed: u64,
}

/// A booting machine. Those of one instant register by group, and those of NodePools by launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Boot {
    ends: Time,
    group: Option<PoolId>,
    launched: Time,
    machine: MachineId,
    pool: PoolId,
}

impl Boot {
    fn of(pool: PoolId, id: MachineId, machine: &Machine) -> Option<Self> {
        let State::Booting(ends) = machine.state else { return None };
        let group = machine.claim.is_none().then_some(pool);
        Some(Self { ends, group, launched: machine.launched, machine: id, pool })
    }
}

impl<'p> Nodes<'p> {
    pub(crate) fn none(pools: impl Iterator<Item = (&'p Settings, Key)>, seed: u64) -> Self {
        let pools: Table<PoolId, _> =
            pools.map(|(settings, key)| Pool::new(settings, key)).collect();
        let registry = Registry::of_pools(pools.len());
        Self { registry, pools, booting: BTreeSet::new(), launched: 0, seed }
    }

    pub(crate) fn counts(&self, id: PoolId) -> NodeCounts {
        let spot = self.registry.by_offering(id).iter().filter(|(offering, _)| offering.is_spot);
        NodeCounts {
            target: self.pools[id].target,
            running: self.pools[id].running.values().sum(),
            registered: self.registry.count(id),
            tainted: self.registry.tainted(id),
            spot: spot.map(|(_, count)| count).sum(),
        }
    }

    /// Adds a node that has needed no boot, as at the start of a run.
    pub(crate) fn add_running(&mut self, now: Time, kind: Kind) -> NodeId {
        self.pools[kind.pool].target += 1;
        self.pools[kind.pool].count_running(kind.offering, 1);
        self.register(now, kind, None, now)
    }

    /// Removes all of a pool's nodes and machines.
    pub(crate) fn stop(&mut self, pool: PoolId) {
        Vec::from_iter(self.registry.of(pool).map(|it| it.id))
            .into_iter()
            .for_each(|id| _ = self.terminate(id));
        Vec::from_iter(self.pools[pool].machines.keys().copied())
            .into_iter()
            .for_each(|id| self.cancel(pool, id));
        self.pools[pool].target = 0;
    }

    pub(crate) fn order(&mut self, now: Time, pool: PoolId, count: u32) {
        self.pools[pool].target += count;
        (0..count).for_each(|number| self.launch(now, Kind::plain(pool), None, number.into()));
    }

    pub(crate) fn claim(&mut self, pool: PoolId) {
        self.pools[pool].target += 1;
    }

    pub(crate) fn launch_for(&mut self, now: Time, kind: Kind, claim: ClaimId) {
        self.launch(now, kind, Some(claim), claim.0);
    }

    /// Drops a claim, with its machine if it has one.
    pub(crate) fn abandon(&mut self, pool: PoolId, claim: ClaimId) {
        match self.pools[pool].machines.iter().find(|(_, it)| it.claim == Some(claim)) {
            Some((&id, _)) => self.cancel(pool, id),
            None => self.pools[pool].target -= 1,
        }
    }

    pub(crate) fn cancel(&mut self, id: PoolId, machine_id: MachineId) {
        let pool = &mut self.pools[id];
        let machine = pool.machines.remove(&machine_id).expect("only a listed machine is named");
        pool.target -= 1;
        if let Some(boot) = Boot::of(id, machine_id, &machine) {
            pool.count_running(machine.offering, -1);
            self.booting.remove(&boot);
        }
    }

    pub(crate) fn terminate(&mut self, id: NodeId) -> Node {
        let node = self.registry.remove(id);
        let pool = &mut self.pools[node.kind.pool];
        pool.target -= 1;
        pool.count_running(node.kind.offering, -1);
        node
    }

    /// Starts or ends a fault. The machines that it has held back then begin to boot.
    pub(crate) fn set_fault(
        &mut self,
        now: Time,
        pool: PoolId,
        id: FaultId,
        fault: Option<&'p CloudFault>,
    ) {
        self.pools[pool].faults.set(id, fault);
        let held = self.pools[pool].machines.iter().filter(|(_, it)| it.state == State::Held(id));
        for (id, machine) in Vec::from_iter(held.map(|(id, machine)| (*id, *machine))) {
            self.boot(now, pool, id, machine);
        }
    }

    pub(crate) fn next_boot(&self) -> Option<Time> {
        self.booting.first().map(|boot| boot.ends)
    }

    /// Registers the next machine whose boot is over, if there is one.
    pub(crate) fn finish_boot(&mut self, now: Time) -> Option<NodeId> {
        let Boot { pool, machine, .. } = *self.booting.first().filter(|boot| boot.ends <= now)?;
        self.booting.pop_first();
        let Machine { offering, claim, launched, .. } =
            self.pools[pool].machines.remove(&machine)?;
        Some(self.register(now, Kind { pool, offering }, claim, launched))
    }

    fn launch(
        &mut self,
        now: Time,
        Kind { pool, offering }: Kind,
        claim: Option<ClaimId>,
        number: u64,
    ) {
        let id = MachineId(self.launched);
        self.launched += 1;
        let machine = Machine { offering, claim, launched: now, number, state: State::Failed };
        let state = match self.pools[pool].outage() {
            _ if self.pools[pool].is_out_of_stock(offering) => State::Failed,
            Some((fault, CloudFault::NoCapacity)) => State::Held(fault),
            _ => return self.boot(now, pool, id, machine),
        };
        self.pools[pool].machines.insert(id, Machine { state, ..machine });
    }

    fn boot(&mut self, now: Time, pool_id: PoolId, id: MachineId, machine: Machine) {
        let (pool, position) = (&mut self.pools[pool_id], machine.launched.millis().unsigned_abs());
        let boot = pool
            .settings
            .boot
            .draw(|| pool.rng_key.and_number(machine.number).draws(self.seed, position));
        let machine = Machine { state: State::Booting(now + boot), ..machine };
        pool.count_running(machine.offering, 1);
        pool.machines.insert(id, machine);
        self.booting.extend(Boot::of(pool_id, id, &machine));
    }

    fn register(&mut self, now: Time, kind: Kind, claim: Option<ClaimId>, ordered: Time) -> NodeId {
        self.registry.add(|id| Node {
            id,
            kind,
            size: self.pools[kind.pool].settings.size_of(kind.offering),
            claim,
            ordered,
            registered: now,
            tainted: None,
            is_avoided: false,
            is_cordoned: false,
            requested: Resources::default(),
            pods: Vec::new(),
        })
    }
}
