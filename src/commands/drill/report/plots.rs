//! The plots of the worst drills, each with the other side's count laid under it.

use serde::Serialize;

use super::Scenarios;
use super::rows::{self, Row};
use crate::analysis::Record;
use crate::commands::drill::{Assessment, Findings};
use crate::diagnostic::Result;
use crate::plot::LineRole;
use crate::report::{Gallery, figures, subject};
use crate::scaffold::pod_count;

/// The most drills that are plotted, since drawing takes far longer than drilling.
const PLOTS: usize = 4;

#[derive(Serialize)]
pub(super) struct Plot {
    heading: String,
    /// The commands that replay it, one a line, in the report's folder.
    commands: String,
    file_stem: String,
    svg: String,
}

/// Draws the plots. `scenarios` has the file name of each assessment's drills.
pub(super) fn draw(
    findings: &Findings,
    scenarios: &[Scenarios],
    gallery: &mut Gallery,
) -> Result<Vec<Plot>> {
    let mut rows: Vec<(usize, usize, Row)> = Vec::new();
    for (index, assessment) in findings.assessments.iter().enumerate() {
        let mut own = rows::of(assessment);
        own.retain(|row| !row.is_uneventful());
        own.sort_by(|a, b| b.is_marked().cmp(&a.is_marked()).then(b.worst().total_cmp(&a.worst())));
        rows.extend(own.into_iter().enumerate().map(|(rank, row)| (rank, index, row)));
    }
    // Each scalable's worst comes before any one's second worst.
    rows.sort_by_key(|(rank, _, row)| (!row.is_marked(), *rank));
    let mut plots = Vec::new();
    for (_, index, row) in rows.iter().take(PLOTS) {
        let (assessment, drill) = (&findings.assessments[*index], row.drills[0]);
        let suite = &assessment.own.suite;
        let record = suite.replay(drill, &[])?;
        let Some(subject) = subject::foremost(&record) else { continue };
        let mut figure = figures::of(&record, subject);
        let other = other_side(assessment, drill)?;
        let references = [("without the fault", suite.healthy(drill))].into_iter();
        let references = references.chain(other.as_ref().map(|(label, record)| (*label, record)));
        let lines = references.map(|(label, Record { plan, history, .. })| {
            figures::steps(label, LineRole::Reference, pod_count(plan, history))
        });
        if let Some(replicas) = figure.panels.first_mut() {
            replicas.lines.splice(..0, lines);
        }
        (figure.title, figure.subtitle) =
            (suite.scalable.title.clone(), suite.drills[drill].trial.to_string());
        let (file_stem, svg) = gallery.add(&format!("drill-{}", plots.len() + 1), &figure)?;

        let mut commands = format!("dryscale run {}", scenarios[*index].drills[drill]);
        if assessment.patched.is_some() {
            let flags = Vec::from_iter(assessment.cures.assignments().iter().map(|it| it.flag()));
            commands = format!("{commands}\n{commands} {}", flags.join(" "));
        }
        plots.push(Plot {
            heading: format!("{}: {}", figure.title, figure.subtitle),
            commands,
            file_stem,
            svg,
        });
    }
    Ok(plots)
}

/// The same drill with the patch, or in the base, and its label.
fn other_side(assessment: &Assessment, drill: usize) -> Result<Option<(&'static str, Record)>> {
    if assessment.patched.is_some() {
        let record = assessment.own.suite.replay(drill, &assessment.cures.assignments())?;
        return Ok(Some(("with the patch", record)));
    }
    let base = assessment.base.as_ref().zip(assessment.base_drill(drill));
    base.map(|(base, (drill, _))| Ok(("the base", base.suite.replay(drill, &[])?))).transpose()
}
