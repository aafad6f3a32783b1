//! Which schemas are refused, and which keys are welcome.

use super::*;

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
