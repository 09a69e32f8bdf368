//! The report on the head against the base.

use super::{ABSENT, Findings, figures, json, scores, settings};
use crate::batch::{ExpectationOverSeeds, Failure, SEEDS_CHANGE_NOTHING, seeds_text};
use crate::commands::compare::versions::{BudgetCheck, Comparison};
use crate::diagnostic::counted;
use crate::report::{Table, subject};

/// What the command line said of the base and of the head.
pub(crate) struct Labels {
    /// Each side's scenario and manifests.
    pub(crate) files: [String; 2],
    /// The same, with the values that were set on that side alone.
    pub(crate) whole: [String; 2],
    /// All the flags that set values.
    pub(crate) flags: Vec<String>,
}

pub(crate) fn of_versions<'a>(comparison: &'a Comparison, labels: &'a Labels) -> Findings<'a> {
    let Labels { files, whole, flags } = labels;
    let Comparison { base, head, seeds, .. } = comparison;
    let (subjects, _) = subject::most_eventful(&head.record);
    let figure = |subject: subject::Subject<'a>| {
        Some((subject.name, figures::versions(&base.record, &head.record, subject)?))
    };
    let tables = [settings::table, scores::main, scores::budgets, expectations, scores::others]
        .map(|table| table(comparison));
    let failed = head.checks.iter().filter(|check| !check.passed());
    Findings {
        name: &head.record.plan.name,
        setup: format!("Base: {}. Head: {}. Both on {}", files[0], files[1], seeds_text(*seeds)),
        flags,
        verdict: verdict(comparison),
        passed: comparison.passed(),
        tables: tables.into_iter().filter(|table| !table.rows.is_empty()).collect(),
        failures: failed.map(|check| Failure::of(check, *seeds)).collect(),
        notes: notes(comparison),
        warnings: &head.record.warnings,
        figures: subjects.into_iter().filter_map(figure).collect(),
        data: json::of_versions(comparison, whole),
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
    let gaps = (comparison.gaps() > 0).then(|| {
        format!("{} could not be simulated or priced", counted(comparison.gaps() as u64, "change"))
    });
    match (parts.join(" and "), gaps) {
        (nothing, Some(gaps)) if nothing.is_empty() && !passed => format!("Failed: {gaps}"),
        (nothing, gaps) if nothing.is_empty() => {
            let gaps = gaps.map(|gaps| format!(", and {gaps}")).unwrap_or_default();
            format!("Nothing was checked: there is no budget or expectation{gaps}")
        }
        (held, None) if passed => format!("Passed: {held} held"),
        (held, Some(gaps)) if passed => format!("Passed: {held} held, but {gaps}"),
        (failed, None) => format!("Failed: {failed}"),
        (failed, Some(gaps)) => format!("Failed: {failed}, and {gaps}"),
    }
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

fn notes(comparison: &Comparison) -> Vec<String> {
    let Comparison { scores, budgets, seeds, caveats, unpriced, .. } = comparison;
    let mut notes = Vec::new();
    let has_gaps = comparison.gaps() > 0;
    match (scores.iter().all(|score| score.is_same), has_gaps) {
        (true, false) => notes.push("No score changed.".to_owned()),
        (true, true) => {
            notes.push("The scores are equal, but leave out what was not simulated.".into())
        }
        (false, _) => {
            let same = scores.iter().filter(|score| score.is_same).count() as u64;
            notes.extend((same > 0).then(|| format!("{} did not change.", counted(same, "score"))));
        }
    }
    notes.extend(unpriced.iter().map(|score| {
        format!("`{score}` changed, and the cost leaves that out, since it has no `pricePerHour`.")
    }));
    if has_gaps && !comparison.fails_on_gaps {
        notes.push("`--fail-on-unsimulated` makes such a change fail the comparison.".to_owned());
    }
    if let unlisted @ 1.. = scores::unlisted(comparison) as u64 {
        notes.push(format!("`compare.json` has {} that changed.", counted(unlisted, "more score")));
    }
    notes.extend(settings::notes(comparison));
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
