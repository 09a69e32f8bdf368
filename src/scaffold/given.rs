//! What the user knows, which takes the place of what would be assumed.

use crate::base::Span;
use crate::control::keda::Version;
use crate::control::kubernetes::Kubernetes;
use crate::diagnostic::warning::fix::KEDA_VERSION;
use crate::diagnostic::{Error, Result, abridged};
use crate::document::FieldPath;
use crate::document::yaml::Node;
use crate::scenario::Assignment;

/// The keys of an invented scenario whose entries may be set. Each entry belongs to one scalable.
const NAMED_ENTRIES: [&str; 5] = ["workloads", "sources", "nodeGroups", "clusters", "advisors"];
const COMMON_KEYS: [&str; 2] = ["controllers", "seed"];

#[derive(Clone, Default)]
pub(crate) struct Given {
    pub(crate) keda: Option<Version>,
    pub(crate) kubernetes: Kubernetes,
    pub(crate) startup: Option<Span>,
    /// What one pod can serve, as a multiple of the load that puts it on its target.
    pub(crate) capacity: Option<f64>,
    /// The load at the peak, in pods' worth.
    pub(crate) peak: Option<u32>,
    pub(crate) fault_length: Option<Span>,
    /// The length of a queue worker's longest task.
    pub(crate) task_length: Option<Span>,
    /// The `--set` flags.
    pub(crate) settings: Vec<Assignment>,
}

impl Given {
    /// A copy for the base of a comparison, which lacks the settings of manifests.
    pub(crate) fn for_base(&self) -> Self {
        Self { settings: self.scenario_settings().cloned().collect(), ..self.clone() }
    }

    /// The KEDA that was named, by its own flag or by a `--set`.
    pub(super) fn keda(&self) -> Result<Option<Version>> {
        let Some(set) = self.settings.iter().rfind(|each| each.path == KEDA_VERSION) else {
            return Ok(self.keda);
        };
        let refusal = || Error::new(format!("`{set}` names no simulated KEDA"), Version::CHOICE);
        Version::simulated(set.value.trim_matches(['"', '\''])).map(Some).ok_or_else(refusal)
    }

    pub(super) fn manifest_settings(&self) -> impl Iterator<Item = &Assignment> {
        self.settings.iter().filter(|each| each.is_in_a_manifest())
    }

    /// The settings of the scenario's own keys that bear on `tree`.
    pub(super) fn settings_for<'a>(&'a self, tree: &Node) -> impl Iterator<Item = &'a Assignment> {
        self.scenario_settings().filter(|each| bears_on(each, tree))
    }

    /// Refuses a setting that bears on no part of `tree`, which holds every scalable.
    pub(super) fn check_settings(&self, tree: &Node) -> Result<()> {
        let Some(stray) = self.scenario_settings().find(|each| !bears_on(each, tree)) else {
            return Ok(());
        };
        let problem = format!("`{}` is nothing that a drill lets you set", abridged(&stray.path));
        let fix = format!(
            "set `KIND/NAME/FIELD` in a manifest, a key under `controllers`, or one in an entry of `{}`; `dryscale init` prints the entries",
            NAMED_ENTRIES.join("`, `")
        );
        Err(Error::new(problem, fix))
    }

    fn scenario_settings(&self) -> impl Iterator<Item = &Assignment> {
        self.settings.iter().filter(|each| !each.is_in_a_manifest())
    }
}

fn bears_on(setting: &Assignment, tree: &Node) -> bool {
    FieldPath::parse(&setting.path).is_ok_and(|path| {
        COMMON_KEYS.iter().any(|key| path.starts_with(key))
            || NAMED_ENTRIES.iter().any(|key| path.starts_with(key))
                && path.truncated(2).get(tree).is_some()
    })
}
