//! `'%s owes %.2f'.format([name, amount])`, from CEL's strings extension.

use super::functions::Outcome;
use super::value::Value;
use crate::budget::Budget;
use crate::steps::Stop;

const DEFAULT_PRECISION: u32 = 6;
const MOST_PRECISION: u32 = 100;

pub(super) fn format(_: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [Value::Text(template), Value::List(values)] = arguments else {
        return Ok(None);
    };
    budget.spend(template.len())?;
    let (mut out, mut rest, mut values) = (String::new(), &**template, values.iter());
    while let Some((plain, clause)) = rest.split_once('%') {
        out.push_str(plain);
        let (precision, clause) = precision_of(clause)?;
        let mut letters = clause.chars();
        match letters.next() {
            Some('%') => out.push('%'),
            Some(verb) => {
                let value = values
                    .next()
                    .ok_or("format has more clauses than values; add one to the list")?;
                write_clause(verb, precision, &value.read(budget)?, &mut out, budget)?;
            }
            None => {
                return Err(
                    "format's text ends inside a clause; write %% for a percent sign".into(),
                );
            }
        }
        rest = letters.as_str();
    }
    if values.next().is_some() {
        return Err("format has more values than clauses; add a %s for each".into());
    }
    Ok(Some(Value::Text((out + rest).into())))
}

/// The `.2` that a clause may start with, and the rest of the text.
fn precision_of(clause: &str) -> Result<(u32, &str), Stop> {
    let Some(rest) = clause.strip_prefix('.') else {
        return Ok((DEFAULT_PRECISION, clause));
    };
    let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let precision = digits
        .parse()
        .ok()
        .filter(|precision| *precision <= MOST_PRECISION);
    Ok((
        precision.ok_or_else(|| format!("format takes a precision from 0 to {MOST_PRECISION}"))?,
        rest,
    ))
}

fn write_clause(
    verb: char,
    precision: u32,
    value: &Value,
    out: &mut String,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let whole = if let Value::Number(number) = value {
        number.to_whole(budget)?
    } else {
        None
    };
    let sign = if whole.is_some_and(i128::is_negative) {
        "-"
    } else {
        ""
    };
    let text = match (verb, value, whole.map(i128::unsigned_abs)) {
        ('s', ..) => return write_plain(value, out, budget),
        ('f', Value::Number(number), _) => number.to_fixed(precision, budget)?,
        ('e', Value::Number(number), _) => {
            let text = format!("{:.*e}", precision as usize, number.to_float(budget)?);
            let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
            format!("{digits}e{:+03}", power.parse::<i32>().unwrap_or(0))
        }
        ('d', _, Some(size)) => format!("{sign}{size}"),
        ('b', _, Some(size)) => format!("{sign}{size:b}"),
        ('o', _, Some(size)) => format!("{sign}{size:o}"),
        ('x' | 'X', _, Some(size)) => format!("{sign}{size:x}"),
        ('b', Value::Bool(truth), _) => u8::from(*truth).to_string(),
        ('x' | 'X', Value::Text(text), _) => hex::encode(&**text),
        ('d' | 'b' | 'o' | 'x' | 'X', Value::Number(_), None) => {
            return Err(format!("%{verb} takes a whole number; use %f or %s").into());
        }
        ('f' | 'e' | 'd' | 'b' | 'o' | 'x' | 'X', ..) => {
            return Err(format!("%{verb} cannot take {}; use %s", value.kind()).into());
        }
        _ => {
            return Err(format!(
                "format has no clause %{verb}; use %s, %d, %f, %e, %b, %o, %x or %X"
            )
            .into());
        }
    };
    budget.spend(30 + text.len())?;
    out.push_str(&if verb == 'X' {
        text.to_ascii_uppercase()
    } else {
        text
    });
    Ok(())
}

/// As `%s` shows a value: text has no quotes, even inside a list or a map.
fn write_plain(value: &Value, out: &mut String, budget: &mut Budget) -> Result<(), Stop> {
    budget.spend(6)?;
    match value.read(budget)? {
        Value::Null => out.push_str("null"),
        Value::Type(name) => out.push_str(name),
        Value::List(items) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.push_str(if position > 0 { ", " } else { "" });
                write_plain(item, out, budget)?;
            }
            out.push(']');
        }
        Value::Map(entries) => {
            out.push('{');
            for (position, (key, value)) in entries.iter().enumerate() {
                out.push_str(if position > 0 { ", " } else { "" });
                write_plain(&key.to_value(), out, budget)?;
                out.push_str(": ");
                write_plain(value, out, budget)?;
            }
            out.push('}');
        }
        scalar => {
            let text = scalar
                .to_text(budget)?
                .ok_or("%s cannot take an optional value; use orValue() first")?;
            budget.spend(text.len() / 2)?;
            out.push_str(&text);
        }
    }
    Ok(())
}
