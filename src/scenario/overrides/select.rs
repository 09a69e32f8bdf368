//! The objects that take part after a swap: the new version of each of the scenario's own, and any
//! other that the scenario names or that scales one of its workloads. The rest of a chart is left.

use std::collections::BTreeSet;

use super::mentions::Mentions;
use crate::diagnostic::{Error, Location, Result, Warning, WarningKind, suggestion};
use crate::document::{Directory, Field, Name};
use crate::manifest::nodes::NodeRole;
use crate::manifest::{Class, Manifests, Object, ScaleTarget};
use crate::scenario::switches::Switches;

/// Selects from `new`. `own` are the scenario's objects, and `absent` its missing manifest files.
pub(in crate::scenario) fn select_objects(
    root: &Field,
    own: &[Object],
    absent: &[Field],
    new: &Manifests,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Object>> {
    let mentions = Mentions::of(root)?;
    let mut selected = Selection { new: &new.objects, taken: BTreeSet::new(), kept: Vec::new() };
    for object in own.iter().filter(|object| takes_part(object, own)) {
        selected.replace(object, own, warnings)?;
    }
    selected.take_mentioned(&mentions, own);
    selected.take_partners(&mentions);
    let stands_alone = !own.is_empty() && absent.is_empty();
    selected.check_mentions(&mentions, stands_alone, warnings)?;
    if selected.taken.is_empty() {
        let problem = "the scenario is about none of the new manifests";
        let fix = "name one of their workloads under `workloads`, or run it without them";
        if !stands_alone {
            return Err(Error::new(problem, fix).at(root.location()));
        }
        warnings.push(not_swapped(root.location(), format!("Nothing is swapped: {problem}."), fix));
    }
    selected.take_for_nodes(own, Switches::of(root), warnings);
    for entry in absent {
        let message = format!(
            "{}, which does not exist. The new manifests stand for it, and a changed query goes unnoticed.",
            entry.described()
        );
        let fix = "correct the path, or remove the entry";
        warnings.push(not_swapped(entry.location(), message, fix));
    }
    let taken: Vec<&Object> = selected.taken.iter().map(|index| &new.objects[*index]).collect();
    let is_of_taken = |warning: &&Warning| {
        taken.iter().any(|object| object.node.location.to_string() == warning.location.to_string())
    };
    warnings.extend(new.warnings.iter().filter(is_of_taken).cloned());
    Ok(selected.kept.into_iter().chain(taken).cloned().collect())
}

struct Selection<'a> {
    new: &'a [Object],
    /// The selected objects, as indices into `new`.
    taken: BTreeSet<usize>,
    /// The scenario's own objects that nothing replaces.
    kept: Vec<&'a Object>,
}

