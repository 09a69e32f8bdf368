//! Keeping the queues told of their pods, and the observer of the queues.

use super::World;
use crate::base::units::{NetworkId, Span, WorkloadId};
use crate::sim::event::Event;
use crate::sim::observation::{Notice, Observer};

/// Short enough that the phases of one stretch take little memory.
const REVIEW_EVERY: Span = Span::from_seconds(600);

impl<O: Observer> World<'_, O> {
    pub(super) fn count_servers(&mut self, workload: WorkloadId) {
        if let Some((network, seat)) = self.plan.networks.seats[workload] {
            let copies = self.plan.layout.copies_of[workload]
                .iter()
                .map(|copy| self.stage.copies[*copy].pods.counts().ready);
            let ready = copies.fold(0, u32::saturating_add);
            self.stage.networks[network].get_mut().set_ready(seat, self.stage.now, ready);
        }
    }

    pub(super) fn forget_warmup(&mut self) {
        self.plan
            .networks
            .members
            .ids()
            .for_each(|id| self.stage.networks[id].get_mut().forget_warmup(self.stage.now));
    }

    pub(super) fn review(&mut self, id: NetworkId) {
        let (network, now) = (self.stage.networks[id].get_mut(), self.stage.now);
        if network.is_watched() {
            network.advance(now);
            network.log.drain(..).for_each(|(workload, phase)| {
                self.observer.notice(now, Notice::Flow { workload, phase: &phase })
            });
            self.queue.schedule(now + REVIEW_EVERY, Event::Review(id));
        }
    }

    pub(super) fn close_queues(&mut self) {
        for id in self.plan.networks.members.ids() {
            self.stage.networks[id].get_mut().cut(self.stage.now);
            self.review(id);
        }
        for network in std::mem::take(&mut self.stage.networks) {
            network.into_inner().into_tallies().for_each(|(workload, tally)| {
                self.tell(Notice::Served { workload, tally: &tally })
            });
        }
    }
}
