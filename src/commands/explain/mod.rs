//! `dryscale explain`: says why each count was what it was at one instant, and when it can change.

pub(crate) mod instant;
mod json;
mod text;

pub(crate) use json::json;
pub(crate) use text::text;

use crate::explain::{Explanation, Row};
use crate::plan::Plan;
use crate::report::Subject;

/// A sentence for each active fault that affects `row`.
fn faults(plan: &Plan, explanation: &Explanation, row: Row) -> Vec<String> {
    let subject = match row {
        Row::Instance(id) => {
            Subject { workload: Some(plan.layout.instances[id].workload), ..Subject::default() }
        }
        Row::Pool(id) => Subject::of_pool(plan, id),
        Row::Rule(id) => Subject { rule: Some(id), ..Subject::default() },
    };
    let sentences = explanation.faults.iter().flat_map(|(id, since)| {
        let effect = &plan.faults[*id].effect;
        let victims = subject.victims(plan, effect).into_iter();
        victims.map(move |victim| {
            format!("`{victim}` has had the fault `{}` since {since:#}.", effect.kind())
        })
    });
    sentences.collect()
}
