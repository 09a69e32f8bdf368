//! An explanation as text for a terminal.

use std::cmp::Ordering;

use super::faults;
use crate::base::{Span, Time};
use crate::diagnostic::{Setting, printable, spoken};
use crate::explain::{Account, Explanation, Row, Section};
use crate::plan::Plan;

/// The time within which the next change is shown in full, since 14:02 may well mean 14:02:45.
const SOON: Span = Span::from_seconds(60);

pub(crate) fn text(plan: &Plan, explanation: &Explanation, note: Option<&str>) -> String {
    let at = explanation.at;
    let mut page = Page { plan, at, text: String::new() };
    page.line(0, &format!("{} at {} UTC ({at})", plan.name, at.as_date(plan.start)));
    if !plan.flags.is_empty() {
        page.line(0, &format!("With {}", plan.flags.join(" ")));
    }
    if let Some(note) = note {
        page.line(0, note);
    }
    for section in &explanation.sections {
        page.section(section, &faults(plan, explanation, section.row));
    }
    let start = Time::START.as_date(plan.start);
    page.line(0, "");
    page.line(0, &format!("A time such as {at} counts from the start of the run, {start} UTC."));
    page.text
}

struct Page<'a> {
    plan: &'a Plan,
    at: Time,
    text: String,
}

impl Page<'_> {
    fn section(&mut self, section: &Section, faults: &[String]) {
        let kind = match section.row {
            Row::Instance(_) => "Workload",
            Row::Pool(_) => "Node group",
            Row::Rule(_) => "PlacementRule",
        };
        self.text.push('\n');
        self.line(0, &format!("{kind} {}: {}", section.name, section.state));
        faults.iter().for_each(|fault| self.line(1, fault));
        for (note, setting) in &section.notes {
            self.line(1, note);
            self.labelled("set by", setting.iter().map(citation));
        }
        let is_last_change = |account: &Account| {
            let gist =
                |account: &Account| (account.time, account.act, account.counts, account.is_change);
            section.last_change.as_ref().is_some_and(|change| gist(change) == gist(account))
        };
        if let Some(change) =
            section.last_change.as_ref().filter(|_| !section.latest.iter().any(is_last_change))
        {
            self.account("Last change", change, true);
        }
        for account in &section.latest {
            let also = if is_last_change(account) { " and last change" } else { "" };
            self.account(&format!("Latest {}{also}", account.act), account, true);
        }
        match &section.next_change {
            Some(change) => self.account("Next change", change, change.time - self.at < SOON),
            None => self.text.push_str("\n  No controller changes it in the rest of the run.\n"),
        }
    }

    fn account(&mut self, heading: &str, account: &Account, in_full: bool) {
        let (time, at) = (account.time, self.at);
        let distance = match time.cmp(&at) {
            Ordering::Less => format!("{} earlier", spoken((at - time).seconds())),
            Ordering::Equal => "this instant".to_owned(),
            Ordering::Greater => format!("{} later", spoken((time - at).seconds())),
        };
        let (date, today) = (time.as_date(self.plan.start), at.as_date(self.plan.start));
        let day = today.split_inclusive(' ').next().unwrap_or_default();
        let clock = date.strip_prefix(day).unwrap_or(&date);
        self.text.push('\n');
        self.line(1, &format!("{heading}, at {clock} ({time:#}, {distance}): {}", account.what));
        self.labelled("why", [account.why.clone()]);
        if !in_full {
            return;
        }
        let readings =
            account.readings.iter().map(|each| format!("`{}`: {}", each.name, each.text));
        self.labelled("read", readings);
        self.labelled("steps", account.arithmetic.iter().cloned());
        let period = account.outlook.iter().flat_map(|outlook| &outlook.period);
        self.labelled("set by", account.settings.iter().chain(period).map(citation));
        self.labelled("next", account.outlook.iter().map(|outlook| outlook.text.clone()));
    }

    fn labelled(&mut self, label: &str, lines: impl IntoIterator<Item = String>) {
        for (index, line) in lines.into_iter().enumerate() {
            self.line(2, &format!("{:8}{line}", if index == 0 { label } else { "" }));
        }
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.text += &format!("{}{}\n", "  ".repeat(depth), printable(line));
    }
}

fn citation(Setting { name, value, location, is_default }: &Setting) -> String {
    format!("{name}: {value}{}  --> {location}", if *is_default { " (default)" } else { "" })
}
