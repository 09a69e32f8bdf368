//! The tables of scores and budgets. The change comes straight after the name, where even a phone
//! has room for it.

use super::ABSENT;
use super::units::{Unit, parts};
use crate::commands::compare::versions::{BudgetCheck, Comparison, Difference, Spread};
use crate::report::Table;

/// The measures that say what users suffer and what is paid, in the order to show them.
const MAIN: [&str; 10] = [
    "dropped",
    "droppedShare",
    "killed",
    "retried",
    "latencyP99",
    "waitP99",
    "waitMax",
    "podHours",
    "nodeHours",
    "cost",
];
/// The most scores in a table, so that it fits a pull request's comment. `compare.json` has all.
const ROWS: usize = 40;

/// The main scores of whatever has a score that changed, and the cost.
pub(super) fn main(comparison: &Comparison) -> Table {
    table("Score", &main_scores(comparison), comparison)
}

/// The remaining scores that changed.
pub(super) fn others(comparison: &Comparison) -> Table {
    let changed = comparison.scores.iter().filter(|score| !score.is_same);
    table("Other score", &changed.filter(|it| rank(it).is_none()).collect::<Vec<_>>(), comparison)
}

/// The number of scores that changed and that neither table has room for.
pub(super) fn unlisted(comparison: &Comparison) -> usize {
    let others = comparison.scores.iter().filter(|it| !it.is_same && rank(it).is_none());
    let main = main_scores(comparison).into_iter().skip(ROWS).filter(|it| !it.is_same);
    others.skip(ROWS).count() + main.count()
}

pub(super) fn budgets(comparison: &Comparison) -> Table {
    let row = |check: &BudgetCheck| {
        let BudgetCheck { budget, base, head } = check;
        let unit = Unit::of(&budget.score, &comparison.head.record.plan);
        [
            format!("{} {}", budget.score, budget.allowance),
            if check.passed() { "ok" } else { "FAIL" }.to_owned(),
            unit.change(*base, head - base),
            unit.amount(*base),
            unit.amount(*head),
            unit.amount(budget.limit(*base)),
        ]
    };
    let headings = ["Budget", "Result", "Change", "Base", "Head", "Limit"];
    Table::of_numbers(headings, comparison.budgets.iter().map(row))
}

fn main_scores(comparison: &Comparison) -> Vec<&Difference> {
    let changed = comparison.scores.iter().filter(|score| !score.is_same);
    let owners: Vec<&str> = changed.map(|score| parts(&score.name).0).collect();
    let is_shown = |score: &&Difference| match parts(&score.name) {
        _ if rank(score).is_none() => false,
        ("", _) => !owners.is_empty(),
        // One line says that nothing was dropped or kept waiting.
        (_, "droppedShare" | "killed" | "retried" | "waitMax") => !score.is_same,
        (owner, _) => owners.contains(&owner),
    };
    let mut main: Vec<&Difference> = comparison.scores.iter().filter(is_shown).collect();
    main.sort_by_key(|score| (score.name != "cost", parts(&score.name).0, rank(score)));
    main
}

fn rank(score: &Difference) -> Option<usize> {
    MAIN.iter().position(|measure| *measure == parts(&score.name).1)
}

fn table(heading: &str, scores: &[&Difference], comparison: &Comparison) -> Table {
    let row = |Difference { name, base, head, change: moved, .. }: &&Difference| {
        let unit = Unit::of(name, &comparison.head.record.plan);
        let mean =
            |side: &Option<Spread>| side.map_or(ABSENT.to_owned(), |it| unit.amount(it.mean));
        let worst = moved.filter(|moved| moved.worst != 0.0);
        [
            name.clone(),
            base.zip(*moved).map_or(String::new(), |(base, by)| unit.change(base.mean, by.mean)),
            mean(base),
            mean(head),
            worst.map_or(String::new(), |it| {
                format!("{} on seed {}", unit.signed(it.worst), it.worst_seed)
            }),
        ]
    };
    let rows = scores.iter().take(ROWS).map(row);
    if comparison.seeds.count > 1 {
        let heading = format!("{heading} (mean)");
        return Table::of_numbers([&heading, "Change", "Base", "Head", "Worst change"], rows);
    }
    let rows = rows.map(|[name, change, base, head, _]| [name, change, base, head]);
    Table::of_numbers([heading, "Change", "Base", "Head"], rows)
}
