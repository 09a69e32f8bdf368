//! The `clusters` and `advisors` blocks, and the PlacementRules that work with them.

use std::collections::BTreeSet;

use crate::base::{AdvisorId, ClusterId, RuleId, SiteId, Span, Table, WorkloadId, limits};
use crate::control::placement::{Advisor, AdvisorKind, Role};
use crate::diagnostic::{Result, Warning, WarningKind, suggestion};
use crate::document::{Directory, Field, pick};
use crate::manifest::placement_rule::{self, BUILT_IN, Site};
use crate::manifest::selector::read_labels;
use crate::manifest::{Class, Object};
use crate::plan::{Fleet, Rule, Workload};
use crate::scenario::schema::keys_of;

const DEFAULT_LATENCY: Span = Span::from_seconds(1);

/// The names of the clusters and the PlacementRules, which other blocks refer to.
pub(super) struct ClusterNames {
    pub(super) clusters: Table<ClusterId, String>,
    pub(super) rules: Directory<RuleId>,
}

impl ClusterNames {
    pub(super) fn find_cluster(&self, name: &str) -> Result<ClusterId> {
        pick("cluster", name, self.clusters.iter().map(|(id, name)| (name.as_str(), id)))
    }
}

/// The PlacementRules, with the sites that they choose among and the advisors that they ask.
pub(super) struct Rules {
    planned: Table<RuleId, Rule>,
    /// The index of each rule's manifest.
    objects: Table<RuleId, usize>,
    sites: Table<SiteId, Site>,
    homes: Table<SiteId, ClusterId>,
    services: Table<AdvisorId, Service>,
}

/// The service behind an advisor's name.
struct Service {
    name: String,
    latency: Span,
    kind: AdvisorKind,
}

impl Service {
    fn new(name: &str, kind: AdvisorKind) -> Self {
        Self { name: name.to_owned(), latency: DEFAULT_LATENCY, kind }
    }
}

pub(super) fn read(
    root: &Field,
    objects: &[Object],
    warnings: &mut Vec<Warning>,
) -> Result<(ClusterNames, Rules)> {
    let sites = read_sites(&root.get("clusters")?, objects)?;
    let listed: BTreeSet<&String> =
        sites.values().filter(|site| site.deployer.is_none()).map(|site| &site.name).collect();
    // A Deployer lives in the cluster of its name or namespace, or else is a cluster of its own.
    let home_names = sites.map(|site| {
        if !listed.contains(&site.name) && listed.contains(&site.namespace) {
            &site.namespace
        } else {
            &site.name
        }
    });
    let choosable = home_names.iter().filter(|(id, _)| !sites[*id].is_signpost());
    let names: BTreeSet<&String> = choosable.map(|(_, name)| *name).collect();
    if names.len() > limits::CLUSTERS {
        let problem = format_args!("the limit is {} clusters", limits::CLUSTERS);
        return Err(root.get("clusters")?.refuse(problem, "keep those that the rules can choose"));
    }
    let clusters: Table<ClusterId, String> = names.into_iter().cloned().collect();
    let homes =
        home_names.values().map_while(|home| clusters.position(|name| name == *home)).collect();

    let mut manifests: Vec<usize> =
        (0..objects.len()).filter(|index| objects[*index].class == Class::PlacementRule).collect();
    manifests.sort_by_key(|index| &objects[*index].name);
    let manifests: Table<RuleId, usize> = manifests.into_iter().collect();
    let named = manifests.iter().map(|(id, index)| (objects[*index].name.clone(), id));
    let names = Directory::new("PlacementRule", named);
    let planned = manifests.map(|index| Rule {
        name: names.shortest(&objects[*index].name),
        specs: Vec::new(),
        outlines: Vec::new(),
        location: objects[*index].node.location.clone(),
    });
    let services = read_services(&root.get("advisors")?, &sites, warnings)?;
    let mut rules = Rules { planned, objects: manifests, sites, homes, services };
    for id in rules.objects.ids() {
        rules.revise(id, &objects[rules.objects[id]], warnings)?;
    }
    Ok((ClusterNames { clusters, rules: names }, rules))
}

impl Rules {
    /// The rule whose manifest has this index.
    pub(super) fn of_object(&self, object: usize) -> Option<RuleId> {
        self.objects.position(|index| *index == object)
    }

