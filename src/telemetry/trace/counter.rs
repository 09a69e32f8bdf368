//! Counters, which count up from when their process started.

use super::Doubt;
use super::mixture::Grouping;
use super::rows::{Row, Rows};
use crate::diagnostic::{Error, Result, counted};

/// The multiple of the highest rate elsewhere beyond which a fall is not taken for a reset to zero.
const IMPLAUSIBLE: f64 = 10.0;

/// How the values move from each row to the next.
#[derive(Default)]
pub(super) struct Course {
    steps: usize,
    rises: usize,
    /// The falls to less than half, as when a process restarts.
    resets: usize,
    /// The other falls, as when one of several summed counters restarts.
    dips: usize,
}

impl Course {
    pub(super) fn of(rows: &[Row]) -> Self {
        let values = rows.iter().filter_map(|row| row.value);
        let mut course = Self::default();
        for (before, after) in values.clone().zip(values.skip(1)) {
            course.steps += 1;
            course.rises += usize::from(after > before);
            course.resets += usize::from(after < before / 2.0);
            course.dips += usize::from((before / 2.0..before).contains(&after));
        }
        course
    }

    /// Whether it rises, and falls no more often than a counter might.
    pub(super) fn fits_a_counter(&self) -> bool {
        self.rises > 0 && self.rises >= 3 * self.resets + 10 * self.dips
    }

    pub(super) fn is_flat(&self) -> bool {
        self.steps > 0 && self.rises + self.resets + self.dips == 0
    }

    /// Whether it rises so steadily that it looks like a counter, whatever its name.
    pub(super) fn suggests_a_counter(&self) -> bool {
        let falls = self.resets + self.dips;
        let is_steady = 2 * self.rises >= self.steps || falls == 0 && self.rises >= 10;
        is_steady && self.rises >= 4 && self.rises >= 6 * self.resets + 25 * self.dips
    }
}

/// Gives each row the rate a second from it to the next. The last keeps the rate before it.
///
/// After a fall the counter has counted from zero, as in Prometheus's `rate`. A fall that can't
/// have been to zero leaves a gap, and a doubt.
pub(super) fn into_rates(all: &Rows, rows: &mut [Row]) -> Result<Option<Doubt>> {
    let counts: Vec<(usize, f64)> =
        rows.iter().enumerate().filter_map(|(index, row)| Some((index, row.value?))).collect();
    if let Some((index, _)) = counts.iter().find(|(_, count)| *count < 0.0) {
        return Err(all.refuse(&rows[*index], "a counter is never negative", "remove `counter`"));
    }
    let step = |pair: &[(usize, f64)]| {
        let [(from, before), (to, after)] = [pair[0], pair[1]];
        let seconds = (all.offset(rows[to].time) - all.offset(rows[from].time)).seconds();
        let has_fallen = after < before;
        (from, if has_fallen { after } else { after - before } / seconds, has_fallen)
    };
    let steps: Vec<(usize, f64, bool)> = counts.windows(2).map(step).collect();
    let stairs = doubt_stairs(all, rows, &steps);
    let usual = steps.iter().filter(|(.., has_fallen)| !has_fallen).map(|(_, rate, _)| *rate);
    let highest = usual.reduce(f64::max).unwrap_or(f64::INFINITY);
    let (mut unexplained, mut latest) = (Vec::new(), None);
    for (index, rate, has_fallen) in steps {
        let is_known = !has_fallen || highest == 0.0 || rate <= IMPLAUSIBLE * highest;
        rows[index].value = is_known.then_some(rate);
        latest = rows[index].value.or(latest);
        unexplained.extend((!is_known).then_some(index));
    }
    let last = &mut rows[counts[counts.len() - 1].0];
    last.value = Some(latest.ok_or_else(|| too_short(all, last))?);
    let falls = unexplained.first().map(|first| {
        Doubt::new(
            format!(
                "The counter falls without starting from zero {}, first after `{}`, as a sum of counters does when one restarts. The rate before is held there.",
                counted(unexplained.len() as u64, "time"),
                all.spelling(&rows[*first])
            ),
            "export the sum of their rates, as with `sum(rate(…))`, and remove `counter`",
        )
    });
    Ok(falls.or(stairs))
}

/// Doubts a counter that rises only at every few rows, as one does that is sampled more often than
/// it is scraped.
fn doubt_stairs(all: &Rows, rows: &[Row], steps: &[(usize, f64, bool)]) -> Option<Doubt> {
    let rises = steps.iter().filter(|(_, rate, _)| *rate > 0.0);
    let times = Vec::from_iter(rises.map(|(index, ..)| all.offset(rows[*index].time)));
    let apart = || times.windows(2).map(|pair| pair[1] - pair[0]);
    let every =
        apart().next().filter(|_| times.len() >= 4 && steps.len() + 1 >= 2 * times.len())?;
    let is_even = apart().all(|other| other == every);
    let has_rests = steps.windows(2).all(|pair| pair[0].1 == 0.0 || pair[1].1 == 0.0);
    (is_even && has_rests).then(|| {
        Doubt::new(
            format!("The counter rises only every {every}, so its rate comes in pulses."),
            format!("export it with a step of {every}"),
        )
    })
}

/// Gives each row the sum of the rates of several counters. A sum of the counters themselves would
/// jump whenever one restarts, begins or ends.
pub(super) fn into_summed_rates(
    all: &Rows,
    series: &Grouping,
    rows: &mut [Row],
) -> Result<Option<Doubt>> {
    // At each row, the change in the sum, and in the number of counters that run.
    let mut changes = vec![(0.0, 0); rows.len()];
    let position =
        |row: &Row| rows.partition_point(|it| all.offset(it.time) < all.offset(row.time));
    let mut doubt = None;
    for mut own in series.split(all) {
        own.retain(|row| row.value.is_some());
        if own.len() < 2 {
            continue;
        }
        doubt = doubt.or(into_rates(all, &mut own)?);
        let mut rate = 0.0;
        for pair in own.windows(2) {
            rate = pair[0].value.unwrap_or(rate);
            for (row, sign) in [(&pair[0], 1), (&pair[1], -1)] {
                let (sum, running) = &mut changes[position(row)];
                *sum += f64::from(sign) * rate;
                *running += sign;
            }
        }
    }
    let (mut sum, mut running, mut latest) = (0.0, 0, None);
    for (row, change) in rows.iter_mut().zip(changes) {
        (sum, running) = (sum + change.0, running + change.1);
        row.value = (running > 0).then_some(f64::max(sum, 0.0));
        latest = row.value.or(latest);
    }
    let last = &mut rows[rows.len() - 1];
    last.value = Some(latest.ok_or_else(|| too_short(all, last))?);
    Ok(doubt)
}

fn too_short(all: &Rows, row: &Row) -> Error {
    all.refuse(row, "a counter's rate takes two values", "export a longer stretch")
}
