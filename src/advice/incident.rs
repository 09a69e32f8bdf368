//! The stretches of a run in which a workload lost work, kept it waiting, or lacked pods.

use std::ops::Range;

use crate::analysis::{Backlog, Record, Series};
use crate::base::{Span, Time, WorkloadId};
use crate::model::serving::FlowSeries;

/// The least work whose loss counts. The queue is a fluid, and can lose part of a request.
const ONE_REQUEST: f64 = 0.5;
/// The fewest retries that count as a storm.
const MANY_RETRIES: f64 = 20.0;
/// The shortest lack of pods that counts, which is longer than a node usually takes to be ordered.
const LONG_LACK: Span = Span::from_seconds(120);
/// The gap at which the HPA's tolerance lets two runs settle under the same load.
const TOLERANCE: f64 = 0.125;

#[derive(Clone, Debug)]
pub(crate) struct Incident {
    pub(crate) workload: WorkloadId,
    pub(crate) during: Range<Time>,
    pub(crate) harm: Harm,
    /// The tries that pods held when they were killed.
    pub(crate) killed: f64,
    /// The tries after a request's first, if they came to a storm.
    pub(crate) retried: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Harm {
    /// Work was dropped for `seconds`. `share` is its part of all the workload's work.
    Dropped {
        work: f64,
        share: f64,
        seconds: f64,
    },
    /// Work was killed with its pods, and had to start again.
    Killed {
        work: f64,
    },
    /// Clients sent this many more tries, and were all answered in the end.
    Retried {
        tries: f64,
    },
    Waited {
        longest: f64,
    },
    /// A workload that serves no queue lacked pods, so what that cost its users is unknown.
    Short {
        most: f64,
        pod_seconds: f64,
    },
}

impl Harm {
    /// The kind's rank and the size within that kind, by which the worse harm is the greater.
    pub(super) fn severity(self) -> (u8, f64) {
        match self {
            Self::Dropped { work, .. } => (4, work),
            Self::Killed { work } => (3, work),
            Self::Retried { tries } => (2, tries),
            Self::Waited { longest } => (1, longest),
            Self::Short { pod_seconds, .. } => (0, pod_seconds),
        }
    }
}

impl Incident {
    fn new(workload: WorkloadId, during: Range<Time>, harm: Harm) -> Self {
        Self { workload, during, harm, killed: 0.0, retried: None }
    }

    /// All the incidents of a run, worst first. `healthy` is the run without its faults.
    pub(super) fn all(record: &Record, healthy: Option<&Record>) -> Vec<Self> {
        let of_workload = |id| match record.history.queue_stats.contains_key(&id) {
            true => of_queue(record, id),
            false => of_pods(record, healthy, id),
        };
        let mut all: Vec<Self> = record.plan.workloads.ids().flat_map(of_workload).collect();
        all.sort_by(|a, b| {
            let (a, b) = (a.harm.severity(), b.harm.severity());
            b.0.cmp(&a.0).then(b.1.total_cmp(&a.1))
        });
        all
    }

    /// Whether an incident of another run befalls the same workload at the same time.
    pub(super) fn coincides_with(&self, other: &Self) -> bool {
        other.workload == self.workload
            && other.during.start < self.during.end
            && self.during.start < other.during.end
    }

