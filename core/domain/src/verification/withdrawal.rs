//! Cancelling and deleting.

use super::review::Resolution;
use super::transition::Outcome;
use super::{EventType, PlanSource, Status, Transition, Verification};
use crate::agent::Caller;
use crate::names::TaskId;
use crate::refusal::Refusal;
use crate::seat::{Seat, SeatState};

impl Verification {
    /// For one that was deleted. Digests take the place of its task's ids.
    pub fn forget_task(&mut self) {
        self.task_id = self.task_id.digest();
        self.sub_task_id = self.sub_task_id.as_ref().map(TaskId::digest);
    }

    /// Whether `held`, an id of its task or sub-task, is `wanted`.
    pub fn is_task(&self, held: &TaskId, wanted: &TaskId) -> bool {
        held == wanted || (self.deleted && *held == wanted.digest())
    }
}

impl Transition {
    pub(super) fn cancel(&mut self, caller: &Caller, has_ballots: bool) -> Outcome {
        match self.state.status {
            Status::Cancelled => Ok(None),
            status if status.is_final() => Err(Refusal::conflict(
                "already_final",
                format!("it is {status}, and a final status never changes"),
            )),
            _ => self
                .withdraw(caller, has_ballots)
                .map(|()| Some(EventType::Cancelled)),
        }
    }

    pub(super) fn delete(&mut self, caller: &Caller, has_ballots: bool) -> Outcome {
        if matches!(self.state.source, PlanSource::Policy { .. }) && !caller.is_operator() {
            let detail = "it is the record of a policy's check, so only the operator deletes it";
            return Err(Refusal::forbidden("operator_only", detail));
        }
        self.withdraw(caller, has_ballots)?;
        let state = &mut self.state;
        state.deleted = true;
        (
            state.workflow_level,
            state.verification_type,
            state.task_type,
        ) = (None, None, None);
        (state.input, state.work, state.criteria, state.plan) = (None, None, None, None);
        (
            state.metadata,
            state.first_metadata,
            state.sub_task_data_ptr,
        ) = (None, None, None);
        for finding in [&mut state.audit, &mut state.ruling].into_iter().flatten() {
            finding.reason = None;
        }
        for round in &mut state.rounds {
            round
                .dispute
                .iter_mut()
                .for_each(|dispute| dispute.reason.clear());
            if let Some(Resolution::Ruling { reason, .. }) = &mut round.resolution {
                *reason = None;
            }
        }
        for stage in &mut state.stages {
            stage.erase();
        }
        for seat in &mut state.seats {
            seat.data = None;
            if let SeatState::Answered { reason, .. } = &mut seat.state {
                *reason = None;
            }
        }
        Ok(Some(EventType::Deleted))
    }

    /// Ends whatever is still open. An author cannot take its work back from a verdict under way.
    fn withdraw(&mut self, caller: &Caller, has_ballots: bool) -> Result<(), Refusal> {
        if !self.state.status.is_final() {
            // The author can read a verifier's progress, and tell from it how the answer will go.
            let has_spoken = |seat: &Seat| seat.has_answered() || seat.data.is_some();
            let under_way = self.state.status != Status::Pending
                || has_ballots
                || self.state.seats.iter().any(has_spoken);
            if under_way && !caller.is_operator() {
                let detail = "a verifier has answered, so only the operator can withdraw this; wait for the verdict";
                return Err(Refusal::forbidden("already_answered", detail));
            }
            if let Some(round) = self.state.rounds.last_mut() {
                round.resolution.get_or_insert(Resolution::Nobody);
            }
            self.conclude(Status::Cancelled);
        }
        for seat in self.state.seats.iter_mut().filter(|seat| seat.is_open()) {
            seat.state = SeatState::Cancelled;
        }
        Ok(())
    }
}
