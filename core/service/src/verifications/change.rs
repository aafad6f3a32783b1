//! A caller's change to a verification: one read, the domain's decision, one commit.

use countersign_checks::json::Json;
use countersign_domain::agent::{Caller, Role};
use countersign_domain::answer::ParsedAnswer;
use countersign_domain::names::{SubjectId, VerificationId};
use countersign_domain::refusal::Refusal;
use countersign_domain::selection::Requirements;
use countersign_domain::social::Vote;
use countersign_domain::time::Time;
use countersign_domain::verification::{
    Command, Document, Edit, Event, JuryBallot, Qualification, Status, TargetStage, Transition,
    Verification, Visibility,
};

use crate::agents::roster::Roster;
use crate::clock::now;
use crate::effects::staged_blobs::StagedBlobs;
use crate::effects::{Effect, Task};
use crate::error::Result;
use crate::storage::idempotency::Idempotency;
use crate::storage::record_keys;
use crate::storage::records::Stored;
use crate::storage::retry::retry;
use crate::storage::store::{Expect, Record, Write};
use crate::verifications::Verifications;
use crate::verifications::writes::{Extras, writes};

/// A command, before the facts that it needs have been looked up.
#[derive(Debug, Clone)]
pub enum Action {
    Submit {
        verifier: SubjectId,
        reading: ParsedAnswer,
        aim: TargetStage,
    },
    Claim {
        verifier: SubjectId,
    },
    Bid {
        verifier: SubjectId,
        price: u64,
    },
    Decline {
        verifier: SubjectId,
    },
    /// The body of a PUT.
    Edit(Json),
    Cancel,
    Delete,
    Dispute {
        by: SubjectId,
        reason: String,
    },
    JuryVote {
        juror: SubjectId,
        supports_worker: bool,
    },
    Rule {
        pass: bool,
        reason: Option<String>,
    },
    Audit {
        pass: bool,
    },
}

pub fn count_verdict(before: Option<Status>, after: &Verification) {
    if after.status.is_final() && !before.is_some_and(Status::is_final) {
        metrics::counter!("countersign_verdicts_total", "outcome" => after.status.to_string())
            .increment(1);
    }
}

impl Verifications {
    /// The head of a verification that exists and has not been deleted.
    pub(crate) async fn head(&self, id: &VerificationId) -> Result<Stored<Verification>> {
        let record = self
            .storage
            .store
            .get(&record_keys::verification(id))
            .await?;
        let head = record.map(|record| self.heads.read(&record)).transpose()?;
        Ok(head
            .filter(|head| !head.value.deleted)
            .ok_or_else(|| Refusal::not_found("verification", id))?)
    }

    pub async fn apply(
        &self,
        caller: &Caller,
        id: &VerificationId,
        action: &Action,
    ) -> Result<Verification> {
        self.apply_once(caller, id, action, &Idempotency::default())
            .await
    }

    pub async fn apply_once(
        &self,
        caller: &Caller,
        id: &VerificationId,
        action: &Action,
        once: &Idempotency,
    ) -> Result<Verification> {
        let staged = StagedBlobs::default();
        let _lock = self.locks.lock(id.as_str()).await;
        retry(|| async {
            let repeated = once
                .earlier::<VerificationId>(&self.storage)
                .await?
                .is_some();
            let (mut before, mut at) = (self.head(id).await?, now());
            if repeated {
                return Ok(before.value);
            }
            // The deadline would end the stage here with its ballots unread.
            if before.value.overdue_vote(at).is_some() {
                Box::pin(self.on_timer_locked(id, None)).await?;
                (before, at) = (self.head(id).await?, now());
            }
            let transition = Transition::begin(before.value.clone(), at);
            if let Action::Submit { verifier, .. } | Action::Claim { verifier } = action
                && let Some(refusal) = self.disqualification(transition.state(), verifier).await?
            {
                Box::pin(self.unseat(before, transition, verifier)).await?;
                return Err(refusal.into());
            }
            let mut extras = Extras {
                writes: Vec::from_iter(once.idempotency_write(id.as_str())),
                ..Extras::default()
            };
            let command = self
                .command(caller, action.clone(), transition.state(), &mut extras)
                .await?;
            let mut transition = transition.apply(caller, command)?;
            extras
                .effects
                .extend(self.schedule_judges(&mut transition).await?);
            match transition.finish() {
                (after, Some(event)) => self.save(before, after, &event, extras, &staged).await,
                (unchanged, None) => Ok(unchanged),
            }
        })
        .await
    }

    /// Adds what a change means outside its verification: credits, and notices.
    pub(super) async fn add_postings_and_notices(
        &self,
        before: Option<&Verification>,
        after: &Verification,
        at: Time,
        extras: &mut Extras,
    ) -> Result<()> {
        let postings = after.postings_since(before);
        extras
            .writes
            .extend(self.ledger.post(&after.id, &postings.now).await?);
        if !postings.later.is_empty() {
            extras.effects.push(Effect::now(Task::Settle {
                id: after.id.clone(),
                postings: postings.later,
            }));
        }
        extras
            .effects
            .extend(self.notifier.announce_change(before, after, at).await?);
        Ok(())
    }

