//! Taints that keep pods off a group's nodes, and the tolerations that let them on.

use crate::diagnostic::Result;
use crate::document::Field;

#[derive(Clone, Debug)]
pub(crate) struct Taint {
    pub(super) key: String,
    value: String,
    effect: &'static str,
}

#[derive(Clone, Debug)]
pub(super) struct Toleration {
    /// The key, the value and the effect that it asks for. `None` stands for any.
    key: Option<String>,
    value: Option<String>,
    effect: Option<String>,
}

impl Taint {
    /// Reads a list of taints, and leaves out those that are only a preference.
    pub(crate) fn read_all(list: &Field) -> Result<Vec<Self>> {
        let effects =
            ["NoSchedule", "NoExecute", "PreferNoSchedule"].map(|effect| (effect, effect));
        let mut taints = list.each(|taint| {
            Ok(Self {
                key: taint.get("key")?.text()?.to_owned(),
                value: taint.optional("value", Field::text)?.unwrap_or_default().to_owned(),
                effect: taint.get("effect")?.choice(&effects)?,
            })
        })?;
        taints.retain(|taint| taint.effect != "PreferNoSchedule");
        Ok(taints)
    }
}

impl Toleration {
    pub(super) fn read(field: &Field) -> Result<Self> {
        let text =
            |key| field.optional(key, Field::text).map(|it| it.unwrap_or_default().to_owned());
        let unless_empty = |text: String| Some(text).filter(|text| !text.is_empty());
        let value = (text("operator")? != "Exists").then_some(text("value")?);
        Ok(Self { key: unless_empty(text("key")?), value, effect: unless_empty(text("effect")?) })
    }

    pub(super) fn tolerates(&self, taint: &Taint) -> bool {
        let pairs =
            [(&self.key, &*taint.key), (&self.value, &taint.value), (&self.effect, taint.effect)];
        pairs.iter().all(|(asked, given)| asked.as_ref().is_none_or(|asked| asked == given))
    }
}
