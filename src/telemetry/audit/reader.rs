//! One pass over a log's lines: each is parsed, put in time order and handed to the trackers.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;

use super::event::{self, Access, Meaning, WorkloadState};
use super::gaps::{Gap, Gaps, POLICY_FIX};
use super::lines::{End, Line};
use super::trackers::Trackers;
use super::{Timings, wire};
use crate::base::limits;
use crate::diagnostic::{Error, Result};
use crate::document::{has_early_nul, unknown_encoding};

#[derive(Default)]
pub(super) struct Reader {
    line: u64,
    /// Observations by time, line and index, since concurrent requests are logged out of order.
    held_back: BTreeMap<(Timestamp, u64, usize), WorkloadState>,
    released_until: Option<Timestamp>,
    trackers: Trackers,
    gaps: Gaps,
    seen: Seen,
}

/// The kinds of content seen so far, which tell a quiet log from a useless one.
#[derive(Default)]
struct Seen {
    event: bool,
    early_nul: bool,
    full_level: bool,
    workload: bool,
    write: bool,
    status: bool,
}

impl Reader {
    pub(super) fn take(&mut self, line: Line) {
        self.line += 1;
        let outcome = match line {
            Line::Text("") => Ok(()),
            Line::Text(text) => self.take_event(text),
            Line::TooLong => Err(Gap::LongLine),
        };
        if let Err(gap) = outcome {
            self.gaps.add(gap, self.line);
        }
    }

    fn take_event(&mut self, text: &str) -> Result<(), Gap> {
        let event: wire::Event = serde_json::from_str(text).map_err(|error| {
            self.seen.early_nul |= text.starts_with('{') && has_early_nul(text);
            if text.starts_with('{') && !error.is_data() {
                Gap::CutOffLine
            } else {
                Gap::ForeignLine
            }
        })?;
        self.seen.event = true;
        self.seen.full_level |= event.level == "RequestResponse";
        match event::interpret(&event).ok_or(Gap::CutOffLine)? {
            Meaning::Unrelated => {}
            Meaning::BodilessWrite => return Err(Gap::BodilessWrite),
            Meaning::Observed(observations) => {
                for (index, observation) in observations.into_iter().enumerate() {
                    self.hold_back(index, observation);
                }
            }
        }
        Ok(())
    }

    fn hold_back(&mut self, index: usize, observation: WorkloadState) {
        self.seen.workload = true;
        match observation.state.as_ref().map(|state| state.access) {
            Some(Access::Create | Access::Write) => self.seen.write = true,
            Some(Access::Status(_)) => self.seen.status = true,
            Some(Access::Read) | None => {}
        }
        self.held_back.insert((observation.order, self.line, index), observation);
        self.release_down_to(limits::AUDIT_EVENTS_SORTED);
    }

    fn release_down_to(&mut self, kept: usize) {
        while self.held_back.len() > kept
            && let Some(((order, line, _), observation)) = self.held_back.pop_first()
        {
            if Some(order) < self.released_until {
                self.gaps.add(Gap::LateEvent, line);
            }
            self.released_until = self.released_until.max(Some(order));
            if let Some(gap) = self.trackers.observe(line, observation) {
                self.gaps.add(gap, line);
            }
        }
    }

    pub(super) fn finish(mut self, log_name: &str, end: End) -> Result<Timings> {
        if end == End::BrokenArchive {
            self.gaps.add(Gap::BrokenArchive, self.line);
        }
        self.check_usable(log_name)?;
        self.release_down_to(0);
        let entries = self.trackers.finish();
        if !self.seen.workload {
            self.gaps.add(Gap::NoWorkloads, self.line);
        } else if !entries.is_empty() && !self.seen.status {
            self.gaps.add(Gap::NoStatus, self.line);
        }
        Ok(Timings { entries, gaps: self.gaps })
    }

    fn check_usable(&self, log_name: &str) -> Result<()> {
        if !self.seen.event && self.seen.early_nul && !self.gaps.has(Gap::BrokenArchive) {
            return Err(unknown_encoding(Path::new(log_name)));
        }
        if !self.seen.event {
            let reasons: String = self.gaps.sentences().map(|gap| format!("; {gap}")).collect();
            return Err(Error::new(
                format!("{log_name} has no audit event{reasons}"),
                "give the API server's audit log, plain or gzip, with one `audit.k8s.io/v1` Event \
                 on each line; `jq -c` can unwrap an export",
            ));
        }
        if !self.seen.full_level || (self.gaps.has(Gap::BodilessWrite) && !self.seen.write) {
            let problem = format!(
                "{log_name} lacks the response bodies that hold the replica counts, as a log at \
                 level Metadata or Request does"
            );
            return Err(Error::new(problem, POLICY_FIX));
        }
        Ok(())
    }
}
