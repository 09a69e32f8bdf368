//! Paints a scene as PNG.
//!
//! plotters fills and blends the pixels. Which pixels a stroke or a glyph covers is worked out
//! here, because its own thick lines are jagged and its text drops each glyph's left bearing.

use std::ops::Range;

use plotters::prelude::{BitMapBackend, DrawingBackend};
use plotters::style::{Color, RGBAColor};

use super::DrawError;
use super::coverage::Coverage;
use super::scene::{DOTS_PER_PIXEL, Mark, Point, Scene, Text, WIDTH};
use super::style::PAPER;

/// 96 CSS pixels to the inch. Slides and documents size an image by this.
const DOTS_PER_METER: u32 = 3780 * DOTS_PER_PIXEL as u32;

pub(super) fn paint(scene: &Scene) -> Result<Vec<u8>, DrawError> {
    let size = (WIDTH as u32, scene.height as u32);
    let mut pixels = vec![0; 3 * size.0 as usize * size.1 as usize];
    let canvas = Canvas {
        backend: BitMapBackend::with_buffer(&mut pixels, size),
        coverage: Coverage::new(WIDTH, scene.height),
    };
    canvas.paint(scene)?;
    encode(&pixels, size).map_err(DrawError::backend)
}

fn encode(pixels: &[u8], (width, height): (u32, u32)) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    // On flat colour, `Fast` saves little time and makes files three to five times as large.
    encoder.set_compression(png::Compression::Default);
    encoder.set_filter(png::FilterType::Up);
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: DOTS_PER_METER,
        yppu: DOTS_PER_METER,
        unit: png::Unit::Meter,
    }));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}

struct Canvas<'a> {
    backend: BitMapBackend<'a>,
    coverage: Coverage,
}

impl Canvas<'_> {
    fn paint(mut self, scene: &Scene) -> Result<(), DrawError> {
        self.fill(0..WIDTH, 0..scene.height, PAPER.into())?;
        scene.marks.iter().try_for_each(|mark| match mark {
            Mark::Bars { xs, y, color } => {
                xs.iter().try_for_each(|x| self.fill(x.clone(), y.clone(), *color))
            }
            Mark::Area { edge, level, color } => self.area(edge, *level, *color),
            Mark::Stroke { points, pen } => {
                self.coverage.stroke(points, *pen);
                self.blend(pen.color)
            }
            Mark::Text(text) => self.text(text),
        })
    }

    fn fill(&mut self, x: Range<i32>, y: Range<i32>, color: RGBAColor) -> Result<(), DrawError> {
        if color.alpha() == 1.0 {
            return self
                .backend
                .draw_rect((x.start, y.start), (x.end, y.end), &color, true)
                .map_err(DrawError::backend);
        }
        // `draw_rect` rounds a blend one way in bulk and another at the ends, which leaves stripes.
        let color = color.to_backend_color();
        for y in y {
            for x in x.clone() {
                self.backend.draw_pixel((x, y), color).map_err(DrawError::backend)?;
            }
        }
        Ok(())
    }

    /// The edge needs no smoothing, since a stroke always covers it.
    fn area(&mut self, edge: &[Point], level: i32, color: RGBAColor) -> Result<(), DrawError> {
        for &[(left, from), (right, to)] in edge.array_windows() {
            let stride = if from == to { (right - left).max(1) } else { 1 };
            for x in (left..right).step_by(stride as usize) {
                let y = from + (to - from) * (2 * (x - left) + 1) / (2 * (right - left));
                self.fill(x..x + stride, y.min(level)..y.max(level), color)?;
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &Text) -> Result<(), DrawError> {
        let left = text.columns().start;
        for glyph in text.font.outlines(&text.content) {
            let corner = glyph.px_bounds().min;
            let (left, top) = (left + corner.x as i32, text.at.1 + corner.y as i32);
            glyph.draw(|x, y, share| self.coverage.cover((left + x as i32, top + y as i32), share));
        }
        self.blend(text.color.into())
    }

    fn blend(&mut self, color: RGBAColor) -> Result<(), DrawError> {
        self.coverage
            .drain()
            .try_for_each(|(at, share)| {
                self.backend.draw_pixel(at, color.mix(share).to_backend_color())
            })
            .map_err(DrawError::backend)
    }
}
