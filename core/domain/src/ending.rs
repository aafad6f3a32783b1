//! How a stage ended.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Passed,
    Failed,
    Undecided,
    /// Undecided, because time ran out with no answer.
    TimedOut,
    Skipped,
}
