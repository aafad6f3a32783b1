//! A schema checks what its writer meant. A case to a line: the schema, the work, and what comes of it.

mod gaps;
mod refusals;

use self::Expected::{Fails, Passes, Refused, Undecided};
use crate::json::Json;
use crate::{Budget, Finding, Schema, SchemaOptions, on_check_stack};

/// With these words in the reason.
#[derive(Debug)]
enum Expected {
    Passes,
    Fails(&'static str),
    Undecided(&'static str),
    Refused(&'static str),
}

/// `D4` and `D7` in a schema stand for the `$schema` of that draft.
#[track_caller]
fn check(strict: bool, cases: &[(&str, &str, Expected)]) {
    let is_wrong = |(schema, work, expected): &(&str, &str, Expected)| {
        let declared =
            |draft| format!(r#""$schema": "http://json-schema.org/draft-0{draft}/schema#""#);
        let parsed = Json::parse(
            &schema
                .replace("D4", &declared(4))
                .replace("D7", &declared(7)),
        )
        .unwrap();
        let outcome = Schema::compile(
            &parsed,
            SchemaOptions {
                strict,
                formats: true,
            },
        )
        .map(|schema| schema.check(&Json::parse(work).unwrap(), &mut Budget::default()));
        let is_right = match (&outcome, expected) {
            (Ok(Finding::Pass), Passes) => true,
            (Ok(Finding::Fail(reasons)), Fails(words)) => reasons.join("\n").contains(words),
            (Ok(Finding::Undecided(why)), Undecided(words)) | (Err(why), Refused(words)) => {
                why.contains(words)
            }
            _ => false,
        };
        (!is_right).then(|| format!("{schema} on {work}: {outcome:?}, not {expected:?}"))
    };
    let wrong: Vec<String> = on_check_stack(|| cases.iter().filter_map(is_wrong).collect());
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn what_generators_write_is_checked_as_they_mean_it() {
    check(
        true,
        &[
            (r#"{"type": "string", "nullable": true}"#, "null", Passes),
            (
                r#"{"type": "string", "nullable": true}"#,
                "1",
                Fails("is not of type"),
            ),
            (
                r#"{"type": "string", "nullable": false}"#,
                "null",
                Fails("is not of type"),
            ),
            (
                r#"{"type": "string", "enum": ["a"], "nullable": true}"#,
                "null",
                Passes,
            ),
            (
                r##"{"items": {"$ref": "#/$defs/a", "nullable": true}, "$defs": {"a": {"const": 1}}}"##,
                "[null, 1]",
                Passes,
            ),
            (
                r##"{"items": {"$ref": "#/$defs/a", "nullable": true}, "$defs": {"a": {"const": 1}}}"##,
                "[2]",
                Fails("1 was expected"),
            ),
            (
                r#"{"oneOf": [{"type": "string"}, {"type": "null"}], "nullable": true}"#,
                "null",
                Passes,
            ),
            (
                r#"{"oneOf": [{"type": "string"}, {"const": 1}], "nullable": true}"#,
                "2",
                Fails("work"),
            ),
            (
                r#"{"properties": {"a": {}, "additionalProperties": false}}"#,
                r#"{"b": 1}"#,
                Fails("'b'"),
            ),
            (
                r#"{"type": "integer", "gt": 0}"#,
                "0",
                Fails("minimum of 0"),
            ),
            (
                r##"{D7, "$ref": "#/definitions/a", "maximum": 5, "definitions": {"a": {"type": "number"}}}"##,
                "9",
                Fails("maximum"),
            ),
            (
                r#"{D7, "type": "string", "format": "uuid"}"#,
                r#""nope""#,
                Fails("uuid"),
            ),
            (
                r#"{D7, "type": "string", "format": "uuid"}"#,
                r#""0b8f6c2e-5d1a-4c3b-9e7f-2a4d6c8e0f12""#,
                Passes,
            ),
            (
                r#"{"type": "string", "format": "uuid4"}"#,
                r#""nope""#,
                Fails("uuid"),
            ),
            (
                r#"{"type": "string", "format": "datetime"}"#,
                r#""nope""#,
                Fails("date-time"),
            ),
            (
                r#"{"type": "string", "format": "url"}"#,
                r#""not one""#,
                Fails("work"),
            ),
        ],
    );
}

#[test]
fn without_strict_the_specification_is_followed_to_the_letter() {
    check(
        false,
        &[
            (
                r#"{"name": "refund", "inputSchema": {"type": "object"}}"#,
                "1",
                Passes,
            ),
            (
                r#"{"max": 1, "gt": 9, "required": ["amount"]}"#,
                "2",
                Passes,
            ),
            (
                r#"{"type": "string", "nullable": true}"#,
                "null",
                Fails("is not of type"),
            ),
            (
                r##"{D7, "$ref": "#/definitions/a", "maximum": 5, "definitions": {"a": {}}}"##,
                "9",
                Passes,
            ),
            (
                r#"{"maximum": 100}"#,
                "100.000000000000001",
                Undecided("exactly"),
            ),
        ],
    );
}

#[test]
fn a_reason_names_what_to_change() {
    let optional = r#"{"anyOf": [{"type": "integer", "maximum": 50}, {"type": "null"}]}"#;
    let tagged = r#"{"oneOf": [{"properties": {"kind": {"const": "a"}}, "required": ["x"]},
        {"properties": {"kind": {"const": "b"}}, "required": ["y"]}]}"#;
    check(
        true,
        &[
            (
                optional,
                "80",
                Fails("work: 80 is greater than the maximum of 50"),
            ),
            (
                optional,
                r#""a""#,
                Fails(r#"not of type "integer"; or work: "a" is not of type "null""#),
            ),
            (
                &format!(r#"{{"items": {optional}}}"#),
                "[1, 80]",
                Fails("work/1: 80 is greater"),
            ),
            (
                tagged,
                r#"{"kind": "b"}"#,
                Fails(r#"work: "y" is a required property"#),
            ),
            (
                r#"{"format": "date-time"}"#,
                r#""2030-06-04T11:00:00""#,
                Fails("offset is missing"),
            ),
            (
                r#"{"format": "time"}"#,
                r#""11:00:00""#,
                Fails("offset is missing"),
            ),
        ],
    );
}

#[test]
fn patterns_mean_what_they_do_in_ecma_262() {
    let no_match = || Fails("does not match");
    check(
        true,
        &[
            (r#"{"pattern": "^[^]*$"}"#, r#""a\nb""#, Passes),
            (r#"{"pattern": "a[]"}"#, r#""a]""#, no_match()),
            (r#"{"pattern": "\\bx\\b"}"#, r#""éx""#, Passes),
            (r#"{"pattern": "(?<!-)\\Bx"}"#, r#""éx""#, no_match()),
            (r#"{"pattern": "^\\<a\\>$"}"#, r#""<a>""#, Passes),
            (
                r#"{"pattern": "^\\ud83d\\ude00[\\u{1F600}]$"}"#,
                r#""😀😀""#,
                Passes,
            ),
            (
                r#"{"pattern": "^[\\w-.]+[\\b]\\cJ$"}"#,
                r#""a-.\b\n""#,
                Passes,
            ),
            (r#"{"pattern": "^{{.}}$"}"#, r#""{{\u2028}}""#, no_match()),
            (
                r#"{"pattern": "^(?:(?<q>')|b)a\\k<q>$"}"#,
                r#""ba""#,
                Passes,
            ),
            (r#"{"pattern": "(?i)\\A[a-c]\\Z"}"#, r#""B""#, Passes),
            (r#"{D7, "pattern": "^a[\\w-.]+$"}"#, r#""a+""#, no_match()),
            (
                r#"{D7, "patternProperties": {"^[\\w-.]{$": false}}"#,
                r#"{"-{": 1}"#,
                Fails("work/-{"),
            ),
            (
                r#"{"patternProperties": {"\\bx\\b": false}}"#,
                r#"{"éx": 1}"#,
                Fails("work/éx"),
            ),
            (
                r#"{"patternProperties": {"^\\<[^]": false}}"#,
                r#"{"<a": 1}"#,
                Fails("work/<a"),
            ),
        ],
    );
}
