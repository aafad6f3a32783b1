//! Keywords that stand in for the validator's own, where those do work that cannot be charged, or check
//! less than was meant.

use std::sync::LazyLock;

use jsonschema::json::Node;
use jsonschema::paths::Location;
use jsonschema::{Keyword, ValidationError, Validator};
use serde_json::{Map, Value, json};

use super::meter;
use super::metered::{Metered, Paid, weight};
use crate::iso_duration::is_iso_duration;
use crate::message::{clip, quote};
use crate::pattern::Dialect;

pub(super) type Compiled<'a> = Result<Box<dyn for<'i> Keyword<'i, Metered>>, ValidationError<'a>>;

pub(super) fn pattern<'a>(
    _schema: &'a Map<String, Value>,
    pattern: &'a Value,
    _location: Location,
) -> Compiled<'a> {
    let pattern = pattern
        .as_str()
        .ok_or_else(|| ValidationError::custom("`pattern` must be a string"))?;
    let pattern = Pattern(pattern.to_owned());
    // Matching compiles it, so a pattern that cannot work refuses the schema.
    pattern.is_valid(Paid(&Value::from("")));
    Ok(Box::new(pattern))
}

struct Pattern(String);

impl<'i> Keyword<'i, Metered> for Pattern {
    fn is_valid(&self, value: Paid<&'i Value>) -> bool {
        meter::look(0);
        let Some(text) = value.0.as_str() else {
            return true;
        };
        meter::with(|meter| meter.budget.matches(Dialect::Ecma, &self.0, text))
    }

    fn validate(&self, value: Paid<&'i Value>) -> Result<(), ValidationError<'i>> {
        let text = value.0.as_str().unwrap_or_default();
        if self.is_valid(value) {
            return Ok(());
        }
        Err(ValidationError::custom(format!(
            "{} does not match the pattern {}",
            quote(text),
            quote(&self.0)
        )))
    }
}

/// With its own `const`, the validator searches each `oneOf` for a property that tells the branches
/// apart, which can take minutes.
pub(super) fn constant<'a>(
    _: &'a Map<String, Value>,
    expected: &'a Value,
    _: Location,
) -> Compiled<'a> {
    Ok(Box::new(Constant(expected.clone())))
}

struct Constant(Value);

impl<'i> Keyword<'i, Metered> for Constant {
    fn is_valid(&self, value: Paid<&'i Value>) -> bool {
        value.equals_value(&self.0)
    }

    fn validate(&self, value: Paid<&'i Value>) -> Result<(), ValidationError<'i>> {
        if value.equals_value(&self.0) {
            return Ok(());
        }
        // The error will keep a copy of the value.
        meter::look(8 * weight(value.0));
        Err(ValidationError::custom(format!(
            "{} was expected",
            clip(&self.0, 150)
        )))
    }
}

pub(super) fn ignored<'a>(_: &'a Map<String, Value>, _: &'a Value, _: Location) -> Compiled<'a> {
    Ok(Box::new(Ignored))
}

struct Ignored;

impl<'i> Keyword<'i, Metered> for Ignored {
    fn is_valid(&self, _value: Paid<&'i Value>) -> bool {
        meter::look(0);
        true
    }

    fn validate(&self, _value: Paid<&'i Value>) -> Result<(), ValidationError<'i>> {
        meter::look(0);
        Ok(())
    }
}

/// The formats that the validator ignores in drafts older than they are. zod writes them in draft 7.
pub(super) const LATER_FORMATS: [&str; 9] = [
    "duration",
    "idn-hostname",
    "iri",
    "iri-reference",
    "json-pointer",
    "relative-json-pointer",
    "uri-reference",
    "uri-template",
    "uuid",
];

/// Whether `text` has one of [`LATER_FORMATS`], as draft 2020-12 defines it.
pub(super) fn has_later_format(format: &str, text: &str) -> bool {
    static VALIDATORS: LazyLock<[Option<Validator<Metered>>; 9]> = LazyLock::new(|| {
        let options = jsonschema::options_for::<Metered>()
            .offline()
            .should_validate_formats(true);
        LATER_FORMATS.map(|format| options.build(&json!({"format": format})).ok())
    });
    // pydantic and zod write all of ISO 8601, such as `PT1.5S`, where the draft takes only a part.
    if format == "duration" && is_iso_duration(text) {
        return true;
    }
    let validator = LATER_FORMATS
        .iter()
        .zip(&*VALIDATORS)
        .find(|(name, _)| **name == format);
    validator
        .and_then(|(_, it)| it.as_ref())
        .is_some_and(|it| it.is_valid(Paid(&text.into())))
}
