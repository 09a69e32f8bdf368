//! Decisions in words. Every outcome is read from the decision; none is computed again.

mod account;
mod arithmetic;
mod decision;
mod jobs;
mod nodes;
mod placement;
mod pods;
mod query;
mod readings;
mod replicas;
mod scope;
mod settings;
mod snapshot;

pub(crate) use account::Account;
pub(crate) use decision::{controller, reason};
pub(crate) use nodes::escalator::actions;
pub(crate) use nodes::words as node_words;
pub(crate) use placement::cluster_names;
pub(crate) use query::{Explanation, Row, Section};
pub(crate) use readings::Reading;
pub(crate) use scope::Scope;
pub(crate) use settings::settings;
