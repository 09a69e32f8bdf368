//! The autoscalers, and the workloads that manifests, scale targets and entries name.

use std::collections::BTreeSet;

use crate::base::{AutoscalerId, Table, WorkloadId};
use crate::control::WorkloadKind;
use crate::diagnostic::{Error, Location, Result, Warning, WarningKind, nearest};
use crate::document::{Directory, Field, Name, is_typo};
use crate::manifest::{Class, Object, ScaleTarget, Unscaled, shared_target};
use crate::scenario::overrides::Mentions;
use crate::scenario::switches::Switches;

/// The workloads and the autoscalers, in name order, so that the manifests' order decides nothing.
pub(super) struct Targets<'a> {
    pub(super) workloads: Table<WorkloadId, WorkloadMember<'a>>,
    pub(super) autoscalers: Table<AutoscalerId, AutoscalerMember>,
    pub(super) workload_names: Directory<WorkloadId>,
    pub(super) autoscaler_names: Directory<AutoscalerId>,
    /// The location of the `workloads` block, or where it would go.
    pub(super) location: &'a Location,
    /// The location of the scenario itself.
    pub(super) scenario: &'a Location,
}

pub(super) struct WorkloadMember<'a> {
    pub(super) name: Name,
    /// The kind, as its manifest or an autoscaler gives it.
    pub(super) kind: String,
    /// The index of its manifest.
    pub(super) object: Option<usize>,
    /// Its entry in `workloads`.
    pub(super) entry: Option<Field<'a>>,
    /// The indices of the manifests that target it.
    scaled_by: Vec<usize>,
}

pub(super) struct AutoscalerMember {
    pub(super) name: String,
    /// The index of its manifest.
    pub(super) object: usize,
    pub(super) workload: WorkloadId,
}

impl<'a> Targets<'a> {
    pub(super) fn gather(
        objects: &[Object],
        scenario: &Field<'a>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let entries = scenario.get("workloads")?;
        let mut draft = Draft::new(objects);
        let of_keda = Object::hpas_of_keda(objects);
        let unannounced =
            |(hpa, heir): (&usize, &&Object)| heir.unannounced_takeover(&objects[*hpa]);
        warnings.extend(of_keda.iter().filter_map(unannounced));
        for (index, object) in objects.iter().enumerate() {
            if matches!(object.class, Class::ScaledObject | Class::Hpa(_))
                && !of_keda.contains_key(&index)
            {
                draft.add_target(index)?;
            }
        }
        draft.warn_of_near_misses(warnings);
        draft.add_unscaled_workloads(scenario)?;
        draft.add_scaled_jobs()?;
        for (name, entry) in entries.entries()? {
            draft.add_entry(name, entry)?;
        }
        warn_of_misspelt_entries(&draft.members, warnings);

        draft.members.sort_by(|a, b| a.name.cmp(&b.name));
        let workloads: Table<WorkloadId, _> = draft.members.into_iter().collect();
        let named = workloads.iter().map(|(id, member)| (member.name.clone(), id));
        let workload_names = Directory::new("workload", named);
        let (autoscalers, autoscaler_names) = list_autoscalers(objects, &workloads);
        warn_of_shared_targets(objects, &workloads, warnings);
        let (location, scenario) = (entries.location(), scenario.location());
        Ok(Self { workloads, autoscalers, workload_names, autoscaler_names, location, scenario })
    }
}

struct Draft<'o, 'a> {
    objects: &'o [Object],
    object_names: Directory<usize>,
    members: Vec<WorkloadMember<'a>>,
    member_names: Directory<usize>,
}

impl<'o, 'a> Draft<'o, 'a> {
    fn new(objects: &'o [Object]) -> Self {
        let candidates = (0..objects.len())
            .filter(|index| matches!(objects[*index].class, Class::Workload(_) | Class::Other));
        let named = candidates.map(|index| (objects[index].name.clone(), index));
        let object_names = Directory::new("object", named);
        let member_names = Directory::new("workload", []);
        Self { objects, object_names, members: Vec::new(), member_names }
    }

