//! What is known of a stream of items: how many are good, and how far its panels can be believed.

use serde::{Deserialize, Serialize};

use super::{Belief, Estimate};

/// Each class starts with this many items, so that the first few cannot tilt the prior.
const PRIOR_ITEMS: f64 = 40.0;
/// The first items all go to the whole panel, and then ever fewer, down to `LEAST_EXPLORED` of them.
const FIRST_EXPLORED: f64 = 10.0;
const LEAST_EXPLORED: f64 = 0.05;
/// Audits are counted apart for each range of certainty that these divide.
const BIN_EDGES: [f64; 3] = [0.8, 0.95, 0.99];

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    items: u64,
    good: f64,
    bad: f64,
    bins: [Bin; BIN_EDGES.len() + 1],
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Bin {
    audits: u64,
    hits: u64,
}

impl Pool {
    /// The probability that an item is good, before any answer.
    pub fn prior(&self) -> f64 {
        (self.good + PRIOR_ITEMS) / (self.good + self.bad + 2.0 * PRIOR_ITEMS)
    }

    /// Whether the next item goes to the whole panel, so that those seldom asked earn a record too.
    /// `draw` is uniform in `0..1`.
    pub fn explores(&self, draw: f64) -> bool {
        draw < LEAST_EXPLORED.max(FIRST_EXPLORED / (self.items + 1) as f64)
    }

    /// Counts an item that a panel has finished with.
    pub fn count(&mut self) {
        self.items += 1;
    }

    pub fn learn(&mut self, truth: Belief) {
        self.good += truth.good();
        self.bad += truth.bad();
    }

    /// Notes whether a panel's estimate proved right.
    pub fn calibrate(&mut self, estimate: Estimate, truth: bool) {
        let bin = &mut self.bins[bin_of(estimate.certainty())];
        bin.audits += 1;
        bin.hits += u64::from(estimate.favours_pass() == truth);
    }

    /// The model overrates itself, so this is its certainty, or what audits have shown at that level
    /// if that is less. Without audits it is 0.5.
    pub fn confidence(&self, certainty: f64) -> f64 {
        let Bin { audits, hits } = self.bins[bin_of(certainty)];
        certainty.min((hits + 1) as f64 / (audits + 2) as f64)
    }
}

fn bin_of(certainty: f64) -> usize {
    BIN_EDGES.iter().filter(|&&edge| certainty >= edge).count()
}
