//! Manifests that come without a scenario, sorted into things that can each be simulated alone.

mod listing;
mod nodes;
mod scaled;
mod variants;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub(crate) use nodes::NodeScaler;
pub(super) use scaled::NamedAutoscaler;
pub(crate) use scaled::ScaledWorkload;

use super::{Brief, Given, InventedScenario};
use crate::control::keda::Version;
use crate::diagnostic::{Error, Result, Warning, printable};
use crate::document::yaml::{Node, Style, map};
use crate::document::{Directory, Field, Name};
use crate::manifest::placement_rule::Needs;
use crate::manifest::{Class, Collection, Manifests, Object};
use crate::scenario::{Assignment, Documents, Patch};

/// The file name that an invented Deployer is given.
const ASSUMED_DEPLOYER: &str = "the assumed Deployer";

/// The scalables in some manifests, and the objects that can't be simulated.
pub(crate) struct Survey {
    pub(crate) scalables: Vec<Scalable>,
    pub(crate) skipped: Vec<Skipped>,
    /// The warnings that no simulation of one scalable can give, such as of an object that came twice.
    pub(crate) warnings: Vec<Warning>,
    pub(crate) given: Given,
    objects: Vec<Object>,
    /// All the objects in each file that a scenario could list.
    files: OnceLock<BTreeMap<String, Vec<Object>>>,
}

/// A workload with its autoscalers, what scales a node group, or a PlacementRule.
pub(crate) struct Scalable {
    /// The `KIND/NAME` of the object that scales it.
    pub(crate) title: String,
    /// The name that a scenario knows it by.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// The indices of its objects in the survey.
    members: Vec<usize>,
}

pub(crate) enum Kind {
    Workload(ScaledWorkload),
    Nodes(NodeScaler),
    Rule { needs: Needs, deployers: Vec<String>, has_assumed_deployer: bool },
}

/// An object that can't be simulated.
#[derive(Clone)]
pub(crate) struct Skipped {
    pub(crate) title: String,
    pub(crate) error: Error,
}

impl Skipped {
    /// Fails if a `--set` is what can't be simulated, since that is bad usage and no finding.
    pub(crate) fn blame_flag(&self) -> Result<()> {
        let is_flag = self.error.location().is_some_and(|location| !location.text.is_file());
        if is_flag { Err(self.error.clone()) } else { Ok(()) }
    }
}

impl Scalable {
    pub(crate) fn workload(&self) -> Option<&ScaledWorkload> {
        if let Kind::Workload(scaled) = &self.kind { Some(scaled) } else { None }
    }

    /// Whether it is a NodePool or the Cluster Autoscaler, whose nodes any workload may run on.
    pub(crate) fn drains_nodes(&self) -> bool {
        matches!(&self.kind, Kind::Nodes(scaler) if !matches!(scaler, NodeScaler::Escalator(_)))
    }

    pub(crate) fn keda(&self) -> Option<Version> {
        let mut autoscalers = self.workload()?.autoscalers.iter();
        autoscalers.find_map(|each| Some(each.manifest.keda.as_ref()?.version))
    }
}

impl Survey {
    /// Sorts `manifests`. Unless a KEDA is given, it assumes the newest that accepts the most.
    pub(crate) fn of(manifests: Manifests, given: Given) -> Result<Self> {
        let Manifests { objects, warnings } = manifests;
        let mut documents = Documents::holding(objects);
        given.manifest_settings().try_for_each(|each| documents.set(&each.path, &each.value))?;
        let objects = std::mem::take(&mut documents.objects);
        let (scalables, skipped) = scaled::gather(&objects, given.keda()?, given.kubernetes);
        let mut survey =
            Self { scalables, skipped, warnings, given, objects, files: OnceLock::new() };
        for index in 0..survey.objects.len() {
            let scalable = match survey.objects[index].class {
                Class::PlacementRule => survey.rule(index).map(Some),
                _ => survey.node_scaler(index),
            };
            match scalable {
                Ok(scalable) => survey.scalables.extend(scalable),
                Err(error) => {
                    survey.skipped.push(Skipped { title: survey.objects[index].title(), error })
                }
            }
        }
        survey.skipped.iter().try_for_each(Skipped::blame_flag)?;
        if !survey.given.settings.is_empty() {
            let all: Vec<&Scalable> = survey.scalables.iter().collect();
            let scenario = InventedScenario::of(&all, Brief::new(&survey.given));
            survey.given.check_settings(&scenario.tree(None, None))?;
            // A rule is read whole only as it is compiled. A refusal comes again when it is drilled.
            _ = survey.documents(&all, scenario.runnable())?.compile();
            // The grace period of a queue's workers counts in their long tasks.
            let reads_a_queue =
                |it: &&Scalable| it.workload().is_some_and(ScaledWorkload::reads_a_queue);
            let workers = Vec::from_iter(all.iter().copied().filter(reads_a_queue));
            survey.members(&workers).iter().for_each(|object| _ = object.grace_period());
            documents.check_consulted()?;
        }
        Ok(survey)
    }

