//! A social task: its terms as they were sent, and how far it has got.

use countersign_checks::json::Json;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::agent::Caller;
use crate::fields;
use crate::limits::{EDITS, METADATA_BYTES, NAME_BYTES, RESULT_BYTES, VOTERS};
use crate::names::{Name, SocialTaskId, SubjectId, VerificationId, repeated};
use crate::payload::{Payload, Payloads};
use crate::refusal::Refusal;
use crate::time::Time;
use crate::voting::{VotingResult, VotingType, check_choices};

const COMPLETE: &str = "complete";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Terms {
    pub created_by_subject_id: SubjectId,
    pub voting_type: VotingType,
    pub invited_subject_ids: Vec<SubjectId>,
    pub goal_data: Json,
    /// The creator's word for it while it is open, then `complete`.
    pub status: String,
    pub report: Json,
    pub voting_pqt_dsl_id: String,
    pub choice_evaluation_dsl: String,
    /// As it was sent.
    pub deadline_time: Option<Json>,
    pub choices: Option<Vec<String>>,
}

/// Creating needs `voting_type` and `invited_subject_ids`. A PUT keeps the fields that are left out.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TermsRequest {
    pub created_by_subject_id: Option<SubjectId>,
    pub voting_type: Option<VotingType>,
    pub invited_subject_ids: Option<Vec<SubjectId>>,
    pub goal_data: Option<Json>,
    pub status: Option<Name>,
    pub report: Option<Json>,
    /// The id of a rule that qualifies a vote; empty for none.
    pub voting_pqt_dsl_id: Option<String>,
    /// The id of a rule that picks the winners from the tally; empty for none.
    pub choice_evaluation_dsl: Option<String>,
    /// A time. With none, the task waits for every voter.
    pub deadline_time: Option<Json>,
    pub choices: Option<Vec<String>>,
    /// This and the fields below are the service's, and are read past so that a task can be sent back.
    pub social_task_id: Option<Json>,
    pub version: Option<Json>,
    pub verification_id: Option<Json>,
    pub voting_result: Option<Json>,
    pub warnings: Option<Json>,
    pub created_at: Option<Json>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Open,
    /// No ballot can be cast or changed, so they can be counted.
    Closing,
    Complete {
        voted: usize,
    },
}

/// The head record, which every ballot checks.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SocialTask {
    pub id: SocialTaskId,
    pub version: u64,
    pub phase: Phase,
    pub deadline: Option<Time>,
    /// The verification whose stage this is.
    pub verification_id: Option<VerificationId>,
    pub created_at: Time,
    pub closed_at: Option<Time>,
    pub terms: Payload,
    pub result: Option<Payload>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct SocialTaskDocument {
    pub social_task_id: SocialTaskId,
    pub version: u64,
    #[serde(flatten)]
    pub terms: Terms,
    pub verification_id: Option<VerificationId>,
    #[schema(value_type = Option<VotingResult>)]
    pub voting_result: Option<Json>,
    pub warnings: Vec<String>,
    pub created_at: Time,
}

impl Terms {
    pub fn new(creator: SubjectId, mut request: TermsRequest) -> Result<Self, Refusal> {
        let missing =
            |field: &str| Refusal::invalid(format!("{field}: missing; a social task needs it"));
        let terms = Self {
            created_by_subject_id: creator,
            voting_type: request.voting_type.ok_or_else(|| missing("voting_type"))?,
            invited_subject_ids: request
                .invited_subject_ids
                .take()
                .ok_or_else(|| missing("invited_subject_ids"))?,
            goal_data: Json::empty_object(),
            status: "pending".into(),
            report: Json::empty_object(),
            voting_pqt_dsl_id: String::new(),
            choice_evaluation_dsl: String::new(),
            deadline_time: None,
            choices: None,
        };
        terms.changed(request)
    }

