//! One request: its retries, its redirects, and what its failure means.

use std::cell::Cell;
use std::io::{self, Read};
use std::thread;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::header::{CONTENT_TYPE, LOCATION, RETRY_AFTER};
use ureq::http::{Method, Request, Response, StatusCode};
use ureq::tls::TlsConfig;
use ureq::{Agent, Body};

use super::Failure;
use super::access::{Access, origin_of};
use super::reply::{Data, Reply, Status, size_once_parsed};
use crate::base::{Span, limits, memory};
use crate::diagnostic::{Error, abridged, printable};

/// The wait before each retry.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// The number of queries that may time out on the server, each costing only its own result.
const SLOW_QUERIES: usize = 3;
const REDIRECTS: usize = 3;
/// The most bytes of parameters that go in a GET, which is all that a read-only proxy allows.
/// Longer ones go in a POST.
const LONGEST_GET: usize = 4_000;
/// The characters of a server's own words that a message repeats.
const QUOTED: usize = 300;

const GIVE_THE_ROOT: &str =
    "give the URL under which `/api/v1/query` lies; for Mimir it ends in `/prometheus`";
const MORE_TIME: &str = "raise `--timeout`, or import a shorter time";
const FEWER_SERIES: &str = "select fewer series, or import a shorter time";

pub(super) struct Transport {
    access: Access,
    agent: Agent,
    timeout: Span,
    /// The number of queries that the server has timed out on.
    given_up: Cell<usize>,
}

/// Why one try has no result.
enum TryError {
    /// Another try may do better, after the pause that the server asked for if it did.
    Transient(Error, Option<Duration>),
    /// The server gave this query up, and still answers.
    Slow(Error),
    Permanent(Failure),
}

/// A result, and the server's warnings about it.
type Answer = (Data, Vec<String>);

