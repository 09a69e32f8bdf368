//! The settings that a cure may change, and the values that are tried for each.
//!
//! The invented load and faults depend on no free knob, so patched manifests get the same drills.

use crate::base::Span;
use crate::commands::drill::suite::Suite;
use crate::control::escalator::Config;
use crate::control::hpa::{Select, Target};
use crate::control::keda::{self, FallbackBehavior, Version};
use crate::diagnostic::{MetricPaths, Result, fixes, significant};
use crate::manifest::{Autoscaler, Class, HpaVersion, Origin};
use crate::scaffold::{KEDA_VERSION, Kind};
use crate::scenario::{Assignment, Documents};

/// The factors by which a target is lowered.
const LOWER: [f64; 4] = [0.9, 0.75, 0.6, 0.5];
/// The most counts that are tried for a minimum.
const COUNTS: u32 = 32;
const LONGEST_WINDOW: Span = Span::from_seconds(3_600);

/// One setting, or a few that go together.
pub(super) struct Knob {
    pub(super) role: Role,
    /// The values, mildest first.
    pub(super) values: Vec<Change>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It may go into the patch, if a run shows that it costs nothing while all is healthy.
    Free,
    /// It might have been free, and a run showed that it is not.
    Dear,
    /// It keeps spare pods by its nature, or is no setting of a manifest.
    Costly,
    /// It is the minimum, which is costly and would hide any defect.
    Floor,
    /// It only ever stands in for another knob.
    Spare,
}

#[derive(Clone)]
pub(crate) struct Change {
    pub(crate) assignments: Vec<Assignment>,
    /// What to do, such as "set `spec.minReplicas` from 2 to 5".
    pub(crate) words: String,
    /// What that is for, as the end of the sentence.
    pub(crate) purpose: &'static str,
}

impl Knob {
    /// Whether both can set the same field, so that one would undo a part of the other.
    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        self.paths().any(|path| other.paths().any(|theirs| path == theirs))
    }

    fn paths(&self) -> impl Iterator<Item = &String> {
        self.values.iter().flat_map(|change| &change.assignments).map(|each| &each.path)
    }
}

/// The knobs of a suite's scalable, with the most wanted first.
pub(super) fn of(suite: &Suite) -> Result<Vec<Knob>> {
    let documents = suite.documents(suite.cycle.tree(None, None), &[])?;
    let mut list = KnobList { suite, documents, knobs: Vec::new() };
    match &suite.scalable.kind {
        Kind::Workload(scaled) => list.of_autoscaler(scaled.autoscaler()),
        Kind::Nodes(config) => list.of_node_group(config),
        Kind::Rule { needs, .. } => {
            let more = needs.replicas.map(|replicas| replicas + 1);
            list.add_key(Role::Costly, "spec.replicas", more, "so that a cluster is to spare");
        }
    }
    Ok(list.knobs)
}

/// The paths inside the object, each with its new value.
type Edits = Vec<(String, String)>;

struct KnobList<'a> {
    suite: &'a Suite<'a>,
    documents: Documents,
    knobs: Vec<Knob>,
}

