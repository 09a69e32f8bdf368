//! Nearest-rank percentiles of spans. Each is a span that was measured, never one in between.

use crate::base::Span;

/// A sorted list of at least one span.
#[derive(Clone, Debug)]
pub(crate) struct Percentiles(Vec<Span>);

impl Percentiles {
    pub(crate) fn of(spans: impl IntoIterator<Item = Span>) -> Option<Self> {
        let mut spans: Vec<Span> = spans.into_iter().collect();
        spans.sort_unstable();
        (!spans.is_empty()).then_some(Self(spans))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// The shortest span that at least `percent` of all are no longer than.
    pub(crate) fn at(&self, percent: usize) -> Span {
        self.at_share(percent, 100)
    }

    /// At most `most` spans that stand for all: the middle one of each equal share.
    pub(crate) fn evenly_spaced(&self, most: usize) -> impl Iterator<Item = Span> {
        let shares = most.min(self.count());
        (0..shares).map(move |share| self.at_share(2 * share + 1, 2 * shares))
    }

    fn at_share(&self, part: usize, whole: usize) -> Span {
        let rank = (self.count() * part).div_ceil(whole);
        self.0[rank.clamp(1, self.count()) - 1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(millis: impl IntoIterator<Item = i64>) -> Percentiles {
        Percentiles::of(millis.into_iter().map(Span::from_millis)).unwrap()
    }

    #[test]
    fn a_rank_is_rounded_up() {
        let spans = of([50, 15, 40, 20, 35]);
        let found = [0, 20, 21, 50, 95, 100].map(|percent| spans.at(percent).millis());
        assert_eq!(found, [15, 15, 20, 35, 50, 50]);
        assert!(Percentiles::of([]).is_none());
    }

    #[test]
    fn few_spans_are_all_kept_and_many_are_thinned() {
        let kept =
            |spans: Percentiles| spans.evenly_spaced(4).map(Span::millis).collect::<Vec<_>>();
        assert_eq!(kept(of([9, 1, 1])), [1, 1, 9]);
        assert_eq!(kept(of(1..=80)), [10, 30, 50, 70]);
    }
}
