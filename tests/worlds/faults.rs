//! Faults of every mode, on every kind of schedule.

use serde_json::{Value, json};

use super::choices::Choices;
use super::platform::GROUP;
use super::{World, merge};

#[derive(Clone)]
pub(crate) struct Fault {
    /// The key that names the target, such as `source`.
    pub(crate) key: &'static str,
    pub(crate) target: String,
    pub(crate) mode: &'static str,
    pub(crate) at: u32,
    /// The length of one spell. Without one, the fault never ends.
    pub(crate) length: Option<u32>,
    pub(crate) every: Option<u32>,
    /// The mean time between spells that come at random, with `length` as their mean.
    pub(crate) mtbf: Option<u32>,
    /// The percentage of a source's queries that it hits.
    pub(crate) share: Option<u32>,
    /// Its other keys, such as `factor`.
    pub(crate) more: Value,
}

/// A fault's key, target and mode.
type Kind<'a> = (&'static str, &'a str, &'static str);

impl Fault {
    pub(crate) fn once((key, target, mode): Kind, at: u32, length: Option<u32>) -> Self {
        let (every, mtbf, share, more) = Default::default();
        Self { key, target: target.into(), mode, at, length, every, mtbf, share, more }
    }

    pub(crate) fn draw(kind: Kind, duration: u32, choices: &Choices) -> Self {
        let at = if choices.one_in(8) { 0 } else { choices.seconds(0..=duration - 1) };
        let length = choices.seconds(1..=choices.pick(&[120, 400]));
        let mut fault = Self::once(kind, at, Some(length));
        match choices.within(0..=6) {
            0..=2 => {}
            3 => fault.length = None,
            4 | 5 => fault.every = Some((length + choices.seconds(0..=120)).max(15)),
            _ => fault.mtbf = Some(choices.seconds(30..=300)),
        }
        fault.share = (fault.key == "source" && choices.one_in(4)).then(|| choices.within(10..=90));
        fault
    }

    /// Gives it, by chance, the keys of its mode, and an end to its repeating.
    pub(super) fn vary(&mut self, choices: &Choices) {
        if !choices.one_in(2) {
            return;
        }
        let own = match self.mode {
            "partial" | "spike" => json!({"factor": choices.pick(&[0.0, 0.2, 3.0])}),
            "timeout" => json!({"after": choices.pick(&[1, 15, 40])}),
            "node-loss" => json!({"nodes": choices.pick(&[2, 20])}),
            "spot-interruption" => {
                json!({"nodes": choices.pick(&[1, 3]), "notice": choices.seconds(0..=60)})
            }
            _ => Value::Null,
        };
        merge(&mut self.more, &own);
        if self.every.or(self.mtbf).is_some() && choices.one_in(2) {
            self.more["until"] = (self.at + choices.seconds(1..=300)).into();
        }
    }

    pub(super) fn entry(&self) -> Value {
        let mut entry = json!({
            self.key: self.target, "mode": self.mode, "at": self.at,
            if self.mtbf.is_some() { "mttr" } else { "for" }: self.length,
            "every": self.every, "mtbf": self.mtbf,
            "share": self.share.map(|percent| format!("{percent}%")),
        });
        merge(&mut entry, &self.more);
        entry
    }
}

pub(super) fn draw_for_source(
    name: &str,
    source: &Value,
    duration: u32,
    choices: &Choices,
) -> Vec<Fault> {
    let mut modes =
        vec!["error", "error", "empty", "malformed", "timeout", "stale", "partial", "spike"];
    modes.extend(["down"; 2]);
    if source["kind"] == "gnocchi" {
        modes.extend(["auth"; 3]);
    }
    if source.get("scrapeEvery").or(source.get("window")).is_some() {
        modes.extend(["unscraped"; 2]);
    }
    choices
        .several(0..=3, || Fault::draw(("source", name, choices.pick(&modes)), duration, choices))
}

/// Faults of the controllers, nodes, clusters and advisors that `world` has.
pub(crate) fn draw_for_platform(world: &World, choices: &Choices) -> Vec<Fault> {
    let mut kinds = Vec::new();
    if world.apps.iter().any(|app| app.autoscaler.is_some()) {
        kinds
            .extend(["keda", "metrics-api", "metrics-server"].map(|it| ("controller", it, "down")));
    }
    if world.group.is_some() {
        let in_one_cluster = world.apps.iter().any(|app| app.is_placed && app.is_on_nodes);
        for target in [GROUP, if in_one_cluster { "general@eu" } else { GROUP }] {
            let modes = ["api-error", "no-capacity", "node-loss"];
            kinds.extend(modes.map(|mode| ("nodeGroup", target, mode)));
        }
    }
    if let Some(rule) = &world.rule {
        kinds.extend(rule.clusters.iter().map(|cluster| ("cluster", *cluster, "lost")));
        kinds.extend(rule.advisors.iter().map(|advisor| ("advisor", advisor.name, "silent")));
    }
    let most = kinds.len().min(7) as u32;
    choices.several(0..=most, || Fault::draw(choices.pick(&kinds), world.duration, choices))
}
