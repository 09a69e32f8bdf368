//! The evidence for a workload's `perPod`.

use super::{COUNT_IN_FRONT, Drafter};
use crate::commands::import::calibrate::capacity::{self, Evidence};
use crate::commands::import::calibrate::latency::Latencies;
use crate::commands::import::calibrate::{Basis, Marked, saturation};
use crate::commands::import::history::samples::{spells, time_of};
use crate::commands::import::history::{Samples, Trace};
use crate::commands::import::load::{Kind, Load};
use crate::commands::import::query::{Rate, Shape, Spread};
use crate::diagnostic::{Result, spoken};
use crate::plan::Resource;

impl Drafter<'_> {
    /// The work that the pods completed, if that was recorded. Only their own counters show it: a
    /// gateway's also count what it gave up on.
    pub(super) fn served(
        &self,
        load: &Load,
        latencies: Option<&Latencies>,
    ) -> Result<Option<Samples>> {
        if load.served.is_some() {
            return Ok(load.served.clone());
        }
        let of_triggers = self.feeds.iter().filter_map(|it| {
            if let Shape::Rate(rate) = it.shape() { Some(&rate.counters[..]) } else { None }
        });
        for counters in of_triggers.chain(latencies.map(|it| std::slice::from_ref(&it.count))) {
            let own = Trace::of_counters(self.observed, counters)?;
            if let Some(own) =
                own.filter(|it| it.is_of_pods && it.recorded.agrees_with(&load.trace.recorded))
            {
                return Ok(Some(own.recorded));
            }
        }
        Ok(None)
    }

    /// The work that one pod can complete each second. `work` is what the pods completed if it
    /// `is_served`, and otherwise what came.
    pub(super) fn capacity(
        &mut self,
        load: &Load,
        (work, is_served): (&Samples, bool),
        latencies: Option<&Latencies>,
    ) -> Marked<f64> {
        let one_at_a_time = latencies.map(|it| {
            (
                it.service_time.value.mean().recip(),
                "what a pod would do by taking one at a time, at the measured service time",
            )
        });
        let request = match &load.kind {
            Kind::Cpu(container) => {
                self.target().scaled.request(Resource::Cpu, container.as_deref())
            }
            _ => None,
        };
        let requested =
            request.map(|it| (it.as_f64(), "the cores that it requests, which it is sure to get"));
        let evidence = Evidence {
            work,
            is_served,
            reporting: load.trace.reporting.as_ref(),
            is_counted: load.kind == Kind::Work,
            signs: saturation::signs(self.observed, load, work, latencies),
            partitions: load.queue.as_ref().and_then(|it| it.partitions),
            on_target: self.on_target(load),
            floors: one_at_a_time.into_iter().chain(requested).collect(),
        };
        let capacity = capacity::of(self.observed, &evidence);
        if capacity.mark.basis == Basis::Measured
            && load.trace.is_of_pods
            && load.trace.overloads.is_empty()
        {
            self.caution_of_saturation(&evidence);
        }
        self.draft.capacity = Some(capacity.mark.basis);
        capacity
    }

    fn caution_of_saturation(&mut self, evidence: &Evidence) {
        let spells =
            spells(evidence.work.len(), |row| evidence.signs.iter().any(|sign| sign.rows[row]));
        let Some(first) = spells.first() else { return };
        let length = spoken(time_of(spells.iter().map(|it| it.len()).sum()).seconds());
        let message = format!(
            "The pods of `{}` were saturated for {length}, first at {}. They count only what they serve, so the load was higher then than its trace.",
            self.name(),
            self.date(first.start)
        );
        self.caution(message, COUNT_IN_FRONT);
    }

    /// The load that puts one pod on its target, if a metric is the load itself.
    fn on_target(&self, load: &Load) -> Option<f64> {
        match &load.kind {
            Kind::Metric(index) => self.feeds[*index].per_pod(),
            Kind::Cpu(container) => self.usage_on_target(Resource::Cpu, container.as_deref()),
            Kind::Work => self.feeds.iter().find_map(|feed| {
                let Shape::Rate(Rate { counters, multiplier, seconds, spread }) = feed.shape()
                else {
                    return None;
                };
                let is_the_load =
                    counters.iter().eq(load.trace.counters.iter().map(|it| &it.selector));
                let is_a_mean = matches!(spread, Spread::Averaged | Spread::Divided);
                let target =
                    if is_a_mean { feed.metric.target.amount().as_f64() } else { feed.per_pod()? };
                is_the_load.then_some(target / (multiplier * seconds))
            }),
        }
    }
}
