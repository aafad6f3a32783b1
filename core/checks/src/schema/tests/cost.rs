//! Schemas and work that would be costly to check.

use super::*;

#[test]
fn a_match_that_does_not_finish_is_neither_a_pass_nor_a_fail() {
    let (pattern, text) = (r"^(a|a|aa)*\1(?=b)", "a".repeat(40));
    for (schema, work) in [
        (json!({"pattern": pattern}), json!(text)),
        (json!({"not": {"pattern": pattern}}), json!(text)),
        (
            json!({"if": {"pattern": pattern}, "then": false}),
            json!(text),
        ),
        (
            json!({"propertyNames": {"pattern": pattern}}),
            json!({&text: 1}),
        ),
        (
            json!({"patternProperties": {pattern: false}}),
            json!({&text: 1}),
        ),
        (
            json!({"patternProperties": {pattern: true}, "additionalProperties": false}),
            json!({&text: 1}),
        ),
    ] {
        assert_undecided(check_within(Budget::of(SMALL), schema, work), "pattern");
    }
    assert_undecided(check(json!({"pattern": pattern}), json!(text)), "pattern");
}

#[test]
fn a_pattern_with_very_many_states_runs_out_of_budget() {
    let text: String = (0..20_000_u32).map(|n| format!("{n:b}")).collect();
    assert_undecided(
        check_within(
            Budget::of(SMALL),
            json!({"pattern": "1[01]{500}x"}),
            json!(text),
        ),
        "budget",
    );
}

#[test]
fn references_that_double_at_each_level_still_get_a_verdict() {
    let doubling = |keyword: &str, last| ladder(60, |next| json!({keyword: [next, next]}), last);
    violations(check(doubling("anyOf", json!({"type": "string"})), 1));
    violations(check(doubling("anyOf", json!(false)), json!({})));
    violations(check(doubling("allOf", json!(false)), 1));
    assert_eq!(check(doubling("allOf", json!(true)), 1), Finding::Pass);
}

#[test]
fn doubling_references_under_unevaluated_properties_end() {
    for keyword in ["unevaluatedProperties", "unevaluatedItems"] {
        let mut schema = ladder(60, |next| json!({"allOf": [next, next]}), json!({}));
        schema[keyword] = json!(false);
        let work = if keyword == "unevaluatedItems" {
            json!([1])
        } else {
            json!({"a": 1})
        };
        assert_ne!(check_within(Budget::of(SMALL), schema, work), Finding::Pass);
    }
}

#[test]
fn resources_that_double_at_each_level_do_not_stall_compiling() {
    for extra in [json!({}), json!({"unevaluatedProperties": false})] {
        let resource = |name: String, level: usize| {
            let next = |side| json!({"$ref": format!("{side}{}", level + 1)});
            let branches = if level < 40 {
                json!([next("a"), next("b")])
            } else {
                json!([true])
            };
            (
                name.clone(),
                json!({"$id": name, "$dynamicAnchor": name, "allOf": branches}),
            )
        };
        let resources =
            (0..=40).flat_map(|n| ["a", "b"].map(|side| resource(format!("{side}{n}"), n)));
        let mut schema = extra;
        schema["$id"] = json!("https://schemas.invalid/root");
        schema["$ref"] = json!("a0");
        schema["$defs"] = resources.collect();
        assert!(refusal(schema).contains("too costly"));
    }
}

#[test]
fn branches_that_never_look_at_the_work_are_paid_for() {
    let schema = json!({"items": {"not": {"anyOf": vec![false; 10_000]}}});
    assert_undecided(
        check_within(Budget::of(SMALL), schema, json!(vec![0; 10_000])),
        "budget",
    );
}

#[test]
fn a_long_chain_of_references_at_every_level_does_not_overflow_the_stack() {
    let schema = ladder(
        4000,
        |next| next,
        json!({"type": "array", "items": {"$ref": "#"}}),
    );
    let work = format!("{}1{}", "[".repeat(100), "]".repeat(100));
    assert_ne!(check(schema, work), Finding::Pass);
}

#[test]
fn unique_items_is_linear_in_a_large_array() {
    // Items that differ only in their brackets.
    let item = |n: u32| {
        (0..14)
            .map(|bit| {
                if n >> bit & 1 == 0 {
                    json!([])
                } else {
                    json!([[]])
                }
            })
            .collect()
    };
    let mut items: Vec<Value> = (0..12_000).map(item).collect();
    assert_eq!(
        check(json!({"uniqueItems": true}), json!(items)),
        Finding::Pass
    );
    items.push(item(7));
    violations(check(json!({"uniqueItems": true}), json!(items)));
}

#[test]
fn a_schema_too_large_to_compile_is_refused() {
    assert!(refusal(json!({"title": "a".repeat(300_000)})).contains("over 262144 bytes"));
    let wide = json!({"properties": {"k".repeat(100_000): {"allOf": vec![true; 1000]}}});
    assert!(refusal(wide).contains("long or deep paths"));
}

#[test]
fn a_large_definition_under_very_many_branches_stalls_nothing() {
    let (reference, names) = (
        json!({"$ref": "#/$defs/wide"}),
        (0..4000).map(|n| format!("p{n}")),
    );
    let properties: Value = names
        .clone()
        .map(|name| (name, json!({"type": "string"})))
        .collect();
    let merged = json!({"$defs": {"wide": {"properties": properties}}, "anyOf": vec![json!({"allOf": [reference]}); 500]});
    assert!(refusal(merged).contains("too costly"));
    let tagged =
        json!({"required": ["tag"], "properties": {"tag": {"enum": names.collect::<Vec<_>>()}}});
    let union = json!({"$defs": {"wide": tagged}, "anyOf": vec![&reference; 2000]});
    assert_eq!(check(union, json!({"tag": "p1"})), Finding::Pass);
    assert!(
        refusal(json!({"$defs": {"wide": {}}, "anyOf": vec![reference; 10_000]}))
            .contains("too costly")
    );
}
