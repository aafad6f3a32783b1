//! Decision rules: how the answers of a stage's seats combine.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Always out of all seats, filled or not.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decide {
    #[default]
    Majority,
    All,
    AtLeast(usize),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub seats: usize,
    pub passes: usize,
    pub fails: usize,
    /// Answers that may still come.
    pub awaited: usize,
}

/// What the answers so far have settled, and what they leave possible.
#[derive(Debug, Clone, Copy)]
pub struct Standing {
    pub passed: bool,
    pub failed: bool,
    pub can_pass: bool,
    pub can_fail: bool,
}

impl Decide {
    pub fn standing(
        self,
        Tally {
            seats,
            passes,
            fails,
            awaited,
        }: Tally,
    ) -> Standing {
        let (to_pass, to_fail) = match self {
            Self::Majority => (seats / 2 + 1, seats / 2 + 1),
            Self::All => (seats, 1),
            Self::AtLeast(passes) => (passes, seats.saturating_sub(passes) + 1),
        };
        Standing {
            passed: passes >= to_pass,
            failed: fails >= to_fail,
            can_pass: passes + awaited >= to_pass,
            can_fail: fails + awaited >= to_fail,
        }
    }
}

impl Standing {
    /// The standing of two groups that must both pass.
    pub fn and(self, other: Self) -> Self {
        Self {
            passed: self.passed && other.passed,
            failed: self.failed || other.failed,
            can_pass: self.can_pass && other.can_pass,
            can_fail: self.can_fail || other.can_fail,
        }
    }

    /// Whether the missing answers cannot change the outcome.
    pub fn is_settled(self) -> bool {
        self.passed || self.failed || !(self.can_pass || self.can_fail)
    }
}
