//! A server on 127.0.0.1 that stands in for a Prometheus.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use percent_encoding::percent_decode_str;

use crate::base::Span;
use crate::telemetry::prometheus::{Access, Prometheus};

pub(super) type Parameters = BTreeMap<String, String>;

pub(super) struct Server {
    url: String,
    /// The text of the present case, from which the replies are made.
    text: Arc<Mutex<String>>,
}

impl Server {
    /// `answer` gives the body of a reply from the text of a case and the request's parameters.
    pub(super) fn new(answer: fn(&str, &Parameters) -> String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let text = Arc::<Mutex<String>>::default();
        let shared = text.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let body = answer(&shared.lock().unwrap(), &parameters(&stream));
                let head = format!("Connection: close\r\nContent-Length: {}", body.len());
                _ = stream.write_all(format!("HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}").as_bytes());
            }
        });
        Self { url, text }
    }

    /// A client whose replies are made from `text`.
    pub(super) fn client(&self, text: &str) -> Prometheus {
        text.clone_into(&mut self.text.lock().unwrap());
        Prometheus::new(Access::new(&self.url).unwrap(), Span::from_seconds(120))
    }
}

fn parameters(stream: &TcpStream) -> Parameters {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let length =
        head.iter().find_map(|it| it.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    let form = head[0].split([' ', '?']).find(|part| part.contains('=')).unwrap_or(&body);
    let pair = |(key, value): (&str, &str)| {
        (key.to_owned(), percent_decode_str(value).decode_utf8().unwrap().into_owned())
    };
    form.split('&').filter_map(|it| it.split_once('=')).map(pair).collect()
}
