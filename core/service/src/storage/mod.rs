//! Records in a store: their keys, types, blobs and pages, and word of their changes.

pub mod blobs;
pub mod changes;
pub mod idempotency;
pub mod paging;
pub mod record_keys;
pub mod records;
pub mod retry;
pub mod store;
pub mod versions;

use std::sync::Arc;

use countersign_domain::time::Time;

use crate::clock::Clock;

pub struct Storage {
    pub store: Arc<dyn store::Store>,
    pub clock: Clock,
    /// Cancelled when the process is to stop: waits return, and the runner ends.
    pub closing: tokio_util::sync::CancellationToken,
    pub(crate) hub: Arc<changes::Hub>,
    /// Whether the store tells the hub of changes. If not, a wait reads again with backoff.
    pub(crate) has_feed: bool,
}

impl Storage {
    pub fn now(&self) -> Time {
        self.clock.now()
    }
}
