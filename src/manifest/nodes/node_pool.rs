//! Karpenter's NodePool.

use jiff::tz::TimeZone;

use super::mistakes;
use super::requirement::Requirement;
use super::taint::Taint;
use crate::base::{Named, Resources, Span, limits};
use crate::control::cron::Schedule;
use crate::control::node::karpenter::{self, Budget, Cause, InstanceTypes, Limits};
use crate::control::node::{Capacities, Offering, Offerings};
use crate::control::rollout::Amount;
use crate::diagnostic::{Result, Warning, WarningKind, abridged, fixes, listed};
use crate::document::Field;
use crate::manifest::Object;
use crate::manifest::selector::{Labels, read_labels};

pub(super) const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
const POOL_NAME: &str = "karpenter.sh/nodepool";
/// The domains of the labels that Karpenter or a cloud provider puts on each node.
const WELL_KNOWN: [&str; 5] =
    ["kubernetes.io/", "k8s.aws/", "eks.amazonaws.com/", "karpenter.azure.com/", "karpenter.k8s."];
/// The label by which EKS tells Auto Mode's nodes from Fargate's.
const COMPUTE_TYPE: &str = "eks.amazonaws.com/compute-type";
/// The beginnings of the labels in those domains that Karpenter gives to no node by itself.
const FOREIGN: [&str; 4] =
    ["eks.amazonaws.com/nodegroup", "eks.amazonaws.com/capacityType", COMPUTE_TYPE, "node-role."];
