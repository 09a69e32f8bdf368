//! The thinning of lines and bands to a budget of points, which loses no spike, gap or fault.

type Point = (f64, f64);

/// The most points that each line may keep within `total`. Short lines leave their rest to others.
pub(super) fn fair_share(lengths: &[usize], mut total: usize) -> usize {
    let mut lengths = lengths.to_vec();
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = total / (lengths.len() - index);
        if *length > share {
            return share;
        }
        total -= length;
    }
    total.max(lengths.last().copied().unwrap_or(0))
}

/// Thins a line. Each short stretch keeps its lowest, highest and last points, and its first gap.
pub(super) fn points(points: &[Point], seconds: f64, most: usize) -> Vec<Point> {
    const PER_STRETCH: usize = 3;
    if points.len() <= most {
        return points.to_vec();
    }
    let stretch = |(time, _): &Point| (time / seconds * (most / PER_STRETCH) as f64) as usize;
    let mut kept = vec![points[0]];
    for few in points[1..].chunk_by(|left, right| stretch(left) == stretch(right)) {
        let values = || (0..few.len()).filter(|index| !few[*index].1.is_nan());
        let by_value = |left: &usize, right: &usize| few[*left].1.total_cmp(&few[*right].1);
        let gap = few.iter().position(|(_, value)| value.is_nan());
        // Without its end, a brief gap would seem to last to the next point that is kept.
        let after_gap = gap.and_then(|gap| values().find(|index| *index > gap));
        let (lowest, highest) = (values().min_by(by_value), values().max_by(by_value));
        let picks = [lowest, highest, gap, after_gap, Some(few.len() - 1)];
        let picked = (0..few.len()).filter(|index| picks.contains(&Some(*index)));
        kept.extend(picked.map(|index| few[index]));
    }
    kept
}

/// Joins spans that overlap, and if there are more than `most` edges, those that are close.
pub(super) fn spans(spans: &[Point], seconds: f64, most: usize) -> Vec<Point> {
    let least_gap = if 2 * spans.len() > most { 2.0 * seconds / most as f64 } else { 0.0 };
    let mut joined = spans.to_vec();
    joined.dedup_by(|next, kept| {
        let is_close = next.0 - kept.1 <= least_gap;
        if is_close {
            kept.1 = kept.1.max(next.1);
        }
        is_close
    });
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_lines_leave_their_share_to_long_ones() {
        assert_eq!(fair_share(&[900, 10, 500], 410), 200);
        assert!(fair_share(&[900, 10, 500], 1_410) >= 900);
    }

    #[test]
    fn a_spike_a_gap_and_the_last_value_survive() {
        let mut line: Vec<Point> =
            (0..10_000).map(|time| (time.into(), (time % 7).into())).collect();
        (line[4_321].1, line[7_654].1) = (99.0, f64::NAN);
        let kept = points(&line, 10_000.0, 300);
        assert!(kept.len() <= 303 && kept.is_sorted_by_key(|(time, _)| *time));
        assert!([0, 4_321, 7_655, 9_999].iter().all(|index| kept.contains(&line[*index])));
        assert!(kept.iter().any(|(time, value)| *time == 7_654.0 && value.is_nan()));
    }

    #[test]
    fn only_too_many_spans_are_joined_across_a_gap() {
        let faults = [(0.0, 5.0), (2.0, 3.0), (6.0, 7.0), (90.0, 91.0)];
        assert_eq!(spans(&faults, 100.0, 8), [(0.0, 5.0), (6.0, 7.0), (90.0, 91.0)]);
        assert_eq!(spans(&faults, 100.0, 4), [(0.0, 7.0), (90.0, 91.0)]);
    }
}
