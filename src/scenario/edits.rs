//! A warning's fix as values that `--set` takes, so that it can be tried.

use std::fmt;

use super::documents::{Documents, split_kind};
use super::patch;
use crate::base::Span;
use crate::diagnostic::warning::fix::{Edit, Scope};
use crate::diagnostic::{NewValue, Result, Warning, rounded, shell_word};
use crate::document::Field;
use crate::manifest::nodes::{NodePool, NodeRole, cluster_autoscaler, default_of};

/// The times that people write, in seconds.
const ROUND_SECONDS: [i64; 11] = [0, 5, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600];
const HIGHER: [f64; 5] = [1.2, 1.5, 2.0, 4.0, 10.0];
const LOWER: [f64; 5] = [0.9, 0.75, 0.5, 0.25, 0.0];
/// The value in force where a path with this ending is not written.
const DEFAULTS: [(&str, &str); 13] = [
    ("scaleDown.stabilizationWindowSeconds", "300"),
    ("scaleUp.stabilizationWindowSeconds", "0"),
    ("tolerance", "0.1"),
    ("spec.cooldownPeriod", "300"),
    ("spec.initialCooldownPeriod", "0"),
    ("spec.pollingInterval", "30"),
    ("spec.minReplicaCount", "0"),
    ("spec.maxReplicaCount", "100"),
    ("spec.minReplicas", "1"),
    ("terminationGracePeriodSeconds", "30"),
    (".gracePeriod", "30s"),
    ("min_nodes", "0"),
    ("placement.resync", "10h"),
];

/// One `--set`: a path, and the value for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Assignment {
    pub(crate) path: String,
    pub(crate) value: String,
}

impl Assignment {
    pub(crate) fn new(path: impl Into<String>, value: impl ToString) -> Self {
        Self { path: path.into(), value: value.to_string() }
    }

    /// Whether it sets a field of a manifest, and not a key of the scenario.
    pub(crate) fn is_in_a_manifest(&self) -> bool {
        split_kind(&self.path).is_some()
    }

    /// The value as a manifest must write it: in quotes, if the API wants a string.
    pub(crate) fn as_written(&self) -> String {
        let keys: Vec<&str> = self.path.split(['.', '/']).collect();
        let is_quoted = patch::types::is_string(&keys) && !self.value.starts_with(['{', '[', '"']);
        if is_quoted {
            serde_json::Value::from(&*self.value).to_string()
        } else {
            self.value.clone()
        }
    }

    /// The flag as a shell would take it.
    pub(crate) fn flag(&self) -> String {
        let word = self.to_string();
        // Only the first word of a command could be taken for a variable's assignment.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "=/._-:%+".contains(c);
        format!("--set {}", if word.chars().all(is_plain) { word } else { shell_word(&word) })
    }
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.path, self.value)
    }
}

impl Documents {
    /// A copy with these values set.
    pub(crate) fn with(&self, assignments: &[Assignment]) -> Result<Self> {
        let mut copy = self.clone();
        assignments.iter().try_for_each(|each| copy.set(&each.path, &each.value))?;
        Ok(copy)
    }

    /// The scalar that is written at a path as `--set` spells it.
    pub(crate) fn value_at(&self, path: &str) -> Option<&str> {
        if let Some((index, flag)) = self.flag_at(path) {
            return cluster_autoscaler::value_of(&self.objects[index], flag);
        }
        let (object, field) = self.locate(path).ok()?;
        let node = field.get(object.map_or(&self.scenario, |index| &self.objects[index].node))?;
        Some(Field::root(node).scalar()?.0.trim())
    }

    /// The scalar at a path, or the default that stands for it.
    fn value_in_force(&self, path: &str) -> Option<&str> {
        let default = DEFAULTS.iter().find(|(ending, _)| path.ends_with(ending));
        self.value_at(path)
            .or(default.map(|(_, value)| *value))
            .or_else(|| NodePool::default_at(path))
            .or_else(|| self.flag_in_force(path))
    }

    /// The value that a flag of the Cluster Autoscaler has, where the scenario leaves it out.
    pub(crate) fn flag_in_force(&self, path: &str) -> Option<&str> {
        let flag = path
            .strip_prefix(cluster_autoscaler::FLAGS)
            .or(self.flag_at(path).map(|(_, flag)| flag))?;
        let deployment = NodeRole::ClusterAutoscaler.among(&self.objects).next();
        deployment.and_then(|it| cluster_autoscaler::value_of(it, flag)).or(default_of(flag))
    }

