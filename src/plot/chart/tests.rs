//! Whole charts, through both formats.

use expect_test::expect_file;

use super::frame::Rect;
use super::*;
use crate::plot::scene::{Mark, Text};
use crate::plot::tests::{assert_scene_inside_the_picture, fingerprint, outline};
use crate::plot::{DrawError, raster, vector};

fn chart_svg(chart: &Chart) -> Result<String, DrawError> {
    vector::paint(&scene(chart)?)
}

fn chart_png(chart: &Chart) -> Result<Vec<u8>, DrawError> {
    raster::paint(&scene(chart)?)
}

const LIMIT: f64 = 5.0;
const NAMES: [&str; 3] = ["today", "best", "recommended"];

/// Pod-hours and wait, by how far through its range each of two parameters is.
type Model<'a> = &'a dyn Fn(f64, f64) -> (f64, f64);

fn week(threshold: f64, window: f64) -> (f64, f64) {
    let overload = (threshold - 0.62 - 0.2 * window).max(0.0);
    (5300.0 / (1.0 + 0.83 * threshold) * (1.0 + 0.055 * window), 415.0 * overload * overload)
}

/// A scatter, profiles and a heat map of one grid, with callouts at three of its cells.
fn charts(
    model: Model,
    size: (usize, usize),
    named: [(usize, usize); 3],
    text: &str,
) -> [Chart; 3] {
    let (columns, rows) = size;
    let run = |(column, row): (usize, usize)| {
        model(column as f64 / (columns.max(2) - 1) as f64, row as f64 / (rows.max(2) - 1) as f64)
    };
    let judge = |(_, wait)| if wait <= LIMIT { Standing::Passes } else { Standing::Fails };
    let cell = |place| Some((run(place).0, judge(run(place))));
    let ticks = |count, step| (0..count).map(|at| format!("{}{text}", 51 + at * step)).collect();
    let label = |name: &str| format!("{name}{text}");

    let all: Vec<_> = (0..columns * rows).map(|at| run((at % columns, at / columns))).collect();
    let mut front = all.clone();
    front.sort_by(|a, b| a.0.total_cmp(&b.0));
    front.dedup_by(|next, kept| next.1 >= kept.1);
    let scatter = Scatter {
        x_label: label("Pod-hours"),
        y_label: label("p99 wait in seconds"),
        dots: all.into_iter().map(|at| (at, judge(at))).collect(),
        front,
        limit: Some(LIMIT),
        callouts: name(named.map(run), text),
    };
    let profile = |index: usize| Profile {
        title: label("spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.window"),
        note: (index == 1).then(|| label("no effect")),
        ticks: ticks(columns, 1),
        points: (0..columns).map(|column| cell((column, index.min(rows)))).collect(),
        callouts: name(named.map(|(column, _)| column), text),
    };
    let profiles = Profiles { y_label: label("Pod-hours"), panels: (0..5).map(profile).collect() };
    let map = HeatMap {
        x_label: label("threshold"),
        y_label: label("window"),
        value_label: label("Pod-hours"),
        columns: ticks(columns, 1),
        rows: ticks(rows, 60),
        cells: (0..rows).map(|row| (0..columns).map(|at| cell((at, row))).collect()).collect(),
        callouts: name(named, text),
    };
    [ChartBody::Scatter(scatter), ChartBody::Profiles(profiles), ChartBody::HeatMap(map)]
        .map(|body| Chart { title: label("week"), subtitle: label("Every candidate."), body })
}

fn name<P>(places: [P; 3], suffix: &str) -> Vec<Callout<P>> {
    let callout = |(name, at)| Callout { label: format!("{name}{suffix}"), at };
    NAMES.into_iter().zip(places).map(callout).collect()
}

fn typical() -> [Chart; 3] {
    charts(&week, (50, 10), [(9, 4), (44, 9), (40, 9)], "")
}

/// Checks that nothing leaves the picture and no text overlaps, and returns the texts.
fn legible_texts(chart: &Chart) -> Vec<String> {
    let scene = scene(chart).unwrap();
    assert_scene_inside_the_picture(&scene);
    let mut seen: Vec<(Rect, String)> = Vec::new();
    for mark in scene.marks {
        let Mark::Text(text) = mark else { continue };
        let Text { at: (_, y), font, .. } = text;
        let place = Rect { x: text.columns(), y: y - font.size * 3 / 4..y + font.size / 4 };
        let clash = seen.iter().find(|(other, _)| other.overlaps(&place)).map(|other| &other.1);
        assert_eq!(clash, None, "{}", text.content);
        seen.push((place, text.content));
    }
    seen.into_iter().map(|(_, text)| text).collect()
}