    /// The index of the member that has this name, in the same namespace.
    fn member_named(&self, name: &Name) -> Option<usize> {
        let mut namesakes = self.member_names.neighbours(name).into_iter();
        namesakes.find(|member| self.members[*member].name.namespace() == name.namespace())
    }

    fn add(&mut self, name: Name, kind: &str, object: Option<usize>) -> usize {
        self.member_names.insert(name.clone(), self.members.len());
        self.members.push(WorkloadMember {
            name,
            kind: kind.to_owned(),
            object,
            entry: None,
            scaled_by: Vec::new(),
        });
        self.members.len() - 1
    }

    fn add_target(&mut self, autoscaler: usize) -> Result<()> {
        let ScaleTarget { kind, name, location } = ScaleTarget::read(&self.objects[autoscaler])?;
        let wrong_kind = |other: &str| {
            let problem = format!(
                "`spec.scaleTargetRef` means {kind}/{}, but the workload of that name is a {other}",
                name.name
            );
            Error::new(problem, format!("set its `kind: {other}`")).at(&location)
        };
        let namesakes = self.object_names.neighbours(&name);
        let is_of_kind = |index: &usize| self.objects[*index].kind.eq_ignore_ascii_case(&kind);
        let object = namesakes.iter().copied().find(is_of_kind);
        let mut others = namesakes.iter().map(|index| &self.objects[*index]);
        let other = others.find(|object| object.is_workload());
        if let Some(other) =
            other.filter(|_| object.is_none() && WorkloadKind::built_in(&kind).is_some())
        {
            return Err(wrong_kind(&other.kind));
        }
        // The workload's own manifest knows best where it lives.
        let own_name = object.map(|index| &self.objects[index].name);
        let home = own_name.filter(|own| own.namespace.is_some()).unwrap_or(&name);
        let member =
            self.member_named(home).unwrap_or_else(|| self.add(home.clone(), &kind, object));
        let member = &mut self.members[member];
        if !member.kind.eq_ignore_ascii_case(&kind) {
            return Err(wrong_kind(&member.kind));
        }
        member.scaled_by.push(autoscaler);
        Ok(())
    }

    /// Warns of each target so far that has no manifest, and nearly names one that nothing scales.
    fn warn_of_near_misses(&self, warnings: &mut Vec<Warning>) {
        let unscaled = Unscaled::among(self.objects);
        let invented = self.members.iter().filter(|member| member.object.is_none());
        let owners = invented.flat_map(|member| &member.scaled_by);
        warnings.extend(owners.filter_map(|owner| Some(unscaled.near_miss(*owner)?.1)));
    }

    /// Adds workloads with no autoscaler, but not owned ones, such as a Deployment's ReplicaSets.
    /// A hook runs for a moment and would here run for ever, so it counts only if it is named.
    /// So does the Cluster Autoscaler's own Deployment, where that supplies its flags.
    fn add_unscaled_workloads(&mut self, scenario: &Field) -> Result<()> {
        let switches = Switches::of(scenario);
        let is_aside = |object: &Object| object.is_hook() || switches.bring_in(object);
        let mentions = if self.objects.iter().any(is_aside) {
            Mentions::of(scenario)?
        } else {
            Mentions::default()
        };
        for (index, object) in self.objects.iter().enumerate() {
            let Class::Workload(kind) = object.class else { continue };
            let is_made = matches!(kind, WorkloadKind::ReplicaSet | WorkloadKind::Job)
                && !object.owners.is_empty();
            let namesakes = self.member_names.neighbours(&object.name);
            let is_listed = self.member_named(&object.name).is_some()
                || namesakes.iter().any(|member| self.members[*member].object == Some(index));
            if !is_made && !is_listed && (!is_aside(object) || mentions.include(object)) {
                self.add(object.name.clone(), &object.kind, Some(index));
            }
        }
        Ok(())
    }