    /// The field, if any, by which `other` asks something else, or counts the answers another way.
    pub fn question_changed_in(&self, other: &Self) -> Option<&'static str> {
        let goal =
            (!self.goal_data.tree().same_value(&other.goal_data.tree())).then_some("goal_data");
        goal.or((self.voting_type != other.voting_type).then_some("voting_type"))
    }

    pub fn changed(self, request: TermsRequest) -> Result<Self, Refusal> {
        if request
            .created_by_subject_id
            .is_some_and(|given| given != self.created_by_subject_id)
        {
            return Err(Refusal::conflict(
                "fixed_field",
                "created_by_subject_id: cannot be changed; leave it out",
            ));
        }
        let terms = Self {
            voting_type: request.voting_type.unwrap_or(self.voting_type),
            invited_subject_ids: request
                .invited_subject_ids
                .unwrap_or(self.invited_subject_ids),
            goal_data: request.goal_data.unwrap_or(self.goal_data),
            status: request
                .status
                .map_or(self.status, |status| status.to_string()),
            report: request.report.unwrap_or(self.report),
            voting_pqt_dsl_id: request.voting_pqt_dsl_id.unwrap_or(self.voting_pqt_dsl_id),
            choice_evaluation_dsl: request
                .choice_evaluation_dsl
                .unwrap_or(self.choice_evaluation_dsl),
            deadline_time: request.deadline_time.or(self.deadline_time),
            choices: request.choices.or(self.choices),
            ..self
        };
        if request
            .voting_result
            .is_some_and(|result| result.text() != "{}")
            || terms.status.eq_ignore_ascii_case(COMPLETE)
        {
            return Err(Refusal::invalid(
                "status: only the count completes a task and gives its voting_result; \
                 to close it now, call /start_evaluation",
            ));
        }
        terms.check().map(|()| terms)
    }

    fn check(&self) -> Result<(), Refusal> {
        let invited = &self.invited_subject_ids;
        if !(1..=VOTERS).contains(&invited.len()) {
            let detail = format!(
                "invited_subject_ids: invite 1 to {VOTERS}; this has {}",
                invited.len()
            );
            return Err(Refusal::invalid(detail));
        }
        if let Some(twice) = repeated(invited) {
            return Err(Refusal::invalid(format!(
                "invited_subject_ids: \"{twice}\" is listed twice; keep one"
            )));
        }
        check_choices(self.choices.as_deref().unwrap_or_default()).map_err(Refusal::invalid)?;
        Refusal::unless_within("goal_data", self.goal_data.size(), RESULT_BYTES)?;
        Refusal::unless_within("report", self.report.size(), METADATA_BYTES)?;
        self.rule_ids()
            .try_for_each(|(field, id)| Refusal::unless_within(field, id.len(), NAME_BYTES))?;
        self.deadline().map(drop)
    }

    fn deadline(&self) -> Result<Option<Time>, Refusal> {
        self.deadline_time
            .as_ref()
            .map(|time| fields::read("deadline_time", time))
            .transpose()
    }

    /// The rules that it names, with the field that names each.
    pub fn rule_ids(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let ids = [
            ("voting_pqt_dsl_id", &self.voting_pqt_dsl_id),
            ("choice_evaluation_dsl", &self.choice_evaluation_dsl),
        ];
        ids.into_iter()
            .map(|(field, id)| (field, id.as_str()))
            .filter(|(_, id)| !id.is_empty())
    }

    pub fn may_be_read_by(&self, caller: &Caller) -> bool {
        let mut parties = self
            .invited_subject_ids
            .iter()
            .chain([&self.created_by_subject_id]);
        caller.reads_everything() || parties.any(|party| caller.is(party))
    }
}

impl SocialTask {
    pub fn new(id: SocialTaskId, terms: &Terms, warnings: Vec<String>, now: Time) -> Self {
        Self {
            id,
            version: 1,
            phase: Phase::Open,
            deadline: terms.deadline().ok().flatten(),
            verification_id: None,
            created_at: now,
            closed_at: None,
            terms: Payload::Inline(Json::of(terms)),
            result: None,
            warnings,
        }
    }

    pub fn with_terms(&self, terms: &Terms, warnings: Vec<String>) -> Result<Self, Refusal> {
        if self.version > u64::from(EDITS) {
            return Err(Refusal::conflict(
                "too_many_changes",
                format!("a task takes {EDITS} changes, and all are used"),
            ));
        }
        Ok(Self {
            version: self.version + 1,
            ..Self::new(self.id.clone(), terms, warnings, self.created_at)
        })
    }

    pub fn is_open(&self, now: Time) -> bool {
        self.phase == Phase::Open && self.deadline.is_none_or(|deadline| now < deadline)
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.phase, Phase::Complete { .. })
    }

    pub fn check_open(&self, now: Time) -> Result<(), Refusal> {
        let closed = || {
            Refusal::conflict(
                "task_closed",
                "the social task has closed; read its voting_result",
            )
        };
        self.is_open(now).then_some(()).ok_or_else(closed)
    }

    pub fn may_manage(&self, terms: &Terms, caller: &Caller) -> Result<(), Refusal> {
        if let Some(id) = &self.verification_id {
            let detail = format!(
                "this task is a stage of verification {id}, and is the service's; cancel that"
            );
            return Err(Refusal::forbidden("service_task", detail));
        }
        caller.may_act_for(&terms.created_by_subject_id)
    }

    /// The time of its one timer.
    pub fn next_due(&self) -> Option<Time> {
        match self.phase {
            Phase::Open => self.deadline,
            Phase::Closing => Some(self.created_at),
            Phase::Complete { .. } => None,
        }
    }

    /// `result` is its fetched result, for a reader who may see it.
    pub fn document(&self, mut terms: Terms, result: Option<Json>) -> SocialTaskDocument {
        if result.is_some() {
            terms.status = COMPLETE.into();
        }
        SocialTaskDocument {
            social_task_id: self.id.clone(),
            version: self.version,
            terms,
            verification_id: self.verification_id.clone(),
            voting_result: result,
            warnings: self.warnings.clone(),
            created_at: self.created_at,
        }
    }
}

impl Payloads for SocialTask {
    fn payloads(&self) -> Vec<&Payload> {
        [&self.terms].into_iter().chain(&self.result).collect()
    }

    fn payloads_mut(&mut self) -> Vec<&mut Payload> {
        [&mut self.terms]
            .into_iter()
            .chain(&mut self.result)
            .collect()
    }
}
