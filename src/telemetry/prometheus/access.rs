//! Where a Prometheus is, and what gets a request in. No message here repeats what the user gave,
//! since any of it may be a secret.

use std::cmp::Reverse;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, parse_pem};

use crate::diagnostic::{Error, Result};
use crate::document::files;

/// The length below which a value, such as the tenant `1`, is not hidden. That would garble messages.
const SHORTEST_SECRET: usize = 4;

pub(crate) enum Credentials {
    Bearer(String),
    /// A user and a password, as `USER:PASSWORD`.
    Basic(String),
}

pub(crate) struct Access {
    /// The scheme, the host and the port.
    pub(super) origin: String,
    /// The path between the origin and `/api/v1`.
    pub(super) prefix: String,
    pub(super) headers: HeaderMap,
    pub(super) roots: RootCerts,
    secrets: Vec<String>,
}

impl Access {
    pub(crate) fn new(url: &str) -> Result<Self> {
        let refuse =
            |problem, fix| Err(Error::new(format!("the URL of Prometheus {problem}"), fix));
        let Some((uri, origin)) = url.trim().parse().ok().and_then(|uri: Uri| {
            let origin = origin_of(&uri)?;
            Some((uri, origin))
        }) else {
            return refuse("is no HTTP address", "write it like `http://localhost:9090`");
        };
        if uri.authority().is_some_and(|authority| authority.as_str().contains('@')) {
            let fix = "put `USER:PASSWORD` in a file, and name that with `--basic-auth-file`";
            return refuse("holds credentials, which others could see", fix);
        }
        if uri.query().is_some() {
            return refuse("has a `?`", "give only what comes before `/api/v1` or `/graph`");
        }
        let path = uri.path();
        let prefix = path.split_once("/api/v1").map_or(path, |(prefix, _)| prefix);
        Ok(Self {
            origin,
            prefix: prefix.trim_end_matches('/').to_owned(),
            headers: HeaderMap::new(),
            roots: RootCerts::WebPki,
            secrets: Vec::new(),
        })
    }

    pub(crate) fn authorize(&mut self, credentials: Credentials) -> Result<()> {
        let value = match credentials {
            Credentials::Bearer(token) => format!("Bearer {}", token.trim()),
            Credentials::Basic(pair) => {
                let pair = pair.trim_end_matches(['\r', '\n']);
                let (_, password) = pair.split_once(':').ok_or_else(|| {
                    Error::new(
                        "the basic credentials have no colon",
                        "write them as `USER:PASSWORD`",
                    )
                })?;
                self.secrets.push(password.to_owned());
                format!("Basic {}", STANDARD.encode(pair))
            }
        };
        self.set_header(AUTHORIZATION, &value).ok_or_else(|| {
            Error::new(
                "the token has a character that no header may hold",
                "give only the token, on one line",
            )
        })
    }

    /// Adds a header that is written as `NAME: VALUE`.
    pub(crate) fn add_header(&mut self, line: &str) -> Result<()> {
        let added = line
            .split_once(':')
            .and_then(|(name, value)| self.set_header(name.trim().parse().ok()?, value.trim()));
        added.ok_or_else(|| {
            Error::new(
                "a `--header` is no HTTP header",
                "write it like `--header 'X-Scope-OrgID: shop'`",
            )
        })
    }

    /// Trusts only the certificate authorities in a PEM file.
    pub(crate) fn trust(&mut self, file: &Path) -> Result<()> {
        let text = files::read_text(file)?;
        let certificate =
            |item| if let Ok(PemItem::Certificate(it)) = item { Some(it) } else { None };
        let certificates: Vec<_> = parse_pem(text.as_bytes()).filter_map(certificate).collect();
        if certificates.is_empty() {
            let problem = format!("{} holds no certificate", file.display());
            return Err(Error::new(problem, "give a PEM file, with `-----BEGIN CERTIFICATE-----`"));
        }
        self.roots = RootCerts::new_with_certs(&certificates);
        Ok(())
    }

    /// A server's words without the secrets, which it may have echoed.
    pub(super) fn redacted(&self, text: &str) -> String {
        let mut secrets =
            Vec::from_iter(self.secrets.iter().filter(|it| it.len() >= SHORTEST_SECRET));
        // A secret that holds another has to go first, or the rest of it would stay.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
    }

    fn set_header(&mut self, name: HeaderName, value: &str) -> Option<()> {
        // A server may echo only a part, such as one cookie, or what follows `Bearer`.
        self.secrets.extend(value.split([' ', ';', ',', '=']).chain([value]).map(str::to_owned));
        self.headers.insert(name, HeaderValue::from_str(value).ok()?);
        Some(())
    }
}

/// The scheme, host and port of an HTTP address, spelt so that two can be compared.
pub(super) fn origin_of(uri: &Uri) -> Option<String> {
    let (scheme, host) = (uri.scheme_str()?, uri.host().filter(|host| !host.is_empty())?);
    let usual_port = [("http", 80), ("https", 443)].into_iter().find(|(own, _)| *own == scheme)?.1;
    // A port that is no number must not be taken for the usual one.
    let has_port = uri.authority()?.as_str().rsplit('@').next()? != host;
    let port = if has_port { uri.port_u16()? } else { usual_port };
    let port = if port == usual_port { String::new() } else { format!(":{port}") };
    Some(format!("{scheme}://{}{port}", host.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_keeps_any_port_but_the_usual_one() {
        for (address, origin) in [
            ("http://0:9090/prometheus", Some("http://0:9090")),
            ("https://me:word@Prom:443", Some("https://prom")),
            ("http://[::1]", Some("http://[::1]")),
            ("http://prom:prom", None),
        ] {
            assert_eq!(origin_of(&address.parse().unwrap()).as_deref(), origin);
        }
    }
}
