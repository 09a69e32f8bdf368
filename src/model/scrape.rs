//! A source that answers from its past scrapes, as Prometheus does.

use std::collections::VecDeque;

use crate::base::{Span, Time};

/// The time between scrapes, where nothing gives it.
pub(crate) const DEFAULT_SCRAPE: Span = Span::from_seconds(15);
/// The age up to which a query without a window takes the latest sample (`query.lookback-delta`).
const LOOKBACK: Span = Span::from_seconds(300);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lag {
    pub(crate) scrape_every: Span,
    /// The time from a scrape until queries see it.
    pub(crate) delay: Span,
    /// The time that a query averages over. At 0, a query takes the latest scrape.
    pub(crate) window: Span,
    pub(crate) function: RangeFunction,
}

/// What a query makes of the scrapes in its window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RangeFunction {
    /// Their mean, which has a value however short the window is.
    Mean,
    /// Their mean, if there are two, as for `rate`.
    Rate,
    /// The mean between the last two, as for `irate`.
    InstantRate,
}

impl Lag {
    /// The time that a reply is the mean of, while no scrape is lost.
    pub(crate) fn averaged_over(self) -> Span {
        if self.function == RangeFunction::InstantRate { self.scrape_every } else { self.window }
    }

    pub(crate) fn scrapes_kept(self) -> i64 {
        (self.delay + self.window).millis() / self.scrape_every.millis() + 3
    }
}

/// The way in which a scrape was lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    /// It was tried and failed, which marks the series as stale.
    Failed,
    /// The source was down, and did not try.
    Skipped,
}

/// What a query lacks because scrapes were lost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub(crate) loss: Loss,
    /// The first and the last of the latest scrapes that were lost in a row.
    pub(crate) from: Time,
    pub(crate) to: Time,
    /// The newest scrape that the query does see.
    pub(crate) newest: Option<Time>,
    /// The share of the true rate that the query reads, unless it reads a level.
    pub(crate) share_of_rate: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    time: Time,
    /// The level, or the mean rate since the last scrape. A lost scrape has one too, since a
    /// counter goes on counting.
    value: f64,
    /// How the scrape was lost, and the first of those that were lost in a row with it.
    lost: Option<(Loss, Time)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Scrapes {
    lag: Lag,
    /// Whether a query takes the `rate` of a counter, and not the mean of a level.
    is_rate: bool,
    samples: VecDeque<Sample>,
    /// The most samples that are kept, and the number that a reply is the mean of.
    kept: usize,
    averaged: usize,
    /// The newest scrape that was tried and is no longer among the samples.
    older: Option<Sample>,
    last_loss: Option<Time>,
}

impl Scrapes {
    pub(crate) fn new(lag: Lag, is_rate: bool) -> Self {
        let kept = lag.scrapes_kept() as usize;
        let averaged = (lag.averaged_over().millis() / lag.scrape_every.millis()).max(1) as usize;
        Self {
            lag,
            is_rate,
            samples: VecDeque::new(),
            kept,
            averaged,
            older: None,
            last_loss: None,
        }
    }

    pub(crate) fn has_begun(&self) -> bool {
        !self.samples.is_empty()
    }

    #[inline]
    pub(crate) fn record(&mut self, now: Time, value: f64, loss: Option<Loss>) {
        if self.samples.len() >= self.kept {
            self.older = self.samples.pop_front().filter(Sample::was_tried).or(self.older);
        }
        let lost = loss.map(|loss| {
            self.last_loss = Some(now);
            (loss, self.samples.back().and_then(|last| last.lost).map_or(now, |(_, since)| since))
        });
        self.samples.push_back(Sample { time: now, value, lost });
    }

    /// The value that a query sees, or `None` if it finds no data.
    #[inline]
    pub(crate) fn read(&self, now: Time) -> Option<f64> {
        if self.is_window_too_short(now) {
            None
        } else if self.has_recent_loss(now) && self.latest_loss(now).is_some() {
            self.read_with_loss(now)
        } else {
            self.read_without_loss(now)
        }
    }

    /// The value that every query sees from the scrape at `now` until the next, if they all see one.
    #[inline]
    pub(crate) fn lasting_value(&self, now: Time) -> Option<f64> {
        let lasts =
            self.lag.delay == Span::ZERO && !self.has_recent_loss(now) && !self.may_lack_a_scrape();
        lasts.then(|| self.read_without_loss(now))?
    }

