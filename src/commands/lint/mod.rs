//! What can be told from manifests alone.
//!
//! A check speaks only when the manifest shows the trap. What depends on the load, or would be said
//! of nearly every object, is left to the warnings of a run.

mod cure;
mod doubts;
mod fallback;
mod formula;
mod headroom;
mod jobs;
mod nodes;
mod owners;
mod pass;
mod queries;
pub(crate) mod report;
mod rollouts;
mod rule;
mod settings;
mod subject;
mod targets;
mod trial;
mod trigger;
mod zero;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use crate::batch::Workers;
use crate::diagnostic::{Fix, Location, Result, Severity, Warning, WarningKind};
use crate::manifest::Object;
use crate::plan::Controllers;
use crate::repository::{Bundle, Config};
use crate::scenario::Assignment;
use doubts::Doubts;
use trial::FixTester;

/// The most findings of one object whose fixes are tried, which keeps the work linear in its size.
const MOST_TRIED: usize = 25;

/// What `lint` found in some bundles. What several of them share counts once.
pub(crate) struct Lint {
    pub(crate) controllers: Controllers,
    /// The findings, object by object, with each object's most harmful first.
    pub(crate) findings: Vec<Finding>,
    /// The index of each finding.
    indices: BTreeMap<Identity, usize>,
    /// Where the autoscalers, node groups, rules, and objects of no readable kind or name are.
    checked: BTreeSet<(String, usize)>,
    silenced: BTreeSet<Identity>,
}

pub(crate) struct Finding {
    pub(crate) warning: Warning,
    /// The object's `KIND/NAME`, unless its kind or name is what is wrong.
    pub(crate) object: Option<String>,
    pub(crate) namespace: Option<String>,
    /// The file to edit, if the finding lies in a tool's output.
    pub(crate) source: Option<String>,
    /// The overlays, and the charts or their values, that have this finding.
    pub(crate) builds: Vec<String>,
    /// The edits of the best alternative that was found to remove it, if there is one.
    pub(crate) edits: Vec<Assignment>,
}

/// A finding's kind, its place, and its words. Overlays rename objects, so their names don't count.
type Identity = (WarningKind, (String, usize), String);

/// The indices of one object's findings, and the objects that it takes to find them again.
struct Group<'a> {
    objects: Vec<&'a Object>,
    findings: Range<usize>,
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
        fix: impl Into<Fix>,
    ) {
        self.0.push(Warning::new(kind, location, message, fix));
    }

    /// Returns the value, or else records the error as a finding.
    fn accept<T>(&mut self, object: &Object, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.0.push(error.into_finding(&object.node.location))).ok()
    }
}

impl Lint {
    pub(crate) fn of(
        bundles: &[Bundle],
        controllers: Controllers,
        config: &Config,
        workers: &Workers,
    ) -> Self {
        let (findings, indices, checked, silenced) = Default::default();
        let mut lint = Self { controllers, findings, indices, checked, silenced };
        let (mut doubts, mut groups) = (Doubts::about(bundles), Vec::new());
        for bundle in bundles {
            lint.add_refusals(bundle, config);
            groups.extend(lint.add_objects(bundle, config, &mut doubts));
        }
        lint.try_fixes(&groups, workers);
        lint
    }

    pub(crate) fn checked(&self) -> usize {
        self.checked.len()
    }

    pub(crate) fn silenced(&self) -> usize {
        self.silenced.iter().filter(|identity| !self.indices.contains_key(identity)).count()
    }

    /// Whether nothing of this severity or a worse one was found.
    pub(crate) fn passes(&self, fail_on: Severity) -> bool {
        self.findings.iter().all(|finding| finding.warning.severity < fail_on)
    }

    fn add_refusals(&mut self, bundle: &Bundle, config: &Config) {
        for (node, error) in &bundle.collection.refused {
            self.checked.insert(node.location.identity());
            let mut warnings = vec![error.clone().into_finding(&node.location)];
            let silenced = pass::silence(node, &mut warnings);
            self.silenced.extend(silenced.iter().map(|warning| identity(warning, bundle, &[])));
            warnings.into_iter().for_each(|warning| self.add(warning, &[], bundle, config));
        }
    }

    fn add_objects<'a>(
        &mut self,
        bundle: &'a Bundle,
        config: &Config,
        doubts: &mut Doubts<'a>,
    ) -> Vec<Group<'a>> {
        let mut groups = Vec::new();
        let objects = &bundle.collection.objects;
        for (index, mut checked) in pass::check(objects, &self.controllers).into_iter().enumerate()
        {
            let group: Vec<&Object> =
                [index].iter().chain(&checked.context).map(|it| &objects[*it]).collect();
            doubts::weigh_loans(bundle, index, &mut checked);
            doubts.weigh(bundle, &group, &mut checked, &self.controllers);
            if pass::is_subject(group[0]) {
                self.checked.insert(group[0].node.location.identity());
            }
            self.silenced.extend(checked.silenced.iter().map(|it| identity(it, bundle, &group)));
            let first = self.findings.len();
            checked
                .warnings
                .into_iter()
                .for_each(|warning| self.add(warning, &group, bundle, config));
            let findings = first..self.findings.len().min(first + MOST_TRIED);
            groups.extend((!findings.is_empty()).then_some(Group { objects: group, findings }));
        }
        groups
    }

    fn try_fixes(&mut self, groups: &[Group], workers: &Workers) {
        let tried = workers.map(groups, |Group { objects, findings }| {
            let tester =
                FixTester::new(objects.iter().copied().cloned().collect(), self.controllers);
            let prove = |finding: &Finding| tester.prove(&finding.warning);
            self.findings[findings.clone()].iter().map(prove).collect::<Vec<_>>()
        });
        let indices = groups.iter().flat_map(|group| group.findings.clone());
        for (index, (fix, edits)) in indices.zip(tried.into_iter().flatten()) {
            (self.findings[index].warning.fix, self.findings[index].edits) = (fix, edits);
        }
    }

    /// Adds a warning about the first object of `group`, unless it is known or ignored.
    fn add(&mut self, warning: Warning, group: &[&Object], bundle: &Bundle, config: &Config) {
        let (identity, source) =
            (identity(&warning, bundle, group), bundle.source_of(&warning.location));
        let build = (!bundle.origin.is_plain()).then(|| bundle.origin.path());
        let file = Path::new(source.as_deref().unwrap_or(warning.location.file()));
        if config.ignores(warning.kind, &Vec::from_iter([file].into_iter().chain(build))) {
            self.silenced.insert(identity);
            return;
        }
        let index = *self.indices.entry(identity).or_insert(self.findings.len());
        if index == self.findings.len() {
            self.findings.push(Finding {
                warning,
                object: group.first().map(|object| object.written_title()),
                namespace: group.first().and_then(|object| object.name.namespace.clone()),
                source,
                builds: Vec::new(),
                edits: Vec::new(),
            });
        }
        let (builds, name) = (&mut self.findings[index].builds, bundle.origin.name());
        if build.is_some() && builds.last() != Some(&name) {
            builds.push(name);
        }
    }
}

fn identity(warning: &Warning, bundle: &Bundle, group: &[&Object]) -> Identity {
    let words = warning.message.clone();
    // Helm's output is another text for each set of values, and one template can give many objects.
    match bundle.source_of(&warning.location) {
        Some(source) => {
            let object = group.first().map(|object| object.address()).unwrap_or_default();
            (warning.kind, (source, 0), object + &words)
        }
        None => {
            let unnamed = group.iter().fold(words, |words, it| words.replace(&it.title(), ""));
            (warning.kind, warning.location.identity(), unnamed)
        }
    }
}
