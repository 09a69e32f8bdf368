//! The comparison of a run with counts that were recorded in a real cluster.

use std::ops::Range;

use super::recorded::Recorded;
use crate::advice::Review;
use crate::analysis::{Decision, Entry, Record, Series};
use crate::base::{Span, Time};
use crate::diagnostic::{Error, Result, Warning, abridged, suggestion};
use crate::explain;
use crate::plan::Plan;
use crate::scenario::{Assignment, Documents};

/// The differences in count and in timing that are too small to be a divergence.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub(crate) replicas: f64,
    pub(crate) slack: Span,
}

/// A simulated series beside its recording, and how far they differ.
pub(crate) struct Overlay {
    pub(crate) record: Record,
    /// The name of the simulated series.
    pub(crate) series: String,
    pub(crate) simulated: Series,
    pub(crate) recorded: Recorded,
    /// The setting that started the run from the recording's first count, if it took one.
    pub(crate) started_by: Option<Assignment>,
    pub(crate) allowed: Tolerance,
    pub(crate) mean_error: f64,
    /// The first sample with the largest error.
    pub(crate) largest: Sample,
    pub(crate) share_equal: f64,
    /// The samples that diverge, in time order.
    pub(crate) divergences: Vec<Sample>,
}

/// The simulated and the recorded value over one stretch of time.
#[derive(Clone)]
pub(crate) struct Sample {
    pub(crate) during: Range<Time>,
    pub(crate) simulated: f64,
    pub(crate) recorded: f64,
}

impl Sample {
    pub(crate) fn error(&self) -> f64 {
        (self.simulated - self.recorded).abs()
    }

    fn length(&self) -> Span {
        self.during.end - self.during.start
    }
}

/// The series to compare if the user names none: the only workload's desired count.
pub(crate) fn default_series(plan: &Plan) -> Result<String> {
    let names: Vec<String> =
        plan.workloads.values().map(|each| format!("{}.desired", each.name)).collect();
    if let [only] = &names[..] {
        return Ok(only.clone());
    }
    let (count, example) = (names.len(), names.first().map_or("GROUP.nodes", String::as_str));
    let problem = format!("the scenario has {count} workloads, and nothing says what was recorded");
    Err(Error::new(problem, format!("name the series, like `--series {example}`")))
}

impl Overlay {
    /// Runs `plan`, which `documents` compile to with these warnings, and lays it over the recording.
    pub(crate) fn of(
        documents: &Documents,
        (plan, warnings): (Plan, Vec<Warning>),
        series: String,
        recorded: Recorded,
        allowed: Tolerance,
    ) -> Result<Self> {
        let written = Record::of(plan, warnings)?;
        let started_by = other_start(documents, &written, &series, &recorded)?;
        let record = match &started_by {
            None => Review::of_warnings(documents, written),
            Some(count) => {
                // A record is large, and the next run needs the room.
                drop(written);
                let documents = documents.with(std::slice::from_ref(count))?;
                let (plan, warnings) = documents.compile()?;
                Review::of_warnings(&documents, Record::of(plan, warnings)?)
            }
        };
        Ok(Self { started_by, ..Self::of_record(record, series, recorded, allowed)? })
    }

    /// Lays a run as it is over the recording.
    pub(crate) fn of_record(
        record: Record,
        series: String,
        recorded: Recorded,
        allowed: Tolerance,
    ) -> Result<Self> {
        let (simulated, interval) = (find_series(&record, &series)?, recorded.interval);
        let samples = match interval {
            _ if recorded.window.is_empty() => Vec::new(),
            Some(interval) => at_each_row(&simulated, &recorded, interval),
            None => at_each_change(&simulated, &recorded),
        };
        let larger = |largest: Sample, other: Sample| {
            if other.error() > largest.error() { other } else { largest }
        };
        let Some(largest) = samples.iter().cloned().reduce(larger) else {
            let Plan { warm, end, .. } = record.plan;
            let problem =
                format!("the recording has no row from {warm} to {end}, where the run is scored");
            return Err(Error::new(problem, "record a longer stretch, or shorten `warmup`"));
        };
        let total = |weight: fn(&Sample) -> f64| -> f64 {
            samples.iter().map(|sample| weight(sample) * sample.length().seconds()).sum()
        };
        Ok(Self {
            mean_error: total(Sample::error) / total(|_| 1.0),
            share_equal: total(|sample| (sample.error() == 0.0).into()) / total(|_| 1.0),
            divergences: divergences(&samples, &simulated, interval, allowed),
            record,
            series,
            simulated,
            recorded,
            started_by: None,
            allowed,
            largest,
        })
    }

    pub(crate) fn passed(&self) -> bool {
        self.divergences.is_empty()
    }

    /// The stretches in which the run diverges.
    pub(crate) fn spells(&self) -> impl Iterator<Item = Range<Time>> {
        let spells = self.divergences.chunk_by(|a, b| a.during.end >= b.during.start);
        spells.map(|spell| spell[0].during.start..spell[spell.len() - 1].during.end)
    }

    /// A sentence for each of [`Self::decisions_at`].
    pub(crate) fn decisions_in_words(&self, time: Time) -> Vec<String> {
        let sentence = |entry: &Entry| {
            let (reason, message) = explain::reason(&self.record.plan, &entry.decision);
            let again = entry
                .repeats
                .map_or(String::new(), |(_, until)| format!(" and alike until {until}"));
            let controller = explain::controller(&entry.decision);
            format!(
                "Simulated decision at {}{again} (`{controller}`, `{reason}`): {message}",
                entry.time
            )
        };
        self.decisions_at(time).into_iter().map(sentence).collect()
    }

