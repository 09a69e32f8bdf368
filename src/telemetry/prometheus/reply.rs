//! The JSON of a reply.

use std::collections::BTreeMap;

use serde::Deserialize;

pub(crate) type Labels = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reply {
    pub(super) status: Status,
    pub(super) data: Option<Data>,
    #[serde(default)]
    pub(super) error_type: String,
    #[serde(default)]
    pub(super) error: String,
    pub(super) warnings: Option<Vec<String>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Success,
    Error,
}

#[derive(Deserialize)]
#[serde(tag = "resultType", content = "result", rename_all = "lowercase")]
pub(super) enum Data {
    Matrix(Vec<Written>),
    Vector(Vec<Written>),
    Scalar((f64, Value)),
}

/// A series as a reply has it. One of native histograms has neither kind of value.
#[derive(Deserialize)]
pub(super) struct Written {
    metric: Labels,
    value: Option<(f64, Value)>,
    #[serde(default)]
    values: Vec<(f64, Value)>,
}

/// A number, which is written as a string so that it can be `NaN` or `+Inf`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Value(f64);

impl TryFrom<String> for Value {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self).map_err(|_| "a value is no number")
    }
}

pub(super) struct Series {
    pub(super) labels: Labels,
    /// Seconds since 1970, and the value if it is finite.
    pub(super) points: Vec<(f64, Option<f64>)>,
}

impl Data {
    pub(super) fn into_series(self) -> Vec<Series> {
        let point = |(time, Value(value))| (time, Some(value).filter(|it: &f64| it.is_finite()));
        let series = |Written { metric, value, values }| Series {
            labels: metric,
            points: values.into_iter().chain(value).map(point).collect(),
        };
        match self {
            Self::Matrix(all) | Self::Vector(all) => all.into_iter().map(series).collect(),
            Self::Scalar(only) => vec![Series { labels: Labels::new(), points: vec![point(only)] }],
        }
    }
}

/// About the most bytes that parsing takes. A reply whose `result` comes first is held twice.
pub(super) fn size_once_parsed(json: &[u8]) -> usize {
    let size = |byte: &u8| match byte {
        b'{' => 700,
        b'[' => 160,
        b',' | b':' => 64,
        _ => 2,
    };
    json.iter().map(size).sum()
}
