//! Paints a scene as SVG.

use plotters::prelude::{DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontDesc, FontStyle, RGBColor};

use super::DrawError;
use super::scene::{Align, DOTS_PER_PIXEL, Dash, Mark, Pen, Point, Scene, Text, WIDTH};
use super::style::PAPER;

/// The fonts. The fallbacks are no wider than DejaVu Sans, or barely, so text stays in its place.
const FONT_FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

/// plotters divides a font's size by this, and sets its baseline this many ems below its top.
const SIZE_PER_EM: f64 = 1.24;
const ASCENT_EMS: f64 = 0.76;

pub(super) fn paint(scene: &Scene) -> Result<String, DrawError> {
    let height = scene.height;
    // plotters cannot scale a picture, round a join or dash a line, so its elements go inside
    // ones of ours that do. The colour scheme keeps a browser's dark mode from recolouring it.
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" \
         viewBox=\"0 0 {WIDTH} {height}\" stroke-linejoin=\"round\" stroke-linecap=\"round\" \
         text-rendering=\"geometricPrecision\" style=\"color-scheme: only light\">\n",
        WIDTH / DOTS_PER_PIXEL,
        height / DOTS_PER_PIXEL,
    );
    svg += &element(&Mark::rect(0..WIDTH, 0..height, PAPER))?;
    for mark in &scene.marks {
        let element = element(mark)?;
        svg += &match mark {
            Mark::Stroke { pen: Pen { dash: Some(Dash { on, off }), .. }, .. } => {
                format!("<g stroke-dasharray=\"{on} {off}\">{}</g>\n", element.trim_end())
            }
            _ => element,
        };
    }
    Ok(svg + "</svg>\n")
}

fn element(mark: &Mark) -> Result<String, DrawError> {
    match mark {
        // One comb-shaped polygon takes a third of the bytes of a rectangle for each tooth.
        Mark::Bars { xs, y, color } => {
            let teeth = xs.iter().flat_map(|x| {
                [(x.start, y.end), (x.start, y.start), (x.end, y.start), (x.end, y.end)]
            });
            written(|backend| backend.fill_polygon(teeth, color))
        }
        Mark::Area { edge, level, color } => {
            let feet = [edge.last(), edge.first()].into_iter().flatten().map(|&(x, _)| (x, *level));
            written(|backend| backend.fill_polygon(edge.iter().copied().chain(feet), color))
        }
        Mark::Stroke { points, pen } => written(|backend| {
            backend.draw_path(points.iter().copied(), &pen.color.stroke_width(pen.width))
        }),
        Mark::Segments { ends, pen } => Ok(segments(ends, *pen)),
        Mark::Tiles { corners, size, color } => Ok(tiles(corners, *size, *color)),
        Mark::Text(Text { content, at, align, font, color }) => {
            let em = f64::from(font.size);
            let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
            let anchor = match align {
                Align::Left => HPos::Left,
                Align::Center => HPos::Center,
                Align::Right => HPos::Right,
            };
            let style = FontDesc::new(FONT_FAMILY.into(), em * SIZE_PER_EM, weight)
                .color(color)
                .pos(Pos::new(anchor, VPos::Top));
            let top = at.1 - (em * ASCENT_EMS).round() as i32;
            written(|backend| backend.draw_text(content, &style, (at.0, top)))
        }
    }
}

/// What plotters writes for one drawing, without the document around it.
fn written<E: std::error::Error>(
    draw: impl FnOnce(&mut SVGBackend) -> Result<(), E>,
) -> Result<String, DrawError> {
    let mut document = String::new();
    draw(&mut SVGBackend::with_string(&mut document, (0, 0))).map_err(DrawError::backend)?;
    let (_, body) = document.split_once('>').unwrap_or_default();
    Ok(body.trim().trim_end_matches("</svg>").to_owned())
}

fn segments(ends: &[[Point; 2]], Pen { color, width, .. }: Pen) -> String {
    let steps = ends.iter().map(|[(x, y), to]| format!("M{x} {y}l{} {}", to.0 - x, to.1 - y));
    let (stroke, opacity) = (hex(color), color.alpha());
    path(steps, &format!(r#"stroke="{stroke}" stroke-width="{width}" opacity="{opacity}""#))
}

fn tiles(corners: &[Point], (width, height): (i32, i32), color: RGBColor) -> String {
    let steps = corners.iter().map(|(x, y)| format!("M{x} {y}h{width}v{height}h-{width}z"));
    // Smoothed edges would leave seams between tiles.
    path(steps, &format!(r#"fill="{}" shape-rendering="crispEdges""#, hex(color)))
}

/// Many shapes as one element, which plotters cannot write. It saves four fifths of the bytes.
fn path(steps: impl Iterator<Item = String>, attributes: &str) -> String {
    let steps: String = steps.collect();
    if steps.is_empty() { steps } else { format!("<path {attributes} d=\"{steps}\"/>\n") }
}

pub(super) fn hex(color: impl Color) -> String {
    let (red, green, blue) = color.rgb();
    format!("#{red:02X}{green:02X}{blue:02X}")
}
