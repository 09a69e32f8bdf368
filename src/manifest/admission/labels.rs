//! What the API server asks of any object's labels and annotations (`objectmeta.go`).

use super::Review;
use super::shape::SHAPES;
use crate::diagnostic::{Result, abridged};
use crate::document::Field;
use crate::document::yaml::Node;
use crate::manifest::placeholder;
use crate::manifest::selector::{is_key, is_value};

const MOST_ANNOTATION_BYTES: usize = 256 * 1024;
const NAME_RULE: &str =
    "at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end";

pub(super) fn review(review: &mut Review) {
    review.each_fits("metadata", &SHAPES.metadata);
    for (key, label) in entries(review, "metadata.labels") {
        review.note(check_key(&label, key, key));
        review.note(check_value(&label));
    }
    let annotations = entries(review, "metadata.annotations");
    for (key, annotation) in &annotations {
        // Only an annotation's prefix may have capitals.
        review.note(check_key(annotation, key, &key.to_ascii_lowercase()));
    }
    let size = |(key, it): &(&str, Field)| key.len() + it.scalar().map_or(0, |it| it.0.len());
    if annotations.iter().map(size).sum::<usize>() > MOST_ANNOTATION_BYTES {
        review.each("metadata.annotations", |all| {
            Err(all.refuse("together they may hold at most 256 KiB", "shorten or remove some"))
        });
    }
}

/// The entries of the map at `path`. A value that is no map has already been refused for its shape.
fn entries<'a>(review: &mut Review<'a, '_>, path: &str) -> Vec<(&'a str, Field<'a>)> {
    review.fields_at(path).iter().flat_map(|map| map.entries().unwrap_or_default()).collect()
}

fn check_key(entry: &Field, written: &str, key: &str) -> Result<()> {
    if is_key(key) || placeholder::is_in(&Field::root(&Node::from(written))) {
        return Ok(());
    }
    let problem = format_args!("the API server refuses the key `{}`", abridged(written));
    Err(entry.refuse(problem, format!("use {NAME_RULE}, after an optional `example.com/`")))
}

fn check_value(label: &Field) -> Result<()> {
    match label.api_string() {
        Ok(text) if !is_value(text) && !placeholder::is_in(label) => {
            let fix = format!("use {NAME_RULE}; or make it an annotation");
            Err(label.refuse("no label can have such a value", fix))
        }
        _ => Ok(()),
    }
}
