//! A module for each command, with its input, logic and report. No command imports another.

pub(crate) mod compare;
pub(crate) mod drill;
pub(crate) mod explain;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod lint;
pub(crate) mod search;
pub(crate) mod test;
pub(crate) mod timing;
pub(crate) mod tune;
