//! The harness: a project folder for the binary, functions for the library, and shared fixtures.

pub(crate) mod fixtures;
mod library;
mod project;

use std::fmt::Display;

pub(crate) use library::*;
pub(crate) use project::*;

#[track_caller]
pub(crate) fn assert_contains(text: impl Display, words: &[&str]) {
    let text = text.to_string();
    for part in words {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// The text with the first `old`, which must be there, replaced.
#[track_caller]
pub(crate) fn edited(text: &str, old: &str, new: &str) -> String {
    assert_contains(text, &[old]);
    text.replacen(old, new, 1)
}

/// The first block of code in this language on a page of the docs.
#[track_caller]
pub(crate) fn first_block(page: &str, language: &str) -> String {
    let page = std::fs::read_to_string(page).unwrap();
    let (_, rest) = page.split_once(&format!("```{language}")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}
