//! Replies of Prometheus, CloudWatch and Gnocchi.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::column::{Candidate, Column, choose, chosen_note};
use super::options::Options;
use super::refusal;
use crate::base::{Span, limits, memory};
use crate::diagnostic::{Error, Location, Result, Text, abridged};

/// Whether a file is JSON. A bracket is not enough, since a table's title may start with one.
pub(super) fn is_json(content: &str) -> bool {
    let opens_list = |rest: &str| rest.trim_start().starts_with(['[', '{', ']']);
    content.starts_with('{') || content.strip_prefix('[').is_some_and(opens_list)
}

pub(super) fn read(text: &Arc<Text>, options: &Options) -> Result<Column> {
    let mut reply = Reply { text, wanted: options.column.as_deref(), column: Column::new(text) };
    if options.counts_requests() {
        let fix = "remove `rows: requests`";
        return Err(reply.refuse("JSON holds samples, not single requests", fix));
    }
    let root = reply.parse()?;
    if root.get("status").is_some() || root.pointer("/data/result").is_some() {
        reply.prometheus(&root)?;
    } else if root.pointer("/0/metric").is_some() {
        reply.prometheus_series(items(&root))?;
    } else if root.get("MetricDataResults").is_some() {
        reply.metric_data(&root)?;
    } else if root.get("Datapoints").is_some() {
        reply.metric_statistics(&root)?;
    } else if root.is_array() {
        reply.gnocchi(items(&root))?;
    } else {
        return Err(reply.unknown_shape());
    }
    Ok(reply.column)
}

struct Reply<'a> {
    text: &'a Arc<Text>,
    wanted: Option<&'a str>,
    column: Column,
}