/// The snapshots are renewed by `UPDATE_EXPECT=1`. View the pictures first.
#[test]
fn the_bytes_are_the_same_on_every_machine() {
    let [scatter, profiles, map] =
        typical().map(|chart| outline(&chart_svg(&chart).unwrap(), &chart_png(&chart).unwrap()));
    expect_file!["../snapshots/scatter.txt"].assert_eq(&scatter);
    expect_file!["../snapshots/profiles.txt"].assert_eq(&profiles);
    expect_file!["../snapshots/heat-map.txt"].assert_eq(&map);
}

#[test]
fn every_callout_is_named_even_beside_another() {
    for size in [(3, 1), (6, 5), (50, 10), (60, 60)] {
        for chart in charts(&week, size, [(0, 0), (1, 0), (2, 0)], "") {
            let texts = legible_texts(&chart);
            assert!(NAMES.iter().all(|name| texts.iter().any(|text| text == name)), "{texts:?}");
        }
    }
}

#[test]
fn callouts_at_one_point_share_a_label() {
    for chart in charts(&week, (1, 1), [(0, 0); 3], "") {
        assert!(legible_texts(&chart).contains(&NAMES.join(", ")));
    }
}

#[test]
fn long_labels_stay_apart_and_stay_text() {
    for size in [(2, 2), (60, 60)] {
        for chart in charts(&week, size, [(0, 0), (1, 0), (1, 1)], &"<b>&\0W".repeat(200)) {
            legible_texts(&chart);
            let svg = chart_svg(&chart).unwrap();
            assert!(svg.contains("&lt;b&gt;&amp; W") && !svg.contains("<b>"));
        }
    }
}

#[test]
fn odd_numbers_and_empty_grids_are_legible() {
    let odd = [0.0, -3.0, 5e-324, 1e-290, 1e12, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
    for (a, b) in odd.into_iter().flat_map(|a| odd.map(|b| (a, b))) {
        let model = |threshold, _| if threshold == 0.0 { (a, b) } else { (b, a) };
        // These callouts are off the grid, so they are left out.
        for chart in charts(&model, (2, 1), [(9, 9); 3], "") {
            legible_texts(&chart);
        }
    }
    for chart in charts(&week, (0, 0), [(0, 0); 3], "") {
        legible_texts(&chart);
        chart_png(&chart).unwrap();
    }
}

#[test]
fn failing_differs_in_shape() {
    let strokes = |wait: f64| {
        charts(&|share, _| (share, wait), (4, 1), [(0, 0); 3], "").map(|chart| {
            let marks = scene(&chart).unwrap().marks.into_iter();
            let ends = marks.flat_map(|mark| match mark {
                Mark::Segments { ends, .. } => ends,
                _ => Vec::new(),
            });
            ends.filter(|[from, to]| from != to).count()
        })
    };
    let ([scatter, profiles, map], failing) = (strokes(0.0), strokes(2.0 * LIMIT));
    // A cross has two strokes.
    assert_eq!(failing[..2], [scatter + 4 * 2, profiles + 5 * 4 * 2]);
    assert!(failing[2] > map + 50);
}

#[test]
fn the_largest_charts_make_small_svgs() {
    let noise = |a: f64, b: f64| (fingerprint(format!("{a} {b}").as_bytes()) % 1000) as f64;
    let model = |a, b| (noise(a, b), noise(b, a) / 100.0);
    let [scatter, ..] = charts(&model, (300, 300), [(0, 0); 3], "");
    let [_, profiles, map] = charts(&model, (60, 60), [(0, 0); 3], "");
    for chart in [scatter, profiles, map] {
        let bytes = chart_svg(&chart).unwrap().len();
        assert!(bytes < 200_000, "{bytes}");
    }
}

#[test]
fn a_heat_map_too_large_to_read_is_refused() {
    let [.., map] = charts(&week, (2, 61), [(0, 0); 3], "");
    assert_eq!(
        chart_svg(&map).unwrap_err().to_string(),
        "the plot has 61 rows, and the limit is 60"
    );
}
