//! The size of an overlay while it is built. Small files can multiply each other, by listing one
//! resource many times, or by a patch that copies or nests what it has just made.

use crate::base::{limits, memory};
use crate::diagnostic::{Error, Location, Result};
use crate::document::yaml::{Node, Value};

/// A text counts as one more value for each this many bytes.
const TEXT_BYTES: usize = 100;
/// About the memory that a value takes in the overlay and in the objects that are read from it.
const VALUE_BYTES: usize = 300;
/// Memory is checked for this many values at a time.
const BATCH: usize = 50_000;
const FIX: &str = "name a smaller overlay, or leave this one out with `--exclude`";

#[derive(Default)]
pub(super) struct Growth {
    /// The resources and kustomizations so far.
    parts: usize,
    /// The values that were copied or moved so far.
    values: usize,
    /// The number of values up to which memory is known to last.
    room: usize,
}

impl Growth {
    /// Counts a resource or a kustomization that lies under this many `levels` of bases.
    pub(super) fn add_part(&mut self, levels: usize, at: &Location) -> Result<()> {
        self.parts += 1;
        let (most, depth) = (limits::KUSTOMIZED, limits::KUSTOMIZED_DEPTH);
        if self.parts > most || levels > depth {
            let problem =
                format!("this passes the limit of {most} resources, or of {depth} levels of bases");
            return Err(Error::new(problem, FIX).at(at));
        }
        Ok(())
    }

    /// Counts a tree that is about to be put under this many `levels` of a resource.
    pub(super) fn add_tree(&mut self, tree: &Node, levels: usize, at: &Location) -> Result<()> {
        let (values, depth) = measure(tree);
        self.values += values;
        let most = limits::KUSTOMIZED_VALUES;
        let problem = if levels + depth > limits::YAML_DEPTH {
            format!("this nests a resource past the limit of {} levels", limits::YAML_DEPTH)
        } else if self.values > most {
            format!("this takes its overlay past the limit of {most} values")
        } else if self.values > self.room && !self.reserve() {
            format!("memory runs out here, before the overlay's limit of {most} values")
        } else {
            return Ok(());
        };
        Err(Error::new(problem, FIX).at(at))
    }

    /// Checks that there is memory for the values that passed `room`, and for a batch more.
    fn reserve(&mut self) -> bool {
        let before = std::mem::replace(&mut self.room, self.values + BATCH);
        memory::has_room((self.room - before) * VALUE_BYTES)
    }
}

/// The values in a tree, and the levels of its lists and maps.
fn measure(node: &Node) -> (usize, usize) {
    let add = |(values, depth): (usize, usize), (more, below): (usize, usize)| {
        (values + more, depth.max(below + 1))
    };
    match &node.value {
        Value::Null => (1, 0),
        Value::Scalar(text, _) => (1 + text.len() / TEXT_BYTES, 0),
        Value::List(items) => items.iter().map(measure).fold((1, 1), add),
        Value::Map(entries) => {
            let keys: usize = entries.iter().map(|(key, _)| key.len() / TEXT_BYTES).sum();
            entries.iter().map(|(_, node)| measure(node)).fold((1 + keys, 1), add)
        }
    }
}
