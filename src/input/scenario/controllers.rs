//! `controllers`: versions and flags.

use crate::control::hpa::Settings;
use crate::control::keda::Version;
use crate::error::Result;
use crate::input::field::Field;
use crate::sim::plan::Controllers;
use crate::units::Span;

pub(super) fn read(field: &Field) -> Result<Controllers> {
    field.only(&["keda", "hpa", "escalator", "placement", "phases"])?;
    let period = |controller, key, default_seconds| -> Result<Span> {
        let flags = field.get(controller)?;
        flags.only(&[key])?;
        Ok(flags
            .optional(key, Field::positive_span)?
            .unwrap_or(Span::from_seconds(default_seconds)))
    };
    let (keda, hpa) = (field.get("keda")?, field.get("hpa")?);
    keda.only(&["version"])?;
    hpa.only(&["syncPeriod", "tolerance", "downscaleStabilization"])?;
    let defaults = Settings::default();
    Ok(Controllers {
        shifts_phases: field
            .optional("phases", |phases| phases.choice(&[("aligned", false), ("seeded", true)]))?
            .unwrap_or(false),
        scan_interval: period("escalator", "scanInterval", 60)?,
        resync: period("placement", "resync", 10 * 3_600)?,
        keda: keda.optional("version", read_version)?.unwrap_or(Version::LATEST),
        hpa: Settings {
            sync_period: hpa
                .optional("syncPeriod", Field::positive_span)?
                .unwrap_or(defaults.sync_period),
            tolerance: hpa
                .optional("tolerance", Field::non_negative)?
                .unwrap_or(defaults.tolerance),
            downscale_stabilization: hpa
                .optional("downscaleStabilization", Field::span)?
                .unwrap_or(defaults.downscale_stabilization),
        },
    })
}

fn read_version(field: &Field) -> Result<Version> {
    let fix = "use 2.4, or one from 2.12 to 2.20; quote \"2.20\", which some tools shorten to 2.2";
    field.parsed("a KEDA version that is simulated", fix, |text| {
        Version::parse(text).filter(|version| version.is_simulated())
    })
}
