//! Challenging a verdict: the window in which it is provisional, a dispute and its jury, and the
//! operator's rulings and audits.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::event::Step;
use super::transition::CommandResult;
use super::{EventType, Qualification, Status, Transition, Verification, Visibility};
use crate::answer::quote;
use crate::ending::Ending;
use crate::limits::VOTERS;
use crate::names::SubjectId;
use crate::parsed_plan::ParsedPlan;
use crate::refusal::Refusal;
use crate::time::Time;

const RULING_TIME: Duration = Duration::from_secs(7 * 24 * 3600);
const DEFAULT_QUORUM: usize = 3;

/// One provisional verdict, and what became of it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// The position of the stage that ended in it.
    pub position: usize,
    pub pass: bool,
    pub since: Time,
    pub until: Time,
    pub dispute: Option<Dispute>,
    pub resolution: Option<Resolution>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dispute {
    pub by: SubjectId,
    pub reason: String,
    pub bond: u64,
    pub closes_at: Time,
    pub for_worker: usize,
    pub against_worker: usize,
    /// Voting is over.
    pub counted: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Resolution {
    /// The window closed with no dispute.
    Window,
    Jury {
        pass: bool,
    },
    Ruling {
        pass: bool,
        reason: Option<String>,
    },
    /// No ruling came, or the verification was withdrawn.
    Nobody,
}

/// The operator's word on a verification, for track records alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OperatorFinding {
    pub pass: bool,
    pub reason: Option<String>,
    pub at: Time,
}

/// A juror's vote. Each is its own record, written with the count that it adds to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JuryBallot {
    pub juror: SubjectId,
    pub supports_worker: bool,
}

/// A round as callers see it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Review {
    /// The provisional verdict. A juror is not shown it.
    outcome: Option<Status>,
    /// When the window for a dispute closes.
    window_closes_at: Time,
    disputed_by: Option<SubjectId>,
    reason: Option<String>,
    voting_closes_at: Option<Time>,
    /// The jury's count, which is secret until voting closes.
    for_worker: Option<usize>,
    against_worker: Option<usize>,
    resolution: Option<Resolution>,
}

impl Review {
    pub(super) fn of(round: &Round, visibility: &Visibility) -> Self {
        let dispute = round.dispute.as_ref();
        let counted = dispute.filter(|dispute| dispute.counted || round.resolution.is_some());
        Self {
            outcome: Some(passed_if(round.pass)).filter(|_| !visibility.is_blind()),
            window_closes_at: round.until,
            disputed_by: dispute.map(|it| it.by.clone()),
            reason: dispute.map(|it| it.reason.clone()),
            voting_closes_at: dispute.map(|it| it.closes_at),
            for_worker: counted.map(|it| it.for_worker),
            against_worker: counted.map(|it| it.against_worker),
            resolution: round.resolution.clone(),
        }
    }
}

impl Resolution {
    /// Whether the work was found good, if it was looked at again.
    pub fn finding(&self) -> Option<bool> {
        match self {
            Self::Jury { pass } | Self::Ruling { pass, .. } => Some(*pass),
            Self::Window | Self::Nobody => None,
        }
    }
}

impl Round {
    pub fn is_overturned(&self) -> bool {
        self.resolution
            .as_ref()
            .and_then(Resolution::finding)
            .is_some_and(|pass| pass != self.pass)
    }

    pub(super) fn next_due(&self) -> Time {
        match &self.dispute {
            None => self.until,
            Some(dispute) if dispute.counted => dispute.closes_at.after(RULING_TIME),
            Some(dispute) => dispute.closes_at,
        }
    }
}

impl Verification {
    /// The verdict that is provisional or in dispute.
    pub fn open_round(&self) -> Option<&Round> {
        self.rounds
            .last()
            .filter(|round| round.resolution.is_none())
    }

    /// The rule that challengers and jurors of `round` must pass. A pass rests on every stage that ran, so
    /// it has the filter of the last of them that has one.
    pub fn dispute_filter<'a>(&self, round: &Round, plan: &'a ParsedPlan) -> Option<&'a String> {
        let behind = |position: usize| {
            let has_run = self.stages[position]
                .ending
                .is_some_and(|ending| ending != Ending::Skipped);
            position == round.position || (round.pass && has_run)
        };
        let of_stage = (0..=round.position)
            .rev()
            .filter(|position| behind(*position))
            .find_map(|position| plan.stages.get(position)?.method.qualifying.filter.as_ref());
        plan.dispute_filter().or(of_stage)
    }

    /// The number of the last round that was disputed, under which its ballots are kept.
    pub fn last_dispute(&self) -> Option<usize> {
        self.rounds
            .iter()
            .rposition(|round| round.dispute.is_some())
    }
}

fn passed_if(pass: bool) -> Status {
    if pass { Status::Passed } else { Status::Failed }
}

fn already_found() -> Refusal {
    let detail =
        "the opposite was recorded, and it stands, since track records have learned from it";
    Refusal::conflict("already_found", detail)
}