impl KnobList<'_> {
    fn of_autoscaler(&mut self, manifest: &Autoscaler) {
        let peak =
            self.suite.cycle.dial.as_ref().map_or(manifest.max, |dial| dial.peak.min(manifest.max));
        let object = self.documents.objects.iter().find(|object| object.is_autoscaler());
        let behavior = match object.map(|object| object.class) {
            Some(Class::ScaledObject) => Some(fixes::KEDA_BEHAVIOR),
            Some(Class::Hpa(HpaVersion::V2)) => Some("spec.behavior"),
            _ => None,
        };
        if let Some(keda) = &manifest.keda {
            match manifest.jobs {
                Some(_) => self.of_jobs(manifest),
                None if !manifest
                    .metrics
                    .iter()
                    .any(|it| matches!(it.origin, Origin::Trigger { .. })) => {}
                None => self.of_fallback(keda, peak, manifest.max),
            }
            self.of_triggers(manifest, keda);
        }
        if let Some(behavior) = behavior {
            self.of_behavior(manifest, behavior, peak);
        }
        self.of_targets(manifest);

        let (path, idle) = match &manifest.keda {
            Some(keda) => (fixes::MIN, keda.idle),
            None => ("spec.minReplicas", None),
        };
        let least = manifest.keda.as_ref().map_or(manifest.min, |keda| keda.min);
        // Standing jobs count against the maximum, and so may have to be more than the peak.
        let most = if manifest.jobs.is_some() { manifest.max } else { peak };
        let counts = counts(least + u32::from(idle.is_none()), most);
        let edits = |count: u32| {
            let awake = idle.map(|_| edit("spec.idleReplicaCount", "null"));
            awake.into_iter().chain((count > least).then(|| edit(path, count))).collect()
        };
        self.add(Role::Floor, counts.map(edits), "so that enough pods always run");
        self.of_maximum(manifest);
    }

    /// Only a peak that the user gave can lie above the maximum.
    fn of_maximum(&mut self, manifest: &Autoscaler) {
        let path = if manifest.keda.is_some() { fixes::MAX } else { fixes::HPA_MAX };
        let peak = self.suite.cycle.dial.as_ref().map(|dial| dial.peak);
        let higher = peak.filter(|peak| *peak > manifest.max);
        self.add_key(Role::Costly, path, higher, "so that there is room for the peak");
    }

    fn of_fallback(&mut self, keda: &keda::Spec, peak: u32, max: u32) {
        let counts = if peak < max { vec![peak, max] } else { vec![max] };
        let has_behaviors = keda.version.has_fallback_behaviors();
        if let Some(fallback) = keda.fallback {
            let higher = counts.into_iter().filter(|count| *count > fallback.replicas);
            self.add_key(
                Role::Free,
                fixes::FALLBACK_REPLICAS,
                higher,
                "so that the fallback covers the peak of these drills",
            );
            let cuts =
                has_behaviors && fallback.behavior != FallbackBehavior::CurrentReplicasIfHigher;
            let purpose = "so that the fallback can add pods and never removes any";
            self.add_key(
                Role::Free,
                "spec.fallback.behavior",
                cuts.then_some("currentReplicasIfHigher"),
                purpose,
            );
            let written =
                self.value(fixes::FAILURE_THRESHOLD).and_then(|it| it.parse::<u32>().ok());
            let sooner = [3, 1, 0].into_iter().filter(|it| written.is_none_or(|now| *it < now));
            self.add_key(
                Role::Free,
                fixes::FAILURE_THRESHOLD,
                sooner,
                "so that the fallback starts sooner",
            );
        } else {
            let mut pairs = Vec::from_iter([3, 1, 0].map(|threshold| (threshold, peak)));
            pairs.extend((peak < max).then_some((0, max)));
            let blocks = |rest: &'static str| {
                pairs.iter().map(move |(threshold, replicas)| {
                    format!("{{failureThreshold: {threshold}, replicas: {replicas}{rest}}}")
                })
            };
            let purpose = "so that the peak is covered while the source fails";
            let role = if has_behaviors { Role::Spare } else { Role::Free };
            self.add_key(role, "spec.fallback", blocks(""), purpose);
            if has_behaviors {
                let plain = self.knobs.last_mut().into_iter().flat_map(|knob| &mut knob.values);
                plain.for_each(|change| change.words += " with no `behavior`");
                self.add_key(
                    Role::Free,
                    "spec.fallback",
                    blocks(", behavior: currentReplicasIfHigher"),
                    purpose,
                );
            }
        }
        let whole = self.with_whole_target();
        self.add(
            Role::Free,
            whole,
            "since KEDA ignores the fallback unless that target is a whole number",
        );
    }

    /// The formula, its target and its activation, multiplied until the target is a whole number.
    fn with_whole_target(&self) -> Option<Edits> {
        let path = |key| format!("spec.advanced.scalingModifiers.{key}");
        let number = |key| self.value(&path(key))?.parse::<f64>().ok();
        let target = number("target")
            .filter(|_| self.value(&path("target")).is_some_and(|it| it.parse::<i64>().is_err()))?;
        let is_enough = |factor: &f64| (target * factor - (target * factor).round()).abs() < 1e-9;
        let factor = [1.0, 10.0, 100.0, 1_000.0].into_iter().find(is_enough)?;
        let mut edits = vec![edit(path("target"), (target * factor).round())];
        if factor > 1.0 {
            edits.push(edit(
                path("formula"),
                format!("({}) * {factor}", self.value(&path("formula"))?),
            ));
            let activation = number("activationTarget").filter(|it| *it != 0.0);
            edits.extend(
                activation.map(|it| edit(path("activationTarget"), significant(it * factor))),
            );
        }
        Some(edits)
    }

    fn of_triggers(&mut self, manifest: &Autoscaler, keda: &keda::Spec) {
        let (mut strict, mut uncached, mut eager) =
            (Vec::<(&str, Edits)>::new(), Edits::new(), Edits::new());
        for metric in &manifest.metrics {
            let Origin::Trigger { cached, strict_setting, .. } = &metric.origin else { continue };
            let MetricPaths { item, activation, .. } = &metric.settings.paths;
            if let Some((key, value)) = strict_setting.as_ref().and_then(|it| it.split_once('=')) {
                let path = format!("{item}.metadata.{key}");
                // Triggers of one type fail together here, but each may lose its data alone.
                if self.value(&path).unwrap_or("null") != value {
                    match strict.iter_mut().find(|(kind, _)| *kind == metric.kind) {
                        Some((_, edits)) => edits.push(edit(path, value)),
                        None => strict.push((&metric.kind, vec![edit(path, value)])),
                    }
                }
            }
            uncached.extend(cached.then(|| edit(format!("{item}.useCachedMetrics"), false)));
            let is_set = |path: &&String| self.value(path).is_some_and(|value| value != "0");
            eager.extend(activation.as_ref().filter(is_set).map(|path| edit(path, 0)));
        }
        for (_, edits) in strict {
            self.add(
                Role::Free,
                [edits],
                "so that a reply with no data counts as a failure, and not as no load",
            );
        }
        self.add(
            Role::Free,
            [uncached],
            "so that the HPA meets a failure without waiting for a poll",
        );
        let faster =
            [15, 5].into_iter().filter(|it| Span::from_seconds(*it) < keda.polling_interval);
        self.add_key(Role::Free, "spec.pollingInterval", faster, "so that KEDA reacts sooner");
        if keda.version < Version::LATEST {
            let assignments = vec![Assignment::new(KEDA_VERSION, Version::LATEST)];
            let words = format!("upgrade KEDA from {} to {}", keda.version, Version::LATEST);
            let purpose = "whose fallback covers more";
            self.knobs.push(Knob {
                role: Role::Costly,
                values: vec![Change { assignments, words, purpose }],
            });
        }
        self.add(Role::Costly, [eager], "so that any work wakes it");
    }

    fn of_jobs(&mut self, manifest: &Autoscaler) {
        let mut restore = |key, default: &str, purpose| {
            let path = format!("spec.scalingStrategy.{key}");
            let is_other = self.value(&path).is_some_and(|value| value != default);
            self.add_key(Role::Free, &path, is_other.then_some(default), purpose);
        };
        if manifest.metrics.len() > 1 {
            restore(
                "multipleScalersCalculation",
                "max",
                "so that a trigger that reads low holds nothing back",
            );
        }
        restore("strategy", "default", "so that each poll makes up what is missing");
    }

    fn of_behavior(&mut self, manifest: &Autoscaler, behavior: &str, peak: u32) {
        let (up, rules) = (format!("{behavior}.scaleUp"), manifest.behavior.as_ref());
        let window = rules.map_or(Span::ZERO, |rules| rules.up.window);
        let shorter = [60, 0].into_iter().filter(|it| Span::from_seconds(*it) < window);
        let purpose = "so that pods come sooner";
        self.add_key(Role::Free, &format!("{up}.stabilizationWindowSeconds"), shorter, purpose);
        let is_held_back = rules.is_some_and(|rules| rules.up.select != Select::Max);
        self.add_key(
            Role::Free,
            &format!("{up}.selectPolicy"),
            is_held_back.then_some("Max"),
            purpose,
        );
        let policies = format!("{up}.policies");
        let default = self.value(&format!("{policies}[0].type")).map(|_| "null".to_owned());
        let at_once = format!("[{{type: Pods, value: {}, periodSeconds: 15}}]", peak.max(4));
        self.add_key(Role::Free, &policies, default.into_iter().chain([at_once]), purpose);

        let hold = (self.suite.cycle.fault_length + Span::from_seconds(120)).min(LONGEST_WINDOW);
        let mut edits = Edits::new();
        if rules.is_none_or(|rules| rules.down.window < hold) {
            edits.push(edit(
                format!("{behavior}.scaleDown.stabilizationWindowSeconds"),
                hold.seconds().ceil(),
            ));
        }
        let sleeps =
            |keda: &&keda::Spec| keda.idle.unwrap_or(keda.min) == 0 && keda.cooldown < hold;
        let cooldown = manifest
            .keda
            .as_ref()
            .filter(sleeps)
            .map(|_| edit(fixes::COOLDOWN, hold.seconds().ceil()));
        let longer = cooldown.map(|cooldown| [edits.clone(), vec![cooldown]].concat());
        self.add(
            Role::Costly,
            [edits].into_iter().chain(longer),
            "so that the pods outlast a fault of this length",
        );
    }

    /// Lowers all the targets together, since each metric decides in one drill or another.
    fn of_targets(&mut self, manifest: &Autoscaler) {
        let modifiers = manifest.keda.as_ref().and_then(|keda| keda.modifiers.as_ref());
        let formula = modifiers.map(|it| (MetricPaths::of_formula(false).target, it.target));
        let own = manifest
            .metrics
            .iter()
            .filter(|it| modifiers.is_none() || matches!(it.origin, Origin::Usage { .. }));
        let own = own.map(|metric| (metric.settings.paths.target.clone(), metric.target));
        let targets: Vec<(Option<String>, Target)> = formula.into_iter().chain(own).collect();
        let lowered = |factor: f64| -> Edits {
            let edit = |(path, target): &(Option<String>, Target)| {
                let path = path.as_ref()?;
                let now = self
                    .value(path)
                    .map_or_else(|| significant(target.amount().as_f64()), str::to_owned);
                Some(edit(path, scaled_down(&now, factor)?))
            };
            targets.iter().filter_map(edit).collect()
        };
        self.add(Role::Costly, LOWER.map(lowered), "so that each pod has more to spare");
    }

    fn of_node_group(&mut self, config: &Config) {
        let shorter =
            [120, 60, 30].map(Span::from_seconds).into_iter().filter(|it| *it < config.cool_down);
        self.add_key(
            Role::Free,
            fixes::SCALE_LOCK,
            shorter,
            "so that Escalator can order again sooner",
        );
        let starve = (!config.scale_on_starve).then_some(true);
        self.add_key(
            Role::Free,
            "scale_on_starve",
            starve,
            "so that any pending pod brings a node",
        );
        let lowered = |factor: f64| {
            let keys = [fixes::SCALE_UP, fixes::UPPER, fixes::LOWER];
            let (up, upper) = (config.scale_up_threshold, config.upper_threshold);
            // The three thresholds must stay in order.
            let count = if (up * factor).floor() > upper { 1 } else { keys.len() };
            let values = [up, upper, config.lower_threshold].map(|now| (now * factor).floor());
            keys.into_iter().zip(values).take(count).map(|(key, value)| edit(key, value)).collect()
        };
        self.add(Role::Costly, LOWER.map(lowered), "so that nodes are to spare");
        let counts =
            Vec::from_iter(counts(config.min_nodes + 1, config.max_nodes.saturating_sub(1)));
        self.add_key(Role::Floor, "min_nodes", &counts, "so that enough nodes always run");
        // The group starts at its minimum.
        let start = format!("nodeGroups[\"{}\"].nodes", self.suite.scalable.name);
        for (change, count) in
            self.knobs.last_mut().into_iter().flat_map(|it| &mut it.values).zip(counts)
        {
            change.assignments.push(Assignment::new(&start, count));
        }
    }

    fn add_key(
        &mut self,
        role: Role,
        path: &str,
        values: impl IntoIterator<Item = impl ToString>,
        purpose: &'static str,
    ) {
        self.add(role, values.into_iter().map(|value| vec![edit(path, value)]), purpose);
    }

    fn add(&mut self, role: Role, values: impl IntoIterator<Item = Edits>, purpose: &'static str) {
        let change = |mut edits: Edits| {
            edits.dedup();
            let assignments = Vec::from_iter(
                edits.iter().map(|(path, value)| Assignment::new(self.full(path), value)),
            );
            let said = edits.iter().zip(&assignments).map(|((path, _), new)| self.words(path, new));
            let words = said.collect::<Vec<_>>().join(" and ");
            Change { assignments, words, purpose }
        };
        let values = values.into_iter().filter(|edits| !edits.is_empty()).map(change).collect();
        self.knobs.push(Knob { role, values });
    }

    fn words(&self, path: &str, new: &Assignment) -> String {
        let is_seconds = path.ends_with("Period") || path.ends_with("Interval");
        let to = format!("`{}`{}", new.as_written(), if is_seconds { " seconds" } else { "" });
        match self.value(path).map(|now| Assignment::new(&new.path, now).as_written()) {
            _ if new.value == "null" => format!("remove `{path}`"),
            Some(now) => format!("change `{path}` from `{now}` to {to}"),
            None => format!("set `{path}` to {to}"),
        }
    }

    fn value(&self, path: &str) -> Option<&str> {
        self.documents.value_at(&self.full(path))
    }

    fn full(&self, path: &str) -> String {
        format!("{}/{path}", self.suite.scalable.title)
    }
}

fn edit(path: impl ToString, value: impl ToString) -> (String, String) {
    (path.to_string(), value.to_string())
}

/// Evenly spaced counts that end at `most`.
fn counts(least: u32, most: u32) -> impl Iterator<Item = u32> {
    let stride = (most.saturating_sub(least) / COUNTS + 1) as usize;
    Vec::from_iter((least..=most).rev().step_by(stride)).into_iter().rev()
}

/// A written number times `factor`, with its suffix. A whole one stays whole, and above 0.
fn scaled_down(written: &str, factor: f64) -> Option<String> {
    let (digits, suffix) =
        written.split_at(written.find(char::is_alphabetic).unwrap_or(written.len()));
    let now: f64 = digits.parse().ok()?;
    let lower = if now.fract() == 0.0 { (now * factor).floor() } else { now * factor };
    (lower > 0.0).then(|| significant(lower) + suffix)
}
