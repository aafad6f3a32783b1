//! Finds a value that passed only because the schema's keywords say nothing of its kind.
//!
//! Each keyword applies to one kind of value and passes all others: `{"maximum": 100}` passes "700", and
//! `{"type": "array", "maxLength": 3}` passes any array. Real schemas have many such gaps that no work
//! ever meets, so the schema is accepted, and only work that falls into a gap is left undecided.

use std::collections::{HashMap, HashSet};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::keywords::is_constraint;
use super::rewrite::{pydantic_keyword, standard_format};
use super::subschemas::{Link, Subschema};
use crate::budget::Budget;
use crate::json::{Node, is_exact_float};
use crate::message::clip;
use crate::pattern::Dialect;
use crate::steps::Stop;

const VISIT_STEPS: usize = 8;

/// One node for each subschema, with the root first.
pub(super) struct Coverage(Vec<SchemaNode>);

#[derive(Default)]
struct SchemaNode {
    path: String,
    /// The kinds that its `type`, `enum` or `const` allow.
    declared: Option<JsonTypeSet>,
    /// The kinds that its other keywords are about.
    implied: Vec<JsonType>,
    /// It has an alternative with no constraint at all.
    allows_anything: bool,
    /// Keywords about a kind that it does not allow.
    strays: Vec<Stray>,
    /// The places that apply to the same value. Each `then` has its `if`.
    in_place: Vec<(usize, Option<usize>)>,
    properties: HashMap<String, usize>,
    pattern_properties: Vec<(String, usize)>,
    other_properties: Vec<usize>,
    items: Vec<usize>,
    other_items: Vec<usize>,
}

struct Stray {
    keyword: String,
    bound: Option<f64>,
    /// It is a number's bound, and is meant for text only where that spells a number.
    is_for_decimals: bool,
}

/// The kind of value that a keyword is about.
fn subject_of(keyword: &str, value: &Value) -> Option<JsonType> {
    Some(match pydantic_keyword(keyword, value).unwrap_or(keyword) {
        "maximum" | "minimum" | "exclusiveMaximum" | "exclusiveMinimum" | "multipleOf" => {
            JsonType::Number
        }
        "maxLength" | "minLength" | "pattern" => JsonType::String,
        "format" if value.as_str().and_then(standard_format).is_some() => JsonType::String,
        "items" | "prefixItems" | "contains" | "maxItems" | "minItems" | "uniqueItems"
        | "unevaluatedItems" => JsonType::Array,
        "properties"
        | "patternProperties"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "required"
        | "propertyNames"
        | "maxProperties"
        | "minProperties"
        | "dependentRequired"
        | "dependentSchemas"
        | "dependencies" => JsonType::Object,
        _ => return None,
    })
}

fn declared_kinds(schema: &Value) -> Option<JsonTypeSet> {
    let named = |name: &Value| match name.as_str()? {
        "integer" => Some(JsonType::Number),
        name => name.parse().ok(),
    };
    let kind = |value: &Value| {
        if value.is_number() {
            JsonType::Number
        } else {
            JsonType::from(value)
        }
    };
    let mut kinds: Vec<JsonType> =
        match (schema.get("type"), schema.get("enum"), schema.get("const")) {
            _ if *schema == false => Vec::new(),
            (Some(Value::Array(names)), ..) => names.iter().filter_map(named).collect(),
            (Some(name), ..) => Vec::from_iter(named(name)),
            (None, Some(Value::Array(values)), _) => values.iter().map(kind).collect(),
            (None, _, only) => vec![kind(only?)],
        };
    kinds.extend((schema["nullable"] == true).then_some(JsonType::Null));
    Some(
        kinds
            .into_iter()
            .fold(JsonTypeSet::empty(), JsonTypeSet::insert),
    )
}

/// The kinds that an `enum` or a `const` with no `type` compares with: its own, and null.
fn listed_kinds(schema: &Value) -> Option<Vec<JsonType>> {
    let kinds =
        declared_kinds(schema).filter(|_| schema.is_object() && schema.get("type").is_none())?;
    let kinds: Vec<JsonType> = kinds
        .iter()
        .filter(|kind| *kind != JsonType::Null)
        .collect();
    (!kinds.is_empty()).then(|| [kinds, vec![JsonType::Null]].concat())
}

fn strays_of(
    subschema: &Subschema,
    is_stray: impl Fn(JsonType) -> bool,
    is_for_decimals: bool,
) -> Vec<Stray> {
    let keywords = subschema
        .keywords()
        .filter(|(key, value)| subject_of(key, value).is_some_and(&is_stray));
    let stray = |(key, value): (&str, &Value)| Stray {
        keyword: pydantic_keyword(key, value).unwrap_or(key).to_owned(),
        bound: value.as_f64(),
        is_for_decimals,
    };
    keywords.map(stray).collect()
}

