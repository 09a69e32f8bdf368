//! The keys of an `openstack-metric` trigger that decide what Gnocchi answers.

use super::metadata::Metadata;
use crate::control::keda::{Aggregation, MeasuresQuery};
use crate::diagnostic::{Fix, Result, Warning, WarningKind};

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
    Ok(query)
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
