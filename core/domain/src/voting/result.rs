//! What a count reports. It is stored and pushed whole, so its size is bounded whatever was written in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Number;
use utoipa::ToSchema;

use super::MAX_CHOICES;
use super::election::Scores;

/// Room for the winners and the tally as JSON. Only names that double in length when escaped can fill it.
const LISTED_BYTES: usize = 59_000;
/// A score with its colon and comma.
const SCORE_BYTES: usize = 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = VotingOutcome)]
pub enum Outcome {
    Decided,
    Tie,
    NoWinner,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct VotingResult {
    pub outcome: Outcome,
    /// Sorted. Of a tie among more than 100, the first 100.
    pub winners: Vec<String>,
    /// The scores of the best 100 candidates.
    #[serde(serialize_with = "whole_numbers_bare")]
    pub tally: BTreeMap<String, f64>,
}

impl VotingResult {
    /// Those with the top score win, if that score `is_enough`.
    pub(super) fn of(mut scores: Scores, is_enough: impl Fn(f64) -> bool) -> Self {
        scores.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        scores.truncate(MAX_CHOICES);

        let winning = scores
            .first()
            .map(|&(_, top)| top)
            .filter(|&top| is_enough(top));
        let leaders = scores
            .iter()
            .take_while(|&&(_, score)| Some(score) == winning);
        let winners: Vec<String> = leaders.map(|&(name, _)| name.to_owned()).collect();
        let outcome = match winners.len() {
            0 => Outcome::NoWinner,
            1 => Outcome::Decided,
            _ => Outcome::Tie,
        };

        let mut bytes: usize = winners.iter().map(|name| json_bytes(name) + 1).sum();
        let listed = scores.into_iter().take_while(|(name, _)| {
            bytes += json_bytes(name) + SCORE_BYTES;
            bytes <= LISTED_BYTES
        });
        Self {
            outcome,
            winners,
            tally: listed
                .map(|(name, score)| (name.to_owned(), score))
                .collect(),
        }
    }
}

fn json_bytes(name: &str) -> usize {
    serde_json::Value::from(name).to_string().len()
}

fn whole_numbers_bare<S: Serializer>(
    tally: &BTreeMap<String, f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(tally.iter().map(|(name, &score)| {
        let whole = score as i64;
        (
            name,
            if whole as f64 == score {
                Some(Number::from(whole))
            } else {
                Number::from_f64(score)
            },
        )
    }))
}
