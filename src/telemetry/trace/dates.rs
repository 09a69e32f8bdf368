//! One date, as exports and spreadsheets spell it.

use jiff::Timestamp;
use jiff::civil::{self, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

use crate::document::is_plausible;

const YEAR_FIRST: [&str; 3] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"];
const YEAR_LAST: [&str; 10] = [
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
    "%a %b %d %Y",
];
const DAY_FIRST: [&str; 2] = ["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 2] = ["%m/%d/%Y", "%m-%d-%Y"];
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// A date and a time of day, with the offset from UTC if one is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Date(pub(super) DateTime, pub(super) Option<Offset>);

impl Date {
    pub(super) fn in_zone(self, zone: &TimeZone) -> Option<Timestamp> {
        self.1.map_or_else(|| zone.to_timestamp(self.0), |offset| offset.to_timestamp(self.0)).ok()
    }
}

pub(super) fn is_calendar_date(cell: &str) -> bool {
    readings(cell.trim()) != [None; 2]
}

/// A date that has only one reading.
pub(super) fn certain_date(text: &str) -> Option<Date> {
    match readings(text) {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => one.or(other),
    }
}

/// The date if the day comes before the month, and if after. Most spellings leave no choice.
pub(super) fn readings(cell: &str) -> [Option<Date>; 2] {
    let spelt = |formats: &[&str]| formats.iter().find_map(|format| spelt_as(format, cell));
    let readings = if starts_with_year(cell) {
        [iso(cell).or_else(|| compact(cell)).or_else(|| spelt(&YEAR_FIRST)); 2]
    } else {
        match [spelt(&DAY_FIRST), spelt(&MONTH_FIRST)] {
            [None, None] => [spelt(&YEAR_LAST); 2],
            either => either,
        }
    };
    readings.map(|date| date.filter(|Date(date, _)| is_plausible(*date)))
}

pub(super) fn starts_with_year(cell: &str) -> bool {
    cell.bytes().take_while(u8::is_ascii_digit).count() >= 4
}

fn iso(cell: &str) -> Option<Date> {
    // Digits alone are left to `compact`, which is stricter.
    let pieces = Pieces::parse(cell).ok().filter(|_| cell.contains(['-', 'T']))?;
    let date = pieces.date().to_datetime(pieces.time().unwrap_or(civil::Time::midnight()));
    Some(Date(date, pieces.to_numeric_offset()))
}

/// A date of digits alone, such as `202601312350`. No Unix time of this century has these lengths.
fn compact(cell: &str) -> Option<Date> {
    let fits = cell.starts_with("20") && [8, 12, 14].contains(&cell.len());
    let padded = fits.then(|| format!("{cell:0<14}"))?;
    Some(Date(DateTime::strptime("%Y%m%d%H%M%S", padded).ok()?, None))
}

fn spelt_as(format: &str, cell: &str) -> Option<Date> {
    let (parts, rest) = prefix(format, cell)?;
    let year = parts.year().map(|year| if year < 100 { year + 2000 } else { year })?;
    let date = civil::Date::new(year, parts.month()?, parts.day()?).ok()?;
    // Browsers put a narrow space before AM and PM.
    let rest = rest.trim_start_matches([' ', ',', '@', ':', 'T']).replace('\u{202f}', " ");
    if rest.is_empty() {
        return Some(Date(date.into(), None));
    }
    let (clock, zone) = CLOCKS.iter().find_map(|format| prefix(format, &rest))?;
    let offset = match zone.trim() {
        "" => None,
        "Z" | "UTC" | "GMT" => Some(Offset::UTC),
        zone => {
            let zone = zone.trim_start_matches("GMT").trim_start_matches("UTC");
            Some(["%:z", "%z"].iter().find_map(|format| prefix(format, zone)?.0.offset())?)
        }
    };
    Some(Date(date.to_datetime(clock.to_time().ok()?), offset))
}

fn prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((parts, text.get(length..)?))
}
