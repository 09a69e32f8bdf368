//! The clients, who give up on a try after their timeout, and try again after a failure.

use std::collections::VecDeque;

use super::settings::Settings;
use super::{NEVER, Nanos, Try, nanos_in};

/// The timeout and the backoff are constant, so both kinds of deadline come due in order.
pub(super) struct Clients {
    timeout: Option<Nanos>,
    attempts: u32,
    backoff: Nanos,
    /// The tries from the oldest that is awaited on, each with whether it is. Only clients with a
    /// timeout keep them.
    sent: VecDeque<(Try, bool)>,
    /// The ticket of the first of `sent`. Tickets wrap around, far beyond the limit on open tries.
    first_ticket: u32,
    /// The tries that will be sent at their `sent`.
    retries: VecDeque<Try>,
}

impl Clients {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            timeout: settings.client_timeout.map(nanos_in),
            attempts: settings.retries.attempts,
            backoff: nanos_in(settings.retries.backoff),
            sent: VecDeque::new(),
            first_ticket: 0,
            retries: VecDeque::new(),
        }
    }

    /// The tries that the clients keep in memory.
    pub(super) fn len(&self) -> usize {
        self.sent.len() + self.retries.len()
    }

    #[inline]
    pub(super) fn next_timeout(&self) -> Nanos {
        self.sent.front().map_or(NEVER, |(oldest, _)| oldest.sent + self.timeout.unwrap_or(NEVER))
    }

    #[inline]
    pub(super) fn next_retry(&self) -> Nanos {
        self.retries.front().map_or(NEVER, |retry| retry.sent)
    }

    /// Starts to wait for a try, and gives it its ticket.
    #[inline]
    pub(super) fn send(&mut self, mut sent: Try) -> Try {
        if self.timeout.is_some() {
            sent.ticket = self.first_ticket.wrapping_add(self.sent.len() as u32);
            self.sent.push_back((sent, true));
        }
        sent
    }

    #[inline]
    pub(super) fn awaits(&self, sent: &Try) -> bool {
        self.timeout.is_none() || self.sent.get(self.index_of(sent)).is_some_and(|(_, is)| *is)
    }

    /// Stops waiting for a try. Returns whether its client had not given up before.
    #[inline]
    pub(super) fn settle(&mut self, sent: &Try) -> bool {
        let was_awaited = self.awaits(sent);
        if was_awaited && self.timeout.is_some() {
            let index = self.index_of(sent);
            self.sent[index].1 = false;
            while self.sent.pop_front_if(|(_, is_awaited)| !*is_awaited).is_some() {
                self.first_ticket = self.first_ticket.wrapping_add(1);
            }
        }
        was_awaited
    }

    /// The try whose timeout is next.
    pub(super) fn oldest(&self) -> Try {
        self.sent[0].0
    }

    /// Plans another try after one has failed. Returns whether the client had one left.
    pub(super) fn try_again(&mut self, failed: Try, now: Nanos) -> bool {
        let has_one_left = failed.attempt < self.attempts;
        if has_one_left {
            let sent = now + self.backoff;
            self.retries.push_back(Try {
                sent,
                queued: sent,
                attempt: failed.attempt + 1,
                ..failed
            });
        }
        has_one_left
    }

    pub(super) fn take_retry(&mut self) -> Try {
        self.retries.pop_front().expect("a retry is due")
    }

    pub(super) fn backing_off(&self) -> impl Iterator<Item = &Try> {
        self.retries.iter()
    }

    fn index_of(&self, sent: &Try) -> usize {
        sent.ticket.wrapping_sub(self.first_ticket) as usize
    }
}
