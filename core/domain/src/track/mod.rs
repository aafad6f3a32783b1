//! Track records and adaptive panels: who is right, and how few of them are enough.
//!
//! An online form of Dawid and Skene's model, with two classes. Live stages and `countersign replay`
//! both run this code, so what a replay shows is what a stage does.

mod panel;
mod pool;
mod record;
#[cfg(test)]
mod tests;

pub use panel::{Estimate, Panel, PanelStep, StopRule};
pub use pool::Pool;
pub use record::{TrackRecord, Weights};
use serde::{Deserialize, Serialize};

/// How many panels' opinions one audit is worth.
const AUDIT_WEIGHT: f64 = 5.0;

/// What is held to be the truth about one item: known from an audit, or estimated by a panel.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Belief {
    /// The probability that the work is good.
    pass: f64,
    weight: f64,
}

impl Belief {
    /// The true answer, from an audit or a ruling.
    pub fn audited(pass: bool) -> Self {
        Self {
            pass: f64::from(pass),
            weight: AUDIT_WEIGHT,
        }
    }

    /// A panel's estimate that the work is good.
    pub fn estimated(pass: f64) -> Self {
        Self { pass, weight: 1.0 }
    }

    /// Whether it comes from an audit, a jury or a ruling, and not from a panel's own estimate.
    fn is_known_truth(self) -> bool {
        self.weight >= AUDIT_WEIGHT
    }

    fn good(self) -> f64 {
        self.weight * self.pass
    }

    fn bad(self) -> f64 {
        self.weight * (1.0 - self.pass)
    }
}
