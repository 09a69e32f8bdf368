//! Changes between two versions of a manifest that bear on scaling and that no run can show.

use std::collections::BTreeSet;

use super::mentions::Mentions;
use crate::diagnostic::{Result, Warning, WarningKind, abridged};
use crate::document::Field;
use crate::manifest::{Class, Object, is_simulated_setting};

const QUERY: Caveat = Caveat {
    why: "A changed query, address or queue cannot be simulated: the metric still has the scenario's values",
    fix: "check it against the real system, and update the scenario's source if its values change",
};
const POD: Caveat = Caveat {
    why: "That can affect scaling, and is not simulated",
    fix: "update `startup`, `serves` or `usage` in the scenario if it changes them",
};
/// The keys that pick the values of an HPA's metric, in any API version.
const METRIC_KEYS: [&str; 5] =
    ["metric", "describedObject", "metricName", "metricSelector", "selector"];
const METRIC_BODIES: [&str; 3] = ["external", "object", "pods"];
const POD_KEYS: [&str; 5] = [
    "terminationGracePeriodSeconds",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "priorityClassName",
];
const CONTAINER_PATHS: [&[&str]; 3] =
    [&["readinessProbe"], &["startupProbe"], &["resources", "limits"]];

/// The reason that a change is not simulated, and the advice for it.
#[derive(Clone, Copy)]
struct Caveat {
    why: &'static str,
    fix: &'static str,
}

/// Compares two versions. An unreadable field is passed over, since compiling checks the new one.
pub(in crate::scenario) fn warn_of_unsimulated_changes(
    scenario: &Field,
    before: &[Object],
    after: &[Object],
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let mentions = Mentions::of(scenario)?;
    for new in after {
        let namesakes = || before.iter().filter(|old| old.name.name == new.name.name);
        let twins = || namesakes().filter(|old| old.kind == new.kind);
        let mut review = Review { object: new, mentions: &mentions, warnings };
        match twins().find(|old| old.name.may_mean(&new.name)).or_else(|| twins().next()) {
            Some(old) => _ = review.against(old),
            None if new.is_autoscaler() => {
                let is_gone = |old: &&Object| after.iter().all(|each| each.title() != old.title());
                if let Some(old) = namesakes().filter(is_gone).find(|old| old.is_autoscaler()) {
                    review.warn(&new.root(), format!("it replaces {}", old.title()), QUERY);
                }
            }
            None => {}
        }
    }
    Ok(())
}

struct Review<'a> {
    object: &'a Object,
    mentions: &'a Mentions<'a>,
    warnings: &'a mut Vec<Warning>,
}

