//! Sources that follow a trigger's PromQL, scrape a histogram, or lag in other ways.

use serde_json::{Value, json};

use super::app::{App, Change};
use super::autoscaler::Scaler;
use super::choices::Choices;
use super::faults;

/// Queries that a change may put in the place of any other.
const LATER_QUERIES: [&str; 3] =
    ["sum(rate(hits[1m]))", "sum(rate(hits[1m])) or vector(70)", "max_over_time(depth[2m])"];

impl App {
    /// Gives the app another source, and that source's faults.
    pub(super) fn redraw_source(&mut self, duration: u32, choices: &Choices) {
        let Some(scaler) = self.autoscaler.as_ref().map(|it| it.scaler) else { return };
        let mut source = self.draw_reading(choices);
        let scrape_every = choices.pick(&[None, Some(15), Some(30), Some(7)]);
        source["scrapeEvery"] = scrape_every.into();
        source["delay"] = choices.pick(&[0, 0, 15, 22]).into();
        let autoscaler = self.autoscaler.as_mut().expect("it has a kind");
        if source["reads"].as_str().is_some_and(|series| series.contains(".latency")) {
            autoscaler.target = 1;
        }
        if scaler != Scaler::Hpa && choices.within(0..=2) > 0 {
            (source["window"], autoscaler.reads_redis) = ("query".into(), false);
            autoscaler.query = Some(draw_query(choices));
            if choices.one_in(5) {
                let change = Change::Query(choices.pick(&LATER_QUERIES));
                self.changes.push((choices.seconds(0..=duration - 1), change));
            }
        } else {
            source["window"] = choices.pick(&[None, Some(30), Some(60), Some(100)]).into();
        }
        super::remove_nulls(&mut source);
        self.faults = faults::draw_for_source(&self.source_name(), &source, duration, choices);
        self.source = source;
    }

    /// The keys that say what a source reads.
    fn draw_reading(&self, choices: &Choices) -> Value {
        let of_own =
            |series: &[&str]| json!({"reads": format!("{}.{}", self.name, choices.pick(series))});
        match (choices.within(0..=5), self.queue.map(|queue| queue.requests.is_some())) {
            (1..=3, Some(true)) => {
                let mut source = of_own(&["latency"]);
                source["quantile"] = choices.pick(&[Some(0.95), Some(0.5), Some(1.0), None]).into();
                if !source["quantile"].is_null() && choices.one_in(2) {
                    source["buckets"] = json!([0.1, "500ms", 2, 30]);
                }
                source
            }
            (4.., Some(true)) => of_own(&[
                "inFlight",
                "unfinished",
                "retries",
                "arrivals",
                "throughput",
                "utilization",
            ]),
            (3.., Some(false)) => {
                of_own(&["backlog", "arrivals", "throughput", "drops", "wait", "utilization"])
            }
            (2, _) => json!({"reads": self.load_name(), "averagedOver": self.name}),
            _ => json!({"reads": self.load_name()}),
        }
    }
}

/// A query with any range, summary, subquery, offset and default.
fn draw_query(choices: &Choices) -> String {
    let range = choices.pick(&["1m", "2m", "45s", "15s"]);
    let offset = choices.pick(&["", "", " offset 30s", " offset 100s"]);
    let summary = || match choices.pick(&["max", "avg", "min", "last", "sum", "quantile"]) {
        "quantile" => "quantile_over_time(0.9, ".to_owned(),
        name => format!("{name}_over_time("),
    };
    let with_default = |query: String| match choices.within(0..=3) {
        0 | 1 => query,
        2 => format!("{query} or vector(0)"),
        _ => format!("{query} or on() vector(45)"),
    };
    let query = with_default(match choices.within(0..=5) {
        0 | 1 => format!("sum({}(hits[{range}]{offset}))", choices.pick(&["rate", "increase"])),
        2 => format!("sum(irate(hits[{range}]{offset}))"),
        3 => format!("sum(depth{offset})"),
        _ => format!("sum({}depth[{range}]{offset}))", summary()),
    });
    if !choices.one_in(3) {
        return query;
    }
    let steps = choices.pick(&["3m:", "2m:30s", "100s:7s", "20s:1m"]);
    with_default(format!("{}({query})[{steps}])", summary()))
}
