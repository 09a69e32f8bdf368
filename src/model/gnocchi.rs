//! Gnocchi's store of raw measures, and the Keystone in front of it.

use std::cell::Cell;
use std::collections::VecDeque;

use crate::base::{Span, Time};
use crate::control::keda::{Aggregation, MeasuresQuery};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) sample_every: Span,
    pub(crate) token_lifetime: Span,
    /// The largest granularity that any trigger asks for, in seconds.
    pub(crate) coarsest: i64,
}

impl Settings {
    /// The number of measures to keep. No query reaches further back than the previous bucket.
    pub(crate) fn measures_kept(self) -> i64 {
        (2 * self.coarsest + 60) * 1000 / self.sample_every.millis() + 2
    }
}

#[derive(Clone, Copy, Debug)]
struct Measure {
    /// The time of the measure, in Unix seconds.
    second: i64,
    value: f64,
    /// The change from the previous measure, if there was one.
    difference: Option<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Gnocchi {
    settings: Settings,
    measures: VecDeque<Measure>,
    tokens_issued: Cell<u64>,
}

/// A scaler's Keystone token, represented by the time at which it expires.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Token(Time);

impl Gnocchi {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { settings, measures: VecDeque::new(), tokens_issued: Cell::new(0) }
    }

    pub(crate) fn record(&mut self, second: i64, value: f64) {
        let difference = self.measures.back().map(|last| value - last.value);
        if self.measures.len() as i64 >= self.settings.measures_kept() {
            self.measures.pop_front();
        }
        self.measures.push_back(Measure { second, value, difference });
    }

    /// The value of the last bucket from `start` on that has one. Buckets are aligned to the Unix
    /// epoch, and a bucket shows as soon as it has a measure.
    pub(crate) fn last_bucket(&self, query: MeasuresQuery, start: i64) -> Option<f64> {
        let bucket_of = |second: i64| second.div_euclid(query.granularity);
        let value_of = |measure: &Measure| {
            if query.is_rate { measure.difference } else { Some(measure.value) }
        };
        (bucket_of(start)..=bucket_of(self.measures.back()?.second)).rev().find_map(|bucket| {
            let from = |bucket| {
                self.measures.partition_point(|measure| bucket_of(measure.second) < bucket)
            };
            aggregate(
                query.aggregation?,
                self.measures.range(from(bucket)..from(bucket + 1)).filter_map(value_of),
            )
        })
    }

    pub(crate) fn issue_token(&self, now: Time) -> Token {
        self.tokens_issued.set(self.tokens_issued.get() + 1);
        Token(now + self.settings.token_lifetime)
    }

    /// Renews an expired token. Each read does so first, so expiry alone is never a failure.
    pub(crate) fn renew_if_expired(&self, now: Time, token: &mut Token) {
        if now >= token.0 {
            *token = self.issue_token(now);
        }
    }

    pub(crate) fn tokens_issued(&self) -> u64 {
        self.tokens_issued.get()
    }
}

/// A bucket's value, or `None` if Gnocchi leaves it out: it is empty, or has one measure for `std`.
fn aggregate(
    aggregation: Aggregation,
    mut values: impl DoubleEndedIterator<Item = f64> + Clone,
) -> Option<f64> {
    let count = Some(values.clone().count() as f64).filter(|count| *count > 0.0)?;
    let mean = values.clone().sum::<f64>() / count;
    match aggregation {
        Aggregation::Mean => Some(mean),
        Aggregation::Sum => Some(values.sum()),
        Aggregation::Min => values.reduce(f64::min),
        Aggregation::Max => values.reduce(f64::max),
        Aggregation::First => values.next(),
        Aggregation::Last => values.next_back(),
        Aggregation::Count => Some(count),
        Aggregation::Std => (count > 1.0).then(|| {
            (values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / (count - 1.0))
                .sqrt()
        }),
        Aggregation::Percentile(percent) => {
            let mut sorted: Vec<f64> = values.collect();
            sorted.sort_by(f64::total_cmp);
            let rank = (count - 1.0) * f64::from(percent) / 100.0;
            let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
            Some(below + (above - below) * rank.fract())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store() -> Gnocchi {
        Gnocchi::new(Settings {
            sample_every: Span::from_seconds(10),
            token_lifetime: Span::from_seconds(60),
            coarsest: 60,
        })
    }

    #[test]
    fn each_method_aggregates_the_last_bucket() {
        let mut gnocchi = store();
        for (second, value) in [(50, 10.0), (60, 4.0), (70, 8.0), (80, 6.0)] {
            gnocchi.record(second, value);
        }
        for (aggregation, is_rate, expected) in [
            (Aggregation::Mean, false, 6.0),
            (Aggregation::Sum, false, 18.0),
            (Aggregation::Min, false, 4.0),
            (Aggregation::Max, false, 8.0),
            (Aggregation::First, false, 4.0),
            (Aggregation::Last, false, 6.0),
            (Aggregation::Count, false, 3.0),
            (Aggregation::Std, false, 2.0),
            (Aggregation::Percentile(75), false, 7.0),
            (Aggregation::Sum, true, -4.0),
        ] {
            let query = MeasuresQuery { granularity: 60, aggregation: Some(aggregation), is_rate };
            assert_eq!(gnocchi.last_bucket(query, 0), Some(expected), "{aggregation:?}");
            assert_eq!(gnocchi.last_bucket(query, 120), None);
        }
    }

    #[test]
    fn memory_stays_flat() {
        let mut gnocchi = store();
        (0..100_000).for_each(|sample| gnocchi.record(10 * sample, 1.0));
        assert_eq!(gnocchi.measures.len(), 20);
    }
}
