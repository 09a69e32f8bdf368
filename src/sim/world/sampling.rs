//! Scraping the sources that lag, and taking Gnocchi's measures.

use super::World;
use crate::base::{SourceId, Span, Time};
use crate::model::histogram::Statistic;
use crate::model::over_time::OverTime;
use crate::model::scrape::Loss;
use crate::model::serving::FlowSeries;
use crate::model::source::Mode;
use crate::plan::SeriesRef;
use crate::sim::event::Event;
use crate::sim::observation::{Observation, Observer};

/// The time of a source's last scrape, and its counter's value then.
pub(super) type Counter = Option<(Time, f64)>;

impl<O: Observer> World<'_, O> {
    #[inline(never)]
    pub(super) fn measure(&mut self, id: SourceId) {
        let (source, now) = (&self.plan.sources[id], self.state.now);
        let Some(period) = source.period() else { return };
        let phase = if now == Time::START {
            self.plan.phase(&source.name, "sample", period)
        } else {
            Span::ZERO
        };
        self.events.schedule(now + (period - phase), Event::Measure(id));

        let mean = source.is_averaged().then(|| self.mean_since_last_scrape(id, source.reads));
        let value = mean.flatten().unwrap_or_else(|| self.state.value(source.reads));
        let state = &mut self.state.sources[id];
        let loss = state.scrape_loss(self.plan.seed, now);
        state.scrapes.iter_mut().for_each(|scrapes| scrapes.record(now, value, loss));
        if state.gnocchi.is_some() || state.histogram.is_some() || state.points.is_some() {
            self.record_derived(id, value, loss);
        } else if O::SKIPS_STEPS {
            state.lasting = state.scrapes.as_ref().and_then(|scrapes| scrapes.lasting_value(now));
        }
    }

    /// Passes a scrape on to what is derived from it: Gnocchi's measures, a histogram, or a summary
    /// over time.
    #[inline(never)]
    fn record_derived(&mut self, id: SourceId, value: f64, loss: Option<Loss>) {
        let (source, now) = (&self.plan.sources[id], self.state.now);
        let counters = self.histogram_counters(id);
        let second = source.gnocchi.map(|_| self.state.wall_second());
        let state = &mut self.state.sources[id];
        if let Some((gnocchi, second)) = state.gnocchi.as_mut().zip(second) {
            let stale = state.faults.latest_first().find_map(|(_, (_, source_fault))| {
                if let Mode::Stale(value) = source_fault.mode { Some(value) } else { None }
            });
            gnocchi.record(second, stale.unwrap_or(value));
        }
        let scraped = state.histogram.as_mut().zip(counters);
        let has_histogram = scraped.is_some();
        if let Some((histogram, counters)) = scraped {
            histogram.record(now, counters, loss);
        }
        if let Some(OverTime { step, .. }) = source.over_time {
            // A subquery may still find an earlier scrape in the place of a lost one.
            let inner =
                self.state.unsummarized_reading(id).filter(|_| step.is_some() || loss.is_none());
            let at_start = Some(value).filter(|_| !has_histogram);
            self.state.sources[id].points.iter_mut().for_each(|it| it.record(now, inner, at_start));
        }
        if has_histogram && let Some(value) = self.state.reading(id) {
            self.emit(Observation::Scraped { source: id, value });
        }
    }

    /// The sum or the buckets of the histogram that a source reads, if it reads one.
    fn histogram_counters(&self, id: SourceId) -> Option<Vec<f64>> {
        let source = &self.plan.sources[id];
        let (statistic, SeriesRef::Flow(workload, _)) = (source.statistic.as_ref()?, source.reads)
        else {
            return None;
        };
        self.state.server(workload, |server| {
            server.requests().map(|requests| match statistic {
                Statistic::Mean => vec![requests.total_latency()],
                Statistic::Quantile(_, bounds) => {
                    bounds.iter().map(|bound| requests.finished_within(*bound)).collect()
                }
            })
        })
    }

    /// A rate's mean since the last scrape, as from a counter. `None` for a level or at the start.
    #[inline(always)]
    fn mean_since_last_scrape(&mut self, id: SourceId, series: SeriesRef) -> Option<f64> {
        let now = self.state.now;
        let count = match series {
            SeriesRef::Flow(workload, FlowSeries::Arrivals) => self.state.work(workload).arrived,
            // A histogram's count is the throughput.
            SeriesRef::Flow(workload, FlowSeries::Throughput | FlowSeries::Latency) => {
                self.state.work(workload).served
            }
            SeriesRef::Flow(workload, series @ (FlowSeries::Retries | FlowSeries::Kills)) => {
                self.state.server(workload, |server| Some(server.requests()?.count(series)))?
            }
            SeriesRef::Flow(workload, FlowSeries::Drops) => self.state.work(workload).dropped,
            SeriesRef::Signal(signal) => {
                let (then, _) = self.counters[id].replace((now, 0.0))?;
                return Some(self.plan.signals[signal].mean(then..now, self.plan.seed));
            }
            _ => return None,
        };
        let (then, before) = self.counters[id].replace((now, count))?;
        Some((count - before) / (now - then).seconds())
    }
}
