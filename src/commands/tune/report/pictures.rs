//! The report's pictures: the charts, and a run before and after. They are drawn in parallel, since
//! they take as long as a hundred candidates do.

use serde::Serialize;

use super::{charts, words};
use crate::batch::Workers;
use crate::commands::tune::study::{Finalist, Study};
use crate::diagnostic::Result;
use crate::plot::{self, Chart};
use crate::report::{figures, subject};

#[derive(Serialize)]
pub(super) struct Picture {
    heading: String,
    pub(super) file_stem: String,
    pub(super) svg: String,
}

enum Content<'a> {
    Chart(&'a Chart),
    Run(&'a Finalist),
}

/// Each picture, with its PNG file.
pub(super) fn all(study: &Study, workers: &Workers) -> Result<Vec<(Picture, Vec<u8>)>> {
    let (heading, after) = match (study.recommended(), &study.choice) {
        (Some(recommended), _) => ("After", recommended),
        (None, Some(choice)) => ("Not safe to apply", choice),
        (None, None) if study.best().is_some() => ("The best so far", &study.leader),
        (None, None) => ("The nearest miss", &study.leader),
    };
    let charts = charts::all(study);
    let listed = Vec::from_iter(
        charts.iter().map(|(stem, heading, chart)| (*stem, *heading, Content::Chart(chart))).chain(
            [
                ("before", "Before", Content::Run(&study.baseline)),
                ("after", heading, Content::Run(after)),
            ],
        ),
    );
    let drawn = workers.map(&listed, |(stem, heading, content)| {
        let Some((svg, png)) = draw(study, heading, content)? else { return Ok(None) };
        Ok(Some((Picture { heading: heading.to_string(), file_stem: stem.to_string(), svg }, png)))
    });
    drawn.into_iter().filter_map(Result::transpose).collect()
}

/// The SVG and the PNG, unless a run has nothing to show.
fn draw(study: &Study, heading: &str, content: &Content) -> Result<Option<(String, Vec<u8>)>> {
    let finalist = match content {
        Content::Chart(chart) => {
            return Ok(Some(plot::chart(chart)?));
        }
        Content::Run(finalist) => finalist,
    };
    let record = study.record(finalist)?;
    let Some(subject) = subject::foremost(&record) else { return Ok(None) };
    let mut figure = figures::of(&record, subject);
    figure.subtitle = format!("{heading}: {}", words::settings_in_words(study, finalist));
    Ok(Some(plot::both(&figure)?))
}
