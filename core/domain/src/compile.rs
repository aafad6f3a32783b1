//! Checks that a plan can work, and compiles its schemas and rules.

use std::fmt::Display;

use countersign_checks::json::{Json, Node};
use countersign_checks::{Rule, Schema, SchemaOptions};

use crate::decide::Decide;
use crate::limits::{CREDITS, SEATS, STAGES, VOTERS};
use crate::method::MethodSpec;
use crate::names::{SubjectId, repeated};
use crate::plan::{AGENT_VARIABLES, MethodName, Plan, StagePath, StagePlan, WORK_VARIABLES};
use crate::refusal::Refusal;
use crate::voting::MAX_CHOICES;

/// A stage's schema and rules, ready to run. An error is why one of them cannot work.
pub struct Compiled {
    pub when: Option<Result<Rule, String>>,
    pub schema: Option<Result<Schema, String>>,
    pub rule: Option<Result<Rule, String>>,
}

impl Plan {
    /// What it costs if every stage and fallback runs, and every seat earns the most that it can.
    pub fn greatest_cost(&self) -> u64 {
        let Some(fee) = self.fee else { return 0 };
        let cost = |(_, stage): (StagePath, &StagePlan)| {
            stage
                .max_price
                .unwrap_or(fee)
                .saturating_mul(stage.seat_count() as u64)
        };
        self.flat().map(cost).fold(0, u64::saturating_add)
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
        if terms
            .and_then(|terms| terms.quorum)
            .is_some_and(|quorum| !(1..=VOTERS).contains(&quorum))
        {
            return Err(Refusal::invalid_plan(format!(
                "plan.dispute.quorum: must be from 1 to {VOTERS}"
            )));
        }
        Ok(())
    }

    /// Refuses a plan that cannot work. A policy's plan has no author yet.
    pub fn compile(&self, author: Option<&SubjectId>) -> Result<Vec<Compiled>, Refusal> {
        let compiled = self.compile_stored(author)?;
        let refuse =
            |place: &dyn Display, fault: String| Refusal::invalid_plan(format!("{place}.{fault}"));
        for ((place, stage), compiled) in self.flat().zip(&compiled) {
            stage
                .check_compiled(compiled)
                .map_err(|fault| refuse(&place, fault))?;
        }
        let filter = self
            .dispute
            .as_ref()
            .and_then(|terms| terms.filter.as_ref());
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
        let seats = self
            .flat()
            .map(|(_, stage)| stage.seat_count())
            .fold(0, usize::saturating_add);
        if seats > SEATS {
            let detail =
                format!("plan: a verification has at most {SEATS} seats, and this one has {seats}");
            return Err(Refusal::invalid_plan(detail));
        }
        self.check_credits()?;
        let compile = |(place, stage): (StagePath, &StagePlan)| {
            stage
                .compile(author)
                .map_err(|fault| Refusal::invalid_plan(format!("{place}.{fault}")))
        };
        self.flat().map(compile).collect()
    }
}

fn check_agent_rule(field: &str, source: Option<&String>) -> Result<(), String> {
    let compiled = source.map(|source| Rule::compile(source, AGENT_VARIABLES));
    compiled
        .transpose()
        .map(drop)
        .map_err(|fault| format!("{field}: {fault}"))
}

impl StagePlan {
    pub fn seat_count(&self) -> usize {
        (self.method.spec().seats)(self)
    }

    fn compile(&self, author: Option<&SubjectId>) -> Result<Compiled, String> {
        self.check_fields()?;
        self.check_people(author)?;
        self.check_numbers()?;
        let rule = |source: &Option<String>| {
            source
                .as_deref()
                .map(|it| Rule::compile(it, WORK_VARIABLES))
        };
        let strict = self.strict.unwrap_or(true);
        let options = SchemaOptions {
            strict,
            formats: self.formats.unwrap_or(strict),
        };
        let schema = self
            .schema
            .as_ref()
            .map(|schema| Schema::compile(schema, options));
        Ok(Compiled {
            when: rule(&self.when),
            rule: rule(&self.rule),
            schema,
        })
    }

    fn check_compiled(&self, compiled: &Compiled) -> Result<(), String> {
        check_agent_rule("filter", self.filter.as_ref())?;
        check_agent_rule("rank", self.rank.as_ref())?;
        match compiled {
            Compiled {
                when: Some(Err(fault)),
                ..
            } => Err(format!("when: {fault}")),
            Compiled {
                rule: Some(Err(fault)),
                ..
            } => Err(format!("rule: {fault}")),
            Compiled {
                schema: Some(Err(fault)),
                ..
            } => Err(format!("schema: {fault}")),
            _ => Ok(()),
        }
    }

    fn check_fields(&self) -> Result<(), String> {
        let MethodSpec {
            needs: needed,
            takes: optional,
            ..
        } = *self.method.spec();
        let method = Json::of(&self.method);
        let written = Json::of(&Self {
            fallback: None,
            when: None,
            ..self.clone()
        });
        let Node::Object(given) = written.tree() else {
            return Ok(());
        };
        let given: Vec<&str> = given
            .iter()
            .map(|(field, _)| &**field)
            .filter(|name| *name != "method")
            .collect();
        if let Some(field) = needed.iter().find(|field| !given.contains(field)) {
            return Err(format!("{field}: method {method:?} needs it"));
        }
        match given
            .iter()
            .find(|field| !needed.contains(field) && !optional.contains(field))
        {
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
                return Err(format!(
                    "{field}: name 1 to {most} agents; this names {}",
                    people.len()
                ));
            }
            if let Some(twice) = repeated(people) {
                return Err(format!(
                    "{field}: \"{twice}\" is listed twice; a verifier answers once"
                ));
            }
            if let Some(author) = author.filter(|author| people.contains(author)) {
                return Err(format!(
                    "{field}: \"{author}\" is the author, who cannot verify its own work"
                ));
            }
        }
        // It may be false, which frees a jury from the rule.
        if self.method == MethodName::Direct && self.distinct_families == Some(true) {
            return Err(
                "distinct_families: method \"direct\" seats whom it names; use \"ranked\"".into(),
            );
        }
        let subjects = self.subjects.as_deref().unwrap_or_default();
        match self
            .required
            .iter()
            .flatten()
            .find(|subject| !subjects.contains(subject))
        {
            Some(stranger) => Err(format!(
                "required: \"{stranger}\" is not among subjects; add it there"
            )),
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
            return Err(format!(
                "decide.at_least: must be from 1 to the number of seats, {counted}"
            ));
        }
        if self.max_seats == Some(0) {
            return Err("max_seats: a stage needs at least one".into());
        }
        if self
            .confidence
            .is_some_and(|confidence| !(0.5..=1.0).contains(&confidence))
        {
            return Err("confidence: must be from 0.5 to 1".into());
        }
        if self
            .trust_bias
            .is_some_and(|bias| !(0.0..=1.0).contains(&bias))
        {
            return Err("trust_bias: must be from 0 to 1".into());
        }
        Ok(())
    }
}
