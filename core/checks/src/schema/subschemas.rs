//! The parts of a schema that can apply to work, and how each leads to the others.
//!
//! Only the keywords of JSON Schema are followed, so a property named `type` or an example that holds
//! `required` is never taken for a keyword, and a definition that nothing refers to is left alone.

use std::collections::HashMap;

use jsonschema::{Draft, Registry};
use serde_json::{Map, Value};

use crate::message::clip;

const BASE_URI: &str = "json-schema:///";
const PATH_BYTES: usize = 100;

pub(super) struct Subschema<'a> {
    pub value: &'a Value,
    pub draft: Draft,
    /// Where it is, for messages.
    pub path: String,
    /// The subschemas under its keywords, as positions in the list of all.
    pub children: Vec<(Link<'a>, usize)>,
}

/// What a subschema applies to, given the value that its parent applies to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Link<'a> {
    /// The same value: `$ref`, `allOf`, `else` and the dependencies.
    Also,
    /// The same value, as one branch of `anyOf` or `oneOf`.
    Alternative,
    If,
    Then,
    Not,
    Property(&'a str),
    PatternProperty(&'a str),
    OtherProperties,
    Item(usize),
    OtherItems,
    /// Names of properties, or some of the items.
    Elsewhere,
}

impl Link<'_> {
    pub fn is_in_place(self) -> bool {
        matches!(
            self,
            Self::Also | Self::Alternative | Self::If | Self::Then | Self::Not
        )
    }
}

impl<'a> Subschema<'a> {
    /// None for `true` and `false`.
    pub fn keywords(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.value
            .as_object()
            .into_iter()
            .flat_map(Map::iter)
            .map(|(key, value)| (key.as_str(), value))
    }
}

/// Calls `read` with every subschema of `root`, which comes first. A reference that leads nowhere is left
/// for the validator to refuse.
pub(super) fn with_subschemas<T>(root: &Value, read: impl FnOnce(&[Subschema]) -> T) -> T {
    let draft = Draft::default().detect(root);
    let registry = Registry::new()
        .draft(draft)
        .add(BASE_URI, root)
        .and_then(|builder| builder.prepare())
        .ok();
    let base = jsonschema::uri::from_str(BASE_URI).ok();
    let resolver = registry
        .as_ref()
        .zip(base)
        .map(|(registry, base)| registry.resolver(base));
    let resolver = resolver.and_then(|it| it.in_subresource(draft.create_resource_ref(root)).ok());

    let mut all = vec![Subschema {
        value: root,
        draft,
        path: "schema".into(),
        children: Vec::new(),
    }];
    let mut positions = HashMap::from([(std::ptr::from_ref(root), 0)]);
    let mut unread = vec![(0, resolver)];
    while let Some((position, resolver)) = unread.pop() {
        let (parent, draft) = (all[position].value, all[position].draft);
        let mut children = Vec::new();
        for (link, name, value) in nested(parent) {
            let draft = draft.detect(value);
            let inner = resolver
                .as_ref()
                .and_then(|it| it.in_subresource(draft.create_resource_ref(value)).ok());
            children.push((
                link,
                format!("{}/{name}", all[position].path),
                value,
                draft,
                inner,
            ));
        }
        for reference in ["$ref", "$dynamicRef", "$recursiveRef"]
            .into_iter()
            .filter_map(|it| parent.get(it))
        {
            let reference = reference.as_str().unwrap_or_default();
            let Some(target) = resolver.as_ref().and_then(|it| it.lookup(reference).ok()) else {
                continue;
            };
            let (value, resolver, draft) = target.into_inner();
            let path = format!(
                "schema{}",
                reference
                    .strip_prefix('#')
                    .unwrap_or(&format!(" {reference}"))
            );
            children.push((Link::Also, path, value, draft.detect(value), Some(resolver)));
        }
        for (link, path, value, draft, resolver) in children {
            let child = *positions
                .entry(std::ptr::from_ref(value))
                .or_insert_with(|| {
                    all.push(Subschema {
                        value,
                        draft,
                        path: clip(path, PATH_BYTES),
                        children: Vec::new(),
                    });
                    unread.push((all.len() - 1, resolver));
                    all.len() - 1
                });
            all[position].children.push((link, child));
        }
    }
    read(&all)
}

/// The subschemas that are written inside `schema`, each with the rest of its path.
fn nested(schema: &Value) -> Vec<(Link<'_>, String, &Value)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let items = value.as_array().into_iter().flatten().enumerate();
        let members = value.as_object().into_iter().flatten();
        let mut add = |link, name: &dyn std::fmt::Display, value| {
            found.push((
                link,
                clip(format_args!("{keyword}{name}"), PATH_BYTES),
                value,
            ));
        };
        match keyword.as_str() {
            "allOf" => items.for_each(|(at, it)| add(Link::Also, &format_args!("/{at}"), it)),
            "anyOf" | "oneOf" => {
                items.for_each(|(at, it)| add(Link::Alternative, &format_args!("/{at}"), it))
            }
            "prefixItems" | "items" if value.is_array() => {
                items.for_each(|(at, it)| add(Link::Item(at), &format_args!("/{at}"), it));
            }
            "properties" => {
                members.for_each(|(key, it)| add(Link::Property(key), &format_args!("/{key}"), it))
            }
            "patternProperties" => {
                members.for_each(|(key, it)| {
                    add(Link::PatternProperty(key), &format_args!("/{key}"), it)
                });
            }
            "dependentSchemas" | "dependencies" => {
                members.for_each(|(key, it)| add(Link::Also, &format_args!("/{key}"), it));
            }
            "if" => add(Link::If, &"", value),
            "then" => add(Link::Then, &"", value),
            "else" => add(Link::Also, &"", value),
            "not" => add(Link::Not, &"", value),
            "additionalProperties" | "unevaluatedProperties" => {
                add(Link::OtherProperties, &"", value)
            }
            "items" | "additionalItems" | "unevaluatedItems" => add(Link::OtherItems, &"", value),
            "contains" | "propertyNames" => add(Link::Elsewhere, &"", value),
            _ => {}
        }
    }
    found.retain(|(_, _, value)| value.is_object() || value.is_boolean());
    found
}
