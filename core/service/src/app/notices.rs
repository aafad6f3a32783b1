//! Telling agents what concerns them, over NATS and webhooks.
//!
//! A notice names what changed and who is to hear. What they hear is read when it is sent, so an
//! effect never holds work, and nobody is sent what they may no longer read.

use std::time::Duration;

use countersign_checks::json::{Json, sha256_hex};
use countersign_domain::agent::Agent;
use countersign_domain::caller::Caller;
use countersign_domain::limits::VOTERS;
use countersign_domain::names::{SocialTaskId, SubjectId, VerificationId};
use countersign_domain::social::SocialTask;
use countersign_domain::time::Time;
use countersign_domain::verification::{News, Verification};
use serde::{Deserialize, Serialize};

use super::effects::{Effect, Lane, Task};
use super::selections::shortlist;
use super::store::Write;
use super::{App, Result, Viewer, keys, now, retry};

pub const NATS: &str = "nats";
pub const WEBHOOK: &str = "webhook";

/// How many seconds the result of a task that closed at its creation is repeated for.
const ECHOES: u64 = 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum About {
    Verification(VerificationId),
    SocialTask(SocialTaskId),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Notice {
    pub about: About,
    pub version: u64,
    /// Named agents, and what each is told.
    pub to: Vec<(SubjectId, News)>,
    /// What is told to those who are found when it is sent: the qualified, the voters, the parties.
    pub to_all: Option<News>,
}

/// One event for one agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub about: About,
    pub version: u64,
    pub to: SubjectId,
    pub news: News,
}

/// The data of a NATS errand.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Publication {
    Notice(Notice),
    /// A social task's result again, on the plain subjects alone.
    Echo(Notice),
    /// Make or remove the agent's consumer, to match its record.
    Consumer(SubjectId),
}

/// What goes out on NATS and to webhooks.
#[derive(Debug, Clone, Serialize)]
pub struct Message<'a> {
    pub event_type: &'a str,
    pub sender_subject_id: SubjectId,
    pub event_data: &'a Json,
}

impl<'a> Message<'a> {
    pub fn text(event_type: &'a str, event_data: &'a Json) -> String {
        Json::of(&Self { event_type, sender_subject_id: SubjectId::service(), event_data }).text().to_owned()
    }
}

impl Publication {
    pub fn effect(&self) -> Effect {
        Effect::errand(NATS, Lane::Nats, NATS.into(), self)
    }
}

impl Delivery {
    /// The same for every attempt, so that a receiver can drop repeats.
    pub fn id(&self) -> String {
        format!("msg_{:.32}", sha256_hex(Json::of(self).text().as_bytes()))
    }
}

pub fn webhook_destination(subject: &SubjectId) -> String {
    format!("webhook of {subject}")
}

impl App {
    /// One effect for each channel that is on.
    pub(super) async fn announce(&self, notice: Notice) -> Result<Vec<Effect>> {
        if notice.to.is_empty() && notice.to_all.is_none() {
            return Ok(Vec::new());
        }
        let nats = self.nats.then(|| Publication::Notice(notice.clone()).effect());
        let webhooks = self.features().await?.webhooks.map(|_| Effect::now(Task::Notify(notice)));
        Ok(nats.into_iter().chain(webhooks).collect())
    }

    pub(super) async fn announce_change(
        &self,
        before: Option<&Verification>,
        after: &Verification,
        at: Time,
    ) -> Result<Vec<Effect>> {
        if !self.nats && self.features().await?.webhooks.is_none() {
            return Ok(Vec::new());
        }
        let (to, to_all) = (after.news_since(before), after.offer_since(before, at));
        let about = About::Verification(after.id.clone());
        let mut effects = self.announce(Notice { about, version: after.version, to, to_all }).await?;
        if after.status.is_final() && before.is_some_and(|before| !before.status.is_final()) {
            effects.extend(self.announce_polls(after).await?);
        }
        Ok(effects)
    }

