//! What changed between two versions of a scenario, and which of those changes no run can show.

use super::bearing::{self, Bearing, Gap};
use super::differences::{self, origins};
use super::mentions::Mentions;
use super::select::takes_part;
use super::setting_change::SettingChange;
use crate::diagnostic::{Location, Result, Warning, WarningKind, abridged};
use crate::document::Field;
use crate::manifest::{Class, Manifests, Object, promql};
use crate::plan::Plan;
use crate::scenario::Documents;
use crate::scenario::switches::Switches;

/// The scenario's keys that no run reads. The manifests are compared as objects.
const UNREAD: [&str; 6] = ["version", "name", "description", "manifests", "search", "tune"];
/// The kinds that have no class of their own, and that bear on scaling or cost.
const SCALING_KINDS: [&str; 16] = [
    "ClusterTriggerAuthentication",
    "CronJob",
    "DaemonSet",
    "HTTPScaledObject",
    "LimitRange",
    "NodePool",
    "PodDisruptionBudget",
    "PodMonitor",
    "PriorityClass",
    "PrometheusRule",
    "Provisioner",
    "ResourceQuota",
    "Rollout",
    "ServiceMonitor",
    "TriggerAuthentication",
    "VerticalPodAutoscaler",
];

impl Documents {
    /// The query at a path as `--set` spells it, and its place, if a source of `plan` follows it.
    pub(crate) fn followed_query(&self, path: &str, plan: &Plan) -> Option<(&str, &Location)> {
        let (object, field) = self.locate(path).ok()?;
        let location = &field.get(&self.objects[object?].node)?.location;
        plan.follows_query(location).then_some((self.value_at(path)?, location))
    }

    /// All that differs from `base`. `plan` is what these documents compile to, and `charts` are
    /// the manifests that were swapped into the base and into these, with all that was left out.
    pub(crate) fn changes_since(
        &self,
        base: &Self,
        plan: &Plan,
        charts: [Option<&Manifests>; 2],
    ) -> Result<Vec<SettingChange>> {
        let scenarios = [base, self].map(|side| Field::root(&side.scenario));
        let review = Review {
            old: Version::of(&scenarios[0], &base.objects, charts[0])?,
            new: Version::of(&scenarios[1], &self.objects, charts[1])?,
            plan,
        };
        let mut changes = review.manifests(charts[0].is_some() == charts[1].is_some());
        let of_scenario = differences::between(&scenarios[0], &scenarios[1]);
        let read = of_scenario.iter().filter(|each| !UNREAD.contains(&each.keys[0]));
        changes.extend(read.map(|each| SettingChange::new(None, each, true)));
        Ok(changes)
    }
}

/// Warns of what differs between a scenario's own objects and those that replace them.
pub(in crate::scenario) fn warn_of_unsimulated_changes(
    scenario: &Field,
    [before, after]: [&[Object]; 2],
    plan: &Plan,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let (old, new) = (Version::of(scenario, before, None)?, Version::of(scenario, after, None)?);
    let changes = Review { old, new, plan }.manifests(false);
    warnings.extend(changes.iter().filter_map(SettingChange::warning).cloned());
    Ok(())
}

/// The warnings for the followed queries in which `--set` changed more than a source follows.
pub(in crate::scenario) fn unsimulated_queries(documents: &Documents, plan: &Plan) -> Vec<Warning> {
    let warning = |(path, written): (&String, &String)| {
        let (query, location) = documents.followed_query(path, plan)?;
        let (why, fix) = Gap::Query.words();
        let message = format!("`{}` has changed in more than its timing. {why}.", abridged(path));
        (query != written && !promql::differ_only_in_timing(written, query))
            .then(|| Warning::new(WarningKind::ChangeNotSimulated, location, message, fix))
    };
    documents.written_queries.iter().filter_map(warning).collect()
}

struct Version<'a> {
    scenario: &'a Field<'a>,
    mentions: Mentions<'a>,
    /// Each object, and whether it is simulated.
    objects: Vec<(&'a Object, bool)>,
}

