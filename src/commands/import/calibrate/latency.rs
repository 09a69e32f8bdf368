//! Service times, from a histogram of latencies. A latency includes the wait, so they are taken
//! from the times when the pods had least to do.

use std::ops::Range;

use super::{Basis, Marked};
use crate::base::{Span, Time};
use crate::commands::import::history::samples::{
    ROWS_A_MINUTE, STEP, mean, quantile, row_at, rows_in,
};
use crate::commands::import::history::{Observed, Samples, Scraped, Trace, range};
use crate::diagnostic::{Result, grouped, significant};
use crate::document::yaml::{Node, map};
use crate::telemetry::prometheus::{Selector, literal};

/// The most histograms whose counts are compared with the traffic.
const CANDIDATES: usize = 8;
/// The stretches into which the imported time is cut, to find the quiet ones.
const STRETCHES: f64 = 400.0;
/// The 95th percentile of the standard normal distribution, to three decimals.
const ROUNDED_NORMAL_P95: f64 = 1.645;
/// The multiple of a low latency beyond which a stretch is taken to have waits in it.
const WAITING: f64 = 1.5;
/// The multiple of the service time beyond which latencies are mostly waits, unless a dependency is
/// slow.
const SATURATED: f64 = 3.0;
/// The share of its highest value above which a latency must stay for a minute to have levelled
/// off.
const LEVEL: f64 = 0.85;

pub(crate) struct Latencies {
    /// The upper bounds of the buckets, in seconds.
    pub(crate) bounds: Vec<f64>,
    /// The seconds in one of the histogram's own units.
    pub(crate) unit: f64,
    /// The histogram's counter of requests.
    pub(crate) count: Selector,
    pub(crate) service_time: Marked<ServiceTime>,
    /// Whether latencies were several times the service time, for each row.
    pub(crate) is_slow: Vec<bool>,
    /// The wait at which those latencies levelled off, as they do at a timeout.
    pub(crate) longest_wait: Option<Span>,
}

/// A log-normal distribution, in seconds.
#[derive(Clone, Copy)]
pub(crate) struct ServiceTime {
    median: f64,
    p95: f64,
}

impl ServiceTime {
    pub(crate) fn mean(self) -> f64 {
        let sigma = libm::log(self.p95 / self.median) / ROUNDED_NORMAL_P95;
        self.median * libm::exp(sigma * sigma / 2.0)
    }
}

impl From<ServiceTime> for Node {
    fn from(ServiceTime { median, p95 }: ServiceTime) -> Self {
        let written = |seconds: f64| match seconds {
            ..0.01 => Node::plain(format!("{}us", (seconds * 1e6).round().max(1.0))),
            ..10.0 => Node::plain(format!("{}ms", (seconds * 1e3).round())),
            _ => Node::plain(format!("{}s", significant(seconds))),
        };
        map! {median: written(median), p95: written(p95)}
    }
}

/// The buckets of a histogram that counts the same requests as `traffic`, among those of the
/// workload's pods and those named like the traffic's counter.
pub(crate) fn discover(observed: &Observed, traffic: &Trace) -> Result<Option<Selector>> {
    let Observed { archive, target, .. } = observed;
    let counter = traffic.counters.first().map(|it| &it.selector);
    if let Some(count) = counter.filter(|it| it.name().ends_with("_count")) {
        return Ok(Some(count.of_histogram("_bucket")));
    }
    // A histogram of the pods exists only while they do.
    let busy = observed.counts.as_ref().map_or(&traffic.recorded, |counts| counts.serving());
    let Some((peak, _)) = busy.known().max_by(|a, b| a.1.total_cmp(&b.1)) else { return Ok(None) };
    let mut places = Vec::from_iter(target.of_pods("").into_iter().map(|it| (it, String::new())));
    places.extend(counter.map(|it| {
        (
            it.renamed(""),
            literal(it.name().split('_').next().unwrap_or_default().trim_end_matches('s')),
        )
    }));
    // Work that queues is counted later than it comes, so then only the totals agree.
    let counts_the_traffic = |counted: Samples| {
        let share = counted.values().sum::<f64>() / traffic.recorded.values().sum::<f64>();
        counted.agrees_with(&traffic.recorded) || (0.7..1.1).contains(&share)
    };
    for (place, prefix) in places {
        let any = place.clone().matching("__name__", &format!("{prefix}.*(seconds|_ms)_bucket"));
        let found =
            archive.instant(&format!("count by (__name__) ({any})"), archive.grid.instant(peak))?;
        let mut names =
            Vec::from_iter(found.iter().filter_map(|(labels, _)| labels.get("__name__")));
        // What a client waited for is no service time.
        names.sort_by_key(|name| (name.contains("client"), !name.contains("request"), *name));
        for name in names.into_iter().take(CANDIDATES) {
            let buckets = place.renamed(name);
            if rate_of(observed, &buckets, "_count")?.is_some_and(counts_the_traffic) {
                return Ok(Some(buckets));
            }
        }
    }
    Ok(None)
}

