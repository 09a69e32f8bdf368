//! A CPU or memory trigger, which only becomes a metric of the HPA.

use super::metadata::Metadata;
use crate::base::Named;
use crate::control::hpa::Target;
use crate::control::keda::Version;
use crate::diagnostic::Result;
use crate::document::Field;
use crate::manifest::{Origin, hpa_metric};
use crate::plan::Resource;

pub(super) fn read(trigger: &Field, metadata: &Metadata) -> Result<(Target, Origin)> {
    let version = metadata.version;
    let old_type = metadata.find("type")?;
    if let Some(field) = old_type.as_ref().filter(|_| version >= Version(18)) {
        let problem = format_args!("KEDA {version} refuses it: it was removed in 2.18");
        return Err(field.refuse(problem, "move it to the trigger's `metricType`"));
    }
    let type_field = match old_type {
        None if version < Version(7) => metadata.require("type")?,
        old_type => old_type.unwrap_or(trigger.get("metricType")?),
    };
    let value = metadata.require("value")?;
    let target = if type_field.choice(&[("Utilization", true), ("AverageValue", false)])? {
        let positive = |text: &str| text.parse().ok().filter(|percent| *percent > 0);
        let fix = "write it like \"70\"";
        Target::Utilization(value.parsed("a whole percentage above 0", fix, positive)?)
    } else {
        Target::AverageValue(hpa_metric::positive(&value)?)
    };
    let container = metadata.find("containerName@2.8")?;
    let container = container.map(|name| name.text().map(str::to_owned)).transpose()?;
    let resource = trigger.get("type")?.choice(&Resource::named())?;
    Ok((target, Origin::Usage { resource, container }))
}
