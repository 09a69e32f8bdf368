//! A summary of a query's own past values, as `max_over_time` and its kin give.

use std::collections::VecDeque;
use std::fmt;

use crate::base::{Span, Time};
use crate::diagnostic::{percent, spoken};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Summary {
    Mean,
    /// The quantile from 0, which is the minimum, to 1, which is the maximum.
    Quantile(f64),
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OverTime {
    pub(crate) summary: Summary,
    pub(crate) range: Span,
    /// The step of a subquery, or `None` for a summary of the scrapes themselves.
    pub(crate) step: Option<Span>,
    /// The value of a step that finds no data, if the subquery has a default.
    pub(crate) default: Option<f64>,
}

impl fmt::Display for OverTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let which = match self.summary {
            Summary::Mean => "mean".to_owned(),
            Summary::Quantile(0.0) => "lowest".to_owned(),
            Summary::Quantile(1.0) => "highest".to_owned(),
            Summary::Quantile(share) => format!("{} quantile", percent(share)),
            Summary::Last => "latest".to_owned(),
        };
        write!(f, "the {which} of its values in {}", spoken(self.range.seconds()))
    }
}

/// The values that lie in the range, or that have yet to pass the delay.
#[derive(Clone, Debug)]
pub(crate) struct Points {
    over_time: OverTime,
    scrape_every: Span,
    delay: Span,
    points: VecDeque<(Time, Option<f64>)>,
    /// The time of the next step, once the first was taken.
    next: Option<Time>,
}

impl Points {
    pub(crate) fn new(over_time: OverTime, scrape_every: Span, delay: Span) -> Self {
        Self { over_time, scrape_every, delay, points: VecDeque::new(), next: None }
    }

    /// Takes the inner query's value after a scrape, if a step is due. Before the run it is taken
    /// to have been `at_start`.
    pub(crate) fn record(&mut self, now: Time, value: Option<f64>, at_start: Option<f64>) {
        let OverTime { range, step, .. } = self.over_time;
        let period = step.unwrap_or_default().max(self.scrape_every);
        let reach = range + self.delay + self.scrape_every;
        if self.next.is_none() {
            let earlier = (1..=reach.millis() / period.millis() + 1).rev();
            self.points
                .extend(earlier.map(|count| (now.earlier_by(period.times(count)), at_start)));
        }
        if self.next.is_none_or(|next| next <= now) {
            self.points.push_back((now, value.or(self.over_time.default)));
            self.next =
                Some(step.map_or(now, |step| (now + Span::MILLISECOND).rounded_up_to(step)));
        }
        while self.points.pop_front_if(|(time, _)| *time + reach <= now).is_some() {}
    }

    /// The summary, or `None` if no value lies in the range. Its older edge does not count.
    pub(crate) fn read(&self, now: Time) -> Option<f64> {
        let (OverTime { range, step, .. }, end) = (self.over_time, now.earlier_by(self.delay));
        let visible = self.points.partition_point(|(time, _)| *time <= end);
        let mut first = self.points.partition_point(|(time, _)| *time + range <= end);
        // A step is taken only at the next scrape, and that must not leave the range without one.
        if step.is_some_and(|step| step <= range) {
            first = first.min(visible.saturating_sub(1));
        }
        let mut values = Vec::from_iter(self.points.range(first..visible).filter_map(|it| it.1));
        let last = *values.last()?;
        Some(match self.over_time.summary {
            Summary::Mean => values.iter().sum::<f64>() / values.len() as f64,
            Summary::Last => last,
            Summary::Quantile(share) => {
                values.sort_by(f64::total_cmp);
                let rank = share * (values.len() - 1) as f64;
                let (below, above) = (values[rank as usize], values[rank.ceil() as usize]);
                below + (above - below) * rank.fract()
            }
        })
    }
}
