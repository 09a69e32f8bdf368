//! Bands: a ribbon above the data, and shading that hangs from it.
//!
//! With a row each, bands stay readable where they overlap, and differ by place as well as colour.

use std::ops::Range;

use plotters::style::RGBColor;

use super::figure::{Band, BandRole};
use super::legend::{Entry, Swatch};
use super::scene::{Align, DOTS_PER_PIXEL, LEFT, Mark, Pen, RIGHT};
use super::style::{BandStyle, RIBBON, ink_on};
use super::time_axis::TimeAxis;

/// The most spans that are tinted. With more, tints and edges would be stripes that hide the lines.
const MAX_TINTED_SPANS: usize = 48;
const MAX_EDGED_SPANS: usize = 6;

const LABELLED_HEIGHT: i32 = 30;
const PLAIN_HEIGHT: i32 = 12;
const REPEAT_HEIGHT: i32 = 6;
const RIBBON_GAP: i32 = 3;
const LABEL_PADDING: i32 = 10;
const MIN_LONE_WIDTH: i32 = 6;
const PIN_HEAD: i32 = 14;

/// The bands of earlier panels, so that each keeps its colour and is named only once.
#[derive(Default)]
pub(super) struct ShownBands<'a> {
    bands: Vec<ShownBand<'a>>,
}

struct ShownBand<'a> {
    band: &'a Band,
    style: BandStyle,
    spans: Vec<Range<i32>>,
}

/// A band as one panel draws it.
pub(super) struct Ribbon {
    role: BandRole,
    style: BandStyle,
    spans: Vec<Range<i32>>,
    name: Name,
}

enum Name {
    OnRibbon(String),
    InLegend(String),
    GivenAbove,
}

impl<'a> ShownBands<'a> {
    /// The ribbon for a band, unless it has nothing to add.
    pub(super) fn ribbon(&mut self, band: &'a Band, time: &TimeAxis) -> Option<Ribbon> {
        let spans = merge(&band.spans, time);
        if spans.is_empty() {
            return None;
        }
        let peers = self.bands.iter().filter(|shown| shown.band.role == band.role);
        if let Some(shown) = peers.clone().find(|shown| shown.band.label == band.label) {
            let adds_nothing = is_crowded(&spans) && spans == shown.spans;
            let name = Name::GivenAbove;
            return (!adds_nothing).then_some(Ribbon {
                role: band.role,
                style: shown.style,
                spans,
                name,
            });
        }

        let style = BandStyle::new(band.role, peers.count());
        let label = RIBBON.fit(&band.label, RIGHT - LEFT);
        let name = if spans.iter().any(|span| has_room(span, &label)) {
            Name::OnRibbon(label)
        } else {
            Name::InLegend(label)
        };
        self.bands.push(ShownBand { band, style, spans: spans.clone() });
        Some(Ribbon { role: band.role, style, spans, name })
    }
}

