//! The keys that say how to read a trace.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use strum::{IntoStaticStr, VariantArray};

use super::numbers::DecimalMark;
use super::times::TimeFormat;
use super::{dates, units};
use crate::base::{Named, Span};
use crate::diagnostic::{Error, Result, abridged};
use crate::document::Field;
use crate::document::dates::time_of_day;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Options {
    /// The column of values, which for requests is their `weight`.
    pub(super) column: Option<String>,
    /// Each column or label of `where`, with the values of which it must have one.
    pub(super) conditions: BTreeMap<String, Vec<String>>,
    pub(super) repeated: Option<Repeated>,
    pub(super) counter: Option<bool>,
    pub(super) per: Option<Span>,
    /// The unit of cells that state none. It is empty for `unit: none`.
    pub(super) unit: Option<String>,
    /// Whether the unit in the heading is left to the signal's `scale`. No key sets this.
    pub(super) passes_over_heading: bool,
    pub(super) gaps: Option<Gaps>,
    pub(super) from: Option<Skip>,
    pub(super) zone: Option<String>,
    pub(super) rows: Option<RowKind>,
    pub(super) bucket: Option<Span>,
    pub(super) time_column: Option<String>,
    pub(super) time_format: Option<TimeFormat>,
    pub(super) decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gaps {
    Hold,
    Zero,
    Refuse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RowKind {
    Samples,
    Requests,
}

/// What becomes of rows that share a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Repeated {
    Refuse,
    Mean,
    Sum,
    Min,
    Max,
    First,
    Last,
}

/// The point in the trace at which the run starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Skip {
    By(Span),
    To(dates::Date),
    ToTimeOfDay(civil::Time),
}

impl Options {
    pub(super) fn read(signal: &Field) -> Result<Self> {
        let text = |key| signal.optional(key, |field| field.text().map(str::to_owned));
        let kinds = [("samples", RowKind::Samples), ("requests", RowKind::Requests)];
        let gaps = [("hold", Gaps::Hold), ("zero", Gaps::Zero), ("refuse", Gaps::Refuse)];
        let rows = signal.choice_at("rows", &kinds)?;
        refuse_keys_of_other_rows(signal, rows)?;
        let options = Self {
            column: text("column")?.or(text("weight")?),
            repeated: signal.choice_at("repeated", &Repeated::named())?,
            counter: signal.optional("counter", Field::api_boolean)?,
            unit: signal.optional("unit", read_unit)?,
            per: signal.optional("per", Field::positive_span)?,
            gaps: signal.choice_at("gaps", &gaps)?,
            from: signal.optional("from", read_skip)?,
            rows,
            bucket: signal.optional("bucket", Field::positive_span)?,
            ..Self::read_layout(signal)?
        };
        options.refuse_contradictions(signal)?;
        Ok(options)
    }

    /// Reads the keys of a `serves.requests`, whose `column` and `unit` are those of service times.
    pub(super) fn of_request_log(keys: &Field) -> Result<Self> {
        let unit = |field: &Field| {
            field.parsed("a unit of time", "write `s`, `ms`, `us` or `ns`", |unit| {
                units::seconds_in(unit).map(|_| unit.to_owned())
            })
        };
        Ok(Self {
            column: keys.optional("column", |field| field.text().map(str::to_owned))?,
            unit: keys.optional("unit", unit)?,
            rows: Some(RowKind::Requests),
            ..Self::read_layout(keys)?
        })
    }

    /// Reads the keys that say which rows are meant, and how their times and numbers are written.
    fn read_layout(keys: &Field) -> Result<Self> {
        let text = |key| keys.optional(key, |field| field.text().map(str::to_owned));
        let options = Self {
            conditions: read_conditions(&keys.get("where")?)?,
            zone: text("timezone")?,
            time_column: text("timeColumn")?,
            time_format: keys.choice_at("timeFormat", &TimeFormat::named())?,
            decimal: keys.choice_at("decimal", &DecimalMark::NAMED)?,
            ..Self::default()
        };
        keys.get("timezone")?.blame(options.time_zone())?;
        Ok(options)
    }

