//! The table of drills. Faults that end alike share a row.

use super::words;
use crate::base::{Named, Span};
use crate::commands::drill::Assessment;
use crate::commands::drill::impact::Impact;
use crate::commands::drill::loss::Measure;
use crate::commands::drill::suite::Outcome;
use crate::diagnostic::{counted, grouped, spoken};
use crate::plan::FaultTarget;
use crate::report::Table;
use crate::scaffold::Trial;

const NONE: &str = "-";
/// The longest list of uneventful faults that a row spells out.
const LONGEST_LIST: usize = 44;

/// The drills of one row.
pub(super) struct Row<'a> {
    of: &'a Assessment<'a>,
    pub(super) drills: Vec<usize>,
}

/// A column's heading, whether it holds numbers, and its cell in a row.
type Column<'a> = (&'a str, bool, &'a dyn Fn(&Row) -> String);

pub(super) fn table(assessment: &Assessment) -> Table {
    let (rows, cures) = (of(assessment), &assessment.cures);
    let lost = match assessment.own.suite.measure() {
        Measure::Dropped => "Dropped",
        Measure::Pending => "Pending",
        Measure::Overdue => "Overdue",
        Measure::Missing => "Missing",
    };
    let is_compared = assessment.base.is_some();
    let has_fallback = assessment.own.outcomes.iter().any(|it| it.impact.fallback.is_some());
    let columns: [(bool, Column); 9] = [
        (true, ("When", false, &|row| row.trial(0).moment.name().to_owned())),
        (true, ("Fault", false, &|row| row.faults())),
        (is_compared, ("Base", true, &|row| row.share(|it| Some(row.of.base_drill(it)?.1)))),
        (true, (if is_compared { "Head" } else { lost }, true, &|row| row.lost())),
        (assessment.patched.is_some(), ("Patched", true, &|row| row.patched())),
        (!cures.offers.is_empty(), ("Cure", false, &|row| row.offers())),
        (true, (words::things(&assessment.own).1, false, &|row| count(&row.first().impact))),
        (has_fallback, ("Fallback after", true, &|row| row.fallback())),
        (true, ("Recovers in", true, &|row| row.recovery())),
    ];
    let columns =
        Vec::from_iter(columns.into_iter().filter_map(|(is_shown, it)| is_shown.then_some(it)));
    let cells = rows.iter().map(|row| columns.iter().map(|(.., cell)| cell(row)).collect());
    Table::with_columns(
        columns.iter().map(|(heading, numeric, _)| (*heading, *numeric)),
        cells.collect(),
    )
}

/// The rows, by moment and then with the worst first.
pub(super) fn of<'a>(assessment: &'a Assessment) -> Vec<Row<'a>> {
    let all = 0..assessment.own.outcomes.len();
    let singles = all.map(|drill| Row { of: assessment, drills: vec![drill] }).collect();
    let by_target = join(singles, |a, b| target(a.trial(0)) == target(b.trial(0)));
    let mut rows = join(by_target, |a, b| a.modes() == b.modes() || a.is_uneventful());
    rows.sort_by(|a, b| {
        let rank = |row: &Row| (row.trial(0).moment, row.is_uneventful(), !row.is_marked());
        rank(a).cmp(&rank(b)).then(b.worst().total_cmp(&a.worst()))
    });
    rows
}

/// Joins the rows that have the same outcome, where `may_join` allows.
fn join<'a>(rows: Vec<Row<'a>>, may_join: impl Fn(&Row, &Row) -> bool) -> Vec<Row<'a>> {
    let outcome = |row: &Row| {
        let impact = &row.first().impact;
        let happened =
            (row.first().is_harmed(), impact.fallback.is_some(), impact.recovery.is_some());
        let base = row.of.base_drill(row.drills[0]).map(|(_, base)| base.is_harmed());
        (row.trial(0).moment, count(impact), happened, row.is_marked(), row.offers(), base)
    };
    let mut joined: Vec<Row> = Vec::new();
    for row in rows {
        match joined
            .iter_mut()
            .find(|other| outcome(other) == outcome(&row) && may_join(other, &row))
        {
            Some(other) => other.drills.extend(row.drills),
            None => joined.push(row),
        }
    }
    joined
}

/// The kind and name of what fails, since a trigger's type and a controller may share a name.
fn target(trial: &Trial) -> (FaultTarget, &str) {
    (trial.kind.target(), &trial.target)
}

