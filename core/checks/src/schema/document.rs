//! Users' JSON in the form that the validator reads.

use serde_json::{Map, Number, Value};

use crate::json::Node;
use crate::message::clip;

#[derive(Default)]
pub(super) struct Document {
    pub value: Value,
    /// Describes the first number that `value` could not hold.
    pub inexact: Option<String>,
    /// The bytes of the longest JSON Pointer into `value`.
    pub longest_path: usize,
    pub depth: usize,
}

impl Document {
    pub fn of(tree: &Node) -> Self {
        let mut document = Self::default();
        document.value = document.convert(tree, 0, 1);
        document
    }

    fn convert(&mut self, node: &Node, path: usize, depth: usize) -> Value {
        self.depth = self.depth.max(depth);
        self.longest_path = self.longest_path.max(path);
        match node {
            Node::Null => Value::Null,
            Node::Bool(value) => Value::Bool(*value),
            Node::Number(text) => self.number(text),
            Node::String(text) => text.as_ref().into(),
            Node::Array(items) => items
                .iter()
                .map(|item| self.convert(item, path + 4, depth + 1))
                .collect(),
            Node::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                // Another crate can make serde_json keep insertion order, which must not reorder violations.
                members.sort_unstable_by(|left, right| left.0.cmp(&right.0));
                let members = members.into_iter().map(|(key, value)| {
                    let value = self.convert(value, path + 1 + key.len(), depth + 1);
                    (key.to_string(), value)
                });
                Value::Object(members.collect::<Map<_, _>>())
            }
        }
    }

    fn number(&mut self, text: &str) -> Value {
        let number = text.parse::<Number>().ok();
        let float = number
            .as_ref()
            .filter(|number| number.is_f64())
            .and_then(Number::as_f64);
        let is_zero = || {
            !text
                .split(['e', 'E'])
                .take(1)
                .any(|digits| digits.contains(is_nonzero_digit))
        };
        let problem = if number.is_some() && (float.is_none() || is_zero()) {
            None
        } else if !text.contains(['.', 'e', 'E']) {
            Some("an integer beyond 64 bits")
        } else if float.is_none_or(|float| float == 0.0) {
            Some("a number beyond the range of a 64-bit float")
        } else {
            None
        };
        match (number, problem) {
            (Some(number), None) => number.into(),
            (_, problem) => {
                self.inexact.get_or_insert_with(|| {
                    let (text, problem) = (clip(text, 40), problem.unwrap_or_default());
                    format!(
                        "{text}, {problem}, which cannot be checked exactly; send it as a string"
                    )
                });
                // Stands in only so that the rest of a schema can be compiled; 1 suits every keyword.
                1.into()
            }
        }
    }
}

fn is_nonzero_digit(character: char) -> bool {
    matches!(character, '1'..='9')
}
