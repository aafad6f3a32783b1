//! A plan as its author writes it, and the checks that it can work.

use std::fmt::Display;

use countersign_checks::json::{Json, Node, present};
use countersign_checks::{Rule, Schema, SchemaOptions, fields_read};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::decide::Decide;
use crate::limits::{CREDITS, SEATS, STAGES, VOTERS};
use crate::names::{SubjectId, repeated};
use crate::refusal::Refusal;
use crate::time::Seconds;
use crate::voting::{MAX_CHOICES, VotingType};

/// The most verifiers that an `adaptive` stage asks, unless it says otherwise.
pub const DEFAULT_MAX_SEATS: usize = 7;
/// What `when` and `rule` can read.
pub const WORK_VARIABLES: &[&str] = &["input", "work", "metadata"];
/// What `filter` and `rank` can read.
pub const AGENT_VARIABLES: &[&str] = &["agent", "score", "input", "work", "metadata"];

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

/// One stage. Each method takes only its own fields. It is one flat struct because users' JSON is
/// kept as raw text, which serde cannot read under a tagged enum.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StagePlan {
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
    /// `assert`: what the verdict says when the rule does not hold.
    pub reason: Option<String>,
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
    /// Runs when this stage is undecided.
    #[schema(no_recursion)]
    pub fallback: Option<Box<StagePlan>>,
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
        write!(formatter, "plan.stages[{}]{}", self.stage, ".fallback".repeat(self.fallback))
    }
}

/// A stage's schema and rules, ready to run. An error is why one of them cannot work.
pub struct Compiled {
    pub when: Option<Result<Rule, String>>,
    pub schema: Option<Result<Schema, String>>,
    pub rule: Option<Result<Rule, String>>,
}

impl MethodName {
    /// The fields that the method needs, and those that it also takes.
    fn fields(self) -> (&'static [&'static str], &'static [&'static str]) {
        const PANEL: [&str; 4] = ["decide", "await_all", "timeout_seconds", "criteria"];
        macro_rules! panel {
            ($($field:literal),*) => { &[PANEL[0], PANEL[1], PANEL[2], PANEL[3], "seats", $($field),*] };
        }
        match self {
            Self::Schema => (&["schema"], &["strict", "formats"]),
            Self::Assert => (&["rule"], &["reason"]),
            Self::Direct => (&["subjects"], panel!["required", "distinct_families"]),
            Self::Ranked => (&[], panel!["filter", "distinct_families", "trust_bias", "rank"]),
            Self::Job => (&[], panel!["filter", "distinct_families", "lease_seconds"]),
            Self::Auction => {
                (&[], panel!["filter", "distinct_families", "trust_bias", "max_price", "bidding_seconds"])
            }
            Self::Elect => (
                &["candidates", "voters"],
                panel!["filter", "distinct_families", "voting_type", "voting_seconds"],
            ),
            Self::Adaptive => (
                &[],
                &[
                    "confidence",
                    "max_seats",
                    "best_effort",
                    "filter",
                    "distinct_families",
                    "await_all",
                    "timeout_seconds",
                    "criteria",
                ],
            ),
            Self::Vote => (&["subjects"], &["voting_type", "voting_seconds", "timeout_seconds", "criteria"]),
        }
    }
}

impl Plan {
    pub fn of(stage: StagePlan) -> Self {
        Self { stages: vec![stage], fee: None, min_stake: None, dispute: None }
    }

    /// Every stage, each followed by its fallbacks.
    pub fn flat(&self) -> impl Iterator<Item = (StagePath, &StagePlan)> {
        self.stages.iter().enumerate().flat_map(|(stage, first)| {
            let chain = std::iter::successors(Some(first), |plan| plan.fallback.as_deref());
            chain.enumerate().map(move |(fallback, plan)| (StagePath { stage, fallback }, plan))
        })
    }

    /// What it costs if every stage and fallback runs, and every seat earns the most that it can.
    pub fn greatest_cost(&self) -> u64 {
        let Some(fee) = self.fee else { return 0 };
        let cost = |(_, stage): (StagePath, &StagePlan)| {
            stage.max_price.unwrap_or(fee).saturating_mul(stage.seat_count() as u64)
        };
        self.flat().map(cost).fold(0, u64::saturating_add)
    }

