//! Creating: one commit holds the head, its blobs, its first event and all that points to it.

use std::time::Duration;

use countersign_checks::json::Json;
use countersign_domain::agent::Caller;
use countersign_domain::names::{SubjectId, TaskId, VerificationId};
use countersign_domain::payload::Payload;
use countersign_domain::policy::{AttemptsPer, Policy};
use countersign_domain::refusal::Refusal;
use countersign_domain::verification::{CreateContext, CreateRequest, Verification};

use crate::check_pool;
use crate::clock::now;
use crate::error::{Error, Result};
use crate::storage::idempotency::{Created, Idempotency};
use crate::storage::retry::retry;
use crate::storage::store::{Expect, Record, Write};
use crate::storage::{blobs, record_keys};
use crate::verifications::Verifications;
use crate::verifications::writes::{Extras, writes};

const UNNAMED_TASK_LASTS: Duration = Duration::from_secs(24 * 3600);

impl Verifications {
    pub async fn create(
        &self,
        caller: &Caller,
        request: &CreateRequest,
        once: &Idempotency,
    ) -> Result<Created<Verification>> {
        let author = request.subject_id.clone().unwrap_or_else(|| caller.name());
        caller.may_act_for(&author)?;
        retry(|| async {
            if let Some(id) = once.earlier(&self.storage).await? {
                return Ok(Created::repeat(self.head(&id).await?.value));
            }
            let (now, policy) = (now(), self.policy_for(caller, &author, request).await?);
            let given = CreateContext {
                id: VerificationId::new(now, rand::random()),
                now,
                actor: caller.name(),
                author: author.clone(),
                authenticated: !self.agents.is_open(),
                policy: policy.clone(),
            };
            let names_task = request.task_id.is_some();
            let (runs_checks, request) =
                (policy.is_some() || request.runs_checks(), request.clone());
            let mut transition =
                check_pool::run_if(runs_checks, || Verification::create(request, given)).await??;
            let effects = self.schedule_judges(&mut transition).await?;
            let (made, Some(event)) = transition.finish() else {
                return Err(Error::Internal("a creation had no event".into()));
            };

            let mut head = made.clone();
            let mut extras = Extras {
                writes: blobs::spill(&mut head),
                effects,
                selection_id: None,
            };
            self.add_postings_and_notices(None, &head, now, &mut extras)
                .await?;
            extras
                .writes
                .extend(once.idempotency_write(head.id.as_str()));
            if let Some(policy) = policy.filter(|policy| policy.max_attempts.is_some()) {
                extras
                    .writes
                    .push(self.count_attempt(&policy, &made, names_task).await?);
            }
            let writes = writes(None, &mut head, Expect::Absent, &event, extras);
            self.commit_head(&head, writes).await?;
            super::change::count_verdict(None, &head);
            Ok(Created::new(made))
        })
        .await
    }

    /// An author with a required policy gets that one, whatever it asks for.
    async fn policy_for(
        &self,
        caller: &Caller,
        author: &SubjectId,
        request: &CreateRequest,
    ) -> Result<Option<Policy>> {
        if let Some(name) = self
            .agents
            .find_agent(caller, author)
            .await?
            .and_then(|agent| agent.required_policy)
        {
            let detail = format!(
                "\"{author}\" is held to policy \"{name}\", which is not stored; ask the operator"
            );
            let policy = self
                .policies
                .find_policy(&name)
                .await?
                .ok_or(Refusal::conflict("unknown_policy", detail))?;
            request
                .steering_fields()
                .try_for_each(|field| policy.admits_field(field))?;
            return Ok(Some(policy));
        }
        request.check_one_plan()?;
        let Some(name) = &request.policy else {
            return Ok(None);
        };
        let detail = format!(
            "policy: there is none named \"{name}\"; check the spelling, or ask the operator"
        );
        Ok(Some(
            self.policies
                .find_policy(name)
                .await?
                .ok_or(Refusal::invalid_plan(detail))?,
        ))
    }

    /// With no task named, each request would be a task of its own. So the same work on the same input is
    /// then taken for one task, until it has not been sent for a while.
    async fn count_attempt(
        &self,
        policy: &Policy,
        attempt: &Verification,
        names_task: bool,
    ) -> Result<Write> {
        let digest =
            |payload: &Option<Payload>| payload.as_ref().and_then(Payload::json).map(Json::digest);
        let task = match names_task {
            true => attempt.task_id.to_string(),
            false => format!("\n{:?}", [digest(&attempt.input), digest(&attempt.work)]),
        };
        let key = |sub_task| {
            record_keys::digest(
                "attempts",
                &[
                    policy.name.as_str(),
                    attempt.author.as_str(),
                    &task,
                    sub_task,
                ],
            )
        };
        let of_sub_task = key(attempt.sub_task_id.as_ref().map_or("", TaskId::as_str));
        let key = if policy.attempts_per == Some(AttemptsPer::SubTask) {
            of_sub_task.clone()
        } else {
            key("")
        };
        let (record, now) = (self.storage.store.get(&key).await?, attempt.created_at);
        let expect = record.as_ref().map(|record| record.revision).into();
        // A task's count starts from that of its sub-task, if the policy has been counting by those.
        let record = if record.is_none() && key != of_sub_task {
            self.storage.store.get(&of_sub_task).await?
        } else {
            record
        };
        let current = record.filter(|record| record.expires_at.is_none_or(|at| now < at));
        let made = current
            .map(|record| record.read::<u32>())
            .transpose()?
            .map_or(0, |count| count.value);
        policy.admits_attempt(made)?;
        let expires_at = (!names_task).then(|| now.after(UNNAMED_TASK_LASTS));
        Ok(Record {
            expires_at,
            ..Record::of(key, &(made + 1))
        }
        .put_if(expect))
    }
}
