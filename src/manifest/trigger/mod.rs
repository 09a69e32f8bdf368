//! One of a ScaledObject's triggers, read by its rows in the trigger table.

mod backend;
mod cron;
mod metadata;
mod openstack;
mod rabbitmq;
mod resource;
mod rows;
mod rules;
mod settings;
mod stray_keys;
mod target;

use self::backend::strict_setting;
use self::metadata::Metadata;
use self::target::forced_kind;
use super::metric::{Metric, Origin};
use super::object::{Class, Object};
use super::trigger_table::Row;
use super::versions::{naming_other_versions, require_version};
use crate::base::Milli;
use crate::control::hpa::Target;
use crate::control::keda::{Scaler, Version};
use crate::diagnostic::{Result, Warning};
use crate::document::Field;

pub(super) type TargetKind = fn(Milli) -> Target;

pub(super) const EXTERNAL_TARGETS: [(&str, TargetKind); 2] =
    [("AverageValue", Target::AverageValue), ("Value", Target::Value)];

/// The key of `metadata` that gives a target to a type of trigger that no KEDA has.
pub(crate) const ASSUMED_TARGET: &str = "dryscale.dev/target";

/// What a trigger's value goes into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    HpaMetric,
    Formula,
    Jobs,
}

impl Role {
    pub(crate) fn in_object(object: &Object) -> Self {
        let target = object.root().dig(&["spec", "advanced", "scalingModifiers", "target"]);
        match object.class {
            Class::ScaledJob => Self::Jobs,
            _ if target.is_ok_and(|target| target.has_text()) => Self::Formula,
            _ => Self::HpaMetric,
        }
    }
}

/// Refuses a trigger as [`read`] does, and names the other versions that accept it.
pub(crate) fn check(field: &Field, version: Version, role: Role) -> Result<()> {
    let check = |version, warnings: &mut _| read(field, 0, version, role, warnings).map(drop);
    check(version, &mut Vec::new()).map_err(|error| naming_other_versions(error, check))
}

/// The findings for what an accepted trigger leaves out and only a real backend needs, such as an
/// address.
pub(crate) fn omissions(field: &Field, version: Version) -> Vec<Warning> {
    let Ok(trigger) = Trigger::new(&field.untracked(), version, Role::HpaMetric) else {
        return Vec::new();
    };
    let errors = settings::missing(&trigger).into_iter().chain(rules::omissions(&trigger));
    errors.map(|error| error.into_finding(field.location())).collect()
}

/// The metrics that the trigger gives the HPA: one, except for the Solace types.
pub(super) fn read(
    field: &Field,
    index: usize,
    version: Version,
    role: Role,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Metric>> {
    let known = ["type", "name", "metadata", "metricType", "useCachedMetrics", "authenticationRef"];
    field.warn_of_others(&known, warnings)?;
    field.optional("authenticationRef", |reference| reference.get("name")?.api_string())?;
    require_version(&field.get("metricType")?, Version(7), version)?;
    require_version(&field.get("useCachedMetrics")?, Version(9), version)?;
    let name = field.optional("name", Field::api_string)?.filter(|name| !name.is_empty());
    let trigger = Trigger::new(field, version, role)?;

    let rows = trigger.rows()?;
    let mut metrics = Vec::new();
    for row in &rows {
        trigger.check_keys(row, warnings)?;
        if let Some((target, origin)) = trigger.metric(row, warnings)? {
            metrics.push(Metric {
                index,
                name: name.map(str::to_owned),
                kind: trigger.metadata.kind.to_owned(),
                target,
                origin,
                settings: trigger.settings(row, target)?,
                location: field.location().clone(),
            });
        }
    }
    if metrics.is_empty() {
        let keys: Vec<&str> = rows.iter().filter_map(|row| row.target_key).collect();
        let fix = format!("set one of {}", keys.join(", "));
        return Err(field.get("metadata")?.refuse("it sets no target above 0", fix));
    }
    let refusals = settings::malformed(&trigger).into_iter().chain(rules::conflicts(&trigger));
    warnings.extend(refusals.map(|error| error.into_finding(field.location())));
    Ok(metrics)
}

struct Trigger<'a> {
    field: Field<'a>,
    metadata: Metadata<'a>,
    role: Role,
}

impl<'a> Trigger<'a> {
    fn new(field: &Field<'a>, version: Version, role: Role) -> Result<Self> {
        let kind = field.get("type")?.api_name()?;
        let metadata = Metadata::new(field.get("metadata")?, kind, version)?;
        Ok(Self { field: field.clone(), metadata, role })
    }

    /// A setting that is not blank, and its text, for a check that changes no result.
    fn written(&self, key: &str) -> Option<(Field<'a>, &'a str)> {
        let metadata = self.metadata.field.untracked();
        Some((metadata.get(key).ok()?, metadata.text_at(key)?))
    }

    fn is_from_environment(&self, key: &str) -> bool {
        self.written(&format!("{key}FromEnv")).is_some()
    }

    fn has_authentication(&self) -> bool {
        self.field.untracked().get("authenticationRef").is_ok_and(|it| it.text_at("name").is_some())
    }

    /// The row's target and origin, or `None` if its target is switched off.
    fn metric(&self, row: &Row, warnings: &mut Vec<Warning>) -> Result<Option<(Target, Origin)>> {
        let cached_field = self.field.get("useCachedMetrics")?;
        let cached = cached_field.is_present() && cached_field.api_boolean()?;
        if cached && matches!(row.active, "resource" | "cron") {
            let problem = format_args!("KEDA refuses that on a `{}` trigger", row.kind);
            return Err(cached_field.refuse(problem, "remove it"));
        }
        if row.active == "resource" {
            return resource::read(&self.field, &self.metadata).map(Some);
        }
        let Some(amount) = self.target_amount(row)? else { return Ok(None) };
        let given = self.target_kind()?;
        let target = forced_kind(row).or(given).unwrap_or(Target::AverageValue)(amount);
        let scaler = match row.active {
            "cron" => cron::read(&self.metadata)?,
            _ => Scaler::Backend(self.backend(row, amount)?),
        };
        let strict_setting = strict_setting(row, self.metadata.version);
        let measures = match row.kind {
            "openstack-metric" => Some(openstack::read(&self.metadata, warnings)?),
            _ => None,
        };
        Ok(Some((target, Origin::Trigger { scaler, cached, strict_setting, measures })))
    }
}
