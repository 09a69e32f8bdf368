//! All that the tests of random worlds use of the crate beyond its public API.

use std::collections::BTreeMap;
use std::path::Path;

use crate::analysis::{History, Record, expectations, scores};
use crate::base::Named;
use crate::plan::{GroupSeries, Plan, SignalTables, WorkloadSeries};
use crate::scenario::Documents;
use crate::{Error, Expectation, Series};

/// A run as `dryscale run` makes it.
pub(super) struct Recorded {
    documents: Documents,
    record: Record,
}

/// The results that a recorded run and an unrecorded one both have.
pub(super) struct Results {
    pub(super) counts: BTreeMap<String, Series>,
    pub(super) scores: BTreeMap<String, f64>,
    pub(super) verdicts: Vec<Expectation>,
}

impl Recorded {
    pub(super) fn of(scenario: &str) -> Result<Self, Error> {
        let documents = Documents::from_yaml(scenario)?;
        let (plan, warnings) = documents.compile()?;
        Ok(Self { documents, record: Record::of(plan, warnings)? })
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.record.plan
    }

    pub(super) fn series(&self) -> BTreeMap<String, &Series> {
        self.record.series()
    }

    pub(super) fn scores(&self) -> BTreeMap<String, f64> {
        self.record.scores()
    }

    pub(super) fn verdicts(&self) -> &[Expectation] {
        &self.record.expectations
    }

    pub(super) fn decisions_are_in_order(&self) -> bool {
        self.record.decisions.is_sorted_by_key(|entry| entry.time)
    }

    pub(super) fn results(&self) -> Results {
        Results::new(&self.record.plan, &self.record.history, self.verdicts().to_vec())
    }

    /// Runs the same plan as `dryscale tune` does, with no recorder.
    pub(super) fn run_unrecorded(&self) -> Result<Results, Error> {
        Results::of_plan(&self.record.plan)
    }

    pub(super) fn install_signal_tables(&mut self) {
        let plan = &mut self.record.plan;
        SignalTables::of(plan, &[plan.seed]).install(plan);
    }

    pub(super) fn set(&mut self, path: &str, value: &str) -> Result<(), Error> {
        self.documents.set(path, value)
    }

    /// The scenario as `dryscale search` saves one.
    pub(super) fn export(&self) -> String {
        self.documents.export(Path::new("."), "copy", "Written: and \"read\".")
    }
}

impl Results {
    /// Runs a scenario with no recorder.
    pub(super) fn of(scenario: &str) -> Result<Self, Error> {
        Self::of_plan(&Documents::from_yaml(scenario)?.compile()?.0)
    }

    fn of_plan(plan: &Plan) -> Result<Self, Error> {
        let history = History::of(plan)?;
        Ok(Self::new(plan, &history, expectations::check_all(plan, &history)))
    }

    fn new(plan: &Plan, history: &History, verdicts: Vec<Expectation>) -> Self {
        let mut counts = BTreeMap::new();
        let mut add = |owner: &str, name: &str, series: &Series| {
            counts.insert(format!("{owner}.{name}"), series.clone());
        };
        for (owner, pods) in history.named_pods(plan) {
            WorkloadSeries::named()
                .iter()
                .for_each(|(name, it)| add(owner, name, pods.series(*it)));
        }
        for (owner, _, nodes) in history.named_nodes(plan) {
            GroupSeries::NAMED.iter().for_each(|(name, it)| add(owner, name, nodes.series(*it)));
        }
        Self { counts, scores: scores::all(plan, history), verdicts }
    }
}
