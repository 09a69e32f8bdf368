//! The scalings that can be clicked, each with its explanation.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::{Decision, Entry, Record};
use crate::diagnostic::{Setting, printable};
use crate::explain;
use crate::report::subject::Subject;
use crate::report::timeline;

#[derive(Default, Serialize)]
pub(super) struct Marks {
    marks: Vec<Mark>,
    /// The number of decisions that there was no room to mark.
    unmarked: usize,
    settings: Vec<String>,
}

#[derive(Serialize)]
struct Mark {
    time: i64,
    kind: &'static str,
    what: String,
    why: String,
    /// Indices into the shared list of settings, since most scalings cite the same ones.
    settings: Vec<usize>,
}

impl Marks {
    /// Marks a subject's decisions. If there are more than `most`, keeps the largest of each batch.
    pub(super) fn of(record: &Record, subject: Subject, most: usize) -> Self {
        let all: Vec<&Entry> = timeline::notable_decisions(record, subject).collect();
        let groups = all.chunks(all.len().div_ceil(most).max(1));
        let (mut marks, mut known) = (Self::default(), BTreeMap::new());
        for Entry { time, decision, .. } in
            groups.filter_map(|few| few.iter().max_by_key(|entry| size(&entry.decision)))
        {
            let (kind, what, why) = timeline::describe_decision(record, *time, decision);
            let index = |setting: Setting| {
                let key =
                    (setting.name.clone(), setting.value.clone(), setting.location.identity());
                *known.entry(key).or_insert_with(|| {
                    marks.settings.push(citation(&setting));
                    marks.settings.len() - 1
                })
            };
            let settings =
                explain::settings(&record.plan, *time, decision).into_iter().map(index).collect();
            let kind = match decision {
                Decision::Count(count) if count.to > count.from => "up",
                Decision::Count(_) => "down",
                _ => kind,
            };
            let (what, why) = (printable(&what), printable(&why));
            marks.marks.push(Mark { time: time.millis(), kind, what, why, settings });
        }
        Self { unmarked: all.len() - marks.marks.len(), ..marks }
    }
}

fn size(decision: &Decision) -> u64 {
    match decision {
        Decision::Count(count) => count.from.abs_diff(count.to).into(),
        Decision::Scan(nodes) => nodes.scan.delta.unsigned_abs(),
        Decision::Nodes(_) => 1,
        Decision::Placement(_) => u64::MAX,
    }
}

fn citation(Setting { name, value, location, is_default }: &Setting) -> String {
    let how = if *is_default { "by default, for" } else { "at" };
    printable(&format!("`{name}: {value}` {how} {}", location.portable()))
}
