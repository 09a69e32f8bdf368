//! The parameters to vary when the scenario names none: the thresholds and the cooldowns.

use serde_json::Value as Json;

use super::parameter::Parameter;
use super::range::{self, Unit};
use crate::control::node::karpenter::NodePool;
use crate::control::rollout::Amount;
use crate::diagnostic::{Result, fixes};
use crate::document::Field;
use crate::manifest::{Class, HpaVersion, Object, target_keys};
use crate::plan::{Group, Plan};
use crate::scenario::Documents;

/// The factors for a threshold, from half of today's value to twice it.
const FACTORS: [f64; 16] =
    [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 1.0, 1.05, 1.1, 1.2, 1.3, 1.4, 1.5, 1.75, 2.0];
const SECONDS: [u32; 8] = [0, 30, 60, 120, 180, 300, 600, 900];
const LOCK_PERIODS: [&str; 6] = ["1m", "2m", "3m", "5m", "10m", "15m"];
const NODE_WAITS: [&str; 9] = ["0s", "30s", "1m", "2m", "5m", "10m", "15m", "30m", "1h"];
const NODE_THRESHOLDS: [f64; 7] = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8];
/// The nodes of a budget, or the tenths of its pool.
const NODE_BUDGETS: [u32; 4] = [1, 2, 5, 10];
const WINDOW: &str = "behavior.scaleDown.stabilizationWindowSeconds";
/// The keys of a metric's target, in all the HPA's API versions.
const HPA_TARGETS: [&str; 6] = [
    "value",
    "averageValue",
    "averageUtilization",
    "targetValue",
    "targetAverageValue",
    "targetAverageUtilization",
];

pub(super) fn parameters(documents: &Documents, plan: &Plan) -> Result<Vec<Parameter>> {
    let mut parameters = Vec::new();
    for object in documents.objects.iter().filter(|object| object.owners.is_empty()) {
        let is_ambiguous =
            documents.objects.iter().filter(|other| other.title() == object.title()).count() > 1;
        let name = if is_ambiguous { object.name.to_string() } else { object.name.name.clone() };
        let mut groups = plan.groups.values().filter(|it| it.address() == object.title());
        let pool = groups.find_map(Group::node_pool).map(|it| &it.spec.generations[0]);
        for (field, values) in tunable_fields(object)?
            .into_iter()
            .chain(pool.into_iter().flat_map(|it| of_node_pool(object, it)))
        {
            let path = format!("{}/{name}/{field}", object.kind);
            parameters.push(Parameter::new(documents, &path, values, &object.node.location)?);
        }
    }
    if let Some(autoscaler) =
        plan.nodes.cluster_autoscaler.as_ref().filter(|it| it.flags.scales_down)
    {
        let flags = [
            ("scale-down-unneeded-time", NODE_WAITS[2..].iter().copied().map(Json::from).collect()),
            ("scale-down-utilization-threshold", NODE_THRESHOLDS.map(Json::from).to_vec()),
        ];
        for (flag, values) in flags {
            let (path, setting) = (autoscaler.path(flag), autoscaler.cite(flag));
            parameters.push(Parameter::new(documents, path, values, &setting.location)?);
        }
    }
    Ok(parameters)
}

/// The wait before a consolidation, and each budget that is no ban.
fn of_node_pool(object: &Object, pool: &NodePool) -> Vec<(String, Vec<Json>)> {
    let mut fields = Vec::new();
    if pool.consolidate_after.is_some() {
        fields.push((fixes::CONSOLIDATE_AFTER.to_owned(), NODE_WAITS.map(Json::from).to_vec()));
        // The API server takes no budget without a `consolidateAfter` beside it.
        let has_block =
            object.root().untracked().dig(&["spec", "disruption"]).is_ok_and(|it| it.is_present());
        for (index, budget) in pool.budgets.iter().enumerate().filter(|_| has_block) {
            let values = match budget.nodes {
                Amount::Pods(0) | Amount::Percent(0) => continue,
                Amount::Pods(_) => NODE_BUDGETS.map(|count| count.to_string()),
                Amount::Percent(_) => NODE_BUDGETS.map(|count| format!("{count}0%")),
            };
            fields.push((
                format!("spec.disruption.budgets[{index}].nodes"),
                values.map(Json::from).to_vec(),
            ));
        }
    }
    fields
}

fn tunable_fields(object: &Object) -> Result<Vec<(String, Vec<Json>)>> {
    let (root, seconds) = (object.root(), || SECONDS.map(Json::from).to_vec());
    let spec = root.get("spec")?;
    let (mut thresholds, mut others) = (Vec::new(), Vec::new());
    match object.class {
        Class::ScaledObject | Class::ScaledJob => {
            thresholds.push(spec.dig(&["advanced", "scalingModifiers", "target"])?);
            let has_formula = thresholds[0].is_present();
            for trigger in spec.get("triggers")?.items()? {
                let kind = trigger.get("type")?.text()?;
                let keys = target_keys(kind).filter(|_| {
                    kind != "cron" && (!has_formula || matches!(kind, "cpu" | "memory"))
                });
                let fields: Vec<Field> =
                    keys.map(|key| trigger.dig(&["metadata", key])).collect::<Result<_>>()?;
                thresholds.extend(fields.into_iter().find(Field::is_present));
            }
            if object.class == Class::ScaledObject {
                let window = format!("spec.advanced.horizontalPodAutoscalerConfig.{WINDOW}");
                others.push((window, seconds()));
                let can_rest = spec.optional("minReplicaCount", Field::count)?.unwrap_or(0) == 0
                    || spec.get("idleReplicaCount")?.is_present();
                others.extend(can_rest.then(|| ("spec.cooldownPeriod".to_owned(), seconds())));
            }
        }
        Class::Hpa(version) => {
            thresholds.push(spec.get("targetCPUUtilizationPercentage")?);
            for metric in spec.get("metrics")?.items()? {
                for (_, source) in
                    metric.entries()?.into_iter().filter(|(_, source)| source.is_map())
                {
                    let target =
                        if version == HpaVersion::V2 { source.get("target")? } else { source };
                    for key in HPA_TARGETS {
                        thresholds.push(target.get(key)?);
                    }
                }
            }
            others
                .extend((version == HpaVersion::V2).then(|| (format!("spec.{WINDOW}"), seconds())));
        }
        Class::NodeGroup => {
            let percents = (50..=100).step_by(5).map(Json::from).collect();
            others.push((fixes::SCALE_UP_THRESHOLD.to_owned(), percents));
            let periods = LOCK_PERIODS.map(Json::from).to_vec();
            others.push(("scale_up_cool_down_period".to_owned(), periods));
        }
        _ => {}
    }
    let around = |field: &Field| Some((field.path().to_owned(), around(field.scalar()?.0.trim())?));
    Ok(thresholds.iter().filter_map(around).chain(others).collect())
}

/// The values to try around today's. A whole number stays whole, since many scalers need that.
fn around(today: &str) -> Option<Vec<Json>> {
    let (number, suffix) = range::split(today).filter(|(number, _)| *number > 0.0)?;
    let scaled = |factor: f64| {
        if number.fract() == 0.0 {
            (number * factor).round().max(1.0)
        } else {
            (number * factor * 1000.0).ceil() / 1000.0
        }
    };
    Some(FACTORS.map(|factor| Unit::Suffix(suffix).spell(scaled(factor))).to_vec())
}
