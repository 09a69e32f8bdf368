//! The graphs of workloads whose queues feed each other.

use super::workload::{Serving, Workload};
use crate::base::{QueueGraphId, Table, WorkloadId};

/// The queues, grouped so that those which feed each other advance together.
#[derive(Debug)]
pub(crate) struct QueueGraphs {
    /// The workloads of each graph. Each comes after all that feed it.
    pub(crate) members: Table<QueueGraphId, Vec<WorkloadId>>,
    /// Each workload's graph, and its index among the members.
    pub(crate) positions: Table<WorkloadId, Option<(QueueGraphId, usize)>>,
}

impl QueueGraphs {
    /// Groups and sorts the queues. The error is a workload on a cycle.
    pub(crate) fn of(workloads: &Table<WorkloadId, Workload>) -> Result<Self, WorkloadId> {
        let upstream = |id: WorkloadId| workloads[id].serves.iter().flat_map(Serving::upstream);
        let mut unsorted: Vec<WorkloadId> =
            workloads.ids().filter(|id| workloads[*id].serves.is_some()).collect();
        let (mut sorted, mut labels) = (Vec::new(), workloads.map(|_| None));
        while let Some(&first) = unsorted.first() {
            let fed: Vec<WorkloadId> = unsorted
                .extract_if(.., |id| upstream(*id).all(|feeder| labels[feeder].is_some()))
                .collect();
            if fed.is_empty() {
                // As many steps upstream as there are workloads left must end on the cycle.
                let feeder = |id, _| upstream(id).find(|it| labels[*it].is_none()).unwrap_or(id);
                return Err(unsorted.iter().fold(first, feeder));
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
            for (index, id) in members.iter().enumerate() {
                positions[*id] = Some((graph, index));
            }
        }
        Ok(Self { members, positions })
    }
}
