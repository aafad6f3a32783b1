//! Reading verifications, each as its reader may see it.

use std::time::Duration;

use countersign_checks::json::Json;
use countersign_domain::caller::Caller;
use countersign_domain::names::{SubjectId, TaskId, VerificationId};
use countersign_domain::payload::Payloads;
use countersign_domain::refusal::Refusal;
use countersign_domain::verification::{Document, Event, JuryBallot, Sight, Status, Verification};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::app::page::{Entry, Source};
use crate::app::store::Order;
use crate::app::{App, Page, Paging, Result, Topic, keys, now, retry};

/// Whose eyes a read is for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Viewer {
    Everything,
    Agent(SubjectId),
}

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
pub struct Filter {
    pub status: Option<Status>,
    /// The author.
    pub subject_id: Option<SubjectId>,
    pub task_id: Option<TaskId>,
    pub sub_task_id: Option<TaskId>,
}

impl Viewer {
    pub fn of(caller: &Caller) -> Self {
        if caller.reads_everything() { Self::Everything } else { Self::Agent(caller.name()) }
    }

    /// One who reads everything may ask to see only what `seen_by` would.
    pub fn chosen(caller: &Caller, seen_by: Option<SubjectId>) -> Result<Self> {
        let Some(subject) = seen_by else { return Ok(Self::of(caller)) };
        caller.may_read_of(&subject)?;
        Ok(Self::Agent(subject))
    }
}

impl Filter {
    pub(in crate::app) fn names(&self, verification: &Verification) -> bool {
        self.subject_id.as_ref().is_none_or(|author| *author == verification.author)
            && self.task_id.as_ref().is_none_or(|task| verification.is_task(&verification.task_id, task))
            && self.sub_task_id.as_ref().is_none_or(|part| {
                verification.sub_task_id.as_ref().is_some_and(|held| verification.is_task(held, part))
            })
    }

    /// The shortest list that holds every match.
    pub(in crate::app) fn source(&self, viewer: &Viewer, order: Order) -> Source {
        match (&self.task_id, viewer, &self.subject_id) {
            (Some(task), _, _) => Source::Partition(keys::task(task), order),
            (None, Viewer::Agent(party), _) | (None, _, Some(party)) => {
                Source::Partition(keys::party(party), order)
            }
            (None, Viewer::Everything, None) => Source::Index(keys::list::VERIFICATIONS, order),
        }
    }
}

fn not_yours() -> Refusal {
    let detail = "an agent reads only what it started, has a seat in, or is offered in its inbox";
    Refusal::forbidden("not_a_party", detail)
}

impl App {
    /// How much of `verification` the viewer may see; `None` for nothing.
    pub(in crate::app) async fn sight(
        &self,
        viewer: &Viewer,
        verification: &mut Verification,
    ) -> Result<Option<Sight>> {
        let Viewer::Agent(subject) = viewer else { return Ok(Some(Sight::Whole)) };
        let mut plan = None;
        if verification.has_voters() {
            self.hydrate(verification.plan.iter_mut().collect()).await?;
            plan = verification.read_plan();
        }
        if let Some(sight) = verification.sight_of(subject, plan.as_ref()) {
            return Ok(Some(sight));
        }
        let offered = self.jury_ballot(verification, subject).await?.is_some()
            || (verification.offer(now()).is_some()
                && self.qualify(verification, subject, &self.roster().await?).await?.is_ok());
        Ok(offered.then(|| Sight::of_newcomer(subject, verification)))
    }

    /// How `juror` voted in the last dispute.
    pub(in crate::app) async fn jury_ballot(
        &self,
        verification: &Verification,
        juror: &SubjectId,
    ) -> Result<Option<bool>> {
        let Some(round) = verification.last_dispute() else { return Ok(None) };
        let ballot = self.load::<JuryBallot>(&keys::jury_ballot(&verification.id, round, juror)).await?;
        Ok(ballot.map(|ballot| ballot.value.supports_worker))
    }

    pub(super) async fn document(&self, mut verification: Verification, sight: &Sight) -> Result<Document> {
        self.hydrate(verification.payloads()).await?;
        Ok(Document::of(&verification, sight))
    }

    /// The document, once its status is final or `wait` is over.
    pub async fn read(&self, viewer: &Viewer, id: &VerificationId, wait: Duration) -> Result<Document> {
        let look = || async {
            let mut head = self.head(id).await?.value;
            let sight = self.sight(viewer, &mut head).await?.ok_or_else(not_yours)?;
            Ok((head, sight))
        };
        let is_final = |(head, sight): &(Verification, Sight)| sight.status_of(head).is_final();
        let (head, sight) =
            self.wait(vec![Topic::Verification(id.clone())], wait, || retry(look), is_final).await?;
        match self.document(head, &sight).await {
            Err(error) if error.is_conflict() => {
                retry(|| async {
                    let (head, sight) = look().await?;
                    self.document(head, &sight).await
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
        mut verification: Verification,
        wait: Duration,
    ) -> Result<Document> {
        let (viewer, id) = (Viewer::of(caller), verification.id.clone());
        if wait.is_zero() || verification.status.is_final() {
            let as_it_is = async {
                let sight = self.sight(&viewer, &mut verification).await?;
                let sight = sight.unwrap_or_else(|| Sight::of_newcomer(&caller.name(), &verification));
                self.document(verification, &sight).await
            };
            match as_it_is.await {
                Err(error) if error.is_conflict() => {}
                outcome => return outcome,
            }
        }
        Box::pin(self.read(&viewer, &id, wait)).await
    }

    /// The verification that an entry of a list names, unless it was deleted.
    pub(in crate::app) async fn linked(&self, entry: &Entry) -> Result<Option<Verification>> {
        let Ok(id) = entry.sort.parse() else { return Ok(None) };
        let head = self.load::<Verification>(&keys::verification(&id)).await?;
        Ok(head.map(|head| head.value).filter(|head| !head.deleted))
    }

    pub async fn list(
        &self,
        viewer: &Viewer,
        filter: &Filter,
        order: Order,
        paging: &Paging,
    ) -> Result<Page> {
        let item = async |entry: &Entry| {
            let Some(mut head) = self.linked(entry).await?.filter(|head| filter.names(head)) else {
                return Ok(None);
            };
            let sight = self.sight(viewer, &mut head).await?;
            match sight.filter(|sight| filter.status.is_none_or(|status| status == sight.status_of(&head))) {
                Some(sight) => Ok(Some(Json::of(&self.document(head, &sight).await?))),
                None => Ok(None),
            }
        };
        let sources = [filter.source(viewer, order)];
        let item = &item;
        retry(|| self.page(&sources, paging, move |_, entry| async move { item(&entry).await })).await
    }

    /// Oldest first. It outlives a deletion.
    pub async fn history(&self, viewer: &Viewer, id: &VerificationId, paging: &Paging) -> Result<Page> {
        retry(|| async {
            let head = self.load::<Verification>(&keys::verification(id)).await?;
            let mut head = head.ok_or_else(|| Refusal::not_found("verification", id))?.value;
            let sight = &self.sight(viewer, &mut head).await?.ok_or_else(not_yours)?;
            self.page(
                &[Source::Partition(keys::history(id), Order::Ascending)],
                paging,
                |_, entry| async move {
                    let event = self.value_of::<Event>(entry).await?;
                    Ok(event.and_then(|event| event.seen_with(sight)).map(|event| Json::of(&event)))
                },
            )
            .await
        })
        .await
    }
}
