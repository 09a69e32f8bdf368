//! Lanes: a Gantt chart, with a row of bars for each.
//!
//! A name stands above its bars, since the margin is too narrow for one and a wider margin would
//! take the panel off the shared time axis.

use std::cmp::Reverse;
use std::ops::Range;

use super::bands::{merge, widen};
use super::figure::{Band, BandRole, Lane};
use super::legend::{Entry, Swatch};
use super::scene::{Align, LEFT, Mark, RIGHT};
use super::style::{BarStyle, GRID, INK, SMALL};
use super::time_axis::TimeAxis;

const LANE_HEIGHT: i32 = 60;
/// How far below the top of a lane its name and its bars lie.
const BASELINE: i32 = 24;
const BAR_MIDDLE: i32 = 42;
const NAME_INDENT: i32 = 8;

type Span = (f64, f64);

pub(super) struct Gantt<'a> {
    /// Each kind of bar in the chart, in order of appearance.
    keys: Vec<Key>,
    rows: Vec<Row<'a>>,
}

/// A kind of bar, as the legend explains it.
struct Key {
    kind: Kind,
    label: String,
    style: BarStyle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Band(BandRole),
    /// A fault in a lane that is still active, with its index among the chart's faults.
    Overlap(usize),
}

struct Row<'a> {
    name: &'a str,
    bars: Vec<Bar>,
}

struct Bar {
    style: BarStyle,
    spans: Vec<Range<i32>>,
}

impl<'a> Gantt<'a> {
    pub(super) fn new(lanes: &'a [Lane], time: &TimeAxis) -> Self {
        let mut chart = Self { keys: Vec::new(), rows: Vec::new() };
        for lane in lanes {
            let bars = chart.bars(lane, time);
            chart.rows.push(Row { name: &lane.label, bars });
        }
        chart
    }

    pub(super) fn height(&self) -> i32 {
        LANE_HEIGHT * self.rows.len() as i32
    }

    pub(super) fn legend(&self) -> impl Iterator<Item = Entry<'_>> {
        self.keys.iter().map(|key| Entry { label: &key.label, swatch: Swatch::Bar(key.style) })
    }

    pub(super) fn draw(&self, top: i32, marks: &mut Vec<Mark>) {
        for (row, top) in self.rows.iter().zip((top..).step_by(LANE_HEIGHT as usize)) {
            marks.push(Mark::rect(LEFT..RIGHT, top - 1..top + 1, GRID));
            let name = SMALL.fit(row.name, RIGHT - LEFT - NAME_INDENT);
            let at = (LEFT + NAME_INDENT, top + BASELINE);
            marks.push(Mark::text(name, at, Align::Left, SMALL, INK));

            let middle = top + BAR_MIDDLE;
            marks.extend(row.bars.iter().map(|Bar { style, spans }| Mark::Bars {
                xs: widen(spans),
                y: style.rows(middle),
                color: style.color.into(),
            }));
        }
    }

    /// A lane's bars in the order to paint them: its bands from thick to thin, then the overlaps.
    fn bars(&mut self, lane: &Lane, time: &TimeAxis) -> Vec<Bar> {
        let mut bars: Vec<_> = (lane.bands.iter())
            .filter_map(|band| self.bar(Kind::Band(band.role), &band.label, &band.spans, time))
            .collect();
        bars.sort_by_key(|bar| Reverse(bar.style.thickness));

        let in_role = |role| lane.bands.iter().filter(move |band: &&Band| band.role == role);
        let Some(main) = in_role(BandRole::Active).next() else { return bars };
        let active = union(in_role(BandRole::Active).flat_map(|band| &band.spans));
        for fault in in_role(BandRole::Fault) {
            let kind = Kind::Overlap(self.index_of(Kind::Band(BandRole::Fault), &fault.label));
            let label = format!("{} but {}", main.label, fault.label);
            // Spans are compared in seconds, since in pixels those that meet could overlap.
            let spans = intersection(&active, &union(&fault.spans));
            bars.extend(self.bar(kind, &label, &spans, time));
        }
        bars
    }

    /// The bar for some spans, unless none is on the axis. A new label gets a legend key.
    fn bar(&mut self, kind: Kind, label: &str, spans: &[Span], time: &TimeAxis) -> Option<Bar> {
        let spans = merge(spans, time);
        if spans.is_empty() {
            return None;
        }
        let style = match kind {
            Kind::Band(role) => BarStyle::new(role, self.index_of(kind, label)),
            Kind::Overlap(nth) => BarStyle::overlap(nth),
        };
        if !self.keys.iter().any(|key| key.kind == kind && key.label == label) {
            self.keys.push(Key { kind, label: label.to_owned(), style });
        }
        Some(Bar { style, spans })
    }

    /// How many labels of this kind came before this one.
    fn index_of(&self, kind: Kind, label: &str) -> usize {
        self.keys.iter().filter(|key| key.kind == kind).take_while(|key| key.label != label).count()
    }
}

