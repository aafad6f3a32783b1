//! One voter's ballot in one social task.

use countersign_checks::json::{Json, sha256_hex};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Terms;
use crate::names::{SocialTaskId, SubjectId};
use crate::refusal::Refusal;
use crate::time::Time;
use crate::voting::Ballot;

/// 48 hex digits: the task's id, then a digest of the voter. So a voter has one ballot in a task.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct VoteId {
    pub task: SocialTaskId,
    pub voter_digest: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Vote {
    #[schema(value_type = String)]
    pub vote_id: VoteId,
    pub social_task_id: SocialTaskId,
    pub submitter_subject_id: SubjectId,
    /// Null while it is secret, and for a judge that abstained.
    pub vote_data: Option<Ballot>,
    pub submitted_by: SubjectId,
    pub submission_time: Time,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VoteRequest {
    pub social_task_id: SocialTaskId,
    /// By default the caller.
    pub submitter_subject_id: Option<SubjectId>,
    pub vote_data: Ballot,
}

/// Only `vote_data` changes. The other fields are read past, so that a vote can be sent back.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VoteChange {
    pub vote_data: Ballot,
    pub social_task_id: Option<SocialTaskId>,
    pub submitter_subject_id: Option<SubjectId>,
    pub vote_id: Option<Json>,
    pub submitted_by: Option<Json>,
    pub submission_time: Option<Json>,
}

impl VoteId {
    pub fn of(task: &SocialTaskId, voter: &SubjectId) -> Self {
        let mut voter_digest = sha256_hex(format!("{task}{voter}").as_bytes());
        voter_digest.truncate(24);
        Self {
            task: task.clone(),
            voter_digest,
        }
    }
}

impl std::fmt::Display for VoteId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}{}", self.task, self.voter_digest)
    }
}

impl From<VoteId> for String {
    fn from(id: VoteId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for VoteId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl std::str::FromStr for VoteId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let halves = text
            .split_at_checked(24)
            .filter(|(_, voter)| voter.parse::<SocialTaskId>().is_ok());
        let id = halves.and_then(|(task, voter)| {
            Some(Self {
                task: task.parse().ok()?,
                voter_digest: voter.into(),
            })
        });
        id.ok_or("a vote's id is 48 lowercase hex digits")
    }
}

impl Vote {
    pub fn new(
        task: &SocialTaskId,
        voter: SubjectId,
        ballot: Ballot,
        by: SubjectId,
        now: Time,
    ) -> Self {
        Self {
            vote_data: Some(ballot),
            submitted_by: by,
            ..Self::blank(task, voter, now)
        }
    }

    /// An abstention.
    pub fn blank(task: &SocialTaskId, voter: SubjectId, now: Time) -> Self {
        Self {
            vote_id: VoteId::of(task, &voter),
            social_task_id: task.clone(),
            submitter_subject_id: voter.clone(),
            vote_data: None,
            submitted_by: voter,
            submission_time: now,
        }
    }

    pub fn check_against(&self, terms: &Terms) -> Result<(), Refusal> {
        if !terms
            .invited_subject_ids
            .contains(&self.submitter_subject_id)
        {
            let detail = format!(
                "\"{}\" is not invited to this social task",
                self.submitter_subject_id
            );
            return Err(Refusal::forbidden("not_invited", detail));
        }
        let admits = |ballot| terms.voting_type.admits(ballot, terms.choices.as_deref());
        self.vote_data
            .iter()
            .try_for_each(admits)
            .map_err(Refusal::invalid)
    }
}
