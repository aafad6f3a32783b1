//! What awaits an agent: its own seats and invitations, then what the board offers that it qualifies for.

use std::time::Duration;

use countersign_domain::agent::{Caller, Role};
use countersign_domain::names::SubjectId;
use countersign_domain::social::{SocialTask, VoteId};
use countersign_domain::verification::Offer;

use crate::agents::inbox_item::{InboxItem, InboxKind};
use crate::agents::roster::Roster;
use crate::delivery::Deliveries;
use crate::error::Result;
use crate::storage::changes::Topic;
use crate::storage::paging::{Encoded, Entry, PageOf, PageSource, Paging};
use crate::storage::record_keys;
use crate::storage::retry::retry;
use crate::storage::store::Order;

impl Deliveries {
    /// Waits up to `wait` for there to be something.
    pub async fn inbox(
        &self,
        caller: &Caller,
        subject: &SubjectId,
        paging: &Paging,
        wait: Duration,
    ) -> Result<PageOf<InboxItem>> {
        caller.may_read_of(subject)?;
        let mut sources = vec![PageSource::Partition(
            record_keys::inbox(subject),
            Order::Ascending,
        )];
        let mut topics = vec![Topic::Inbox(subject.clone())];
        if self.agents.is_open()
            || self
                .agents
                .find_agent(caller, subject)
                .await?
                .is_some_and(|it| it.role == Role::Verifier)
        {
            sources.push(PageSource::Index(
                record_keys::list::BOARD,
                Order::Ascending,
            ));
            topics.push(Topic::Board);
        }
        let look = || async {
            let roster = tokio::sync::OnceCell::new();
            let roster = &roster;
            self.storage
                .page(&sources, paging, |source, entry| async move {
                    let item = match source {
                        0 => self.own_item(subject, entry).await?,
                        _ => {
                            self.offered_item(
                                subject,
                                &entry,
                                roster.get_or_try_init(|| self.agents.roster()).await?,
                            )
                            .await?
                        }
                    };
                    Ok(item
                        .filter(|item| item.deadline.is_none_or(|at| self.storage.now() < at))
                        .map(|item| Encoded::of(&item)))
                })
                .await
        };
        let ready = |page: &PageOf<InboxItem>| !page.items.is_empty() || page.next_cursor.is_some();
        self.storage.wait(topics, wait, || retry(look), ready).await
    }

    /// Invitations are written and removed by effects, so each is checked against its task.
    async fn own_item(&self, subject: &SubjectId, entry: Entry) -> Result<Option<InboxItem>> {
        let item: Option<InboxItem> = self.storage.value_of(entry).await?;
        let Some(id) = item.as_ref().and_then(|item| item.social_task_id.as_ref()) else {
            return Ok(item);
        };
        let open = self
            .storage
            .load::<SocialTask>(&record_keys::social_task(id))
            .await?
            .is_some_and(|it| it.value.is_open(self.storage.now()));
        let awaited = open
            && self
                .storage
                .store
                .get(&record_keys::vote(&VoteId::of(id, subject)))
                .await?
                .is_none();
        Ok(item.filter(|_| awaited))
    }

    async fn offered_item(
        &self,
        subject: &SubjectId,
        entry: &Entry,
        roster: &Roster,
    ) -> Result<Option<InboxItem>> {
        let Some(verification) = self.verifications.linked(entry).await? else {
            return Ok(None);
        };
        let (kind, deadline) = match (
            verification.offer(self.storage.now()),
            verification.open_stage().and_then(|it| it.method.auction()),
        ) {
            (_, Some(auction)) if auction.bid_of(subject).is_some() => return Ok(None),
            (Some(Offer::Auction { until }), _) => (InboxKind::Auction, Some(until)),
            (Some(Offer::Job { until }), _) => (InboxKind::Job, until),
            (Some(Offer::Dispute { .. }), _)
                if self
                    .eligibility
                    .jury_ballot(&verification, subject)
                    .await?
                    .is_some() =>
            {
                return Ok(None);
            }
            (Some(Offer::Dispute { until }), _) => (InboxKind::Dispute, Some(until)),
            (None, _) => return Ok(None),
        };
        let qualifies = self
            .eligibility
            .qualify(&verification, subject, roster)
            .await?
            .is_ok();
        Ok(qualifies.then(|| InboxItem::of_stage(kind, &verification, deadline)))
    }
}
