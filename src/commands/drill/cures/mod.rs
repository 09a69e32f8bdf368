//! The changes that cure a suite's drills. Every one has been run before it is named.

mod knobs;
mod search;

use super::suite::{Outcome, Suite};
use crate::diagnostic::Result;
use crate::scenario::Assignment;
pub(super) use knobs::Change;
use knobs::{Knob, Role};
use search::{Choice, Goal, Search};

#[derive(Default)]
pub(super) struct Cures {
    /// The fewest changes that cure all that can be cured at no cost while all is healthy.
    pub(super) patch: Vec<PatchItem>,
    /// The drills that the patch cures.
    pub(super) cured: Vec<usize>,
    /// The cost of the healthy cycle with the patch.
    pub(super) hours: f64,
    /// The cures for what the patch leaves, cheapest first. Each goes on top of the patch.
    pub(super) offers: Vec<Offer>,
}

pub(super) struct PatchItem {
    pub(super) change: Change,
    /// The drills that the patch does not cure without it.
    pub(super) needed_by: Vec<usize>,
    /// What cures the same drills in its place.
    pub(super) second: Option<Offer>,
}

/// A cure that is left out of the patch.
pub(super) struct Offer {
    pub(super) changes: Vec<Change>,
    pub(super) cured: Vec<usize>,
    /// The cost of the healthy cycle with it.
    pub(super) hours: f64,
}

impl Cures {
    /// `outcomes` and `hours` are those of the manifests as they are.
    pub(super) fn of(suite: &Suite, outcomes: &[Outcome], hours: f64) -> Result<Self> {
        let mut harmed: Vec<usize> =
            (0..outcomes.len()).filter(|it| outcomes[*it].is_harmed()).collect();
        if harmed.is_empty() {
            return Ok(Self { hours, ..Self::default() });
        }
        let mut search = Search::new(suite, outcomes, hours, knobs::of(suite)?);
        let free = search.knobs_that_are(Role::Free);
        let (patch, cured) =
            search.cure(&Choice::new(), &free, Goal::AnyForFree(&harmed)).unwrap_or_default();
        harmed.retain(|drill| !cured.contains(drill));

        let item = |knob: &usize| {
            let mut rest = patch.clone();
            let change = search.changes(&Choice::from_iter(rest.remove_entry(knob))).remove(0);
            let needed_by =
                cured.iter().copied().filter(|it| !search.cures(&rest, &[*it])).collect();
            let mut others = search.knobs_that_are(Role::Spare);
            others.extend(free.iter().filter(|other| *other != knob));
            let mut groups = std::iter::once(Vec::new()).chain(search.costly_groups());
            let second = groups.find_map(|group| {
                offer(&mut search, &rest, &[group, others.clone()].concat(), Goal::All(&cured))
            });
            PatchItem { change, needed_by, second }
        };
        let items = patch.keys().map(item).collect();

        let groups = search.costly_groups().into_iter();
        let mut found: Vec<Offer> = groups
            .filter_map(|group| {
                offer(&mut search, &patch, &[group, free.clone()].concat(), Goal::Any(&harmed))
            })
            .collect();
        found.sort_by(|a, b| a.hours.total_cmp(&b.hours));
        let mut offers = Vec::<Offer>::new();
        for offer in found {
            // A dearer cure is worth naming only for what no cheaper one cures.
            if !offers.iter().any(|cheaper| offer.cured.iter().all(|it| cheaper.cured.contains(it)))
            {
                offers.push(offer);
            }
        }
        Ok(Self { patch: items, cured, hours: search.hours(&patch).unwrap_or(hours), offers })
    }

    pub(super) fn assignments(&self) -> Vec<Assignment> {
        self.patch.iter().flat_map(|item| item.change.assignments.clone()).collect()
    }
}

fn offer(search: &mut Search, base: &Choice, knobs: &[usize], goal: Goal) -> Option<Offer> {
    let (mut choice, cured) = search.cure(base, knobs, goal)?;
    let hours = search.hours(&choice)?;
    choice.retain(|knob, _| !base.contains_key(knob));
    Some(Offer { changes: search.changes(&choice), cured, hours })
}
