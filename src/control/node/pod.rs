//! What the scheduler and the node autoscalers read of a workload's pods.

use super::karpenter::InstanceTypes;
use super::registry::{Kind, Offering};
use crate::base::{BudgetId, InstanceTypeId, PoolId, Resources, Span};

#[derive(Clone, Debug, Default)]
pub(crate) struct PodSpec {
    pub(crate) requests: Resources,
    /// The pools that the pods may run in. If there are none, the pods need no node.
    pub(crate) choices: Vec<Choice>,
    /// The pods' place when all are sorted by their share of a node of their first pool, largest
    /// first. Equal shares have the same place.
    pub(crate) size_rank: usize,
    pub(crate) budgets: Vec<BudgetId>,
    /// Whether one of the budgets allows no eviction at any count.
    pub(crate) has_closed_budget: bool,
    /// The annotation `cluster-autoscaler.kubernetes.io/safe-to-evict`.
    pub(crate) safe_to_evict: Option<bool>,
    /// The annotation `karpenter.sh/do-not-disrupt`.
    pub(crate) do_not_disrupt: bool,
    /// The `terminationGracePeriodSeconds`, whether or not the pods are simulated as using it.
    pub(crate) grace_period: Span,
}

/// One pool that a pod may run in.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) pool: PoolId,
    /// The offerings that both the pool and the pod allow. Only Karpenter's pools have any.
    pub(crate) offerings: Offerings,
    /// The price and the room of those offerings, cheapest first. An offering is left out if a
    /// cheaper one has as much room.
    pub(crate) bargains: Vec<(f64, Resources)>,
}

/// Some instance types, in name order, each in any of some capacity types.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Offerings {
    pub(crate) types: Vec<InstanceTypeId>,
    pub(crate) capacities: Capacities,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Capacities {
    pub(crate) spot: bool,
    pub(crate) on_demand: bool,
}

impl Choice {
    /// The choice of a pool whose nodes have this `overhead`.
    pub(crate) fn of(
        pool: PoolId,
        offerings: Offerings,
        types: &InstanceTypes,
        overhead: Resources,
    ) -> Self {
        let all = offerings.types.iter().flat_map(|id| offerings.capacities.of(*id));
        let mut priced = Vec::from_iter(all.filter_map(|it| {
            Some((it.price(types)?, types[it.instance_type].allocatable - overhead))
        }));
        priced.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut bargains = Vec::<(f64, Resources)>::new();
        for (price, room) in priced {
            if !bargains.iter().any(|(_, cheaper)| room.fits_in(*cheaper)) {
                bargains.push((price, room));
            }
        }
        Self { pool, offerings, bargains }
    }
}

impl PodSpec {
    pub(crate) fn choice_of(&self, pool: PoolId) -> Option<&Choice> {
        self.choices.iter().find(|choice| choice.pool == pool)
    }

    pub(crate) fn may_run_on(&self, kind: Kind) -> bool {
        self.choice_of(kind.pool).is_some_and(|choice| choice.offerings.include(kind.offering))
    }
}

impl Offerings {
    /// Whether a node of this offering is among them. One without an offering always is.
    pub(crate) fn include(&self, offering: Option<Offering>) -> bool {
        offering.is_none_or(|it| self.capacities.allows(it.is_spot) && self.has(it.instance_type))
    }

    pub(crate) fn has(&self, instance_type: InstanceTypeId) -> bool {
        self.types.binary_search(&instance_type).is_ok()
    }
}

impl Capacities {
    pub(crate) const BOTH: Self = Self { spot: true, on_demand: true };

    pub(crate) fn allows(self, is_spot: bool) -> bool {
        if is_spot { self.spot } else { self.on_demand }
    }

    pub(crate) fn shared_with(self, other: Self) -> Self {
        Self { spot: self.spot && other.spot, on_demand: self.on_demand && other.on_demand }
    }

    /// The allowed offerings of a type, whether or not the cloud has them, with spot first.
    pub(crate) fn of(self, instance_type: InstanceTypeId) -> impl Iterator<Item = Offering> {
        let allowed = [true, false].into_iter().filter(move |is_spot| self.allows(*is_spot));
        allowed.map(move |is_spot| Offering { instance_type, is_spot })
    }
}
