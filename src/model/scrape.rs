//! A source that answers from its past scrapes, as Prometheus does.

use std::collections::VecDeque;

use crate::base::{Span, Time};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lag {
    pub(crate) scrape_every: Span,
    /// The time from a scrape until queries see it.
    pub(crate) delay: Span,
    /// The time that a query averages over. At 0, a query takes the latest scrape.
    pub(crate) window: Span,
}

impl Lag {
    pub(crate) fn scrapes_kept(self) -> i64 {
        (self.delay + self.window).millis() / self.scrape_every.millis() + 3
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Scrapes {
    lag: Lag,
    samples: VecDeque<(Time, f64)>,
}

impl Scrapes {
    pub(crate) fn new(lag: Lag) -> Self {
        Self { lag, samples: VecDeque::new() }
    }

    pub(crate) fn record(&mut self, now: Time, value: f64) {
        if self.samples.len() as i64 >= self.lag.scrapes_kept() {
            self.samples.pop_front();
        }
        self.samples.push_back((now, value));
    }

    /// The value that a query sees. Scrapes from before the run are taken to equal the first.
    pub(crate) fn read(&self, now: Time) -> Option<f64> {
        let Lag { delay, window, scrape_every } = self.lag;
        let visible = self.samples.partition_point(|(time, _)| *time + delay <= now).max(1);
        let wanted = (window.millis() / scrape_every.millis()).max(1) as usize;
        let (_, first) = self.samples.front()?;
        let sum: f64 = self
            .samples
            .range(visible.saturating_sub(wanted)..visible)
            .map(|(_, value)| value)
            .sum();
        Some((sum + first * wanted.saturating_sub(visible) as f64) / wanted as f64)
    }
}
