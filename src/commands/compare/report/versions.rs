//! The report on the head against the base.

use super::{Findings, figures, json};
use crate::batch::{ExpectationOverSeeds, Failure, SEEDS_CHANGE_NOTHING, seeds_text};
use crate::commands::compare::budget::ScoreTraits;
use crate::commands::compare::versions::{BudgetCheck, Comparison, Difference, Spread};
use crate::diagnostic::{counted, significant};
use crate::report::{Table, subject};

/// The most scores in the table, so that it fits a pull request's comment. `compare.json` has all.
const SCORES: usize = 60;
const ABSENT: &str = "absent";

/// Builds the report. `labels` describe the inputs of the base and of the head.
pub(crate) fn of_versions<'a>(comparison: &'a Comparison, labels: &'a [String; 2]) -> Findings<'a> {
    let Comparison { base, head, seeds, .. } = comparison;
    let (subjects, _) = subject::most_eventful(&head.record);
    let figure = |subject: subject::Subject<'a>| {
        Some((subject.name, figures::versions(&base.record, &head.record, subject)?))
    };
    let tables = [budgets(comparison), expectations(comparison), scores(comparison)];
    let failed = head.checks.iter().filter(|check| !check.passed());
    Findings {
        name: &head.record.plan.name,
        setup: format!("Base: {}. Head: {}. Both on {}", labels[0], labels[1], seeds_text(*seeds)),
        verdict: verdict(comparison),
        passed: comparison.passed(),
        tables: tables.into_iter().filter(|table| !table.rows.is_empty()).collect(),
        failures: failed.map(|check| Failure::of(check, *seeds)).collect(),
        notes: notes(comparison),
        warnings: &head.record.warnings,
        figures: subjects.into_iter().filter_map(figure).collect(),
        data: json::of_versions(comparison, labels),
    }
}

fn verdict(comparison: &Comparison) -> String {
    let Comparison { head, budgets, .. } = comparison;
    let exceeded = budgets.iter().filter(|check| !check.passed()).count();
    let broken = head.checks.iter().filter(|check| !check.passed()).count();
    let tallies = [("budget", budgets.len(), exceeded), ("expectation", head.checks.len(), broken)];
    let passed = comparison.passed();
    let parts: Vec<String> = tallies
        .into_iter()
        .filter(|(_, all, failed)| if passed { *all > 0 } else { *failed > 0 })
        .map(|(noun, all, failed)| match counted(all as u64, noun) {
            all if passed => all,
            all => format!("{failed} of {all}"),
        })
        .collect();
    match parts.join(" and ") {
        nothing if nothing.is_empty() => {
            "Nothing was checked: there is no budget or expectation".to_owned()
        }
        held if passed => format!("Passed: {held} held"),
        failed => format!("Failed: {failed}"),
    }
}

fn budgets(comparison: &Comparison) -> Table {
    let row = |check: &BudgetCheck| {
        let BudgetCheck { budget, base, head } = check;
        [
            format!("{} {}", budget.score, budget.allowance),
            if check.passed() { "ok" } else { "FAIL" }.to_owned(),
            amount(&budget.score, *base),
            amount(&budget.score, *head),
            change(&budget.score, *base, head - base),
            amount(&budget.score, budget.limit(*base)),
        ]
    };
    let headings = ["Budget", "Result", "Base", "Head", "Change", "Limit"];
    Table::of_numbers(headings, comparison.budgets.iter().map(row))
}

fn expectations(comparison: &Comparison) -> Table {
    let outcome = |check: Option<&ExpectationOverSeeds>| match (check, comparison.seeds.count) {
        (None, _) => ABSENT.to_owned(),
        (Some(check), _) if check.passed() => "ok".to_owned(),
        (Some(_), 1) => "FAIL".to_owned(),
        (Some(check), all) => format!("FAIL on {} of {all}", check.failures),
    };
    let row = |[base, head]: [Option<&ExpectationOverSeeds>; 2]| {
        let name = head.or(base).map_or("", |check| check.expectation.name());
        [name.to_owned(), outcome(base), outcome(head)]
    };
    Table::of_numbers(["Expectation", "Base", "Head"], comparison.checks().into_iter().map(row))
}

fn scores(comparison: &Comparison) -> Table {
    let row = |Difference { name, base, head, change: moved, .. }: &Difference| {
        let mean =
            |side: &Option<Spread>| side.map_or(ABSENT.to_owned(), |side| amount(name, side.mean));
        [
            name.clone(),
            mean(base),
            mean(head),
            base.zip(*moved)
                .map_or(String::new(), |(base, moved)| change(name, base.mean, moved.mean)),
            moved.map_or(String::new(), |moved| {
                format!("{} on seed {}", signed(name, moved.worst), moved.worst_seed)
            }),
        ]
    };
    let rows = comparison.scores.iter().filter(|score| !score.is_same).take(SCORES).map(row);
    if comparison.seeds.count > 1 {
        return Table::of_numbers(["Score (mean)", "Base", "Head", "Change", "Worst change"], rows);
    }
    let rows = rows.map(|[name, base, head, change, _]| [name, base, head, change]);
    Table::of_numbers(["Score", "Base", "Head", "Change"], rows)
}

fn notes(Comparison { scores, budgets, seeds, caveats, .. }: &Comparison) -> Vec<String> {
    let same = scores.iter().filter(|score| score.is_same).count();
    let mut notes = Vec::new();
    match scores.len() - same {
        0 => notes.push("No score changed.".to_owned()),
        changed if changed > SCORES => {
            notes.push(format!("`compare.json` has {} more that changed.", changed - SCORES))
        }
        _ if same > 0 => {
            notes.push(format!("{} did not change.", counted(same as u64, "other score")))
        }
        _ => {}
    }
    let from_zero = budgets
        .iter()
        .filter(|check| check.budget.is_relative() && check.base == 0.0 && !check.passed());
    notes.extend(from_zero.map(|BudgetCheck { budget, .. }| {
        format!("`{}` is 0 in the base, so a share of it allows nothing. To allow some, give an amount.", budget.score)
    }));
    notes.extend(seeds.change_nothing.then(|| SEEDS_CHANGE_NOTHING.to_owned()));
    notes.extend(caveats.iter().cloned());
    notes
}

fn amount(score: &str, value: f64) -> String {
    significant(value) + if ScoreTraits::of(score).is_seconds { "s" } else { "" }
}

fn signed(score: &str, value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, amount(score, value))
}

fn change(score: &str, base: f64, by: f64) -> String {
    // A percentage of a base near zero is only noise.
    match by == 0.0 || by.abs() >= 10.0 * base {
        true => signed(score, by),
        false => format!("{} ({:+.1}%)", signed(score, by), 100.0 * by / base),
    }
}