pub(crate) fn of(
    observed: &Observed,
    buckets: &Selector,
    traffic: &Trace,
) -> Result<Option<Latencies>> {
    let Some(series) = observed.archive.find([buckets.clone()])? else { return Ok(None) };
    let is_in_millis =
        ["_milliseconds_bucket", "_ms_bucket"].iter().any(|end| buckets.name().ends_with(end));
    let unit = if is_in_millis { 1e-3 } else { 1.0 };
    let counted = rate_of(observed, buckets, "_count")?;
    let summed = rate_of(observed, buckets, "_sum")?.map(|it| it.scaled(unit));
    let means = summed.as_ref().zip(counted.as_ref()).map(|(sum, count)| sum.over(count));
    let Quiet { stretches, totals } = Quiet::fetch(observed, &series, traffic, means.as_ref())?;
    let totals = Vec::from_iter(totals.into_iter().map(|(bound, count)| (bound * unit, count)));
    let Some((median, p95)) = interpolated(&totals, 0.5).zip(interpolated(&totals, 0.95)) else {
        return Ok(None);
    };
    let in_quiet = |samples: &Option<Samples>| {
        mean(stretches.iter().filter_map(|rows| samples.as_ref()?.mean_of(rows.clone())))
    };
    // Buckets are coarse, and the sum is exact.
    let exact = in_quiet(&summed).zip(in_quiet(&counted)).map(|(sum, count)| sum / count);
    let drawn = ServiceTime { median, p95 };
    let factor = exact
        .map(|exact| exact / drawn.mean())
        .filter(|it| (1e-3..1e3).contains(it))
        .unwrap_or(1.0);
    let service_time = ServiceTime { median: median * factor, p95: p95 * factor };
    let is_slow = |row| {
        means
            .as_ref()
            .and_then(|it| it.at(row))
            .is_some_and(|it| it > SATURATED * service_time.mean())
    };
    let slow = Vec::from_iter(
        (0..traffic.values.len())
            .filter(|row| is_slow(*row))
            .filter_map(|row| means.as_ref()?.at(row)),
    );
    let highest = slow.iter().copied().fold(0.0, f64::max);
    let has_levelled = slow.iter().filter(|it| **it >= LEVEL * highest).count() >= ROWS_A_MINUTE;
    let wait = Span::from_seconds((highest - service_time.mean()).round().min(3_600.0) as i64);
    let requests = grouped(totals.last().map_or(0.0, |(_, count)| count.round()));
    let how =
        format!("{requests} requests in `{}`, while the pods had least to do", buckets.name());
    Ok(Some(Latencies {
        bounds: totals.iter().map(|(bound, _)| *bound).filter(|bound| bound.is_finite()).collect(),
        unit,
        is_slow: (0..traffic.values.len()).map(is_slow).collect(),
        longest_wait: Some(wait).filter(|wait| has_levelled && *wait > Span::ZERO),
        count: buckets.of_histogram("_count"),
        service_time: Basis::Measured.mark(service_time, how),
    }))
}