impl<'a> Version<'a> {
    fn of(scenario: &'a Field, own: &'a [Object], chart: Option<&'a Manifests>) -> Result<Self> {
        let mentions = Mentions::of(scenario)?;
        let switches = Switches::of(scenario);
        let is_simulated = |object| {
            switches.bring_in(object)
                || takes_part(object, own) && (!object.is_hook() || mentions.include(object))
        };
        let is_left_out = |object: &&Object| {
            own.iter().all(|taken| taken.kind != object.kind || taken.name != object.name)
        };
        let left_out = chart.into_iter().flat_map(|chart| &chart.objects).filter(is_left_out);
        let objects = own.iter().map(|object| (object, is_simulated(object)));
        let objects = objects.chain(left_out.map(|object| (object, false))).collect();
        Ok(Self { scenario, mentions, objects })
    }

    /// One key of the entry under `workloads` for this object, if that is written.
    fn stated(&self, object: &Object, key: &str) -> Option<Field<'a>> {
        let mut entries = self.mentions.entries.iter();
        let (_, entry) = entries.find(|(name, _)| name.may_mean(&object.name))?;
        entry.get(key).ok().filter(Field::is_present)
    }
}

struct Review<'a> {
    old: Version<'a>,
    new: Version<'a>,
    plan: &'a Plan,
}

