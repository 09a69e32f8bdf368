//! Whole figures, through both formats.

use expect_test::expect_file;
use jiff::Timestamp;

use super::scene::{LEFT, Mark, RIGHT, WIDTH};
use super::*;

const MONTH: f64 = 30.0 * 86_400.0;

fn figure(seconds: f64, panels: Vec<Panel>) -> Figure {
    Figure {
        title: "outage: checkout".to_owned(),
        subtitle: "Prometheus fails.".to_owned(),
        start: "2025-03-03T09:00:00Z".parse().unwrap(),
        seconds,
        panels,
    }
}

/// A panel with the points in every line role and the spans in every band role.
fn panel(unit: Unit, label: &str, points: &[(f64, f64)], spans: &[(f64, f64)]) -> Panel {
    let lines = [
        (LineRole::Delivered, Shape::Straight),
        (LineRole::Asked, Shape::Steps),
        (LineRole::Actual, Shape::Straight),
        (LineRole::Seen, Shape::Steps),
        (LineRole::Target, Shape::Steps),
    ]
    .map(|(role, shape)| Line {
        label: label.to_owned(),
        role,
        shape,
        points: points.to_vec(),
    });
    let bands = [BandRole::Fault, BandRole::Fallback, BandRole::Held].map(|role| Band {
        label: label.to_owned(),
        role,
        spans: spans.to_vec(),
    });
    Panel { title: label.to_owned(), unit, lines: lines.into(), lanes: vec![], bands: bands.into() }
}

/// A panel of lanes that are each placed and lost during the spans.
fn gantt(lanes: usize, label: &str, spans: &[(f64, f64)]) -> Panel {
    let bands = [("placed", BandRole::Active), ("lost", BandRole::Fault)]
        .map(|(label, role)| Band { label: label.to_owned(), role, spans: spans.to_vec() });
    let lanes =
        (0..lanes).map(|_| Lane { label: label.to_owned(), bands: bands.to_vec() }).collect();
    Panel { lines: vec![], lanes, ..panel(Unit::Count, "Clusters", &[], spans) }
}

fn outage(label: &str) -> Figure {
    let points = [(0.0, 4.0), (600.0, f64::NAN), (1800.0, 9.0), (2400.0, 6.0)];
    figure(3600.0, vec![panel(Unit::Count, label, &points, &[(600.0, 1800.0)])])
}

fn svg(figure: &Figure) -> Result<String, DrawError> {
    vector::paint(&layout::scene(figure)?)
}

fn png(figure: &Figure) -> Result<Vec<u8>, DrawError> {
    both(figure).map(|(_, png)| png)
}

fn assert_inside_the_picture(figure: &Figure) {
    assert_scene_inside_the_picture(&layout::scene(figure).unwrap());
}

pub(super) fn assert_scene_inside_the_picture(scene: &scene::Scene) {
    let inside = |&(x, y): &(i32, i32)| (0..=WIDTH).contains(&x) && (0..=scene.height).contains(&y);
    for mark in &scene.marks {
        match mark {
            Mark::Bars { xs, y, .. } => {
                assert!(xs.iter().all(|x| inside(&(x.start, y.start)) && inside(&(x.end, y.end))))
            }
            Mark::Area { edge: points, .. } | Mark::Stroke { points, .. } => {
                assert!(points.iter().all(inside), "{points:?}")
            }
            Mark::Segments { ends, .. } => assert!(ends.as_flattened().iter().all(inside)),
            Mark::Tiles { corners, size, .. } => {
                assert!(
                    corners.iter().all(|at| inside(at) && inside(&(at.0 + size.0, at.1 + size.1)))
                )
            }
            Mark::Text(text) => {
                let (x, y) = (text.columns(), text.at.1);
                assert!(inside(&(x.start, y)) && inside(&(x.end, y)), "{}", text.content);
            }
        }
    }
}

/// The FNV-1a hash.
pub(super) fn fingerprint(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
    })
}

pub(super) fn decode(bytes: &[u8]) -> Vec<u8> {
    let mut reader = png::Decoder::new(bytes).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size()];
    reader.next_frame(&mut pixels).unwrap();
    pixels
}

