//! Launching a claim's machine, much as the AWS provider does (`lifecycle/launch.go`).

use super::agenda::{Task, back_off};
use super::claim::State;
use super::{Karpenter, Reason};
use crate::base::{PoolId, Span, Time};
use crate::control::node::clock::Clock;
use crate::control::node::{Action, ClaimId, Kind, Offering, Offerings, Turn, View};

const HIDDEN_FOR: Span = Span::from_seconds(180);
pub(crate) const REGISTRATION_TIMEOUT: Span = Span::from_seconds(900);
/// The tries that follow a refused launch, which take a little over five minutes.
const RETRIES: u32 = 10;
const FIRST_RETRY: Span = Span::from_seconds(1);
const LONGEST_RETRY: Span = Span::from_seconds(60);

impl Karpenter<'_> {
    pub(super) fn launch(&mut self, view: View, id: ClaimId, tries: u32, turn: &mut Turn) {
        let Some(claim) = self.claims.get(&id) else { return };
        let (State::Unlaunched(offerings), pool, now) = (&claim.state, claim.pool, view.now) else {
            return;
        };
        if view.api.cloud(pool).refuses {
            if tries == RETRIES {
                return self.discard(now, id, Some(Reason::LaunchGivenUp), turn);
            }
            let until = now + back_off(FIRST_RETRY, LONGEST_RETRY, tries);
            self.agenda.add(until, Task::Launch(id, tries + 1));
            return turn.decide(pool, Reason::LaunchRefused { until });
        }
        let (choices, created) = (self.by_price(pool, offerings, now), claim.created);
        let sold_out = choices.iter().take_while(|kind| view.api.is_out_of_stock(**kind)).count();
        choices[..sold_out].iter().for_each(|kind| self.hide(now, *kind));
        if sold_out > 0 {
            turn.decide(
                pool,
                Reason::OutOfStock { offerings: sold_out as u32, until: now + HIDDEN_FOR },
            );
        }
        let Some(&kind @ Kind { offering: Some(offering), .. }) = choices.get(sold_out) else {
            return self.agenda.add(now + FIRST_RETRY, Task::Discard(id));
        };
        self.claim_mut(id).state = State::Booting(offering);
        self.unlaunched -= 1;
        self.memo.note_change(now);
        self.agenda.add(created + REGISTRATION_TIMEOUT, Task::RegistrationTimeout(id));
        turn.actions.push(Action::Launch(id, kind));
        turn.decide(pool, Reason::Launched { offering, choices: choices.len() as u32 });
    }

    /// Ends a claim that has not become a node.
    pub(super) fn discard(
        &mut self,
        now: Time,
        id: ClaimId,
        reason: Option<Reason>,
        turn: &mut Turn,
    ) {
        if let Some(claim) = self.claims.get(&id).filter(|claim| claim.node().is_none()) {
            reason.into_iter().for_each(|reason| turn.decide(claim.pool, reason));
            self.remove_claim(now, id, turn);
        }
    }

    pub(super) fn hide(&mut self, now: Time, kind: Kind) {
        self.hidden.insert(kind, now + HIDDEN_FOR);
    }

    /// The price of an offering, unless it is hidden or not sold.
    pub(super) fn price_now(&self, pool: PoolId, offering: Offering, clock: &Clock) -> Option<f64> {
        let until = self.hidden.get(&Kind { pool, offering: Some(offering) });
        offering.price(&self.config.types).filter(|_| until.is_none_or(|it| clock.has_reached(*it)))
    }

    /// The offerings that can be tried, cheapest first and then by name.
    pub(super) fn by_price(&self, pool: PoolId, offerings: &Offerings, now: Time) -> Vec<Kind> {
        let all = offerings.types.iter().flat_map(|each| offerings.capacities.of(*each));
        let priced = all.filter_map(|it| Some((self.price_now(pool, it, &Clock::at(now))?, it)));
        let mut priced = Vec::from_iter(priced);
        priced.sort_by(|a, b| a.0.total_cmp(&b.0));
        priced.into_iter().map(|(_, offering)| Kind { pool, offering: Some(offering) }).collect()
    }
}