    /// The share of this incident's harm that is left among the incidents of another run.
    pub(super) fn share_left_in(&self, others: &[Self]) -> f64 {
        let (rank, size) = self.harm.severity();
        let sizes =
            others.iter().filter(|other| self.coincides_with(other)).map(|other| {
                match other.harm.severity() {
                    (theirs, size) if theirs == rank => size,
                    (theirs, _) if theirs > rank => f64::INFINITY,
                    _ => 0.0,
                }
            });
        match self.harm {
            Harm::Waited { .. } => sizes.fold(0.0, f64::max) / size,
            _ => sizes.sum::<f64>() / size,
        }
    }
}

/// The ready pods that a workload needs: for its load if it serves one, and otherwise those that it
/// has asked nodes for, or has without the faults.
pub(super) fn pods_needed(record: &Record, healthy: Option<&Record>, id: WorkloadId) -> Series {
    let pods = record.history.workload(id);
    if let Some(serves) = &record.plan.workloads[id].serves {
        let needed =
            |rate: &[f64]| crate::model::serving::pods_needed(rate[0], serves.queue.per_pod);
        let arrivals = record.smoothed(id, FlowSeries::Arrivals);
        if serves.requests.is_none() {
            return Series::combined(&[&arrivals], needed);
        }
        // Retries are no load.
        let retries = record.smoothed(id, FlowSeries::Retries);
        return Series::combined(&[&arrivals, &retries], |it| needed(&[(it[0] - it[1]).max(0.0)]));
    }
    let usual = &healthy.unwrap_or(record).history.workload(id).ready;
    Series::combined(&[&pods.ready, &pods.pending, usual], |counts| {
        let [ready, pending, usual] = [counts[0], counts[1], counts[2]];
        if ready < usual * (1.0 - TOLERANCE) { usual.max(ready + pending) } else { ready + pending }
    })
}

fn of_queue(record: &Record, workload: WorkloadId) -> Vec<Incident> {
    let (plan, totals) = (&record.plan, record.history.queue_stats[&workload].totals());
    let dropped =
        |work: f64, seconds| Harm::Dropped { work, share: work / totals.arrived, seconds };
    let incident = |backlog: &Backlog| {
        let (killed, retried) =
            (backlog.killed, Some(backlog.retried).filter(|it| *it >= MANY_RETRIES));
        let harm = match (backlog.dropped, killed, retried) {
            (ONE_REQUEST.., ..) => dropped(backlog.dropped, backlog.dropping),
            (_, ONE_REQUEST.., _) => Harm::Killed { work: killed },
            (.., Some(tries)) => Harm::Retried { tries },
            _ if backlog.longest_wait == 0.0 => return None,
            _ => Harm::Waited { longest: backlog.longest_wait },
        };
        Some(Incident { workload, during: backlog.during(), harm, killed, retried })
    };
    let backlogs = &record.backlogs[workload];
    let mut incidents: Vec<Incident> = backlogs.iter().filter_map(incident).collect();
    // The work of a killed job can expire as it returns, which no phase of the queue shows.
    let expired = totals.dropped - backlogs.iter().map(|backlog| backlog.dropped).sum::<f64>();
    if expired >= ONE_REQUEST && plan.workloads[workload].task.is_some() {
        let harm = dropped(expired, (plan.end - plan.warm).seconds());
        incidents.push(Incident::new(workload, plan.warm..plan.end, harm));
    }
    incidents
}

fn of_pods(record: &Record, healthy: Option<&Record>, workload: WorkloadId) -> Vec<Incident> {
    let (plan, ready) = (&record.plan, &record.history.workload(workload).ready);
    let needed = pods_needed(record, healthy, workload);
    let missing = Series::combined(&[&needed, ready], |both| both[0] - both[1]);
    let mut incidents: Vec<Incident> = Vec::new();
    for (during, pods) in missing.stretches(plan.end) {
        let during = during.start.max(plan.warm)..during.end;
        if pods <= 0.0 || during.is_empty() {
            continue;
        }
        let lacked = pods * (during.end - during.start).seconds();
        match incidents.last_mut() {
            Some(Incident { during: last, harm: Harm::Short { most, pod_seconds }, .. })
                if last.end == during.start =>
            {
                (last.end, *most, *pod_seconds) =
                    (during.end, most.max(pods), *pod_seconds + lacked);
            }
            _ => {
                let harm = Harm::Short { most: pods, pod_seconds: lacked };
                incidents.push(Incident::new(workload, during, harm));
            }
        }
    }
    incidents.retain(|incident| incident.during.end - incident.during.start >= LONG_LACK);
    incidents
}
