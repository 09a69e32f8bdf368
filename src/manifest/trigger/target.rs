//! A trigger's target: its type, its amount, and the settings that give them.

use super::metadata::Metadata;
use super::{ASSUMED_TARGET, EXTERNAL_TARGETS, Role, TargetKind, Trigger, openstack, rules};
use crate::base::Milli;
use crate::control::hpa::Target;
use crate::control::keda::Version;
use crate::diagnostic::{MetricPaths, MetricSettings, Result, Setting};
use crate::document::Field;
use crate::manifest::trigger_table::Row;

impl Trigger<'_> {
    pub(super) fn target_kind(&self) -> Result<Option<TargetKind>> {
        let field = self.field.get("metricType")?;
        match (field.scalar(), self.role) {
            (None | Some(("", _)), _) | (_, Role::Jobs) => Ok(None),
            // The scaler refuses only this one, and no HPA sees the type of a formula's input.
            (Some((name, _)), Role::Formula) if name != "Utilization" => {
                Ok(field.choice(&EXTERNAL_TARGETS).ok())
            }
            _ => field.choice(&EXTERNAL_TARGETS).map(Some),
        }
    }

    pub(super) fn settings(&self, row: &Row, target: Target) -> Result<MetricSettings> {
        let setting = |keys: Option<&'static str>, default: &str| -> Result<Option<Setting>> {
            let Some(keys) = keys else { return Ok(None) };
            let by_default = default.parse::<f64>().is_ok().then(|| Setting {
                name: keys.chars().take_while(char::is_ascii_alphanumeric).collect(),
                value: default.to_owned(),
                location: self.field.location().clone(),
                is_default: true,
            });
            Ok(self.metadata.find(keys)?.map_or(by_default, |field| field.as_setting()))
        };
        let item = self.field.path().to_owned();
        let other_type = (forced_kind(row).is_none() && self.metadata.version >= Version(7))
            .then(|| MetricPaths::other_metric_type(&item, matches!(target, Target::Value(_))));
        let target = setting(row.target_key, row.target_default)?;
        let activation = setting(row.activation_key, row.activation_default.unwrap_or_default())?;
        let path = |setting: &Setting| format!("{item}.metadata.{}", setting.name);
        let paths = MetricPaths {
            target: target.as_ref().filter(|_| row.target_key != Some(ASSUMED_TARGET)).map(path),
            // An old KEDA may lack the key, and there is no call to lower its default.
            activation: activation.as_ref().filter(|setting| !setting.is_default).map(path),
            other_type,
            item,
        };
        Ok(MetricSettings { target, activation, paths })
    }

    /// The target's amount, or `None` if this row's target is switched off.
    pub(super) fn target_amount(&self, row: &Row) -> Result<Option<Milli>> {
        let Metadata { version, .. } = self.metadata;
        let key = row.target_key.unwrap_or_default();
        let has_formula = self.role == Role::Formula;
        let waived = has_formula
            && row.formula_waives_target.is_some_and(|versions| versions.contains(version));
        let field = match (self.metadata.find(key)?, row.target_default) {
            (Some(field), _) => field,
            (None, "off") => return Ok(None),
            // The source that stands for the server gives the target.
            (None, "server") => return Ok(Some(Milli::ZERO)),
            (None, "required") if waived => return Ok(Some(Milli::ZERO)),
            // An HPA can't have a target of 0, so that default is as good as none.
            (None, default) => {
                match default.parse().ok().filter(|default| *default > 0 || has_formula) {
                    Some(default) => return Ok(Some(Milli::from_whole(default))),
                    None => self.metadata.require(key)?,
                }
            }
        };
        match version.quantity(self.threshold(&field, row)?) {
            amount if amount > Milli::ZERO => Ok(Some(amount)),
            _ if row.target_default == "off" => Ok(None),
            _ if has_formula => Ok(Some(Milli::ZERO)),
            _ if self.role == Role::Jobs => {
                let error =
                    field.refuse("with such a target no job ever starts", "raise it above 0");
                Err(rules::conflicts(self).pop().unwrap_or(error.though_stored()))
            }
            _ => Err(field.refuse("the HPA that KEDA makes needs a target above 0", "raise it")),
        }
    }

    /// A target or an activation value, as the scaler holds it.
    pub(super) fn threshold(&self, field: &Field, row: &Row) -> Result<f64> {
        Ok(openstack::threshold(&self.metadata, self.metadata.number(field, row.target_number)?))
    }
}

/// The type of target that the row's scaler uses whatever the trigger says.
pub(super) fn forced_kind(row: &Row) -> Option<TargetKind> {
    EXTERNAL_TARGETS.iter().find(|(name, _)| *name == row.metric_type).map(|(_, kind)| *kind)
}
