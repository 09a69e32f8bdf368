//! A `cron` trigger's window and count.

use jiff::tz::TimeZone;

use super::metadata::Metadata;
use crate::control::cron::{Schedule, Window};
use crate::control::keda::{Scaler, Version};
use crate::diagnostic::{Error, Result};
use crate::document::Field;

pub(super) fn read(metadata: &Metadata) -> Result<Scaler> {
    // Go minds the case, and jiff does not.
    let find = |name: &str| match name {
        // That is the zone of KEDA's own container.
        "Local" => Some(TimeZone::UTC),
        _ => TimeZone::get(name).ok().filter(|zone| zone.iana_name() == Some(name)),
    };
    let fix = "use an IANA name, such as `Europe/Paris` or `UTC`";
    let zone = metadata.require("timezone")?.parsed("a time zone", fix, find);
    // Only a poll looks the zone up, and fails.
    let zone = zone.map_err(Error::though_stored)?;
    let (start, end) = (metadata.require("start")?, metadata.require("end")?);
    if start.text()? == end.text()? {
        return Err(end.refuse("so is `start`", "give the window different ends"));
    }
    let schedule = |field: &Field| {
        let fix = "write minute, hour, day of the month, month and day of the week, such as `0 8 * * 1-5`";
        Schedule::parse(field.text()?, &zone).map_err(|problem| field.refuse(problem, fix))
    };
    let window = Box::new(Window { start: schedule(&start)?, end: schedule(&end)? });
    let takes_zero = metadata.version < Version(16);
    let not_zero =
        |text: &str| text.parse::<i32>().ok().filter(|replicas| takes_zero || *replicas != 0);
    let desired = metadata.require("desiredReplicas")?;
    let replicas =
        desired.parsed("a whole number other than 0", "write it like \"3\"", not_zero)?;
    Ok(Scaler::Cron { window, replicas: replicas.into() })
}
