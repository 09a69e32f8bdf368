//! What a trigger's PromQL shows: a reply that KEDA refuses, or a window that may hold no data.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::base::Span;
use crate::diagnostic::WarningKind;
use crate::document::Field;
use crate::manifest::promql::Query;

/// The time between scrapes under the Prometheus Operator, unless it is told another.
const USUAL_SCRAPE: Span = Span::from_seconds(30);

pub(super) fn check(subject: &LintedAutoscaler, notes: &mut Notes) {
    for trigger in &subject.triggers {
        let Some((query, field)) = &trigger.query else { continue };
        let label = subject.metric(trigger).label();
        check_window(query, field, label, notes);
        // A copy's query has lost its labels.
        if !subject.object.is_copy() {
            notes.0.extend(query.warn_of_several_series(field, label));
        }
    }
}

/// Notes a window that is too short for the usual scrapes. No manifest of an autoscaler says how
/// often its metric is scraped, so this is only a guess.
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
