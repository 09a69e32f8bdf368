//! Inventing a scenario around bare manifests. One tree is both run and written, so that what runs
//! is exactly what can be saved.

mod dial;
mod fleet;
mod formula;
mod metrics;
mod nodes;
mod tasks;
mod usage;
mod window;
mod workload;

use std::collections::BTreeSet;

use jiff::Timestamp;

pub(crate) use dial::Dial;
pub(crate) use metrics::{HEADROOM, METRICS_SERVER, backends, fed_metrics, formula_ceiling};
pub(crate) use usage::assumed_request;
pub(crate) use workload::TIMEOUT;

use super::Given;
use super::survey::{Kind, Scalable};
use crate::base::{Named, Span, Time};
use crate::control::keda::Version;
use crate::control::kubernetes::Kubernetes;
use crate::diagnostic::spoken;
use crate::document::yaml::{Node, Style, Value, map};

pub(super) const MINUTE: Span = Span::from_seconds(60);
/// The time that a pod takes to get ready, if nothing says.
pub(crate) const STARTUP: Span = Span::from_seconds(30);
/// The time for which the load is low at first, and the time that it takes to rise and to fall.
const RAMP: Span = Span::from_seconds(600);
/// The top-level keys that follow a blank line.
const SET_APART: [&str; 7] =
    ["signals", "sources", "workloads", "nodeGroups", "clusters", "advisors", "changes"];

/// The point in the load's course at which a fault begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Moment {
    Peak,
    Rise,
    /// The last minute before the load comes, when no pod runs.
    Zero,
    /// The start of the run, before a rule's first decision.
    Start,
}

/// What a scenario is to be invented for, besides its scalables.
#[derive(Clone, Copy)]
pub(crate) struct Brief<'a> {
    pub(crate) given: &'a Given,
    /// Another version of the only scalable, whose load and faults this one is to meet.
    pub(crate) like: Option<&'a Scalable>,
    /// The backend whose metrics decide the count, while the others ask for half.
    pub(crate) dominant: Option<&'a str>,
    /// Whether the run goes on until the load has fallen, and the count has followed it.
    pub(crate) includes_fall: bool,
}

impl<'a> Brief<'a> {
    pub(crate) fn new(given: &'a Given) -> Self {
        Self { given, like: None, dominant: None, includes_fall: false }
    }

    fn startup(self) -> Span {
        self.given.startup.unwrap_or(STARTUP)
    }
}

/// The assumptions that hold for every scalable, so that they are said once.
pub(crate) fn common_assumptions(
    scalables: &[&Scalable],
    given: &Given,
    version_setting: &str,
) -> Vec<String> {
    let mut scaled = scalables.iter().filter_map(|scalable| scalable.workload());
    let versions: BTreeSet<Version> = scalables.iter().filter_map(|each| each.keda()).collect();
    let keda =
        versions.last().map(|keda| format!("KEDA is {keda}; `{version_setting}` sets another."));
    let mut sentences = Vec::from_iter(keda);
    if scaled.clone().next().is_some() {
        let (version, setting) =
            (given.kubernetes.version(), version_setting.replace("keda", "kubernetes"));
        sentences.push(format!("Kubernetes is {version}; `{setting}` sets another."));
    }
    let startup = spoken(Brief::new(given).startup().seconds());
    let source = match given.startup {
        Some(_) => "as `--startup` says",
        None => "unless its probes wait longer",
    };
    sentences.push(format!("A pod is ready {startup} after it starts, {source}."));
    if scaled.any(|scaled| !backends(scaled).is_empty()) {
        sentences.extend(workload::assumptions_of_any_load());
    }
    sentences
}

/// A scenario's `controllers.kubernetes`.
pub(crate) fn kubernetes_block(kubernetes: Kubernetes) -> Node {
    let gates = kubernetes.gates.settings().map(|(gate, is_on)| (gate.name(), Node::plain(is_on)));
    map! {version: kubernetes.version().to_string(), featureGates: Node::map(gates).non_empty()}
}

pub(crate) fn minute(number: i64) -> Time {
    Time::after(MINUTE.times(number))
}

/// The entries under each of the scenario's top-level keys.
#[derive(Default)]
struct Sections {
    signals: Vec<(String, Node)>,
    sources: Vec<(String, Node)>,
    workloads: Vec<(String, Node)>,
    node_groups: Vec<(String, Node)>,
    clusters: Vec<(String, Node)>,
    advisors: Vec<(String, Node)>,
    changes: Vec<Node>,
}

/// A scenario invented for some scalables, without its manifests and faults.
pub(crate) struct InventedScenario {
    /// The title of a scalable, and a sentence on what was assumed about it.
    pub(crate) assumptions: Vec<(String, String)>,
    /// The name of each source, and the type of metric that it answers.
    pub(crate) sources: Vec<(String, String)>,
    /// The moments for faults. Where two share a time, the first that the healthy run allows wins.
    pub(super) moments: Vec<(Moment, Time)>,
    pub(crate) fault_length: Span,
    /// The last scalable's load, unless it has none that could be made higher or lower.
    pub(crate) dial: Option<Dial>,
    pub(crate) end: Time,
    start: Option<Timestamp>,
    keda: Option<Version>,
    kubernetes: Option<Kubernetes>,
    has_cluster_autoscaler: bool,
    has_karpenter: bool,
    sections: Sections,
    /// The names of the autoscaled workloads, whose entries are too long for one line.
    autoscaled: BTreeSet<String>,
    fleet: fleet::Fleet,
    /// The names that are taken.
    names: BTreeSet<String>,
}

