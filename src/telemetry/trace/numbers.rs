//! Values as they are shown to people: `1.234,5`, `2.46K req/s`, `n/a`.

use csv::StringRecord;

use super::column::Column;
use crate::base::Span;
use crate::diagnostic::{Result, abridged};
use crate::document::LARGEST_NUMBER;

const MISSING: [&str; 10] =
    ["", "-", "nan", "null", "none", "undefined", "na", "n/a", "#n/a", "no data"];
/// The thousands separators, besides the point and the comma.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
const KIBI: f64 = 1024.0;
/// Each word that scales a number, with its factor and the unit that remains.
const MULTIPLES: [(&[&str], f64, &str); 21] = [
    (&["m"], 1e-3, ""),
    (&["k", "K"], 1e3, ""),
    (&["M", "Mil"], 1e6, ""),
    (&["G", "Bil"], 1e9, ""),
    (&["T", "Tri"], 1e12, ""),
    (&["Ki"], KIBI, ""),
    (&["Mi"], KIBI * KIBI, ""),
    (&["Gi"], KIBI * KIBI * KIBI, ""),
    (&["kB", "KB"], 1e3, "B"),
    (&["MB"], 1e6, "B"),
    (&["GB"], 1e9, "B"),
    (&["TB"], 1e12, "B"),
    (&["KiB"], KIBI, "B"),
    (&["MiB"], KIBI * KIBI, "B"),
    (&["GiB"], KIBI * KIBI * KIBI, "B"),
    (&["TiB"], KIBI * KIBI * KIBI * KIBI, "B"),
    (&["ns"], 1e-9, "s"),
    (&["µs", "μs", "us"], 1e-6, "s"),
    (&["ms"], 1e-3, "s"),
    (&["min", "mins"], 60.0, "s"),
    (&["hour", "hours"], 3_600.0, "s"),
];

/// The decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DecimalMark {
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

pub(super) fn read(column: &Column, stated: Option<DecimalMark>) -> Result<Numbers> {
    let mark = find_mark(column, &column.values, stated)?;
    let mut shared_unit: Option<String> = None;
    let mut read_cell = |(row, cell): (usize, &str)| {
        if is_missing(cell) {
            return Ok(None);
        }
        let refuse = |problem: &str, fix| {
            column.refuse(row, format!("the value `{}` {problem}", abridged(cell)), fix)
        };
        let (value, unit) = with_unit(cell, mark, &column.hints.unit).ok_or_else(|| {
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
    Ok(Numbers { values, unit: shared_unit.unwrap_or_default(), mark })
}

/// The time that a unit such as `req/min` counts over.
pub(super) fn period_of(unit: &str) -> Option<Span> {
    let seconds = match unit.rsplit('/').next()? {
        "rps" | "qps" => 1,
        "rpm" | "qpm" => 60,
        _ if !unit.contains('/') => return None,
        "s" | "sec" | "second" => 1,
        "m" | "min" | "minute" => 60,
        "h" | "hr" | "hour" => 3_600,
        "d" | "day" => 86_400,
        _ => return None,
    };
    Some(Span::from_seconds(seconds))
}

/// Finds the decimal mark. The first cell that only one mark can read settles it for all.
pub(super) fn find_mark(
    column: &Column,
    cells: &StringRecord,
    stated: Option<DecimalMark>,
) -> Result<DecimalMark> {
    if let Some(mark) = stated {
        return Ok(mark);
    }
    let mut doubtful = None;
    for (row, cell) in cells.iter().enumerate() {
        let Some((digits, _)) = split(cell) else { continue };
        match (parse(digits, DecimalMark::Point), parse(digits, DecimalMark::Comma)) {
            (Some(_), None) => return Ok(DecimalMark::Point),
            (None, Some(_)) => return Ok(DecimalMark::Comma),
            (point, comma)
                if point != comma && (digits.contains(',') || column.hints.has_semicolons) =>
            {
                doubtful.get_or_insert(row);
            }
            _ => {}
        }
    }
    doubtful.map_or(Ok(DecimalMark::Point), |row| {
        let problem = format!("`{}` could have decimals or thousands", abridged(&cells[row]));
        let fix = "name the decimal mark: add `decimal: point` or `decimal: comma`";
        Err(column.refuse(row, problem, fix))
    })
}

fn with_unit(cell: &str, mark: DecimalMark, usual_unit: &str) -> Option<(f64, String)> {
    let (digits, suffix) = split(cell)?;
    let number = parse(digits, mark)?;
    let suffix = if suffix.is_empty() { usual_unit } else { suffix };
    let (word, rest) = suffix.split_at(suffix.find([' ', '/']).unwrap_or(suffix.len()));
    let multiple = MULTIPLES.iter().find(|(words, ..)| words.contains(&word));
    Some(match multiple {
        Some((_, factor, unit)) => (number * factor, format!("{unit}{}", rest.trim_start())),
        // Grafana writes billions as in `1.2B req/s`. Alone, a `B` is bytes.
        None if word == "B" && rest.starts_with(' ') => {
            (number * 1e9, rest.trim_start().to_owned())
        }
        None => (number, suffix.to_owned()),
    })
}

/// The number and what follows it.
fn split(cell: &str) -> Option<(&str, &str)> {
    let end = cell.rfind(|c: char| c.is_ascii_digit())? + 1;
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
