//! A source that scrapes a histogram of latencies, and answers with a quantile or the mean.

use super::scrape::{Lag, Loss, Scrapes};
use crate::base::Time;

/// The buckets of Prometheus' client libraries, in seconds.
pub(crate) const DEFAULT_BUCKETS: [f64; 11] =
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];

/// What a query asks of a histogram.
#[derive(Clone, Debug)]
pub(crate) enum Statistic {
    Mean,
    /// A quantile from 0 to 1, and the buckets' upper bounds in rising order.
    Quantile(f64, Vec<f64>),
}

impl Statistic {
    pub(crate) fn bounds(&self) -> &[f64] {
        if let Self::Quantile(_, bounds) = self { bounds } else { &[] }
    }
}

/// The scrapes of a histogram's counters, apart from its count.
#[derive(Clone, Debug)]
pub(crate) struct Histogram {
    statistic: Statistic,
    /// The sum, or else each bucket, with its value at the last scrape.
    counters: Vec<(Scrapes, f64)>,
    scraped_at: Time,
}

impl Histogram {
    pub(crate) fn new(statistic: Statistic, lag: Lag) -> Self {
        let counters = vec![(Scrapes::new(lag, true), 0.0); statistic.bounds().len().max(1)];
        Self { statistic, counters, scraped_at: Time::START }
    }

    /// Records a scrape of the sum, or of each bucket with all below it.
    pub(crate) fn record(&mut self, now: Time, values: Vec<f64>, loss: Option<Loss>) {
        let seconds = (now - std::mem::replace(&mut self.scraped_at, now)).seconds();
        for ((scrapes, before), value) in self.counters.iter_mut().zip(values) {
            let increase = value - std::mem::replace(before, value);
            scrapes.record(now, if seconds > 0.0 { increase / seconds } else { 0.0 }, loss);
        }
    }

    /// The answer, given the rate of the count. A window in which nothing finished has none.
    pub(crate) fn read(&self, now: Time, all: f64) -> Option<f64> {
        let mut rates = self.counters.iter().map(|(scrapes, _)| scrapes.read(now));
        let (quantile, bounds) = match &self.statistic {
            _ if all <= 0.0 => return None,
            Statistic::Mean => return Some(rates.next()?? / all),
            Statistic::Quantile(quantile, bounds) => (quantile, bounds),
        };
        // As in `histogram_quantile`, latencies are taken to be spread evenly within a bucket.
        let (rank, mut lower, mut below) = (quantile * all, 0.0, 0.0);
        for (&upper, within) in bounds.iter().zip(rates) {
            let within = within?;
            if within >= rank && within > below {
                return Some(lower + (upper - lower) * (rank - below) / (within - below));
            }
            (lower, below) = (upper, within);
        }
        Some(lower)
    }
}
