//! The reason why a reconcile left a PlacementRule as it did.

use crate::analysis::Placement;
use crate::base::ClusterId;
use crate::control::placement::State;
use crate::diagnostic::counted;
use crate::plan::Plan;

pub(super) fn reason(plan: &Plan, reconcile: &Placement) -> (&'static str, String) {
    let (advisors, candidates) =
        (&plan.fleet.advisors, counted(reconcile.candidates as u64, "candidate"));
    let (code, state) = match reconcile.outcome.state {
        State::NoCandidates => {
            ("no-candidates", "There are no candidates, and the old decisions stand.".to_owned())
        }
        State::Waiting(advisor) => {
            ("waiting", format!("With {candidates}, it waits for `{}`.", advisors[advisor]))
        }
        State::NothingAllowed => (
            "nothing-allowed",
            format!("The predicates allow none of {candidates}, which clears the decisions."),
        ),
        State::AllAllowed => (
            "all-allowed",
            format!("With {candidates} left, it takes all that the predicates allow."),
        ),
        State::Agreed => (
            "agreed",
            format!(
                "Of {candidates}, the advisors agree on as many as are needed, so weights play no part."
            ),
        ),
        State::Stuck(advisor) => (
            "stuck",
            format!(
                "`{}` recommends none of {candidates}, which blocks the rule.",
                advisors[advisor]
            ),
        ),
    };
    let start = "The rule starts over from the clusters that are present.";
    (code, if reconcile.outcome.reset { format!("{start} {state}") } else { state })
}

pub(crate) fn cluster_names<'p>(plan: &'p Plan, clusters: &[ClusterId]) -> Vec<&'p str> {
    clusters.iter().map(|cluster| plan.fleet.clusters[*cluster].as_str()).collect()
}
