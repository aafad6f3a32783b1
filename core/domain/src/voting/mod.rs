//! The eight ways to count a vote, described for users in `docs/voting.md`.
//!
//! Each one scores the candidates so that its winners are those with the top score. Sums are of whole
//! numbers, so the order of the ballots cannot change a result.

mod ballot;
mod borda;
mod election;
mod instant_runoff;
mod marks;
mod result;
mod schulze;
#[cfg(test)]
mod tests;

pub use ballot::{Ballot, MAX_CHOICE_BYTES, MAX_CHOICES, check_choices};
use election::Election;
pub use result::{Outcome, VotingResult};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum VotingType {
    Majority,
    Unanimous,
    Plurality,
    Weighted,
    Approval,
    Borda,
    InstantRunoff,
    Schulze,
}

impl VotingType {
    /// Whether a ballot can be counted, and if not, what the voter should change.
    /// An empty list of `choices` is the same as none: any name may be written in.
    pub fn admits(self, ballot: &Ballot, choices: Option<&[String]>) -> Result<(), String> {
        self.check_shape(ballot)?;
        ballot.check_names(choices.unwrap_or_default())
    }

    /// Counts the ballots that [`Self::admits`]; only `Weighted` reads their weights.
    /// Any other ballot, such as one cast before the choices changed, is an abstention.
    pub fn count(
        self,
        choices: Option<&[String]>,
        ballots: &[(Ballot, f64)],
        electorate: usize,
    ) -> VotingResult {
        let admitted: Vec<_> = ballots
            .iter()
            .filter(|(ballot, _)| self.admits(ballot, choices).is_ok())
            .collect();
        let election = Election::new(choices.unwrap_or_default(), &admitted);
        let scores = match self {
            Self::Majority | Self::Unanimous | Self::Plurality | Self::Approval => {
                marks::counted(&election)
            }
            Self::Weighted => marks::weighed(&election),
            Self::Borda => borda::scores(&election),
            Self::InstantRunoff => instant_runoff::scores(&election),
            Self::Schulze => schulze::scores(&election),
        };
        VotingResult::of(scores, |top| {
            !admitted.is_empty() && self.wins_with(top, electorate.max(ballots.len()))
        })
    }

    /// Whether the best score is enough, where someone has voted.
    fn wins_with(self, top: f64, electorate: usize) -> bool {
        match self {
            Self::Majority => top > electorate as f64 / 2.0,
            Self::Unanimous => top == electorate as f64,
            Self::Plurality | Self::Weighted | Self::Approval => top > 0.0,
            // A lone candidate has nobody to outrank, and wins with a score of 0.
            Self::Borda | Self::InstantRunoff | Self::Schulze => true,
        }
    }

    fn check_shape(self, ballot: &Ballot) -> Result<(), String> {
        let wanted = match (self, ballot) {
            (_, Ballot::Choice(_))
            | (Self::Approval, Ballot::Approve(_))
            | (Self::Borda | Self::InstantRunoff | Self::Schulze, Ballot::Ranking(_)) => {
                return Ok(());
            }
            (Self::Majority | Self::Unanimous | Self::Plurality | Self::Weighted, _) => {
                r#"{"choice": "a"}"#
            }
            (Self::Approval, _) => r#"{"approve": ["a", "b"]}"#,
            (Self::Borda | Self::InstantRunoff | Self::Schulze, _) => {
                r#"{"ranking": ["best", "next"]}"#
            }
        };
        Err(format!(
            "`{}` does not suit this voting type; send a ballot like {wanted}",
            ballot.field()
        ))
    }
}
