//! Values as they are shown to people: `1.234,5`, `2.46K req/s`, `n/a`.

use csv::StringRecord;

use super::column::Column;
use super::options::Options;
use super::{Doubt, dates, units};
use crate::diagnostic::{Result, abridged};
use crate::document::LARGEST_NUMBER;

/// The spellings of no value. Prometheus writes an infinity for a division by zero, and KEDA's
/// `ExecutePromQuery` treats that as no value too.
const MISSING: [&str; 18] = [
    "",
    "-",
    "nan",
    "null",
    "none",
    "undefined",
    "na",
    "n/a",
    "#n/a",
    "no data",
    "inf",
    "+inf",
    "-inf",
    "infinity",
    "-infinity",
    "∞",
    "-∞",
    "#div/0!",
];
const MARK_FIX: &str = "name the decimal mark: add `decimal: point` or `decimal: comma`";
/// The thousands separators, besides the point and the comma.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The decimal mark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DecimalMark {
    #[default]
    Point,
    Comma,
}

impl DecimalMark {
    pub(super) const NAMED: [(&str, Self); 2] = [("point", Self::Point), ("comma", Self::Comma)];

    /// The decimal mark, and the thousands separator that goes with it.
    fn characters(self) -> (char, char) {
        match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        }
    }
}

