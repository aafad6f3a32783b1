//! Social tasks and their votes.

pub mod closing;
pub mod query;
pub mod tasks;
pub mod votes;

use std::sync::Arc;

use crate::agents::Agents;
use crate::eligibility::Eligibility;
use crate::notifier::Notifier;
use crate::policies::Policies;
use crate::storage::Storage;

pub struct Social {
    pub(crate) storage: Arc<Storage>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) agents: Arc<Agents>,
    pub(crate) eligibility: Arc<Eligibility>,
    pub(crate) notifier: Arc<Notifier>,
}
