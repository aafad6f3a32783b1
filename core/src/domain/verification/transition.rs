//! One change to a verification: the clock has its turn, then one command.

use super::event::{EventData, Step};
use super::seat::Submission;
use super::{Edit, Ending, Event, EventType, Offer, Seat, SeatState, Status, Verification};
use crate::domain::answer::{Reading, quote};
use crate::domain::caller::Caller;
use crate::domain::limits::EDITS;
use crate::domain::method::{Method, Poll};
use crate::domain::names::{SocialTaskId, SubjectId};
use crate::domain::payload::Payload;
use crate::domain::refusal::Refusal;
use crate::domain::selection::{Candidate, Shortlist};
use crate::domain::time::Time;
use crate::domain::voting::VotingResult;

/// The fact that a verifier who comes forward needs: whether it qualifies for the stage on offer.
pub type Qualification = Result<Candidate, Refusal>;

#[derive(Debug, Clone)]
pub enum Command {
    /// `stage` tells apart a verifier's seats in two stages.
    Submit {
        verifier: SubjectId,
        reading: Reading,
        stage: Option<usize>,
        qualification: Option<Qualification>,
    },
    Claim {
        verifier: SubjectId,
        qualification: Option<Qualification>,
    },
    Bid {
        verifier: SubjectId,
        price: u64,
        qualification: Option<Qualification>,
    },
    Decline {
        verifier: SubjectId,
    },
    Edit(Edit),
    Cancel,
    Delete,
    /// The service's: these verifiers qualify for the open stage, best first.
    Seat(Shortlist),
    /// The service's: the open stage's social task now exists.
    OpenPoll(SocialTaskId),
    /// The service's: that social task has closed. `elected` is its winner, if it still qualifies.
    ClosePoll {
        result: VotingResult,
        voted: usize,
        invited: usize,
        elected: Option<Candidate>,
    },
}

pub struct Transition {
    pub(super) state: Verification,
    pub(super) now: Time,
    pub(super) data: EventData,
    pub(super) cause: Option<(EventType, SubjectId)>,
}

impl Transition {
    /// Starts by letting deadlines fall, so that a late timer cannot admit a late answer.
    pub fn begin(state: Verification, now: Time) -> Self {
        let mut transition = Self { state, now, data: EventData::default(), cause: None };
        transition.advance();
        transition
    }

    pub fn state(&self) -> &Verification {
        &self.state
    }

    /// The new state, and its event unless nothing changed.
    pub fn finish(self) -> (Verification, Option<Event>) {
        let Self { mut state, now, mut data, cause } = self;
        if cause.is_none() && data.steps.is_empty() {
            return (state, None);
        }
        let (kind, actor) = cause.unwrap_or_else(|| (EventType::Advanced, SubjectId::service()));
        state.version += 1;
        if !matches!(kind, EventType::Created | EventType::Updated) {
            state.updated_at = Some(now);
        }
        data.status = Some(state.status);
        let event = Event { version: state.version, kind, actor, at: now, data };
        (state, Some(event))
    }

    pub fn apply(mut self, caller: &Caller, command: Command) -> Result<Self, Refusal> {
        if self.state.deleted {
            return Err(Refusal::not_found("verification", &self.state.id));
        }
        let by_service =
            matches!(command, Command::Seat(_) | Command::OpenPoll(_) | Command::ClosePoll { .. });
        let kind = match command {
            Command::Submit { verifier, reading, stage, qualification } => {
                self.acting(caller, &verifier)?.submit(caller, verifier, reading, stage, qualification)?
            }
            Command::Claim { verifier, qualification } => {
                self.acting(caller, &verifier)?.claim(&verifier, qualification)?
            }
            Command::Bid { verifier, price, qualification } => {
                self.acting(caller, &verifier)?.bid(price, qualification)?
            }
            Command::Decline { verifier } => self.acting(caller, &verifier)?.decline(&verifier)?,
            Command::Edit(edit) => self.managing(caller)?.edit(edit)?,
            Command::Cancel => self.managing(caller)?.cancel(caller)?,
            Command::Delete => self.managing(caller)?.delete(caller)?,
            Command::Seat(shortlist) => self.seat(shortlist),
            Command::OpenPoll(id) => self.open_poll(id),
            Command::ClosePoll { result, voted, invited, elected } => {
                self.close_poll(&result, voted, invited, elected)
            }
        };
        match kind {
            Some(kind) if by_service => self.cause = Some((kind, SubjectId::service())),
            Some(kind) => self.cause = Some((kind, caller.name())),
            None => self.data.subject_id = None,
        }
        self.advance();
        Ok(self)
    }

    fn acting(&mut self, caller: &Caller, verifier: &SubjectId) -> Result<&mut Self, Refusal> {
        caller.may_act_for(verifier)?;
        if *verifier == self.state.author {
            let detail = format!("\"{verifier}\" is the author, and cannot verify its own work");
            return Err(Refusal::forbidden("own_work", detail));
        }
        self.data.subject_id = Some(verifier.clone());
        Ok(self)
    }

