//! The keys of an `openstack-metric` trigger that decide what Gnocchi answers, and its thresholds.

use super::metadata::Metadata;
use crate::control::keda::{Aggregation, MeasuresQuery};
use crate::diagnostic::{Fix, Result, Warning, WarningKind};
use crate::manifest::strconv::float;

pub(super) fn read(metadata: &Metadata, warnings: &mut Vec<Warning>) -> Result<MeasuresQuery> {
    let field = metadata.require("granularity")?;
    let positive = |text: &str| text.parse::<i32>().ok().filter(|seconds| *seconds > 0);
    let granularity =
        field.parsed("a whole number of seconds above 0", "write it like \"60\"", positive)?.into();
    let method = metadata.require("aggregationMethod")?;
    let name = method.text()?.trim();
    let of_rate = name.strip_prefix("rate:");
    let query = MeasuresQuery {
        granularity,
        aggregation: aggregation(of_rate.unwrap_or(name)),
        is_rate: of_rate.is_some(),
    };
    if query.aggregation.is_none() {
        let message =
            format!("{}. Gnocchi has no such method, and fails every query.", method.described());
        let fix = "use mean, sum, min, max, first, last, count, std, median or 1pct to 99pct, with or without `rate:` before it";
        let fix = method.edit(fix, "mean");
        warnings.push(method.warning(WarningKind::UnknownField, message, fix));
    }
    if metadata.version.looks_ahead_in_gnocchi() && query.reach() > 0 {
        let message = format!(
            "With a granularity of {granularity}, KEDA {} asks for measures from {} seconds in the future. It finds none, and reads 0, in all but the first minute of each bucket.",
            metadata.version,
            query.reach()
        );
        let words = "set `granularity: \"60\"` if the metric's archive policy has that";
        let fix = Fix::upgrade("2.20").or(words, field.path(), 60);
        warnings.push(field.warning(WarningKind::GnocchiWindowAhead, message, fix));
    }
    warnings.extend(rounded_target(metadata)?);
    Ok(query)
}

/// A threshold as the scaler holds it (`parseOpenstackMetricMetadata`).
pub(super) fn threshold(metadata: &Metadata, written: f64) -> f64 {
    let is_narrow =
        metadata.kind == "openstack-metric" && metadata.version.reads_openstack_thresholds_as_f32();
    if is_narrow { f64::from(written as f32) } else { written }
}

fn rounded_target(metadata: &Metadata) -> Result<Option<Warning>> {
    let Some(field) = metadata.find("threshold")? else { return Ok(None) };
    let (written, version) = (float(&field)?, metadata.version);
    let held = version.quantity(threshold(metadata, written));
    Ok((held < version.quantity(written)).then(|| {
        let message = format!(
            "{}, which KEDA {version} reads with 32 bits and cuts to {}. A value that is an exact multiple of it asks for one pod more.",
            field.described(),
            held.as_f64()
        );
        field.warning(WarningKind::TargetRounded, message, Fix::upgrade("2.18"))
    }))
}

fn aggregation(method: &str) -> Option<Aggregation> {
    Some(match method {
        "mean" => Aggregation::Mean,
        "sum" => Aggregation::Sum,
        "min" => Aggregation::Min,
        "max" => Aggregation::Max,
        "first" => Aggregation::First,
        "last" => Aggregation::Last,
        "count" => Aggregation::Count,
        "std" => Aggregation::Std,
        "median" => Aggregation::Percentile(50),
        _ => match method.strip_suffix("pct")?.parse() {
            Ok(percent @ 1..100) => Aggregation::Percentile(percent),
            _ => return None,
        },
    })
}
