//! The functions that a rule can call. Each pays before it reads or builds anything large.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use num_rational::BigRational;
use num_traits::Signed;

use super::calendar;
use super::number::{Arithmetic, Number};
use super::value::{ITEM_STEPS, Value, mismatch};
use crate::domain::check::budget::{Budget, Stop};
use crate::domain::check::message::quote;
use crate::domain::check::pattern::Dialect;

/// `None` when the function does not take such arguments.
type Outcome = Result<Option<Value>, Stop>;
type Body = fn(&str, &[Value], &mut Budget) -> Outcome;

/// Names, how many arguments they take with the receiver, and what runs them.
const FUNCTIONS: [(&str, RangeInclusive<usize>, Body); 11] = [
    ("size", 1..=1, size),
    ("contains startsWith endsWith matches split", 2..=2, text),
    ("lowerAscii upperAscii trim", 1..=1, text),
    ("replace", 3..=3, text),
    ("join", 1..=2, join),
    ("sum", 1..=1, sum),
    ("math.least math.greatest", 1..=usize::MAX, extreme),
    ("math.abs math.ceil math.floor math.round", 1..=1, round),
    ("int uint double string bool dyn type", 1..=1, convert),
    ("timestamp duration", 1..=1, time),
    (
        "getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear \
         getHours getMinutes getSeconds getMilliseconds",
        1..=2,
        time,
    ),
];

#[derive(Debug)]
pub(super) struct Function {
    name: &'static str,
    body: Body,
}

impl Function {
    pub fn find(wanted: &str, arguments: usize) -> Result<Self, Stop> {
        for (names, counts, body) in FUNCTIONS {
            let Some(name) = names.split(' ').find(|name| *name == wanted) else { continue };
            if !counts.contains(&arguments) {
                let least = counts.start();
                let counted = "counting the value before the dot";
                return Err(format!("{name} was given {arguments} values, {counted}; give it {least}").into());
            }
            return Ok(Self { name, body });
        }
        let known = FUNCTIONS.map(|(names, ..)| names).join(" ").replace(' ', ", ");
        let loops = "has, all, exists, exists_one, filter, map";
        Err(format!("unknown function {}; the functions are: {loops}, {known}", quote(wanted)).into())
    }

    pub fn call(&self, arguments: &[Value], budget: &mut Budget) -> Result<Value, Stop> {
        budget.spend(ITEM_STEPS)?;
        (self.body)(self.name, arguments, budget)?.ok_or_else(|| mismatch(self.name, arguments))
    }
}

fn size(_: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let size = match arguments {
        [Value::Text(text)] => budget.spend(text.len() / 32).map(|()| text.chars().count())?,
        [Value::List(items)] => items.len(),
        [Value::Map(entries)] => entries.len(),
        _ => return Ok(None),
    };
    Ok(Some(Value::whole(size as u64)))
}

fn text(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let Some(texts) = texts(arguments) else { return Ok(None) };
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    budget.spend(match (name, texts.as_slice()) {
        ("startsWith" | "endsWith", [_, part]) => part.len() / 64,
        ("matches", _) => 0,
        ("contains", _) => bytes / 4,
        _ => bytes,
    })?;
    Ok(Some(match (name, texts.as_slice()) {
        ("contains", [text, part]) => Value::Bool(text.contains(part)),
        ("startsWith", [text, part]) => Value::Bool(text.starts_with(part)),
        ("endsWith", [text, part]) => Value::Bool(text.ends_with(part)),
        ("matches", [text, pattern]) => Value::Bool(budget.matches(Dialect::Re2, pattern, text)?),
        ("lowerAscii", [text]) => Value::Text(text.to_ascii_lowercase().into()),
        ("upperAscii", [text]) => Value::Text(text.to_ascii_uppercase().into()),
        ("trim", [text]) => Value::Text(text.trim().into()),
        ("replace", [text, old, new]) => {
            budget.spend(text.matches(old).count().saturating_mul(2 + new.len() / 2))?;
            Value::Text(text.replace(old, new).into())
        }
        ("split", [text, separator]) => {
            budget.spend(2 * ITEM_STEPS * text.matches(separator).count())?;
            // Rust puts an empty part at each end when it splits into characters; CEL does not.
            let parts = text.split(separator).filter(|part| !(separator.is_empty() && part.is_empty()));
            Value::List(parts.map(|part| Value::Text(part.into())).collect())
        }
        _ => return Ok(None),
    }))
}

