//! The form of each setting of a scaler's typed configuration (`scalersconfig/typed_config.go`).
//!
//! `settings.tsv` has a row for each setting that is required or is more than text, in the versions
//! in which its scaler has such a configuration. Before those, each scaler read its own.

use std::sync::LazyLock;

use super::Trigger;
use crate::control::keda::Version;
use crate::diagnostic::{Error, suggestion};
use crate::document::Field;
use crate::manifest::parse_boolean;
use crate::manifest::placeholder;
use crate::manifest::trigger_table::{self, ByType, Versions};
use crate::manifest::versions::refused_since;

/// One row of the table, after its types and versions.
struct Setting {
    /// The key. `a|b` is either key, and the first wins.
    key: &'static str,
    /// `int`, `uint`, `float`, `bool`, `duration`, `pairs`, the choices as `a|b`, `removed`, or `-`.
    form: &'static str,
    /// `yes`, `-`, or the other places that may give it: `auth`, and `env` for `KEYFromEnv`.
    required: &'static str,
}

fn settings_of(trigger: &Trigger) -> impl Iterator<Item = &'static (Versions, Setting)> {
    static TABLE: LazyLock<ByType<Setting>> = LazyLock::new(|| {
        ByType::parse(include_str!("settings.tsv"), |[key, form, required]| Setting {
            key,
            form,
            required,
        })
    });
    TABLE.rows(trigger.metadata.kind, trigger.metadata.version)
}

/// The settings that are written in a form which the scaler can't read.
pub(super) fn malformed(trigger: &Trigger) -> Vec<Error> {
    let check = |(versions, setting): &(Versions, Setting)| {
        let (field, text) = setting.key.split('|').find_map(|key| trigger.written(key))?;
        let error = misfit(&field, text, setting.form).filter(|_| !placeholder::is_in(&field))?;
        // Scalers that read their own settings did so with `strconv`, which takes more than JSON.
        let was_a_number = match setting.form {
            "int" => text.parse::<i64>().is_ok(),
            form => form == "float" && text.parse::<f64>().is_ok(),
        };
        let has_older = was_a_number && trigger.read_its_own_before(versions.first);
        Some(if has_older { refused_since(error, versions.first) } else { error })
    };
    settings_of(trigger).filter_map(check).collect()
}

/// The required settings that nothing can give.
pub(super) fn missing(trigger: &Trigger) -> Vec<Error> {
    let check = |(_, Setting { key, required, .. }): &(Versions, Setting)| {
        let (by_auth, by_env) = (required.contains("auth"), required.contains("env"));
        let is_given =
            |key| trigger.written(key).is_some() || by_env && trigger.is_from_environment(key);
        if *required == "-"
            || key.split('|').any(is_given)
            || by_auth && trigger.has_authentication()
        {
            return None;
        }
        let field = trigger.metadata.field.untracked().get(key.split('|').next()?).ok()?;
        let problem = format!("KEDA can't build the `{}` scaler without it", trigger.metadata.kind);
        let or_auth = if by_auth { ", or give it through an `authenticationRef`" } else { "" };
        Some(field.refuse(problem, format!("add it to the trigger's `metadata`{or_auth}")))
    };
    settings_of(trigger).filter_map(check).collect()
}

impl Trigger<'_> {
    /// Whether this type of scaler existed, with no typed configuration, just before `version`.
    fn read_its_own_before(&self, version: Version) -> bool {
        let earlier = Version(version.0 - 1);
        let rows = trigger_table::rows().iter();
        rows.filter(|row| row.kind == self.metadata.kind).any(|row| row.versions.contains(earlier))
    }
}

fn misfit(field: &Field, text: &str, form: &'static str) -> Option<Error> {
    let json = "write it like \"10\", with no `+`, leading zero or unit";
    let number = || serde_json::from_str::<serde_json::Number>(text).ok();
    let (fits, what, fix) = match form {
        "-" => return None,
        "removed" => return Some(field.refuse("this KEDA has removed it", "remove it")),
        "int" => (number().is_some_and(|number| number.is_i64()), "a whole number", json),
        "uint" => (number().is_some_and(|number| number.is_u64()), "a whole number from 0", json),
        "float" => (
            number().is_some(),
            "a number as JSON spells it",
            "write it like \"10\" or \"0.5\", with a digit on each side of a point, and no `+`, leading zero or unit",
        ),
        "bool" => (parse_boolean(text).is_some(), "a boolean", "write \"true\" or \"false\""),
        "duration" => {
            (is_duration(text), "a duration", "write it like \"30s\", or as milliseconds")
        }
        "pairs" => (
            text.split(',').all(|pair| pair.matches('=').count() == 1),
            "pairs with one `=` in each",
            "write it like \"a=1,b=2\"",
        ),
        choices => {
            let names = || choices.split('|');
            let stray =
                text.split(',').map(str::trim).find(|word| names().all(|name| name != *word))?;
            let listed = choices.replace('|', ", ");
            return Some(
                field.expected(format_args!("one of {listed}"), suggestion(stray, names())),
            );
        }
    };
    // Headers can hold a token, which an error must not repeat.
    let error = || match form {
        "pairs" => {
            Error::new(format!("`{}` must be {what}", field.path()), fix).at(field.location())
        }
        _ => field.expected(what, fix),
    };
    (!fits).then(error)
}

/// Whether it is a count of milliseconds, or something that Go's `time.ParseDuration` reads.
fn is_duration(text: &str) -> bool {
    const UNITS: [&str; 8] = ["ns", "us", "µs", "μs", "ms", "s", "m", "h"];
    let text = text.strip_prefix('+').unwrap_or(text);
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut numbers = text.split(|c| !is_numeric(c)).filter(|part| !part.is_empty());
    let mut units = text.split(is_numeric).filter(|part| !part.is_empty());
    text.parse::<u64>().is_ok()
        || text.starts_with(is_numeric)
            && !text.ends_with(is_numeric)
            && numbers.all(|number| number.parse::<f64>().is_ok())
            && units.all(|unit| UNITS.contains(&unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_read_as_go_reads_it() {
        for text in ["1500", "0", "30s", "1h30m", "1.5s", ".5h", "250ms"] {
            assert!(is_duration(text), "{text}");
        }
        for text in ["1.5", "-1", "-5s", "1d", "s", "5 s", "1h30", "1..2s"] {
            assert!(!is_duration(text), "{text}");
        }
    }
}
