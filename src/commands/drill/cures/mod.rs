//! The changes that cure a suite's drills. Every one has been run before it is named.

mod knobs;
mod search;

use super::Side;
use super::loss::CURED;
use crate::diagnostic::Result;
use crate::scenario::Assignment;
pub(super) use knobs::Change;
use knobs::{Knob, Role};
use search::{Choice, Goal, HEALTHY, Search};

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
    /// A cure for what is lost with no fault at all.
    pub(super) when_healthy: Option<Offer>,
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
    /// Whether it leaves the autoscaler no room to scale.
    pub(super) pins_the_count: bool,
}

impl Cures {
    pub(super) fn of(side: &Side) -> Result<Self> {
        let Side { suite, outcomes, hours, .. } = side;
        let hours = *hours;
        let mut harmed: Vec<usize> =
            (0..outcomes.len()).filter(|it| outcomes[*it].is_harmed()).collect();
        if harmed.is_empty() && side.healthy_loss <= CURED {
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
                cured.iter().copied().filter(|it| !search.is_cured(&rest, *it)).collect();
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
        let when_healthy = when_healthy(&mut search, side);
        let hours = search.hours(&patch).unwrap_or(hours);
        Ok(Self { patch: items, cured, hours, offers, when_healthy })
    }

    pub(super) fn assignments(&self) -> Vec<Assignment> {
        self.patch.iter().flat_map(|item| item.change.assignments.clone()).collect()
    }
}

/// The cheapest cure of one kind, or else one that combines the kinds. A higher minimum comes last,
/// since it fits only the assumed load, and would hide a defect.
fn when_healthy(search: &mut Search, side: &Side) -> Option<Offer> {
    if side.healthy_loss <= CURED {
        return None;
    }
    let (free, floor) = (search.knobs_that_are(Role::Free), search.knobs_that_are(Role::Floor));
    let mut groups = search.costly_groups();
    groups.retain(|group| *group != floor);
    let mut cure = |knobs: &[usize]| {
        offer(search, &Choice::new(), &[knobs, &free].concat(), Goal::All(&[HEALTHY]))
    };
    let single = groups.iter().filter_map(|group| cure(group));
    let cheapest = single.min_by(|a, b| a.hours.total_cmp(&b.hours));
    cheapest
        .or_else(|| cure(&groups.concat()))
        .or_else(|| side.defect.is_none().then(|| cure(&floor))?)
}

fn offer(search: &mut Search, base: &Choice, knobs: &[usize], goal: Goal) -> Option<Offer> {
    let (mut choice, cured) = search.cure(base, knobs, goal)?;
    let (hours, pins_the_count) = (search.hours(&choice)?, search.pins_the_count(&choice));
    choice.retain(|knob, _| !base.contains_key(knob));
    Some(Offer { changes: search.changes(&choice), cured, hours, pins_the_count })
}