impl Ribbon {
    pub(super) fn legend_entry(&self) -> Option<Entry<'_>> {
        match &self.name {
            Name::InLegend(label) if self.is_pinned() => {
                Some(Entry { label, swatch: Swatch::Pin(self.style.ribbon) })
            }
            Name::InLegend(label) => Some(Entry { label, swatch: Swatch::Band(self.shading()) }),
            Name::OnRibbon(_) | Name::GivenAbove => None,
        }
    }

    /// The room that the ribbon takes, with the gap below it.
    pub(super) fn height(&self) -> i32 {
        RIBBON_GAP
            + match self.name {
                Name::OnRibbon(_) => LABELLED_HEIGHT,
                Name::InLegend(_) => PLAIN_HEIGHT,
                Name::GivenAbove => REPEAT_HEIGHT,
            }
    }

    pub(super) fn draw_shading(&self, rows: Range<i32>, marks: &mut Vec<Mark>) {
        shade(self.shading(), &self.spans, rows.clone(), marks);
        if self.is_pinned() {
            let top = rows.start + (self.height() - RIBBON_GAP - PIN_HEAD) / 2;
            for span in &self.spans {
                pin(span.start.midpoint(span.end), top..rows.end, self.style.ribbon, marks);
            }
        }
    }

    pub(super) fn draw_ribbon(&self, top: i32, marks: &mut Vec<Mark>) {
        let bottom = top + self.height() - RIBBON_GAP;
        let color = self.style.ribbon.into();
        marks.push(Mark::Bars { xs: widen(&self.spans), y: top..bottom, color });
        if let Name::OnRibbon(label) = &self.name {
            let baseline = (top + bottom) / 2 + RIBBON.half_height() - 1;
            for span in self.spans.iter().filter(|span| has_room(span, label)) {
                let at = (span.start + LABEL_PADDING, baseline);
                marks.push(Mark::text(label, at, Align::Left, RIBBON, ink_on(self.style.ribbon)));
            }
        }
    }

    /// Whether this is a fault or a failure that is always too brief to be seen.
    fn is_pinned(&self) -> bool {
        let is_brief = |span: &Range<i32>| span.end - span.start < MIN_LONE_WIDTH;
        matches!(self.role, BandRole::Fault | BandRole::Failure)
            && !is_crowded(&self.spans)
            && self.spans.iter().all(is_brief)
    }

    fn shading(&self) -> BandStyle {
        let is_edged = self.spans.len() <= MAX_EDGED_SPANS;
        // Many grey stripes would muddy the tints of the faults, which matter more.
        let is_tinted =
            if self.role == BandRole::Held { is_edged } else { !is_crowded(&self.spans) };
        BandStyle {
            tint: self.style.tint.filter(|_| is_tinted),
            edge: self.style.edge.filter(|_| is_edged),
            ..self.style
        }
    }
}

fn is_crowded(spans: &[Range<i32>]) -> bool {
    spans.len() > MAX_TINTED_SPANS
}

/// Widens thin spans, which are easy to miss. Crowded ones are left, since they would fuse.
pub(super) fn widen(spans: &[Range<i32>]) -> Vec<Range<i32>> {
    let min_width = if is_crowded(spans) { 0 } else { MIN_LONE_WIDTH };
    let widen = |span: &Range<i32>| {
        let extra = (min_width - (span.end - span.start)).max(0) / 2;
        span.start - extra..span.end + extra
    };
    spans.iter().map(widen).collect()
}

fn has_room(span: &Range<i32>, label: &str) -> bool {
    RIBBON.width(label) + 2 * LABEL_PADDING <= span.end - span.start
}

/// Draws a band's tint and edges.
pub(super) fn shade(
    style: BandStyle,
    spans: &[Range<i32>],
    rows: Range<i32>,
    marks: &mut Vec<Mark>,
) {
    if let Some(color) = style.tint {
        marks.push(Mark::Bars { xs: spans.to_vec(), y: rows.clone(), color });
    }
    if let Some(pen) = style.edge {
        for x in spans.iter().flat_map(|span| [span.start + 1, span.end - 1]) {
            marks.push(Mark::Stroke { points: vec![(x, rows.start + 1), (x, rows.end - 1)], pen });
        }
    }
}

/// Marks an instant with a round head and a line that hangs from it.
pub(super) fn pin(x: i32, rows: Range<i32>, color: RGBColor, marks: &mut Vec<Mark>) {
    let head = (x, rows.start + PIN_HEAD / 2);
    let pen = Pen::solid(color, PIN_HEAD as u32);
    marks.push(Mark::rect(x - 1..x + 1, head.1..rows.end, color));
    marks.push(Mark::Stroke { points: vec![head, head], pen });
}

