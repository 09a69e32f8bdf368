//! The one error type: what is wrong, where, and what to do about it.

use std::fmt;

use super::location::Location;
use super::warning::{Warning, WarningKind};
use super::wording::printable;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input, an exceeded limit, or a file that could not be read or written.
///
/// It displays as a few lines: the problem, its file and line, and a fix. A simulated failure is
/// never an error; it is part of the [`Run`](crate::Run).
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    problem: String,
    fix: String,
    location: Option<Location>,
    /// Whether a cluster takes the manifest that this is about, though it can never work.
    is_stored: bool,
}

impl Error {
    pub(crate) fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        let (problem, fix) = (problem.into(), fix.into());
        Self(Box::new(Details { problem, fix, location: None, is_stored: false }))
    }

    pub(crate) fn at(mut self, location: &Location) -> Self {
        self.0.location = Some(location.clone());
        self
    }

    /// Gives the error a location, unless it already has one.
    pub(crate) fn or_at(mut self, location: &Location) -> Self {
        self.0.location.get_or_insert_with(|| location.clone());
        self
    }

    /// Adds a second fix, for a problem with two likely causes.
    pub(crate) fn or_else_try(mut self, fix: &str) -> Self {
        let separator = if self.0.fix.ends_with('?') { " " } else { "; " };
        self.0.fix = format!("{}{separator}{fix}", self.0.fix);
        self
    }

    /// Marks the problem as one that no cluster refuses, so that no finding says that it would.
    pub(crate) fn though_stored(mut self) -> Self {
        self.0.is_stored = true;
        self
    }

    pub(crate) fn problem(&self) -> &str {
        &self.0.problem
    }

    pub(crate) fn fix(&self) -> &str {
        &self.0.fix
    }

    pub(crate) fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// A manifest's refusal as a finding, for a command that goes on to the next object.
    pub(crate) fn into_finding(self, object: &Location) -> Warning {
        let Details { problem, fix, location, is_stored } = *self.0;
        let location = location.as_ref().unwrap_or(object);
        let (kind, verdict) = match is_stored {
            true => (WarningKind::CannotWork, "A cluster takes this, and it can't work"),
            false => (WarningKind::Invalid, "This would be refused"),
        };
        Warning::new(kind, location, format!("{verdict}: {problem}."), fix)
    }

    /// Adds what was being done, for a problem that its location does not explain.
    pub(crate) fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.problem = format!("{context}: {}", self.0.problem);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { problem, fix, location, .. } = &*self.0;
        writeln!(f, "{}", printable(problem))?;
        if let Some(location) = location {
            writeln!(f, "  --> {}", printable(&location.to_string()))?;
            if location.text.is_file() && !location.excerpt().is_empty() {
                writeln!(f, "   | {}", printable(location.excerpt()))?;
            }
        }
        write!(f, "  fix: {}", printable(fix))
    }
}

/// The form is that of `Display`, since `unwrap` and `?` in a user's test show it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