impl<'a> Selection<'a> {
    fn members(&self) -> impl Iterator<Item = &'a Object> {
        self.kept.iter().copied().chain(self.taken.iter().map(|index| &self.new[*index]))
    }

    fn take_all(&mut self, is_wanted: impl Fn(&Object) -> bool) {
        self.taken.extend((0..self.new.len()).filter(|index| is_wanted(&self.new[*index])));
    }

    /// Takes the new version of one of the scenario's own objects, or else keeps the old one.
    fn replace(
        &mut self,
        old: &'a Object,
        own: &[Object],
        warnings: &mut Vec<Warning>,
    ) -> Result<()> {
        if let Some(index) = self.successor(old)? {
            self.taken.insert(index);
            return refuse_other_target(old, &self.new[index]);
        }
        let same_kind = || self.new.iter().filter(|object| object.kind == old.kind);
        let lacking = format!("the new manifests hold no {}", old.title());
        let renamed = same_kind()
            .filter(|object| own.iter().all(|other| other.title() != object.title()))
            .find(|object| has_other_prefix(&old.name, &object.name));
        if old.is_autoscaler() {
            let autoscalers = self.new.iter().filter(|object| object.is_autoscaler());
            let names: Vec<&str> = autoscalers.map(|object| object.name.name.as_str()).collect();
            let fix = match renamed {
                Some(object) => release_fix(&object.name),
                None if names.is_empty() => {
                    "they hold no autoscaler at all; check the values that enable it".to_owned()
                }
                None => format!(
                    "add it to them, or update the scenario: {}",
                    suggestion(&old.name.name, names)
                ),
            };
            return Err(Error::new(lacking, fix).at(&old.node.location));
        }
        // Autoscalers alone say nothing of their workloads, and a chart seldom holds Escalator.
        if same_kind().next().is_some() && !matches!(old.class, Class::NodeGroup | Class::Deployer)
        {
            let message = format!("The scenario's own is used, since {lacking}.");
            let fix =
                renamed.map_or("add it to them".to_owned(), |object| release_fix(&object.name));
            warnings.push(not_swapped(&old.node.location, message, fix));
        }
        self.kept.push(old);
        Ok(())
    }

    /// The new object of the same kind and name; or else, of any kind, a workload of the same name
    /// or an autoscaler of the same target.
    fn successor(&self, old: &Object) -> Result<Option<usize>> {
        let among = |wanted: &Name, name_of: &dyn Fn(&Object) -> Option<Name>| {
            let named = self.new.iter().enumerate();
            let named = named.filter_map(|(index, each)| Some((name_of(each)?, index)));
            let directory = Directory::new(&old.kind, named);
            // A chart that is rendered for another namespace is still the same chart.
            let found = match directory.neighbours(wanted) {
                near if near.len() == 1 || wanted.namespace.is_some() && !near.is_empty() => near,
                _ => directory.lookup(&wanted.name).map_err(|_| {
                    let problem =
                        format!("the new manifests hold {} in several namespaces", old.title());
                    let fix = "give this one the `metadata.namespace` of the one that is meant";
                    Error::new(problem, fix).at(&old.node.location)
                })?,
            };
            Ok(found.first().copied())
        };
        let namesake =
            among(&old.name, &|each| (each.kind == old.kind).then(|| each.name.clone()))?;
        match (namesake, target(old), old.class) {
            (None, Some(scaled), _) => among(&scaled, &target),
            (None, _, Class::Workload(_)) => {
                among(&old.name, &|each| each.is_workload().then(|| each.name.clone()))
            }
            _ => Ok(namesake),
        }
    }

    /// Takes the objects that the scenario names, unless one of its own already has that name.
    fn take_mentioned(&mut self, mentions: &Mentions, own: &[Object]) {
        self.take_all(|object| {
            mentions.include(object) && own.iter().all(|other| other.name.name != object.name.name)
        });
        // Escalator's groups and rules are named apart from workloads.
        let members: Vec<String> = self.members().map(Object::title).collect();
        self.take_all(|object| {
            matches!(object.class, Class::NodeGroup | Class::PlacementRule)
                && mentions.include(object)
                && !members.contains(&object.title())
        });
    }

    /// Takes each selected workload's autoscalers, their targets, the LimitRanges beside them, and
    /// the Deployers for any rule.
    fn take_partners(&mut self, mentions: &Mentions) {
        let mut workloads: Vec<Name> = self.members().filter_map(workload_of).collect();
        let is_new = |name: &&Name| workloads.iter().all(|known| known.name != name.name);
        workloads.extend(mentions.workloads().filter(is_new).cloned().collect::<Vec<_>>());
        self.take_all(|object| {
            target(object).is_some_and(|scaled| workloads.iter().any(|name| name.may_mean(&scaled)))
        });
        let targets: Vec<ScaleTarget> = self.members().filter_map(reference).collect();
        self.take_all(|object| targets.iter().any(|scaled| scaled.may_mean(object)));
        self.take_all(|object| {
            object.is_limit_range() && workloads.iter().any(|name| name.may_be_beside(&object.name))
        });
        if self.members().any(|object| object.class == Class::PlacementRule) {
            self.take_all(|object| object.class == Class::Deployer);
        }
    }

    /// Takes all that the node autoscalers read, and keeps what the scenario has beyond that.
    fn take_for_nodes(
        &mut self,
        own: &'a [Object],
        switches: Switches,
        warnings: &mut Vec<Warning>,
    ) {
        self.take_all(|object| object.is_for_nodes() || switches.bring_in(object));
        let is_replaced = |old: &Object| {
            self.new.iter().any(|it| it.kind == old.kind && it.name.may_mean(&old.name))
        };
        for old in own.iter().filter(|old| old.is_for_nodes() && !is_replaced(old)) {
            self.kept.push(old);
            if switches.drains && old.node_role() == Some(NodeRole::Budget) {
                let message = format!(
                    "The scenario's own is used, since the new manifests hold no {}.",
                    old.title()
                );
                warnings.push(not_swapped(
                    &old.node.location,
                    message,
                    "add it to them, or remove it from the scenario",
                ));
            }
        }
    }

    /// Reports names that match nothing, since a renamed workload would run with no autoscaler.
    fn check_mentions(
        &self,
        mentions: &Mentions,
        stands_alone: bool,
        warnings: &mut Vec<Warning>,
    ) -> Result<()> {
        let is_selected = |name: &Name| {
            self.members().any(|object| {
                object.name.name == name.name
                    || target(object).is_some_and(|scaled| scaled.name == name.name)
            })
        };
        let named = mentions.entries.iter().chain(&mentions.feeds);
        for (name, field) in named.filter(|(name, _)| !stands_alone && !is_selected(name)) {
            let lacking = format!("the new manifests hold nothing named `{}`", name.name);
            let mut scaling = self.new.iter().filter(|object| workload_of(object).is_some());
            if let Some(object) = scaling.find(|object| has_other_prefix(name, &object.name)) {
                return Err(Error::new(lacking, release_fix(&object.name)).at(field.location()));
            }
            let message = format!("`{}` runs with no manifest, since {lacking}.", name.name);
            warnings.push(not_swapped(field.location(), message, "check the name"));
        }
        Ok(())
    }
}

