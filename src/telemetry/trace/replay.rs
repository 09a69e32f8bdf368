//! Turns rows into a signal, with a sentence for each assumption made on the way.

use jiff::Timestamp;

use super::numbers;
use super::options::{Gaps, Options, Skip};
use super::rows::{Row, Rows};
use crate::base::{Span, Time};
use crate::diagnostic::{Error, Result, abridged, counted, rounded};
use crate::model::signal::{Signal, Steps};

const SECOND: Span = Span::from_seconds(1);

/// A recorded series as a signal, which is cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    pub(crate) signal: Signal,
    /// The wall clock at t=0, if the file has dates.
    pub(crate) start: Option<Timestamp>,
    /// The time at which the last row runs out.
    pub(crate) end: Time,
    /// How long a value usually holds.
    pub(crate) step: Span,
    pub(crate) assumptions: Vec<String>,
}

/// The signal from the first row on.
struct Replay {
    /// The points, at least one, in strictly rising time order.
    points: Vec<(Time, f64)>,
    end: Time,
    step: Span,
    notes: Vec<String>,
}

impl Trace {
    pub(super) fn of(rows: &Rows, options: &Options) -> Result<Self> {
        let replay = if options.counts_requests() {
            count_requests(rows, options)?
        } else {
            hold_samples(rows, options)?
        };
        let skipped = skipped(rows, options, replay.end)?;
        let start = rows.has_dates.then(|| skipped.on_wall_clock(rows.all[0].time));
        let mut assumptions = vec![extent(rows, replay.end)];
        if skipped > Time::START {
            let clock = start.map_or(String::new(), |start| format!(", at {start}"));
            assumptions.push(format!("The run starts {skipped} into it{clock}."));
        }
        assumptions.extend(rows.column.notes.iter().cloned().chain(replay.notes));
        let first = replay.points.partition_point(|(time, _)| *time <= skipped).saturating_sub(1);
        let shift = |time: Time| Time::after(time.max(skipped) - skipped);
        let points = replay.points[first..].iter().map(|&(time, value)| (shift(time), value));
        let signal = Signal::Steps(Steps::new(points.collect()));
        Ok(Self { signal, start, end: shift(replay.end), step: replay.step, assumptions })
    }
}

fn extent(rows: &Rows, end: Time) -> String {
    let count = counted(rows.all.len() as u64, "row");
    let from = if rows.has_dates { format!(" from {}", rows.all[0].time) } else { String::new() };
    format!("The trace has {count}, for {end}{from}.")
}

fn skipped(rows: &Rows, options: &Options, end: Time) -> Result<Time> {
    let offset = match options.from {
        None => return Ok(Time::START),
        Some(Skip::By(span)) => Some(Time::after(span)),
        Some(Skip::To(date)) => {
            let instant = date.in_zone(&options.time_zone()?).filter(|_| rows.has_dates);
            instant.map(|instant| rows.offset(instant))
        }
    };
    offset.filter(|offset| (Time::START..end).contains(offset)).ok_or_else(|| {
        let problem = format!("`from` lies outside the trace. {}", extent(rows, end));
        Error::new(problem.trim_end_matches('.'), "give a time within it")
    })
}

fn count_requests(rows: &Rows, options: &Options) -> Result<Replay> {
    let bucket = options.bucket.unwrap_or(SECOND);
    let index = |row: &Row| rows.offset(row.time).millis() / bucket.millis();
    let weight = |row: &Row| {
        row.value.ok_or_else(|| {
            rows.refuse(row, "this request has no weight", "fill it in, or remove the row")
        })
    };
    let (mut points, mut end) = (Vec::new(), Time::START);
    for requests in rows.all.chunk_by(|a, b| index(a) == index(b)) {
        let start = Time::after(Span::from_millis(index(&requests[0]) * bucket.millis()));
        let total: f64 = requests.iter().map(weight).sum::<Result<_>>()?;
        end = start + bucket;
        points.pop_if(|(time, _)| *time == start);
        points.extend([(start, total / bucket.seconds()), (end, 0.0)]);
    }
    let what =
        if options.column.is_some() { "their values are summed" } else { "they are counted" };
    let note =
        format!("Each row is one request, and {what} for each {bucket} to give a rate a second.");
    Ok(Replay { points, end, step: bucket, notes: vec![note] })
}

