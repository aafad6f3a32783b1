//! The work as the validator sees it: JSON that charges for every look.

use std::borrow::Cow;
use std::collections::HashSet;

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object, SerdeJson, cmp};
use serde_json::{Map, Number, Value};

use super::meter;

pub(super) struct Metered;

impl Json for Metered {
    type Node<'a> = Paid<&'a Value>;
    type PreparedKey = String;
    type StringBuffer = ();

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>((): &mut (), text: &str, visit: impl FnOnce(Paid<&Value>) -> T) -> T {
        meter::look(4 + text.len() / 8);
        visit(Paid(&Value::from(text)))
    }
}

#[derive(Clone)]
pub(super) struct Paid<T>(pub T);

impl<'a> Paid<&'a Value> {
    fn look(&self) -> &'a Value {
        meter::look(0);
        self.0
    }
}

impl<'a> Node<'a, Metered> for Paid<&'a Value> {
    type Object = Paid<&'a Map<String, Value>>;
    type Array = Paid<&'a [Value]>;
    type Number = &'a Number;

    fn as_object(&self) -> Option<Self::Object> {
        self.look().as_object().map(Paid)
    }

    fn as_array(&self) -> Option<Self::Array> {
        self.look().as_array().map(|items| Paid(items.as_slice()))
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        meter::look(self.0.as_str().map_or(0, format_price));
        self.0.as_str().map(Cow::Borrowed)
    }

    fn string_length(&self) -> Option<u64> {
        meter::look(self.0.as_str().map_or(0, |text| text.len() / 32));
        self.0.as_str().map(|text| text.chars().count() as u64)
    }

    fn as_number(&self) -> Option<&'a Number> {
        meter::with(|meter| meter.look(meter.prices.number));
        self.0.as_number()
    }

    fn as_boolean(&self) -> Option<bool> {
        self.look().as_bool()
    }

    fn is_null(&self) -> bool {
        self.look().is_null()
    }

    fn is_number(&self) -> bool {
        self.look().is_number()
    }

    fn json_type(&self) -> JsonType {
        Node::<SerdeJson>::json_type(&self.look())
    }

    fn equals_value(&self, expected: &Value) -> bool {
        meter::look(weight(expected));
        cmp::equal(self.0, expected)
    }

    /// The validator asks for this only to make an error.
    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Borrowed(meter::with(|meter| meter.error(self.0)))
    }

    /// Asked for on the way through a shared or recursive `$ref`, to look up an earlier result.
    fn identity(&self) -> Option<NodeIdentity> {
        meter::look(6);
        Node::<SerdeJson>::identity(&self.0)
    }
}

impl<'a> Object<'a, Metered> for Paid<&'a Map<String, Value>> {
    type Node = Paid<&'a Value>;
    type MemberName = &'a str;
    type MembersIter = Paid<serde_json::map::Iter<'a>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, key: &String) -> Option<Self::Node> {
        meter::look((1 + key.len() / 64) * (2 + self.0.len().max(1).ilog2() as usize));
        self.0.get(key).map(Paid)
    }

    fn members(&self) -> Self::MembersIter {
        Paid(self.0.iter())
    }
}

impl<'a> Iterator for Paid<serde_json::map::Iter<'a>> {
    type Item = (&'a str, Paid<&'a Value>);

    fn next(&mut self) -> Option<Self::Item> {
        let (key, value) = self.0.next()?;
        meter::with(|meter| meter.next(Some(key))).then_some((key, Paid(value)))
    }
}

impl<'a> Array<'a, Metered> for Paid<&'a [Value]> {
    type Node = Paid<&'a Value>;
    type ElementsIter = Paid<std::slice::Iter<'a, Value>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        Paid(self.0.iter())
    }

    /// The validator's own hash gives `[[],[]]` and `[[[]]]` one bucket, which makes it quadratic.
    fn is_unique(&self) -> bool {
        let mut seen = HashSet::new();
        self.0.iter().all(|item| {
            meter::look(20 + 2 * weight(item));
            let mut bytes = Vec::new();
            fingerprint(item, &mut bytes);
            seen.insert(bytes)
        })
    }
}

impl<'a> Iterator for Paid<std::slice::Iter<'a, Value>> {
    type Item = Paid<&'a Value>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.0.next()?;
        meter::with(|meter| meter.next(None)).then_some(Paid(item))
    }
}

/// The steps of the dearest `format` on `text`. International host names are slow to check, and a
/// regular expression takes time for each pair of a group and a reference.
fn format_price(text: &str) -> usize {
    let is_international = !text.is_ascii() || text.contains("--");
    let groups = text.bytes().filter(|byte| *byte == b'(').count();
    2 + text
        .len()
        .saturating_mul(if is_international { 25 } else { 1 } + groups / 8)
}

/// The steps that it takes to compare or copy `value`.
pub(super) fn weight(value: &Value) -> usize {
    2 + match value {
        Value::String(text) => text.len() / 8,
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| 2 + key.len() / 8 + weight(value))
            .sum(),
        _ => 0,
    }
}

/// Writes bytes that are the same exactly for equal values. Members are already in order of key.
fn fingerprint(value: &Value, out: &mut Vec<u8>) {
    let text = |text: &str, out: &mut Vec<u8>| {
        out.push(b'"');
        out.extend(text.as_bytes());
        // No UTF-8 holds this byte.
        out.push(0xFF);
    };
    match value {
        Value::Null => out.push(b'n'),
        Value::Bool(value) => out.push(if *value { b't' } else { b'f' }),
        Value::String(string) => text(string, out),
        Value::Number(number) => {
            let float = number.as_f64().unwrap_or_default();
            let is_whole = float.fract() == 0.0 && float.abs() < 1e30;
            let whole = number.as_i128().or(is_whole.then_some(float as i128));
            out.push(if whole.is_some() { b'i' } else { b'd' });
            out.extend(whole.unwrap_or(float.to_bits().into()).to_le_bytes());
        }
        Value::Array(items) => {
            out.push(b'[');
            items.iter().for_each(|item| fingerprint(item, out));
            out.push(b']');
        }
        Value::Object(members) => {
            out.push(b'{');
            for (key, value) in members {
                text(key, out);
                fingerprint(value, out);
            }
            out.push(b'}');
        }
    }
}
