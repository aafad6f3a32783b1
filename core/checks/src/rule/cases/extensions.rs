//! Optional values, bindings, loops and the string extensions.

use super::*;

#[test]
fn a_field_can_be_optional() {
    check(&[
        (
            "work.?tip.orValue(0) <= 5 && work?.tip.orValue(0) <= 5",
            "{}",
            True,
        ),
        ("work.?tip.orValue(0) <= 5", r#"{"tip": 5.5}"#, False),
        (
            "work.?tip.orValue(0) <= 5",
            r#"{"tip": null}"#,
            Undecided("null and a number"),
        ),
        (
            "work.?order.total.orValue(0) <= 5",
            r#"{"order": [{"total": 9}]}"#,
            Undecided("has no fields"),
        ),
        (
            "work.?order.total.orValue(1) == 1",
            r#"{"order": {}}"#,
            True,
        ),
        (
            "work.?order.?total.orValue(1) == 1",
            r#"{"order": null}"#,
            True,
        ),
        (
            "work[?2].or(work[?0]).value() == 7 && work[?0].orValue(1 / 0) == 7",
            "[7]",
            True,
        ),
        (
            "work.?a.optMap(a, a * 2).orValue(0) == 4 && !work.?b.optMap(b, 1).hasValue()",
            r#"{"a": 2}"#,
            True,
        ),
        (
            "work.?a.optFlatMap(a, a[?0]) == optional.of(1)",
            r#"{"a": [1]}"#,
            True,
        ),
        (
            "[?work.?a, ?work.?b] == [1] && {?'b': work.?b} == {}",
            r#"{"a": 1}"#,
            True,
        ),
        (
            "has(work.?a.b) && !has(work.?c.b)",
            r#"{"a": {"b": 1}}"#,
            True,
        ),
        (
            "optional.ofNonZeroValue(work) == optional.none()",
            r#""""#,
            True,
        ),
        ("work.?a.value() == 1", "{}", Undecided("absent")),
        (
            "work.a.orValue(1) == 1",
            r#"{"a": 1}"#,
            Undecided("not optional"),
        ),
        ("work.?a", r#"{"a": true}"#, Undecided("not true or false")),
        ("(work ?.5 : 1) == 0.5", "true", True),
    ]);
}

#[test]
fn values_can_be_named_and_loops_can_have_two_names() {
    check(&[
        (
            "cel.bind(sum, work.sum(), sum > 5 && sum < 7)",
            "[1, 2, 3]",
            True,
        ),
        (
            "cel.bind(x, 1, cel.bind(x, x + 1, x == 2) && x == 1)",
            "0",
            True,
        ),
        (
            "cel.bind(tip, work.tip, !has(work.tip) || tip < 5)",
            "{}",
            True,
        ),
        (
            "cel.bind(tip, work.tip, tip < 5)",
            "{}",
            Undecided("work.tip is missing"),
        ),
        (
            "cel.bind(x, 1, true) && x == 1",
            "0",
            Refused("unknown variable"),
        ),
        (
            "work.all(i, x, i == 0 || work[i - 1] < x)",
            "[1, 2.5, 3]",
            True,
        ),
        (
            "work.all(key, value, value <= 5)",
            r#"{"a": 1, "b": 9}"#,
            False,
        ),
        (
            "work.exists(key, value, key == 'b' && value == 9)",
            r#"{"a": "x", "b": 9}"#,
            True,
        ),
        ("work.existsOne(i, x, x == i)", "[0, 2, 2]", False),
        (
            "work.transformList(i, x, i > 0, x * i) == [5, 12]",
            "[4, 5, 6]",
            True,
        ),
        (
            "work.transformMap(key, value, value + 1) == {'a': 2}",
            r#"{"a": 1}"#,
            True,
        ),
        (
            "work.transformMapEntry(i, x, {x: i}) == {'a': 0, 'b': 1}",
            r#"["a", "b"]"#,
            True,
        ),
        (
            "work.transformMapEntry(i, x, {x: i}) == {}",
            r#"["a", "a"]"#,
            Undecided("twice"),
        ),
        ("work.all(x, x, true)", "[]", Refused("two names")),
    ]);
}

#[test]
fn the_string_extensions_count_characters() {
    let text = r#""héllo héllo""#;
    check(&[
        (
            "work.indexOf('llo') == 2 && work.indexOf('llo', 3) == 8 && work.indexOf('x') == -1",
            text,
            True,
        ),
        (
            "work.lastIndexOf('é') == 7 && work.lastIndexOf('llo', 7) == 2 && work.lastIndexOf('') == 11",
            text,
            True,
        ),
        (
            "work.substring(1, 4) == 'éll' && work.substring(11) == '' && work.charAt(1) == 'é'",
            text,
            True,
        ),
        (
            "work.replace('é', 'e', 1) == 'hello héllo' && work.reverse().startsWith('ollé')",
            text,
            True,
        ),
        (
            "work.split('l', 2) == ['hé', 'lo héllo'] && work.split(' ', 0) == []",
            text,
            True,
        ),
        (
            "work.split('', 2) == ['h', 'éllo héllo'] && work.split(' ', -1).size() == 2",
            text,
            True,
        ),
        (
            "work.substring(work.indexOf('@')) != ''",
            text,
            Undecided("no position -1"),
        ),
        (
            "work.substring(3, 2) == ''",
            text,
            Undecided("before it starts"),
        ),
        ("work.charAt(0.5) == ''", text, Undecided("whole number")),
        (
            "work.indexOf('a') == -1",
            r#"["a"]"#,
            Undecided("cannot take"),
        ),
        (r#"strings.quote(work) == r'"a\n\""'"#, r#""a\n\"""#, True),
        (
            "'%s owes %.2f, %d%%'.format(work) == 'Ann owes 2.68, 7%'",
            r#"["Ann", 2.675, 7]"#,
            True,
        ),
        (
            "'%s %e %x %X %o %b'.format(work) == '[a, {b: null}] 1.500000e+03 ff 4A 10 -11'",
            r#"[["a", {"b": null}], 1500, 255, "J", 8, -3]"#,
            True,
        ),
        (
            "'%d'.format(work) != ''",
            "[1.5]",
            Undecided("whole number"),
        ),
        (
            "'%f'.format(work) != ''",
            r#"["1.5"]"#,
            Undecided("cannot take"),
        ),
        (
            "'%s %s'.format(work) != ''",
            "[1]",
            Undecided("more clauses"),
        ),
    ]);
}
