//! A server on 127.0.0.1 that answers as a test tells it to, and keeps the requests.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::server::EPOCH;

pub(super) struct Mock {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub(super) struct Request {
    /// Its place among the requests, from 0.
    pub(super) number: usize,
    pub(super) method: String,
    pub(super) path: String,
    pub(super) parameters: BTreeMap<String, String>,
    /// The headers, by their names in lower case.
    pub(super) headers: BTreeMap<String, String>,
}

/// The bytes to send, or `None` to keep the client waiting.
pub(super) type Answer = Option<Vec<u8>>;

impl Mock {
    pub(super) fn new(answer: impl Fn(&Request) -> Answer + Send + 'static) -> Self {
        let (listener, requests) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<Request>>>::default());
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: requests.clone(),
        };
        thread::spawn(move || {
            let mut waiting = Vec::new();
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let request = Request::read(&stream, number);
                requests.lock().unwrap().push(request.clone());
                match answer(&request) {
                    // The client may hang up on a reply that is too large.
                    Some(bytes) => _ = stream.write_all(&bytes),
                    None => waiting.push(stream),
                }
            }
        });
        mock
    }

    pub(super) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The command that imports an hour of `k8s.yaml` into `out`.
    pub(super) fn import(&self, flags: &str) -> String {
        format!(
            "import k8s.yaml --prometheus {} --last 1h --to {EPOCH} --out out {flags}",
            self.url
        )
    }
}

impl Request {
    fn read(stream: &TcpStream, number: usize) -> Self {
        let mut reader = BufReader::new(stream);
        let head = Vec::from_iter(
            reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()),
        );
        let headers: BTreeMap<_, _> = head[1..]
            .iter()
            .filter_map(|it| it.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
            .collect();
        let mut body = String::new();
        reader
            .take(headers.get("content-length").map_or(0, |it| it.parse().unwrap()))
            .read_to_string(&mut body)
            .unwrap();
        let words = Vec::from_iter(head[0].split(' '));
        let (path, form) = words[1].split_once('?').unwrap_or((words[1], &body));
        let pair = |(key, value): (&str, &str)| {
            (key.to_owned(), percent_decode_str(value).decode_utf8().unwrap().into_owned())
        };
        let parameters = form.split('&').filter_map(|it| it.split_once('=')).map(pair).collect();
        Self { number, method: words[0].to_owned(), path: path.to_owned(), parameters, headers }
    }

    pub(super) fn query(&self) -> &str {
        &self.parameters["query"]
    }

    /// The instants of a range query.
    pub(super) fn instants(&self) -> Vec<f64> {
        let Some([start, end, step]) = self.parameters.contains_key("step").then(|| {
            ["start", "end", "step"].map(|key| self.parameters[key].parse::<f64>().unwrap())
        }) else {
            return Vec::new();
        };
        (0..).map(|count| start + step * f64::from(count)).take_while(|time| *time <= end).collect()
    }

    /// The reply of a Prometheus that has only `hits_total`, which rises by 100 a second.
    pub(super) fn usual_reply(&self) -> Value {
        let values = Vec::from_iter(self.instants().into_iter().map(|time| json!([time, "100"])));
        let has_it = self.query().contains("hits_total")
            && !self.query().contains("pod=~")
            && !values.is_empty();
        let result = Vec::from_iter(has_it.then(|| json!({"metric": {}, "values": values})));
        json!({"status": "success", "data": {"resultType": if has_it { "matrix" } else { "vector" }, "result": result}})
    }

    pub(super) fn as_usual(&self) -> Answer {
        http("200 OK", "", self.usual_reply().to_string())
    }
}

/// `headers` are lines that each end in CRLF.
pub(super) fn http(status: &str, headers: &str, body: impl AsRef<[u8]>) -> Answer {
    let head = format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n",
        body.as_ref().len()
    );
    Some([head.as_bytes(), body.as_ref()].concat())
}

pub(super) fn api_error(status: &str, kind: &str, words: &str) -> Answer {
    http(
        status,
        "Retry-After: 0\r\n",
        json!({"status": "error", "errorType": kind, "error": words}).to_string(),
    )
}
