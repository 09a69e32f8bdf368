//! Values that a deployment tool fills in, such as `${APP}`, and what stands in for them.
//!
//! A stand-in lets the rest of an object be checked and drilled. It never reaches a patch.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::object::{Class, Object};
use super::trigger::ASSUMED_TARGET;
use super::trigger_table::{is_read_setting, target_keys, trigger_types};
use crate::diagnostic::Location;
use crate::document::Field;
use crate::document::yaml::{self, Node, ScalarKind, Value};

/// The forms of envsubst and Flux, of kustomize's `vars`, and of the usual `sed` scripts.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\$?\{\{[^{}]*\}\}",
        r"\$\{[A-Za-z_][A-Za-z0-9_.]*(?::?[=-](?<default>[^{}$]*))?[^{}]*\}",
        r"\$\([A-Za-z_][A-Za-z0-9_.-]*\)",
        r"\$[A-Za-z_][A-Za-z0-9_]*",
        r"#\{[^{}]+\}#?|^\(\([A-Za-z_][A-Za-z0-9_.-]*\)\)$",
        r"\{[A-Za-z_][A-Za-z0-9_]*\}",
        r"<[A-Za-z][A-Za-z0-9_. /-]*>",
        r"__[A-Za-z][A-Za-z0-9_-]*__|%[A-Za-z_]+%|@[A-Za-z_.]+@",
        r"[A-Z]{2,}(?:_[A-Z0-9]+)+|PLACEHOLDER|CHANGEME|REPLACEME",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// The keys that hold a name. A placeholder gives the same name wherever it stands.
const NAMES: [&str; 5] = ["name", "generateName", "namespace", "container", "containerName"];
/// The keys that are taken as unset, and another value that each might have.
const UNSET: [(&str, &str); 7] = [
    ("metricType", "Value"),
    ("selectPolicy", "Min"),
    ("behavior", "currentReplicasIfHigher"),
    ("strategy", "accurate"),
    ("useCachedMetrics", "true"),
    ("tolerance", "0"),
    ("suspend", "false"),
];
/// Keys, their stand-in, and a far different value. What holds under both does not rest on either.
const VALUES: [(&str, &str, &str); 16] = [
    ("minReplicas minReplicaCount", "1", "0"),
    ("maxReplicas maxReplicaCount", "20", "1000"),
    ("replicas desiredReplicas parallelism completions", "1", "1000"),
    ("idleReplicaCount activationTarget", "0", "0"),
    ("failureThreshold", "3", "1"),
    ("pollingInterval periodSeconds", "30", "15"),
    ("cooldownPeriod stabilizationWindowSeconds activeDeadlineSeconds", "300", "3600"),
    ("initialCooldownPeriod", "0", "3600"),
    ("averageUtilization targetAverageUtilization targetCPUUtilizationPercentage", "70", "10"),
    ("value averageValue target targetValue targetAverageValue", TARGET.0, TARGET.1),
    ("cpu", "500m", "64"),
    ("memory", "512Mi", "64Gi"),
    ("timezone", "UTC", "UTC"),
    // The odd minute keeps a guess apart from the window's other end.
    ("start", "1 8 * * *", "1 8 * * *"),
    ("end", "1 18 * * *", "1 18 * * *"),
    ("kind", "Deployment", "Deployment"),
];
const TARGET: (&str, &str) = ("50", "1");
/// The stand-in and the other value for a placeholder in a formula. Both are large, since a small
/// number would often cap the result.
const IN_FORMULA: [&str; 2] = ["1000", "1000000"];

/// A value that was not usable as written, and what was put in its place.
#[derive(Clone, Debug)]
pub(crate) struct StandIn {
    pub(crate) location: Location,
    key: String,
    pub(crate) written: String,
    /// The value that was put there, or `None` if the key is taken as unset.
    pub(crate) value: Option<String>,
    /// Another value that it might have, unless the first is as good as known.
    other: Option<String>,
}

impl StandIn {
    pub(crate) fn is_guess(&self) -> bool {
        self.other.is_some()
    }

    /// The first placeholder in what was written.
    pub(crate) fn placeholder(&self) -> &str {
        PLACEHOLDER.find(&self.written).map_or("", |found| found.as_str())
    }

    pub(crate) fn is_name(&self) -> bool {
        NAMES.contains(&self.key.as_str())
    }

