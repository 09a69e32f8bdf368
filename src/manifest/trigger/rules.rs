//! The settings that a scaler's own `Validate` refuses, alone or together: `rules.tsv`.

use std::sync::LazyLock;

use super::Trigger;
use super::rabbitmq::{self, Protocol};
use crate::diagnostic::Error;
use crate::manifest::parse_boolean;
use crate::manifest::placeholder;
use crate::manifest::trigger_table::ByType;

/// One row of the table, after its types and versions.
struct Rule {
    /// The tests that together break the rule. The first one's key gets the blame.
    ///
    /// `key` holds if the key is given, `key=a|b` if it is one of those, with `on` for true, and
    /// `key<1` and `key>1` by its number. `@amqp`, `@auth` and `@metricType` hold for a trigger
    /// with that protocol, with an `authenticationRef`, and with a type. `!` and `!=` negate.
    when: &'static str,
    problem: &'static str,
    fix: &'static str,
}

/// The rules that are broken by what is written.
pub(super) fn conflicts(trigger: &Trigger) -> Vec<Error> {
    broken(trigger, false)
}

/// The rules that are broken by something that is left out.
pub(super) fn omissions(trigger: &Trigger) -> Vec<Error> {
    broken(trigger, true)
}

fn broken(trigger: &Trigger, by_omission: bool) -> Vec<Error> {
    static TABLE: LazyLock<ByType<Rule>> = LazyLock::new(|| {
        ByType::parse(include_str!("rules.tsv"), |[when, problem, fix]| Rule { when, problem, fix })
    });
    let refusal = |rule: &Rule| {
        let mut words = rule.when.trim_start_matches('!').split(|c: char| !c.is_alphanumeric());
        let field = trigger.metadata.field.untracked().get(words.next()?).ok()?;
        Some(field.refuse(rule.problem, rule.fix))
    };
    let rules = TABLE.rows(trigger.metadata.kind, trigger.metadata.version).map(|(_, rule)| rule);
    rules
        .filter(|rule| rule.when.split(' ').any(|test| test.starts_with('!')) == by_omission)
        .filter(|rule| !rule.when.split(' ').any(|test| is_open(trigger, test)))
        .filter(|rule| rule.when.split(' ').all(|test| holds(trigger, test)))
        .filter_map(refusal)
        .collect()
}

/// Whether a test is of a placeholder's value. The stand-in for a switch is a null.
fn is_open(trigger: &Trigger, test: &str) -> bool {
    let metadata = trigger.metadata.field.untracked();
    let key = test.split_once('=').map(|(key, _)| key.trim_end_matches('!'));
    let field = key.filter(|key| metadata.has_key(key)).and_then(|key| metadata.get(key).ok());
    field.is_some_and(|field| !field.is_present() || placeholder::is_in(&field))
}

fn holds(trigger: &Trigger, test: &str) -> bool {
    let text = |key| trigger.written(key).map(|(_, text)| text);
    let is_one_of = |key, choices: &str| {
        let is_on = text(key).and_then(parse_boolean) == Some(true);
        choices
            .split('|')
            .any(|choice| if choice == "on" { is_on } else { text(key) == Some(choice) })
    };
    let compared = |sign| {
        let (key, limit) = test.split_once(sign)?;
        let order = || text(key)?.parse::<f64>().ok()?.partial_cmp(&limit.parse().ok()?);
        Some(order().is_some_and(|order| if sign == '<' { order.is_lt() } else { order.is_gt() }))
    };
    match (test, test.strip_prefix('!'), test.split_once("!="), test.split_once('=')) {
        ("@amqp", ..) => {
            rabbitmq::written_protocol(&trigger.metadata.field.untracked()) == Some(Protocol::Amqp)
        }
        ("@auth", ..) => trigger.has_authentication(),
        ("@metricType", ..) => trigger.field.untracked().text_at("metricType").is_some(),
        (_, Some(opposite), ..) => !holds(trigger, opposite),
        (_, _, Some((key, choices)), _) => !is_one_of(key, choices),
        (_, _, _, Some((key, choices))) => is_one_of(key, choices),
        (key, ..) => compared('<')
            .or_else(|| compared('>'))
            .unwrap_or_else(|| text(key).is_some() || trigger.is_from_environment(key)),
    }
}
