//! The log of decisions. One that only repeats its controller's last is folded into that.

use super::sighting::Sighting;
use crate::control::Replicas;
use crate::sim::plan::{Plan, Revision};
use crate::sim::{Step, Verdict};
use crate::units::{AutoscalerId, Table, Time, WorkloadId};

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) time: Time,
    pub(crate) workload: WorkloadId,
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) author: Author,
    /// How many later decisions were folded into this one, and the time of the last.
    pub(crate) repeats: Option<(u64, Time)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Author {
    Operator,
    /// KEDA, for `paused-replicas`.
    Pause(AutoscalerId),
    Controller(Grounds),
}

/// All that a poll or sync went by.
#[derive(Clone, Debug)]
pub(crate) struct Grounds {
    pub(crate) autoscaler: AutoscalerId,
    revision: usize,
    pub(crate) replicas: Replicas,
    pub(crate) verdict: Verdict,
    pub(crate) sightings: Vec<Sighting>,
}

impl Grounds {
    pub(crate) fn revision<'p>(&self, plan: &'p Plan) -> &'p Revision {
        &plan.autoscalers[self.autoscaler].revisions[self.revision]
    }
}

pub(super) struct Journal {
    pub(super) entries: Vec<Entry>,
    threads: Table<AutoscalerId, Thread>,
}

#[derive(Default)]
struct Thread {
    revisions_seen: usize,
    /// The indices of the latest entries, where they held the count.
    last_poll: Option<usize>,
    last_sync: Option<usize>,
}

impl Journal {
    pub(super) fn new(plan: &Plan) -> Self {
        Self { entries: Vec::new(), threads: plan.autoscalers.map(|_| Thread::default()) }
    }

    pub(super) fn revised(&mut self, autoscaler: AutoscalerId) {
        let thread = &mut self.threads[autoscaler];
        *thread = Thread { revisions_seen: thread.revisions_seen + 1, ..Thread::default() };
    }

    pub(super) fn set(
        &mut self,
        time: Time,
        workload: WorkloadId,
        from: u32,
        to: u32,
        paused: Option<AutoscalerId>,
    ) {
        self.entries.push(Entry {
            time,
            workload,
            from,
            to,
            author: paused.map_or(Author::Operator, Author::Pause),
            repeats: None,
        });
    }

    pub(super) fn step(
        &mut self,
        time: Time,
        workload: WorkloadId,
        step: &Step,
        sightings: &[Sighting],
    ) {
        let thread = &mut self.threads[step.autoscaler];
        let last = match step.verdict {
            Verdict::Poll(_) => &mut thread.last_poll,
            Verdict::Sync(_) => &mut thread.last_sync,
        };
        if let Some(entry) = last
            .map(|index| &mut self.entries[index])
            .filter(|entry| is_repeated_by(entry, step, sightings))
        {
            entry.repeats = Some((entry.repeats.map_or(1, |(count, _)| count + 1), time));
            return;
        }
        let (from, to) = step.verdict.counts();
        *last = (from == to).then_some(self.entries.len());
        let Step { autoscaler, replicas, verdict, .. } = *step;
        let grounds = Grounds {
            autoscaler,
            revision: thread.revisions_seen - 1,
            replicas,
            verdict,
            sightings: sightings.to_vec(),
        };
        self.entries.push(Entry {
            time,
            workload,
            from,
            to,
            author: Author::Controller(grounds),
            repeats: None,
        });
    }
}

/// The metrics' values may differ, but nothing that followed from them. Each failure up to the
/// one that starts a fallback is news.
fn is_repeated_by(entry: &Entry, step: &Step, sightings: &[Sighting]) -> bool {
    let Author::Controller(grounds) = &entry.author else { return false };
    let threshold = step.revision.keda.as_ref().and_then(|keda| keda.spec.threshold()).unwrap_or(0);
    let gist = |sighting: &Sighting| {
        (sighting.status, sighting.failures.map(|failures| failures.min(threshold + 1)))
    };
    grounds.verdict == step.verdict
        && grounds.sightings.iter().map(gist).eq(sightings.iter().map(gist))
}
