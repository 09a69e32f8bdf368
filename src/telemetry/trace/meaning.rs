//! What a series' values mean: a counter, counts for some time, or rates and levels.

use super::counter::Course;
use super::label::{Label, Over};
use super::options::Options;
use super::rows::{Row, Rows};
use super::{Doubt, SECOND, numbers, units};
use crate::base::Span;
use crate::diagnostic::{Result, abridged, grouped, rounded};

pub(super) struct Meaning {
    /// The multiple that the heading states.
    pub(super) factor: f64,
    /// The time that a value counts over.
    pub(super) per: Span,
    /// The sentence that says all this.
    pub(super) note: String,
    pub(super) doubts: Vec<Doubt>,
    pub(super) conversion: Option<Conversion>,
}

/// The factor by which a heading's unit changed the values.
/// A scenario may make the same conversion with `scale`, and it must not then be made twice.
#[derive(Clone, Copy, Debug)]
pub(super) struct Conversion(f64);

impl Conversion {
    /// Whether `scale` lies nearer to this factor than to 1, as ratios go.
    pub(super) fn may_be_done_by(self, scale: f64) -> bool {
        scale > 0.0 && if self.0 < 1.0 { scale <= self.0.sqrt() } else { scale >= self.0.sqrt() }
    }

    /// The doubt about a `scale` that is taken for this conversion, unless it is just that.
    pub(super) fn doubt(self, scale: f64) -> Option<Doubt> {
        ((scale / self.0 - 1.0).abs() > 0.05).then(|| {
            Doubt::new(
                "Its heading states a unit, and `scale` looks as if it converts that, so only `scale` is applied.",
                "to apply both, repeat the unit, as with `unit: req/min`; if not, add `unit: none`",
            )
        })
    }
}

