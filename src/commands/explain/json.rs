//! An explanation as JSON. Times are in seconds from the start of the run.

use serde_json::{Value, json};

use super::faults;
use crate::base::{Span, Time};
use crate::diagnostic::Setting;
use crate::explain::{Account, Explanation, Reading, Row, Section};
use crate::plan::Plan;
use crate::report::pretty_json;

pub(crate) fn json(plan: &Plan, explanation: &Explanation, note: Option<&str>) -> String {
    let sections = explanation.sections.iter().map(|each| section(plan, explanation, each));
    let whole = json!({
        "name": plan.name,
        "time": explanation.at.seconds(),
        "date": explanation.at.on_wall_clock(plan.start).to_string(),
        "flags": plan.flags,
        "note": note,
        "subjects": Value::from_iter(sections),
    });
    pretty_json(&whole)
}

fn section(plan: &Plan, explanation: &Explanation, section: &Section) -> Value {
    let notes = section.notes.iter();
    let notes =
        notes.map(|(text, cause)| json!({"text": text, "setting": cause.as_ref().map(setting)}));
    json!({
        "kind": match section.row {
            Row::Instance(_) => "workload",
            Row::Pool(_) => "nodeGroup",
            Row::Rule(_) => "placementRule",
        },
        "name": section.name,
        "count": section.count,
        "state": section.state,
        "faults": faults(plan, explanation, section.row),
        "notes": Value::from_iter(notes),
        "lastChange": section.last_change.as_ref().map(account),
        "latest": Value::from_iter(section.latest.iter().map(account)),
        "nextChange": section.next_change.as_ref().map(account),
    })
}

fn account(account: &Account) -> Value {
    let outlook = account.outlook.as_ref().map(|outlook| {
        json!({
            "heldUntil": outlook.held_until.map(Time::seconds),
            "nextChance": outlook.next_chance.map(Time::seconds),
            "period": outlook.period.as_ref().map(setting),
            "text": outlook.text,
        })
    });
    json!({
        "time": account.time.seconds(),
        "controller": account.controller,
        "reason": account.reason,
        "from": account.counts.map(|(from, _)| from),
        "to": account.counts.map(|(_, to)| to),
        "what": account.what,
        "why": account.why,
        "metrics": Value::from_iter(account.readings.iter().map(metric)),
        "steps": account.arithmetic,
        "settings": Value::from_iter(account.settings.iter().map(setting)),
        "outlook": outlook,
    })
}

fn metric(Reading { name, status, value, failures, age, text }: &Reading) -> Value {
    let age = age.map(Span::seconds);
    json!({"name": name, "status": status, "value": value, "failures": failures, "age": age, "text": text})
}

fn setting(Setting { name, value, location, is_default }: &Setting) -> Value {
    json!({"name": name, "value": value, "default": is_default, "file": location.portable_file(), "line": location.line()})
}