    fn is_at(&self, node: &Node) -> bool {
        let value = match &node.value {
            Value::Scalar(text, _) => Some(text),
            Value::Null => None,
            Value::List(_) | Value::Map(_) => return false,
        };
        node.location == self.location && value == self.value.as_ref()
    }
}

/// Whether the field is text that a deployment tool has yet to fill in.
pub(super) fn is_in(field: &Field) -> bool {
    field.scalar().is_some_and(|(text, _)| PLACEHOLDER.is_match(text))
}

/// Replaces the placeholders in those fields of an object that are read.
pub(super) fn fill(node: &mut Node, class: Class) -> Vec<StandIn> {
    let spec = node.child("spec").map(Field::root);
    let written = |key| {
        let text = spec.as_ref()?.text_at(key)?;
        with_defaults(text)?.parse::<u32>().ok()
    };
    let min = written("minReplicas").or_else(|| written("minReplicaCount")).unwrap_or(0);
    let mut filler = Filler { class, min, stand_ins: Vec::new() };
    filler.visit(node, &[], None);
    filler.stand_ins
}

struct Filler {
    class: Class,
    /// The minimum, if that is written out. A maximum's stand-in must lie above it.
    min: u32,
    stand_ins: Vec<StandIn>,
}

impl Filler {
    /// Fills the placeholders in and below `node`. `trigger` is the type of the trigger that `node`
    /// lies in.
    fn visit(&mut self, node: &mut Node, keys: &[&str], trigger: Option<&str>) {
        let own_type = (keys == ["spec", "triggers"] && node.has_key("type"))
            .then(|| Field::root(node).text_at("type").unwrap_or_default().to_owned());
        let trigger = own_type.as_deref().or(trigger);
        match &mut node.value {
            Value::List(items) => items.iter_mut().for_each(|it| self.visit(it, keys, trigger)),
            Value::Map(entries) => {
                for (key, child) in entries {
                    let keys = [keys, &[key]].concat();
                    if self.class.reads(&keys) {
                        self.visit(child, &keys, trigger);
                    }
                }
            }
            Value::Scalar(written, _) => {
                let Some((value, other)) = self.values(written, keys, trigger) else { return };
                let (location, key) = (node.location.clone(), keys[keys.len() - 1].to_owned());
                let written = std::mem::take(written);
                node.value = untyped(value.clone());
                self.stand_ins.push(StandIn { location, key, written, value, other });
            }
            Value::Null => {}
        }
    }

    /// The stand-in for a text, and the other value that it might have.
    fn values(
        &self,
        written: &str,
        keys: &[&str],
        trigger: Option<&str>,
    ) -> Option<(Option<String>, Option<String>)> {
        let key = *keys.last()?;
        let is_name = NAMES.contains(&key);
        // These have a language of their own, or name a variable that KEDA itself looks up.
        let is_literal = key.to_lowercase().contains("query")
            && !["Value", "Type"].iter().any(|end| key.ends_with(end))
            || key.ends_with("FromEnv");
        let is_template = yaml::is_of_helm(written) || is_name && written.contains("{{");
        if is_literal || is_template || !PLACEHOLDER.is_match(written) {
            return None;
        }
        if let Some(by_default) = with_defaults(written) {
            return Some((Some(by_default), None));
        }
        let pair = |(value, other): (&str, &str)| (Some(value.to_owned()), Some(other.to_owned()));
        // In free text, such as a queue's name, words in capitals are mostly meant as they are.
        let is_marked =
            PLACEHOLDER.find_iter(written).any(|it| !it.as_str().starts_with(char::is_alphabetic));
        let unchanged = is_marked.then(|| (Some(written.to_owned()), None));
        let setting = trigger.filter(|_| keys.contains(&"metadata"));
        let listed = VALUES.iter().find(|(keys, ..)| keys.split(' ').any(|each| each == key));
        Some(match (setting, listed) {
            _ if is_name => (Some(as_name(written)), None),
            (Some(kind), None) if target_keys(kind).any(|each| each == key) => pair(TARGET),
            (Some(kind), None) if is_read_setting(kind, key) => (None, Some("false".to_owned())),
            (Some(kind), _) if !is_read_setting(kind, key) => unchanged?,
            (_, Some((_, value, other))) if key.starts_with("max") => {
                let above_min = |max: &str| Some(max.parse::<u32>().ok()?.saturating_add(self.min));
                (
                    above_min(value).map(|it| it.to_string()),
                    above_min(other).map(|it| it.to_string()),
                )
            }
            (_, Some(_)) if key == "minReplicas" => pair(("1", "2")),
            (_, Some(_)) if keys.ends_with(&["limits", "cpu"]) => pair(("64", "128")),
            (_, Some((_, value, other))) => pair((value, other)),
            _ if key == "apiVersion" => (Some("apps/v1".to_owned()), None),
            _ if key == "formula" => {
                let [value, other] = IN_FORMULA.map(|it| PLACEHOLDER.replace_all(written, it));
                pair((&value, &other))
            }
            _ if let Some((_, other)) = UNSET.iter().find(|(each, _)| *each == key) => {
                (None, Some((*other).to_owned()))
            }
            _ if keys.contains(&"annotations") => (None, None),
            _ => unchanged?,
        })
    }
}

