//! Spells of polls that create jobs. A ScaledJob may do so at every poll, too often to list each.

use std::collections::BTreeMap;

use crate::analysis::{Author, Count, Decision, Entry, Record};
use crate::base::{Time, WorkloadId, WorkloadInstanceId};
use crate::diagnostic::counted;
use crate::explain;
use crate::plan::Plan;

/// The share of the run without a new job that ends a spell, which bounds the number of spells.
const LULL: f64 = 0.05;

/// Polls that created jobs for one workload instance, in one generation, with no lull between them.
pub(super) struct Spell<'a> {
    pub(super) instance: WorkloadInstanceId,
    pub(super) first: &'a Entry,
    /// The poll that created the most jobs, and their number.
    largest: (&'a Entry, u32),
    last: Time,
    polls: u64,
    jobs: u64,
}

pub(super) fn creates_jobs(plan: &Plan, count: &Count) -> bool {
    plan.workloads[plan.layout.instances[count.instance].workload].task.is_some()
        && count.to > count.from
}

pub(super) fn of(record: &Record, workload: WorkloadId) -> Vec<Spell<'_>> {
    let plan = &record.plan;
    let lull = (plan.end - Time::START).scaled(LULL);
    let (mut spells, mut latest) = (Vec::<Spell>::new(), BTreeMap::new());
    for entry in &record.decisions {
        let Decision::Count(count @ Count { instance, author: Author::Controller(inputs), .. }) =
            &entry.decision
        else {
            continue;
        };
        if plan.layout.instances[*instance].workload != workload || !creates_jobs(plan, count) {
            continue;
        }
        let (key, created) = ((*instance, inputs.generation(plan).since), count.to - count.from);
        let index = latest.get(&key).copied();
        match index.filter(|index: &usize| entry.time - spells[*index].last <= lull) {
            Some(index) => spells[index].extend(entry, created),
            None => {
                latest.insert(key, spells.len());
                spells.push(Spell {
                    instance: *instance,
                    first: entry,
                    largest: (entry, created),
                    last: entry.time,
                    polls: 1,
                    jobs: created.into(),
                });
            }
        }
    }
    spells
}

impl<'a> Spell<'a> {
    /// The timeline's text for this spell: what happened, and why. `cluster` is a suffix.
    pub(super) fn describe(&self, plan: &Plan, cluster: &str) -> (String, String) {
        let (largest, _) = self.largest;
        let mut why = explain::reason(plan, &largest.decision).1;
        if self.polls > 1 {
            let (polls, last) = (counted(self.polls, "poll"), self.last);
            why = format!("At {polls}, until {last}. The most at {}: {why}", largest.time);
        }
        (format!("{} created{cluster}", counted(self.jobs, "job")), why)
    }

    fn extend(&mut self, entry: &'a Entry, created: u32) {
        if created > self.largest.1 {
            self.largest = (entry, created);
        }
        self.last = entry.time;
        self.polls += 1;
        self.jobs += u64::from(created);
    }
}
