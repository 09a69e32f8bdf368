//! A workload's `serves`.

use super::{Drafter, Entry, Work, trace_file};
use crate::base::{Span, limits};
use crate::commands::import::calibrate::capacity::{self, Evidence};
use crate::commands::import::calibrate::latency::{self, Latencies};
use crate::commands::import::calibrate::{Basis, Marked, number, saturation, startup};
use crate::commands::import::history::samples::{STEP, spells, time_of};
use crate::commands::import::history::{Samples, Trace};
use crate::commands::import::load::{Hints, Kind, Load};
use crate::commands::import::query::{Query, Rate, Shape, Spread};
use crate::diagnostic::{Result, abridged, grouped, spoken};
use crate::document::yaml::{Node, map};
use crate::plan::Resource;

const TIMEOUT: Span = Span::from_seconds(30);
/// The most requests that are simulated one by one, which leaves room for a tuning's extra load.
const MOST_REQUESTS: f64 = limits::REQUESTS as f64 / 5.0;
/// The most messages that are written one by one. Among more, chance evens out.
const MOST_MESSAGES: f64 = 1e6;

impl Drafter<'_> {
    pub(super) fn add_serving<'a>(
        &mut self,
        load: &'a Load,
        signal: String,
        hints: &Hints,
        startup: Span,
    ) -> Result<Work<'a>> {
        let latencies = self.latencies(load, hints)?;
        let counted = latencies.as_ref().and_then(|it| it.counted.clone());
        let served = load.served.clone().or(self.served_by_pods(load)?);
        let served = served.or(counted.filter(|it| it.agrees_with(&load.trace.recorded)));
        let (is_served, served) =
            (served.is_some(), served.unwrap_or_else(|| load.trace.recorded.clone()));
        let mut work = Work { load, signal, served, has_capacity: false, buckets: None };
        let mut entries = vec![Entry::plain("arrivals", &work.signal)];
        let mut timeout = Basis::Assumed.mark(TIMEOUT, "work that waits this long is dropped");
        if self.target().has_jobs() {
            let duration = startup::of_jobs(self.observed, startup)?;
            entries.extend(
                self.messages(load).into_iter().chain([Entry::marked("serviceTime", duration)]),
            );
        } else {
            let capacity = self.capacity(load, (&work.served, is_served), latencies.as_ref());
            work.has_capacity = capacity.mark.basis == Basis::Measured;
            if let Some(wait) =
                latencies.as_ref().and_then(|it| it.longest_wait).filter(|_| work.has_capacity)
            {
                timeout = Basis::Bound
                    .mark(wait, "waits levelled off there while the pods were saturated");
            }
            match latencies {
                Some(latencies) if self.needs_requests(load, &latencies) => {
                    entries.extend(self.single_requests(load, &latencies, &capacity));
                    work.buckets = Some(latencies.bounds);
                }
                latencies => entries.extend(fluid(latencies.as_ref(), capacity)),
            }
        }
        match &load.queue {
            Some(queue) => entries.extend(queue.partitions.map(|count| {
                Entry::marked(
                    "partitions",
                    Basis::Measured.mark(count, "the partitions that have an offset"),
                )
            })),
            None => entries.push(Entry::marked("timeout", timeout)),
        }
        self.draft.workload.push(Entry::block("serves", entries));
        Ok(work)
    }

    fn single_requests(
        &mut self,
        load: &Load,
        latencies: &Latencies,
        capacity: &Marked<f64>,
    ) -> Vec<Entry> {
        let routing = match load.queue {
            Some(_) => self.messages(load),
            None => Some(Entry::marked(
                "queue",
                Basis::Assumed.mark("perPod", "a request waits at the pod that it was sent to"),
            )),
        };
        routing
            .into_iter()
            .chain(requests(latencies, capacity).map(|(key, it)| Entry::marked(key, it)))
            .collect()
    }

    /// A file of the very messages that came. Drawing so few at random would give quite another run.
    fn messages(&mut self, load: &Load) -> Option<Entry> {
        let (mut total, mut times) = (load.waiting_at_first(), Vec::new());
        let expected = total + load.trace.values.iter().sum::<f64>() * STEP.seconds();
        if !(1.0..=MOST_MESSAGES).contains(&expected) {
            return None;
        }
        times.resize(total.round() as usize, 0.0);
        for (row, rate) in load.trace.values.iter().enumerate() {
            total += rate * STEP.seconds();
            let count = (total.round() as usize).saturating_sub(times.len());
            let within = |index: usize| STEP.seconds() * (index as f64 + 0.5) / count as f64;
            times.extend((0..count).map(|index| time_of(row).seconds() + within(index)));
        }
        let file = trace_file(&self.fresh_name("messages"));
        let keys = map! {file: &file, timeFormat: "seconds"};
        self.draft.messages = Some((file, times));
        Some(Entry::marked(
            "requests",
            Basis::Measured.mark(keys, "the arrivals as whole messages, which take their place"),
        ))
    }

    /// A trigger's own counter in the pods, if it counts the same work as a load from elsewhere.
    fn served_by_pods(&self, load: &Load) -> Result<Option<Samples>> {
        for feed in self.feeds {
            if let Shape::Rate(rate) = feed.shape()
                && let Some(own) = Trace::of_counters(self.observed, &rate.counters)?
                && own.is_of_pods
                && own.recorded.agrees_with(&load.trace.recorded)
            {
                return Ok(Some(own.recorded));
            }
        }
        Ok(None)
    }

    fn latencies(&mut self, load: &Load, hints: &Hints) -> Result<Option<Latencies>> {
        let given = hints.latency.as_deref().and_then(|text| Query::read(text).first).map(|it| {
            let stem =
                ["_bucket", "_count", "_sum"].iter().find_map(|end| it.name().strip_suffix(end));
            it.renamed(&format!("{}_bucket", stem.unwrap_or(it.name())))
        });
        let read = self.feeds.iter().find_map(|it| {
            if let Shape::Latency(buckets, _) = it.shape() { Some(buckets.clone()) } else { None }
        });
        let buckets = match given.or(read) {
            _ if load.kind != Kind::Work || self.target().has_jobs() => None,
            None => latency::discover(self.observed, &load.trace)?,
            known => known,
        };
        let latencies =
            buckets.map_or(Ok(None), |it| latency::of(self.observed, &it, &load.trace))?;
        if let Some(text) = hints.latency.as_ref().filter(|_| latencies.is_none()) {
            self.caution(
                format!("`--latency {}` selects no histogram with requests in this time, so no service time is measured.", abridged(text)),
                "name its buckets, like `--latency 'http_request_duration_seconds_bucket{job=\"web\"}'`",
            );
        }
        Ok(latencies)
    }

    /// A fluid has no latency to scale on, and no task that outlasts a sync. Otherwise it is the better
    /// model here: it needs no guess at a pod's slots, and a week of it takes milliseconds.
    fn needs_requests(&self, load: &Load, latencies: &Latencies) -> bool {
        let requests = load.trace.values.iter().sum::<f64>() * STEP.seconds();
        let has_long_tasks =
            load.queue.is_some() && latencies.service_time.value.mean() > STEP.seconds();
        (has_long_tasks || self.feeds.iter().any(|it| matches!(it.shape(), Shape::Latency(..))))
            && latencies.unit == 1.0
            && latencies.bounds.len() <= limits::BUCKETS
            && requests <= MOST_REQUESTS
    }

    fn capacity(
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
        self.caution(
            message,
            "name a counter in front of them, such as a gateway's, with `--traffic`",
        );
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

/// `perPod`, and in comments the keys that could take its place.
fn fluid(latencies: Option<&Latencies>, capacity: Marked<f64>) -> Vec<Entry> {
    let mut entries = vec![Entry::marked("perPod", capacity.clone().map(number))];
    if let Some(latencies) = latencies {
        entries.push(Entry::comment(
            "For latencies, put these two in the place of `perPod`. Runs then take longer.",
        ));
        entries.extend(requests(latencies, &capacity).map(|(key, it)| Entry::offered(key, it)));
    }
    entries
}

/// The keys that make the work single requests.
fn requests(latencies: &Latencies, capacity: &Marked<f64>) -> [(&'static str, Marked<Node>); 2] {
    // By Little's law, a pod holds its rate times the service time at once.
    let held = capacity.value * latencies.service_time.value.mean();
    let slots =
        if capacity.mark.basis == Basis::Measured { held.round() } else { (held - 0.1).ceil() };
    let how = format!(
        "the mean service time, times {} a second: {}",
        grouped(capacity.value),
        capacity.mark.how
    );
    [
        ("serviceTime", latencies.service_time.clone().map(Into::into)),
        ("concurrency", capacity.mark.basis.mark((slots.clamp(1.0, 1e6) as u32).into(), how)),
    ]
}
