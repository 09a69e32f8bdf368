//! The wiring of a CPU or memory metric to its workload's usage and request.

use crate::base::Named;
use crate::control::hpa::Target;
use crate::diagnostic::{Error, Fix, Result, Warning};
use crate::manifest::{self, Metric, Origin};
use crate::plan::{GaugeOrigin, MetricRoute, Resource};
use crate::scenario::compile::workloads::Workload;

pub(super) fn wire(
    metric: &Metric,
    resource: Resource,
    container: Option<&str>,
    workload: &Workload,
) -> Result<(GaugeOrigin, MetricRoute)> {
    let (name, what) = (&workload.planned.name, resource.name());
    let usage = workload.usage(resource, container).ok_or_else(|| {
        let fix =
            format!("set `workloads.{name}.usage.{what}` to a signal with the total over all pods");
        Error::new(format!("nothing says how much {what} `{name}` uses"), fix).at(&metric.location)
    })?;
    let request = workload.request(resource, container).ok();
    let route = match container {
        // Without a request, a Utilization target fails anyway, and says so.
        Some(name)
            if workload.lacks_container(resource, name)
                && !matches!(metric.target, Target::Utilization(_)) =>
        {
            MetricRoute::NoSuchContainer
        }
        _ => MetricRoute::Usage { resource, usage, request },
    };
    Ok((GaugeOrigin::Usage(resource, usage), route))
}

pub(super) fn missing_request(
    manifest: &manifest::Autoscaler,
    metric: &Metric,
    workload: &Workload,
) -> Option<Warning> {
    let Origin::Usage { resource, container } = &metric.origin else { return None };
    let lacking = workload.request(*resource, container.as_deref()).err()?;
    let is_injected =
        |name| workload.manifest.lacks_container(name) && workload.may_inject(*resource, name);
    if container.as_deref().is_some_and(is_injected)
        && !matches!(metric.target, Target::Utilization(_))
    {
        return None;
    }
    let fix = |resource: Resource, container: Option<&str>| {
        let key = format!("{}.requests.{}", workload.planned.entry(), resource.name());
        let words = format!(
            "set `{key}` in the scenario if an injector or a LimitRange that is not given adds one"
        );
        let in_scenario = Fix::in_scenario(words, &key, resource.small_request());
        workload.manifest.add_requests(resource, container).or_else(in_scenario)
    };
    manifest.missing_request(metric, &workload.manifest, &lacking, fix)
}