impl Reply<'_> {
    fn parse(&self) -> Result<Value> {
        let content = self.text.content();
        let (limit, fix) =
            (limits::TRACE_JSON_BYTES >> 20, "export fewer series or a shorter stretch");
        if content.len() > limits::TRACE_JSON_BYTES {
            let problem = format!("the JSON is larger than the limit of {limit} MiB");
            return Err(self.refuse(problem, fix));
        }
        if !memory::has_room(size_as_tree(content)) {
            let problem = format!("memory runs out on the JSON, before the limit of {limit} MiB");
            return Err(self.refuse(problem, fix));
        }
        serde_json::from_str(content).map_err(|error| {
            let lines = content.split_inclusive('\n').take(error.line().saturating_sub(1));
            let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            let fix = "save one whole reply, with nothing before or after it";
            refusal(self.text, offset, format!("the JSON is broken: {error}"), fix)
        })
    }

    /// Reads a reply to `/api/v1/query_range`.
    fn prometheus(&mut self, root: &Value) -> Result<()> {
        if root["status"] == "error" {
            let problem = format!("the query failed: {}", abridged(&cell(&root["error"])));
            return Err(self.refuse(problem, "mend the query, and export it again"));
        }
        match root["data"]["resultType"].as_str() {
            Some("matrix") => {}
            Some(_) => {
                return Err(self
                    .refuse("this is the reply to an instant query", "ask `/api/v1/query_range`"));
            }
            None => return Err(self.unknown_shape()),
        }
        if let Some(warning) = items(&root["warnings"]).first() {
            self.column.notes.push(format!("The reply warns: `{}`.", abridged(&cell(warning))));
        }
        self.prometheus_series(items(&root["data"]["result"]))
    }

    /// Reads one of the series, each named by the labels that tell it from the others.
    fn prometheus_series(&mut self, all: &[Value]) -> Result<()> {
        let mut holders: BTreeMap<String, usize> = BTreeMap::new();
        for (label, _) in all.iter().flat_map(labels) {
            *holders.entry(label).or_default() += 1;
        }
        let candidate = |series| {
            let own = labels(series).map(|(label, _)| label);
            let telling: Vec<String> =
                own.filter(|label| all.len() == 1 || holders[label] < all.len()).collect();
            let name = if telling.is_empty() { "{}".to_owned() } else { telling.join(",") };
            Candidate { name, tags: labels(series).flat_map(<[String; 2]>::from).collect() }
        };
        let chosen = self.choose(all.iter().map(candidate).collect())?;
        items(&all[chosen]["values"]).iter().try_for_each(|sample| match items(sample) {
            [time, value] => self.push(time, value),
            _ => Err(self.unknown_shape()),
        })
    }

    /// Reads the output of `aws cloudwatch get-metric-data`, which lists a series once a page.
    fn metric_data(&mut self, root: &Value) -> Result<()> {
        let mut by_id: BTreeMap<String, Vec<&Value>> = BTreeMap::new();
        for page in items(&root["MetricDataResults"]) {
            by_id.entry(cell(&page["Id"])).or_default().push(page);
        }
        let all: Vec<(String, Vec<&Value>)> = by_id.into_iter().collect();
        let candidate = |(id, pages): &(String, Vec<&Value>)| match cell(&pages[0]["Label"]) {
            label if label.is_empty() => Candidate::named(id),
            label => Candidate { name: format!("{id}, {label}"), tags: vec![id.clone(), label] },
        };
        let pages = &all[self.choose(all.iter().map(candidate).collect())?].1;
        let status = pages.last().and_then(|page| page["StatusCode"].as_str());
        if let Some(status) = status.filter(|status| *status != "Complete") {
            let problem =
                format!("the series is not complete: its status is `{}`", abridged(status));
            return Err(self.refuse(problem, "export it again, with all its pages"));
        }
        for page in pages {
            let (times, values) = (items(&page["Timestamps"]), items(&page["Values"]));
            if times.len() != values.len() {
                let problem =
                    format!("the series has {} times and {} values", times.len(), values.len());
                return Err(self.refuse(problem, "export it again"));
            }
            times.iter().zip(values).try_for_each(|(time, value)| self.push(time, value))?;
        }
        Ok(())
    }

    /// Reads the output of `aws cloudwatch get-metric-statistics`. Each statistic is a series.
    fn metric_statistics(&mut self, root: &Value) -> Result<()> {
        const PERCENTILES: &str = "ExtendedStatistics";
        let points = items(&root["Datapoints"]);
        let maps = points.iter().flat_map(|point| [point, &point[PERCENTILES]]);
        let keys = maps.filter_map(Value::as_object).flat_map(|map| map.keys().map(String::as_str));
        let names: BTreeSet<&str> =
            keys.filter(|key| !["Timestamp", "Unit", PERCENTILES].contains(key)).collect();
        let names = Vec::from_iter(names);
        let candidate =
            |name: &&str| Candidate { tags: vec![cell(&root["Label"])], ..Candidate::named(name) };
        let name = names[self.choose(names.iter().map(candidate).collect())?];
        points.iter().try_for_each(|point| {
            self.push(&point["Timestamp"], point.get(name).unwrap_or(&point[PERCENTILES][name]))
        })
    }

    /// Reads a reply to `/v1/metric/ID/measures`, or the client's `measures show -f json`.
    fn gnocchi(&mut self, measures: &[Value]) -> Result<()> {
        let measures: Option<Vec<_>> = measures.iter().map(measure).collect();
        let measures = measures.ok_or_else(|| self.unknown_shape())?;
        let finest = measures.iter().map(|(_, granularity, _)| *granularity).min();
        let finest = finest.ok_or_else(|| self.no_series())?;
        if let Some(wanted) = self.wanted.filter(|wanted| *wanted != "value") {
            let problem =
                format!("Gnocchi's measures are one series, with no `{}`", abridged(wanted));
            return Err(self.refuse(problem, "remove `column`"));
        }
        self.column.hints.step = Some(finest);
        self.column.notes.push(format!("Only the finest granularity, {finest}, is read."));
        let mut fine = measures.into_iter().filter(|(_, granularity, _)| *granularity == finest);
        fine.try_for_each(|(time, _, value)| self.push(time, value))
    }

    fn choose(&mut self, candidates: Vec<Candidate>) -> Result<usize> {
        if candidates.is_empty() {
            return Err(self.no_series());
        }
        let chosen = choose(&candidates, self.wanted, &Location::new(self.text, 0))?;
        self.column.notes.push(chosen_note("series", &candidates[chosen].name));
        Ok(chosen)
    }

    fn push(&mut self, time: &Value, value: &Value) -> Result<()> {
        self.column.push(&cell(time), &cell(value), None)
    }

    fn no_series(&self) -> Error {
        let fix = "check the query and its time range, and export it again";
        self.refuse("the reply holds no series", fix)
    }

    fn unknown_shape(&self) -> Error {
        let problem =
            "this JSON is no Prometheus range reply, CloudWatch reply or list of Gnocchi measures";
        self.refuse(problem, "save the reply unchanged, or export CSV")
    }

    fn refuse(&self, problem: impl Into<String>, fix: &str) -> Error {
        refusal(self.text, 0, problem, fix)
    }
}

/// The most bytes that parsing takes. Even a small map gets a whole node of a B-tree.
fn size_as_tree(json: &str) -> usize {
    let cost = |byte| match byte {
        b'{' => 700,
        b'[' => 150,
        b',' | b':' => 64,
        b'"' => 16,
        _ => 1,
    };
    json.bytes().map(cost).sum()
}

/// Each label of a Prometheus series as `name=value`, and its value alone.
fn labels(series: &Value) -> impl Iterator<Item = (String, String)> {
    let labels = series["metric"].as_object().into_iter().flatten();
    labels.map(|(name, value)| (format!("{name}={}", cell(value)), cell(value)))
}

/// The time, the granularity and the value.
fn measure(entry: &Value) -> Option<(&Value, Span, &Value)> {
    let (time, granularity, value) = match items(entry) {
        [time, granularity, value] => (time, granularity, value),
        _ => (entry.get("timestamp")?, entry.get("granularity")?, entry.get("value")?),
    };
    let granularity = Span::from_seconds(1).scaled(cell(granularity).parse().ok()?);
    (granularity > Span::ZERO).then_some((time, granularity, value))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A value as a table would hold it.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    }
}
