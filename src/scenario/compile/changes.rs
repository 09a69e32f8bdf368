//! The `changes` block. Patches are applied before the run, so a bad one is refused at once.

use super::autoscalers::Autoscalers;
use super::fleet::Rules;
use super::nodes::{Groups, revised_node_pool};
use super::rollouts;
use super::targets::Targets;
use super::times::read_at;
use super::workloads::Workload;
use crate::base::{AutoscalerId, ChangeId, GroupId, Named, RuleId, Table, Time, WorkloadId};
use crate::control::node::karpenter;
use crate::diagnostic::{Error, Fix, NewValue, Result, Warning, WarningKind, abridged};
use crate::document::dates::Clock;
use crate::document::yaml::Node;
use crate::document::{Field, FieldPath};
use crate::manifest::nodes::NodeRole;
use crate::manifest::{self, Class, Object, ScaleTarget};
use crate::plan::{Action, Change};
use crate::scenario::documents::find_object;
use crate::scenario::schema::keys_of;

/// The things that changes act on.
pub(super) struct Scope<'s, 'a> {
    pub(super) targets: &'s Targets<'a>,
    /// The manifests, as patched so far.
    pub(super) objects: Vec<Object>,
    pub(super) workloads: &'s mut Table<WorkloadId, Workload>,
    pub(super) autoscalers: &'s mut Autoscalers<'a>,
    pub(super) rules: &'s mut Rules,
    pub(super) groups: &'s Groups,
    /// The NodePools' later generations, in order.
    pub(super) node_pools: Vec<(GroupId, karpenter::NodePool)>,
}

pub(super) fn read(
    field: &Field,
    scope: &mut Scope,
    clock: Clock,
    warnings: &mut Vec<Warning>,
) -> Result<Table<ChangeId, Change>> {
    let mut timed = Vec::new();
    for item in field.items()? {
        item.only(keys_of("change"))?;
        timed.push((read_at(&item.get("at")?, clock, warnings)?, item));
    }
    timed.sort_by_key(|(at, _)| *at);
    // A strategy holds from t=0, so it is read before any patch.
    for (_, item) in &timed {
        if item.has_key("workload") && rollouts::is_rollout(item)? {
            let id =
                item.get("workload")?.naming(|name| scope.targets.workload_names.find(name))?;
            let (member, workload) =
                (&scope.targets.workloads[id], &mut scope.workloads[id].planned);
            rollouts::prepare(item, member, &scope.objects, workload, warnings)?;
        }
    }
    let mut changes = Table::default();
    for (at, item) in timed {
        let workload = item.get("workload")?;
        let actions = if workload.is_present() {
            item.only(keys_of("scaleChange"))?;
            let id = workload.naming(|name| scope.targets.workload_names.find(name))?;
            if scope.workloads[id].planned.task.is_some() {
                let fix = "change its `minReplicaCount`, or pause it";
                return Err(workload.refuse("a ScaledJob has no count to set", fix));
            }
            vec![match rollouts::is_rollout(&item)? {
                true => rollouts::read(&item, id, &mut scope.workloads[id].planned)?,
                false => Action::Scale { workload: id, replicas: item.get("replicas")?.count()? },
            }]
        } else {
            scope.edit(at, &item, warnings)?
        };
        for action in actions {
            let (path, location) = (item.path().to_owned(), item.location().clone());
            changes.push(Change { at, action, path, location });
        }
    }
    Ok(changes)
}

