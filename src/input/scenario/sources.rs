//! One entry of `sources`.

use super::inputs::Inputs;
use crate::error::Result;
use crate::input::field::Field;
use crate::model::gnocchi;
use crate::sim::plan::Source;
use crate::units::Span;

const COMMON_KEYS: [&str; 3] = ["kind", "reads", "feeds"];
const GAUGE_KEYS: [&str; 2] = ["target", "activation"];
const GNOCCHI_KEYS: [&str; 2] = ["sampleEvery", "tokenLifetime"];

pub(super) fn read(name: &str, entry: &Field, inputs: &Inputs) -> Result<Source> {
    entry.only(&[&COMMON_KEYS[..], &GAUGE_KEYS, &GNOCCHI_KEYS].concat())?;
    let is_gnocchi = entry
        .optional("kind", |kind| kind.choice(&[("gauge", false), ("gnocchi", true)]))?
        .unwrap_or(false);
    let (other_kind, its_keys) =
        if is_gnocchi { ("gauge", &GAUGE_KEYS[..]) } else { ("gnocchi", &GNOCCHI_KEYS[..]) };
    for key in its_keys {
        entry.optional(key, |field| {
            Err::<(), _>(field.refuse(
                format_args!("only a source with `kind: {other_kind}` has it"),
                "remove it, or change the kind",
            ))
        })?;
    }
    Ok(Source {
        name: name.to_owned(),
        reads: inputs.resolve(&entry.get("reads")?)?,
        gnocchi: is_gnocchi.then(|| read_gnocchi(entry)).transpose()?,
    })
}

fn read_gnocchi(entry: &Field) -> Result<gnocchi::Settings> {
    let span = |key, default_seconds| {
        entry
            .optional(key, Field::positive_span)
            .map(|span| span.unwrap_or(Span::from_seconds(default_seconds)))
    };
    Ok(gnocchi::Settings {
        sample_every: span("sampleEvery", 10)?,
        token_lifetime: span("tokenLifetime", 3_600)?,
        coarsest: 0,
    })
}
