//! What a trigger's PromQL shows: a reply that KEDA refuses, or a window that may hold no data.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::base::Span;
use crate::diagnostic::{WarningKind, abridged};
use crate::document::Field;
use crate::manifest::promql::{Query, Several};

/// The time between scrapes under the Prometheus Operator, unless it is told another.
const USUAL_SCRAPE: Span = Span::from_seconds(30);

pub(super) fn check(subject: &LintedAutoscaler, notes: &mut Notes) {
    for trigger in &subject.triggers {
        let Some((query, field)) = &trigger.query else { continue };
        let label = subject.metric(trigger).label();
        check_window(query, field, label, notes);
        // A copy's query has lost its labels.
        if !subject.object.is_copy() {
            check_series(query, field, label, notes);
        }
    }
}

fn check_series(query: &Query, field: &Field, label: &str, notes: &mut Notes) {
    let Some(several) = query.several_series() else { return };
    let gives = match &several {
        Several::Unaggregated(metric) => format!(
            "has no aggregation, so it gives a series for each pod or exporter that has `{}`",
            abridged(metric)
        ),
        Several::By { label, .. } => format!("gives a series for each `{}`", abridged(label)),
        Several::Picked(aggregation) => format!("lets `{aggregation}` give several series"),
        Several::BesideDefault => {
            "gives its `vector(…)` beside the data and not in its place, since only the data has labels".to_owned()
        }
    };
    let message =
        format!("The query of `{label}` {gives}. KEDA fails on a reply with more than one series.");
    let warning = field.warning(WarningKind::SeveralSeries, message, query.join_series(field));
    notes.0.push(warning.note_if(!several.is_plain()));
}

/// No manifest of an autoscaler says how often its metric is scraped, so this is only a guess.
fn check_window(query: &Query, field: &Field, label: &str, notes: &mut Notes) {
    let Some((range, scrapes)) = query.too_short_for(USUAL_SCRAPE) else { return };
    let message = format!(
        "`{label}` needs {} in its window of {range}. Unless its metric is scraped at least every {}, the query at times has no data.",
        if scrapes == 1 { "a scrape" } else { "two scrapes" },
        range.scaled(1.0 / scrapes as f64)
    );
    let fix = query
        .lengthen_window(field, USUAL_SCRAPE)
        .or_else("silence this if it is scraped that often");
    notes.0.push(field.warning(WarningKind::WindowTooShort, message, fix).note_if(true));
}
