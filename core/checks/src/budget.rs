//! The work that one request's checks may do.

use std::fmt;

use super::pattern::{Dialect, Patterns};
use super::steps::{STEPS, Steps, Stop};

/// A count of work, shared by all the checks of one request.
#[derive(Default)]
pub struct Budget {
    pub(super) steps: Steps,
    /// Kept here so that a request pays once for a pattern, and never depends on what another paid.
    pub(super) patterns: Patterns,
}

impl Budget {
    /// What one schema or rule may cost to compile.
    pub(super) fn for_compiling() -> Self {
        Self::of(STEPS / 4)
    }

    pub(super) fn of(steps: usize) -> Self {
        Self {
            steps: Steps { left: steps },
            patterns: Patterns::default(),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.steps.left == 0
    }

    /// Whether `pattern` is found anywhere in `text`.
    pub(super) fn matches(
        &mut self,
        dialect: Dialect,
        pattern: &str,
        text: &str,
    ) -> Result<bool, Stop> {
        self.patterns
            .matches(dialect, pattern, text, &mut self.steps)
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps.spend(steps)
    }
}

impl AsMut<Self> for Budget {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Budget")
            .field("left", &self.steps.left)
            .finish_non_exhaustive()
    }
}
