//! A caller's change to a verification: one read, the domain's decision, one commit.

use super::writes::writes;
use crate::app::blobs::Stash;
use crate::app::records::Stored;
use crate::app::store::Write;
use crate::app::{App, Result, keys, now, retry};
use crate::domain::answer::Reading;
use crate::domain::caller::Caller;
use crate::domain::json::Json;
use crate::domain::names::{SubjectId, VerificationId};
use crate::domain::refusal::Refusal;
use crate::domain::verification::{
    Command, Document, Edit, Event, Qualification, Sight, Status, Transition, Verification,
};

/// A command, before the facts that it needs have been looked up.
#[derive(Debug, Clone)]
pub enum Action {
    Submit {
        verifier: SubjectId,
        reading: Reading,
        stage: Option<usize>,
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
}

pub fn count_verdict(before: Option<Status>, after: &Verification) {
    if after.status.is_final() && !before.is_some_and(Status::is_final) {
        metrics::counter!("countersign_verdicts_total", "outcome" => after.status.to_string()).increment(1);
    }
}

impl App {
    /// The head of a verification that exists and has not been deleted.
    pub(crate) async fn head(&self, id: &VerificationId) -> Result<Stored<Verification>> {
        let head = self.load::<Verification>(&keys::verification(id)).await?;
        Ok(head.filter(|head| !head.value.deleted).ok_or_else(|| Refusal::not_found("verification", id))?)
    }

    pub async fn apply(&self, caller: &Caller, id: &VerificationId, action: &Action) -> Result<Verification> {
        let stash = Stash::default();
        let _turn = self.turns.take(id.as_str()).await;
        retry(|| async {
            let before = self.head(id).await?;
            let transition = Transition::begin(before.value.clone(), now());
            let command = self.command(caller, action.clone(), transition.state()).await?;
            match transition.apply(caller, command)?.finish() {
                (after, Some(event)) => self.save(before, after, &event, Vec::new(), &stash).await,
                (unchanged, None) => Ok(unchanged),
            }
        })
        .await
    }

    pub(super) async fn save(
        &self,
        mut before: Stored<Verification>,
        mut after: Verification,
        event: &Event,
        mut others: Vec<Write>,
        stash: &Stash,
    ) -> Result<Verification> {
        others.extend(stash.spill(self, &mut after).await?);
        let expect = before.unchanged();
        self.commit(writes(Some(&mut before.value), &mut after, expect, event, others)).await?;
        count_verdict(Some(before.value.status), &after);
        Ok(after)
    }

    async fn command(&self, caller: &Caller, action: Action, state: &Verification) -> Result<Command> {
        Ok(match action {
            Action::Submit { verifier, reading, stage } => Command::Submit {
                qualification: self.newcomer(state, &verifier).await?,
                verifier,
                reading,
                stage,
            },
            Action::Claim { verifier } => {
                Command::Claim { qualification: self.newcomer(state, &verifier).await?, verifier }
            }
            Action::Bid { verifier, price } => {
                Command::Bid { qualification: self.newcomer(state, &verifier).await?, verifier, price }
            }
            Action::Decline { verifier } => Command::Decline { verifier },
            Action::Edit(body) => {
                state.may_manage(caller)?;
                let current: Document = self.document(state.clone(), &Sight::Whole).await?;
                Command::Edit(Edit::between(&current, &body)?)
            }
            Action::Cancel => Command::Cancel,
            Action::Delete => Command::Delete,
        })
    }

    /// Whether `verifier` qualifies for what is on offer. With no offer, nothing is looked up.
    async fn newcomer(&self, state: &Verification, verifier: &SubjectId) -> Result<Option<Qualification>> {
        if state.offer(now()).is_none() {
            return Ok(None);
        }
        self.qualify(state, verifier, &self.roster().await?).await.map(Some)
    }
}