fn texts(values: &[Value]) -> Option<Vec<&str>> {
    values.iter().map(|value| if let Value::Text(text) = value { Some(&**text) } else { None }).collect()
}

fn join(_: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let (items, separator) = match arguments {
        [Value::List(items)] => (items, ""),
        [Value::List(items), Value::Text(separator)] => (items, &**separator),
        _ => return Ok(None),
    };
    budget.spend(2 * items.len())?;
    let parts = texts(items).ok_or("join takes a list of strings; use map(x, string(x)) first")?;
    budget
        .spend(parts.iter().map(|part| (part.len() + separator.len()) / 2).fold(0, usize::saturating_add))?;
    Ok(Some(Value::Text(parts.join(separator).into())))
}

fn number_in(name: &str, item: &Value, budget: &mut Budget) -> Result<Number, Stop> {
    budget.spend(3)?;
    match item.read(budget)? {
        Value::Number(number) => Ok(number),
        other => Err(mismatch(name, [&other])),
    }
}

fn sum(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [Value::List(items)] = arguments else { return Ok(None) };
    let mut sum = Number::Whole(0);
    for item in items.iter() {
        sum = sum.calculate(Arithmetic::Add, &number_in(name, item, budget)?, budget)?;
    }
    Ok(Some(Value::Number(sum)))
}

fn extreme(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let items = if let [Value::List(items)] = arguments { items } else { arguments };
    let better = if name == "math.least" { Ordering::Less } else { Ordering::Greater };
    let [first, rest @ ..] = items else {
        return Err(format!("{name} was given an empty list; test size() first").into());
    };
    let mut best = number_in(name, first, budget)?;
    for item in rest {
        let number = number_in(name, item, budget)?;
        if number.compare(&best, budget)? == better {
            best = number;
        }
    }
    Ok(Some(Value::Number(best)))
}

fn round(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [Value::Number(number)] = arguments else { return Ok(None) };
    Ok(Some(Value::Number(match (name, number) {
        ("math.abs", Number::Whole(..0)) => {
            Number::Whole(0).calculate(Arithmetic::Subtract, number, budget)?
        }
        ("math.abs", _) => number.round(BigRational::abs, budget)?,
        ("math.ceil", _) => number.round(BigRational::ceil, budget)?,
        ("math.floor", _) => number.round(BigRational::floor, budget)?,
        _ => number.round(BigRational::round, budget)?,
    })))
}

fn convert(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [value] = arguments else { return Ok(None) };
    Ok(Some(match (name, value) {
        ("dyn", _) | ("double", Value::Number(_)) | ("string", Value::Text(_)) | ("bool", Value::Bool(_)) => {
            value.clone()
        }
        ("uint", Value::Number(number)) if number.compare(&Number::Whole(0), budget)?.is_lt() => {
            return Err("uint cannot take a negative number; use int()".into());
        }
        ("int" | "uint", Value::Number(number)) => Value::Number(number.round(BigRational::trunc, budget)?),
        ("int" | "uint" | "double", Value::Text(text)) => {
            let number = Number::parse(text, budget)?;
            if name != "double" && number.to_whole(budget)?.is_none() {
                return Err(format!("{} is not a whole number; use double()", quote(text)).into());
            }
            return convert(name, &[Value::Number(number)], budget);
        }
        ("int" | "string", Value::Time(_)) => return time(name, arguments, budget),
        ("string", Value::Number(number)) => Value::Text(number.to_text(budget)?.into()),
        ("string", Value::Bool(truth)) => Value::Text(truth.to_string().into()),
        ("bool", Value::Text(text)) => match &**text {
            "true" | "True" | "TRUE" | "t" | "1" => Value::Bool(true),
            "false" | "False" | "FALSE" | "f" | "0" => Value::Bool(false),
            _ => return Err(format!("{} is not true or false; compare it as a string", quote(text)).into()),
        },
        ("type", _) => Value::Type(match value {
            Value::Null => "null_type",
            Value::Bool(_) => "bool",
            Value::Number(number) if number.to_whole(budget)?.is_some() => "int",
            Value::Number(_) | Value::Written(_) => "double",
            Value::Text(_) => "string",
            Value::List(_) => "list",
            Value::Map(_) => "map",
            Value::Time(time) if time.is_duration() => "google.protobuf.Duration",
            Value::Time(_) => "google.protobuf.Timestamp",
            Value::Type(_) => "type",
        }),
        _ => return Ok(None),
    }))
}

fn time(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    calendar::call(name, arguments, budget).map(Some)
}
