//! Writing a tree as YAML that Kubernetes and dryscale read back the same, and as JSON.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value as Json;

use super::node::{Node, ScalarKind, Value};
use crate::base::Span;
use crate::diagnostic::{Location, Text, printable};

/// The most characters that [`Style::Auto`] puts on one line.
const FLOW_WIDTH: usize = 90;

/// The layout of a list or a map.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// One line if it is short and holds only scalars, and otherwise a block.
    Auto,
    /// One line, with all that it holds.
    Flow,
    /// A line or more for each entry.
    Block,
}

impl Node {
    pub(crate) fn to_yaml(&self) -> String {
        self.to_styled_yaml(&|_| Style::Auto)
    }

    /// Writes the tree on one line.
    pub(crate) fn to_flow_yaml(&self) -> String {
        self.flow()
    }

    /// Writes each node in the style that `style` gives for its path. A list's item goes by `-`.
    pub(crate) fn to_styled_yaml(&self, style: &dyn Fn(&[&str]) -> Style) -> String {
        self.block(&[], style).into_iter().map(|line| line + "\n").collect()
    }

    /// Points each node at its location in `yaml`, which is this tree written without comments,
    /// so that errors can cite a tree that was never parsed.
    pub(crate) fn locate_in(&mut self, name: &str, yaml: String) {
        self.locate(&Text::file(name.to_owned(), name.to_owned(), yaml), &mut (0..0));
    }

    /// Gives each node its location in `text`. `last` is the latest key or scalar that was found.
    /// One that needed escapes is not found, and takes the location of the one before it, as it
    /// does in the parser.
    fn locate(&mut self, text: &Arc<Text>, last: &mut Range<usize>) {
        let find = |word: &str, last: &mut Range<usize>| {
            if let Some(gap) = text.content()[last.end..].find(word) {
                *last = last.end + gap..last.end + gap + word.len();
            }
            Location::new(text, last.start)
        };
        let first = match &mut self.value {
            Value::Null => None,
            Value::Scalar(word, _) => Some(find(word, last)),
            Value::List(items) => {
                items.iter_mut().for_each(|item| item.locate(text, last));
                items.first().map(|item| item.location.clone())
            }
            Value::Map(entries) => {
                for (key, node) in entries.iter_mut() {
                    let location = find(key, last);
                    node.locate(text, last);
                    node.location = location;
                }
                entries.first().map(|(_, node)| node.location.clone())
            }
        };
        self.location = first.unwrap_or_else(|| Location::new(text, last.start));
    }

