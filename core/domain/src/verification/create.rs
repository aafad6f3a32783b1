//! From a request to a verification: which plan it runs, and what the service can settle at once.

use countersign_checks::json::{Json, present};
use countersign_checks::{Budget, Scope, is_schema};
use serde::Deserialize;
use utoipa::ToSchema;

use super::event::EventData;
use super::stage::Gate;
use super::{Credits, EventType, PlanSource, Stage, Status, Transition, Verification};
use crate::answer::{ResultStatus, quote};
use crate::compile::CompiledPlan;
use crate::ending::Ending;
use crate::limits::{METADATA_BYTES, TEXT_BYTES};
use crate::method::{Automatic, Method, Named, Start};
use crate::names::{Name, SubjectId, TaskId, VerificationId};
use crate::parsed_plan::{ParsedPlan, ParsedStage};
use crate::payload::Payload;
use crate::plan::{DisputeTerms, MethodName, Plan, StagePlan};
use crate::policy::{AuthorField, Policy};
use crate::refusal::Refusal;
use crate::time::{Seconds, Time};

/// The deadline of a verification that holds credits or locks stakes, and names none.
const LONGEST_HOLD: Seconds = Seconds::whole(7 * 24 * 3600);

#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateRequest {
    /// The author; by default the caller.
    pub subject_id: Option<SubjectId>,
    /// By default the new id.
    pub task_id: Option<TaskId>,
    pub sub_task_id: Option<TaskId>,
    /// Shown to verifiers, and never fetched.
    pub sub_task_data_ptr: Option<String>,
    pub workflow_level: Option<Name>,
    pub verification_type: Option<Name>,
    pub single_subject_results: Option<Vec<SeatRequest>>,
    pub multi_agent_results: Option<Vec<SeatRequest>>,
    /// What was asked.
    #[serde(default, deserialize_with = "present")]
    pub input: Option<Json>,
    /// What was made.
    #[serde(default, deserialize_with = "present")]
    pub work: Option<Json>,
    /// What good means.
    #[serde(default, deserialize_with = "present")]
    pub criteria: Option<Json>,
    pub task_type: Option<Name>,
    pub metadata: Option<Json>,
    pub deadline: Option<Time>,
    pub plan: Option<Plan>,
    pub policy: Option<Name>,
    /// Accepted from clients that send it; the document shows the server's own time.
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
}

/// A pending seat for a named verifier.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SeatRequest {
    pub target_subject_id: SubjectId,
    pub status: Option<ResultStatus>,
    pub deadline: Option<Time>,
    pub submission_time: Option<Time>,
    pub verification_result: Option<Json>,
    pub verification_output: Option<Json>,
}

/// What the service adds to a request.
#[derive(Debug, Clone)]
pub struct CreateContext {
    pub id: VerificationId,
    pub now: Time,
    pub actor: SubjectId,
    pub author: SubjectId,
    pub authenticated: bool,
    /// The policy that the request names, or that its author is held to.
    pub policy: Option<Policy>,
}

impl SeatRequest {
    /// The seat, or why it is not a pending one.
    pub(super) fn named(&self, single: bool) -> Result<Named, String> {
        let filled = |part: &Option<Json>| part.as_ref().is_some_and(|part| part.text() != "{}");
        if self
            .status
            .is_some_and(|status| status != ResultStatus::Pending)
            || filled(&self.verification_result)
            || filled(&self.verification_output)
        {
            return Err(format!(
                "the seat of \"{}\" must be pending and empty; an answer comes only from its verifier, \
                 by submit-result",
                self.target_subject_id
            ));
        }
        Ok(Named {
            subject: self.target_subject_id.clone(),
            single,
            deadline: self.deadline,
        })
    }
}

impl CreateRequest {
    /// Whether making it runs a schema or a rule, which needs a thread with a large stack.
    pub fn runs_checks(&self) -> bool {
        self.plan.is_some()
            || self
                .verification_type
                .as_ref()
                .is_some_and(|kind| kind.as_str() == "auto")
    }

    /// Those of its fields that would steer a policy's check.
    pub fn steering_fields(&self) -> impl Iterator<Item = AuthorField> {
        let criteria = self
            .criteria
            .as_ref()
            .filter(|it| it.text() != "null")
            .map(|_| AuthorField::Criteria);
        criteria
            .into_iter()
            .chain(self.task_type.as_ref().map(|_| AuthorField::TaskType))
    }

