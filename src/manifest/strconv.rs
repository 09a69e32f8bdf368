//! Numbers and booleans that are written as strings, read as Go's `strconv` reads them.

use crate::diagnostic::Result;
use crate::document::Field;

pub(super) fn float(field: &Field) -> Result<f64> {
    field.api_string()?;
    let finite = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
    let fix = "write it like \"10\" or \"0.5\"; KEDA takes no suffix here";
    field.parsed("a plain number", fix, finite)
}

pub(super) fn boolean(field: &Field) -> Result<bool> {
    field.parsed("a boolean", "write \"true\" or \"false\"", parse_boolean)
}

/// Reads a boolean as Go's `strconv.ParseBool` does.
pub(crate) fn parse_boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
