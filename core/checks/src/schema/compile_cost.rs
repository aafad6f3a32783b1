//! Prices the compiling of a schema, which the validator offers no way to stop.
//!
//! It compiles a subschema again for each chain of `$id`s that reaches it, which can be exponential.
//! So a copy is compiled first, with a keyword in every object that charges when it is compiled.

use jsonschema::paths::Location;
use serde_json::{Map, Value};

use super::meter;
use super::metered::weight;
use super::overrides::{Compiled, ignored};

pub(super) const KEYWORD: &str = "x-countersign-cost";

pub(super) fn marked(mut schema: Value) -> Value {
    mark("", &mut schema);
    schema
}

/// The keyword's value is a schema, so it is also at home in `properties` and its like.
fn mark(key: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mark("", item)),
        Value::Object(members) => {
            let is_names = |value: &Value| {
                value
                    .as_array()
                    .is_some_and(|all| all.iter().all(Value::is_string))
            };
            let takes_no_schema = match key {
                "dependentRequired" => members.values().all(is_names),
                "$vocabulary" => members.values().all(Value::is_boolean),
                _ => false,
            };
            if !takes_no_schema {
                members.iter_mut().for_each(|(key, value)| mark(key, value));
                members.insert(KEYWORD.into(), Map::new().into());
            }
        }
        _ => {}
    }
}

pub(super) fn charge<'a>(
    schema: &'a Map<String, Value>,
    value: &'a Value,
    location: Location,
) -> Compiled<'a> {
    let steps = 600 + location.as_str().len() / 4 + 4 * schema.values().map(weight).sum::<usize>();
    meter::with(|meter| meter.budget.spend(steps));
    ignored(schema, value, location)
}
