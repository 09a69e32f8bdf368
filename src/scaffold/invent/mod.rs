//! Inventing a scenario around bare manifests. It is written as text, so that what runs is exactly
//! what can be saved.

mod fleet;
mod formula;
mod metrics;
mod workload;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

pub(crate) use workload::{METRICS_SERVER, backends};

use super::survey::{Kind, Scalable};
use crate::base::units::{Span, Time};
use crate::control::keda::Version;
use crate::document::yaml::quoted_if_need_be as quoted;

pub(super) const MINUTE: Span = Span::from_seconds(60);
const STARTUP: Span = Span::from_seconds(30);
/// How long the load is low at first, and how long it takes to rise and to fall.
const STAGE: Span = Span::from_seconds(600);

/// When a fault begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Moment {
    Peak,
    Rise,
    /// With no pod, just before the load comes.
    Zero,
    /// Before a rule's first decision.
    Start,
}

impl Moment {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Peak => "peak",
            Self::Rise => "rise",
            Self::Zero => "zero",
            Self::Start => "start",
        }
    }
}

/// What holds for every subject, so that it is said once.
pub(crate) fn common_assumptions(subjects: &[&Scalable], version_setting: &str) -> Vec<String> {
    let scaled = || {
        subjects.iter().filter_map(|subject| match &subject.kind {
            Kind::Workload(scaled) => Some(scaled),
            _ => None,
        })
    };
    let versions: BTreeSet<Version> = subjects.iter().filter_map(|each| each.keda()).collect();
    let mut sentences: Vec<String> = versions
        .last()
        .map(|keda| format!("KEDA is {keda}; `{version_setting}` sets another."))
        .into_iter()
        .collect();
    sentences.push(format!("A pod is ready {STARTUP} after it starts."));
    if scaled().any(|scaled| !backends(scaled).is_empty()) {
        sentences.extend(workload::assumptions_of_any_load());
    }
    sentences
}

pub(crate) fn minute(number: i64) -> Time {
    Time::after(MINUTE.times(number))
}

/// The keys of a scenario that hold a list or a map, in the order in which they are written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    Signals,
    Sources,
    Workloads,
    NodeGroups,
    Clusters,
    Advisors,
    Changes,
}

impl Section {
    fn key(self) -> &'static str {
        match self {
            Self::Signals => "signals",
            Self::Sources => "sources",
            Self::Workloads => "workloads",
            Self::NodeGroups => "nodeGroups",
            Self::Clusters => "clusters",
            Self::Advisors => "advisors",
            Self::Changes => "changes",
        }
    }
}

/// A scenario without its manifests and faults.
pub(crate) struct Draft {
    /// Each with the title of its subject.
    pub(crate) assumptions: Vec<(String, String)>,
    /// The name of each source, and the type of metric that it answers.
    pub(crate) sources: Vec<(String, String)>,
    /// The first that the healthy run allows wins, where two have one time.
    pub(super) moments: Vec<(Moment, Time)>,
    pub(super) fault_length: Span,
    end: Time,
    start: Option<Timestamp>,
    keda: Option<Version>,
    lines: BTreeMap<Section, Vec<String>>,
    fleet: fleet::Fleet,
    names: BTreeSet<String>,
}

impl Draft {
    /// The metrics of the backend `lead` decide the count, and the others ask for half. Without
    /// one, all ask for the same. The run goes on for `after_peak` once the load begins to fall.
    pub(crate) fn of(subjects: &[&Scalable], lead: Option<&str>, after_peak: Span) -> Self {
        let lengths = subjects.iter().filter_map(|subject| match &subject.kind {
            Kind::Workload(scaled) => Some(workload::telling_fault(scaled)),
            _ => None,
        });
        let mut draft = Self {
            assumptions: Vec::new(),
            sources: Vec::new(),
            moments: vec![
                (Moment::Peak, minute(30)),
                (Moment::Rise, minute(12)),
                (Moment::Zero, minute(9)),
            ],
            fault_length: lengths.fold(STAGE, Span::max),
            end: Time::START,
            start: None,
            keda: subjects.iter().find_map(|subject| subject.keda()),
            lines: BTreeMap::new(),
            fleet: fleet::Fleet::default(),
            names: subjects.iter().map(|subject| subject.name.clone()).collect(),
        };
        draft.end = draft.peak_ends() + after_peak;
        for subject in subjects {
            match &subject.kind {
                Kind::Workload(scaled) => draft.add_workload(subject, scaled, lead),
                Kind::Nodes(config) => draft.add_nodes(subject, config),
                Kind::Rule { needs, deployers, has_assumed_deployer } => {
                    draft.add_rule(subject, needs, deployers, *has_assumed_deployer)
                }
            }
        }
        draft.add_fleet();
        draft
    }

    /// The peak lasts through a fault, and for longer again to recover in.
    fn peak_ends(&self) -> Time {
        minute(40) + self.fault_length.times(2)
    }

    /// `manifests` is that key with its list, and `note` gives the comment above a section.
    pub(crate) fn yaml(&self, manifests: &str, note: impl Fn(Section) -> String) -> String {
        let mut yaml = format!("duration: {}\n", self.end);
        yaml.extend(self.start.map(|start| format!("start: \"{start}\"\n")));
        yaml.extend(
            self.keda.map(|keda| format!("controllers: {{keda: {{version: \"{keda}\"}}}}\n")),
        );
        yaml += manifests;
        for (section, lines) in &self.lines {
            yaml += &format!("\n{}{}:\n", note(*section), section.key());
            yaml.extend(lines.iter().map(|line| format!("  {line}\n")));
        }
        yaml
    }

    fn write(&mut self, section: Section, line: String) {
        self.lines.entry(section).or_default().push(line);
    }

    fn define(&mut self, section: Section, name: &str, value: &str) {
        self.write(section, format!("{}: {value}", quoted(name)).trim_end().to_owned());
    }

    fn assume(&mut self, subject: &Scalable, sentence: String) {
        self.assumptions.push((subject.title.clone(), sentence));
    }

    /// A name that nothing else has, and that needs no quotes.
    fn fresh_name(&mut self, subject: &Scalable, role: &str) -> String {
        let words = format!("{}-{role}", subject.name).to_lowercase();
        let words: Vec<&str> = words
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let mut name = words.join("-");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert_str(0, "the-");
        }
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        candidates.find(|candidate| self.names.insert(candidate.clone())).unwrap_or_default()
    }
}
