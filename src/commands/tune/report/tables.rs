//! A tuning's tables: today's settings beside the chosen ones, and the leader's neighbours.

use super::checks::circumstance;
use super::words::{
    change, drops, finalists, has_expectations, objective_name, short_name, tradeoff_heading,
    tradeoff_in_words, value_in_words,
};
use crate::commands::tune::checks::{Stress, Verdict};
use crate::commands::tune::evaluate::Evaluation;
use crate::commands::tune::study::{Finalist, Study};
use crate::diagnostic::{counted, grouped, percent, significant, spoken};
use crate::plan::Group;
use crate::report::Table;

/// Picks the checks that share a row.
type Filter = fn(&Stress) -> bool;

pub(super) fn comparison(study: &Study) -> Table {
    let (columns, mut rows) = (finalists(study), Vec::new());
    // A row is left out unless it applies to every column.
    let mut row = |label: &str, cell: &dyn Fn(&Finalist) -> Option<String>| {
        let cells: Option<Vec<String>> =
            columns.iter().map(|(_, finalist)| cell(finalist)).collect();
        rows.extend(cells.map(|cells| [vec![label.to_owned()], cells].concat()));
    };
    for axis in study.evaluator.space.axes() {
        row(&short_name(study, axis), &|it| Some(value_in_words(&it.values[axis])));
    }
    row(&objective_name(study), &|it| Some(grouped(it.seen().evaluation.objective)));
    row("change", &|it| {
        it.setting.map_or(Some(String::new()), |_| change(study, it).map(in_words))
    });
    row("dropped", &|it| {
        study.plan.has_queues().then(|| drops(it.seen()).unwrap_or("none".into()))
    });
    let evicts = study.plan.has_queues() && study.plan.groups.values().any(Group::is_drained);
    row("evictions", &|it| evicts.then(|| grouped(it.seen().evictions)));
    row(&study.evaluator.tradeoff.name, &|it| Some(tradeoff_in_words(study, it.seen())));
    row("expectations", &|it| {
        has_expectations(study).then(|| pass_or_fail(it.seen().evaluation.passes()))
    });
    let last = spoken(study.tuning.unseen_stretch.unwrap_or_default().seconds());
    let checks: [(String, Filter); 8] = [
        (circumstance(study, &Stress::MoreLoad), |it| matches!(it, Stress::MoreLoad)),
        (circumstance(study, &Stress::SlowerPods), |it| matches!(it, Stress::SlowerPods)),
        ("with a one-minute fault".to_owned(), |it| matches!(it, Stress::Blip(_))),
        ("on more seeds".to_owned(), |it| matches!(it, Stress::MoreSeeds(_))),
        ("in the trials".to_owned(), |it| matches!(it, Stress::Trials { .. })),
        (format!("on {}", counted(study.tuning.unseen_seeds, "unseen seed")), |it| {
            matches!(it, Stress::UnseenSeeds)
        }),
        (format!("in the unseen last {last}"), |it| matches!(it, Stress::UnseenStretch)),
        ("over the whole run".to_owned(), |it| matches!(it, Stress::WholeRun)),
    ];
    for (label, is_wanted) in checks {
        row(label.trim_start(), &|finalist| verdict(finalist, is_wanted));
    }
    Table::of_number_columns(
        std::iter::once("").chain(columns.iter().map(|(heading, _)| *heading)),
        rows,
    )
}

pub(super) fn neighbours(study: &Study) -> Table {
    let space = &study.evaluator.space;
    let rows = study.neighbours.iter().map(|&(axis, point, evaluation)| {
        let value = &space.parameters[axis].values[space.index(point, axis)];
        let setting = format!("{} {}", short_name(study, axis), value_in_words(value));
        match evaluation {
            Some(Evaluation { objective, tradeoff, miss }) => {
                [setting, significant(objective), grouped(tradeoff), pass_or_fail(miss.is_none())]
            }
            None => [setting, String::new(), String::new(), "refused".to_owned()],
        }
    });
    let (objective, tradeoff) = (objective_name(study), tradeoff_heading(study));
    Table::of_numbers(["One step away", &objective, &tradeoff, "Expectations"], rows)
}

fn in_words(change: f64) -> String {
    match change {
        0.0 => "none".to_owned(),
        ..0.0 => format!("{} less", percent(-change)),
        _ => format!("{} more", percent(change)),
    }
}

/// The worst verdict of some checks, or `None` if the scenario has none of them.
fn verdict(finalist: &Finalist, is_wanted: Filter) -> Option<String> {
    let outcomes = finalist.outcomes.iter().filter(|outcome| is_wanted(&outcome.stress));
    let ranked = outcomes.map(|outcome| match outcome.verdict {
        Verdict::Passes => (0, "pass"),
        Verdict::NoWorse if finalist.setting.is_some() => (1, "no worse"),
        Verdict::Harms { .. } => (2, "WORSE"),
        Verdict::NoWorse | Verdict::Fails { .. } | Verdict::BreaksInATrial => (3, "FAIL"),
    });
    ranked.max().map(|(_, word)| word.to_owned())
}

fn pass_or_fail(passes: bool) -> String {
    if passes { "pass" } else { "FAIL" }.to_owned()
}
