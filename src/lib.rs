//! A deterministic simulator of Kubernetes autoscaling.
//!
//! A virtual clock drives fake metric sources, which fail on a schedule, through the logic of KEDA,
//! the Horizontal Pod Autoscaler, the Cluster Autoscaler, Karpenter, Escalator and PlacementRules.
//! Load a [`Scenario`], run it, and read the [`Run`]:
//!
//! ```
//! use std::time::Duration;
//!
//! let mut scenario = dryscale::Scenario::load("scenarios/prometheus-outage.yaml")?;
//! let late_in_the_outage = Duration::from_secs(35 * 60);
//! let ready = |run: dryscale::Run| run.series("checkout.ready").unwrap().at(late_in_the_outage);
//! assert_eq!(ready(scenario.run()?), 6.0);
//!
//! scenario.set("ScaledObject/checkout/spec.fallback.behavior", "currentReplicasIfHigher")?;
//! assert!(ready(scenario.run()?) > 6.0);
//! # Ok::<(), dryscale::Error>(())
//! ```

mod advice;
mod analysis;
mod api;
mod backtest;
mod base;
mod batch;
mod cli;
mod commands;
mod control;
mod diagnostic;
mod document;
mod explain;
mod manifest;
mod model;
mod output;
mod plan;
mod plot;
mod report;
mod repository;
mod scaffold;
mod scenario;
mod sim;
mod telemetry;
mod trials;

#[cfg(doctest)]
#[doc = include_str!("../docs/search.md")]
mod manual {}
#[cfg(doctest)]
#[path = "../tests/released/mod.rs"]
mod released;
#[cfg(test)]
#[path = "../tests/white_box/mod.rs"]
mod white_box;

pub use analysis::{Expectation, Series};
pub use api::{Run, Scenario};
/// The command line, for the `dryscale` binary alone.
#[doc(hidden)]
pub use cli::main;
pub use diagnostic::Error;
pub use diagnostic::Warning;
pub use trials::FaultSchedule;
