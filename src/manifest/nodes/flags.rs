//! The Cluster Autoscaler's flags: from the scenario, or else from its Deployment, or else its defaults.

use std::collections::BTreeMap;

use super::cluster_autoscaler::{FLAGS, arguments, groups_of, mistakes};
use crate::base::{Named, Span};
use crate::control::node::cluster_autoscaler::{Expander, Flags};
use crate::diagnostic::{Location, Result, Setting, Warning, WarningKind, suggestion};
use crate::document::Field;
use crate::document::yaml::{Node, ScalarKind, Value};
use crate::manifest::{Object, parse_boolean};
use crate::plan::ClusterAutoscaler;

/// The flag that may be given several times.
const IGNORED_LABEL: &str = "balancing-ignore-label";
/// Each flag that is simulated, with its default in 1.36.
const DEFAULTS: [(&str, &str); 30] = [
    ("scan-interval", "10s"),
    ("frequent-loops-enabled", "true"),
    ("expander", "least-waste"),
    ("new-pod-scale-up-delay", "0s"),
    ("max-nodes-total", "0"),
    ("max-nodes-per-scaleup", "1000"),
    ("balance-similar-node-groups", "false"),
    ("balancing-ignore-label", ""),
    ("enforce-node-group-min-size", "false"),
    ("max-node-provision-time", "15m"),
    ("initial-node-group-backoff-duration", "5m"),
    ("max-node-group-backoff-duration", "30m"),
    ("node-group-backoff-reset-timeout", "3h"),
    ("ok-total-unready-count", "3"),
    ("max-total-unready-percentage", "45"),
    ("scale-down-enabled", "true"),
    ("scale-down-utilization-threshold", "0.5"),
    ("ignore-daemonsets-utilization", "false"),
    ("scale-down-unneeded-time", "10m"),
    ("unremovable-node-recheck-timeout", "5m"),
    ("scale-down-delay-after-add", "10m"),
    ("scale-down-delay-after-delete", "0s"),
    ("scale-down-delay-after-failure", "3m"),
    ("scale-down-delay-type-local", "false"),
    ("max-scale-down-parallelism", "10"),
    ("max-drain-parallelism", "1"),
    ("node-delete-delay-after-taint", "5s"),
    ("max-pod-eviction-time", "2m"),
    ("max-graceful-termination-sec", "600"),
    ("max-bulk-soft-taint-count", "10"),
];

pub(crate) fn default_of(flag: &str) -> Option<&'static str> {
    DEFAULTS.iter().find(|(name, _)| *name == flag).map(|(_, value)| *value)
}

pub(super) fn simulated_flags() -> impl Iterator<Item = &'static str> {
    DEFAULTS.into_iter().map(|(flag, _)| flag)
}

/// Whether a flag is a boolean, and so takes no word after it.
pub(super) fn is_switch(flag: &str) -> bool {
    matches!(default_of(flag), Some("true" | "false"))
}

/// Reads the flags of a Deployment that comes with no scenario.
pub(crate) fn flags_of(deployment: &Object, warnings: &mut Vec<Warning>) -> Result<Flags> {
    let none = Node::null(&deployment.node.location);
    Ok(read_flags(&Field::root(&none), Some(deployment), warnings)?.flags)
}

/// Reads the flags. `block` is the scenario's, which may be absent.
pub(crate) fn read_flags(
    block: &Field,
    deployment: Option<&Object>,
    warnings: &mut Vec<Warning>,
) -> Result<ClusterAutoscaler> {
    deployment.map(groups_of).transpose()?;
    warnings.extend(deployment.into_iter().flat_map(mistakes));
    let arguments = deployment.map(arguments).unwrap_or_default();
    let home = deployment.map_or(block.location(), |object| &object.node.location);
    let scalar = |text: &str, at: &Location| Node {
        value: Value::Scalar(text.to_owned(), ScalarKind::Untyped),
        location: at.clone(),
    };
    let (mut values, mut settings) = (Node::empty_map(home), BTreeMap::new());
    for (flag, default) in DEFAULTS {
        let own = Vec::from_iter(arguments.iter().filter(|argument| argument.flag == flag));
        let stated = block.get(flag)?.node();
        let node = match (stated, own.last()) {
            (Some(node), _) => node.clone(),
            (None, Some(last)) if flag == IGNORED_LABEL => {
                scalar(&Vec::from_iter(own.iter().map(|it| it.value)).join(","), last.location)
            }
            (None, Some(last)) => scalar(last.value, last.location),
            (None, None) => scalar(default, home),
        };
        let path = match deployment.filter(|_| stated.is_none()) {
            Some(object) => format!("{}/--{flag}", object.title()),
            None => format!("{FLAGS}{flag}"),
        };
        let value = Field::root(&node).untracked().text().unwrap_or_default().to_owned();
        let is_default = stated.is_none() && own.is_empty();
        settings.insert(
            flag,
            (
                path,
                Setting {
                    name: flag.to_owned(),
                    value,
                    location: node.location.clone(),
                    is_default,
                },
            ),
        );
        *values.entry(flag, home) = node;
    }
    Ok(ClusterAutoscaler { flags: read(&block.standing_for(&values), warnings)?, settings })
}

