//! Queues that feed each other, advanced only when one is read or its pods change.
//!
//! Their phases end at the same instants however often that is, so a read never changes a result.

use super::observation::Observer;
use crate::base::{Key, QueueGraphId, Serial, Span, Time, WorkloadId};
use crate::model::pods::Transition;
use crate::model::serving::requests::{Excess, Requests};
use crate::model::serving::{Fluid, Phase, QueueStats, Server};
use crate::model::signal::Piece;
use crate::plan::{Plan, SeriesRef, Serving};

pub(super) struct QueueGraph<'p> {
    plan: &'p Plan,
    members: Vec<Member<'p>>,
    has_requests: bool,
    takes_shortcuts: bool,
    /// The next time at which a phase or a piece of a signal ends, in seconds.
    next_phase_at: f64,
    /// The finished phases of the watched members that the observer has yet to get.
    pub(super) finished: Vec<(WorkloadId, Phase)>,
}

struct Member<'p> {
    id: WorkloadId,
    serving: &'p Serving,
    server: Server<'p>,
    /// The sum of the signals among its arrivals.
    external: Piece,
    /// The pieces after that one, as far as a table holds them.
    upcoming: &'p [Piece],
    ready: u32,
    is_watched: bool,
}

impl<'p> QueueGraph<'p> {
    pub(super) fn new<O: Observer>(plan: &'p Plan, id: QueueGraphId, observer: &O) -> Self {
        let ids = &plan.queue_graphs.members[id];
        let member = |&id: &WorkloadId| {
            let workload = &plan.workloads[id];
            let serving = workload.serves.as_ref().expect("only workloads that serve are members");
            let server = match &serving.requests {
                Some(settings) => {
                    let (rng_key, buckets) =
                        ((Key::new(&workload.name), plan.seed), plan.buckets_of(id));
                    let mut requests = Requests::new(
                        settings,
                        serving.queue,
                        rng_key,
                        buckets,
                        observer.watches(id),
                    );
                    let is_fed =
                        |other: &WorkloadId| plan.workloads[*other].takes_requests_from(id);
                    requests.departures = ids.iter().any(is_fed).then(Vec::new);
                    Server::Requests(Box::new(requests))
                }
                None if workload.task.is_some() => Server::Fluid(Fluid::for_jobs(serving.queue)),
                None => Server::Fluid(Fluid::new(serving.queue)),
            };
            let external = Piece { value: 0.0, until: Time::START };
            let upcoming = match serving.arrivals[..] {
                [SeriesRef::Signal(only)] => plan.signals[only].tabulated_pieces(plan.seed),
                _ => &[],
            };
            Member {
                id,
                serving,
                server,
                external,
                upcoming,
                ready: 0,
                is_watched: observer.watches(id),
            }
        };
        Self {
            plan,
            members: ids.iter().map(member).collect(),
            has_requests: ids.iter().any(|id| plan.workloads[*id].requests().is_some()),
            takes_shortcuts: O::SKIPS_STEPS,
            next_phase_at: 0.0,
            finished: Vec::new(),
        }
    }

    pub(super) fn is_watched(&self) -> bool {
        self.members.iter().any(|member| member.is_watched)
    }

    pub(super) fn has_requests(&self) -> bool {
        self.has_requests
    }

    #[inline]
    pub(super) fn advance(&mut self, now: Time) {
        let now = now.seconds();
        if self.next_phase_at <= now {
            self.pass_phases(now);
        }
        if self.has_requests {
            self.advance_requests(now);
        }
    }

