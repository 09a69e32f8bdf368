//! Lays out one panel: its header, ribbons, grid and lines.

use std::ops::Range;

use super::bands::{Ribbon, Shown};
use super::figure::{Panel, Unit};
use super::legend::{Entry, Swatch, draw_header};
use super::scene::{Align, LEFT, Mark, RIGHT};
use super::style::{AXIS, FAINT_INK, GRID, LABEL, LineStyle, SOFT_INK};
use super::time_axis::TimeAxis;
use super::trace::Trace;
use super::value_axis::ValueAxis;

const COUNT_HEIGHT: i32 = 420;
const METRIC_HEIGHT: i32 = 260;
const HEADER_GAP: i32 = 8;
/// Keeps a line at the top tick clear of the ribbons.
const HEADROOM: i32 = 14;
const TICK_LENGTH: i32 = 9;

/// A line that climbs and falls this many times the plot's width is drawn with a finer pen.
const BUSY_TRAVEL: f64 = 4.0;

/// Draws a panel from `top` down, and returns where it ends. `traces` match its lines.
pub(super) fn draw<'a>(
    panel: &'a Panel,
    traces: &[Trace],
    time: &TimeAxis,
    shown: &mut Shown<'a>,
    top: i32,
    marks: &mut Vec<Mark>,
) -> i32 {
    let height = if panel.unit == Unit::Count { COUNT_HEIGHT } else { METRIC_HEIGHT };
    let axis = ValueAxis::new(panel.unit, traces.iter().flat_map(Trace::values));
    let styles = line_styles(panel, traces, axis.scale(0..height));
    let ribbons: Vec<_> = panel.bands.iter().filter_map(|band| shown.ribbon(band, time)).collect();
    let entries: Vec<_> = (panel.lines.iter().zip(&styles))
        .map(|(line, &style)| Entry { label: &line.label, swatch: Swatch::Line(style) })
        .chain(ribbons.iter().filter_map(Ribbon::legend_entry))
        .collect();

    let ribbons_top = draw_header(&panel.title, &entries, top, marks) + HEADER_GAP;
    let data_top = ribbons_top + ribbons.iter().map(Ribbon::height).sum::<i32>() + HEADROOM;
    let rows = data_top..data_top + height;

    draw_grid(time, &axis, rows.clone(), marks);
    draw_ribbons(&ribbons, ribbons_top..rows.end, marks);
    draw_lines(traces, &styles, axis.scale(rows.clone()), marks);
    if traces.iter().flat_map(Trace::values).next().is_none() {
        let middle = ((LEFT + RIGHT) / 2, data_top + height / 2 + LABEL.half_height());
        marks.push(Mark::text("no data", middle, Align::Center, LABEL, FAINT_INK));
    }
    rows.end
}

fn line_styles(panel: &Panel, traces: &[Trace], scale: impl Fn(f64) -> f64) -> Vec<LineStyle> {
    let style = |(index, trace): (usize, &Trace)| {
        let role = panel.lines[index].role;
        let earlier = panel.lines[..index].iter().filter(|line| line.role == role);
        let style = LineStyle::new(role, earlier.count());
        if trace.travel(&scale) > BUSY_TRAVEL * f64::from(RIGHT - LEFT) {
            style.fine()
        } else {
            style
        }
    };
    traces.iter().enumerate().map(style).collect()
}

fn draw_grid(time: &TimeAxis, axis: &ValueAxis, rows: Range<i32>, marks: &mut Vec<Mark>) {
    let rule = |at: i32| at - 1..at + 1;
    let xs: Vec<_> = time.tick_xs().map(rule).collect();
    marks.push(Mark::Bars { xs: xs.clone(), y: rows.clone(), color: GRID.into() });
    marks.push(Mark::Bars { xs, y: rows.end..rows.end + TICK_LENGTH, color: AXIS.into() });

    let scale = axis.scale(rows);
    for (value, label) in axis.ticks() {
        let y = scale(value).round() as i32;
        let color = if value == 0.0 { AXIS } else { GRID };
        marks.push(Mark::rect(LEFT..RIGHT, rule(y), color));
        let at = (LEFT - 14, y + LABEL.half_height());
        marks.push(Mark::text(label, at, Align::Right, LABEL, SOFT_INK));
    }
}

fn draw_ribbons(ribbons: &[Ribbon], rows: Range<i32>, marks: &mut Vec<Mark>) {
    // From the top down, so that no shading falls on a ribbon.
    let mut top = rows.start;
    for ribbon in ribbons {
        ribbon.draw_shading(top..rows.end, marks);
        ribbon.draw_ribbon(top, marks);
        top += ribbon.height();
    }
}

fn draw_lines(
    traces: &[Trace],
    styles: &[LineStyle],
    scale: impl Fn(f64) -> f64,
    marks: &mut Vec<Mark>,
) {
    let level = scale(0.0).round() as i32;
    let mut strokes = Vec::new();
    for (trace, &LineStyle { pen, fill }) in traces.iter().zip(styles) {
        for points in trace.project(&scale) {
            marks.extend(fill.map(|color| Mark::Area { edge: points.clone(), level, color }));
            strokes.push(Mark::Stroke { points, pen });
        }
    }
    // After every area, so that none veils a line.
    marks.append(&mut strokes);
}