/// The time that spans cover, as spans that are in order and apart.
fn union<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Vec<Span> {
    let mut spans: Vec<_> = spans.into_iter().copied().filter(|(start, end)| start < end).collect();
    spans.sort_by(|left, right| left.0.total_cmp(&right.0));
    spans.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    spans
}

/// The time that two results of [`union`] share.
fn intersection(mut left: &[Span], mut right: &[Span]) -> Vec<Span> {
    let mut shared = Vec::new();
    while let ([a, after_a @ ..], [b, after_b @ ..]) = (left, right) {
        let (start, end) = (a.0.max(b.0), a.1.min(b.1));
        if start < end {
            shared.push((start, end));
        }
        if a.1 < b.1 {
            left = after_a;
        } else {
            right = after_b;
        }
    }
    shared
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn lane(placed: &[Span], lost: &[Span]) -> Lane {
        let band = |label: &str, role, spans: &[Span]| Band {
            label: label.to_owned(),
            role,
            spans: spans.to_vec(),
        };
        let bands =
            vec![band("placed", BandRole::Active, placed), band("lost", BandRole::Fault, lost)];
        Lane { label: "eu-west".to_owned(), bands }
    }

    /// A chart on an axis where a second is a dot.
    fn chart(lanes: &[Lane]) -> Gantt<'_> {
        Gantt::new(lanes, &TimeAxis::new(Timestamp::UNIX_EPOCH, f64::from(RIGHT - LEFT)))
    }

    fn legend(lanes: &[Lane]) -> Vec<String> {
        chart(lanes).legend().map(|entry| entry.label.to_owned()).collect()
    }

    #[test]
    fn each_label_is_in_the_legend_once() {
        let lanes = [0.0, 9.0].map(|start| lane(&[(start, 200.0)], &[(100.0, 300.0)]));
        assert_eq!(legend(&lanes), ["placed", "lost", "placed but lost"]);
        assert_eq!(legend(&[lane(&[(0.0, 200.0)], &[])]), ["placed"]);
    }

    #[test]
    fn spans_that_only_meet_do_not_overlap() {
        assert_eq!(legend(&[lane(&[(0.0, 100.0)], &[(100.0, 100.1)])]), ["placed", "lost"]);
    }

    #[test]
    fn the_briefest_overlap_is_visible_and_on_top() {
        let mut lanes = [lane(&[(0.0, 100.01)], &[(100.0, 300.0)])];
        lanes[0].bands.reverse();
        let mut marks = Vec::new();
        chart(&lanes).draw(0, &mut marks);
        let Some(Mark::Bars { xs, y, .. }) = marks.last() else { panic!("no bar is on top") };
        assert_eq!((xs.len(), xs[0].start - LEFT, xs[0].end - LEFT), (1, 98, 104));
        assert_eq!(*y, BarStyle::overlap(0).rows(BAR_MIDDLE));
    }

    #[test]
    fn overlaps_are_found_among_disorderly_spans() {
        let placed = union(&[(50.0, 90.0), (0.0, 20.0), (f64::NAN, 99.0), (5.0, 30.0)]);
        let lost = union(&[(10.0, 60.0), (70.0, 80.0), (88.0, 85.0), (90.0, f64::INFINITY)]);
        assert_eq!(intersection(&placed, &lost), [(10.0, 30.0), (50.0, 60.0), (70.0, 80.0)]);
    }

    #[test]
    fn names_are_clear_of_every_bar() {
        let lanes = [(); 3].map(|()| lane(&[(0.0, 200.0)], &[(0.0, 300.0)]));
        let mut marks = Vec::new();
        chart(&lanes).draw(0, &mut marks);
        let baselines: Vec<_> = (marks.iter())
            .filter_map(|mark| if let Mark::Text(text) = mark { Some(text.at.1) } else { None })
            .collect();
        assert_eq!(baselines.len(), 3);
        for mark in &marks {
            let Mark::Bars { y, .. } = mark else { continue };
            let is_clear = |at: &i32| y.end <= at - SMALL.size || at + SMALL.size / 4 <= y.start;
            assert!(baselines.iter().all(is_clear), "{y:?}");
        }
    }
}
