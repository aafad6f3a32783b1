//! Durations in the form of ISO 8601, such as `PT1.5S`.

use jiff::fmt::temporal::SpanParser;

pub fn is_iso_duration(text: &str) -> bool {
    // The parser would also take a lower-case `p`.
    text.contains('P') && SpanParser::new().parse_span(text).is_ok()
}
