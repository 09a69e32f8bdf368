//! The protocol over which a RabbitMQ trigger asks its broker.

use crate::control::keda::Connects;
use crate::document::Field;
use crate::manifest::parse_boolean;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Amqp,
    Http,
}

/// The protocol that `metadata` names, or that the scheme of its host gives.
pub(super) fn written_protocol(metadata: &Field) -> Option<Protocol> {
    let named = metadata.text_at("protocol").filter(|protocol| *protocol != "auto");
    let scheme = || Some(metadata.text_at("host")?.split_once("://")?.0);
    match named.or_else(scheme)?.to_ascii_lowercase().as_str() {
        "amqp" | "amqps" => Some(Protocol::Amqp),
        "http" | "https" => Some(Protocol::Http),
        _ => None,
    }
}

/// The moment at which the scaler connects. It dials an AMQP broker while it is built
/// (`NewRabbitMQScaler`).
pub(super) fn connects(metadata: &Field) -> Connects {
    let is_on = |key| metadata.text_at(key).and_then(parse_boolean) == Some(true);
    let needs_http = is_on("useRegex")
        || is_on("excludeUnacknowledged")
        || metadata.text_at("timeout").is_some_and(|timeout| timeout != "0");
    match written_protocol(metadata) {
        Some(Protocol::Amqp) => Connects::WhenBuilt,
        None if !needs_http => Connects::WhenBuiltIfAmqp,
        _ => Connects::AtEachQuery,
    }
}
