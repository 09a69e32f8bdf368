//! The workloads that an import takes, and the time of which anything was recorded for each.

use std::ops::Range;

use super::feed::Feed;
use super::history::{Archive, Target, usage_metric};
use super::query::Query;
use super::{Hints, Request};
use crate::diagnostic::{Error, Result, abridged, listed_briefly, suggestion};
use crate::plan::Resource;
use crate::scaffold::{Scalable, Survey};

pub(super) fn targets<'a>(survey: &'a Survey, request: &'a Request) -> Result<Vec<Target<'a>>> {
    let mut chosen =
        Vec::from_iter(survey.scalables.iter().filter_map(|it| Some((it, it.workload()?))));
    let goes_by = |title: &str, name: &String| {
        title == name || title.split_once('/').is_some_and(|(_, own)| own == name)
    };
    let is_named = |it: &Scalable, name: &String| it.name == *name || goes_by(&it.title, name);
    if let Some(stray) =
        request.workloads.iter().find(|name| !chosen.iter().any(|(it, _)| is_named(it, name)))
    {
        let refused = survey.skipped.iter().find(|it| goes_by(&it.title, stray));
        return Err(refused.map(|it| it.error.clone()).unwrap_or_else(|| {
            let problem = format!("the manifests scale no workload named `{}`", abridged(stray));
            Error::new(problem, suggestion(stray, chosen.iter().map(|(it, _)| it.name.as_str())))
        }));
    }
    chosen.retain(|(it, _)| {
        request.workloads.is_empty() || request.workloads.iter().any(|name| is_named(it, name))
    });
    if chosen.is_empty() {
        let none = || {
            Error::new(
                "these manifests hold no autoscaler of pods",
                "give a ScaledObject, a ScaledJob or an HPA",
            )
        };
        return Err(survey.skipped.first().map_or_else(none, |it| it.error.clone()));
    }
    if chosen.len() > 1 && request.hints.are_given() {
        let names =
            listed_briefly(&Vec::from_iter(chosen.iter().map(|(it, _)| format!("`{}`", it.name))));
        let problem =
            format!("a query that you give is for one workload, and these manifests scale {names}");
        return Err(Error::new(problem, "choose one with `--workload NAME`"));
    }
    chosen
        .into_iter()
        .map(|both| Target::new(both, survey.autoscalers(both.0), &request.scope))
        .collect()
}

/// The rows from the first sample to the last, of its count or of what its load is read from.
pub(super) fn extent(
    archive: &Archive,
    target: &Target,
    hints: &Hints,
) -> Result<Option<Range<usize>>> {
    // Jobs come and go, so their series say nothing of the retention.
    let counts = target.desired().into_iter().filter(|_| !target.has_jobs());
    let given = [&hints.traffic, &hints.completed]
        .into_iter()
        .flatten()
        .filter_map(|text| Query::read(text).first);
    let queried = Feed::all(target).into_iter().filter_map(|feed| feed.query?.first);
    let used =
        target.of_pods(usage_metric(Resource::Cpu)).into_iter().filter(|_| !target.has_jobs());
    let mut extent: Option<Range<usize>> = None;
    for candidates in [Vec::from_iter(counts), given.chain(queried).chain(used).collect()] {
        if extent != Some(0..archive.rows())
            && let Some(series) = archive.find(candidates)?
        {
            let own = archive.highest(&series)?.and_then(|it| it.extent());
            extent =
                extent.into_iter().chain(own).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        }
    }
    Ok(extent)
}