    /// The documents of a `scenario` that lists no manifests, with those of `scalables` added and
    /// the user's values set.
    pub(crate) fn documents(&self, scalables: &[&Scalable], scenario: Node) -> Result<Documents> {
        let mut documents =
            Documents::holding(self.members(scalables).into_iter().cloned().collect());
        let settings: Vec<&Assignment> = self.given.settings_for(&scenario).collect();
        documents.scenario = scenario;
        settings.iter().try_for_each(|each| documents.set(&each.path, &each.value))?;
        Ok(documents)
    }

    /// The survey of one scalable alone, with these changes made to its manifests.
    pub(crate) fn changed(&self, scalable: &Scalable, changes: &[Assignment]) -> Result<Self> {
        let own = self.members(&[scalable]).into_iter().cloned().collect();
        let objects = Documents::holding(own).with(changes)?.objects;
        Self::of(Manifests { objects, warnings: Vec::new() }, self.given.for_base())
    }

    /// The patches that make these changes to the manifests, and those that the user set.
    pub(crate) fn patches(&self, changes: &[Assignment]) -> Result<Vec<Patch>> {
        Documents::holding(self.objects.clone()).with(changes)?.patches()
    }

    /// The objects of a scaled workload's autoscalers, in their order.
    pub(crate) fn autoscalers(&self, scalable: &Scalable) -> Vec<&Object> {
        let count = scalable.workload().map_or(0, |scaled| scaled.autoscalers.len());
        scalable.members[..count].iter().map(|index| &self.objects[*index]).collect()
    }

    /// Whether the manifests hold the workload that a scenario would know by `name`.
    pub(crate) fn has_workload(&self, name: &str) -> bool {
        let name = Name::parse(name);
        let is_it = |object: &Object| object.is_workload() && object.name.may_mean(&name);
        self.objects.iter().any(is_it)
    }

    fn members(&self, scalables: &[&Scalable]) -> Vec<&Object> {
        let mut indices: Vec<usize> =
            scalables.iter().flat_map(|scalable| scalable.members.iter().copied()).collect();
        if scalables.iter().any(|scalable| scalable.drains_nodes()) {
            indices.extend(self.budgets_of(&indices));
        }
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().map(|index| &self.objects[index]).collect()
    }

    fn rule(&mut self, index: usize) -> Result<Scalable> {
        let needs = Needs::read(&self.objects[index])?;
        let mut members = Vec::new();
        if let Some(wanted) = &needs.deployer_type {
            if self.deployers(wanted).is_empty() {
                self.assume_deployer(wanted)?;
            }
            members = self.deployers(wanted);
        }
        let deployers = || members.iter().map(|index| &self.objects[*index]);
        let kind = Kind::Rule {
            needs,
            has_assumed_deployer: deployers()
                .any(|deployer| deployer.node.location.portable_file() == ASSUMED_DEPLOYER),
            deployers: deployers().map(|deployer| deployer.name.name.clone()).collect(),
        };
        members.push(index);
        let rules = self.objects.iter().filter(|object| object.class == Class::PlacementRule);
        let names = Directory::new("rule", rules.map(|rule| (rule.name.clone(), ())));
        let name = names.shortest(&self.objects[index].name);
        Ok(Scalable { title: format!("PlacementRule/{name}"), name, kind, members })
    }

    fn deployers(&self, wanted: &str) -> Vec<usize> {
        let is_wanted = |object: &Object| {
            let own = object.root().dig(&["spec", "type"]).and_then(|own| own.text());
            object.class == Class::Deployer && own.is_ok_and(|own| own == wanted)
        };
        (0..self.objects.len()).filter(|index| is_wanted(&self.objects[*index])).collect()
    }

    fn assume_deployer(&mut self, kind: &str) -> Result<()> {
        let mut deployer = map! {
            apiVersion: "core.hybridapp.io/v1alpha1",
            kind: "Deployer",
            metadata: map! {name: format!("assumed-{}", self.objects.len())},
            spec: map! {type: kind, placementTarget: map! {resource: "managedclusters"}},
        };
        deployer.locate_in(ASSUMED_DEPLOYER, deployer.to_styled_yaml(&|_| Style::Flow));
        let mut assumed = Collection::default();
        assumed.add(&Field::root(&deployer));
        self.objects.extend(assumed.accepted()?);
        Ok(())
    }
}

pub(crate) fn skipped_text(skipped: &[Skipped]) -> String {
    let text =
        |Skipped { title, error }: &Skipped| format!("skipped {}: {error}\n\n", printable(title));
    skipped.iter().map(text).collect()
}
