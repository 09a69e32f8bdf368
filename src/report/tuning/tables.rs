//! Today's settings beside the chosen ones, and the winner's neighbours.

use serde_json::Value as Json;

use crate::input::tuning::as_setting;
use crate::report::table::Table;
use crate::tune::{Check, Finalist, Grade, Study};
use crate::wording::{abridged, counted, rounded, significant};

/// A parameter's name and last key, and as much more of its path as tells it from the others.
pub(super) fn short_name(study: &Study, axis: usize) -> String {
    let parameters = &study.bench.space.parameters;
    let shortened = |path: &str, keys: usize| {
        let (object, field) =
            path.split_once('/').and_then(|(_, rest)| rest.split_once('/')).unwrap_or(("", path));
        let parts: Vec<&str> = field.split('.').collect();
        format!("{object} {}", parts[parts.len().saturating_sub(keys)..].join("."))
            .trim()
            .to_owned()
    };
    let path = &parameters[axis].path;
    let is_unique = |keys: &usize| {
        parameters
            .iter()
            .filter(|other| shortened(&other.path, *keys) == shortened(path, *keys))
            .count()
            == 1
    };
    (1..8).find(is_unique).map_or(path.clone(), |keys| shortened(path, keys))
}

pub(super) fn value_in_words(value: &Json) -> String {
    if value.is_null() { "unset".to_owned() } else { abridged(&as_setting(value)) }
}

pub(super) fn settings_in_words(study: &Study, finalist: &Finalist) -> String {
    let settings = finalist
        .values
        .iter()
        .enumerate()
        .map(|(axis, value)| format!("{} {}", short_name(study, axis), value_in_words(value)));
    settings.collect::<Vec<_>>().join(", ")
}

pub(super) fn objective_name(study: &Study) -> String {
    match &study.bench.objective[..] {
        [(first, _), _, _, _, ..] => {
            format!("{first} and {} more", study.bench.objective.len() - 1)
        }
        few => few.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" + "),
    }
}

pub(super) fn margin_in_words(study: &Study) -> String {
    format!("{}% more load", rounded(100.0 * study.tuning.margin))
}

/// Against today's, such as `-12.5%`.
pub(super) fn change(study: &Study, grade: &Grade) -> Option<String> {
    let today = study.baseline.seen.grade.objective;
    (today != 0.0).then(|| format!("{:+.1}%", 100.0 * (grade.objective - today) / today.abs()))
}

pub(super) fn comparison(study: &Study) -> Table {
    let leader = (if study.best().is_some() { "Best" } else { "Nearest miss" }, &study.leader);
    let columns: Vec<(&str, &Finalist)> = [
        Some(("Today", &study.baseline)),
        study.robust.as_ref().map(|robust| ("Recommended", robust)),
        Some(leader),
    ]
    .into_iter()
    .flatten()
    .collect();
    let mut rows = Vec::new();
    let mut row = |label: String, cell: &dyn Fn(&Finalist) -> Option<String>| {
        let cells: Option<Vec<String>> =
            columns.iter().map(|(_, finalist)| cell(finalist)).collect();
        rows.extend(cells.map(|cells| [vec![label], cells].concat()));
    };
    let verdict = |check: &Check| if check.grade.passes() { "pass" } else { "FAIL" }.to_owned();
    for axis in study.bench.space.axes() {
        row(short_name(study, axis), &|finalist| Some(value_in_words(&finalist.values[axis])));
    }
    row(objective_name(study), &|finalist| Some(significant(finalist.seen.grade.objective)));
    row("against today".to_owned(), &|finalist| {
        finalist.point.map_or(Some(String::new()), |_| change(study, &finalist.seen.grade))
    });
    row(study.bench.price.label.clone(), &|finalist| Some(significant(finalist.seen.grade.price)));
    row("expectations".to_owned(), &|finalist| Some(verdict(&finalist.seen)));
    let with_price =
        |check: &Check| format!("{} ({})", verdict(check), significant(check.grade.price));
    row(format!("with {}", margin_in_words(study)), &|finalist| {
        finalist.with_margin.as_ref().map(with_price)
    });
    row(format!("on {}", counted(study.tuning.unseen_seeds, "unseen seed")), &|finalist| {
        finalist.on_unseen_seeds.as_ref().map(with_price)
    });
    row(
        format!("in the unseen last {}", study.tuning.unseen_stretch.unwrap_or_default()),
        &|finalist| finalist.on_unseen_stretch.as_ref().map(with_price),
    );
    Table::of_columns(std::iter::once("").chain(columns.iter().map(|(heading, _)| *heading)), rows)
}

pub(super) fn neighbours(study: &Study) -> Table {
    let space = &study.bench.space;
    let rows = study.neighbours.iter().map(|&(axis, point, grade)| {
        let setting = format!(
            "{} {}",
            short_name(study, axis),
            value_in_words(&space.parameters[axis].values[space.index(point, axis)])
        );
        match grade {
            Some(grade) => [
                setting,
                significant(grade.objective),
                significant(grade.price),
                if grade.passes() { "pass" } else { "FAIL" }.to_owned(),
            ],
            None => [setting, String::new(), String::new(), "refused".to_owned()],
        }
    });
    Table::of_numbers(
        ["One step away", &objective_name(study), &study.bench.price.label, "Expectations"],
        rows,
    )
}
