//! What can be told from manifests alone.
//!
//! A check speaks only when the manifest shows the trap. What depends on the load, or would be said
//! of nearly every object, is left to the warnings of a run.

mod fallback;
mod jobs;
mod node_group;
mod owners;
pub(crate) mod report;
mod rule;
mod settings;
mod subject;
mod targets;
mod trigger;
mod zero;

use std::path::PathBuf;

use crate::control::keda::Version;
use crate::diagnostic::{Location, Result, Warning, WarningKind, warning};
use crate::document::yaml::Node;
use crate::manifest::{Class, Collection, Manifests, Object, ignore, last_of_each};
use owners::Owners;
use subject::LintedAutoscaler;

pub(crate) struct Lint {
    pub(crate) keda: Version,
    /// Autoscalers, node groups, rules, and whatever could not be told.
    pub(crate) checked: usize,
    pub(crate) silenced: usize,
    /// Object by object, with the most harmful first.
    pub(crate) findings: Vec<Finding>,
}

pub(crate) struct Finding {
    pub(crate) warning: Warning,
    /// `KIND/NAME`, unless one of those is what is wrong.
    pub(crate) object: Option<String>,
    pub(crate) namespace: Option<String>,
}

/// The warnings about one object.
#[derive(Default)]
struct Notes(Vec<Warning>);

impl Notes {
    fn warn(
        &mut self,
        kind: WarningKind,
        location: &Location,
        message: String,
        fix: impl Into<String>,
    ) {
        self.0.push(Warning::new(kind, location, message, fix));
    }

    /// What was read, or else a note of its refusal.
    fn accept<T>(&mut self, object: &Object, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.0.push(error.into_finding(&object.node.location))).ok()
    }
}

impl Lint {
    /// It fails only for input that is no manifest at all. A refused one is a finding.
    pub(crate) fn of(paths: &[PathBuf], keda: Version) -> Result<Self> {
        let Collection { objects, refused } = Manifests::collect(paths)?;
        let mut lint = Self { keda, checked: refused.len(), silenced: 0, findings: Vec::new() };
        for (node, error) in refused {
            lint.report(&node, None, Notes(vec![error.into_finding(&node.location)]));
        }
        let mut notes: Vec<Notes> = objects.iter().map(|_| Notes::default()).collect();
        let mut owners = Owners::among(&objects);
        for (index, object) in objects.iter().enumerate() {
            let checked = match object.class {
                // Its ScaledObject is the one to change.
                Class::Hpa(_) if object.is_made_by_keda() => continue,
                Class::ScaledObject | Class::ScaledJob | Class::Hpa(_) => {
                    check_autoscaler(index, &mut owners, keda, &mut notes)
                }
                Class::NodeGroup => node_group::check(object, &mut notes[index]),
                Class::PlacementRule => rule::check(object, &mut notes[index]),
                Class::Workload(_) | Class::Deployer | Class::Other => continue,
            };
            notes[index].accept(object, checked);
            lint.checked += 1;
        }
        // They come in the order of the objects that they are about.
        let mut duplicates = last_of_each(objects.clone()).1.into_iter().peekable();
        for (object, mut notes) in objects.iter().zip(notes) {
            notes.0.extend(duplicates.next_if(|warning| warning.location == object.node.location));
            lint.report(&object.node, Some(object), notes);
        }
        Ok(lint)
    }

    fn report(&mut self, node: &Node, object: Option<&Object>, Notes(mut warnings): Notes) {
        let ignored = ignore::ignored_by(node, &mut warnings);
        // That one is about a simulation, and none is run.
        warnings.retain(|warning| warning.kind != WarningKind::NotModelled);
        warning::tidy(&mut warnings);
        self.silenced += warnings.extract_if(.., |warning| ignored.contains(&warning.kind)).count();
        self.findings.extend(warnings.into_iter().map(|warning| Finding {
            warning,
            object: object.map(Object::title),
            namespace: object.and_then(|object| object.name.namespace.clone()),
        }));
    }
}

fn check_autoscaler(
    index: usize,
    owners: &mut Owners,
    keda: Version,
    all_notes: &mut [Notes],
) -> Result<()> {
    let object = &owners.objects[index];
    let workload = owners.claim_target(index, all_notes);
    let notes = &mut all_notes[index];
    let subject = LintedAutoscaler::read(object, workload, keda, notes)?;
    settings::check(&subject, notes)?;
    targets::check(&subject, notes);
    match (&subject.autoscaler.jobs, &subject.autoscaler.keda) {
        (Some(spec), _) => jobs::check(&subject, spec, notes),
        (None, Some(spec)) => {
            fallback::check(&subject, spec, notes);
            zero::check(&subject, spec, notes)
        }
        (None, None) => Ok(()),
    }
}