fn read(values: &Field, warnings: &mut Vec<Warning>) -> Result<Flags> {
    let (span, count) = (|flag| values.get(flag)?.span(), |flag| values.get(flag)?.count());
    let positive =
        |flag| values.get(flag)?.count_within(1..=i32::MAX.unsigned_abs(), "write it like `10`");
    let switch =
        |flag| values.get(flag)?.parsed("a boolean", "write `true` or `false`", parse_boolean);
    Ok(Flags {
        scan_interval: values.get("scan-interval")?.positive_span()?,
        frequent_loops: switch("frequent-loops-enabled")?,
        expanders: read_expanders(&values.get("expander")?, warnings)?,
        new_pod_delay: span("new-pod-scale-up-delay")?,
        max_nodes_total: count("max-nodes-total")?,
        max_nodes_per_scale_up: Some(count("max-nodes-per-scaleup")?)
            .filter(|most| *most > 0)
            .unwrap_or(u32::MAX),
        balances: switch("balance-similar-node-groups")?,
        ignored_labels: words(&values.get(IGNORED_LABEL)?)?
            .into_iter()
            .map(str::to_owned)
            .collect(),
        enforces_minimum: switch("enforce-node-group-min-size")?,
        max_provision_time: values.get("max-node-provision-time")?.positive_span()?,
        initial_back_off: values.get("initial-node-group-backoff-duration")?.positive_span()?,
        max_back_off: values.get("max-node-group-backoff-duration")?.positive_span()?,
        back_off_reset: span("node-group-backoff-reset-timeout")?,
        ok_unready_count: count("ok-total-unready-count")?,
        max_unready_percentage: values.get("max-total-unready-percentage")?.non_negative()?,
        scales_down: switch("scale-down-enabled")?,
        utilization_threshold: values.get("scale-down-utilization-threshold")?.parsed(
            "a share from 0 to 1",
            "write it like `0.5`",
            |text| text.parse().ok().filter(|it| (0.0..=1.0).contains(it)),
        )?,
        ignores_daemon_sets: switch("ignore-daemonsets-utilization")?,
        unneeded_time: span("scale-down-unneeded-time")?,
        recheck_timeout: span("unremovable-node-recheck-timeout")?,
        delay_after_add: span("scale-down-delay-after-add")?,
        delay_after_delete: span("scale-down-delay-after-delete")?,
        delay_after_failure: span("scale-down-delay-after-failure")?,
        delays_are_local: switch("scale-down-delay-type-local")?,
        max_deletions: positive("max-scale-down-parallelism")?,
        max_drains: positive("max-drain-parallelism")?,
        delay_after_taint: span("node-delete-delay-after-taint")?,
        max_eviction_time: span("max-pod-eviction-time")?,
        max_grace_period: Span::from_seconds(count("max-graceful-termination-sec")?.into()),
        max_soft_taints: count("max-bulk-soft-taint-count")?,
    })
}

/// The words of a list, or of a text with commas between them.
fn words<'a>(field: &Field<'a>) -> Result<Vec<&'a str>> {
    let texts = field.one_or_more()?.iter().map(Field::text).collect::<Result<Vec<_>>>()?;
    Ok(texts
        .into_iter()
        .flat_map(|text| text.split(','))
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .collect())
}

fn read_expanders(field: &Field, warnings: &mut Vec<Warning>) -> Result<Vec<Expander>> {
    let (known, mut expanders) = (Expander::named(), Vec::new());
    for word in words(field)? {
        if let Some((_, expander)) = known.iter().find(|(name, _)| *name == word) {
            expanders.push(*expander);
        } else if ["price", "grpc"].contains(&word) {
            let message =
                format!("The expander `{word}` is not simulated, so here it keeps every option.");
            warnings.push(field.warning(
                WarningKind::NotModelled,
                message,
                "rank the groups with `priority` instead",
            ));
        } else {
            let fix = suggestion(word, known.iter().map(|(name, _)| *name));
            return Err(field.expected("expanders with commas between them", fix));
        }
    }
    Ok(expanders)
}
