//! A trigger's `metadata`: strings, read as KEDA's scalers read them.

use crate::control::keda::Version;
use crate::diagnostic::Result;
use crate::document::Field;
use crate::manifest::strconv::float;
use crate::manifest::trigger_table::Dated;
use crate::manifest::versions::require_version;

pub(super) struct Metadata<'a> {
    pub(super) field: Field<'a>,
    /// The trigger's type.
    pub(super) kind: &'a str,
    pub(super) version: Version,
}

impl<'a> Metadata<'a> {
    pub(super) fn new(field: Field<'a>, kind: &'a str, version: Version) -> Result<Self> {
        if !field.is_present() {
            let fix = "add the trigger's settings under `metadata`";
            return Err(field.refuse("the API server requires it", fix));
        }
        for value in field.entries_from_files()?.filter(Field::is_present) {
            value.api_string()?;
        }
        Ok(Self { field, kind, version })
    }

    /// The first of `keys` (`a|b@2.15`) that has a value. A blank one counts as absent.
    pub(super) fn find(&self, keys: &'static str) -> Result<Option<Field<'a>>> {
        for Dated { word, since } in keys.split('|').map(Dated::parse) {
            let field = self.field.get(word)?;
            if field.is_present() && !self.is_unset(word, field.api_string()?.trim()) {
                require_version(&field, since, self.version)?;
                return Ok(Some(field));
            }
        }
        Ok(None)
    }

    /// Whether the scaler can't tell this value from none. From 2.16, some take 0 for that.
    fn is_unset(&self, key: &str, text: &str) -> bool {
        let takes_zero = match (self.kind, key) {
            ("rabbitmq", "value") => self.field.text_at("mode").is_none(),
            ("rabbitmq", "queueLength") | (_, "lagCount") => true,
            _ => false,
        };
        text.is_empty() || takes_zero && self.version >= Version(16) && text.parse() == Ok(0.0)
    }

    pub(super) fn require(&self, keys: &'static str) -> Result<Field<'a>> {
        let first = self.field.get(keys.split(['|', '@']).next().unwrap_or(keys))?;
        let problem = format!("KEDA can't build the `{}` scaler without it", self.kind);
        self.find(keys)?.ok_or_else(|| {
            first.refuse(problem, "add it to the trigger's `metadata`, as a quoted string")
        })
    }

    /// Whether a row's `when` holds.
    pub(super) fn satisfies(&self, condition: &'static str) -> Result<bool> {
        let equals = |key, value: &str| {
            let scalar = self.find(key)?.and_then(|field| field.scalar());
            Ok(scalar.is_some_and(|(text, _)| text.trim() == value))
        };
        match (condition.split_once("!="), condition.split_once('=')) {
            (Some((key, value)), _) => equals(key, value).map(|equal| !equal),
            (None, Some((key, value))) => equals(key, value),
            (None, None) => Ok(self.find(condition.trim_start_matches('!'))?.is_none()),
        }
    }

    /// A value in a row's `target_number` form.
    pub(super) fn number(&self, field: &Field, form: Dated) -> Result<f64> {
        if form.word == "float" && self.version >= form.since {
            return float(field);
        }
        let what =
            format!("a whole number for the `{}` scaler of KEDA {}", self.kind, self.version);
        let whole = field
            .parsed(&what, "write digits alone, such as \"10\"", |text| text.parse::<i64>().ok())?;
        Ok(whole as f64 * if form.word == "MiB" { 1_048_576.0 } else { 1.0 })
    }
}
