use serde_json::json;

use crate::json::Json;
use crate::{Budget, Rule, Scope, on_check_stack};

const ORDER: &str = r#"{"amount": 600, "fee": 20, "price": 10.10, "id": 18446744073709551615,
    "huge": 18446744073709551617, "far": 1e400, "note": "Paid in full", "lines": [0.1, 0.2, 3],
    "tags": {"b": 1, "c": 2, "a": 3}, "at": "2030-06-04T11:00:00Z", "nothing": null}"#;

fn scope(work: impl ToString) -> Scope {
    let mut scope = Scope::default();
    scope.bind("work", &Json::parse(&work.to_string()).unwrap());
    scope
}

fn compile(source: &str) -> Result<Rule, String> {
    on_check_stack(|| Rule::compile(source, &["work", "agent"]))
}

fn holds_within(mut budget: Budget, source: &str, scope: &Scope) -> Result<bool, String> {
    let rule = compile(source).unwrap_or_else(|refusal| panic!("{source}: {refusal}"));
    on_check_stack(|| rule.holds(scope, &mut budget))
}

#[track_caller]
fn assert_all_hold(sources: &[&str]) {
    for source in sources {
        assert_eq!(
            holds_within(Budget::default(), source, &scope(ORDER)),
            Ok(true),
            "{source}"
        );
    }
}

#[track_caller]
fn assert_error(source: &str, complaint: &str) {
    let outcome =
        compile(source).and_then(|_| holds_within(Budget::default(), source, &scope(ORDER)));
    assert!(
        outcome
            .as_ref()
            .is_err_and(|error| error.contains(complaint)),
        "{source:.200}: {outcome:?}"
    );
}

#[test]
fn numbers_calculate_as_on_paper() {
    assert_all_hold(&[
        "5 == 5.0 && 5u == 5 && 7 / 2 == 3.5 && 7 / -2 == -3.5 && 1 / 3 * 3 == 1",
        "work.amount - 1 > work.fee * 0.5",
        "0.1 + 0.2 <= 0.3 && work.lines[0] + work.lines[1] == 0.3 && work.price * 3 == 30.3",
        "7 % 2 == 1 && -7 % 2 == -1 && 5.5 % 2 == 1.5 && 1e3 == 1000 && 1e-300 * 1e300 == 1",
        "work.lines[4 / 2] == 3 && work.lines[size(work.lines) - 1.0] == 3.0",
        "[1, {'a': 2}] == [1.0, {'a': 2.0}] && 3.0 in work.lines && {1: 'a'}[0.5 * 2] == 'a'",
        "int(7 / 2) == 3 && int(-3.9) == -3 && int('12') == 12 && double('0.1') == 0.1",
        "string(7 / 2) == '3.5' && string(2.5 * 2) == '5' && type(2.0) == int && type(0.5) == double",
        "work.lines.sum() == 3.3 && math.greatest(work.lines) == 3 && math.least(2, 0.5) == 0.5",
        "math.abs(-2) == 2 && math.abs(-0.5) == 0.5 && math.round(2.5) == 3 && math.round(-2.4) == -2",
        "math.floor(-0.5) == -1 && math.ceil(0.5) == 1 && math.floor(-0.5 * 4) == -2 && math.ceil(0.5 * 4) == 2",
    ]);
}

#[test]
fn ids_of_64_bits_compare_exactly() {
    assert_all_hold(&[
        "work.id == 18446744073709551615u && work.id != 18446744073709551614u",
        "work.id - 1 < work.id && work.id + 0.5 > work.id && 9007199254740993 != 9007199254740992",
        "-9223372036854775808 < -9223372036854775807 && work.id * work.id * work.id / work.id / work.id == work.id",
    ]);
}

#[test]
fn a_number_out_of_range_is_an_error_only_when_read() {
    assert_error("work.huge > 0", "integer beyond 64 bits");
    assert_error("work['huge'] != null", "integer beyond 64 bits");
    assert_error("work.far > 0", "beyond the range");
    assert_error("work == work", "beyond");
    assert_error("work.id == 18446744073709551615", "in u");
    assert_all_hold(&["has(work.huge) && work.amount == 600"]);
}

