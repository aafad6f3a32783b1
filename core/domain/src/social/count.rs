//! The two rules that a social task may name, and its count.

use countersign_checks::json::Json;
use countersign_checks::{Budget, Rule, Scope};

use super::{Terms, Vote};
use crate::agent::Agent;
use crate::refusal::Refusal;
use crate::voting::{Ballot, Outcome, VotingResult};

/// What a rule that qualifies a vote can read.
pub const VOTE_VARIABLES: &[&str] = &["vote", "agent", "task"];
/// What a rule that picks winners can read.
pub const CHOICE_VARIABLES: &[&str] = &["tally", "winners", "voted", "task"];
/// What a stored rule can read, before its use is known.
pub const RULE_VARIABLES: &[&str] = &["vote", "agent", "task", "tally", "winners", "voted"];

/// The rules that a task names, as they are stored now.
#[derive(Debug, Clone, Default)]
pub struct RuleLookup {
    pub qualifier: Option<String>,
    pub chooser: Option<String>,
    /// One line for each id that names no rule.
    pub unknown: Vec<String>,
}

impl RuleLookup {
    /// Refuses a vote that the task's rule does not qualify. `agent` is the voter's record.
    pub fn qualify(&self, vote: &Vote, agent: &Agent, terms: &Terms) -> Result<(), Refusal> {
        if !self.unknown.is_empty() {
            return Err(Refusal::conflict("unknown_rule", self.unknown.join(". ")));
        }
        let Some(source) = &self.qualifier else {
            return Ok(());
        };
        let holds = Rule::compile(source, VOTE_VARIABLES).and_then(|rule| {
            let values = [("vote", Json::of(vote)), ("agent", agent.for_rules())];
            rule.holds(&scope(&rule, terms, values), &mut Budget::default())
        });
        let why = match holds {
            Ok(true) => return Ok(()),
            Ok(false) => "does not qualify this vote".into(),
            Err(fault) => format!("could not be evaluated for this vote: {fault}"),
        };
        Err(Refusal::forbidden(
            "not_qualified",
            format!("rule \"{}\" {why}", terms.voting_pqt_dsl_id),
        ))
    }

    /// The result, and what went wrong with a rule. A rule that is unknown or broken leaves no winner.
    pub fn count(
        &self,
        terms: &Terms,
        ballots: &[(Ballot, f64)],
        electorate: usize,
    ) -> (VotingResult, Vec<String>) {
        let counted = terms
            .voting_type
            .count(terms.choices.as_deref(), ballots, electorate);
        let chosen = match &self.chooser {
            _ if !self.unknown.is_empty() => Err(self.unknown.clone()),
            None => return (counted, Vec::new()),
            Some(source) => choose(source, terms, &counted, ballots.len()).map_err(|fault| {
                vec![format!(
                    "rule \"{}\" picked no winner: {fault}",
                    terms.choice_evaluation_dsl
                )]
            }),
        };
        let (winners, warnings) = chosen.map_or_else(
            |faults| (Vec::new(), faults),
            |winners| (winners, Vec::new()),
        );
        let outcome = match winners.len() {
            0 => Outcome::NoWinner,
            1 => Outcome::Decided,
            _ => Outcome::Tie,
        };
        (
            VotingResult {
                outcome,
                winners,
                ..counted
            },
            warnings,
        )
    }
}

fn scope<const N: usize>(rule: &Rule, terms: &Terms, values: [(&str, Json); N]) -> Scope {
    let mut scope = Scope::default();
    values
        .iter()
        .for_each(|(name, value)| scope.bind(name, value));
    if rule.mentions("task") {
        scope.bind("task", &Json::of(terms));
    }
    scope
}

fn choose(
    source: &str,
    terms: &Terms,
    counted: &VotingResult,
    voted: usize,
) -> Result<Vec<String>, String> {
    let rule = Rule::compile(source, CHOICE_VARIABLES)?;
    let values = [
        ("tally", Json::of(&counted.tally)),
        ("winners", Json::of(&counted.winners)),
        ("voted", Json::of(&voted)),
    ];
    let value = rule.value(&scope(&rule, terms, values), &mut Budget::default())?;
    let winners = value
        .read::<Vec<String>>()
        .or_else(|_| value.read::<Option<String>>().map(Vec::from_iter));
    let mut winners = winners.map_err(|_| "it must give a choice, or a list of choices")?;
    if let Some(stranger) = winners
        .iter()
        .find(|winner| !counted.tally.contains_key(*winner))
    {
        return Err(format!("{stranger:.100?} is not in the tally"));
    }
    winners.sort();
    winners.dedup();
    Ok(winners)
}