impl Review<'_> {
    fn against(&mut self, old: &Object) -> Result<()> {
        let new = if old.is_copy() { &self.object.simulated_copy() } else { &self.object.node };
        let (old, new) = (old.root().get("spec")?, Field::root(new).get("spec")?);
        match self.object.class {
            Class::ScaledObject | Class::ScaledJob => {
                let lists = [old.get("triggers")?, new.get("triggers")?];
                self.metrics(lists, |trigger| text(trigger, &["name"]), Self::trigger)
            }
            Class::Hpa(_) => {
                let lists = [old.get("metrics")?, new.get("metrics")?];
                self.metrics(lists, metric_name, Self::hpa_metric)
            }
            Class::Workload(_) | Class::Other => self.workload(&old, &new),
            Class::NodeGroup | Class::PlacementRule | Class::Deployer => Ok(()),
        }
    }

    fn metrics<'f>(
        &mut self,
        [old, new]: [Field<'f>; 2],
        name_of: fn(&Field<'f>) -> Option<&'f str>,
        compare: fn(&mut Self, &Field, &Field) -> Result<()>,
    ) -> Result<()> {
        let (old, new) = (old.items()?, new.items()?);
        for (index, metric) in new.iter().enumerate() {
            let (name, kind) = (name_of(metric), text(metric, &["type"]));
            // These metrics take nothing from a source.
            if matches!(kind, Some("cron" | "cpu" | "memory" | "Resource" | "ContainerResource")) {
                continue;
            }
            let likeness = |at: &usize| {
                let earlier = &old[*at];
                let is_namesake = name.is_some() && name_of(earlier) == name;
                let is_same_type = text(earlier, &["type"]) == kind;
                (is_namesake, earlier.means_the_same_as(metric), is_same_type, *at == index)
            };
            let Some(at) = (0..old.len()).max_by_key(likeness) else { continue };
            if text(&old[at], &["type"]) == kind {
                compare(self, &old[at], metric)?;
            } else {
                self.field(&old[at].get("type")?, &metric.get("type")?, QUERY);
            }
            if at != index && self.is_fed_by_index(index) {
                let change = format!("`{}` was `{}`", metric.path(), old[at].path());
                let why = "The scenario feeds it by its position, so it now has another's source";
                let fix = "feed it by its name or its `type=`";
                self.warn(metric, change, Caveat { why, fix });
            }
        }
        Ok(())
    }

    fn is_fed_by_index(&self, index: usize) -> bool {
        self.mentions.feeds.iter().any(|(fed, item)| {
            fed.may_mean(&self.object.name)
                && item.text().is_ok_and(|feed| feed.ends_with(&format!("/{index}")))
        })
    }

    fn trigger(&mut self, old: &Field, new: &Field) -> Result<()> {
        let kind = new.get("type")?.text()?;
        let (before, now) = (old.get("metadata")?, new.get("metadata")?);
        let keys: BTreeSet<&str> =
            before.entries()?.into_iter().chain(now.entries()?).map(|(key, _)| key).collect();
        for key in keys.into_iter().filter(|key| !is_simulated_setting(kind, key)) {
            self.path(&before, &now, &[key], QUERY)?;
        }
        self.path(old, new, &["authenticationRef"], QUERY)
    }

    fn hpa_metric(&mut self, old: &Field, new: &Field) -> Result<()> {
        for body in METRIC_BODIES {
            METRIC_KEYS.iter().try_for_each(|key| self.path(old, new, &[body, key], QUERY))?;
        }
        Ok(())
    }

    fn workload(&mut self, old: &Field, new: &Field) -> Result<()> {
        self.path(old, new, &["minReadySeconds"], POD)?;
        let (old, new) = (old.dig(&["template", "spec"])?, new.dig(&["template", "spec"])?);
        POD_KEYS.iter().try_for_each(|key| self.path(&old, &new, &[key], POD))?;
        let earlier = old.get("containers")?.items()?;
        for container in new.get("containers")?.items()? {
            let name = text(&container, &["name"]);
            if let Some(old) = earlier.iter().find(|old| text(old, &["name"]) == name) {
                for path in CONTAINER_PATHS {
                    self.path(old, &container, path, POD)?;
                }
            }
        }
        Ok(())
    }

    fn path(&mut self, old: &Field, new: &Field, path: &[&str], caveat: Caveat) -> Result<()> {
        self.field(&old.dig(path)?, &new.dig(path)?, caveat);
        Ok(())
    }

    /// Names the innermost keys that differ.
    fn field(&mut self, old: &Field, new: &Field, caveat: Caveat) {
        let words =
            |field| text(field, &[]).map(|text| text.split_whitespace().collect::<Vec<_>>());
        let is_rewrapped = words(old).is_some() && words(old) == words(new);
        if old.means_the_same_as(new) || is_rewrapped || is_blank(old) && is_blank(new) {
            return;
        }
        if let (true, Ok(before), Ok(now)) =
            (old.is_map() && new.is_map(), old.entries(), new.entries())
        {
            let keys: BTreeSet<&str> = before.into_iter().chain(now).map(|(key, _)| key).collect();
            keys.into_iter().for_each(|key| _ = self.path(old, new, &[key], caveat));
            return;
        }
        let change = match (text(old, &[]), old.is_present(), new.is_present()) {
            (Some(before), ..) => format!("{}, and was `{}`", new.described(), abridged(before)),
            (None, false, _) => format!("`{}` is new", new.path()),
            (None, true, false) => format!("`{}` is gone", new.path()),
            (None, true, true) => format!("`{}` has changed", new.path()),
        };
        self.warn(new, change, caveat);
    }

    fn warn(&mut self, at: &Field, change: String, Caveat { why, fix }: Caveat) {
        let message = format!("In {}, {change}. {why}.", self.object.title());
        self.warnings.push(at.warning(WarningKind::ChangeNotSimulated, message, fix));
    }
}

/// Whether a field is `{}`, `[]` or `""`, which charts write for what is not set.
fn is_blank(field: &Field) -> bool {
    text(field, &[]) == Some("")
        || field.entries().is_ok_and(|entries| entries.is_empty())
        || field.items().is_ok_and(|items| items.is_empty())
}

fn text<'f>(field: &Field<'f>, path: &[&str]) -> Option<&'f str> {
    Some(field.dig(path).ok()?.scalar()?.0)
}

fn metric_name<'f>(metric: &Field<'f>) -> Option<&'f str> {
    METRIC_BODIES.iter().find_map(|body| {
        text(metric, &[body, "metric", "name"]).or_else(|| text(metric, &[body, "metricName"]))
    })
}
