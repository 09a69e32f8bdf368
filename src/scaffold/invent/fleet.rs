//! Clusters for a PlacementRule, and a workload to run on them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Brief, InventedScenario, Moment, minute};
use crate::base::Time;
use crate::diagnostic::counted;
use crate::document::yaml::{Node, map};
use crate::manifest::placement_rule::{BUILT_IN, Needs};
use crate::scaffold::survey::Scalable;

const MOST_CLUSTERS: u32 = 26;

/// The clusters, deployers and advisors that all the rules of a scenario share.
#[derive(Default)]
pub(super) struct Fleet {
    /// The labels of each cluster, by its name.
    clusters: BTreeMap<String, BTreeMap<String, String>>,
    deployers: BTreeSet<String>,
    advisors: BTreeSet<String>,
}

impl InventedScenario {
    pub(super) fn add_rule(
        &mut self,
        scalable: &Scalable,
        needs: &Needs,
        deployers: &[String],
        has_assumed_deployer: bool,
        brief: Brief,
    ) {
        let mut clusters = needs.targets.clone();
        if clusters.is_empty() {
            // One to spare, so that the rule has somewhere to go.
            let count = needs.replicas.map_or(3, |replicas| (replicas + 1).min(MOST_CLUSTERS));
            for letter in ('a'..).take(count as usize) {
                clusters.push(self.fresh_name(scalable, &letter.to_string()));
            }
        }
        for cluster in &clusters {
            self.fleet.clusters.entry(cluster.clone()).or_default().extend(needs.labels.clone());
        }
        let labels: Vec<String> =
            needs.labels.iter().map(|(key, value)| format!(" `{key}: {value}`")).collect();
        let labelled = if labels.is_empty() {
            String::new()
        } else {
            format!(", labelled{}", labels.join(","))
        };
        let (count, names) = (counted(clusters.len() as u64, "cluster"), clusters.join("`, `"));
        self.assume(scalable, format!("The fleet has {count}{labelled}: `{names}`."));
        match &needs.deployer_type {
            Some(kind) if has_assumed_deployer => self.assume(
                scalable,
                format!("A Deployer of the type `{kind}` places on those clusters."),
            ),
            _ => self.fleet.deployers.extend(deployers.iter().cloned()),
        }
        let is_built_in = |name: &str| BUILT_IN.iter().any(|(known, _)| *known == name);
        for advisor in needs.advisors.iter().filter(|name| !is_built_in(name)) {
            self.fleet.advisors.insert(advisor.clone());
            let sentence =
                format!("The advisor `{advisor}` recommends every cluster, within a second.");
            self.assume(scalable, sentence);
        }
        let workload = self.fresh_name(scalable, "app");
        let entry = map! {placement: &scalable.name, replicas: 4, startup: brief.startup()};
        self.sections.workloads.push((workload.clone(), entry));
        let sentence =
            format!("A workload `{workload}` runs 4 pods in each cluster that the rule picks.");
        self.assume(scalable, sentence);
        self.moments = vec![(Moment::Peak, minute(30)), (Moment::Start, Time::START)];
    }

    pub(super) fn add_fleet(&mut self) {
        let Fleet { clusters, mut deployers, advisors } = std::mem::take(&mut self.fleet);
        for (name, labels) in &clusters {
            let labels = Node::map(labels.iter().map(|(key, value)| (key, value.into())));
            self.sections.clusters.push((name.clone(), map! {labels: labels}));
        }
        deployers.extend(clusters.into_keys());
        for advisor in advisors {
            let scores = Node::map(deployers.iter().map(|site| (site, 100.into())));
            self.sections.advisors.push((advisor, map! {recommends: scores}));
        }
    }
}
