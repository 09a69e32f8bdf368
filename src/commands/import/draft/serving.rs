//! A workload's `serves`.

use super::{Drafter, Entry, Work, trace_file};
use crate::base::{Span, limits};
use crate::commands::import::calibrate::latency::{self, Latencies};
use crate::commands::import::calibrate::{Basis, Marked, number, startup};
use crate::commands::import::feed::Feed;
use crate::commands::import::history::samples::{STEP, time_of};
use crate::commands::import::load::{Hints, Kind, Load};
use crate::diagnostic::{Result, abridged, grouped};
use crate::document::yaml::{Node, map};
use crate::scaffold::invent::TIMEOUT;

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
        let served = self.served(load, latencies.as_ref())?;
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
        let expected = total + load.trace.total();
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

    fn latencies(&mut self, load: &Load, hints: &Hints) -> Result<Option<Latencies>> {
        let buckets =
            match hints.histogram().or_else(|| self.feeds.iter().find_map(Feed::histogram)) {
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

    /// Whether the work must be simulated as single requests. A fluid has no latency to scale on,
    /// and no task that outlasts a sync. Otherwise it is the better model here: it needs no guess
    /// at a pod's slots, and a week of it takes milliseconds.
    fn needs_requests(&self, load: &Load, latencies: &Latencies) -> bool {
        let requests = load.trace.total();
        let has_long_tasks =
            load.queue.is_some() && latencies.service_time.value.mean() > STEP.seconds();
        (has_long_tasks || self.feeds.iter().any(|it| it.histogram().is_some()))
            && latencies.unit == 1.0
            && latencies.bounds.len() <= limits::BUCKETS
            && requests <= MOST_REQUESTS
    }
}

/// The entries of a fluid: `perPod`, and in comments the keys that could take its place.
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