/// The nodes that a budget allows if it does not say, as does a NodePool with no budget.
const DEFAULT_BUDGET: Amount = Amount::Percent(10);
const DEFAULT_EXPIRY: Span = Span::from_days(30);
const SHORTHANDS: [(&str, &str); 7] = [
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
    ("@monthly", "0 0 1 * *"),
    ("@weekly", "0 0 * * 0"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@hourly", "0 * * * *"),
];

pub(crate) struct NodePool {
    pub(crate) spec: karpenter::NodePool,
    pub(crate) labels: Labels,
    pub(super) requirements: Vec<Requirement>,
    pub(super) taints: Vec<Taint>,
}

impl NodePool {
    pub(crate) fn read(object: &Object, warnings: &mut Vec<Warning>) -> Result<Self> {
        object.reading(warnings, |warnings| {
            let spec = object.root().get("spec")?;
            let (template, disruption) =
                (spec.dig(&["template", "spec"])?, spec.get("disruption")?);
            check_length(&template.get("requirements")?)?;
            check_length(&disruption.get("budgets")?)?;
            mistakes::warn_of_all(object, warnings)?;
            // Before v1, the disruption block held the expiry.
            let expiry = Some(template.get("expireAfter")?).filter(Field::is_present);
            let expiry = expiry.unwrap_or(disruption.get("expireAfter")?);
            let policies = [
                ("WhenEmptyOrUnderutilized", false),
                ("WhenEmpty", true),
                ("WhenUnderutilized", false),
                ("Balanced", false),
            ];
            let default_budget =
                Budget { nodes: DEFAULT_BUDGET, reasons: Vec::new(), window: None };
            let spec = karpenter::NodePool {
                weight: spec.optional("weight", |it| it.api_integer(1..=100))?.unwrap_or(0) as u32,
                limits: read_limits(&spec.get("limits")?)?,
                expire_after: if expiry.is_present() {
                    read_expiry(&expiry)?
                } else {
                    Some(DEFAULT_EXPIRY)
                },
                termination_grace_period: template
                    .optional("terminationGracePeriod", read_duration)?,
                keeps_underused: disruption
                    .choice_at("consolidationPolicy", &policies)?
                    .unwrap_or(false),
                consolidate_after: disruption
                    .optional("consolidateAfter", read_unless_never)?
                    .unwrap_or(Some(Span::ZERO)),
                budgets: disruption
                    .optional("budgets", |list| list.each(read_budget))?
                    .unwrap_or(vec![default_budget]),
            };
            let mut labels =
                read_labels(&object.root().dig(&["spec", "template", "metadata", "labels"])?)?;
            labels.insert(POOL_NAME.to_owned(), object.name.name.clone());
            if template.get("nodeClassRef")?.text_at("group") == Some("eks.amazonaws.com") {
                labels.insert(COMPUTE_TYPE.to_owned(), "auto".to_owned());
            }
            let requirements = template.get("requirements")?.each(Requirement::read)?;
            Ok(Self {
                spec,
                labels,
                requirements,
                taints: Taint::read_all(&template.get("taints")?)?,
            })
        })
    }

    /// The default of the field at the end of `path`, as a manifest would spell it, for the fields
    /// that are tuned.
    pub(crate) fn default_at(path: &str) -> Option<&'static str> {
        let defaults =
            [(fixes::CONSOLIDATE_AFTER, "0s"), ("spec.disruption.budgets[0].nodes", "10%")];
        defaults.into_iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, value)| value)
    }

    /// Whether a NodePool is of `karpenter.sh/v1`, whose rules are simulated.
    pub(crate) fn is_v1(object: &Object) -> bool {
        object.root().text_at("apiVersion") == Some("karpenter.sh/v1")
    }

    /// The offerings that the pool may launch.
    pub(crate) fn offerings(&self, types: &InstanceTypes) -> Offerings {
        self.offerings_for(&[Vec::new()], types)
    }

    /// The path of the `values` that allow only spot, if there are such.
    pub(crate) fn spot_only(&self) -> Option<String> {
        let is_it = |it: &Requirement| {
            it.key == CAPACITY_TYPE && it.lists("spot") && !it.admits(Some("on-demand"))
        };
        let index = self.requirements.iter().position(is_it)?;
        Some(format!("spec.template.spec.requirements[{index}].values"))
    }

    /// Whether a node of some instance type could meet all these requirements.
    pub(super) fn could_meet(&self, term: &[Requirement]) -> bool {
        term.iter().all(|wanted| match self.labels.get(&wanted.key) {
            Some(value) => wanted.admits(Some(value)),
            None => self.could_label(wanted, term),
        })
    }

    /// What the pool may launch for a pod that needs any one of these lists of requirements met.
    pub(super) fn offerings_for(
        &self,
        terms: &[Vec<Requirement>],
        types: &InstanceTypes,
    ) -> Offerings {
        let meets = |offering: Offering, term: &[Requirement]| {
            let own = self.requirements.iter().all(|it| {
                self.label(&it.key, offering, types).is_none_or(|value| it.admits(value))
            });
            own && term.iter().all(|it| match self.label(&it.key, offering, types) {
                Some(value) => it.admits(value),
                None => self.could_label(it, term),
            })
        };
        let mut offerings = Offerings::default();
        for offering in types.ids().flat_map(|id| Capacities::BOTH.of(id)) {
            if terms.iter().any(|term| meets(offering, term)) {
                let Capacities { spot, on_demand } = &mut offerings.capacities;
                *if offering.is_spot { spot } else { on_demand } = true;
                offerings.types.extend(offering.price(types).map(|_| offering.instance_type));
            }
        }
        offerings.types.dedup();
        offerings
    }

    /// The value that a node of this offering has for a label, or `None` if no offering settles it.
    fn label<'a>(
        &'a self,
        key: &str,
        offering: Offering,
        types: &'a InstanceTypes,
    ) -> Option<Option<&'a str>> {
        let own = &types[offering.instance_type];
        match key {
            CAPACITY_TYPE => Some(Some(if offering.is_spot { "spot" } else { "on-demand" })),
            INSTANCE_TYPE => Some(Some(&own.name)),
            _ => match own.labels.get(key).or(self.labels.get(key)) {
                Some(value) => Some(Some(value)),
                None => types.values().any(|other| other.labels.contains_key(key)).then_some(None),
            },
        }
    }

    /// Whether a node could get a label that no offering settles. Karpenter gives it a label of
    /// someone's own only if the pool names that.
    fn could_label(&self, wanted: &Requirement, term: &[Requirement]) -> bool {
        let is_on_key = |it: &&Requirement| it.key == wanted.key;
        let own = self.requirements.iter().filter(is_on_key);
        let is_given = is_well_known(&wanted.key) || wanted.key == CAPACITY_TYPE;
        match is_given || own.clone().next().is_some() {
            true => Requirement::can_all_hold(own.chain(term.iter().filter(is_on_key))),
            false => wanted.admits(None),
        }
    }

    /// The warning for the parts of a NodePool that a run leaves out.
    pub(crate) fn unmodelled(object: &Object, types: &InstanceTypes) -> Result<Option<Warning>> {
        let (root, mut parts) = (object.root().untracked(), Vec::new());
        let spec = root.get("spec")?;
        for requirement in spec.dig(&["template", "spec", "requirements"])?.items()? {
            let key = requirement.get("key")?.text()?;
            parts.extend(
                is_unsimulated(key, types)
                    .then(|| format!("its requirement on `{}`", abridged(key))),
            );
            parts.extend(requirement.has_key("minValues").then(|| "`minValues`".to_owned()));
        }
        let limits = spec.get("limits")?.entries()?.into_iter();
        let others = limits.filter(|(key, _)| !["cpu", "memory", "nodes"].contains(key));
        parts.extend(others.map(|(key, _)| format!("its limit on `{}`", abridged(key))));
        let flags = [
            (spec.has_key("replicas"), "its fixed `replicas`"),
            (spec.dig(&["template", "spec"])?.has_key("kubelet"), "its `kubelet` settings"),
            (
                spec.get("disruption")?.text_at("consolidationPolicy") == Some("Balanced"),
                "the `Balanced` policy",
            ),
            (!Self::is_v1(object), "the rules of the Karpenter before v1"),
        ];
        parts
            .extend(flags.into_iter().filter(|(is_on, _)| *is_on).map(|(_, part)| part.to_owned()));
        parts.dedup();
        let message = format!("{} is simulated without {}.", object.title(), listed(&parts));
        let fix = match parts.iter().any(|part| part.starts_with("its requirement")) {
            true => "check that by other means; a label counts once the `instanceTypes` have it",
            false => "check that by other means",
        };
        Ok((!parts.is_empty()).then(|| root.warning(WarningKind::NotModelled, message, fix)))
    }
}

