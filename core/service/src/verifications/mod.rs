//! Creating, changing and reading verifications.

pub mod change;
mod commit;
pub mod create;
pub mod erase;
mod heads;
pub mod judges;
mod lookups;
pub mod on_timer;
pub mod read;
pub mod requalify;
pub mod writes;

use std::sync::Arc;

use crate::agents::Agents;
use crate::eligibility::Eligibility;
use crate::keyed_mutex::KeyedMutex;
use crate::ledger::Ledger;
use crate::notifier::Notifier;
use crate::policies::Policies;
use crate::social::Social;
use crate::storage::Storage;

pub struct Verifications {
    pub(crate) storage: Arc<Storage>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) agents: Arc<Agents>,
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) eligibility: Arc<Eligibility>,
    pub(crate) notifier: Arc<Notifier>,
    pub(crate) social: Arc<Social>,
    pub(crate) locks: KeyedMutex,
    pub(crate) heads: heads::Heads,
}
