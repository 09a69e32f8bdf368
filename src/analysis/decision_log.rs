//! The log of decisions. One that only repeats its controller's last is folded into that.

use super::metric_reading::Sighting;
use crate::base::units::{ClusterId, CopyId, LoopId, PoolId, RuleId, Table, Time};
use crate::control::{Replicas, escalator, placement};
use crate::plan::{Group, Plan, Revision};
use crate::sim::{Scan, Step, Verdict, Wake};

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) time: Time,
    pub(crate) decision: Decision,
    /// How many later decisions were folded into this one, and the time of the last.
    pub(crate) repeats: Option<(u64, Time)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Decision {
    Count(Count),
    Nodes(Nodes),
    Placement(Placement),
}

/// On a workload's replicas.
#[derive(Clone, Debug)]
pub(crate) struct Count {
    pub(crate) copy: CopyId,
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) author: Author,
}

#[derive(Clone, Debug)]
pub(crate) enum Author {
    Operator,
    /// KEDA, for `paused-replicas`.
    Pause(LoopId),
    Controller(Grounds),
}

/// One of Escalator's scans.
#[derive(Clone, Debug)]
pub(crate) struct Nodes {
    pub(crate) pool: PoolId,
    /// The cloud's target and the registered nodes, before it acted.
    pub(crate) target: u32,
    pub(crate) registered: u32,
    pub(crate) scan: escalator::Decision,
}

/// One look of the placement controller at a rule.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub(crate) rule: RuleId,
    pub(crate) outcome: placement::Outcome,
    /// The index of the rule's spec.
    pub(crate) revision: usize,
    pub(crate) candidates: usize,
    pub(crate) from: Vec<ClusterId>,
    pub(crate) to: Vec<ClusterId>,
}

/// All that a poll or sync went by.
#[derive(Clone, Debug)]
pub(crate) struct Grounds {
    pub(crate) by: LoopId,
    revision: usize,
    pub(crate) replicas: Replicas,
    pub(crate) verdict: Verdict,
    pub(crate) sightings: Vec<Sighting>,
}

impl Decision {
    /// Present for a poll or a sync.
    pub(crate) fn grounds(&self) -> Option<&Grounds> {
        match self {
            Self::Count(Count { author: Author::Controller(grounds), .. }) => Some(grounds),
            _ => None,
        }
    }

    pub(crate) fn is_change(&self) -> bool {
        match self {
            Self::Count(count) => count.from != count.to,
            Self::Nodes(nodes) => !nodes.scan.actions.are_none(),
            Self::Placement(wake) => wake.from != wake.to,
        }
    }
}

impl Count {
    /// By an operator, or by KEDA for the autoscaler that is `paused`.
    pub(crate) fn set(copy: CopyId, from: u32, to: u32, paused: Option<LoopId>) -> Self {
        Self { copy, from, to, author: paused.map_or(Author::Operator, Author::Pause) }
    }

    pub(crate) fn of(copy: CopyId, step: &Step, revision: usize, sightings: Vec<Sighting>) -> Self {
        let (Step { by, replicas, verdict, .. }, (from, to)) = (*step, step.verdict.counts());
        let grounds = Grounds { by, revision, replicas, verdict, sightings };
        Self { copy, from, to, author: Author::Controller(grounds) }
    }
}

impl Nodes {
    pub(crate) fn of(Scan { pool, situation, decision }: Scan) -> Self {
        let (target, registered) = (situation.cloud.target, situation.nodes.len() as u32);
        Self { pool, target, registered, scan: decision.clone() }
    }

    /// The group that was scanned, and Escalator's configuration for it.
    pub(crate) fn group<'p>(&self, plan: &'p Plan) -> (&'p Group, &'p escalator::Config) {
        let group = &plan.groups[plan.layout.pools[self.pool].group];
        (group, group.escalator.as_ref().expect("only a configured group is scanned"))
    }
}

impl Placement {
    pub(crate) fn of(wake: Wake, from: Vec<ClusterId>) -> Self {
        let Wake { rule, outcome, revision, candidates, placed, .. } = wake;
        Self { rule, outcome, revision, candidates, from, to: placed.iter().copied().collect() }
    }
}

impl Grounds {
    pub(crate) fn revision<'p>(&self, plan: &'p Plan) -> &'p Revision {
        &plan.autoscalers[plan.layout.loops[self.by].autoscaler].revisions[self.revision]
    }
}

/// With more autoscalers than this, holds are folded whatever their reasons.
const MANY_AUTOSCALERS: usize = 100;

pub(super) struct Journal {
    pub(super) entries: Vec<Entry>,
    threads: Table<LoopId, Thread>,
    /// The index of the latest entry of each.
    last_scans: Table<PoolId, Option<usize>>,
    last_wakes: Table<RuleId, Option<usize>>,
}

