//! A queue that jobs take their work from in portions. Nothing serves it in between.

use super::{Batch, Fluid, Settings};

/// The amount of work that counts as rounding error. It shrinks if a job takes less than one unit.
const EPS: f64 = 1e-6;

/// The work that some jobs took together, in equal parts.
#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    pub(crate) jobs: u32,
    work: f64,
    /// The batches in which the work arrived, in case it has to go back to the queue.
    batches: Vec<Batch>,
    is_past_warmup: bool,
}

/// The jobs that hold work.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RunningJobs {
    working: u32,
    most: u32,
    /// The time at which `working` last changed; `done` is all the work done until then.
    since: f64,
    done: f64,
}

/// The methods here that change the queue must be called between two turns at one instant.
impl Fluid {
    pub(crate) fn for_jobs(settings: Settings) -> Self {
        let running_jobs =
            RunningJobs { most: settings.partitions.unwrap_or(u32::MAX), ..RunningJobs::default() };
        // With zero partitions, no pod serves the queue continuously.
        Self { running_jobs, ..Self::new(Settings { partitions: Some(0), ..settings }) }
    }

    /// Gives `per_job` work each to as many of `jobs` as it can, or else all that is left to one.
    pub(crate) fn assign(&mut self, jobs: u32, per_job: f64) -> Option<Assignment> {
        let (now, backlog, eps) = (self.phase.start, self.phase.backlog, EPS * per_job.min(1.0));
        let free = jobs.min(self.running_jobs.most - self.running_jobs.working);
        if free == 0 || backlog <= eps {
            return None;
        }
        let jobs = (((backlog + eps) / per_job) as u32).clamp(1, free);
        let asked = f64::from(jobs) * per_job;
        let (work, batches) = if asked >= backlog - eps {
            (backlog, self.remove_oldest(f64::INFINITY))
        } else {
            (asked, self.remove_oldest(asked))
        };
        for batch in &batches {
            self.stats.waits.add(now - batch.until, now - batch.from, batch.work());
        }
        self.move_to_jobs(work);
        self.set_running_jobs(self.running_jobs.working + jobs, self.phase.in_flight + work);
        Some(Assignment { jobs, work, batches, is_past_warmup: self.stats.is_past_warmup })
    }

    /// The seconds for which each of a portion's jobs works.
    pub(crate) fn seconds_for(&self, assignment: &Assignment) -> f64 {
        assignment.work / f64::from(assignment.jobs) / self.settings.per_pod
    }

    pub(crate) fn finish(&mut self, assignment: &Assignment) {
        self.set_running_jobs(
            self.running_jobs.working - assignment.jobs,
            self.phase.in_flight - assignment.work,
        );
    }

    /// Returns the work of killed jobs to its old place in the queue, as a broker redelivers it.
    pub(crate) fn requeue(&mut self, assignment: &Assignment) {
        let oldest_kept = self.phase.start - self.timeout;
        let mut expired = 0.0;
        for &batch in &assignment.batches {
            let kept = Batch { from: oldest_kept.clamp(batch.from, batch.until), ..batch };
            expired += batch.work() - kept.work();
            if kept.from < kept.until {
                let index = self.waiting.partition_point(|other| other.from < kept.from);
                self.waiting.insert(index, kept);
            }
        }
        if self.stats.is_past_warmup && !assignment.is_past_warmup {
            self.stats.count_from_warmup(assignment.work);
        }
        self.stats.totals.dropped += expired;
        self.phase.backlog -= expired;
        self.move_to_jobs(-assignment.work);
        self.finish(assignment);
    }

    /// The integral of the jobs' throughput.
    pub(super) fn done_by_jobs(&self, now: f64) -> f64 {
        self.running_jobs.done + self.phase.job_throughput * (now - self.running_jobs.since)
    }

    fn remove_oldest(&mut self, mut work: f64) -> Vec<Batch> {
        let (now, mut removed) = (self.phase.start, Vec::new());
        while let Some(oldest) = self.waiting.front_mut() {
            let (end, reached) = (oldest.until.min(now), oldest.from + work / oldest.rate);
            let part = Batch { until: reached.clamp(oldest.from.min(end), end), ..*oldest };
            removed.extend((part.from < part.until).then_some(part));
            if reached < end {
                oldest.from = part.until;
                break;
            }
            work -= part.work();
            self.waiting.pop_front();
        }
        removed
    }

    /// Brings the phase in line with `waiting`, for the next one to start from.
    fn move_to_jobs(&mut self, work: f64) {
        let now = self.phase.start;
        self.stats.taken += work;
        self.phase.backlog -= work;
        self.phase.wait = self.waiting.front().map_or(0.0, |oldest| now - oldest.from);
        self.exhausts_batch = false;
    }

    fn set_running_jobs(&mut self, working: u32, in_flight: f64) {
        let since = self.phase.start;
        self.running_jobs =
            RunningJobs { working, since, done: self.done_by_jobs(since), ..self.running_jobs };
        self.phase.in_flight = if working == 0 { 0.0 } else { in_flight };
        self.phase.job_throughput = f64::from(working) * self.settings.per_pod;
    }
}
