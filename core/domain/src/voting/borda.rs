//! Borda count: a ballot gives a candidate one point for each candidate below it.
//!
//! Those a ballot leaves out share its remaining points evenly, so every ballot hands out the same total.

use super::election::{Election, Scores};

pub fn scores<'a>(election: &Election<'a>) -> Scores<'a> {
    let size = election.candidates.len();
    // In half points. Crediting every candidate with the share of the unranked, and the ranked with the
    // difference, spares a visit to each write-in for each ballot.
    let mut shared = 0;
    let mut above_share = vec![0; size];
    for ranking in &election.ballots {
        let share = (size - ranking.len()).saturating_sub(1);
        shared += share;
        for (place, &candidate) in ranking.iter().enumerate() {
            above_share[candidate] += 2 * (size - 1 - place) - share;
        }
    }
    election.scored(
        above_share
            .into_iter()
            .map(|halves| (shared + halves) as f64 / 2.0),
    )
}
