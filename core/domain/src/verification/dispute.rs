//! Disputing a provisional verdict, and voting on its jury.

use serde::{Deserialize, Serialize};

use super::review::{Dispute, Round};
use super::transition::CommandResult;
use super::{EventType, Qualification, Status, Transition};
use crate::answer::quote;
use crate::limits::VOTERS;
use crate::names::SubjectId;
use crate::refusal::Refusal;

/// A juror's vote. Each is its own record, written with the count that it adds to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JuryBallot {
    pub juror: SubjectId,
    pub supports_worker: bool,
}

impl Transition {
    /// `is_verifier` is whether its record has that role, and `objection` why it fails the dispute's filter.
    pub(super) fn dispute(
        &mut self,
        by: SubjectId,
        reason: &str,
        is_verifier: bool,
        objection: Option<Refusal>,
    ) -> CommandResult {
        let state = &mut self.state;
        if !is_verifier && by != state.author && !state.seats.iter().any(|seat| seat.subject == by)
        {
            return Err(Refusal::forbidden(
                "not_a_party",
                "only the author or a verifier can dispute a verdict",
            ));
        }
        // A verdict can be disputed only once, so an author who disputed its own pass would
        // block a real challenger.
        let has_passed = state.open_round().is_some_and(|round| round.pass);
        if by == state.author && has_passed && state.policy().is_some() {
            let detail = "under a policy, an author cannot dispute a pass; if the work is wrong, do not act on it";
            return Err(Refusal::forbidden("own_work", detail));
        }
        let reason = quote(reason);
        let (terms, round) = match (&state.dispute_terms, state.rounds.last_mut()) {
            (
                _,
                Some(Round {
                    dispute: Some(earlier),
                    ..
                }),
            ) if earlier.by == by && earlier.reason == reason => {
                return Ok(None);
            }
            (Some(terms), Some(round)) if state.status == Status::Provisional => (terms, round),
            _ => {
                let detail = "only a provisional verdict can be disputed, and only once; ask the operator for a ruling";
                return Err(Refusal::conflict("not_provisional", detail));
            }
        };
        if let Some(objection) = objection {
            return Err(objection);
        }
        let closes_at = self
            .now
            .after(terms.voting_seconds.unwrap_or(terms.window_seconds));
        let bond = terms.bond.unwrap_or(0);
        self.data.subject_id = Some(by.clone());
        round.dispute = Some(Dispute {
            by,
            reason,
            bond,
            closes_at,
            for_worker: 0,
            against_worker: 0,
            counted: false,
        });
        state.status = Status::Disputed;
        Ok(Some(EventType::Disputed))
    }

    /// `earlier` is how this juror has voted in the last dispute.
    pub(super) fn vote_as_juror(
        &mut self,
        supports_worker: bool,
        earlier: Option<bool>,
        qualification: Option<Qualification>,
    ) -> CommandResult {
        let dispute = self
            .state
            .rounds
            .last_mut()
            .filter(|round| round.resolution.is_none());
        let dispute = dispute
            .and_then(|round| round.dispute.as_mut())
            .filter(|dispute| !dispute.counted);
        match (earlier, dispute.zip(qualification)) {
            (Some(earlier), _) if earlier == supports_worker => Ok(None),
            (Some(_), _) => Err(Refusal::conflict(
                "already_voted",
                "a juror votes once, and the vote stands",
            )),
            (None, None) => Err(Refusal::conflict(
                "not_disputed",
                "no jury is voting here; vote on what the inbox lists",
            )),
            (None, Some((dispute, qualification))) => {
                qualification?;
                if dispute.for_worker + dispute.against_worker >= VOTERS {
                    return Err(Refusal::conflict(
                        "jury_full",
                        format!("a jury has at most {VOTERS} votes, and all are cast"),
                    ));
                }
                if supports_worker {
                    dispute.for_worker += 1;
                } else {
                    dispute.against_worker += 1;
                }
                Ok(Some(EventType::JurorVoted))
            }
        }
    }
}
