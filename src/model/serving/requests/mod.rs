//! Single requests, each with its own arrival, wait and service time.
//!
//! A request is one or more tries. A try waits in a queue, holds a slot of a pod for the request's
//! service time, and is answered; or it fails, by a timeout or with its pod. The requests keep
//! their own events, in nanoseconds, and are brought up to date only when they are read or their
//! pods change.

mod arrivals;
mod clients;
mod meter;
mod percentiles;
mod pods;
mod readings;
mod routing;
mod service;
mod settings;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use arrivals::{Arrivals, Request};
use clients::Clients;
use meter::Meter;
use pods::{Pod, State};
use routing::{Balancer, SharedQueue};
use service::InService;
pub(crate) use settings::{Balance, Jobs, Replay, Retries, Row, ServiceTime, Settings};

use slab::Slab;

use super::FlowSeries;
use crate::base::{Key, Serial, Span, Stream, Time, limits};

/// A time or a span in nanoseconds, since a request can take far less than a millisecond.
pub(crate) type Nanos = i64;
type PodIndex = usize;

/// The time over which rates and latencies are taken. Over one second, they would be mostly noise.
pub(crate) const WINDOW: Span = Span::from_seconds(15);
/// A time after any run ends, to which another such span can still be added.
const NEVER: Nanos = i64::MAX / 4;
/// The limits are far too high for a check at every try to be worth its time.
const TRIES_PER_CHECK: u64 = 1_024;

#[inline]
fn nanos_of(seconds: f64) -> Nanos {
    ((seconds * 1e9 + 0.5) as Nanos).min(NEVER)
}

#[inline]
fn seconds_of(nanos: Nanos) -> f64 {
    nanos as f64 / 1e9
}

fn nanos_in(span: Span) -> Nanos {
    span.millis().saturating_mul(1_000_000).min(NEVER)
}

/// An instant of the run. A float holds microseconds exactly for as long as a run may last.
fn instant(seconds: f64) -> Nanos {
    (seconds * 1e6).round() as Nanos * 1_000
}

#[derive(Clone, Copy)]
struct Try {
    request: Request,
    /// The time at which the request arrived.
    arrived: Nanos,
    sent: Nanos,
    /// The start of this stay in a queue, which a redelivery makes later than `sent`.
    queued: Nanos,
    /// The number by which a client with a timeout knows the try.
    ticket: u32,
    /// The number of earlier tries.
    attempt: u32,
}

/// A timer. Its purpose may have passed by the time that it fires.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Alarm {
    /// The pause after a change of the pods is over.
    Resume,
    /// The first try in this pod's own queue has waited too long.
    Expiry(PodIndex),
    /// This job has waited too long for a message.
    Idle(PodIndex),
}

/// A limit that a workload's requests have passed. Nothing is served from then on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Excess {
    Tries,
    OpenTries,
}

/// A finished try or a dropped request, for the workloads downstream.
#[derive(Clone, Copy)]
pub(crate) struct Departure {
    time: Nanos,
    /// `Throughput` or `Drops`.
    series: FlowSeries,
    request: u64,
}

pub(crate) struct Requests<'p> {
    settings: &'p Settings,
    queue: super::Settings,
    timeout: Nanos,
    now: Nanos,
    /// The source of the ids of the requests that it passes on, and of those that it receives.
    ids: Stream,
    arrivals: Arrivals<'p>,
    clients: Clients,
    /// The balancer of pods that have their own queues. Without one, `shared` is in use.
    balancer: Option<Balancer>,
    shared: SharedQueue,
    pods: Slab<Pod>,
    by_serial: BTreeMap<Serial, PodIndex>,
    /// The ready pods that get no work for want of a partition.
    standby: BTreeSet<Serial>,
    census: pods::Census,
    paused_until: Nanos,
    waiting: usize,
    in_service: InService,
    alarms: BinaryHeap<Reverse<(Nanos, Alarm)>>,
    meter: Meter,
    /// The pods that have exited by themselves, and that their workload has yet to let go.
    pub(crate) exited: Vec<Serial>,
    /// What has left since this was last cleared, if another workload's requests come from it.
    pub(crate) departures: Option<Vec<Departure>>,
    pub(crate) excess: Option<(Time, Excess)>,
}