    /// Refuses a request that says in two ways who verifies.
    pub fn check_one_plan(&self) -> Result<(), Refusal> {
        let mut lists = [&self.single_subject_results, &self.multi_agent_results]
            .into_iter()
            .flatten();
        let ways = [
            self.plan.is_some(),
            self.policy.is_some(),
            lists.any(|seats| !seats.is_empty()),
        ];
        if ways.into_iter().filter(|given| *given).count() > 1 {
            return Err(Refusal::invalid_plan(
                "give one of plan, policy, or seats in the results lists; a plan names verifiers in a direct stage",
            ));
        }
        Ok(())
    }

    fn named(&self) -> Result<Vec<Named>, Refusal> {
        let singles = self
            .single_subject_results
            .iter()
            .flatten()
            .map(|seat| seat.named(true));
        let others = self
            .multi_agent_results
            .iter()
            .flatten()
            .map(|seat| seat.named(false));
        singles
            .chain(others)
            .collect::<Result<_, _>>()
            .map_err(Refusal::invalid)
    }

    fn default_plan(&self) -> Plan {
        let stage = |method| StagePlan {
            method,
            ..StagePlan::default()
        };
        Plan::of(
            match (
                self.verification_type.as_ref().map(Name::as_str),
                &self.criteria,
            ) {
                (Some("auto"), Some(criteria)) if is_schema(criteria) => StagePlan {
                    schema: Some(criteria.clone()),
                    ..stage(MethodName::Schema)
                },
                (Some("auto" | "single"), _) => stage(MethodName::Ranked),
                (Some("multi"), _) => StagePlan {
                    seats: Some(3),
                    ..stage(MethodName::Ranked)
                },
                _ => stage(MethodName::Job),
            },
        )
    }
}

/// The default plan for seats that a request names, and its one stage.
pub(super) fn plan_for_seats(
    named: Vec<Named>,
    author: &SubjectId,
) -> Result<(ParsedPlan, Stage), Refusal> {
    let singles: Vec<_> = named
        .iter()
        .filter(|seat| seat.single)
        .map(|seat| seat.subject.clone())
        .collect();
    let stage = StagePlan {
        method: MethodName::Direct,
        subjects: Some(named.iter().map(|seat| seat.subject.clone()).collect()),
        required: (!singles.is_empty()).then_some(singles),
        await_all: Some(true),
        ..StagePlan::default()
    };
    let plan = ParsedPlan::parse(Plan::of(stage))
        .and_then(|plan| plan.check_author(author).map(|()| plan))
        .map_err(|refusal| {
            let (_, fault) = refusal.detail.split_once(": ").unwrap_or_default();
            Refusal::invalid_plan(format!(
                "single_subject_results and multi_agent_results: {fault}"
            ))
        })?;
    let stage = new_stage(&plan.stages[0], Gate::Run, Method::direct(named));
    Ok((plan, stage))
}

fn new_stage(plan: &ParsedStage, gate: Gate, method: Method) -> Stage {
    let asking = &plan.method.asking;
    Stage {
        place: plan.path,
        gate,
        method,
        seats: plan.method.seats,
        decide: asking.decide.unwrap_or_default(),
        await_all: asking.await_all,
        timeout_seconds: asking.timeout_seconds,
        opened_at: None,
        staffed: false,
        lapsed: false,
        ending: None,
        notes: Vec::new(),
    }
}

/// Runs every `when`, schema and rule that can matter, under one budget.
fn stages_of(plan: &ParsedPlan, compiled: &CompiledPlan, request: &CreateRequest) -> Vec<Stage> {
    let metadata = request.metadata.clone().unwrap_or_else(Json::empty_object);
    let mut scope = Scope::default();
    for (name, value) in [
        ("input", request.input.as_ref()),
        ("work", request.work.as_ref()),
        ("metadata", Some(&metadata)),
    ] {
        if let Some(value) = value.filter(|_| compiled.reads(name)) {
            scope.bind(name, value);
        }
    }
    let mut budget = Budget::default();
    // Once a stage has failed the work, no later one gets its turn.
    let mut has_failed = false;
    let mut stages = Vec::new();
    for (parsed, compiled) in plan.stages.iter().zip(&compiled.0) {
        let when = compiled.when.as_ref().filter(|_| !has_failed);
        let gate = match when.map(|when| when.as_ref()?.holds(&scope, &mut budget)) {
            None | Some(Ok(true)) => Gate::Run,
            Some(Ok(false)) => Gate::Skip,
            Some(Err(fault)) => Gate::Broken(quote(&format!(
                "its \"when\" could not be evaluated: {fault}"
            ))),
        };
        let finding = match &compiled.check {
            Some(check) if !has_failed && gate == Gate::Run => {
                check.run(request.work.as_ref(), &scope, &mut budget)
            }
            _ => Automatic::not_run(),
        };
        has_failed |= parsed.path.fallback == 0 && finding.ending == Ending::Failed;
        let fee = plan.fee;
        let method = parsed.method.settings.start(Start { fee, finding });
        let mut stage = new_stage(parsed, gate, method);
        // Where answers are paid for, everyone who was asked gets the chance to earn.
        stage.await_all |= fee.is_some();
        stages.push(stage);
    }
    stages
}

