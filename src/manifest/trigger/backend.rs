//! How a trigger's scaler treats its backend: when it connects, when it is active, and what it
//! makes of an empty reply.

use super::{Trigger, rabbitmq};
use crate::base::Milli;
use crate::control::keda::{Activation, Backend, Connects, OnEmpty, Partitioning, Version};
use crate::diagnostic::Result;
use crate::manifest::strconv::{boolean, float};
use crate::manifest::trigger_table::{Dated, Row};

impl Trigger<'_> {
    pub(super) fn backend(&self, row: &Row, target: Milli) -> Result<Backend> {
        let key = row.activation_key.unwrap_or_default();
        let field = match row.activation_default {
            Some("required") => Some(self.metadata.require(key)?),
            _ => self.metadata.find(key)?,
        };
        let threshold = match field {
            Some(field) => self.threshold(&field, row)?,
            None => row.activation_default.and_then(|default| default.parse().ok()).unwrap_or(0.0),
        };
        let ceiling = match row.cap.and_then(|cap| cap.split_once('=')) {
            Some((key, default)) => {
                self.metadata.find(key)?.map_or(Ok(table_number(default)), |field| float(&field))?
            }
            None => f64::INFINITY,
        };
        Ok(Backend {
            activation: match row.active {
                "always" => Activation::Always,
                "at-target" => Activation::AtLeast(target.as_f64()),
                "whole-above" => Activation::WholePartAbove(threshold),
                _ => Activation::Above(threshold),
            },
            on_empty: self.on_empty(row, threshold)?,
            zero_is_empty: row.active == "nonzero-above",
            ceiling,
            lists_metrics: row.active == "server",
            connects: self.connects(row),
            partitioning: self.partitioning(target)?,
        })
    }

    fn connects(&self, row: &Row) -> Connects {
        match row.connects.filter(|versions| versions.contains(self.metadata.version)) {
            None => Connects::AtEachQuery,
            Some(_) if row.kind == "rabbitmq" => rabbitmq::connects(&self.metadata.field),
            Some(_) => Connects::WhenBuilt,
        }
    }

    fn partitioning(&self, target: Milli) -> Result<Option<Partitioning>> {
        let is_on = |key| self.metadata.find(key)?.map_or(Ok(false), |field| boolean(&field));
        let (is_capped, evenly) = match self.metadata.kind {
            "kafka" | "apache-kafka" => {
                let evenly = is_on("ensureEvenDistributionOfPartitions@2.18")?;
                let is_capped = evenly
                    || is_on("limitToPartitionsWithLag@2.13")?
                    || !is_on("allowIdleConsumers")?;
                (is_capped, evenly)
            }
            kind => (matches!(kind, "liiklus" | "azure-eventhub"), false),
        };
        let threshold = target.0 / 1000;
        Ok(is_capped.then_some(Partitioning { partitions: None, threshold, evenly }))
    }

    fn on_empty(&self, row: &Row, activation: f64) -> Result<OnEmpty> {
        let mut rule = row.on_empty.unwrap_or("0");
        let switch = row.empty_switch.map(Switch::parse);
        if let Some(switch) = switch
            && let Some(field) = self.metadata.find(switch.key)?
        {
            let Some((setting, switched)) = switch.effect else {
                return float(&field).map(OnEmpty::Value);
            };
            if boolean(&field)? == setting {
                rule = switched;
            }
        }
        Ok(match (rule, rule.strip_prefix("value:")) {
            ("error", _) => OnEmpty::Error,
            ("no-metric", _) => OnEmpty::NoMetric,
            ("active", _) => OnEmpty::ActiveValue(activation),
            (_, Some(key)) => OnEmpty::Value(float(&self.metadata.require(key)?)?),
            (number, None) => OnEmpty::Value(table_number(number)),
        })
    }
}

/// A row's `empty_switch`.
#[derive(Clone, Copy)]
pub(super) struct Switch {
    pub(super) key: &'static str,
    /// The setting that changes `on_empty`, and what to, or `None` if the key holds a number.
    effect: Option<(bool, &'static str)>,
}

impl Switch {
    pub(super) fn parse(text: &'static str) -> Self {
        let (key, effect) = text.split_once('=').unwrap_or((text, ""));
        Self {
            key,
            effect: effect.split_once(':').map(|(setting, rule)| (setting == "true", rule)),
        }
    }
}

/// The `KEY=VALUE` in the metadata, as `--set` spells it, that makes an empty reply an error.
pub(super) fn strict_setting(row: &Row, version: Version) -> Option<String> {
    let switch = Switch::parse(row.empty_switch?);
    let Dated { word: key, since } = Dated::parse(switch.key);
    (version >= since).then(|| match switch.effect {
        Some((setting, "error")) => format!("{key}={setting}"),
        _ => format!("{key}=null"),
    })
}

fn table_number(cell: &str) -> f64 {
    cell.parse().expect("the trigger table has a number here")
}
