//! Enums whose variants users write by name. `strum` derives the names.

use strum::VariantArray;

pub(crate) trait Named: Copy + Into<&'static str> {
    /// The name as a scenario, a manifest or a report spells it.
    fn name(self) -> &'static str {
        self.into()
    }

    /// Every variant with its name, in the order of the enum.
    fn named() -> Vec<(&'static str, Self)>
    where
        Self: VariantArray,
    {
        Self::VARIANTS.iter().map(|each| (each.name(), *each)).collect()
    }
}

impl<T: Copy + Into<&'static str>> Named for T {}