impl Transition {
    /// The plan has passed or failed the work. A fail by a schema or rule, which no jury could see
    /// otherwise, is final at once, and so is a pass that a review has just made.
    pub(super) fn reach_verdict(&mut self, pass: bool) {
        let state = &mut self.state;
        let mut ran = state
            .stages
            .iter()
            .enumerate()
            .filter(|(_, it)| it.ending.is_some_and(|it| it != Ending::Skipped));
        let Some((position, stage)) = ran.next_back() else {
            return self.conclude(passed_if(pass));
        };
        let mechanical = !pass && !stage.method.spec().asks_verifiers;
        let reviewed = state
            .rounds
            .last()
            .is_some_and(|round| round.position == position);
        match state
            .dispute_terms
            .as_ref()
            .filter(|_| !mechanical && !reviewed)
        {
            None => self.conclude(passed_if(pass)),
            Some(terms) => {
                let (since, until) = (self.now, self.now.after(terms.window_seconds));
                state.rounds.push(Round {
                    position,
                    pass,
                    since,
                    until,
                    dispute: None,
                    resolution: None,
                });
                self.conclude(Status::Provisional);
            }
        }
    }

    /// Lets the open round's time run out. False if nothing was due.
    pub(super) fn lapse_round(&mut self) -> bool {
        let quorum = self
            .state
            .dispute_terms
            .as_ref()
            .and_then(|terms| terms.quorum)
            .unwrap_or(DEFAULT_QUORUM);
        let round = self
            .state
            .rounds
            .last_mut()
            .filter(|round| round.resolution.is_none() && round.next_due() <= self.now);
        let Some(round) = round else { return false };
        match &mut round.dispute {
            None => self.resolve(Resolution::Window),
            Some(dispute) if dispute.counted => self.resolve(Resolution::Nobody),
            Some(dispute) => {
                dispute.counted = true;
                let Dispute {
                    for_worker,
                    against_worker,
                    ..
                } = *dispute;
                self.data.steps.push(Step::JuryCounted {
                    for_worker,
                    against_worker,
                });
                if for_worker + against_worker >= quorum && for_worker != against_worker {
                    self.resolve(Resolution::Jury {
                        pass: for_worker > against_worker,
                    });
                }
            }
        }
        true
    }

    fn resolve(&mut self, resolution: Resolution) {
        let Some(round) = self.state.rounds.last_mut() else {
            return;
        };
        let Round {
            pass,
            since,
            position,
            ..
        } = *round;
        round.resolution = Some(resolution.clone());
        match (resolution.finding(), resolution) {
            (_, Resolution::Nobody) => self.conclude(Status::Inconclusive),
            (Some(true), _) if !pass => {
                // The deadline bounds the time spent pending, so the review's time is given back.
                self.state.deadline = self
                    .state
                    .deadline
                    .map(|deadline| deadline.after(since.until(self.now)));
                (self.state.status, self.state.verdict) = (Status::Pending, None);
                self.state.stages[position].ending = Some(Ending::Passed);
                self.data.steps.push(Step::Overturned);
            }
            (finding, _) => {
                self.data
                    .steps
                    .extend((finding == Some(!pass)).then_some(Step::Overturned));
                self.conclude(passed_if(finding.unwrap_or(pass)));
            }
        }
    }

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
    pub(super) fn cast(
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

    /// Decides an open verdict. On a final one it changes only reputations.
    pub(super) fn rule(&mut self, pass: bool, reason: Option<String>) -> CommandResult {
        let reason = reason.as_deref().map(quote);
        if self.state.open_round().is_some() {
            self.resolve(Resolution::Ruling { pass, reason });
            return Ok(Some(EventType::Ruled));
        }
        // A verdict that a ruling gave has taught track records already.
        if let Some(Resolution::Ruling { pass: ruled, .. }) = self
            .state
            .rounds
            .last()
            .and_then(|round| round.resolution.as_ref())
        {
            if *ruled == pass {
                return Ok(None);
            } else if self.state.status == passed_if(*ruled) {
                return Err(already_found());
            }
        }
        self.record_finding(
            |state| &mut state.ruling,
            OperatorFinding {
                pass,
                reason,
                at: self.now,
            },
            EventType::Ruled,
        )
    }

    pub(super) fn audit(&mut self, pass: bool) -> CommandResult {
        self.record_finding(
            |state| &mut state.audit,
            OperatorFinding {
                pass,
                reason: None,
                at: self.now,
            },
            EventType::Audited,
        )
    }

    fn record_finding(
        &mut self,
        place: fn(&mut Verification) -> &mut Option<OperatorFinding>,
        finding: OperatorFinding,
        kind: EventType,
    ) -> CommandResult {
        if self.state.status == Status::Pending {
            return Err(Refusal::conflict(
                "no_verdict",
                "it has no verdict yet; wait for one",
            ));
        }
        match place(&mut self.state) {
            Some(earlier) if earlier.pass == finding.pass => Ok(None),
            Some(_) => Err(already_found()),
            empty => {
                *empty = Some(finding);
                Ok(Some(kind))
            }
        }
    }
}
