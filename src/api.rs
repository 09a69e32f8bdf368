//! The library's two entry points: a [`Scenario`], and the [`Run`] that it gives.

use std::path::Path;

use proptest::strategy::Strategy;

use crate::advice::Review;
use crate::analysis::{Expectation, History, Record, Series};
use crate::diagnostic::{Error, Warning};
use crate::output::{DATA_FILES, Outputs, REPORT_FILES, Staged};
use crate::scenario::{Documents, Inputs};
use crate::trials::{FaultSchedule, Schedules};

/// A scenario with its manifests, ready to be adjusted and run any number of times.
#[derive(Clone, Debug)]
pub struct Scenario {
    documents: Documents,
    /// The files that were read in loading.
    inputs: Inputs,
}

impl Scenario {
    /// Reads a scenario file, and the manifests that it lists.
    ///
    /// # Errors
    /// If a file can't be read or is not YAML. The values in it are checked by [`Self::run`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let documents = Documents::load(path.as_ref(), None)?;
        Ok(Self { documents, inputs: Inputs::of_scenario(path.as_ref()) })
    }

    /// Reads a scenario from text. Paths in it are relative to the working directory.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn from_yaml(yaml: &str) -> Result<Self, Error> {
        Documents::from_yaml(yaml).map(|documents| Self { inputs: documents.inputs(), documents })
    }

    /// Sets one value, as `dryscale run --set PATH=VALUE` does.
    ///
    /// `path` is a key of the scenario, such as `seed` or `faults[0].for`, or a field of a
    /// manifest, such as `ScaledObject/web/spec.triggers[0].metadata.threshold`.
    ///
    /// # Errors
    /// If the path is malformed or names no object.
    pub fn set(&mut self, path: &str, value: impl ToString) -> Result<&mut Self, Error> {
        self.documents.set(path, &value.to_string())?;
        Ok(self)
    }

    /// A [proptest] strategy for faults that this scenario could meet, as `dryscale search` draws
    /// them. The scenario's `search` block narrows it. A failing schedule shrinks by dropping,
    /// merging and shortening its faults.
    ///
    /// ```
    /// use dryscale::Scenario;
    /// use proptest::prelude::*;
    ///
    /// let scenario = Scenario::load("scenarios/prometheus-outage.yaml")?;
    /// proptest!(ProptestConfig::with_cases(32), |(faults in scenario.fault_schedules()?)| {
    ///     let run = scenario.with_faults(&faults).run().unwrap();
    ///     let ready = run.series("checkout.ready").unwrap();
    ///     prop_assert!(ready.changes().all(|(_, pods)| pods >= 2.0), "below minReplicaCount");
    /// });
    /// # Ok::<(), dryscale::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::run`], or if nothing in the scenario can fail.
    pub fn fault_schedules(
        &self,
    ) -> Result<impl Strategy<Value = FaultSchedule> + Clone + use<>, Error> {
        let documents = self.documents.without_counterexample();
        let (plan, _) = documents.compile()?;
        Ok(Schedules::new(&documents.search_config(&plan)?, &plan, &History::of(&plan)?))
    }

    /// A copy of this scenario, with `faults` added after its own. They take the place of any that
    /// are marked as a `counterexample`, as in a test that `dryscale search --save` wrote.
    pub fn with_faults(&self, faults: &FaultSchedule) -> Self {
        let mut copy = Self { documents: self.documents.without_counterexample(), ..self.clone() };
        faults.add_to(&mut copy.documents);
        copy
    }

    /// Simulates the scenario. The same scenario and seed always give the same run.
    ///
    /// # Errors
    /// If the scenario is invalid, a cluster would refuse a manifest, or a limit is exceeded.
    pub fn run(&self) -> Result<Run, Error> {
        let (plan, warnings) = self.documents.compile()?;
        let mut inputs = self.inputs.clone();
        inputs.extend(self.documents.inputs());
        Record::of(plan, warnings).map(|record| Run {
            record,
            documents: self.documents.clone(),
            inputs,
        })
    }
}

/// The results of one simulation.
#[derive(Debug)]
pub struct Run {
    record: Record,
    documents: Documents,
    inputs: Inputs,
}

impl Run {
    /// The series with this name in `trajectories.csv`, such as `web.ready`.
    pub fn series(&self, name: &str) -> Option<&Series> {
        self.record.series().remove(name)
    }

    /// Every series with its name, in name order.
    pub fn all_series(&self) -> impl Iterator<Item = (String, &Series)> {
        self.record.series().into_iter()
    }

    /// The score with this name in `summary.json`, such as `web.podHours`.
    pub fn score(&self, name: &str) -> Option<f64> {
        self.record.scores().remove(name)
    }

    /// Whether every expectation held. A scenario without any passes.
    pub fn passed(&self) -> bool {
        self.record.passed()
    }

    /// The scenario's expectations, in its order.
    pub fn expectations(&self) -> &[Expectation] {
        &self.record.expectations
    }

    /// The warnings, most harmful first.
    pub fn warnings(&self) -> &[Warning] {
        &self.record.warnings
    }

    /// Writes the reports, plots and data files into `folder`, as `dryscale run` does. That
    /// runs the scenario again, to try the fixes that the reports give.
    ///
    /// # Errors
    /// If they can't be written, or one would replace the scenario, a manifest or a trace. The
    /// folder's earlier contents are then left intact.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let (folder, inputs) = (folder.as_ref(), self.inputs.clone());
        let guard =
            Outputs::default().folder(folder, &[REPORT_FILES, DATA_FILES]).check(inputs, false)?;
        guard.commit_or_discard([Staged::run(folder, &Review::run(&self.documents)?)])
    }
}
