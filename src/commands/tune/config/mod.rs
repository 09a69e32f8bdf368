//! The scenario's `tune` block.

mod automatic;
mod parameter;
mod range;

use serde_json::Value as Json;

pub(crate) use parameter::Parameter;

use crate::base::{Span, limits};
use crate::diagnostic::{Error, Result};
use crate::document::Field;
use crate::manifest::promql;
use crate::plan::Plan;
use crate::scenario::Documents;

const DEFAULT_MARGIN: f64 = 0.05;
const DEFAULT_SLOWDOWN: f64 = 0.05;
const DEFAULT_UNSEEN_SEEDS: u32 = 5;

/// The `tune` block, with its defaults filled in.
#[derive(Debug)]
pub(crate) struct Tuning {
    pub(crate) parameters: Vec<Parameter>,
    /// Whether dryscale chose the parameters, for want of a `vary`.
    pub(crate) is_automatic: bool,
    pub(crate) seeds: u32,
    /// The extra load that the recommended setting has to survive, as a share.
    pub(crate) margin: f64,
    /// The share by which its pods may be slower than the scenario says.
    pub(crate) slowdown: f64,
    pub(crate) unseen_seeds: u32,
    /// The stretch at the run's end that the search never sees.
    pub(crate) unseen_stretch: Option<Span>,
}

impl Documents {
    /// Reads the `tune` block. `plan` is what these documents compile to.
    pub(crate) fn tuning(&self, plan: &Plan) -> Result<Tuning> {
        let field = Field::root(&self.scenario).get("tune")?;
        let (vary, holdout) = (field.get("vary")?, field.get("holdout")?);
        let mut parameters = Vec::new();
        for (path, values) in vary.entries()? {
            let candidates = range::read(&values)?;
            self.check_queries(path, &candidates, &values, plan)?;
            let parameter = Parameter::new(self, path, candidates, values.location());
            parameters.push(parameter.map_err(|error| error.or_at(values.location()))?);
        }
        let is_automatic = parameters.is_empty();
        if is_automatic {
            parameters = automatic::parameters(self, plan)?;
        }
        if parameters.is_empty() || parameters.len() > limits::PARAMETERS {
            let problem = match parameters.len() {
                0 => "the manifests have no threshold or cooldown to tune".to_owned(),
                count => format!("{count} parameters are past the limit of {}", limits::PARAMETERS),
            };
            return Err(Error::new(problem, "list the ones that matter under `tune.vary`, like `ScaledObject/web/spec.cooldownPeriod: [60, 300]`").at(vary.location()));
        }
        let seeds =
            |field: &Field, lowest| field.count_within(lowest..=limits::SEEDS, "write it like `5`");
        let stretch = |last: &Field| {
            let scored = plan.end - plan.warm;
            let problem =
                format!("only {scored} of the run are scored, so the search would see nothing");
            Some(last.positive_span()?)
                .filter(|last| *last < scored)
                .ok_or_else(|| last.refuse(problem, "shorten it"))
        };
        let margin = field.optional("margin", Field::share)?.unwrap_or(DEFAULT_MARGIN);
        let slowdown = |field: &Field| {
            let share = Some(field.share()?).filter(|share| *share < 1.0);
            share.ok_or_else(|| field.expected("below 100%", "write it like `5%`"))
        };
        Ok(Tuning {
            parameters,
            is_automatic,
            seeds: field.optional("seeds", |count| seeds(count, 1))?.unwrap_or(1),
            margin,
            slowdown: field.optional("slowdown", slowdown)?.unwrap_or(DEFAULT_SLOWDOWN.min(margin)),
            unseen_seeds: holdout
                .optional("seeds", |count| seeds(count, 0))?
                .unwrap_or(DEFAULT_UNSEEN_SEEDS),
            unseen_stretch: holdout.optional("last", stretch)?,
        })
    }

    /// Refuses to vary more of a query than its source follows, since no run would have tried that.
    fn check_queries(&self, path: &str, queries: &[Json], list: &Field, plan: &Plan) -> Result<()> {
        let Some((today, _)) = self.followed_query(path, plan) else { return Ok(()) };
        let is_simulated = |query: &Json| {
            query
                .as_str()
                .is_some_and(|it| it.trim() == today || promql::differ_only_in_timing(today, it))
        };
        let Some(index) = queries.iter().position(|query| !is_simulated(query)) else {
            return Ok(());
        };
        let problem = "it differs from today's query in more than a source can simulate";
        let fix = "vary only its window, its offset or a default such as `or on() vector(N)` with no filter before it; the window of `increase` also changes the value, so use `rate`";
        Err(list.item(index).as_ref().unwrap_or(list).refuse(problem, fix))
    }

    /// Sets a path to a typed value, as `--set` would.
    pub(super) fn set_value(&mut self, path: &str, value: &Json) -> Result<()> {
        self.set(path, &as_setting(value))
    }
}

/// A value, spelt as `--set` takes it.
pub(super) fn as_setting(value: &Json) -> String {
    match value {
        Json::String(text) if !text.starts_with(['[', '{', '"', '\'']) && text != "null" => {
            text.clone()
        }
        other => other.to_string(),
    }
}
