//! What awaits an agent: its own seats and invitations, then what the board offers that it qualifies for.

use std::time::Duration;

use countersign_checks::json::Json;
use countersign_domain::agent::Role;
use countersign_domain::caller::Caller;
use countersign_domain::method::Method;
use countersign_domain::names::{Name, SocialTaskId, SubjectId, TaskId, VerificationId};
use countersign_domain::social::{SocialTask, VoteId};
use countersign_domain::time::Time;
use countersign_domain::verification::{Offer, Verification};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::page::{Entry, Source};
use super::roster::Roster;
use super::store::{Key, Order, Record, Write};
use super::{App, Page, Paging, Result, Topic, keys, now, retry};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum InboxKind {
    Seat,
    Job,
    Auction,
    Vote,
    Dispute,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct InboxItem {
    pub kind: InboxKind,
    /// For a vote: the verification whose stage it is, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification_id: Option<VerificationId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub social_task_id: Option<SocialTaskId>,
    pub deadline: Option<Time>,
    /// The index of the stage in the plan, which a result can name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<usize>,
    /// 0 for the stage itself, 1 for its fallback, and so on. A result can name it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<TaskId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_type: Option<Name>,
}

impl InboxItem {
    pub(super) fn of_stage(kind: InboxKind, verification: &Verification, deadline: Option<Time>) -> Self {
        Self {
            kind,
            verification_id: Some(verification.id.clone()),
            social_task_id: None,
            deadline,
            stage: verification.open_stage().map(|stage| stage.place.stage),
            fallback: verification.open_stage().map(|stage| stage.place.fallback),
            task_id: Some(verification.task_id.clone()),
            task_type: verification.task_type.clone(),
        }
    }

    pub(super) fn invitation(task: &SocialTask, voter: &SubjectId) -> Write {
        let item = Self {
            kind: InboxKind::Vote,
            verification_id: task.verification_id.clone(),
            social_task_id: Some(task.id.clone()),
            deadline: task.deadline,
            stage: None,
            fallback: None,
            task_id: None,
            task_type: None,
        };
        Record::of(Key::new(keys::inbox(voter), task.id.as_str()), &item).put()
    }
}

impl App {
    /// Waits up to `wait` for there to be something.
    pub async fn inbox(
        &self,
        caller: &Caller,
        subject: &SubjectId,
        paging: &Paging,
        wait: Duration,
    ) -> Result<Page> {
        caller.may_read_of(subject)?;
        let mut sources = vec![Source::Partition(keys::inbox(subject), Order::Ascending)];
        let mut topics = vec![Topic::Inbox(subject.clone())];
        if self.is_open()
            || self.find_agent(caller, subject).await?.is_some_and(|it| it.role == Role::Verifier)
        {
            sources.push(Source::Index(keys::list::BOARD, Order::Ascending));
            topics.push(Topic::Board);
        }
        let look = || async {
            let roster = tokio::sync::OnceCell::new();
            let roster = &roster;
            self.page(&sources, paging, |source, entry| async move {
                let item = match source {
                    0 => self.own_item(subject, entry).await?,
                    _ => {
                        self.offered_item(subject, &entry, roster.get_or_try_init(|| self.roster()).await?)
                            .await?
                    }
                };
                Ok(item.filter(|item| item.deadline.is_none_or(|at| now() < at)).map(|item| Json::of(&item)))
            })
            .await
        };
        let ready = |page: &Page| !page.items.is_empty() || page.next_cursor.is_some();
        self.wait(topics, wait, || retry(look), ready).await
    }

    /// Invitations are written and removed by effects, so each is checked against its task.
    async fn own_item(&self, subject: &SubjectId, entry: Entry) -> Result<Option<InboxItem>> {
        let item: Option<InboxItem> = self.value_of(entry).await?;
        let Some(id) = item.as_ref().and_then(|item| item.social_task_id.as_ref()) else { return Ok(item) };
        let open =
            self.load::<SocialTask>(&keys::social_task(id)).await?.is_some_and(|it| it.value.is_open(now()));
        let awaited = open && self.store.get(&keys::vote(&VoteId::of(id, subject))).await?.is_none();
        Ok(item.filter(|_| awaited))
    }

    async fn offered_item(
        &self,
        subject: &SubjectId,
        entry: &Entry,
        roster: &Roster,
    ) -> Result<Option<InboxItem>> {
        let Some(verification) = self.linked(entry).await? else { return Ok(None) };
        let (kind, deadline) =
            match (verification.offer(now()), verification.open_stage().map(|it| &it.method)) {
                (_, Some(Method::Auction(auction))) if auction.bid_of(subject).is_some() => return Ok(None),
                (Some(Offer::Auction { until }), _) => (InboxKind::Auction, Some(until)),
                (Some(Offer::Job { until }), _) => (InboxKind::Job, until),
                (Some(Offer::Dispute { .. }), _)
                    if self.jury_ballot(&verification, subject).await?.is_some() =>
                {
                    return Ok(None);
                }
                (Some(Offer::Dispute { until }), _) => (InboxKind::Dispute, Some(until)),
                (None, _) => return Ok(None),
            };
        let qualifies = self.qualify(&verification, subject, roster).await?.is_ok();
        Ok(qualifies.then(|| InboxItem::of_stage(kind, &verification, deadline)))
    }
}
