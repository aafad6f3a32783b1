//! The second step of a deletion: what the first had to keep, and what is in other records.

use countersign_domain::names::{VerificationId, new_id};
use countersign_domain::selection::Selection;
use countersign_domain::verification::Verification;
use futures_util::future::try_join_all;

use crate::effects::{Effect, Task};
use crate::error::Result;
use crate::storage::record_keys;
use crate::storage::records::delete;
use crate::storage::store::{COMMIT_WRITES, Key, Range, Write};
use crate::verifications::Verifications;

/// They leave room in a commit for the effect's removal, and for the head or the next effect.
const SELECTIONS_AT_ONCE: usize = COMMIT_WRITES - 2;

impl Verifications {
    /// Removes its entries in the selection log, which hold its task type and what its `rank` gave, and then
    /// the ids of its task, which the deletion kept so that the task's subscribers would hear of it.
    pub(crate) async fn erase(
        &self,
        id: &VerificationId,
        after: Option<String>,
        done: Write,
    ) -> Result<()> {
        let Some(mut head) = self
            .storage
            .load::<Verification>(&record_keys::verification(id))
            .await?
        else {
            return self.storage.commit(vec![done]).await;
        };
        let (selections, next) = match &head.value.selections {
            Some(ids) => (
                ids.iter().map(|id| record_keys::selection(id)).collect(),
                None,
            ),
            None if head.value.picks_verifiers() => {
                self.search_selections(&head.value, after).await?
            }
            None => (Vec::new(), None),
        };
        let mut writes: Vec<Write> = selections.into_iter().map(delete).chain([done]).collect();
        if next.is_some() {
            writes.push(
                Effect::at(
                    self.storage.now(),
                    Task::Erase {
                        id: id.clone(),
                        after: next,
                    },
                )
                .put(),
            );
        } else {
            head.value.forget_task();
            writes.push(super::writes::head(&head.value).put_if(head.unchanged()));
        }
        self.storage.commit(writes).await?;
        self.storage.store.purge();
        Ok(())
    }

    /// For a head that does not list its selections: those in one page of the log from while it was open,
    /// and where the next page starts.
    async fn search_selections(
        &self,
        head: &Verification,
        after: Option<String>,
    ) -> Result<(Vec<Key>, Option<String>)> {
        // A selection is logged a moment after the time that its change is given.
        let last = new_id(
            head.outcome()
                .map_or(head.created_at, |outcome| outcome.decided_at)
                .after(crate::storage::retry::RETRY_FOR),
            u64::MAX,
        );
        let after = after.or_else(|| Some(new_id(head.created_at, 0)));
        let range = Range {
            after,
            ..Range::first(record_keys::list::SELECTIONS, SELECTIONS_AT_ONCE)
        };
        let mut page = self.storage.store.scan(&range).await?;
        page.retain(|entry| entry.sort <= last);
        let next = page
            .get(SELECTIONS_AT_ONCE - 1)
            .map(|entry| entry.sort.clone());
        let logged = try_join_all(
            page.iter()
                .map(|entry| self.storage.load::<Selection>(&entry.key)),
        )
        .await?;
        let own = logged
            .into_iter()
            .flatten()
            .filter(|it| it.value.verification_id.as_ref() == Some(&head.id));
        Ok((
            own.map(|it| record_keys::selection(&it.value.selection_id))
                .collect(),
            next,
        ))
    }
}
