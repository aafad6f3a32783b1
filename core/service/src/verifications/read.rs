//! Reading verifications, each as its reader may see it.

use std::time::Duration;

use countersign_domain::agent::Caller;
use countersign_domain::names::{SubjectId, TaskId, VerificationId};
use countersign_domain::refusal::Refusal;
use countersign_domain::verification::{
    Contents, Document, Event, Status, Verification, Visibility,
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::eligibility::visibility::Viewer;
use crate::error::Result;
use crate::storage::changes::Topic;
use crate::storage::paging::{Encoded, Entry, PageOf, PageSource, Paging};
use crate::storage::record_keys;
use crate::storage::retry::retry;
use crate::storage::store::Order;
use crate::verifications::Verifications;

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
pub struct Filter {
    pub status: Option<Status>,
    /// The author.
    pub subject_id: Option<SubjectId>,
    pub task_id: Option<TaskId>,
    pub sub_task_id: Option<TaskId>,
}

impl Filter {
    pub(crate) fn names(&self, verification: &Verification) -> bool {
        self.subject_id
            .as_ref()
            .is_none_or(|author| *author == verification.author)
            && self
                .task_id
                .as_ref()
                .is_none_or(|task| verification.is_task(&verification.task_id, task))
            && self.sub_task_id.as_ref().is_none_or(|part| {
                verification
                    .sub_task_id
                    .as_ref()
                    .is_some_and(|held| verification.is_task(held, part))
            })
    }

    /// The shortest list that holds every match.
    pub(crate) fn source(&self, viewer: &Viewer, order: Order) -> PageSource {
        match (&self.task_id, viewer, &self.subject_id) {
            (Some(task), _, _) => PageSource::Partition(record_keys::task(task), order),
            (None, Viewer::Agent(party), _) | (None, _, Some(party)) => {
                PageSource::Partition(record_keys::party(party), order)
            }
            (None, Viewer::Everything, None) => {
                PageSource::Index(record_keys::list::VERIFICATIONS, order)
            }
        }
    }
}

fn not_yours() -> Refusal {
    let detail = "an agent reads only what it started, has a seat in, or is offered in its inbox";
    Refusal::forbidden("not_a_party", detail)
}

impl Verifications {
    async fn contents(&self, verification: &Verification) -> Result<Contents> {
        let plan = self.policies.fetch_plan(verification).await?;
        let blobs = self
            .storage
            .fetch_all(verification.content_payloads())
            .await?;
        Contents::of(verification, plan, |payload| blobs.value_of(payload))
    }

    pub(crate) async fn document(
        &self,
        verification: &Verification,
        visibility: &Visibility,
    ) -> Result<Document> {
        let contents = self.contents(verification).await?;
        Ok(Document::of(verification, &contents, visibility)?)
    }

    /// The document, once its status is final or `wait` is over.
    pub async fn read(
        &self,
        viewer: &Viewer,
        id: &VerificationId,
        wait: Duration,
    ) -> Result<Document> {
        let look = || async {
            let head = self.head(id).await?.value;
            let visibility = self
                .eligibility
                .visibility(viewer, &head)
                .await?
                .ok_or_else(not_yours)?;
            Ok((head, visibility))
        };
        let is_final =
            |(head, visibility): &(Verification, Visibility)| visibility.status_of(head).is_final();
        let (head, visibility) = self
            .storage
            .wait(
                vec![Topic::Verification(id.clone())],
                wait,
                || retry(look),
                is_final,
            )
            .await?;
        match self.document(&head, &visibility).await {
            Err(error) if error.is_conflict() => {
                retry(|| async {
                    let (head, visibility) = look().await?;
                    self.document(&head, &visibility).await
                })
                .await
            }
            outcome => outcome,
        }
    }

    /// The reply to a request that has just made or changed `verification`.
    pub async fn reply(
        &self,
        caller: &Caller,
        verification: Verification,
        wait: Duration,
    ) -> Result<Document> {
        let (viewer, id) = (Viewer::of(caller), verification.id.clone());
        if wait.is_zero() || verification.status.is_final() {
            let as_it_is = async {
                let visibility = self.eligibility.visibility(&viewer, &verification).await?;
                let visibility = visibility
                    .unwrap_or_else(|| Visibility::of_newcomer(&caller.name(), &verification));
                self.document(&verification, &visibility).await
            };
            match as_it_is.await {
                Err(error) if error.is_conflict() => {}
                outcome => return outcome,
            }
        }
        Box::pin(self.read(&viewer, &id, wait)).await
    }

    /// The verification that an entry of a list names, unless it was deleted.
    pub(crate) async fn linked(&self, entry: &Entry) -> Result<Option<Verification>> {
        let Ok(id) = entry.sort.parse() else {
            return Ok(None);
        };
        let head = self
            .storage
            .load::<Verification>(&record_keys::verification(&id))
            .await?;
        Ok(head.map(|head| head.value).filter(|head| !head.deleted))
    }

    pub async fn list(
        &self,
        viewer: &Viewer,
        filter: &Filter,
        order: Order,
        paging: &Paging,
    ) -> Result<PageOf<Document>> {
        let item = async |entry: &Entry| {
            let Some(head) = self.linked(entry).await?.filter(|head| filter.names(head)) else {
                return Ok(None);
            };
            let visibility = self.eligibility.visibility(viewer, &head).await?;
            match visibility.filter(|visibility| {
                filter
                    .status
                    .is_none_or(|status| status == visibility.status_of(&head))
            }) {
                Some(visibility) => {
                    Ok(Some(Encoded::of(&self.document(&head, &visibility).await?)))
                }
                None => Ok(None),
            }
        };
        let sources = [filter.source(viewer, order)];
        let item = &item;
        self.storage
            .page(&sources, paging, move |_, entry| async move {
                item(&entry).await
            })
            .await
    }

    /// Oldest first. It outlives a deletion.
    pub async fn history(
        &self,
        viewer: &Viewer,
        id: &VerificationId,
        paging: &Paging,
    ) -> Result<PageOf<Event>> {
        retry(|| async {
            let head = self
                .storage
                .load::<Verification>(&record_keys::verification(id))
                .await?;
            let head = head
                .ok_or_else(|| Refusal::not_found("verification", id))?
                .value;
            let visibility = &self
                .eligibility
                .visibility(viewer, &head)
                .await?
                .ok_or_else(not_yours)?;
            self.storage
                .page(
                    &[PageSource::Partition(
                        record_keys::history(id),
                        Order::Ascending,
                    )],
                    paging,
                    |_, entry| async move {
                        let event = self.storage.value_of::<Event>(entry).await?;
                        Ok(event
                            .and_then(|event| event.visible_to(visibility))
                            .map(|event| Encoded::of(&event)))
                    },
                )
                .await
        })
        .await
    }
}
