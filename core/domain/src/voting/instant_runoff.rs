//! Instant runoff: drop the last-placed and pass their ballots on, until one candidate has a majority.
//!
//! All who tie for last go at once, since picking one of them would need a coin or the order of ballots.

use super::election::{Election, Scores};

/// Each candidate's votes in the last round it stood in.
pub fn scores<'a>(election: &Election<'a>) -> Scores<'a> {
    let size = election.candidates.len();
    let mut votes = vec![0_usize; size];
    let mut dropped = vec![false; size];
    let mut standing: Vec<usize> = (0..size).collect();
    let mut moving: Vec<&[usize]> = election.ballots.iter().map(Vec::as_slice).collect();
    // The ballots that each candidate holds, as the preferences that come after it.
    let mut piles: Vec<Vec<&[usize]>> = vec![Vec::new(); size];
    loop {
        for ranking in moving.drain(..) {
            if let Some(place) = ranking.iter().position(|&candidate| !dropped[candidate]) {
                votes[ranking[place]] += 1;
                piles[ranking[place]].push(&ranking[place + 1..]);
            }
        }
        let round = || standing.iter().map(|&candidate| votes[candidate]);
        let (fewest, most) = (round().min().unwrap_or(0), round().max().unwrap_or(0));
        if fewest == most || 2 * most > round().sum() {
            return election.scored(votes.into_iter().map(|votes| votes as f64));
        }
        for last in standing.extract_if(.., |candidate| votes[*candidate] == fewest) {
            dropped[last] = true;
            moving.append(&mut piles[last]);
        }
    }
}
