//! Units, as cells spell them: `2.46K req/s`, `600 requests a minute`.

use crate::base::Span;

const KIBI: f64 = 1024.0;
/// Each word that scales a number, with its factor and the unit that remains.
const MULTIPLES: [(&[&str], f64, &str); 22] = [
    (&["m"], 1e-3, ""),
    (&["k", "K", "thousand", "thousands"], 1e3, ""),
    (&["M", "Mil", "million", "millions"], 1e6, ""),
    (&["G", "Bil", "billion", "billions"], 1e9, ""),
    (&["T", "Tri"], 1e12, ""),
    (&["Ki"], KIBI, ""),
    (&["Mi"], KIBI * KIBI, ""),
    (&["Gi"], KIBI * KIBI * KIBI, ""),
    (&["kB", "KB", "Kilobytes"], 1e3, "B"),
    (&["MB", "Megabytes"], 1e6, "B"),
    (&["GB", "Gigabytes"], 1e9, "B"),
    (&["TB", "Terabytes"], 1e12, "B"),
    (&["KiB"], KIBI, "B"),
    (&["MiB"], KIBI * KIBI, "B"),
    (&["GiB"], KIBI * KIBI * KIBI, "B"),
    (&["TiB"], KIBI * KIBI * KIBI * KIBI, "B"),
    (&["millicores", "mcores", "mCPU"], 1e-3, "cores"),
    (&["ns"], 1e-9, "s"),
    (&["µs", "μs", "us"], 1e-6, "s"),
    (&["ms"], 1e-3, "s"),
    (&["min", "mins"], 60.0, "s"),
    (&["hour", "hours"], 3_600.0, "s"),
];
/// Each period in seconds, with the words for it after `per`, and the words for a rate over it.
const PERIODS: [(i64, &[&str], &[&str]); 5] = [
    (1, &["s", "sec", "secs", "second", "seconds", "sekunde", "seconde"], &["rps", "qps", "tps"]),
    (
        60,
        &["m", "min", "mins", "minute", "minutes", "minuten", "minuto"],
        &["rpm", "qpm", "tpm", "opm", "cpm", "epm", "wpm", "reqpm"],
    ),
    (3_600, &["h", "hr", "hour", "hours", "stunde", "heure", "hora"], &["rph", "qph", "tph"]),
    (86_400, &["d", "day", "days", "tag", "jour"], &["rpd", "qpd"]),
    (604_800, &["week", "wk"], &[]),
];
const PER: [&str; 5] = ["per", "pro", "par", "por", "/"];

/// The length in seconds of a unit of time, such as `ms` or `minutes`.
pub(super) fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit {
        "ns" | "nsec" | "nanos" | "nanoseconds" => 1e-9,
        "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => 1e-6,
        "ms" | "msec" | "millis" | "milliseconds" => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3_600.0,
        _ => return None,
    })
}

/// Whether a unit has a multiple or a period.
pub(super) fn is_known(unit: &str) -> bool {
    let (factor, rest) = without_multiple(unit);
    period_of(&rest).is_some() || factor != 1.0 && !words(&rest).iter().any(|it| is_per(it))
}

/// The factor that a unit starts with, and the rest of the unit.
pub(super) fn without_multiple(unit: &str) -> (f64, String) {
    let (word, rest) = unit.split_at(unit.find([' ', '/']).unwrap_or(unit.len()));
    let multiple = MULTIPLES.iter().find(|(words, ..)| words.contains(&word));
    match (multiple, prefixed(word)) {
        (Some((_, factor, "")), _) => (*factor, rest.trim_start().to_owned()),
        (Some((_, factor, unit)), _) => (*factor, format!("{unit}{rest}")),
        (None, Some((factor, counted))) => (factor, format!("{counted}{rest}")),
        // Grafana writes billions as in `1.2B req/s`. Alone, a `B` is bytes.
        _ if word == "B"
            && rest.starts_with(' ')
            && !words(rest).first().is_some_and(|it| is_per(it)) =>
        {
            (1e9, rest.trim_start().to_owned())
        }
        _ => (1.0, unit.to_owned()),
    }
}

/// The factor of a word such as `kreq` or `Mrps`, and the word without it.
pub(super) fn prefixed(word: &str) -> Option<(f64, &str)> {
    let strip = |(prefix, factor)| Some((factor, word.strip_prefix(prefix)?));
    let (factor, rest) = [('k', 1e3), ('K', 1e3), ('M', 1e6)].into_iter().find_map(strip)?;
    let lowercase = rest.to_lowercase();
    let is_counted = ["req", "reqs", "ops", "msg", "msgs"].contains(&&*lowercase);
    (is_counted || rate_over(&lowercase).is_some()).then_some((factor, rest))
}

