//! Reading a panel's answers, and knowing when to stop asking.

use serde::{Deserialize, Serialize};

use super::record::log_odds;
use super::{Belief, Weights};

/// Verifiers share mistakes, so each further answer discounts them all by this much.
const OVERLAP: f64 = 0.1;
/// The fewest answers that can check one another.
const LEAST_ANSWERS: usize = 2;

/// When a panel may stop.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StopRule {
    /// The certainty that is enough.
    pub confidence: f64,
    /// Whether the leader is the outcome even below that certainty.
    pub best_effort: bool,
    /// Whether everyone is asked, however clear the case.
    pub whole_panel: bool,
}

/// One item's panel, part of the way through.
#[derive(Debug, Clone, Copy)]
pub struct Panel<'a> {
    /// From [`Pool::prior`](super::Pool::prior).
    pub prior: f64,
    /// The clear answers so far; `true` is a pass.
    pub answers: &'a [(Weights, bool)],
    /// Those who may still answer.
    pub unasked: &'a [Weights],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PanelStep {
    AskOn,
    Decided { pass: bool },
    Undecided,
}

/// What the answers add up to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The model's probability that the work is good.
    #[serde(rename = "q")]
    pub probability_good: f64,
    pub passes: usize,
    pub fails: usize,
}

impl StopRule {
    pub const DEFAULT_CONFIDENCE: f64 = 0.99;
}

impl Panel<'_> {
    pub fn estimate(&self) -> Estimate {
        let passes = self.answers.iter().filter(|(_, answer)| *answer).count();
        Estimate {
            probability_good: self.probability_with(0.0, 0),
            passes,
            fails: self.answers.len() - passes,
        }
    }

    pub fn step(&self, stop_rule: StopRule) -> PanelStep {
        let estimate = self.estimate();
        let enough = estimate.is_supported()
            && (estimate.certainty() >= stop_rule.confidence
                || stop_rule.best_effort && self.is_safe(estimate.favours_pass()));
        let may_stop = !stop_rule.whole_panel && self.answers.len() >= LEAST_ANSWERS;
        match (enough, self.unasked.is_empty()) {
            (true, true) => PanelStep::Decided {
                pass: estimate.favours_pass(),
            },
            (true, false) if may_stop => PanelStep::Decided {
                pass: estimate.favours_pass(),
            },
            (false, true) => PanelStep::Undecided,
            (_, false) => PanelStep::AskOn,
        }
    }

    /// Whether `leader` would still lead if all who are left answered against it.
    fn is_safe(&self, leader: bool) -> bool {
        let against = self.unasked.iter().map(|weights| weights.of(!leader)).sum();
        (self.probability_with(against, self.unasked.len()) > 0.5) == leader
    }

    /// The probability of good work, given `further` more answers whose weights add up to `evidence`.
    fn probability_with(&self, evidence: f64, further: usize) -> f64 {
        let given: f64 = self
            .answers
            .iter()
            .map(|(weights, answer)| weights.of(*answer))
            .sum();
        let discount = 1.0 + OVERLAP * (self.answers.len() + further).saturating_sub(1) as f64;
        let odds = log_odds(self.prior) + (given + evidence) / discount;
        1.0 / (1.0 + (-odds).exp())
    }
}

impl Estimate {
    /// The likelier answer. A tie is not a pass.
    /// The leader, or likelier outcome: true for a pass.
    pub fn favours_pass(self) -> bool {
        self.probability_good > 0.5
    }

    /// The model's probability that the leader is right.
    pub fn certainty(self) -> f64 {
        self.probability_good.max(1.0 - self.probability_good)
    }

    /// Whether there is a leader, and some verifier gave that answer. The prior alone decides nothing.
    pub fn is_supported(self) -> bool {
        let agreeing = if self.favours_pass() {
            self.passes
        } else {
            self.fails
        };
        agreeing > 0 && !self.is_tie()
    }

    /// What the pool and those who answered may learn from it. A lone verifier only agrees with itself,
    /// and a panel that the prior overruled may be the first to see a change: neither teaches anything.
    pub fn belief_to_learn(self) -> Option<Belief> {
        let teaches = self.passes + self.fails >= LEAST_ANSWERS && self.is_supported();
        teaches.then(|| Belief::estimated(self.probability_good))
    }

    /// Equal weights on both sides may differ by a rounding error.
    fn is_tie(self) -> bool {
        (self.probability_good - 0.5).abs() < 1e-9
    }
}
