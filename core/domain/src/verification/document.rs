//! The document that callers read: a verification with its values in place, as far as they may see.

use countersign_checks::json::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::review::{OperatorFinding, Review};
use super::{Credits, PlanSource, Stage, Status, Verdict, Verification, Visibility};
use crate::answer::{Answer, ResultData, ResultStatus};
use crate::ending::Ending;
use crate::limits::PUSH_BYTES;
use crate::method::Bid;
use crate::names::{Name, SocialTaskId, SubjectId, TaskId, VerificationId};
use crate::payload::Payload;
use crate::plan::{MethodName, Plan};
use crate::seat::{Seat, SeatState};
use crate::time::Time;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Document {
    pub verification_id: VerificationId,
    pub version: u64,
    pub status: Status,
    pub verdict: Option<Verdict>,
    pub subject_id: SubjectId,
    pub task_id: TaskId,
    pub sub_task_id: Option<TaskId>,
    sub_task_data_ptr: Option<String>,
    workflow_level: Option<Name>,
    verification_type: Option<Name>,
    task_type: Option<Name>,
    /// Left out if none was sent, since `null` is a value here. So are `work` and `criteria`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub criteria: Option<Json>,
    work_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) metadata: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Plan>)]
    pub(super) plan: Option<Json>,
    pub(super) policy: Option<Name>,
    policy_version: Option<u64>,
    /// How far each stage has got. Empty for one who may still answer.
    stages: Vec<StageProgress>,
    single_subject_results: Vec<SeatResult>,
    multi_agent_results: Vec<SeatResult>,
    /// What the plan holds and pays, if it names credits.
    #[serde(skip_serializing_if = "Option::is_none")]
    credits: Option<Credits>,
    /// One for each verdict that was provisional, oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    reviews: Option<Vec<Review>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit: Option<OperatorFinding>,
    /// One that came when the status was final, and changed only reputations.
    #[serde(skip_serializing_if = "Option::is_none")]
    ruling: Option<OperatorFinding>,
    deadline: Option<Time>,
    created_at: Time,
    pub updated_at: Option<Time>,
    /// False if it was made on a server with no keys.
    authenticated: bool,
    /// In a push: bulky fields were left out, and a GET has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    partial: Option<bool>,
}

/// What subscribers get when a verification is deleted.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Tombstone {
    pub verification_id: VerificationId,
    pub version: u64,
    pub deleted: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, ToSchema)]
struct StageProgress {
    stage: usize,
    /// 0 for the stage itself, 1 for its fallback, and so on.
    fallback: usize,
    method: MethodName,
    /// Absent until the stage has its turn.
    opened_at: Option<Time>,
    /// Absent until it ends.
    ending: Option<Ending>,
    social_task_id: Option<SocialTaskId>,
    /// For an adaptive stage, as in the verdict.
    confidence: Option<f64>,
    /// Best first, once bidding has closed.
    bids: Option<Vec<Bid>>,
}

#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum SeatStatus {
    Pending,
    InProgress,
    Completed,
    Failed,
    Error,
    Declined,
    Expired,
    Cancelled,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
struct SeatResult {
    target_subject_id: SubjectId,
    status: SeatStatus,
    /// The index of its stage in the plan, from 0.
    stage: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<usize>,
    deadline: Option<Time>,
    submission_time: Option<Time>,
    submitted_by: Option<SubjectId>,
    /// How the result was read.
    answer: Option<Answer>,
    verification_result: Json,
    verification_output: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    price: Option<u64>,
    /// The seat went to another verifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaced: Option<bool>,
    /// It closed after its stage was decided, and changed nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    late: Option<bool>,
    /// Its answer is withheld, because the reader may still answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden: Option<bool>,
}

fn value(payload: &Option<Payload>) -> Option<Json> {
    payload.as_ref()?.json().cloned()
}

impl Document {
    /// The fields that a PUT may send back but not change.
    pub(super) const FIELDS: &[&str] = &[
        "verification_id",
        "version",
        "status",
        "verdict",
        "subject_id",
        "task_id",
        "sub_task_id",
        "sub_task_data_ptr",
        "task_type",
        "input",
        "work",
        "criteria",
        "work_digest",
        "plan",
        "policy",
        "policy_version",
        "stages",
        "credits",
        "reviews",
        "audit",
        "ruling",
        "deadline",
        "created_at",
        "authenticated",
    ];

