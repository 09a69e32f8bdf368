//! The rows of the trigger table that apply to a trigger, and the keys that they require or refuse.

use super::backend::Switch;
use super::metadata::Metadata;
use super::{ASSUMED_TARGET, Trigger, stray_keys};
use crate::diagnostic::{Result, Warning, WarningKind, suggestion};
use crate::manifest::trigger_table::{self, Row};
use crate::manifest::versions::{NAME_THE_VERSION, too_new};

impl Trigger<'_> {
    /// The rows for its type, its mode and the version of KEDA. A trigger with none is refused.
    pub(super) fn rows(&self) -> Result<Vec<&'static Row>> {
        let Metadata { kind, version, .. } = self.metadata;
        let type_field = self.field.get("type")?;
        let of_kind: Vec<&Row> =
            trigger_table::rows().iter().filter(|row| row.kind == kind).collect();
        let mut of_mode = Vec::new();
        for row in &of_kind {
            if row.when.map_or(Ok(true), |condition| self.metadata.satisfies(condition))? {
                of_mode.push(*row);
            }
        }
        let mut rows: Vec<&Row> =
            of_mode.iter().copied().filter(|row| row.versions.contains(version)).collect();
        match (rows.first(), of_mode.first()) {
            (Some(row), _) if row.target_default == "off" => {}
            (Some(_), _) => rows.truncate(1),
            (None, Some(row)) if version < row.versions.first => {
                let condition = row.when.and_then(|when| when.split_once('='));
                let mode = self.metadata.find(condition.map_or("", |(key, _)| key))?;
                return Err(too_new(&mode.unwrap_or(type_field), row.versions.first, version));
            }
            (None, Some(row)) => {
                let last = row.versions.last;
                let problem =
                    format!("KEDA {version} no longer has it: the last to have it was {last}");
                return Err(type_field.refuse(problem, NAME_THE_VERSION));
            }
            (None, None) if of_kind.is_empty() && self.metadata.field.has_key(ASSUMED_TARGET) => {
                rows.push(trigger_table::assumed_row());
            }
            (None, None) if of_kind.is_empty() => {
                let fix = suggestion(kind, trigger_table::trigger_types());
                let vendor = format!(
                    "to simulate a vendor's trigger, give its target as `{ASSUMED_TARGET}` in its `metadata`"
                );
                return Err(type_field
                    .refuse("KEDA has no such trigger", fix)
                    .or_else_try(&vendor));
            }
            (None, None) => {
                let modes: Vec<(&str, &str)> =
                    of_kind.iter().filter_map(|row| row.when?.split_once('=')).collect();
                let field = self.metadata.require(modes[0].0)?;
                let fix = suggestion(field.text()?, modes.iter().map(|(_, mode)| *mode));
                return Err(field.refuse("the scaler has no such mode", fix));
            }
        }
        Ok(rows)
    }

    pub(super) fn check_keys(&self, row: &Row, warnings: &mut Vec<Warning>) -> Result<()> {
        for key in row.requires.into_iter().flat_map(|keys| keys.split(',')) {
            self.metadata.require(key)?;
        }
        if let Some(key) = row.refuses
            && let Some(field) = self.metadata.find(key)?
        {
            let (version, target) = (self.metadata.version, row.target_key.unwrap_or_default());
            let problem = format!("the scaler of KEDA {version} refuses it here");
            let fix = format!("remove it; with these settings the target is `{target}`");
            return Err(field.refuse(problem, fix));
        }
        if row.target_key == Some(ASSUMED_TARGET) {
            return Ok(());
        }
        let switch = row.empty_switch.map(|switch| Switch::parse(switch).key);
        stray_keys::warn(&self.metadata, row, switch, warnings)?;
        let key = format!("{}FromEnv", row.target_key.unwrap_or("target"));
        let from_env = self.field.dig(&["metadata", &key])?;
        if from_env.is_present() {
            let message = format!(
                "{}, but the pod's environment is not read, so it has no effect.",
                from_env.described()
            );
            let fix = "give the target itself with `--set`";
            warnings.push(from_env.warning(WarningKind::NotModelled, message, fix));
        }
        Ok(())
    }
}
