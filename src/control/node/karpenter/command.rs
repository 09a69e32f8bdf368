//! A command: nodes that are tainted, and deleted once their replacement is up (`queue.go`).

use super::agenda::Task;
use super::candidates::Candidate;
use super::packing::Plan;
use super::{Karpenter, Reason};
use crate::base::{Span, Time};
use crate::control::node::{Action, ClaimId, Turn};

const CHECK_PERIOD: Span = Span::from_seconds(1);
const TIMEOUT: Span = Span::from_seconds(600);

#[derive(Debug)]
pub(super) struct Command {
    nodes: Vec<ClaimId>,
    replacement: Option<ClaimId>,
    began: Time,
}

impl Karpenter<'_> {
    pub(super) fn start_command(
        &mut self,
        now: Time,
        nodes: &[Candidate],
        mut plan: Plan,
        turn: &mut Turn,
    ) {
        for candidate in nodes {
            self.claim_mut(candidate.claim).is_marked = true;
            self.note_leaving(now, candidate.claim);
            turn.actions.push(Action::Taint(candidate.node.id));
        }
        let replacement =
            plan.claims.pop().map(|it| self.create_claim(now, it.pool, it.offerings, turn));
        self.nominate(now, &plan.nominated);
        let (first, nodes) = (nodes[0].claim, nodes.iter().map(|it| it.claim).collect());
        self.commands.insert(first, Command { nodes, replacement, began: now });
        self.agenda.add(now, Task::CheckCommand(first));
    }

    pub(super) fn check_command(&mut self, now: Time, first: ClaimId, turn: &mut Turn) {
        let mut command = self.commands.remove(&first).expect("each command has one check");
        command.nodes.retain(|id| self.claims.contains_key(id));
        let Some(pool) = command.nodes.first().map(|id| self.claims[id].pool) else { return };
        let nodes = command.nodes.len() as u32;
        // Upstream finds a command by its first node, and so loses it with that node.
        if command.nodes[0] != first {
            return turn.decide(pool, Reason::CommandForgotten { nodes });
        }
        let replacement = command.replacement.map(|id| self.claims.get(&id));
        if replacement.is_none_or(|claim| claim.is_some_and(|claim| claim.node().is_some())) {
            command.nodes.iter().for_each(|id| self.delete(now, *id, turn));
        } else if replacement.flatten().is_none() || now - command.began > TIMEOUT {
            for id in command.nodes {
                let claim = self.claim_mut(id);
                claim.is_marked = false;
                turn.actions
                    .extend(claim.node().filter(|_| !claim.is_leaving()).map(Action::Untaint));
            }
            turn.decide(pool, Reason::ReplacementFailed { nodes });
        } else {
            self.commands.insert(first, command);
            self.agenda.add(now + CHECK_PERIOD, Task::CheckCommand(first));
        }
    }
}
