//! `dryscale search`: tries random fault schedules against a scenario's expectations, and gives each
//! counterexample as a regression test, with a fix that passes it.

mod cure;
mod regression;
pub(crate) mod report;
mod terminal;

pub(crate) use terminal::terminal;

use crate::diagnostic::Result;
use crate::trials::{Counterexample, Findings, Searcher};
use cure::Cure;
use regression::Regression;

/// What is offered for one counterexample.
pub(crate) struct FollowUp {
    regression: Regression,
    cure: Option<Cure>,
}

/// The follow-up of each counterexample, in their order.
pub(crate) fn follow_up(searcher: &Searcher, findings: &Findings) -> Result<Vec<FollowUp>> {
    searcher.progress.begin_phase("Trying fixes", findings.counterexamples.len() as u64);
    let of = |counterexample: &Counterexample| {
        let regression = Regression::of(counterexample, &searcher.config);
        let cure = Cure::find(searcher, &regression)?;
        searcher.progress.step();
        Ok(FollowUp { regression, cure })
    };
    findings.counterexamples.iter().map(of).collect()
}
