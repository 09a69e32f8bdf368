//! The work that came to a workload, which is what a scenario replays.

use super::feed::Feed;
use super::history::{Observed, Samples, Trace, usage_metric};
use super::query::{Query, Shape};
use super::queue::Queue;
use crate::diagnostic::{Error, Result, abridged};
use crate::manifest::promql;
use crate::plan::Resource;
use crate::telemetry::prometheus::Selector;

/// The queries that the user gives in place of what would be found.
#[derive(Default)]
pub(crate) struct Hints {
    pub(crate) traffic: Option<String>,
    pub(crate) completed: Option<String>,
    pub(crate) depth: Option<String>,
    pub(crate) latency: Option<String>,
}

impl Hints {
    /// The buckets of the histogram that `latency` names.
    pub(super) fn histogram(&self) -> Option<Selector> {
        Some(Query::read(self.latency.as_ref()?).first?.of_histogram("_bucket"))
    }

    pub(super) fn are_given(&self) -> bool {
        [&self.traffic, &self.completed, &self.depth, &self.latency].iter().any(|it| it.is_some())
    }
}

pub(super) struct Load {
    pub(super) trace: Trace,
    pub(super) kind: Kind,
    /// Where it is from, as the end of a sentence.
    pub(super) origin: String,
    /// The work that the pods completed, if that was recorded.
    pub(super) served: Option<Samples>,
    pub(super) queue: Option<Queue>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    /// Requests or messages a second.
    Work,
    /// The cores that the pods used, or one container of each.
    Cpu(Option<String>),
    /// The values of the feed with this index, for want of anything better.
    Metric(usize),
}

/// The load, or why there is none. The outer error is a failure of the server.
type Found = Result<Result<Load>>;

impl Load {
    /// Takes the best that was recorded. A workload that only cron or memory scales needs none.
    pub(super) fn find(
        observed: &Observed,
        feeds: &[Feed],
        hints: &Hints,
    ) -> Result<Result<Option<Self>>> {
        let is_said_to_queue = hints.completed.is_some() || hints.depth.is_some();
        let depth = feeds.iter().position(Feed::is_depth);
        let plain = feeds.iter().position(|it| matches!(it.shape(), Shape::Gauge | Shape::Other));
        let given_depth = hints.depth.as_deref().map(Query::read);
        let queue = match depth.or(plain.filter(|_| is_said_to_queue)) {
            Some(index) => {
                Some(Queue::fetch(observed, (index, &feeds[index]), given_depth.as_ref())?)
            }
            None if is_said_to_queue => {
                let problem =
                    "`--completed` and `--depth` are for a queue, and no trigger reads one";
                return Ok(Err(Error::new(problem, "name the load with `--traffic`")));
            }
            None => None,
        };
        let found = match (&hints.traffic, &queue) {
            (Some(text), _) => Self::given(observed, "--traffic", text)?,
            (None, Some(queue)) => Self::of_queue(observed, queue, feeds, hints)?,
            (None, None) if feeds.is_empty() && cpu_metric(observed).is_none() => {
                return Ok(Ok(None));
            }
            (None, None) => Self::of_metrics(observed, feeds, hints)?,
        };
        Ok(found.map(|load| {
            let served = load.served.or_else(|| queue.as_ref()?.served(&load.trace));
            Some(Self { served, queue, ..load })
        }))
    }

    /// The work that its queue held at the start.
    pub(super) fn waiting_at_first(&self) -> f64 {
        let depth = self.queue.as_ref().and_then(|queue| queue.depth.as_ref()?.0.recorded.at(0));
        depth.unwrap_or(0.0).max(0.0)
    }

    fn new(trace: Trace, kind: Kind, origin: String) -> Self {
        let served = trace.is_of_pods.then(|| trace.recorded.clone());
        Self { trace, kind, origin, served, queue: None }
    }

    fn of_counters(
        observed: &Observed,
        counters: &[Selector],
        multiplier: f64,
    ) -> Result<Option<Self>> {
        let trace = Trace::of_counters(observed, counters)?;
        Ok(trace.map(|trace| Self::of_rate(trace.scaled(multiplier))))
    }

    fn of_rate(trace: Trace) -> Self {
        let origin = trace.origin();
        Self::new(trace, Kind::Work, origin)
    }

    /// The work a second that a flag's query stands for.
    fn given(observed: &Observed, flag: &str, text: &str) -> Found {
        let Query { shape, first, .. } = Query::read(text);
        let parsed = promql::Query::parse(text);
        let levels =
            Vec::from_iter(parsed.iter().flat_map(promql::Query::levels).filter_map(Selector::of));
        let is_counter =
            |it: &&Selector| ["_total", "_count"].iter().any(|end| it.name().ends_with(end));
        let written = format!("`{flag} {}`", abridged(text));
        let load = match (shape, levels.iter().find(is_counter)) {
            (Shape::Rate(rate), _) => Self::of_counters(observed, &rate.counters, rate.multiplier)?,
            (Shape::Gauge, Some(_)) if levels.len() == 1 => {
                Self::of_counters(observed, &levels, 1.0)?
            }
            (_, Some(counter)) => {
                let name = abridged(counter.name());
                let problem = format!(
                    "{written} reads the counter `{name}` outside any rate, so it is no work a second"
                );
                let fix =
                    format!("put `rate(…)` around each counter, as in `sum(rate({name}[1m]))`");
                return Ok(Err(Error::new(problem, fix)));
            }
            (shape, None) => {
                let trace = Trace::of_query(observed, text, first.as_ref())?;
                // Arithmetic shows that the user means the values, which a ramp of load may well give.
                let may_be_counter = shape == Shape::Gauge || parsed.is_none();
                if may_be_counter && trace.as_ref().is_some_and(|it| counts_up(&it.recorded)) {
                    let problem = format!("{written} keeps rising, as a counter does");
                    let fix = "put `rate(…)` around it, as in `sum(rate(NAME[1m]))`; if it is work a second already, write `1 * (…)`";
                    return Ok(Err(Error::new(problem, fix)));
                }
                let origin = format!(
                    "the values of `{flag}`, taken as work a second, with any window of theirs left in"
                );
                trace.map(|trace| Self::new(trace, Kind::Work, origin))
            }
        };
        let lacking = || {
            let problem = format!("{written} gives no values for this time");
            Error::new(problem, "check the query in Prometheus, and `--from` and `--to`")
        };
        Ok(load.ok_or_else(lacking).and_then(|load| load.without_negatives(flag)))
    }

