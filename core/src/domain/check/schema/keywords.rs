//! Tells a schema from a rubric. Any object is a valid schema, and most would pass all work.

use crate::domain::json::{Json, Node};

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// Of every draft from 4 to 2020-12.
const KEYWORDS: &str = "\
    $anchor $comment $defs $dynamicAnchor $dynamicRef $id $recursiveAnchor $recursiveRef $ref $vocabulary \
    additionalItems additionalProperties allOf anyOf const contains contentEncoding contentMediaType \
    contentSchema default definitions dependencies dependentRequired dependentSchemas deprecated \
    description else enum examples exclusiveMaximum exclusiveMinimum format id if items maxContains \
    maxItems maxLength maxProperties maximum minContains minItems minLength minProperties minimum \
    multipleOf not oneOf pattern patternProperties prefixItems properties propertyNames readOnly required \
    then title type unevaluatedItems unevaluatedProperties uniqueItems writeOnly";

/// Whether `criteria`, or the JSON in that string, is meant as a schema: it has `$schema`, or a valid
/// `type` and only schema keywords.
pub fn is_schema(criteria: &Json) -> bool {
    let Ok(criteria) = super::unwrapped(criteria) else { return false };
    let tree = criteria.tree();
    let Node::Object(members) = &tree else { return false };
    let is_type = |name: &Node| matches!(name, Node::String(name) if TYPES.contains(&name.as_ref()));
    let is_typed = match tree.get("type") {
        Some(Node::Array(names)) => !names.is_empty() && names.iter().all(is_type),
        name => name.is_some_and(is_type),
    };
    let is_keyword = |key: &str| KEYWORDS.split(' ').any(|keyword| keyword == key);
    tree.get("$schema").is_some() || (is_typed && members.iter().all(|(key, _)| is_keyword(key)))
}