    pub(crate) fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Scalar(_, ScalarKind::Boolean(value)) => (*value).into(),
            Value::Scalar(text, ScalarKind::Number(number)) => {
                text.parse().map_or_else(|_| (*number).into(), Json::Number)
            }
            Value::Scalar(text, ScalarKind::Untyped | ScalarKind::Plain) => untyped_as_json(text),
            Value::Scalar(text, ScalarKind::Text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => {
                entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect()
            }
        }
    }

    pub(crate) fn from_json(json: &Json, location: &Location) -> Self {
        let node = |json| Self::from_json(json, location);
        let value = match json {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::Scalar(value.to_string(), ScalarKind::Boolean(*value)),
            Json::Number(number) => Value::Scalar(
                number.to_string(),
                ScalarKind::Number(number.as_f64().unwrap_or_default()),
            ),
            Json::String(text) => Value::Scalar(text.clone(), ScalarKind::Text),
            Json::Array(items) => Value::List(items.iter().map(node).collect()),
            Json::Object(entries) => {
                Value::Map(entries.iter().map(|(key, json)| (key.clone(), node(json))).collect())
            }
        };
        Self { value, location: location.clone() }
    }

    fn block(&self, path: &[&str], style: &dyn Fn(&[&str]) -> Style) -> Vec<String> {
        let mut lines = Vec::new();
        match &self.value {
            Value::Map(entries) if !entries.is_empty() => {
                for (key, node) in entries {
                    let (path, key) = ([path, &[key]].concat(), quoted_if_need_be(key));
                    if let Some(text) = node.literal_block() {
                        lines.push(format!("{key}: |"));
                        lines.extend(text.lines().map(|line| format!("  {line}")));
                    } else if let Some(line) = node.one_line(style(&path)) {
                        lines.push(format!("{key}: {line}"));
                    } else {
                        lines.push(format!("{key}:"));
                        let block = node.block(&path, style);
                        lines.extend(block.iter().map(|line| format!("  {line}")));
                    }
                }
            }
            Value::List(items) if !items.is_empty() => {
                let path = [path, &["-"]].concat();
                for item in items {
                    let line = item.one_line(style(&path));
                    let own = line.map_or_else(|| item.block(&path, style), |line| vec![line]);
                    lines.extend(own.into_iter().enumerate().map(|(index, line)| {
                        format!("{} {line}", if index == 0 { '-' } else { ' ' })
                    }));
                }
            }
            _ => lines.push(self.flow()),
        }
        lines
    }

    /// The node on one line, or `None` if `style` makes it a block.
    fn one_line(&self, style: Style) -> Option<String> {
        let is_flat = |node: &Self| {
            matches!(node.value, Value::Null | Value::Scalar(..)) && node.literal_block().is_none()
        };
        let holds_only_scalars = match &self.value {
            Value::List(items) if style != Style::Flow => items.iter().all(is_flat),
            Value::Map(entries) if style != Style::Flow => {
                entries.iter().all(|(_, node)| is_flat(node))
            }
            _ => return Some(self.flow()),
        };
        let line = (style == Style::Auto && holds_only_scalars).then(|| self.flow());
        line.filter(|line| line.len() <= FLOW_WIDTH)
    }

    fn flow(&self) -> String {
        match &self.value {
            Value::Null => "null".to_owned(),
            Value::Scalar(text, ScalarKind::Boolean(_) | ScalarKind::Number(_)) => text.clone(),
            Value::Scalar(text, ScalarKind::Plain) => text.clone(),
            Value::Scalar(text, ScalarKind::Untyped) if !self.to_json().is_string() => text.clone(),
            Value::Scalar(text, _) => quoted_if_need_be(text),
            Value::List(items) => {
                format!("[{}]", items.iter().map(Self::flow).collect::<Vec<_>>().join(", "))
            }
            Value::Map(entries) => {
                let entry = |(key, node): &(String, Self)| {
                    format!("{}: {}", quoted_if_need_be(key), node.flow())
                };
                format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// The scalar's text, if it is whole lines that a literal block would not alter.
    fn literal_block(&self) -> Option<&str> {
        let Value::Scalar(text, _) = &self.value else { return None };
        let is_plain = text.chars().all(|c| c == '\n' || c == ' ' || c.is_ascii_graphic());
        let ends_once = text.ends_with('\n') && !text.ends_with("\n\n");
        (is_plain && ends_once && text.starts_with(|c: char| c.is_ascii_graphic())).then_some(text)
    }
}

/// Each line as a comment of its own, which no character in it can end.
pub(crate) fn comment(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    // YAML also ends a line at these.
    let one_line = |line: &str| {
        printable(line).replace(['\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}'], " ")
    };
    lines.into_iter().map(|line| format!("# {}\n", one_line(line.as_ref()))).collect()
}

/// A number or a boolean if it is spelt like one, and otherwise a string.
pub(crate) fn untyped_as_json(text: &str) -> Json {
    let typed = text.parse().ok().filter(|json: &Json| json.is_number() || json.is_boolean());
    typed.unwrap_or_else(|| text.into())
}

fn quoted_if_need_be(text: &str) -> String {
    const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !RESERVED.contains(&text.to_lowercase().as_str());
    let is_duration = text.ends_with(['s', 'm', 'h', 'd']) && Span::parse(text).is_some();
    let is_harmless = text.chars().all(|c| c.is_ascii_alphanumeric() || " _./@-<>=".contains(c))
        && !text.ends_with(' ');
    if (is_word || is_duration) && is_harmless {
        return text.to_owned();
    }
    // JSON leaves some characters bare that YAML does not allow, or takes for line breaks.
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    Json::from(text).to_string().chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::document::yaml::parse;

    fn any_json() -> impl Strategy<Value = Json> {
        let text = || {
            prop_oneof![
                "\\PC{0,6}",
                "[a-z0-9:#. \n-]{0,8}",
                "yes|No|null|1e3|010|0x1d|1_0|5m|~|a\n b\n"
            ]
        };
        let leaf = prop_oneof![
            text().prop_map(Json::from),
            any::<i32>().prop_map(Json::from),
            any::<bool>().prop_map(Json::from),
            Just(Json::Null)
        ];
        leaf.prop_recursive(4, 30, 4, move |inner| {
            let map = prop::collection::btree_map(
                text().prop_filter("a merge key", |key| key != "<<"),
                inner.clone(),
                0..4,
            );
            prop_oneof![
                prop::collection::vec(inner, 0..4).prop_map(Json::from),
                map.prop_map(|map| map.into_iter().collect())
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_written_reads_back_with_its_types(json in any_json()) {
            let json = serde_json::json!({"root": json});
            let yaml = Node::from_json(&json, &Location::new(&Text::argument(String::new(), String::new()), 0)).to_yaml();
            let read = parse(&Text::argument(String::new(), yaml.clone())).unwrap();
            prop_assert_eq!(read[0].to_json(), json, "{}", yaml);
        }
    }
}
