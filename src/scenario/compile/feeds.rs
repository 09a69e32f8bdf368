//! The wiring of sources to the metrics that they feed.

use super::queries::Follower;
use super::series::SeriesNames;
use super::sources;
use super::targets::Targets;
use crate::base::{AutoscalerId, SourceId, Table, limits};
use crate::control::keda::{MeasuresQuery, Scaler};
use crate::diagnostic::{Error, Result, Warning, suggestion};
use crate::document::Field;
use crate::manifest::promql::Query;
use crate::manifest::{Metric, Object, Origin};
use crate::model::serving::FlowSeries;
use crate::plan::{SeriesRef, Source};

pub(super) struct Feeds<'a> {
    planned: Table<SourceId, Source>,
    sources: Table<SourceId, Field<'a>>,
    followers: Table<SourceId, Option<Follower<'a>>>,
    feeds: Vec<Feed<'a>>,
    /// Each autoscaler's feeds, as indices into `feeds`.
    by_autoscaler: Table<AutoscalerId, Vec<usize>>,
}

/// One item of a source's `feeds`.
struct Feed<'a> {
    source: SourceId,
    /// The text after the autoscaler's name: an index, a name, or `type=TYPE`.
    selector: Option<&'a str>,
    field: Field<'a>,
    is_used: bool,
}

pub(super) fn read<'a>(
    field: &Field<'a>,
    series_names: &SeriesNames,
    targets: &Targets,
) -> Result<Feeds<'a>> {
    let mut feeds = Feeds {
        planned: Table::default(),
        sources: Table::default(),
        followers: Table::default(),
        feeds: Vec::new(),
        by_autoscaler: targets.autoscalers.map(|_| Vec::new()),
    };
    for (name, entry) in field.entries()? {
        let source = feeds.planned.push(sources::read(name, &entry, series_names)?);
        for item in entry.get("feeds")?.one_or_more()? {
            let text = item.text()?;
            let (autoscaler, selector) = text
                .split_once('/')
                .map_or((text, None), |(name, selector)| (name, Some(selector)));
            for autoscaler in item.blame(targets.autoscaler_names.find_all(autoscaler))? {
                feeds.by_autoscaler[autoscaler].push(feeds.feeds.len());
            }
            feeds.feeds.push(Feed { source, selector, field: item, is_used: false });
        }
        feeds.followers.push(Follower::of(&entry));
        feeds.sources.push(entry);
    }
    Ok(feeds)
}

impl Feed<'_> {
    fn selects(&self, metric: &Metric) -> bool {
        let Some(selector) = self.selector else { return true };
        match (selector.parse::<usize>(), selector.strip_prefix("type=")) {
            (Ok(index), _) => index == metric.index,
            (_, Some(kind)) => kind == metric.kind,
            _ => metric.name.as_deref() == Some(selector),
        }
    }

    fn mismatch(&self, fix: String) -> Error {
        self.field.refuse("that autoscaler has no such metric for a source to feed", fix)
    }
}

impl<'a> Feeds<'a> {
    /// The one source that feeds `metric`, among all of the autoscaler's `metrics`.
    pub(super) fn source_of(
        &mut self,
        autoscaler: AutoscalerId,
        name: &str,
        metric: &Metric,
        metrics: &[Metric],
    ) -> Result<SourceId> {
        let mut found: Option<usize> = None;
        for &index in &self.by_autoscaler[autoscaler] {
            let feed = &self.feeds[index];
            if !feed.selects(metric) {
                continue;
            }
            let earlier = found.map(|first| &self.feeds[first]);
            if let Some(first) = earlier.filter(|first| first.source != feed.source) {
                let (path, selector) = (first.field.path(), selector_for(metric));
                let problem = format!("`{path}` already feeds the metric `{}`", metric.label());
                let fix =
                    format!("feed each metric from one source, naming it like `{name}/{selector}`");
                return Err(feed.field.refuse(problem, fix));
            }
            self.feeds[index].is_used = true;
            found = Some(index);
        }
        let source = found.map(|index| self.feeds[index].source);
        source.ok_or_else(|| self.unfed(autoscaler, name, metric, metrics))
    }