/// A picture in brief, so that a diff shows where it changed. Each run of like SVG elements gets a
/// line with its hash and its words. The PNG's pixels are hashed apart from its compression.
pub(super) fn outline(svg: &str, png: &[u8]) -> String {
    let svg = svg.replace("\n</text>", "</text>");
    let elements: Vec<_> = svg.split("\n<").collect();
    let tag = |element: &str| element.split([' ', '>']).next().unwrap().replace('<', "");
    let mut lines = String::new();
    for run in elements.chunk_by(|left, right| tag(left) == tag(right)) {
        let (hash, count) = (fingerprint(run.join("\n<").as_bytes()), run.len());
        let words = run.iter().filter_map(|it| it.strip_suffix("</text>")?.split_once('\n'));
        let words: String = words.map(|(_, text)| format!(" | {text}")).collect();
        lines += &format!("{hash:016x} {count} {}{words}\n", tag(run[0]));
    }
    let (pixels, file) = (fingerprint(&decode(png)), fingerprint(png));
    lines + &format!("{pixels:016x} PNG pixels\n{file:016x} PNG file of {} bytes\n", png.len())
}

/// The snapshot is renewed by `UPDATE_EXPECT=1`. View both pictures first.
#[test]
fn the_bytes_are_the_same_on_every_machine() {
    let (svg, png) = both(&outage("ready")).unwrap();
    expect_file!["snapshots/figure.txt"].assert_eq(&outline(&svg, &png));
}

