//! The keywords of JSON Schema, of every draft from 4 to 2020-12.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::json::{Json, Node};

pub(super) const TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];

/// Those that can fail work.
const CONSTRAINTS: &str = "\
    $dynamicRef $recursiveRef $ref additionalItems additionalProperties allOf anyOf const contains dependencies \
    dependentRequired dependentSchemas else enum exclusiveMaximum exclusiveMinimum format if items maxContains \
    maxItems maxLength maxProperties maximum minContains minItems minLength minProperties minimum multipleOf \
    not oneOf pattern patternProperties prefixItems properties propertyNames required then type \
    unevaluatedItems unevaluatedProperties uniqueItems";
/// Those that only name or describe.
const ANNOTATIONS: &str = "\
    $anchor $comment $defs $dynamicAnchor $id $recursiveAnchor $vocabulary contentEncoding contentMediaType \
    contentSchema default definitions deprecated description examples id readOnly title writeOnly";

pub(super) fn constraints() -> impl Iterator<Item = &'static str> {
    CONSTRAINTS.split(' ')
}

pub(super) fn is_constraint(key: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| constraints().collect());
    ALL.contains(key)
}

pub(super) fn is_keyword(key: &str) -> bool {
    is_constraint(key) || key == "$schema" || ANNOTATIONS.split(' ').any(|keyword| keyword == key)
}

/// Whether `criteria`, or the JSON in that string, is meant as a schema: it has `$schema`, or a valid
/// `type` and only schema keywords. Anything else is a rubric for a verifier.
pub fn is_schema(criteria: &Json) -> bool {
    let Ok(criteria) = super::unwrapped(criteria) else {
        return false;
    };
    let tree = criteria.tree();
    let Node::Object(members) = &tree else {
        return false;
    };
    let is_type =
        |name: &Node| matches!(name, Node::String(name) if TYPES.contains(&name.as_ref()));
    let is_typed = match tree.get("type") {
        Some(Node::Array(names)) => !names.is_empty() && names.iter().all(is_type),
        name => name.is_some_and(is_type),
    };
    tree.get("$schema").is_some() || (is_typed && members.iter().all(|(key, _)| is_keyword(key)))
}