    /// The fields of `metadata` that its rules read, where `None` stands for all of them.
    pub fn metadata_read(&self) -> impl Iterator<Item = Option<&str>> {
        let of_stages = self.flat().flat_map(|(_, it)| [&it.when, &it.rule, &it.filter, &it.rank]);
        let rules = of_stages.chain(self.dispute.iter().map(|terms| &terms.filter)).flatten();
        rules.flat_map(|rule| fields_read(rule, "metadata"))
    }

    fn check_credits(&self) -> Result<(), Refusal> {
        let terms = self.dispute.as_ref();
        let amounts = [
            ("fee", Some(self.greatest_cost())),
            ("min_stake", self.min_stake),
            ("dispute.bond", terms.and_then(|it| it.bond)),
        ];
        if let Some((field, _)) = amounts.iter().find(|(_, amount)| *amount > Some(CREDITS)) {
            return Err(Refusal::invalid_plan(format!(
                "plan.{field}: comes to more than {CREDITS} credits; name less"
            )));
        }
        if terms.and_then(|terms| terms.quorum).is_some_and(|quorum| !(1..=VOTERS).contains(&quorum)) {
            return Err(Refusal::invalid_plan(format!("plan.dispute.quorum: must be from 1 to {VOTERS}")));
        }
        Ok(())
    }

    /// Refuses a plan that cannot work. A policy's plan has no author yet.
    pub fn compile(&self, author: Option<&SubjectId>) -> Result<Vec<Compiled>, Refusal> {
        let compiled = self.compile_stored(author)?;
        let refuse = |place: &dyn Display, fault: String| Refusal::invalid_plan(format!("{place}.{fault}"));
        for ((place, stage), compiled) in self.flat().zip(&compiled) {
            stage.check_compiled(compiled).map_err(|fault| refuse(&place, fault))?;
        }
        let filter = self.dispute.as_ref().and_then(|terms| terms.filter.as_ref());
        check_agent_rule("filter", filter).map_err(|fault| refuse(&"plan.dispute", fault))?;
        Ok(compiled)
    }

    /// For a policy's plan, whose schemas and rules were accepted when it was stored. One that is no
    /// longer accepted leaves its stage undecided.
    pub fn compile_stored(&self, author: Option<&SubjectId>) -> Result<Vec<Compiled>, Refusal> {
        let stages = self.flat().count();
        if !(1..=STAGES).contains(&stages) {
            return Err(Refusal::invalid_plan(format!(
                "plan.stages: a plan has 1 to {STAGES} stages, counting fallbacks, and this one has {stages}"
            )));
        }
        let seats = self.flat().map(|(_, stage)| stage.seat_count()).fold(0, usize::saturating_add);
        if seats > SEATS {
            let detail = format!("plan: a verification has at most {SEATS} seats, and this one has {seats}");
            return Err(Refusal::invalid_plan(detail));
        }
        self.check_credits()?;
        let compile = |(place, stage): (StagePath, &StagePlan)| {
            stage.compile(author).map_err(|fault| Refusal::invalid_plan(format!("{place}.{fault}")))
        };
        self.flat().map(compile).collect()
    }
}

fn check_agent_rule(field: &str, source: Option<&String>) -> Result<(), String> {
    let compiled = source.map(|source| Rule::compile(source, AGENT_VARIABLES));
    compiled.transpose().map(drop).map_err(|fault| format!("{field}: {fault}"))
}

impl StagePlan {
    pub fn seat_count(&self) -> usize {
        match self.method {
            MethodName::Schema | MethodName::Assert | MethodName::Vote => 0,
            MethodName::Direct => self.subjects.as_ref().map_or(0, Vec::len),
            MethodName::Elect => 1,
            MethodName::Adaptive => self.max_seats.unwrap_or(DEFAULT_MAX_SEATS),
            MethodName::Ranked | MethodName::Auction | MethodName::Job => self.seats.unwrap_or(1),
        }
    }

    pub fn voting_type(&self) -> VotingType {
        let usual =
            if self.method == MethodName::Vote { VotingType::Majority } else { VotingType::Plurality };
        self.voting_type.unwrap_or(usual)
    }

    /// Those who vote in this stage's social task.
    pub fn electorate(&self) -> &[SubjectId] {
        let voters = if self.method == MethodName::Vote { &self.subjects } else { &self.voters };
        voters.as_deref().unwrap_or_default()
    }