pub(super) struct Numbers {
    /// The value of each row, or `None` for a gap.
    pub(super) values: Vec<Option<f64>>,
    /// The unit without its multiple, or empty if there is none.
    pub(super) unit: String,
    pub(super) mark: DecimalMark,
    pub(super) doubt: Option<Doubt>,
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

pub(super) fn is_number(cell: &str) -> bool {
    split(cell).is_some_and(|(digits, _)| plain(digits).is_some())
}

/// A number with no unit, with either decimal mark.
pub(super) fn plain(digits: &str) -> Option<f64> {
    parse(digits, DecimalMark::Point).or_else(|| parse(digits, DecimalMark::Comma))
}

/// Whether a cell has a unit or a multiple of its own.
pub(super) fn has_suffix(cell: &str) -> bool {
    split(cell).is_some_and(|(_, suffix)| !suffix.is_empty())
}

pub(super) fn read(column: &Column, options: &Options) -> Result<Numbers> {
    let found = find_mark(column, &column.values, options.decimal)?;
    let mark = found.unwrap_or_default();
    let usual_unit = options.unit.as_ref().unwrap_or(&column.hints.unit);
    let mut shared_unit: Option<String> = None;
    let mut read_cell = |(row, cell): (usize, &str)| {
        if is_missing(cell) {
            return Ok(None);
        }
        let refuse = |problem: &str, fix| {
            column.refuse(row, format!("the value `{}` {problem}", abridged(cell)), fix)
        };
        let (value, unit) = with_unit(cell, mark, usual_unit).ok_or_else(|| {
            let fix =
                "write all values alike, such as `1250.5`, or empty the cell to make it a gap";
            refuse("is not a number", fix)
        })?;
        if value.abs() > LARGEST_NUMBER {
            let problem = format!("is past the limit of {LARGEST_NUMBER:e}");
            return Err(refuse(&problem, "export it in a larger unit"));
        }
        // Zero is the same in every unit.
        if value != 0.0 && *shared_unit.get_or_insert_with(|| unit.clone()) != unit {
            let fix = "export the values unformatted";
            return Err(refuse("has another unit than those before it", fix));
        }
        Ok(Some(value))
    };
    let values = column.values.iter().enumerate().map(&mut read_cell).collect::<Result<_>>()?;
    let doubt = found.is_none().then(|| doubt_points(column)).flatten();
    Ok(Numbers { values, unit: shared_unit.unwrap_or_default(), mark, doubt })
}

/// The decimal mark of a cell that only one mark can read.
pub(super) fn only_mark(cell: &str) -> Option<DecimalMark> {
    let (digits, _) = split(cell)?;
    match (parse(digits, DecimalMark::Point), parse(digits, DecimalMark::Comma)) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The digits of a cell such as `1.250`, whose value depends on the decimal mark.
fn ambiguous(cell: &str) -> Option<&str> {
    let (digits, _) = split(cell).filter(|(digits, _)| digits.contains(['.', ',']))?;
    (parse(digits, DecimalMark::Point) != parse(digits, DecimalMark::Comma)).then_some(digits)
}

/// Finds the decimal mark, if anything shows it. The first cell that only one mark can read settles
/// it for all.
pub(super) fn find_mark(
    column: &Column,
    cells: &StringRecord,
    stated: Option<DecimalMark>,
) -> Result<Option<DecimalMark>> {
    let marked = || cells.iter().filter(|cell| cell.contains(['.', ','])).find_map(only_mark);
    if let Some(mark) = stated.or_else(marked) {
        return Ok(Some(mark));
    }
    let is_doubtful = |digits: &str| digits.contains(',') || column.hints.may_group_by_points;
    cells.iter().position(|cell| ambiguous(cell).is_some_and(is_doubtful)).map_or(Ok(None), |row| {
        let problem = format!("`{}` could have decimals or thousands", abridged(&cells[row]));
        Err(column.refuse(row, problem, MARK_FIX))
    })
}

/// Doubts that `1.250` has decimals, if it stands among whole hundreds or beside a dotted date.
fn doubt_points(column: &Column) -> Option<Doubt> {
    let digits = column.values.iter().find_map(ambiguous).filter(|_| !column.hints.is_json)?;
    let is_hundreds = |cell: &str| cell.len() == 3 && cell.bytes().all(|it| it.is_ascii_digit());
    (column.values.iter().any(is_hundreds) || dates::is_dotted(&column.times[0])).then(|| {
        let sign =
            format!("`{}` is read with decimals, but could have thousands.", abridged(digits));
        Doubt::new(sign, MARK_FIX)
    })
}

fn with_unit(cell: &str, mark: DecimalMark, usual_unit: &str) -> Option<(f64, String)> {
    let (digits, suffix) = split(cell)?;
    let (factor, unit) =
        units::without_multiple(if suffix.is_empty() { usual_unit } else { suffix });
    Some((parse(digits, mark)? * factor, unit))
}

/// The number and what follows it.
pub(super) fn split(cell: &str) -> Option<(&str, &str)> {
    // A period may have digits of its own, as in `600 req/5min`.
    let unit = cell.find(|c: char| c.is_alphabetic() && !"eE".contains(c) || c == '/');
    let has_digits = |unit: &str| unit.contains(|c: char| c.is_ascii_digit());
    let unit =
        unit.filter(|at| has_digits(&cell[*at..]) && units::period_of(&cell[*at..]).is_some());
    let end = cell[..unit.unwrap_or(cell.len())].rfind(|c: char| c.is_ascii_digit())? + 1;
    let end = end + usize::from(cell[end..].starts_with('.'));
    let (digits, suffix) = (&cell[..end], cell[end..].trim_start());
    let starts_unit = |c: char| c.is_alphabetic() || c == '%' || c == '/';
    (suffix.is_empty() || suffix.starts_with(starts_unit)).then_some((digits, suffix))
}

pub(super) fn parse(digits: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, thousands) = mark.characters();
    let (sign, digits) = match digits.strip_prefix(['-', '−']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, digits.strip_prefix('+').unwrap_or(digits)),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
        return None;
    }
    let is_grouping = |c: char| c == thousands || GROUPING.contains(&c);
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    if fraction.contains(is_grouping) {
        return None;
    }
    if let Some((first, rest)) = whole.split_once(is_grouping)
        && (first.len() > 3
            || first.starts_with('0')
            || rest.split(is_grouping).any(|group| group.len() != 3))
    {
        return None;
    }
    let number: f64 = match mark {
        DecimalMark::Point if !whole.contains(is_grouping) => digits.parse().ok()?,
        _ => digits.replace(is_grouping, "").replace(decimal, ".").parse().ok()?,
    };
    Some(sign * number)
}
