//! A column of times: dates, Unix times or elapsed times.

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use strum::{IntoStaticStr, VariantArray};

use super::column::Column;
use super::dates::{self, Date, is_calendar_date, readings, starts_with_year};
use super::options::Options;
use super::units::{seconds_in, words};
use super::{Doubt, REQUESTS_FIX, numbers};
use crate::base::{Named, Span};
use crate::diagnostic::{Error, Result, abridged};
use crate::document::dates::contradicts_its_zone;
use crate::document::is_plausible;

/// The least Unix time, which is in 1973. Smaller numbers are elapsed times.
const SMALLEST_UNIX_TIME: f64 = 1e8;
/// The years 1970 to 2100 as spreadsheets count them, in days from 1899-12-30.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 25_569.0..73_051.0;

/// The `timeFormat` option, which settles a column that could be read in two ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum TimeFormat {
    DayFirst,
    MonthFirst,
    Nanoseconds,
    Microseconds,
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Spreadsheet,
}

impl TimeFormat {
    fn of_heading(heading: &str) -> Option<Self> {
        let seconds = words(heading).iter().find_map(|word| seconds_in(word))?;
        Self::VARIANTS.iter().copied().find(|format| format.unit_in_seconds() == Some(seconds))
    }

    fn unit_in_seconds(self) -> Option<f64> {
        match self {
            Self::Nanoseconds => Some(1e-9),
            Self::Microseconds => Some(1e-6),
            Self::Milliseconds => Some(1e-3),
            Self::Seconds => Some(1.0),
            Self::Minutes => Some(60.0),
            Self::Hours => Some(3_600.0),
            Self::DayFirst | Self::MonthFirst | Self::Spreadsheet => None,
        }
    }
}

pub(super) struct Times {
    /// The time of each row. Elapsed times count from the Unix epoch.
    pub(super) instants: Vec<Timestamp>,
    pub(super) has_dates: bool,
    /// The zone of the times that state none.
    pub(super) zone: TimeZone,
    /// Sentences on how they were read.
    pub(super) notes: Vec<String>,
    pub(super) doubt: Option<Doubt>,
}

pub(super) fn is_heading(cell: &str) -> bool {
    const WHOLE: [&str; 10] =
        ["t", "ts", "at", "when", "second", "seconds", "minute", "minutes", "hour", "hours"];
    let cell = cell.to_lowercase();
    let first = cell.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
    ["time", "date", "epoch", "elapsed"].iter().any(|part| cell.contains(part))
        || first.is_some_and(|word| WHOLE.contains(&word))
}

/// Whether it is a calendar date, or a number that is large enough for a Unix time.
pub(super) fn is_date(cell: &str) -> bool {
    is_calendar_date(cell) || number(cell).is_some_and(|number| number >= SMALLEST_UNIX_TIME)
}

pub(super) fn is_time(cell: &str) -> bool {
    is_calendar_date(cell) || number(cell).is_some()
}

/// Reads the times of a column, which must have a row.
pub(super) fn read(column: &Column, options: &Options) -> Result<Times> {
    if !is_calendar_date(&column.times[0]) && number(&column.times[0]).is_some() {
        return read_numbers(column, options);
    }
    refuse_wrong_offsets(column)?;
    let mut notes = Vec::new();
    let order = match options.time_format {
        Some(TimeFormat::DayFirst | TimeFormat::MonthFirst) => options.time_format,
        _ => find_order(column)?,
    };
    if let Some(order) = order {
        notes.push(format!("Dates are read {}.", order.name()));
    }
    let reading = usize::from(order == Some(TimeFormat::MonthFirst));
    let dates = each_cell(column, |cell| readings(cell)[reading])?;
    in_time_zone(&dates, column, options, notes)
}

fn refuse_wrong_offsets(column: &Column) -> Result<()> {
    let is_wrong = |cell: &str| cell.contains(['[', '/']) && contradicts_its_zone(cell);
    column.times.iter().position(is_wrong).map_or(Ok(()), |row| {
        let problem =
            format!("the zone of `{}` has another offset then", abridged(&column.times[row]));
        Err(column.refuse(row, problem, "keep only the offset or the zone, whichever is right"))
    })
}

fn each_cell<T>(column: &Column, read: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let cells = column.times.iter().enumerate();
    cells.map(|(row, cell)| read(cell).ok_or_else(|| no_time(column, row))).collect()
}

fn no_time(column: &Column, row: usize) -> Error {
    let problem = match &column.times[row] {
        "" => "this row has no time".to_owned(),
        cell => format!("`{}` is not a time from 1970 on, spelt like the others", abridged(cell)),
    };
    let fix = "write it like `2026-01-05 08:00:00`; if the row is a total or a remark, remove it, or pick the others with `where`";
    column.refuse(row, problem, fix)
}