impl Review<'_> {
    /// The changes to the manifests. `are_whole` says that an object which one version lacks was
    /// not merely left out of it.
    fn manifests(&self, are_whole: bool) -> Vec<SettingChange> {
        let (mut unmatched, mut added) = (self.old.objects.clone(), Vec::new());
        let mut changes = Vec::new();
        for &(new, is_simulated) in &self.new.objects {
            let likeness = |(old, was_simulated): &(&Object, bool)| {
                let are_workloads = [*old, new].iter().all(|it| it.is_workload());
                let is_beside = old.name.may_mean(&new.name);
                let are_simulated = is_simulated && *was_simulated;
                let is_twin = old.name.name == new.name.name
                    && (old.kind == new.kind || are_workloads && are_simulated)
                    && (is_beside || is_simulated == *was_simulated);
                is_twin.then_some((are_simulated, old.kind == new.kind, is_beside))
            };
            let twins = unmatched.iter().enumerate().rev();
            match twins.filter_map(|(at, old)| Some((likeness(old)?, at))).max() {
                Some((_, at)) => {
                    changes.extend(self.object(unmatched.remove(at).0, new, is_simulated));
                }
                None => added.push((new, is_simulated)),
            }
        }
        let sides = [(&added, true), (&unmatched, false)].into_iter();
        for (objects, is_new) in sides {
            for &(object, is_simulated) in objects.iter().filter(|(_, it)| *it || are_whole) {
                let change = SettingChange::of_object(object.title(), is_new);
                let at = &object.node.location;
                let replaced = unmatched.iter().find(|(old, _)| {
                    old.name.name == object.name.name && old.is_autoscaler() && is_new
                });
                changes.push(match replaced.filter(|_| object.is_autoscaler()) {
                    _ if !is_simulated && !bears_on_scaling(object) => change.irrelevant(""),
                    _ if !is_simulated => change.unsimulated(Gap::Outside, at),
                    Some((old, _)) => change.unsimulated_since(
                        &format!("it replaces {}", old.title()),
                        Gap::Query,
                        at,
                    ),
                    None => change,
                });
            }
        }
        changes
    }

    fn object(&self, old: &Object, new: &Object, is_simulated: bool) -> Vec<SettingChange> {
        if old.node.means_the_same_as(&new.node) {
            return Vec::new();
        }
        if !is_simulated && !bears_on_scaling(new) {
            return vec![SettingChange::of_object(new.title(), true).irrelevant("")];
        }
        // What a copy lacks is unknown, and not absent.
        let has_copy = old.is_copy() || new.is_copy();
        let parts = has_copy.then(|| [old, new].map(|it| it.class.simulated_part(&it.node)));
        let [before, after] = parts.as_ref().map_or([&old.node, &new.node], |it| it.each_ref());
        let (before, after) = (Field::manifest(before), Field::manifest(after));
        let change = |difference: &differences::Difference| {
            let own = match self.is_retimed(difference) {
                true => Bearing::Simulated,
                false => bearing::of(new, difference),
            };
            let bearing = match own {
                // A disruption budget selects pods by their labels.
                Bearing::Irrelevant("labels")
                    if difference.keys.contains(&"template")
                        && self.is_bridged(Gap::Draining, new) =>
                {
                    Bearing::Simulated
                }
                irrelevant @ Bearing::Irrelevant(_) => irrelevant,
                _ if !is_simulated => Bearing::Unsimulated(Gap::Outside),
                Bearing::Unsimulated(gap) if self.is_bridged(gap, new) => Bearing::Simulated,
                bearing => bearing,
            };
            let change = SettingChange::new(Some(new), difference, own == Bearing::Simulated);
            match bearing {
                Bearing::Simulated => change,
                Bearing::Unsimulated(gap) => change.unsimulated(gap, difference.location),
                Bearing::Irrelevant(key) => change.irrelevant(key),
            }
        };
        let mut differences = differences::between(&before, &after);
        differences.retain(|each| {
            !(has_copy && each.texts().is_some_and(|it| it.contains(&promql::WITHHELD)))
        });
        let mut changes: Vec<_> = differences.iter().map(change).collect();
        changes.extend(self.moved_metrics(new, &before, &after).unwrap_or_default());
        changes
    }

    /// Whether this is a query that a source follows, and that changed only in what it follows.
    fn is_retimed(&self, difference: &differences::Difference) -> bool {
        self.plan.follows_query(difference.location)
            && difference.texts().is_some_and(|[old, new]| promql::differ_only_in_timing(old, new))
    }

    /// Whether this scenario does show such a change to this object.
    fn is_bridged(&self, gap: Gap, object: &Object) -> bool {
        let mut workloads = self.plan.workloads.values();
        let workload = workloads.find(|workload| workload.identity.1 == object.name.name);
        let is_on_nodes =
            workload.is_some_and(|it| !it.groups.is_empty() && it.price_per_hour.is_none());
        let is_open = |key| self.new.stated(object, key).is_none();
        let is_restated = |key: &&str| match [&self.old, &self.new].map(|it| it.stated(object, key))
        {
            [Some(before), Some(now)] => !before.means_the_same_as(&now),
            [before, now] => before.is_some() != now.is_some(),
        };
        let differs = |key| match [&self.old, &self.new].map(|it| it.scenario.get(key)) {
            [Ok(before), Ok(now)] => !before.means_the_same_as(&now),
            _ => false,
        };
        match gap {
            Gap::Query | Gap::NewMetric => differs("sources"),
            Gap::Strategy => workload.is_some_and(|it| it.lifecycle.rolls_out()),
            Gap::GracePeriod
                if is_open("gracePeriod") && workload.is_some_and(|it| it.requests().is_some()) =>
            {
                true
            }
            Gap::Draining => workload
                .is_some_and(|it| it.groups.iter().any(|id| self.plan.groups[*id].is_drained())),
            Gap::Flags => self.plan.nodes.cluster_autoscaler.is_some(),
            Gap::Hidden(key) => is_open(key),
            Gap::Requests if is_on_nodes && is_open("requests") => true,
            Gap::Nodes if is_on_nodes && is_open("nodeGroup") => true,
            _ => gap.stated_by().iter().any(is_restated),
        }
    }

    /// The metrics that the scenario feeds by a position which another one had.
    fn moved_metrics(
        &self,
        object: &Object,
        old: &Field,
        new: &Field,
    ) -> Result<Vec<SettingChange>> {
        let list = if matches!(object.class, Class::Hpa(_)) { "metrics" } else { "triggers" };
        let (old, new) = (old.dig(&["spec", list])?.items()?, new.dig(&["spec", list])?.items()?);
        let is_fed_by = |index: usize| {
            self.new.mentions.feeds.iter().any(|(fed, item)| {
                fed.may_mean(&object.name)
                    && item.text().is_ok_and(|feed| feed.ends_with(&format!("/{index}")))
            })
        };
        let moved = |(index, origin): (usize, Option<usize>)| {
            let (metric, at) = (&new[index], origin.filter(|at| *at != index && is_fed_by(index))?);
            let words = format!("`{}` was `{}`", metric.path(), old[at].path());
            let change = SettingChange::of_metric(object.title(), metric.path());
            bearing::takes_a_source(metric.text_at("type"))
                .then(|| change.unsimulated_since(&words, Gap::MovedMetric, metric.location()))
        };
        Ok(origins(&old, &new).into_iter().enumerate().filter_map(moved).collect())
    }
}

/// Whether a change to an object matters though the scenario is not about it.
fn bears_on_scaling(object: &Object) -> bool {
    match object.class {
        Class::Other => SCALING_KINDS.contains(&object.kind.as_str()),
        _ => !object.is_hook() && object.owners.is_empty(),
    }
}