impl Transport {
    pub(super) fn new(access: Access, timeout: Span) -> Self {
        let tls = TlsConfig::builder().root_certs(access.roots.clone());
        // A proxy from the environment, like a redirect, would be a host that the user did not name.
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_millis(timeout.millis().unsigned_abs())))
            .user_agent(concat!("dryscale/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build());
        Self { access, agent: config.build().new_agent(), timeout, given_up: Cell::new(0) }
    }

    pub(super) fn request(
        &self,
        endpoint: &str,
        parameters: &[(&str, String)],
    ) -> Result<Answer, Failure> {
        // The server is told the time-out too, so that it stops a query that nobody waits for.
        let timeout = ("timeout", self.timeout.seconds().to_string());
        let pair = |(key, value): &(&str, String)| {
            format!("{key}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
        };
        let form = parameters.iter().chain([&timeout]).map(pair).collect::<Vec<_>>().join("&");
        let mut pauses = PAUSES.into_iter();
        loop {
            match (self.follow(endpoint, &form).and_then(|it| self.read(it)), pauses.next()) {
                (Ok(answer), _) => return Ok(answer),
                (Err(TryError::Permanent(failure)), _) => return Err(failure),
                (Err(TryError::Transient(_, asked)), Some(pause)) => {
                    thread::sleep(asked.unwrap_or(pause).min(LONGEST_PAUSE));
                }
                (Err(TryError::Slow(_)), Some(pause)) => thread::sleep(pause),
                (Err(TryError::Slow(error)), None) if self.given_up.get() < SLOW_QUERIES => {
                    self.given_up.update(|count| count + 1);
                    return Err(Failure::Refused(error));
                }
                (Err(TryError::Transient(error, _) | TryError::Slow(error)), None) => {
                    return Err(Failure::Fatal(
                        error.within(format_args!("after {} tries", PAUSES.len() + 1)),
                    ));
                }
            }
        }
    }

    /// Sends the request, and follows the redirects that stay on the server.
    fn follow(&self, endpoint: &str, form: &str) -> Result<Response<Body>, TryError> {
        let Access { origin, prefix, .. } = &self.access;
        let mut path = format!("{prefix}/api/v1/{endpoint}");
        for _ in 0..=REDIRECTS {
            let response = self.send(&path, form).map_err(|error| self.broken(error))?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            let location = response.headers().get(LOCATION).and_then(|it| it.to_str().ok());
            let location = location.unwrap_or_default();
            let is_path = location.starts_with('/') && !location.starts_with("//");
            let target = if is_path { format!("{origin}{location}") } else { location.to_owned() };
            match target.parse().ok().and_then(|uri| Some((origin_of(&uri)?, uri))) {
                Some((own, uri)) if own == *origin => path = uri.path().to_owned(),
                other => {
                    let place =
                        other.map_or("another address".to_owned(), |(own, _)| self.quoted(&own));
                    let fix =
                        "if that is Prometheus, give its URL; if it is a login page, give a token";
                    return Err(
                        self.fatal(&format!("redirects to {place}, which is not followed"), fix)
                    );
                }
            }
        }
        Err(self.fatal(&format!("redirects more than {REDIRECTS} times"), "check the URL"))
    }

    fn send(&self, path: &str, form: &str) -> Result<Response<Body>, ureq::Error> {
        let url = format!("{}{path}", self.access.origin);
        let headers = self.access.headers.iter();
        let request =
            headers.fold(Request::builder(), |request, (name, value)| request.header(name, value));
        if form.len() <= LONGEST_GET {
            return self.agent.run(request.uri(format!("{url}?{form}")).body(())?);
        }
        let request =
            request.method(Method::POST).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        self.agent.run(request.uri(url).body(form)?)
    }

    fn read(&self, mut response: Response<Body>) -> Result<Answer, TryError> {
        // The limit is on the bytes after decompression, which are what takes the memory.
        let mut body = Vec::new();
        let mut reader = response.body_mut().as_reader().take(limits::REPLY_BYTES + 1);
        reader.read_to_end(&mut body).map_err(|error| self.broken(error.into()))?;
        if body.len() as u64 > limits::REPLY_BYTES {
            let problem =
                format!("sent a reply of more than the limit of {} MiB", limits::REPLY_BYTES >> 20);
            return Err(TryError::Permanent(Failure::TooLarge(self.error(&problem, FEWER_SERIES))));
        }
        if !memory::has_room(size_once_parsed(&body)) {
            let limit = limits::REPLY_BYTES >> 20;
            let problem =
                format!("sent a reply on which memory runs out, before the limit of {limit} MiB");
            return Err(TryError::Permanent(Failure::TooLarge(self.error(&problem, FEWER_SERIES))));
        }
        match serde_json::from_slice(&body) {
            Ok(Reply { status: Status::Success, data: Some(data), warnings, .. })
                if response.status().is_success() =>
            {
                Ok((data, warnings.iter().flatten().map(|it| self.quoted(it)).collect()))
            }
            Ok(reply @ Reply { status: Status::Error, .. }) => {
                Err(self.refusal(&response, &reply.error, &reply.error_type))
            }
            reply if response.status().is_success() => {
                let flaw = reply
                    .err()
                    .map_or("it has no data".to_owned(), |error| self.quoted(&error.to_string()));
                Err(self.fatal(
                    &format!("sent a reply that is not Prometheus' JSON: {flaw}"),
                    GIVE_THE_ROOT,
                ))
            }
            // A page of HTML says no more than its status does.
            _ if body.trim_ascii_start().starts_with(b"<") => Err(self.refusal(&response, "", "")),
            _ => Err(self.refusal(&response, &String::from_utf8_lossy(&body), "")),
        }
    }

    /// What an error of the server means. `kind` is the API's `errorType`, if the reply has one.
    fn refusal(&self, response: &Response<Body>, words: &str, kind: &str) -> TryError {
        let (status, words) = (response.status(), self.quoted(words));
        let colon = if words.is_empty() { "" } else { ": " };
        let problem = format!("answered {status}{colon}{words}");
        let is_too_large = [
            "too many samples",
            "exceeded maximum resolution",
            "exceeds the limit",
            "exceeded the max",
        ]
        .iter()
        .any(|sign| words.contains(sign));
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                let fix = "check `--token-file`, `--basic-auth-file` or their variables, and a tenant's `--header`";
                self.fatal(&problem, fix)
            }
            _ if is_too_large => {
                TryError::Permanent(Failure::TooLarge(self.error(&problem, FEWER_SERIES)))
            }
            _ if kind == "timeout" => TryError::Slow(self.error(&problem, MORE_TIME)),
            _ if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                let asked = response
                    .headers()
                    .get(RETRY_AFTER)
                    .and_then(|it| it.to_str().ok()?.parse().ok());
                TryError::Transient(
                    self.error(&problem, "try again later"),
                    asked.map(Duration::from_secs),
                )
            }
            _ if kind == "bad_data" || status == StatusCode::UNPROCESSABLE_ENTITY => {
                TryError::Permanent(Failure::Refused(
                    self.error(&problem, "check the query in Prometheus"),
                ))
            }
            _ => self.fatal(&problem, GIVE_THE_ROOT),
        }
    }

    /// What a failure of the connection means.
    fn broken(&self, error: ureq::Error) -> TryError {
        // A failure of TLS comes as data that can't be read.
        let is_tls = |io: &io::Error| io.kind() == io::ErrorKind::InvalidData;
        let words = self.quoted(&error.to_string());
        match error {
            ureq::Error::Timeout(_) => TryError::Transient(
                self.error(&format!("did not answer within {}", self.timeout), MORE_TIME),
                None,
            ),
            ureq::Error::Io(io) if !is_tls(&io) => {
                let fix =
                    "check the URL, and that the server or its `kubectl port-forward` is running";
                TryError::Transient(
                    self.error(
                        &format!(
                            "can't be reached, or broke off: {}",
                            self.quoted(&io.to_string())
                        ),
                        fix,
                    ),
                    None,
                )
            }
            ureq::Error::Io(_) | ureq::Error::Rustls(_) | ureq::Error::Tls(_) => {
                let fix = "name its certificate authority with `--ca-file`, or check that it speaks HTTPS";
                self.fatal(&format!("has no connection that can be trusted: {words}"), fix)
            }
            _ => self.fatal(&format!("can't be read: {words}"), "check the URL"),
        }
    }

    fn fatal(&self, problem: &str, fix: &str) -> TryError {
        TryError::Permanent(Failure::Fatal(self.error(problem, fix)))
    }

    fn error(&self, problem: &str, fix: &str) -> Error {
        Error::new(format!("Prometheus at {} {problem}", abridged(&self.access.origin)), fix)
    }

    /// A server's words, fit for a message. They are cut last, so that no part of a secret stays.
    fn quoted(&self, words: &str) -> String {
        printable(&self.access.redacted(words).trim().chars().take(QUOTED).collect::<String>())
    }
}
