//! The delays `startup` and `boot`: a fixed time, or a random one.

use crate::base::Span;
use crate::diagnostic::Result;
use crate::document::Field;
use crate::model::delay::Delay;
use crate::scenario::schema::keys_of;

/// Reads a delay, which is 0 if absent.
pub(super) fn read(field: &Field) -> Result<Delay> {
    if field.is_list() {
        let samples = field.each(Field::span)?;
        return match samples[..] {
            [] => Err(field.refuse("it needs a sample", "write it like `[18s, 20s, 45s]`")),
            [only] => Ok(Delay::Fixed(only)),
            _ => Ok(Delay::Samples(samples)),
        };
    }
    if !field.is_map() {
        return Ok(Delay::Fixed(if field.is_present() { field.span()? } else { Span::ZERO }));
    }
    field.only(keys_of("delay"))?;
    let (is_uniform, [low_field, high_field]) = ends(field)?;
    let low_key = if is_uniform { "min" } else { "median" };
    let low = if is_uniform { low_field.span()? } else { low_field.positive_span()? };
    let high = high_field.span()?;
    if high < low {
        let fix = "make it at least that long";
        return Err(high_field.refuse(format_args!("`{low_key}` is {low}"), fix));
    }
    Ok(if is_uniform {
        Delay::Uniform { min: low, max: high }
    } else {
        Delay::LogNormal { median: low, p95: high }
    })
}

/// Whether a random time is uniform, and its `min` and `max`, or else its `median` and `p95`.
pub(super) fn ends<'a>(field: &Field<'a>) -> Result<(bool, [Field<'a>; 2])> {
    let is_uniform = field.get("min")?.is_present() || field.get("max")?.is_present();
    let [low, high] = if is_uniform { ["min", "max"] } else { ["median", "p95"] };
    field.only(&[low, high])?;
    Ok((is_uniform, [field.get(low)?, field.get(high)?]))
}
