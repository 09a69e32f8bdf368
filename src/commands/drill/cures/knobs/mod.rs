//! The settings that a cure may change, and the values that are tried for each.
//!
//! The invented load and faults depend on no free knob, so patched manifests get the same drills.

mod autoscaler;
mod keda;
mod node_group;
mod workload;

use crate::commands::drill::suite::Suite;
use crate::diagnostic::Result;
use crate::scaffold::Kind;
use crate::scenario::{Assignment, Documents};

/// The factors by which a target is lowered.
const LOWER: [f64; 4] = [0.9, 0.75, 0.6, 0.5];
/// The most counts that are tried for a minimum.
const COUNTS: u32 = 32;

/// One setting, or a few that go together.
pub(super) struct Knob {
    pub(super) role: Role,
    /// The values, mildest first.
    pub(super) values: Vec<Change>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It may go into the patch, if a run shows that it costs nothing while all is healthy.
    Free,
    /// It might have been free, and a run showed that it is not.
    Dear,
    /// It keeps spare pods by its nature, or is no setting of a manifest.
    Costly,
    /// It is the minimum, which is costly and would hide any defect.
    Floor,
    /// It only ever stands in for another knob.
    Spare,
}

#[derive(Clone)]
pub(crate) struct Change {
    pub(crate) assignments: Vec<Assignment>,
    /// What to do, such as "set `spec.minReplicas` from 2 to 5".
    pub(crate) words: String,
    /// What that is for, as the end of the sentence.
    pub(crate) purpose: &'static str,
}

impl Knob {
    /// Whether both can set the same field, so that one would undo a part of the other.
    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        self.paths().any(|path| other.paths().any(|theirs| path == theirs))
    }

    fn paths(&self) -> impl Iterator<Item = &String> {
        self.values.iter().flat_map(|change| &change.assignments).map(|each| &each.path)
    }
}

/// The knobs of a suite's scalable, with the most wanted first.
pub(super) fn of(suite: &Suite) -> Result<Vec<Knob>> {
    let documents = suite.documents(suite.cycle.tree(None, None), &[])?;
    let mut list = KnobList { suite, documents, knobs: Vec::new() };
    match &suite.scalable.kind {
        Kind::Workload(scaled) => {
            list.of_autoscaler(scaled.autoscaler());
            list.of_strategy();
        }
        Kind::Nodes(scaler) => list.of_node_scaler(scaler),
        Kind::Rule { needs, .. } => {
            let more = needs.replicas.map(|replicas| replicas + 1);
            list.add_key(Role::Costly, "spec.replicas", more, "so that a cluster is to spare");
        }
    }
    Ok(list.knobs)
}

/// The paths inside the object, each with its new value.
type Edits = Vec<(String, String)>;

struct KnobList<'a> {
    suite: &'a Suite<'a>,
    documents: Documents,
    knobs: Vec<Knob>,
}

impl KnobList<'_> {
    fn add_key(
        &mut self,
        role: Role,
        path: &str,
        values: impl IntoIterator<Item = impl ToString>,
        purpose: &'static str,
    ) {
        self.add(role, values.into_iter().map(|value| vec![edit(path, value)]), purpose);
    }

    fn add(&mut self, role: Role, values: impl IntoIterator<Item = Edits>, purpose: &'static str) {
        let change = |mut edits: Edits| {
            edits.dedup();
            let assignments = Vec::from_iter(
                edits.iter().map(|(path, value)| Assignment::new(self.full(path), value)),
            );
            let said = edits.iter().zip(&assignments).map(|((path, _), new)| self.words(path, new));
            let words = said.collect::<Vec<_>>().join(" and ");
            Change { assignments, words, purpose }
        };
        let values = values.into_iter().filter(|edits| !edits.is_empty()).map(change).collect();
        self.knobs.push(Knob { role, values });
    }

    fn words(&self, path: &str, new: &Assignment) -> String {
        let is_seconds = path.ends_with("Period") || path.ends_with("Interval");
        let to = format!("`{}`{}", new.as_written(), if is_seconds { " seconds" } else { "" });
        match self.value(path).map(|now| Assignment::new(&new.path, now).as_written()) {
            _ if new.value == "null" => format!("remove `{path}`"),
            Some(now) => format!("change `{path}` from `{now}` to {to}"),
            None => format!("set `{path}` to {to}"),
        }
    }

    fn value(&self, path: &str) -> Option<&str> {
        self.documents.value_at(&self.full(path))
    }

    fn full(&self, path: &str) -> String {
        format!("{}/{path}", self.suite.scalable.title)
    }
}

fn edit(path: impl ToString, value: impl ToString) -> (String, String) {
    (path.to_string(), value.to_string())
}

/// Evenly spaced counts that end at `most`.
fn counts(least: u32, most: u32) -> impl Iterator<Item = u32> {
    let stride = (most.saturating_sub(least) / COUNTS + 1) as usize;
    Vec::from_iter((least..=most).rev().step_by(stride)).into_iter().rev()
}
