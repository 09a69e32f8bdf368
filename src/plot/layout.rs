//! Turns a figure into a scene: the heading, the panels and the time axis, from the top down.

use super::bands::ShownBands;
use super::figure::Figure;
use super::scene::{Align, DOTS_PER_PIXEL, LEFT, Mark, RIGHT, Scene};
use super::style::{INK, SOFT_INK, SUBTITLE, TITLE};
use super::time_axis::TimeAxis;
use super::trace::Trace;
use super::{DrawError, panel};
use crate::base::limits;

/// The most points that a scene should hold. In an SVG, each takes about nine bytes.
const POINT_BUDGET: usize = 15_000;
/// The widest column that lines are thinned to for the sake of that budget.
const MAX_COLUMN: i32 = 8;

const MARGIN: i32 = 36;
const SUBTITLE_LINES: usize = 2;
const SUBTITLE_LEADING: i32 = 38;
pub(super) const PANEL_GAP: i32 = 36;
const FIRST_HEIGHT: i32 = 420;
const OTHER_HEIGHT: i32 = 260;

pub(super) fn scene(figure: &Figure) -> Result<Scene, DrawError> {
    check_size(figure)?;
    let time = TimeAxis::new(figure.start, figure.seconds);
    let traces = traces(figure, &time);

    let mut column = DOTS_PER_PIXEL;
    loop {
        let scene = compose(figure, &time, &traces, [DOTS_PER_PIXEL, column]);
        if column >= MAX_COLUMN || scene.marks.iter().map(cost).sum::<usize>() <= POINT_BUDGET {
            return Ok(scene);
        }
        column += DOTS_PER_PIXEL;
    }
}

/// Scenes with fewer and fewer points, in the first panel too.
pub(super) fn ever_coarser(figure: &Figure) -> Result<impl Iterator<Item = Scene>, DrawError> {
    check_size(figure)?;
    let time = TimeAxis::new(figure.start, figure.seconds);
    let traces = traces(figure, &time);
    let columns = [[4, 12], [8, 24], [16, 48], [48, 96]];
    Ok(columns.into_iter().map(move |columns| compose(figure, &time, &traces, columns)))
}

fn traces(figure: &Figure, time: &TimeAxis) -> Vec<Vec<Trace>> {
    (figure.panels.iter())
        .map(|panel| panel.lines.iter().map(|line| Trace::new(line, time)).collect())
        .collect()
}

fn check_size(figure: &Figure) -> Result<(), DrawError> {
    let lanes = figure.panels.iter().flat_map(|panel| &panel.lanes);
    let parts = (figure.panels.iter().map(|panel| panel.lines.len() + panel.bands.len()))
        .chain(lanes.clone().map(|lane| lane.bands.len()))
        .sum();
    DrawError::check("panels", figure.panels.len(), limits::PANELS)?;
    DrawError::check("lanes", lanes.count(), limits::LANES)?;
    DrawError::check("lines and bands", parts, limits::LINES_AND_BANDS)
}

/// Lays out a scene. Lines are thinned to `columns`: the first panel's, then the others'.
fn compose(figure: &Figure, time: &TimeAxis, traces: &[Vec<Trace>], columns: [i32; 2]) -> Scene {
    let mut marks = Vec::new();
    let mut shown = ShownBands::default();
    let mut y = draw_heading(&figure.title, &figure.subtitle, &mut marks);
    for (index, (panel, traces)) in figure.panels.iter().zip(traces).enumerate() {
        // The first panel matters most, so it is taller and the others are thinned more.
        let (height, column) =
            if index == 0 { (FIRST_HEIGHT, columns[0]) } else { (OTHER_HEIGHT, columns[1]) };
        let top = y + PANEL_GAP;
        y = if panel.lanes.is_empty() {
            let traces: Vec<_> = traces.iter().map(|trace| trace.thin(column)).collect();
            panel::draw_graph(panel, &traces, height, time, &mut shown, top, &mut marks)
        } else {
            panel::draw_gantt(panel, time, &mut shown, top, &mut marks)
        };
    }
    if !figure.panels.is_empty() {
        time.draw_labels(y, &mut marks);
        y += TimeAxis::HEIGHT;
    }
    finish(marks, y)
}

/// A scene with a margin below `bottom`.
pub(super) fn finish(marks: Vec<Mark>, bottom: i32) -> Scene {
    Scene { height: (bottom + MARGIN) / DOTS_PER_PIXEL * DOTS_PER_PIXEL, marks }
}

/// Draws the title and the subtitle, and returns where they end.
pub(super) fn draw_heading(title: &str, subtitle: &str, marks: &mut Vec<Mark>) -> i32 {
    let room = RIGHT - LEFT;
    let mut y = MARGIN + TITLE.size;
    marks.push(Mark::text(TITLE.fit(title, room), (LEFT, y), Align::Left, TITLE, INK));
    y += 6;
    for line in SUBTITLE.wrap(subtitle, room, SUBTITLE_LINES) {
        y += SUBTITLE_LEADING;
        marks.push(Mark::text(line, (LEFT, y), Align::Left, SUBTITLE, SOFT_INK));
    }
    y
}

/// A mark's share of the budget: its points, and the markup around them counted as points.
fn cost(mark: &Mark) -> usize {
    match mark {
        Mark::Bars { xs, .. } => 6 + 4 * xs.len(),
        Mark::Area { edge, .. } => 8 + edge.len(),
        Mark::Stroke { points, .. } => 10 + points.len(),
        Mark::Segments { ends, .. } => 10 + 2 * ends.len(),
        Mark::Tiles { corners, .. } => 6 + 2 * corners.len(),
        Mark::Text(_) => 20,
    }
}
