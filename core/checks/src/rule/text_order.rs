//! `<` and its like on text. Amounts and times often come as text, and letter by letter "700.00" is
//! less than "80.00". So text that holds one is ordered only where the two orders are sure to agree.

use std::cmp::Ordering;

use super::time::{Duration, Timestamp, has_shape};
use crate::budget::Budget;
use crate::iso_duration::is_iso_duration;
use crate::message::quote;
use crate::steps::Stop;

const SAMPLE_CHARACTERS: usize = 40;
const READING_STEPS: usize = 60;

pub(super) fn compare(left: &str, right: &str, budget: &mut Budget) -> Result<Ordering, Stop> {
    budget.spend(left.len().min(right.len()) / 64)?;
    let order = left.cmp(right);
    let has_digit = |text: &str| {
        text.chars()
            .take(SAMPLE_CHARACTERS)
            .any(|letter| letter.is_ascii_digit())
    };
    if (!has_digit(left) && !has_digit(right)) || are_codes(left, right) {
        return Ok(order);
    }
    budget.spend(READING_STEPS + left.len() + right.len())?;
    let (bare_left, bare_right) = (left.trim(), right.trim());
    let (what, remedy) = if is_date(bare_left) || is_date(bare_right) {
        match (instant(left), instant(right)) {
            (Some(left), Some(right)) if left.1 == right.1 && left.0.cmp(&right.0) == order => {
                return Ok(order);
            }
            _ => (
                "times that differ in offset or form",
                "write both in RFC 3339, and convert them with timestamp()",
            ),
        }
    } else if is_clock(bare_left) || is_clock(bare_right) {
        if clock_form(left).is_some_and(|form| Some(form) == clock_form(right)) {
            return Ok(order);
        }
        (
            "times of day that differ in offset or form",
            "convert both with timestamp(), or write them as 09:00",
        )
    } else if is_duration(bare_left) || is_duration(bare_right) {
        (
            "durations",
            "write both as in 1h30m, and convert them with duration()",
        )
    } else if is_amount(bare_left) || is_amount(bare_right) {
        ("numbers", "convert both with double(), which takes no unit")
    } else {
        return Ok(order);
    };
    Err(format!(
        "{} and {} would be ordered as text, which is wrong for {what}; {remedy}",
        quote(left),
        quote(right)
    )
    .into())
}

/// Single characters, or digits of one width that are no amounts: postcodes, or dates such as 20300604.
fn are_codes(left: &str, right: &str) -> bool {
    let is_digits = |text: &str| {
        text.len() <= SAMPLE_CHARACTERS && text.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_code = left.len() >= 8 || left.starts_with('0') || right.starts_with('0');
    left.len() == right.len()
        && (left.len() == 1 || (is_code && is_digits(left) && is_digits(right)))
}

/// In CEL's form, or in that of ISO 8601.
fn is_duration(text: &str) -> bool {
    (Duration::parse(text).is_some() && text.ends_with(char::is_alphabetic))
        || is_iso_duration(text)
}

fn starts_with_shape(text: &str, shape: &str) -> bool {
    text.get(..shape.len())
        .is_some_and(|start| has_shape(start, shape))
}

/// `2030-06-04`, with or without a time, or a date in one of the forms that people write.
fn is_date(text: &str) -> bool {
    let is_iso = starts_with_shape(text, "0000-00-00")
        && text[10..]
            .chars()
            .next()
            .is_none_or(|next| matches!(next, 'T' | 't' | ' '));
    let year_last = [
        "0/0/0000",
        "0/00/0000",
        "00/0/0000",
        "00/00/0000",
        "00-00-0000",
        "00.00.0000",
    ];
    let unpadded = ["0000-0-0", "0000-00-0", "0000/0/0", "0000/00/0"];
    let is_unpadded = |shape: &str| text.len() <= 10 && starts_with_shape(text, shape);
    is_iso
        || year_last
            .into_iter()
            .any(|shape| starts_with_shape(text, shape))
        || unpadded.into_iter().any(is_unpadded)
        || names_month_and_year(text)
}

fn names_month_and_year(text: &str) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let is_month = |word: &str| {
        word.len() >= 3
            && MONTHS
                .split(' ')
                .any(|it| it.starts_with(&word.to_lowercase()))
    };
    let words = || text.split(|letter: char| !letter.is_alphanumeric());
    text.len() <= SAMPLE_CHARACTERS
        && words().any(|word| has_shape(word, "0000"))
        && words().any(is_month)
}

/// A time with its offset. A date stands for its first instant in UTC.
fn instant(text: &str) -> Option<(Timestamp, jiff::tz::Offset)> {
    if has_shape(text, "0000-00-00") {
        Timestamp::parse(&format!("{text}T00:00"))
    } else {
        Timestamp::parse(text)
    }
}

fn is_clock(text: &str) -> bool {
    starts_with_shape(text, "0:00") || starts_with_shape(text, "00:00")
}

/// The length of a 24-hour time of day, and its offset.
fn clock_form(text: &str) -> Option<(usize, jiff::tz::Offset)> {
    let (_, offset) = Timestamp::parse(&format!("2000-01-01T{text:.40}"))?;
    Some((text.len(), offset))
}

/// Digits, with any sign, separators, exponent, currency or unit: `-1,250.00`, `$80`, `80 EUR`, `15%`.
fn is_amount(text: &str) -> bool {
    let (Some(first), Some(last)) = (
        text.find(char::is_numeric),
        text.rfind(|it: char| it.is_ascii_digit()),
    ) else {
        return false;
    };
    let Some(digits) = text.get(first..=last) else {
        return false;
    };
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let is_separator = |letter: char| ".,'_\u{2019}".contains(letter) || letter.is_whitespace();
    let is_number = mantissa
        .chars()
        .all(|letter| letter.is_ascii_digit() || is_separator(letter))
        && exponent.parse::<i64>().is_ok();
    let (before, after) = (&text[..first], &text[last + 1..]);
    // After the number, one word of any length is its unit: `700 dollars`, `700MB`, `$80/mo`.
    let is_word = !after.trim_start().contains(char::is_whitespace);
    is_number && is_unit(before) && (is_unit(after) || is_word)
}

/// What may stand beside an amount's digits: signs, and a short word that a space or a symbol sets apart.
fn is_unit(text: &str) -> bool {
    let is_currency = |letter: char| matches!(letter, '$' | '\u{a2}'..='\u{a5}' | '\u{e3f}' | '\u{20a0}'..='\u{20c0}');
    let is_sign = |letter: char| "+-\u{2212}().%".contains(letter);
    let sets_apart = |letter: char| is_currency(letter) || letter.is_whitespace();
    let letters = text.chars().filter(|letter| letter.is_alphabetic()).count();
    text.chars()
        .all(|letter| letter.is_alphabetic() || is_sign(letter) || sets_apart(letter))
        && (letters == 0 || (letters <= 3 && text.contains(sets_apart)))
}