    /// A stage's voters are blind until the verdict, so they hear of their task's result only then.
    pub(super) async fn announce_polls(&self, verification: &Verification) -> Result<Vec<Effect>> {
        let mut effects = Vec::new();
        for task in verification.stages.iter().filter_map(|stage| stage.method.social_task()) {
            // A task has one result, so a repeat must have the same id.
            let (about, version) = (About::SocialTask(task.clone()), 0);
            effects.extend(
                self.announce(Notice { about, version, to: Vec::new(), to_all: Some(News::Status) }).await?,
            );
        }
        Ok(effects)
    }

    /// Invites the voters of an open task, or tells everyone the result of a complete one.
    pub(super) async fn announce_task(&self, task: &SocialTask) -> Result<Vec<Effect>> {
        let news = if task.is_complete() { News::Status } else { News::Vote };
        let about = About::SocialTask(task.id.clone());
        let notice = Notice { about, version: task.version, to: Vec::new(), to_all: Some(news) };
        let mut effects = self.announce(notice.clone()).await?;
        // The existing client subscribes only after its task is created.
        if self.nats
            && task.is_complete()
            && task.deadline.is_some_and(|deadline| deadline <= task.created_at)
        {
            let echo = Publication::Echo(notice).effect();
            let later = |seconds| Effect { due: now().after(Duration::from_secs(seconds)), ..echo.clone() };
            effects.extend((1..=ECHOES).map(later));
        }
        Ok(effects)
    }

    pub async fn deliveries(&self, notice: &Notice) -> Result<Vec<Delivery>> {
        let everyone = match (notice.to_all, &notice.about) {
            (None, _) => Vec::new(),
            (Some(_), About::Verification(id)) => retry(|| self.offered_to(id)).await?,
            (Some(news), About::SocialTask(id)) => {
                retry(|| self.parties_of(id, news == News::Status)).await?
            }
        };
        let everyone = everyone.into_iter().zip(notice.to_all.into_iter().cycle());
        let delivery =
            |(to, news)| Delivery { about: notice.about.clone(), version: notice.version, to, news };
        Ok(notice.to.iter().cloned().chain(everyone).map(delivery).collect())
    }

    /// The best thousand who qualify for what is on offer. The others find it in their inbox.
    async fn offered_to(&self, id: &VerificationId) -> Result<Vec<SubjectId>> {
        let head = self.load::<Verification>(&keys::verification(id)).await?;
        let Some(head) = head.map(|it| it.value).filter(|head| head.offer(now()).is_some()) else {
            return Ok(Vec::new());
        };
        let roster = self.roster().await?;
        let mut terms = self.offer_requirements(&head, &roster).await?;
        terms.anyone = false;
        let qualified = shortlist(terms, roster, None).await?.candidates;
        Ok(qualified.into_iter().take(VOTERS).map(|candidate| candidate.subject_id).collect())
    }

    /// The event's data, unless there is nothing that its agent may see.
    pub async fn data_of(&self, delivery: &Delivery) -> Result<Option<Json>> {
        retry(|| async {
            match &delivery.about {
                About::Verification(id) => {
                    let Some(head) = self.load::<Verification>(&keys::verification(id)).await? else {
                        return Ok(None);
                    };
                    let push = self.push_for(&Viewer::Agent(delivery.to.clone()), head.value).await?;
                    Ok(push.map(|push| push.message))
                }
                About::SocialTask(id) => {
                    let reader = Caller::Agent(Agent::new(delivery.to.clone(), now()).into());
                    self.task_for_event(&reader, id, delivery.news == News::Status).await
                }
            }
        })
        .await
    }

    /// Each errand's key is its delivery's id, so a second run makes no second errand.
    pub(super) async fn fan_out(&self, notice: &Notice, done: Write) -> Result<()> {
        let (deliveries, roster) = (self.deliveries(notice).await?, self.registrations().await?);
        let hooked =
            deliveries.iter().filter(|it| roster.get(&it.to).is_some_and(|agent| agent.webhook.is_some()));
        let errand = |delivery: &Delivery| {
            let effect = Effect::errand(WEBHOOK, Lane::Outbound, webhook_destination(&delivery.to), delivery);
            effect.record_at(keys::effect(&delivery.id())).put()
        };
        let writes: Vec<Write> = hooked.map(errand).chain([done]).collect();
        for batch in writes.chunks(super::store::COMMIT_WRITES) {
            self.commit(batch.to_vec()).await?;
        }
        Ok(())
    }
}
