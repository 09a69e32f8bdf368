//! The fields in which two versions of a document differ.

use std::collections::BTreeSet;

use crate::base::Milli;
use crate::diagnostic::Location;
use crate::document::Field;
use crate::document::yaml::Node;

pub(super) const METRIC_BODIES: [&str; 3] = ["external", "object", "pods"];
/// The lists whose items are told apart by what they are, and not by their places.
const UNORDERED: [&str; 4] = ["triggers", "metrics", "containers", "initContainers"];
/// The endings of the keys whose maps, when they come or go, count as one difference.
const WHOLES: [&str; 6] =
    ["Probe", "fallback", "lifecycle", "trategy", "authenticationRef", "securityContext"];

/// One field that differs. A side that lacks it has `None`.
pub(super) struct Difference<'a> {
    /// The keys that lead to it, without the indices of lists.
    pub(super) keys: Vec<&'a str>,
    pub(super) path: String,
    pub(super) location: &'a Location,
    pub(super) before: Option<&'a Node>,
    pub(super) after: Option<&'a Node>,
    /// The `type` of the trigger or the metric that it is, or that it lies in.
    pub(super) metric_type: Option<&'a str>,
}

/// The innermost fields that differ. What can't be read is passed over, since compiling checks it.
pub(super) fn between<'a>(old: &Field<'a>, new: &Field<'a>) -> Vec<Difference<'a>> {
    below(&[], None, old, new)
}

fn below<'a>(
    keys: &[&'a str],
    metric_type: Option<&'a str>,
    old: &Field<'a>,
    new: &Field<'a>,
) -> Vec<Difference<'a>> {
    if old.means_the_same_as(new) || are_alike(keys, old, new) {
        return Vec::new();
    }
    let last = keys.last().copied().unwrap_or_default();
    let is_whole = old.is_present() != new.is_present()
        && last != "scalingStrategy"
        && WHOLES.iter().any(|ending| last.ends_with(ending));
    if let (false, Ok(before), Ok(now)) = (is_whole, old.entries(), new.entries()) {
        let mut seen = BTreeSet::new();
        let names = now.into_iter().chain(before).map(|(key, _)| key);
        let inside = |key: &'a str| {
            let (old, new) = (old.get(key).ok()?, new.get(key).ok()?);
            Some(below(&[keys, &[key]].concat(), metric_type, &old, &new))
        };
        return names.filter(|key| seen.insert(*key)).filter_map(inside).flatten().collect();
    }
    match (old.items(), new.items()) {
        (Ok(before), Ok(now)) if UNORDERED.contains(&last) => {
            unordered(keys, new.location(), &before, &now)
        }
        (Ok(before), Ok(now)) if before.len() == now.len() && now.iter().all(Field::is_map) => {
            let pairs = before.iter().zip(&now);
            pairs.flat_map(|(old, new)| below(keys, metric_type, old, new)).collect()
        }
        _ => vec![Difference::at(keys, metric_type, new, old.node(), new.node())],
    }
}

fn unordered<'a>(
    keys: &[&'a str],
    list: &'a Location,
    old: &[Field<'a>],
    new: &[Field<'a>],
) -> Vec<Difference<'a>> {
    let (origins, mut found) = (origins(old, new), Vec::new());
    for (item, origin) in new.iter().zip(&origins) {
        let kind = item.text_at("type");
        match origin.map(|at| &old[at]) {
            None => found.push(Difference::at(keys, kind, item, None, item.node())),
            Some(earlier) if earlier.text_at("type") == kind => {
                found.extend(below(keys, kind, earlier, item));
            }
            // The settings of two types have nothing in common.
            Some(earlier) => {
                let (Ok(before), Ok(now)) = (earlier.get("type"), item.get("type")) else {
                    continue;
                };
                found.extend(below(&[keys, &["type"]].concat(), kind, &before, &now));
            }
        }
    }
    let gone = old.iter().enumerate().filter(|(at, _)| !origins.contains(&Some(*at)));
    found.extend(gone.map(|(_, item)| Difference {
        location: list,
        ..Difference::at(keys, item.text_at("type"), item, item.node(), None)
    }));
    found
}

/// For each new item, the index of the old one that it continues.
pub(super) fn origins(old: &[Field], new: &[Field]) -> Vec<Option<usize>> {
    let likenesses: [fn(&Field, &Field) -> bool; 4] = [
        |old, new| name_of(new).is_some() && name_of(old) == name_of(new),
        |old, new| old.means_the_same_as(new),
        |old, new| old.text_at("type") == new.text_at("type"),
        |_, _| true,
    ];
    let mut origins = vec![None; new.len()];
    for is_like in likenesses {
        for (index, item) in new.iter().enumerate() {
            let mut free = (0..old.len()).filter(|at| !origins.contains(&Some(*at)));
            origins[index] = origins[index].or_else(|| free.find(|at| is_like(&old[*at], item)));
        }
    }
    origins
}

impl<'a> Difference<'a> {
    /// The text before and after, if both are scalars.
    pub(super) fn texts(&self) -> Option<[&'a str; 2]> {
        let text = |node: Option<&'a Node>| Some(Field::root(node?).scalar()?.0);
        Some([text(self.before)?, text(self.after)?])
    }

    fn at(
        keys: &[&'a str],
        metric_type: Option<&'a str>,
        field: &Field<'a>,
        before: Option<&'a Node>,
        after: Option<&'a Node>,
    ) -> Self {
        let (path, location) = (field.path().to_owned(), field.location());
        Self { keys: keys.to_vec(), path, location, before, after, metric_type }
    }
}

/// Whether only the spelling differs: the wrapping of lines, a quantity's unit, or a way to be empty.
fn are_alike(keys: &[&str], old: &Field, new: &Field) -> bool {
    let Some(((before, _), (now, _))) = old.scalar().zip(new.scalar()) else {
        return is_blank(old) && is_blank(new);
    };
    let is_same_amount = || Milli::parse(before).is_some_and(|it| Milli::parse(now) == Some(it));
    before.split_whitespace().eq(now.split_whitespace())
        || keys.contains(&"resources") && is_same_amount()
}

/// Whether a field is absent, or is `{}`, `[]` or `""`, which charts write for what is not set.
fn is_blank(field: &Field) -> bool {
    field.scalar().is_some_and(|(text, _)| text.is_empty())
        || field.entries().is_ok_and(|entries| entries.is_empty())
        || field.items().is_ok_and(|items| items.is_empty())
}

fn name_of<'a>(item: &Field<'a>) -> Option<&'a str> {
    let of_metric = |body: &&str| {
        let body = item.get(body).ok()?;
        body.get("metric").ok()?.text_at("name").or_else(|| body.text_at("metricName"))
    };
    item.text_at("name").or_else(|| METRIC_BODIES.iter().find_map(of_metric))
}
