//! One setting that differs between two versions, in words that hold no secret.

use super::bearing::Gap;
use super::differences::Difference;
use crate::base::Milli;
use crate::diagnostic::{Location, Warning, WarningKind, abridged};
use crate::document::yaml::{Node, Value};
use crate::manifest::Object;
use crate::scenario::Assignment;

/// The words that mark a key of a trigger's `metadata` as naming what is measured.
const MEASURED: [&str; 8] =
    ["query", "queue", "topic", "metric", "mode", "namespace", "group", "stream"];
/// The keys of a pod below which there are only the names of nodes and classes.
const SCHEDULING: [&str; 4] = ["nodeSelector", "affinity", "tolerations", "priorityClassName"];

pub(crate) struct SettingChange {
    /// The `KIND/NAME` of its manifest, or `None` for a key of the scenario.
    pub(crate) object: Option<String>,
    /// The path within that, which is empty if the whole object came or went.
    pub(crate) path: String,
    pub(crate) before: Shown,
    pub(crate) after: Shown,
    pub(crate) effect: Effect,
    /// The value that takes the change back, if it is one simulated field of a manifest.
    pub(crate) undoing: Option<Assignment>,
}

/// A setting's value on one side.
pub(crate) enum Shown {
    Absent,
    Text(String),
    /// It is too large to show, or it may be a secret.
    Withheld,
}

pub(crate) enum Effect {
    Simulated,
    /// It can bear on scaling or cost, and no run shows how.
    Unsimulated(Warning),
    /// It says nothing of scaling, as a label or an image does.
    Irrelevant,
}

impl SettingChange {
    /// The change that a difference stands for. `object` is `None` for a key of the scenario.
    pub(super) fn new(
        object: Option<&Object>,
        difference: &Difference,
        is_simulated: bool,
    ) -> Self {
        let shown = |node: Option<&Node>| match node.map(|node| &node.value) {
            None => Shown::Absent,
            Some(Value::Scalar(text, _)) if is_simulated || is_public(&difference.keys, text) => {
                Shown::Text(abridged(text))
            }
            Some(_) => match node.filter(|_| is_simulated) {
                Some(list)
                    if matches!(
                        difference.keys.last(),
                        Some(&"policies" | &"feeds" | &"fallback")
                    ) =>
                {
                    Shown::Text(abridged(&list.to_flow_yaml()))
                }
                _ => Shown::Withheld,
            },
        };
        let (before, after) = (shown(difference.before), shown(difference.after));
        let path = difference.path.clone();
        // An item that is gone has no place in the new list to be put back in.
        let is_undoable = is_simulated && (difference.after.is_some() || !path.ends_with(']'));
        let undoing = object.filter(|_| is_undoable).map(|object| {
            let value = difference.before.map_or("null".to_owned(), Node::to_flow_yaml);
            Assignment::new(format!("{}/{}/{path}", object.kind, object.name), value)
        });
        let object = object.map(Object::title);
        Self { object, path, before, after, effect: Effect::Simulated, undoing }
    }

    /// An object that only one version has.
    pub(super) fn of_object(title: String, is_new: bool) -> Self {
        let (before, after) = match is_new {
            true => (Shown::Absent, Shown::Withheld),
            false => (Shown::Withheld, Shown::Absent),
        };
        Self {
            object: Some(title),
            path: String::new(),
            before,
            after,
            effect: Effect::Simulated,
            undoing: None,
        }
    }

    /// A metric that is another one than it was.
    pub(super) fn of_metric(title: String, path: &str) -> Self {
        Self { path: path.to_owned(), before: Shown::Withheld, ..Self::of_object(title, true) }
    }

    pub(super) fn irrelevant(self, path: &str) -> Self {
        let (before, after) = (Shown::Withheld, Shown::Withheld);
        Self { path: path.to_owned(), before, after, effect: Effect::Irrelevant, ..self }
    }

    pub(super) fn unsimulated(self, gap: Gap, at: &Location) -> Self {
        let subject = if self.path.is_empty() { "it".into() } else { format!("`{}`", self.path) };
        let change = match (&self.before, &self.after) {
            (Shown::Absent, _) => format!("{subject} is new"),
            (_, Shown::Absent) => format!("{subject} is gone"),
            (Shown::Text(was), Shown::Text(is)) => format!("{subject} is `{is}`, and was `{was}`"),
            _ => format!("{subject} has changed"),
        };
        self.unsimulated_since(&change, gap, at)
    }

    pub(super) fn unsimulated_since(self, change: &str, gap: Gap, at: &Location) -> Self {
        let (title, (why, fix)) = (self.object.as_deref().unwrap_or_default(), gap.words());
        let message = match change.strip_prefix("it ") {
            Some(rest) => format!("{title} {rest}. {why}."),
            None => format!("In {title}, {change}. {why}."),
        };
        let warning = Warning::new(WarningKind::ChangeNotSimulated, at, message, fix);
        Self { effect: Effect::Unsimulated(warning), undoing: None, ..self }
    }

    pub(crate) fn warning(&self) -> Option<&Warning> {
        if let Effect::Unsimulated(warning) = &self.effect { Some(warning) } else { None }
    }
}

/// Whether a value that no simulation reads is safe to print. Reports get posted on pull requests.
fn is_public(keys: &[&str], text: &str) -> bool {
    match keys {
        ["spec", "triggers", "metadata", key] => {
            let key = key.to_lowercase();
            MEASURED.iter().any(|word| key.contains(word))
                && !["key", "token", "url", "param"].iter().any(|word| key.contains(word))
                && !text.contains("://")
        }
        ["spec", "triggers" | "metrics", ..] | ["aws", "lifecycle"] => true,
        _ if keys.iter().any(|key| SCHEDULING.contains(key)) => true,
        [.., "httpHeaders", _] => false,
        _ => text.len() <= 6 && Milli::parse(text.trim_end_matches('%')).is_some(),
    }
}
