//! A series selector, in which a name from a manifest can only be text.

use std::fmt;

use promql_parser::label::{MatchOp, Matcher};
use promql_parser::parser::VectorSelector;
use promql_parser::util::escape_string;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Selector {
    /// The metric's name, which is empty if only matchers choose it.
    name: String,
    /// Each matcher's label, and the matcher as it is written.
    matchers: Vec<(String, String)>,
}

impl Selector {
    pub(crate) fn any() -> Self {
        Self { name: String::new(), matchers: Vec::new() }
    }

    pub(crate) fn named(name: &str) -> Self {
        Self::any().renamed(name)
    }

    /// The series of a query's selector, without its `offset`. One that uses `or` between its
    /// matchers, which Prometheus lacks, gives `None`.
    pub(crate) fn of(selector: &VectorSelector) -> Option<Self> {
        let mut own = Self::named(selector.name.as_deref().unwrap_or_default());
        for matcher in &selector.matchers.matchers {
            match matcher {
                Matcher { name, op: MatchOp::Equal, value } if name == "__name__" => {
                    own.name.clone_from(value)
                }
                _ => own.matchers.push((matcher.name.clone(), matcher.to_string())),
            }
        }
        selector.matchers.or_matchers.is_empty().then_some(own)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Another metric with the same matchers.
    pub(crate) fn renamed(&self, name: &str) -> Self {
        Self { name: name.to_owned(), matchers: self.matchers.clone() }
    }

    /// The series of the same histogram that end in `_bucket`, `_count` or `_sum`.
    pub(crate) fn of_histogram(&self, suffix: &str) -> Self {
        let stem = ["_bucket", "_count", "_sum"].iter().find_map(|own| self.name.strip_suffix(own));
        self.renamed(&format!("{}{suffix}", stem.unwrap_or(&self.name)))
    }

    pub(crate) fn with(self, label: &str, value: &str) -> Self {
        self.and(label, "=", value)
    }

    pub(crate) fn except(self, label: &str, value: &str) -> Self {
        self.and(label, "!=", value)
    }

    /// Adds a regular expression, in which users' text must have gone through [`literal`].
    pub(crate) fn matching(self, label: &str, pattern: &str) -> Self {
        self.and(label, "=~", pattern)
    }

    /// Keeps only the matchers of the labels that `is_kept` accepts.
    pub(crate) fn keeping(mut self, is_kept: impl Fn(&str) -> bool) -> Self {
        self.matchers.retain(|(label, _)| is_kept(label));
        self
    }

    pub(crate) fn has_matcher(&self, label: &str) -> bool {
        self.matchers.iter().any(|(own, _)| own == label)
    }

    fn and(mut self, label: &str, operator: &str, value: &str) -> Self {
        let label_text = if is_identifier(label) { label.to_owned() } else { quoted(label) };
        self.matchers.push((label.to_owned(), format!("{label_text}{operator}{}", quoted(value))));
        self
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut matchers: Vec<String> =
            self.matchers.iter().map(|(_, text)| text.clone()).collect();
        if is_identifier(&self.name.replace(':', "_")) {
            f.write_str(&self.name)?;
        } else if !self.name.is_empty() {
            matchers.insert(0, format!("__name__={}", quoted(&self.name)));
        }
        if matchers.is_empty() { Ok(()) } else { write!(f, "{{{}}}", matchers.join(",")) }
    }
}

/// A regular expression that matches only `text`.
pub(crate) fn literal(text: &str) -> String {
    // A hyphen is special only in a class, and nearly every name has one.
    text.split('-').map(regex::escape).collect::<Vec<_>>().join("-")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", escape_string(text))
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

#[cfg(test)]
mod tests {
    use promql_parser::parser::{Expr, parse};

    use super::*;

    #[test]
    fn a_name_stays_text() {
        for name in ["web", "a.b", "x\"} or up{a=\"", "back\\slash", "two\nlines", ".*"] {
            let selector =
                Selector::named(name).with("deployment", name).matching("pod", &literal(name));
            let Ok(Expr::VectorSelector(read)) = parse(&selector.to_string()) else {
                panic!("{selector} is no selector");
            };
            assert_eq!(Selector::of(&read).unwrap(), selector);
            let pod = &read.matchers.find_matchers("pod")[0];
            assert!(pod.is_match(name) && !pod.is_match("axb"), "{selector}");
        }
    }
}
