//! The validator reads decimals as 64-bit floats. This finds where that could change its verdict, as it
//! does for 100.000000000000001 against a maximum of 100, and lets long decimals through elsewhere.

use std::collections::HashMap;

use crate::json::{Node, is_exact_float};
use crate::message::clip;

/// What a schema does with numbers.
#[derive(Default)]
pub(super) struct Rounding {
    /// Its numbers as written, by the bits of their floats.
    numbers: HashMap<u64, Vec<String>>,
    has_rounded_number: bool,
    has_multiple_of: bool,
    has_unique_items: bool,
    has_integers: bool,
}

fn is_rounded(number: &str) -> bool {
    // Up to 15 digits always fit, and integers are not read as floats.
    let may_be_rounded = number.contains(['e', 'E']) || (number.len() > 15 && number.contains('.'));
    may_be_rounded && !is_exact_float(number)
}

fn float_bits(number: &str) -> u64 {
    number.parse().map_or(0, f64::to_bits)
}

fn each_node<'a>(node: &'a Node<'a>, key: &str, visit: &mut impl FnMut(&str, &'a Node<'a>)) {
    visit(key, node);
    match node {
        Node::Array(items) => items.iter().for_each(|item| each_node(item, key, visit)),
        Node::Object(members) => members
            .iter()
            .for_each(|(key, member)| each_node(member, key, visit)),
        _ => {}
    }
}

impl Rounding {
    pub fn of(schema: &Node) -> Self {
        let mut found = Self::default();
        each_node(schema, "", &mut |key, node| match node {
            Node::Number(number) => {
                found.has_rounded_number |= is_rounded(number);
                found.has_multiple_of |= matches!(key, "multipleOf" | "multiple_of");
                found.add(number);
            }
            Node::Bool(true) => found.has_unique_items |= key == "uniqueItems",
            Node::String(name) => found.has_integers |= key == "type" && name == "integer",
            _ => {}
        });
        found
    }

    /// Two spellings of different value are enough to show that a float stands for more than one number.
    fn add(&mut self, number: &str) {
        let alike = self.numbers.entry(float_bits(number)).or_default();
        if alike.len() < 2 && alike.iter().all(|other| differ(other, number)) {
            alike.push(number.to_owned());
        }
    }

    /// Why the validator's verdict on `work` cannot be trusted, if it cannot.
    pub fn doubt(&self, work: &Node) -> Option<String> {
        let (mut doubtful, mut rounded, mut seen) = (None, Vec::new(), Self::default());
        each_node(work, "", &mut |_, node| {
            let Node::Number(number) = node else { return };
            let is_rounded = is_rounded(number);
            let is_whole = || {
                number
                    .parse::<f64>()
                    .is_ok_and(|float| float.fract() == 0.0)
            };
            if (is_rounded || self.has_rounded_number)
                && (self.has_multiple_of
                    || self.confuses(number)
                    || (is_rounded && self.has_integers && is_whole()))
            {
                doubtful.get_or_insert(*number);
            }
            rounded.extend(is_rounded.then_some(*number));
        });
        if self.has_unique_items && !rounded.is_empty() {
            each_node(work, "", &mut |_, node| {
                if let Node::Number(number) = node {
                    seen.add(number);
                }
            });
        }
        let number =
            doubtful.or_else(|| rounded.into_iter().find(|number| seen.confuses(number)))?;
        Some(format!(
            "{} cannot be checked exactly, since it or a number in the schema has more digits than a 64-bit \
             float holds; round it to 15 digits, or check it with a rule",
            clip(number, 40)
        ))
    }

    /// Whether one of these numbers differs from `number`, but has the same float.
    fn confuses(&self, number: &str) -> bool {
        self.numbers
            .get(&float_bits(number))
            .into_iter()
            .flatten()
            .any(|other| differ(other, number))
    }
}

fn differ(left: &str, right: &str) -> bool {
    !Node::Number(left).same_value(&Node::Number(right))
}
