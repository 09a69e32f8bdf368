//! The pods as the requests see them: which take work, and what becomes of the work of those that go.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

use super::{Alarm, Nanos, PodIndex, Requests, Try, nanos_in, seconds_of};
use crate::base::{Serial, Time};
use crate::model::pods::Transition;
use crate::model::serving::Overdue;

pub(super) struct Pod {
    serial: Serial,
    pub(super) state: State,
    /// The slots that are in use.
    pub(super) busy: u32,
    /// The pod's own queue, under a balancer.
    pub(super) queue: VecDeque<Try>,
    /// The messages that a job has taken.
    pub(super) taken: u32,
    /// The time of the pod's alarm, if it has one that still counts.
    pub(super) alarm: Option<Nanos>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// The pod is ready, and takes work.
    Open,
    /// The pod is ready, and waits for a partition.
    Standby,
    Unready,
    /// The pod is deleted, and exits once it holds nothing.
    Draining,
    Killed,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Census {
    open: u32,
    pub(super) ready: u32,
    draining: u32,
    /// The slots of open pods that are in use.
    pub(super) busy_on_ready: u64,
}

impl Requests<'_> {
    /// Follows the pods, at the instant to which the requests have been brought.
    pub(crate) fn follow(&mut self, transitions: &[Transition]) {
        self.measure_elasticity();
        let (ready, mut new, mut killed) = (self.census.ready, Vec::new(), Vec::new());
        for transition in transitions {
            match transition.clone() {
                Transition::Ready(pods) => new.extend(pods.map(|serial| self.admit(serial))),
                Transition::Unready(pods) => _ = self.move_all(pods, State::Unready),
                Transition::Deleted(pods) => new.extend(self.move_all(pods, State::Draining)),
                Transition::Killed(pods) => {
                    self.count_overdue(pods.clone());
                    killed.extend(self.move_all(pods, State::Killed));
                }
            }
        }
        self.kill(&killed);
        if self.census.ready != ready && self.now > 0 {
            self.paused_until = self.now + nanos_in(self.queue.resize_pause);
            self.alarms
                .extend(self.is_paused().then_some(Reverse((self.paused_until, Alarm::Resume))));
        }
        self.assign_partitions();
        for pod in new {
            if self.pods.contains(pod) {
                self.exit_or_idle(pod);
            }
        }
    }

    /// Whether a pod may exit by itself, which its workload has to learn of at that very time.
    pub(crate) fn may_exit(&self) -> bool {
        self.census.draining > 0 || self.settings.jobs.is_some() && !self.pods.is_empty()
    }

    /// Lets a pod exit if it is done, and starts a job's wait for a message.
    pub(super) fn exit_or_idle(&mut self, index: PodIndex) {
        let pod = &mut self.pods[index];
        match self.settings.jobs {
            _ if pod.busy > 0 || !pod.queue.is_empty() => {}
            _ if pod.state == State::Draining => self.exit(index),
            None => {}
            Some(jobs) if pod.taken >= jobs.messages || nanos_in(jobs.idle_timeout) == 0 => {
                self.exit(index)
            }
            Some(jobs) => {
                let deadline = self.now + nanos_in(jobs.idle_timeout);
                pod.alarm = Some(deadline);
                self.alarms.push(Reverse((deadline, Alarm::Idle(index))));
            }
        }
    }

    pub(super) fn exit(&mut self, index: PodIndex) {
        self.measure_elasticity();
        self.set_state(index, State::Killed);
        let serial = self.pods.remove(index).serial;
        self.by_serial.remove(&serial);
        self.exited.push(serial);
        self.assign_partitions();
    }

    fn admit(&mut self, serial: Serial) -> PodIndex {
        let new = Pod {
            serial,
            state: State::Unready,
            busy: 0,
            queue: VecDeque::new(),
            taken: 0,
            alarm: None,
        };
        let index = *self.by_serial.entry(serial).or_insert_with(|| self.pods.insert(new));
        self.set_state(index, State::Standby);
        index
    }

    /// Counts the tries that deleted pods still hold as they are killed.
    fn count_overdue(&mut self, pods: Range<Serial>) {
        let pods = self.by_serial.range(pods).map(|(_, index)| &self.pods[*index]);
        let deleted = pods.filter(|pod| pod.state == State::Draining);
        let held: u64 = deleted.map(|pod| u64::from(pod.busy) + pod.queue.len() as u64).sum();
        if held > 0 {
            let first = Time::reaching(seconds_of(self.now));
            self.meter.overdue.get_or_insert(Overdue { first, tries: 0 }).tries += held;
        }
    }

    fn move_all(&mut self, pods: Range<Serial>, state: State) -> Vec<PodIndex> {
        let indices = Vec::from_iter(self.by_serial.range(pods).map(|(_, index)| *index));
        indices.iter().for_each(|index| self.set_state(*index, state));
        indices
    }

    /// Opens the oldest pods on standby while there are partitions, and gives them work.
    fn assign_partitions(&mut self) {
        while self.census.open < self.queue.partitions.unwrap_or(u32::MAX)
            && let Some(serial) = self.standby.first()
        {
            self.set_state(self.by_serial[serial], State::Open);
        }
        self.serve_shared_queue();
    }

    fn set_state(&mut self, index: PodIndex, state: State) {
        let (pod, census) = (&mut self.pods[index], &mut self.census);
        match std::mem::replace(&mut pod.state, state) {
            State::Open => {
                (census.open, census.ready) = (census.open - 1, census.ready - 1);
                census.busy_on_ready -= u64::from(pod.busy);
                match &mut self.balancer {
                    Some(balancer) => balancer.remove(index),
                    None => self.shared.remove_slots(index),
                }
            }
            State::Standby => {
                census.ready -= 1;
                self.standby.remove(&pod.serial);
            }
            State::Draining => census.draining -= 1,
            State::Unready | State::Killed => {}
        }
        match state {
            State::Open => {
                (census.open, census.ready) = (census.open + 1, census.ready + 1);
                census.busy_on_ready += u64::from(pod.busy);
                match &mut self.balancer {
                    Some(balancer) => balancer.add(index, pod.busy + pod.queue.len() as u32),
                    None => self.shared.add_slots(index, self.settings.concurrency - pod.busy),
                }
            }
            State::Standby => {
                census.ready += 1;
                self.standby.insert(pod.serial);
            }
            State::Draining => census.draining += 1,
            State::Unready | State::Killed => {}
        }
    }

    /// Removes killed pods. Their tries go back to the head of a shared queue, and otherwise fail.
    fn kill(&mut self, killed: &[PodIndex]) {
        let mut cut_off = Vec::new();
        if killed.iter().any(|index| self.pods[*index].busy > 0) {
            cut_off = self.in_service.cut_off(|pod| self.pods[pod].state == State::Killed);
        }
        cut_off.sort_by_key(|it| (it.sent, it.request.id));
        self.meter.counters.killed += cut_off.len() as u64;
        if self.balancer.is_some() {
            cut_off.into_iter().for_each(|failed| self.fail(failed));
        } else {
            self.meter.counters.redelivered += cut_off.len() as u64;
            self.waiting += cut_off.len();
            let again = cut_off.into_iter().rev().map(|it| Try { queued: self.now, ..it });
            again.for_each(|it| self.shared.redeliver(it));
        }
        for &index in killed {
            let pod = self.pods.remove(index);
            self.by_serial.remove(&pod.serial);
            self.meter.counters.killed += pod.queue.len() as u64;
            pod.queue.into_iter().for_each(|waiting| self.expel(waiting));
        }
    }
}
