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
    let line = |label, role, series| steps(label, role, flow(series));
    let if_any = |label, role, series| {
        let values = record.flows.get(&(workload, series))?;
        (values.extremes().1 > 0.0).then(|| steps(label, role, values))
    };
    let useful = serving.queue.partitions.map_or(f64::INFINITY, f64::from);
    let capacity = Series::combined(&[&record.history.workload(workload).ready], |ready| {
        ready[0].min(useful) * serving.queue.per_pod
    });
    let mut rates = vec![steps("capacity", LineRole::Delivered, &capacity)];
    rates.extend(if_any("dropped", LineRole::Waiting, FlowSeries::Drops));
    rates.extend(if_any("retries", LineRole::Asked, FlowSeries::Retries));
    rates.push(steps("arrivals", LineRole::Seen, &record.smoothed(workload, FlowSeries::Arrivals)));
    let mut panels = vec![("Work per second", rates)];

    let has_requests = serving.requests.is_some();
    if has_requests || record.plan.workloads[workload].task.is_some() {
        let in_flight = line("in flight", LineRole::Delivered, FlowSeries::InFlight);
        let mut held = vec![in_flight, line("backlog", LineRole::Waiting, FlowSeries::Backlog)];
        held.extend(if_any("killed", LineRole::Percentile, FlowSeries::Kills));
        panels.push(("Queue", held));
    }
    panels.push(if has_requests {
        let percentiles = [
            ("p99", FlowSeries::Latency99),
            ("p95", FlowSeries::Latency95),
            ("p50", FlowSeries::Latency50),
        ];
        let lines = percentiles.map(|(label, series)| line(label, LineRole::Percentile, series));
        ("Latency (seconds)", lines.into())
    } else {
        (
            "Wait (seconds)",
            vec![line("age of the oldest work", LineRole::Waiting, FlowSeries::Wait)],
        )
    });
    let panel = |(title, lines): (&str, _)| Panel {
        unit: Unit::Number,
        ..counts(title.to_owned(), lines, bands.to_vec())
    };
    panels.into_iter().map(panel).collect()
}