    /// Adds the spec that `object` describes.
    pub(super) fn revise(
        &mut self,
        id: RuleId,
        object: &Object,
        warnings: &mut Vec<Warning>,
    ) -> Result<()> {
        let services = &mut self.services;
        let serving = |name: &str| {
            let known = services.position(|service| service.name == name);
            let id =
                known.unwrap_or_else(|| services.push(Service::new(name, AdvisorKind::Absent)));
            let Service { latency, kind, .. } = &services[id];
            Advisor { id, role: Role::Priority, weight: 0, latency: *latency, kind: kind.clone() }
        };
        self.planned[id].specs.push(placement_rule::read(object, &self.sites, serving, warnings)?);
        self.planned[id].outlines.push(object.node.outline());
        Ok(())
    }

    pub(super) fn finish(self, clusters: Table<ClusterId, String>) -> (Fleet, Table<RuleId, Rule>) {
        let advisors = self.services.map(|service| service.name.clone());
        (Fleet { clusters, sites: self.homes, advisors }, self.planned)
    }
}

/// Reads the sites in name order, as `alphabet` ranks them. Any that no rule can choose have no
/// cluster, and come last.
fn read_sites(clusters: &Field, objects: &[Object]) -> Result<Table<SiteId, Site>> {
    let mut sites = Vec::new();
    for (name, entry) in clusters.entries()? {
        entry.only(keys_of("cluster"))?;
        sites.push(Site::cluster(name, read_labels(&entry.get("labels")?)?));
    }
    for object in objects.iter().filter(|object| object.class == Class::Deployer) {
        sites.push(Site::of_deployer(object)?);
    }
    sites
        .sort_by_cached_key(|site| (site.is_signpost(), site.name.clone(), site.namespace.clone()));
    Ok(sites.into_iter().collect())
}

fn read_services(
    field: &Field,
    sites: &Table<SiteId, Site>,
    warnings: &mut Vec<Warning>,
) -> Result<Table<AdvisorId, Service>> {
    let mut services: Table<AdvisorId, Service> =
        BUILT_IN.into_iter().map(|(name, kind)| Service::new(name, kind)).collect();
    for (name, entry) in field.entries()? {
        entry.only(keys_of("advisor"))?;
        let latency = entry.optional("latency", Field::positive_span)?.unwrap_or(DEFAULT_LATENCY);
        let recommends = entry.get("recommends")?;
        match services.position(|service| service.name == name) {
            Some(_) if recommends.is_present() => {
                let fix = "give your own advisor another name";
                return Err(recommends.refuse(format_args!("`{name}` is built in"), fix));
            }
            Some(built_in) => services[built_in].latency = latency,
            None => {
                let kind = AdvisorKind::Scripted(read_scores(&recommends, sites, warnings)?);
                services.push(Service { name: name.to_owned(), latency, kind });
            }
        }
    }
    Ok(services)
}

fn read_scores(
    field: &Field,
    sites: &Table<SiteId, Site>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<(SiteId, i64)>> {
    let mut scores = Vec::new();
    for (name, score) in field.entries()? {
        let refusal = || score.expected("a whole number from 0 to 100", "write it like `100`");
        let points = score.count().ok().filter(|points| *points <= 100).ok_or_else(refusal)?;
        let before = scores.len();
        let namesakes = sites.iter().filter(|(_, site)| site.name == name);
        scores.extend(namesakes.map(|(id, _)| (id, points.into())));
        if scores.len() == before {
            let fix = suggestion(name, sites.values().map(|site| site.name.as_str()));
            let message = format!("`{}` names no cluster, so it has no effect.", score.path());
            warnings.push(score.warning(WarningKind::UnknownField, message, fix));
        }
    }
    Ok(scores)
}

pub(super) fn check_instance_count(
    clusters: &Field,
    cluster_names: &ClusterNames,
    workloads: &Table<WorkloadId, Workload>,
) -> Result<()> {
    let placed = workloads.values().filter(|workload| workload.rule.is_some()).count();
    if placed * cluster_names.clusters.len() > limits::PLACED_INSTANCES {
        let problem = format!(
            "with {placed} placed workloads, that passes the limit of {} copies",
            limits::PLACED_INSTANCES
        );
        return Err(clusters.refuse(problem, "keep those that the rules can choose"));
    }
    Ok(())
}
