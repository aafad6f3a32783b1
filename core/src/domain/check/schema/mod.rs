//! JSON Schema validation, by the `jsonschema` crate, held to the budget.

mod document;
mod keywords;
mod meter;
mod metered;
mod overrides;
mod rehearsal;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ValidationError, Validator};
use serde_json::Value;

use super::Finding;
use super::budget::{Budget, Stop};
use super::message::{clip, quote};
use crate::domain::json::Json;
use document::Document;
pub use keywords::is_schema;
use meter::{LISTING_STEPS, Prices};
use metered::{Metered, Paid};

const SCHEMA_BYTES: usize = 256 * 1024;
const VIOLATIONS: usize = 20;
const MESSAGE_BYTES: usize = 300;

/// A compiled schema. Cloning shares it.
#[derive(Clone)]
pub struct Schema {
    validator: Arc<Validator<Metered>>,
    prices: Prices,
    /// Why no finding can be trusted, if the schema holds a number that the validator would round.
    inexact: Option<String>,
}

impl std::fmt::Debug for Schema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Schema").finish_non_exhaustive()
    }
}

impl Schema {
    /// Reads a schema, or a string that holds one. `formats` says whether `format` is asserted.
    pub fn compile(schema: &Json, formats: bool) -> Result<Self, String> {
        Self::build(schema, formats).map_err(|stop| match stop {
            Stop::Spent => {
                "the schema is too costly to compile; use fewer or smaller patterns, $refs and $ids".into()
            }
            Stop::Error(message) => clip(message, MESSAGE_BYTES),
        })
    }

    fn build(schema: &Json, formats: bool) -> Result<Self, Stop> {
        let schema = unwrapped(schema)?;
        if schema.size() > SCHEMA_BYTES {
            return Err(format!("the schema is over {SCHEMA_BYTES} bytes; drop what it does not use").into());
        }
        let Document { value, inexact, .. } = Document::of(&schema);
        let mut budget = Budget::for_compiling();
        let prices = survey::prices(&value, &mut budget)?;
        // Draft 4 has no `const`, but a part of the schema can declare a draft that has.
        let is_draft_4 = Draft::default().detect(&value) == Draft::Draft4
            && schema.text().matches("\"$schema\"").count() == 1;
        let options = jsonschema::options_for::<Metered>()
            .offline()
            .should_validate_formats(formats)
            .with_keyword("pattern", overrides::pattern)
            .with_keyword("const", if is_draft_4 { overrides::ignored } else { overrides::constant });
        let rehearsal = options.clone().with_keyword(rehearsal::KEYWORD, rehearsal::charge);
        let marked = rehearsal::marked(value.clone());
        meter::run(&mut budget, &prices, || rehearsal.build(&marked))?.map_err(refusal)?;
        let validator = meter::run(&mut budget, &prices, || options.build(&value))?.map_err(refusal)?;
        Ok(Self {
            validator: Arc::new(validator),
            prices,
            inexact: inexact.map(|number| format!("the schema holds {number}")),
        })
    }

    pub fn check(&self, work: &Json, budget: &mut Budget) -> Finding {
        self.decide(work, budget).unwrap_or_else(|stop| Finding::Undecided(clip(stop, MESSAGE_BYTES)))
    }

    fn decide(&self, work: &Json, budget: &mut Budget) -> Result<Finding, Stop> {
        if let Some(reason) = &self.inexact {
            return Err(reason.as_str().into());
        }
        budget.spend(1 + work.size())?;
        let work = Document::of(work);
        if let Some(number) = work.inexact {
            return Err(format!("the work holds {number}").into());
        }
        let before = budget.steps.left;
        if meter::run(budget, &self.prices, || self.validator.is_valid(Paid(&work.value)))? {
            return Ok(Finding::Pass);
        }
        let allowance = LISTING_STEPS + (before - budget.steps.left);
        self.violations(&work, allowance, budget).map(Finding::Fail)
    }

    /// The work is known to be invalid, so running out of steps here only makes the list shorter.
    fn violations(
        &self,
        work: &Document,
        allowance: usize,
        budget: &mut Budget,
    ) -> Result<Vec<String>, Stop> {
        let prices = self.prices.for_listing(work);
        let all = || self.validator.iter_errors(Paid(&work.value)).collect::<Vec<_>>();
        let first = || self.validator.validate(Paid(&work.value)).err().into_iter().collect::<Vec<_>>();
        for list in [&all as &dyn Fn() -> _, &first] {
            let errors = meter::run_within(allowance, budget, &prices, list).unwrap_or_default();
            let sound = errors.iter().filter(|error| !meter::is_late(error.instance()));
            let violations: Vec<_> = sound.take(VIOLATIONS).map(violation).collect::<Result<_, _>>()?;
            if !violations.is_empty() {
                return Ok(violations);
            }
        }
        Ok(vec!["the work does not match the schema; listing where would cost too much".into()])
    }
}

/// The schema that a string holds, or `schema` itself.
fn unwrapped(schema: &Json) -> Result<Json, String> {
    match schema.read::<String>() {
        Ok(text) => Json::parse(&text).map_err(|problem| format!("the schema is a string, and {problem}")),
        Err(_) => Ok(schema.clone()),
    }
}

fn refusal(error: ValidationError) -> String {
    match error.kind() {
        ValidationErrorKind::Referencing(problem) => format!(
            "a $ref or $schema cannot be resolved, and nothing is fetched; \
             use a standard draft and put what it refers to under $defs: {}",
            clip(problem, MESSAGE_BYTES)
        ),
        ValidationErrorKind::Custom { message, .. } => message.clone(),
        _ => format!("not a valid JSON Schema: {}", describe(&error, "schema")),
    }
}

fn violation(error: &ValidationError) -> Result<String, Stop> {
    match error.kind() {
        ValidationErrorKind::BacktrackLimitExceeded { .. } => {
            Err("a pattern hit the backtrack limit; rewrite it without nested or overlapping repeats".into())
        }
        _ => Ok(describe(error, "work")),
    }
}

/// `work/items/3/price: -1 is less than the minimum of 0`
fn describe(error: &ValidationError, root: &str) -> String {
    let path = clip(error.instance_path().as_str(), 120);
    let value = match error.instance().as_ref() {
        Value::Object(_) => "the object".to_owned(),
        Value::Array(_) => "the array".to_owned(),
        Value::String(text) => quote(text),
        scalar => scalar.to_string(),
    };
    clip(format_args!("{root}{path}: {}", error.masked_with(value)), MESSAGE_BYTES)
}
