//! The first pass over a document: its structure and its scalars' types, within the limits.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};

use super::node::ScalarKind;
use crate::base::limits;

/// The structure of a value, without its text.
pub(super) enum Shape {
    Null,
    Scalar(ScalarKind),
    List(Vec<Shape>),
    /// The values' shapes.
    Map(Vec<Shape>),
}

impl Shape {
    pub(super) fn scalar_kind(&self) -> ScalarKind {
        match self {
            Self::Scalar(kind) => *kind,
            _ => ScalarKind::Text,
        }
    }

    pub(super) fn children(&self) -> &[Self] {
        match self {
            Self::List(children) | Self::Map(children) => children,
            Self::Null | Self::Scalar(_) => &[],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct ShapeReader<'a> {
    /// The number of nodes so far in the file. An alias counts each time it is expanded.
    pub(super) nodes: &'a Cell<usize>,
    pub(super) depth: usize,
}

impl ShapeReader<'_> {
    fn count<E: de::Error>(self, nodes: usize) -> Result<(), E> {
        self.nodes.set(self.nodes.get() + nodes);
        if self.nodes.get() > limits::YAML_NODES {
            let limit = limits::YAML_NODES;
            let problem = format!("with aliases expanded, it passes the limit of {limit} values");
            return Err(E::custom(problem));
        }
        Ok(())
    }

    fn inside<E: de::Error>(self) -> Result<Self, E> {
        if self.depth >= limits::YAML_DEPTH {
            return Err(E::custom(too_deep()));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

pub(super) fn too_deep() -> String {
    format!("it nests deeper than the limit of {} levels", limits::YAML_DEPTH)
}

impl<'de> DeserializeSeed<'de> for ShapeReader<'_> {
    type Value = Shape;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Shape, D::Error> {
        self.count(1)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_numbers {
    ($($method:ident: $number:ty),*) => {$(
        fn $method<E: de::Error>(self, number: $number) -> Result<Shape, E> {
            Ok(Shape::Scalar(ScalarKind::Number(number as f64)))
        }
    )*};
}

impl<'de> Visitor<'de> for ShapeReader<'_> {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_numbers!(visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Shape, E> {
        Ok(Shape::Scalar(ScalarKind::Boolean(value)))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Shape, E> {
        // A long text costs what several nodes do.
        const BYTES_PER_NODE: usize = 128;
        self.count(text.len() / BYTES_PER_NODE)?;
        Ok(Shape::Scalar(ScalarKind::Text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Shape, A::Error> {
        let inside = self.inside()?;
        std::iter::from_fn(|| list.next_element_seed(inside).transpose())
            .collect::<Result<_, _>>()
            .map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        let inside = self.inside()?;
        let mut values = Vec::new();
        while let Some((key, value)) = map.next_entry_seed(inside, inside)? {
            if matches!(key, Shape::List(_) | Shape::Map(_)) {
                return Err(de::Error::custom("a key is itself a list or a map"));
            }
            values.push(value);
        }
        Ok(Shape::Map(values))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<Shape, A::Error> {
        Err(de::Error::custom("a value starts with `!`, which makes it a tag"))
    }
}
