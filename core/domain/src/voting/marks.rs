//! Counts in which a ballot marks names and their order means nothing: majority, unanimous, plurality,
//! approval and weighted.

use super::election::{Election, Scores};

/// Weights are summed as whole trillionths, because a sum of floats depends on its order.
const UNITS_PER_WEIGHT: f64 = 1e12;
/// Totals are rounded to millionths, so that three thirds tie with one.
const UNITS_PER_STEP: u128 = 1_000_000;

pub fn counted<'a>(election: &Election<'a>) -> Scores<'a> {
    election.scored(election.mentions().into_iter().map(|votes| votes as f64))
}

pub fn weighed<'a>(election: &Election<'a>) -> Scores<'a> {
    let mut totals = vec![0_u128; election.candidates.len()];
    for (ballot, weight) in election.ballots.iter().zip(&election.weights) {
        // The cast saturates: a negative weight or a NaN counts for nothing.
        let units = (weight * UNITS_PER_WEIGHT).round() as u64;
        for &candidate in ballot {
            totals[candidate] += u128::from(units);
        }
    }
    let rounded = totals
        .into_iter()
        .map(|units| (units + UNITS_PER_STEP / 2) / UNITS_PER_STEP * UNITS_PER_STEP);
    election.scored(rounded.map(|units| units as f64 / UNITS_PER_WEIGHT))
}
