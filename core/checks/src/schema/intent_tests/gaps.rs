//! Values that a schema would pass without checking them.

use super::*;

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
