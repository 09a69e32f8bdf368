//! The contents of a tuning's charts.

use super::words::{finalists, objective_name, short_name, tradeoff_heading, value_in_words};
use crate::base::limits;
use crate::commands::tune::effects::{Effect, leaders, pareto_front};
use crate::commands::tune::evaluate::Evaluation;
use crate::commands::tune::results::evaluated;
use crate::commands::tune::space::Point;
use crate::commands::tune::study::{Finalist, Study};
use crate::plot::{Callout, Chart, ChartBody, HeatMap, Profile, Profiles, Scatter, Standing};

/// The most ticks on an axis. A parameter with more values has them grouped.
const TICKS: usize = limits::CELLS_A_SIDE;

/// The charts, each with its file's stem and a heading.
pub(super) fn all(study: &Study) -> Vec<(&'static str, &'static str, Chart)> {
    let chart = |title: &str, subtitle: &str, body| Chart {
        title: format!("{}: {title}", study.plan.name),
        subtitle: subtitle.to_owned(),
        body,
    };
    let mut axes: Vec<usize> = study.evaluator.space.axes().collect();
    let spread = |axis: &usize| {
        if let Effect::Spread(spread) = study.effects[*axis] { spread } else { -1.0 }
    };
    axes.sort_by(|a, b| spread(b).total_cmp(&spread(a)));
    let best_found = "The best that was found there, whatever the other parameters.";
    let profiles = Profiles {
        y_label: objective_name(study),
        panels: axes.iter().take(limits::PROFILES).map(|axis| profile(study, *axis)).collect(),
    };
    let marks =
        "Each mark is a candidate. The line joins those that no other beats on both counts.";
    let pareto = chart("the trade-off", marks, ChartBody::Scatter(scatter(study)));
    let effects = chart("each parameter's effect", best_found, ChartBody::Profiles(profiles));
    let mut charts =
        vec![("pareto", "The trade-off", pareto), ("effects", "Each parameter's effect", effects)];
    if let [across, down, ..] = axes[..] {
        let body = ChartBody::HeatMap(heat_map(study, across, down));
        let subtitle = if axes.len() > 2 { best_found } else { "" };
        let together = chart("two parameters together", subtitle, body);
        charts.push(("heat-map", "The two that matter most", together));
    }
    charts
}

fn standing(evaluation: &Evaluation) -> Standing {
    if evaluation.passes() { Standing::Passes } else { Standing::Fails }
}

fn mark((_, evaluation): &(Point, Evaluation)) -> (f64, Standing) {
    (evaluation.objective, standing(evaluation))
}

/// Labels for the finalists. `at` gives a finalist's position on the chart, if it has one.
fn callouts<P>(study: &Study, at: impl Fn(&Finalist) -> Option<P>) -> Vec<Callout<P>> {
    let callout = |(label, finalist): (&str, &Finalist)| {
        Some(Callout { label: label.to_lowercase(), at: at(finalist)? })
    };
    finalists(study).into_iter().filter_map(callout).collect()
}

fn scatter(study: &Study) -> Scatter {
    let at = |evaluation: &Evaluation| (evaluation.objective, evaluation.tradeoff);
    Scatter {
        x_label: objective_name(study),
        y_label: tradeoff_heading(study),
        dots: evaluated(&study.evaluations).map(|(_, each)| (at(&each), standing(&each))).collect(),
        front: pareto_front(&study.evaluations).iter().map(|(_, each)| at(each)).collect(),
        limit: study.evaluator.tradeoff.limit,
        callouts: callouts(study, |finalist| Some(at(&finalist.seen().evaluation))),
    }
}

/// One parameter along one side of a chart.
struct Scale<'a> {
    study: &'a Study,
    axis: usize,
    values_per_tick: usize,
}

impl<'a> Scale<'a> {
    fn new(study: &'a Study, axis: usize) -> Self {
        Self { study, axis, values_per_tick: study.evaluator.space.length(axis).div_ceil(TICKS) }
    }

    fn ticks(&self) -> Vec<String> {
        let values = &self.study.evaluator.space.parameters[self.axis].values;
        values.iter().step_by(self.values_per_tick).map(value_in_words).collect()
    }

    fn tick(&self, point: Point) -> usize {
        self.study.evaluator.space.index(point, self.axis) / self.values_per_tick
    }

    /// A finalist's tick, or `None` if its value is not in the grid, as today's may not be.
    fn tick_of(&self, finalist: &Finalist) -> Option<usize> {
        let values = &self.study.evaluator.space.parameters[self.axis].values;
        let index = values.iter().position(|value| *value == finalist.values[self.axis])?;
        Some(index / self.values_per_tick)
    }
}

fn profile(study: &Study, axis: usize) -> Profile {
    let scale = Scale::new(study, axis);
    let ticks = scale.ticks();
    let best = leaders(&study.evaluator.space, &study.evaluations, |point| scale.tick(point));
    Profile {
        title: short_name(study, axis),
        note: (study.effects[axis] == Effect::None).then(|| "no effect".to_owned()),
        points: (0..ticks.len()).map(|tick| best.get(&tick).map(mark)).collect(),
        ticks,
        callouts: callouts(study, |finalist| scale.tick_of(finalist)),
    }
}

fn heat_map(study: &Study, across: usize, down: usize) -> HeatMap {
    let (x, y) = (Scale::new(study, across), Scale::new(study, down));
    let (columns, rows) = (x.ticks(), y.ticks());
    let best =
        leaders(&study.evaluator.space, &study.evaluations, |point| (x.tick(point), y.tick(point)));
    let cell = |column, row| best.get(&(column, row)).map(mark);
    HeatMap {
        x_label: short_name(study, across),
        y_label: short_name(study, down),
        value_label: objective_name(study),
        cells: (0..rows.len())
            .map(|row| (0..columns.len()).map(|column| cell(column, row)).collect())
            .collect(),
        columns,
        rows,
        callouts: callouts(study, |finalist| x.tick_of(finalist).zip(y.tick_of(finalist))),
    }
}