    fn managing(&mut self, caller: &Caller) -> Result<&mut Self, Refusal> {
        self.state.may_manage(caller).map(|()| self)
    }

    pub(super) fn count_edit(&mut self) -> Result<(), Refusal> {
        self.state.edits += 1;
        if self.state.edits > EDITS {
            let detail = format!("a verification takes {EDITS} changes by PUT or progress, and all are used");
            return Err(Refusal::conflict("too_many_changes", detail));
        }
        Ok(())
    }

    fn submit(
        &mut self,
        caller: &Caller,
        verifier: SubjectId,
        reading: Reading,
        stage: Option<usize>,
        qualification: Option<Qualification>,
    ) -> Result<Option<EventType>, Refusal> {
        let state = &self.state;
        let meant = |seat: &Seat| {
            seat.subject == verifier
                && stage.is_none_or(|stage| state.stages[seat.position].place.stage == stage)
        };
        let repeats = |seat: &Seat| {
            let sent = seat.submission.as_ref();
            sent.is_some_and(|sent| sent.status == reading.status && sent.fingerprint == reading.fingerprint)
        };
        let latest = state.seats.iter().rposition(meant);
        // With no stage named, a retry of an earlier stage's answer must not answer the next one too.
        let mut answered =
            state.seats.iter().enumerate().filter(|(_, seat)| meant(seat) && seat.has_answered());
        if answered.any(|(index, seat)| repeats(seat) && (stage.is_none() || Some(index) == latest)) {
            return Ok(None);
        }
        let index = match (latest, qualification) {
            (Some(index), _) => index,
            (None, Some(qualification)) if matches!(state.offer(self.now), Some(Offer::Job { .. })) => {
                self.take_job(qualification?)
            }
            (None, _) => return Err(self.no_seat(&verifier)),
        };
        self.check_open(index)?;

        let seat = &self.state.seats[index];
        let stage = &self.state.stages[seat.position];
        let kind = match reading.answer {
            Some(answer) => {
                self.data.answer = Some(answer);
                self.close_seat(index, SeatState::Answered { answer, reason: reading.reason });
                EventType::Answered
            }
            None => {
                match &stage.method {
                    Method::Job(job) => {
                        let renewed =
                            Time::earliest(Some(self.now.after(job.lease_seconds)), stage.closes_at());
                        self.state.seats[index].deadline = renewed;
                    }
                    _ if repeats(seat) => return Ok(None),
                    _ => {}
                }
                self.count_edit()?;
                EventType::Progressed
            }
        };
        let Reading { status, fingerprint, data, .. } = reading;
        let seat = &mut self.state.seats[index];
        seat.submission = Some(Submission { status, fingerprint, by: caller.name(), at: self.now });
        seat.data = (data.text() != "{}").then_some(Payload::Inline(data));
        Ok(Some(kind))
    }

    fn no_seat(&self, verifier: &SubjectId) -> Refusal {
        let detail = format!("\"{verifier}\" has no seat here; answer what its inbox lists");
        Refusal::forbidden("no_seat", detail)
    }

    fn check_open(&self, index: usize) -> Result<(), Refusal> {
        let seat = &self.state.seats[index];
        let (code, what) = match (&seat.state, self.state.deadline_of(seat)) {
            (SeatState::Open, _) => return Ok(()),
            (SeatState::Answered { .. }, _) => ("already_answered", "has its answer, which is final".into()),
            (SeatState::Declined, _) => ("seat_declined", "was declined, which is final".into()),
            (SeatState::Expired, Some(at)) => {
                ("seat_expired", format!("expired at {at}; ask the author for a new verification"))
            }
            _ => ("cancelled", "was cancelled with the verification; nothing more is needed".into()),
        };
        Err(Refusal::conflict(code, format!("the seat of \"{}\" {what}", seat.subject)))
    }

    fn claim(
        &mut self,
        verifier: &SubjectId,
        qualification: Option<Qualification>,
    ) -> Result<Option<EventType>, Refusal> {
        if let Some(held) = self.state.seats.iter().rposition(|seat| seat.subject == *verifier) {
            return self.check_open(held).map(|()| None);
        }
        match (self.state.offer(self.now), qualification) {
            (Some(Offer::Job { .. }), Some(qualification)) => self.take_job(qualification?),
            _ => {
                return Err(Refusal::conflict(
                    "no_free_seat",
                    "no seat here is free to claim; take another job",
                ));
            }
        };
        Ok(Some(EventType::Claimed))
    }

    fn take_job(&mut self, verifier: Candidate) -> usize {
        let (now, position) = (self.now, self.state.current);
        let stage = self.stage();
        let lease =
            if let Method::Job(job) = &stage.method { Some(now.after(job.lease_seconds)) } else { None };
        let deadline = Time::earliest(lease, stage.closes_at());
        let seat = Seat::new(verifier.subject_id, position, stage.seats == 1, deadline);
        self.fill_seat(seat);
        self.state.seats.len() - 1
    }

