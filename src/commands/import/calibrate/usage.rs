//! The CPU or memory that a pod takes by itself, and for each unit of work.

use crate::commands::import::history::Samples;
use crate::commands::import::history::samples::{ROWS_A_MINUTE, mean};

/// The share of a one-part fit's error that a fit of two parts must get below. Pods follow the work
/// so closely that a second part would otherwise be fitted to chance.
const WORTH_A_PART: f64 = 0.8;

/// A model of the total usage: `base` for each pod, and `per_work` for each unit served a second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    pub(crate) base: f64,
    pub(crate) per_work: f64,
    /// The root mean square of what is left over, as a share of the mean total.
    pub(crate) error: f64,
}

/// The least-squares fit to the means of each minute, with no part below 0.
pub(crate) fn fit(total: &Samples, pods: Option<&Samples>, work: Option<&Samples>) -> Option<Fit> {
    let minute = |first: usize| {
        let of = |samples: &Samples| samples.mean_of(first..first + ROWS_A_MINUTE);
        Some([pods.map_or(Some(0.0), of)?, work.map_or(Some(0.0), of)?, of(total)?])
    };
    let minutes = Vec::from_iter((0..total.len()).step_by(ROWS_A_MINUTE).filter_map(minute));
    let level = mean(minutes.iter().map(|[.., total]| *total)).filter(|level| *level > 0.0)?;
    let sum = |a: usize, b: usize| minutes.iter().map(|it| it[a] * it[b]).sum::<f64>();
    let with = |base: f64, per_work: f64| {
        let left = minutes.iter().map(|[pods, work, total]| total - base * pods - per_work * work);
        let error = mean(left.map(|it| it * it))?.sqrt() / level;
        (base >= 0.0 && per_work >= 0.0 && error.is_finite()).then_some(Fit {
            base,
            per_work,
            error,
        })
    };
    let alone = [with(0.0, sum(1, 2) / sum(1, 1)), with(sum(0, 2) / sum(0, 0), 0.0)];
    let alone = alone.into_iter().flatten().min_by(|a, b| a.error.total_cmp(&b.error))?;
    let determinant = sum(0, 0) * sum(1, 1) - sum(0, 1) * sum(0, 1);
    let both = with(
        (sum(0, 2) * sum(1, 1) - sum(1, 2) * sum(0, 1)) / determinant,
        (sum(1, 2) * sum(0, 0) - sum(0, 2) * sum(0, 1)) / determinant,
    );
    Some(both.filter(|both| both.error < WORTH_A_PART * alone.error).unwrap_or(alone))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(base: f64, per_work: f64) -> (f64, f64) {
        let pods = Samples::from_fn(200, |row| Some((2 + row / 50) as f64));
        let work = Samples::from_fn(200, |row| Some((10 + row % 70) as f64));
        let total =
            Samples::from_fn(200, |row| Some(base * pods.at(row)? + per_work * work.at(row)?));
        let found = fit(&total, Some(&pods), Some(&work)).unwrap();
        assert!(found.error < 1e-9, "{found:?}");
        ((found.base * 1e6).round() / 1e6, (found.per_work * 1e6).round() / 1e6)
    }

    #[test]
    fn the_parts_of_an_exact_total_are_found() {
        for expected in [(0.02, 0.06), (0.0, 0.5), (300.0, 0.0)] {
            assert_eq!(parts(expected.0, expected.1), expected);
        }
    }
}