    /// The decisions behind the simulated count at `time`: its last change, and what held it since.
    pub(crate) fn decisions_at(&self, time: Time) -> Vec<&Entry> {
        let Record { plan, decisions, .. } = &self.record;
        let owner = self.series.rsplit_once('.').map_or("", |(owner, _)| owner);
        let owns = |part: &str| part == owner || part.split('@').next() == Some(owner);
        let is_about = |entry: &&Entry| match &entry.decision {
            Decision::Count(count) => owns(&plan.layout.instances[count.instance].name),
            Decision::Scan(nodes) => owns(&plan.layout.pools[nodes.pool].name),
            Decision::Nodes(decision) => owns(&plan.layout.pools[decision.pool].name),
            Decision::Placement(placement) => {
                owner.split('@').next() == Some(&plan.rules[placement.rule].name)
            }
        };
        let earlier = decisions.iter().rev().filter(|entry| entry.time <= time).filter(is_about);
        let change = earlier.clone().find(|entry| entry.decision.is_change());
        let mut holds =
            earlier.take_while(|entry| change.is_none_or(|change| entry.time > change.time));
        // The HPA is idle at zero, and above zero KEDA's polls only find the workload active.
        let bystander = if self.simulated.value_at(time) > 0.0 { "keda" } else { "hpa" };
        let hold = holds.clone().find(|entry| explain::controller(&entry.decision) != bystander);
        let hold = hold.or_else(|| holds.next().filter(|_| change.is_none()));
        change.into_iter().chain(hold).collect()
    }
}

fn find_series(record: &Record, name: &str) -> Result<Series> {
    let all = record.series();
    all.get(name).map(|series| (*series).clone()).ok_or_else(|| {
        let problem = format!("the run has no series named `{}`", abridged(name));
        Error::new(problem, suggestion(name, all.keys().map(String::as_str)))
    })
}

/// The setting that starts the run from the recording's first count, unless the run begins with that
/// count anyway. A count that the user gave stays if it is a `--set`, or if the recording begins
/// too late to contradict it.
fn other_start(
    documents: &Documents,
    written: &Record,
    series: &str,
    recorded: &Recorded,
) -> Result<Option<Assignment>> {
    let (simulated, (time, count)) = (find_series(written, series)?, recorded.first());
    let Some(setting) = recorded.starting_count(&written.plan, series) else { return Ok(None) };
    let given = documents.locate(&setting.path)?.1.get(&documents.scenario);
    let stays = given
        .filter(|given| !given.is_null())
        .is_some_and(|given| !given.location.text.is_file() || time > Time::START + recorded.slack);
    Ok((!stays && simulated.value_at(time.max(Time::START)) != count).then_some(setting))
}

/// Compares only at the rows' own times, since samples say nothing of the time between them.
fn at_each_row(simulated: &Series, recorded: &Recorded, interval: Span) -> Vec<Sample> {
    let Recorded { rows, window, .. } = recorded;
    let sample = |&(time, recorded): &(Time, f64)| Sample {
        during: time..(time + interval).min(window.end),
        simulated: simulated.value_at(time),
        recorded,
    };
    rows.iter().filter(|(time, _)| window.contains(time)).map(sample).collect()
}

fn at_each_change(simulated: &Series, recorded: &Recorded) -> Vec<Sample> {
    let Recorded { rows, window, .. } = recorded;
    let times = rows.iter().map(|(time, _)| *time).filter(|time| window.contains(time));
    let mut edges: Vec<Time> = times.chain(simulated.changes_within(window)).collect();
    edges.extend(recorded.gaps_in_window().map(|gap| gap.start).chain([window.start, window.end]));
    edges.sort();
    edges.dedup();
    let sample = |edges: &[Time]| Sample {
        during: edges[0]..edges[1],
        simulated: simulated.value_at(edges[0]),
        recorded: rows[rows.partition_point(|(time, _)| *time <= edges[0]) - 1].1,
    };
    edges.windows(2).filter(|edges| !recorded.is_in_gap(edges[0])).map(sample).collect()
}

/// The samples that diverge. A sampled row diverges if the run is never within tolerance of it
/// during the slack. A log of changes diverges where it is out of tolerance for longer than that.
fn divergences(
    samples: &[Sample],
    simulated: &Series,
    interval: Option<Span>,
    allowed: Tolerance,
) -> Vec<Sample> {
    let Tolerance { replicas: tolerance, slack } = allowed;
    let is_off = |sample: &Sample| sample.error() > tolerance;
    if interval.is_some() {
        let is_met_nearby = |sample: &Sample| {
            let time = sample.during.start;
            let nearby = time.earlier_by(slack)..time + slack + Span::MILLISECOND;
            let mut instants = simulated.changes_within(&nearby).chain([nearby.start]);
            instants.any(|at| (simulated.value_at(at) - sample.recorded).abs() <= tolerance)
        };
        let diverging = samples.iter().filter(|sample| is_off(sample) && !is_met_nearby(sample));
        return diverging.cloned().collect();
    }
    let spells = samples
        .chunk_by(|a, b| is_off(a) == is_off(b) && a.during.end == b.during.start)
        .filter(|spell| is_off(&spell[0]));
    let lasting =
        spells.filter(|spell| spell[spell.len() - 1].during.end - spell[0].during.start > slack);
    lasting.flatten().cloned().collect()
}
