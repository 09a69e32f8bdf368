//! What a queue went through while its autoscaler sat in one state.

use std::collections::VecDeque;
use std::ops::Range;

use crate::base::{Span, Time};
use crate::model::serving::{FlowSeries, Phase};

/// The shortest wait that counts, in seconds. A shorter one is rounding.
const NOTICEABLE: f64 = 1e-3;

/// The stretches of time that an autoscaler spent in one state. Each is kept until the queue's
/// phases, which arrive late, cover it.
pub(super) struct Spells<T>(VecDeque<Spell<T>>);

pub(super) struct Spell<T> {
    pub(super) during: Range<Time>,
    /// What the autoscaler saw last.
    pub(super) state: T,
    /// The seconds in which work waited or was dropped.
    seconds: f64,
    pub(super) longest_wait: f64,
    pub(super) dropped: f64,
    /// The work that arrived, less the work that was served.
    pub(super) shortfall: f64,
}

impl<T> Default for Spells<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Spells<T> {
    /// Notes a state that holds until the controller's next turn, and lapses unless that renews it.
    pub(super) fn renew(&mut self, during: Range<Time>, state: T) {
        match self.0.back_mut().filter(|last| last.during.end >= during.start) {
            Some(last) => (last.during.end, last.state) = (during.end, state),
            None => self.0.push_back(Spell {
                during,
                state,
                seconds: 0.0,
                longest_wait: 0.0,
                dropped: 0.0,
                shortfall: 0.0,
            }),
        }
    }

    /// Adds a phase to the spells, and gives `judge` each one that is now known in full.
    pub(super) fn meet(&mut self, phase: &Phase, end: Time, mut judge: impl FnMut(Spell<T>)) {
        while let Some(spell) = self.0.front_mut() {
            spell.during.end = spell.during.end.min(end);
            spell.add(phase);
            // A spell that ends with the phase may yet be renewed at that instant.
            if spell.during.end.seconds() >= phase.end && phase.end < end.seconds() {
                return;
            }
            self.0.pop_front().into_iter().for_each(&mut judge);
        }
    }
}

impl<T> Spell<T> {
    /// The time in which work waited or was dropped.
    pub(super) fn distress(&self) -> Span {
        Span::from_seconds(self.seconds.round() as i64)
    }

    fn add(&mut self, phase: &Phase) {
        let from = phase.start.max(self.during.start.seconds());
        let to = phase.end.min(self.during.end.seconds());
        if from >= to {
            return;
        }
        let wait = phase.at(FlowSeries::Wait, from).max(phase.at(FlowSeries::Wait, to));
        if wait > NOTICEABLE || phase.drops > 0.0 {
            self.seconds += to - from;
        }
        self.longest_wait = self.longest_wait.max(wait);
        self.dropped += phase.drops * (to - from);
        self.shortfall += (phase.arrivals - phase.throughput) * (to - from);
    }
}
