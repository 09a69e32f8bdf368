//! Lays out one panel: its header, ribbons, grid, and lines or lanes.

use std::ops::Range;

use super::bands::{Ribbon, ShownBands};
use super::figure::Panel;
use super::lanes::Gantt;
use super::legend::{Entry, Swatch, draw_header};
use super::scene::{Align, LEFT, Mark, RIGHT};
use super::style::{AXIS, FAINT_INK, GRID, LABEL, LineStyle, SOFT_INK};
use super::time_axis::TimeAxis;
use super::trace::Trace;
use super::value_axis::ValueAxis;

const HEADER_GAP: i32 = 8;
/// The room that keeps a line at the top tick clear of the ribbons.
const HEADROOM: i32 = 14;
pub(super) const TICK_LENGTH: i32 = 9;

/// A line that climbs and falls this many times the plot's width is drawn with a finer pen.
const BUSY_TRAVEL: f64 = 4.0;

/// Draws a panel of lines from `top` down, and returns where it ends. `traces` match its lines.
pub(super) fn draw_graph<'a>(
    panel: &'a Panel,
    traces: &[Trace],
    height: i32,
    time: &TimeAxis,
    shown: &mut ShownBands<'a>,
    top: i32,
    marks: &mut Vec<Mark>,
) -> i32 {
    let axis = ValueAxis::new(panel.unit, traces.iter().flat_map(Trace::values));
    let styles = line_styles(panel, traces, axis.scale(0..height));
    let entries = (panel.lines.iter().zip(&styles))
        .map(|(line, &style)| Entry { label: &line.label, swatch: Swatch::Line(style) });
    let frame = Frame::open(panel, entries, height, time, shown, top, marks);
    let rows = frame.rows.clone();

    draw_value_grid(&axis, rows.clone(), marks);
    frame.draw_ribbons(marks);
    draw_lines(traces, &styles, axis.scale(rows.clone()), marks);
    if traces.iter().flat_map(Trace::values).next().is_none() {
        let middle = ((LEFT + RIGHT) / 2, rows.start + height / 2 + LABEL.half_height());
        marks.push(Mark::text("no data", middle, Align::Center, LABEL, FAINT_INK));
    }
    rows.end
}

/// Draws a panel of lanes from `top` down, and returns where it ends.
pub(super) fn draw_gantt<'a>(
    panel: &'a Panel,
    time: &TimeAxis,
    shown: &mut ShownBands<'a>,
    top: i32,
    marks: &mut Vec<Mark>,
) -> i32 {
    let chart = Gantt::new(&panel.lanes, time);
    let frame = Frame::open(panel, chart.legend(), chart.height(), time, shown, top, marks);
    marks.push(Mark::rect(LEFT..RIGHT, rule(frame.rows.end), AXIS));
    frame.draw_ribbons(marks);
    chart.draw(frame.rows.start, marks);
    frame.rows.end
}

/// The ribbons and the data area, which panels of both kinds have.
struct Frame {
    ribbons: Vec<Ribbon>,
    ribbons_top: i32,
    /// The rows of dots that the data takes.
    rows: Range<i32>,
}

impl Frame {
    /// Draws the header and the time grid, and leaves room for the ribbons between them.
    fn open<'a, 'b>(
        panel: &'a Panel,
        entries: impl Iterator<Item = Entry<'b>>,
        height: i32,
        time: &TimeAxis,
        shown: &mut ShownBands<'a>,
        top: i32,
        marks: &mut Vec<Mark>,
    ) -> Self {
        let ribbons: Vec<_> =
            panel.bands.iter().filter_map(|band| shown.ribbon(band, time)).collect();
        let mut entries: Vec<_> = entries.collect();
        entries.extend(ribbons.iter().filter_map(Ribbon::legend_entry));
        let ribbons_top = draw_header(&panel.title, &entries, top, marks) + HEADER_GAP;
        let data_top = ribbons_top + ribbons.iter().map(Ribbon::height).sum::<i32>() + HEADROOM;
        let rows = data_top..data_top + height;
        draw_time_grid(time, rows.clone(), marks);
        Self { ribbons, ribbons_top, rows }
    }

    fn draw_ribbons(&self, marks: &mut Vec<Mark>) {
        // Ribbons are drawn from the top down, so that no shading falls on one.
        let mut top = self.ribbons_top;
        for ribbon in &self.ribbons {
            ribbon.draw_shading(top..self.rows.end, marks);
            ribbon.draw_ribbon(top, marks);
            top += ribbon.height();
        }
    }
}

fn line_styles(panel: &Panel, traces: &[Trace], scale: impl Fn(f64) -> f64) -> Vec<LineStyle> {
    let style = |(index, trace): (usize, &Trace)| {
        let style = LineStyle::in_panel(panel, index);
        let is_busy = trace.travel(&scale) > BUSY_TRAVEL * f64::from(RIGHT - LEFT);
        if is_busy { style.fine() } else { style }
    };
    traces.iter().enumerate().map(style).collect()
}

pub(super) fn rule(at: i32) -> Range<i32> {
    at - 1..at + 1
}

fn draw_time_grid(time: &TimeAxis, rows: Range<i32>, marks: &mut Vec<Mark>) {
    let xs: Vec<_> = time.tick_xs().map(rule).collect();
    marks.push(Mark::Bars { xs: xs.clone(), y: rows.clone(), color: GRID.into() });
    marks.push(Mark::Bars { xs, y: rows.end..rows.end + TICK_LENGTH, color: AXIS.into() });
}

fn draw_value_grid(axis: &ValueAxis, rows: Range<i32>, marks: &mut Vec<Mark>) {
    let scale = axis.scale(rows);
    for (value, label) in axis.ticks() {
        let y = scale(value).round() as i32;
        let color = if value == 0.0 { AXIS } else { GRID };
        marks.push(Mark::rect(LEFT..RIGHT, rule(y), color));
        let at = (LEFT - 14, y + LABEL.half_height());
        marks.push(Mark::text(label, at, Align::Right, LABEL, SOFT_INK));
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
    // Strokes come after every area, so that no area hides a line.
    marks.append(&mut strokes);
}
