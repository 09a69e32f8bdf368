//! A label cut into phrases, and the units that each spells out.

use super::vocabulary::{is_counted, is_machine, is_statistic};
use crate::base::Span;
use crate::telemetry::trace::units::{self, is_per, leading_period, period_named, rate_over};

/// The word that stands for a name or a path, whose own words mean nothing.
const NAME: &str = "_";

/// The text in one pair of brackets, or all the text outside them.
pub(super) struct Phrase {
    is_bracketed: bool,
    /// The text between spaces, as it is written.
    chunks: Vec<String>,
    words: Vec<String>,
}

/// The phrases of a label, with the one that wins first: brackets from the last, then the rest.
pub(super) fn of(text: &str, is_query: bool) -> Vec<Phrase> {
    let (mut outside, mut inside, mut depth) = (String::new(), String::new(), 0_usize);
    let mut phrases = Vec::new();
    for c in text.chars() {
        depth += usize::from("([{".contains(c));
        if depth > 0 { &mut inside } else { &mut outside }.push(c);
        if !")]}".contains(c) || depth == 0 {
            continue;
        }
        depth -= 1;
        if depth == 0 {
            let content = &inside[1..inside.len() - 1];
            let last = outside.split_whitespace().next_back();
            let holds_labels = c == '}' || matches!(last, Some("by" | "without"));
            if !(holds_labels || is_query && content.contains(['(', '['])) {
                phrases.push(Phrase::new(content, true));
            }
            inside.clear();
            outside.push(' ');
        }
    }
    phrases.reverse();
    phrases.push(Phrase::new(&outside, false));
    phrases
}

impl Phrase {
    fn new(text: &str, is_bracketed: bool) -> Self {
        let text = text.split('{').next().unwrap_or_default().replace(" / ", "/");
        let mut chunks: Vec<String> = Vec::new();
        for chunk in text.split([' ', ',', ';']).filter(|chunk| !chunk.is_empty()) {
            match chunks.last_mut() {
                Some(last) if continues(last, chunk) => last.push_str(chunk),
                _ => chunks.push(chunk.to_owned()),
            }
        }
        let words = chunks.iter().flat_map(|chunk| words_of(chunk)).collect();
        Self { is_bracketed, chunks, words }
    }

    /// Each word with the one before it, which is empty at the start, and those after it.
    fn positions(&self) -> impl Iterator<Item = (&str, &str, &[String])> {
        self.words.iter().enumerate().map(|(index, word)| {
            let before = index.checked_sub(1).map_or("", |before| self.words[before].as_str());
            (before, word.as_str(), &self.words[index + 1..])
        })
    }

    pub(super) fn period(&self) -> Option<Span> {
        let divided = self.chunks.iter().rev().filter_map(|chunk| self.fraction(chunk));
        let spelt = |(before, word, after): (&str, &str, &[String])| match word {
            // "Tag" means a day only in German.
            "per" if after.first().is_some_and(|next| next == "tag") => None,
            "a" | "an" if is_counted(before) => leading_period(after),
            _ if is_per(word) => leading_period(after),
            _ => rate_over(word).filter(|_| ends_a_unit(after)),
        };
        let mut stated = divided.filter_map(|(period, is_certain)| is_certain.then_some(period));
        stated.next().or_else(|| self.positions().find_map(spelt))
    }

    /// The period in a chunk such as `req/min`, and whether the chunk is certainly no path.
    fn fraction(&self, chunk: &str) -> Option<(Span, bool)> {
        let (above, below) = chunk.split_once('/')?;
        let mut below = below.split('/').filter(|part| !is_machine(&part.to_lowercase()));
        let below = below.next().filter(|_| below.next().is_none())?;
        let period = period_named(below).filter(|_| below != "tag")?;
        if above.is_empty() {
            let is_alone = self.is_bracketed && self.chunks.len() == 1;
            return (is_alone && is_abbreviation(below)).then_some((period, true));
        }
        let last = units::words(units::without_prefix(above)).pop()?;
        let is_quantity = is_counted(&last)
            || ["1", "count", "b", "byte", "bytes"].contains(&last.as_str())
            || units::is_known(above);
        let is_certain = is_quantity || is_abbreviation(below);
        let is_plural = last.len() > 3 && last.ends_with('s');
        (is_certain || is_plural || self.is_bracketed).then_some((period, is_certain))
    }

    /// A period that the phrase hints at. `counts_events` is of the whole label.
    pub(super) fn likely_period(&self, counts_events: bool) -> Option<Span> {
        let hinted = |(before, word, after): (&str, &str, &[String])| match word {
            "minutely" => period_named("minute"),
            "hourly" => period_named("hour"),
            "daily" if counts_events => period_named("day"),
            "every" | "each" | "in" | "by" | "over" | "last" if counts_events => {
                leading_period(after)
            }
            // As in `req_min` or `Requests (1m)`.
            _ if is_counted(word) => period_named(&after.join(" ")).filter(|_| after != ["tag"]),
            _ if before.is_empty() && self.is_bracketed && counts_events => {
                period_named(&self.chunks.join(" ")).filter(|_| word.parse::<u16>().is_ok())
            }
            _ => None,
        };
        let divided = self.chunks.iter().find_map(|chunk| self.fraction(chunk));
        divided.map(|(period, _)| period).or_else(|| self.positions().find_map(hinted))
    }

