//! The checks of a PlacementRule, whose clusters and Deployers are not known.

use super::Notes;
use crate::base::{SiteId, Span, Table};
use crate::control::placement::{Advisor, AdvisorKind, Role, Spec};
use crate::diagnostic::{NewValue, Result, WarningKind, abridged, fixes};
use crate::document::{Field, is_typo};
use crate::manifest::Object;
use crate::manifest::placement_rule::{self, BUILT_IN, DEFAULT_WEIGHT, Site, read_references};
use crate::manifest::selector::Labels;

pub(super) fn check(object: &Object, notes: &mut Notes) -> Result<()> {
    let field = object.root().get("spec")?;
    let (items, deployer_type) = (field.get("advisors")?.items()?, field.get("deployerType")?);
    let among_clusters = !deployer_type.is_present();
    let sites = if among_clusters { vetoed_clusters(&items) } else { Table::default() };
    let mut names = Table::default();
    let serving = |name: &str| {
        let built_in = BUILT_IN.into_iter().find(|(known, _)| *known == name);
        let kind = built_in.map_or(AdvisorKind::Absent, |(_, kind)| kind);
        Advisor { id: names.push(()), role: Role::Priority, weight: 0, latency: Span::ZERO, kind }
    };
    let spec = placement_rule::read(object, &sites, serving, &mut notes.0)?;
    // The Deployer is usually installed apart from the rules that use it.
    notes.0.retain(|warning| among_clusters || warning.location != *deployer_type.location());
    if among_clusters {
        check_targets(&field.get("targets")?, notes)?;
    }
    check_advisors(&field, &items, &spec, notes)
}

/// The clusters that vetoes name, taken to exist. Other advisors' `rules` may have any shape.
fn vetoed_clusters(advisors: &[Field]) -> Table<SiteId, Site> {
    let lists = advisors.iter().filter_map(|item| item.dig(&["rules", "resources"]).ok());
    let references = lists.flat_map(|list| read_references(&list).unwrap_or_default());
    let cluster = |(name, _): (&str, &str)| Site::cluster(name, Labels::new());
    references.filter(|(name, _)| !name.is_empty()).map(cluster).collect()
}

fn check_targets(targets: &Field, notes: &mut Notes) -> Result<()> {
    for target in targets.items()? {
        let namespace = target.get("namespace")?;
        if namespace.has_text() {
            let setting = namespace.described();
            let message = format!("{setting}. A cluster has none, so this entry matches nothing.");
            let fix = namespace.edit("remove it", NewValue::Removed);
            notes.warn(WarningKind::NoCandidates, namespace.location(), message, fix);
        }
    }
    Ok(())
}

fn check_advisors(field: &Field, items: &[Field], spec: &Spec, notes: &mut Notes) -> Result<()> {
    let priorities = spec.advisors.iter().filter(|advisor| advisor.role == Role::Priority).count();
    for (index, (item, advisor)) in items.iter().zip(&spec.advisors).enumerate() {
        let name = item.get("name")?;
        let written = name.text()?;
        let meant = BUILT_IN.into_iter().find(|(known, _)| is_typo(written, known));
        match (&advisor.kind, meant, spec.replicas) {
            (AdvisorKind::Absent, Some((meant, _)), _) => {
                let message = format!(
                    "No built-in advisor is named `{}`. Unless one of your own is, the rule waits for its answer for ever.",
                    abridged(written)
                );
                let fix = name.edit(format!("did you mean `{meant}`?"), meant);
                notes.warn(WarningKind::PlacementStalled, name.location(), message, fix);
            }
            (AdvisorKind::Alphabet, _, Some(0)) => {
                let message =
                    "With `replicas: 0`, `alphabet` never answers, so no decision is removed."
                        .to_owned();
                let fix = fixes::remove_alphabet(index, "");
                notes.warn(WarningKind::PlacementStalled, name.location(), message, fix);
            }
            (AdvisorKind::Alphabet, _, Some(_))
                if advisor.role == Role::Priority && priorities == 1 =>
            {
                let mut weights = [field.get("decisionWeight")?, item.get("weight")?].into_iter();
                if let Some(weight) = weights.find(Field::is_present) {
                    let message = format!(
                        "{}, but with `alphabet` as the only priority advisor nothing is weighed. A workload moves back as soon as an earlier name returns.",
                        weight.described()
                    );
                    let fix = fixes::let_weights_count(index, Some(weight.path()));
                    let is_default = [spec.decision_weight, advisor.weight] == [DEFAULT_WEIGHT; 2];
                    notes.0.push(
                        weight
                            .warning(WarningKind::WeightsSkipped, message, fix)
                            .note_if(is_default),
                    );
                }
            }
            _ => {}
        }
    }
    Ok(())
}
