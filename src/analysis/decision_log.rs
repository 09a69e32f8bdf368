//! The log of decisions. A decision that only repeats its controller's last is folded into that.

use std::collections::BTreeMap;

use super::metric_reading::MetricReading;
use crate::base::{
    AutoscalerInstanceId, ClusterId, PoolId, RuleId, Table, Time, WorkloadInstanceId,
};
use crate::control::node::{self, Topic, escalator};
use crate::control::{Replicas, placement};
use crate::plan::{Generation, Group, Plan};
use crate::sim::{Reconcile, ScaleDecision, Scan, Step};

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) time: Time,
    pub(crate) decision: Decision,
    /// The number of later decisions that were folded into this one, and the time of the last.
    pub(crate) repeats: Option<(u64, Time)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Decision {
    Count(Count),
    Scan(Nodes),
    /// A decision of the Cluster Autoscaler or Karpenter.
    Nodes(node::Decision),
    Placement(Placement),
}

/// A decision on the replicas or jobs of a workload instance.
#[derive(Clone, Debug)]
pub(crate) struct Count {
    pub(crate) instance: WorkloadInstanceId,
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) author: Author,
}

#[derive(Clone, Debug)]
pub(crate) enum Author {
    Operator,
    /// KEDA, for `paused-replicas`.
    Pause(AutoscalerInstanceId),
    Controller(DecisionInputs),
}

/// One of Escalator's scans.
#[derive(Clone, Debug)]
pub(crate) struct Nodes {
    pub(crate) pool: PoolId,
    /// The cloud's target size before Escalator acted.
    pub(crate) target: u32,
    pub(crate) registered: u32,
    pub(crate) scan: escalator::Decision,
}

/// One reconcile of a PlacementRule.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub(crate) rule: RuleId,
    pub(crate) outcome: placement::Decision,
    /// The index of the rule's spec.
    pub(crate) generation: usize,
    pub(crate) candidates: usize,
    pub(crate) from: Vec<ClusterId>,
    pub(crate) to: Vec<ClusterId>,
}

/// A poll or sync: what it read, and what it decided from that.
#[derive(Clone, Debug)]
pub(crate) struct DecisionInputs {
    pub(crate) by: AutoscalerInstanceId,
    generation: usize,
    pub(crate) replicas: Replicas,
    pub(crate) decision: ScaleDecision,
    pub(crate) readings: Vec<MetricReading>,
}

impl Decision {
    /// The inputs, if the decision is a poll or a sync.
    pub(crate) fn inputs(&self) -> Option<&DecisionInputs> {
        match self {
            Self::Count(Count { author: Author::Controller(inputs), .. }) => Some(inputs),
            _ => None,
        }
    }

    pub(crate) fn is_change(&self) -> bool {
        match self {
            Self::Count(count) => count.from != count.to,
            Self::Scan(nodes) => !nodes.scan.actions.is_empty(),
            Self::Nodes(decision) => decision.reason.is_change(),
            Self::Placement(reconcile) => reconcile.from != reconcile.to,
        }
    }
}

impl Count {
    /// A count set by an operator, or by KEDA for the autoscaler that is `paused`.
    pub(crate) fn set(
        instance: WorkloadInstanceId,
        from: u32,
        to: u32,
        paused: Option<AutoscalerInstanceId>,
    ) -> Self {
        Self { instance, from, to, author: paused.map_or(Author::Operator, Author::Pause) }
    }

    pub(crate) fn of(
        instance: WorkloadInstanceId,
        step: &Step,
        generation: usize,
        readings: Vec<MetricReading>,
    ) -> Self {
        let (Step { by, replicas, decision, .. }, (from, to)) = (*step, step.decision.counts());
        let inputs = DecisionInputs { by, generation, replicas, decision, readings };
        Self { instance, from, to, author: Author::Controller(inputs) }
    }
}

impl Nodes {
    pub(crate) fn of(Scan { pool, inputs, decision }: Scan) -> Self {
        let (target, registered) = (inputs.cloud.target, inputs.nodes.len() as u32);
        Self { pool, target, registered, scan: decision.clone() }
    }

    /// The group that was scanned, and Escalator's configuration for it.
    pub(crate) fn group<'p>(&self, plan: &'p Plan) -> (&'p Group, &'p escalator::Config) {
        let group = plan.group_of(self.pool);
        (group, group.escalator().expect("only a configured group is scanned"))
    }
}

impl Placement {
    pub(crate) fn of(reconcile: Reconcile, from: Vec<ClusterId>) -> Self {
        let Reconcile { rule, outcome, generation, candidates, placed, .. } = reconcile;
        Self { rule, outcome, generation, candidates, from, to: placed.iter().copied().collect() }
    }
}

impl DecisionInputs {
    pub(crate) fn generation<'p>(&self, plan: &'p Plan) -> &'p Generation {
        &plan.autoscaler_of(self.by).generations[self.generation]
    }
}

/// The number of autoscalers above which unchanged counts are folded whatever their reasons.
const MANY_AUTOSCALERS: usize = 100;

