//! Refuses a schema that checks less than its writer meant.
//!
//! JSON Schema ignores whatever it does not know, so a misspelt keyword or a whole tool definition is a
//! valid schema. Real schemas are also full of annotations that no list could name. So an unknown key is
//! refused for looking like a constraint, by its name or by its value, and is otherwise welcome.

use std::collections::HashSet;

use jsonschema::Draft;
use serde_json::Value;

use super::keywords::{TYPES, constraints, is_constraint, is_keyword};
use super::rewrite::{FORMATS, pydantic_keyword, standard_format};
use super::subschemas::Subschema;
use crate::message::quote;

/// The keys under which tool definitions and response formats hold their schema.
const WRAPPERS: &str = "inputSchema input_schema parameters parametersJsonSchema args_schema schema json_schema \
    json function toolSpec tools functionDeclarations function_declarations outputSchema";
/// What other validators call their constraints, in the form that [`plain`] gives.
const FOREIGN_CONSTRAINTS: &str = "after allowadditionalproperties allowed allowedvalues allowextra before between \
    choices constant disallow enumvalues requiredfields requiredkeys requiredproperties \
    distinct endswith eq equals extends extra fields forbidden formatexclusivemaximum formatexclusiveminimum \
    formatmaximum formatminimum ge greaterthan gt gte in le lessthan lt lte mandatory match matches max min ne \
    negative nonempty nonnegative noneof notempty notin notnull positive props range regex regexp startswith \
    unique validvalues values";
/// Words in the names of annotations whose values can look like constraints or schemas.
const ANNOTATION_WORDS: &str = "column cols default doc error example height index level link message meta \
    order placeholder position priority revision rows sample since snippet step ver weight width year";
const SHORT_TYPES: [&str; 5] = ["bool", "float", "int", "list", "str"];

/// The error names the place and the remedy.
pub(super) fn check(all: &[Subschema]) -> Result<(), String> {
    let root = all[0].value;
    if let Some(path) = wrapped_schema(root).filter(|_| !looks_like_schema(root)) {
        return Err(format!(
            "this is a tool definition or another wrapper; send only the schema under {path}"
        ));
    }
    let used: HashSet<_> = all.iter().map(|it| std::ptr::from_ref(it.value)).collect();
    for subschema in all {
        for (key, value) in subschema.keywords() {
            let mistake = match is_keyword(key) {
                true => misused_keyword(subschema, key, value),
                false => {
                    unknown_key(subschema.value, key, value).filter(|_| !holds_any(value, &used))
                }
            };
            if let Some(mistake) = mistake {
                return Err(format!("{}: {} {mistake}", subschema.path, quote(key)));
            }
        }
    }
    // `{}`, and the name that a generator adds to it, say "anything" on purpose.
    let is_label = |key: &str| matches!(key, "$schema" | "$id" | "$comment" | "title");
    let mut keys = all[0].keywords();
    if !all[0].keywords().all(|(key, _)| is_label(key))
        && !keys.any(|(key, it)| constrains(key, it))
    {
        return Err(
            r#"it checks nothing; send one such as {"type": "object", "required": ["amount"]}"#
                .into(),
        );
    }
    refuse_circles(all)
}

fn constrains(key: &str, value: &Value) -> bool {
    is_constraint(key) || pydantic_keyword(key, value).is_some()
}

fn wrapped_schema(wrapper: &Value) -> Option<String> {
    let wrapper = wrapper.get(0).unwrap_or(wrapper);
    WRAPPERS.split_whitespace().find_map(|key| {
        let inner = wrapper.get(key)?;
        let deeper = || Some(format!("{key}.{}", wrapped_schema(inner)?));
        if looks_like_schema(inner) {
            Some(key.into())
        } else {
            deeper()
        }
    })
}

fn looks_like_schema(value: &Value) -> bool {
    let is_type = |name: &Value| {
        name.as_str()
            .is_some_and(|name| TYPES.contains(&&*name.to_lowercase()))
    };
    value
        .as_object()
        .into_iter()
        .flatten()
        .any(|(key, value)| match key.as_str() {
            "type" => is_type(value) || value.get(0).is_some_and(is_type),
            "$ref" | "pattern" => value.is_string(),
            "properties" => value.is_object(),
            "enum" | "required" | "allOf" | "anyOf" | "oneOf" => value.is_array(),
            key => is_constraint(key) && value.is_number(),
        })
}

/// Whether a reference leads into `value`, which makes it a place for definitions.
fn holds_any(value: &Value, subschemas: &HashSet<*const Value>) -> bool {
    let mut inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|it| it.values()));
    subschemas.contains(&std::ptr::from_ref(value))
        || inner.any(|inner| holds_any(inner, subschemas))
}

