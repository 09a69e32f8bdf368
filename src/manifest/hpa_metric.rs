//! One entry of an HPA's `metrics`.

use super::metric::{Metric, Origin};
use crate::base::{Milli, Named};
use crate::control::hpa::Target;
use crate::diagnostic::{
    MetricPaths, MetricSettings, NewValue, Result, Setting, TypeSwap, Warning,
};
use crate::document::Field;
use crate::plan::Resource;

/// How a metric's name and target are spelt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// The spelling of v2beta1: `metricName`, `targetAverageValue`.
    Flat,
    /// The spelling of v2: `metric.name`, `target.averageValue`.
    Nested,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    External,
    Object,
    Pods,
    Resource,
    ContainerResource,
}

/// A CPU metric. `field` is `targetCPUUtilizationPercentage`, or the `spec` that has no metric.
pub(super) fn cpu(index: usize, percent: u32, field: &Field) -> Metric {
    let paths = MetricPaths {
        target: field.scalar().map(|_| field.path().to_owned()),
        ..MetricPaths::default()
    };
    let target = field.as_setting().unwrap_or_else(|| Setting {
        name: "averageUtilization".to_owned(),
        value: percent.to_string(),
        location: field.location().clone(),
        is_default: true,
    });
    Metric {
        index,
        name: Some("cpu".to_owned()),
        kind: "Resource".to_owned(),
        target: Target::Utilization(percent),
        origin: Origin::Usage { resource: Resource::Cpu, container: None },
        settings: MetricSettings { target: Some(target), activation: None, paths },
        location: field.location().clone(),
    }
}

pub(super) fn read(
    field: &Field,
    index: usize,
    dialect: Dialect,
    warnings: &mut Vec<Warning>,
) -> Result<Metric> {
    let type_field = field.get("type")?;
    let (kind, key) = type_field.choice(&[
        ("External", (Kind::External, "external")),
        ("Object", (Kind::Object, "object")),
        ("Pods", (Kind::Pods, "pods")),
        ("Resource", (Kind::Resource, "resource")),
        ("ContainerResource", (Kind::ContainerResource, "containerResource")),
    ])?;
    let body = field.get(key)?;
    if !body.is_present() {
        let fix = "add it, or change the type";
        return Err(body.refuse(format_args!("the metric's type is {}", type_field.text()?), fix));
    }
    field.warn_of_others(&["type", key], warnings)?;
    let (name, origin) = match kind {
        Kind::Resource | Kind::ContainerResource => {
            let resource = read_resource(&body.get("name")?, kind)?;
            let container = (kind == Kind::ContainerResource)
                .then(|| body.get("container")?.api_name())
                .transpose()?;
            let name = container.map_or(resource.name().to_owned(), |container| {
                format!("{container}-{}", resource.name())
            });
            (name, Origin::Usage { resource, container: container.map(str::to_owned) })
        }
        _ => {
            let path: &[&str] =
                if dialect == Dialect::Flat { &["metricName"] } else { &["metric", "name"] };
            let name = body.dig(path)?.api_name()?;
            (name.to_owned(), if kind == Kind::Pods { Origin::PerPod } else { Origin::Total })
        }
    };
    let target = match dialect {
        Dialect::Flat => flat_target(&body, kind)?,
        Dialect::Nested => nested_target(&body.get("target")?, kind, warnings)?,
    };
    Ok(Metric {
        index,
        name: Some(name),
        kind: type_field.text()?.to_owned(),
        target,
        origin,
        settings: settings(field, &body, kind, target)?,
        location: field.location().clone(),
    })
}

/// Reads the name of a resource. The API server takes the names of other resources too, for which
/// there is never a sample.
fn read_resource(field: &Field, kind: Kind) -> Result<Resource> {
    let name = field.api_name()?;
    let is_stored = kind == Kind::Resource
        || name == "ephemeral-storage"
        || name.starts_with("hugepages-")
        || name.contains('/');
    field
        .choice(&Resource::named())
        .map_err(|error| if is_stored { error.though_stored() } else { error })
}

fn settings(item: &Field, body: &Field, kind: Kind, target: Target) -> Result<MetricSettings> {
    let (nested, flat) = match target {
        Target::Value(_) => ("value", "targetValue"),
        Target::AverageValue(_) => ("averageValue", "targetAverageValue"),
        Target::Utilization(_) => ("averageUtilization", "targetAverageUtilization"),
    };
    let spellings = [body.dig(&["target", nested])?, body.get(flat)?, body.get(nested)?];
    let written = spellings.iter().find(|field| field.scalar().is_some());
    // No path leads into the annotation that holds the metrics of v1.
    let path = written.map(|field| field.path().to_owned()).filter(|path| path.starts_with("spec"));
    let mut other_type = written.and_then(|amount| other_type(body, kind, target, amount));
    if let Some(swap) = other_type.as_mut().filter(|_| path.is_none()) {
        swap.edits.clear();
    }
    let paths =
        MetricPaths { item: item.path().to_owned(), target: path, activation: None, other_type };
    Ok(MetricSettings { target: written.and_then(Field::as_setting), activation: None, paths })
}

