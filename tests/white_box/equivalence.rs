//! Other ways to run a world, none of which may change a result by a bit.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use super::world::World;
use crate::analysis::history::History;
use crate::analysis::{Expectation, Record, Series, expectations, scores};
use crate::input::Documents;
use crate::sim::plan::{GroupSeries, Plan, SignalTables, WorkloadSeries};

/// What a recorded run and an unrecorded one both know.
struct Outcome {
    counts: BTreeMap<String, Series>,
    scores: BTreeMap<String, f64>,
    verdicts: Vec<(bool, String)>,
}

pub(super) fn check(world: &World, documents: Documents, record: Record) -> TestCaseResult {
    let Record { mut plan, history, expectations, .. } = record;
    let mut recorded = Outcome::new(&plan, &history, &expectations);
    recorded.recurs_in(&Outcome::unrecorded(&plan)?, "unrecorded")?;
    SignalTables::of(&plan, &[plan.seed]).install(&mut plan);
    recorded.recurs_in(&Outcome::unrecorded(&plan)?, "with tables of signals")?;

    // Reading a scenario takes longer than running it, so the worlds take turns at these.
    let (yaml, how) = match plan.seed % 6 {
        0 => (exported(&documents, &plan), "written and read"),
        1 => (exported(&touched(world, documents)?, &plan), "with its manifests written anew"),
        2 | 3 => {
            recorded.scores.remove("cost");
            (world.with_stranger.to_string(), "with a stranger")
        }
        _ => return Ok(()),
    };
    recorded.recurs_in(&Outcome::unrecorded(&Documents::from_yaml(&yaml)?.compile()?.0)?, how)
}

fn exported(documents: &Documents, plan: &Plan) -> String {
    documents.export(Path::new("."), plan, "twin", "Written: and \"read\".")
}

/// Sets a field of a manifest to what it is, which counts as a change.
fn touched(world: &World, mut documents: Documents) -> Result<Documents, TestCaseError> {
    let manifests = world.scenario["manifests"].as_array().into_iter().flatten();
    let (app, (kind, max)) = (world.apps[0].name, world.apps[0].scaler.words());
    for manifest in manifests.filter(|manifest| manifest["metadata"]["name"] == app) {
        documents.set(&format!("{kind}/{app}/spec.{max}"), &manifest["spec"][max].to_string())?;
    }
    Ok(documents)
}

impl Outcome {
    fn new(plan: &Plan, history: &History, verdicts: &[Expectation]) -> Self {
        let mut counts = BTreeMap::new();
        let mut add = |owner: &str, name: &str, series: &Series| {
            counts.insert(format!("{owner}.{name}"), series.clone());
        };
        for (owner, pods) in history.named_pods(plan) {
            WorkloadSeries::NAMED.iter().for_each(|(name, it)| add(owner, name, pods.series(*it)));
        }
        for (owner, nodes) in history.named_nodes(plan) {
            GroupSeries::NAMED.iter().for_each(|(name, it)| add(owner, name, nodes.series(*it)));
        }
        let verdicts = verdicts.iter().map(|it| (it.passed(), it.message().to_owned())).collect();
        Self { counts, scores: scores::all(plan, history), verdicts }
    }

    fn unrecorded(plan: &Plan) -> Result<Self, TestCaseError> {
        let history = History::of(plan)?;
        Ok(Self::new(plan, &history, &expectations::check_all(plan, &history)))
    }

    /// `twin` may have more.
    fn recurs_in(&self, twin: &Self, how: &str) -> TestCaseResult {
        for (name, series) in &self.counts {
            prop_assert_eq!(Some(series), twin.counts.get(name), "{}, {}", name, how);
        }
        for (name, score) in &self.scores {
            prop_assert_eq!(Some(score), twin.scores.get(name), "{}, {}", name, how);
        }
        prop_assert_eq!(
            Some(&self.verdicts[..]),
            twin.verdicts.get(..self.verdicts.len()),
            "{}",
            how
        );
        Ok(())
    }
}
