//! How much of each pixel a shape covers, which is what makes its edges smooth.

use super::scene::{Pen, Point};

/// The longest piece that a stroke is cut into, so that a slope's bounding boxes stay small.
const MAX_PIECE: f32 = 24.0;

type Position = (f32, f32);

/// The coverage of one shape, gathered whole so that it is no darker where it crosses itself.
pub(super) struct Coverage {
    width: i32,
    height: i32,
    shares: Vec<u8>,
    covered: Vec<Point>,
}

impl Coverage {
    pub(super) fn new(width: i32, height: i32) -> Self {
        let shares = vec![0; width as usize * height as usize];
        Self { width, height, shares, covered: Vec::new() }
    }

    pub(super) fn cover(&mut self, (x, y): Point, share: f32) {
        let share = (share * 255.0) as u8;
        if share == 0 || x < 0 || x >= self.width || y < 0 || y >= self.height {
            return;
        }
        let held = &mut self.shares[(y * self.width + x) as usize];
        if *held == 0 {
            self.covered.push((x, y));
        }
        *held = share.max(*held);
    }

    pub(super) fn stroke(&mut self, points: &[Point], pen: Pen) {
        let radius = pen.width as f32 / 2.0;
        let (on, off) = pen.dash.map_or((MAX_PIECE, 0.0), |dash| (dash.on as f32, dash.off as f32));
        // The current dash starts this far from the start of the current segment.
        let mut dash = 0.0_f32;
        for [from, to] in points.array_windows() {
            let (dx, dy) = ((to.0 - from.0) as f32, (to.1 - from.1) as f32);
            let length = (dx * dx + dy * dy).sqrt();
            let at = |distance: f32| {
                let share = distance.clamp(0.0, length) / length.max(1.0);
                (from.0 as f32 + dx * share, from.1 as f32 + dy * share)
            };
            loop {
                if dash + on > 0.0 {
                    self.capsule(at(dash), at(dash + on), radius);
                }
                if dash + on + off > length {
                    break;
                }
                dash += on + off;
            }
            dash -= length;
        }
    }

    /// Yields each covered pixel with its share out of 255, and leaves room for the next shape.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = (Point, u8)> {
        self.covered
            .drain(..)
            .map(|(x, y)| ((x, y), std::mem::take(&mut self.shares[(y * self.width + x) as usize])))
    }

    /// Covers every pixel within `radius` of a segment.
    fn capsule(&mut self, from: Position, to: Position, radius: f32) {
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let inverse_square = 1.0 / (dx * dx + dy * dy).max(f32::EPSILON);
        let around =
            |a: f32, b: f32| (a.min(b) - radius).floor() as i32..(a.max(b) + radius).ceil() as i32;
        let columns = around(from.0, to.0);
        for y in around(from.1, to.1) {
            for x in columns.clone() {
                let (px, py) = (x as f32 + 0.5 - from.0, y as f32 + 0.5 - from.1);
                let along = ((px * dx + py * dy) * inverse_square).clamp(0.0, 1.0);
                let (ex, ey) = (px - along * dx, py - along * dy);
                self.cover((x, y), radius + 0.5 - (ex * ex + ey * ey).sqrt());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use plotters::style::BLACK;

    use super::*;
    use crate::plot::scene::Dash;

    fn picture(points: &[Point], dash: Option<Dash>) -> [String; 6] {
        let mut coverage = Coverage::new(16, 6);
        coverage.stroke(points, Pen { color: BLACK.into(), width: 2, dash });
        let mut rows = [[' '; 16]; 6];
        for ((x, y), share) in coverage.drain() {
            rows[y as usize][x as usize] = if share > 242 { '#' } else { '+' };
        }
        assert!(coverage.shares.iter().all(|&share| share == 0));
        rows.map(|row| String::from_iter(row).trim_end().to_owned())
    }

    #[test]
    fn a_step_is_sharp_with_round_corners() {
        let expected = [
            "       +########",
            "       #########",
            "       ##",
            "       ##",
            "#########",
            "########+",
        ];
        assert_eq!(picture(&[(-5, 5), (8, 5), (8, 1), (30, 1)], None), expected);
    }

    #[test]
    fn dashes_carry_on_across_points() {
        let dash = Some(Dash { on: 3, off: 4 });
        let whole = picture(&[(1, 1), (14, 1)], dash);
        assert_eq!(whole[0], "+###+  +###+");
        assert_eq!(picture(&[(1, 1), (2, 1), (6, 1), (14, 1)], dash), whole);
    }

    #[test]
    fn a_line_of_no_length_is_a_dot() {
        assert_eq!(picture(&[(1, 1), (1, 1)], None)[..3], ["++", "++", ""]);
    }
}
