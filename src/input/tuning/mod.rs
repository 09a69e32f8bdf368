//! The scenario's `tune` block, and writing chosen values back as patches.

mod automatic;
mod patch;
mod range;

use serde_json::Value as Json;

pub(crate) use patch::Patch;

use super::documents::Documents;
use super::field::Field;
use crate::error::{Error, Result};
use crate::limits;
use crate::place::Place;
use crate::random::Key;
use crate::sim::Plan;
use crate::units::Span;

const DEFAULT_MARGIN: f64 = 0.05;
const DEFAULT_UNSEEN_SEEDS: u32 = 5;

#[derive(Debug)]
pub(crate) struct Tuning {
    pub(crate) parameters: Vec<Parameter>,
    /// Whether dryscale chose them, for want of a `vary`.
    pub(crate) is_automatic: bool,
    pub(crate) seeds: u32,
    /// The extra load that the recommended setting has to survive, as a share.
    pub(crate) margin: f64,
    pub(crate) unseen_seeds: u32,
    /// The search never sees this much of the run's end.
    pub(crate) unseen_stretch: Option<Span>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    /// As `--set` takes it.
    pub(crate) path: String,
    /// Never empty, and of the types that the manifest needs.
    pub(crate) values: Vec<Json>,
    /// Null if it is unset, and no value means just the same.
    pub(crate) today: Json,
    /// Where today's value, or the default, lies among the values. It may be between two.
    pub(crate) home: f64,
    /// Whether the values are numbers or durations, which are then in rising order.
    pub(crate) is_ordered: bool,
    pub(crate) is_in_manifest: bool,
    pub(crate) place: Place,
}

/// What a run checks of the block. `minimize` is resolved with the other names.
pub(super) fn check_keys(field: &Field) -> Result<()> {
    field.only(&["vary", "minimize", "seeds", "margin", "holdout"])?;
    // A `--set` of the block is no slip, though only `tune` goes on to read it.
    field.consult_all();
    field.get("holdout")?.only(&["seeds", "last"])
}

impl Documents {
    /// `plan` is what these documents compile to.
    pub(crate) fn tuning(&self, plan: &Plan) -> Result<Tuning> {
        let field = Field::root(&self.scenario).get("tune")?;
        let (vary, holdout) = (field.get("vary")?, field.get("holdout")?);
        let mut parameters = Vec::new();
        for (path, values) in vary.entries()? {
            let values_of = range::read(&values)?;
            parameters.push(
                self.parameter(path, values_of, values.place())
                    .map_err(|error| error.or_at(values.place()))?,
            );
        }
        let is_automatic = parameters.is_empty();
        if is_automatic {
            parameters = self.usual_parameters()?;
        }
        if parameters.is_empty() || parameters.len() > limits::PARAMETERS {
            let problem = match parameters.len() {
                0 => "the manifests have no threshold or cooldown to tune".to_owned(),
                count => format!("{count} parameters are past the limit of {}", limits::PARAMETERS),
            };
            return Err(Error::new(problem, "list the ones that matter under `tune.vary`, like `ScaledObject/web/spec.cooldownPeriod: [60, 300]`").at(vary.place()));
        }
        let seeds = |field: &Field, lowest| {
            field.count().ok().filter(|seeds| (lowest..=limits::SEEDS).contains(seeds)).ok_or_else(
                || {
                    field.expected(
                        format_args!("from {lowest} to {}", limits::SEEDS),
                        "write it like `5`",
                    )
                },
            )
        };
        let stretch = |last: &Field| {
            let problem = format!(
                "only {} of the run are scored, so the search would see nothing",
                plan.end - plan.warm
            );
            Some(last.positive_span()?)
                .filter(|last| *last < plan.end - plan.warm)
                .ok_or_else(|| last.refuse(problem, "shorten it"))
        };
        Ok(Tuning {
            parameters,
            is_automatic,
            seeds: field.optional("seeds", |count| seeds(count, 1))?.unwrap_or(1),
            margin: field.optional("margin", Field::share)?.unwrap_or(DEFAULT_MARGIN),
            unseen_seeds: holdout
                .optional("seeds", |count| seeds(count, 0))?
                .unwrap_or(DEFAULT_UNSEEN_SEEDS),
            unseen_stretch: holdout.optional("last", stretch)?,
        })
    }

