//! What dryscale says about a user's input: errors, warnings, their locations and their wording.

mod error;
mod location;
pub(crate) mod setting;
pub(crate) mod warning;
pub(crate) mod wording;

pub use error::Error;
pub(crate) use error::Result;
pub(crate) use location::{Location, Text};
pub use warning::Warning;
pub(crate) use warning::fix::{Fix, NewValue};
pub(crate) use warning::{WarningKind, fixes};
