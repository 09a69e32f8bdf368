//! A tuning's tables: today's settings beside the chosen ones, and the leader's neighbours.

use super::words::{change, margin_in_words, objective_name, short_name, value_in_words};
use crate::commands::tune::evaluate::Evaluation;
use crate::commands::tune::study::{Finalist, RobustnessCheck, Study};
use crate::diagnostic::{counted, significant};
use crate::report::Table;

pub(super) fn comparison(study: &Study) -> Table {
    let leader = (if study.best().is_some() { "Best" } else { "Nearest miss" }, &study.leader);
    let mut columns = vec![("Today", &study.baseline)];
    columns.extend(study.robust.as_ref().map(|robust| ("Recommended", robust)));
    columns.push(leader);
    let mut rows = Vec::new();
    let mut row = |label: String, cell: &dyn Fn(&Finalist) -> Option<String>| {
        let cells: Option<Vec<String>> =
            columns.iter().map(|(_, finalist)| cell(finalist)).collect();
        rows.extend(cells.map(|cells| [vec![label], cells].concat()));
    };
    for axis in study.evaluator.space.axes() {
        row(short_name(study, axis), &|finalist| Some(value_in_words(&finalist.values[axis])));
    }
    row(objective_name(study), &|finalist| Some(significant(finalist.seen.evaluation.objective)));
    row("against today".to_owned(), &|finalist| {
        finalist.point.map_or(Some(String::new()), |_| change(study, &finalist.seen.evaluation))
    });
    row(study.evaluator.tradeoff.label.clone(), &|finalist| {
        Some(significant(finalist.seen.evaluation.tradeoff))
    });
    row("expectations".to_owned(), &|finalist| Some(verdict(&finalist.seen.evaluation)));
    let with_tradeoff = |check: &RobustnessCheck| {
        format!("{} ({})", verdict(&check.evaluation), significant(check.evaluation.tradeoff))
    };
    row(format!("with {}", margin_in_words(study)), &|finalist| {
        finalist.with_margin.as_ref().map(with_tradeoff)
    });
    row(format!("on {}", counted(study.tuning.unseen_seeds, "unseen seed")), &|finalist| {
        finalist.on_unseen_seeds.as_ref().map(with_tradeoff)
    });
    row(
        format!("in the unseen last {}", study.tuning.unseen_stretch.unwrap_or_default()),
        &|finalist| finalist.on_unseen_stretch.as_ref().map(with_tradeoff),
    );
    Table::of_columns(std::iter::once("").chain(columns.iter().map(|(heading, _)| *heading)), rows)
}

pub(super) fn neighbours(study: &Study) -> Table {
    let space = &study.evaluator.space;
    let rows = study.neighbours.iter().map(|&(axis, point, evaluation)| {
        let value = &space.parameters[axis].values[space.index(point, axis)];
        let setting = format!("{} {}", short_name(study, axis), value_in_words(value));
        match evaluation {
            Some(ref evaluation @ Evaluation { objective, tradeoff, .. }) => {
                [setting, significant(objective), significant(tradeoff), verdict(evaluation)]
            }
            None => [setting, String::new(), String::new(), "refused".to_owned()],
        }
    });
    let (objective, tradeoff) = (objective_name(study), &study.evaluator.tradeoff.label);
    Table::of_numbers(["One step away", &objective, tradeoff, "Expectations"], rows)
}

fn verdict(evaluation: &Evaluation) -> String {
    if evaluation.passes() { "pass" } else { "FAIL" }.to_owned()
}
