//! The fluids that a setting keeps so busy that real requests would queue by chance.

use crate::base::{Table, Time, WorkloadId};
use crate::diagnostic::Result;
use crate::model::serving::FlowSeries;
use crate::plan::Plan;
use crate::sim::{Observation, Observer, simulate};

/// The utilization from which chance matters: one request in three and more then waits, on up to
/// eight slots that share a queue.
pub(super) const BUSY: f64 = 0.75;
/// The share of the work that must meet busy pods for the tail of the waits to show it.
const ENOUGH: f64 = 0.05;

/// Each such workload, with the share of its work that it serves while it is busy.
pub(super) fn fluids(plan: &Plan) -> Result<Vec<(WorkloadId, f64)>> {
    let mut work = Work { plan, served: plan.workloads.map(|_| (0.0, 0.0)) };
    if plan.workloads.ids().any(|id| work.watches(id)) {
        simulate(plan, &mut work)?;
    }
    let shares = work.served.iter().map(|(id, (busy, all))| (id, busy / all));
    Ok(shares.filter(|(_, share)| *share >= ENOUGH).collect())
}

struct Work<'p> {
    plan: &'p Plan,
    /// The work that each workload served while it was busy, and in all.
    served: Table<WorkloadId, (f64, f64)>,
}

impl Observer for Work<'_> {
    const OBSERVES_STEPS: bool = false;

    fn observe(&mut self, _: Time, observation: Observation) {
        if let Observation::Flow { workload, phase } = observation
            && phase.start >= self.plan.warm.seconds()
        {
            let (busy, all) = &mut self.served[workload];
            let work = phase.throughput * (phase.end - phase.start);
            *all += work;
            *busy += if phase.line(FlowSeries::Utilization).0 >= BUSY { work } else { 0.0 };
        }
    }

    fn watches(&self, id: WorkloadId) -> bool {
        // A job is busy for as long as it runs.
        let workload = &self.plan.workloads[id];
        workload.serves.is_some() && workload.requests().is_none() && workload.task.is_none()
    }

    fn is_full(&self) -> bool {
        false
    }
}