    /// The ways to follow a warning's fix: each alternative in turn, with its mildest values first.
    /// `peak` is the count of pods that the peak needs.
    pub(crate) fn ways_to_follow(&self, warning: &Warning, peak: u32) -> Vec<Vec<Assignment>> {
        let object = warning.object.as_deref();
        let alternatives = warning.fix.alternatives.iter();
        alternatives.flat_map(|each| self.ways_to_make(&each.edits, object, peak)).collect()
    }

    /// The ways to make edits that go together, with the mildest first. There are none if an edit
    /// needs a value that only the user can choose.
    pub(crate) fn ways_to_make(
        &self,
        edits: &[Edit],
        object: Option<&str>,
        peak: u32,
    ) -> Vec<Vec<Assignment>> {
        let ladder = |edit: &Edit| {
            let path = match edit.scope {
                Scope::Object => format!("{}/{}", object?, edit.path),
                Scope::Scenario => edit.path.clone(),
            };
            let values = match &edit.value {
                NewValue::Exactly(value) => vec![value.clone()],
                NewValue::Removed => vec!["null".to_owned()],
                NewValue::Peak => {
                    // A count that is already enough for the peak is never lowered to it.
                    let today = self.value_in_force(&path).and_then(|it| it.parse().ok());
                    Vec::from_iter((today < Some(peak)).then(|| peak.to_string()))
                }
                NewValue::Higher => steps_from(&path, self.value_in_force(&path)?, true),
                NewValue::Lower => steps_from(&path, self.value_in_force(&path)?, false),
                NewValue::Chosen => Vec::new(),
            };
            (!values.is_empty()).then_some((path, values))
        };
        let ladders: Vec<_> = edits.iter().map(ladder).collect::<Option<_>>().unwrap_or_default();
        let way = |rung: usize| {
            let at_rung = |(path, values): &(String, Vec<String>)| {
                Assignment::new(path, &values[rung.min(values.len() - 1)])
            };
            ladders.iter().map(at_rung).collect()
        };
        (0..ladders.iter().map(|(_, values)| values.len()).max().unwrap_or(0)).map(way).collect()
    }
}

/// Round values above or below today's, nearest first, spelt as the key at `path` takes them.
fn steps_from(path: &str, today: &str, is_up: bool) -> Vec<String> {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let is_duration = ends_in(&["_period", "_age", "resync", ".gracePeriod", ".clientTimeout"])
        || ends_in(&["consolidateAfter", "-time", "-duration", "-after-add"]);
    if is_duration || ends_in(&["Seconds", "Period", "Interval"]) {
        let Some(today) = Span::parse(today) else { return Vec::new() };
        let mut times = ROUND_SECONDS.map(Span::from_seconds).to_vec();
        times.retain(|time| *time != today && (*time > today) == is_up);
        times.sort_by_key(|time| (*time - today).millis().abs());
        let spelt = |time: Span| match is_duration {
            true => time.as_go_writes_it(),
            false => rounded(time.seconds()),
        };
        return times.into_iter().map(spelt).collect();
    }
    let (digits, suffix) = today.split_at(today.find(char::is_alphabetic).unwrap_or(today.len()));
    let Ok(today) = digits.parse::<f64>() else { return Vec::new() };
    // A whole number stays whole, since many keys take no other.
    let step = |(rung, factor): (usize, f64)| match (today.fract() == 0.0, is_up) {
        (true, true) => (today * factor).ceil().max(today + 1.0 + rung as f64),
        (true, false) => (today * factor).floor(),
        (false, _) => today * factor,
    };
    let steps = if is_up { HIGHER } else { LOWER }.into_iter().enumerate().map(step);
    let mut values: Vec<String> =
        steps.filter(|value| *value != today).map(|value| rounded(value) + suffix).collect();
    values.dedup();
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_round_and_spelt_as_their_key_takes_them() {
        for (path, today, is_up, steps) in [
            ("spec.cooldownPeriod", "300", true, "600 900 1800 3600"),
            ("scaleUp.stabilizationWindowSeconds", "200", true, "300 600 900 1800 3600"),
            ("scale_up_cool_down_period", "2m", false, "1m 30s 15s 5s 0s"),
            ("min_nodes", "0", true, "1 2 3 4 5"),
            ("averageValue", "400Mi", true, "480Mi 600Mi 800Mi 1600Mi 4000Mi"),
            ("threshold", "2.5", false, "2.25 1.875 1.25 0.625 0"),
            ("failureThreshold", "0", false, ""),
        ] {
            assert_eq!(steps_from(path, today, is_up).join(" "), steps, "{path}");
        }
    }
}