    /// Adds a workload for each ScaledJob, under the ScaledJob's name.
    fn add_scaled_jobs(&mut self) -> Result<()> {
        let objects = self.objects.iter().enumerate();
        for (index, object) in objects.filter(|(_, object)| object.class == Class::ScaledJob) {
            if let Some(other) = self.member_named(&object.name) {
                let problem = format!(
                    "{} makes a workload of its own name, and a {} has that name too",
                    object.title(),
                    self.members[other].kind
                );
                return Err(Error::new(problem, "rename one, or leave it out of the manifests")
                    .at(&object.node.location));
            }
            let member = self.add(object.name.clone(), &object.kind, Some(index));
            self.members[member].scaled_by.push(index);
        }
        Ok(())
    }

    fn add_entry(&mut self, name: &str, entry: Field<'a>) -> Result<()> {
        let known = entry.blame(self.member_names.lookup(name))?.first().copied();
        let member = known.unwrap_or_else(|| self.add(Name::parse(name), "Deployment", None));
        if let Some(earlier) = &self.members[member].entry {
            let problem = format_args!("`{}` means the same workload", earlier.path());
            return Err(entry.refuse(problem, "join the two entries"));
        }
        self.members[member].entry = Some(entry);
        Ok(())
    }
}

fn list_autoscalers(
    objects: &[Object],
    workloads: &Table<WorkloadId, WorkloadMember>,
) -> (Table<AutoscalerId, AutoscalerMember>, Directory<AutoscalerId>) {
    let mut listed: Vec<(usize, WorkloadId)> = workloads
        .iter()
        .flat_map(|(id, member)| member.scaled_by.iter().map(move |object| (*object, id)))
        .collect();
    listed.sort_by_key(|(object, _)| {
        (&objects[*object].name, objects[*object].class != Class::ScaledObject)
    });
    let listed: Table<AutoscalerId, _> = listed.into_iter().collect();
    let named = listed.iter().map(|(id, (object, _))| (objects[*object].name.clone(), id));
    let names = Directory::new("autoscaler", named);
    let mut uses = BTreeSet::new();
    let members = listed.map(|&(object, workload)| {
        let name = names.shortest(&objects[object].name);
        // Autoscalers of different kinds may share a name.
        let is_second = !uses.insert(name.clone());
        let kind = if objects[object].class == Class::ScaledJob { "ScaledJob" } else { "HPA" };
        let name = if is_second { format!("{name}({kind})") } else { name };
        AutoscalerMember { name, object, workload }
    });
    (members, names)
}

/// Warns of a typo in an entry's name, which would leave the real workload with the defaults.
fn warn_of_misspelt_entries(members: &[WorkloadMember], warnings: &mut Vec<Warning>) {
    let without_entry = || {
        let unlisted = members.iter().filter(|member| member.entry.is_none());
        unlisted.map(|member| member.name.name.as_str())
    };
    let is_only_entry =
        |member: &&WorkloadMember| member.object.is_none() && member.scaled_by.is_empty();
    for member in members.iter().filter(is_only_entry) {
        // Changes and `--set` write `KIND/NAME`, so people try that here too.
        let name = member.name.name.rsplit('/').next().unwrap_or_default();
        let meant = nearest(name, without_entry())
            .or_else(|| without_entry().find(|meant| name.len() > 2 && is_typo(name, meant)));
        if let Some((entry, meant)) = member.entry.as_ref().zip(meant) {
            let message = format!(
                "`{}` matches no manifest or scale target, so it is a workload of its own.",
                entry.path()
            );
            let fix = format!("did you mean `{meant}`?");
            warnings.push(entry.warning(WarningKind::UnknownField, message, fix));
        }
    }
}

fn warn_of_shared_targets(
    objects: &[Object],
    workloads: &Table<WorkloadId, WorkloadMember>,
    warnings: &mut Vec<Warning>,
) {
    for member in workloads.values() {
        if let [first, second, ..] = member.scaled_by[..] {
            warnings.push(shared_target(&objects[first], &objects[second], &member.name.name));
        }
    }
}
