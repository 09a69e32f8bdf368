//! Parsing text into [`Node`]s.
//!
//! `serde_yaml` gives neither positions nor the spelling of numbers. But it lends out any scalar
//! that is asked for as a string, and a borrowed string shows where it lies. So a first pass finds
//! which values are scalars, and a second asks for those as strings.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::brackets::Openings;
use super::json::json_as_yaml;
use super::node::{Node, ScalarKind, Value};
use super::shape::{self, Shape, ShapeReader};
use super::template;
use crate::base::{limits, memory};
use crate::diagnostic::{Error, Location, Result, Text};

/// The peak memory for each value, in the loader or in the tree and a copy of it.
const BYTES_PER_VALUE: usize = 300;

/// The documents of a YAML or JSON file that has this `name` in messages.
pub(crate) fn parse_file(name: &str, content: String) -> Result<Vec<Node>> {
    parse(&Text::file(name.to_owned(), name.replace('\\', "/"), json_as_yaml(content)))
}

/// The documents of `text` that are not empty.
pub(crate) fn parse(text: &Arc<Text>) -> Result<Vec<Node>> {
    check_brackets(text)?;
    check_room(text, count_marks(text)?)?;
    let documents = || serde_yaml::Deserializer::from_str(text.content());
    let (nodes, cursor) = (Cell::new(0), Cell::new(0));
    let shapes =
        documents().map(|document| ShapeReader { nodes: &nodes, depth: 0 }.deserialize(document));
    let refusal = |error| syntax_error(text, &error);
    let shapes: Vec<Shape> = shapes.collect::<Result<_, _>>().map_err(refusal)?;
    check_room(text, nodes.get())?;
    let pairs = documents().zip(&shapes).filter(|(_, shape)| !matches!(shape, Shape::Null));
    pairs
        .map(|(document, shape)| NodeReader { text, cursor: &cursor, shape }.deserialize(document))
        .collect::<Result<_, _>>()
        .map_err(refusal)
}

/// Parses a string value that itself holds YAML or JSON. Its nodes are located in the string.
pub(crate) fn parse_embedded(content: &str, location: &Location) -> Result<Vec<Node>> {
    let mut documents = parse(&Text::argument(String::new(), content.to_owned()))
        .map_err(|error| error.at(location))?;
    for document in &mut documents {
        document.for_each(&mut |node| node.location = location.inside_block(&node.location));
    }
    Ok(documents)
}

/// Refuses deep brackets early, since the scanner takes quadratic time before our limits apply.
fn check_brackets(text: &Arc<Text>) -> Result<()> {
    // A template's actions can leave some open, and it gets a better error from the parser.
    let too_deep = Openings::of(text.content()).find(|(_, depth)| *depth > 10 * limits::YAML_DEPTH);
    too_deep.map_or(Ok(()), |(offset, _)| {
        let problem = format!("this is not usable YAML: {}", shape::too_deep());
        Err(Error::new(problem, "close the brackets").at(&Location::new(text, offset)))
    })
}

/// Estimates the number of values from the punctuation, since `serde_yaml` holds a whole document,
/// at about 100 bytes a value, before we can count any.
fn count_marks(text: &Arc<Text>) -> Result<usize> {
    let mut marks = 0;
    for (offset, pair) in text.content().as_bytes().windows(2).enumerate() {
        marks += match pair {
            [b'?', _] => 2,
            [b',' | b':' | b'[' | b'{', _] | [b'-', b' ' | b'\t' | b'\n'] => 1,
            _ => 0,
        };
        if marks > limits::YAML_MARKS {
            let problem = format!(
                "it passes the limit of {} values, or of {} commas, colons, dashes and brackets",
                limits::YAML_NODES,
                limits::YAML_MARKS
            );
            return Err(Error::new(problem, "split the file").at(&Location::new(text, offset)));
        }
    }
    Ok(marks)
}

/// Checks that memory remains, since many files add up though each is within the limit.
fn check_room(text: &Arc<Text>, values: usize) -> Result<()> {
    if memory::has_room(values * BYTES_PER_VALUE) {
        return Ok(());
    }
    let problem =
        format!("memory runs out at this file, whose limit is {} values", limits::YAML_NODES);
    let fix = "keep only the autoscalers and their workloads";
    Err(Error::new(problem, fix).at(&Location::new(text, 0)))
}

