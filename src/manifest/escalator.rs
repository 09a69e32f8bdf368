//! Escalator's configuration, refused wherever Escalator would not start (`ValidateNodeGroup`).

use std::sync::Arc;

use super::object::{Class, Object};
use super::{ignore, repeated_keys};
use crate::base::Span;
use crate::control::node::escalator::Config;
use crate::diagnostic::{Result, Warning, WarningKind, nearest};
use crate::document::yaml::{self, Node, Value};
use crate::document::{Field, Name};

use crate::diagnostic::fixes::{SCALE_UP_THRESHOLD, TAINT_LOWER, TAINT_UPPER};

pub(super) const KEYS: [&str; 22] = [
    "name",
    "label_key",
    "label_value",
    "cloud_provider_group_name",
    "min_nodes",
    "max_nodes",
    "dry_mode",
    "scale_on_starve",
    TAINT_LOWER,
    TAINT_UPPER,
    SCALE_UP_THRESHOLD,
    "slow_node_removal_rate",
    "fast_node_removal_rate",
    "soft_delete_grace_period",
    "hard_delete_grace_period",
    "scale_up_cool_down_period",
    "max_node_age",
    "taint_effect",
    "aws",
    "unhealthy_node_grace_period",
    "health_check_newest_nodes_percent",
    "max_unhealthy_nodes_percent",
];

pub(crate) struct NodeGroup {
    /// The settings. Both node counts are 0 when the group adopts the cloud's limits.
    pub(crate) config: Config,
    /// The key and the value that its nodes bear.
    pub(crate) label: (String, String),
}

/// Each group in a bare configuration or in a ConfigMap, as an object of the kind `Escalator`.
/// The items of a typed list have no `kind` of their own.
pub(super) fn groups_in(document: &Field, is_list_item: bool) -> Result<Vec<Object>> {
    let kind = document.get("kind")?;
    let mut groups = if !kind.is_present() && document.get("node_groups")?.is_present() {
        listed_in(document.node().expect("it has groups"))?
    } else {
        let files = files_in(document)?;
        if !files.is_empty() && (kind.is_present() || !is_list_item) {
            kind.choice(&[("ConfigMap", ())])?;
        }
        files.into_iter().flat_map(|(_, groups)| groups).collect()
    };
    let mut original = document.node().filter(|_| !groups.is_empty()).cloned();
    original.iter_mut().for_each(Node::keep_last_of_each_key);
    let original = original.map(Arc::new);
    groups.iter_mut().for_each(|group| group.original.clone_from(&original));
    Ok(groups)
}

/// The key of each configuration in a ConfigMap, with its groups.
pub(crate) fn files_in<'a>(map: &Field<'a>) -> Result<Vec<(&'a str, Vec<Object>)>> {
    let mut files = Vec::new();
    for (key, file) in map.get("data")?.entries().unwrap_or_default() {
        let starts_groups = |line: &str| {
            line.trim_start_matches(['{', ' ', '"'])
                .strip_prefix("node_groups")
                .is_some_and(|rest| rest.starts_with([':', '"']))
        };
        let Some((text, _)) = file.scalar().filter(|(text, _)| text.lines().any(starts_groups))
        else {
            continue;
        };
        let mut groups = Vec::new();
        for embedded in yaml::parse_embedded(text, file.location())? {
            groups.extend(listed_in(&embedded)?);
        }
        files.push((key, groups));
    }
    Ok(files)
}

/// A bare configuration of these groups, of which there must be at least one.
pub(crate) fn configuration(groups: &[&Object]) -> Node {
    let location = &groups[0].node.location;
    let mut root = Node::empty_map(location);
    root.entry("node_groups", location).value =
        Value::List(groups.iter().map(|group| group.node.clone()).collect());
    root
}

fn listed_in(configuration: &Node) -> Result<Vec<Object>> {
    let as_object = |group: &Field| {
        let name = Name { name: group.get("name")?.api_name()?.to_owned(), namespace: None };
        let mut node = group.node().expect("it has a name").clone();
        let overridden = repeated_keys::keep_last(Class::NodeGroup, &mut node);
        let kind = "Escalator".to_owned();
        Ok(Object { overridden, ..Object::new(kind, name, Class::NodeGroup, node) })
    };
    // A second list would hide whole groups, with no object left to carry a warning.
    Field::root(configuration).get("node_groups")?;
    Field::manifest(configuration).get("node_groups")?.each(as_object)
}

