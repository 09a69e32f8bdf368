//! Reduces a line of any length to the few points that a picture can show.

use super::figure::{Line, Shape};
use super::scene::{DOTS_PER_PIXEL, Point};
use super::time_axis::TimeAxis;
use super::value_axis::MAX_VALUE;

/// How far a simplified line may stray, in dots.
const TOLERANCE: f64 = 0.4;

type Vertex = (f64, f64);

/// A line as unbroken runs of vertices. Each is a horizontal position and a value.
pub(super) struct Trace {
    runs: Vec<Vec<Vertex>>,
}

impl Trace {
    pub(super) fn new(line: &Line, time: &TimeAxis) -> Self {
        let mut runs = runs(line, time.seconds());
        for vertex in runs.iter_mut().flatten() {
            vertex.0 = time.x(vertex.0);
        }
        Self { runs }.thin(DOTS_PER_PIXEL)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = f64> {
        self.runs.iter().flatten().map(|&(_, value)| value)
    }

    /// How far the line climbs and falls in all, with `y` giving a value's height.
    pub(super) fn travel(&self, y: impl Fn(f64) -> f64) -> f64 {
        let segments = self.runs.iter().flat_map(|run| run.array_windows());
        segments.map(|[from, to]| (y(to.1) - y(from.1)).abs()).sum()
    }

    /// Keeps the extremes of every `column` dots, and closes gaps too narrow to see.
    pub(super) fn thin(&self, column: i32) -> Self {
        let column = f64::from(column);
        let joined = self.runs.chunk_by(|left, right| right[0].0 - left[left.len() - 1].0 < column);
        Self { runs: joined.map(|runs| extremes(&runs.concat(), column)).collect() }
    }

    /// Each run in dots, with `y` giving a value's height.
    pub(super) fn project(&self, y: impl Fn(f64) -> f64) -> Vec<Vec<Point>> {
        let project = |run: &Vec<Vertex>| {
            let exact: Vec<_> = run.iter().map(|&(x, value)| (x, y(value))).collect();
            let round = |(x, y): Vertex| (x.round() as i32, y.round() as i32);
            let mut points: Vec<_> = corners(&exact).into_iter().map(round).collect();
            points.dedup();
            // A lone reading needs two points to be stroked as a dot.
            points.resize(points.len().max(2), points[0]);
            points
        };
        self.runs.iter().map(project).collect()
    }
}

/// Splits a line at its gaps and clips it to `0..=end`. No run is empty.
fn runs(line: &Line, end: f64) -> Vec<Vec<Vertex>> {
    let mut runs = Vec::new();
    let mut run: Vec<Vertex> = Vec::new();
    let mut points = line.points.iter().filter(|(time, _)| time.is_finite()).peekable();
    let mut now = 0.0;
    while let Some(&(time, value)) = points.next() {
        if !value.is_finite() {
            runs.push(std::mem::take(&mut run));
            continue;
        }
        let (until, reached) = match (points.peek(), line.shape) {
            (None, _) => (end.max(time), value),
            (Some(&&(until, _)), Shape::Steps) => (until, value),
            (Some(&&next), Shape::Straight) if next.1.is_finite() => next,
            (Some(_), Shape::Straight) => (time, value),
        };
        if time > end || (time < 0.0 && until <= 0.0) {
            continue;
        }
        let [from, to] = [value, reached].map(|value| value.clamp(-MAX_VALUE, MAX_VALUE));
        for (at, value) in [(time, from), (until, to)] {
            let clipped = at.clamp(now, end);
            let value = if clipped == at || until <= time {
                value
            } else {
                from + (to - from) * ((clipped - time) / (until - time)).clamp(0.0, 1.0)
            };
            now = clipped;
            extend(&mut run, (now, value));
        }
    }
    runs.push(run);
    runs.retain(|run| !run.is_empty());
    runs
}

/// Adds a vertex, keeping a level stretch as its two ends so that thinning leaves steps square.
fn extend(run: &mut Vec<Vertex>, vertex: Vertex) {
    match run.as_mut_slice() {
        [.., last] if *last == vertex => {}
        [.., before, last] if before.1 == vertex.1 && last.1 == vertex.1 => *last = vertex,
        _ => run.push(vertex),
    }
}

/// The lowest and highest vertex of each column, in order.
fn extremes(run: &[Vertex], column: f64) -> Vec<Vertex> {
    let index = |vertex: &Vertex| (vertex.0 / column) as i32;
    let mut kept: Vec<Vertex> = Vec::new();
    let mut columns = run.chunk_by(|left, right| index(left) == index(right)).peekable();
    while let Some(vertices) = columns.next() {
        let by_value =
            |&left: &usize, &right: &usize| vertices[left].1.total_cmp(&vertices[right].1);
        let lowest = (0..vertices.len()).min_by(by_value);
        let highest = (0..vertices.len()).max_by(by_value);
        // Beside an empty column the outer vertex stays too, or a level stretch would tilt.
        let apart = |other: &Vertex| index(other).abs_diff(index(&vertices[0])) > 1;
        let first = kept.last().is_none_or(apart).then_some(0);
        let last = columns.peek().is_none_or(|next| apart(&next[0])).then_some(vertices.len() - 1);
        let mut picks = [first, lowest, highest, last];
        picks.sort_unstable();
        kept.extend(picks.into_iter().flatten().map(|pick| vertices[pick]));
    }
    kept.dedup();
    kept
}

/// Drops the vertices that lie on a straight stretch, to within [`TOLERANCE`].
fn corners(run: &[Vertex]) -> Vec<Vertex> {
    const ANY_SLOPE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
    let mut kept = vec![run[0]];
    // The slopes from the last corner that pass close to every vertex dropped since.
    let mut slopes = ANY_SLOPE;
    for &[vertex, next] in run[1..].array_windows() {
        let corner = kept[kept.len() - 1];
        let slope = |(x, y): Vertex, offset: f64| (y + offset - corner.1) / (x - corner.0);
        slopes = (slopes.0.max(slope(vertex, -TOLERANCE)), slopes.1.min(slope(vertex, TOLERANCE)));
        if vertex.0 == corner.0 || !(slopes.0..=slopes.1).contains(&slope(next, 0.0)) {
            kept.push(vertex);
            slopes = ANY_SLOPE;
        }
    }
    kept.push(run[run.len() - 1]);
    kept
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::plot::figure::LineRole;
    use crate::plot::scene::{LEFT, RIGHT};

    const END: i32 = RIGHT - LEFT;

    /// Traces on an axis where a second is a dot and a value is its own height.
    fn trace(shape: Shape, points: &[(f64, f64)]) -> Vec<Vec<Point>> {
        let line =
            Line { label: String::new(), role: LineRole::Seen, shape, points: points.to_vec() };
        let time = TimeAxis::new(Timestamp::UNIX_EPOCH, f64::from(END));
        let mut runs = Trace::new(&line, &time).project(|value| value);
        runs.iter_mut().flatten().for_each(|point| point.0 -= LEFT);
        runs
    }

    #[test]
    fn steps_are_square_and_hold_to_the_edge() {
        let runs = trace(Shape::Steps, &[(0.0, 1.0), (50.0, 1.0), (100.0, 9.0)]);
        assert_eq!(runs, [[(0, 1), (100, 1), (100, 9), (END, 9)]]);
    }

    #[test]
    fn a_step_stays_square_among_repeated_readings() {
        let points: Vec<_> =
            (0..1800).map(|i| (f64::from(i), if i < 100 { 1.0 } else { 9.0 })).collect();
        assert_eq!(trace(Shape::Steps, &points), [[(0, 1), (100, 1), (100, 9), (END, 9)]]);
    }

    #[test]
    fn a_value_that_is_not_finite_is_a_gap() {
        for gap in [f64::NAN, f64::INFINITY] {
            let points = [(0.0, 1.0), (10.0, gap), (20.0, 2.0)];
            let after = [(20, 2), (END, 2)];
            assert_eq!(trace(Shape::Steps, &points), [[(0, 1), (10, 1)], after]);
            assert_eq!(trace(Shape::Straight, &points), [[(0, 1), (0, 1)], after]);
        }
    }

    #[test]
    fn a_gap_too_narrow_to_see_is_closed() {
        let runs = trace(Shape::Steps, &[(0.0, 1.0), (10.0, f64::NAN), (10.1, 1.0)]);
        assert_eq!(runs, [[(0, 1), (END, 1)]]);
    }

    #[test]
    fn a_line_is_clipped_to_the_axis() {
        let end = f64::from(END);
        let points = [(-2.0 * end, 999.0), (-end, 0.0), (2.0 * end, 300.0), (3.0 * end, 999.0)];
        assert_eq!(trace(Shape::Straight, &points), [[(0, 100), (END, 200)]]);
        assert_eq!(trace(Shape::Steps, &points), [[(0, 0), (END, 0)]]);
    }

    #[test]
    fn thinning_keeps_spikes() {
        let mut points: Vec<_> =
            (0..180_000).map(|i| (f64::from(i) / 100.0, f64::from(100 + i % 7))).collect();
        points[50_000].1 = 900.0;
        points[50_001].1 = 3.0;
        for shape in [Shape::Steps, Shape::Straight] {
            let run = trace(shape, &points).concat();
            assert!(run.len() <= END as usize, "{}", run.len());
            assert!(run.contains(&(500, 900)) && run.contains(&(500, 3)));
        }
    }

    #[test]
    fn a_level_after_a_burst_stays_level() {
        let runs = trace(Shape::Steps, &[(0.0, 5.0), (100.1, 9.0), (100.2, 1.0), (100.3, 4.0)]);
        assert_eq!(runs, [[(0, 5), (100, 5), (100, 9), (100, 1), (100, 4), (END, 4)]]);
    }
}