fn hold_samples(rows: &Rows, options: &Options) -> Result<Replay> {
    let samples = rows.samples()?;
    let times: Vec<Time> = samples.iter().map(|row| rows.offset(row.time)).collect();
    let mut intervals: Vec<Span> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    intervals.sort();
    let interval = rows.column.hints.step.or_else(|| interval_of(&intervals));
    if rows.column.hints.may_be_requests && options.rows.is_none() {
        refuse_likely_requests(rows, samples.len(), interval)?;
    }
    let step = interval.or(options.per);
    let (per, meaning) = meaning_of_values(rows, options, step)?;
    let last_lasts = step.or(intervals.get(intervals.len() / 2).copied()).unwrap_or(Span::ZERO);
    let end = times[times.len() - 1] + last_lasts;

    let (mut points, mut missing) = (Vec::new(), 0);
    for (index, (row, &time)) in samples.iter().zip(&times).enumerate() {
        let next = times.get(index + 1).copied().unwrap_or(end);
        // A row that is less than half a step late is only jitter.
        let absent = step.map_or(0, |step| {
            (((next - time).millis() + step.millis() / 2 - 1) / step.millis() - 1).max(0)
        });
        let gaps = absent.unsigned_abs() + u64::from(row.value.is_none());
        if gaps > 0 && options.gaps == Gaps::Refuse {
            let relation = if row.value.is_none() { "at" } else { "after" };
            let problem = format!("there is a gap {relation} `{}`", rows.spelling(row));
            return Err(rows.refuse(
                row,
                problem,
                "fill it, or write `gaps: hold` or `gaps: zero`",
            ));
        }
        missing += gaps;
        let zero = (options.gaps == Gaps::Zero).then_some(0.0);
        points.extend(row.value.or(zero).map(|value| (time, value / per.seconds())));
        if absent > 0 {
            points.extend(zero.map(|zero| (time + last_lasts, zero)));
        }
    }
    if options.gaps == Gaps::Zero && last_lasts > Span::ZERO {
        points.push((end, 0.0));
    }
    let notes = vec![meaning, gaps_note(step, missing, options.gaps)];
    Ok(Replay { points, end, step: last_lasts, notes })
}

/// The shortest interval that a quarter of the sorted `intervals` keep, give or take a tenth.
fn interval_of(intervals: &[Span]) -> Option<Span> {
    let quarter = intervals.len().div_ceil(4).max(1);
    let is_alike = |shortest: Span, other: Span| other <= shortest.scaled(1.2);
    let first = intervals.windows(quarter).position(|run| is_alike(run[0], run[quarter - 1]))?;
    let alike = intervals[first..].partition_point(|other| is_alike(intervals[first], *other));
    Some(intervals[first + alike / 2])
}

/// Refuses what looks like a log of requests, whose sizes would otherwise be taken for the load.
fn refuse_likely_requests(rows: &Rows, instants: usize, interval: Option<Span>) -> Result<()> {
    let sign = match interval {
        _ if instants * 4 <= rows.all.len() * 3 => "many rows share a time",
        None if instants > 1 => "the rows are unevenly spaced",
        Some(interval) if interval < SECOND.scaled(0.8) => "the rows are less than a second apart",
        _ => return Ok(()),
    };
    let fix =
        "add `rows: requests` to count them, or `rows: samples` if each value holds until the next";
    Err(rows.refuse(&rows.all[0], format!("{sign}, so they may be single requests"), fix))
}

/// The time that a value counts over, and the sentence that says so.
fn meaning_of_values(rows: &Rows, options: &Options, step: Option<Span>) -> Result<(Span, String)> {
    let unit = abridged(&rows.unit);
    let divided =
        |per: Span| format!("divided by {} to give a rate a second", rounded(per.seconds()));
    Ok(match (options.per, numbers::period_of(&rows.unit)) {
        (Some(per), Some(own)) if per != own => {
            let problem = format!("`per` is {per}, but the values are in `{unit}`");
            return Err(rows.refuse(&rows.all[0], problem, "remove `per`"));
        }
        (_, Some(SECOND)) => (SECOND, format!("Values are rates a second, in `{unit}`.")),
        (_, Some(own)) => (own, format!("Values are in `{unit}`, {}.", divided(own))),
        (Some(per), None) => (per, format!("Values are counts for {per}, {}.", divided(per))),
        (None, None) if !unit.is_empty() => {
            (SECOND, format!("Values are taken as they are, in `{unit}`."))
        }
        (None, None) => {
            let advice = match step {
                None | Some(SECOND) => String::new(),
                Some(step) => format!("; if they are counts, add `per: {step}`"),
            };
            (SECOND, format!("Values are taken as rates a second or levels{advice}."))
        }
    })
}

fn gaps_note(step: Option<Span>, missing: u64, gaps: Gaps) -> String {
    let spacing = step.map_or("Each value holds until the next".to_owned(), |step| {
        format!("Rows are {step} apart")
    });
    let filling = if gaps == Gaps::Zero { "0" } else { "the value before" };
    match missing {
        0 => format!("{spacing}, with no gaps."),
        _ => format!("{spacing}, with {} filled by {filling}.", counted(missing, "missing value")),
    }
}
