mod cost;

use serde_json::{Value, json};

use crate::json::Json;
use crate::{Budget, Finding, Schema, SchemaOptions, is_schema, on_check_stack};

/// Runs out quickly, even in a dev build.
const SMALL: usize = 2_000_000;
const STRICT: SchemaOptions = SchemaOptions {
    strict: true,
    formats: true,
};

fn parse(json: impl ToString) -> Json {
    Json::parse(&json.to_string()).unwrap()
}

fn check_within(mut budget: Budget, schema: impl ToString, work: impl ToString) -> Finding {
    let (schema, work) = (parse(schema), parse(work));
    on_check_stack(|| {
        Schema::compile(&schema, STRICT)
            .unwrap()
            .check(&work, &mut budget)
    })
}

fn check_to_the_letter(
    options: SchemaOptions,
    schema: impl ToString,
    work: impl ToString,
) -> Finding {
    let (schema, work) = (parse(schema), parse(work));
    let options = SchemaOptions {
        strict: false,
        ..options
    };
    on_check_stack(|| {
        Schema::compile(&schema, options)
            .unwrap()
            .check(&work, &mut Budget::default())
    })
}

fn check(schema: impl ToString, work: impl ToString) -> Finding {
    check_within(Budget::default(), schema, work)
}

fn refusal(schema: impl ToString) -> String {
    let schema = parse(schema);
    on_check_stack(|| Schema::compile(&schema, STRICT).unwrap_err())
}

#[track_caller]
fn violations(finding: Finding) -> Vec<String> {
    let Finding::Fail(violations) = finding else {
        panic!("{finding:?}")
    };
    assert!(
        (1..=20).contains(&violations.len()) && violations.iter().all(|text| text.len() <= 300)
    );
    violations
}

#[track_caller]
fn assert_undecided(finding: Finding, reason: &str) {
    assert!(
        matches!(&finding, Finding::Undecided(text) if text.contains(reason)),
        "{finding:?}"
    );
}

/// `levels` definitions, each made by `level` from a reference to the next.
fn ladder(levels: usize, level: impl Fn(Value) -> Value, last: Value) -> Value {
    let rung = |n: usize| {
        (
            n.to_string(),
            level(json!({"$ref": format!("#/$defs/{}", n + 1)})),
        )
    };
    let definitions: Value = (0..levels)
        .map(rung)
        .chain([(levels.to_string(), last)])
        .collect();
    json!({"$ref": "#/$defs/0", "$defs": definitions})
}

#[test]
fn violations_name_their_place() {
    let schema = json!({"required": ["id"], "properties": {"lines": {"items": {"minimum": 0}}}});
    assert_eq!(
        check(&schema, json!({"id": 1, "lines": [1]})),
        Finding::Pass
    );
    assert_eq!(
        violations(check(&schema, json!({"lines": [1, -2]}))),
        [
            r#"work: "id" is a required property"#,
            "work/lines/1: -2 is less than the minimum of 0"
        ]
    );
}

#[test]
fn the_first_twenty_of_a_great_many_violations_are_listed() {
    let found = violations(check(
        json!({"items": {"type": "string"}}),
        json!(vec![1; 400_000]),
    ));
    assert_eq!(found.len(), 20);
    assert!(found[19].starts_with("work/19: "), "{found:?}");
}

#[test]
fn a_listing_that_is_cut_short_invents_no_violation() {
    let text = json!({"items": {"type": "string"}});
    let schema = json!({"properties": {"a": {"anyOf": [text, false]}, "b": {"contains": {"const": 1}}},
        "required": ["a", "b"]});
    let found = violations(check(schema, json!({"a": vec![0; 5000], "b": [1]})));
    assert!(
        found.iter().all(|text| text.starts_with("work/a")),
        "{found:?}"
    );
}

#[test]
fn long_values_and_keys_are_shortened() {
    let long = "é".repeat(50_000);
    let schema = json!({"additionalProperties": {"enum": [long[..9000], 1]}});
    violations(check(schema, json!({&long: long})));
}