impl<'p> Requests<'p> {
    /// `buckets` are the bounds, in seconds, of the histograms that sources scrape.
    pub(crate) fn new(
        settings: &'p Settings,
        queue: super::Settings,
        (key, seed): (Key, u64),
        buckets: impl Iterator<Item = f64>,
        is_watched: bool,
    ) -> Self {
        let balancer = |balance| Balancer::new(balance, key.and("balance").stream(seed));
        Self {
            settings,
            queue,
            timeout: queue.timeout.map_or(NEVER, nanos_in),
            now: 0,
            ids: key.and("ids").stream(seed),
            arrivals: Arrivals::new(settings, key, seed),
            clients: Clients::new(settings),
            balancer: settings.balance.map(balancer),
            shared: SharedQueue::default(),
            pods: Slab::default(),
            by_serial: BTreeMap::new(),
            standby: BTreeSet::new(),
            census: pods::Census::default(),
            paused_until: 0,
            waiting: 0,
            in_service: InService::default(),
            alarms: BinaryHeap::new(),
            meter: Meter::new(buckets.map(nanos_of).collect(), is_watched),
            exited: Vec::new(),
            departures: None,
            excess: None,
        }
    }

    /// Sets the rate of the Poisson process from the present on.
    pub(crate) fn set_rate(&mut self, rate: f64) {
        if rate != self.arrivals.rate() {
            self.measure_elasticity();
            self.arrivals.set_rate(self.now, rate);
        }
    }

    /// Takes another workload's departures of one `series` as arrivals. `position` is that of the
    /// series among the arrivals, so that a series that is listed twice gives two requests.
    pub(crate) fn receive(
        &mut self,
        departures: &[Departure],
        series: FlowSeries,
        position: usize,
    ) {
        let ids = self.ids.branch(!(position as u64));
        let meant = departures.iter().filter(|departure| departure.series == series);
        self.arrivals.pass_on(meant.map(|it| (it.time, ids.word(it.request))));
    }

    /// Serves up to `now`, in seconds. What ends at that instant has ended, and what is sent then
    /// is still to come: it meets the pods as the rest of the instant leaves them.
    pub(crate) fn advance(&mut self, now: f64) {
        let now = instant(now);
        if let Some(due) = self.meter.levels_are_due().filter(|due| *due <= now) {
            self.run_until(due);
            self.sample_levels();
        }
        self.run_until(now);
    }

    /// The first instant by which anything can have happened, unless the rate changes before.
    pub(crate) fn next_event(&self) -> Time {
        let next =
            self.in_service.next_finish().min(self.next_deadline()).min(self.next_send() + 1);
        Time::after(Span::from_millis((next + 999_999) / 1_000_000))
    }

    fn run_until(&mut self, end: Nanos) {
        while self.excess.is_none() {
            let (finish, deadline, send) =
                (self.in_service.next_finish(), self.next_deadline(), self.next_send());
            if finish <= deadline.min(send).min(end) {
                self.now = finish;
                self.finish();
            } else if deadline <= send.min(end) {
                self.now = deadline;
                self.meet_deadline();
            } else if send < end {
                self.now = send;
                self.send();
            } else {
                break;
            }
        }
        self.now = end;
    }

    #[inline]
    fn next_deadline(&self) -> Nanos {
        let alarm = self.alarms.peek().map_or(NEVER, |Reverse((time, _))| *time);
        let expiry = if self.timeout < NEVER { self.shared.oldest() + self.timeout } else { NEVER };
        alarm.min(expiry).min(self.clients.next_timeout())
    }

    #[inline]
    fn next_send(&self) -> Nanos {
        self.arrivals.next_at.min(self.clients.next_retry())
    }

    #[inline]
    fn send(&mut self) {
        let now = self.now;
        let sent = if self.clients.next_retry() == now {
            self.clients.take_retry()
        } else {
            self.meter.counters.arrived += 1;
            let request = self.arrivals.take();
            Try { request, arrived: now, sent: now, queued: now, ticket: 0, attempt: 0 }
        };
        self.meter.counters.sent += 1;
        let sent = self.clients.send(sent);
        if self.meter.counters.sent.is_multiple_of(TRIES_PER_CHECK) {
            self.check_limits();
        }
        match self.balancer.as_mut().map(|balancer| balancer.pick(&sent)) {
            Some(None) => self.fail(sent),
            Some(Some(pod)) => {
                self.waiting += 1;
                self.pods[pod].queue.push_back(sent);
                self.serve_own_queue(pod);
            }
            None => {
                let may_start = self.waiting == 0 && !self.is_paused();
                match may_start.then(|| self.shared.take_slot()).flatten() {
                    Some(pod) => self.start(sent, pod),
                    None => {
                        self.waiting += 1;
                        self.shared.push(sent);
                    }
                }
            }
        }
    }

    #[cold]
    fn check_limits(&mut self) {
        let tries = (self.waiting + self.in_service.len()).max(self.clients.len());
        let excess = if tries.max(self.shared.entries_for_slots()) > limits::OPEN_TRIES {
            Excess::OpenTries
        } else if self.meter.counters.sent > limits::REQUESTS {
            Excess::Tries
        } else {
            return;
        };
        self.excess = Some((Time::reaching(seconds_of(self.now)), excess));
    }

    #[inline]
    fn is_paused(&self) -> bool {
        self.now < self.paused_until
    }