#[test]
fn the_svg_scales_and_has_its_own_background() {
    let svg = svg(&outage("ready")).unwrap();
    let lines: Vec<_> = svg.lines().collect();
    assert!(lines[0].contains(r#"width="1060""#) && lines[0].contains(r#"viewBox="0 0 2120 "#));
    assert!(lines[1].contains(r##"opacity="1" fill="#FFFFFF""##));
    assert_eq!((svg.matches("<svg").count(), svg.matches("</svg>").count()), (1, 1));
}

#[test]
fn text_stays_text() {
    let mut figure = outage("<b>&\"\0\u{1b}\u{FFFE}漢</svg>");
    figure.title = figure.panels[0].title.clone();
    figure.subtitle = figure.title.clone();
    let svg = svg(&figure).unwrap();
    // The title, the subtitle, the panel's title, five lines and three bands.
    assert_eq!(svg.matches("&lt;b&gt;&amp;&quot; 漢&lt;/svg&gt;").count(), 11);
    assert!(svg.chars().all(|c| c == '\n' || !c.is_control()));
    png(&figure).unwrap();
}

#[test]
fn a_fault_shorter_than_a_pixel_shows_in_the_png() {
    let mut panel = panel(Unit::Number, "error", &[], &[(MONTH / 2.0, MONTH / 2.0 + 1.0)]);
    panel.bands.truncate(1);
    let pixels = decode(&png(&figure(MONTH, vec![panel])).unwrap());
    let ribbon = style::BandStyle::new(BandRole::Fault, 0).ribbon;
    let middle = (LEFT + RIGHT) as usize / 2;
    let height_at = |x| {
        let column = pixels.chunks(3).skip(x).step_by(WIDTH as usize);
        column.filter(|pixel| *pixel == [ribbon.0, ribbon.1, ribbon.2]).count()
    };
    // A line through the whole panel, under a wider head.
    assert!(height_at(middle) > 400);
    assert!((6..14).contains(&height_at(middle - 4)));
    assert_eq!(height_at(middle - 8), 0);
}

#[test]
fn only_the_first_panel_is_tall() {
    let height = |units: &[Unit]| {
        let panels = units.iter().map(|&unit| panel(unit, "", &[], &[])).collect();
        layout::scene(&figure(60.0, panels)).unwrap().height
    };
    let [one, two, three] = [1, 2, 3].map(|count| height(&vec![Unit::Count; count]));
    assert_eq!(two, height(&[Unit::Count, Unit::Number]));
    assert_eq!(three - two, two - one);
    assert!(one - height(&[]) - time_axis::TimeAxis::HEIGHT > two - one);
}

#[test]
fn waiting_stays_amber_over_blue_and_a_tint() {
    let mut panel = panel(Unit::Count, "", &[(0.0, 4.0)], &[(0.0, 60.0)]);
    panel.lines.truncate(2);
    panel.lines[1].role = LineRole::Waiting;
    let pixels = decode(&png(&figure(60.0, vec![panel])).unwrap());
    let column = pixels.chunks(3).skip(LEFT as usize + 30).step_by(WIDTH as usize);
    let amber = column.filter(|pixel| matches!(pixel, [240..=255, 170..200, 0..100]));
    assert!(amber.count() > 400);
}

#[test]
fn lanes_alone_make_a_figure_and_their_names_stay_text() {
    let figure = figure(60.0, vec![gantt(24, "<eu>&\0", &[(10.0, 20.0)])]);
    assert_inside_the_picture(&figure);
    let svg = svg(&figure).unwrap();
    assert_eq!(svg.matches("&lt;eu&gt;&amp;").count(), 24);
    assert_eq!(svg.matches("placed but lost").count(), 1);
    assert!(!svg.contains("no data") && !svg.contains('\0'));
    decode(&png(&figure).unwrap());
}

#[test]
fn a_noisy_month_makes_a_small_svg() {
    let noise = |i: u32| (fingerprint(&i.to_le_bytes()) % 1000) as f64;
    let points: Vec<_> =
        (0..200_000).map(|i| (f64::from(i) * MONTH / 200_000.0, noise(i))).collect();
    let spans: Vec<_> =
        points.iter().filter(|point| point.1 < 3.0).map(|&(at, _)| (at, at + 60.0)).collect();
    let mut panels = [Unit::Count, Unit::Number].map(|unit| panel(unit, "noise", &points, &spans));
    // Replicas have two lines and a metric has three.
    panels[0].lines.truncate(2);
    panels[1].lines.drain(..2);
    let bytes = svg(&figure(MONTH, panels.into())).unwrap().len();
    assert!(bytes < 150_000, "{bytes}");
}

#[test]
fn odd_numbers_stay_inside_the_picture() {
    let odd = [0.0, -3.0, 5e-324, 1e-300, 1e300, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
    for a in odd {
        for b in odd {
            let pairs = [(a, b), (0.0, a), (b, a), (0.5, b)];
            let panels = [Unit::Count, Unit::Number, Unit::Bytes]
                .map(|unit| panel(unit, "odd", &pairs, &pairs));
            assert_inside_the_picture(&figure(b, panels.into()));
            assert_inside_the_picture(&figure(b, vec![gantt(2, "odd", &pairs)]));
        }
    }
}

#[test]
fn long_labels_stay_inside_the_picture() {
    let mut figure = outage(&"W".repeat(100_000));
    figure.title = "漢".repeat(500);
    figure.subtitle = "word ".repeat(500);
    figure.panels.push(gantt(1, &"W".repeat(100_000), &[]));
    assert_inside_the_picture(&figure);
}

#[test]
fn figures_with_nothing_to_show_are_drawn() {
    let bare = Panel {
        title: String::new(),
        unit: Unit::Bytes,
        lines: vec![],
        lanes: vec![],
        bands: vec![],
    };
    let gaps = panel(Unit::Number, "", &[(0.0, f64::NAN)], &[]);
    let mut empty = figure(60.0, vec![bare, gaps, panel(Unit::Count, "", &[], &[])]);
    empty.start = Timestamp::MAX;
    assert_eq!(svg(&empty).unwrap().matches("no data").count(), 3);
    for figure in [empty, figure(0.0, vec![])] {
        svg(&figure).unwrap();
        decode(&png(&figure).unwrap());
    }
}

#[test]
fn a_figure_too_large_to_read_is_refused() {
    let panels = (0..65).map(|_| panel(Unit::Count, "", &[], &[])).collect();
    let error = png(&figure(60.0, panels)).unwrap_err();
    assert_eq!(error.to_string(), "the plot has 65 panels, and the limit is 64");
    let error = svg(&figure(60.0, vec![gantt(257, "", &[])])).unwrap_err();
    assert_eq!(error.to_string(), "the plot has 257 lanes, and the limit is 256");
}
