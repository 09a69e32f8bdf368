//! `dryscale import`, against a real Prometheus and against a mock that misbehaves.

mod cluster;
mod real_runs;
mod server;
