//! Ballots with their names turned into numbers, which is how every count reads them.

use std::collections::BTreeSet;

use super::Ballot;

pub type Scores<'a> = Vec<(&'a str, f64)>;

pub struct Election<'a> {
    /// Sorted, so that a candidate's number does not depend on who voted first.
    pub candidates: Vec<&'a str>,
    /// Each ballot's candidates in the voter's order, none twice.
    pub ballots: Vec<Vec<usize>>,
    /// One for each ballot.
    pub weights: Vec<f64>,
}

impl<'a> Election<'a> {
    pub fn new(choices: &'a [String], admitted: &[&'a (Ballot, f64)]) -> Self {
        let named = admitted.iter().flat_map(|(ballot, _)| ballot.names());
        let distinct: BTreeSet<&str> = choices.iter().chain(named).map(String::as_str).collect();
        let candidates = Vec::from_iter(distinct);
        let number =
            |name: &String| candidates.partition_point(|candidate| *candidate < name.as_str());
        let ballots = admitted
            .iter()
            .map(|(ballot, _)| ballot.names().iter().map(number).collect())
            .collect();
        Self {
            candidates,
            ballots,
            weights: admitted.iter().map(|(_, weight)| *weight).collect(),
        }
    }

    /// How many ballots name each candidate.
    pub fn mentions(&self) -> Vec<usize> {
        let mut mentions = vec![0; self.candidates.len()];
        for &candidate in self.ballots.iter().flatten() {
            mentions[candidate] += 1;
        }
        mentions
    }

    /// Pairs each candidate with its score.
    pub fn scored(&self, scores: impl IntoIterator<Item = f64>) -> Scores<'a> {
        self.candidates.iter().copied().zip(scores).collect()
    }
}