impl Scope<'_, '_> {
    fn edit(
        &mut self,
        at: Time,
        change: &Field,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Action>> {
        let field = change.get("object")?;
        let Some((kind, name)) = field.scalar().and_then(|(text, _)| text.split_once('/')) else {
            let fix = "write it like `ScaledObject/checkout`, or give `workload` and `replicas`";
            return Err(field.expected("`KIND/NAME`", fix));
        };
        let fix =
            "start it with a change of its own, such as `{at: 10m, workload: web, rollout: true}`";
        change.get("rollout")?.forbid("a patch starts no rollout", fix)?;
        change.only(keys_of("objectChange"))?;
        let targets = self.targets;
        let is_of_kind = |id: &WorkloadId| {
            let planned = &self.workloads[*id].planned;
            let kinds = [planned.kind.name(), &targets.workloads[*id].kind];
            planned.task.is_none() && kinds.iter().any(|known| known.eq_ignore_ascii_case(kind))
        };
        let namesakes = targets.workload_names.lookup(name).unwrap_or_default();
        if let Some(workload) = namesakes.into_iter().find(is_of_kind) {
            return self.edit_workload(workload, at, change, warnings);
        }
        let object = field.blame(find_object(&self.objects, kind, name))?;
        if let Some(rule) = self.rules.of_object(object) {
            return self.edit_rule(rule, object, change, warnings);
        }
        if let Some(autoscaler) = targets.autoscalers.position(|member| member.object == object) {
            return Ok(vec![self.edit_autoscaler(autoscaler, at, change, warnings)?]);
        }
        if self.groups.switches.karpenter
            && self.objects[object].node_role() == Some(NodeRole::NodePool)
        {
            return self.edit_node_pool(object, change, warnings);
        }
        let message = format!(
            "Only changes to autoscalers, workloads, NodePools and PlacementRules are simulated, so this one to {} has no effect.",
            self.objects[object].title()
        );
        let fix = Fix::in_scenario("remove the change", change.path(), NewValue::Removed);
        warnings.push(field.warning(WarningKind::NotModelled, message, fix));
        Ok(Vec::new())
    }

    fn edit_node_pool(
        &mut self,
        object: usize,
        change: &Field,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Action>> {
        let object = &mut self.objects[object];
        let (before, group) = (object.node.clone(), self.groups.find(&object.name.name)?);
        apply(change, &mut object.node)?;
        let revised = revised_node_pool(object, &before, change, warnings);
        self.node_pools.push((group, revised.map_err(|error| after(change, error))?));
        Ok(vec![Action::PatchNodePool(group)])
    }

    /// Patches a PlacementRule. A patch that changes nothing never reaches the controller.
    fn edit_rule(
        &mut self,
        rule: RuleId,
        object: usize,
        change: &Field,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Action>> {
        let object = &mut self.objects[object];
        let before = object.node.clone();
        apply(change, &mut object.node)?;
        let has_new_spec =
            !object.root().get("spec")?.means_the_same_as(&Field::root(&before).get("spec")?);
        if has_new_spec {
            self.rules.revise(rule, object, warnings).map_err(|error| after(change, error))?;
        }
        if object.node.means_the_same_as(&before) {
            return Ok(Vec::new());
        }
        Ok(vec![Action::PatchRule { rule, has_new_spec }])
    }

    fn edit_autoscaler(
        &mut self,
        id: AutoscalerId,
        at: Time,
        change: &Field,
        warnings: &mut Vec<Warning>,
    ) -> Result<Action> {
        let object = &mut self.objects[self.targets.autoscalers[id].object];
        let before = ScaleTarget::read(object)?;
        apply(change, &mut object.node)?;
        let now = ScaleTarget::read(object)?;
        if now.name != before.name || !now.kind.eq_ignore_ascii_case(&before.kind) {
            let path = change.path();
            let problem = format!("`{path}` changes `spec.scaleTargetRef`, which is not simulated");
            let fix = "use one autoscaler for each workload, and pause the one that is out of use";
            return Err(Error::new(problem, fix).at(change.location()));
        }
        if object.class == Class::ScaledJob {
            let first = &self.workloads[self.targets.autoscalers[id].workload];
            let changed = manifest::Workload::read(object, warnings)?.admitted(first.defaults);
            if !changed.is_scheduled_like(&first.manifest) {
                let message = format!(
                    "After `{}`, jobs are still scheduled by their first requests and choice of nodes.",
                    change.path()
                );
                let fix = "try the new ones in a run of their own, with `--set`";
                warnings.push(change.warning(WarningKind::NotModelled, message, fix));
            }
        }
        self.revise(id, at, warnings).map_err(|error| after(change, error))
    }

    fn revise(
        &mut self,
        id: AutoscalerId,
        at: Time,
        warnings: &mut Vec<Warning>,
    ) -> Result<Action> {
        let member = &self.targets.autoscalers[id];
        let (object, workload) = (&self.objects[member.object], &self.workloads[member.workload]);
        self.autoscalers.revise(id, at, object, workload, warnings)?;
        Ok(Action::PatchAutoscaler(id))
    }

    fn edit_workload(
        &mut self,
        id: WorkloadId,
        at: Time,
        change: &Field,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Action>> {
        let member = &self.targets.workloads[id];
        let (kind, name) = (member.kind.clone(), member.name.clone());
        let mut stand_in =
            Object::new(kind, name, Class::Other, Node::empty_map(change.location()));
        let object = member.object.map_or(&mut stand_in, |index| &mut self.objects[index]);
        // Only a change that writes the count scales, whatever the manifest said at first.
        let count_key = self.workloads[id].planned.kind.count_key();
        object.node.entry("spec", change.location()).remove(count_key);
        let before = object.node.clone();
        apply(change, &mut object.node)?;
        object.warn_of_unknown_fields(warnings)?;

        let (spec, spec_before) = (object.root().get("spec")?, Field::root(&before).get("spec")?);
        let mut actions = Vec::new();
        if spec.has_key(count_key) {
            let replicas = spec.optional(count_key, |count| count.api_count(0))?.unwrap_or(1);
            actions.push(Action::Scale { workload: id, replicas });
        }
        let planned = &self.workloads[id].planned;
        let has_strategy = planned.lifecycle.strategy.is_some();
        if has_strategy {
            let strategy = manifest::read_strategy(&spec, planned.kind)?;
            actions.insert(0, Action::PatchStrategy { workload: id, strategy });
        }
        let is_simulated =
            |key: &str| key == count_key || has_strategy && manifest::STRATEGY_KEYS.contains(&key);
        let mut others = spec.entries()?.into_iter().filter(|(key, _)| !is_simulated(key));
        let differs = |key: &str, field: &Field| {
            !spec_before.get(key).is_ok_and(|before| before.means_the_same_as(field))
        };
        if let Some((_, changed)) = others.find(|(key, field)| differs(key, field)) {
            let message = format!(
                "`{}` changes `{}`. A patch starts no rollout, and only its count and its requests are simulated: the HPA sees new requests on all pods at once, and the scheduler keeps the old ones.",
                change.path(),
                changed.path()
            );
            let mut fix = format!("to scale, change `spec.{count_key}`");
            if planned.can_roll_out {
                let name = abridged(&planned.name);
                fix += &format!(
                    "; to replace the pods, add the change `{{at: {at}, workload: {name}, rollout: true}}`"
                );
            }
            warnings.push(change.warning(WarningKind::NotModelled, message, fix));
            let workload = &mut self.workloads[id];
            workload.manifest =
                manifest::Workload::read(object, warnings)?.admitted(workload.defaults);
            let autoscalers = self.targets.autoscalers.iter();
            for (autoscaler, _) in autoscalers.filter(|(_, member)| member.workload == id) {
                actions.push(self.revise(autoscaler, at, warnings)?);
            }
        }
        Ok(actions)
    }
}

/// The error of an object that was accepted until `change` was made.
fn after(change: &Field, error: Error) -> Error {
    error.within(format_args!("after `{}`", change.path()))
}

/// Applies a change's `patch`, then its `set`.
fn apply(change: &Field, object: &mut Node) -> Result<()> {
    let (patch, set) = (change.get("patch")?, change.get("set")?);
    if !patch.is_present() && !set.is_present() {
        let fix = "add a JSON merge patch, or `set: {PATH: VALUE}`";
        return Err(patch.refuse("a change to an object needs one", fix));
    }
    patch.entries()?;
    if let Some(patch) = patch.node() {
        object.merge(patch);
    }
    for (path, value) in set.entries()? {
        let node = value.node().cloned().unwrap_or_else(|| Node::null(value.location()));
        value.blame(FieldPath::parse(path).and_then(|path| path.set(object, node.untyped())))?;
    }
    Ok(())
}
