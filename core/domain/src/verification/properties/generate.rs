//! Any plan, any request, and any moves.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::world::{Move, START, Says, VERIFIERS, name};

pub const METHODS: &[&str] = &[
    "direct", "direct", "job", "ranked", "auction", "adaptive", "adaptive", "vote", "vote", "elect",
];

pub fn says() -> impl Strategy<Value = Says> {
    use Says::*;
    prop::sample::select(vec![
        Pass,
        Pass,
        Pass,
        Pass,
        Fail,
        Fail,
        Unclear,
        CouldNotCheck,
        Progress,
        Decline,
    ])
}

pub fn moves() -> impl Strategy<Value = Vec<Move>> {
    let who = || 0..VERIFIERS;
    let one = prop_oneof![
        40 => (who(), says()).prop_map(|(who, says)| Move::Answer(who, says)),
        12 => (who(), who()).prop_map(|(who, candidate)| Move::Elect(who, candidate)),
        4 => who().prop_map(Move::Claim),
        8 => (who(), 0..12u64).prop_map(|(who, price)| Move::Bid(who, price)),
        6 => (1..40u64).prop_map(Move::Wait),
        1 => who().prop_map(Move::AddSeat),
        6 => who().prop_map(Move::Dispute),
        8 => (who(), any::<bool>()).prop_map(|(who, good)| Move::JuryVote(who, good)),
        2 => any::<bool>().prop_map(Move::Rule),
        1 => any::<bool>().prop_map(Move::Audit),
        1 => prop_oneof![Just(Move::Cancel), Just(Move::Delete)],
    ];
    prop::collection::vec(one, 0..60)
}

/// A stage that asks verifiers, by one of `methods`.
fn panel(methods: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let terms = (
        prop::sample::select(methods),
        1..=4usize,
        0..6usize,
        any::<bool>(),
        prop::option::of(10..90u32),
    );
    terms.prop_map(|(method, seats, rule, await_all, timeout)| {
        let decide = [json!("majority"), json!("all")]
            .get(rule)
            .cloned()
            .unwrap_or(json!({"at_least": 1 + rule % seats}));
        let names = |numbers: std::ops::Range<usize>| numbers.map(name).collect::<Vec<_>>();
        let (confidence, voting) = ([0.7, 0.9, 0.99][rule % 3], ["majority", "plurality", "unanimous"][rule % 3]);
        let mut stage = match method {
            "adaptive" => json!({"max_seats": seats + 1, "confidence": confidence, "best_effort": rule < 3, "await_all": await_all}),
            "direct" => json!({"subjects": names(0..seats), "decide": decide, "await_all": await_all}),
            "vote" => json!({"subjects": names(0..seats + 1), "voting_type": voting}),
            "elect" => json!({"voters": names(0..seats), "candidates": names(4..VERIFIERS)}),
            _ => json!({"seats": seats, "decide": decide, "await_all": await_all}),
        };
        (stage["method"], stage["timeout_seconds"]) = (json!(method), json!(timeout));
        stage
    })
}

/// Its rules and schemas are for the work `{}` and the metadata `{"env": "prod"}`.
pub fn plan(methods: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let single = move || {
        let rule = prop::sample::select(vec![
            "true",
            "metadata.env == 'prod'",
            "false",
            "work.absent",
        ]);
        let kind = prop::sample::select(vec!["object", "object", "array"]);
        let stage = prop_oneof![
            8 => panel(methods),
            1 => rule.clone().prop_map(|rule| json!({"method": "assert", "rule": rule})),
            1 => kind.prop_map(|kind| json!({"method": "schema", "schema": {"type": kind}})),
        ];
        (stage, prop::option::weighted(0.25, rule)).prop_map(|(mut stage, when)| {
            stage["when"] = json!(when);
            stage
        })
    };
    let stage = (
        single(),
        prop::option::weighted(0.3, (single(), any::<bool>())),
    )
        .prop_map(|(mut stage, backing)| {
            if let Some((fallback, on_fail)) = backing {
                stage["fallback"] = fallback;
                stage["on_fail"] = json!(on_fail.then_some("fallback"));
            }
            stage
        });
    prop::collection::vec(stage, 1..=3).prop_map(|stages| json!({"stages": stages}))
}

/// Any request: with credits and disputes or without, and now and then with seats in place of a plan.
pub fn request() -> impl Strategy<Value = Value> {
    let plan = plan(METHODS);
    let terms = (
        prop::option::of(1..10u64),
        prop::option::of(1..50u64),
        any::<bool>(),
        prop::option::of(1..200i64),
    );
    let planned = (plan, terms).prop_map(|(mut plan, (fee, min_stake, disputable, deadline))| {
        (plan["fee"], plan["min_stake"]) = (json!(fee), json!(min_stake));
        plan["dispute"] = json!(disputable.then(|| json!({"window_seconds": 30, "bond": 7, "quorum": 1})));
        json!({"work": {}, "metadata": {"env": "prod"}, "plan": plan, "deadline": deadline.map(|seconds| START.micros() / 1_000_000 + seconds)})
    });
    let seats = |numbers: &[usize]| {
        numbers
            .iter()
            .map(|it| json!({"target_subject_id": name(*it)}))
            .collect::<Value>()
    };
    prop_oneof![9 => planned, 1 => Just(json!({"single_subject_results": seats(&[0]), "multi_agent_results": seats(&[1, 2, 3])}))]
}
