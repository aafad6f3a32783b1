//! The functions on text, with those of CEL's strings extension. Positions count characters.

use super::functions::Outcome;
use super::value::{ITEM_STEPS, Value};
use crate::budget::Budget;
use crate::pattern::Dialect;
use crate::steps::Stop;

pub(super) fn test(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [Value::Text(text), Value::Text(part)] = arguments else {
        return Ok(None);
    };
    Ok(Some(Value::Bool(match name {
        "contains" => budget
            .spend((text.len() + part.len()) / 4)
            .map(|()| text.contains(&**part))?,
        "startsWith" => budget
            .spend(part.len() / 64)
            .map(|()| text.starts_with(&**part))?,
        "endsWith" => budget
            .spend(part.len() / 64)
            .map(|()| text.ends_with(&**part))?,
        "matches" => budget.matches(Dialect::Re2, part, text)?,
        _ => return Ok(None),
    })))
}

pub(super) fn rewrite(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [Value::Text(text)] = arguments else {
        return Ok(None);
    };
    budget.spend(text.len())?;
    Ok(Some(Value::Text(match name {
        "lowerAscii" => text.to_ascii_lowercase().into(),
        "upperAscii" => text.to_ascii_uppercase().into(),
        "trim" => text.trim().into(),
        "reverse" => text.chars().rev().collect::<String>().into(),
        "strings.quote" => quoted(text).into(),
        _ => return Ok(None),
    })))
}

fn quoted(text: &str) -> String {
    const ESCAPED: &str = "\x07\x08\x0c\n\r\t\x0b\\\"";
    const ESCAPES: &[u8] = b"abfnrtv\\\"";
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match ESCAPED.find(letter) {
            Some(at) => quoted.extend(['\\', ESCAPES[at].into()]),
            None => quoted.push(letter),
        }
    }
    quoted + "\""
}

fn whole(name: &str, value: &Value, budget: &mut Budget) -> Result<i128, Stop> {
    let whole = if let Value::Number(number) = value {
        number.to_whole(budget)?
    } else {
        None
    };
    whole.ok_or_else(|| {
        format!("{name} needs a whole number for a position or a count; use int()").into()
    })
}

/// The byte at which a character starts. The position may be that of the end.
fn byte_at(name: &str, text: &str, position: &Value, budget: &mut Budget) -> Result<usize, Stop> {
    let position = whole(name, position, budget)?;
    let mut starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let found = usize::try_from(position)
        .ok()
        .and_then(|position| starts.nth(position));
    found.ok_or_else(|| {
        format!("{name}: the text has no position {position}; test size() first").into()
    })
}

pub(super) fn slice(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [Value::Text(text), start, end @ ..] = arguments else {
        return Ok(None);
    };
    budget.spend(text.len() / 2)?;
    let start = byte_at(name, text, start, budget)?;
    let end = match end {
        [end] => byte_at(name, text, end, budget)?,
        _ if name == "charAt" => text.ceil_char_boundary(start + 1),
        _ => text.len(),
    };
    let part = text
        .get(start..end)
        .ok_or("substring ends before it starts; swap the positions")?;
    Ok(Some(Value::Text(part.into())))
}

pub(super) fn find(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [Value::Text(text), Value::Text(part), from @ ..] = arguments else {
        return Ok(None);
    };
    budget.spend((text.len() + part.len()) / 2)?;
    let from = from
        .first()
        .map(|from| byte_at(name, text, from, budget))
        .transpose()?;
    let found = if name == "indexOf" {
        let from = from.unwrap_or(0);
        text[from..].find(&**part).map(|at| from + at)
    } else {
        let end = from.map_or(text.len(), |from| {
            text.floor_char_boundary(from + part.len())
        });
        text[..end].rfind(&**part)
    };
    Ok(Some(Value::whole(
        found.map_or(-1, |at| text[..at].chars().count() as i128),
    )))
}

/// The optional last argument of `replace` and `split`, where a negative number is no limit.
fn limit(name: &str, given: &[Value], budget: &mut Budget) -> Result<usize, Stop> {
    let limit = given
        .first()
        .map(|limit| whole(name, limit, budget))
        .transpose()?;
    Ok(limit
        .and_then(|limit| usize::try_from(limit).ok())
        .unwrap_or(usize::MAX))
}

pub(super) fn replace(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [
        Value::Text(text),
        Value::Text(old),
        Value::Text(new),
        most @ ..,
    ] = arguments
    else {
        return Ok(None);
    };
    budget.spend(text.len() + old.len())?;
    let most = limit(name, most, budget)?;
    budget.spend(
        text.matches(&**old)
            .take(most)
            .count()
            .saturating_mul(2 + new.len() / 2),
    )?;
    Ok(Some(Value::Text(text.replacen(&**old, new, most).into())))
}

pub(super) fn split(name: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let [Value::Text(text), Value::Text(separator), most @ ..] = arguments else {
        return Ok(None);
    };
    budget.spend(text.len() + separator.len())?;
    let most = limit(name, most, budget)?;
    budget.spend(2 * ITEM_STEPS * text.matches(&**separator).take(most).count())?;
    let part = |part: &str| Value::Text(part.into());
    Ok(Some(Value::List(match &**separator {
        // Rust puts an empty part at each end when it splits into characters; CEL does not.
        "" if most > 0 => text
            .splitn(most.saturating_add(1), "")
            .filter(|it| !it.is_empty())
            .map(part)
            .collect(),
        separator => text.splitn(most, separator).map(part).collect(),
    })))
}

pub(super) fn join(_: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    let (items, separator) = match arguments {
        [Value::List(items)] => (items, ""),
        [Value::List(items), Value::Text(separator)] => (items, &**separator),
        _ => return Ok(None),
    };
    let mut parts = Vec::new();
    for item in items.iter() {
        let Value::Text(part) = item else {
            return Err("join takes a list of strings; use map(x, string(x)) first".into());
        };
        budget.spend(2 + (part.len() + separator.len()) / 2)?;
        parts.push(&**part);
    }
    Ok(Some(Value::Text(parts.join(separator).into())))
}
