//! Small helpers for the sentences in errors, warnings and reports.

use std::borrow::Cow;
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

/// Quotes a path for a shell. One that starts with a dash must not read as a flag.
pub(crate) fn shell_path(path: &Path) -> String {
    let text = path.display().to_string();
    shell_word(&if text.starts_with('-') && text != "-" { format!("./{text}") } else { text })
}

pub(crate) fn run_command(scenario: &Path) -> String {
    format!("dryscale run {}", shell_path(scenario))
}

/// The start of a value that may be of any length.
pub(crate) fn abridged(text: &str) -> String {
    abridged_cow(text).into_owned()
}

/// As [`abridged`], with no copy of a short text. Every key that is read passes through this.
pub(crate) fn abridged_cow(text: &str) -> Cow<'_, str> {
    const LONGEST: usize = 80;
    let end = (text.len() > LONGEST).then(|| text.char_indices().nth(LONGEST)).flatten();
    end.map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// A count with its noun: "1 pod", "3,000 pods".
pub(crate) fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{} {noun}{}", with_separators(&count.to_string()), if count == 1 { "" } else { "s" })
}

/// How often: "once", "3 times".
pub(crate) fn times(count: u64) -> String {
    if count == 1 { "once".to_owned() } else { counted(count, "time") }
}

/// Items as a sentence lists them: "a, b and c".
pub(crate) fn listed(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

/// The first few items as [`listed`] gives them, and the number of the others.
pub(crate) fn listed_briefly(items: &[String]) -> String {
    const NAMED: usize = 3;
    match items.len() {
        all if all <= NAMED + 1 => listed(items),
        all => format!("{} and {} more", items[..NAMED].join(", "), all - NAMED),
    }
}

/// A number as a person reads it: three digits or all its whole ones, as in "0.25" and "197,256".
pub(crate) fn grouped(number: f64) -> String {
    with_separators(&match number.abs() {
        100.0.. => format!("{number:.0}"),
        10.0.. => rounded((number * 10.0).round() / 10.0),
        1.0.. => rounded((number * 100.0).round() / 100.0),
        _ => significant(number),
    })
}

/// A number that a reader may want to reckon with: three decimals, and separators.
pub(crate) fn precise(number: f64) -> String {
    with_separators(&rounded(number))
}

/// A share as a percentage, such as "11.1%". Only none reads as 0%, and only all as 100%.
pub(crate) fn percent(share: f64) -> String {
    let percentage = 100.0 * share;
    match percentage.abs() {
        1e-7..0.01 if share > 0.0 => "under 0.01%".to_owned(),
        ..1.0 => format!("{}%", rounded((percentage * 100.0).round() / 100.0)),
        99.95..99.999_999 if share > 0.0 => "over 99.9%".to_owned(),
        _ => format!("{}%", grouped((percentage * 10.0).round() / 10.0)),
    }
}

/// A length of time as a person says it, to two or three digits: "45 seconds", "11 minutes".
pub(crate) fn spoken(seconds: f64) -> String {
    // "90 seconds" is said, but so is "1 minute".
    let fits = |unit: f64| seconds >= 2.0 * unit || seconds == unit;
    let units = [(86_400.0, "day"), (3_600.0, "hour"), (60.0, "minute")];
    let (size, unit) = units.into_iter().find(|(size, _)| fits(*size)).unwrap_or((1.0, "second"));
    let amount = match seconds / size {
        amount @ 10.0.. => amount.round(),
        amount @ 1.0.. => (amount * 10.0).round() / 10.0,
        amount @ 0.01.. => (amount * 100.0).round() / 100.0,
        amount if amount > 0.0 => return "under 0.01 seconds".to_owned(),
        _ => 0.0,
    };
    format!("{} {unit}{}", grouped(amount), if amount == 1.0 { "" } else { "s" })
}

/// A written number with commas between its thousands.
pub(crate) fn with_separators(number: &str) -> String {
    let first_digit = usize::from(number.starts_with('-'));
    let mut text = number.to_owned();
    let whole = number.find('.').unwrap_or(number.len());
    for at in (first_digit + 1..=whole).rev().step_by(3).skip(1) {
        text.insert(at, ',');
    }
    text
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
    fn numbers_shares_and_times_read_as_a_person_says_them() {
        let numbers = [0.25, 9.207, 12.34, 999.6, 197_256.4, -123_456.0, -100.0].map(grouped);
        assert_eq!(numbers, ["0.25", "9.21", "12.3", "1,000", "197,256", "-123,456", "-100"]);
        let shares = [0.0, 1e-6, 0.0055, 0.11149, 0.9999, 1.0, -0.232].map(percent);
        assert_eq!(shares, ["0%", "under 0.01%", "0.55%", "11.1%", "over 99.9%", "100%", "-23.2%"]);
        let times = [0.0, 0.389, 1.0, 60.0, 90.0, 150.0, 681.575, 9_000.0].map(spoken);
        let said = "0 seconds, 0.39 seconds, 1 second, 1 minute, 90 seconds, 2.5 minutes, 11 minutes, 2.5 hours";
        assert_eq!(times.join(", "), said);
    }

    #[test]
    fn escape_sequences_do_not_reach_a_terminal() {
        assert_eq!(printable("a\u{1b}[2J\nb"), "a\u{fffd}[2J b");
    }
}
