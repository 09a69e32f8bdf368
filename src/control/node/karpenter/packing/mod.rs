//! The plan that provisioning and consolidation share: a place for each pod (`scheduler.go`).

mod futility;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Karpenter;
use super::candidates::Candidate;
use super::claim::State;
use super::new_claims::{NewClaim, NewClaims, Refusal};
use super::spec::Limits;
use crate::base::{PoolId, Resources, Serial, Table, WorkloadInstanceId};
use crate::control::node::clock::Clock;
use crate::control::node::shelf::Shelf;
use crate::control::node::{ClaimId, Kind, Node, View};

/// The room of a candidate, in which not even a pod without requests fits.
const CLOSED: Resources = Resources { cpu: -1, memory: -1 };

/// The cluster as one pass or batch finds it, from which any number of plans can be made.
pub(super) struct Packer<'a> {
    karpenter: &'a Karpenter<'a>,
    view: View<'a>,
    clock: &'a Clock,
    /// The nodes and then the booting claims, each oldest first.
    bins: Vec<Bin>,
    /// The free room of each bin that could hold the smallest pod, before any plan uses it.
    shelf: Shelf<usize>,
    /// Whether the shelf has room for a pod of each workload, once that has been asked.
    has_room: Table<WorkloadInstanceId, OnceCell<bool>>,
    /// All the room that the pods of candidates could have.
    room: Resources,
    left: BTreeMap<PoolId, Limits>,
    /// The pending pods, and those on nodes that are leaving.
    homeless: Vec<Pods>,
}

#[derive(Clone, Copy)]
struct Bin {
    claim: Option<ClaimId>,
    kind: Kind,
    free: Resources,
    is_booting: bool,
    /// Whether `consolidateAfter` keeps the pods of candidates away.
    is_shielded: bool,
}

#[derive(Clone, Copy)]
struct Pods {
    owner: WorkloadInstanceId,
    serial: Serial,
    count: u32,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Pending,
    Leaving,
    Candidate,
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// The existing claims that get a pod.
    pub(super) nominated: Vec<ClaimId>,
    pub(super) claims: Vec<NewClaim>,
    /// The number of pods that go to each pool's booting claims.
    pub(super) awaiting: BTreeMap<PoolId, u32>,
    /// For each pool, why it refused pods that got no place, and how many they are.
    pub(super) refusals: BTreeMap<PoolId, (Refusal, u32)>,
}

impl Bin {
    /// Whether a consolidation may count on it for a candidate's pod.
    fn takes_moved_pods(&self) -> bool {
        !self.is_shielded && !self.is_booting
    }
}

impl<'a> Packer<'a> {
    pub(super) fn new(karpenter: &'a Karpenter<'a>, view: View<'a>, clock: &'a Clock) -> Self {
        let config = karpenter.config;
        let pools = Vec::from_iter(config.pools.keys().copied());
        let pending = view.api.pending(&pools).into_iter();
        let mut homeless = Vec::from_iter(pending.map(|it| Pods {
            owner: it.owner,
            serial: it.serial,
            count: it.count,
            origin: Origin::Pending,
        }));
        let bin = |claim, node: &Node, is_shielded| Bin {
            claim,
            kind: node.kind,
            free: node.slot().free,
            is_booting: false,
            is_shielded,
        };
        let foreign = config.others.iter().flat_map(|pool| view.nodes.of(*pool));
        let mut bins =
            Vec::from_iter(foreign.filter(|it| it.takes_pods()).map(|it| bin(None, it, false)));
        let mut booting = Vec::new();
        for (&id, claim) in &karpenter.claims {
            match claim.state {
                State::Node(node) if claim.is_leaving() => {
                    homeless.extend(movable(view, &view.nodes[node], Origin::Leaving))
                }
                State::Node(node) => {
                    let (node, after) =
                        (&view.nodes[node], karpenter.node_pool(claim.pool).consolidate_after);
                    bins.push(bin(
                        Some(id),
                        node,
                        after.is_some_and(|after| !claim.is_settled(node, after, clock)),
                    ));
                }
                State::Booting(offering) => {
                    let free = config.types[offering.instance_type].allocatable
                        - config.pools[&claim.pool].overhead;
                    let kind = Kind { pool: claim.pool, offering: Some(offering) };
                    booting.push(Bin {
                        claim: Some(id),
                        kind,
                        free,
                        is_booting: true,
                        is_shielded: false,
                    });
                }
                State::Unlaunched(_) => {}
            }
        }
        bins.extend(booting);
        let smallest = view.pods.values().map(|pod| pod.requests).reduce(Resources::smaller);
        let mut roomy = Vec::from_iter(bins.iter().map(|bin| bin.free).enumerate());
        roomy.retain(|(_, free)| smallest.is_some_and(|pod| pod.fits_in(*free)));
        let shelf = Shelf::of(&roomy);
        let open = roomy.iter().filter(|(index, _)| bins[*index].takes_moved_pods());
        let room = open.fold(Resources::default(), |sum, (_, free)| sum + *free);
        let mut left =
            BTreeMap::from_iter(pools.iter().map(|it| (*it, karpenter.node_pool(*it).limits)));
        bins.iter().for_each(|bin| charge(&mut left, karpenter, bin.kind, 1));
        let has_room = view.pods.map(|_| OnceCell::new());
        Self { karpenter, view, clock, bins, shelf, has_room, room, left, homeless }
    }

