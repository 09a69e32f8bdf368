//! A repository's bundles, joined into as few sets as can each be simulated as one cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::walk::absolute;
use super::{Bundle, Repository};
use crate::diagnostic::{Error, Warning, listed_briefly};
use crate::document::Directory;
use crate::document::yaml::Node;
use crate::manifest::{Class, Manifests, Object, ScaleTarget, last_of_each};

/// Bundles that don't clash. Overlays of one base fall into different variants.
#[derive(Default)]
pub(crate) struct Variant {
    /// The names of its bundles that scale something.
    pub(crate) origins: Vec<String>,
    /// The names of the bundles that scale nothing but what an earlier one does.
    pub(crate) repeats: Vec<String>,
    objects: Vec<Object>,
    warnings: Vec<Warning>,
    pub(crate) refused: Vec<(Node, Error)>,
    /// The object that has each name, place in a file, or scale target.
    claims: BTreeMap<String, usize>,
}

/// An object that is simulated, with the workload that it scales.
type Subject<'a> = (&'a Object, Option<&'a Object>);

impl Repository {
    /// The variants, of which there is at least one. An autoscaler that an earlier bundle has in
    /// the same form is left out, unless it `keeps_repeats`, as a comparison must.
    pub(crate) fn variants(&self, keeps_repeats: bool) -> Vec<Variant> {
        let (mut variants, mut rest) = (vec![Variant::default()], Vec::new());
        let mut forms = BTreeSet::new();
        for bundle in &self.bundles {
            let (objects, warnings) = last_of_each(bundle.objects().to_vec());
            let mut subjects = subjects_among(&objects);
            let scales = !subjects.is_empty();
            subjects.retain(|subject| keeps_repeats || forms.insert(form(subject)));
            variants[0]
                .repeats
                .extend((scales && subjects.is_empty()).then(|| bundle.origin.name()));
            let has_room = |variant: &Variant| {
                subjects.iter().all(|it| variant.has_room_for(it, keeps_repeats))
            };
            let index = variants.iter().position(has_room).unwrap_or_else(|| {
                variants.push(Variant::default());
                variants.len() - 1
            });
            variants[index].take(bundle, &subjects, warnings);
            rest.extend(objects.into_iter().filter(|it| !is_simulated(it)).map(|it| (index, it)));
        }
        for (index, object) in rest {
            variants[index].add(&object, Vec::new());
        }
        variants
    }
}

impl Variant {
    /// The variant as a heading names it.
    pub(crate) fn title(&self) -> String {
        listed_briefly(&self.origins)
    }

    /// Its origins within the folders that were named, which another checkout has too.
    pub(crate) fn origins_under(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let inside = |origin: &String| {
            let origin = absolute(Path::new(origin));
            paths.iter().find_map(|top| Some(origin.strip_prefix(absolute(top)).ok()?.to_owned()))
        };
        self.origins.iter().filter_map(inside).collect()
    }

    pub(crate) fn manifests(&self) -> Manifests {
        Manifests { objects: self.objects.clone(), warnings: self.warnings.clone() }
    }

    fn has_room_for(&self, subject: &Subject, keeps_repeats: bool) -> bool {
        let is_free_for = |object: &Object, claims: Vec<String>| {
            let mut holders = claims.iter().filter_map(|claim| self.claims.get(claim));
            holders
                .all(|it| !keeps_repeats && self.objects[*it].node.means_the_same_as(&object.node))
        };
        let (object, workload) = *subject;
        is_free_for(object, [claims_of(object), target_claim(object)].concat())
            && workload.is_none_or(|workload| is_free_for(workload, claims_of(workload)))
    }

    fn take(&mut self, bundle: &Bundle, subjects: &[Subject], warnings: Vec<Warning>) {
        self.refused.extend(bundle.collection.refused.iter().cloned());
        if subjects.is_empty() {
            return;
        }
        self.origins.push(bundle.origin.name());
        self.warnings.extend(warnings);
        for (object, workload) in subjects {
            self.add(object, target_claim(object));
            workload.iter().for_each(|workload| self.add(workload, Vec::new()));
        }
    }

    /// Adds an object, unless its name is taken.
    fn add(&mut self, object: &Object, more_claims: Vec<String>) {
        let claims = claims_of(object);
        if !self.claims.contains_key(&claims[0]) {
            let index = self.objects.len();
            self.claims.extend(claims.into_iter().chain(more_claims).map(|claim| (claim, index)));
            self.objects.push(object.clone());
        }
    }
}

fn is_simulated(object: &Object) -> bool {
    object.is_autoscaler()
        || object.scales_nodes()
        || matches!(object.class, Class::NodeGroup | Class::PlacementRule)
}

fn subjects_among(objects: &[Object]) -> Vec<Subject<'_>> {
    let names =
        Directory::new("object", objects.iter().map(|object| (object.name.clone(), object)));
    let workload = |object: &Object| {
        let target = ScaleTarget::read(object).ok().filter(|_| object.class != Class::ScaledJob)?;
        names.neighbours(&target.name).into_iter().find(|other| target.may_mean(other))
    };
    objects.iter().filter(|object| is_simulated(object)).map(|it| (it, workload(it))).collect()
}

/// An object's name, and its place in its file, which overlays of one base share under any name.
fn claims_of(object: &Object) -> Vec<String> {
    vec![object.address(), format!("{:?}", object.node.location.identity())]
}

fn target_claim(object: &Object) -> Vec<String> {
    let target = ScaleTarget::read(object).ok();
    Vec::from_iter(target.map(|it| format!("the scaler of {}/{}", it.kind.to_lowercase(), it.name)))
}

/// What a simulation of a subject depends on, and where it is written.
fn form((object, workload): &Subject) -> String {
    let part = |object: &Object| {
        let mut part = object.class.simulated_part(&object.node);
        // An overlay's own name and namespace change no result.
        part.entry("metadata", &object.node.location).remove("namespace");
        part.to_json().to_string()
    };
    format!("{:?} {} {:?}", object.node.location.identity(), part(object), workload.map(part))
}
