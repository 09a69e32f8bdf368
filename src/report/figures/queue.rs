//! The panels for a workload's queue.

use super::{counts, steps};
use crate::analysis::{Record, Series};
use crate::base::WorkloadId;
use crate::model::serving::FlowSeries;
use crate::plan::Serving;
use crate::plot::{Band, LineRole, Panel, Unit};

pub(super) fn panels(
    record: &Record,
    workload: WorkloadId,
    serving: &Serving,
    bands: &[Band],
) -> Vec<Panel> {
    let flow = |series| &record.flows[&(workload, series)];
    let useful = serving.queue.partitions.map_or(f64::INFINITY, f64::from);
    let capacity = Series::combined(&[&record.history.workload(workload).ready], |ready| {
        ready[0].min(useful) * serving.queue.per_pod
    });
    let mut rates = vec![steps("capacity", LineRole::Delivered, &capacity)];
    if flow(FlowSeries::Drops).extremes().1 > 0.0 {
        rates.push(steps("dropped", LineRole::Waiting, flow(FlowSeries::Drops)));
    }
    rates.push(steps("arrivals", LineRole::Seen, flow(FlowSeries::Arrivals)));
    let wait = vec![steps("age of the oldest work", LineRole::Waiting, flow(FlowSeries::Wait))];
    let held = record.plan.workloads[workload].task.is_some().then(|| {
        let in_flight = steps("in flight", LineRole::Delivered, flow(FlowSeries::InFlight));
        ("Queue", vec![in_flight, steps("backlog", LineRole::Waiting, flow(FlowSeries::Backlog))])
    });
    let panels =
        [("Work per second", rates)].into_iter().chain(held).chain([("Wait (seconds)", wait)]);
    let panel = |(title, lines): (&str, _)| Panel {
        unit: Unit::Number,
        ..counts(title.to_owned(), lines, bands.to_vec())
    };
    panels.map(panel).collect()
}
