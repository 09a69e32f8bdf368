//! `window: query`: what a source takes from the PromQL of the triggers that it feeds.

use super::sources;
use crate::base::{Span, limits};
use crate::control::keda::Scaler;
use crate::diagnostic::{Result, Severity, Warning, WarningKind, fixes, listed};
use crate::document::Field;
use crate::manifest::promql::{self, FromPods, Query, Timing};
use crate::manifest::{Autoscaler, Metric, Object, Origin, ScaleTarget};
use crate::model::scrape::{Lag, RangeFunction};
use crate::plan::Source;

const OWN_WINDOW: &str = "give the source a window of its own, such as `window: 1m`";

/// A source with `window: query`.
pub(super) struct Follower<'a> {
    entry: Field<'a>,
    /// The timing that it took from the first query that it met.
    timing: Option<Timing>,
}

impl<'a> Follower<'a> {
    pub(super) fn of(entry: &Field<'a>) -> Option<Self> {
        sources::follows_query(entry).then(|| Self { entry: entry.clone(), timing: None })
    }

    /// Makes `source` follow the query of `metric`. `is_patched` says that a change has led to it.
    pub(super) fn follow<'o>(
        &mut self,
        source: &mut Source,
        (metric, owner): (&Metric, &'o Object),
        is_patched: bool,
        warnings: &mut Vec<Warning>,
    ) -> Result<Query<'o>> {
        let (label, name) = (metric.label(), source.name.clone());
        let Some(field) = promql::field_of(metric, owner) else {
            let problem = format!("it feeds `{label}`, which is no `prometheus` trigger");
            let fix = "feed that metric from a source of its own, or write a duration";
            return Err(self.entry.get("window")?.refuse(problem, fix));
        };
        let query = Query::of(metric, owner).ok_or_else(|| {
            let problem = format!(
                "the source `{name}` has `window: query`, and that can't be read as PromQL within the limits of {} bytes and {} operators",
                limits::QUERY_BYTES,
                limits::QUERY_OPERATORS
            );
            field.refuse(problem, format!("correct the query, or {OWN_WINDOW}"))
        })?;
        let (timing, caveats) = query.timing();
        match self.timing {
            None => self.take(source, timing, &field)?,
            Some(first) if first == timing => {}
            Some(_) if is_patched => {
                let message = format!(
                    "A change gives `{label}` another window or offset, and the source `{name}` keeps those of its first query."
                );
                let fix = "try the new query in a run of its own, with `compare --head-set`";
                warnings.push(field.warning(WarningKind::NotModelled, message, fix));
            }
            Some(_) => {
                let problem = format!(
                    "the source `{name}` also feeds a query with another window or offset, and can follow only one"
                );
                return Err(field.refuse(problem, "feed each trigger from a source of its own"));
            }
        }
        if !caveats.is_empty() {
            let message = format!(
                "The source `{name}` only approximates the query of `{label}`: {}.",
                listed(&caveats)
            );
            warnings.push(field.warning(WarningKind::NotModelled, message, OWN_WINDOW));
        }
        warnings.extend(several_series(&query, &field, label).filter(|_| !owner.is_copy()));
        let scrape_every = source.period().unwrap_or_default();
        warnings.extend(too_short(&query, &field, label, scrape_every));
        source.queries.push(field.location().clone());
        Ok(query)
    }

    fn take(&mut self, source: &mut Source, timing: Timing, query: &Field) -> Result<()> {
        let own = source.lag.expect("a source with `window: query` is scraped");
        // Without a window in the query, a histogram keeps its usual one.
        let (window, function) = timing.window.unwrap_or((own.window, RangeFunction::Mean));
        let lag = Lag { delay: own.delay + timing.offset, window, function, ..own };
        let range = timing.over_time.map_or(Span::ZERO, |it| it.range);
        if (Lag { window: window + range, ..lag }).scrapes_kept() > limits::MEASURES {
            let problem = format!(
                "to look back that far, the source `{}` would keep more than the limit of {} samples",
                source.name,
                limits::MEASURES
            );
            return Err(query.refuse(problem, format!("lengthen `scrapeEvery`, or {OWN_WINDOW}")));
        }
        (source.lag, source.over_time) = (Some(lag), timing.over_time);
        self.timing = Some(timing);
        Ok(())
    }

    /// Refuses a source that has met no query.
    pub(super) fn finish(&self) -> Result<()> {
        let (problem, fix) = ("the source feeds no query", "add its `feeds`, or write a duration");
        self.timing.map_or(Err(self.entry.get("window")?.refuse(problem, fix)), |_| Ok(()))
    }
}

/// The warning for a ScaledObject that a run wakes from zero, though its pods give all that it reads.
pub(super) fn woken_by_its_own_pods(
    manifest: &Autoscaler,
    owner: &Object,
    is_fed_from_outside: impl Fn(&Field) -> bool,
) -> Option<Warning> {
    let keda = manifest.keda.as_ref().filter(|_| manifest.idles_at_zero())?;
    let workload = ScaleTarget::read(owner).ok().filter(|_| manifest.jobs.is_none())?.name.name;
    let mut stuck = Vec::new();
    for metric in &manifest.metrics {
        let Origin::Trigger { scaler, .. } = &metric.origin else { continue };
        let Scaler::Backend(backend) = scaler else { return None };
        promql::field_of(metric, owner).filter(&is_fed_from_outside)?;
        stuck.push((metric, Query::of(metric, owner)?.sleeps_with(&workload, *backend)?));
    }
    let (metric, from_pods) = stuck.into_iter().min_by_key(|(_, from_pods)| *from_pods)?;
    let is_guess = from_pods == FromPods::Likely;
    let message = format!(
        "`{}` {} what the pods of {workload} do, and then no load can wake them from zero. Here its source goes on answering, so waking is not tested.",
        metric.label(),
        if is_guess { "seems to measure" } else { "measures" },
    );
    let fix = fixes::wake_without_pods(keda.min, keda.idle);
    Some(
        Warning::new(WarningKind::WorkWaitsAtZero, &metric.location, message, fix)
            .note_if(is_guess),
    )
}

/// The warning for a query that plainly gives several series. A copy has no labels to judge by.
fn several_series(query: &Query, field: &Field, label: &str) -> Option<Warning> {
    let mut warning = query.warn_of_several_series(field, label)?;
    warning.message += " Here its source answers with one, so that failure is not simulated.";
    (warning.severity != Severity::Note).then_some(warning)
}

/// The warning for a range that can't always hold the scrapes that it needs.
fn too_short(query: &Query, field: &Field, label: &str, scrape_every: Span) -> Option<Warning> {
    let (range, scrapes) = query.too_short_for(scrape_every)?;
    let message = format!(
        "`{label}` needs {} in its window of {range}, and one comes every {scrape_every}. Its query {} no data.",
        if scrapes == 1 { "a scrape" } else { "two scrapes" },
        if range > scrape_every.times(scrapes - 1) { "at times has" } else { "always has" }
    );
    let fix = query.lengthen_window(field, scrape_every);
    Some(field.warning(WarningKind::WindowTooShort, message, fix.or_else("scrape more often")))
}
