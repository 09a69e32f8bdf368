//! Paints a scene as PNG.
//!
//! plotters is not used here: its thick lines are jagged, its text drops each glyph's left
//! bearing, and it blends either a pixel at a time or in stripes. tiny-skia is slower.

use std::ops::Range;

use plotters::style::{RGBAColor, RGBColor};

use super::DrawError;
use super::coverage::Coverage;
use super::encode::{Image, Pixel};
use super::scene::{Mark, Point, Scene, Text, WIDTH};

pub(super) fn paint(scene: &Scene) -> Result<Vec<u8>, DrawError> {
    let mut canvas =
        Canvas { image: Image::new(scene.height), coverage: Coverage::new(WIDTH, scene.height) };
    scene.marks.iter().for_each(|mark| canvas.draw(mark));
    canvas.image.into_png()
}

struct Canvas {
    image: Image,
    coverage: Coverage,
}

impl Canvas {
    fn draw(&mut self, mark: &Mark) {
        match mark {
            Mark::Bars { xs, y, color } => self.bars(xs, y.clone(), *color),
            Mark::Area { edge, level, color } => self.area(edge, *level, *color),
            Mark::Stroke { points, pen } => {
                self.coverage.stroke(points, *pen);
                self.blend(pen.color);
            }
            Mark::Segments { ends, pen } => {
                ends.iter().for_each(|ends| self.coverage.stroke(ends, *pen));
                self.blend(pen.color);
            }
            Mark::Tiles { corners, size, color } => self.tiles(corners, *size, *color),
            Mark::Text(text) => self.text(text),
        }
    }

    fn bars(&mut self, xs: &[Range<i32>], rows: Range<i32>, color: RGBAColor) {
        let paint = Paint::new(color);
        for y in clip(rows, self.image.height()) {
            let row = self.image.row(y as i32);
            xs.iter().for_each(|x| paint.blend_span(&mut row[clip(x.clone(), WIDTH)]));
        }
    }

    fn tiles(&mut self, corners: &[Point], (width, height): (i32, i32), color: RGBColor) {
        for &(x, y) in corners {
            self.bars(std::slice::from_ref(&(x..x + width)), y..y + height, color.into());
        }
    }

    /// Fills an area. Its edge needs no smoothing, since a stroke always covers it.
    fn area(&mut self, edge: &[Point], level: i32, color: RGBAColor) {
        // Going along the edge, a row's span opens when the area reaches it and is painted when
        // the area leaves it, since rows are far quicker to paint than columns.
        let paint = Paint::new(color);
        let mut opened = vec![0; self.image.height() as usize];
        let columns = edge.array_windows().flat_map(|&[(left, from), (right, to)]| {
            let y = move |x| from + (to - from) * (2 * (x - left) + 1) / (2 * (right - left));
            (left..right).map(move |x| (x, y(x)))
        });
        let mut before = level;
        for (x, y) in columns.chain(edge.last().map(|&(x, _)| (x, level))) {
            let covered = y.min(level)..y.max(level);
            for row in clip(y.min(before)..y.max(before), self.image.height()) {
                if covered.contains(&(row as i32)) {
                    opened[row] = x;
                } else {
                    paint.blend_span(&mut self.image.row(row as i32)[clip(opened[row]..x, WIDTH)]);
                }
            }
            before = y;
        }
    }

    fn text(&mut self, text: &Text) {
        let left = text.columns().start;
        for glyph in text.font.outlines(&text.content) {
            let corner = glyph.px_bounds().min;
            let (left, top) = (left + corner.x as i32, text.at.1 + corner.y as i32);
            glyph.draw(|x, y, share| self.coverage.cover((left + x as i32, top + y as i32), share));
        }
        self.blend(text.color.into());
    }

    fn blend(&mut self, color: RGBAColor) {
        let Paint { color, opacity } = Paint::new(color);
        for ((x, y), share) in self.coverage.drain() {
            let paint = Paint { color, opacity: mix(0, opacity, share) };
            paint.blend_pixel(&mut self.image.row(y)[x as usize]);
        }
    }
}

#[derive(Clone, Copy)]
struct Paint {
    color: Pixel,
    /// The opacity, out of 255.
    opacity: u8,
}

impl Paint {
    /// This many pixels fill whole vector registers, so the compiler blends them at once.
    const BATCH: usize = 16;

    fn new(RGBAColor(red, green, blue, opacity): RGBAColor) -> Self {
        Self { color: [red, green, blue], opacity: (opacity * 255.0).round() as u8 }
    }

    fn blend_pixel(self, pixel: &mut Pixel) {
        self.cover(pixel, &self.color);
    }

    fn blend_span(self, pixels: &mut [Pixel]) {
        let (batches, rest) = pixels.as_chunks_mut::<{ Self::BATCH }>();
        let colors = [self.color; Self::BATCH];
        for batch in batches {
            self.cover(batch.as_flattened_mut(), colors.as_flattened());
        }
        rest.iter_mut().for_each(|pixel| self.blend_pixel(pixel));
    }

    fn cover(self, channels: &mut [u8], colors: &[u8]) {
        for (channel, &color) in channels.iter_mut().zip(colors) {
            *channel = mix(*channel, color, self.opacity);
        }
    }
}

/// The nearest value to `share` 255ths of the way from `under` to `over`.
fn mix(under: u8, over: u8, share: u8) -> u8 {
    let [under, over, share] = [under as u16, over as u16, share as u16];
    ((under * (255 - share) + over * share + 127) / 255) as u8
}

/// The part of a range that lies in `0..end`.
fn clip(range: Range<i32>, end: i32) -> Range<usize> {
    let start = range.start.clamp(0, end);
    start as usize..range.end.clamp(start, end) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plot::tests::decode;

    /// The red of the first pixels of each row, after one mark in a fifth of black.
    fn reds(mark: impl FnOnce(RGBAColor) -> Mark, columns: usize) -> Vec<Vec<u8>> {
        let scene = Scene { height: 4, marks: vec![mark(RGBAColor(0, 0, 0, 0.2))] };
        let pixels = decode(&paint(&scene).unwrap());
        let rows = pixels.chunks(3 * WIDTH as usize);
        rows.map(|row| row.iter().copied().step_by(3).take(columns).collect()).collect()
    }

    #[test]
    fn a_tint_is_even_and_is_clipped_to_the_picture() {
        let rows = reds(|color| Mark::rect(-5..37, -5..9, color), 38);
        assert_eq!(rows, vec![[&[204; 37][..], &[255]].concat(); 4]);
    }

    #[test]
    fn an_area_is_tinted_once_on_both_sides_of_its_level() {
        let edge = vec![(0, 0), (1, 0), (1, 1), (2, 1), (2, 4), (3, 4), (3, 0), (4, 0)];
        let rows = reds(|color| Mark::Area { edge, level: 2, color }, 5);
        let (o, x) = (255, 204);
        assert_eq!(rows, [[x, o, o, x, o], [x, x, o, x, o], [o, o, x, o, o], [o, o, x, o, o]]);
    }
}
