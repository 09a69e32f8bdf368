//! The warning about times that state no zone, in a scenario whose `start` states one.

use crate::diagnostic::{Result, Warning, WarningKind, abridged, counted};
use crate::document::Field;
use crate::document::dates::{self, Clock};

/// Warns once, at the first such time. The times have been read, so each is valid.
pub(super) fn warn_of_bare_times(
    root: &Field,
    clock: Clock,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let root = root.untracked();
    let stated = root.text_at("start").and_then(dates::stated_zone);
    let Some((zone, name)) = stated else { return Ok(()) };
    let is_misleading = |text: &str| {
        let is_bare = dates::time_of_day(text).is_some()
            || dates::date_and_time(text).is_some() && dates::stated_zone(text).is_none();
        let instant = clock.parse(text).map(|time| time.on_wall_clock(clock.start));
        is_bare && instant.is_some_and(|instant| !zone.to_offset(instant).is_zero())
    };
    let mut bare = times(&root)?;
    bare.retain(|(text, _)| is_misleading(text));
    let Some((text, field)) = bare.first() else { return Ok(()) };
    let (path, text) = (field.path(), abridged(text));
    let mut message = format!(
        "`{path}` has the time `{text}`, which is read as UTC, though `start` is in {name}."
    );
    if bare.len() > 1 {
        message += &format!(" The same goes for {}.", counted(bare.len() as u64 - 1, "other time"));
    }
    let fix = format!("write `{text} {name}`, or `{text} UTC` if that is meant");
    warnings.push(field.warning(WarningKind::TimeWithoutZone, message, fix));
    Ok(())
}

/// Each time on the run's clock, with the field that gives it.
fn times<'a>(root: &Field<'a>) -> Result<Vec<(&'a str, Field<'a>)>> {
    let (mut fields, mut points) = (vec![root.get("warmup")?], Vec::new());
    let lists =
        [("faults", &["at", "until"][..]), ("changes", &["at"]), ("expect", &["from", "to"])];
    for (list, keys) in lists {
        for item in root.get(list)?.items()?.iter().filter(|item| item.is_map()) {
            fields.extend(keys.iter().filter_map(|key| item.get(key).ok()));
        }
    }
    let mut signals = Vec::from_iter(root.get("signals")?.entries()?.into_iter().map(|it| it.1));
    while let Some(signal) = signals.pop() {
        if !signal.is_map() {
            continue;
        }
        for shape in ["base", "sum", "product"] {
            signals.extend(signal.get(shape)?.one_or_more()?);
        }
        for shape in ["steps", "ramp"] {
            points.extend(signal.get(shape)?.entries()?);
        }
        fields.push(signal.dig(&["sine", "shift"])?);
        for spike in signal.get("spikes")?.one_or_more()? {
            fields.push(spike.get("at")?);
        }
    }
    let values = fields.into_iter().filter_map(|field| Some((field.scalar()?.0, field)));
    Ok(values.chain(points).collect())
}
