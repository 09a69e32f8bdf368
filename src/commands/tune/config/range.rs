//! The values that one parameter takes: a list, or `from`, `to` and `step`.

use serde_json::Value as Json;

use crate::base::{Milli, Span, limits};
use crate::diagnostic::Result;
use crate::document::Field;
use crate::document::yaml::Node;
use crate::scenario::keys_of;

pub(super) fn read(field: &Field) -> Result<Vec<Json>> {
    if field.is_list() {
        let as_json = |item: &Field| item.node().map_or(Json::Null, Node::to_json);
        let values: Vec<Json> = field.items()?.iter().map(as_json).collect();
        check_count(field, values.len() as f64, "list fewer")?;
        return Some(values)
            .filter(|values| !values.is_empty())
            .ok_or_else(|| field.refuse("it needs a value", "write it like `[60, 120, 300]`"));
    }
    if !field.is_map() {
        let fix = "write it like `[60, 120, 300]` or `{from: 20, to: 100, step: 5}`";
        return Err(field.expected("a list or a range", fix));
    }
    field.only(keys_of("range"))?;
    let fields = [field.get("from")?, field.get("to")?, field.get("step")?];
    let (from, to) = (fields[0].text()?, fields[1].text()?);
    let step = if fields[2].is_present() { fields[2].text()? } else { "" };
    let Some((unit, [from, to, step])) = in_one_unit([from, to, step].map(str::trim)) else {
        let problem =
            "`from`, `to` and `step` must all be numbers, all durations or all quantities";
        return Err(field.refuse(problem, "write it like `{from: 1m, to: 10m, step: 30s}`"));
    };
    if step <= 0.0 {
        return Err(fields[2].expected("above 0", "to go downwards, swap `from` and `to`"));
    }
    if to < from {
        return Err(fields[1].refuse("it is below `from`", "swap the two"));
    }
    // 0.1 to 0.3 has three values, though the division comes to a hair under 2.
    let count = ((to - from) / step + 1e-9).floor() + 1.0;
    check_count(field, count, "take a longer `step`")?;
    Ok((0..count as u32).map(|index| unit.spell(from + f64::from(index) * step)).collect())
}

fn check_count(field: &Field, count: f64, fix: &str) -> Result<()> {
    let limit = limits::PARAMETER_VALUES;
    if count > limit as f64 {
        let problem = format!("its {count} values are past the limit of {limit}");
        return Err(field.refuse(problem, fix));
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub(super) enum Unit<'a> {
    /// A number with this suffix, which may be empty.
    Suffix(&'a str),
    Seconds,
}

impl Unit<'_> {
    pub(super) fn spell(self, size: f64) -> Json {
        let number = format!("{size:.9}");
        let number = number.trim_end_matches('0').trim_end_matches('.');
        match self {
            Self::Suffix(suffix) => format!("{number}{suffix}").into(),
            Self::Seconds => Span::from_seconds(1).scaled(size).as_go_writes_it().into(),
        }
    }
}

/// Splits text into a number and the letters after it.
pub(super) fn split(text: &str) -> Option<(f64, &str)> {
    let (number, suffix) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    Some((number.parse().ok().filter(|number: &f64| number.abs() < 1e18)?, suffix))
}

pub(super) fn size_of(text: &str) -> Option<f64> {
    let plain = split(text).filter(|(_, suffix)| suffix.is_empty()).map(|(number, _)| number);
    plain
        .or_else(|| Span::parse(text).map(Span::seconds))
        .or_else(|| Milli::parse(text).map(Milli::as_f64))
}

/// Parses the three in a unit that they share. An empty step is 1 of the unit.
fn in_one_unit([from, to, step]: [&str; 3]) -> Option<(Unit<'_>, [f64; 3])> {
    let all = |size: &dyn Fn(&str) -> Option<f64>| {
        Some([size(from)?, size(to)?, if step.is_empty() { 1.0 } else { size(step)? }])
    };
    let suffix = split(from).map(|(_, suffix)| suffix).filter(|suffix| *suffix != "d");
    let alike = suffix.and_then(|suffix| {
        let sizes = all(&|text| Some(split(text).filter(|(_, other)| *other == suffix)?.0))?;
        Some((Unit::Suffix(suffix), sizes))
    });
    // In `{from: 500m, to: 2, step: 250m}` the bare number tells millicores from minutes.
    let has_time_unit = |text: &str| text == "0" || text.ends_with(['s', 'm', 'h', 'd']);
    let seconds = |text: &str| Span::parse(text).filter(|_| has_time_unit(text)).map(Span::seconds);
    alike
        .or_else(|| Some((Unit::Seconds, all(&seconds)?)))
        .or_else(|| Some((Unit::Suffix(""), all(&|text| Milli::parse(text).map(Milli::as_f64))?)))
}
