//! Rules and schemas that would check less than their writer meant.

use countersign_tests::*;

fn rule(rule: &str) -> Value {
    json!({"method": "assert", "rule": rule})
}

fn schema(schema: Value) -> Value {
    json!({"method": "schema", "schema": schema})
}

/// Each row is a stage, its work as JSON text, the status, and words of the reason.
#[track_caller]
fn assert_verdicts<const N: usize>(rows: [(Value, &str, &str, &str); N]) {
    let app = TestApp::start();
    let author = app.worker("author");
    for (stage, work, status, words) in rows {
        let body = format!(
            r#"{{"input": {{"total": "80.00"}}, "work": {work}, "plan": {{"stages": [{stage}]}}}}"#
        );
        let reply = author
            .request("POST", "/verifications")
            .header("content-type", "application/json")
            .body(body)
            .send();
        let verdict = &reply.created()["verdict"];
        assert!(
            verdict["outcome"] == status && verdict["reasons"].to_string().contains(words),
            "{stage} on {work}: {verdict}"
        );
    }
}

#[test]
fn a_rule_neither_half_reads_a_value_nor_compares_across_kinds() {
    assert_verdicts([
        (
            rule("work.amount <= input.total"),
            r#"{"amount": "700.00"}"#,
            "inconclusive",
            "double()",
        ),
        (
            rule("double(work) <= double(input.total)"),
            r#""700.00""#,
            "failed",
            "",
        ),
        (
            rule("work < '2030-01-01T09:00:00Z'"),
            r#""2030-01-01T08:00:00-05:00""#,
            "inconclusive",
            "timestamp()",
        ),
        (rule("work < 'pear'"), r#""apple""#, "passed", ""),
        (
            rule("!(work.country in ['KP', 'IR'])"),
            r#"{"country": ["KP"]}"#,
            "inconclusive",
            "list",
        ),
        (
            rule("work.country != null"),
            r#"{"country": ["KP"]}"#,
            "passed",
            "",
        ),
        (
            rule("duration(work) <= duration('2h')"),
            r#""6months""#,
            "inconclusive",
            "6months",
        ),
        (
            rule("duration(work) == duration('4100ms')"),
            r#""4.1s""#,
            "passed",
            "",
        ),
        (
            rule("timestamp(work).getHours() >= 9"),
            r#""2030-06-04T10:00:00+09:00""#,
            "failed",
            "",
        ),
        (
            rule("timestamp(work).getHours('Asia/Tokyo') >= 9"),
            r#""2030-06-04T10:00:00+09:00""#,
            "passed",
            "",
        ),
        (
            rule(r"!work.matches('\\<\\?php')"),
            r#""<?php""#,
            "failed",
            "",
        ),
        (
            rule("timestamp(work) == timestamp('2024-05-02T03:10:19Z')"),
            r#""2024-05-02T03:10:19""#,
            "passed",
            "",
        ),
        (
            rule("cel.bind(n, work.?fee.orValue(0), n == 0 && work.all(k, v, k.indexOf(v) == 1))"),
            r#"{"ab": "b"}"#,
            "passed",
            "",
        ),
    ]);
}

#[test]
fn a_condition_on_a_value_of_another_kind_skips_nobody() {
    let app = TestApp::start();
    let person = direct([app.verifier("person")]).with(json!({"when": "work.kind == 'refund'"}));
    let request = plan([rule("true"), person]).with(json!({"work": {"kind": ["refund"]}}));
    app.worker("author").create(request).ends("inconclusive");
}

#[test]
fn a_schema_checks_what_its_writer_meant() {
    let optional = json!({"anyOf": [{"type": "integer", "maximum": 50}, {"type": "null"}]});
    let annotated =
        json!({"type": "string", "x-order": 1, "example": "a", "markdownDescription": "a *name*"});
    assert_verdicts([
        (
            schema(json!({"required": ["amount"]})),
            r#""a refund""#,
            "inconclusive",
            "type",
        ),
        (
            schema(json!({"maximum": 100})),
            "100.000000000000001",
            "inconclusive",
            "100",
        ),
        (
            schema(json!({"type": "string", "nullable": true})),
            "null",
            "passed",
            "",
        ),
        (schema(optional), "80", "failed", "maximum of 50"),
        (
            schema(json!({"format": "date-time"})),
            r#""2030-06-04T10:00:00""#,
            "failed",
            "offset",
        ),
        (
            schema(json!({"pattern": "^[^]*$"})),
            r#""a\nb""#,
            "passed",
            "",
        ),
        (
            schema(json!({"pattern": r"\bx\b"})),
            r#""éx""#,
            "passed",
            "",
        ),
        (schema(annotated), r#""a""#, "passed", ""),
        (
            schema(json!({"required": ["amount"], "max": 1})).with(json!({"strict": false})),
            "2",
            "passed",
            "",
        ),
    ]);
}

#[test]
fn a_schema_that_would_check_less_than_it_seems_to_is_refused() {
    let app = TestApp::start();
    let author = app.worker("author");
    for (given, words) in [
        (
            json!({"name": "refund", "inputSchema": {"type": "object"}}),
            "inputSchema",
        ),
        (json!({"amount": {"type": "number"}}), "properties"),
        (
            json!({"type": "object", "requierd": ["amount"]}),
            "requierd",
        ),
        (json!({"type": "number", "max": 100}), "maximum"),
        (
            json!({"$schema": "http://json-schema.org/draft-04/schema#", "const": 1}),
            "const",
        ),
    ] {
        let request = plan([schema(given.clone())]);
        author
            .post("/verifications", request.clone())
            .refused(400)
            .saying(words);
        app.operator
            .put(
                &format!("/policies/{}", app.group),
                json!({"plan": request["plan"]}),
            )
            .refused(400)
            .saying(words);
        author.create(plan([schema(given).with(json!({"strict": false}))]));
    }
}
