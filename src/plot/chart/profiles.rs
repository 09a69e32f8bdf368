//! A grid of small panels, each showing what one parameter does.

use super::callouts::{self, along};
use super::frame::{self, LEADING, Rect, TICKS_HEIGHT};
use super::model::{Callout, Profile, Profiles};
use super::scale::Scale;
use super::symbols;
use crate::plot::layout::PANEL_GAP;
use crate::plot::legend::draw_header;
use crate::plot::scene::{Align, LEFT, Mark, Pen, RIGHT};
use crate::plot::style::{AXIS, CAPTION, INK, LABEL, SOFT_INK};

const GUTTER: i32 = 56;
/// How far a label may stick out, which is too little to meet the next panel's.
const OVERHANG: i32 = 16;
const HEADROOM: i32 = 34;
const TITLE_LINES: usize = 3;
const INTERVALS: u8 = 6;

/// Draws the chart from `top` down, and returns where it ends.
pub(super) fn draw(profiles: &Profiles, top: i32, marks: &mut Vec<Mark>) -> i32 {
    let points = profiles.panels.iter().flat_map(|panel| panel.points.iter().flatten());
    let scale = Scale::linear(points.map(|&(value, _)| value), INTERVALS);
    let (across, height) = match profiles.panels.len() {
        0 | 1 => (1, 520),
        2 | 4 => (2, 400),
        _ => (3, 300),
    };
    let width = (RIGHT - LEFT + GUTTER) / across - GUTTER;

    let mut y = draw_header(&profiles.y_label, &symbols::legend(), top, marks);
    for row in profiles.panels.chunks(across as usize) {
        let lefts = (LEFT..).step_by((width + GUTTER) as usize);
        let captions = row.iter().zip(lefts.clone());
        let ends = captions.map(|(panel, left)| draw_caption(panel, left, width, y, marks));
        let top = ends.max().unwrap_or(y) + HEADROOM;
        for (panel, left) in row.iter().zip(lefts) {
            draw_panel(panel, &scale, &Rect { x: left..left + width, y: top..top + height }, marks);
        }
        y = top + height + TICKS_HEIGHT;
    }
    y
}

/// Draws a panel's title and note, and returns where they end.
fn draw_caption(panel: &Profile, left: i32, width: i32, top: i32, marks: &mut Vec<Mark>) -> i32 {
    let title = CAPTION.wrap_path(&panel.title, width, TITLE_LINES);
    let note = panel.note.iter().map(|note| (LABEL.fit(note, width), LABEL, SOFT_INK));
    let mut y = top + PANEL_GAP / 2;
    for (line, font, color) in title.into_iter().map(|line| (line, CAPTION, INK)).chain(note) {
        y += LEADING;
        marks.push(Mark::text(line, (left, y), Align::Left, font, color));
    }
    y
}

fn draw_panel(panel: &Profile, scale: &Scale, area: &Rect, marks: &mut Vec<Mark>) {
    let count = panel.ticks.len();
    let x = |index: usize| area.x.start + (area.x.len() * (2 * index + 1) / (2 * count)) as i32;
    let point = |index: usize| {
        let (value, standing) = (*panel.points.get(index)?).filter(|point| point.0.is_finite())?;
        Some(((x(index), scale.y(value, &area.y)), standing))
    };
    frame::draw_levels(scale, area, marks);
    let ticks = panel.ticks.iter().enumerate().map(|(at, tick)| (x(at), tick));
    frame::draw_ticks(ticks, area, OVERHANG, marks);

    let points: Vec<_> = (0..count).map(point).collect();
    let mut data = Vec::new();
    for run in points.split(Option::is_none).filter(|run| run.len() > 1) {
        let points: Vec<_> = run.iter().flatten().map(|point| point.0).collect();
        data.extend(along(&points));
        marks.push(Mark::Stroke { points, pen: Pen::solid(AXIS, 2) });
    }
    let points: Vec<_> = points.into_iter().flatten().collect();
    data.extend(points.iter().map(|point| point.0));
    symbols::draw(&points, marks);
    if points.is_empty() {
        frame::draw_no_data(area, marks);
    }

    // A named value without a result is marked on the axis.
    let named = panel.callouts.iter().filter(|callout| callout.at < count).map(|callout| Callout {
        label: callout.label.clone(),
        at: point(callout.at).map_or((x(callout.at), area.y.end), |point| point.0),
    });
    callouts::draw(named, area, Vec::new(), data, marks);
}