impl SchemaNode {
    fn of(subschema: &Subschema, all: &[Subschema]) -> Self {
        let mut declared = declared_kinds(subschema.value);
        // In a condition, a value of another kind is no match, and so gets round what follows from one.
        let tested = listed_kinds(subschema.value).filter(|_| subschema.path.contains("/if/"));
        declared = declared.filter(|_| tested.is_none());
        let mut node = Self {
            path: subschema.path.clone(),
            declared,
            ..Self::default()
        };
        node.strays = strays_of(
            subschema,
            |kind| declared.is_some_and(|it| !it.contains(kind)),
            false,
        );
        if declared.is_none() {
            node.implied = subschema
                .keywords()
                .filter_map(|(key, value)| subject_of(key, value))
                .collect();
            node.implied.extend(
                tested
                    .into_iter()
                    .chain(listed_kinds(&subschema.value["not"]))
                    .flatten(),
            );
        }
        let condition = subschema
            .children
            .iter()
            .find(|(link, _)| *link == Link::If)
            .map(|(_, at)| *at);
        for &(link, child) in &subschema.children {
            match link {
                Link::Also | Link::Alternative | Link::If => node.in_place.push((child, None)),
                Link::Then => node.in_place.push((child, condition)),
                Link::Property(name) => drop(node.properties.insert(name.to_owned(), child)),
                Link::PatternProperty(pattern) => {
                    node.pattern_properties.push((pattern.to_owned(), child))
                }
                Link::OtherProperties => node.other_properties.push(child),
                Link::Item(_) => node.items.push(child),
                Link::OtherItems => node.other_items.push(child),
                Link::Not | Link::Elsewhere => {}
            }
        }
        let alternatives = subschema
            .children
            .iter()
            .filter(|(link, _)| *link == Link::Alternative);
        let alternatives: Vec<&Subschema> = alternatives.map(|(_, at)| &all[*at]).collect();
        node.allows_anything = alternatives
            .iter()
            .any(|it| *it.value != false && !it.keywords().any(|(key, _)| is_constraint(key)));
        // pydantic writes a Decimal as "a number within these bounds, or any text".
        let of_type = |name: &'static str| {
            alternatives
                .iter()
                .filter(move |it| it.value["type"] == name)
        };
        let is_bound = |kind| kind == JsonType::Number;
        if let ([number], 1..) = (
            of_type("number").collect::<Vec<_>>().as_slice(),
            of_type("string").count(),
        ) {
            node.strays.extend(strays_of(number, is_bound, true));
        }
        // It writes the length of a union of text and a list as that of text.
        if of_type("array").next().is_some() {
            let lengths = strays_of(subschema, |kind| kind == JsonType::String, false).into_iter();
            let lengths = lengths.filter(|it| {
                it.bound.is_some()
                    && subschema
                        .value
                        .get(it.keyword.replace("Length", "Items"))
                        .is_none()
            });
            node.strays.extend(lengths);
        }
        if declared.is_none_or(|it| it.contains(JsonType::Number) && it.contains(JsonType::String))
        {
            node.strays.extend(strays_of(subschema, is_bound, true));
        }
        node
    }

    fn admits(&self, kind: JsonType) -> bool {
        self.declared.is_none_or(|kinds| kinds.contains(kind))
    }
}

impl Stray {
    /// Whether `value` would break this keyword, were it written for the kind of `value`.
    fn is_broken_by(&self, value: &Node) -> bool {
        let is_about_numbers = subject_of(&self.keyword, &Value::Null) == Some(JsonType::Number);
        let decimal = if let Node::String(text) = value {
            text.trim().replace('_', "")
        } else {
            String::new()
        };
        let measure = match (value, self.bound) {
            (Node::String(_), Some(_)) if is_about_numbers && decimal.parse::<f64>().is_ok() => {
                decimal
                    .parse()
                    .ok()
                    .filter(|_| is_exact_float(decimal.trim_start_matches('+')))
            }
            // Python reads the digits of every script.
            (Node::String(_), _) if self.is_for_decimals => {
                return decimal
                    .chars()
                    .any(|letter| letter.is_numeric() && !letter.is_ascii());
            }
            _ if self.is_for_decimals => return false,
            (Node::String(text), Some(_))
                if is_about_numbers && text.contains(char::is_numeric) =>
            {
                None
            }
            (Node::String(text), Some(_)) => Some(text.chars().count() as f64),
            (Node::Array(items), Some(_)) => Some(items.len() as f64),
            (Node::Object(members), Some(_)) => Some(members.len() as f64),
            (Node::Number(digits), Some(_)) => Some(digits.len() as f64),
            (Node::Array(items), None) => {
                return !items.is_empty()
                    && matches!(&*self.keyword, "properties" | "required" | "pattern");
            }
            (Node::Object(members), None) => return !members.is_empty() && self.keyword == "items",
            (Node::Number(_), None) => return self.keyword == "pattern",
            _ => return false,
        };
        let Some((measure, bound)) = measure.zip(self.bound) else {
            return true;
        };
        match self.keyword.as_str() {
            "exclusiveMaximum" => measure >= bound,
            "exclusiveMinimum" => measure <= bound,
            "multipleOf" => (measure / bound - (measure / bound).round()).abs() > 1e-9,
            keyword if keyword.starts_with("max") => measure > bound,
            _ => measure < bound,
        }
    }
}

