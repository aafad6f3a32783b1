//! Timestamps and durations, as the CEL specification defines them. Both are exact to the nanosecond,
//! and text is read whole or not at all.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZoneDatabase};

use super::functions::Outcome;
use super::number::{Arithmetic, Number};
use super::value::Value;
use crate::budget::Budget;
use crate::message::quote;
use crate::steps::Stop;

const SECOND: i128 = 1_000_000_000;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The years 1 to 9999.
const TIMESTAMPS: RangeInclusive<i128> = -62_135_596_800 * SECOND..=253_402_300_800 * SECOND - 1;
const UNITS: [(&str, i128); 8] = [
    ("ns", 1),
    ("us", 1000),
    ("\u{b5}s", 1000),
    ("\u{3bc}s", 1000),
    ("ms", 1_000_000),
    ("s", SECOND),
    ("m", 60 * SECOND),
    ("h", 3600 * SECOND),
];
/// No time is written at such length.
const TEXT_BYTES: usize = 100;
const CALL_STEPS: usize = 100;
/// A named zone may have to be parsed from the database.
const ZONE_STEPS: usize = 300;

/// Nanoseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Timestamp(i128);

/// Nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Duration(i64);

impl Timestamp {
    pub fn from_micros(micros: i64) -> Self {
        Self(i128::from(micros) * 1000)
    }

    fn value(nanoseconds: i128) -> Result<Value, Stop> {
        if !TIMESTAMPS.contains(&nanoseconds) {
            return Err(
                "a timestamp is outside the years 1 to 9999; give seconds, not milliseconds".into(),
            );
        }
        Ok(Value::Timestamp(Self(nanoseconds)))
    }

    /// RFC 3339, and the offset that it was written with. A time with no offset is in UTC.
    pub fn parse(text: &str) -> Option<(Self, Offset)> {
        let (date, rest) = text
            .split_at_checked(10)
            .filter(|_| text.len() <= TEXT_BYTES)?;
        let rest = rest.strip_prefix(['T', 't', ' '])?;
        let (clock, offset) = rest.split_at(rest.find(['Z', 'z', '+', '-']).unwrap_or(rest.len()));
        let (whole_clock, _fraction) = clock.split_once('.').unwrap_or((clock, ""));
        let is_clock = has_shape(clock, "00:00") || has_shape(whole_clock, "00:00:00");
        // The library would read a leap second as the second before it.
        if !has_shape(date, "0000-00-00")
            || !is_clock
            || whole_clock.ends_with(":60")
            || clock.contains('[')
        {
            return None;
        }
        let offset = if matches!(offset, "" | "Z" | "z") {
            Offset::UTC
        } else {
            fixed_offset(offset)?
        };
        let local = DateTime::from_parts(date.parse().ok()?, clock.parse().ok()?);
        let nanoseconds =
            local.duration_since(EPOCH).as_nanos() - i128::from(offset.seconds()) * SECOND;
        Some((Self(nanoseconds), offset))
    }

    pub fn seconds(self) -> i128 {
        self.0.div_euclid(SECOND)
    }

    pub fn to_text(self) -> Result<String, Stop> {
        Ok(format!("{}Z", self.at_offset(Offset::UTC)?))
    }

    fn at_offset(self, offset: Offset) -> Result<DateTime, Stop> {
        let since_epoch =
            SignedDuration::from_nanos_i128(self.0 + i128::from(offset.seconds()) * SECOND);
        EPOCH
            .checked_add(since_epoch)
            .map_err(|_| "the local time is beyond the year 9999".into())
    }

    fn in_zone(self, zone: &str) -> Result<DateTime, Stop> {
        if let Some(offset) = fixed_offset(zone).or_else(|| fixed_offset(&format!("+{zone:.9}"))) {
            return self.at_offset(offset);
        }
        // The database is built in, so every deployment gives the same answer.
        let known = TimeZoneDatabase::bundled()
            .get(zone)
            .ok()
            .filter(|zone| !zone.is_unknown());
        let unknown = || {
            format!(
                "{} is not a time zone; write one as 'Europe/Paris' or '+02:00'",
                quote(zone)
            )
        };
        let instant =
            jiff::Timestamp::from_nanosecond(self.0.min(jiff::Timestamp::MAX.as_nanosecond()));
        self.at_offset(
            known
                .ok_or_else(unknown)?
                .to_offset(instant.unwrap_or(jiff::Timestamp::MAX)),
        )
    }
}

impl Duration {
    fn value(nanoseconds: i128) -> Result<Value, Stop> {
        let fits = i64::try_from(nanoseconds)
            .map_err(|_| "a duration is over 292 years; compare the times")?;
        Ok(Value::Duration(Self(fits)))
    }

