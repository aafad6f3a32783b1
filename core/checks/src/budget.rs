//! The work that one request's checks may do.

use std::fmt;
use std::panic::{
    AssertUnwindSafe, {self},
};

use super::pattern::Patterns;

#[cfg(panic = "abort")]
compile_error!(
    "a check that runs out of budget is left by unwinding; build with panic = \"unwind\""
);

/// Prices are set so that a step takes about 10 ns at worst, and keeps a few bytes at most.
const STEPS: usize = 40_000_000;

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

pub(super) struct Steps {
    pub left: usize,
}

impl Default for Steps {
    fn default() -> Self {
        Self { left: STEPS }
    }
}

impl Steps {
    pub fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        let left = self.left.checked_sub(steps);
        self.left = left.unwrap_or(0);
        left.map(drop).ok_or(Stop::Spent)
    }
}

/// Why a check has no result.
#[derive(Debug, Clone)]
pub(super) enum Stop {
    /// The budget is used up. Nothing recovers from this.
    Spent,
    Error(String),
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Error(message)
    }
}

impl From<&str> for Stop {
    fn from(message: &str) -> Self {
        Self::Error(message.to_owned())
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Spent => {
                "the checks of this request used up their budget; \
                 simplify the schema, rule or pattern, or send less work at once"
            }
            Self::Error(message) => message,
        })
    }
}

/// Leaves a library from inside one of its callbacks, which have no way to return an error, for the
/// nearest [`contain`]. Unlike a panic, it prints nothing.
pub(super) fn abandon(stop: Stop) -> ! {
    panic::resume_unwind(Box::new(stop))
}

/// Runs a library on outside input. A panic in it costs that one check its result.
pub(super) fn contain<T>(library: impl FnOnce() -> T) -> Result<T, Stop> {
    panic::catch_unwind(AssertUnwindSafe(library)).map_err(|payload| {
        match payload.downcast::<Stop>() {
            Ok(stop) => *stop,
            Err(_) => {
                "the checker broke on this input; write the check another way, and report it".into()
            }
        }
    })
}
