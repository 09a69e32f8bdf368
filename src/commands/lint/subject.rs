//! An autoscaler as the checks see it.

use super::Notes;
use super::trigger::Trigger;
use crate::control::keda::{Scaler, Spec, Version};
use crate::diagnostic::{Fix, Result, WarningKind, abridged, nearest};
use crate::document::Field;
use crate::document::yaml::{Node, Value};
use crate::manifest::promql::{self, Query};
use crate::manifest::{
    Autoscaler, Class, Metric, Object, Origin, Workload, trigger, trigger_types,
};
use crate::plan::Controllers;

/// The start of the trigger types that Kedify's build of KEDA adds.
const VENDOR_PREFIX: &str = "kedify-";

pub(super) struct LintedAutoscaler<'a> {
    pub(super) object: &'a Object,
    pub(super) spec: Field<'a>,
    /// The autoscaler, without the metrics of refused triggers.
    pub(super) autoscaler: Autoscaler,
    /// Whether every trigger and any formula was read, so that something can be said of them all.
    pub(super) is_whole: bool,
    /// The workload that it scales, if that is among the manifests.
    pub(crate) workload: Option<(&'a Object, Workload)>,
    /// The triggers that ask another system: all but CPU, memory and cron.
    pub(super) triggers: Vec<Trigger<'a>>,
}

impl<'a> LintedAutoscaler<'a> {
    pub(super) fn read(
        object: &'a Object,
        workload: Option<(&'a Object, Workload)>,
        controllers: &Controllers,
        notes: &mut Notes,
    ) -> Result<Self> {
        let keda = controllers.keda;
        let spec = object.root().get("spec")?;
        let is_hpa = matches!(object.class, Class::Hpa(_));
        let items = if is_hpa { Vec::new() } else { spec.get("triggers")?.items()? };
        let refused: Vec<usize> = (0..items.len())
            .filter(|index| !accepts(object, &items[*index], keda, notes))
            .collect();
        let mut readable = with_stand_ins(object, &refused);
        let is_unsimulated = object.unsimulated_formula().is_some();
        if is_unsimulated {
            let formula = ["spec", "advanced", "scalingModifiers", "formula"];
            *readable.node.entry_at(&formula, &object.node.location) = Node::from("0");
        }
        let mut autoscaler = Autoscaler::read(&readable, controllers, &mut notes.0)?;
        autoscaler.metrics.retain(|metric| refused.binary_search(&metric.index).is_err());
        let mut triggers = Vec::new();
        for (metric, read @ Metric { index, origin, .. }) in autoscaler.metrics.iter().enumerate() {
            if let Origin::Trigger { scaler: Scaler::Backend(backend), .. } = *origin {
                let (kind, metadata) = (items[*index].get("type")?, items[*index].get("metadata")?);
                let query = Query::of(read, object).zip(promql::field_of(read, object));
                triggers.push(Trigger { metric, kind: kind.text()?, backend, metadata, query });
            }
        }
        let is_whole = refused.is_empty() && !is_unsimulated;
        Ok(Self { object, spec, autoscaler, is_whole, workload, triggers })
    }

    pub(super) fn metric(&self, trigger: &Trigger) -> &Metric {
        &self.autoscaler.metrics[trigger.metric]
    }

    /// The first metric with `useCachedMetrics`.
    pub(super) fn cached_metric(&self) -> Option<&Metric> {
        let mut metrics = self.autoscaler.metrics.iter();
        metrics.find(|metric| matches!(metric.origin, Origin::Trigger { cached: true, .. }))
    }

    /// The number of triggers that KEDA reads itself, cron among them.
    pub(super) fn keda_triggers(&self) -> usize {
        let metrics = self.autoscaler.metrics.iter();
        metrics.filter(|metric| metric.is_trigger()).count()
    }

    /// Whether KEDA itself takes it below the HPA's minimum when no trigger is active.
    pub(super) fn goes_idle(&self) -> bool {
        self.autoscaler.keda.as_ref().is_some_and(Spec::goes_idle)
            && (!self.is_whole || self.keda_triggers() > 0)
    }

    pub(super) fn reaches_zero(&self) -> bool {
        self.goes_idle() && self.autoscaler.idles_at_zero()
    }
}

/// Whether a trigger is accepted. Each is tried alone, so that a refusal hides nothing else.
fn accepts(object: &Object, item: &Field, keda: Version, notes: &mut Notes) -> bool {
    let known = trigger_types();
    if let Ok(field) = item.get("type")
        && let Some((kind, _)) = field.scalar().filter(|(kind, _)| !known.contains(kind))
    {
        let message = format!(
            "No KEDA up to {} has a `{}` trigger, and one that lacks a trigger does not scale the object. Its settings are not checked.",
            Version::LATEST,
            abridged(kind)
        );
        let silence = "silence this if a later KEDA or a vendor's has it";
        let fix = match nearest(kind, known) {
            Some(meant) => field.edit(format!("did you mean `{meant}`?"), meant).or_else(silence),
            None => Fix::from(silence),
        };
        let warning = field.warning(WarningKind::UnknownTrigger, message, fix);
        notes.0.push(warning.note_if(kind.starts_with(VENDOR_PREFIX)));
        return false;
    }
    let checked =
        notes.accept(object, trigger::check(item, keda, trigger::Role::in_object(object)));
    if checked.is_some() && !object.is_copy() {
        notes.0.extend(trigger::omissions(item, keda));
    }
    checked.is_some()
}

/// A copy in which an `external` trigger, which needs no settings, replaces each refused one.
fn with_stand_ins(object: &Object, refused: &[usize]) -> Object {
    let (mut copy, location) = (object.clone(), &object.node.location);
    for index in refused {
        if let Value::List(items) =
            &mut copy.node.entry("spec", location).entry("triggers", location).value
        {
            let name = Field::manifest(&items[*index]).optional("name", Field::api_string);
            let name = name.ok().flatten();
            let stand_in = serde_json::json!({"type": "external", "name": name, "metadata": {}});
            items[*index] = Node::from_json(&stand_in, &items[*index].location);
        }
    }
    copy
}