fn is_well_known(key: &str) -> bool {
    WELL_KNOWN.iter().any(|domain| key.contains(domain))
        && !FOREIGN.iter().any(|start| key.starts_with(start))
}

/// Whether real nodes differ in this label, and the simulated ones don't have it.
pub(super) fn is_unsimulated(key: &str, types: &InstanceTypes) -> bool {
    is_well_known(key)
        && ![INSTANCE_TYPE, "kubernetes.io/os"].contains(&key)
        && types.values().all(|each| !each.labels.contains_key(key))
}

/// Refuses a list that would slow every decision about the pool.
fn check_length(list: &Field) -> Result<()> {
    if list.is_list() && list.items()?.len() > limits::POOL_RULES {
        let problem = format!("it passes the limit of {} entries", limits::POOL_RULES);
        return Err(list.refuse(problem, "join some of them, or split the pool"));
    }
    Ok(())
}

fn read_limits(field: &Field) -> Result<Limits> {
    let limit = |key| field.optional(key, Field::quantity).map(|it| it.map(|milli| milli.0));
    let [cpu, memory] = [limit("cpu")?, limit("memory")?]
        .map(|it| it.map_or(Limits::NONE.capacity.cpu, i128::from));
    let nodes = limit("nodes")?.map_or(Limits::NONE.nodes, |milli| milli / 1_000);
    Ok(Limits { capacity: Resources { cpu, memory }, nodes })
}

fn read_duration(field: &Field) -> Result<Span> {
    field.go_duration(
        "write it like `30s`, `10m` or `720h`; Karpenter takes neither days nor a bare number",
    )
}

fn read_unless_never(field: &Field) -> Result<Option<Span>> {
    if field.text()? == "Never" { Ok(None) } else { read_duration(field).map(Some) }
}

fn read_expiry(field: &Field) -> Result<Option<Span>> {
    match read_unless_never(field)? {
        Some(Span::ZERO) => Err(field.refuse(
            "every node would be deleted as it is ordered",
            "write `Never`, or a duration like `720h`",
        )),
        expiry => Ok(expiry),
    }
}

fn read_budget(field: &Field) -> Result<Budget> {
    let nodes = field.optional("nodes", |nodes| {
        nodes.parsed(
            "a count, or a whole percentage up to 100",
            "write it like `\"2\"` or `10%`",
            |text| match text.strip_suffix('%') {
                Some(percent) => percent.parse().ok().filter(|it| *it <= 100).map(Amount::Percent),
                None => text.parse().ok().map(Amount::Pods),
            },
        )
    })?;
    let window = match (
        field.optional("schedule", read_schedule)?,
        field.optional("duration", read_duration)?,
    ) {
        (Some(_), None) => {
            return Err(field
                .get("duration")?
                .refuse("a `schedule` needs it", "add one, such as `duration: 8h`"));
        }
        (None, Some(_)) => {
            return Err(field
                .get("schedule")?
                .refuse("a `duration` needs it", "add one, such as `schedule: 0 9 * * mon-fri`"));
        }
        (schedule, duration) => schedule.zip(duration),
    };
    let reasons = field.get("reasons")?.each(|reason| reason.choice(&Cause::named()))?;
    Ok(Budget { nodes: nodes.unwrap_or(DEFAULT_BUDGET), reasons, window })
}

fn read_schedule(field: &Field) -> Result<Schedule> {
    let text = field.text()?.trim();
    let text = SHORTHANDS.iter().find(|(name, _)| *name == text).map_or(text, |(_, long)| long);
    let fix = "write five fields, in UTC, like `0 9 * * mon-fri`";
    Schedule::parse(text, &TimeZone::UTC).map_err(|problem| field.refuse(problem, fix))
}
