//! Advice that edits a query. The rest of its text stays as it was written.

use promql_parser::util::parse_duration;

use super::{Query, outline, tokens};
use crate::base::Span;
use crate::diagnostic::Fix;
use crate::document::Field;

/// A fix that puts this text in the place of the query at `field`.
fn rewrite(words: impl Into<String>, field: &Field, text: &str) -> Fix {
    // In quotes, `--set` takes any text as it is.
    field.edit(words, serde_json::Value::from(text))
}

impl Query<'_> {
    /// The fix that lets the reply be empty.
    pub(crate) fn remove_default(&self, field: &Field) -> Fix {
        match self.without_default() {
            Some(text) => rewrite("remove the `or vector(…)` from the query", field, &text),
            None => "let the query give no data when its series are missing".into(),
        }
    }

    /// The fix that makes each range of scrapes at least this long.
    pub(crate) fn lengthen_window(&self, field: &Field, least: Span) -> Fix {
        let least = Span::from_seconds(least.seconds().ceil() as i64);
        let mut text = self.text.to_owned();
        for [open, range, close] in tokens::of(self.text).array_windows().rev() {
            let is_short = (open.as_str(), close.as_str()) == ("[", "]")
                && parse_duration(range.as_str())
                    .is_ok_and(|it| it.as_secs_f64() < least.seconds());
            if is_short {
                text.replace_range(range.range(), &least.to_string());
            }
        }
        let words = format!("lengthen the window to `[{least}]`");
        match Query::parse(&text).filter(|longer| longer.timing() != self.timing()) {
            Some(longer) if outline::grows_with_window(&longer.tree) => {
                format!("{words}, and raise the threshold in step, since the value grows with it")
                    .into()
            }
            Some(_) => rewrite(words, field, &text),
            None => words.into(),
        }
    }
}
