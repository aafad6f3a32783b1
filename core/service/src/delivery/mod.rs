//! What each agent is told: its inbox, its subscriptions and its messages.

pub mod inbox;
pub mod messages;
pub mod subscriptions;

use std::sync::Arc;

use crate::agents::Agents;
use crate::eligibility::Eligibility;
use crate::social::Social;
use crate::storage::Storage;
use crate::verifications::Verifications;

pub struct Deliveries {
    pub(crate) storage: Arc<Storage>,
    pub(crate) agents: Arc<Agents>,
    pub(crate) eligibility: Arc<Eligibility>,
    pub(crate) social: Arc<Social>,
    pub(crate) verifications: Arc<Verifications>,
}