impl Row<'_> {
    pub(super) fn first(&self) -> &Outcome {
        &self.of.own.outcomes[self.drills[0]]
    }

    /// Whether the patch cures it, or the head does worse in it.
    pub(super) fn is_marked(&self) -> bool {
        self.of.cures.cured.contains(&self.drills[0]) || self.of.is_worse_in(self.drills[0])
    }

    pub(super) fn is_uneventful(&self) -> bool {
        let (first, base) = (self.first(), self.of.base_drill(self.drills[0]));
        first.impact.is_harmless()
            && first.impact.fallback.is_none()
            && !first.is_harmed()
            && !self.is_marked()
            && base.is_none_or(|(_, base)| !base.is_harmed())
    }

    pub(super) fn worst(&self) -> f64 {
        self.outcomes().map(|outcome| outcome.loss.share()).fold(0.0, f64::max)
    }

    fn trial(&self, position: usize) -> &Trial {
        &self.of.own.suite.drills[self.drills[position]].trial
    }

    fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.drills.iter().map(|drill| &self.of.own.outcomes[*drill])
    }

    fn trials(&self) -> Vec<&Trial> {
        (0..self.drills.len()).map(|position| self.trial(position)).collect()
    }

    /// The fault modes of its first target.
    fn modes(&self) -> Vec<&'static str> {
        let own = self.trials().into_iter().filter(|trial| target(trial) == target(self.trial(0)));
        modes(&own.collect::<Vec<_>>())
    }

    /// Its faults, such as `prometheus: error, timeout` or `keda, metrics-api: down`.
    fn faults(&self) -> String {
        let trials = self.trials();
        let by_target: Vec<&[&Trial]> = trials.chunk_by(|a, b| target(a) == target(b)).collect();
        let part = |alike: &[&[&Trial]]| {
            let targets: Vec<&str> = alike.iter().map(|own| target(own[0]).1).collect();
            format!("{}: {}", targets.join(", "), modes(alike[0]).join(", "))
        };
        let list =
            Vec::from_iter(by_target.chunk_by(|a, b| modes(a) == modes(b)).map(part)).join("; ");
        let of_moment =
            self.of.own.suite.drills.iter().filter(|it| it.trial.moment == trials[0].moment);
        match self.is_uneventful() && list.len() > LONGEST_LIST {
            true if of_moment.count() == trials.len() => "every fault".to_owned(),
            true => "every other fault".to_owned(),
            false => list,
        }
    }

    /// The worst loss among the outcomes that stand for its drills.
    fn share<'o>(&self, outcome: impl Fn(usize) -> Option<&'o Outcome>) -> String {
        let shares = self.drills.iter().filter_map(|drill| Some(outcome(*drill)?.loss.share()));
        shares.reduce(f64::max).map_or(NONE.to_owned(), words::share)
    }

    fn lost(&self) -> String {
        let mark = if self.of.is_worse_in(self.drills[0]) { "! " } else { "" };
        format!("{mark}{}", words::share(self.worst()))
    }

    fn patched(&self) -> String {
        let mark = if self.is_marked() { "* " } else { "" };
        format!("{mark}{}", self.share(|drill| self.of.patched.as_ref()?.get(drill)))
    }

    fn offers(&self) -> String {
        let offers = self.of.cures.offers.iter().enumerate();
        let own = offers.filter(|(_, offer)| offer.cured.contains(&self.drills[0]));
        Vec::from_iter(own.map(|(index, _)| words::letter(index))).join(" or ")
    }

    fn fallback(&self) -> String {
        let delays = self.outcomes().filter_map(|outcome| outcome.impact.fallback);
        let range = delays.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        range.map_or(NONE.to_owned(), |(soonest, latest)| {
            let [from, to] = [soonest, latest].map(|delay: Span| grouped(delay.seconds()));
            if from == to { spoken(latest.seconds()) } else { format!("{from}–{to} seconds") }
        })
    }

    fn recovery(&self) -> String {
        match self.outcomes().filter_map(|outcome| outcome.impact.recovery).max() {
            _ if self.first().impact.worst.is_none() => NONE.to_owned(),
            Some(recovery) => spoken(recovery.seconds()),
            None => "not in the run".to_owned(),
        }
    }
}

fn modes(trials: &[&Trial]) -> Vec<&'static str> {
    trials.iter().map(|trial| trial.kind.name()).collect()
}

/// What the count did, where it was furthest from the healthy run's.
fn count(impact: &Impact) -> String {
    let text = impact.worst.map_or("as if healthy".to_owned(), |(ours, healthy)| {
        let spelt = |count: u32| grouped(count.into());
        let [from, to, usual] = [impact.before, ours, healthy].map(spelt);
        if ours > healthy {
            format!("rose to {to} instead of {usual}")
        } else if ours < impact.before && impact.before == healthy {
            format!("fell from {from} to {to}")
        } else if ours < impact.before {
            format!("fell to {to} instead of {usual}")
        } else if let Some((ours, healthy)) = impact.stuck {
            format!("stuck at {} instead of {}", spelt(ours), spelt(healthy))
        } else {
            format!("only {to} instead of {usual}")
        }
    });
    let nodes = |(ours, healthy): (u32, u32)| {
        format!("; {} instead of {}", counted(ours, "node"), grouped(healthy.into()))
    };
    text + &impact.extra_nodes.map(nodes).unwrap_or_default()
}