/// The swap of a total's type of target, whose amount is `written`.
fn other_type(body: &Field, kind: Kind, target: Target, written: &Field) -> Option<TypeSwap> {
    let (other, nested, flat) = match (kind, target) {
        (Kind::External, Target::Value(_)) => {
            ("AverageValue", "averageValue", "targetAverageValue")
        }
        (Kind::Object, Target::Value(_)) => ("AverageValue", "averageValue", "averageValue"),
        (Kind::External | Kind::Object, _) => ("Value", "value", "targetValue"),
        _ => return None,
    };
    let (amount, at) = (written.scalar()?.0, |key| format!("{}.{key}", body.path()));
    if written.path().starts_with(&at("target.")) {
        let whole = format!("{{type: {other}, {nested}: {amount}}}");
        let words = format!("set `target: {whole}`");
        return Some(TypeSwap { words, edits: vec![(at("target"), whole.into())] });
    }
    let mut swap = TypeSwap {
        words: format!("set `{flat}: {amount}`"),
        edits: vec![(at(flat), amount.into())],
    };
    // An Object metric of v2beta1 must keep its `targetValue`.
    if flat != "averageValue" {
        swap.words += &format!(" in place of `{}`", written.path().rsplit('.').next()?);
        swap.edits.push((written.path().to_owned(), NewValue::Removed));
    }
    Some(swap)
}

type TargetReader = fn(&Field) -> Result<Target>;

const VALUE: TargetReader = |field| positive(field).map(Target::Value);
const AVERAGE: TargetReader = |field| positive(field).map(Target::AverageValue);
const UTILIZATION: TargetReader = |field| field.api_count(1).map(Target::Utilization);

fn flat_target(body: &Field, kind: Kind) -> Result<Target> {
    match kind {
        Kind::External => one_of(body, &[("targetValue", VALUE), ("targetAverageValue", AVERAGE)]),
        // `targetValue` is always there, if only as 0.
        Kind::Object if body.get("averageValue")?.is_present() => {
            one_of(body, &[("averageValue", AVERAGE)])
        }
        Kind::Object => one_of(body, &[("targetValue", VALUE)]),
        Kind::Pods => one_of(body, &[("targetAverageValue", AVERAGE)]),
        _ => one_of(
            body,
            &[("targetAverageUtilization", UTILIZATION), ("targetAverageValue", AVERAGE)],
        ),
    }
}

/// Reads a `target` of v2. The controller goes by the amount that is set. Only for an Object metric
/// does it look at `type`.
fn nested_target(target: &Field, kind: Kind, warnings: &mut Vec<Warning>) -> Result<Target> {
    let (value, average, utilization) =
        (("value", VALUE), ("averageValue", AVERAGE), ("averageUtilization", UTILIZATION));
    target.warn_of_others(&["type", value.0, average.0, utilization.0], warnings)?;
    let type_field = target.get("type")?;
    type_field.choice(&[("Value", ()), ("AverageValue", ()), ("Utilization", ())])?;
    match kind {
        Kind::External => one_of(target, &[value, average]),
        Kind::Object => {
            // The API server takes either amount, whatever the type.
            let is_stored = [value, average].iter().any(|(key, read)| {
                target.untracked().optional(key, read).is_ok_and(|amount| amount.is_some())
            });
            let chosen = type_field.choice(&[("Value", value), ("AverageValue", average)]);
            let read = chosen.and_then(|chosen| one_of(target, &[chosen]));
            read.map_err(|error| if is_stored { error.though_stored() } else { error })
        }
        Kind::Pods => one_of(target, &[average]),
        _ => one_of(target, &[utilization, average]),
    }
}

fn one_of(parent: &Field, options: &[(&str, TargetReader)]) -> Result<Target> {
    let mut targets = Vec::new();
    for (key, read) in options {
        targets.extend(parent.optional(key, read)?);
    }
    let keys = options.iter().map(|(key, _)| format!("`{key}`")).collect::<Vec<_>>().join(" or ");
    match targets[..] {
        [target] => Ok(target),
        [] => Err(parent
            .refuse("it sets no target that this type of metric takes", format!("set {keys}"))),
        _ => Err(parent.refuse("it sets two targets", format!("keep {keys}"))),
    }
}

pub(super) fn positive(field: &Field) -> Result<Milli> {
    Some(field.quantity()?)
        .filter(|amount| *amount > Milli::ZERO)
        .ok_or_else(|| field.expected("above 0", "give a positive target"))
}
