//! The work that a workload serves, and which queues feed which.

use super::Workload;
use super::series::SeriesRef;
use crate::base::units::{QueueGraphId, Table, WorkloadId};
use crate::diagnostic::Location;
use crate::model::delay::Delay;
use crate::model::queue;

#[derive(Clone, Debug)]
pub(crate) struct Serving {
    /// Signals, and the `throughput` or `drops` of other workloads. They add up.
    pub(crate) arrivals: Vec<SeriesRef>,
    pub(crate) queue: queue::Settings,
    pub(crate) location: Location,
}

impl Serving {
    fn upstream(&self) -> impl Iterator<Item = WorkloadId> {
        self.arrivals.iter().filter_map(|input| {
            if let SeriesRef::Flow(workload, _) = input { Some(*workload) } else { None }
        })
    }
}

/// What each job of a ScaledJob does once its pod is ready.
#[derive(Clone, Debug)]
pub(crate) enum Task {
    /// It takes up to this much from the workload's queue, and works that off.
    Work {
        per_job: f64,
    },
    Last(Delay),
}

impl Task {
    pub(crate) fn is_random(&self) -> bool {
        matches!(self, Self::Last(duration) if duration.fixed().is_none())
    }
}

/// Queues that feed each other must move in step. All others move alone.
#[derive(Debug)]
pub(crate) struct QueueGraphs {
    /// Each workload comes after all that feed it.
    pub(crate) members: Table<QueueGraphId, Vec<WorkloadId>>,
    /// A workload's network, and its index among the members.
    pub(crate) positions: Table<WorkloadId, Option<(QueueGraphId, usize)>>,
}

impl QueueGraphs {
    /// The error is a workload whose work comes from a circle.
    pub(crate) fn of(workloads: &Table<WorkloadId, Workload>) -> Result<Self, WorkloadId> {
        let upstream = |id: WorkloadId| workloads[id].serves.iter().flat_map(Serving::upstream);
        let mut unsorted: Vec<WorkloadId> = workloads
            .iter()
            .filter(|(_, workload)| workload.serves.is_some())
            .map(|(id, _)| id)
            .collect();
        let (mut sorted, mut labels) = (Vec::new(), workloads.map(|_| None));
        while let Some(&first) = unsorted.first() {
            let fed: Vec<WorkloadId> = unsorted
                .extract_if(.., |id| upstream(*id).all(|feeder| labels[feeder].is_some()))
                .collect();
            if fed.is_empty() {
                return Err(first);
            }
            for id in fed {
                let joined: Vec<Option<WorkloadId>> =
                    upstream(id).map(|feeder| labels[feeder]).collect();
                labels[id] = Some(id);
                for other in sorted.iter().filter(|_| !joined.is_empty()) {
                    labels[*other] =
                        if joined.contains(&labels[*other]) { Some(id) } else { labels[*other] };
                }
                sorted.push(id);
            }
        }
        sorted.sort_by_key(|id| labels[*id]);
        let members: Table<QueueGraphId, Vec<WorkloadId>> =
            sorted.chunk_by(|a, b| labels[*a] == labels[*b]).map(<[_]>::to_vec).collect();
        let mut positions = workloads.map(|_| None);
        for (graph, members) in members.iter() {
            members
                .iter()
                .enumerate()
                .for_each(|(index, id)| positions[*id] = Some((graph, index)));
        }
        Ok(Self { members, positions })
    }
}
