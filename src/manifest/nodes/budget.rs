//! A PodDisruptionBudget.

use crate::control::node::budget::{Budget, Rule};
use crate::control::rollout::Amount;
use crate::diagnostic::{Result, Setting, Warning};
use crate::document::{Field, Name};
use crate::manifest::Object;
use crate::manifest::selector::{Labels, Selector};
use crate::manifest::strategy::read_amount;

pub(crate) struct DisruptionBudget<'a> {
    pub(crate) object: &'a Object,
    pub(crate) spec: Budget,
    /// Its `minAvailable` or `maxUnavailable`.
    pub(crate) setting: Setting,
    /// The selector. A budget without one has no pods.
    selector: Option<Selector<'a>>,
}

impl<'a> DisruptionBudget<'a> {
    pub(crate) fn read(object: &'a Object, warnings: &mut Vec<Warning>) -> Result<Self> {
        let spec = object.root().get("spec")?;
        object.reading(warnings, |warnings| {
            object.warn_of_unknown_fields(warnings)?;
            spec.warn_of_others(
                &["minAvailable", "maxUnavailable", "selector", "unhealthyPodEvictionPolicy"],
                warnings,
            )
        })?;
        let (rules, setting) = read_rules(&spec)?;
        let selector = spec.optional("selector", |field| {
            Selector::read(field)?.map_err(|part| {
                part.refuse("no selector can have that", "correct its key, operator or values")
            })
        })?;
        Ok(Self { object, spec: rules, setting, selector })
    }

    pub(crate) fn selects(&self, workload: &Name, labels: &Labels) -> bool {
        self.object.name.may_be_beside(workload)
            && self.selector.as_ref().is_some_and(|it| it.matches(labels))
    }
}

/// Reads what a budget's `spec` allows, and the setting that says so.
pub(crate) fn read_rules(spec: &Field) -> Result<(Budget, Setting)> {
    let (min, max) = (spec.get("minAvailable")?, spec.get("maxUnavailable")?);
    if min.is_present() {
        max.forbid("`minAvailable` is set too, which the API server refuses", "keep one of them")?;
    }
    let (field, key, rule): (_, _, fn(_) -> _) = match min.is_present() {
        true => (&min, "minAvailable", Rule::MinAvailable),
        false => (&max, "maxUnavailable", Rule::MaxUnavailable),
    };
    // With neither key, the controller allows no disruption.
    let amount = spec.optional(key, read_amount)?.unwrap_or(Amount::Pods(0));
    if let Amount::Percent(101..) = amount {
        return Err(field.expected("100% at most", "lower it"));
    }
    let policies = [("IfHealthyBudget", false), ("AlwaysAllow", true)];
    let lets_unready_go = spec.choice_at("unhealthyPodEvictionPolicy", &policies)?.unwrap_or(false);
    Ok((Budget { rule: rule(amount), lets_unready_go }, spec.outline().cite(&[key], key, amount)))
}