#[test]
fn strings_loops_and_times_work() {
    assert_all_hold(&[
        "work.note.startsWith('Paid') && work.note.endsWith('full') && work.note.contains(' in ')",
        r"work.note.matches('(?i)^paid\\b') && !'٤'.matches('\\d') && 'é x'.matches(r'\bx\b') && 'ab'.matches(r'a\Bb')",
        "'é'.size() == 1 && ' A '.trim().lowerAscii() + 'b' == 'ab' && 'a' < 'b'",
        "'a,b'.split(',').join('-').replace('-', '+') == 'a+b' && 'ab'.split('') == ['a', 'b']",
        "work.lines.all(x, x > 0) && work.lines.exists_one(x, x > 1) && !work.lines.exists(x, x > 3)",
        "work.lines.filter(x, x < 1).map(x, x * 10) == [1, 2] && work.lines.map(x, x > 1, -x) == [-3]",
        "[[1], [2]].all(x, x.all(x, x > 0) && size(x) == 1)",
        "!has(work.gone) && 'a' in work.tags && work.nothing == null && (work.fee > 1 ? 'a' : 'b') == 'a'",
        "timestamp(work.at) + duration('1h') > timestamp('2030-06-04T13:30:00+02:00')",
        "timestamp(work.at).getHours() == 11 && timestamp(work.at) - timestamp(work.at) == duration('0s')",
        "int(timestamp('1970-01-01T00:01:00Z')) == 60 && duration('2m') > duration('90s')",
    ]);
}

#[test]
fn a_map_is_walked_in_order_of_key() {
    assert_all_hold(&[
        "work.tags.map(key, key) == ['a', 'b', 'c']",
        "{'z': 1, 'y': 2}.map(k, k) == ['y', 'z']",
    ]);
}

#[test]
fn a_decisive_side_outweighs_an_error_and_nothing_else_does() {
    assert_all_hold(&[
        "work.gone > 1 || true",
        "!(work.gone > 1 && false)",
        "[0, 1].exists(x, 1 / x == 1)",
    ]);
    assert_error("work.gone > 1 || false", "has(work.gone)");
    assert_error("!(work.gone > 1)", "work.gone is missing");
    assert_error("[0, 1].all(x, 1 / x == 1)", "division by zero");
}

#[test]
fn mistakes_say_what_to_do() {
    assert_error("work.amount", "not true or false");
    assert_error("work.note > 1", "a string and a number");
    assert_error(
        "timestamp(work.at) > duration('1s')",
        "a timestamp and a duration",
    );
    assert_error("work.lines[3] == 1", "test size() first");
    assert_error("work.lines[0.5] == 1", "whole number");
    assert_error("timestamp(work.note) == null", "write times as");
    assert_error("agent.id == 1", "agent has no value");
    assert_error("double('NaN') > 1", "not a number");
}

#[test]
fn a_rule_that_cannot_work_does_not_compile() {
    for (source, complaint) in [
        ("wrok.amount > 1", "the variables here are: work, agent"),
        ("[1].all(x, true) && x", "unknown variable \"x\""),
        ("len(work) > 1", "getMilliseconds"),
        ("work.size(1) > 1", "give it 1"),
        ("work.all(1, true)", "takes a name"),
        ("has(work)", "one field"),
        ("work.matches('(')", "not valid"),
        ("work.amount >", "line 1, column"),
        ("'é\\q' == é", "not valid CEL"),
        (" ", "empty"),
    ] {
        let refusal = compile(source).unwrap_err();
        assert!(refusal.contains(complaint), "{source}: {refusal}");
    }
}

#[test]
fn size_and_depth_are_bounded() {
    let nested = |depth| format!("{}true{}", "(".repeat(depth), ")".repeat(depth));
    assert_all_hold(&[&nested(32), &format!("'{}' != ''", "(".repeat(99))]);
    assert_error(&nested(33), "32 deep");
    assert_error(&nested(3000), "4096 bytes");
    for chain in ["1+", "true?1:", "work.", "-!"] {
        assert!(
            compile(&format!("{}work", chain.repeat(4000 / chain.len()))).is_err(),
            "{chain}"
        );
    }
    assert_all_hold(&[
        &format!("{}true", "false||".repeat(500)),
        &format!("{}true", "!".repeat(2000)),
    ]);
}

