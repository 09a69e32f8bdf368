//! A regular expression over Kubernetes' names, as a kustomization or the `priority` expander has it.

use regex::bytes::{Regex, RegexBuilder};

use crate::base::limits;
use crate::diagnostic::Result;
use crate::document::Field;

/// Compiles `pattern`, which `field` gives. It is `None` if that is no regular expression.
/// As in Go, classes such as `\w` are of ASCII, which also keeps them small.
pub(crate) fn compile(pattern: &str, field: &Field) -> Result<Option<Regex>> {
    match RegexBuilder::new(pattern).unicode(false).size_limit(limits::PATTERN_BYTES).build() {
        Err(regex::Error::CompiledTooBig(_)) => {
            let most = limits::PATTERN_BYTES >> 10;
            let problem = format!("compiled, it passes the limit of {most} KiB");
            Err(field.refuse(problem, "shorten it, or write `+` for a counted repetition"))
        }
        compiled => Ok(compiled.ok()),
    }
}
