//! What the service does for a verification unasked: it lets deadlines fall, finds verifiers, and
//! holds votes.

use super::writes::timer;
use crate::app::blobs::Stash;
use crate::app::selections::{log, shortlist};
use crate::app::social::new_task_writes;
use crate::app::store::Write;
use crate::app::{App, Result, fresh_id, keys, now};
use crate::domain::caller::Caller;
use crate::domain::json::Json;
use crate::domain::limits::SEATS;
use crate::domain::method::{Bid, Need, Poll};
use crate::domain::names::{SocialTaskId, SubjectId, VerificationId};
use crate::domain::plan::StagePlan;
use crate::domain::selection::{Selection, Shortlist};
use crate::domain::social::{SocialTask, Terms, TermsRequest};
use crate::domain::time::Time;
use crate::domain::verification::{Command, Transition, Verification};
use crate::domain::voting::VotingType;

impl App {
    /// One attempt at one step. If more is due, the timer that it writes is due too.
    pub(in crate::app) async fn attend(&self, id: &VerificationId, done: Option<Write>) -> Result<()> {
        let _turn = self.turns.take(id.as_str()).await;
        let Some(before) = self.load::<Verification>(&keys::verification(id)).await? else {
            return self
                .commit(vec![done.unwrap_or_else(|| crate::app::records::delete(keys::timer(id)))])
                .await;
        };
        let mut at = now();
        // A vote that the verification's deadline ends is counted first, as of just before it.
        if let Some(Need::Count(task)) = before.value.need(at)
            && let Some(deadline) = before.value.deadline.filter(|deadline| *deadline <= at)
        {
            self.close_early(&task, false).await?;
            at = Time::from_micros(deadline.micros() - 1);
        }
        let mut transition = Transition::begin(before.value.clone(), at);
        let mut others: Vec<Write> = done.into_iter().collect();
        if let Some(need) = transition.state().need(at)
            && let Some(command) = self.supply(need, transition.state(), &mut others).await?
        {
            transition = transition.apply(&Caller::Operator, command)?;
        }
        match transition.finish() {
            (after, Some(event)) => {
                // `save` sets the timer when its time changes. If not, it may hold a failure's backoff.
                others.extend((after.next_due() == before.value.next_due()).then(|| timer(&after)));
                self.save(before, after, &event, others, &Stash::default()).await.map(drop)
            }
            (unchanged, None) => {
                others.extend([Write::Check(keys::verification(id), before.unchanged()), timer(&unchanged)]);
                self.commit(others).await
            }
        }
    }

    async fn supply(
        &self,
        need: Need,
        state: &Verification,
        writes: &mut Vec<Write>,
    ) -> Result<Option<Command>> {
        let stage = self.stage_plan(state).await?;
        Ok(match need {
            Need::Verifiers => Some(self.pick(state, &stage, None, writes).await?),
            Need::Bidders(bids) => Some(self.pick(state, &stage, Some(bids), writes).await?),
            Need::Poll => Some(self.open_poll(state, &stage, writes).await?),
            Need::Count(task) => self.read_poll(state, &stage, &task).await?,
        })
    }

    async fn sift(
        &self,
        state: &Verification,
        stage: &StagePlan,
        names: Vec<SubjectId>,
    ) -> Result<Shortlist> {
        let roster = self.roster().await?;
        shortlist(self.requirements(state, stage, &roster).await?, roster, Some(names)).await
    }

    async fn pick(
        &self,
        state: &Verification,
        stage: &StagePlan,
        bids: Option<Vec<Bid>>,
        writes: &mut Vec<Write>,
    ) -> Result<Command> {
        let roster = self.roster().await?;
        let terms = self.requirements(state, stage, &roster).await?;
        let bidders = bids.as_ref().map(|bids| bids.iter().map(|bid| bid.subject_id.clone()).collect());
        let mut list = shortlist(terms.clone(), roster, bidders).await?;
        list.of_bidders = bids.is_some();
        for candidate in &mut list.candidates {
            candidate.price =
                bids.iter().flatten().find(|bid| bid.subject_id == candidate.subject_id).map(|it| it.price);
        }
        if terms.families.is_some() {
            list.one_per_family();
        }
        list.candidates.truncate(SEATS);
        let selection = Selection::of(fresh_id(), &list, SEATS, &terms, SubjectId::service(), now());
        let seated: Vec<_> = state.would_seat(&list).iter().map(|it| it.subject_id.clone()).collect();
        let (selected, verification_id) = (seated.first().cloned(), Some(state.id.clone()));
        writes.push(log(&Selection { selected, seated, verification_id, ..selection }));
        Ok(Command::Seat(list))
    }

    async fn open_poll(
        &self,
        state: &Verification,
        stage: &StagePlan,
        writes: &mut Vec<Write>,
    ) -> Result<Command> {
        let (choices, usual_type, goal) = match &stage.candidates {
            None => (Poll::CHOICES.map(String::from).to_vec(), VotingType::Majority, "verify"),
            Some(candidates) => {
                let list = self.sift(state, stage, candidates.clone()).await?;
                if list.candidates.is_empty() {
                    return Ok(Command::Seat(list));
                }
                let names = list.candidates.iter().map(|candidate| candidate.subject_id.to_string());
                (names.collect(), VotingType::Plurality, "elect_verifier")
            }
        };
        let now = now();
        let closes = stage.voting_seconds.or(stage.timeout_seconds).map(|span| now.after(span));
        let request = TermsRequest {
            voting_type: Some(stage.voting_type.unwrap_or(usual_type)),
            invited_subject_ids: Some(stage.electorate().to_vec()),
            goal_data: Some(Json::of(&serde_json::json!({"decision": goal, "verification_id": state.id}))),
            deadline_time: Time::earliest(closes, state.deadline)
                .map(|at| Json::of(&(at.micros() as f64 / 1e6))),
            choices: Some(choices),
            ..TermsRequest::default()
        };
        let terms = Terms::new(SubjectId::service(), request)?;
        let id = SocialTaskId::new(now, rand::random());
        let task = SocialTask {
            verification_id: Some(state.id.clone()),
            ..SocialTask::new(id.clone(), &terms, Vec::new(), now)
        };
        writes.extend(new_task_writes(task, &terms, 20));
        Ok(Command::OpenPoll(id))
    }

    async fn read_poll(
        &self,
        state: &Verification,
        stage: &StagePlan,
        task: &SocialTaskId,
    ) -> Result<Option<Command>> {
        let Some((result, voted)) = self.result_of(task).await? else { return Ok(None) };
        let winner = Poll::winner(&result, voted).ok().filter(|_| stage.candidates.is_some());
        let elected = match winner.and_then(|winner| winner.parse().ok()) {
            Some(winner) => self.sift(state, stage, vec![winner]).await?.candidates.pop(),
            None => None,
        };
        Ok(Some(Command::ClosePoll { result, voted, invited: stage.electorate().len(), elected }))
    }
}