    fn without_negatives(self, what: &str) -> Result<Self> {
        if self.trace.values.iter().any(|value| *value < 0.0) {
            let fix = "give `--traffic` a counter, or a rate of the work that comes";
            return Err(Error::new(
                format!("`{what}` goes below 0, so it is no amount of work"),
                fix,
            ));
        }
        Ok(self)
    }

    fn of_queue(observed: &Observed, queue: &Queue, feeds: &[Feed], hints: &Hints) -> Found {
        let label = feeds[queue.feed].metric.label();
        if let Some(text) = &hints.completed {
            return Ok(Self::given(observed, "--completed", text)?.and_then(|completed| {
                let (trace, (_, depth)) = queue
                    .arrivals(&completed.trace)
                    .zip(queue.depth.as_ref())
                    .ok_or_else(|| {
                        let problem =
                            format!("Prometheus has no depth of the queue that `{label}` reads");
                        Error::new(problem, "name it with `--depth PROMQL`")
                    })?;
                let origin =
                    format!("rebuilt from `--completed` and the growth of the depth in {depth}");
                Ok(Self {
                    served: Some(completed.trace.recorded),
                    ..Self::new(trace, Kind::Work, origin)
                })
            }));
        }
        if let Some(counter) = &queue.published
            && let Some(trace) = Trace::of_scraped(observed, counter.clone(), false)?
        {
            return Ok(Ok(Self::of_rate(trace)));
        }
        let problem = format!(
            "`{label}` reads the depth of a queue, which the settings of that time made, so it can't be replayed as load"
        );
        let fix = "name a counter of what was put in with `--traffic PROMQL`, or one of what the workers completed with `--completed PROMQL`";
        Ok(Err(Error::new(problem, fix).at(&feeds[queue.feed].metric.location)))
    }

    fn of_metrics(observed: &Observed, feeds: &[Feed], hints: &Hints) -> Found {
        let rates = feeds.iter().filter_map(|it| {
            if let Shape::Rate(rate) = it.shape() { Some(rate.counters.clone()) } else { None }
        });
        let histograms = feeds.iter().filter_map(Feed::histogram).chain(hints.histogram());
        let mut sought = Vec::new();
        for counters in rates.chain(histograms.map(|it| vec![it.of_histogram("_count")])) {
            if let Some(load) = Self::of_counters(observed, &counters, 1.0)? {
                return Ok(Ok(load));
            }
            sought.extend(counters.iter().map(|it| format!("`{}`", abridged(&it.to_string()))));
        }
        if let Some(container) = cpu_metric(observed) {
            let metric = usage_metric(Resource::Cpu);
            if let Some(trace) = observed.usage(Resource::Cpu, container)? {
                let origin = format!("the cores that the pods used, from `{metric}`");
                return Ok(Ok(Self::new(trace, Kind::Cpu(container.map(str::to_owned)), origin)));
            }
            sought.push(format!("`{metric}` of its pods"));
        }
        // Without its counters, a rate's query gives only its default.
        let is_a_total =
            |feed: &Feed| feed.per_pod().is_some() && !matches!(feed.shape(), Shape::Rate(_));
        for (index, feed) in feeds.iter().enumerate().filter(|(_, feed)| is_a_total(feed)) {
            if let Some((trace, recorder)) = feed.readings(observed)? {
                let load =
                    Self::new(trace, Kind::Metric(index), format!("the values of {recorder}"));
                return Ok(load.without_negatives(feed.metric.label()));
            }
        }
        let problem = match &sought[..] {
            [] => "none of its metrics was recorded as an amount of work".to_owned(),
            sought => format!("Prometheus has no {} for this time", sought.join(" and no ")),
        };
        let fix = "name the work that comes with `--traffic PROMQL`, or check `--from`, `--to` and `--namespace`";
        Ok(Err(Error::new(problem, fix).at(&observed.target.objects[0].node.location)))
    }
}

/// Whether samples rise again and again, and fall no more often than restarts would explain.
fn counts_up(samples: &Samples) -> bool {
    const FEWEST_RISES: usize = 4;
    const RISES_FOR_A_FALL: usize = 20;
    let steps = || samples.values().zip(samples.values().skip(1));
    let rises = steps().filter(|(before, after)| after > before).count();
    let falls = steps().filter(|(before, after)| after < before).count();
    rises >= FEWEST_RISES.max(RISES_FOR_A_FALL * falls)
}

/// The container whose CPU is a metric, or `Some(None)` if that of whole pods is.
fn cpu_metric<'a>(observed: &Observed<'a>) -> Option<Option<&'a str>> {
    observed.target.scaled.usage_targets(Resource::Cpu).into_keys().next()
}