/// Snaps spans to whole pixels, at least one each, and joins those that then touch.
pub(super) fn merge(spans: &[(f64, f64)], time: &TimeAxis) -> Vec<Range<i32>> {
    let snap =
        |seconds| (time.x(seconds) / f64::from(DOTS_PER_PIXEL)).round() as i32 * DOTS_PER_PIXEL;
    let mut snapped: Vec<_> = spans
        .iter()
        .filter(|&&(start, end)| start <= end && end >= 0.0 && start <= time.seconds())
        .map(|&(start, end)| {
            let left = snap(start).min(RIGHT - DOTS_PER_PIXEL);
            left..snap(end).max(left + DOTS_PER_PIXEL)
        })
        .collect();
    snapped.sort_by_key(|span| span.start);
    snapped.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    snapped
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    /// An axis where a second is a dot.
    fn time() -> TimeAxis {
        TimeAxis::new(Timestamp::UNIX_EPOCH, f64::from(RIGHT - LEFT))
    }

    fn merged(spans: &[(f64, f64)]) -> Vec<(i32, i32)> {
        merge(spans, &time()).iter().map(|span| (span.start - LEFT, span.end - LEFT)).collect()
    }

    fn fault(label: &str, spans: Vec<(f64, f64)>) -> Band {
        Band { label: label.to_owned(), role: BandRole::Fault, spans }
    }

    #[test]
    fn an_instant_takes_a_pixel_even_at_the_edge() {
        let end = RIGHT - LEFT;
        let spans = [(10.0, 10.001), (f64::from(end), f64::from(end))];
        assert_eq!(merged(&spans), [(10, 12), (end - 2, end)]);
    }

    #[test]
    fn thousands_of_spans_merge() {
        let spans: Vec<_> =
            (0..5000).map(|i| f64::from(i) / 50.0).map(|at| (at, at + 0.01)).collect();
        assert_eq!(merged(&spans), [(0, 102)]);
    }

    #[test]
    fn spans_off_the_axis_or_malformed_are_dropped() {
        let spans = [(-9.0, -1.0), (-5.0, 20.0), (f64::NAN, 50.0), (90.0, 80.0), (1e9, 2e9)];
        assert_eq!(merged(&spans), [(0, 20)]);
    }

    #[test]
    fn a_label_is_named_once_and_keeps_its_own_colour() {
        let bands = [fault("error", vec![(0.0, 500.0)]), fault("empty", vec![(600.0, 610.0)])];
        let mut shown = ShownBands::default();
        let [wide, narrow, repeat] =
            [0, 1, 0].map(|index| shown.ribbon(&bands[index], &time()).unwrap());
        assert!(matches!(wide.name, Name::OnRibbon(_)));
        assert!(matches!(narrow.name, Name::InLegend(_)));
        assert!(matches!(repeat.name, Name::GivenAbove));
        assert_ne!(wide.style.ribbon, narrow.style.ribbon);
        assert_eq!(wide.style.ribbon, repeat.style.ribbon);
    }

    #[test]
    fn only_a_fault_that_is_always_brief_is_pinned() {
        let is_pinned =
            |band: &Band| ShownBands::default().ribbon(band, &time()).unwrap().is_pinned();
        let brief = fault("node-loss", vec![(10.0, 11.0), (100.0, 101.0)]);
        assert!(is_pinned(&brief));
        assert!(!is_pinned(&Band { role: BandRole::Held, ..brief }));
        assert!(!is_pinned(&fault("error", vec![(10.0, 11.0), (100.0, 200.0)])));
    }

    #[test]
    fn a_frequent_hold_is_not_tinted() {
        let is_tinted = |role, count: i32| {
            let spans = (0..count).map(|i| f64::from(i * 50)).map(|at| (at, at + 20.0)).collect();
            let band = Band { label: String::new(), role, spans };
            ShownBands::default().ribbon(&band, &time()).unwrap().shading().tint.is_some()
        };
        assert!(is_tinted(BandRole::Held, 2) && is_tinted(BandRole::Fault, 10));
        assert!(!is_tinted(BandRole::Held, 10));
    }

    #[test]
    fn a_crowded_band_is_repeated_only_where_it_differs() {
        let crowded = |from| {
            fault("error", (from..100).map(|i| f64::from(i * 10)).map(|at| (at, at)).collect())
        };
        let (first, other) = (crowded(0), crowded(1));
        let mut shown = ShownBands::default();
        let drawn = [&first, &first, &other].map(|band| shown.ribbon(band, &time()).is_some());
        assert_eq!(drawn, [true, false, true]);
    }
}
