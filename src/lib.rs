//! A deterministic autoscaling simulator.
