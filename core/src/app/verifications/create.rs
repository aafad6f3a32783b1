//! Creating: one commit holds the head, its blobs, its first event and all that points to it.

use super::writes::{Extras, writes};
use crate::app::records::unchanged;
use crate::app::store::{Expect, Record, Write};
use crate::app::{App, Created, Error, Idempotency, Result, blobs, checks, keys, now, retry};
use crate::domain::caller::Caller;
use crate::domain::names::{SubjectId, TaskId, VerificationId};
use crate::domain::policy::Policy;
use crate::domain::refusal::Refusal;
use crate::domain::verification::{Circumstances, CreateRequest, Verification};

impl App {
    pub async fn create(
        &self,
        caller: &Caller,
        request: &CreateRequest,
        once: &Idempotency,
    ) -> Result<Created<Verification>> {
        let author = request.subject_id.clone().unwrap_or_else(|| caller.name());
        caller.may_act_for(&author)?;
        retry(|| async {
            if let Some(id) = once.earlier(self).await? {
                return Ok(Created::repeat(self.head(&id).await?.value));
            }
            let (now, policy) = (now(), self.policy_for(caller, &author, request).await?);
            let given = Circumstances {
                id: VerificationId::new(now, rand::random()),
                now,
                actor: caller.name(),
                author: author.clone(),
                authenticated: !self.is_open(),
                policy: policy.clone(),
            };
            let (runs_checks, request) = (policy.is_some() || request.runs_checks(), request.clone());
            let mut transition =
                checks::run_if(runs_checks, || Verification::create(request, given)).await??;
            let effects = self.summon_judges(&mut transition).await?;
            let (made, Some(event)) = transition.finish() else {
                return Err(Error::Internal("a creation had no event".into()));
            };

            let mut head = made.clone();
            let mut extras = Extras { writes: blobs::spill(&mut head), effects };
            self.follow_up(None, &head, now, &mut extras).await?;
            extras.writes.extend(once.receipt(head.id.as_str()));
            if let Some(policy) = policy.filter(|policy| policy.max_attempts.is_some()) {
                extras.writes.push(self.count_attempt(&policy, &head).await?);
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
        if let Some(name) = self.find_agent(caller, author).await?.and_then(|agent| agent.required_policy) {
            let detail =
                format!("\"{author}\" is held to policy \"{name}\", which is not stored; ask the operator");
            return Ok(Some(
                self.find_policy(&name).await?.ok_or(Refusal::conflict("unknown_policy", detail))?,
            ));
        }
        request.check_one_plan()?;
        let Some(name) = &request.policy else { return Ok(None) };
        let detail =
            format!("policy: there is none named \"{name}\"; check the spelling, or ask the operator");
        Ok(Some(self.find_policy(name).await?.ok_or(Refusal::invalid_plan(detail))?))
    }

    async fn count_attempt(&self, policy: &Policy, attempt: &Verification) -> Result<Write> {
        let sub_task = attempt.sub_task_id.as_ref().map_or("", TaskId::as_str);
        let names = [policy.name.as_str(), attempt.author.as_str(), attempt.task_id.as_str(), sub_task];
        let key = keys::digest("attempts", &names);
        let read = self.load::<u32>(&key).await?;
        let made = read.as_ref().map_or(0, |count| count.value);
        policy.admits_attempt(made)?;
        Ok(Record::of(key, &(made + 1)).put_if(unchanged(&read)))
    }
}
