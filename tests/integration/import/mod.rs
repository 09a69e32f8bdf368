//! `dryscale import`, against a real Prometheus and against a mock that misbehaves.

mod calibration;
mod causes;
mod client;
mod cluster;
mod given;
mod limits;
mod manual;
mod mock;
mod real_runs;
mod result;
mod series;
mod server;
mod steady;