/// Finds whether the day or the month comes first, from the first date with only one reading.
fn find_order(column: &Column) -> Result<Option<TimeFormat>> {
    let mut doubtful = None;
    for (row, cell) in column.times.iter().enumerate().filter(|(_, cell)| !starts_with_year(cell)) {
        match readings(cell) {
            [Some(_), None] => return Ok(Some(TimeFormat::DayFirst)),
            [None, Some(_)] => return Ok(Some(TimeFormat::MonthFirst)),
            [one, other] if one != other => doubtful = doubtful.or(Some(row)),
            _ => {}
        }
    }
    doubtful.map_or(Ok(None), |row| {
        let problem =
            format!("`{}` could have the day or the month first", abridged(&column.times[row]));
        Err(column.refuse(row, problem, "add `timeFormat: day-first` or `timeFormat: month-first`"))
    })
}

fn read_numbers(column: &Column, options: &Options) -> Result<Times> {
    let mark = numbers::find_mark(column, &column.times, options.decimal)?.unwrap_or_default();
    let number = |cell: &str| {
        numbers::parse(cell, mark).or_else(|| number(cell)).filter(|number| number.is_finite())
    };
    let numbers = each_cell(column, number)?;
    refuse_rounded(column)?;
    let stated = options
        .time_format
        .filter(|format| !matches!(format, TimeFormat::DayFirst | TimeFormat::MonthFirst));
    // A query that groups by `minute` still gives Unix seconds, and a cell like `10m` has its own unit.
    let heeds_heading = || numbers[0] < SMALLEST_UNIX_TIME && !column.times.iter().any(has_unit);
    let headed = TimeFormat::of_heading(&column.hints.time_heading).filter(|_| heeds_heading());
    let format = stated.or(headed);
    if format.is_none() && numbers.iter().all(|number| SPREADSHEET_DAYS.contains(number)) {
        let first = abridged(&column.times[0]);
        let problem = format!("`{first}` could be a spreadsheet's date, or seconds");
        let fix = "add `timeFormat: spreadsheet` or `timeFormat: seconds`";
        return Err(column.refuse(0, problem, fix));
    }
    if format.is_none()
        && words(&column.hints.time_heading).contains(&"days".into())
        && heeds_heading()
    {
        let problem = "the heading says that the times are days, and they would be read as seconds";
        return Err(column.refuse(
            0,
            problem,
            "write them like `2d`, or add `timeFormat: seconds`",
        ));
    }
    if format == Some(TimeFormat::Spreadsheet) {
        let dates = each_cell(column, |cell| spreadsheet_date(number(cell)?, options))?;
        return in_time_zone(&dates, column, options, Vec::new());
    }
    // Each of seconds, milli-, micro- and nanoseconds covers 1973 to 5138 with numbers of its own.
    let by_size =
        [1e-9, 1e-6, 1e-3].into_iter().find(|unit| numbers[0] * unit >= SMALLEST_UNIX_TIME);
    let unit = format.and_then(TimeFormat::unit_in_seconds).or(by_size).unwrap_or(1.0);
    let is_unix = |number: f64| number * unit >= SMALLEST_UNIX_TIME;
    let has_dates = is_unix(numbers[0]);
    if format.is_none() && !has_dates {
        refuse_stamps_with_no_unit(column, options)?;
    }
    if options.time_column.is_none() && !has_dates {
        refuse_latencies(column, &numbers)?;
    }
    let instants = each_cell(column, |cell| {
        let number = number(cell).filter(|number| is_unix(*number) == has_dates)?;
        let instant = Timestamp::from_microsecond((number * (unit * 1e6)).round() as i64).ok()?;
        (!has_dates || is_plausible(Offset::UTC.to_datetime(instant))).then_some(instant)
    })?;
    let unit = format.unwrap_or(TimeFormat::Seconds).name();
    let note = if has_dates {
        "Times are Unix times.".to_owned()
    } else {
        format!("Times are elapsed {unit}.")
    };
    let zone = options.time_zone()?.unwrap_or(TimeZone::UTC);
    Ok(Times { instants, has_dates, zone, notes: vec![note], doubt: None })
}

/// Refuses a column such as `response_time`, which was taken for the clock by its heading alone.
fn refuse_latencies(column: &Column, numbers: &[f64]) -> Result<()> {
    const OF_A_REQUEST: [&str; 12] = [
        "request",
        "response",
        "upstream",
        "processing",
        "service",
        "execution",
        "duration",
        "latency",
        "taken",
        "wait",
        "idle",
        "connect",
    ];
    let heading = column.hints.time_heading.trim();
    let is_in_order = numbers.is_sorted() || numbers.iter().rev().is_sorted();
    if is_in_order || !words(heading).iter().any(|word| OF_A_REQUEST.contains(&word.as_str())) {
        return Ok(());
    }
    let problem = format!(
        "`{}` looks like a duration, and no other column of times was found",
        abridged(heading)
    );
    Err(column.refuse(0, problem, "name the heading above the times in `timeColumn`"))
}