    /// Sets a path to a typed value, as `--set` would.
    pub(crate) fn set_value(&mut self, path: &str, value: &Json) -> Result<()> {
        self.set(path, &as_setting(value))
    }

    /// A copy that is cheaper to copy again, for many runs.
    pub(crate) fn without_tuning(&self) -> Self {
        let mut copy = self.clone();
        copy.earlier = None;
        copy.scenario.entry("tune", &self.scenario.place).remove("vary");
        copy
    }

    /// Tells these documents from any that mean something else, wherever their files lie.
    pub(crate) fn fingerprint(&self) -> Key {
        let mut scenario = self.scenario.clone();
        scenario.remove("manifests");
        let nodes =
            std::iter::once(&scenario).chain(self.objects.iter().map(|object| &object.node));
        nodes.fold(Key::new("documents"), |key, node| key.and(&node.to_json().to_string()))
    }

    fn parameter(&self, path: &str, values: Vec<Json>, place: &Place) -> Result<Parameter> {
        let (object, field) = self.locate(path)?;
        let written = field
            .get(object.map_or(&self.scenario, |object| &self.objects[object].node))
            .map_or(Json::Null, |node| node.to_json());
        let wants_text =
            written.is_string() || (written.is_null() && automatic::holds_strings(path));
        let mut values: Vec<Json> =
            values.into_iter().map(|value| typed(value, wants_text)).collect();
        let is_ordered = values.iter().all(|value| magnitude(value).is_some());
        if is_ordered {
            values.sort_by(|a, b| {
                magnitude(a).unwrap_or_default().total_cmp(&magnitude(b).unwrap_or_default())
            });
        }
        values.dedup();
        let (default, is_same_as_unset) = automatic::default_of(path).unzip();
        let home = position(
            &values,
            if written.is_null() { default.as_ref().unwrap_or(&written) } else { &written },
            is_ordered,
        );
        let today = default
            .filter(|_| written.is_null() && is_same_as_unset == Some(true))
            .unwrap_or(written);
        Ok(Parameter {
            path: path.to_owned(),
            values,
            today,
            home,
            is_ordered,
            is_in_manifest: object.is_some(),
            place: place.clone(),
        })
    }
}

/// As `--set` takes it.
pub(crate) fn as_setting(value: &Json) -> String {
    match value {
        Json::String(text) if !text.starts_with(['[', '{', '"', '\'']) && text != "null" => {
            text.clone()
        }
        other => other.to_string(),
    }
}

fn typed(value: Json, wants_text: bool) -> Json {
    match value {
        Json::Number(_) | Json::Bool(_) if wants_text => value.to_string().into(),
        Json::String(text) if !wants_text => text
            .parse()
            .ok()
            .filter(|json: &Json| json.is_number() || json.is_boolean())
            .unwrap_or(text.into()),
        other => other,
    }
}

/// A size to order values by. `500m` is taken for minutes, which orders millicores just as well.
fn magnitude(value: &Json) -> Option<f64> {
    value.as_f64().or_else(|| range::size_of(value.as_str()?))
}

fn position(values: &[Json], wanted: &Json, is_ordered: bool) -> f64 {
    let Some(size) = magnitude(wanted).filter(|_| is_ordered) else {
        return values.iter().position(|value| value == wanted).map_or(-1.0, |index| index as f64);
    };
    let sizes: Vec<f64> = values.iter().filter_map(magnitude).collect();
    match sizes.partition_point(|other| *other < size) {
        0 => 0.0,
        above if above == sizes.len() => (above - 1) as f64,
        above => above as f64 - (sizes[above] - size) / (sizes[above] - sizes[above - 1]),
    }
}
