//! The claims that a plan makes for the pods that no existing one has room for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::spec::Limits;
use super::{Karpenter, Reason};
use crate::base::{InstanceTypeId, PoolId, Resources};
use crate::control::node::clock::Clock;
use crate::control::node::{Capacities, Choice, Offerings, PodSpec};

pub(super) struct NewClaims<'a> {
    karpenter: &'a Karpenter<'a>,
    clock: &'a Clock,
    /// What is left of each pool's limits.
    left: BTreeMap<PoolId, Limits>,
    pub(super) claims: Vec<NewClaim>,
}

#[derive(Clone, Debug)]
pub(super) struct NewClaim {
    pub(super) pool: PoolId,
    /// The types that hold all its pods.
    pub(super) offerings: Offerings,
    pub(super) pods: u32,
    /// What its pods and the DaemonSets request.
    requested: Resources,
}

/// The reason why a pool can have no claim for a pod.
#[derive(Clone, Copy, Debug)]
pub(super) enum Refusal {
    TooLarge,
    NoStock,
    Limit,
}

impl Refusal {
    pub(super) fn reason(self, pods: u32) -> Reason {
        match self {
            Self::TooLarge => Reason::PodsTooLarge { pods },
            Self::NoStock => Reason::NoStock { pods },
            Self::Limit => Reason::AtLimit { pods },
        }
    }
}

impl<'a> NewClaims<'a> {
    pub(super) fn within(
        left: BTreeMap<PoolId, Limits>,
        karpenter: &'a Karpenter<'a>,
        clock: &'a Clock,
    ) -> Self {
        Self { karpenter, clock, left, claims: Vec::new() }
    }

    /// Puts a pod on the claim with the fewest pods that holds it, or else on one more, in the
    /// heaviest pool that can have one.
    pub(super) fn place(&mut self, pod: &PodSpec) -> Result<(), Vec<(PoolId, Refusal)>> {
        self.claims.sort_by_key(|claim| claim.pods);
        if (0..self.claims.len()).any(|index| self.join(index, pod).is_some()) {
            return Ok(());
        }
        let mut choices =
            Vec::from_iter(pod.choices.iter().filter(|it| self.left.contains_key(&it.pool)));
        choices.sort_by_key(|choice| {
            Reverse((self.karpenter.node_pool(choice.pool).weight, choice.pool))
        });
        let mut refusals = Vec::new();
        for choice in choices {
            match self.open(choice, pod) {
                Ok(()) => return Ok(()),
                Err(refusal) => refusals.push((choice.pool, refusal)),
            }
        }
        Err(refusals)
    }

    fn join(&mut self, index: usize, pod: &PodSpec) -> Option<()> {
        let claim = &self.claims[index];
        let (allowed, requested) =
            (&pod.choice_of(claim.pool)?.offerings, claim.requested + pod.requests);
        let capacities = claim.offerings.capacities.shared_with(allowed.capacities);
        let still_holds = |id: &InstanceTypeId| {
            requested.fits_in(self.karpenter.config.types[*id].allocatable)
                && allowed.has(*id)
                && (capacities == claim.offerings.capacities
                    || self.is_offered(claim.pool, *id, capacities))
        };
        let types = Vec::from_iter(claim.offerings.types.iter().copied().filter(still_holds));
        types.first()?;
        self.claims[index] = NewClaim {
            offerings: Offerings { types, capacities },
            pods: claim.pods + 1,
            requested,
            ..*claim
        };
        Some(())
    }

    /// Makes a claim for one pod. It is charged as its largest type, whichever it ends up as.
    fn open(&mut self, choice: &Choice, pod: &PodSpec) -> Result<(), Refusal> {
        let (config, pool, left) = (self.karpenter.config, choice.pool, self.left[&choice.pool]);
        let (mut offerings, requested) =
            (choice.offerings.clone(), config.pools[&pool].overhead + pod.requests);
        let mut keep = |refusal, is_kept: &dyn Fn(InstanceTypeId) -> bool| {
            offerings.types.retain(|id| is_kept(*id));
            if offerings.types.is_empty() { Err(refusal) } else { Ok(()) }
        };
        keep(Refusal::TooLarge, &|id| requested.fits_in(config.types[id].allocatable))?;
        keep(Refusal::Limit, &|id| {
            left.nodes > 0 && config.types[id].capacity.fits_in(left.capacity)
        })?;
        keep(Refusal::NoStock, &|id| self.is_offered(pool, id, choice.offerings.capacities))?;
        let capacities = offerings.types.iter().map(|id| config.types[*id].capacity);
        let capacity = left.capacity - capacities.fold(Resources::default(), Resources::larger);
        self.left.insert(pool, Limits { capacity, ..left });
        self.claims.push(NewClaim { pool, offerings, pods: 1, requested });
        Ok(())
    }

    fn is_offered(&self, pool: PoolId, id: InstanceTypeId, capacities: Capacities) -> bool {
        capacities
            .of(id)
            .any(|offering| self.karpenter.price_now(pool, offering, self.clock).is_some())
    }
}
