//! One entry of `sources`.

use super::series::SeriesNames;
use crate::base::{Span, limits};
use crate::diagnostic::Result;
use crate::document::Field;
use crate::model::gnocchi;
use crate::model::histogram::{DEFAULT_BUCKETS, Statistic};
use crate::model::scrape::{DEFAULT_SCRAPE, Lag, RangeFunction};
use crate::model::serving::FlowSeries;
use crate::plan::{SeriesRef, Source};
use crate::scenario::schema::keys_of;

pub(super) fn read(name: &str, entry: &Field, series_names: &SeriesNames) -> Result<Source> {
    entry.only(keys_of("source"))?;
    let is_gnocchi =
        entry.choice_at("kind", &[("gauge", false), ("gnocchi", true)])?.unwrap_or(false);
    let other_kind = if is_gnocchi { "gauge" } else { "gnocchi" };
    for key in keys_of(other_kind) {
        let problem = format_args!("only a source with `kind: {other_kind}` has it");
        entry.get(key)?.forbid(problem, "remove it, or change the kind")?;
    }
    let reads = read_series(entry, series_names)?;
    let is_histogram = !is_gnocchi && matches!(reads, SeriesRef::Flow(_, FlowSeries::Latency));
    Ok(Source {
        name: name.to_owned(),
        reads,
        statistic: read_statistic(entry, is_histogram)?,
        lag: read_lag(entry, is_histogram)?,
        gnocchi: is_gnocchi.then(|| read_gnocchi(entry)).transpose()?,
        over_time: None,
        queries: Vec::new(),
    })
}

/// Whether the entry has `window: query`. Its lag is then completed when it is wired to a trigger.
pub(super) fn follows_query(entry: &Field) -> bool {
    entry.text_at("window") == Some("query")
}

fn read_series(entry: &Field, series_names: &SeriesNames) -> Result<SeriesRef> {
    let (reads, over) = (entry.get("reads")?, entry.get("averagedOver")?);
    match series_names.resolve(&reads)? {
        series if !over.is_present() => Ok(series),
        SeriesRef::Signal(signal) => {
            Ok(SeriesRef::Average(signal, over.naming(|name| series_names.workloads.find(name))?))
        }
        _ => Err(reads.refuse("`averagedOver` divides only a signal", "name a signal")),
    }
}

fn read_statistic(entry: &Field, is_histogram: bool) -> Result<Option<Statistic>> {
    let (quantile, buckets) = (entry.get("quantile")?, entry.get("buckets")?);
    if !is_histogram {
        let (problem, fix) =
            ("only a histogram of latencies has it", "remove it, or read `WORKLOAD.latency`");
        return quantile.forbid(problem, fix).and(buckets.forbid(problem, fix)).map(|()| None);
    } else if !quantile.is_present() {
        buckets.forbid("the source answers with the mean", "add a `quantile`, such as 0.95")?;
        return Ok(Some(Statistic::Mean));
    }
    let bound = |bound: &Field| {
        let fix = "write it like `0.25` or `250ms`, and leave out `+Inf`";
        bound.parsed("a duration above 0", fix, |text| {
            Span::parse_seconds(text).filter(|it| *it > 0.0)
        })
    };
    let bounds =
        entry.optional("buckets", |list| list.each(bound))?.unwrap_or(DEFAULT_BUCKETS.into());
    if !(1..=limits::BUCKETS).contains(&bounds.len()) || !bounds.is_sorted_by(|a, b| a < b) {
        let what = format_args!("1 to {} bounds in rising order", limits::BUCKETS);
        return Err(buckets.expected(what, "write it like `[0.1, 0.5, 1, 5]`"));
    }
    Ok(Some(Statistic::Quantile(quantile.share()?, bounds)))
}

fn read_lag(entry: &Field, is_histogram: bool) -> Result<Option<Lag>> {
    let scrape_every = entry.optional("scrapeEvery", Field::positive_span)?;
    let delay = entry.optional("delay", Field::span)?.unwrap_or_default();
    let (scrape_every, window) = match follows_query(entry) {
        // Two queries must meet the same scrapes, so these are not fitted to the window.
        true => (scrape_every.or(Some(DEFAULT_SCRAPE)), Span::ZERO),
        false => (scrape_every, entry.optional("window", read_window)?.unwrap_or_default()),
    };
    // A histogram says nothing of the present but over a window.
    let usual_window =
        scrape_every.map_or(Span::ZERO, |it| it.times(2)).max(Span::from_seconds(60));
    let window = if is_histogram && window == Span::ZERO { usual_window } else { window };
    if scrape_every.is_none() && delay + window == Span::ZERO {
        return Ok(None);
    }
    // Unless told otherwise, scrape often enough that the delay and the window come out exactly.
    let divides_both = |period: &Span| {
        delay.millis() % period.millis() == 0 && window.millis() % period.millis() == 0
    };
    let usual = [DEFAULT_SCRAPE, Span::from_seconds(10), Span::from_seconds(5)];
    let fitting = usual.into_iter().find(divides_both);
    let scrape_every = scrape_every.or(fitting).unwrap_or(Span::from_seconds(1));
    let lag = Lag { scrape_every, delay, window, function: RangeFunction::Mean };
    if window > Span::ZERO && window < lag.scrape_every {
        let problem = format_args!("a scrape comes only every {scrape_every}");
        return Err(entry.get("window")?.refuse(problem, "lengthen it, or shorten `scrapeEvery`"));
    }
    if lag.scrapes_kept() > limits::MEASURES {
        let problem = format!(
            "with that delay and window, the source would keep more than the limit of {} samples",
            limits::MEASURES
        );
        return Err(entry.get("scrapeEvery")?.refuse(problem, "scrape less often"));
    }
    Ok(Some(lag))
}

fn read_window(field: &Field) -> Result<Span> {
    field.span().map_err(|error| error.or_else_try("write `query` to take it from the PromQL"))
}

fn read_gnocchi(entry: &Field) -> Result<gnocchi::Settings> {
    let span = |key| entry.optional(key, Field::positive_span);
    Ok(gnocchi::Settings {
        sample_every: span("sampleEvery")?.unwrap_or(Span::from_seconds(10)),
        token_lifetime: span("tokenLifetime")?.unwrap_or(Span::from_seconds(3_600)),
        coarsest: 0,
    })
}