/// A word such as `kreq` without its factor.
pub(super) fn without_prefix(word: &str) -> &str {
    prefixed(word).map_or(word, |(_, rest)| rest)
}

/// The time that a unit counts over, as in `req/min`, `rpm` or `hits per 5 minutes`. A heading may
/// be a name, and is read by `label`.
pub(super) fn period_of(unit: &str) -> Option<Span> {
    let words = words(unit);
    let at = |index: usize| match words[index].as_str() {
        "a" | "an" | "each" | "every" | "in" => leading_period(&words[index + 1..]),
        word if is_per(word) => leading_period(&words[index + 1..]),
        word => rate_over(word),
    };
    (0..words.len()).find_map(at)
}

/// The period that a whole text names, as `minute`, `5m` and `10 s` do.
pub(super) fn period_named(text: &str) -> Option<Span> {
    let words = words(text);
    let length = 1 + usize::from(words.first()?.starts_with(|c: char| c.is_ascii_digit()));
    leading_period(&words).filter(|_| words.len() == length)
}

/// The period that these words start with.
pub(super) fn leading_period(words: &[String]) -> Option<Span> {
    let (count, name) = match words.first()?.parse::<u16>() {
        Ok(count) => (count, words.get(1)?),
        Err(_) => (1, &words[0]),
    };
    let (seconds, ..) = PERIODS.iter().find(|(_, names, _)| names.contains(&name.as_str()))?;
    (count > 0).then(|| Span::from_seconds(i64::from(count) * seconds))
}

/// The period of a word such as `rpm` or `krps`.
pub(super) fn rate_over(word: &str) -> Option<Span> {
    let is_it = |rate: &&str| *rate == word || word.strip_prefix('k') == Some(rate);
    let (seconds, ..) = PERIODS.iter().find(|(.., rates)| rates.iter().any(is_it))?;
    Some(Span::from_seconds(*seconds))
}

pub(super) fn is_per(word: &str) -> bool {
    PER.contains(&word)
}

/// The unit of memory or CPU that a heading states, as in `memory_mb`, in its usual spelling.
pub(super) fn size_in(heading: &str) -> Option<&'static str> {
    let is_size = |unit: &str, name: &str| matches!(unit, "B" | "cores") || name.ends_with('i');
    let sizes = MULTIPLES.iter().filter(|(names, _, unit)| is_size(unit, names[0]));
    // After the first word, since a name may start with anything.
    let mut words = heading.split(|c: char| !c.is_alphanumeric()).skip(1);
    words.find_map(|word| {
        let is_it = |name: &&str| name.eq_ignore_ascii_case(word);
        sizes.clone().find(|(names, ..)| names.iter().any(is_it)).map(|(names, ..)| names[0])
    })
}

/// The words and numbers of a text in lower case, split also as in `requestsPer5Min`. A slash is a
/// word too, unless it is part of a path or a name such as `shop/day-rates`.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    let is_path = |chunk: &str| {
        let after = chunk.rsplit('/').next().unwrap_or_default().trim_end_matches('.');
        after.contains(['-', '_', '.']) || chunk.starts_with('/') && chunk.matches('/').count() > 1
    };
    for chunk in text.split_inclusive(' ') {
        let divides = !is_path(chunk.trim_end());
        for c in chunk.chars() {
            let goes_on = c.is_numeric() == previous.is_numeric()
                && previous.is_alphanumeric()
                && !(c.is_uppercase() && previous.is_lowercase());
            match words.last_mut() {
                Some(word) if c.is_alphanumeric() && goes_on => word.extend(c.to_lowercase()),
                _ if c.is_alphanumeric() || c == '/' && divides => {
                    words.push(c.to_lowercase().collect());
                }
                _ => {}
            }
            previous = c;
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_found_however_it_is_spelt() {
        let seconds = |text| period_of(text).map(|period| period.millis() / 1000);
        for text in ["req/min", "Hits [1/min]", "req / Minute", "RPM", "RequestsPerMinute", "krpm"]
        {
            assert_eq!(seconds(text), Some(60), "{text}");
        }
        for text in ["req/5m", "hits every 5 minutes", "Anfragen pro 300 s"] {
            assert_eq!(seconds(text), Some(300), "{text}");
        }
        for text in ["min", "min/max", "GET /api/day", "shop/day-rates", "per pod", "per 0 min"] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }
}