    pub(super) async fn save(
        &self,
        mut before: Stored<Verification>,
        mut after: Verification,
        event: &Event,
        mut extras: Extras,
        staged: &StagedBlobs,
    ) -> Result<Verification> {
        self.add_postings_and_notices(Some(&before.value), &after, event.at, &mut extras)
            .await?;
        extras
            .writes
            .extend(staged.spill(&self.storage, &mut after).await?);
        let expect = before.unchanged();
        let writes = writes(Some(&mut before.value), &mut after, expect, event, extras);
        self.commit_head(&after, writes).await?;
        count_verdict(Some(before.value.status), &after);
        Ok(after)
    }

    async fn command(
        &self,
        caller: &Caller,
        action: Action,
        state: &Verification,
        extras: &mut Extras,
    ) -> Result<Command> {
        Ok(match action {
            Action::Submit {
                verifier,
                reading,
                aim,
            } => Command::Submit {
                qualification: self.qualification_for_offer(state, &verifier).await?,
                verifier,
                reading,
                aim,
            },
            Action::Claim { verifier } => Command::Claim {
                qualification: self.qualification_for_offer(state, &verifier).await?,
                verifier,
            },
            Action::Bid { verifier, price } => Command::Bid {
                qualification: self.qualification_for_offer(state, &verifier).await?,
                verifier,
                price,
            },
            Action::Decline { verifier } => Command::Decline { verifier },
            Action::Edit(body) => {
                state.may_manage(caller)?;
                let current: Document = self.document(state.clone(), &Visibility::Whole).await?;
                Command::Edit(Edit::between(&current, &body)?)
            }
            Action::Cancel => Command::Cancel {
                has_ballots: self.has_ballots(caller, state, extras).await?,
            },
            Action::Delete => Command::Delete {
                has_ballots: self.has_ballots(caller, state, extras).await?,
            },
            Action::Dispute { by, reason } => {
                let is_verifier = self
                    .agents
                    .find_agent(caller, &by)
                    .await?
                    .is_some_and(|agent| agent.role == Role::Verifier);
                let objection = Box::pin(self.challenger_objection(state, &by)).await?;
                Command::Dispute {
                    by,
                    reason,
                    is_verifier,
                    objection,
                }
            }
            Action::JuryVote {
                juror,
                supports_worker,
            } => {
                let earlier = self.eligibility.jury_ballot(state, &juror).await?;
                if let Some(round) = state.last_dispute().filter(|_| earlier.is_none()) {
                    let ballot = JuryBallot {
                        juror: juror.clone(),
                        supports_worker,
                    };
                    extras.writes.push(
                        Record::of(record_keys::jury_ballot(&state.id, round, &juror), &ballot)
                            .put(),
                    );
                }
                Command::JuryVote {
                    qualification: self.qualification_for_offer(state, &juror).await?,
                    juror,
                    supports_worker,
                    earlier,
                }
            }
            Action::Rule { pass, reason } => Command::Rule { pass, reason },
            Action::Audit { pass } => Command::Audit { pass },
        })
    }

    /// Whether anyone has voted in one of its `vote` stages, where that matters. If not, the commit is made
    /// to depend on nobody doing so meanwhile.
    async fn has_ballots(
        &self,
        caller: &Caller,
        state: &Verification,
        extras: &mut Extras,
    ) -> Result<bool> {
        let tasks: Vec<_> = state.votes().collect();
        if tasks.is_empty() || caller.is_operator() || state.status.is_final() {
            return Ok(false);
        }
        extras
            .writes
            .push(Write::Check(record_keys::voted(&state.id), Expect::Absent));
        for task in tasks {
            let votes = self
                .storage
                .load_all::<Vote>(record_keys::ballots(task))
                .await?;
            if votes.iter().any(|vote| vote.vote_data.is_some()) {
                return Ok(true);
            }
        }
        // A ballot that was taken back still counts.
        Ok(self
            .storage
            .store
            .get(&record_keys::voted(&state.id))
            .await?
            .is_some())
    }

    /// Why `by` may not dispute the open verdict, if the plan has a filter for that.
    async fn challenger_objection(
        &self,
        state: &Verification,
        by: &SubjectId,
    ) -> Result<Option<Refusal>> {
        if *by == state.author || state.open_round().is_none() {
            return Ok(None);
        }
        let Requirements {
            filter,
            values,
            task_type,
            trust_bias,
            ..
        } = self
            .eligibility
            .offer_requirements(state, &Roster::default())
            .await?;
        if filter.is_none() {
            return Ok(None);
        }
        let terms = Requirements {
            filter,
            values,
            task_type,
            trust_bias,
            any_role: true,
            ..Requirements::default()
        };
        self.objection(terms, by).await
    }

    /// Whether `verifier` qualifies for what is on offer. With no offer, nothing is looked up.
    async fn qualification_for_offer(
        &self,
        state: &Verification,
        verifier: &SubjectId,
    ) -> Result<Option<Qualification>> {
        if state.offer(now()).is_none() {
            return Ok(None);
        }
        Box::pin(async {
            self.eligibility
                .qualify(state, verifier, &self.agents.roster().await?)
                .await
                .map(Some)
        })
        .await
    }
}
