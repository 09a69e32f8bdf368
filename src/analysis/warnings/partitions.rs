//! Consumers that meet the number of their partitions.

use super::{Context, paths};
use crate::base::{GaugeId, Span, Time, WorkloadId};
use crate::control::hpa::{Decision, Reason};
use crate::control::keda::{Reply, Scaler};
use crate::diagnostic::{Fix, NewValue, WarningKind, counted, fixes, grouped, spoken};
use crate::plan::{Generation, MetricRoute, Workload};
use crate::sim::Step;

/// The shortest hold that is reported. A lag that is gone sooner needed no more consumers.
const LONG_HOLD: Span = Span::from_seconds(120);

#[derive(Default)]
pub(super) struct Detector {
    held: Option<Held>,
}

/// The time in which KEDA's cap on the lag decided the count.
struct Held {
    since: Time,
    total: Span,
    replicas: u32,
    partitions: u32,
    most_wanted: f64,
    workload: WorkloadId,
    gauge: GaugeId,
}

impl Detector {
    pub(super) fn sync(&mut self, context: &mut Context, step: &Step, decision: Decision) {
        let (plan, now) = (context.plan, context.now);
        let Some(partitions) = plan.workload_of(step.by).partitions() else { return };
        let Some(wanted) = decision.wanted else { return };
        let Decision { from, to, reason, .. } = decision;
        let gauge = step.generation.metrics[wanted.metric].gauge;
        let uncapped = wanted_without_cap(step, wanted.metric);
        if to > partitions.max(from) {
            context.warn(WarningKind::IdlePastPartitions, &plan.gauges[gauge].location, |name| {
                let cause = if uncapped.is_some() && to == partitions + 1 {
                    " KEDA's cap divides in whole numbers, and so lets one more through."
                } else {
                    ""
                };
                let message = format!("At {now:#}, {name} grew to {to} with only {}, and the pods past them get no work.{cause}", counted(partitions, "partition"));
                let more = more_partitions(plan.workload_of(step.by), to);
                (message, as_many_as(partitions, step.generation).or_else(more))
            });
        }
        let is_held = to == from && to >= wanted.replicas && reason != Reason::Maximum;
        if let Some(uncapped) =
            uncapped.filter(|pods| is_held && *pods >= f64::from(partitions) + 1.0)
        {
            let held = self.held.get_or_insert(Held {
                since: now,
                total: Span::ZERO,
                replicas: to,
                partitions,
                most_wanted: 0.0,
                workload: plan.autoscaler_of(step.by).workload,
                gauge,
            });
            held.total += plan.controllers.hpa.sync_period.min(plan.end - now);
            held.most_wanted = held.most_wanted.max(uncapped.ceil());
        }
    }

    pub(super) fn finish(&self, context: &mut Context) {
        let Some(held) = self.held.as_ref().filter(|held| held.total >= LONG_HOLD) else { return };
        let Held { since, total, replicas, partitions, most_wanted, workload, gauge } = held;
        context.warn(WarningKind::HeldAtPartitions, &context.plan.gauges[*gauge].location, |name| {
            let message = format!("{name} was held at {replicas} for {} in all, first at {since:#}: KEDA caps the lag at its {}, and the whole lag asked for up to {}. A higher maximum changes nothing.", spoken(total.seconds()), counted(*partitions, "partition"), grouped(*most_wanted));
            let more = more_partitions(&context.plan.workloads[*workload], NewValue::Higher);
            (message, more.or_else("make each consumer faster"))
        });
    }
}

/// The lag over the threshold, if this metric is a trigger that caps it.
fn wanted_without_cap(step: &Step, metric: usize) -> Option<f64> {
    let MetricRoute::Keda(trigger) = step.generation.metrics[metric].route else { return None };
    let spec = &step.generation.keda().filter(|object| object.composite.is_none())?.spec;
    let Scaler::Backend(backend) = &spec.triggers[trigger].scaler else { return None };
    let Reply::Value(lag) = step.triggers.get(trigger)?.reply? else { return None };
    let threshold = backend.partitioning.as_ref()?.threshold;
    (threshold > 0).then(|| lag / threshold as f64)
}

fn more_partitions(workload: &Workload, count: impl Into<NewValue>) -> Fix {
    Fix::in_scenario("add partitions", &(workload.entry() + ".serves.partitions"), count)
}

/// The fix that allows no more pods than there are `partitions`.
fn as_many_as(partitions: u32, generation: &Generation) -> Fix {
    let max = paths::of_maximum(generation);
    if generation.hpa().min <= partitions {
        return Fix::edit(format!("set the maximum to {partitions}"), max, partitions);
    }
    let min = fixes::minimum(generation.keda().is_some());
    Fix::edit(format!("set the minimum and the maximum to {partitions}"), max, partitions)
        .and(min, partitions)
}
