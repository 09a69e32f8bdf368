//! The advisors' answers (`pkg/advisor`).

use super::spec::{Advisor, AdvisorKind, Candidate};

const FULL_SCORE: i64 = 100;

#[derive(Clone, Debug)]
pub(super) struct Answer {
    pub(super) scores: Vec<(Candidate, i64)>,
    /// Whether the list has the nameless entry that `veto` writes when it allows nothing.
    has_placeholder: bool,
}

impl Answer {
    pub(super) fn score(&self, candidate: Candidate) -> Option<i64> {
        self.scores.iter().find(|(other, _)| *other == candidate).map(|(_, score)| *score)
    }

    /// The candidate's weighted score. Integer division makes any score below 100 earn nothing.
    pub(super) fn points(&self, candidate: Candidate, weight: i64) -> i64 {
        self.score(candidate).map_or(0, |score| score / FULL_SCORE * weight)
    }

    pub(super) fn is_empty_list(&self) -> bool {
        self.scores.is_empty() && !self.has_placeholder
    }
}

impl Advisor {
    /// Whether the advisor answers a round with no candidates, so that the controller resets again.
    pub(crate) fn answers_empty_rounds(&self) -> bool {
        self.answer(&[], None).is_some()
    }

    /// The advisor's answer, or `None` if it writes nothing, so that the round never completes.
    pub(super) fn answer(
        &self,
        candidates: &[Candidate],
        replicas: Option<usize>,
    ) -> Option<Answer> {
        let mut scored: Vec<(Candidate, i64)> =
            candidates.iter().map(|candidate| (*candidate, FULL_SCORE)).collect();
        let scores = match &self.kind {
            AdvisorKind::Absent => return None,
            AdvisorKind::Veto(Some(vetoed)) => {
                scored.retain(|(candidate, _)| !vetoed.contains(&candidate.site));
                return Some(Answer { scores: scored, has_placeholder: true });
            }
            AdvisorKind::Scripted(recommended) => {
                let score = |candidate: &Candidate| {
                    Some((
                        *candidate,
                        recommended.iter().find(|(site, _)| *site == candidate.site)?.1,
                    ))
                };
                return Some(Answer {
                    scores: candidates.iter().filter_map(score).collect(),
                    has_placeholder: false,
                });
            }
            AdvisorKind::Veto(None) => scored,
            AdvisorKind::Alphabet => {
                // Sites are numbered in name order.
                scored.sort();
                scored.truncate(replicas.unwrap_or(usize::MAX));
                scored
            }
        };
        (!scores.is_empty()).then_some(Answer { scores, has_placeholder: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{AdvisorId, Id, Span};
    use crate::control::placement::spec::Role;

    #[test]
    fn only_a_veto_with_rules_and_a_script_answer_when_there_are_no_candidates() {
        for (kind, answers) in [
            (AdvisorKind::Alphabet, false),
            (AdvisorKind::Veto(None), false),
            (AdvisorKind::Veto(Some(Vec::new())), true),
            (AdvisorKind::Scripted(Vec::new()), true),
        ] {
            let id = AdvisorId::from_index(0);
            let advisor =
                Advisor { id, role: Role::Priority, weight: 100, latency: Span::ZERO, kind };
            assert_eq!(advisor.answers_empty_rounds(), answers, "{:?}", advisor.kind);
        }
    }
}
