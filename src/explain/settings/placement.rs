//! The settings behind one reconcile of a PlacementRule.

use crate::analysis::Placement;
use crate::control::placement::{Role, State};
use crate::diagnostic::Setting;
use crate::plan::Plan;

pub(super) fn of_reconcile(plan: &Plan, reconcile: &Placement) -> Vec<Setting> {
    let rule = &plan.rules[reconcile.rule];
    let (spec, outline) = (&rule.specs[reconcile.generation], &rule.outlines[reconcile.generation]);
    let cite = |key, value: String| outline.cite(&["spec", key], key, value);
    let state = reconcile.outcome.state;
    let advisors = spec.advisors.iter().enumerate().filter(|(_, advisor)| match state {
        State::Waiting(id) | State::Stuck(id) => advisor.id == id,
        State::NothingAllowed | State::AllAllowed => advisor.role == Role::Predicate,
        State::Agreed => advisor.role != Role::Ignored,
        State::NoCandidates => false,
    });
    let advisors = advisors.map(|(index, advisor)| {
        let role = match advisor.role {
            Role::Predicate => "predicate".to_owned(),
            Role::Priority => format!("priority, weight {}", advisor.weight),
            Role::Ignored => "ignored".to_owned(),
        };
        let value = format!("{} ({role})", plan.fleet.advisors[advisor.id]);
        let name = format!("advisors[{index}]");
        outline.cite(&["spec", "advisors", &index.to_string()], &name, value)
    });
    let mut settings = Vec::new();
    if !matches!(state, State::Waiting(_) | State::Stuck(_)) {
        let selectors = ["targetLabels", "targets", "deployerType"].into_iter();
        let written = selectors.filter(|key| outline.find(&["spec", key]).is_some());
        settings.extend(written.map(|key| cite(key, format!("{} eligible", spec.eligible.len()))));
    }
    if matches!(state, State::AllAllowed | State::Agreed) {
        let replicas = spec.replicas.map_or("all".to_owned(), |count| count.to_string());
        settings.push(cite("replicas", replicas));
    }
    settings.extend(advisors);
    settings
}
