//! The scenario format as JSON Schema, which is also the one list of each block's keys.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value as Json;

use crate::diagnostic::Text;
use crate::document::yaml::{self, Node};

fn source() -> Node {
    let text = Text::argument("the schema".to_owned(), include_str!("schema.yaml").to_owned());
    yaml::parse(&text).expect("the schema is YAML").remove(0)
}

/// The schema for editors, without dryscale's own keywords.
pub(crate) fn schema() -> Json {
    let mut schema = source();
    let closed = Node::from_json(&false.into(), &schema.location);
    schema.for_each(&mut |node| {
        if node.has_key("x-block") {
            *node.entry("additionalProperties", &closed.location) = closed.clone();
        }
        node.remove("x-block");
        node.remove("x-in");
    });
    schema.to_json()
}

/// The keys of the `x-block` or the `x-in` subset that has this name, in the schema's order.
///
/// Parsing the schema takes half as long as simulating a week, so a test writes `keys.txt` from it.
pub(crate) fn keys_of(name: &str) -> &'static [&'static str] {
    static KEYS: LazyLock<BTreeMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let rows = include_str!("keys.txt").lines().filter_map(|row| row.split_once(": "));
        rows.map(|(name, keys)| (name, keys.split(' ').collect())).collect()
    });
    &KEYS[name]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::Named;
    use crate::diagnostic::Result;
    use crate::diagnostic::suggestion;
    use crate::document::Field;
    use crate::plan::FaultKind;
    use crate::scenario::Documents;

    #[test]
    fn the_list_of_keys_is_the_schema_s() -> Result<()> {
        let (source, mut keys) = (source(), BTreeMap::<_, Vec<_>>::new());
        let blocks = source.descendants().into_iter().filter(|node| node.has_key("x-block"));
        for block in blocks.map(Field::root) {
            for (key, rule) in block.get("properties")?.entries()? {
                for name in rule.get("x-in")?.one_or_more()?.iter().chain([&block.get("x-block")?])
                {
                    keys.entry(name.text()?).or_default().push(key);
                }
            }
        }
        let mut list =
            "# `UPDATE_EXPECT=1 cargo test --lib list_of_keys` writes this from schema.yaml.\n"
                .to_owned();
        list.extend(keys.iter().map(|(name, keys)| format!("{name}: {}\n", keys.join(" "))));
        expect_test::expect_file!["keys.txt"].assert_eq(&list);
        Ok(())
    }

    #[test]
    fn the_schema_has_every_fault_mode() {
        // A source and a controller can both be `down`.
        let mut names = Vec::new();
        for (name, _) in FaultKind::named() {
            names.extend((!names.contains(&name)).then_some(name));
        }
        assert_eq!(schema()["definitions"]["mode"]["enum"], Json::from(names));
    }

    /// Each map under `field` that the schema describes, with its block's name.
    fn blocks<'a>(schema: &'a Json, rule: &'a Json, field: &Field) -> Vec<(&'a str, String)> {
        let referred = rule["$ref"].as_str().and_then(|target| schema.pointer(&target[1..]));
        let others = rule["anyOf"].as_array().into_iter().flatten().chain(referred);
        let items = field.items().into_iter().flatten().map(|item| (&rule["items"], item));
        let entries = field.entries().into_iter().flatten().map(|(key, child)| {
            (rule["properties"].get(key).unwrap_or(&rule["additionalProperties"]), child)
        });
        let own = rule["x-block"].as_str().filter(|_| field.is_map());
        (others.map(|other| (other, field.clone())).chain(items).chain(entries))
            .flat_map(|(rule, field)| blocks(schema, rule, &field))
            .chain(own.map(|name| (name, field.path().to_owned())))
            .collect()
    }

    /// A reader shows that it reads a key by refusing a value that no key takes.
    #[test]
    fn each_block_s_reader_reads_all_of_its_keys_and_refuses_others() -> Result<()> {
        let read = |documents: &Documents| {
            let plan = documents.compile()?.0;
            documents.tuning(&plan).and(documents.search_config(&plan))
        };
        let sample = Documents::load("src/scenario/sample/blocks.yaml".as_ref(), None)?;
        read(&sample)?;
        let refusal = |block: &str, key: &str| {
            let mut spoilt = sample.clone();
            let path = if key.contains('.') {
                format!("{block}[\"{key}\"]")
            } else {
                format!("{block}.{key}")
            };
            spoilt.set(path.trim_start_matches('.'), "[[x]]").ok()?;
            read(&spoilt).err().map(|error| error.to_string())
        };
        let source = source();
        let (schema, mut unread) = (source.to_json(), BTreeSet::new());
        for node in source.descendants().into_iter().filter(|node| node.has_key("x-block")) {
            let name = Field::root(node).get("x-block")?.text()?;
            unread.extend(keys_of(name).iter().map(|key| (name, *key)));
        }
        for (name, path) in blocks(&schema, &schema, &Field::root(&sample.scenario)) {
            let choice = suggestion("qqq", keys_of(name).iter().copied());
            assert!(refusal(&path, "qqq").is_some_and(|error| error.ends_with(&choice)), "{path}");
            let is_read = |key| refusal(&path, key).is_some_and(|error| error.contains("must be"));
            unread.retain(|(block, key)| *block != name || !is_read(key));
        }
        // Loading reads these two, and has its own words for them.
        assert_eq!(unread, [("scenario", "manifests"), ("scenario", "version")].into());
        Ok(())
    }
}