/// Whether an object is simulated. A Service is not, and nor is an HPA that KEDA made.
pub(super) fn takes_part(object: &Object, own: &[Object]) -> bool {
    match object.class {
        Class::Other if object.is_limit_range() => true,
        Class::Other => own.iter().filter_map(reference).any(|scaled| scaled.may_mean(object)),
        _ => !object.owners.iter().any(|owner| own.iter().any(|other| other.title() == *owner)),
    }
}

/// An autoscaler's `scaleTargetRef`. A broken one is refused later, if its object takes part.
fn reference(object: &Object) -> Option<ScaleTarget> {
    matches!(object.class, Class::ScaledObject | Class::Hpa(_))
        .then(|| ScaleTarget::read(object).ok())?
}

fn target(object: &Object) -> Option<Name> {
    reference(object).map(|scaled| scaled.name)
}

/// The workload that an object is, or scales.
fn workload_of(object: &Object) -> Option<Name> {
    match object.class {
        Class::Workload(_) | Class::ScaledJob => Some(object.name.clone()),
        _ => target(object),
    }
}

/// Refuses a new target, since the scenario would judge a workload that nothing scales any more.
fn refuse_other_target(old: &Object, new: &Object) -> Result<()> {
    match (target(old), reference(new)) {
        (Some(before), Some(now)) if before.name != now.name.name => {
            let (title, scaled, meant) = (new.title(), now.name.name, before.name);
            let problem =
                format!("{title} now scales `{scaled}`, but the scenario is about `{meant}`");
            let fix =
                "correct the target, or rename the workload in the scenario and its manifests";
            Err(Error::new(problem, fix).at(&now.location))
        }
        _ => Ok(()),
    }
}

/// Whether a chart could give one object both names: `shop-web` and `web`, or `release-name-web`.
fn has_other_prefix(ours: &Name, theirs: &Name) -> bool {
    let ends_with =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('-'));
    let unreleased = theirs.name.strip_prefix("release-name-").unwrap_or(&theirs.name);
    ends_with(&theirs.name, &ours.name) || ends_with(&ours.name, unreleased)
}

fn release_fix(found: &Name) -> String {
    format!(
        "they hold `{}`; render the chart under the scenario's names, with `helm template RELEASE` or `fullnameOverride`, or use that name in the scenario",
        found.name
    )
}

fn not_swapped(location: &Location, message: String, fix: impl Into<String>) -> Warning {
    Warning::new(WarningKind::NotSwapped, location, message, fix)
}
