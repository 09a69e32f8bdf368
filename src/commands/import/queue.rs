//! The arrivals of a queue. Its depth was made by the settings of that time, so replaying the depth
//! would give other settings a backlog that they would never have had.

use super::feed::Feed;
use super::history::samples::{ROWS_A_MINUTE, STEP, rows_in};
use super::history::{Archive, Observed, Samples, Scraped, Trace};
use super::query::Query;
use crate::diagnostic::{Error, Result};
use crate::telemetry::prometheus::Selector;

/// What a broker's usual exporter gives of a queue.
struct Exporter {
    triggers: &'static [&'static str],
    /// Each key of the trigger's `metadata`, and the label that has its value. The first names the queue.
    labels: &'static [(&'static str, &'static str)],
    depth: &'static str,
    /// The counter of what was put in.
    arrivals: Option<&'static str>,
}

const KAFKA_OFFSETS: &str = "kafka_topic_partition_current_offset";
const EXPORTERS: [Exporter; 3] = [
    Exporter {
        triggers: &["kafka", "apache-kafka"],
        labels: &[("topic", "topic"), ("consumerGroup", "consumergroup")],
        depth: "kafka_consumergroup_lag",
        arrivals: Some(KAFKA_OFFSETS),
    },
    Exporter {
        triggers: &["rabbitmq"],
        labels: &[("queueName", "queue"), ("vhostName", "vhost")],
        depth: "rabbitmq_queue_messages",
        arrivals: Some("rabbitmq_queue_messages_published_total"),
    },
    Exporter {
        triggers: &["redis", "redis-cluster", "redis-sentinel"],
        labels: &[("listName", "key")],
        depth: "redis_key_size",
        arrivals: None,
    },
];

/// The rows by which completions can be late: a scrape, and the work in hand.
const LATE_ROWS: f64 = 2.0;

/// What was recorded of the queue that a trigger reads.
pub(super) struct Queue {
    /// The index of that trigger among the feeds.
    pub(super) feed: usize,
    /// Its depth, with the name of what recorded it.
    pub(super) depth: Option<(Trace, String)>,
    /// The broker's counter of what was put in.
    pub(super) published: Option<Scraped>,
    pub(super) partitions: Option<u32>,
}

impl Queue {
    /// Reads what was recorded of a feed's queue. `given` is the user's query for the depth.
    pub(super) fn fetch(
        observed: &Observed,
        (index, feed): (usize, &Feed),
        given: Option<&Query>,
    ) -> Result<Self> {
        let archive = observed.archive;
        let exported = EXPORTERS
            .iter()
            .find_map(|exporter| Some((exporter, exporter.depth_of(observed, feed)?)));
        let exported = match exported {
            Some((exporter, depth))
                if feed.query.is_none() && exporter.is_ambiguous(archive, &depth)? =>
            {
                None
            }
            exported => exported,
        };
        let counter = exported.as_ref().and_then(|(exporter, depth)| {
            let of_the_queue = depth.clone().keeping(|label| label != "consumergroup");
            Some(of_the_queue.renamed(exporter.arrivals?))
                .filter(|it| it.has_matcher(exporter.labels[0].1))
        });
        let is_kafka = counter.as_ref().is_some_and(|it| it.name() == KAFKA_OFFSETS);
        let distinct =
            |series| Scraped { distinct_by: is_kafka.then_some("topic, partition"), ..series };
        let published = archive.find(counter)?.map(distinct);
        let partitions = match published.as_ref().filter(|_| is_kafka) {
            Some(offsets) => archive.count(offsets)?.and_then(|it| it.values().last()),
            None => None,
        };
        // An exporter's gauge is better than KEDA's record, which is older and may be capped.
        let gauge =
            archive.find(exported.filter(|_| feed.query.is_none()).map(|(_, depth)| depth))?;
        let of_query = |query: &Query, recorder: &str| -> Result<_> {
            let trace = Trace::of_query(observed, query.instantaneous(), query.first.as_ref())?;
            Ok(trace.map(|it| (it, recorder.to_owned())))
        };
        let depth = match (given, gauge.map(distinct)) {
            (Some(query), _) => of_query(query, "`--depth`")?,
            (None, Some(gauge)) => archive.total(&gauge)?.map(|it| {
                (
                    Trace { every: Some(gauge.every), ..Trace::of_samples(it) },
                    format!("`{}`", gauge.selector.name()),
                )
            }),
            (None, None) => match feed
                .query
                .as_ref()
                .map(|it| of_query(it, "the trigger's query"))
                .transpose()?
                .flatten()
            {
                None => feed.readings(observed)?,
                found => found,
            },
        };
        Ok(Self {
            feed: index,
            depth,
            published,
            partitions: partitions.map(|it| it as u32).filter(|it| *it > 0),
        })
    }

