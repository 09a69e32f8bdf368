//! The names that a scenario uses, which tell the part of a chart that it is about.

use crate::base::Named;
use crate::diagnostic::Result;
use crate::document::{Field, Name};
use crate::manifest::{Class, Object};
use crate::plan::Form;

/// The names in a scenario. A malformed one is passed over here, and refused by compiling.
#[derive(Default)]
pub(crate) struct Mentions<'a> {
    /// The keys of `workloads`, each with its entry.
    pub(super) entries: Vec<(Name, Field<'a>)>,
    /// Each item of a `feeds`, with the autoscaler that it names.
    pub(super) feeds: Vec<(Name, Field<'a>)>,
    /// The names that changes act on, and those that might own a series or a score.
    others: Vec<Name>,
    groups: Vec<&'a str>,
    rules: Vec<&'a str>,
}

impl<'a> Mentions<'a> {
    pub(crate) fn of(root: &Field<'a>) -> Result<Self> {
        let entries = |key| root.get(key).map(|field| field.entries().unwrap_or_default());
        let items = |key| root.get(key).map(|field| field.one_or_more().unwrap_or_default());
        let text = |field: &Field<'a>, key| Some(field.get(key).ok()?.scalar()?.0);
        let mut found = Self::default();
        for (name, entry) in entries("workloads")? {
            found.rules.extend(text(&entry, "placement"));
            found.entries.push((Name::parse(name), entry));
        }
        for (_, source) in entries("sources")? {
            let feeds = source.get("feeds").and_then(|feeds| feeds.one_or_more());
            for item in feeds.unwrap_or_default() {
                let autoscaler = item.scalar().and_then(|(text, _)| text.split('/').next());
                found.feeds.extend(autoscaler.map(|name| (Name::parse(name), item)));
            }
            found.others.extend(text(&source, "reads").into_iter().flat_map(owners));
        }
        for change in items("changes")? {
            let object = text(&change, "object").and_then(|object| object.rsplit('/').next());
            found.others.extend(text(&change, "workload").or(object).map(Name::parse));
        }
        for expectation in items("expect")? {
            let comparisons =
                Form::named().into_iter().filter_map(|(form, _)| text(&expectation, form));
            found.others.extend(comparisons.flat_map(owners));
        }
        let scores = root.dig(&["tune", "minimize"]).and_then(|scores| scores.one_or_more());
        for score in scores.unwrap_or_default() {
            found.others.extend(score.scalar().into_iter().flat_map(|(text, _)| owners(text)));
        }
        found.groups = entries("nodeGroups")?.into_iter().map(|(name, _)| name).collect();
        Ok(found)
    }

    /// The names that may mean a workload.
    pub(super) fn workloads(&self) -> impl Iterator<Item = &Name> {
        self.entries.iter().map(|(name, _)| name).chain(&self.others)
    }

    pub(crate) fn include(&self, object: &Object) -> bool {
        let name = object.name.name.as_str();
        let means_it = |mention: &Name| mention.may_mean(&object.name);
        match object.class {
            Class::NodeGroup => self.groups.contains(&name),
            Class::PlacementRule => self.rules.contains(&name) || self.others.iter().any(means_it),
            Class::Workload(_) => self.workloads().any(means_it),
            Class::ScaledObject | Class::Hpa(_) => self.feeds.iter().any(|(fed, _)| means_it(fed)),
            Class::ScaledJob => {
                self.feeds.iter().map(|(fed, _)| fed).chain(self.workloads()).any(means_it)
            }
            Class::Deployer | Class::Other => false,
        }
    }
}

/// The `web` of each `web.ready` or `web@eu-1.ready` in a text.
fn owners(text: &str) -> impl Iterator<Item = Name> {
    text.split([' ', '<', '>', '=', '!'])
        .filter_map(|word| word.rsplit_once('.')?.0.split('@').next())
        .map(Name::parse)
}
