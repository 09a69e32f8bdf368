//! Objects that bear on scaling, and that are neither simulated nor checked.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::object::{Class, Object};
use super::scale_target::ScaleTarget;
use crate::diagnostic::{Warning, WarningKind};
use crate::document::Field;
use crate::document::yaml::{Node, Value};

pub(crate) const AUTOSCALER_KINDS: [&str; 3] =
    ["ScaledObject", "ScaledJob", "HorizontalPodAutoscaler"];

/// The keys, in lower case, under which charts and operators configure an autoscaler.
const SETTINGS: [&str; 11] = [
    "autoscale",
    "autoscaleenabled",
    "autoscaler",
    "autoscalerref",
    "autoscaling",
    "envoyhpa",
    "horizontalpodautoscaler",
    "hpa",
    "hpaspec",
    "keda",
    "scaledobject",
];

/// Why an object matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Bearing {
    FightsTheHpa,
    ResizesPods,
    OtherAutoscaler,
    HoldsAutoscaler,
    ReleaseWithAutoscaling,
    CapsPods,
    Release,
}

impl Bearing {
    /// What such an object is, and what to do about it.
    pub(crate) fn words(self) -> (&'static str, &'static str) {
        const RENDER: &str = "pipe what it renders into `dryscale lint -`";
        match self {
            Self::FightsTheHpa => (
                "a VerticalPodAutoscaler that changes the request of the resource on which its workload is scaled",
                "check that the two don't work against each other",
            ),
            Self::ResizesPods => (
                "a VerticalPodAutoscaler that resizes or evicts the pods of a scaled workload",
                "check its effect by other means",
            ),
            Self::OtherAutoscaler => (
                "an autoscaler of another kind",
                "check the HPA or ScaledObject that it makes, if any",
            ),
            Self::HoldsAutoscaler => (
                "an object that makes, patches or configures an autoscaler",
                "check that autoscaler as `kubectl get -o yaml` gives it",
            ),
            Self::ReleaseWithAutoscaling => ("a Helm release whose values set autoscaling", RENDER),
            Self::CapsPods => (
                "a limit on what pods or nodes may take",
                "check that it leaves room for each autoscaler's maximum",
            ),
            Self::Release => ("a Helm release, whose chart may make an autoscaler", RENDER),
        }
    }

    /// The warning of a run, if `object` could change what the simulated workloads do.
    pub(crate) fn warning(self, object: &Object) -> Option<Warning> {
        let (what, fix) = self.words();
        let message = format!("{} is not simulated. It is {what}.", object.title());
        (self != Self::Release)
            .then(|| object.root().warning(WarningKind::NotModelled, message, fix))
    }
}

/// The objects that matter among some that are applied together.
pub(crate) fn unmodelled(objects: &[Object]) -> Vec<(&Object, Bearing)> {
    let autoscalers = objects.iter().filter(|object| object.is_autoscaler());
    let mut scalers = BTreeMap::<String, Vec<(ScaleTarget, &Object)>>::new();
    for (target, owner) in autoscalers.filter_map(|it| Some((ScaleTarget::read(it).ok()?, it))) {
        scalers.entry(target.name.name.clone()).or_default().push((target, owner));
    }
    let bearing = |object: &Object| {
        let spec = object.root().get("spec").ok().filter(Field::is_present)?;
        let has = |key| spec.get(key).is_ok_and(|field| field.is_present());
        let is_scaled = |kind: &str| kind.ends_with("Autoscaler") || kind.ends_with("ScaledObject");
        match object.kind.as_str() {
            "VerticalPodAutoscaler" => vertical(object, &spec, &scalers),
            _ if object.node_role().is_some() => None,
            "NodePool" | "Provisioner" => has("limits").then_some(Bearing::CapsPods),
            "ResourceQuota" => {
                (!scalers.is_empty() && caps_pods(&spec)).then_some(Bearing::CapsPods)
            }
            "HelmRelease" | "HelmChart" if sets_autoscaling(spec.node()?) => {
                Some(Bearing::ReleaseWithAutoscaling)
            }
            "HelmRelease" => Some(Bearing::Release),
            "Tortoise" => Some(Bearing::OtherAutoscaler),
            kind if is_scaled(kind) => Some(Bearing::OtherAutoscaler),
            "CustomResourceDefinition" => None,
            _ => sets_autoscaling(spec.node()?).then_some(Bearing::HoldsAutoscaler),
        }
    };
    let others = objects.iter().filter(|object| object.class == Class::Other);
    let wraps = |object: &Object| {
        let parts = ["objects", "items"].map(|key| object.node.child(key));
        parts.into_iter().flatten().any(sets_autoscaling).then_some(Bearing::HoldsAutoscaler)
    };
    others.filter_map(|object| Some((object, bearing(object).or_else(|| wraps(object))?))).collect()
}

