//! One verifier's record, and what it makes its answers worth.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Belief;

/// A newcomer is taken to be right this often, with the weight of `NEWCOMER_ANSWERS` answers.
const NEWCOMER_ACCURACY: f64 = 0.65;
const NEWCOMER_ANSWERS: f64 = 8.0;
/// Nobody counts as worse than this, so that an answer is never read backwards.
const LEAST_ACCURACY: f64 = 0.525;
/// The part of a weight that comes from the record on each class; the rest is from overall accuracy.
const BY_CLASS: f64 = 0.75;

/// How a verifier's answers compare with the truth. The four sums are weighted: an audit adds 5 to one
/// of them, and a panel divides 1 between good and bad work by how sure it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TrackRecord {
    /// Answers compared with a panel's estimate.
    pub panels: u64,
    /// Answers compared with a known truth.
    pub audits: u64,
    pub passed_good_work: f64,
    pub failed_good_work: f64,
    pub passed_bad_work: f64,
    pub failed_bad_work: f64,
}

/// What each of a verifier's two answers adds to the log-odds that the work is good.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    pass: f64,
    fail: f64,
}

impl TrackRecord {
    pub fn learn(&mut self, answer: bool, truth: Belief) {
        let (good, bad) = match answer {
            true => (&mut self.passed_good_work, &mut self.passed_bad_work),
            false => (&mut self.failed_good_work, &mut self.failed_bad_work),
        };
        *good += truth.good();
        *bad += truth.bad();
        match truth.is_known_truth() {
            true => self.audits += 1,
            false => self.panels += 1,
        }
    }

    /// The mean of its accuracy on good work and on bad. Whoever always gives one answer tends to 0.5,
    /// however common that answer is. Panels ask by falling rank.
    pub fn rank(&self) -> f64 {
        let (on_good, on_bad) = self.accuracy_by_class();
        on_good.midpoint(on_bad)
    }

    /// The rank on a scale from 0 to 1, where a newcomer has 0.5 and one who never errs nears 1.
    pub fn reputation(&self) -> f64 {
        let gain = (self.rank() - NEWCOMER_ACCURACY) / (1.0 - NEWCOMER_ACCURACY);
        (0.5 + gain / 2.0).clamp(0.0, 1.0)
    }

    pub fn weights(&self) -> Weights {
        if self.rank() < LEAST_ACCURACY {
            let least = log_odds(LEAST_ACCURACY);
            return Weights {
                pass: least,
                fail: -least,
            };
        }
        let (on_good, on_bad) = self.accuracy_by_class();
        let overall = log_odds(self.accuracy());
        let blend = |ratio: f64| (BY_CLASS * ratio.ln() + (1.0 - BY_CLASS) * overall).max(0.0);
        Weights {
            pass: blend(on_good / (1.0 - on_bad)),
            fail: -blend(on_bad / (1.0 - on_good)),
        }
    }

    fn accuracy(&self) -> f64 {
        let right = self.passed_good_work + self.failed_bad_work;
        let wrong = self.failed_good_work + self.passed_bad_work;
        (right + NEWCOMER_ANSWERS * NEWCOMER_ACCURACY) / (right + wrong + NEWCOMER_ANSWERS)
    }

    /// On good work and on bad. Overall accuracy stands in for a class that it has hardly met.
    fn accuracy_by_class(&self) -> (f64, f64) {
        let overall = self.accuracy();
        let on = |right: f64, wrong: f64| (right + overall) / (right + wrong + 1.0);
        (
            on(self.passed_good_work, self.failed_good_work),
            on(self.failed_bad_work, self.passed_bad_work),
        )
    }
}

impl Weights {
    pub(super) fn of(self, answer: bool) -> f64 {
        if answer { self.pass } else { self.fail }
    }
}

impl Default for Weights {
    fn default() -> Self {
        TrackRecord::default().weights()
    }
}

pub(super) fn log_odds(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}
