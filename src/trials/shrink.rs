//! The shrinking of a failing trial to the smallest one that still fails.

use super::Trial;
use super::schedule::{FaultSchedule, Injection};
use super::strategy::Schedules;

/// The units that times are rounded to, in seconds, roundest first.
const ROUND_UNITS: [i64; 9] = [3_600, 1_800, 600, 300, 60, 30, 15, 10, 5];
/// The number of evenly spread starts that a fault is moved to, and the most edges of one kind.
const ELSEWHERE: usize = 24;

pub(super) fn shrink(
    mut trial: Trial,
    schedules: &Schedules,
    fails: &dyn Fn(&Trial) -> bool,
) -> Trial {
    let plainer = [
        Trial { load: None, seed: None, ..trial.clone() },
        Trial { seed: None, ..trial.clone() },
        Trial { load: None, ..trial.clone() },
    ];
    trial = plainer.into_iter().find(|other| *other != trial && fails(other)).unwrap_or(trial);
    let fails = |schedule: &FaultSchedule| fails(&Trial { schedule: schedule.clone(), ..trial });
    let mut schedule = trial.schedule.clone();
    let shrunk = |schedule: &FaultSchedule| {
        let in_place = schedule.smaller().chain(traded(schedule, schedules));
        in_place.chain(moved(schedule, schedules)).find(fails)
    };
    while let Some(smaller) = shrunk(&schedule) {
        schedule = smaller;
    }
    for index in 0..schedule.faults.len() {
        if let Some(rounder) = { rounded(&schedule, index, schedules).find(fails) } {
            schedule = rounder;
        }
    }
    Trial { schedule, ..trial }
}

/// Schedules with one fault shorter and another moved by as much, for two that must overlap.
fn traded<'a>(
    schedule: &'a FaultSchedule,
    schedules: &'a Schedules,
) -> impl Iterator<Item = FaultSchedule> + 'a {
    let faults = || schedule.faults.iter().enumerate();
    let pairs = faults().flat_map(move |one| {
        faults().filter(move |other| other.0 != one.0).map(move |other| (one, other))
    });
    pairs.flat_map(move |((shortened, short), (moved, fault))| {
        let cuts = [16, 4, 1].into_iter().filter(|cut| *cut < short.length);
        let trades = cuts.flat_map(|cut| {
            [(short.at, cut, fault.at - cut), (short.at + cut, cut, fault.at + cut)]
        });
        trades
            .filter(|(start, _, at)| {
                schedules.starts.contains(start) && schedules.starts.contains(at)
            })
            .map(move |(start, cut, at)| {
                schedule.with(shortened, start, short.length - cut).with(moved, at, fault.length)
            })
    })
}

/// Schedules with one fault shorter and at another time. The length that a fault needs depends on
/// the load and on the timers' phases, which shortening it in place never changes.
fn moved<'a>(
    schedule: &'a FaultSchedule,
    schedules: &'a Schedules,
) -> impl Iterator<Item = FaultSchedule> + 'a {
    let Schedules { starts, edges, .. } = schedules;
    schedule.faults.iter().enumerate().filter(|(_, fault)| fault.length > 1).flat_map(
        move |(index, fault)| {
            let length = fault.length - (fault.length / 25).max(1);
            let near = [15, 30, 45, 60, 120, 300, 5, 10, 1].into_iter().flat_map(move |by| {
                [fault.at - by, fault.at + by, fault.at + by + fault.length - length]
            });
            let edges = edges
                .iter()
                .flat_map(|kind| kind.iter().step_by(kind.len().div_ceil(ELSEWHERE)))
                .flat_map(move |edge| [*edge, edge + 1 - length, edge - length / 2]);
            // These starts are on the minute, where the usual periods all have a tick.
            let spread = (0..ELSEWHERE as i64).map(|step| {
                (starts.start + (starts.end - starts.start) * step / ELSEWHERE as i64) / 60 * 60
            });
            let times = near.chain(edges).chain(spread).filter(|at| starts.contains(at));
            times.map(move |at| schedule.with(index, at, length))
        },
    )
}

/// Schedules with rounder times for one fault. It may be a tenth longer than the shortest that
/// fails, which lies less than a second below the length that shrinking reached.
fn rounded<'a>(
    schedule: &'a FaultSchedule,
    index: usize,
    schedules: &'a Schedules,
) -> impl Iterator<Item = FaultSchedule> + 'a {
    let fault = &schedule.faults[index];
    let longest = ((fault.length - 1) * 11 / 10)
        .clamp(fault.length, Injection::longest(&fault.candidate).max(fault.length));
    let up_to = |value: i64, unit: i64| (value + unit - 1) / unit * unit;
    let units = ROUND_UNITS.into_iter().chain([1]);
    let pairs = units
        .clone()
        .flat_map(move |for_length| units.clone().map(move |for_start| (for_length, for_start)));
    pairs.flat_map(move |(for_length, for_start)| {
        [fault.at / for_start * for_start, up_to(fault.at, for_start)].into_iter().flat_map(
            move |at| {
                let lengths = [fault.length, (fault.end() - at).max(fault.length)]
                    .map(|length| up_to(length, for_length));
                lengths
                    .into_iter()
                    .filter(move |length| *length <= longest && schedules.starts.contains(&at))
                    .map(move |length| schedule.with(index, at, length))
            },
        )
    })
}
