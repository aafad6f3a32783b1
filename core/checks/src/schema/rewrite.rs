//! Rewrites a schema so that the validator checks what its writer plainly meant.

use std::collections::HashMap;

use jsonschema::Draft;
use jsonschema_regex::is_valid_ecma_regex;
use serde_json::{Map, Value, json};

use super::keywords::is_constraint;
use super::subschemas::Subschema;
use crate::pattern::{Dialect, PATTERN_BYTES, translate};

type Keywords = Map<String, Value>;

/// `pattern`, under a name whose value the validator does not check against its meta-schema.
pub(super) const UNCHECKED_PATTERN: &str = "x-countersign-pattern";

/// Those of draft 2020-12.
pub(super) const FORMATS: [&str; 19] = [
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "idn-email",
    "idn-hostname",
    "ipv4",
    "ipv6",
    "iri",
    "iri-reference",
    "json-pointer",
    "regex",
    "relative-json-pointer",
    "time",
    "uri",
    "uri-reference",
    "uri-template",
    "uuid",
];

/// The standard format that `name` is a spelling of.
pub(super) fn standard_format(name: &str) -> Option<&'static str> {
    let plain = |name: &str| name.replace(['-', '_', ' '], "").to_ascii_lowercase();
    match plain(name).as_str() {
        "url" => Some("iri"),
        "guid" | "uuid1" | "uuid3" | "uuid4" | "uuid5" | "uuid6" | "uuid7" | "uuid8" => {
            Some("uuid")
        }
        name => FORMATS.into_iter().find(|format| plain(format) == name),
    }
}

/// pydantic writes a bound under its own name when the field has a validator or is a union.
pub(super) fn pydantic_keyword(key: &str, value: &Value) -> Option<&'static str> {
    let keyword = match key {
        "gt" => "exclusiveMinimum",
        "ge" => "minimum",
        "lt" => "exclusiveMaximum",
        "le" => "maximum",
        "multiple_of" => "multipleOf",
        _ => return None,
    };
    value.is_number().then_some(keyword)
}

/// A copy of the first of `all`, with each of them rewritten. Without `strict`, no meaning changes.
pub(super) fn rewritten(all: &[Subschema], strict: bool) -> Value {
    let drafts = all
        .iter()
        .map(|it| (std::ptr::from_ref(it.value), it.draft))
        .collect();
    copy(all[0].value, &drafts, strict)
}

fn copy(value: &Value, drafts: &HashMap<*const Value, Draft>, strict: bool) -> Value {
    match value {
        Value::Array(items) => items
            .iter()
            .map(|item| copy(item, drafts, strict))
            .collect(),
        Value::Object(members) => {
            let mut keywords = members
                .iter()
                .map(|(key, it)| (key.clone(), copy(it, drafts, strict)))
                .collect();
            if let Some(draft) = drafts.get(&std::ptr::from_ref(value)) {
                respell_patterns(&mut keywords);
                if strict {
                    follow_intent(&mut keywords, *draft);
                }
            }
            Value::Object(keywords)
        }
        scalar => scalar.clone(),
    }
}

/// The validator refuses what JavaScript allows only without its `u` flag, such as `[\w-.]`. And it
/// matches the keys of `patternProperties` by itself, and misreads some escapes and classes there.
fn respell_patterns(keywords: &mut Keywords) {
    let is_refused =
        |pattern: &str| pattern.len() <= PATTERN_BYTES && !is_valid_ecma_regex(pattern);
    if keywords
        .get("pattern")
        .and_then(Value::as_str)
        .is_some_and(is_refused)
    {
        let pattern = keywords.remove("pattern").unwrap_or_default();
        keywords.insert(UNCHECKED_PATTERN.into(), pattern);
    }
    let Some(Value::Object(patterns)) = keywords.get_mut("patternProperties") else {
        return;
    };
    let is_misread = |key: &&String| {
        let has_misread_part = [r"\b", r"\B", r"\u", "[]", "[^]"]
            .iter()
            .any(|part| key.contains(part));
        (has_misread_part && key.len() <= PATTERN_BYTES) || is_refused(key)
    };
    for key in patterns
        .keys()
        .filter(is_misread)
        .cloned()
        .collect::<Vec<_>>()
    {
        let Ok(translated) = translate(Dialect::Ecma, &key) else {
            continue;
        };
        let respelled = translated.for_validator();
        let schema = patterns.remove(&key).unwrap_or_default();
        if let Some(twin) = patterns.get_mut(&respelled) {
            *twin = json!({"allOf": [twin.take(), schema]});
        } else {
            patterns.insert(respelled, schema);
        }
    }
}

fn follow_intent(keywords: &mut Keywords, draft: Draft) {
    let bounds = keywords
        .iter()
        .filter_map(|(key, it)| Some(json!({pydantic_keyword(key, it)?: it})));
    for bound in bounds.collect::<Vec<_>>() {
        append(keywords, "allOf", bound);
    }
    if let Some(format) = keywords
        .get("format")
        .and_then(Value::as_str)
        .and_then(standard_format)
    {
        keywords.insert("format".into(), format.into());
    }
    // A common slip puts it one level too deep, where it forbids only a property of that name.
    if keywords
        .get("properties")
        .is_some_and(|properties| properties["additionalProperties"] == false)
    {
        keywords
            .entry("additionalProperties")
            .or_insert(false.into());
    }
    let is_nullable = keywords.get("nullable") == Some(&Value::Bool(true));
    // Up to draft 7, whatever stands beside a `$ref` is ignored.
    let is_ignored = |key: &String| draft <= Draft::Draft7 && key != "$ref" && is_constraint(key);
    if (is_nullable || keywords.keys().any(is_ignored))
        && let Some(reference) = keywords.remove("$ref")
    {
        append(keywords, "allOf", json!({"$ref": reference}));
    }
    if is_nullable {
        admit_null(keywords);
    }
}

/// OpenAPI's `nullable`. Keywords stay where they are, since references may lead into them.
fn admit_null(keywords: &mut Keywords) {
    let only_null = json!({"type": "null"});
    if let Some(only) = keywords.remove("const") {
        append(keywords, "allOf", json!({"enum": [only]}));
    }
    if let Some(kind @ Value::String(_)) = keywords.get_mut("type") {
        *kind = json!([kind.take()]);
    }
    for (keyword, admits_null) in [
        ("type", json!("null")),
        ("enum", Value::Null),
        ("anyOf", only_null.clone()),
    ] {
        if let Some(Value::Array(listed)) = keywords.get_mut(keyword)
            && !listed.contains(&admits_null)
        {
            listed.push(admits_null);
        }
    }
    if let Some(branches) = keywords.get_mut("oneOf").and_then(Value::as_array_mut) {
        // Exactly one branch may match, so null is taken from the others.
        branches
            .iter_mut()
            .for_each(|branch| *branch = json!({"allOf": [branch.take()], "not": only_null}));
        branches.push(only_null.clone());
    }
    for part in keywords
        .get_mut("allOf")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        *part = json!({"anyOf": [part.take(), only_null]});
    }
}

fn append(keywords: &mut Keywords, list: &str, schema: Value) {
    if let Value::Array(schemas) = keywords.entry(list).or_insert_with(|| json!([])) {
        schemas.push(schema);
    }
}
