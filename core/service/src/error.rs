//! Why a use case did not finish.

use countersign_domain::refusal::Refusal;
use countersign_domain::verification::DamagedPlan;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The blob with this id is not there. Usually its record has changed since it was read, and `retry`
    /// finds out whether that is so.
    #[error("blob {0} is gone")]
    BlobGone(String),
    /// A record that is damaged, or that a newer release wrote. The text is for the log.
    #[error("{0}")]
    Unreadable(String),
    /// A fault of the service's own. The text is for the log, never for the caller.
    #[error("{0}")]
    Internal(String),
}

impl From<DamagedPlan> for Error {
    fn from(damage: DamagedPlan) -> Self {
        Self::Unreadable(damage.to_string())
    }
}

impl Error {
    /// Whether another attempt, from a fresh read, may get through.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Store(StoreError::Conflict) | Self::BlobGone(_))
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StoreError {
    /// A precondition failed, or another commit was in the way. Nothing was written.
    #[error("another commit came first")]
    Conflict,
    /// The store gave no answer. A commit may or may not have happened.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    /// The commit breaks a limit, which is a fault of the caller's code.
    #[error("the commit cannot be made: {0}")]
    Invalid(String),
}
