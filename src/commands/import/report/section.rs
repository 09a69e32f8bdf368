//! What the report says of one workload. It is also its entry in `import.json`.

use serde::Serialize;

use crate::base::Named;
use crate::commands::import::Imported;
use crate::commands::import::backtest::{Cause, Comparison, Objective};
use crate::commands::import::calibrate::Basis;
use crate::commands::import::draft::{Entry, Fault, Number};
use crate::commands::import::history::samples::time_of;
use crate::diagnostic::{counted, grouped, percent, spoken};
use crate::document::Field;
use crate::report::Table;
use crate::telemetry::prometheus::Grid;

/// The most faults that are told in words. The scenario and the JSON have them all.
const FAULTS_TOLD: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Section<'a> {
    pub(super) name: &'a str,
    namespace: Option<&'a str>,
    /// The file of its recorded counts.
    replicas: Option<String>,
    numbers: Vec<Row>,
    faults: Vec<FaultRow<'a>>,
    backtest: Option<Verdict<'a>>,
    objective: Option<&'a str>,
}

#[derive(Serialize)]
pub(super) struct Row {
    key: String,
    value: serde_json::Value,
    #[serde(skip)]
    written: String,
    basis: Basis,
    how: String,
}

#[derive(Serialize)]
struct FaultRow<'a> {
    source: &'a str,
    mode: &'static str,
    at: String,
    seconds: f64,
    how: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Verdict<'a> {
    recorded_pod_hours: f64,
    simulated_pod_hours: f64,
    pod_hours_error: Option<f64>,
    mean_absolute_error: f64,
    share_equal: f64,
    tolerance: f64,
    slack: f64,
    first_divergence: Option<Divergence<'a>>,
}

#[derive(Serialize)]
struct Divergence<'a> {
    at: String,
    simulated: f64,
    recorded: f64,
    cause: &'a Cause,
}

impl Row {
    pub(super) fn all<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Self> {
        let row = |Number { path, value, mark }| {
            // A trace's other keys would only widen the table.
            let shown = Field::root(value)
                .text_at("file")
                .map_or_else(|| value.to_flow_yaml(), str::to_owned);
            Self {
                key: path,
                value: value.to_json(),
                written: shown,
                basis: mark.basis,
                how: mark.how.clone(),
            }
        };
        entries.into_iter().flat_map(Entry::numbers).map(row).collect()
    }
}

impl<'a> Section<'a> {
    pub(super) fn of(imported: &'a Imported, replicas: Option<String>, grid: Grid) -> Self {
        let Imported { target, draft, backtest, .. } = imported;
        let fault = |it: &'a Fault| FaultRow {
            source: &it.source,
            mode: it.kind.name(),
            at: grid.instant(it.rows.start).to_string(),
            seconds: time_of(it.rows.len()).seconds(),
            how: &it.sign,
        };
        let verdict = |Comparison { overlay, pod_hours, cause }: &'a Comparison| Verdict {
            recorded_pod_hours: pod_hours.recorded,
            simulated_pod_hours: pod_hours.simulated,
            pod_hours_error: pod_hours.error(),
            mean_absolute_error: overlay.mean_error,
            share_equal: overlay.share_equal,
            tolerance: overlay.allowed.replicas,
            slack: overlay.allowed.slack.seconds(),
            first_divergence: overlay.divergences.first().zip(cause.as_ref()).map(
                |(first, cause)| Divergence {
                    at: first.during.start.on_wall_clock(grid.start).to_string(),
                    simulated: first.simulated,
                    recorded: first.recorded,
                    cause,
                },
            ),
        };
        Self {
            name: &target.scalable.name,
            namespace: target.namespace.as_deref(),
            replicas,
            numbers: Row::all(draft.signals.iter().chain(&draft.workload).chain(&draft.sources)),
            faults: draft.faults.iter().map(fault).collect(),
            backtest: backtest.comparison().map(verdict),
            objective: backtest.expectation(),
        }
    }

    /// The numbers, with how each is known if there is room for that.
    pub(super) fn table(&self, is_whole: bool) -> Table {
        let cells =
            |it: &Row| [it.key.clone(), it.written.clone(), <&str>::from(it.basis).to_owned()];
        if !is_whole {
            return Table::new(["Number", "Value", "Basis"], &[], self.numbers.iter().map(cells));
        }
        let row = |it: &Row| {
            let [key, value, basis] = cells(it);
            [key, value, basis, it.how.replace('`', "")]
        };
        Table::new(["Number", "Value", "Basis", "How"], &[], self.numbers.iter().map(row))
    }
}

