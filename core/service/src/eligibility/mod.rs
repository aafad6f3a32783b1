//! Who may verify a piece of work, and who may read it.

pub mod selections;
pub mod visibility;

use std::sync::Arc;

use crate::agents::Agents;
use crate::storage::Storage;

pub struct Eligibility {
    pub(crate) storage: Arc<Storage>,
    pub(crate) agents: Arc<Agents>,
}