    fn bid(
        &mut self,
        price: u64,
        qualification: Option<Qualification>,
    ) -> Result<Option<EventType>, Refusal> {
        match (self.state.offer(self.now), qualification, &mut self.stage().method) {
            (Some(Offer::Auction { .. }), Some(qualification), Method::Auction(auction)) => {
                Ok(auction.take(&qualification?, price)?.then_some(EventType::Bid))
            }
            _ => {
                Err(Refusal::conflict("not_bidding", "no auction is open here; bid on what the inbox lists"))
            }
        }
    }

    fn decline(&mut self, verifier: &SubjectId) -> Result<Option<EventType>, Refusal> {
        let held = self.state.seats.iter().rposition(|seat| seat.subject == *verifier);
        let index = held.ok_or_else(|| self.no_seat(verifier))?;
        if self.state.seats[index].state == SeatState::Declined {
            return Ok(None);
        }
        self.check_open(index)?;
        self.close_seat(index, SeatState::Declined);
        Ok(Some(EventType::Declined))
    }

    fn cancel(&mut self, caller: &Caller) -> Result<Option<EventType>, Refusal> {
        match self.state.status {
            Status::Cancelled => Ok(None),
            status if status.is_final() => Err(Refusal::conflict(
                "already_final",
                format!("it is {status}, and a final status never changes"),
            )),
            _ => self.withdraw(caller).map(|()| Some(EventType::Cancelled)),
        }
    }

    fn delete(&mut self, caller: &Caller) -> Result<Option<EventType>, Refusal> {
        self.withdraw(caller)?;
        let state = &mut self.state;
        state.deleted = true;
        (state.input, state.work, state.criteria, state.plan) = (None, None, None, None);
        (state.metadata, state.first_metadata, state.sub_task_data_ptr) = (None, None, None);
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
    fn withdraw(&mut self, caller: &Caller) -> Result<(), Refusal> {
        if !self.state.status.is_final() {
            if !caller.is_operator() && self.state.seats.iter().any(Seat::has_answered) {
                let detail =
                    "a verifier has answered, so only the operator can withdraw this; wait for the verdict";
                return Err(Refusal::forbidden("already_answered", detail));
            }
            self.conclude(Status::Cancelled);
        }
        for seat in self.state.seats.iter_mut().filter(|seat| seat.is_open()) {
            seat.state = SeatState::Cancelled;
        }
        Ok(())
    }

    fn seat(&mut self, shortlist: Shortlist) -> Option<EventType> {
        self.state.open_stage()?;
        let vacancies = self.state.vacancies();
        let first = self.state.seats_at(self.state.current).next().is_none();
        let seated = self.state.would_seat(&shortlist);
        let stage = self.stage();
        if seated.len() < vacancies {
            stage.staffed = true;
            stage.lapsed = matches!(&stage.method, Method::Auction(auction) if auction.bids.is_empty());
            stage.notes.push(quote(&shortlist.shortfall(vacancies, first)));
        }
        seated.iter().for_each(|candidate| self.seat_picked(candidate.clone()));
        Some(EventType::Advanced)
    }

    fn seat_picked(&mut self, candidate: Candidate) {
        let (now, position) = (self.now, self.state.current);
        let stage = self.stage();
        let deadline = now.after(stage.timeout_seconds.unwrap_or(candidate.latency));
        let seat = Seat::new(candidate.subject_id, position, stage.seats == 1, Some(deadline));
        self.fill_seat(Seat { price: candidate.price, ..seat });
    }

    fn open_poll(&mut self, id: SocialTaskId) -> Option<EventType> {
        let stage = self.stage();
        let (Method::Vote(poll) | Method::Elect(poll)) = &mut stage.method else { return None };
        poll.social_task_id = Some(id);
        let step = Step::VoteOpened { stage: stage.place.stage, fallback: stage.place.fallback };
        self.data.steps.push(step);
        Some(EventType::Advanced)
    }

    fn close_poll(
        &mut self,
        result: &VotingResult,
        voted: usize,
        invited: usize,
        elected: Option<Candidate>,
    ) -> Option<EventType> {
        let is_vote = matches!(self.state.open_stage()?.method, Method::Vote(_));
        self.stage().staffed = true;
        let (ending, note) = match (Poll::winner(result, voted), elected) {
            _ if is_vote => Poll::ending(result, voted, invited),
            (Ok(_), Some(candidate)) => {
                self.seat_picked(candidate);
                return Some(EventType::Advanced);
            }
            (Ok(winner), None) => {
                (Ending::Undecided, format!("\"{winner}\" was elected but no longer qualifies"))
            }
            (Err(undecided), _) => undecided,
        };
        let stage = self.stage();
        stage.ending = Some(ending);
        stage.notes.push(note);
        Some(EventType::Advanced)
    }
}
