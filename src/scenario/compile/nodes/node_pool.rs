//! Karpenter: the `controllers.karpenter` block, and each NodePool with its entry.

use std::collections::BTreeMap;

use super::{Admission, instance_types, read_settings, refuse_too_many};
use crate::base::Span;
use crate::control::node::karpenter::{self, Flags};
use crate::control::node::{Offering, Offerings};
use crate::diagnostic::{Result, Warning, WarningKind, nearest};
use crate::document::Field;
use crate::document::yaml::{Node, map};
use crate::manifest::Object;
use crate::manifest::nodes::NodePool;
use crate::model::nodes::Settings;
use crate::plan::{self, Group, NodeSetup, Scaler};
use crate::scenario::schema::keys_of;

/// The warning for a NodePool in a scenario that does not turn Karpenter on.
pub(super) fn off(object: &Object) -> Warning {
    let message = format!(
        "{} is not simulated, since Karpenter is off in this scenario: its limits hold no pod back, and no pod waits for its nodes.",
        object.title()
    );
    object.root().warning(
        WarningKind::NotModelled,
        message,
        "to turn it on, add `karpenter: {}` under `controllers`",
    )
}

/// The warning for a node class that changes the room on its nodes.
pub(super) fn of_class(object: &Object) -> Option<Warning> {
    let spec = object.node.child("spec")?;
    let key = ["kubelet", "maxPods"].into_iter().find(|key| spec.has_key(key))?;
    let message = format!(
        "{} is simulated without its `{key}`, which can limit the pods on a node.",
        object.title()
    );
    let fix = "give its pools an `overhead` for what it reserves; a limit on the number of pods is not modelled";
    Some(object.root().warning(WarningKind::NotModelled, message, fix))
}

/// Reads Karpenter's flags and the instance types, if it `has_pools`.
pub(super) fn read_setup(root: &Field, has_pools: bool) -> Result<NodeSetup> {
    let (block, types) = (root.dig(&["controllers", "karpenter"])?, root.get("instanceTypes")?);
    block.only(keys_of("karpenter"))?;
    if !has_pools {
        block.forbid(
            "the manifests hold no NodePool",
            "list Karpenter's NodePools under `manifests`",
        )?;
        let fix =
            "list its NodePools under `manifests`, and add `karpenter: {}` under `controllers`";
        types.forbid("only Karpenter has instance types, and it is off", fix)?;
        return Ok(NodeSetup::default());
    }
    let span = |key, seconds| {
        block
            .optional(key, Field::positive_span)
            .map(|it| it.unwrap_or(Span::from_seconds(seconds)))
    };
    Ok(NodeSetup {
        karpenter: Some(Flags {
            batch_idle: span("batch-idle-duration", 1)?,
            batch_max: span("batch-max-duration", 10)?,
        }),
        types: instance_types::read(&types)?.into(),
        uses_catalogue: !types.is_present(),
        ..NodeSetup::default()
    })
}

/// Refuses an entry that gives no size, and so was meant for a NodePool of nearly its name.
pub(super) fn refuse_near_miss(
    name: &str,
    entry: &Field,
    pools: &BTreeMap<&str, &Object>,
) -> Result<()> {
    match nearest(name, pools.keys().copied()).filter(|_| !entry.has_key("allocatable")) {
        Some(meant) => {
            Err(entry.refuse("no NodePool has that name", format!("did you mean `{meant}`?")))
        }
        None => Ok(()),
    }
}

pub(super) fn read(
    object: &Object,
    entry: Option<&Field>,
    setup: &NodeSetup,
    warnings: &mut Vec<Warning>,
) -> Result<(Group, Admission)> {
    let mut usual = map! {nodes: "auto", boot: "60s"};
    usual.for_each(&mut |node: &mut Node| node.location = object.node.location.clone());
    let entry = entry.cloned().unwrap_or(Field::root(&usual));
    for key in keys_of("cloudGroup") {
        entry.get(key)?.forbid(
            format_args!(
                "the nodes of {} come from its requirements and the instance types",
                object.title()
            ),
            "remove it",
        )?;
    }
    let pool = NodePool::read(object, warnings)?;
    let offerings = pool.offerings(&setup.types);
    warnings.extend(NodePool::unmodelled(object, &setup.types)?);
    if offerings.types.is_empty() {
        let source = if setup.uses_catalogue { "the catalogue" } else { "`instanceTypes`" };
        let message =
            format!("{} allows no type of {source}, so here it launches nothing.", object.title());
        let fix = "list its types under `instanceTypes`, with the labels that it requires";
        warnings.push(object.root().warning(WarningKind::NotWired, message, fix));
    }
    let (nodes, settings) = (entry.get("nodes")?, read_settings(&entry)?);
    let starts_warm = nodes.scalar().is_some_and(|(text, _)| text == "auto");
    let initial = if starts_warm { Vec::new() } else { read_initial(&nodes, &offerings, setup)? };
    let spec = karpenter::Pool {
        overhead: settings.size.overhead,
        generations: vec![pool.spec.clone()],
        starts_warm,
    };
    let group = Group {
        name: object.name.name.clone(),
        nodes: Settings { initial, types: Some(setup.types.clone()), ..settings },
        scaler: Scaler::Karpenter(plan::NodePool { spec, offerings, spot_only: pool.spot_only() }),
        labels: pool.labels.clone(),
        price_per_hour: None,
        location: object.node.location.clone(),
        outline: object.node.outline(),
        entry: entry.outline(),
    };
    Ok((group, Admission::NodePool(pool)))
}

/// Reads the first nodes, each as the cheapest offering of its type that the pool allows.
fn read_initial(
    field: &Field,
    allowed: &Offerings,
    setup: &NodeSetup,
) -> Result<Vec<(Option<Offering>, u32)>> {
    if field.is_present() && !field.is_map() {
        let fix = "write it like `{m5.large: 2}`, or `auto` for what the first pods need";
        return Err(field.expected("a count for each instance type, or `auto`", fix));
    }
    let mut initial = Vec::new();
    for (name, count) in field.entries()? {
        let id = count.blame(setup.find_type(name))?;
        let priced = allowed.capacities.of(id).filter_map(|it| Some((it.price(&setup.types)?, it)));
        let cheapest = priced.filter(|_| allowed.has(id)).min_by(|a, b| a.0.total_cmp(&b.0));
        let refusal = || {
            count.refuse(
                "the NodePool's requirements don't allow that type",
                "name one that they allow",
            )
        };
        initial.push((Some(cheapest.ok_or_else(refusal)?.1), count.count()?));
    }
    initial.sort();
    refuse_too_many(field, initial.iter().map(|(_, count)| *count).fold(0, u32::saturating_add))?;
    Ok(initial)
}

/// A NodePool after a `change`. Its template stays as it was, since drift is not simulated.
pub(in crate::scenario::compile) fn revised(
    object: &Object,
    before: &Node,
    change: &Field,
    warnings: &mut Vec<Warning>,
) -> Result<karpenter::NodePool> {
    let path = ["spec", "template"];
    if !object.root().dig(&path)?.means_the_same_as(&Field::manifest(before).dig(&path)?) {
        let message = format!(
            "`{}` changes the template of {}. Karpenter would replace its nodes as drifted, which is not simulated, and the first requirements, labels and taints stay in force.",
            change.path(),
            object.title()
        );
        warnings.push(change.warning(
            WarningKind::NotModelled,
            message,
            "try the new template in a run of its own, with `--set`",
        ));
    }
    Ok(NodePool::read(object, warnings)?.spec)
}
