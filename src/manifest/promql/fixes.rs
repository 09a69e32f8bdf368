//! Advice that edits a query. The rest of its text stays as it was written.

use promql_parser::util::parse_duration;

use super::series::Several;
use super::{Query, outline, tokens};
use crate::base::Span;
use crate::diagnostic::Fix;
use crate::document::Field;
use crate::manifest::{Autoscaler, Meaning, Object};

/// A fix that puts this text in the place of the query at `field`.
fn rewrite(words: impl Into<String>, field: &Field, text: &str) -> Fix {
    // In quotes, `--set` takes any text as it is.
    field.edit(words, serde_json::Value::from(text))
}

impl Query<'_> {
    /// The fix that lets the reply be empty. It keeps a pod if the reply would otherwise be empty,
    /// and so a failure, whenever `owner` has scaled to zero.
    pub(crate) fn let_reply_be_empty(
        &self,
        field: &Field,
        owner: &Object,
        manifest: &Autoscaler,
    ) -> Fix {
        let removal = self.remove_default(field);
        let Some(keda) =
            manifest.keda.as_ref().filter(|_| self.loses_data_at_zero(owner, manifest))
        else {
            return removal;
        };
        removal.and_also(Fix::default().or_one_pod(keda.min).without_idle(keda.idle))
    }

    pub(super) fn remove_default(&self, field: &Field) -> Fix {
        match self.without_default() {
            Some(text) => rewrite("remove the `or vector(…)` from the query", field, &text),
            None => "let the query give no data when all its series are missing".into(),
        }
    }

    /// The fix that makes one series of the query's.
    pub(crate) fn join_series(&self, field: &Field) -> Fix {
        // Latencies and means can't be added up.
        let is_level = Meaning::of_query(self.text, None) == Some(Meaning::Level);
        let aggregation = if is_level { "max" } else { "sum" };
        let on_no_labels = self.with_default_on_no_labels();
        let is_cure = self.several_series() == Some(Several::BesideDefault)
            && Query::parse(&on_no_labels).is_some_and(|it| it.several_series().is_none());
        let around = format!("put `{aggregation}(…)` around the query");
        let (words, text) = match self.default() {
            _ if is_cure => ("write `or on() vector(…)`".to_owned(), on_no_labels),
            // A default beside the data would be added to it.
            Some(value) if value != 0.0 && on_no_labels != self.text => (
                format!("{around}, and write `or on() vector(…)`"),
                format!("{aggregation}({on_no_labels})"),
            ),
            _ => (around, format!("{aggregation}({})", self.text)),
        };
        let fix = match Query::parse(&text) {
            Some(_) => rewrite(words, field, &text),
            None => words.into(),
        };
        fix.or_else("select one series by its labels")
    }

    /// The text with `on()` after each `or` before a `vector`.
    fn with_default_on_no_labels(&self) -> String {
        let mut text = self.text.to_owned();
        for [or, next] in tokens::of(self.text).array_windows().rev() {
            if or.as_str().eq_ignore_ascii_case("or") && next.as_str() == "vector" {
                text.insert_str(or.end(), " on()");
            }
        }
        text
    }

    /// The fix that gives each range that is too short room for four scrapes, so that it outlasts
    /// the loss of one.
    pub(crate) fn lengthen_window(&self, field: &Field, scrape_every: Span) -> Fix {
        let (least, ample) = (scrape_every.times(2), scrape_every.times(4));
        let mut text = self.text.to_owned();
        for [open, range, close] in tokens::of(self.text).array_windows().rev() {
            let is_short = (open.as_str(), close.as_str()) == ("[", "]")
                && parse_duration(range.as_str())
                    .is_ok_and(|it| it.as_secs_f64() < least.seconds());
            if is_short {
                text.replace_range(range.range(), &ample.to_string());
            }
        }
        let words = format!("lengthen the window to `[{ample}]`");
        match Query::parse(&text).filter(|longer| longer.too_short_for(scrape_every).is_none()) {
            Some(longer) if outline::grows_with_window(&longer.tree) => {
                format!("{words}, and raise the threshold in step, since the value grows with it")
                    .into()
            }
            Some(_) => rewrite(words, field, &text),
            None => words.into(),
        }
    }
}
