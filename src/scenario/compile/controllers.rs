//! The `controllers` block: versions and flags.

use crate::base::{Named, Span};
use crate::control::hpa::Settings;
use crate::control::kubernetes::{FeatureGates, Gate, Kubernetes};
use crate::diagnostic::Result;
use crate::document::Field;
use crate::manifest::versions;
use crate::plan::Controllers;
use crate::scenario::schema::keys_of;

pub(super) fn read(field: &Field) -> Result<Controllers> {
    field.only(keys_of("controllers"))?;
    let period = |controller, key, default| -> Result<Span> {
        let flags = field.get(controller)?;
        flags.only(keys_of(controller))?;
        Ok(flags.optional(key, Field::positive_span)?.unwrap_or(default))
    };
    let (keda, hpa) = (field.get("keda")?, field.get("hpa")?);
    keda.only(keys_of("keda"))?;
    hpa.only(keys_of("hpa"))?;
    let Controllers { keda: latest, hpa: defaults, scan_interval, resync, .. } =
        Controllers::default();
    let kubernetes = read_kubernetes(&field.get("kubernetes")?)?;
    let records_scaling_to_zero = kubernetes.records_scaling_to_zero();
    let phases = [("aligned", false), ("seeded", true)];
    Ok(Controllers {
        shifts_phases: field.choice_at("phases", &phases)?.unwrap_or(false),
        scan_interval: period("escalator", "scanInterval", scan_interval)?,
        resync: period("placement", "resync", resync)?,
        keda: keda.optional("version", versions::read_keda)?.unwrap_or(latest),
        kubernetes,
        hpa: read_hpa(&hpa, Settings { records_scaling_to_zero, ..defaults })?,
    })
}

fn read_kubernetes(field: &Field) -> Result<Kubernetes> {
    field.only(keys_of("kubernetes"))?;
    let named_version = field.optional("version", versions::read_kubernetes)?;
    let (settings, known) = (field.get("featureGates")?, Gate::named());
    settings.only(&known.iter().map(|(name, _)| *name).collect::<Vec<_>>())?;
    let mut gates = FeatureGates::DEFAULTS;
    for (name, gate) in known {
        if let Some(on) = settings.optional(name, Field::boolean)? {
            gates.set(gate, on);
        }
    }
    let kubernetes = Kubernetes { named_version, gates };
    let Some((gate, problem)) = kubernetes.contradiction() else { return Ok(kubernetes) };
    Err(settings.get(gate.name())?.refuse(problem, "remove it, or give another `version`"))
}

fn read_hpa(flags: &Field, defaults: Settings) -> Result<Settings> {
    let sync_period = flags.optional("syncPeriod", Field::positive_span)?;
    let tolerance = flags.optional("tolerance", Field::non_negative)?;
    let stabilization = flags.optional("downscaleStabilization", Field::span)?;
    Ok(Settings {
        sync_period: sync_period.unwrap_or(defaults.sync_period),
        tolerance: tolerance.unwrap_or(defaults.tolerance),
        downscale_stabilization: stabilization.unwrap_or(defaults.downscale_stabilization),
        ..defaults
    })
}
