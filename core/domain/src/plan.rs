//! A plan as its author writes it. The rest of the service reads a `ParsedPlan`.

use std::fmt::Display;

use countersign_checks::json::{Json, present};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::decide::Decide;
use crate::names::{Name, SubjectId};
use crate::time::Seconds;
use crate::voting::VotingType;

/// What `when` and `rule` can read.
pub const WORK_VARIABLES: &[&str] = &["input", "work", "metadata", "now"];
/// What `filter` and `rank` can read.
pub const AGENT_VARIABLES: &[&str] = &["agent", "score", "input", "work", "metadata", "now"];

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub stages: Vec<StagePlan>,
    /// Credits for each clear answer, pass or fail alike. In an auction, the winning bid is paid instead.
    pub fee: Option<u64>,
    /// Bars verifiers with a smaller stake, and locks that much from an answer until the status is final.
    pub min_stake: Option<u64>,
    /// Makes a pass or a fail provisional for a while, and open to dispute.
    pub dispute: Option<DisputeTerms>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MethodName {
    Schema,
    Assert,
    Direct,
    Ranked,
    Auction,
    Elect,
    #[default]
    Job,
    Vote,
    Adaptive,
}

impl Display for MethodName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

// It is flat because users' JSON is kept as raw text, which serde cannot read under a tagged enum.
/// One stage. Each method takes only its own fields.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StagePlan {
    /// Unique in its plan, and at most 64 bytes.
    pub name: Option<Name>,
    pub method: MethodName,
    /// A rule; the stage is skipped when it is false.
    pub when: Option<String>,
    /// `schema`: a JSON Schema, or a string that holds one.
    pub schema: Option<Json>,
    /// `schema`: false follows the JSON Schema specification to the letter, which ignores what it does not
    /// know. True by default.
    pub strict: Option<bool>,
    /// `schema`: whether `format` is asserted. By default the same as `strict`.
    pub formats: Option<bool>,
    /// `assert`: a rule that must hold.
    pub rule: Option<String>,
    /// `assert`: what the verdict says when the rule does not hold. It may have `{{ RULE }}` placeholders.
    pub reason: Option<String>,
    /// `assert`: named rules, in place of `rule`. All of them run.
    pub rules: Option<Vec<NamedRule>>,
    /// `direct`: the verifiers. `vote`: the voters.
    pub subjects: Option<Vec<SubjectId>>,
    /// `direct`: those of `subjects` who must each pass; `decide` then counts the others.
    pub required: Option<Vec<SubjectId>>,
    pub seats: Option<usize>,
    pub decide: Option<Decide>,
    pub await_all: Option<bool>,
    pub timeout_seconds: Option<Seconds>,
    /// A rule over `agent` that a verifier must pass.
    pub filter: Option<String>,
    /// `ranked`: a rule that gives a number; the highest is picked first.
    pub rank: Option<String>,
    pub trust_bias: Option<f64>,
    pub distinct_families: Option<bool>,
    pub max_price: Option<u64>,
    pub bidding_seconds: Option<Seconds>,
    pub lease_seconds: Option<Seconds>,
    pub candidates: Option<Vec<SubjectId>>,
    pub voters: Option<Vec<SubjectId>>,
    pub voting_type: Option<VotingType>,
    /// `elect`: how long the voters have. By default `timeout_seconds`.
    pub voting_seconds: Option<Seconds>,
    /// `adaptive`: the certainty at which asking stops; 0.99 by default.
    pub confidence: Option<f64>,
    /// `adaptive`: the most who are asked; 7 by default.
    pub max_seats: Option<usize>,
    /// `adaptive`: take the likelier outcome even below `confidence`.
    pub best_effort: Option<bool>,
    /// Replaces the request's criteria for this stage's verifiers.
    #[serde(default, deserialize_with = "present")]
    pub criteria: Option<Json>,
    /// With `fallback`, a fail hands over to the fallback too, and stands unless that passes.
    pub on_fail: Option<OnFail>,
    /// Runs when this stage is undecided.
    #[schema(no_recursion)]
    pub fallback: Option<Box<StagePlan>>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedRule {
    /// Unique among the plan's rules, and at most 64 bytes.
    pub name: Name,
    /// A rule; this one is skipped when it is false.
    pub when: Option<String>,
    pub rule: String,
    /// What the verdict says when the rule does not hold. It may have `{{ RULE }}` placeholders.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnFail {
    Fallback,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DisputeTerms {
    /// How long a pass or a fail is provisional.
    pub window_seconds: Seconds,
    /// What a dispute puts at risk; none by default.
    pub bond: Option<u64>,
    /// How long the jury has; by default as long as the window.
    pub voting_seconds: Option<Seconds>,
    /// The fewest votes that decide; 3 by default.
    pub quorum: Option<usize>,
    /// A rule over `agent` that challengers, apart from the author, and jurors must pass. By default the
    /// `filter` of the stage that gave the verdict.
    pub filter: Option<String>,
}

/// Where a stage stands in its plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StagePath {
    pub stage: usize,
    /// 0 for the stage itself, 1 for its fallback, and so on.
    pub fallback: usize,
}

impl Display for StagePath {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "plan.stages[{}]{}",
            self.stage,
            ".fallback".repeat(self.fallback)
        )
    }
}

impl Plan {
    pub fn of(stage: StagePlan) -> Self {
        Self {
            stages: vec![stage],
            fee: None,
            min_stake: None,
            dispute: None,
        }
    }
}
