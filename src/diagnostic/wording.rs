//! Small helpers for the sentences in errors, warnings and reports.

use std::path::Path;

/// Users' text on one line, with nothing in it that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    let harmless = |c: char| match c {
        '\n' | '\r' | '\t' => ' ',
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(harmless).collect()
}

pub(crate) fn printable_path(path: &Path) -> String {
    printable(&path.display().to_string())
}

/// Quotes a word of a command that is to be pasted into a shell.
pub(crate) fn shell_word(text: &str) -> String {
    let plain = printable(text);
    shlex::try_quote(&plain).map_or_else(|_| plain.clone(), Into::into)
}

pub(crate) fn run_command(scenario: &Path) -> String {
    format!("dryscale run {}", shell_word(&scenario.display().to_string()))
}

/// The start of a value that may be of any length.
pub(crate) fn abridged(text: &str) -> String {
    const LONGEST: usize = 80;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A count with its noun: "1 pod", "3 pods".
pub(crate) fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number with at most three decimals and no trailing zeros.
pub(crate) fn rounded(number: f64) -> String {
    let text = format!("{number:.3}");
    match text.trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

/// Rounds as [`rounded`] does, but a small number keeps three digits, and a large one no decimals.
pub(crate) fn significant(number: f64) -> String {
    match number.abs() {
        size if size >= 1_000.0 => format!("{number:.0}"),
        size if (1e-9..0.1).contains(&size) => {
            let decimals = (2.0 - libm::log10(size).floor()) as usize;
            format!("{number:.decimals$}").trim_end_matches('0').to_owned()
        }
        _ => rounded(number),
    }
}

/// The name that a table of choices gives to `value`.
pub(crate) fn name_of<T: PartialEq>(named: &[(&'static str, T)], value: T) -> &'static str {
    named.iter().find(|(_, other)| *other == value).map_or("", |(name, _)| name)
}

/// The known name that `given` most likely misspells.
pub(crate) fn nearest<'a>(
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const SIMILAR_ENOUGH: f64 = 0.8;
    let given = abridged(given).to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name))
        .filter(|(similarity, _)| *similarity >= SIMILAR_ENOUGH)
        .reduce(|best, other| if other.0 > best.0 { other } else { best })
        .map(|(_, name)| name)
}

/// Advice for a name that is none of the known ones: the nearest, or else the choice.
pub(crate) fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 20;
    let known: Vec<&str> = known.into_iter().collect();
    if let Some(name) = nearest(given, known.iter().copied()) {
        return format!("did you mean `{name}`?");
    }
    let listed: Vec<String> = known.iter().take(LISTED).map(|name| format!("`{name}`")).collect();
    match known.len() {
        0 => "there is none to choose from; define it first".to_owned(),
        1 => format!("use {}", listed[0]),
        2..=LISTED => format!("use one of {}", listed.join(", ")),
        all => format!("use one of {}, or {} more", listed.join(", "), all - LISTED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_named_and_anything_else_gets_the_choice() {
        let keys = ["duration", "seed", "signals"];
        assert_eq!(suggestion("durration", keys), "did you mean `duration`?");
        assert_eq!(suggestion("xyz", keys), "use one of `duration`, `seed`, `signals`");
    }

    #[test]
    fn numbers_lose_their_noise() {
        let shown = [100.0, 0.1 + 0.2, -0.0001, 12.3456].map(rounded);
        assert_eq!(shown, ["100", "0.3", "0", "12.346"]);
    }

    #[test]
    fn escape_sequences_do_not_reach_a_terminal() {
        assert_eq!(printable("a\u{1b}[2J\nb"), "a\u{fffd}[2J b");
    }
}