    #[cold]
    fn read_with_loss(&self, now: Time) -> Option<f64> {
        let taken = self.taken(now);
        let (first, last) = (taken.first()?, taken.last()?);
        if !self.is_rate {
            return Some(mean(&taken));
        }
        let between = |sample: &Sample| first.time < sample.time && sample.time <= last.time;
        let counted = Vec::from_iter(self.visible(now).filter(between));
        Some(self.share_of_rate(&taken, now)? * mean(&counted))
    }

    /// What a query lacks, if any scrape that it would use was lost.
    pub(crate) fn gap(&self, now: Time) -> Option<Gap> {
        let (Sample { time: to, lost, .. }, taken) = (self.latest_loss(now)?, self.taken(now));
        let (loss, from) = lost?;
        let newest = taken.last().map(|sample| sample.time.max(Time::START));
        let share_of_rate = self.is_rate.then(|| self.share_of_rate(&taken, now).unwrap_or(0.0));
        Some(Gap { loss, from, to, newest, share_of_rate })
    }

    /// Whether a rate finds only one scrape though none is lost. A real query never falls on the
    /// very instant of a scrape, so the window's older edge does not count here.
    #[inline]
    fn is_window_too_short(&self, now: Time) -> bool {
        let Lag { delay, window, .. } = self.lag;
        self.may_lack_a_scrape()
            && self.second_newest(now).is_none_or(|time| time + delay + window <= now)
    }

    #[inline]
    fn may_lack_a_scrape(&self) -> bool {
        let Lag { window, scrape_every, function, .. } = self.lag;
        function != RangeFunction::Mean && window < scrape_every.times(2)
    }

    #[inline(never)]
    fn second_newest(&self, now: Time) -> Option<Time> {
        self.visible(now).nth_back(1).map(|sample| sample.time)
    }

    /// Scrapes from before the run are taken to equal the first.
    #[inline]
    fn read_without_loss(&self, now: Time) -> Option<f64> {
        let (is_visible, wanted) = (|it: &Sample| it.time + self.lag.delay <= now, self.averaged);
        let visible = match self.samples.back() {
            Some(newest) if is_visible(newest) => self.samples.len(),
            _ => self.samples.partition_point(is_visible).max(1),
        };
        let first = self.samples.front()?.value;
        let latest = visible.saturating_sub(wanted)..visible;
        let sum: f64 = latest.map(|index| self.samples[index].value).sum();
        Some((sum + first * wanted.saturating_sub(visible) as f64) / wanted as f64)
    }

    /// Whether the last lost scrape is so recent that a query may still have used it.
    #[inline]
    fn has_recent_loss(&self, now: Time) -> bool {
        let Lag { delay, window, scrape_every, .. } = self.lag;
        self.last_loss.is_some_and(|time| now <= time + delay + window + scrape_every)
    }

    /// The latest lost scrape among those that a query would use.
    #[inline(never)]
    fn latest_loss(&self, now: Time) -> Option<Sample> {
        if !self.has_recent_loss(now) {
            return None;
        }
        let newest_first = self.visible(now).rev();
        let is_used = |(age, sample): &(usize, Sample)| *age == 0 || self.is_in_window(sample, now);
        let mut used = newest_first.enumerate().take_while(is_used).map(|(_, sample)| sample);
        used.find(|sample| sample.lost.is_some())
    }

    /// The scrapes that a query finds, oldest first.
    fn taken(&self, now: Time) -> Vec<Sample> {
        let is_taken = |sample: &Sample| sample.lost.is_none();
        if self.lag.window > Span::ZERO {
            let in_window = self.visible(now).filter(|sample| self.is_in_window(sample, now));
            let mut taken = Vec::from_iter(in_window.filter(is_taken));
            if self.lag.function == RangeFunction::InstantRate {
                taken.drain(..taken.len().saturating_sub(2));
            }
            return taken;
        }
        let latest = self.visible(now).rfind(Sample::was_tried).or(self.older);
        let is_recent = |sample: &Sample| now < sample.time + self.lag.delay + LOOKBACK;
        Vec::from_iter(latest.filter(is_taken).filter(is_recent))
    }

    /// The samples that have passed the delay, after those that stand for the time before the run.
    fn visible(&self, now: Time) -> impl DoubleEndedIterator<Item = Sample> {
        let first = self.samples.front().filter(|first| first.time == Time::START);
        let before_the_run = first.into_iter().flat_map(|first| {
            (1..=self.lag.scrapes_kept()).rev().map(|count| Sample {
                time: Time::START.earlier_by(self.lag.scrape_every.times(count)),
                value: first.value,
                lost: None,
            })
        });
        let all = before_the_run.chain(self.samples.iter().copied());
        all.filter(move |sample| sample.time + self.lag.delay <= now)
    }

