//! The life of a ScaledJob's jobs: each has one pod, which starts, works and exits.

use std::collections::BTreeMap;
use std::ops::Range;

use super::World;
use crate::base::random::Key;
use crate::base::units::{CopyId, Span, Time};
use crate::model::delay::Delay;
use crate::model::pods::Serial;
use crate::model::queue::{Portion, Queue};
use crate::plan::Task;
use crate::sim::event::{Event, Timer};
use crate::sim::observation::Observer;

/// The jobs of one copy whose pods are ready.
#[derive(Default)]
pub(super) struct Jobs {
    /// By their end and their first pod.
    shifts: BTreeMap<(Time, Serial), Shift>,
    working: u32,
    end_timer: Timer,
    /// The instant of the latest random duration, and how many were drawn in it.
    drawn: (Time, u64),
}

/// Jobs that began together and end together.
struct Shift {
    pods: Range<Serial>,
    portion: Option<Portion>,
}

impl Shift {
    fn jobs(&self) -> u32 {
        (self.pods.end - self.pods.start) as u32
    }
}

impl<O: Observer> World<'_, O> {
    /// Turns the pods that are due ready, and sets them to work.
    pub(super) fn start_jobs(&mut self, id: CopyId, task: &Task) {
        let pods = &mut self.stage.copies[id].pods;
        let started: Vec<Range<Serial>> = pods.due(self.stage.now).collect();
        pods.finish_startups(self.stage.now);
        for pods in started {
            match task {
                Task::Work { per_job } => self.hand_out_work(id, pods, *per_job),
                Task::Last(duration) => self.run_for(id, pods, duration),
            }
        }
        self.await_next_end(id);
    }

    pub(super) fn end_jobs(&mut self, id: CopyId) {
        let now = self.stage.now;
        if !self.jobs[id].end_timer.fires(now) {
            return;
        }
        while let Some(entry) = self.jobs[id].shifts.first_entry().filter(|e| e.key().0 <= now) {
            let shift = entry.remove();
            self.end_shift(id, &shift, Queue::finish);
            self.exit(id, shift.pods);
        }
        self.await_next_end(id);
        self.create_missing(id, u32::MAX);
    }

    /// Gives back the work of jobs whose pods were evicted or deleted.
    pub(super) fn abandon_lost_work(&mut self, id: CopyId) {
        let (jobs, pods) = (&mut self.jobs[id], &self.stage.copies[id].pods);
        if jobs.working > pods.counts().ready {
            let lost: Vec<_> =
                jobs.shifts.extract_if(.., |(_, first), _| !pods.is_ready(*first)).collect();
            lost.iter().for_each(|(_, shift)| self.end_shift(id, shift, Queue::take_back));
        }
    }

    /// Those that get none exit at once.
    fn hand_out_work(&mut self, id: CopyId, mut pods: Range<Serial>, per_job: f64) {
        while let Some((seconds, portion)) = self.edit_queue(id, |queue| {
            let portion = queue.hand_out((pods.end - pods.start) as u32, per_job)?;
            Some((queue.seconds_for(&portion), portion))
        }) {
            let first = pods.start;
            pods.start += u64::from(portion.jobs);
            let shift = Shift { pods: first..pods.start, portion: Some(portion) };
            self.begin_shift(id, shift, Span::from_seconds(1).scaled(seconds));
        }
        self.exit(id, pods);
    }

    fn run_for(&mut self, id: CopyId, pods: Range<Serial>, duration: &Delay) {
        if let Some(length) = duration.fixed() {
            return self.begin_shift(id, Shift { pods, portion: None }, length);
        }
        let (now, key) = (self.stage.now, Key::new(&self.plan.layout.copies[id].name).and("job"));
        for pod in pods {
            let drawn = &mut self.jobs[id].drawn;
            let earlier = if drawn.0 == now { drawn.1 } else { 0 };
            *drawn = (now, earlier + 1);
            let length = duration.draw(|| {
                key.and_number(earlier).draws(self.plan.seed, now.millis().unsigned_abs())
            });
            self.begin_shift(id, Shift { pods: pod..pod + 1, portion: None }, length);
        }
    }

    fn begin_shift(&mut self, id: CopyId, shift: Shift, length: Span) {
        let jobs = &mut self.jobs[id];
        jobs.working += shift.jobs();
        jobs.shifts.insert((self.stage.now + length, shift.pods.start), shift);
    }

    fn end_shift(&mut self, id: CopyId, shift: &Shift, settle: fn(&mut Queue, &Portion)) {
        self.jobs[id].working -= shift.jobs();
        if let Some(portion) = &shift.portion {
            self.edit_queue(id, |queue| settle(queue, portion));
        }
    }

    fn exit(&mut self, id: CopyId, pods: Range<Serial>) {
        let (copy, count) = (&self.plan.layout.copies[id], (pods.end - pods.start) as u32);
        if let Some((node, pool)) = self.stage.copies[id].pods.complete(pods).zip(copy.pool) {
            let requests = self.plan.workloads[copy.workload].requests;
            self.stage.pools[pool].nodes.vacate(node, count, requests);
        }
    }

    fn await_next_end(&mut self, id: CopyId) {
        let jobs = &mut self.jobs[id];
        let next = jobs.shifts.keys().next().map(|(end, _)| *end);
        jobs.end_timer.follow(&mut self.queue, next, Event::JobsEnd(id));
    }

    fn edit_queue<T>(&mut self, id: CopyId, edit: impl FnOnce(&mut Queue) -> T) -> T {
        let (network, seat) = self.plan.networks.seats[self.plan.layout.copies[id].workload]
            .expect("only jobs that serve take work");
        self.stage.networks[network].get_mut().edit(seat, self.stage.now, edit)
    }
}
