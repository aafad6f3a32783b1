//! Puts the validator's errors in words that an author can act on.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::{MESSAGE_BYTES, meter};
use crate::message::{clip, quote};
use crate::steps::Stop;

/// How many of the alternatives under `anyOf` or `oneOf` a message explains.
const ALTERNATIVES: usize = 3;

/// Adds the violations that `error` stands for, until there are `most`.
pub(super) fn list(
    error: &ValidationError,
    most: usize,
    out: &mut Vec<String>,
) -> Result<(), Stop> {
    if out.len() >= most || meter::is_late(error.instance()) {
        return Ok(());
    }
    let branches = match error.kind() {
        Kind::BacktrackLimitExceeded { .. } => {
            return Err(
                "a pattern hit the backtrack limit; rewrite it without nested or overlapping repeats".into(),
            );
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            nearest_branches(error, context)
        }
        _ => Vec::new(),
    };
    let before = out.len();
    if let [only] = branches.as_slice() {
        only.iter().try_for_each(|error| list(error, most, out))?;
    }
    if out.len() == before {
        let mut firsts = Vec::new();
        for (number, branch) in branches.iter().take(ALTERNATIVES).enumerate() {
            branch
                .iter()
                .take(1)
                .try_for_each(|first| list(first, number + 1, &mut firsts))?;
        }
        let place = clip(error.instance_path().as_str(), 120);
        out.push(match firsts.is_empty() {
            true => describe(error, "work"),
            false => clip(
                format_args!("work{place} fits no alternative: {}", firsts.join("; or ")),
                MESSAGE_BYTES,
            ),
        });
    }
    Ok(())
}

/// The branches that the value was most likely meant for: those of its type and, among them, those whose
/// constants it has, as with the tag of a union.
fn nearest_branches<'a, 'e>(
    error: &ValidationError,
    branches: &'a [Vec<ValidationError<'e>>],
) -> Vec<&'a [ValidationError<'e>]> {
    let distance = |branch: &[ValidationError]| {
        let is_here = |inner: &ValidationError| inner.instance_path() == error.instance_path();
        let is_tag = |inner: &ValidationError| match inner.kind() {
            Kind::Custom { keyword, .. } => keyword == "const",
            Kind::Enum { options } => options.as_array().is_some_and(|options| options.len() == 1),
            _ => false,
        };
        let is_other_type = branch
            .iter()
            .any(|inner| matches!(inner.kind(), Kind::Type { .. }) && is_here(inner));
        (is_other_type, branch.iter().any(is_tag))
    };
    let least = branches.iter().map(|branch| distance(branch)).min();
    branches
        .iter()
        .map(Vec::as_slice)
        .filter(|branch| Some(distance(branch)) == least)
        .collect()
}

/// `work/items/3/price: -1 is less than the minimum of 0`
pub(super) fn describe(error: &ValidationError, root: &str) -> String {
    let path = clip(error.instance_path().as_str(), 120);
    let value = match error.instance().as_ref() {
        Value::Object(_) => "the object".to_owned(),
        Value::Array(_) => "the array".to_owned(),
        Value::String(text) => quote(text),
        scalar => scalar.to_string(),
    };
    let hint = if lacks_only_an_offset(error) {
        ": its offset is missing; end it in Z, or as in +02:00"
    } else {
        ""
    };
    clip(
        format_args!("{root}{path}: {}{hint}", error.masked_with(value)),
        MESSAGE_BYTES,
    )
}

fn lacks_only_an_offset(error: &ValidationError) -> bool {
    let (Kind::Format { format }, Some(text)) = (error.kind(), error.instance().as_str()) else {
        return false;
    };
    let with_offset = match format.as_str() {
        "date-time" => format!("{text:.60}Z"),
        "time" => format!("2000-01-01T{text:.60}Z"),
        _ => return false,
    };
    with_offset.parse::<jiff::Timestamp>().is_ok()
}