    /// Payloads that have not been fetched are left out.
    pub fn of(state: &Verification, visibility: &Visibility) -> Self {
        let (policy, policy_version) = match &state.source {
            PlanSource::Policy { name, version } => (Some(name.clone()), Some(*version)),
            _ => (None, None),
        };
        // The stage that a verifier is here for. To one who is blind, a later seat would tell how it ended.
        let position = match visibility {
            Visibility::Whole => None,
            Visibility::Verifier { subject, blind, .. } => {
                let seat = state.seats.iter().rfind(|seat| seat.subject == *subject);
                let asked_now =
                    *blind && state.stages[state.current].method.social_task().is_some();
                let held = seat.filter(|seat| seat.is_open() || !asked_now);
                Some(held.map_or(state.current, |seat| seat.position))
            }
        };
        let visible = |seat: &&Seat| !visibility.is_blind() || Some(seat.position) <= position;
        let seats = |single: bool| {
            let seats = state
                .seats
                .iter()
                .filter(visible)
                .filter(|seat| seat.single == single);
            seats
                .map(|seat| SeatResult::of(seat, &state.stages[seat.position], visibility))
                .collect()
        };
        let stage_criteria = position.and_then(|position| {
            state
                .read_plan()?
                .stages
                .get(position)?
                .method
                .asking
                .criteria
                .clone()
        });
        let stages = state
            .stages
            .iter()
            .enumerate()
            .filter(|_| !visibility.is_blind());
        Self {
            verification_id: state.id.clone(),
            version: state.version,
            status: visibility.status_of(state),
            verdict: state.verdict().filter(|_| !visibility.is_blind()),
            subject_id: state.author.clone(),
            task_id: state.task_id.clone(),
            sub_task_id: state.sub_task_id.clone(),
            sub_task_data_ptr: state.sub_task_data_ptr.clone(),
            workflow_level: state.workflow_level.clone(),
            verification_type: state.verification_type.clone(),
            task_type: state.task_type.clone(),
            input: value(&state.input),
            work: value(&state.work),
            criteria: stage_criteria.or_else(|| value(&state.criteria)),
            work_digest: state.work_digest.clone(),
            metadata: state
                .shown_metadata()
                .cloned()
                .or_else(|| Some(Json::empty_object())),
            plan: value(&state.plan),
            policy,
            policy_version,
            stages: stages
                .map(|(position, stage)| StageProgress::of(stage, position, state))
                .collect(),
            single_subject_results: seats(true),
            multi_agent_results: seats(false),
            credits: state.credits,
            reviews: (visibility.sees_status() && !state.rounds.is_empty()).then(|| {
                state
                    .rounds
                    .iter()
                    .map(|round| Review::of(round, visibility))
                    .collect()
            }),
            audit: state.audit.clone().filter(|_| !visibility.is_blind()),
            ruling: state.ruling.clone().filter(|_| !visibility.is_blind()),
            deadline: state.deadline,
            created_at: state.created_at,
            updated_at: state.updated_at,
            authenticated: state.authenticated,
            partial: None,
        }
    }

    /// The document as one WebSocket frame. It sheds its bulk in steps until it fits, and keeps the verdict.
    pub fn into_push(mut self, whole: bool) -> Json {
        let shed: [fn(&mut Self); 4] = [
            |it| {
                (it.input, it.work, it.criteria, it.metadata, it.plan) =
                    (None, None, None, None, None);
                for seat in it
                    .single_subject_results
                    .iter_mut()
                    .chain(&mut it.multi_agent_results)
                {
                    seat.verification_result = Json::empty_object();
                    seat.verification_output = Json::empty_object();
                }
            },
            |it| {
                it.stages.iter_mut().for_each(|stage| stage.bids = None);
                it.reviews = None;
            },
            |it| {
                it.verdict
                    .iter_mut()
                    .for_each(|verdict| verdict.reasons.truncate(10))
            },
            |it| (it.single_subject_results, it.multi_agent_results) = (Vec::new(), Vec::new()),
        ];
        for (step, shed) in shed.into_iter().enumerate() {
            let text = Json::of(&self);
            if text.size() <= PUSH_BYTES && (whole || step > 0) {
                return text;
            }
            self.partial = Some(true);
            shed(&mut self);
        }
        Json::of(&self)
    }
}

impl StageProgress {
    fn of(stage: &Stage, position: usize, state: &Verification) -> Self {
        let awarded = stage.ending.is_some() || state.seats_at(position).next().is_some();
        Self {
            stage: stage.place.stage,
            fallback: stage.place.fallback,
            method: stage.method.name(),
            opened_at: stage.opened_at,
            ending: stage.ending,
            confidence: state.confidence_at(position),
            social_task_id: stage.method.social_task().cloned(),
            bids: stage
                .method
                .auction()
                .filter(|_| awarded)
                .map(|auction| auction.bids.clone()),
        }
    }
}

impl SeatResult {
    fn of(seat: &Seat, stage: &Stage, visibility: &Visibility) -> Self {
        let hidden = matches!(visibility, Visibility::Verifier { subject, blind: true, .. } if *subject != seat.subject);
        let sent = seat.submission.as_ref();
        let (status, answer) = match (&seat.state, sent.map(|sent| sent.status)) {
            (SeatState::Open, Some(ResultStatus::InProgress)) => (SeatStatus::InProgress, None),
            (SeatState::Open, _) => (SeatStatus::Pending, None),
            (SeatState::Answered { .. }, _) if hidden => (SeatStatus::Completed, None),
            (SeatState::Answered { answer, .. }, Some(ResultStatus::Failed)) => {
                (SeatStatus::Failed, Some(*answer))
            }
            (SeatState::Answered { answer, .. }, Some(ResultStatus::Error)) => {
                (SeatStatus::Error, Some(*answer))
            }
            (SeatState::Answered { answer, .. }, _) => (SeatStatus::Completed, Some(*answer)),
            (SeatState::Declined, _) => (SeatStatus::Declined, None),
            (SeatState::Expired, _) => (SeatStatus::Expired, None),
            (SeatState::Cancelled, _) => (SeatStatus::Cancelled, None),
        };
        let data = value(&seat.data)
            .filter(|_| !hidden)
            .and_then(|data| data.read::<ResultData>().ok());
        let ResultData {
            verification_result,
            verification_output,
        } = data.unwrap_or_default();
        Self {
            target_subject_id: seat.subject.clone(),
            status,
            stage: stage.place.stage,
            fallback: Some(stage.place.fallback).filter(|depth| *depth > 0),
            deadline: seat.deadline,
            submission_time: sent.map(|sent| sent.at),
            submitted_by: sent.map(|sent| sent.by.clone()),
            answer,
            verification_result: verification_result.unwrap_or_else(Json::empty_object),
            verification_output: verification_output.unwrap_or_else(Json::empty_object),
            price: seat.price,
            replaced: (seat.replaced && !hidden).then_some(true),
            late: (seat.late && !visibility.is_blind()).then_some(true),
            hidden: (hidden && sent.is_some()).then_some(true),
        }
    }
}
