//! The time that a pod takes to start, or a node to boot.

use crate::base::{Draws, Span};

#[derive(Clone, Debug)]
pub(crate) enum Delay {
    Fixed(Span),
    Uniform {
        min: Span,
        max: Span,
    },
    LogNormal {
        median: Span,
        p95: Span,
    },
    /// A list of delays, never empty, from which one is drawn with equal chances.
    Samples(Vec<Span>),
}

impl Delay {
    pub(crate) fn fixed(&self) -> Option<Span> {
        if let Self::Fixed(span) = self { Some(*span) } else { None }
    }

    /// The median delay.
    pub(crate) fn typical(&self) -> Span {
        match self {
            Self::Fixed(span) | Self::LogNormal { median: span, .. } => *span,
            Self::Uniform { min, max } => (*min + *max).scaled(0.5),
            Self::Samples(samples) => *samples.clone().select_nth_unstable(samples.len() / 2).1,
        }
    }

    /// Draws one delay. `draws` is called only if the delay is random.
    pub(crate) fn draw(&self, draws: impl FnOnce() -> Draws) -> Span {
        match self {
            Self::Fixed(span) => *span,
            Self::Uniform { min, max } => *min + (*max - *min).scaled(draws().uniform()),
            Self::LogNormal { median, p95 } => median.scaled(libm::pow(
                p95.seconds() / median.seconds(),
                draws().normal() / Draws::NORMAL_P95,
            )),
            Self::Samples(samples) => samples[draws().below(samples.len())],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Key;

    /// The least, the median, the 95th percentile and the greatest of 10,000 draws, in seconds.
    fn shape(delay: &Delay) -> [f64; 4] {
        let mut spans: Vec<Span> =
            (0..10_000).map(|position| delay.draw(|| Key::new("web").draws(1, position))).collect();
        spans.sort();
        [0, 5_000, 9_500, 9_999].map(|rank| spans[rank].seconds().round())
    }

    #[test]
    fn draws_follow_their_distribution() {
        let seconds = Span::from_seconds;
        assert_eq!(
            shape(&Delay::Uniform { min: seconds(10), max: seconds(30) }),
            [10.0, 20.0, 29.0, 30.0]
        );
        assert_eq!(
            shape(&Delay::LogNormal { median: seconds(5), p95: seconds(10) })[1..3],
            [5.0, 10.0]
        );
        assert_eq!(
            shape(&Delay::Samples(vec![seconds(1), seconds(9), seconds(2)])),
            [1.0, 2.0, 9.0, 9.0]
        );
    }
}
