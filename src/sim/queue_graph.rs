//! Queues that feed each other, advanced only when one is read or its pods change.
//!
//! Their phases end at the same instants however often that is, so a read never changes a result.

use crate::base::{QueueGraphId, Time, WorkloadId};
use crate::model::queue::{Phase, Queue, QueueStats};
use crate::model::signal::Piece;
use crate::plan::{Plan, SeriesRef, Serving};

pub(super) struct QueueGraph<'p> {
    plan: &'p Plan,
    members: Vec<Member<'p>>,
    /// The next time at which a phase or a piece of a signal ends, in seconds.
    next_phase_at: f64,
    /// The finished phases of the watched members that the observer has yet to get.
    pub(super) finished: Vec<(WorkloadId, Phase)>,
}

struct Member<'p> {
    id: WorkloadId,
    serving: &'p Serving,
    queue: Queue,
    /// The sum of the signals among its arrivals.
    external: Piece,
    ready: u32,
    is_watched: bool,
}

impl<'p> QueueGraph<'p> {
    pub(super) fn new(
        plan: &'p Plan,
        id: QueueGraphId,
        is_watched: impl Fn(WorkloadId) -> bool,
    ) -> Self {
        let member = |&id: &WorkloadId| {
            let serving =
                plan.workloads[id].serves.as_ref().expect("only workloads that serve are members");
            let external = Piece { value: 0.0, until: Time::START };
            let has_jobs = plan.workloads[id].task.is_some();
            Member {
                id,
                serving,
                queue: if has_jobs { Queue::for_jobs } else { Queue::new }(serving.queue),
                external,
                ready: 0,
                is_watched: is_watched(id),
            }
        };
        Self {
            plan,
            members: plan.queue_graphs.members[id].iter().map(member).collect(),
            next_phase_at: 0.0,
            finished: Vec::new(),
        }
    }

    pub(super) fn is_watched(&self) -> bool {
        self.members.iter().any(|member| member.is_watched)
    }

    pub(super) fn advance(&mut self, now: Time) {
        let now = now.seconds();
        while self.next_phase_at <= now {
            self.begin_phase(self.next_phase_at, false);
        }
    }

    pub(super) fn queue(&mut self, index: usize, now: Time) -> &Queue {
        self.advance(now);
        &self.members[index].queue
    }

    pub(super) fn set_ready(&mut self, index: usize, now: Time, ready: u32) {
        if self.members[index].ready != ready {
            self.advance(now);
            self.members[index].ready = ready;
            self.begin_phase(now.seconds(), false);
        }
    }

    /// Lets jobs take or settle work, and passes the new rates on.
    pub(super) fn edit<T>(
        &mut self,
        index: usize,
        now: Time,
        edit: impl FnOnce(&mut Queue) -> T,
    ) -> T {
        self.end_phases(now);
        let result = edit(&mut self.members[index].queue);
        self.end_phases(now);
        result
    }

    pub(super) fn forget_warmup(&mut self, now: Time) {
        self.end_phases(now);
        self.members.iter_mut().for_each(|member| member.queue.forget_warmup());
    }

    /// Ends every member's phase.
    pub(super) fn end_phases(&mut self, now: Time) {
        self.advance(now);
        self.begin_phase(now.seconds(), true);
    }

    /// The members' statistics, which are complete only after [`Self::end_phases`].
    pub(super) fn into_stats(self) -> impl Iterator<Item = (WorkloadId, QueueStats)> {
        self.members.into_iter().map(|member| (member.id, member.queue.into_stats()))
    }

    /// Begins a new phase for each member whose phase is over or whose inputs changed, or for all.
    fn begin_phase(&mut self, now: f64, ends_all: bool) {
        self.next_phase_at = f64::INFINITY;
        for index in 0..self.members.len() {
            let (upstream, [member, ..]) = self.members.split_at_mut(index) else { return };
            if member.external.until.seconds() <= now {
                member.external = external(self.plan, member.serving, member.external.until);
            }
            let inflow = |arrival: &SeriesRef| match *arrival {
                SeriesRef::Flow(feeder, series) => self.plan.queue_graphs.positions[feeder]
                    .map_or(0.0, |(_, index)| upstream[index].queue.phase().line(series).0),
                _ => 0.0,
            };
            let arrivals = member.external.value
                + if upstream.is_empty() {
                    0.0
                } else {
                    member.serving.arrivals.iter().map(inflow).sum()
                };
            let phase = member.queue.phase();
            if ends_all
                || phase.end <= now
                || phase.arrivals != arrivals
                || member.queue.ready() != member.ready
            {
                if member.is_watched && phase.start < now {
                    self.finished.push((member.id, phase.ended_at(now)));
                }
                member.queue.begin_phase(now, arrivals, member.ready);
            }
            self.next_phase_at = self
                .next_phase_at
                .min(member.queue.phase().end)
                .min(member.external.until.seconds());
        }
    }
}

fn external(plan: &Plan, serving: &Serving, now: Time) -> Piece {
    serving.arrivals.iter().fold(Piece { value: 0.0, until: Time::NEVER }, |sum, arrival| {
        let SeriesRef::Signal(signal) = arrival else { return sum };
        let piece = plan.signals[*signal].piece(now, plan.seed);
        Piece { value: sum.value + piece.value.max(0.0), until: sum.until.min(piece.until) }
    })
}