    #[inline]
    pub(super) fn server(&mut self, index: usize, now: Time) -> &Server<'p> {
        self.advance(now);
        &self.members[index].server
    }

    /// Gives a fluid its number of ready pods.
    pub(super) fn set_ready(&mut self, index: usize, now: Time, ready: u32) {
        if self.members[index].ready != ready {
            self.advance(now);
            self.members[index].ready = ready;
            self.begin_phase(now.seconds(), false);
        }
    }

    /// Tells single requests what has become of their pods.
    pub(super) fn follow(&mut self, index: usize, now: Time, transitions: &[Transition]) {
        self.advance(now);
        if let Server::Requests(requests) = &mut self.members[index].server {
            requests.follow(transitions);
        }
    }

    /// Lets jobs take or settle a fluid's work, and passes the new rates on.
    pub(super) fn edit<T>(
        &mut self,
        index: usize,
        now: Time,
        edit: impl FnOnce(&mut Fluid) -> T,
    ) -> T {
        self.end_phases(now);
        let Server::Fluid(fluid) = &mut self.members[index].server else {
            unreachable!("jobs take single requests by themselves")
        };
        let result = edit(fluid);
        self.end_phases(now);
        result
    }

    /// The first time at which a pod may have exited by itself. That is the next event of any
    /// member, since an event upstream can hand an idle job its message.
    pub(super) fn next_exit(&self, now: Time) -> Option<Time> {
        if self.requests().any(|(_, requests)| !requests.exited.is_empty()) {
            return Some(now);
        }
        self.requests().any(|(_, requests)| requests.may_exit()).then(|| {
            let events = self.requests().map(|(_, requests)| requests.next_event());
            events.fold(Time::reaching(self.next_phase_at), Time::min).max(now + Span::MILLISECOND)
        })
    }

    /// The pods that have exited by `now`, and that were not taken before.
    pub(super) fn take_exits(&mut self, now: Time) -> Vec<(WorkloadId, Vec<Serial>)> {
        self.advance(now);
        let exits = self.requests_mut().map(|(id, it)| (id, std::mem::take(&mut it.exited)));
        exits.filter(|(_, pods)| !pods.is_empty()).collect()
    }

    /// The first limit that a member's requests have passed.
    pub(super) fn excess(&self) -> Option<(WorkloadId, (Time, Excess))> {
        self.requests().find_map(|(id, requests)| Some((id, requests.excess?)))
    }

    pub(super) fn forget_warmup(&mut self, now: Time) {
        self.end_phases(now);
        self.members.iter_mut().for_each(|member| member.server.forget_warmup());
    }

    /// Ends the run, and with it every member's phase.
    pub(super) fn close(&mut self, now: Time) {
        self.end_phases(now);
        for member in &mut self.members {
            if let Server::Requests(requests) = &mut member.server {
                requests.close();
                self.finished.extend(requests.take_phases().map(|phase| (member.id, phase)));
            }
        }
    }

    /// The members' statistics, which are complete only after [`Self::close`].
    pub(super) fn into_stats(self) -> impl Iterator<Item = (WorkloadId, QueueStats)> {
        self.members.into_iter().map(|member| (member.id, member.server.into_stats()))
    }

    /// Ends every phase that is over by `now`.
    #[inline(never)]
    fn pass_phases(&mut self, now: f64) {
        while self.next_phase_at <= now {
            if self.takes_shortcuts && self.keep_up(now) {
                continue;
            }
            let start = self.next_phase_at;
            if self.has_requests {
                self.advance_requests(start);
            }
            self.begin_phase(start, false);
        }
    }

    fn end_phases(&mut self, now: Time) {
        self.advance(now);
        self.begin_phase(now.seconds(), true);
    }

    fn requests(&self) -> impl Iterator<Item = (WorkloadId, &Requests<'_>)> {
        self.members.iter().filter_map(|member| Some((member.id, member.server.requests()?)))
    }

    fn requests_mut(&mut self) -> impl Iterator<Item = (WorkloadId, &mut Requests<'p>)> {
        self.members.iter_mut().filter_map(|member| match &mut member.server {
            Server::Requests(requests) => Some((member.id, &mut **requests)),
            Server::Fluid(_) => None,
        })
    }

    /// Serves single requests up to `now`, before which no rate changes. Each member comes after
    /// all that feed it, and so gets all their departures first.
    #[inline(never)]
    fn advance_requests(&mut self, now: f64) {
        for index in 0..self.members.len() {
            let (upstream, [member, ..]) = self.members.split_at_mut(index) else { return };
            let Server::Requests(requests) = &mut member.server else { continue };
            for (position, arrival) in member.serving.arrivals.iter().enumerate() {
                if let SeriesRef::Flow(feeder, series) = *arrival
                    && let Some(feeder) = server_of(self.plan, upstream, feeder).requests()
                {
                    requests.receive(
                        feeder.departures.as_deref().unwrap_or_default(),
                        series,
                        position,
                    );
                }
            }
            requests.advance(now);
            requests.tick();
        }
        self.requests_mut().flat_map(|(_, it)| &mut it.departures).for_each(Vec::clear);
    }

    /// Takes a lone fluid through the pieces of its signals up to `now`, for as long as no work has
    /// to wait. Returns whether it took any. Most phases are such, and need no solving.
    #[inline]
    fn keep_up(&mut self, now: f64) -> bool {
        let [member] = &mut self.members[..] else { return false };
        let Server::Fluid(fluid) = &mut member.server else { return false };
        let Some(capacity) = fluid.idle_capacity() else { return false };
        let (before, mut start) = (member.external.until, self.next_phase_at);
        let (mut external, mut upcoming) = (member.external, member.upcoming);
        while start <= now {
            let piece = next_piece(self.plan, member.serving, external, upcoming);
            if piece.value > capacity {
                break;
            }
            let phase = fluid.phase();
            if phase.arrivals != piece.value {
                if member.is_watched && phase.start < start {
                    self.finished.push((member.id, phase.ended_at(start)));
                }
                fluid.begin_idle_phase(start, piece.value);
            }
            (external, start) = (piece, piece.until.seconds());
            upcoming.split_off_first();
        }
        (member.external, member.upcoming, self.next_phase_at) = (external, upcoming, start);
        external.until != before
    }

    /// Begins a new phase for each member whose phase is over or whose inputs changed, or for all.
    fn begin_phase(&mut self, now: f64, ends_all: bool) {
        self.next_phase_at = f64::INFINITY;
        for index in 0..self.members.len() {
            let (upstream, [member, ..]) = self.members.split_at_mut(index) else { return };
            if member.external.until.seconds() <= now {
                member.external =
                    next_piece(self.plan, member.serving, member.external, member.upcoming);
                member.upcoming.split_off_first();
            }
            let arrivals = member.external.value
                + if upstream.is_empty() { 0.0 } else { inflow(self.plan, upstream, member) };
            let end = match &mut member.server {
                Server::Requests(requests) => {
                    requests.set_rate(arrivals);
                    // The last seconds wait for the final levels, which closing adds. A fluid's phase
                    // can end a rounding error before the run does.
                    if Time::reaching(now) < self.plan.end {
                        self.finished.extend(requests.take_phases().map(|it| (member.id, it)));
                    }
                    requests.next_tick()
                }
                Server::Fluid(fluid) => {
                    let phase = fluid.phase();
                    if ends_all
                        || phase.end <= now
                        || phase.arrivals != arrivals
                        || fluid.ready() != member.ready
                    {
                        if member.is_watched && phase.start < now {
                            self.finished.push((member.id, phase.ended_at(now)));
                        }
                        fluid.begin_phase(now, arrivals, member.ready);
                    }
                    fluid.phase().end
                }
            };
            self.next_phase_at = self.next_phase_at.min(end).min(member.external.until.seconds());
        }
    }
}