/// The text with `${NAME:=default}` replaced by its default, if every placeholder has one.
fn with_defaults(written: &str) -> Option<String> {
    let has_default = |found: Captures| found.name("default").is_some_and(|it| !it.is_empty());
    let all_have_one = PLACEHOLDER.captures_iter(written).all(has_default);
    all_have_one.then(|| PLACEHOLDER.replace_all(written, "$default").into())
}

/// A valid name that reads like the placeholder: `${APP_NAME}-web` gives `app-name-web`.
fn as_name(written: &str) -> String {
    let words = written.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let mut name = words.collect::<Vec<_>>().join("-").to_lowercase();
    name.truncate(63);
    name.trim_end_matches('-').to_owned()
}

fn untyped(value: Option<String>) -> Value {
    value.map_or(Value::Null, |text| Value::Scalar(text, ScalarKind::Untyped))
}

impl Object {
    /// A version of this object's tree with the placeholders back, where nothing was set since.
    pub(crate) fn as_written(&self, version: &Node) -> Node {
        let mut node = version.clone();
        node.for_each(&mut |node| {
            node.remove(ASSUMED_TARGET);
            if let Some(stand_in) = self.stand_ins.iter().find(|each| each.is_at(node)) {
                node.value = Value::Scalar(stand_in.written.clone(), ScalarKind::Text);
            }
        });
        node
    }

    /// The `KIND/NAME` with any placeholder in it.
    pub(crate) fn written_title(&self) -> String {
        let name = self.node.child("metadata").and_then(|metadata| metadata.child("name"));
        let stand_in = self.stand_ins.iter().find(|each| name.is_some_and(|name| each.is_at(name)));
        stand_in.map_or_else(|| self.title(), |it| format!("{}/{}", self.kind, it.written))
    }

    /// A copy in which each guess has its other value.
    pub(crate) fn with_other_guesses(&self) -> Self {
        let mut copy = self.clone();
        copy.node.for_each(&mut |node| {
            if let Some(guess) = self.stand_ins.iter().find(|it| it.is_guess() && it.is_at(node)) {
                node.value = untyped(guess.other.clone());
            }
        });
        copy
    }

    /// Gives a target to each trigger of a type that no KEDA has, and returns those types.
    pub(crate) fn assume_targets(&mut self) -> Vec<(String, Location)> {
        let (mut assumed, at) = (Vec::new(), self.node.location.clone());
        let has_triggers = self.node.child("spec").is_some_and(|spec| spec.has_key("triggers"));
        if !self.is_autoscaler() || !has_triggers {
            return assumed;
        }
        let Value::List(triggers) = &mut self.node.entry("spec", &at).entry("triggers", &at).value
        else {
            return assumed;
        };
        let known = trigger_types();
        for trigger in triggers {
            let kind = Field::root(trigger).text_at("type").map(str::to_owned);
            // A misspelt type is for its author to mend.
            let is_vendors =
                |kind: &String| known.iter().all(|it| strsim::osa_distance(kind, it) > 2);
            if let Some(kind) = kind.filter(is_vendors) {
                let at = trigger.location.clone();
                let target = trigger.entry("metadata", &at).entry(ASSUMED_TARGET, &at);
                if target.is_null() {
                    target.value = Value::Scalar(TARGET.0.to_owned(), ScalarKind::Text);
                    assumed.push((kind, at));
                }
            }
        }
        assumed
    }
}
