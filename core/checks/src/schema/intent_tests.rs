//! A schema checks what its writer meant. A case to a line: the schema, the work, and what comes of it.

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
fn what_is_not_a_schema_is_refused_with_what_to_send() {
    check(
        true,
        &[
            (
                r#"{"name": "refund", "inputSchema": {"type": "object"}}"#,
                "1",
                Refused("under inputSchema"),
            ),
            (
                r#"{"name": "refund", "input_schema": {"type": "object"}}"#,
                "1",
                Refused("under input_schema"),
            ),
            (
                r#"{"type": "function", "function": {"parameters": {"type": "object"}}}"#,
                "1",
                Refused("function.parameters"),
            ),
            (
                r#"{"toolSpec": {"inputSchema": {"json": {"type": "object"}}}}"#,
                "1",
                Refused("toolSpec.inputSchema.json"),
            ),
            (
                r#"{"tools": [{"inputSchema": {"type": "object"}}]}"#,
                "1",
                Refused("tools.inputSchema"),
            ),
            (
                r#"{"type": "object", "name": "refund", "parameters": {"type": "object"}}"#,
                "1",
                Refused("parameters"),
            ),
            (
                r#"{"amount": {"type": "number"}}"#,
                "1",
                Refused(r#""properties": {"amount""#),
            ),
            (
                r#"{"type": "object", "amount": {"maximum": 5}}"#,
                "1",
                Refused(r#""properties": {"amount""#),
            ),
            (
                r#"{"properties": {"order": {"total": "number"}}}"#,
                "1",
                Refused(r#"properties/order: "total""#),
            ),
            (
                r#"{"name": "ping", "description": "takes nothing"}"#,
                "1",
                Refused("checks nothing"),
            ),
            (
                r#"{"$defs": {"Refund": {"type": "object"}}}"#,
                "1",
                Refused("checks nothing"),
            ),
            ("{}", "1", Passes),
            ("true", "1", Passes),
        ],
    );
}

#[test]
fn a_keyword_that_would_be_ignored_is_refused_by_name() {
    check(
        true,
        &[
            (
                r#"{"type": "object", "requierd": ["a"]}"#,
                "1",
                Refused(r#""requierd" is not a keyword"#),
            ),
            (
                r#"{"type": "number", "max": 100}"#,
                "1",
                Refused(r#""max""#),
            ),
            (
                r#"{"items": {"max_length": 3}}"#,
                "1",
                Refused(r#"did you mean "maxLength""#),
            ),
            (
                r#"{"type": "object", "additionalProperty": false}"#,
                "1",
                Refused("additionalProperties"),
            ),
            (
                r##"{"$ref": "#/$defs/a", "$defs": {"a": {"Enum": [1]}}}"##,
                "1",
                Refused(r#"$defs/a: "Enum""#),
            ),
            (
                r##"{"$ref": "#/parts/a", "parts": {"a": {"maximun": 1}}}"##,
                "1",
                Refused("maximun"),
            ),
            (
                r##"{"type": "object", "ref": "#/$defs/a"}"##,
                "1",
                Refused("$ref"),
            ),
            (
                r#"{"type": "number", "atMost": 100}"#,
                "1",
                Refused("atMost"),
            ),
            (
                r#"{"type": "string", "regex": "^a"}"#,
                "1",
                Refused("regex"),
            ),
            (
                r#"{"type": "string", "choices": ["a"]}"#,
                "1",
                Refused("choices"),
            ),
            (
                r#"{"type": "string", "maxDate": "2030-01-01"}"#,
                "1",
                Refused("maxDate"),
            ),
            (
                r#"{"type": "string", "format": "emial"}"#,
                "1",
                Refused(r#"did you mean "email""#),
            ),
            (
                r#"{D4, "const": 1}"#,
                "2",
                Refused(r#""const" is not in this schema's draft"#),
            ),
            (
                r#"{D7, "items": {"prefixItems": [false]}}"#,
                "2",
                Refused("prefixItems"),
            ),
            (
                r#"{D7, "unevaluatedProperties": false}"#,
                "2",
                Refused("unevaluatedProperties"),
            ),
            (
                r#"{"prefixItems": [true], "additionalItems": false}"#,
                "2",
                Refused("write `items`"),
            ),
            (
                r#"{"then": {"type": "string"}}"#,
                "2",
                Refused("without `if`"),
            ),
            (r#"{"maxContains": 1}"#, "2", Refused("without `contains`")),
            (
                r#"{"type": "array", "minitems": 1}"#,
                "[]",
                Refused(r#"did you mean "minItems""#),
            ),
        ],
    );
}

#[test]
fn annotations_and_extensions_are_welcome() {
    check(
        true,
        &[
            (
                r#"{"type": "number", "x-max": 1, "example": 5, "markdownDescription": "a", "ui:order": 2}"#,
                "2",
                Passes,
            ),
            (
                r#"{"type": "number", "propertyOrder": 1, "tsType": "number", "format": "int32"}"#,
                "2",
                Passes,
            ),
            (
                r#"{"type": "object", "defaultSnippets": [{"type": "object"}], "errorMessage": {"properties": {}}}"#,
                "{}",
                Passes,
            ),
            (
                r#"{"type": "object", "discriminator": {"propertyName": "kind"}, "strict": true}"#,
                "{}",
                Passes,
            ),
            (
                r#"{"properties": {"max": true, "requierd": true}, "default": {"max": 1}}"#,
                "{}",
                Passes,
            ),
            (
                r##"{"$ref": "#/components/A", "components": {"A": {"type": "object"}}}"##,
                "1",
                Fails("object"),
            ),
            (
                r#"{D7, "type": "object", "deprecated": true, "$defs": {"unused": {"max": 1}}}"#,
                "{}",
                Passes,
            ),
        ],
    );
}

#[test]
fn a_value_that_no_keyword_is_about_does_not_pass() {
    let decimal =
        r#"{"anyOf": [{"type": "number", "maximum": 100}, {"type": "string"}, {"type": "null"}]}"#;
    check(
        true,
        &[
            (
                r#"{"required": ["amount"]}"#,
                r#""refund""#,
                Undecided("give it a `type`"),
            ),
            (
                r#"{"required": ["amount"]}"#,
                "[]",
                Undecided("work is of type array"),
            ),
            (r#"{"required": ["amount"]}"#, r#"{"amount": 1}"#, Passes),
            (
                r#"{"properties": {"a": {"items": {"maximum": 5}}}}"#,
                r#"{"a": [1, "700"]}"#,
                Undecided("work/a/1"),
            ),
            (
                r##"{"$ref": "#a", "$defs": {"a": {"$anchor": "a", "maxLength": 1}}}"##,
                "700",
                Undecided("type"),
            ),
            (
                r#"{"anyOf": [{"required": ["a"]}, {"type": "null"}]}"#,
                "7",
                Undecided("type"),
            ),
            (
                r#"{"if": {"maximum": 5}, "else": false}"#,
                r#""700""#,
                Undecided("type"),
            ),
            (
                r#"{"type": ["string", "null"], "allOf": [{"maxLength": 1}]}"#,
                "null",
                Passes,
            ),
            (
                r#"{"properties": {"a": {"type": "null"}}, "allOf": [{"properties": {"a": {"maxLength": 1}}}]}"#,
                r#"{"a": null}"#,
                Passes,
            ),
            (
                r#"{"if": {"type": "string"}, "then": {"maxLength": 1}}"#,
                "700",
                Passes,
            ),
            (r#"{"anyOf": [{"maximum": 5}, {}]}"#, r#""a""#, Passes),
            (
                r#"{"type": "string", "maximum": 100}"#,
                r#""700""#,
                Undecided("maximum"),
            ),
            (
                r#"{"type": "string", "maximum": 100}"#,
                r#""$700""#,
                Undecided("maximum"),
            ),
            (
                r#"{"type": "array", "maxLength": 1}"#,
                "[1, 2]",
                Undecided("maxLength"),
            ),
            (
                r#"{"type": "array", "maxLength": 2, "additionalProperties": false}"#,
                "[1, 2]",
                Passes,
            ),
            (
                r#"{"type": "array", "required": ["sku"]}"#,
                "[{}]",
                Undecided("required"),
            ),
            (
                r#"{"type": "integer", "pattern": "^1"}"#,
                "2",
                Undecided("pattern"),
            ),
            (
                r#"{"type": ["number", "string"], "maximum": 100}"#,
                r#""700""#,
                Undecided("maximum"),
            ),
            (decimal, r#""700.00""#, Undecided("maximum")),
            (decimal, r#"" 7_00""#, Undecided("maximum")),
            (decimal, r#""Infinity""#, Undecided("maximum")),
            (decimal, r#""80.00""#, Passes),
            (decimal, r#""auto""#, Passes),
            (decimal, "null", Passes),
        ],
    );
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
fn rounding_never_decides() {
    let inexact = || Undecided("cannot be checked exactly");
    check(
        true,
        &[
            (r#"{"maximum": 100}"#, "100.000000000000001", inexact()),
            (
                r#"{"exclusiveMaximum": 100}"#,
                "99.9999999999999999",
                inexact(),
            ),
            (r#"{"maximum": 99.9999999999999999}"#, "100", inexact()),
            (r#"{"enum": [0.1]}"#, "0.10000000000000001", inexact()),
            (r#"{"type": "integer"}"#, "1.00000000000000001", inexact()),
            (
                r#"{"multipleOf": 0.01}"#,
                "19.990000000000000001",
                inexact(),
            ),
            (
                r#"{"uniqueItems": true}"#,
                "[0.1, 0.10000000000000001]",
                inexact(),
            ),
            (
                r#"{"type": "number", "maximum": 100}"#,
                "33.3333333333333333333333",
                Passes,
            ),
            (
                r#"{"type": "number", "maximum": 100}"#,
                "133.3333333333333333333333",
                Fails("maximum"),
            ),
            (r#"{"maximum": 100}"#, "100.000000000000000000", Passes),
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

#[test]
fn a_value_of_another_kind_gets_round_no_condition_and_no_length() {
    let banned = r#"{"not": {"enum": ["KP"]}}"#;
    let refund = r#"{"type": "object", "if": {"properties": {"k": {"const": "refund"}}}, "then": {"required": ["b"]}}"#;
    let union = r#"{"anyOf": [{"type": "string"}, {"type": "array"}], "minLength": 1}"#;
    check(
        true,
        &[
            (banned, r#"["KP"]"#, Undecided("`type`")),
            (banned, r#""DE""#, Passes),
            (r#"{"not": {"const": null}}"#, "1", Passes),
            (refund, r#"{"k": ["refund"]}"#, Undecided("`type`")),
            (refund, r#"{"k": "sale"}"#, Passes),
            (refund, r#"{"k": null}"#, Passes),
            (union, "[]", Undecided("minLength")),
            (union, "[1]", Passes),
            (union, r#""a""#, Passes),
            (
                r#"{"type": "object", "amount": "number"}"#,
                "{}",
                Refused("if it is a field"),
            ),
            (
                r#"{"type": "object", "requiredFields": ["a"]}"#,
                "{}",
                Refused("requiredFields"),
            ),
            (
                r#"{"type": "string", "format": "uuuid"}"#,
                "1",
                Refused("uuid"),
            ),
            (
                r#"{D7, "type": "string", "format": "duration"}"#,
                r#""PT1.5S""#,
                Passes,
            ),
            (
                r#"{"type": "string", "format": "duration"}"#,
                r#""1h""#,
                Fails("duration"),
            ),
        ],
    );
}
