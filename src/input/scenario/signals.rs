//! `signals`.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::input::field::Field;
use crate::input::values::DURATION_FIX;
use crate::model::signal::Signal;
use crate::units::{SignalId, Span, Table, Time};

pub(super) type SignalNames<'a> = BTreeMap<&'a str, SignalId>;

pub(super) fn read<'a>(field: &Field<'a>) -> Result<(Table<SignalId, Signal>, SignalNames<'a>)> {
    let (mut signals, mut names) = (Table::default(), BTreeMap::new());
    for (name, entry) in field.entries()? {
        names.insert(name, signals.push(read_signal(&entry)?));
    }
    Ok((signals, names))
}

fn read_signal(field: &Field) -> Result<Signal> {
    if field.scalar().is_some() {
        return Ok(Signal::Steps(vec![(Time::START, field.amount()?)]));
    }
    field.only(&["steps", "ramp"])?;
    match &field.entries()?[..] {
        [("steps", points)] => read_points(points).map(Signal::Steps),
        [(_, points)] => read_points(points).map(Signal::Ramp),
        _ => Err(field.refuse(
            "a signal has exactly one shape",
            "give a number, or one of `steps` and `ramp`",
        )),
    }
}

fn read_points(field: &Field) -> Result<Vec<(Time, f64)>> {
    let mut points = BTreeMap::new();
    for (key, value) in field.entries()? {
        let no_time = || {
            Error::new(format!("the key of `{}` must be a time", value.path()), point_fix(key))
                .at(value.place())
        };
        let time = Time::after(Span::parse(key).ok_or_else(no_time)?);
        // In `{0s: 1,500}` the comma ends the entry, and `500` is a key with no value.
        if !value.is_present() {
            return Err(value.refuse(
                "each time needs a value",
                "write it like `10m: 400`, with no comma inside a number",
            ));
        }
        if points.insert(time, value.amount()?).is_some() {
            return Err(
                value.refuse(format_args!("another point is also at {time}"), "keep one of them")
            );
        }
    }
    if points.is_empty() {
        return Err(field.refuse("it needs a point", "write it like `{0s: 20, 10m: 400}`"));
    }
    Ok(points.into_iter().collect())
}

fn point_fix(key: &str) -> &'static str {
    if key.contains(':') {
        "give an offset from the start, with a space after the colon: `10m: 400`"
    } else {
        DURATION_FIX
    }
}
