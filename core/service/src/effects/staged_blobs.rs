//! Blobs that are written ahead of the commit that refers to them.

use std::time::Duration;

use countersign_checks::json::Json;
use countersign_domain::payload::{Blob, Payload, Payloads};
use parking_lot::Mutex;

use crate::effects::{Effect, Task};
use crate::error::Result;
use crate::storage::Storage;
use crate::storage::blobs::{chunks, payloads_to_spill, write};
use crate::storage::store::{Expect, Write};

/// Far longer than a request lives.
const ABANDONED_AFTER: Duration = Duration::from_secs(120);

/// The blobs that one request has written ahead of its commit. Each goes in with an effect that
/// discards it, which that commit deletes, so none is left behind whatever happens in between.
#[derive(Default)]
pub struct StagedBlobs(Mutex<Vec<(Json, Blob, Write)>>);

impl StagedBlobs {
    /// Moves out the large values of `record`, and returns the writes that its commit must carry.
    pub async fn spill(&self, storage: &Storage, record: &mut impl Payloads) -> Result<Vec<Write>> {
        let mut keeps = Vec::new();
        let payloads: Vec<_> = payloads_to_spill(record).collect();
        for (payload, json) in payloads {
            let earlier = self
                .0
                .lock()
                .iter()
                .find(|(it, _, keep)| *it == json && !keeps.contains(keep))
                .cloned();
            let (blob, keep) = match earlier {
                Some((_, blob, keep)) => (blob, keep),
                None => {
                    let (blob, mut writes) = write(&json);
                    let discard = Task::Discard {
                        keys: chunks(&blob).collect(),
                    };
                    let discard =
                        Effect::at(storage.now().after(ABANDONED_AFTER), discard).record();
                    let keep =
                        Write::Delete(discard.key.clone(), Expect::Revision(discard.revision));
                    writes.push(discard.put());
                    storage.commit(writes).await?;
                    self.0.lock().push((json, blob.clone(), keep.clone()));
                    (blob, keep)
                }
            };
            *payload = Payload::Blob(blob);
            keeps.push(keep);
        }
        Ok(keeps)
    }
}
