//! One pass over a schema, for the costs that looks at the work do not reveal.
//!
//! A `$ref` can make a schema of any object in the document, so every object counts as one. That
//! can only overstate a cost.

use std::collections::{BTreeSet, HashMap};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::meter::Prices;
use super::metered::weight;
use crate::budget::Budget;
use crate::message::quote;
use crate::pattern::Dialect;
use crate::steps::Stop;

/// The validator keeps the path of every subschema.
const PATH_BYTES: usize = 8 * 1024 * 1024;
const URI_BYTES: usize = 1024;
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

type Members = Map<String, Value>;

/// Refuses a schema that would be costly even to walk.
pub(super) fn check_size(schema: &Value) -> Result<(), Stop> {
    Survey::of(schema).map(drop)
}

/// Prices `schema`, or refuses one that could not be compiled or could never finish.
pub(super) fn prices(schema: &Value, budget: &mut Budget) -> Result<Prices, Stop> {
    let survey = Survey::of(schema)?;
    survey.refuse_loops()?;
    let values = |keyword| {
        survey
            .objects
            .iter()
            .filter_map(move |object| object.get(keyword))
    };
    let key_patterns: BTreeSet<_> = values("patternProperties")
        .filter_map(Value::as_object)
        .flat_map(Map::keys)
        .cloned()
        .collect();
    for pattern in &key_patterns {
        let before = budget.steps.left;
        budget.matches(Dialect::Ecma, pattern, "")?;
        // The validator compiles it too, forwards and backwards.
        budget.spend(3 * (before - budget.steps.left))?;
    }
    budget.spend(survey.merging_steps())?;
    // An error can keep a copy of the keyword that it is about.
    let copied = ["const", "enum", "not", "required"]
        .into_iter()
        .flat_map(values)
        .map(weight)
        .max();
    Ok(Prices {
        look: 1 + survey.blind_steps() / 4,
        number: if values("multipleOf").next().is_some() {
            30
        } else {
            1
        },
        error: 100 + copied.unwrap_or(0) + survey.longest_path / 2,
        error_level: survey.reference_paths / 8,
        key_patterns: key_patterns.into_iter().collect(),
    })
}

struct Survey<'a> {
    root: &'a Value,
    objects: Vec<&'a Members>,
    /// Whether an `$id` below the root changes what `#` means.
    has_resources: bool,
    longest_path: usize,
    /// The bytes of the paths of all references together.
    reference_paths: usize,
}

impl<'a> Survey<'a> {
    fn of(root: &'a Value) -> Result<Self, Stop> {
        let mut survey = Self {
            root,
            objects: Vec::new(),
            has_resources: false,
            longest_path: 0,
            reference_paths: 0,
        };
        let mut paths = 0;
        let mut pending = vec![(root, 0)];
        while let Some((value, path)) = pending.pop() {
            paths += path;
            survey.longest_path = survey.longest_path.max(path);
            match value {
                Value::Array(items) => pending.extend(items.iter().map(|item| (item, path + 4))),
                Value::Object(members) => {
                    pending.extend(
                        members
                            .iter()
                            .map(|(key, value)| (value, path + 1 + key.len())),
                    );
                    survey.objects.push(members);
                    survey.reference_paths += path * references(members).count();
                    survey.has_resources |= path > 0 && id(members).is_some();
                    if id(members)
                        .into_iter()
                        .chain(references(members))
                        .any(|uri| uri.len() > URI_BYTES)
                    {
                        return Err(format!(
                            "an $id or $ref is over {URI_BYTES} bytes; shorten it"
                        )
                        .into());
                    }
                }
                _ => {}
            }
        }
        if paths > PATH_BYTES {
            return Err(
                "the schema has too much under long or deep paths; move parts to $defs".into(),
            );
        }
        Ok(survey)
    }