    /// Both edges of the window count.
    fn is_in_window(&self, sample: &Sample, now: Time) -> bool {
        now <= sample.time + self.lag.delay + self.lag.window
    }

    /// The share of the window that a rate covers (`extrapolatedRate`), which takes two scrapes.
    /// It reaches an edge that is less than 1.1 scrapes away, and otherwise half a scrape further.
    fn share_of_rate(&self, taken: &[Sample], now: Time) -> Option<f64> {
        let [first, .., last] = taken else { return None };
        if self.lag.function == RangeFunction::InstantRate {
            return Some(1.0);
        }
        let (end, window) = (now.earlier_by(self.lag.delay), self.lag.window);
        let sampled = (last.time - first.time).seconds();
        let spacing = sampled / (taken.len() - 1) as f64;
        let reach = |to_edge: Span| {
            if to_edge.seconds() < 1.1 * spacing { to_edge.seconds() } else { spacing / 2.0 }
        };
        let covered = sampled + reach(first.time - end.earlier_by(window)) + reach(end - last.time);
        Some(covered / window.seconds())
    }
}

impl Sample {
    fn was_tried(&self) -> bool {
        !matches!(self.lost, Some((Loss::Skipped, _)))
    }
}

fn mean(samples: &[Sample]) -> f64 {
    samples.iter().map(|sample| sample.value).sum::<f64>() / samples.len() as f64
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    /// What queries read at these seconds of a steady 80, scraped every 15 seconds but for `lost`.
    fn readings<const N: usize>(
        (delay, window, is_rate): (i64, i64, bool),
        (lost, loss): (Range<i64>, Loss),
        seconds: [i64; N],
    ) -> [Option<f64>; N] {
        let [scrape_every, delay, window] = [15, delay, window].map(Span::from_seconds);
        let time = |second| Time::after(Span::from_seconds(second));
        seconds.map(|now| {
            let mut scrapes = Scrapes::new(
                Lag { scrape_every, delay, window, function: RangeFunction::Mean },
                is_rate,
            );
            for second in (0..=now).step_by(15) {
                scrapes.record(time(second), 80.0, lost.contains(&second).then_some(loss));
            }
            scrapes.read(time(now))
        })
    }

    #[test]
    fn a_rate_fades_is_empty_and_comes_back_too_low() {
        let seconds = [315, 330, 345, 360, 435, 450, 465, 480];
        let expected =
            [Some(80.0), Some(50.0), Some(30.0), None, None, Some(30.0), Some(50.0), Some(80.0)];
        assert_eq!(readings((0, 60, true), (307..427, Loss::Failed), seconds), expected);
        let later = seconds.map(|second| second + 45);
        assert_eq!(readings((45, 60, true), (307..427, Loss::Skipped), later), expected);
    }

    #[test]
    fn a_counter_bridges_a_gap_inside_the_window() {
        assert_eq!(readings((0, 120, true), (310..350, Loss::Failed), [390]), [Some(80.0)]);
    }

    #[test]
    fn a_rate_that_is_lost_from_the_start_fades_from_the_scrapes_before_the_run() {
        let read = readings((0, 60, true), (0..600, Loss::Failed), [0, 15, 30, 45]);
        assert_eq!(read, [Some(80.0), Some(50.0), Some(30.0), None]);
    }

    #[test]
    fn the_mean_of_a_level_needs_one_scrape_and_does_not_fade() {
        let read = readings((0, 60, false), (307..427, Loss::Failed), [360, 375, 435]);
        assert_eq!(read, [Some(80.0), None, Some(80.0)]);
    }

    #[test]
    fn the_latest_level_is_stale_at_a_failed_scrape_and_outlasts_a_short_restart() {
        let latest = (0, 0, false);
        let read = readings(latest, (307..427, Loss::Failed), [314, 315, 435]);
        assert_eq!(read, [Some(80.0), None, Some(80.0)]);
        assert_eq!(readings(latest, (307..427, Loss::Skipped), [428]), [Some(80.0)]);
        assert_eq!(readings(latest, (307..727, Loss::Skipped), [728, 735]), [None, Some(80.0)]);
    }
}
