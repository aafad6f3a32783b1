//! The Schulze method, by margins: one candidate beats another if its strongest chain of head-to-head wins
//! over the other is stronger than any chain back.

use std::cmp::Reverse;

use super::MAX_CHOICES;
use super::election::{Election, Scores};

/// For each candidate, how many of the others do not beat it. The unbeaten have the top score.
pub fn scores<'a>(election: &Election<'a>) -> Scores<'a> {
    let field = shortlist(election);
    let paths = strongest_paths(margins(election, &field));
    let score = |one: usize| {
        (0..field.len())
            .filter(|&other| other != one && paths[one][other] >= paths[other][one])
            .count() as f64
    };
    field
        .iter()
        .enumerate()
        .map(|(one, &candidate)| (election.candidates[candidate], score(one)))
        .collect()
}

/// The count takes cubic time, so write-ins are cut to the most-named. The first choice of a majority
/// would win the full count, and stays however seldom the others name it.
fn shortlist(election: &Election) -> Vec<usize> {
    let mentions = election.mentions();
    let mut firsts = vec![0; election.candidates.len()];
    for &first in election
        .ballots
        .iter()
        .filter_map(|ranking| ranking.first())
    {
        firsts[first] += 1;
    }
    let mut field: Vec<usize> = (0..election.candidates.len()).collect();
    field.sort_by_key(|&candidate| {
        let has_majority = 2 * firsts[candidate] > election.ballots.len();
        Reverse((has_majority, mentions[candidate], firsts[candidate]))
    });
    field.truncate(MAX_CHOICES);
    field
}

/// `[a][b]` is how many more ballots put `a` above `b` than the reverse, or 0 if fewer do.
fn margins(election: &Election, field: &[usize]) -> Vec<Vec<usize>> {
    let size = field.len();
    let mut in_field = vec![None; election.candidates.len()];
    for (index, &candidate) in field.iter().enumerate() {
        in_field[candidate] = Some(index);
    }
    let mut above = vec![vec![0_usize; size]; size];
    for ranking in &election.ballots {
        let mut below = vec![1; size];
        for ranked in ranking.iter().filter_map(|&candidate| in_field[candidate]) {
            below[ranked] = 0;
            for (count, is_below) in above[ranked].iter_mut().zip(&below) {
                *count += is_below;
            }
        }
    }
    (0..size)
        .map(|a| {
            (0..size)
                .map(|b| above[a][b].saturating_sub(above[b][a]))
                .collect()
        })
        .collect()
}

/// Floyd-Warshall, where a path is as strong as its weakest step.
fn strongest_paths(mut paths: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
    for via in 0..paths.len() {
        let onward = paths[via].clone();
        for row in &mut paths {
            let to_via = row[via];
            for (strength, &from_via) in row.iter_mut().zip(&onward) {
                *strength = (*strength).max(to_via.min(from_via));
            }
        }
    }
    paths
}
