//! The scenario format as JSON Schema.

use serde_json::Value as Json;

use crate::diagnostic::Text;
use crate::document::yaml;

pub(crate) fn schema() -> Json {
    let text = Text::argument("the schema".to_owned(), include_str!("schema.yaml").to_owned());
    yaml::parse(&text).expect("the schema is YAML")[0].to_json()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Each `only(&[…])` and each list of keys in the readers, against the schema's keys.
    #[test]
    fn the_schema_has_every_key_that_a_scenario_may_hold() {
        fn keys_in(json: &Json, keys: &mut BTreeSet<String>) {
            keys.extend(
                json.get("properties")
                    .and_then(Json::as_object)
                    .into_iter()
                    .flatten()
                    .map(|(key, _)| key.clone()),
            );
            let children = json
                .as_object()
                .into_iter()
                .flat_map(|map| map.values())
                .chain(json.as_array().into_iter().flatten());
            children.for_each(|child| keys_in(child, keys));
        }
        let mut known = BTreeSet::new();
        keys_in(&schema(), &mut known);
        let readers = [
            "src/input/scenario",
            "src/input/tuning",
            "src/input/hazards.rs",
            "src/input/trace/options.rs",
        ];
        let files = readers
            .into_iter()
            .flat_map(walkdir::WalkDir::new)
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let mut checked = 0;
        for source in files.map(|file| std::fs::read_to_string(file.path()).unwrap()) {
            let constants = source
                .split("KEYS: [&str;")
                .skip(1)
                .filter_map(|rest| Some(rest.split_once('=')?.1));
            for list in source.split(".only(&[").skip(1).chain(constants) {
                for key in list.split(']').next().unwrap().split('"').skip(1).step_by(2) {
                    assert!(known.contains(key), "the schema lacks `{key}`");
                    checked += 1;
                }
            }
        }
        assert!(checked > 120, "the readers' lists were not found");
    }
}