    fn compile(&self, author: Option<&SubjectId>) -> Result<Compiled, String> {
        self.check_fields()?;
        self.check_people(author)?;
        self.check_numbers()?;
        let rule = |source: &Option<String>| source.as_deref().map(|it| Rule::compile(it, WORK_VARIABLES));
        let strict = self.strict.unwrap_or(true);
        let options = SchemaOptions { strict, formats: self.formats.unwrap_or(strict) };
        let schema = self.schema.as_ref().map(|schema| Schema::compile(schema, options));
        Ok(Compiled { when: rule(&self.when), rule: rule(&self.rule), schema })
    }

    fn check_compiled(&self, compiled: &Compiled) -> Result<(), String> {
        check_agent_rule("filter", self.filter.as_ref())?;
        check_agent_rule("rank", self.rank.as_ref())?;
        match compiled {
            Compiled { when: Some(Err(fault)), .. } => Err(format!("when: {fault}")),
            Compiled { rule: Some(Err(fault)), .. } => Err(format!("rule: {fault}")),
            Compiled { schema: Some(Err(fault)), .. } => Err(format!("schema: {fault}")),
            _ => Ok(()),
        }
    }

    fn check_fields(&self) -> Result<(), String> {
        let (needed, optional) = self.method.fields();
        let method = Json::of(&self.method);
        let written = Json::of(&Self { fallback: None, when: None, ..self.clone() });
        let Node::Object(given) = written.tree() else { return Ok(()) };
        let given: Vec<&str> =
            given.iter().map(|(field, _)| &**field).filter(|name| *name != "method").collect();
        if let Some(field) = needed.iter().find(|field| !given.contains(field)) {
            return Err(format!("{field}: method {method:?} needs it"));
        }
        match given.iter().find(|field| !needed.contains(field) && !optional.contains(field)) {
            Some(field) => Err(format!(
                "{field}: method {method:?} does not take it; it takes {}, when and fallback",
                [needed, optional].concat().join(", ")
            )),
            None => Ok(()),
        }
    }

    fn check_people(&self, author: Option<&SubjectId>) -> Result<(), String> {
        for (field, people, most) in [
            ("subjects", &self.subjects, VOTERS),
            ("required", &self.required, SEATS),
            ("candidates", &self.candidates, MAX_CHOICES),
            ("voters", &self.voters, VOTERS),
        ] {
            let Some(people) = people else { continue };
            if !(1..=most).contains(&people.len()) {
                return Err(format!("{field}: name 1 to {most} agents; this names {}", people.len()));
            }
            if let Some(twice) = repeated(people) {
                return Err(format!("{field}: \"{twice}\" is listed twice; a verifier answers once"));
            }
            if let Some(author) = author.filter(|author| people.contains(author)) {
                return Err(format!("{field}: \"{author}\" is the author, who cannot verify its own work"));
            }
        }
        // It may be false, which frees a jury from the rule.
        if self.method == MethodName::Direct && self.distinct_families == Some(true) {
            return Err("distinct_families: method \"direct\" seats whom it names; use \"ranked\"".into());
        }
        let subjects = self.subjects.as_deref().unwrap_or_default();
        match self.required.iter().flatten().find(|subject| !subjects.contains(subject)) {
            Some(stranger) => Err(format!("required: \"{stranger}\" is not among subjects; add it there")),
            None => Ok(()),
        }
    }

    fn check_numbers(&self) -> Result<(), String> {
        let seats = self.seat_count();
        match self.seats {
            Some(0) => return Err("seats: a stage needs at least one".into()),
            Some(given) if given != seats => {
                return Err(format!("seats: this stage has {seats}; leave it out"));
            }
            _ => {}
        }
        let counted = seats - self.required.as_ref().map_or(0, Vec::len);
        if let Some(Decide::AtLeast(passes)) = self.decide
            && !(1..=counted).contains(&passes)
        {
            return Err(format!("decide.at_least: must be from 1 to the number of seats, {counted}"));
        }
        if self.max_seats == Some(0) {
            return Err("max_seats: a stage needs at least one".into());
        }
        if self.confidence.is_some_and(|confidence| !(0.5..=1.0).contains(&confidence)) {
            return Err("confidence: must be from 0.5 to 1".into());
        }
        if self.trust_bias.is_some_and(|bias| !(0.0..=1.0).contains(&bias)) {
            return Err("trust_bias: must be from 0 to 1".into());
        }
        Ok(())
    }
}