fn server_of<'a, 'p>(plan: &Plan, upstream: &'a [Member<'p>], id: WorkloadId) -> &'a Server<'p> {
    let (_, index) = plan.queue_graphs.positions[id].expect("only a workload that serves feeds");
    &upstream[index].server
}

/// The rate that a member gets from others. Single requests reach single requests one by one.
fn inflow(plan: &Plan, upstream: &[Member], member: &Member) -> f64 {
    let rate = |arrival: &SeriesRef| {
        let SeriesRef::Flow(feeder, series) = *arrival else { return 0.0 };
        let feeder = server_of(plan, upstream, feeder);
        let is_one_by_one = feeder.requests().is_some() && member.server.requests().is_some();
        if is_one_by_one { 0.0 } else { feeder.outflow(series) }
    };
    member.serving.arrivals.iter().map(rate).sum()
}

/// The sum of a member's signals after the piece `last`.
#[inline(always)]
fn next_piece(plan: &Plan, serving: &Serving, last: Piece, upcoming: &[Piece]) -> Piece {
    match upcoming.first() {
        Some(piece) => Piece { value: if piece.value > 0.0 { piece.value } else { 0.0 }, ..*piece },
        None => external(plan, serving, last.until),
    }
}

#[inline(never)]
fn external(plan: &Plan, serving: &Serving, now: Time) -> Piece {
    serving.arrivals.iter().fold(Piece { value: 0.0, until: Time::NEVER }, |sum, arrival| {
        let SeriesRef::Signal(signal) = arrival else { return sum };
        let piece = plan.signals[*signal].piece(now, plan.seed);
        Piece { value: sum.value + piece.value.max(0.0), until: sum.until.min(piece.until) }
    })
}