impl Verification {
    /// Creates the verification. Unlike other transitions, this always produces an event.
    pub fn create(mut request: CreateRequest, given: CreateContext) -> Result<Transition, Refusal> {
        let CreateContext {
            id,
            now,
            actor,
            author,
            authenticated,
            policy,
        } = given;
        Refusal::unless_within(
            "metadata",
            request.metadata.as_ref().map_or(0, Json::size),
            METADATA_BYTES,
        )?;
        let pointer = request.sub_task_data_ptr.as_ref().map_or(0, String::len);
        Refusal::unless_within("sub_task_data_ptr", pointer, TEXT_BYTES)?;

        let named = request.named()?;
        let (source, plan) = match (policy, request.plan.take()) {
            (
                Some(Policy {
                    name,
                    version,
                    plan,
                    criteria,
                    task_type,
                    ..
                }),
                _,
            ) => {
                request.criteria = criteria.or(request.criteria);
                request.task_type = task_type.or(request.task_type);
                (PlanSource::Policy { name, version }, Some(plan))
            }
            (None, Some(plan)) => (PlanSource::Request, Some(plan)),
            (None, None) => (
                PlanSource::Default,
                named.is_empty().then(|| request.default_plan()),
            ),
        };
        let (plan, stages) = match plan {
            Some(plan) => {
                let plan = ParsedPlan::parse(plan)?;
                plan.check_author(&author)?;
                let compiled = match source {
                    PlanSource::Policy { .. } => CompiledPlan::of_stored(&plan),
                    PlanSource::Request | PlanSource::Default => CompiledPlan::of(&plan)?,
                };
                let stages = stages_of(&plan, &compiled, &request);
                (plan, stages)
            }
            None => plan_for_seats(named, &author).map(|(plan, stage)| (plan, vec![stage]))?,
        };

        let (fee, min_stake, hold) = (plan.fee, plan.min_stake, plan.greatest_cost());
        let ties_up_credits = hold > 0 || min_stake > 0;
        let deadline = request
            .deadline
            .or_else(|| ties_up_credits.then(|| now.after(LONGEST_HOLD)));
        let work_digest = request.work.as_ref().map(Json::digest);
        let mut state = Self {
            version: 0,
            status: Status::Pending,
            author,
            task_id: request.task_id.unwrap_or_else(|| TaskId::from(&id)),
            id,
            sub_task_id: request.sub_task_id,
            sub_task_data_ptr: request.sub_task_data_ptr,
            workflow_level: request.workflow_level,
            verification_type: request.verification_type,
            task_type: request.task_type,
            authenticated,
            created_at: now,
            updated_at: request.updated_at,
            deadline,
            decided_at: None,
            work_digest: work_digest.clone(),
            input: request.input.map(Payload::Inline),
            work: request.work.map(Payload::Inline),
            criteria: request.criteria.map(Payload::Inline),
            metadata: request.metadata.map(Payload::Inline),
            first_metadata: None,
            plan: Some(Payload::Inline(plan.json)),
            source,
            stages,
            current: 0,
            seats: Vec::new(),
            credits: (fee.is_some() || min_stake > 0).then_some(Credits {
                fee,
                min_stake,
                hold,
            }),
            // The filter stays in the plan, which a deletion erases.
            dispute_terms: plan.dispute.map(|terms| DisputeTerms {
                filter: None,
                ..terms
            }),
            rounds: Vec::new(),
            audit: None,
            ruling: None,
            selections: None,
            edits: 0,
            deleted: false,
        };
        state.selections = state.picks_verifiers().then(Vec::new);
        let data = EventData {
            work_digest,
            ..EventData::default()
        };
        let mut transition = Transition {
            state,
            now,
            data,
            cause: Some((EventType::Created, actor)),
        };
        if request.deadline.is_some_and(|deadline| deadline <= now) {
            transition.conclude(Status::Expired);
        } else {
            transition.open_stage(0);
            transition.advance();
        }
        Ok(transition)
    }
}
