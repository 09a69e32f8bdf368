//! The changes that start a rollout, and the strategy that they make a workload's manifest give.

use super::delays;
use super::targets::WorkloadMember;
use crate::base::WorkloadId;
use crate::control::WorkloadKind;
use crate::control::rollout::Strategy;
use crate::diagnostic::{Result, Warning, abridged};
use crate::document::Field;
use crate::document::yaml::Node;
use crate::manifest::{Object, read_strategy};
use crate::model::pods::Revision;
use crate::plan::{Action, Workload};

/// The keys that only a rollout has.
const OWN_KEYS: [&str; 2] = ["startup", "neverReady"];

/// Whether an item of `changes` that names a workload starts a rollout.
pub(super) fn is_rollout(change: &Field) -> Result<bool> {
    let is_rollout = change.optional("rollout", Field::boolean)?.unwrap_or(false);
    for key in OWN_KEYS.into_iter().filter(|_| !is_rollout) {
        change
            .get(key)?
            .forbid("it belongs to a new version of the pods", "add `rollout: true`")?;
    }
    Ok(is_rollout)
}

/// Gives the workload the strategy of its manifest as it is at t=0, unless it can't roll out.
pub(super) fn prepare(
    change: &Field,
    member: &WorkloadMember,
    objects: &[Object],
    workload: &mut Workload,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    if !workload.can_roll_out {
        let problem = format_args!(
            "that is a {}, and only a Deployment or a StatefulSet rolls out here",
            abridged(&member.kind)
        );
        let fix = "remove the change; the workload can still be scaled";
        return Err(change.get("workload")?.refuse(problem, fix));
    }
    let object = member.object.map(|index| &objects[index]);
    if let Some(paused) = object.map(|it| it.root().dig(&["spec", "paused"])).transpose()?
        && paused.is_present()
        && paused.api_boolean()?
    {
        let fix = "set it to `false`, and put the rollout at the time of `kubectl rollout resume`";
        return Err(paused.refuse("a paused Deployment does not roll out", fix));
    }
    workload.lifecycle.strategy = Some(strategy_of(object, workload.kind, change)?);
    warnings.extend(object.map(Object::ignored_max_unavailable).transpose()?.flatten());
    Ok(())
}

pub(super) fn read(change: &Field, id: WorkloadId, workload: &mut Workload) -> Result<Action> {
    let is_never_ready = change.optional("neverReady", Field::boolean)?.unwrap_or(false);
    let startup = change.optional("startup", delays::read)?;
    workload.lifecycle.revisions.push(Revision { startup, is_never_ready });
    Ok(Action::RollOut { workload: id, replicas: change.optional("replicas", Field::count)? })
}

/// The strategy in a workload's manifest, or the default without one. `near` is any field.
pub(super) fn strategy_of(
    object: Option<&Object>,
    kind: WorkloadKind,
    near: &Field,
) -> Result<Strategy> {
    match object {
        Some(object) => read_strategy(&object.root().get("spec")?, kind),
        None => read_strategy(&Field::root(&Node::null(near.location())), kind),
    }
}
