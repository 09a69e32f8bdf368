//! A run beside the counts that a real cluster had, for `compare --recorded` and `import`.

mod overlay;
mod recorded;

pub(crate) use overlay::{Overlay, Sample, Tolerance, default_series};
pub(crate) use recorded::{Alignment, Recorded, quantity_of};
