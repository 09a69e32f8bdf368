//! The figures as `drawing.js` reads them.
//!
//! Times are in milliseconds. In a list, each is counted from the one before, to save space.

use serde::Serialize;

use super::marks::Marks;
use super::thinning;
use crate::analysis::Record;
use crate::diagnostic::{printable, shell_word};
use crate::plot::{self, BandLook, LineLook, Shape, Unit};
use crate::report::Plot;

/// The rough sizes of a point and of a mark in JSON, for a first guess at how many fit.
const BYTES_PER_POINT: usize = 14;
const BYTES_PER_MARK: usize = 280;
/// The fewest points that a line is thinned to. Fewer would no longer show its shape.
const FEWEST_POINTS: usize = 32;

#[derive(Serialize)]
struct Run<'a> {
    start: i64,
    end: i64,
    /// The words by which `dryscale explain` finds this run.
    scenario: String,
    plots: Vec<Figure<'a>>,
}

#[derive(Serialize)]
struct Figure<'a> {
    /// The subject's name, quoted as `--workload` takes it in a shell.
    argument: String,
    panels: Vec<Panel>,
    bands: Vec<Band<'a>>,
    #[serde(flatten)]
    marks: Marks,
}

#[derive(Serialize)]
struct Panel {
    title: String,
    unit: &'static str,
    lines: Vec<Line>,
    /// Indices into the figure's bands, since most panels share theirs.
    bands: Vec<usize>,
    lanes: Vec<Lane>,
}

#[derive(Serialize)]
struct Lane {
    label: String,
    bands: Vec<usize>,
}

#[derive(Serialize)]
struct Line {
    label: String,
    look: LineLook,
    straight: bool,
    thinned: bool,
    times: Vec<i64>,
    values: Vec<Number>,
}

#[derive(Serialize)]
struct Band<'a> {
    #[serde(skip)]
    original: &'a plot::Band,
    label: String,
    #[serde(flatten)]
    look: BandLook,
    edges: Vec<i64>,
}

/// A value in its shortest form. NaN, which marks a gap, comes out as null.
#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Whole(i64),
    Short(f32),
}

/// JSON that is safe inside a script element, thinned to `bytes` unless nothing is left to thin.
pub(super) fn json_within(record: &Record, plots: &[Plot], bytes: usize) -> String {
    let panels = plots.iter().flat_map(|plot| &plot.figure.panels);
    let lengths: Vec<usize> =
        panels.flat_map(|panel| &panel.lines).map(|line| line.points.len()).collect();
    let mut room = bytes;
    loop {
        let most_points =
            thinning::fair_share(&lengths, room / 2 / BYTES_PER_POINT).max(FEWEST_POINTS);
        let most_marks = (room / 2 / BYTES_PER_MARK / plots.len().max(1)).max(1);
        let run = Run {
            start: record.plan.start.as_millisecond(),
            end: record.plan.end.millis(),
            scenario: [&["SCENARIO".to_owned()][..], &record.plan.flags].concat().join(" "),
            plots: plots.iter().map(|plot| figure(record, plot, most_points, most_marks)).collect(),
        };
        // With these escaped, no name can close the element, open a comment or pass for markup.
        let json = serde_json::to_string(&run).expect("it is plain data");
        let json = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        if json.len() <= bytes || room < bytes / 16 {
            return json;
        }
        room = (room as f64 * 0.9 * bytes as f64 / json.len() as f64) as usize;
    }
}

fn figure<'a>(
    record: &Record,
    plot: &'a Plot,
    most_points: usize,
    most_marks: usize,
) -> Figure<'a> {
    let (mut bands, seconds) = (Vec::new(), plot.figure.seconds);
    let mut enter = |some: &'a [plot::Band]| {
        some.iter().map(|band| enter_band(&mut bands, band, seconds, most_points)).collect()
    };
    let panels = plot.figure.panels.iter().map(|panel| Panel {
        title: printable(&panel.title),
        unit: match panel.unit {
            Unit::Count => "count",
            Unit::Number => "number",
            Unit::Bytes => "bytes",
        },
        lines: (0..panel.lines.len())
            .map(|index| line(panel, index, seconds, most_points))
            .collect(),
        bands: enter(&panel.bands),
        lanes: (panel.lanes.iter())
            .map(|lane| Lane { label: printable(&lane.label), bands: enter(&lane.bands) })
            .collect(),
    });
    let (panels, marks) = (panels.collect(), Marks::of(record, plot.subject, most_marks));
    Figure { argument: shell_word(plot.subject.name), panels, bands, marks }
}

fn line(panel: &plot::Panel, index: usize, seconds: f64, most: usize) -> Line {
    let line = &panel.lines[index];
    let points = thinning::points(&line.points, seconds, most);
    let number = |&(_, value): &(f64, f64)| match value as i64 {
        whole if whole as f64 == value => Number::Whole(whole),
        _ => Number::Short(value as f32),
    };
    Line {
        label: printable(&line.label),
        look: LineLook::in_panel(panel, index),
        straight: line.shape == Shape::Straight,
        thinned: points.len() < line.points.len(),
        times: differences(points.iter().map(|(time, _)| *time)),
        values: points.iter().map(number).collect(),
    }
}

/// Adds a band to `bands` unless it is there already, and returns its index.
fn enter_band<'a>(
    bands: &mut Vec<Band<'a>>,
    band: &'a plot::Band,
    seconds: f64,
    most: usize,
) -> usize {
    let is_same =
        |other: &Band| other.original.label == band.label && other.original.spans == band.spans;
    if let Some(index) = bands.iter().position(is_same) {
        return index;
    }
    let mut labels: Vec<&str> = Vec::new();
    for peer in bands.iter().map(|other| other.original).filter(|other| other.role == band.role) {
        labels.extend(Some(peer.label.as_str()).filter(|label| !labels.contains(label)));
    }
    let nth = labels.iter().position(|label| *label == band.label).unwrap_or(labels.len());
    let spans = thinning::spans(&band.spans, seconds, most);
    bands.push(Band {
        original: band,
        label: printable(&band.label),
        look: BandLook::new(band.role, nth),
        edges: differences(spans.into_iter().flat_map(<[f64; 2]>::from)),
    });
    bands.len() - 1
}

fn differences(seconds: impl Iterator<Item = f64>) -> Vec<i64> {
    let millis = seconds.map(|time| (time * 1e3).round() as i64);
    millis.scan(0, |last, time| Some(time - std::mem::replace(last, time))).collect()
}
