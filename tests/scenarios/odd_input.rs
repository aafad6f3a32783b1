//! No input gives a 500, or stops the service. The fields come from /openapi.json, so new ones are tried too.

use countersign_tests::*;

use crate::guards::{Business, routes};

fn odd_values() -> Vec<Value> {
    let numbers = [
        json!(0),
        json!(-1),
        json!(1e-320),
        json!(1e308),
        json!(u64::MAX),
        json!(253_402_300_799_u64),
    ];
    let texts = [
        "",
        " ",
        "\u{0}",
        "$a.b/#%",
        "0000-01-01T00:00:00Z",
        "9999-12-30T22:00:00Z",
        &"é".repeat(3000),
    ];
    let shapes = [
        json!(true),
        json!([]),
        json!([null]),
        json!(["a", "a"]),
        json!({}),
        json!({"": {"$gt": ""}}),
    ];
    numbers
        .into_iter()
        .chain(texts.map(Value::from))
        .chain(shapes)
        .collect()
}

fn fields(openapi: &Value, schema: &Value) -> Vec<String> {
    let schema = schema["$ref"]
        .as_str()
        .map_or(schema, |name| openapi.pointer(&name[1..]).unwrap());
    schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys().cloned())
        .collect()
}

#[track_caller]
fn assert_is_handled(reply: &Reply) {
    assert!(reply.status < 500, "{reply}");
    if reply.status >= 400 {
        reply.refused(reply.status);
    }
}

#[track_caller]
fn assert_logged_no_error(app: &TestApp) {
    app.operator.list("/verifications");
    let log = app.server().log();
    assert!(!log.contains("ERROR") && !log.contains("WARN"), "{log}");
}

#[test]
fn in_any_field_of_any_request_locally() {
    let app = TestApp::start();
    let openapi = app.operator.get("/openapi.json").ok();

    for route in routes(&app) {
        let (method, path) = route.split_once(' ').unwrap();
        let body = &openapi["paths"][path][method.to_lowercase()]["requestBody"];
        let fields = fields(&openapi, &body["content"]["application/json"]["schema"]);
        at_once(fields, |field| {
            let business = Business::new(&app);
            for value in odd_values() {
                let body = business.body(&route).with(json!({&field: value}));
                assert_is_handled(
                    &app.operator
                        .request(method, &business.path(path))
                        .json(&body)
                        .send(),
                );
            }
        });
    }

    assert_logged_no_error(&app);
}

#[test]
fn in_any_field_of_any_stage_locally() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let openapi = app.operator.get("/openapi.json").ok();
    let fields = fields(&openapi, &openapi["components"]["schemas"]["StagePlan"]);
    assert!(fields.len() > 20);
    let stages = [
        json!({"method": "schema", "schema": {}}),
        json!({"method": "assert", "rule": "true"}),
        direct([&verifier]),
        json!({"method": "ranked"}),
        json!({"method": "job"}),
        json!({"method": "auction"}),
        json!({"method": "vote", "subjects": [verifier.id]}),
        json!({"method": "elect", "candidates": [verifier.id], "voters": ["voter"]}),
    ];

    at_once(stages, |stage| {
        for field in &fields {
            for value in odd_values() {
                let reply = author.post(
                    "/verifications",
                    plan([stage.clone().with(json!({field: value}))]),
                );
                assert_is_handled(&reply);
                if reply.status == 201 {
                    assert_is_handled(&verifier.pass(&author.follow(reply.created())));
                }
            }
        }
    });

    assert_logged_no_error(&app);
}

#[test]
fn in_any_path_or_query_locally() {
    let app = TestApp::start();
    let business = Business::new(&app);
    let openapi = app.operator.get("/openapi.json").ok();
    let long = "x".repeat(3000);
    let texts = [
        "%00",
        "%FF",
        "%",
        "%2F",
        "%20",
        "-1",
        "1e999",
        "18446744073709551616",
        "0.",
        "0.%00",
        &long,
    ];

    for route in routes(&app) {
        let (method, path) = route.split_once(' ').unwrap();
        let parameters = &openapi["paths"][path][method.to_lowercase()]["parameters"];
        for parameter in parameters.as_array().into_iter().flatten() {
            let name = parameter["name"].as_str().unwrap();
            for text in texts {
                let request = |path: &str| app.operator.request(method, &business.path(path));
                let request = match parameter["in"].as_str().unwrap() {
                    "path" => request(&path.replace(&format!("{{{name}}}"), text)),
                    "query" => request(&format!("{path}?{name}={text}")),
                    _ => request(path).header(name, text),
                };
                assert_is_handled(&request.json(&business.body(&route)).send());
            }
        }
    }

    assert_logged_no_error(&app);
}

#[test]
fn a_schema_or_rule_that_would_run_for_ages_is_cut_short_with_no_wrong_verdict() {
    let app = TestApp::start();
    let author = app.worker("author");
    let mut doubling = json!({"0": {"type": "string"}});
    for level in 1..40 {
        let inner = json!({"$ref": format!("#/$defs/{}", level - 1)});
        doubling[level.to_string()] = json!({"anyOf": [inner, inner]});
    }
    let rule = |rule: &str| json!({"method": "assert", "rule": rule});
    let schema = |schema| json!({"method": "schema", "schema": schema});

    for (stage, work, verdict_in_the_end) in [
        (
            rule("work.all(a, work.all(b, work.all(c, work.all(d, true))))"),
            json!(vec![1; 1000]),
            "passed",
        ),
        (
            rule(&format!("{}false{}", "(".repeat(2000), ")".repeat(2000))),
            json!(1),
            "failed",
        ),
        (
            schema(json!({"$defs": doubling, "$ref": "#/$defs/39"})),
            json!(1),
            "failed",
        ),
        (schema(json!({"$ref": "#"})), json!(1), "inconclusive"),
        (
            schema(json!({"pattern": "^(?=a)(a+)+\\1$"})),
            json!("a".repeat(5000) + "!"),
            "failed",
        ),
    ] {
        let reply = author.post("/verifications", plan([stage]).with(json!({"work": work})));
        if reply.status != 400 {
            let status = reply.created()["status"].take();
            assert!(
                status == "inconclusive" || status == verdict_in_the_end,
                "{reply}"
            );
        }
    }
}
