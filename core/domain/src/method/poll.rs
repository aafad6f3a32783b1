//! `vote` and `elect`: a social task gives the stage's answer, or its one verifier.

use serde::{Deserialize, Serialize};

use super::{MethodSpec, Need, Staffing};
use crate::ending::Ending;
use crate::names::SocialTaskId;
use crate::time::Time;
use crate::voting::{Outcome, VotingResult};

pub(super) const ELECT: MethodSpec = MethodSpec {
    needs: &["candidates", "voters"],
    takes: &[
        "decide",
        "await_all",
        "timeout_seconds",
        "criteria",
        "seats",
        "filter",
        "distinct_families",
        "voting_type",
        "voting_seconds",
    ],
    seats: |_| 1,
    asks_verifiers: true,
    verifiers_must_qualify: true,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: true,
    votes_on_work: false,
};

pub(super) const VOTE: MethodSpec = MethodSpec {
    needs: &["subjects"],
    takes: &[
        "voting_type",
        "voting_seconds",
        "timeout_seconds",
        "criteria",
    ],
    seats: |_| 0,
    asks_verifiers: true,
    verifiers_must_qualify: false,
    picks_verifiers: false,
    needs_full_panel: false,
    picks_by_track_record: false,
    has_voters: true,
    votes_on_work: true,
};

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