    pub(super) fn counts_requests(&self) -> bool {
        self.rows == Some(RowKind::Requests)
    }

    pub(super) fn is_counter(&self) -> bool {
        self.counter == Some(true)
    }

    /// The zone that `timezone` names.
    pub(super) fn time_zone(&self) -> Result<Option<TimeZone>> {
        let Some(name) = &self.zone else { return Ok(None) };
        DateTimeParser::new().parse_time_zone(name).map(Some).map_err(|_| {
            let fix = "use an IANA name, such as `Europe/Paris`, or an offset, such as \"+02:00\"";
            Error::new(format!("there is no time zone `{}`", abridged(name)), fix)
        })
    }

    fn refuse_contradictions(&self, signal: &Field) -> Result<()> {
        let gaps = signal.get("gaps")?;
        if self.counts_requests() && self.gaps != Some(Gaps::Zero) {
            let problem = "the rows are requests, and a stretch with none has no load";
            gaps.forbid(problem, "remove it, or write `gaps: zero`")?;
        }
        if self.is_counter() {
            signal.get("per")?.forbid("a counter's own times give its rate", "remove `per`")?;
            if self.gaps == Some(Gaps::Zero) {
                let problem = "a counter goes on counting through a gap";
                gaps.forbid(problem, "write `gaps: hold` for the mean rate across it")?;
            }
        }
        Ok(())
    }
}

/// A `where` for one cell, as advice writes it.
pub(super) fn condition(column: &str, cell: &str) -> String {
    let spelt = |text: &str| {
        let is_plain = text.starts_with(char::is_alphanumeric)
            && text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
            && !text.eq_ignore_ascii_case("null");
        if is_plain { abridged(text) } else { serde_json::Value::from(abridged(text)).to_string() }
    };
    format!("`where: {{{}: {}}}`", spelt(column), spelt(cell))
}

fn read_conditions(field: &Field) -> Result<BTreeMap<String, Vec<String>>> {
    let read = |(column, wanted): (&str, Field)| {
        let cell = |cell: &Field| Ok(cell.text()?.trim().to_owned());
        let cells: BTreeSet<String> =
            wanted.one_or_more()?.iter().map(cell).collect::<Result<_>>()?;
        if cells.is_empty() {
            return Err(
                wanted.expected("a value, or a list of them", "for an empty cell, write \"\"")
            );
        }
        Ok((column.to_owned(), Vec::from_iter(cells)))
    };
    field.entries()?.into_iter().map(read).collect()
}

fn read_unit(field: &Field) -> Result<String> {
    let fix = "write it like `req/min`, `thousands` or `MiB`, or `none` for values as they are";
    field.parsed("a multiple or a rate", fix, |text| match text.trim() {
        "none" => Some(String::new()),
        unit => units::is_known(unit).then(|| unit.to_owned()),
    })
}

fn refuse_keys_of_other_rows(signal: &Field, rows: Option<RowKind>) -> Result<()> {
    let (keys, problem, fix): (&[&str], _, _) = match rows {
        Some(RowKind::Requests) => (
            &["column", "per", "counter", "repeated"],
            "the rows are requests, which are counted",
            "remove it; `weight` names a column with each one's size, and `bucket` how finely to count",
        ),
        _ => (&["weight", "bucket"], "it is only for single requests", "add `rows: requests`"),
    };
    keys.iter().try_for_each(|key| signal.get(key)?.forbid(problem, fix))
}

fn read_skip(field: &Field) -> Result<Skip> {
    let fix = "write it like `7d`, `08:00` or `2026-01-05 08:00`";
    field.parsed("a duration, a time of day or a date", fix, |text| {
        (Span::parse(text).map(Skip::By))
            .or_else(|| time_of_day(text).map(Skip::ToTimeOfDay))
            .or_else(|| dates::certain_date(text).map(Skip::To))
    })
}
