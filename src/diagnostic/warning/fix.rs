//! A warning's fix: the ways to follow it, each in words and as the edits that carry it out.

use super::fixes::{IDLE, MIN};

/// What to change.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fix {
    /// The words of all the alternatives, as one sentence.
    pub(super) words: String,
    /// The ways to follow the advice, best first.
    pub(crate) alternatives: Vec<Alternative>,
}

/// One way to follow a fix.
#[derive(Clone, Debug)]
pub(crate) struct Alternative {
    /// A clause that can stand alone, such as "set `dry_mode: false`".
    pub(crate) words: String,
    /// The edits, which go together. Advice that is no change of a setting has none.
    pub(crate) edits: Vec<Edit>,
    /// Whether it only limits the harm, so that the warning may stay.
    pub(crate) is_relief: bool,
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
    /// The scenario, or another object whose `KIND/NAME/` starts the path.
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
    pub(crate) fn words(&self) -> &str {
        &self.words
    }

    /// A fix whose best alternative is to edit `path`, as [`Self::or`] adds it.
    pub(crate) fn edit<'a>(
        words: impl Into<String>,
        path: impl Into<Option<&'a str>>,
        value: impl Into<NewValue>,
    ) -> Self {
        Self::default().or(words, path, value)
    }

    /// A fix whose best alternative is to edit the scenario.
    pub(crate) fn in_scenario(
        words: impl Into<String>,
        path: &str,
        value: impl Into<NewValue>,
    ) -> Self {
        Self::from(words).and_in_scenario(path, value)
    }

    /// A fix whose best alternative is to run this version of KEDA.
    pub(crate) fn upgrade(version: &str) -> Self {
        Self::in_scenario(format!("use KEDA {version} or later"), KEDA_VERSION, version)
    }

    /// Adds an alternative. A `path` of `None` stands for a key that this object can't have, and
    /// leaves the words out too.
    pub(crate) fn or<'a>(
        self,
        words: impl Into<String>,
        path: impl Into<Option<&'a str>>,
        value: impl Into<NewValue>,
    ) -> Self {
        match path.into() {
            Some(path) => self.or_else(Self::from(words).and(path, value)),
            None => self,
        }
    }

    /// Adds the alternatives of another fix, or words that have no edit.
    pub(crate) fn or_else(self, other: impl Into<Self>) -> Self {
        self.alternatives.into_iter().chain(other.into().alternatives).collect()
    }

    /// Adds an alternative that keeps one pod running. An object with a `min` above 0 reaches zero
    /// by its idle count.
    pub(crate) fn or_one_pod(self, min: u32) -> Self {
        match min {
            0 => self.or("set `minReplicaCount: 1`", MIN, 1),
            _ => self.or("remove `idleReplicaCount`", IDLE, NewValue::Removed),
        }
    }

    /// Makes each alternative that sets the minimum also remove the `idle` count, if there is one.
    /// KEDA would otherwise go below that minimum whenever no trigger is active.
    pub(crate) fn without_idle(self, idle: Option<u32>) -> Self {
        let awake = |mut alternative: Alternative| {
            if idle.is_some() && alternative.edits.iter().any(|edit| edit.path == MIN) {
                alternative.words += ", with no `idleReplicaCount`";
                let (path, value) = (IDLE.to_owned(), NewValue::Removed);
                alternative.edits.push(Edit { scope: Scope::Object, path, value });
            }
            alternative
        };
        self.alternatives.into_iter().map(awake).collect()
    }

    /// Adds an edit to the latest alternative.
    pub(crate) fn and(self, path: &str, value: impl Into<NewValue>) -> Self {
        let edit = Edit { scope: Scope::Object, path: path.to_owned(), value: value.into() };
        self.amended(|latest| latest.edits.push(edit))
    }

    /// Joins the best alternative of another fix to the latest one, so that both are followed.
    pub(crate) fn and_also(self, other: Self) -> Self {
        let Some(other) = other.alternatives.into_iter().next() else { return self };
        self.amended(|latest| {
            latest.words = format!("{}, and {}", latest.words, other.words);
            // Half of the edits would not do what the words say.
            if !latest.edits.is_empty() {
                latest.edits.extend(other.edits);
            }
        })
    }

    /// Adds an edit of the scenario to the latest alternative.
    pub(crate) fn and_in_scenario(self, path: &str, value: impl Into<NewValue>) -> Self {
        let edit = Edit { scope: Scope::Scenario, path: path.to_owned(), value: value.into() };
        self.amended(|latest| latest.edits.push(edit))
    }

    /// Adds an upgrade to the latest alternative, if the version of KEDA in use lacks its key.
    pub(crate) fn needing_keda(self, version: &str, is_lacking: bool) -> Self {
        if !is_lacking {
            return self;
        }
        self.and_in_scenario(KEDA_VERSION, version).amended(|latest| {
            latest.words = format!("use KEDA {version} or later, and {}", latest.words);
        })
    }

    /// Marks the alternatives so far as ones that only limit the harm.
    pub(crate) fn relieving(mut self) -> Self {
        self.alternatives.iter_mut().for_each(|alternative| alternative.is_relief = true);
        self
    }

    fn amended(mut self, amend: impl FnOnce(&mut Alternative)) -> Self {
        amend(self.alternatives.last_mut().expect("an alternative has begun"));
        self.alternatives.into_iter().collect()
    }
}

pub(crate) const KEDA_VERSION: &str = "controllers.keda.version";

impl FromIterator<Alternative> for Fix {
    fn from_iter<T: IntoIterator<Item = Alternative>>(alternatives: T) -> Self {
        let alternatives: Vec<_> = alternatives.into_iter().collect();
        let has_commas = alternatives.iter().any(|each| each.words.contains(", "));
        let mut words = String::new();
        for alternative in &alternatives {
            words += match words.chars().next_back() {
                None => "",
                Some('?') => " If not, ",
                Some(_) if has_commas => "; or ",
                Some(_) => ", or ",
            };
            words += &alternative.words;
        }
        Self { words, alternatives }
    }
}

impl<T: Into<String>> From<T> for Fix {
    fn from(words: T) -> Self {
        Self::from_iter([Alternative { words: words.into(), edits: Vec::new(), is_relief: false }])
    }
}
