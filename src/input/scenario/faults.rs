//! `faults`.

use std::collections::BTreeMap;

use super::read_at;
use crate::error::Result;
use crate::input::field::Field;
use crate::model::fault::{Pattern, Schedule};
use crate::model::source::{Impairment, Mode};
use crate::random::Key;
use crate::sim::plan::{Fault, Source};
use crate::units::{FaultId, SourceId, Table, Time};
use crate::warning::Warning;
use crate::wording::suggestion;

const KEYS: [&str; 9] = ["source", "mode", "at", "for", "until", "every", "mtbf", "mttr", "share"];

pub(super) fn read(
    field: &Field,
    sources: &Table<SourceId, Source>,
    end: Time,
    warnings: &mut Vec<Warning>,
) -> Result<Table<FaultId, Fault>> {
    let names: BTreeMap<&str, SourceId> =
        sources.iter().map(|(id, source)| (source.name.as_str(), id)).collect();
    let mut faults = Table::default();
    let mut alike = BTreeMap::new();
    for item in field.items()? {
        item.only(&KEYS)?;
        let targets = read_sources(&item.get("source")?, &names)?;
        let impairment = Impairment {
            mode: item.get("mode")?.choice(&Mode::NAMED)?,
            share: item.optional("share", read_share)?,
        };
        let schedule = read_schedule(&item, end, warnings)?;
        // A fault draws by what it is, not by its place in the list, so adding another changes nothing for it.
        let key = targets.keys().fold(Key::new(impairment.mode.name()), |key, name| key.and(name));
        let draws =
            matches!(schedule.pattern, Pattern::Random { .. }) || impairment.share.is_some();
        let earlier = alike.entry((key, draws)).and_modify(|count| *count += 1).or_insert(0);
        faults.push(Fault {
            key: key.and_number(*earlier),
            schedule,
            sources: targets.into_values().collect(),
            impairment,
        });
    }
    Ok(faults)
}

fn read_sources<'a>(
    field: &Field<'a>,
    names: &BTreeMap<&str, SourceId>,
) -> Result<BTreeMap<&'a str, SourceId>> {
    let items = field.one_or_more()?;
    if items.is_empty() {
        return Err(
            field.refuse("a fault needs something to hit", "name a source, or a list of them")
        );
    }
    let find = |item: &Field<'a>| {
        let name = item.text()?;
        let source = names.get(name).ok_or_else(|| {
            item.refuse("there is no such source", suggestion(name, names.keys().copied()))
        })?;
        Ok((name, *source))
    };
    items.iter().map(find).collect()
}

fn read_share(field: &Field) -> Result<f64> {
    let parse = |text: &str| match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok().map(|percent| percent / 100.0),
        None => text.parse().ok(),
    };
    field.parsed("a share from 0 to 1", "write it like `0.3` or `30%`", |text| {
        parse(text).filter(|share| (0.0..=1.0).contains(share))
    })
}

fn read_schedule(fault: &Field, end: Time, warnings: &mut Vec<Warning>) -> Result<Schedule> {
    let start = fault.optional("at", |at| read_at(at, end, warnings))?.unwrap_or(Time::START);
    let until = fault.optional("until", Field::time)?;
    if until.is_some_and(|until| until <= start) {
        return Err(fault
            .get("until")?
            .refuse(format_args!("the fault starts at {start}"), "give a later time"));
    }
    let span = |key| fault.optional(key, Field::positive_span);
    let refuse = |key, problem, fix| Err(fault.get(key)?.refuse(problem, fix));
    let (pattern, limit) = match (span("for")?, span("every")?, span("mtbf")?, span("mttr")?) {
        (Some(_), None, None, None) if until.is_some() => {
            return refuse("until", "`for` already ends this fault", "keep one of them");
        }
        (length, None, None, None) => {
            (Pattern::Once, length.map(|length| start + length).or(until))
        }
        (Some(length), Some(period), None, None) if length <= period => {
            (Pattern::Every { period, length }, until)
        }
        (Some(_), Some(_), None, None) => {
            return refuse("for", "that is longer than `every`", "shorten it, or lengthen `every`");
        }
        (None, Some(_), None, None) => {
            return refuse("for", "a repeating fault needs a length", "add one, such as `for: 5m`");
        }
        (None, None, Some(healthy), Some(broken)) => (Pattern::Random { healthy, broken }, until),
        (_, _, Some(_), None) => {
            return refuse(
                "mttr",
                "`mtbf` needs it",
                "add the mean time to repair, such as `mttr: 5m`",
            );
        }
        (_, _, None, Some(_)) => {
            return refuse(
                "mtbf",
                "`mttr` needs it",
                "add the mean time between failures, such as `mtbf: 6h`",
            );
        }
        (..) => {
            return refuse(
                "mtbf",
                "a random fault takes neither `for` nor `every`",
                "remove them; `at` and `until` bound it",
            );
        }
    };
    Ok(Schedule { within: start..limit.unwrap_or(Time::NEVER), pattern })
}
