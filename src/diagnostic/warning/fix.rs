//! A warning's fix: a sentence for the user, and the edits that would carry it out.

/// What to change. Advice that is no change of a setting has words alone.
#[derive(Clone, Debug)]
pub(crate) struct Fix {
    pub(super) words: String,
    /// The alternative ways to follow the advice, best first. The edits of one go together.
    pub(crate) alternatives: Vec<Vec<Edit>>,
}

/// A new value for one setting.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub(crate) scope: Scope,
    /// The path as `--set` spells it, without the object's `KIND/NAME/`.
    pub(crate) path: String,
    pub(crate) value: NewValue,
}

/// The document that an edit's path leads into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The object that the warning is about.
    Object,
    Scenario,
}

/// The value that an edit gives. Only `Exactly` and `Removed` can be applied as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NewValue {
    /// A value as `--set` spells it.
    Exactly(String),
    /// No value: the key, or the item of a list, goes.
    Removed,
    /// A higher or longer value than the one in force.
    Higher,
    /// A lower or shorter value than the one in force.
    Lower,
    /// A count that is enough for the peak.
    Peak,
    /// A value that only the manifest's owner can choose.
    Chosen,
}

impl<T: std::fmt::Display> From<T> for NewValue {
    fn from(value: T) -> Self {
        Self::Exactly(value.to_string())
    }
}

impl Fix {
    /// A fix whose best alternative is to edit `path`. `None` stands for a key that can't be edited.
    pub(crate) fn edit<'a>(
        words: impl Into<String>,
        path: impl Into<Option<&'a str>>,
        value: impl Into<NewValue>,
    ) -> Self {
        Self::from(words).or(path, value)
    }

    /// Adds another alternative, unless its path is `None`.
    pub(crate) fn or<'a>(
        mut self,
        path: impl Into<Option<&'a str>>,
        value: impl Into<NewValue>,
    ) -> Self {
        let Some(path) = path.into() else { return self };
        self.alternatives.push(Vec::new());
        self.and(path, value)
    }

    /// Adds an edit to the latest alternative.
    pub(crate) fn and(self, path: &str, value: impl Into<NewValue>) -> Self {
        self.with(Scope::Object, path, value.into())
    }

    /// Adds another alternative, which edits the scenario.
    pub(crate) fn or_in_scenario(mut self, path: &str, value: impl Into<NewValue>) -> Self {
        self.alternatives.push(Vec::new());
        self.and_in_scenario(path, value)
    }

    /// Adds an edit of the scenario to the latest alternative.
    pub(crate) fn and_in_scenario(self, path: &str, value: impl Into<NewValue>) -> Self {
        self.with(Scope::Scenario, path, value.into())
    }

    /// Adds another alternative, which is to run this version of KEDA.
    pub(crate) fn or_keda(self, version: &str) -> Self {
        self.or_in_scenario(KEDA_VERSION, version)
    }

    /// Adds an upgrade to the latest alternative, if the version of KEDA in use lacks its key.
    pub(crate) fn needing_keda(self, version: &str, is_lacking: bool) -> Self {
        if is_lacking { self.and_in_scenario(KEDA_VERSION, version) } else { self }
    }

    /// Adds another alternative, which keeps one pod running. An object with a `min` above 0
    /// reaches zero by its idle count.
    pub(crate) fn or_one_pod(self, min: u32) -> Self {
        match min {
            0 => self.or("spec.minReplicaCount", 1),
            _ => self.or("spec.idleReplicaCount", NewValue::Removed),
        }
    }

    fn with(mut self, scope: Scope, path: &str, value: NewValue) -> Self {
        let alternative =
            self.alternatives.last_mut().expect("an edit joins an alternative that has begun");
        alternative.push(Edit { scope, path: path.to_owned(), value });
        self
    }
}

const KEDA_VERSION: &str = "controllers.keda.version";

impl<T: Into<String>> From<T> for Fix {
    fn from(words: T) -> Self {
        Self { words: words.into(), alternatives: Vec::new() }
    }
}