pub(super) struct DecisionLog {
    pub(super) entries: Vec<Entry>,
    last_steps: Table<AutoscalerInstanceId, LastEntries>,
    /// The index of the latest entry of each pool, and of each rule.
    last_scans: Table<PoolId, Option<usize>>,
    last_reconciles: Table<RuleId, Option<usize>>,
    /// The reason that was last given for each pool on each topic.
    last_reasons: BTreeMap<(PoolId, Topic, Option<&'static str>), &'static str>,
}

#[derive(Default)]
struct LastEntries {
    generation: usize,
    /// The indices of the latest poll and sync, if they left the count alone.
    last_poll: Option<usize>,
    last_sync: Option<usize>,
}

impl DecisionLog {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            entries: Vec::new(),
            last_steps: plan.layout.autoscalers.map(|_| LastEntries::default()),
            last_scans: plan.layout.pools.map(|_| None),
            last_reconciles: plan.rules.map(|_| None),
            last_reasons: BTreeMap::new(),
        }
    }

    pub(super) fn set_generation(&mut self, by: AutoscalerInstanceId, generation: usize) {
        self.last_steps[by] = LastEntries { generation, ..LastEntries::default() };
    }

    pub(super) fn step(
        &mut self,
        time: Time,
        instance: WorkloadInstanceId,
        step: &Step,
        readings: &[MetricReading],
    ) {
        let Step { by, decision, .. } = *step;
        let last = *self.last_steps[by].last(decision);
        let ignores_reasons = self.last_steps.len() > MANY_AUTOSCALERS;
        if self.fold(time, last, |last| is_repeated_by(last, step, readings, ignores_reasons)) {
            return;
        }
        let (from, to) = decision.counts();
        let count = Count::of(instance, step, self.last_steps[by].generation, readings.to_vec());
        let index = self.add(time, Decision::Count(count));
        *self.last_steps[by].last(decision) = (from == to).then_some(index);
    }

    pub(super) fn scan(&mut self, time: Time, scan @ Scan { pool, decision, .. }: Scan) {
        let gist = |scan: &escalator::Decision| {
            let is_idle = scan.actions.is_empty() && scan.released_after.is_none();
            is_idle.then_some((scan.reason, scan.actions.obstacle))
        };
        let is_repeat = |last: &Decision| match last {
            Decision::Scan(last) => gist(decision).is_some() && gist(&last.scan) == gist(decision),
            _ => false,
        };
        if !self.fold(time, self.last_scans[pool], is_repeat) {
            self.last_scans[pool] = Some(self.add(time, Decision::Scan(Nodes::of(scan))));
        }
    }

    /// Logs a change, or a new reason for making none. Repeats are not counted, since a loop that
    /// would only repeat the last is skipped.
    pub(super) fn nodes(
        &mut self,
        decision @ node::Decision { time, pool, reason, .. }: node::Decision,
    ) {
        let (topic, code) = (reason.topic(), reason.code());
        // One blocker can hold up a drain and a consolidation at once, and those would alternate.
        let held_up = matches!(topic, Topic::Obstacle(Some(_))).then_some(code);
        let last = self.last_reasons.insert((pool, topic, held_up), code);
        if reason.is_change() || last != Some(code) {
            self.add(time, Decision::Nodes(decision));
        }
    }

    pub(super) fn reconcile(&mut self, time: Time, reconcile: Reconcile) {
        let Reconcile { rule, outcome, .. } = reconcile;
        let last = match self.last_reconciles[rule].map(|index| &self.entries[index].decision) {
            Some(Decision::Placement(last)) => Some(last),
            _ => None,
        };
        let new = Placement::of(reconcile, last.map_or(Vec::new(), |last| last.to.clone()));
        let is_new_round = outcome.opened_round && outcome.state != placement::State::NoCandidates;
        let is_repeat = !is_new_round
            && new.from == new.to
            && last.is_some_and(|last| last.outcome.state == outcome.state && last.from == last.to);
        if !self.fold(time, self.last_reconciles[rule], |_| is_repeat) {
            self.last_reconciles[rule] = Some(self.add(time, Decision::Placement(new)));
        }
    }

    pub(super) fn add(&mut self, time: Time, decision: Decision) -> usize {
        self.entries.push(Entry { time, decision, repeats: None });
        self.entries.len() - 1
    }

    /// Folds a decision into the entry at `last` if it repeats that, and returns whether it did.
    fn fold(
        &mut self,
        time: Time,
        last: Option<usize>,
        is_repeat: impl FnOnce(&Decision) -> bool,
    ) -> bool {
        let entry = last.map(|index| &mut self.entries[index]);
        let Some(entry) = entry.filter(|entry| is_repeat(&entry.decision)) else { return false };
        entry.repeats = Some((entry.repeats.map_or(1, |(count, _)| count + 1), time));
        true
    }
}

impl LastEntries {
    fn last(&mut self, like: ScaleDecision) -> &mut Option<usize> {
        match like {
            ScaleDecision::Poll(_) | ScaleDecision::Jobs(_) => &mut self.last_poll,
            ScaleDecision::Sync(_) => &mut self.last_sync,
        }
    }
}

/// Whether `step` repeats `last`. The metrics' values may differ, but nothing that followed from
/// them. Each failure up to the one that starts a fallback gets its own entry.
fn is_repeated_by(
    last: &Decision,
    step: &Step,
    readings: &[MetricReading],
    ignores_reasons: bool,
) -> bool {
    let Some(inputs) = last.inputs() else { return false };
    let threshold = step.generation.keda().and_then(|keda| keda.spec.threshold()).unwrap_or(0);
    let gist = |reading: &MetricReading| {
        (reading.status, reading.failures.map(|failures| failures.min(threshold + 1)))
    };
    let is_same_decision = match (inputs.decision, step.decision) {
        // Jobs finish and queues grow between polls that create nothing.
        (ScaleDecision::Jobs(last), ScaleDecision::Jobs(new)) => {
            last.reason == new.reason && new.from == new.to
        }
        (last, new) => last == new || (ignores_reasons && last.counts() == new.counts()),
    };
    is_same_decision && inputs.readings.iter().map(gist).eq(readings.iter().map(gist))
}