fn misused_keyword(subschema: &Subschema, keyword: &str, value: &Value) -> Option<String> {
    let has = |other: &str| subschema.value.get(other).is_some();
    let draft = subschema.draft;
    let is_lacking = !draft.is_known_keyword(keyword)
        || (keyword == "$recursiveRef" && draft != Draft::Draft201909);
    Some(match keyword {
        _ if is_constraint(keyword) && is_lacking => {
            "is not in this schema's draft, and would be ignored; change $schema, or leave that out"
                .into()
        }
        "if" if !has("then") && !has("else") => {
            "checks nothing without `then` or `else` beside it".into()
        }
        "then" | "else" if !has("if") => "checks nothing without `if` beside it".into(),
        "minContains" | "maxContains" if !has("contains") => {
            "checks nothing without `contains` beside it".into()
        }
        "additionalItems" if has("prefixItems") => {
            "would be ignored beside prefixItems; write `items`".into()
        }
        "format" => {
            let name = value
                .as_str()
                .filter(|name| standard_format(name).is_none())?;
            let meant = FORMATS.into_iter().find(|known| {
                known.len().max(name.len()) > 4 && is_near(&plain(name), &plain(known))
            })?;
            format!(
                "names {}, which would be ignored; did you mean {meant:?}?",
                quote(name)
            )
        }
        _ => return None,
    })
}

fn unknown_key(schema: &Value, key: &str, value: &Value) -> Option<String> {
    let is_extension =
        key.contains(':') && !key.ends_with(':') || key.to_lowercase().starts_with("x-");
    if is_extension || pydantic_keyword(key, value).is_some() {
        return None;
    }
    let name = plain(key);
    let plural = name
        .strip_suffix('y')
        .map(|stem| format!("{stem}ies"))
        .unwrap_or_default();
    let is_meant = |keyword: &&str| is_near(&name, &plain(keyword)) || plural == plain(keyword);
    let is_annotation = ANNOTATION_WORDS
        .split_whitespace()
        .any(|word| name.contains(word));
    let is_a_type = |name: &str| TYPES.contains(&name) || SHORT_TYPES.contains(&name);
    let is_bound = (name.starts_with("min") || name.starts_with("max")) && !name.contains("ver");
    let is_misplaced = match value {
        Value::String(text) => {
            is_a_type(text)
                && schema
                    .get("type")
                    .is_none_or(|it| it == "object" && schema.get("properties").is_none())
        }
        Value::Object(members) => {
            looks_like_schema(value) || members.values().any(looks_like_schema)
        }
        _ => false,
    };
    let nearest = constraints()
        .filter(is_meant)
        .min_by_key(|it| strsim::osa_distance(&name, &plain(it)));
    let advice = if let Some(keyword) = nearest {
        format!("did you mean {keyword:?}?")
    } else if is_misplaced && !is_annotation {
        format!(
            r#"if it is a field, write {{"type": "object", "properties": {{{}: {{...}}}}}}"#,
            quote(key)
        )
    } else if FOREIGN_CONSTRAINTS
        .split_whitespace()
        .any(|word| word == name)
        || (name == "options" && value.is_array())
        || (value.is_number() && (is_bound || !is_annotation))
        || (is_bound
            && value
                .as_str()
                .is_some_and(|text| text.starts_with(char::is_numeric)))
    {
        "use JSON Schema's own, such as maximum, minLength, pattern or enum, or start it with x-"
            .into()
    } else {
        return None;
    };
    Some(format!("is not a keyword, and would be ignored; {advice}"))
}

/// In lower case, with only its letters and digits.
fn plain(name: &str) -> String {
    name.chars()
        .take(64)
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

/// Whether `given` is `word` with a slip or, in a long word, two.
fn is_near(given: &str, word: &str) -> bool {
    let slips = (word.len() / 4).min(2);
    given.len().abs_diff(word.len()) <= slips && strsim::osa_distance(given, word) <= slips
}

/// The validator takes a reference that comes back to itself on the same value as a pass.
fn refuse_circles(all: &[Subschema]) -> Result<(), String> {
    fn circles(all: &[Subschema], at: usize, finished: &mut [Option<bool>]) -> bool {
        if let Some(finished) = finished[at] {
            return !finished;
        }
        finished[at] = Some(false);
        let mut next = all[at]
            .children
            .iter()
            .filter(|(link, _)| link.is_in_place());
        let found = next.any(|(_, child)| circles(all, *child, finished));
        finished[at] = Some(true);
        found
    }
    let mut finished = vec![None; all.len()];
    match (0..all.len()).find(|at| circles(all, *at, &mut finished)) {
        Some(at) => Err(format!(
            "{}: its $refs lead in a circle without moving into the work; \
             put the recursion under `properties` or `items`",
            all[at].path
        )),
        None => Ok(()),
    }
}
