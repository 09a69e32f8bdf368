//! Checking a comparison at every instant of its window. Both sides are made of straight pieces, so
//! crossings are solved for, and no sampling can miss one.

use std::cmp::Ordering;
use std::ops::Range;

use crate::analysis::curve::{self, Knot, Knots};
use crate::analysis::history::History;
use crate::analysis::scores;
use crate::base::Time;
use crate::model::serving::FlowSeries;
use crate::plan::{ExpectationSpec, Form, Operand, Plan, Relation, SeriesRef};

/// The relative tolerance for equality, since a total of 6000 may come out as 5999.999999999.
const CLOSE: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub(crate) passed: bool,
    /// The moment at which the comparison first failed, or for `eventually` first held.
    pub(crate) first: Option<Moment>,
    /// The moment at which it went furthest that way, or else came nearest.
    pub(crate) extreme: Moment,
    /// The stretches in which it failed, or for `eventually` held.
    pub(crate) spells: Vec<Range<Time>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) time: Time,
    /// The values of the left and the right side.
    pub(crate) values: [f64; 2],
}

pub(crate) fn judge(plan: &Plan, history: &History, expectation: &ExpectationSpec) -> Judgement {
    let sought = match expectation.form {
        Form::Always | Form::That => expectation.relation.negated(),
        Form::Never | Form::Eventually => expectation.relation,
    };
    let from = expectation.window.start;
    let mut sides =
        expectation.sides.each_ref().map(|(_, side)| knots(plan, history, *side, from).peekable());
    let mut lines = [Knot { time: 0.0, value: 0.0, slope: 0.0 }; 2];
    let bounds = expectation.sides.each_ref().map(|(_, operand)| bounds(plan, *operand));
    let mut search = Search { sought, bounds, first: None, extreme: None, spells: Vec::new() };
    let (mut now, end) = (expectation.window.start.seconds(), expectation.window.end.seconds());
    while now < end {
        let mut until = end;
        for (side, line) in sides.iter_mut().zip(&mut lines) {
            while let Some(knot) = side.next_if(|knot| knot.time <= now) {
                *line = knot;
            }
            until = side.peek().map_or(until, |next| until.min(next.time));
        }
        search.cross(now..until, lines);
        now = until;
    }
    let Search { first, extreme, spells, .. } = search;
    let passed = first.is_some() == (expectation.form == Form::Eventually);
    Judgement { passed, first, extreme: extreme.expect("a window is never empty").1, spells }
}

fn knots<'a>(plan: &'a Plan, history: &'a History, operand: Operand, from: Time) -> Knots<'a> {
    match operand {
        Operand::Number(number) => curve::of_constant(number),
        Operand::Score(score) => curve::of_constant(scores::value(plan, history, score)),
        Operand::Series(SeriesRef::Signal(signal)) => {
            curve::of_signal(&plan.signals[signal], plan.seed, from)
        }
        Operand::Series(SeriesRef::Flow(workload, series)) => {
            history.curves[&(workload, series)].knots(from)
        }
        Operand::Series(series) => curve::of_series(
            history.count(plan, series).expect("all other series are counts"),
            from,
        ),
    }
}

/// The possible range of a value. Times are rounded, so a queue's piece can end just outside it.
fn bounds(plan: &Plan, operand: Operand) -> (f64, f64) {
    match operand {
        Operand::Series(SeriesRef::Flow(workload, FlowSeries::Wait)) => {
            (0.0, plan.workloads[workload].longest_wait())
        }
        Operand::Series(SeriesRef::Flow(..)) => (0.0, f64::INFINITY),
        _ => (f64::NEG_INFINITY, f64::INFINITY),
    }
}

/// A search for the instants at which a relation holds.
struct Search {
    sought: Relation,
    /// The lowest and the highest value of each side.
    bounds: [(f64, f64); 2],
    first: Option<Moment>,
    /// The most extreme moment so far, with how far it lies in the sought direction.
    extreme: Option<(f64, Moment)>,
    spells: Vec<Range<Time>>,
}

impl Search {
    fn cross(&mut self, stretch: Range<f64>, lines: [Knot; 2]) {
        let bounds = self.bounds;
        let values =
            |time| [0, 1].map(|side| lines[side].at(time).clamp(bounds[side].0, bounds[side].1));
        let (before, after) = (order(values(stretch.start)), order(values(stretch.end)));
        let [left, right] = values(stretch.start);
        // The sides meet at most once. The end itself belongs to the next stretch.
        let meeting = match (before, after) {
            _ if before == after => None,
            (Ordering::Equal, _) => Some(stretch.start),
            (_, Ordering::Equal) => None,
            _ => Some(
                (stretch.start + (right - left) / (lines[0].slope - lines[1].slope))
                    .clamp(stretch.start, stretch.end),
            ),
        };
        let parts: &[_] = match meeting {
            None => &[(stretch.clone(), before)],
            Some(meeting) => &[
                (stretch.start..meeting, before),
                (meeting..meeting, Ordering::Equal),
                (meeting..stretch.end, after),
            ],
        };
        for (part, _) in parts.iter().filter(|(_, ordering)| self.sought.admits(*ordering)) {
            let spell = Time::reaching(part.start)..Time::reaching(part.end);
            self.first.get_or_insert(Moment { time: spell.start, values: values(part.start) });
            match self.spells.last_mut() {
                Some(last) if last.end >= spell.start => last.end = spell.end,
                _ => self.spells.push(spell),
            }
        }
        for time in [stretch.start, stretch.end].into_iter().chain(meeting) {
            let (values, time) = (values(time), Time::reaching(time));
            let reach = self.reach(values[0] - values[1]);
            if self.extreme.is_none_or(|(furthest, _)| reach > furthest + CLOSE * furthest.abs()) {
                self.extreme = Some((reach, Moment { time, values }));
            }
        }
    }

    fn reach(&self, difference: f64) -> f64 {
        match (self.sought.admits(Ordering::Less), self.sought.admits(Ordering::Greater)) {
            (true, true) => difference.abs(),
            (true, false) => -difference,
            (false, true) => difference,
            (false, false) => -difference.abs(),
        }
    }
}

fn order([left, right]: [f64; 2]) -> Ordering {
    if (left - right).abs() <= CLOSE * left.abs().max(right.abs()).max(1.0) {
        Ordering::Equal
    } else {
        left.total_cmp(&right)
    }
}
