//! The life of a ScaledJob's jobs: each has one pod, which starts, works and exits. Jobs that serve
//! single requests are left to their queue.

use std::collections::BTreeMap;
use std::ops::Range;

use super::World;
use crate::base::{Key, Serial, Span, Time, WorkloadInstanceId};
use crate::model::delay::Delay;
use crate::model::serving::{Assignment, Fluid};
use crate::plan::Task;
use crate::sim::event::{Event, Timer};
use crate::sim::observation::Observer;

/// The running jobs of one instance, which are those whose pods are ready.
#[derive(Default)]
pub(super) struct Jobs {
    /// The batches, keyed by their end and their first pod.
    batches: BTreeMap<(Time, Serial), JobBatch>,
    working: u32,
    end_timer: Timer,
    /// The instant of the latest random duration, and how many were drawn in it.
    drawn: (Time, u64),
}

/// Jobs that began together and end together.
struct JobBatch {
    pods: Range<Serial>,
    assignment: Option<Assignment>,
}

impl JobBatch {
    fn jobs(&self) -> u32 {
        (self.pods.end - self.pods.start) as u32
    }
}

impl<O: Observer> World<'_, O> {
    /// Makes the due pods ready, and sets them to work.
    pub(super) fn start_jobs(&mut self, id: WorkloadInstanceId, task: &Task) {
        let pods = &mut self.state.instances[id].pods;
        let started: Vec<Range<Serial>> = pods.due(self.state.now).collect();
        pods.finish_startups(self.state.now);
        for pods in started {
            match task {
                Task::Work { per_job } => self.hand_out_work(id, pods, *per_job),
                Task::Last(duration) => self.run_for(id, pods, duration),
            }
        }
        self.await_next_end(id);
    }

    pub(super) fn end_jobs(&mut self, id: WorkloadInstanceId) {
        let now = self.state.now;
        if !self.jobs[id].end_timer.fires(now) {
            return;
        }
        while let Some(entry) = self.jobs[id].batches.first_entry().filter(|e| e.key().0 <= now) {
            let batch = entry.remove();
            self.end_batch(id, &batch, Fluid::finish);
            self.state.instances[id].pods.exit(batch.pods);
        }
        self.await_next_end(id);
        self.reconcile_pods(id, u32::MAX);
    }

    /// Gives back the work of jobs whose pods were evicted or deleted.
    pub(super) fn abandon_lost_work(&mut self, id: WorkloadInstanceId) {
        let (jobs, pods) = (&mut self.jobs[id], &self.state.instances[id].pods);
        if jobs.working > pods.counts().ready {
            let lost: Vec<_> =
                jobs.batches.extract_if(.., |(_, first), _| !pods.is_ready(*first)).collect();
            lost.iter().for_each(|(_, batch)| self.end_batch(id, batch, Fluid::requeue));
        }
    }

    /// Gives the jobs work from the queue. Jobs that get no work exit at once.
    fn hand_out_work(&mut self, id: WorkloadInstanceId, mut pods: Range<Serial>, per_job: f64) {
        while let Some((seconds, assignment)) = self.edit_queue(id, |queue| {
            let assignment = queue.assign((pods.end - pods.start) as u32, per_job)?;
            Some((queue.seconds_for(&assignment), assignment))
        }) {
            let first = pods.start;
            pods.start += u64::from(assignment.jobs);
            let batch = JobBatch { pods: first..pods.start, assignment: Some(assignment) };
            self.begin_batch(id, batch, Span::from_seconds(1).scaled(seconds));
        }
        self.state.instances[id].pods.exit(pods);
    }

    fn run_for(&mut self, id: WorkloadInstanceId, pods: Range<Serial>, duration: &Delay) {
        if let Some(length) = duration.fixed() {
            return self.begin_batch(id, JobBatch { pods, assignment: None }, length);
        }
        let (now, key) =
            (self.state.now, Key::new(&self.plan.layout.instances[id].name).and("job"));
        for pod in pods {
            let drawn = &mut self.jobs[id].drawn;
            let earlier = if drawn.0 == now { drawn.1 } else { 0 };
            *drawn = (now, earlier + 1);
            let length = duration.draw(|| {
                key.and_number(earlier).draws(self.plan.seed, now.millis().unsigned_abs())
            });
            self.begin_batch(id, JobBatch { pods: pod..pod + 1, assignment: None }, length);
        }
    }

    fn begin_batch(&mut self, id: WorkloadInstanceId, batch: JobBatch, length: Span) {
        let jobs = &mut self.jobs[id];
        jobs.working += batch.jobs();
        jobs.batches.insert((self.state.now + length, batch.pods.start), batch);
    }

    fn end_batch(
        &mut self,
        id: WorkloadInstanceId,
        batch: &JobBatch,
        settle: fn(&mut Fluid, &Assignment),
    ) {
        self.jobs[id].working -= batch.jobs();
        if let Some(assignment) = &batch.assignment {
            self.edit_queue(id, |queue| settle(queue, assignment));
        }
    }

    fn await_next_end(&mut self, id: WorkloadInstanceId) {
        let jobs = &mut self.jobs[id];
        let next = jobs.batches.keys().next().map(|(end, _)| *end);
        jobs.end_timer.follow(&mut self.events, next, Event::JobsEnd(id));
    }

    fn edit_queue<T>(&mut self, id: WorkloadInstanceId, edit: impl FnOnce(&mut Fluid) -> T) -> T {
        let position = self.plan.queue_graphs.positions[self.plan.layout.instances[id].workload];
        let (graph, index) = position.expect("only jobs that serve take work");
        self.state.queue_graphs[graph].get_mut().edit(index, self.state.now, edit)
    }
}