    pub(super) fn multiple(&self) -> Option<f64> {
        let prefixed = |chunk: &String| Some(units::prefixed(chunk.split('/').next()?)?.0);
        let spelt = |(before, word, after): (&str, &str, &[String])| {
            let opens = self.is_bracketed && matches!(before, "" | "in");
            let closes = after.first().is_none_or(|next| is_per(next));
            let counts = after.first().is_some_and(|next| next == "of" || is_counted(next));
            let is_unit = closes && (opens || before == "in" || is_counted(before))
                || (counts || after.first().is_some_and(|next| rate_over(next).is_some()))
                    && matches!(before, "" | "in");
            multiple_named(word).filter(|_| is_unit)
        };
        (self.symbol())
            .or_else(|| self.chunks.iter().find_map(prefixed))
            .or_else(|| self.positions().find_map(spelt))
    }

    /// The factor of a symbol that stands alone in brackets, or before a rate or what is counted.
    fn symbol(&self) -> Option<f64> {
        let chunks = self.chunks.strip_prefix(&["in".to_owned()]).unwrap_or(&self.chunks);
        let (first, rest) = chunks.split_first()?;
        let (symbol, below) = first.split_once('/').unwrap_or((first, ""));
        let is_unit = match rest.first() {
            Some(next) => units::is_known(next) || is_counted(&next.to_lowercase()) || is_per(next),
            None => self.is_bracketed || period_named(below).is_some(),
        };
        factor_of(symbol).filter(|_| is_unit)
    }

    /// A multiple that may as well have been applied already, as in `Requests x 1000`.
    pub(super) fn likely_multiple(&self) -> Option<f64> {
        let is_count = self.words.iter().any(|word| is_counted(word));
        match self.chunks.concat().as_str() {
            "1000" | "10^3" | "1e3" | "10³" if self.is_bracketed => Some(1e3),
            "1000000" | "10^6" | "1e6" | "10⁶" if self.is_bracketed => Some(1e6),
            whole if is_count && whole.ends_with("_k") => Some(1e3),
            _ => factor_of(self.chunks.last()?).filter(|_| self.chunks.concat().ends_with("000")),
        }
    }
}

/// Whether a space splits one unit, as in `req/5 min`, `Requests /min` or `x 1000`.
fn continues(last: &str, next: &str) -> bool {
    let ends_in_count = last.rsplit_once('/').is_some_and(|(_, it)| it.parse::<u16>().is_ok());
    ends_in_count && period_named(next).is_some()
        || is_counted(&last.to_lowercase()) && next.strip_prefix('/').is_some_and(is_abbreviation)
        || matches!(last, "x" | "×") && next.starts_with("1000")
}

/// The words of a chunk. One with a slash or a hyphen is a name, unless it is like
/// `requests-per-minute`.
fn words_of(chunk: &str) -> Vec<String> {
    let words = units::words(chunk);
    let is_unit = match &words[..] {
        [.., counted, per, _] if per == "per" => is_counted(counted),
        [.., counted, rate] => is_counted(counted) && rate_over(rate).is_some(),
        _ => false,
    };
    let is_name = chunk.contains('/') || chunk.contains('-') && !is_unit;
    match words.first() {
        Some(first) if chunk.contains('/') && is_counted(first) && !chunk.starts_with('/') => {
            vec![first.clone(), NAME.to_owned()]
        }
        Some(_) if is_name => vec![NAME.to_owned()],
        _ => words,
    }
}

/// Whether these words may follow a unit, as they don't in `RPM mirror`.
fn ends_a_unit(after: &[String]) -> bool {
    let next = after.iter().find(|word| !is_statistic(word));
    next.is_none_or(|next| ["per", "by", "for", "of", "x"].contains(&next.as_str()))
}

/// Whether a period is spelt as no part of a path would be.
fn is_abbreviation(period: &str) -> bool {
    let period = period.trim_end_matches('.').to_lowercase();
    ["sec", "min", "hr"].contains(&period.as_str())
        || period.starts_with(|c: char| c.is_ascii_digit()) && period_named(&period).is_some()
}

fn factor_of(symbol: &str) -> Option<f64> {
    match symbol {
        "k" | "K" | "x1000" | "×1000" | "1000s" | "000s" | "'000" | "'000s" => Some(1e3),
        "M" | "x1000000" | "×1000000" => Some(1e6),
        _ => None,
    }
}

fn multiple_named(word: &str) -> Option<f64> {
    match word.trim_end_matches('s') {
        "hundred" => Some(1e2),
        "thousand" | "tausend" | "tsd" => Some(1e3),
        "million" | "mio" => Some(1e6),
        "billion" => Some(1e9),
        _ => None,
    }
}
