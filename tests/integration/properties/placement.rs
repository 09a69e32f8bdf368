//! The placement controller's rounds.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::{Counts, assert_reached, platform};
use crate::harness::decisions;
use crate::worlds::faults::Fault;
use crate::worlds::platform::{Advisor, Rule};
use crate::worlds::{World, config};

const YEAR: u32 = 365 * 24 * 3_600;
const RESYNC: u32 = 10 * 3_600;

proptest! {
    #![proptest_config(config(256))]

    /// The same answers give the same decision. So a new one needs a round that opened no earlier
    /// than the last decision or edit, and in which each advisor had its time to answer.
    #[test]
    fn no_decision_comes_from_an_unfinished_round(world in platform::placed()) {
        let (run, rule) = (world.run(), world.rule.as_ref().unwrap());
        let decisions: BTreeSet<u32> = rule
            .clusters
            .iter()
            .flat_map(|cluster| Counts::of(&run, &format!("board@{cluster}.placed")).changes())
            .filter_map(|(time, placed)| ((time, placed) != (0, 0)).then_some(time))
            .collect();
        for &decided in &decisions {
            let edit = rule.edits.range(..=decided).next_back().map(|(time, _)| time);
            let opened = *decisions.range(..decided).next_back().max(edit).unwrap_or(&0);
            for advisor in &rule.advisors {
                let could_answer =
                    (opened + advisor.latency..=decided).any(|time| !world.is_faulty(advisor.name, time));
                prop_assert!(could_answer, "{} had not answered by {decided}s", advisor.name);
            }
        }
    }
}

proptest! {
    #![proptest_config(config(16))]

    /// Upstream resets once for each answer, for as long as there is no candidate.
    #[test]
    fn a_year_with_no_candidates_takes_few_decisions(world in years_without_candidates()) {
        let run = world.run();
        let (latency, returns) = (world.rule.unwrap().advisors[0].latency, world.faults[0].length);
        let looks: u64 =
            decisions(&run).iter().map(|it| 1 + it["repeats"].as_u64().unwrap_or(0)).sum();
        let causes = u64::from(YEAR / RESYNC + 2);
        prop_assert!(looks <= 3 * causes, "{looks} looks for {causes} causes");

        // Skipping the loop keeps its phase, which each resync starts anew.
        let placed = returns.map(|returns| {
            let resync = (returns - 1) / RESYNC * RESYNC;
            let noticed = resync + (returns - resync).next_multiple_of(latency).min(RESYNC);
            (noticed + latency, 1)
        });
        prop_assert_eq!(Counts::of(&run, "board@eu.placed").changes().nth(1), placed);
    }
}

/// Worlds of a year whose only cluster is lost from the start, and may come back.
fn years_without_candidates() -> impl Strategy<Value = World> {
    (1..120u32, prop::option::of(1..YEAR - 240)).prop_map(|(latency, returns)| {
        let recommends = Some([("eu", 100)].into());
        let rule = Rule {
            replicas: None,
            clusters: vec!["eu"],
            advisors: vec![Advisor { name: "cost", latency, role: "priority", recommends }],
            edits: [].into(),
            resync: RESYNC,
        };
        let loss = Fault::once(("cluster", "eu", "lost"), 0, returns);
        World { rule: Some(rule), faults: vec![loss], ..World::empty(YEAR) }
    })
}

#[test]
fn the_worlds_reach_later_rounds_and_silent_advisors() {
    assert_reached(platform::placed(), |world, run| {
        let rule = world.rule.as_ref().unwrap();
        let placements =
            rule.clusters.iter().map(|it| Counts::of(run, &format!("board@{it}.placed")));
        let moves = placements.flat_map(Counts::falls).next().is_some();
        [
            ("a move after several answers", moves && rule.advisors.len() > 1),
            (
                "a move with a silent advisor",
                moves && world.faults.iter().any(|it| it.mode == "silent"),
            ),
        ]
    });
}