#[derive(Default)]
struct Thread {
    revision: usize,
    /// The indices of the latest entries, where they held the count.
    last_poll: Option<usize>,
    last_sync: Option<usize>,
}

impl Journal {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            entries: Vec::new(),
            threads: plan.layout.loops.map(|_| Thread::default()),
            last_scans: plan.layout.pools.map(|_| None),
            last_wakes: plan.rules.map(|_| None),
        }
    }

    pub(super) fn revised(&mut self, by: LoopId, revision: usize) {
        self.threads[by] = Thread { revision, ..Thread::default() };
    }

    pub(super) fn set(
        &mut self,
        time: Time,
        copy: CopyId,
        from: u32,
        to: u32,
        paused: Option<LoopId>,
    ) {
        self.add(time, Decision::Count(Count::set(copy, from, to, paused)));
    }

    pub(super) fn step(&mut self, time: Time, copy: CopyId, step: &Step, sightings: &[Sighting]) {
        let Step { by, verdict, .. } = *step;
        let (last, is_brief) =
            (*self.threads[by].last(verdict), self.threads.len() > MANY_AUTOSCALERS);
        if self.fold(time, last, |last| is_repeated_by(last, step, sightings, is_brief)) {
            return;
        }
        let (from, to) = verdict.counts();
        let count = Count::of(copy, step, self.threads[by].revision, sightings.to_vec());
        let index = self.add(time, Decision::Count(count));
        *self.threads[by].last(verdict) = (from == to).then_some(index);
    }

    pub(super) fn scan(&mut self, time: Time, scan @ Scan { pool, decision, .. }: Scan) {
        let gist = |scan: &escalator::Decision| {
            (
                scan.reason,
                scan.actions.obstacle,
                scan.actions.are_none() && scan.released_after.is_none(),
            )
        };
        let is_repeat = |last: &Decision| matches!(last, Decision::Nodes(last) if gist(&last.scan) == gist(decision) && gist(decision).2);
        if !self.fold(time, self.last_scans[pool], is_repeat) {
            self.last_scans[pool] = Some(self.add(time, Decision::Nodes(Nodes::of(scan))));
        }
    }

    pub(super) fn wake(&mut self, time: Time, wake @ Wake { rule, outcome, .. }: Wake) {
        let last = match self.last_wakes[rule].map(|index| &self.entries[index].decision) {
            Some(Decision::Placement(last)) => Some(last),
            _ => None,
        };
        let new = Placement::of(wake, last.map_or(Vec::new(), |last| last.to.clone()));
        let is_news = outcome.opened_round && outcome.state != placement::State::NoCandidates;
        let is_repeat = !is_news
            && new.from == new.to
            && last.is_some_and(|last| last.outcome.state == outcome.state && last.from == last.to);
        if !self.fold(time, self.last_wakes[rule], |_| is_repeat) {
            self.last_wakes[rule] = Some(self.add(time, Decision::Placement(new)));
        }
    }

    fn add(&mut self, time: Time, decision: Decision) -> usize {
        self.entries.push(Entry { time, decision, repeats: None });
        self.entries.len() - 1
    }

    /// Counts a decision into the entry at `last`, if it repeats that.
    fn fold(
        &mut self,
        time: Time,
        last: Option<usize>,
        is_repeat: impl FnOnce(&Decision) -> bool,
    ) -> bool {
        let entry =
            last.map(|index| &mut self.entries[index]).filter(|entry| is_repeat(&entry.decision));
        entry
            .map(|entry| {
                entry.repeats = Some((entry.repeats.map_or(1, |(count, _)| count + 1), time))
            })
            .is_some()
    }
}

impl Thread {
    fn last(&mut self, like: Verdict) -> &mut Option<usize> {
        match like {
            Verdict::Poll(_) | Verdict::Jobs(_) => &mut self.last_poll,
            Verdict::Sync(_) => &mut self.last_sync,
        }
    }
}

/// The metrics' values may differ, but nothing that followed from them. Each failure up to the
/// one that starts a fallback is news.
fn is_repeated_by(last: &Decision, step: &Step, sightings: &[Sighting], is_brief: bool) -> bool {
    let Some(grounds) = last.grounds() else { return false };
    let threshold = step.revision.keda.as_ref().and_then(|keda| keda.spec.threshold()).unwrap_or(0);
    let gist = |sighting: &Sighting| {
        (sighting.status, sighting.failures.map(|failures| failures.min(threshold + 1)))
    };
    let is_same_verdict = match (grounds.verdict, step.verdict) {
        // Jobs finish and queues grow between polls that create nothing.
        (Verdict::Jobs(last), Verdict::Jobs(new)) => {
            last.reason == new.reason && new.from == new.to
        }
        (last, new) => last == new || (is_brief && last.counts() == new.counts()),
    };
    is_same_verdict && grounds.sightings.iter().map(gist).eq(sightings.iter().map(gist))
}
