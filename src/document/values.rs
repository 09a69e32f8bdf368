//! Reading a field as a typed value. An absent field is an error that says what belongs there.
//!
//! A scenario's values are read by their spelling, quoted or not. The `api_…` readers are for
//! manifests, where the API server cares: `"5"` is no number to it, and `5` no string.

use std::ops::RangeInclusive;

use super::field::Field;
use super::yaml::ScalarKind;
use crate::base::{Milli, Span};
use crate::diagnostic::{Result, suggestion};

/// The largest count, since Kubernetes' counts are 32-bit signed numbers.
const MAX_COUNT: u32 = i32::MAX.unsigned_abs();
/// The limit beyond which thousandths no longer fit in 64 bits.
pub(crate) const LARGEST_NUMBER: f64 = 9e15;
const DURATION_FIX: &str =
    "write it like `90s`, `1h30m`, `250ms` or `7d`; a bare number is seconds";

impl<'a> Field<'a> {
    pub(crate) fn text(&self) -> Result<&'a str> {
        self.scalar()
            .map(|(text, _)| text)
            .ok_or_else(|| self.expected("text", "write a word or a quoted string here"))
    }

    pub(crate) fn parsed<T>(
        &self,
        what: &str,
        fix: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T> {
        self.scalar()
            .and_then(|(text, _)| parse(text.trim()))
            .ok_or_else(|| self.expected(what, fix))
    }

    pub(crate) fn number(&self) -> Result<f64> {
        let fix = "write it like `250` or `0.5`, with no thousands separator, and at most 9e15";
        self.parsed("a number", fix, |text| {
            text.replace('_', "").parse().ok().filter(|number: &f64| number.abs() <= LARGEST_NUMBER)
        })
    }

    pub(crate) fn non_negative(&self) -> Result<f64> {
        Some(self.number()?)
            .filter(|number| *number >= 0.0)
            .ok_or_else(|| self.expected("0 or more", "drop the minus sign"))
    }

    /// A number, which may carry a quantity's suffix.
    pub(crate) fn amount(&self) -> Result<f64> {
        self.number().or_else(|error| {
            let thousandths = self.quantity().map_err(|_| error)?;
            // Kubernetes would round `0.25m` up to `1m`, but this is no manifest.
            let text = self.text()?.trim();
            let scaled =
                |(suffix, power)| format!("{}e{power}", text.strip_suffix(suffix)?).parse().ok();
            let exact = [('m', -3), ('u', -6), ('n', -9)].into_iter().find_map(scaled);
            Ok(exact.unwrap_or(thousandths.as_f64()))
        })
    }

    pub(crate) fn share(&self) -> Result<f64> {
        let parse = |text: &str| match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse::<f64>().ok().map(|percent| percent / 100.0),
            None => text.parse().ok(),
        };
        self.parsed("a share from 0 to 1", "write it like `0.3` or `30%`", |text| {
            parse(text).filter(|share| (0.0..=1.0).contains(share))
        })
    }

    pub(crate) fn count(&self) -> Result<u32> {
        self.whole(self.number().ok(), 0..=MAX_COUNT.into()).map(|count| count as u32)
    }

    pub(crate) fn count_within(&self, allowed: RangeInclusive<u32>, fix: &str) -> Result<u32> {
        self.count().ok().filter(|count| allowed.contains(count)).ok_or_else(|| {
            self.expected(format_args!("from {} to {}", allowed.start(), allowed.end()), fix)
        })
    }

    pub(crate) fn span(&self) -> Result<Span> {
        self.parsed("a duration", DURATION_FIX, Span::parse)
    }

    pub(crate) fn positive_span(&self) -> Result<Span> {
        Some(self.span()?)
            .filter(|span| *span > Span::ZERO)
            .ok_or_else(|| self.expected("longer than 0", DURATION_FIX))
    }

    /// Reads a duration as Go's `time.ParseDuration` does. An empty or a negative one reads as 0.
    pub(crate) fn go_duration(&self, fix: &str) -> Result<Span> {
        self.parsed("a duration as Go writes it", fix, |text| {
            let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
            let span = match unsigned {
                "" | "0" => Span::ZERO,
                _ if unsigned.contains('d') || !unsigned.ends_with(char::is_alphabetic) => {
                    return None;
                }
                _ => Span::parse(unsigned)?,
            };
            Some(if text.starts_with('-') { Span::ZERO } else { span })
        })
    }

    /// Checks that it is spelt as a quantity, of any size.
    pub(crate) fn check_quantity(&self) -> Result<()> {
        let fix = "write it like `2`, `500m`, `1.5k` or `512Mi`";
        self.parsed("a quantity", fix, |text| Milli::is_quantity(text).then_some(()))
    }

    pub(crate) fn quantity(&self) -> Result<Milli> {
        self.check_quantity()?;
        let quantity = Milli::parse(self.text()?.trim()).ok_or_else(|| {
            let problem = "its thousandths overflow the 64 bits in which a controller holds them";
            self.refuse(problem, "keep it within 9e15").though_stored()
        })?;
        if quantity < Milli::ZERO {
            return Err(self.expected("0 or more", "drop the minus sign"));
        }
        Ok(quantity)
    }

    pub(crate) fn choice<T: Copy>(&self, named: &[(&str, T)]) -> Result<T> {
        let given = self.scalar().map_or("", |(text, _)| text);
        let names = || named.iter().map(|(name, _)| *name);
        let chosen = named.iter().find(|(name, _)| *name == given).map(|(_, value)| *value);
        chosen.ok_or_else(|| {
            let listed = names().collect::<Vec<_>>().join(", ");
            self.expected(format_args!("one of {listed}"), suggestion(given, names()))
        })
    }

    /// Reads the choice under `key`, if there is one.
    pub(crate) fn choice_at<T: Copy>(&self, key: &str, named: &[(&str, T)]) -> Result<Option<T>> {
        self.optional(key, |field| field.choice(named))
    }

    /// Reads `true` or `false`, which unlike [`Self::api_boolean`] may be in quotes.
    pub(crate) fn boolean(&self) -> Result<bool> {
        self.choice(&[("true", true), ("false", false)])
    }

    /// Looks up the thing that this field names, and cites the field if that fails.
    pub(crate) fn naming<T>(&self, find: impl FnOnce(&'a str) -> Result<T>) -> Result<T> {
        self.blame(find(self.text()?))
    }

    pub(crate) fn api_string(&self) -> Result<&'a str> {
        match self.scalar() {
            Some((text, ScalarKind::Text | ScalarKind::Untyped)) => Ok(text),
            Some((text, _)) => {
                Err(self
                    .refuse("the API server wants a string here", format!("quote it: \"{text}\"")))
            }
            None => Err(self.expected("a string", "write a word or a quoted string here")),
        }
    }

    pub(crate) fn api_name(&self) -> Result<&'a str> {
        let name = if self.is_present() { self.api_string()? } else { "" };
        if name.is_empty() {
            return Err(self.refuse("it is required", "give it a value"));
        }
        Ok(name)
    }

    pub(crate) fn api_integer(&self, allowed: RangeInclusive<i64>) -> Result<i64> {
        let number = match self.scalar() {
            Some((_, ScalarKind::Number(number))) => Some(number),
            Some((_, ScalarKind::Untyped)) => self.number().ok(),
            Some((text, ScalarKind::Text)) if self.number().is_ok() => {
                let problem = "it is quoted, and the API server wants a number here";
                return Err(self.refuse(problem, format!("drop the quotes: {text}")));
            }
            _ => None,
        };
        self.whole(number, allowed)
    }

    pub(crate) fn api_int32(&self) -> Result<i64> {
        self.api_integer(i32::MIN.into()..=i32::MAX.into())
    }

    pub(crate) fn api_count(&self, lowest: u32) -> Result<u32> {
        self.api_integer(lowest.into()..=MAX_COUNT.into()).map(|count| count as u32)
    }

    pub(crate) fn api_boolean(&self) -> Result<bool> {
        match self.scalar() {
            Some((_, ScalarKind::Boolean(value))) => Ok(value),
            Some((text @ ("true" | "false"), ScalarKind::Untyped)) => Ok(text == "true"),
            _ => Err(self.expected("a boolean", "write `true` or `false`, without quotes")),
        }
    }

    fn whole(&self, number: Option<f64>, allowed: RangeInclusive<i64>) -> Result<i64> {
        let whole = number.filter(|number| number.fract() == 0.0).map(|number| number as i64);
        whole.filter(|whole| allowed.contains(whole)).ok_or_else(|| {
            let (lowest, highest) = allowed.into_inner();
            let fix = format!("write one from {lowest} to {highest}, with no unit");
            self.expected("a whole number within its range", fix)
        })
    }
}