/// The rate of the histogram's `_count` or `_sum`.
fn rate_of(
    Observed { archive, .. }: &Observed,
    buckets: &Selector,
    suffix: &str,
) -> Result<Option<Samples>> {
    let series = archive.find([buckets.of_histogram(suffix)])?;
    series.map_or(Ok(None), |series| archive.rate(&series))
}

/// The quarter of the time with the least work for each pod.
struct Quiet {
    stretches: Vec<Range<usize>>,
    /// Each upper bound in rising order, with the requests of that time that took no longer.
    totals: Vec<(f64, f64)>,
}

impl Quiet {
    /// Finds the quiet stretches, and sums the buckets over them. `latency` is the mean in each
    /// row.
    fn fetch(
        observed: &Observed,
        buckets: &Scraped,
        traffic: &Trace,
        latency: Option<&Samples>,
    ) -> Result<Self> {
        let archive = observed.archive;
        let rows =
            rows_in(archive.length().scaled(1.0 / STRETCHES).max(buckets.every.max(STEP).times(4)));
        let grid = archive.coarse_grid(STEP.times(rows as i64));
        let query = format!("sum by (le) (increase({}[{}]))", buckets.selector, range(grid.step));
        let matrix = archive.matrix(&query, grid)?;
        let each = observed
            .counts
            .as_ref()
            .map_or(traffic.recorded.clone(), |it| traffic.recorded.over(it.serving()));
        let stretch = |point: usize| {
            let since = grid.instant(point).as_second() - archive.grid.start.as_second();
            let end = row_at(Time::after(Span::from_seconds(since)));
            let has_requests =
                matrix.values().any(|counts| counts[point].is_some_and(|it| it > 0.0));
            let rows = end.saturating_sub(rows)..end;
            Some((point, rows.clone(), each.mean_of(rows).filter(|_| has_requests)?))
        };
        let mut stretches = Vec::from_iter((0..grid.points).filter_map(stretch));
        // Pods with little new work may still be working off a queue.
        let latency_in = |rows: &Range<usize>| latency?.mean_of(rows.clone());
        let low = quantile(stretches.iter().filter_map(|(_, rows, _)| latency_in(rows)), 0.25);
        stretches.retain(|(_, rows, _)| {
            latency_in(rows).zip(low).is_none_or(|(own, low)| own <= WAITING * low)
        });
        let limit = quantile(stretches.iter().map(|(.., load)| *load), 0.25);
        stretches.retain(|(.., load)| Some(*load) <= limit);
        let mut totals: Vec<(f64, f64)> = Vec::new();
        for (labels, counts) in &matrix {
            let Some(bound) =
                labels.get("le").and_then(|le| le.parse().ok()).filter(|it: &f64| *it > 0.0)
            else {
                continue;
            };
            let count: f64 = stretches.iter().filter_map(|(point, ..)| counts[*point]).sum();
            // Prometheus 3 respelt `le="1"` as `le="1.0"`, so one bound may have two series.
            match totals.iter_mut().find(|(own, _)| *own == bound) {
                Some((_, total)) => *total += count,
                None => totals.push((bound, count)),
            }
        }
        totals.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self { stretches: stretches.into_iter().map(|(_, rows, _)| rows).collect(), totals })
    }
}

/// A quantile of cumulative counts. Within a bucket it goes by the logarithm, as latencies do.
fn interpolated(totals: &[(f64, f64)], share: f64) -> Option<f64> {
    let rank = share * totals.last().map(|(_, all)| *all).filter(|all| *all > 0.0)?;
    let index = totals.iter().position(|(_, count)| *count >= rank)?;
    let (upper, up_to) = totals[index];
    let Some((lower, below)) = index.checked_sub(1).map(|before| totals[before]) else {
        return upper.is_finite().then(|| upper * rank / up_to);
    };
    Some(if upper.is_finite() {
        lower * libm::pow(upper / lower, (rank - below) / (up_to - below))
    } else {
        lower
    })
}
