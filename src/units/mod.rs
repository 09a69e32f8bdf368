//! Time, quantities and typed indices.

mod decimal;
mod id;
mod quantity;
mod time;

pub(crate) use id::{
    AutoscalerId, ChangeId, FaultId, GaugeId, SignalId, SourceId, Table, WorkloadId,
};
pub(crate) use quantity::Milli;
pub(crate) use time::{Span, Time};
