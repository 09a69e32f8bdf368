//! The search for the changes that end an incident.
//!
//! Each round takes the best move. Moves against the cause come first, and spare capacity only if
//! none of those helps, since it costs while all is well.

use std::rc::Rc;

use super::effect;
use super::incident::{Harm, Incident};
use super::moves::{self, Move};
use super::outcome::Outcome;
use super::reruns::{NO_RERUNS, Reruns, ways};
use crate::diagnostic::{Measures, Severity, Tried, percent};
use crate::scenario::Assignment;

const ROUNDS: usize = 4;
/// The share of the harm that may be left of an incident that counts as ended.
const CURED: f64 = 0.02;
/// The share of the harm so far that a move may leave, and still be worth naming.
const HELPED: f64 = 0.8;
/// The share of the harm that must be left for spare capacity to be tried.
const WORTH_HEADROOM: f64 = 0.1;
const SMALL_SAVING: f64 = 0.1;
/// The endings of the settings that only put off the loss of pods.
const DELAYS: [&str; 2] = ["scaleDown.stabilizationWindowSeconds", "spec.cooldownPeriod"];

/// Some values set, and how the incident fares with them.
#[derive(Clone)]
struct Attempt {
    assignments: Vec<Assignment>,
    outcome: Rc<Outcome>,
    /// The share of the incident's harm that is left.
    left: f64,
}

impl Attempt {
    /// Whether this leaves less harm than an earlier attempt, or as little for clearly less. Moves
    /// come soundest first, so a small saving is no reason to take a later one.
    fn beats(&self, earlier: &Self) -> bool {
        let rank = |attempt: &Self, markup: f64| {
            let Measures { cost, pod_hours, node_hours, .. } = attempt.outcome.total;
            [attempt.left.max(CURED), cost * markup, (pod_hours + node_hours) * markup]
        };
        rank(self, 1.0 + SMALL_SAVING) < rank(earlier, 1.0)
    }
}

/// The advice for an incident, with its trial if any change helps. Changes that have been `proved`
/// against more than this run are kept whole, if they help.
pub(super) fn find(
    reruns: &mut Reruns,
    incident: &Incident,
    proved: &[Assignment],
) -> (String, Option<Tried>) {
    let (today, denied) = (reruns.today.clone(), reruns.denied);
    let mut search = Search { reruns, incident, has_tried: false };
    let known = (!proved.is_empty()).then(|| search.attempt(proved.to_vec())).flatten();
    let best = known.filter(|known| known.left <= HELPED).or_else(|| search.best());
    let Some(Attempt { assignments, outcome, left }) = best else {
        let words = match search.has_tried {
            _ if search.reruns.denied > denied => format!("none was found, since {NO_RERUNS}"),
            true => "none of the settings that were tried helps much".to_owned(),
            false => "none, since no setting that dryscale would change bears on it".to_owned(),
        };
        return (words, None);
    };
    let mut result = match outcome.incidents.iter().find(|other| incident.coincides_with(other)) {
        None => "The incident does not happen.".to_owned(),
        Some(rest) if left == 0.0 => {
            let gone = match incident.harm {
                Harm::Killed { .. } => "Nothing is killed in that stretch",
                Harm::Retried { .. } => "There is no storm then",
                _ => "Nothing is dropped then",
            };
            let stays = match rest.harm {
                Harm::Killed { .. } => "work is still killed",
                Harm::Retried { .. } => "clients still retry",
                _ => "work still waits",
            };
            format!("{gone}, though {stays}.")
        }
        Some(_) => format!("The incident shrinks to {} of its size.", percent(left)),
    };
    let is_a_delay = |it: &Assignment| DELAYS.iter().any(|ending| it.path.ends_with(ending));
    if reruns.healthy.is_some() && assignments != proved && assignments.iter().any(is_a_delay) {
        result += " A longer fault can outlast that delay, and `dryscale search` tries those.";
    }
    (effect::advice(&assignments), Some(effect::tried(&assignments, &result, &today, &outcome)))
}

struct Search<'s, 'a> {
    reruns: &'s mut Reruns<'a>,
    incident: &'s Incident,
    has_tried: bool,
}

impl Search<'_, '_> {
    fn best(&mut self) -> Option<Attempt> {
        let outcome = self.reruns.today.clone();
        let mut best = Attempt { assignments: Vec::new(), outcome, left: 1.0 };
        for _ in 0..ROUNDS {
            match self.next_move(&best) {
                Some(better) => best = better,
                None => break,
            }
        }
        (!best.assignments.is_empty()).then(|| self.without_needless(best))
    }

    fn next_move(&mut self, so_far: &Attempt) -> Option<Attempt> {
        if so_far.left <= CURED {
            return None;
        }
        let (plan, id) = (&self.reruns.record.plan, self.incident.workload);
        let limit = so_far.outcome.limit_in(self.incident)?;
        let mut causal = moves::of_warnings(&so_far.outcome.warnings, plan, id);
        // A warning's own fix comes first, so that a report does not give two for one trouble.
        if let Some(cure) = self.best_of(&causal, so_far).filter(|best| best.left <= CURED) {
            return Some(cure);
        }
        causal.extend(moves::against(limit, plan, id));
        if self.incident.retried.is_some() {
            causal.extend(moves::against_retries(plan, id));
        }
        self.best_of(&causal, so_far).or_else(|| {
            let headroom =
                (so_far.left > WORTH_HEADROOM).then(|| moves::for_headroom(limit, plan, id));
            self.best_of(&headroom?, so_far)
        })
    }

    /// The cheapest move that ends the incident, or else the one that shrinks it most.
    fn best_of(&mut self, moves: &[Move], so_far: &Attempt) -> Option<Attempt> {
        let documents = self.reruns.documents.with(&so_far.assignments).ok()?;
        let peaks = self.reruns.peaks(Some(self.incident.workload));
        let mut attempts = Vec::new();
        for Move { object, edits } in moves {
            for way in ways(&documents, edits, object.as_deref(), &peaks) {
                let mut assignments = so_far.assignments.clone();
                assignments.retain(|old| way.iter().all(|new| new.path != old.path));
                let attempt = self.attempt([assignments, way].concat());
                let is_cure = attempt.as_ref().is_some_and(|attempt| attempt.left <= CURED);
                attempts.extend(attempt);
                if is_cure {
                    break;
                }
            }
        }
        let helpful = attempts.into_iter().filter(|attempt| attempt.left <= so_far.left * HELPED);
        helpful.reduce(|best, other| if other.beats(&best) { other } else { best })
    }

    /// Leaves out each value that a later move has made needless.
    fn without_needless(&mut self, mut best: Attempt) -> Attempt {
        for index in (0..best.assignments.len()).rev() {
            let mut fewer = best.assignments.clone();
            fewer.remove(index);
            let attempt = (!fewer.is_empty()).then(|| self.attempt(fewer)).flatten();
            best = attempt.filter(|attempt| attempt.left <= best.left).unwrap_or(best);
        }
        best
    }

    /// Tries the values. They are turned down if they only move the harm elsewhere.
    fn attempt(&mut self, assignments: Vec<Assignment>) -> Option<Attempt> {
        self.has_tried = true;
        let (outcome, today) = (self.reruns.with(&assignments)?, &self.reruns.today);
        let breaks = outcome.stalls_more_than(today)
            || outcome.warnings_beyond(today).any(|it| it.severity == Severity::Error);
        let left = self.incident.share_left_in(&outcome.incidents);
        (!breaks && !outcome.drops_more_than(today)).then_some(Attempt {
            assignments,
            outcome,
            left,
        })
    }
}