fn vertical(
    object: &Object,
    spec: &Field,
    scalers: &BTreeMap<String, Vec<(ScaleTarget, &Object)>>,
) -> Option<Bearing> {
    let (reference, policy) = (spec.get("targetRef").ok()?, spec.get("updatePolicy").ok()?);
    if policy.text_at("updateMode") == Some("Off") {
        return None;
    }
    let (_, scaler) = scalers.get(reference.text_at("name")?)?.iter().find(|(target, _)| {
        target.name.may_be_beside(&object.name) && reference.text_at("kind") == Some(&target.kind)
    })?;
    let policies = spec.dig(&["resourcePolicy", "containerPolicies"]).ok()?.items().ok()?;
    let controls = |resource: &str| {
        let covers = |policy: &Field| {
            let listed = policy.get("controlledResources").ok().and_then(|list| list.node());
            policy.text_at("mode") != Some("Off") && listed.is_none_or(|it| it.holds(resource))
        };
        policies.is_empty() || policies.iter().any(covers)
    };
    let fights = ["cpu", "memory"].into_iter().any(|it| controls(it) && scales_on(scaler, it));
    Some(if fights { Bearing::FightsTheHpa } else { Bearing::ResizesPods })
}

fn scales_on(autoscaler: &Object, resource: &str) -> bool {
    let spec = autoscaler.node.child("spec");
    match spec.and_then(|spec| spec.child("metrics").or(spec.child("triggers"))) {
        Some(metrics) => metrics.holds(resource),
        None => resource == "cpu",
    }
}

fn caps_pods(quota: &Field) -> bool {
    let entries = quota.get("hard").and_then(|hard| hard.entries()).unwrap_or_default();
    entries.iter().any(|(key, _)| ["pods", "cpu", "memory"].iter().any(|end| key.ends_with(end)))
}

/// Whether a tree, such as a chart's values, holds an autoscaler or settings that turn one on.
pub(crate) fn sets_autoscaling(node: &Node) -> bool {
    let is_setting = |key: &str, value: &Node| {
        let key = key.to_lowercase();
        let is_named = SETTINGS.contains(&&*key) || key.starts_with("autoscaling.");
        let is_on = match &value.value {
            Value::Map(entries) => {
                !entries.is_empty() && Field::manifest(value).text_at("enabled") != Some("false")
            }
            Value::Scalar(text, _) => text != "false",
            Value::List(_) | Value::Null => false,
        };
        is_named && is_on
    };
    let kind = Field::manifest(node).text_at("kind");
    match &node.value {
        Value::Map(_) if kind.is_some_and(|kind| AUTOSCALER_KINDS.contains(&kind)) => {
            node.has_key("spec")
        }
        Value::Map(entries) => {
            entries.iter().any(|(key, value)| is_setting(key, value) || sets_autoscaling(value))
        }
        Value::List(items) => items.iter().any(sets_autoscaling),
        // A patch or a template is often a document in a string.
        Value::Scalar(text, _) => declares_autoscaler(text),
        Value::Null => false,
    }
}

/// Whether a text, which may be a script or a template, has the words that start an autoscaler.
pub(crate) fn declares_autoscaler(text: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = AUTOSCALER_KINDS.join("|");
        let terraform = r#"resource "kubernetes_horizontal_pod_autoscaler"#;
        let pattern = format!(r#"(?m)(^[ -]*|[{{,] *)"?kind"? *[:=] *["']?({kinds})|{terraform}"#);
        Regex::new(&pattern).expect("the pattern is valid")
    });
    START.is_match(text)
}
