//! Paints a scene as SVG.

use plotters::prelude::{DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontDesc, FontStyle};

use super::DrawError;
use super::scene::{Align, DOTS_PER_PIXEL, Dash, Mark, Pen, Scene, Text, WIDTH};
use super::style::PAPER;

/// The fallbacks are about as wide as DejaVu Sans or narrower, so text stays in its place.
const FONT_FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

/// plotters divides a font's size by this, and sets its baseline this many ems below its top.
const SIZE_PER_EM: f64 = 1.24;
const ASCENT_EMS: f64 = 0.76;

pub(super) fn paint(scene: &Scene) -> Result<String, DrawError> {
    let height = scene.height;
    // plotters cannot scale a picture, round a join or dash a line, so its elements go inside
    // ones of ours that do.
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" \
         viewBox=\"0 0 {WIDTH} {height}\" stroke-linejoin=\"round\" stroke-linecap=\"round\" \
         text-rendering=\"geometricPrecision\">\n",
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

/// What plotters writes for one mark, without the document around it.
fn element(mark: &Mark) -> Result<String, DrawError> {
    let mut document = String::new();
    draw(mark, SVGBackend::with_string(&mut document, (0, 0)))?;
    let (_, body) = document.split_once('>').unwrap_or_default();
    Ok(body.trim().trim_end_matches("</svg>").to_owned())
}

fn draw(mark: &Mark, mut backend: SVGBackend) -> Result<(), DrawError> {
    match mark {
        // One comb-shaped polygon takes a third of the bytes of a rectangle for each tooth.
        Mark::Bars { xs, y, color } => {
            let teeth = xs.iter().flat_map(|x| {
                [(x.start, y.end), (x.start, y.start), (x.end, y.start), (x.end, y.end)]
            });
            backend.fill_polygon(teeth, color)
        }
        Mark::Area { edge, level, color } => {
            let feet = [edge.last(), edge.first()].into_iter().flatten().map(|&(x, _)| (x, *level));
            backend.fill_polygon(edge.iter().copied().chain(feet), color)
        }
        Mark::Stroke { points, pen } => {
            backend.draw_path(points.iter().copied(), &pen.color.stroke_width(pen.width))
        }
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
            backend.draw_text(content, &style, (at.0, at.1 - (em * ASCENT_EMS).round() as i32))
        }
    }
    .map_err(DrawError::backend)
}
