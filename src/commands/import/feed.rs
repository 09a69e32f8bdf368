//! The metrics of a workload's autoscalers that need a source, and what was recorded of each.

use super::history::{Observed, Samples, Target, Trace};
use super::query::{Query, Shape};
use crate::base::Named;
use crate::control::hpa;
use crate::diagnostic::Result;
use crate::manifest::{Metric, Object, Origin, reads_a_queue};
use crate::scaffold::invent::fed_metrics;
use crate::telemetry::prometheus::{Selector, literal};

pub(super) struct Feed<'a> {
    pub(super) metric: &'a Metric,
    pub(super) object: &'a Object,
    /// The item of `feeds` that means this metric.
    pub(super) item: String,
    pub(super) query: Option<Query>,
}

impl<'a> Feed<'a> {
    pub(super) fn all(target: &Target<'a>) -> Vec<Self> {
        let mut feeds = Vec::new();
        for (autoscaler, object) in target.scaled.autoscalers.iter().zip(&target.objects) {
            for (metric, item) in fed_metrics(autoscaler) {
                let mut feed = Self { metric, object, item, query: None };
                feed.query =
                    feed.setting("query").filter(|_| metric.kind == "prometheus").map(Query::read);
                feeds.push(feed);
            }
        }
        feeds
    }

    pub(super) fn shape(&self) -> &Shape {
        self.query.as_ref().map_or(&Shape::Other, |query| &query.shape)
    }

    /// The buckets of the histogram that it reads, if it is a latency.
    pub(super) fn histogram(&self) -> Option<Selector> {
        if let Shape::Latency(buckets, _) = self.shape() { Some(buckets.clone()) } else { None }
    }

    /// A key of the trigger's `metadata`.
    pub(super) fn setting(&self, key: &str) -> Option<&'a str> {
        self.metric.metadata(self.object)?.text_at(key)
    }

    /// Whether it is the number of things that wait.
    pub(super) fn is_depth(&self) -> bool {
        match &self.query {
            Some(Query { shape: Shape::Gauge, first: Some(first), .. }) => {
                let name = first.name();
                let is_rate =
                    name.contains(":rate") || name.contains(":irate") || name.ends_with("_rate");
                let waits =
                    ["waiting", "depth", "redis_key_size"].iter().any(|word| name.contains(word));
                !is_rate && (waits || reads_a_queue(self.metric, self.object))
            }
            Some(_) => false,
            None => {
                reads_a_queue(self.metric, self.object)
                    && self
                        .setting("mode")
                        .is_none_or(|mode| !mode.contains("Rat") && !mode.contains("Time"))
            }
        }
    }

    /// The value that asks for one pod, if the metric is a total that pods share.
    pub(super) fn per_pod(&self) -> Option<f64> {
        if let hpa::Target::AverageValue(amount) = self.metric.target {
            Some(amount.as_f64())
        } else {
            None
        }
    }

    /// The selectors that may hold one of KEDA's metrics about this trigger.
    pub(super) fn of_keda(&self, target: &Target, metric: &str) -> Vec<Selector> {
        // KEDA renamed the label, and an empty value matches a series that lacks it.
        let index = format!("{}|", self.metric.index);
        let own =
            |it: Selector| it.matching("triggerIndex", &index).matching("scalerIndex", &index);
        let is_trigger = self.metric.is_trigger();
        target.of_keda(metric, self.object).into_iter().filter(|_| is_trigger).map(own).collect()
    }

    /// The values that the autoscaler was given, with the name of what recorded them.
    pub(super) fn readings(&self, observed: &Observed) -> Result<Option<(Trace, String)>> {
        let Observed { archive, target, counts } = observed;
        if let Some(Query { text, first, .. }) = &self.query
            && let Some(trace) = Trace::of_query(observed, text, first.as_ref())?
        {
            return Ok(Some((trace, "the trigger's query".to_owned())));
        }
        let named = |samples, metric: &str| (Trace::of_samples(samples), format!("`{metric}`"));
        if let Some(series) = archive.find(self.of_keda(target, "keda_scaler_metrics_value"))? {
            return Ok(archive.highest(&series)?.map(|it| named(it, series.selector.name())));
        }
        let status = target
            .of_hpa("status_target_metric")
            .matching("metric_name", &hpa_name_pattern(self.metric));
        let Some(series) = archive.find([status])? else { return Ok(None) };
        // The HPA's status has the value for each pod, if that is what its target is.
        let pods = |row| match self.per_pod() {
            Some(_) => counts.as_ref()?.serving().at(row),
            None => Some(1.0),
        };
        let total = archive.highest(&series)?.and_then(|it| {
            Samples::from_fn(it.len(), |row| Some(it.at(row)? * pods(row)?)).non_empty()
        });
        Ok(total.map(|it| named(it, series.selector.name())))
    }
}

/// The pattern of the name that a metric has in its HPA.
pub(super) fn hpa_name_pattern(metric: &Metric) -> String {
    match &metric.origin {
        Origin::Trigger { .. } => format!("s{}-.*", metric.index),
        Origin::Usage { resource, .. } => resource.name().to_owned(),
        Origin::Total | Origin::PerPod => literal(metric.label()),
    }
}
