//! The seats of model judges: which need a call, what the judge is shown, and its answer.

use std::time::Duration;

use countersign_domain::agent::{Agent, Caller};
use countersign_domain::answer::{Answer, Reading};
use countersign_domain::endpoint::Judge;
use countersign_domain::method::Poll;
use countersign_domain::names::{SocialTaskId, SubjectId, VerificationId};
use countersign_domain::plan::Place;
use countersign_domain::selection::DEFAULT_LATENCY;
use countersign_domain::social::VoteRequest;
use countersign_domain::time::Time;
use countersign_domain::verification::{Document, Transition, Verification};
use countersign_domain::voting::Ballot;
use serde::{Deserialize, Serialize};

use crate::clock::now;
use crate::effects::{Effect, Lane};
use crate::eligibility::visibility::Viewer;
use crate::error::{Error, Result};
use crate::storage::idempotency::Idempotency;
use crate::storage::keys;
use crate::storage::retry::retry;
use crate::verifications::Verifications;
use crate::verifications::change::Action;

pub const JUDGE: &str = "judge";

/// The data of a judge's errand.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hearing {
    pub verification_id: VerificationId,
    pub judge: SubjectId,
    pub opened_at: Time,
    /// When the judge's own time is up. It is never the verification's deadline: by setting that, an author
    /// could make a judge give up early, and leave the verdict to whoever is asked next.
    pub deadline: Time,
    /// The position of its stage.
    position: usize,
    /// In a `vote` stage, the task that it votes in.
    social_task_id: Option<SocialTaskId>,
}

/// What a judge needs for its call.
pub struct Case {
    pub endpoint: Judge,
    pub document: Document,
    agent: Agent,
    place: Place,
}

impl Hearing {
    fn errand(&self) -> Effect {
        Effect::errand(JUDGE, Lane::Judges, format!("judge {}", self.judge), self)
    }
}

impl Verifications {
    /// Gives each judge that `transition` has seated a deadline, and the errand that calls it.
    pub(super) async fn summon_judges(&self, transition: &mut Transition) -> Result<Vec<Effect>> {
        let seated = transition.newly_seated();
        if seated.is_empty() || self.agents.features().await?.judges.is_none() {
            return Ok(Vec::new());
        }
        let roster = self.agents.registrations().await?;
        let judges =
            seated.iter().filter_map(|subject| roster.get(subject)).filter(|agent| agent.judge.is_some());
        let hearing = |agent: &Agent| {
            let deadline = transition
                .limit_seat(&agent.subject_id, agent.max_latency_seconds.unwrap_or(DEFAULT_LATENCY))?;
            let (state, judge) = (transition.state(), agent.subject_id.clone());
            let (verification_id, position) = (state.id.clone(), state.current);
            Some(
                Hearing {
                    verification_id,
                    judge,
                    opened_at: now(),
                    deadline,
                    position,
                    social_task_id: None,
                }
                .errand(),
            )
        };
        Ok(judges.filter_map(hearing).collect())
    }

    /// The errands of the judges among a `vote` stage's voters.
    pub(super) fn summon_voters(
        state: &Verification,
        task: &SocialTaskId,
        judges: &[&Agent],
        closes: Option<Time>,
    ) -> Vec<Effect> {
        let hearing = |agent: &&Agent| {
            let own = now().after(agent.max_latency_seconds.unwrap_or(DEFAULT_LATENCY));
            let hearing = Hearing {
                verification_id: state.id.clone(),
                judge: agent.subject_id.clone(),
                opened_at: now(),
                deadline: closes.unwrap_or(own),
                position: state.current,
                social_task_id: Some(task.clone()),
            };
            hearing.errand()
        };
        judges.iter().map(hearing).collect()
    }

    /// `None` once its answer is no longer wanted, which saves the call.
    pub async fn case(&self, hearing: &Hearing) -> Result<Option<Case>> {
        let case = self.open_case(hearing).await?;
        if case.is_none() {
            self.excuse(hearing).await?;
        }
        Ok(case)
    }

    /// A vote may have no deadline, so it is told not to wait for a judge that will not vote.
    async fn excuse(&self, hearing: &Hearing) -> Result<()> {
        let Some(task) = &hearing.social_task_id else { return Ok(()) };
        unless_refused(self.social.abstain(task, &hearing.judge).await).map(drop)
    }

    async fn open_case(&self, hearing: &Hearing) -> Result<Option<Case>> {
        let head = self.storage.load::<Verification>(&keys::verification(&hearing.verification_id)).await?;
        let Some(head) = head.map(|it| it.value).filter(|head| head.current == hearing.position) else {
            return Ok(None);
        };
        let awaited =
            hearing.social_task_id.is_some() || head.awaited().any(|seat| seat.subject == hearing.judge);
        let Some(stage) = head.open_stage().filter(|_| awaited && now() < hearing.deadline) else {
            return Ok(None);
        };
        let agent = self.agents.registered(&hearing.judge).await?;
        let Some((endpoint, agent)) = agent.and_then(|agent| Some((agent.judge.clone()?, agent))) else {
            return Ok(None);
        };
        let viewer = Viewer::Agent(hearing.judge.clone());
        let document = retry(|| self.read(&viewer, &head.id, Duration::ZERO)).await;
        Ok(unless_refused(document)?.map(|document| Case { endpoint, document, agent, place: stage.place }))
    }

    /// Hands in the judge's answer as any verifier's would be. In a vote, any but a clear one abstains.
    pub async fn hand_in(&self, hearing: &Hearing, case: Case, reading: Reading) -> Result<()> {
        let caller = Caller::Agent(case.agent.into());
        let Some(task) = hearing.social_task_id.clone() else {
            let action = Action::Submit { verifier: hearing.judge.clone(), reading, aim: case.place.into() };
            return unless_refused(self.apply(&caller, &hearing.verification_id, &action).await).map(drop);
        };
        let [pass, fail] = Poll::CHOICES;
        let choice = match reading.answer {
            Some(Answer::Pass) => pass,
            Some(Answer::Fail) => fail,
            _ => return self.excuse(hearing).await,
        };
        let vote = VoteRequest {
            social_task_id: task,
            submitter_subject_id: None,
            vote_data: Ballot::Choice(choice.into()),
        };
        match unless_refused(self.social.cast_vote(&caller, &vote, &Idempotency::default()).await)? {
            Some(_) => Ok(()),
            None => self.excuse(hearing).await,
        }
    }
}

/// A refusal means that the seat closed meanwhile, which no retry would change.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Refused(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}