    #[inline]
    fn serve_shared_queue(&mut self) {
        while !self.shared.is_empty()
            && !self.is_paused()
            && let Some(pod) = self.shared.take_slot()
            && let Some(next) = self.shared.pop()
        {
            self.waiting -= 1;
            self.start(next, pod);
        }
    }

    /// Fills a pod's free slots from its own queue, and times the wait of the first that is left.
    fn serve_own_queue(&mut self, index: PodIndex) {
        while self.pods[index].busy < self.settings.concurrency
            && !self.is_paused()
            && let Some(next) = self.pods[index].queue.pop_front()
        {
            self.waiting -= 1;
            self.start(next, index);
        }
        let pod = &mut self.pods[index];
        if let Some(first) =
            pod.queue.front().filter(|_| self.timeout < NEVER && pod.alarm.is_none())
        {
            let expiry = first.queued + self.timeout;
            pod.alarm = Some(expiry);
            self.alarms.push(Reverse((expiry, Alarm::Expiry(index))));
        }
    }

    #[inline(always)]
    fn start(&mut self, started: Try, index: PodIndex) {
        self.meter.end_stay(self.now - started.queued);
        let pod = &mut self.pods[index];
        pod.busy += 1;
        self.census.busy_on_ready += u64::from(pod.state == State::Open);
        if self.settings.jobs.is_some() {
            (pod.taken, pod.alarm) = (pod.taken + 1, None);
        }
        self.in_service.start(started, index, self.now + started.request.service);
    }

    #[inline]
    fn finish(&mut self) {
        let (finished, index) = self.in_service.finish();
        self.meter.finish(self.now - finished.sent);
        if self.clients.settle(&finished) {
            self.meter.counters.answered += 1;
            self.meter.end_request(self.now - finished.arrived);
        }
        self.depart(FlowSeries::Throughput, &finished);
        let pod = &mut self.pods[index];
        pod.busy -= 1;
        let is_open = pod.state == State::Open;
        self.census.busy_on_ready -= u64::from(is_open);
        if let Some(balancer) = &mut self.balancer {
            balancer.unload(index);
            self.serve_own_queue(index);
        } else if is_open && self.settings.jobs.is_none_or(|jobs| pod.taken < jobs.messages) {
            self.shared.add_slots(index, 1);
            if self.waiting > 0 {
                self.serve_shared_queue();
            }
        }
        if !is_open || self.settings.jobs.is_some() {
            self.exit_or_idle(index);
        }
    }

    fn meet_deadline(&mut self) {
        if self.alarms.peek().is_some_and(|Reverse((time, _))| *time == self.now) {
            let Reverse((_, alarm)) = self.alarms.pop().expect("an alarm is due");
            self.ring(alarm);
        } else if self.shared.oldest() + self.timeout == self.now {
            let expired = self.shared.pop_oldest().expect("a try is due");
            self.expel(expired);
        } else {
            self.fail(self.clients.oldest());
        }
    }

    fn ring(&mut self, alarm: Alarm) {
        let now = self.now;
        match alarm {
            Alarm::Resume if self.balancer.is_none() => self.serve_shared_queue(),
            Alarm::Resume => {
                let pods = Vec::from_iter(self.by_serial.values().copied());
                pods.into_iter().for_each(|pod| self.serve_own_queue(pod));
            }
            Alarm::Expiry(pod) | Alarm::Idle(pod)
                if self.pods.get(pod).is_none_or(|pod| pod.alarm != Some(now)) => {}
            Alarm::Expiry(pod) => {
                self.pods[pod].alarm = None;
                let (timeout, queue) = (self.timeout, &mut self.pods[pod].queue);
                if let Some(expired) = queue.pop_front_if(|first| first.queued + timeout <= now) {
                    self.balancer.iter_mut().for_each(|balancer| balancer.unload(pod));
                    self.expel(expired);
                }
                self.serve_own_queue(pod);
                self.exit_or_idle(pod);
            }
            Alarm::Idle(pod) => self.exit(pod),
        }
    }

    /// Fails a try that has been taken out of its queue.
    fn expel(&mut self, waiting: Try) {
        self.waiting -= 1;
        self.meter.end_stay(self.now - waiting.queued);
        self.fail(waiting);
    }

    /// Tells a try's client of its failure, unless the client has given up already.
    fn fail(&mut self, failed: Try) {
        if self.clients.settle(&failed) && !self.clients.try_again(failed, self.now) {
            self.meter.counters.dropped += 1;
            self.meter.end_request(self.now - failed.arrived);
            self.depart(FlowSeries::Drops, &failed);
        }
    }

    #[inline]
    fn depart(&mut self, series: FlowSeries, last: &Try) {
        if let Some(departures) = &mut self.departures {
            let request = self.ids.branch(last.request.id).word(last.attempt.into());
            departures.push(Departure { time: self.now, series, request });
        }
    }
}