fn syntax_error(text: &Arc<Text>, error: &serde_yaml::Error) -> Error {
    let content = text.content();
    let message = error.to_string();
    let location = Location::new(text, offset_of_cause(content, error, &message));
    let line = content.lines().nth(location.line().unwrap_or(1) - 1).unwrap_or_default();
    // The message also holds the path of keys, in which `limits` is common.
    let fix = if ["the limit of", "limit exceeded"].iter().any(|it| message.contains(it)) {
        "split the file, or write the repeated parts out in smaller files"
    } else if let Some(error) = template::unrendered(text, &location) {
        return error;
    } else if line.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces; YAML allows no tabs there"
    } else if line.contains('\u{a0}') {
        "replace the non-breaking spaces on this line with ordinary ones"
    } else if content.lines().any(|line| line.starts_with("```")) {
        "remove the lines of backticks, which belong to Markdown"
    } else if message.contains("control characters") {
        "remove the control character, or give a text file in YAML or JSON"
    } else if message.contains("expected ':'") {
        "write `key: value`, with a space after the colon"
    } else {
        "check the indentation, brackets and quotes here; quote a value that holds `: ` or starts with a symbol"
    };
    Error::new(format!("this is not usable YAML: {message}"), fix).at(&location)
}

/// The offset of the mistake itself, which the parser often notices only on the next line.
fn offset_of_cause(content: &str, error: &serde_yaml::Error, message: &str) -> usize {
    let number_after =
        |words: &str| message.split_once(words)?.1.split(' ').next()?.parse::<usize>().ok();
    let line_start =
        |line: usize| content.split_inclusive('\n').take(line - 1).map(str::len).sum::<usize>();
    let offset = number_after("simple key at line ")
        .map(line_start)
        .or(number_after("not allowed at position "))
        .unwrap_or(error.location().map_or(0, |location| location.index()));
    // Text pasted from a web page has these where YAML needs spaces.
    let before = &content[..content.floor_char_boundary(offset)];
    let blanks = [":\u{a0}", "-\u{a0}", "\n\u{a0}"].map(|blank| before.rfind(blank));
    let is_near = |blank: &usize| before[*blank..].matches('\n').count() <= 1;
    blanks.into_iter().flatten().map(|blank| blank + 1).filter(is_near).min().unwrap_or(offset)
}

#[derive(Clone, Copy)]
struct NodeReader<'a> {
    text: &'a Arc<Text>,
    /// The offset of the latest scalar that was borrowed from the text.
    cursor: &'a Cell<usize>,
    shape: &'a Shape,
}

impl NodeReader<'_> {
    fn location(self) -> Location {
        Location::new(self.text, self.cursor.get())
    }

    fn scalar(self, spelling: Cow<str>) -> Node {
        let content = self.text.content();
        let mut kind = self.shape.scalar_kind();
        let offset = spelling.as_ptr().addr().checked_sub(content.as_ptr().addr());
        if let (Cow::Borrowed(_), Some(offset)) =
            (&spelling, offset.filter(|offset| *offset < content.len()))
        {
            self.cursor.set(offset);
            if kind == ScalarKind::Text && !content[..offset].ends_with(['"', '\'']) {
                kind = kind_in_yaml_1_1(&spelling);
            }
        }
        Node { value: Value::Scalar(spelling.into_owned(), kind), location: self.location() }
    }
}