    /// Where `reference` leads, when that is plain.
    fn target(&self, reference: &str) -> Option<&'a Value> {
        let pointer = reference
            .strip_prefix('#')
            .filter(|_| !self.has_resources)?;
        self.root
            .pointer(&percent_decode_str(pointer).decode_utf8().ok()?)
    }

    fn ref_target(&self, schema: &Members) -> Option<&'a Value> {
        self.target(schema.get("$ref")?.as_str()?)
    }

    /// How many subschemas the validator might pass through between two looks at the work. It
    /// enters a shared target once for each value, and looks before it enters again.
    fn blind_steps(&self) -> usize {
        let leads_to_look = |schema: &Value| {
            let target = schema
                .as_object()
                .and_then(|schema| self.ref_target(schema));
            looks(target.unwrap_or(schema))
        };
        let branches = self.objects.iter().flat_map(|schema| branches(schema));
        let references: BTreeSet<_> = self
            .objects
            .iter()
            .flat_map(|schema| references(schema))
            .collect();
        // The branches of an `allOf` can be merged to share one look.
        let merged = self.all_ofs().map(Vec::len).max().unwrap_or(0);
        merged / 2
            + branches.filter(|branch| !leads_to_look(branch)).count()
            + references
                .iter()
                .filter(|reference| !self.target(reference).is_some_and(looks))
                .count()
    }

    fn all_ofs(&self) -> impl Iterator<Item = &'a Vec<Value>> {
        self.objects
            .iter()
            .filter_map(|schema| schema.get("allOf")?.as_array())
    }

    /// The validator prepares in quadratic time: it merges the property names under each `allOf`,
    /// follows the branches under each `unevaluated` keyword, and pairs up branches that may meet.
    fn merging_steps(&self) -> usize {
        let own = |schema: &Members| {
            let properties = schema
                .get("properties")
                .and_then(Value::as_object)
                .map_or(0, Map::len);
            properties
                + schema
                    .get("required")
                    .and_then(Value::as_array)
                    .map_or(0, Vec::len)
        };
        let refers = |schema: &Members| references(schema).next().is_some();
        let objects = || self.objects.iter().copied();
        let along_any_chain = objects()
            .filter(|schema| refers(schema))
            .map(own)
            .sum::<usize>()
            + objects().map(own).max().unwrap_or(0);
        let names = |branch: &Members| match self.ref_target(branch).and_then(Value::as_object) {
            Some(target) if !refers(target) => own(branch) + own(target),
            _ if refers(branch) => along_any_chain,
            _ => own(branch),
        };
        let all_names: usize = objects().map(own).sum();
        let merging = self.all_ofs().map(|branches| {
            let names: usize = branches
                .iter()
                .filter_map(Value::as_object)
                .map(names)
                .sum();
            names.saturating_mul(4 + names.min(all_names) / 8)
        });
        let unevaluated = objects()
            .flat_map(Map::keys)
            .filter(|key| key.starts_with("unevaluated"))
            .count();
        let edges: usize = objects()
            .map(|schema| branches(schema).count() + references(schema).count())
            .sum();
        let branches = objects().flat_map(branches).filter_map(Value::as_object);
        let meeting = branches.filter(|branch| leads_elsewhere(branch)).count();
        merging.fold(
            4 * unevaluated * edges + meeting * meeting,
            usize::saturating_add,
        )
    }

    /// The validator takes a reference that comes back to itself on the same value as a pass.
    fn refuse_loops(&self) -> Result<(), Stop> {
        let mut finished = HashMap::new();
        for schema in &self.objects {
            if let Some(target) = self.ref_target(schema)
                && self.loops(target, &mut finished)
            {
                let reference = quote(references(schema).next().unwrap_or_default());
                return Err(format!(
                    "the $ref {reference} leads in a circle without moving into the work; \
                     put the recursion under `properties` or `items`"
                )
                .into());
            }
        }
        Ok(())
    }

    fn loops(&self, schema: &'a Value, finished: &mut HashMap<*const Value, bool>) -> bool {
        let Value::Object(members) = schema else {
            return false;
        };
        if let Some(finished) = finished.get(&std::ptr::from_ref(schema)) {
            return !finished;
        }
        finished.insert(schema, false);
        let loops = branches(members)
            .chain(self.ref_target(members))
            .any(|next| self.loops(next, finished));
        finished.insert(schema, true);
        loops
    }
}

fn id(schema: &Members) -> Option<&str> {
    ["$id", "id"]
        .into_iter()
        .find_map(|keyword| schema.get(keyword)?.as_str())
}

fn references(schema: &Members) -> impl Iterator<Item = &str> {
    REFERENCES
        .into_iter()
        .filter_map(|keyword| schema.get(keyword)?.as_str())
}

/// The subschemas that apply to the same value as `schema`.
fn branches(schema: &Members) -> impl Iterator<Item = &Value> {
    let lists = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .filter_map(|keyword| schema.get(keyword)?.as_array());
    let singles = ["not", "if", "then", "else"]
        .into_iter()
        .filter_map(|keyword| schema.get(keyword));
    let maps = ["dependentSchemas", "dependencies"]
        .into_iter()
        .filter_map(|keyword| schema.get(keyword)?.as_object());
    lists
        .flatten()
        .chain(singles)
        .chain(maps.flat_map(Map::values))
}

/// Whether there is a reference anywhere in `schema`.
fn leads_elsewhere(schema: &Members) -> bool {
    fn within(value: &Value) -> bool {
        match value {
            Value::Object(members) => leads_elsewhere(members),
            Value::Array(items) => items.iter().any(within),
            _ => false,
        }
    }
    references(schema).next().is_some() || schema.values().any(within)
}

/// Whether applying `schema` is sure to look at the work.
fn looks(schema: &Value) -> bool {
    let Value::Object(schema) = schema else {
        return false;
    };
    // Up to draft 7, whatever stands beside a `$ref` is ignored.
    !schema.contains_key("$ref")
        && schema
            .iter()
            .any(|(keyword, value)| match (keyword.as_str(), value) {
                ("type", Value::String(_)) | ("const", _) => true,
                ("enum" | "required", Value::Array(items)) => !items.is_empty(),
                ("properties", Value::Object(properties)) => properties.values().any(looks),
                _ => false,
            })
}
