//! A running node autoscaler, of any of the three kinds.

use super::observation::{Observation, Observer, Scan};
use super::state::WorldState;
use crate::base::{PoolId, Span, Time};
use crate::control::node::cluster_autoscaler::ClusterAutoscaler;
use crate::control::node::escalator::{self, Escalator};
use crate::control::node::karpenter::{self, Karpenter};
use crate::control::node::{Notice, Turn, View};
use crate::plan::{NodeScalerSpec, Plan};

pub(super) enum NodeScaler<'p> {
    Escalator(EscalatorGroup<'p>),
    ClusterAutoscaler(ClusterAutoscaler<'p>),
    Karpenter(Box<Karpenter<'p>>),
}

pub(super) struct EscalatorGroup<'p> {
    escalator: Escalator,
    pool: PoolId,
    config: &'p escalator::Config,
    next_scan: Time,
    /// The version of the cluster that the last scan saw.
    seen_version: u64,
    /// The time until which a scan of that version would repeat the last.
    repeats_until: Time,
}

impl<'p> NodeScaler<'p> {
    pub(super) fn start(plan: &'p Plan, name: &str, spec: &'p NodeScalerSpec, now: Time) -> Self {
        let phase = |period: Span| plan.phase(name, "scan", period);
        match spec {
            NodeScalerSpec::Escalator(pool, config) => {
                let interval = plan.controllers.scan_interval;
                let next_scan = now.rounded_up_to(interval) + phase(interval);
                Self::Escalator(EscalatorGroup {
                    escalator: Escalator::default(),
                    pool: *pool,
                    config,
                    next_scan,
                    seen_version: 0,
                    repeats_until: now,
                })
            }
            NodeScalerSpec::ClusterAutoscaler(config) => {
                let interval = config.flags.scan_interval;
                Self::ClusterAutoscaler(ClusterAutoscaler::new(
                    config,
                    now + (interval - phase(interval)),
                ))
            }
            NodeScalerSpec::Karpenter(config) => Self::Karpenter(
                Karpenter::new(config, now, now + phase(karpenter::PASS_PERIOD)).into(),
            ),
        }
    }

    pub(super) fn notice(&mut self, now: Time, notice: Notice) {
        match self {
            Self::Escalator(_) => {}
            Self::ClusterAutoscaler(autoscaler) => autoscaler.notice(now, notice),
            Self::Karpenter(karpenter) => karpenter.notice(now, notice),
        }
    }

    pub(super) fn next_upkeep(&self) -> Option<Time> {
        match self {
            Self::Escalator(_) => None,
            Self::ClusterAutoscaler(autoscaler) => autoscaler.next_deletion_step(),
            Self::Karpenter(karpenter) => karpenter.next_task(),
        }
    }

    pub(super) fn upkeep(&mut self, view: View) -> Turn {
        match self {
            Self::Escalator(_) => Turn::at(view.now),
            Self::ClusterAutoscaler(autoscaler) => autoscaler.continue_deletions(view),
            Self::Karpenter(karpenter) => karpenter.run_task(view),
        }
    }

    pub(super) fn next_scan(&self) -> Time {
        match self {
            Self::Escalator(group) => group.next_scan,
            Self::ClusterAutoscaler(autoscaler) => autoscaler.next_loop(),
            Self::Karpenter(karpenter) => karpenter.next_plan(),
        }
    }

    pub(super) fn scan<O: Observer>(&mut self, state: &mut WorldState, observer: &mut O) -> Turn {
        match self {
            Self::Escalator(group) => group.scan(state, observer),
            Self::ClusterAutoscaler(autoscaler) => {
                autoscaler.run_loop(state.view(O::ALLOWS_SHORTCUTS))
            }
            Self::Karpenter(karpenter) => karpenter.plan(state.view(O::ALLOWS_SHORTCUTS)),
        }
    }
}

impl EscalatorGroup<'_> {
    fn scan<O: Observer>(&mut self, state: &mut WorldState, observer: &mut O) -> Turn {
        let (pool, config, now, plan) = (self.pool, self.config, state.now, state.plan);
        self.next_scan = now + plan.controllers.scan_interval;
        if O::SKIPS_STEPS && self.seen_version == state.version && now < self.repeats_until {
            return Turn::at(now);
        }
        let inputs = escalator::Inputs {
            config,
            now,
            nodes: &Vec::from_iter(state.nodes.registry.of(pool).map(escalator::Node::from)),
            allocatable: plan.group_of(pool).nodes.size.allocatable,
            cloud: state.nodes.pools[pool].cloud(),
            demand: state.demand(pool),
        };
        let decision = self.escalator.scan(inputs);
        observer.observe(now, Observation::Scan(Scan { pool, inputs, decision: &decision }));
        (self.seen_version, self.repeats_until) = (state.version, decision.repeats_until(inputs));
        let was_locked = std::mem::replace(&mut state.locks[pool], decision.locked);
        if !O::SKIPS_STEPS || was_locked != decision.locked {
            observer.observe(now, state.observe_pool(pool));
        }
        let mut turn = Turn::at(now);
        turn.actions = decision.actions.on(pool, config, &state.nodes.registry);
        turn
    }
}
