//! A workload's `serves` and `usage`.

use std::collections::BTreeMap;

use super::series::SeriesNames;
use crate::base::{Named, Table, WorkloadId, limits};
use crate::diagnostic::{Error, Result};
use crate::document::Field;
use crate::model::serving::{self, FlowSeries, requests};
use crate::plan::{QueueGraphs, Resource, SeriesRef, Serving, Usage, Workload};
use crate::scenario::schema::keys_of;

/// The usages, by container and resource name. The container `None` is the whole pod.
pub(super) type Usages = BTreeMap<(Option<String>, &'static str), Usage>;

/// Reads `serves`, whose single requests, if it has any, have been read.
pub(super) fn read(
    field: &Field,
    requests: Option<requests::Settings>,
    series_names: &SeriesNames,
) -> Result<Serving> {
    let listed = field.get("arrivals")?;
    let read_item = |item: &Field| read_arrivals(item, series_names);
    let mut arrivals: Vec<_> =
        listed.one_or_more()?.iter().map(read_item).collect::<Result<_>>()?;
    if requests.as_ref().is_some_and(|requests| requests.replay.is_some()) {
        arrivals.clear();
    } else if arrivals.is_empty() {
        let fix = "name a signal with the work per second";
        return Err(listed.refuse("nothing says what work comes", fix));
    }
    let queue = serving::Settings {
        per_pod: match &requests {
            Some(requests) => f64::from(requests.concurrency) / requests.mean_service_time(),
            None => read_per_pod(&field.get("perPod")?)?,
        },
        timeout: field.optional("timeout", Field::span)?,
        partitions: field.optional("partitions", |partitions| match partitions.count()? {
            0 => Err(partitions.expected("above 0", "remove it for no limit")),
            count => Ok(count),
        })?,
        resize_pause: field.optional("resizePause", Field::span)?.unwrap_or_default(),
    };
    Ok(Serving { arrivals, queue, requests, location: field.location().clone() })
}

pub(super) fn queue_graphs(workloads: &Table<WorkloadId, Workload>) -> Result<QueueGraphs> {
    QueueGraphs::of(workloads).map_err(|id| {
        let Workload { name, serves, .. } = &workloads[id];
        let problem = format!("the work that `{name}` serves goes round in a circle");
        let error = Error::new(problem, "let no workload's `arrivals` come from its own output");
        error.at(&serves.as_ref().expect("only a workload that serves is fed").location)
    })
}

fn read_per_pod(field: &Field) -> Result<f64> {
    if !field.is_present() {
        let fix = "give the work per second that one ready pod completes, or a `serviceTime` for single requests";
        return Err(field.expected("a number", fix));
    }
    Some(field.number()?).filter(|rate| *rate >= limits::SLOWEST_POD).ok_or_else(|| {
        let fix = "give the work per second that one ready pod completes";
        field.expected(format_args!("at least {:e}", limits::SLOWEST_POD), fix)
    })
}

fn read_arrivals(field: &Field, series_names: &SeriesNames) -> Result<SeriesRef> {
    match series_names.resolve(field)? {
        SeriesRef::Signal(signal) if series_names.signal_values[signal].lowest() < 0.0 => {
            let fix = "keep it at 0 or more: work can't be taken back";
            Err(field.refuse("that signal can go below 0", fix))
        }
        series @ (SeriesRef::Signal(_)
        | SeriesRef::Flow(_, FlowSeries::Throughput | FlowSeries::Drops)) => Ok(series),
        _ => Err(field.refuse(
            "that series is no flow of work",
            "name a signal, or another workload's `throughput` or `drops`",
        )),
    }
}

pub(super) fn read_usages(
    field: &Field,
    serves: bool,
    series_names: &SeriesNames,
) -> Result<Usages> {
    field.only(keys_of("usages"))?;
    let mut scopes = vec![(None, field.clone())];
    for (name, container) in field.get("containers")?.entries()? {
        container.only(keys_of("containerUsages"))?;
        scopes.push((Some(name.to_owned()), container));
    }
    let mut usages = Usages::new();
    for (container, scope) in scopes {
        for (resource, _) in Resource::named() {
            let usage =
                scope.optional(resource, |usage| read_usage(usage, serves, series_names))?;
            usages.extend(usage.map(|usage| ((container.clone(), resource), usage)));
        }
    }
    Ok(usages)
}

fn read_usage(field: &Field, serves: bool, series_names: &SeriesNames) -> Result<Usage> {
    if !field.is_map() {
        return Ok(Usage { total: Some(series_names.resolve(field)?), ..Usage::default() });
    }
    field.only(keys_of("usage"))?;
    let read =
        |part: &Field| if part.amount()? < 0.0 { part.non_negative() } else { part.amount() };
    let amount = |key| field.optional(key, read).map(Option::unwrap_or_default);
    let (per_work, burst) = (amount("perWork")?, amount("burst")?);
    if per_work > 0.0 && !serves {
        let fix = "add `serves`, or give the `total` as a signal";
        return Err(field.get("perWork")?.refuse("this workload serves no work", fix));
    }
    let has_burst = field.get("burst")?.is_present();
    let burst_for = if has_burst {
        Some(field.get("burstFor")?.span()?)
    } else {
        field.optional("burstFor", Field::span)?
    };
    Ok(Usage {
        total: field.optional("total", |total| series_names.resolve(total))?,
        per_work,
        base: amount("base")?,
        burst,
        burst_for: burst_for.unwrap_or_default(),
    })
}