    /// A source's entry, which gives what an external scaler's server would.
    pub(super) fn entry(&self, source: SourceId) -> &Field<'a> {
        &self.sources[source]
    }

    /// Makes a Gnocchi source keep the measures that `query` needs. A metric with none is refused.
    pub(super) fn admit(
        &mut self,
        source: SourceId,
        metric: &Metric,
        query: Option<MeasuresQuery>,
    ) -> Result<()> {
        let Some(gnocchi) = &mut self.planned[source].gnocchi else { return Ok(()) };
        let entry = &self.sources[source];
        let Some(query) = query else {
            let problem =
                format!("it feeds `{}`, which is no `openstack-metric` trigger", metric.label());
            let fix = "feed that metric from a source of its own";
            return Err(entry.get("kind")?.refuse(problem, fix));
        };
        gnocchi.coarsest = gnocchi.coarsest.max(query.granularity);
        if gnocchi.measures_kept() > limits::MEASURES {
            let problem = format!(
                "a granularity of {} then needs more than the limit of {} measures",
                query.granularity,
                limits::MEASURES
            );
            return Err(entry.get("sampleEvery")?.refuse(problem, "sample less often"));
        }
        Ok(())
    }

    /// Makes a source with `window: query` follow the query of `metric`, and returns that.
    pub(super) fn follow<'o>(
        &mut self,
        source: SourceId,
        metric: (&Metric, &'o Object),
        is_patched: bool,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Query<'o>>> {
        let Some(follower) = &mut self.followers[source] else { return Ok(None) };
        follower.follow(&mut self.planned[source], metric, is_patched, warnings).map(Some)
    }

    /// Whether a source follows this query, and reads what goes on without any pod.
    pub(super) fn follows_from_outside(&self, query: &Field) -> bool {
        self.planned.values().filter(|it| it.queries.contains(query.location())).any(|source| {
            use SeriesRef::{Average, Flow, Signal};
            matches!(
                source.reads,
                Signal(_) | Average(..) | Flow(_, FlowSeries::Arrivals | FlowSeries::Backlog)
            )
        })
    }

    /// Refuses a feed that no generation of its autoscaler had a metric for.
    pub(super) fn finish(self) -> Result<Table<SourceId, Source>> {
        let fix =
            "remove it; CPU and memory come from the workload's `usage`, and cron from the clock";
        if let Some(unused) = self.feeds.iter().find(|feed| !feed.is_used) {
            return Err(unused.mismatch(fix.to_owned()));
        }
        self.followers.values().flatten().try_for_each(Follower::finish)?;
        Ok(self.planned)
    }

    /// Blames a feed that selects nothing, if there is one: it was probably meant for this metric.
    fn unfed(
        &self,
        autoscaler: AutoscalerId,
        name: &str,
        metric: &Metric,
        metrics: &[Metric],
    ) -> Error {
        let feedable = || metrics.iter().filter(|metric| needs_source(metric));
        let mut feeds = self.by_autoscaler[autoscaler].iter().map(|index| &self.feeds[*index]);
        if let Some(stray) =
            feeds.find(|feed| !feed.is_used && !feedable().any(|metric| feed.selects(metric)))
        {
            let known: Vec<String> =
                feedable().map(|metric| format!("{name}/{}", selector_for(metric))).collect();
            let given = stray.field.text().unwrap_or_default();
            return stray.mismatch(suggestion(given, known.iter().map(String::as_str)));
        }
        let problem = format!("no source feeds the metric `{}` of `{name}`", metric.label());
        let selector = selector_for(metric);
        let fix =
            format!("add `{name}/{selector}` to the `feeds` of one of the scenario's `sources`");
        Error::new(problem, fix).at(&metric.location)
    }
}

fn needs_source(metric: &Metric) -> bool {
    !matches!(
        metric.origin,
        Origin::Usage { .. } | Origin::Trigger { scaler: Scaler::Cron { .. }, .. }
    )
}

fn selector_for(metric: &Metric) -> String {
    metric.name.clone().unwrap_or_else(|| metric.index.to_string())
}