    pub(super) fn plan_for_pending(&mut self) -> Plan {
        self.plan(&[]).expect("only a plan with candidates can fail")
    }

    /// The plan for the cluster without `candidates`, unless a running pod would lose its place,
    /// wait for a booting claim, or need a second new one (`SimulateScheduling`).
    pub(super) fn plan(&mut self, candidates: &[Candidate]) -> Option<Plan> {
        let (plan, rest) = self.fill_existing(candidates)?;
        self.add_claims(plan, &rest, candidates)
    }

    /// Puts each pod on the first existing claim with room, and returns those that are left.
    fn fill_existing(&mut self, candidates: &[Candidate]) -> Option<(Plan, Vec<Pods>)> {
        let (view, mut all, mut undo) = (self.view, self.homeless.clone(), Vec::new());
        for &Candidate { claim, node, .. } in candidates {
            all.extend(movable(view, node, Origin::Candidate));
            let index = self
                .bins
                .binary_search_by_key(&(false, Some(claim)), |bin| (bin.is_booting, bin.claim));
            let index = index.expect("a candidate is a node that stays");
            undo.push((index, std::mem::replace(&mut self.bins[index].free, CLOSED)));
        }
        all.sort_unstable_by_key(|pods| (Reverse(view.pods[pods.owner].requests), pods.serial));
        let (mut plan, mut waits_for_a_boot) = (Plan::default(), false);
        // No bin before this index has room for a pod of this size.
        let mut full = (0, CLOSED);
        all.retain_mut(|Pods { owner, count, origin, .. }| {
            let (pod, is_moved) = (&view.pods[*owner], *origin == Origin::Candidate);
            full = (if full.1 == pod.requests { full.0 } else { 0 }, pod.requests);
            let mut are_all_full = true;
            for (index, _) in self.shelf.fitting_from(full.0, pod.requests) {
                let bin = &mut self.bins[index];
                let is_open =
                    |bin: &Bin| !(bin.is_shielded && is_moved) && pod.may_run_on(bin.kind);
                while pod.requests.fits_in(bin.free) && is_open(bin) {
                    undo.push((index, bin.free));
                    (bin.free, *count) = (bin.free - pod.requests, *count - 1);
                    plan.nominated.extend(bin.claim);
                    if bin.is_booting {
                        *plan.awaiting.entry(bin.kind.pool).or_default() += 1;
                        waits_for_a_boot |= is_moved;
                    }
                    if *count == 0 {
                        return false;
                    }
                }
                are_all_full &= !pod.requests.fits_in(bin.free);
                if are_all_full {
                    full.0 = index + 1;
                }
            }
            true
        });
        undo.into_iter().rev().for_each(|(index, free)| self.bins[index].free = free);
        (!waits_for_a_boot).then_some((plan, all))
    }

    fn add_claims(&self, mut plan: Plan, rest: &[Pods], candidates: &[Candidate]) -> Option<Plan> {
        let (mut left, is_trial) = (self.left.clone(), !candidates.is_empty());
        candidates.iter().for_each(|it| charge(&mut left, self.karpenter, it.node.kind, -1));
        let mut new = NewClaims::within(left, self.karpenter, self.clock);
        for &Pods { owner, count, origin, .. } in rest {
            for placed in 0..count {
                match new.place(&self.view.pods[owner]) {
                    Ok(()) if is_trial && new.claims.len() > 1 => return None,
                    Ok(()) => {}
                    Err(_) if is_trial && origin != Origin::Pending => return None,
                    Err(refusals) => {
                        for (pool, refusal) in refusals {
                            plan.refusals.entry(pool).or_insert((refusal, 0)).1 += count - placed;
                        }
                        break;
                    }
                }
            }
        }
        Some(Plan { claims: new.claims, ..plan })
    }
}

/// A node's pods, apart from those that could never be evicted.
fn movable<'n>(
    view: View<'n>,
    node: &'n Node,
    origin: Origin,
) -> impl Iterator<Item = Pods> + Clone {
    let pods = node.live_pods().filter(move |pod| {
        let spec = &view.pods[pod.owner];
        !spec.do_not_disrupt && !spec.has_closed_budget && spec.budgets.len() < 2
    });
    pods.map(move |pod| Pods { owner: pod.owner, serial: pod.serial, count: 1, origin })
}

/// Takes this many `nodes` of a kind off what is left of their pool's limits.
fn charge(left: &mut BTreeMap<PoolId, Limits>, karpenter: &Karpenter, kind: Kind, nodes: i64) {
    if let Some((left, offering)) = left.get_mut(&kind.pool).zip(kind.offering) {
        let Resources { cpu, memory } = karpenter.config.types[offering.instance_type].capacity;
        left.capacity -=
            Resources { cpu: cpu * i128::from(nodes), memory: memory * i128::from(nodes) };
        left.nodes -= nodes;
    }
}