#[test]
fn a_decimal_is_a_multiple_of_a_decimal() {
    for (step, work) in [("0.1", "10.1"), ("0.01", "19.99"), ("0.1", "0.3")] {
        assert_eq!(
            check(format!(r#"{{"multipleOf":{step}}}"#), work),
            Finding::Pass
        );
    }
    violations(check(json!({"multipleOf": 0.1}), "10.15"));
}

#[test]
fn formats_are_asserted_unless_turned_off() {
    let (schema, work) = (json!({"format": "date-time"}), json!("not a date"));
    violations(check(&schema, &work));
    assert_eq!(
        check_to_the_letter(
            SchemaOptions {
                formats: false,
                ..STRICT
            },
            schema,
            work
        ),
        Finding::Pass
    );
}

#[test]
fn the_declared_draft_is_honoured() {
    let draft4 = json!({"$schema": "http://json-schema.org/draft-04/schema#", "properties": {},
        "maximum": 3, "exclusiveMaximum": true});
    violations(check(&draft4, 3));
    assert_eq!(
        check_to_the_letter(STRICT, json!({"$schema": draft4["$schema"], "const": 1}), 2),
        Finding::Pass
    );
    let mut tuple = json!({"items": [{"type": "string"}]});
    assert!(refusal(&tuple).contains("schema/items"));
    tuple["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    violations(check(&tuple, json!([1])));
    assert_eq!(check(&tuple, json!(["a", 1])), Finding::Pass);
}

#[test]
fn a_reference_to_outside_the_schema_is_refused() {
    for target in [
        "#/$defs/gone",
        "https://schemas.invalid/a.json",
        "file:///schema.json",
        "other.json",
    ] {
        assert!(
            refusal(json!({"$ref": target})).contains("nothing is fetched"),
            "{target}"
        );
    }
    assert!(
        refusal(json!({"$schema": "https://schemas.invalid/meta"})).contains("nothing is fetched")
    );
}

#[test]
fn a_string_that_holds_a_schema_is_that_schema() {
    violations(check(json!(r#"{"type": "string"}"#), 1));
    assert!(refusal(json!("be polite")).contains("not valid JSON"));
}

#[test]
fn a_rubric_is_not_a_schema() {
    let schemas = [
        json!({"$schema": "x", "a": 1}),
        json!({"type": ["null"], "title": ""}),
        json!(r#"{"type":"array"}"#),
    ];
    assert!(schemas.iter().all(|criteria| is_schema(&parse(criteria))));
    for rubric in [
        json!({"tone": "polite"}),
        json!({"type": "essay"}),
        json!({"type": "string", "tone": "polite"}),
        json!({"description": "be brief"}),
        json!("be polite"),
        json!(true),
    ] {
        assert!(!is_schema(&parse(&rubric)), "{rubric}");
    }
}

#[test]
fn lookarounds_and_backreferences_work() {
    for (pattern, good, bad) in [
        (r"^(?!\.)[a-z.]+$", "a.b", ".ab"),
        (r"^(?=.*\d)(?!.*\.\.)(a|b).+$", "a.1", "a..1"),
        (r"^(?!a)b|c", "xc", "ab"),
        (r"(?<!-)\b\d+$", "a 12", "-12"),
        (r"^(\w)\1$", "aa", "ab"),
        (r"^\d+$", "42", "٤٢"),
        (r"^\p{L}{1,50}$", "été", "é1"),
    ] {
        assert_eq!(
            check(json!({"pattern": pattern}), json!(good)),
            Finding::Pass,
            "{pattern}"
        );
        violations(check(json!({"pattern": pattern}), json!(bad)));
    }
}

#[test]
fn a_leading_lookahead_works_on_a_long_text() {
    assert_eq!(
        check(
            json!({"pattern": r"^(?!\s*$).+"}),
            json!("word ".repeat(100_000))
        ),
        Finding::Pass
    );
}

#[test]
fn a_pattern_that_cannot_work_is_refused() {
    assert!(refusal(json!({"pattern": "("})).contains("is not valid"));
    assert!(
        refusal(json!({"patternProperties": {"((a{999}){999}){999}": {}}})).contains("too large")
    );
}

#[test]
fn numbers_that_would_be_rounded_leave_it_undecided() {
    assert_undecided(
        check("{}", r#"{"id":18446744073709551617}"#),
        "beyond 64 bits",
    );
    assert_undecided(
        check(r#"{"maximum":-9223372036854775809}"#, 1),
        "the schema holds",
    );
    assert_undecided(check(r#"{"maximum":1e400}"#, 1), "1e400");
    assert_undecided(check(r#"{"const":0}"#, "1e-400"), "1e-400");
    assert_eq!(
        check(r#"{"items":{"const":0}}"#, "[-0,0.0,0e999]"),
        Finding::Pass
    );
    violations(check(
        r#"{"const":18446744073709551615}"#,
        "18446744073709551614",
    ));
}

#[test]
fn recursion_without_progress_is_refused() {
    assert!(refusal(json!({"$ref": "#"})).contains("circle"));
    assert!(
        refusal(ladder(
            3,
            |next| json!({"anyOf": [next]}),
            json!({"not": {"$ref": "#"}})
        ))
        .contains("circle")
    );
    let by_anchor = json!({"$anchor": "a", "type": "string", "allOf": [{"$ref": "#a"}]});
    assert!(refusal(&by_anchor).contains("circle"));
    violations(check_to_the_letter(STRICT, by_anchor, 1));
}

#[test]
fn a_format_that_is_slow_to_check_is_paid_for() {
    let groups: String = (0..30_000)
        .map(|n| format!(r"(?<a{n}>x)\k<a{n}>"))
        .collect();
    assert_undecided(check(json!({"format": "regex"}), json!(groups)), "budget");
}

#[test]
fn a_mebibyte_of_events_in_a_union_of_thirty_gets_a_verdict() {
    let kind = |n| {
        json!({"type": "object", "required": ["kind", "id"], "additionalProperties": false,
            "properties": {"id": {"type": "integer"}, "body": {"type": "string"}, "kind": {"const": n}}})
    };
    let schema = json!({"items": {"oneOf": (0..30).map(kind).collect::<Vec<_>>()}});
    let event =
        |id| json!({"id": id, "kind": id % 30, "body": "The parcel was left with a neighbour."});
    assert_eq!(
        check(schema, json!((0..15_000).map(event).collect::<Vec<_>>())),
        Finding::Pass
    );
}

#[test]
fn a_schema_of_a_thousand_fields_compiles() {
    let field = json!({"anyOf": [{"type": "string", "pattern": "^[a-z]+$"}, {"type": "null"}], "title": "A field"});
    let properties: Value = (0..1000)
        .map(|n| (format!("field_{n}"), field.clone()))
        .collect();
    assert_eq!(
        check(json!({"properties": properties}), json!({"field_7": "a"})),
        Finding::Pass
    );
}

#[test]
fn a_mebibyte_of_orders_gets_a_verdict_from_a_quarter_of_the_budget() {
    let schema = json!({"type": "array", "uniqueItems": true, "items": {"$ref": "#/$defs/order"}, "$defs": {
        "order": {
            "type": "object",
            "required": ["id", "email", "price"],
            "additionalProperties": false,
            "patternProperties": {"^x-": true},
            "properties": {
                "id": {"type": "integer", "minimum": 0},
                "email": {"type": "string", "format": "email", "pattern": r"^(?!\.)(?!.*\.\.)[\w.]+@[a-z.]+$"},
                "price": {"type": "number", "multipleOf": 0.01},
                "at": {"anyOf": [{"type": "string", "format": "date-time"}, {"type": "null"}]},
                "state": {"enum": ["open", "paid"]},
            },
        },
    }});
    let order = |id| json!({"id": id, "email": "ann.lee@example.com", "price": 19.99, "at": "2030-06-04T11:00:00Z", "state": "paid"});
    let mut orders: Vec<_> = (0..10_500).map(order).collect();
    assert!(parse(json!(orders)).size() > 1_000_000);
    assert_eq!(
        check_within(Budget::of(10_000_000), &schema, json!(orders)),
        Finding::Pass
    );
    orders[10_499]["state"] = json!("lost");
    assert!(violations(check(&schema, json!(orders)))[0].starts_with("work/10499/state: "));
}
