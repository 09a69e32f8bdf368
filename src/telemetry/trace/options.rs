//! The keys that say how to read a trace.

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

use super::dates;
use super::numbers::DecimalMark;
use super::times::TimeFormat;
use crate::base::{Named, Span};
use crate::diagnostic::{Error, Result, abridged};
use crate::document::Field;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Options {
    /// The column of values, which for requests is their `weight`.
    pub(super) column: Option<String>,
    pub(super) per: Option<Span>,
    pub(super) gaps: Gaps,
    pub(super) from: Option<Skip>,
    pub(super) zone: Option<String>,
    pub(super) rows: Option<RowKind>,
    pub(super) bucket: Option<Span>,
    pub(super) time_column: Option<String>,
    pub(super) time_format: Option<TimeFormat>,
    pub(super) decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gaps {
    #[default]
    Hold,
    Zero,
    Refuse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RowKind {
    Samples,
    Requests,
}

/// The point in the trace at which the run starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Skip {
    By(Span),
    To(dates::Date),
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
            per: signal.optional("per", Field::positive_span)?,
            gaps: signal.choice_at("gaps", &gaps)?.unwrap_or_default(),
            from: signal.optional("from", read_skip)?,
            zone: text("timezone")?,
            rows,
            bucket: signal.optional("bucket", Field::positive_span)?,
            time_column: text("timeColumn")?,
            time_format: signal.choice_at("timeFormat", &TimeFormat::named())?,
            decimal: signal.choice_at("decimal", &DecimalMark::NAMED)?,
        };
        signal.get("timezone")?.blame(options.time_zone())?;
        Ok(options)
    }

    pub(super) fn counts_requests(&self) -> bool {
        self.rows == Some(RowKind::Requests)
    }

    pub(super) fn time_zone(&self) -> Result<TimeZone> {
        let Some(name) = &self.zone else { return Ok(TimeZone::UTC) };
        DateTimeParser::new().parse_time_zone(name).map_err(|_| {
            let fix = "use an IANA name, such as `Europe/Paris`, or an offset, such as \"+02:00\"";
            Error::new(format!("there is no time zone `{}`", abridged(name)), fix)
        })
    }
}

fn refuse_keys_of_other_rows(signal: &Field, rows: Option<RowKind>) -> Result<()> {
    let (keys, problem, fix): (&[&str], _, _) = match rows {
        Some(RowKind::Requests) => (
            &["column", "per", "gaps"],
            "the rows are requests, which are counted",
            "remove it; `weight` names a column with each one's size, and `bucket` how finely to count",
        ),
        _ => (&["weight", "bucket"], "it is only for single requests", "add `rows: requests`"),
    };
    keys.iter().try_for_each(|key| signal.get(key)?.forbid(problem, fix))
}

fn read_skip(field: &Field) -> Result<Skip> {
    field.parsed("a duration or a date", "write it like `7d` or `2026-01-05 08:00`", |text| {
        Span::parse(text).map(Skip::By).or_else(|| dates::certain_date(text).map(Skip::To))
    })
}
