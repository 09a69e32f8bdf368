//! The warnings about a trace that a signal replays: signs of a misreading, and gaps.

use std::ops::Range;

use crate::base::{Span, Time};
use crate::diagnostic::{Warning, WarningKind, abridged, counted, grouped};
use crate::document::Field;
use crate::model::fault::Pattern;
use crate::plan::{Plan, TraceInfo};
use crate::telemetry::trace::{Gap, Trace};

/// The share of the run that short gaps must fill, and the number of them, to be warned of.
const RIDDLED: (f64, usize) = (0.25, 5);

/// A trace, and where the scenario names it.
pub(in super::super) struct Replayed<'a> {
    /// The named signal that it is, or is written in.
    pub(in super::super) owner: &'a str,
    pub(super) signal: Field<'a>,
    pub(super) file: Field<'a>,
    pub(super) trace: Trace,
}

impl Replayed<'_> {
    pub(in super::super) fn info(&self) -> TraceInfo {
        let (path, name) = (self.signal.path(), abridged(self.file.text().unwrap_or_default()));
        let assumed = format!("`{path}` replays `{name}`. {}", self.trace.assumptions.join(" "));
        TraceInfo { assumed, step: self.trace.step }
    }

    pub(in super::super) fn warn(&self, plan: &Plan, warnings: &mut Vec<Warning>) {
        let file = &self.file;
        for doubt in &self.trace.doubts {
            let message = format!("{}. {}", file.described(), doubt.sign);
            warnings.push(file.warning(WarningKind::TraceMayBeMisread, message, &doubt.fix));
        }
        if let Some(gaps) = self.describe_gaps(plan) {
            let keys = match self.signal.text_at("rows") {
                Some("requests") => "`gaps: zero` if no request came then",
                _ if self.trace.is_counter => "`gaps: hold` to keep the mean rate across it",
                _ => "`gaps: zero` if there was no load then, or `gaps: hold` to keep this",
            };
            let fix = format!("fill it from another record of the load; or add {keys}");
            let message = format!("{}, which {gaps}", file.described());
            warnings.push(file.warning(WarningKind::TraceGap, message, fix));
        }
    }

    /// What the run meets of the gaps, as the rest of a sentence, if that is enough to matter.
    fn describe_gaps(&self, plan: &Plan) -> Option<String> {
        let Trace { gaps, step, .. } = &self.trace;
        let met = gaps.iter().take_while(|gap| gap.during.start < plan.end);
        let cut =
            |gap: &Gap| Gap { during: gap.during.start..gap.during.end.min(plan.end), ..*gap };
        let gaps: Vec<Gap> = met.map(cut).collect();
        let total = gaps.iter().fold(Span::ZERO, |total, gap| total + gap.length());
        let in_all =
            format!("{}, for {total} of the run's {}", counted(gaps.len() as u64, "gap"), plan.end);
        let long = gaps.iter().filter(|gap| gap.is_long(*step));
        let with_faults = long.map(|gap| (gap, fault_during(plan, &gap.during)));
        let worst = with_faults.rev().max_by_key(|(gap, fault)| (fault.is_some(), gap.length()));
        let Some((Gap { during, value }, fault)) = worst else {
            let is_riddled =
                total.seconds() >= RIDDLED.0 * plan.end.seconds() && gaps.len() >= RIDDLED.1;
            return is_riddled
                .then(|| format!("has {in_all}. Each is filled with the value before it."));
        };
        let mut words = format!("has no values from {} to {}", during.start, during.end);
        if let Some(start) = self.trace.start {
            words +=
                &format!(" ({} to {} UTC)", during.start.as_date(start), during.end.as_date(start));
        }
        words += &format!(". The run holds it at {} there.", grouped(*value));
        words.extend(fault.map(|index| {
            format!(" `faults[{index}]` is on then, so its effect is measured on load that was not recorded.")
        }));
        words.extend((gaps.len() > 1).then(|| format!(" In all it has {in_all}.")));
        Some(words)
    }
}

/// The position of the first fault that is on at a fixed time within `gap`.
fn fault_during(plan: &Plan, gap: &Range<Time>) -> Option<usize> {
    plan.faults.values().map(|fault| &fault.schedule).position(|schedule| {
        let within = &schedule.within;
        matches!(schedule.pattern, Pattern::Once)
            && within.start < gap.end
            && gap.start < within.end
    })
}