    /// The arrivals that, with this much completed, give the recorded depth.
    pub(super) fn arrivals(&self, completed: &Trace) -> Option<Trace> {
        let growth = self.growth()?;
        let values = rebuilt(&completed.values, &growth);
        let depth = &self.depth.as_ref()?.0.recorded;
        let is_recorded = |row| completed.recorded.at(row).and(depth.at(row)).is_some();
        let recorded = Samples::from_fn(values.len(), |row| is_recorded(row).then(|| values[row]));
        Some(Trace { values, ..Trace::of_samples(recorded) })
    }

    /// The work that left the queue each second, given these arrivals.
    pub(super) fn served(&self, arrivals: &Trace) -> Option<Samples> {
        let (growth, depth) = (self.growth()?, &self.depth.as_ref()?.0.recorded);
        let served = |row| {
            depth
                .at(row)
                .and(depth.at(row + 1))
                .and(arrivals.recorded.at(row))
                .map(|it| it - growth[row])
        };
        Some(Samples::from_fn(growth.len(), served))
    }

    /// The rise of the depth each second, from each scrape to the next.
    fn growth(&self) -> Option<Vec<f64>> {
        let Trace { values, every, .. } = &self.depth.as_ref()?.0;
        let (rows, last) = (rows_in(every.unwrap_or(STEP)), values.len() - 1);
        let growth = |row: usize| {
            (values[last.min(row + rows)] - values[row]) / STEP.times(rows as i64).seconds()
        };
        Some((0..=last).map(growth).collect())
    }
}

impl Exporter {
    /// The selector of the queue's depth, if the trigger reads this broker or queries this exporter.
    fn depth_of(&self, observed: &Observed, feed: &Feed) -> Option<Selector> {
        if let Some(query) = &feed.query {
            return query.first.clone().filter(|first| first.name().starts_with(self.depth));
        }
        let any = self
            .triggers
            .contains(&feed.metric.kind.as_str())
            .then(|| observed.target.scope.metric(self.depth));
        let given = self.labels.iter().filter_map(|(key, label)| Some((label, feed.setting(key)?)));
        Some(given.fold(any?, |it, (label, value)| it.with(label, value)))
            .filter(|it| it.has_matcher(self.labels[0].1))
    }

    /// Whether a selector leaves open a label that tells queues apart, of which it meets several values.
    fn is_ambiguous(&self, archive: &Archive, depth: &Selector) -> Result<bool> {
        let Some((key, label)) = self.labels.iter().find(|(_, label)| !depth.has_matcher(label))
        else {
            return Ok(false);
        };
        let query = format!("count by ({label}) ({})", archive.ever_seen(depth));
        let is_ambiguous = archive.instant(&query, archive.end())?.len() > 1;
        if is_ambiguous {
            let problem = format!(
                "`{depth}` has several values of `{label}`, and the trigger has no `{key}`"
            );
            archive.refuse(Error::new(
                problem,
                "name the queue's series with `--traffic` and `--depth`",
            ));
        }
        Ok(is_ambiguous)
    }
}

/// The arrivals, as the sum of the completions and the growth. A completion shows later than the
/// fall in depth that goes with it, so the sum can dip below 0, and the next rows then make up for
/// that. The debt is capped at what can be late, since a departing pod's last completions never
/// show.
fn rebuilt(completed: &[f64], growth: &[f64]) -> Vec<f64> {
    let mut owed = 0.0;
    let arrivals = |row: usize| {
        let near =
            &completed[row.saturating_sub(ROWS_A_MINUTE)..completed.len().min(row + ROWS_A_MINUTE)];
        let net = completed[row] + growth[row] - owed;
        owed = (-net).clamp(0.0, LATE_ROWS * near.iter().copied().fold(0.0, f64::max));
        net.max(0.0)
    };
    (0..completed.len()).map(arrivals).collect()
}

#[cfg(test)]
mod tests {
    use super::rebuilt;

    #[test]
    fn late_completions_are_no_arrivals() {
        assert_eq!(rebuilt(&[0.0, 2.0, 5.0, 3.0], &[10.0, -5.0, -5.0, 0.0]), [10.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn completions_that_never_show_do_not_swallow_later_arrivals() {
        let (mut completed, mut growth) = ([0.0; 10], [0.0; 10]);
        (completed[1], growth[0], growth[1], growth[9]) = (4.0, 10.0, -10.0, 5.0);
        assert_eq!(rebuilt(&completed, &growth)[9], 5.0);
    }
}