/// Whether the run follows the recording, and the sentence that says so.
pub(super) fn headline(imported: &Imported) -> (bool, String) {
    let Some(Comparison { overlay, pod_hours, .. }) = imported.backtest.comparison() else {
        return (false, "No count was recorded, so there is no backtest.".to_owned());
    };
    let error = match pod_hours.error() {
        Some(error) if error != 0.0 => {
            format!(" ({} {})", percent(error.abs()), if error > 0.0 { "more" } else { "less" })
        }
        _ => String::new(),
    };
    let verdict = if overlay.passed() { "follows" } else { "diverges from" };
    let (simulated, recorded) = (grouped(pod_hours.simulated), grouped(pod_hours.recorded));
    (
        overlay.passed(),
        format!(
            "The simulation {verdict} the recording, with {simulated} pod-hours against {recorded}{error}."
        ),
    )
}

/// The sentences on the backtest, the faults and what users met.
pub(super) fn notes(imported: &Imported, grid: Grid) -> Vec<String> {
    let mut notes =
        imported.backtest.comparison().map(|it| of_comparison(it, grid)).unwrap_or_default();
    let faults = &imported.draft.faults;
    notes.extend(faults.iter().take(FAULTS_TOLD).map(
        |Fault { source, kind, rows, sign, .. }| {
            let (time, length) = (grid.date(rows.start), spoken(time_of(rows.len()).seconds()));
            format!("Fault: `{source}` is `{}` for {length} from {time}: {sign}.", kind.name())
        },
    ));
    if faults.len() > FAULTS_TOLD {
        notes.push(format!(
            "The scenario has {}.",
            counted((faults.len() - FAULTS_TOLD) as u64, "more fault")
        ));
    }
    if let Some(Objective { expectation, is_met, wait, dropped }) = &imported.backtest.objective {
        let drops = if *dropped > 0.0 {
            format!("{} of the work is", percent(*dropped))
        } else {
            "no work is".to_owned()
        };
        let proviso = match imported.draft.capacity {
            Some(Basis::Assumed) => {
                " That rests on a capacity that is assumed, so put in your own if you know it."
            }
            Some(Basis::Bound) if *dropped > 0.0 || *wait > 0.0 => {
                " The capacity is only a bound, so real pods may have done better."
            }
            _ => "",
        };
        notes.push(format!(
            "In the simulation, {drops} dropped and the p99 wait is {}.{proviso}",
            spoken(*wait)
        ));
        notes.push(format!(
            "The scenario offers the objective `{expectation}`, which today's settings {}.",
            if *is_met { "meet" } else { "fail" }
        ));
    }
    notes
}

fn of_comparison(Comparison { overlay, cause, .. }: &Comparison, grid: Grid) -> Vec<String> {
    let (equal, apart) = (percent(overlay.share_equal), grouped(overlay.mean_error));
    let slack =
        format!("a change that is up to {} early or late", spoken(overlay.allowed.slack.seconds()));
    let allowed = match overlay.allowed.replicas as u64 {
        0 => slack,
        replicas => format!("a difference of {}, or {slack},", counted(replicas, "replica")),
    };
    let mut notes = vec![format!(
        "The counts are equal {equal} of the time, and {apart} apart on average; {allowed} is no divergence."
    )];
    if let Some((first, cause)) = overlay.divergences.first().zip(cause.as_ref()) {
        let (time, [simulated, recorded]) =
            (first.during.start, [first.simulated, first.recorded].map(grouped));
        notes.push(format!(
            "The first divergence is at {}: {simulated} simulated, {recorded} recorded.",
            time.as_date(grid.start)
        ));
        notes.push(format!("Likely cause: {}", cause.message));
        notes.extend(overlay.decisions_in_words(time).pop());
    }
    notes
}