impl Coverage {
    /// `None` for a schema with no gaps.
    pub fn of(all: &[Subschema]) -> Option<Self> {
        let nodes: Vec<SchemaNode> = all
            .iter()
            .map(|subschema| SchemaNode::of(subschema, all))
            .collect();
        let has_gap = |node: &SchemaNode| !node.implied.is_empty() || !node.strays.is_empty();
        nodes.iter().any(has_gap).then_some(Self(nodes))
    }

    /// For work that the validator has passed.
    pub fn check(&self, work: &Node, budget: &mut Budget) -> Result<(), Stop> {
        self.visit(vec![0], work, &mut "work".to_owned(), budget)
    }

    /// `starts`, and all that apply with them to a value of this kind.
    fn applying(
        &self,
        mut starts: Vec<usize>,
        kind: JsonType,
        budget: &mut Budget,
    ) -> Result<Vec<&SchemaNode>, Stop> {
        let (mut seen, mut nodes) = (HashSet::new(), Vec::new());
        while let Some(at) = starts.pop() {
            budget.spend(VISIT_STEPS)?;
            let node = &self.0[at];
            if seen.insert(at) && node.admits(kind) {
                let next = node
                    .in_place
                    .iter()
                    .filter(|(_, test)| test.is_none_or(|it| self.0[it].admits(kind)));
                starts.extend(next.map(|(next, _)| next));
                nodes.push(node);
            }
        }
        Ok(nodes)
    }

    fn visit(
        &self,
        starts: Vec<usize>,
        value: &Node,
        path: &mut String,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (kind, size) = match value {
            Node::Null => (JsonType::Null, 0),
            Node::Bool(_) => (JsonType::Boolean, 0),
            Node::Number(_) => (JsonType::Number, 0),
            Node::String(text) => (JsonType::String, text.len()),
            Node::Array(_) => (JsonType::Array, 0),
            Node::Object(_) => (JsonType::Object, 0),
        };
        let nodes = self.applying(starts, kind, budget)?;
        let gap = |node: &SchemaNode, problem: &str| {
            Stop::from(format!(
                "{} is of type {kind}, and {} {problem}",
                clip(&*path, 80),
                node.path
            ))
        };
        let covers = |it: &&SchemaNode| {
            it.declared.is_some() || it.allows_anything || it.implied.contains(&kind)
        };
        if let Some(node) = nodes
            .iter()
            .find(|it| !it.implied.is_empty())
            .filter(|_| !nodes.iter().any(covers))
        {
            let meant = node.implied[0];
            return Err(gap(
                node,
                &format!("checks only values of type {meant}; give it a `type`"),
            ));
        }
        for node in &nodes {
            budget.spend(node.strays.len() * (VISIT_STEPS + size))?;
            if let Some(Stray { keyword, .. }) =
                node.strays.iter().find(|stray| stray.is_broken_by(value))
            {
                return Err(gap(
                    node,
                    &format!(
                        "has a {keyword} that it seems to break, but that is for another type"
                    ),
                ));
            }
        }
        let mut descend =
            |starts: Vec<usize>, name: &dyn std::fmt::Display, inner, budget: &mut Budget| {
                budget.spend(1 + 2 * nodes.len())?;
                if starts.is_empty() {
                    return Ok(());
                }
                let length = path.len();
                path.push_str(&format!("/{name:.80}"));
                self.visit(starts, inner, path, budget)
                    .map(|()| path.truncate(length))
            };
        match value {
            Node::Array(items) => items.iter().enumerate().try_for_each(|(at, item)| {
                let starts = nodes
                    .iter()
                    .flat_map(|it| it.items.get(at..=at).unwrap_or(&it.other_items));
                descend(starts.copied().collect(), &at, item, budget)
            }),
            Node::Object(members) => members.iter().try_for_each(|(key, member)| {
                descend(for_property(&nodes, key, budget)?, key, member, budget)
            }),
            _ => Ok(()),
        }
    }
}

fn for_property(nodes: &[&SchemaNode], key: &str, budget: &mut Budget) -> Result<Vec<usize>, Stop> {
    let mut starts = Vec::new();
    for node in nodes {
        budget.spend(key.len() / 16)?;
        let before = starts.len();
        starts.extend(node.properties.get(key));
        for (pattern, child) in &node.pattern_properties {
            starts.extend(
                budget
                    .matches(Dialect::Ecma, pattern, key)?
                    .then_some(child),
            );
        }
        if starts.len() == before {
            starts.extend(&node.other_properties);
        }
    }
    Ok(starts)
}