#[test]
fn running_out_of_budget_is_never_absorbed() {
    let scope = scope(json!({"list": (0..1000).collect::<Vec<_>>(), "text": "ab".repeat(50_000)}));
    let doubled =
        |seed: &str, step: &str| format!("[{seed}]{}", format!(".map(x, {step})").repeat(40));
    for costly in [
        "work.list.all(a, work.list.all(b, work.list.all(c, true)))".to_owned(),
        "work.list.exists(a, work.list.exists(b, work.gone))".to_owned(),
        "work.list.all(a, work.list.all(b, b in work.list))".to_owned(),
        "work.list.all(a, !work.text.matches('c'))".to_owned(),
        "work.list.all(a, !''.matches('c' + string(a)))".to_owned(),
        "work.text.replace('a', work.text) != ''".to_owned(),
        "work.list.map(a, '').join(work.text) != ''".to_owned(),
        format!("size({}) > 0", doubled("'ab'", "x + x")),
        format!("size({}) > 0", doubled("[1]", "x + x")),
        format!("{0} == {0}", doubled("1", "[x, x]")),
    ] {
        for source in [format!("{costly} || true"), format!("!({costly} && false)")] {
            let outcome = holds_within(Budget::of(1_000_000), &source, &scope);
            assert!(
                outcome
                    .as_ref()
                    .is_err_and(|error| error.contains("budget")),
                "{source}: {outcome:?}"
            );
        }
    }
}

#[test]
fn a_number_cannot_grow_without_end() {
    assert_error(
        &format!("[1.1]{}[0] > 0", ".map(x, x * x)".repeat(40)),
        "too long",
    );
}

#[test]
fn errors_are_short_whatever_they_quote() {
    let scope = scope(json!({"text": "é".repeat(100_000)}));
    for source in [
        "work[work.text]",
        "int(work.text) > 0",
        "''.matches(work.text)",
        "duration(work.text) == 1",
    ] {
        assert!(
            holds_within(Budget::default(), source, &scope)
                .unwrap_err()
                .len()
                <= 900
        );
    }
}

#[test]
fn a_rule_gives_numbers_and_json() {
    on_check_stack(|| {
        let (scope, mut budget) = (scope(ORDER), Budget::default());
        assert_eq!(
            compile("work.amount / 800")
                .unwrap()
                .number(&scope, &mut budget),
            Ok(0.75)
        );
        assert!(
            compile("1e300 * 1e300")
                .unwrap()
                .number(&scope, &mut budget)
                .is_err()
        );
        assert!(compile("'1'").unwrap().number(&scope, &mut budget).is_err());
        let rule =
            compile("{'sum': 0.1 + 0.2, 'id': work.id, 'all': [work.lines, null, '\"']}").unwrap();
        assert_eq!(
            rule.value(&scope, &mut budget).unwrap().text(),
            r#"{"all":[[0.1,0.2,3],null,"\""],"id":18446744073709551615,"sum":0.3}"#
        );
        let vast = compile(&format!("[work.note]{}", ".map(x, [x, x])".repeat(40))).unwrap();
        assert!(
            vast.value(&scope, &mut budget)
                .unwrap_err()
                .contains("select less")
        );
    });
}

#[test]
fn a_loop_variable_is_not_a_mention() {
    let rule = compile("work.all(agent, agent > 0)").unwrap();
    assert!(rule.mentions("work") && !rule.mentions("agent"));
}

#[test]
fn ten_thousand_agents_are_ranked_over_a_mebibyte_of_work_on_one_budget() {
    fn shared(_: &(impl Send + Sync)) {}
    let line = json!({"sku": "A-1000", "price": 19.99, "count": 3, "note": "leave at the door"});
    let base = scope(json!({"team": "finance", "lines": vec![line; 15_000]}));
    let total = compile("work.lines.map(line, line.price * line.count).sum() == 899550").unwrap();
    let filter =
        compile("work.team in agent.groups && agent.id.matches('^agent_[0-9]+$')").unwrap();
    let rank = compile("agent.trust * 0.7 + 0.3 / (1 + agent.load) + size(work.lines)").unwrap();
    shared(&(&base, &rank));
    on_check_stack(|| {
        let mut budget = Budget::default();
        assert_eq!(total.holds(&base, &mut budget), Ok(true));
        for n in 0..10_000 {
            let trust = f64::from(n) / 10_007.0;
            let agent = json!({"id": format!("agent_{n}"), "groups": ["finance"], "trust": trust, "load": n % 7});
            let mut scope = base.clone();
            scope.bind("agent", &Json::of(&agent));
            assert_eq!(filter.holds(&scope, &mut budget), Ok(true));
            assert!(rank.number(&scope, &mut budget).unwrap() > 15_000.0);
        }
    });
}