/// The type of a bare word in YAML 1.1, which Kubernetes reads. `serde_yaml` takes some for text.
fn kind_in_yaml_1_1(word: &str) -> ScalarKind {
    let digits = || word.replace('_', "");
    match word {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => ScalarKind::Boolean(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => ScalarKind::Boolean(false),
        _ if !word.starts_with(|c: char| c.is_ascii_digit()) => ScalarKind::Text,
        _ if word.len() > 1
            && word.starts_with('0')
            && let Ok(octal) = i64::from_str_radix(&digits(), 8) =>
        {
            ScalarKind::Number(octal as f64)
        }
        _ if word.starts_with('0') || word.contains('_') => {
            digits().parse().map_or(ScalarKind::Text, ScalarKind::Number)
        }
        _ => ScalarKind::Text,
    }
}

impl<'de> DeserializeSeed<'de> for NodeReader<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        match self.shape {
            Shape::Null => {
                IgnoredAny::deserialize(deserializer).map(|_| Node::null(&self.location()))
            }
            Shape::Scalar(_) => deserializer.deserialize_str(self),
            Shape::List(_) | Shape::Map(_) => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for NodeReader<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("what the first pass found")
    }

    fn visit_borrowed_str<E: de::Error>(self, spelling: &'de str) -> Result<Node, E> {
        Ok(self.scalar(Cow::Borrowed(spelling)))
    }

    fn visit_str<E: de::Error>(self, spelling: &str) -> Result<Node, E> {
        Ok(self.scalar(Cow::Owned(spelling.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let shapes = self.shape.children().iter();
        let items =
            shapes.filter_map(|shape| list.next_element_seed(Self { shape, ..self }).transpose());
        let items: Vec<Node> = items.collect::<Result<_, _>>()?;
        let location =
            items.first().map_or_else(|| self.location(), |first| first.location.clone());
        Ok(Node { value: Value::List(items), location })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let key_reader = Self { shape: &Shape::Scalar(ScalarKind::Text), ..self };
        let mut entries = Vec::new();
        for shape in self.shape.children() {
            if let Some((Node { value: Value::Scalar(key, _), location }, Node { value, .. })) =
                map.next_entry_seed(key_reader, Self { shape, ..self })?
            {
                entries.push((key, Node { value, location }));
            }
        }
        let location =
            entries.first().map_or_else(|| self.location(), |(_, first)| first.location.clone());
        Ok(Node { value: Value::Map(with_merges(entries)), location })
    }
}

/// Replaces `<<` keys by the entries that they bring, where the map has none of its own.
fn with_merges(entries: Vec<(String, Node)>) -> Vec<(String, Node)> {
    let is_merge = |(key, node): &(String, Node)| {
        key == "<<" && matches!(node.value, Value::Map(_) | Value::List(_))
    };
    if !entries.iter().any(is_merge) {
        return entries;
    }
    let (merges, mut own): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_merge);
    let mut keys: BTreeSet<String> = own.iter().map(|(key, _)| key.clone()).collect();
    let maps = merges.into_iter().flat_map(|(_, node)| match node.value {
        Value::List(maps) => maps,
        _ => vec![node],
    });
    for map in maps {
        if let Value::Map(brought) = map.value {
            own.extend(brought.into_iter().filter(|(key, _)| keys.insert(key.clone())));
        }
    }
    own
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(content: &str) -> Result<Vec<Node>> {
        parse(&Text::file("f".into(), "f".into(), content.into()))
    }

    fn entries(node: &Node) -> Vec<(&str, &str, ScalarKind, usize)> {
        let Value::Map(entries) = &node.value else { panic!("{node:?} is no map") };
        let scalars = entries.iter().filter_map(|(key, node)| match &node.value {
            Value::Scalar(text, kind) => {
                Some((key.as_str(), text.as_str(), *kind, node.location.line()?))
            }
            _ => None,
        });
        scalars.collect()
    }

    #[test]
    fn scalars_keep_their_spelling_and_line_and_have_the_types_of_kubernetes() {
        let documents = parsed(
            "---\n# none\n---\né: 2.20\nb: yes\nc: 'yes'\nd: 010\ne: 1_000\n\nf: |\n  x\ng: 0s\n",
        )
        .unwrap();
        assert_eq!(documents.len(), 1);
        assert_eq!(
            entries(&documents[0]),
            [
                ("é", "2.20", ScalarKind::Number(2.2), 4),
                ("b", "yes", ScalarKind::Boolean(true), 5),
                ("c", "yes", ScalarKind::Text, 6),
                ("d", "010", ScalarKind::Number(8.0), 7),
                ("e", "1_000", ScalarKind::Number(1000.0), 8),
                ("f", "x\n", ScalarKind::Text, 10),
                ("g", "0s", ScalarKind::Text, 12),
            ]
        );
    }

    #[test]
    fn a_map_keeps_its_own_entries_over_merged_ones() {
        let documents = parsed("base: &base {a: x, b: x}\n<<: *base\nb: own\n").unwrap();
        assert_eq!(
            entries(&documents[0]),
            [("b", "own", ScalarKind::Text, 3), ("a", "x", ScalarKind::Text, 1)]
        );
    }

    #[test]
    fn bombs_of_aliases_and_brackets_name_their_limit() {
        let wide = format!("a: &a [{}]\nb: &b [{}]\n", "x,".repeat(2_000), "*a,".repeat(2_000));
        for content in
            [wide, "[".repeat(100_000), format!("{}{}", "[".repeat(120), "]".repeat(120))]
        {
            assert!(parsed(&content).unwrap_err().to_string().contains("the limit of"));
        }
    }
}
