//! Agents' credits and track records.

pub mod accounts;
pub mod bookkeeping;

use std::sync::Arc;

use crate::agents::Agents;
use crate::keyed_mutex::KeyedMutex;
use crate::storage::Storage;

pub struct Ledger {
    pub(crate) storage: Arc<Storage>,
    pub(crate) agents: Arc<Agents>,
    pub(crate) locks: KeyedMutex,
}