/// Refuses a JSON log's `timestamp` that counts from 0, which it does in milliseconds as often as not.
fn refuse_stamps_with_no_unit(column: &Column, options: &Options) -> Result<()> {
    let is_stamp = |word: &String| ["timestamp", "stamp", "ts"].contains(&word.as_str());
    if !column.hints.is_json || !words(&column.hints.time_heading).iter().any(is_stamp) {
        return Ok(());
    }
    let problem = "the timestamps are no Unix times, and could be seconds or milliseconds";
    let error =
        column.refuse(0, problem, "add `timeFormat: milliseconds` or `timeFormat: seconds`");
    Err(if options.rows.is_none() { error.or_else_try(REQUESTS_FIX) } else { error })
}

/// Refuses Unix milliseconds that a spreadsheet saved as it shows them, such as `1.39709E+12`.
fn refuse_rounded(column: &Column) -> Result<()> {
    let mut pairs = column.times.iter().zip(column.times.iter().skip(1));
    pairs.position(|(cell, next)| cell == next && cell.contains("E+")).map_or(Ok(()), |row| {
        let problem =
            format!("a spreadsheet has rounded the times to `{}`", abridged(&column.times[row]));
        Err(column.refuse(row, problem, "use the export as it was before, or export it again"))
    })
}

fn spreadsheet_date(days: f64, options: &Options) -> Option<Date> {
    // A spreadsheet's few decimals miss a round time by a little.
    let grain = if options.counts_requests() { 1.0 } else { 1e3 };
    let millis = ((days - SPREADSHEET_DAYS.start) * 86_400e3 / grain).round() * grain;
    let date = Offset::UTC.to_datetime(Timestamp::from_millisecond(millis as i64).ok()?);
    is_plausible(date).then_some(Date(date, None))
}

/// Places dates in the time zone. The order of the rows tells apart the two passes through the
/// hour that the end of summer time repeats.
fn in_time_zone(
    dates: &[Date],
    column: &Column,
    options: &Options,
    mut notes: Vec<String>,
) -> Result<Times> {
    let heading = &column.hints.time_heading;
    let named = options.time_zone()?.zip(options.zone.clone()).or_else(|| dates::zone_in(heading));
    let is_vague = named.is_none() && dates::has_vague_zone(heading);
    let (zone, zone_name) = named.unwrap_or((TimeZone::UTC, "UTC".to_owned()));
    let mut instants = vec![Timestamp::MIN; dates.len()];
    let mut previous = Timestamp::MIN;
    for (row, setback) in oldest_first(dates, options) {
        let Date(date, written) = dates[row];
        let at = |offset: Offset| offset.to_timestamp(date).map_err(|_| no_time(column, row));
        previous = match (written, zone.to_ambiguous_timestamp(date).offset()) {
            (Some(offset), _) | (None, AmbiguousOffset::Unambiguous { offset }) => at(offset)?,
            (None, AmbiguousOffset::Fold { before, after }) => {
                let went_back = previous.duration_since(at(before)?) >= setback;
                at(if went_back { after } else { before })?
            }
            (None, AmbiguousOffset::Gap { .. }) => {
                let problem =
                    format!("clocks in {zone_name} skipped `{}`", abridged(&column.times[row]));
                return Err(column.refuse(row, problem, "check `timezone`"));
            }
        };
        instants[row] = previous;
    }
    let needs_zone = dates.iter().any(|Date(_, offset)| offset.is_none());
    notes.push(match needs_zone {
        true => format!("Times state no zone, and are read as {zone_name}."),
        false => "Times state their own zone.".to_owned(),
    });
    let doubt = (needs_zone && is_vague).then(|| {
        Doubt::new(
            format!("Its times are marked `{}`, and are read as UTC.", abridged(heading.trim())),
            "name their zone, as with `timezone: Europe/Paris`, or add `timezone: UTC`",
        )
    });
    Ok(Times { instants, has_dates: true, zone, notes, doubt })
}

/// The rows from the oldest on, each with the least step back in time which shows that the clocks
/// went back just before it.
fn oldest_first(dates: &[Date], options: &Options) -> Vec<(usize, SignedDuration)> {
    // Requests are logged a little out of order. Samples of several series share their times.
    let setback = match options.counts_requests() {
        true => SignedDuration::from_mins(10),
        false => SignedDuration::from_nanos(1),
    };
    let mut rows = Vec::from_iter((0..dates.len()).map(|row| (row, setback)));
    let trend: i64 = dates.windows(2).map(|pair| pair[1].cmp(&pair[0]) as i64).sum();
    if trend < 0 {
        rows.reverse();
    }
    let mut rows_before = 1;
    for twins in rows.chunk_by_mut(|a, b| dates[a.0] == dates[b.0]) {
        // Hourly samples have one time in the repeated hour, which then has twice the usual rows.
        if !options.counts_requests() && twins.len() == 2 * rows_before {
            twins[rows_before].1 = SignedDuration::ZERO;
        }
        rows_before = twins.len();
    }
    rows
}

fn has_unit(cell: &str) -> bool {
    cell.ends_with(char::is_alphabetic)
}

/// A plain number, or a duration such as `10m` in seconds.
fn number(cell: &str) -> Option<f64> {
    let number = numbers::plain(cell).or_else(|| Span::parse(cell).map(Span::seconds));
    number.filter(|number| number.is_finite())
}