impl InventedScenario {
    pub(crate) fn of(scalables: &[&Scalable], brief: Brief) -> Self {
        let sizing = scalables.iter().map(|own| brief.like.unwrap_or(own));
        let lengths = sizing.filter_map(|each| each.workload().map(workload::fault_length));
        let mut scenario = Self {
            assumptions: Vec::new(),
            sources: Vec::new(),
            moments: vec![
                (Moment::Peak, minute(30)),
                (Moment::Rise, minute(12)),
                (Moment::Zero, minute(9)),
            ],
            fault_length: brief.given.fault_length.unwrap_or(lengths.fold(RAMP, Span::max)),
            dial: None,
            end: Time::START,
            start: None,
            keda: scalables.iter().find_map(|scalable| scalable.keda()),
            kubernetes: scalables
                .iter()
                .find_map(|it| it.workload())
                .map(|_| brief.given.kubernetes),
            has_cluster_autoscaler: false,
            has_karpenter: false,
            sections: Sections::default(),
            autoscaled: BTreeSet::new(),
            fleet: fleet::Fleet::default(),
            names: scalables.iter().map(|scalable| scalable.name.clone()).collect(),
        };
        // A fault outlasts the scale-down window, so its length is time enough for the count to fall.
        let fall = RAMP.times(2) + scenario.fault_length;
        scenario.end = scenario.peak_ends() + if brief.includes_fall { fall } else { Span::ZERO };
        for scalable in scalables {
            match &scalable.kind {
                Kind::Workload(scaled) => scenario.add_workload(scalable, scaled, brief),
                Kind::Nodes(scaler) => scenario.add_nodes(scalable, scaler, scalables, brief),
                Kind::Rule { needs, deployers, has_assumed_deployer } => {
                    scenario.add_rule(scalable, needs, deployers, *has_assumed_deployer, brief)
                }
            }
        }
        scenario.add_fleet();
        scenario
    }

    /// The end of the peak, which lasts through a fault and leaves longer again for recovery.
    fn peak_ends(&self) -> Time {
        minute(40) + self.fault_length.times(2)
    }

    /// The scenario's tree, with these `manifests` and `faults`.
    pub(crate) fn tree(&self, manifests: Option<Node>, faults: Option<Node>) -> Node {
        let section = |entries: &[(String, Node)]| Node::map(entries.to_vec()).non_empty();
        map! {
            duration: self.end,
            start: self.start.map(|start| start.to_string()),
            controllers: self.controllers(),
            manifests: manifests,
            signals: section(&self.sections.signals),
            sources: section(&self.sections.sources),
            workloads: section(&self.sections.workloads),
            nodeGroups: section(&self.sections.node_groups),
            clusters: section(&self.sections.clusters),
            advisors: section(&self.sections.advisors),
            changes: Node::list(self.sections.changes.clone()).non_empty(),
            faults: faults,
        }
    }

    fn controllers(&self) -> Option<Node> {
        let kubernetes = self.kubernetes.map(kubernetes_block);
        let keda = self.keda.map(|keda| map! {version: keda.to_string()});
        let [cluster_autoscaler, karpenter] = [self.has_cluster_autoscaler, self.has_karpenter]
            .map(|is_on| is_on.then(|| Node::map(Vec::<(String, Node)>::new())));
        map! {keda: keda, kubernetes: kubernetes, clusterAutoscaler: cluster_autoscaler, karpenter: karpenter}.non_empty()
    }

    /// The tree to run. An error in it cites the line as it would be written.
    pub(crate) fn runnable(&self) -> Node {
        self.located(self.tree(None, None))
    }

    fn located(&self, mut tree: Node) -> Node {
        tree.locate_in("scenario", self.yaml(&tree, |_| String::new()));
        tree
    }

    /// Writes `tree` in this scenario's layout. `above` gives the lines above a top-level key.
    pub(crate) fn yaml(&self, tree: &Node, above: impl Fn(&str) -> String) -> String {
        let style = |path: &[&str]| match path {
            ["manifests", ..] => Style::Auto,
            [key] if *key != "controllers" => Style::Block,
            ["workloads", name] if self.autoscaled.contains(*name) => Style::Block,
            _ => Style::Flow,
        };
        let Value::Map(entries) = &tree.value else { return tree.to_yaml() };
        let entry = |(key, node): &(String, Node)| {
            let gap = if SET_APART.contains(&key.as_str()) { "\n" } else { "" };
            let yaml = Node::map([(key, node.clone())]).to_styled_yaml(&style);
            format!("{gap}{}{yaml}", above(key))
        };
        entries.iter().map(entry).collect()
    }

    fn assume(&mut self, scalable: &Scalable, sentence: String) {
        self.assumptions.push((scalable.title.clone(), sentence));
    }

    /// A name that nothing else has, and that needs no quotes.
    fn fresh_name(&mut self, scalable: &Scalable, role: &str) -> String {
        let words = format!("{}-{role}", scalable.name).to_lowercase();
        let words = words.split(|c: char| !c.is_ascii_alphanumeric());
        let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert_str(0, "the-");
        }
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        candidates.find(|candidate| self.names.insert(candidate.clone())).unwrap_or_default()
    }
}
