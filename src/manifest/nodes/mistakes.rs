//! What is wrong with a NodePool that can still be read.

use super::node_pool::{CAPACITY_TYPE, NodePool};
use crate::diagnostic::{Result, Warning, WarningKind, nearest};
use crate::document::Field;
use crate::manifest::{Object, placeholder};

/// The finding for an object of Karpenter's API group that was meant to be a NodePool.
pub(crate) fn misspelt_kind(object: &Object) -> Option<Warning> {
    let root = object.root().untracked();
    let is_meant = root.text_at("apiVersion")?.starts_with("karpenter.sh/")
        && strsim::osa_distance(&object.kind.to_lowercase(), "nodepool") <= 2;
    let kind = root.get("kind").ok().filter(|_| is_meant)?;
    let message =
        format!("This would be refused: {}, but its API group has no such kind.", kind.described());
    Some(kind.warning(WarningKind::Invalid, message, "did you mean `NodePool`?"))
}

pub(super) fn warn_of_all(object: &Object, warnings: &mut Vec<Warning>) -> Result<()> {
    object.warn_of_unknown_fields(warnings)?;
    let spec = object.root().get("spec")?;
    spec.warn_of_others(&["template", "disruption", "limits", "weight", "replicas"], warnings)?;
    let mut of_node = vec![
        "requirements",
        "nodeClassRef",
        "taints",
        "startupTaints",
        "expireAfter",
        "terminationGracePeriod",
    ];
    let mut of_disruption = vec!["consolidationPolicy", "consolidateAfter", "budgets"];
    let disruption = spec.get("disruption")?;
    if NodePool::is_v1(object) {
        let (after, expiry) = (disruption.get("consolidateAfter")?, disruption.get("expireAfter")?);
        if disruption.is_present() && !after.is_present() {
            let message = format!(
                "This would be refused: {}, and `disruption` requires it.",
                after.described()
            );
            warnings.push(after.warning(
                WarningKind::Invalid,
                message,
                after.edit("set `consolidateAfter: 1m`", "1m"),
            ));
        }
        let policy = disruption.get("consolidationPolicy")?;
        if disruption.text_at("consolidationPolicy") == Some("WhenUnderutilized") {
            let message =
                format!("This would be refused: {}, which v1 has renamed.", policy.described());
            let fix = policy.edit("write `WhenEmptyOrUnderutilized`", "WhenEmptyOrUnderutilized");
            warnings.push(policy.warning(WarningKind::Invalid, message, fix));
        }
        let fix = "move it to `spec.template.spec.expireAfter`";
        expiry.forbid("`karpenter.sh/v1` does not have it there", fix)?;
    } else {
        of_node.push("kubelet");
        of_disruption.push("expireAfter");
    }
    spec.dig(&["template", "spec"])?.warn_of_others(&of_node, warnings)?;
    disruption.warn_of_others(&of_disruption, warnings)?;
    warn_of_capacity_types(&spec.dig(&["template", "spec", "requirements"])?, warnings)?;
    let budgets = disruption.get("budgets")?.items()?;
    budgets.iter().try_for_each(|it| {
        it.warn_of_others(&["nodes", "reasons", "schedule", "duration"], warnings)
    })
}

fn warn_of_capacity_types(requirements: &Field, warnings: &mut Vec<Warning>) -> Result<()> {
    const KNOWN: [&str; 3] = ["spot", "on-demand", "reserved"];
    for requirement in
        requirements.items()?.iter().filter(|it| it.text_at("key") == Some(CAPACITY_TYPE))
    {
        for value in requirement.get("values")?.items()? {
            if !KNOWN.contains(&value.text()?) && !placeholder::is_in(&value) {
                let message = format!("{}, and no node has that capacity type.", value.described());
                let meant = nearest(&value.text()?.replace('_', "-"), KNOWN).unwrap_or(KNOWN[1]);
                let fix = value.edit(format!("did you mean `{meant}`?"), meant);
                warnings.push(value.warning(WarningKind::CannotWork, message, fix));
            }
        }
    }
    Ok(())
}
