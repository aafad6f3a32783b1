//! The heads that this process has just written, so that the next request need not parse them.
//! The store is still read: a cached head is used only if its revision matches the record's.

use countersign_domain::verification::Verification;
use parking_lot::Mutex;

use crate::error::Result;
use crate::storage::records::Stored;
use crate::storage::store::{Record, Write};
use crate::verifications::Verifications;

const SLOTS: usize = 1024;
const LARGEST_BYTES: usize = 16 << 10;

type Slot = Mutex<Option<Box<Stored<Verification>>>>;

pub struct Heads([Slot; SLOTS]);

impl Default for Heads {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Slot::default()))
    }
}

impl Heads {
    fn slot_of(&self, record: &Record) -> &Slot {
        &self.0[record.revision.0.unsigned_abs() as usize % SLOTS]
    }

    pub(crate) fn read(&self, record: &Record) -> Result<Stored<Verification>> {
        let kept = self
            .slot_of(record)
            .lock()
            .take_if(|kept| kept.revision == record.revision);
        let Some(kept) = kept else {
            return record.read();
        };
        debug_assert_eq!(record.read::<Verification>()?.value, kept.value);
        Ok(*kept)
    }
}

impl Verifications {
    /// The first of `writes` is the record of `head`.
    pub(super) async fn commit_head(&self, head: &Verification, writes: Vec<Write>) -> Result<()> {
        if let Some(Write::Put(record, _)) = writes.first()
            && record.body.len() <= LARGEST_BYTES
        {
            let kept = Box::new(Stored {
                value: head.clone(),
                revision: record.revision,
            });
            *self.heads.slot_of(record).lock() = Some(kept);
        }
        self.storage.commit(writes).await
    }
}