pub(crate) fn read(object: &Object, warnings: &mut Vec<Warning>) -> Result<NodeGroup> {
    let group = object.root();
    let label = (
        group.get("label_key")?.api_name()?.to_owned(),
        group.get("label_value")?.api_name()?.to_owned(),
    );
    group.get("cloud_provider_group_name")?.api_name()?;
    check_unsimulated(&group)?;
    object.reading(warnings, |warnings| {
        warnings.extend_from_slice(&object.overridden);
        warn_of_ignored_keys(&group, warnings)
    })?;
    let count =
        |key| group.optional(key, |field| field.api_count(0)).map(Option::unwrap_or_default);
    let (min_nodes, max_nodes) = (count("min_nodes")?, count("max_nodes")?);
    let (lower, upper, scale_up) =
        (count(TAINT_LOWER)?, count(TAINT_UPPER)?, count(SCALE_UP_THRESHOLD)?);
    let (slow, fast) =
        (integer(&group, "slow_node_removal_rate")?, integer(&group, "fast_node_removal_rate")?);
    let soft_grace = period(&group.get("soft_delete_grace_period")?)?;
    let hard_grace = period(&group.get("hard_delete_grace_period")?)?;
    let rules = [
        (
            "max_nodes",
            min_nodes < max_nodes || min_nodes == 0,
            format!("above `min_nodes`, which is {min_nodes}"),
        ),
        (TAINT_LOWER, lower > 0, "above 0".to_owned()),
        (TAINT_UPPER, upper > lower, format!("above `{TAINT_LOWER}`, which is {lower}")),
        (SCALE_UP_THRESHOLD, scale_up > upper, format!("above `{TAINT_UPPER}`, which is {upper}")),
        (
            "fast_node_removal_rate",
            fast >= slow,
            format!("at least `slow_node_removal_rate`, which is {slow}"),
        ),
        (
            "hard_delete_grace_period",
            hard_grace > soft_grace,
            format!("longer than `soft_delete_grace_period`, which is {soft_grace}"),
        ),
    ];
    if let Some((key, _, demand)) = rules.into_iter().find(|(_, holds, _)| !holds) {
        let field = group.get(key)?;
        let fix = if field.is_present() { "raise it" } else { "add it; a missing number is 0" };
        return Err(field.refuse(format_args!("Escalator starts only if it is {demand}"), fix));
    }
    let effects =
        [("", false), ("NoSchedule", false), ("PreferNoSchedule", false), ("NoExecute", true)];
    let config = Config {
        min_nodes,
        max_nodes,
        lower_threshold: lower.into(),
        upper_threshold: upper.into(),
        scale_up_threshold: scale_up.into(),
        slow_removal_rate: slow,
        fast_removal_rate: fast,
        soft_grace,
        hard_grace,
        cool_down: period(&group.get("scale_up_cool_down_period")?)?,
        max_node_age: group.optional("max_node_age", go_duration)?.filter(|age| *age > Span::ZERO),
        taint_evicts: group.choice_at("taint_effect", &effects)?.unwrap_or(false),
        dry_mode: group.optional("dry_mode", Field::api_boolean)?.unwrap_or(false),
        scale_on_starve: group.optional("scale_on_starve", Field::api_boolean)?.unwrap_or(false),
    };
    Ok(NodeGroup { config, label })
}

/// Checks the keys that change nothing while nodes are healthy, but can stop Escalator starting.
fn check_unsimulated(group: &Field) -> Result<()> {
    group.get("aws")?.choice_at("lifecycle", &[("on-demand", ()), ("spot", ()), ("", ())])?;
    let grace = group.get("unhealthy_node_grace_period")?;
    if grace.has_text() {
        period(&grace)?;
        group.get("health_check_newest_nodes_percent")?.api_integer(1..=100)?;
        group.optional("max_unhealthy_nodes_percent", |percent| percent.api_integer(0..=99))?;
    }
    Ok(())
}

fn warn_of_ignored_keys(group: &Field, warnings: &mut Vec<Warning>) -> Result<()> {
    let ours = group.get(ignore::KEY)?;
    let is_stray = |field: &Field| !KEYS.contains(&field.path()) && field.path() != ours.path();
    for field in group.entries_from_files()?.filter(is_stray) {
        let is_retired = field.path() == "scale_up_cool_down_timeout";
        let meant = nearest(field.path(), KEYS).filter(|_| !is_retired);
        let words = match meant {
            Some(meant) => &format!("did you mean `{meant}`?"),
            None if is_retired => "remove it; the lock lasts for `scale_up_cool_down_period` alone",
            None => "remove it; if a later Escalator reads it, that is not simulated",
        };
        let message = format!("Escalator, as of March 2026, ignores `{}`.", field.path());
        warnings.push(field.warning(WarningKind::UnknownField, message, field.moved(words, meant)));
    }
    Ok(())
}

fn integer(group: &Field, key: &str) -> Result<i64> {
    Ok(group.optional(key, Field::api_int32)?.unwrap_or(0))
}

fn period(field: &Field) -> Result<Span> {
    Some(go_duration(field)?)
        .filter(|span| *span > Span::ZERO)
        .ok_or_else(|| field.expected("longer than 0", "write it like `2m`"))
}

fn go_duration(field: &Field) -> Result<Span> {
    field
        .go_duration("write it like `90s` or `24h`; Escalator takes neither days nor a bare number")
}
