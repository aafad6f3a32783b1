//! Who may read a verification, and how much of it. Nobody sees another's answer before giving its own.

use super::stage::Gate;
use super::{Status, Verification};
use crate::agent::Caller;
use crate::ending::Ending;
use crate::method::Method;
use crate::names::SubjectId;
use crate::plan::Plan;
use crate::refusal::Refusal;
use crate::time::Time;

#[derive(Debug, Clone, PartialEq)]
pub enum Visibility {
    /// The author, the operator or an observer.
    Whole,
    /// `blind` while it may still answer. One who is there for a dispute sees that much of it even so.
    Verifier { subject: SubjectId, blind: bool, in_dispute: bool },
}

/// What the open stage offers to any qualified verifier.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Offer {
    Job {
        until: Option<Time>,
    },
    Auction {
        until: Time,
    },
    /// A place on the jury.
    Dispute {
        until: Time,
    },
}

impl Visibility {
    /// What a verifier that has no part yet may see.
    pub fn of_newcomer(subject: &SubjectId, verification: &Verification) -> Self {
        Self::Verifier {
            subject: subject.clone(),
            blind: !verification.status.is_final(),
            in_dispute: verification.status == Status::Disputed,
        }
    }

    pub fn is_blind(&self) -> bool {
        matches!(self, Self::Verifier { blind: true, .. })
    }

    pub fn sees_status(&self) -> bool {
        !matches!(self, Self::Verifier { blind: true, in_dispute: false, .. })
    }

    pub fn status_of(&self, verification: &Verification) -> Status {
        if self.sees_status() { verification.status } else { Status::Pending }
    }
}

impl Verification {
    pub fn may_manage(&self, caller: &Caller) -> Result<(), Refusal> {
        if caller.is_operator() || caller.is(&self.author) {
            return Ok(());
        }
        Err(Refusal::forbidden("not_the_author", "only its author or the operator changes a verification"))
    }

    pub fn offer(&self, now: Time) -> Option<Offer> {
        if let Some(dispute) = self.open_round().and_then(|round| round.dispute.as_ref()) {
            return (!dispute.counted && now < dispute.closes_at)
                .then_some(Offer::Dispute { until: dispute.closes_at });
        }
        let stage = self.open_stage().filter(|_| self.vacancies() > 0)?;
        match &stage.method {
            Method::Job(_) => Some(Offer::Job { until: Time::earliest(stage.closes_at(), self.deadline) }),
            Method::Auction(auction) => {
                let until = auction.closes_at(stage.opened_at?);
                (now < until).then_some(Offer::Auction { until })
            }
            _ => None,
        }
    }

    /// Whether [`Self::visibility_for`] needs the plan, which is where voters are listed.
    pub fn has_voters(&self) -> bool {
        self.stages.iter().any(|stage| matches!(stage.method, Method::Vote(_) | Method::Elect(_)))
    }

    /// What `subject` may see, if it has a part here: as the author, in a seat, as a bidder or a voter.
    pub fn visibility_for(&self, subject: &SubjectId, plan: Option<&Plan>) -> Option<Visibility> {
        if *subject == self.author {
            return Some(Visibility::Whole);
        }
        let votes_at: Vec<bool> = plan
            .into_iter()
            .flat_map(Plan::flat)
            .map(|(_, stage)| stage.electorate().contains(subject))
            .collect();
        let votes_at = |position: usize| votes_at.get(position).copied().unwrap_or(false);
        let mut stages = self.stages.iter().enumerate();
        let mut seats = self.seats.iter().filter(|seat| seat.subject == *subject).peekable();
        let seated = seats.peek().is_some();
        let disputed =
            self.rounds.iter().any(|round| round.dispute.as_ref().is_some_and(|it| it.by == *subject));
        let takes_part = seated
            || disputed
            || stages.clone().any(|(position, stage)| match &stage.method {
                Method::Auction(auction) => auction.bid_of(subject).is_some(),
                method => method.social_task().is_some() && votes_at(position),
            });
        // With a seat behind it, an agent can be asked again only by name.
        let asked_later = |(position, stage): (usize, &super::Stage)| {
            let named = stage.method.staffing().named().iter().any(|named| named.subject == *subject);
            let decides_it = |it: &super::Stage| {
                it.place.stage == stage.place.stage
                    && matches!(it.ending, Some(Ending::Passed | Ending::Failed))
            };
            stage.gate == Gate::Run
                && stage.ending.is_none()
                && !self.stages.iter().any(decides_it)
                && ((position > self.current && named) || (position >= self.current && votes_at(position)))
        };
        let may_be_asked = !self.status.is_final() && (!seated || stages.any(asked_later));
        let blind = may_be_asked || seats.any(|seat| seat.is_open());
        takes_part.then(|| Visibility::Verifier {
            subject: subject.clone(),
            blind,
            in_dispute: disputed && self.status == Status::Disputed,
        })
    }
}