/// What the heading and the remarks around it say, where no cell and no key says otherwise.
#[derive(Default)]
struct Heading<'a> {
    text: &'a str,
    period: Option<Span>,
    multiple: Option<f64>,
    size: Option<&'static str>,
    is_query: bool,
    /// The text that hints at a period, and that period.
    likely_period: Option<(&'a str, Over)>,
    likely_multiple: Option<(&'a str, f64)>,
}

impl<'a> Heading<'a> {
    fn of(rows: &'a Rows, options: &Options) -> Self {
        let (column, text) = (&rows.column, rows.column.hints.heading.as_str());
        if options.unit.is_some() {
            return Self::default();
        }
        let own = Label::of(text);
        if options.passes_over_heading {
            return Self { text, is_query: own.is_query, ..Self::default() };
        }
        let are_bare =
            column.hints.unit.is_empty() && !column.values.iter().any(numbers::has_suffix);
        let remarks = column.hints.remarks.iter().filter(|_| !own.is_level);
        let mut labels = [(text, own)].into_iter().chain(remarks.map(|it| (&*it.text, it.label)));
        Self {
            text,
            period: own.period,
            multiple: own.multiple.filter(|_| are_bare),
            size: own.size.filter(|_| are_bare),
            is_query: own.is_query,
            likely_period: labels.clone().find_map(|(text, it)| Some((text, it.likely_period?))),
            likely_multiple: labels
                .find_map(|(text, it)| Some((text, it.likely_multiple?)))
                .filter(|_| are_bare && own.multiple.is_none()),
        }
    }

    fn shown(&self) -> String {
        abridged(self.text.trim())
    }

    fn doubt_period(&self, options: &Options, step: Option<Span>) -> Option<Doubt> {
        if let Some(own) = self.period {
            let per = options.per.filter(|per| *per != own && *per != SECOND)?;
            return Some(Doubt::new(
                format!("`{}` counts over {own}, and is read as counts for {per}.", self.shown()),
                "remove `per`, or add `unit: none` if the heading is wrong",
            ));
        }
        let (text, over) = self.likely_period.filter(|_| options.per.is_none())?;
        let likely = if let Over::Period(period) = over { period } else { step? };
        (likely > SECOND).then(|| {
            Doubt::new(
                format!(
                    "`{}` suggests counts for {likely}, and the values are read as they are.",
                    abridged(text.trim())
                ),
                format!("add `per: {likely}` for a rate a second, or `per: 1s` to keep the values"),
            )
        })
    }

    fn doubt_multiple(&self) -> Option<Doubt> {
        let (text, factor) = self.likely_multiple?;
        let doubt = Doubt::new(
            format!(
                "`{}` suggests units of {}, and the values are not multiplied.",
                abridged(text.trim()),
                grouped(factor)
            ),
            format!("add `scale: {factor}` to multiply them, or `scale: 1` to keep them"),
        );
        Some(Doubt { is_settled_by_scale: true, ..doubt })
    }

    /// The doubt about a heading in a unit of size. A threshold may be in the same unit as the
    /// heading, so a size is not converted unasked.
    fn doubt_size(&self) -> Option<Doubt> {
        let (size, shown) = (self.size?, self.shown());
        let doubt = Doubt::new(
            format!("`{shown}` is in {size}, and is read as it is, not as bytes or cores."),
            format!("add `unit: {size}` to convert it, or `unit: none` to keep the values"),
        );
        Some(Doubt { is_settled_by_scale: true, ..doubt })
    }
}

impl Meaning {
    /// Works out what a column's values mean. `samples` are the `rows` with one for each instant.
    pub(super) fn of(
        rows: &Rows,
        samples: &[Row],
        options: &Options,
        step: Option<Span>,
    ) -> Result<Self> {
        let (heading, of_cells) = (Heading::of(rows, options), units::period_of(&rows.unit));
        let is_rate = of_cells.or(heading.period).is_some() || heading.is_query;
        let is_counter = options.is_counter();
        let may_be_counter = options.counter.is_none() && !is_rate;
        let mut doubts =
            Vec::from_iter(may_be_counter.then(|| doubt_counter(rows, samples, options)).flatten());
        if let Some((per, own)) = options.per.zip(of_cells).filter(|(per, own)| per != own) {
            let values =
                format!("the values are in `{}`, which counts over {own}", abridged(&rows.unit));
            return Err(rows.refuse(
                &rows.all[0],
                format!("`per` is {per}, but {values}"),
                "remove `per`",
            ));
        }
        let stated = of_cells.or(options.per);
        let headed = heading.period.filter(|_| stated.is_none() && !is_counter);
        let per = stated.or(headed).filter(|_| !is_counter).unwrap_or(SECOND);
        if of_cells.is_none() && !is_counter && doubts.is_empty() {
            doubts.extend(heading.doubt_period(options, step));
        }
        doubts.extend(heading.doubt_size().into_iter().chain(heading.doubt_multiple()));

        let (factor, unit) = (heading.multiple.unwrap_or(1.0), abridged(&rows.unit));
        let divided = format!("divided by {} to give a rate a second", rounded(per.seconds()));
        let mut note = match (of_cells, options.per, headed) {
            _ if is_counter => {
                "Values are a counter's, and each rise gives a rate a second.".to_owned()
            }
            (Some(SECOND), ..) => format!("Values are rates a second, in `{unit}`."),
            (Some(_), ..) => format!("Values are in `{unit}`, {divided}."),
            (_, Some(per), _) => format!("Values are counts for {per}, {divided}."),
            (.., Some(SECOND)) => "The heading says that values are rates a second.".to_owned(),
            (.., Some(per)) => {
                format!("`{}` counts over {per}, so values are {divided}.", heading.shown())
            }
            _ if !unit.is_empty() => format!("Values are taken as they are, in `{unit}`."),
            _ => match step.filter(|step| *step != SECOND && doubts.is_empty()) {
                Some(step) => format!(
                    "Values are taken as rates a second or levels; if they are counts, add `per: {step}`."
                ),
                None => "Values are taken as rates a second or levels.".to_owned(),
            },
        };
        if factor != 1.0 {
            note += &format!(" By the heading, they are multiplied by {}.", grouped(factor));
        }
        let whole = factor / headed.unwrap_or(SECOND).seconds();
        let conversion = (whole != 1.0).then_some(Conversion(whole));
        Ok(Self { factor, per, note, doubts, conversion })
    }
}

/// The doubt that the series is a counter. No name settles that, since gauges end in `_total` too.
fn doubt_counter(rows: &Rows, samples: &[Row], options: &Options) -> Option<Doubt> {
    let (hints, course) = (&rows.column.hints, Course::of(samples));
    let name = hints.heading.split(['{', ' ']).next().unwrap_or_default().trim_end_matches(')');
    let (own, is_total) = (Label::of(&hints.heading), name.ends_with("_total"));
    let is_cumulative = own.is_cumulative || hints.remarks.iter().any(|it| it.label.is_cumulative);
    let is_idle = course.is_flat() && samples.iter().any(|row| row.value > Some(0.0));
    let sign =
        if course.suggests_a_counter() || course.fits_a_counter() && (is_total || is_cumulative) {
            "Its values keep rising, as a counter's do, and are read as they are."
        } else if is_idle && (is_cumulative || is_total && own.counts_events) {
            "Its name is a counter's, which would mean no load, and its one value is read as it is."
        } else {
            return None;
        };
    let instead = if options.per.is_some() { " in place of `per`" } else { "" };
    Some(Doubt::new(
        sign,
        format!(
            "add `counter: true`{instead} to replay its rate, or `counter: false` if it is no counter"
        ),
    ))
}
