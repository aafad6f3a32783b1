//! `vote` and `elect`: a social task gives the stage's answer, or its one verifier.

use serde::{Deserialize, Serialize};

use super::fields::{StageFields, need, take};
use super::{
    AgentList, Asking, Method, MethodSpec, Need, ParsedMethod, Qualifying, Settings, Staffing,
    Start, State,
};
use crate::ending::Ending;
use crate::limits::VOTERS;
use crate::names::{SocialTaskId, SubjectId};
use crate::time::{Seconds, Time};
use crate::voting::{MAX_CHOICES, Outcome, VotingResult, VotingType};

pub(super) const ELECT: MethodSpec = MethodSpec {
    parse: parse_elect,
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: true,
    votes_on_work: false,
};

pub(super) const VOTE: MethodSpec = MethodSpec {
    parse: parse_vote,
    asks_verifiers: true,
    verifiers_must_qualify: false,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: true,
    votes_on_work: true,
};

fn parse_elect(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let (candidates, voters) = (need!(fields.candidates), need!(fields.voters));
    let asking = Asking::take_with_decision_rule(fields);
    Ok(ParsedMethod {
        seats: 1,
        qualifying: Qualifying::take(fields),
        settings: Box::new(PollSettings {
            question: Question::WhoVerifies { candidates },
            voters,
            voting_type: take!(fields.voting_type).unwrap_or(VotingType::Plurality),
            open_for: take!(fields.voting_seconds).or(asking.timeout_seconds),
        }),
        asking,
    })
}

fn parse_vote(fields: &mut StageFields) -> Result<ParsedMethod, String> {
    let voters = need!(fields.subjects);
    let voting_type = take!(fields.voting_type).unwrap_or(VotingType::Majority);
    let voting_seconds = take!(fields.voting_seconds);
    let asking = Asking::take(fields);
    Ok(ParsedMethod {
        seats: 0,
        qualifying: Qualifying::default(),
        settings: Box::new(PollSettings {
            question: Question::PassOrFail,
            voters,
            voting_type,
            open_for: voting_seconds.or(asking.timeout_seconds),
        }),
        asking,
    })
}

#[derive(Debug)]
pub struct PollSettings {
    pub question: Question,
    pub voters: Vec<SubjectId>,
    pub voting_type: VotingType,
    /// How long the voters have.
    pub open_for: Option<Seconds>,
}

/// What a stage's voters decide.
#[derive(Debug, PartialEq)]
pub enum Question {
    PassOrFail,
    WhoVerifies { candidates: Vec<SubjectId> },
}

impl Settings for PollSettings {
    fn start(&self, _: Start) -> Method {
        Method(match self.question {
            Question::PassOrFail => State::Vote(Poll::default()),
            Question::WhoVerifies { .. } => State::Elect(Poll::default()),
        })
    }

    fn agent_lists(&self) -> Vec<AgentList<'_>> {
        let voters = |field| AgentList {
            field,
            agents: &self.voters,
            longest: VOTERS,
            are_asked: true,
        };
        match &self.question {
            Question::PassOrFail => vec![voters("subjects")],
            Question::WhoVerifies { candidates } => {
                let candidates = AgentList {
                    field: "candidates",
                    agents: candidates,
                    longest: MAX_CHOICES,
                    are_asked: false,
                };
                vec![candidates, voters("voters")]
            }
        }
    }

    fn poll(&self) -> Option<&PollSettings> {
        Some(self)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Poll {
    pub social_task_id: Option<SocialTaskId>,
}

impl Poll {
    pub const CHOICES: [&str; 2] = ["pass", "fail"];
}

/// What came of a stage's social task.
#[derive(Debug, Clone)]
pub struct Count {
    pub result: VotingResult,
    /// Blank ballots are not among them.
    pub voted: usize,
    /// It closed at its deadline.
    pub ran_out: bool,
    /// If the verification's deadline closed it: the result, had all who were still awaited voted `fail`.
    pub worst_case: Option<VotingResult>,
}

impl Count {
    /// The one winner, or how the stage ends without one, and why.
    pub fn winner(&self) -> Result<&str, (Ending, String)> {
        match (self.result.outcome, self.result.winners.as_slice()) {
            _ if self.voted == 0 && self.ran_out => {
                Err((Ending::TimedOut, "nobody voted in time".into()))
            }
            _ if self.voted == 0 => Err((Ending::Undecided, "every voter abstained".into())),
            (Outcome::Decided, [winner]) => Ok(winner),
            (Outcome::NoWinner, _) => Err((Ending::Undecided, "the vote had no winner".into())),
            _ => Err((Ending::Undecided, "the vote was a tie".into())),
        }
    }

    /// How a `vote` stage ends, and why.
    pub fn ending(&self, invited: usize) -> (Ending, String) {
        let Self { result, voted, .. } = self;
        if *voted > 0 && voted * 2 <= invited {
            return (
                Ending::Undecided,
                format!("only {voted} of {invited} voted, and over half must"),
            );
        }
        let count = |choice: &str| result.tally.get(choice).copied().unwrap_or_default();
        let tally = format!(
            "the vote was {} for pass and {} for fail",
            count("pass"),
            count("fail")
        );
        match self.winner() {
            Ok("pass")
                if self
                    .worst_case
                    .as_ref()
                    .is_some_and(|worst| worst.winners != ["pass"]) =>
            {
                (
                    Ending::Undecided,
                    format!(
                        "{tally} at the deadline, and those yet to vote could have changed that"
                    ),
                )
            }
            Ok("pass") => (Ending::Passed, tally),
            Ok(_) => (Ending::Failed, tally),
            Err(undecided) => undecided,
        }
    }
}

impl Staffing for Poll {
    fn erase(&mut self) {}

    fn need(&self, opened_at: Time) -> Option<(Need, Option<Time>)> {
        Some(match &self.social_task_id {
            None => (Need::Poll, Some(opened_at)),
            Some(id) => (Need::Count(id.clone()), None),
        })
    }
}