    /// Nanoseconds, from text such as `-1h30m` or `4.1s`.
    pub fn parse(text: &str) -> Option<i128> {
        let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
        if rest.is_empty() || rest.len() > TEXT_BYTES {
            return None;
        } else if rest == "0" {
            return Some(0);
        }
        let is_numeral = |letter: char| letter.is_ascii_digit() || letter == '.';
        let mut total: i128 = 0;
        while !rest.is_empty() {
            let (number, after) = rest.split_at(rest.find(|letter| !is_numeral(letter))?);
            let (unit, after) = after.split_at(after.find(is_numeral).unwrap_or(after.len()));
            let (_, unit) = UNITS.into_iter().find(|(name, _)| *name == unit)?;
            let (whole, decimals) = number.split_once('.').unwrap_or((number, ""));
            let scaled = [whole, decimals]
                .concat()
                .parse::<i128>()
                .ok()?
                .checked_mul(unit)?;
            let scale = 10_i128
                .checked_pow(decimals.len() as u32)
                .filter(|scale| scaled % scale == 0)?;
            (total, rest) = (total.checked_add(scaled / scale)?, after);
        }
        Some(if text.starts_with('-') { -total } else { total })
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    pub fn to_text(self) -> String {
        let (sign, size) = (if self.0 < 0 { "-" } else { "" }, i128::from(self.0).abs());
        let seconds = format!("{}.{:09}", size / SECOND, size % SECOND);
        format!(
            "{sign}{}s",
            seconds.trim_end_matches('0').trim_end_matches('.')
        )
    }
}

/// Whether `text` is `shape` with any digit for each `0`.
pub(super) fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| {
        if wanted == b'0' {
            byte.is_ascii_digit()
        } else {
            byte == wanted
        }
    };
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn fixed_offset(text: &str) -> Option<Offset> {
    let size = text.strip_prefix(['+', '-'])?;
    ["00:00", "0000", "00"]
        .into_iter()
        .find(|shape| has_shape(size, shape))?;
    let hours = size[..2].parse::<i32>().ok().filter(|hours| *hours < 24)?;
    let minutes = size[2..]
        .trim_start_matches(':')
        .parse::<i32>()
        .unwrap_or(0);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    Offset::from_seconds(sign * 60 * (60 * hours + minutes))
        .ok()
        .filter(|_| minutes < 60)
}

pub(super) fn calculate(operation: Arithmetic, left: &Value, right: &Value) -> Outcome {
    let sign = match operation {
        Arithmetic::Add => 1,
        Arithmetic::Subtract => -1,
        Arithmetic::Multiply | Arithmetic::Divide | Arithmetic::Remainder => return Ok(None),
    };
    let result = match (left, right) {
        (Value::Timestamp(at), Value::Duration(span)) => {
            Timestamp::value(at.0 + sign * i128::from(span.0))
        }
        (Value::Duration(span), Value::Timestamp(at)) if sign > 0 => {
            Timestamp::value(at.0 + i128::from(span.0))
        }
        (Value::Timestamp(end), Value::Timestamp(start)) if sign < 0 => {
            Duration::value(end.0 - start.0)
        }
        (Value::Duration(left), Value::Duration(right)) => {
            Duration::value(i128::from(left.0) + sign * i128::from(right.0))
        }
        _ => return Ok(None),
    };
    result.map(Some)
}

pub(super) fn timestamp(_: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    budget.spend(CALL_STEPS)?;
    let nanoseconds = match arguments {
        [Value::Timestamp(at)] => at.0,
        [Value::Text(text)] => {
            let unreadable = || {
                format!(
                    "{} is not a time; write times as '2030-06-04T11:00:00Z'",
                    quote(text)
                )
            };
            Timestamp::parse(text).ok_or_else(unreadable)?.0.0
        }
        [Value::Number(seconds)] => {
            let nanoseconds =
                seconds.calculate(Arithmetic::Multiply, &Number::Whole(SECOND), budget)?;
            nanoseconds
                .to_whole(budget)?
                .ok_or("a timestamp is finer than a nanosecond; round it with int()")?
        }
        _ => return Ok(None),
    };
    Timestamp::value(nanoseconds).map(Some)
}

pub(super) fn duration(_: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    budget.spend(CALL_STEPS)?;
    match arguments {
        [span @ Value::Duration(_)] => Ok(Some(span.clone())),
        [Value::Text(text)] => {
            let unreadable = || {
                format!(
                    "{} is not a duration; write one in h, m, s, ms, us and ns, as '1h30m'",
                    quote(text)
                )
            };
            Duration::value(Duration::parse(text).ok_or_else(unreadable)?).map(Some)
        }
        _ => Ok(None),
    }
}

/// `getHours` and its like: a part of a timestamp, or all of a duration in that unit.
pub(super) fn part(getter: &str, arguments: &[Value], budget: &mut Budget) -> Outcome {
    budget.spend(CALL_STEPS)?;
    let local = match arguments {
        [Value::Timestamp(at)] => at.at_offset(Offset::UTC)?,
        [Value::Timestamp(at), Value::Text(zone)] => {
            budget.spend(ZONE_STEPS + zone.len())?;
            at.in_zone(zone)?
        }
        [Value::Duration(span)] => {
            let unit = match getter {
                "getHours" => 3600 * SECOND,
                "getMinutes" => 60 * SECOND,
                "getSeconds" => SECOND,
                "getMilliseconds" => SECOND / 1000,
                _ => return Ok(None),
            };
            return Ok(Some(Value::whole(i128::from(span.0) / unit)));
        }
        _ => return Ok(None),
    };
    Ok(Some(match getter {
        "getFullYear" => Value::whole(local.year()),
        "getMonth" => Value::whole(local.month() - 1),
        "getDate" => Value::whole(local.day()),
        "getDayOfMonth" => Value::whole(local.day() - 1),
        "getDayOfWeek" => Value::whole(local.weekday().to_sunday_zero_offset()),
        "getDayOfYear" => Value::whole(local.day_of_year() - 1),
        "getHours" => Value::whole(local.hour()),
        "getMinutes" => Value::whole(local.minute()),
        "getSeconds" => Value::whole(local.second()),
        "getMilliseconds" => Value::whole(local.millisecond()),
        _ => return Ok(None),
    }))
}
