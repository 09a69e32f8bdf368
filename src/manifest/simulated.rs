//! The part of an object that a simulation reads, which is all that may be copied of it. The rest
//! can hold secrets: a container's environment, a trigger's credentials, or an annotation of both.

use std::sync::LazyLock;

use serde_json::Value as Json;

use super::nodes::cluster_autoscaler;
use super::object::{Class, Object};
use super::promql::{Query, WITHHELD};
use super::trigger_table::{is_read_setting, is_required_setting};
use super::{escalator, ignore};
use crate::document::Field;
use crate::document::yaml::{Node, Value};

/// The annotation on a copy that lacks some of its original's fields.
const COPY: &str = "dryscale.dev/copy";

static FIELDS: LazyLock<Json> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("simulated.yaml")).expect("the list of fields is YAML")
});

impl Class {
    /// Whether a simulation reads the field under these keys, or some of what it holds. The keys
    /// pass through lists, and all of a trigger's `metadata` counts.
    pub(crate) fn reads(self, keys: &[&str]) -> bool {
        self.rule_for(keys).is_some()
    }

    /// The part of an object or a patch of this class that is read.
    pub(crate) fn simulated_part(self, node: &Node) -> Node {
        self.pruned(&[], node).unwrap_or_else(|| Node::empty_map(&node.location))
    }

    /// Whether the field is read whole, or `None` if none of it is read.
    fn rule_for(self, keys: &[&str]) -> Option<bool> {
        let section = match self {
            Self::ScaledObject => "scaledObject",
            Self::ScaledJob => "scaledJob",
            Self::Hpa(_) => "hpa",
            Self::Workload(_) | Self::Other => "workload",
            Self::PlacementRule => "placementRule",
            Self::Deployer => "deployer",
            Self::NodeGroup => {
                let Some(key) = keys.first() else { return Some(false) };
                return (escalator::KEYS.contains(key) || *key == ignore::KEY).then_some(true);
            }
        };
        let below = |rule: &'static Json, key: &&str| match rule {
            Json::Object(fields) => fields.get(*key),
            whole => Some(whole),
        };
        let mut sections = [section, "every"].into_iter();
        sections.find_map(|name| keys.iter().try_fold(&FIELDS[name], below)).map(Json::is_string)
    }

    fn pruned(self, keys: &[&str], node: &Node) -> Option<Node> {
        let value = match (self.rule_for(keys)?, &node.value) {
            (true, value) | (false, value @ Value::Null) => value.clone(),
            (false, Value::Scalar(..)) => return None,
            (false, Value::List(items)) => {
                Value::List(items.iter().filter_map(|item| self.pruned(keys, item)).collect())
            }
            (false, Value::Map(entries)) => {
                let entry = |(key, child): &(String, Node)| {
                    let child = match (keys, key.as_str()) {
                        (["spec", "triggers"], "metadata") => trigger_settings(node, child),
                        ([.., "containers"], "image" | "command" | "args")
                            if cluster_autoscaler::is_run_by(node) =>
                        {
                            child.clone()
                        }
                        _ => self.pruned(&[keys, &[key]].concat(), child)?,
                    };
                    Some((key.clone(), child))
                };
                let kept: Vec<_> = entries.iter().filter_map(entry).collect();
                // A list's items keep their places, and KEDA requires a job.
                let must_stay = matches!(
                    keys.last(),
                    Some(&("containers" | "initContainers" | "jobTargetRef"))
                );
                Value::Map(Some(kept).filter(|kept| must_stay || !kept.is_empty())?)
            }
        };
        Some(Node { value, location: node.location.clone() })
    }
}

impl Object {
    /// The part of this object that is read, marked as a copy if that is not all of it.
    pub(crate) fn simulated_copy(&self) -> Node {
        let mut copy = self.class.simulated_part(&self.node);
        if self.class != Class::NodeGroup && !copy.means_the_same_as(&self.node) {
            let at = &self.node.location;
            *copy.entry_at(&["metadata", "annotations", COPY], at) =
                "only what is simulated".into();
        }
        copy
    }

    /// Whether this is a copy that lacks some of its original's fields.
    pub(crate) fn is_copy(&self) -> bool {
        self.root().dig(&["metadata", "annotations", COPY]).is_ok_and(|mark| mark.is_present())
    }
}

fn trigger_settings(trigger: &Node, metadata: &Node) -> Node {
    let kind = Field::manifest(trigger).text_at("type").unwrap_or_default();
    let entries = if let Value::Map(entries) = &metadata.value { &entries[..] } else { &[] };
    let kept = entries.iter().filter_map(|(key, value)| {
        let value = match value {
            // Only the scheme is read, and the rest often holds a password.
            _ if (kind, key.as_str()) == ("rabbitmq", "host") => {
                let (scheme, _) = Field::root(value).scalar()?.0.trim().split_once("://")?;
                format!("{scheme}://{WITHHELD}").into()
            }
            // A source may follow the query's timing, and reads none of its names.
            _ if (kind, key.as_str()) == ("prometheus", "query")
                && let Value::Scalar(text, _) = &value.value
                && let Some(query) = Query::parse(text.trim()) =>
            {
                Node { location: value.location.clone(), ..query.anonymous().into() }
            }
            _ if is_read_setting(kind, key) => value.clone(),
            _ if is_required_setting(kind, key) && Field::root(value).has_text() => WITHHELD.into(),
            _ => return None,
        };
        Some((key.clone(), value))
    });
    Node { value: Value::Map(kept.collect()), location: metadata.location.clone() }
}
