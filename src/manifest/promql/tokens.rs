//! A query as a row of tokens: for the limits that must hold before it is parsed, and for edits
//! that keep the rest of its text as it was written.

use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::base::limits;

/// A string, a comment, a number, a word or one other character, as the parser's lexer cuts them.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let strings = ['"', '\'', '`'].map(|quote| format!(r"{quote}(?:[^{quote}\\]|\\.)*{quote}"));
    let others = r"#[^\r\n]*|[0-9.]+[eE][+-][0-9]+|[0-9.][0-9A-Za-z_.]*|[A-Za-z_][0-9A-Za-z_:]*";
    Regex::new(&format!(r"(?s){}|{others}|[^ \t\r\n\f]", strings.join("|")))
        .expect("the pattern is valid")
});

/// The tokens, without the comments.
pub(super) fn of(query: &str) -> Vec<Match<'_>> {
    TOKEN.find_iter(query).filter(|token| !token.as_str().starts_with('#')).collect()
}

/// Whether the parser can take the query without a panic, a deep stack or a long wait.
pub(super) fn are_within_limits(query: &str) -> bool {
    if query.len() > limits::QUERY_BYTES {
        return false;
    }
    let (mut operators, mut regex_size) = (0, 0_usize);
    let (mut previous, mut is_in_braces) = (String::new(), false);
    for written in of(query).iter().map(Match::as_str) {
        let token = written.to_ascii_lowercase();
        match (previous.as_str(), token.as_str()) {
            (_, "{" | "}") => is_in_braces = token == "{",
            _ if has_broken_escape(written) => return false,
            ("~", _) => regex_size = regex_size.saturating_add(size_of_regex(written)),
            _ if is_in_braces => {}
            // The sign lies between the keyword and its duration.
            ("offset", "-" | "+") => {
                operators += 1;
                continue;
            }
            ("[" | ":" | "offset", word) if is_unfit_as_duration(word) => return false,
            (_, "(" | "[" | "+" | "-" | "*" | "/" | "%" | "^" | "<" | ">" | "=")
            | (_, "and" | "or" | "unless" | "atan2") => operators += 1,
            _ => {}
        }
        previous = token;
    }
    operators <= limits::QUERY_OPERATORS && regex_size <= limits::QUERY_REGEX_SIZE
}

/// Whether this is a number on which the parser would panic, or of which it would drop a part.
fn is_unfit_as_duration(word: &str) -> bool {
    let is_number = word.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let mut runs_of_digits = word.split(|c: char| !c.is_ascii_digit());
    matches!(word, "inf" | "nan")
        || is_number && (word.contains(['e', 'x']) || runs_of_digits.any(|run| run.len() > 9))
}

/// Whether a character of several bytes lies where the parser would cut an escape out of a string.
fn has_broken_escape(string: &str) -> bool {
    let mut characters = string.chars();
    while characters.any(|c| c == '\\') {
        let digits = match characters.next() {
            Some('x' | '0'..='7') => 2,
            Some('u') => 4,
            Some('U') => 8,
            Some(other) if !other.is_ascii() => return true,
            _ => 0,
        };
        if characters.by_ref().take(digits).any(|c| !c.is_ascii()) {
            return true;
        }
    }
    false
}

/// About how many classes of characters a regular expression has once its counted repetitions are
/// written out. The parser compiles each one, and a class such as `\w` takes it 50 kB.
fn size_of_regex(literal: &str) -> usize {
    let pattern = promql_parser::util::unquote_string(literal);
    let pattern = pattern.as_deref().unwrap_or(literal);
    let mut size = 1 + pattern.len() / 100;
    for (at, mark) in pattern.match_indices(['\\', '[', '{']) {
        let (before, after) = (&pattern[..at], &pattern[at + 1..]);
        let counts = after.split('}').next().unwrap_or_default().split(',');
        let most = counts.filter_map(|count| count.trim().parse().ok()).max().unwrap_or(1);
        let repeats_one = before.ends_with(|c: char| c.is_alphanumeric() || "].".contains(c));
        size = match mark {
            "{" if repeats_one && !before.contains('#') => size.saturating_add(most),
            "{" => size.saturating_mul(most.max(1)),
            "\\" if after.starts_with(|c: char| c.is_ascii_punctuation()) => size,
            _ => size.saturating_add(1),
        };
    }
    size
}

#[cfg(test)]
mod tests {
    use super::super::{parse, read_all};
    use super::*;

    #[test]
    fn what_would_harm_the_parser_is_kept_from_it() {
        let long = limits::QUERY_OPERATORS + 1;
        for query in [
            format!("{}a{}", "(".repeat(long), ")".repeat(long)),
            format!("{}a", "-".repeat(long)),
            format!("a{}", " OR a".repeat(long)),
            "a".repeat(limits::QUERY_BYTES + 1),
            "rate(a[1e30])".into(),
            "rate(a[1e+30])".into(),
            "max_over_time(a[5m:99999999999999999999999])".into(),
            "rate(a[99999999999m1s])".into(),
            "a offset Inf".into(),
            r#"a{b="\xaé"}"#.into(),
            r#"a{b=~"\é"}"#.into(),
            "a offset # why\n -NaN".into(),
            r#"a{b=~"(\\w{50}){50}"}"#.into(),
            r#"a{b=~"\\w\x7b900\x7d"}"#.into(),
        ] {
            assert!(!are_within_limits(&query), "{query}");
        }
    }

    #[test]
    fn what_people_write_is_within_the_limits() {
        for query in [
            r#"sum(rate(a{pod=~"web-[a-z0-9]{8,10}-[a-z0-9]{5}", path!~"/(a|b)/.*"}[1h30m]))"#,
            r#"a{id=~"[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}"}"#,
            "sum by (offset) (a offset -5m) > 1e30 # (((",
            "max_over_time(job:a:rate5m[300:15])",
        ] {
            assert!(parse(query).is_some(), "{query}");
        }
    }

    #[test]
    fn the_deepest_queries_fit_in_half_the_stack_of_a_thread() {
        let most = limits::QUERY_OPERATORS;
        let queries = [
            format!("{}a{}", "abs(".repeat(most), ")".repeat(most)),
            format!("{}a{}", "sum(".repeat(most), ")".repeat(most)),
            format!("a{}", "^a".repeat(most)),
            format!("a{}", " or a".repeat(most)),
        ];
        let read = move || queries.iter().for_each(|it| assert!(read_all(it)));
        std::thread::Builder::new().stack_size(1 << 20).spawn(read).unwrap().join().unwrap();
    }
}
