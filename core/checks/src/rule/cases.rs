//! What rules mean, a case to a line: the rule, the value of `work`, and what comes of it.

use self::Expected::{False, Refused, True, Undecided};
use crate::json::Json;
use crate::{Budget, Rule, Scope, fields_read, on_check_stack};

#[derive(Debug)]
enum Expected {
    True,
    False,
    /// With these words in the reason.
    Undecided(&'static str),
    Refused(&'static str),
}

#[track_caller]
fn check(cases: &[(&str, &str, Expected)]) {
    let is_wrong = |(source, work, expected): &(&str, &str, Expected)| {
        let mut scope = Scope::default();
        scope.bind("work", &Json::parse(work).unwrap());
        let outcome =
            Rule::compile(source, &["work"]).map(|rule| rule.holds(&scope, &mut Budget::default()));
        let is_right = match (&outcome, expected) {
            (Ok(Ok(true)), True) | (Ok(Ok(false)), False) => true,
            (Ok(Err(reason)), Undecided(words)) | (Err(reason), Refused(words)) => {
                reason.contains(words)
            }
            _ => false,
        };
        (!is_right).then(|| format!("{source} on {work}: {outcome:?}, not {expected:?}"))
    };
    let wrong: Vec<String> = on_check_stack(|| cases.iter().filter_map(is_wrong).collect());
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn text_is_not_ordered_where_it_holds_amounts_or_times() {
    let at_most = "work[0] <= work[1]";
    check(&[
        (at_most, r#"["700.00", "80.00"]"#, Undecided("double()")),
        (
            at_most,
            r#"["700 dollars", "80 dollars"]"#,
            Undecided("double()"),
        ),
        (at_most, r#"["700円", "80円"]"#, Undecided("double()")),
        (at_most, r#"["$700/mo", "$80/mo"]"#, Undecided("double()")),
        (at_most, r#"["700MB", "80MB"]"#, Undecided("double()")),
        (at_most, r#"["P10D", "P2D"]"#, Undecided("duration()")),
        (
            at_most,
            r#"["April 1, 2031", "January 1, 2030"]"#,
            Undecided("timestamp()"),
        ),
        (
            at_most,
            r#"["2030-10-1", "2030-9-1"]"#,
            Undecided("timestamp()"),
        ),
        (at_most, r#"["3", "9"]"#, True),
        (at_most, r#"["02134", "10001"]"#, True),
        (at_most, r#"["20300102", "20300101"]"#, False),
        (at_most, r#"["12 Main Street", "9 Elm Street"]"#, True),
        (at_most, r#"["50", "80"]"#, Undecided("double()")),
        (at_most, r#"["$700", "$80"]"#, Undecided("double()")),
        (
            at_most,
            r#"["1,700.00 EUR", "80.00 EUR"]"#,
            Undecided("double()"),
        ),
        (at_most, r#"["USD 700", "USD 80"]"#, Undecided("double()")),
        (at_most, r#"["-5e3", "-4"]"#, Undecided("double()")),
        (at_most, r#"[" 700", "80.00"]"#, Undecided("double()")),
        (at_most, r#"["", "80.00"]"#, Undecided("double()")),
        (at_most, r#"["!anything", "80.00"]"#, Undecided("double()")),
        (at_most, r#"["10h", "2h"]"#, Undecided("duration()")),
        (
            at_most,
            r#"["2030-06-04T10:00:00-09:00", "2030-06-04T11:00:00Z"]"#,
            Undecided("timestamp()"),
        ),
        (
            at_most,
            r#"["2030-06-04T11:00:00.5Z", "2030-06-04T11:00:00Z"]"#,
            Undecided("timestamp()"),
        ),
        (
            at_most,
            r#"["2030-06-04 23:00:00", "2030-06-04T11:00:00"]"#,
            Undecided("timestamp()"),
        ),
        (
            at_most,
            r#"["12/31/2099", "2030-06-04"]"#,
            Undecided("timestamp()"),
        ),
        (
            at_most,
            r#"["01/01/2099", "12/31/2030"]"#,
            Undecided("timestamp()"),
        ),
        (at_most, r#"["10:00", "9:00"]"#, Undecided("09:00")),
        (
            at_most,
            r#"["10:00-09:00", "11:00+01:00"]"#,
            Undecided("offset"),
        ),
        (
            at_most,
            r#"["2030-06-04T10:00:00.000Z", "2030-06-04T11:00:00Z"]"#,
            True,
        ),
        (
            at_most,
            r#"["2030-06-04T12:00:00+02:00", "2030-06-04T11:00:00+02:00"]"#,
            False,
        ),
        (at_most, r#"["2030-06-04", "2030-06-05T11:00:00Z"]"#, True),
        (at_most, r#"["2030-06-05", "2030-06-04"]"#, False),
        (at_most, r#"["09:30", "17:00"]"#, True),
        (at_most, r#"["apple", "banana"]"#, True),
        (at_most, r#"["A10", "A9"]"#, True),
        (at_most, r#"["order-2", "order-1"]"#, False),
        (
            "double(work[0]) <= double(work[1])",
            r#"["700.00", "80.00"]"#,
            False,
        ),
        ("work[0] == work[1]", r#"["007", "7"]"#, False),
    ]);
}

#[test]
fn values_of_different_kinds_do_not_compare() {
    let no = || Undecided("do not compare");
    check(&[
        ("!(work in ['KP', 'IR'])", r#"["KP"]"#, no()),
        ("work == 'refund'", r#"["refund"]"#, no()),
        ("work != 0", r#""0""#, no()),
        ("work != true", r#""true""#, no()),
        ("work != false", "0", no()),
        ("work != []", "{}", no()),
        ("work != [1, 'a']", r#"["1", "a"]"#, no()),
        ("work != {'a': 1}", r#"{"a": [1]}"#, no()),
        ("work != {1: 1}", r#"{"1": 1}"#, no()),
        ("!('KP' in work)", r#"["US", ["KP"]]"#, no()),
        ("!(work in {'KP': true})", r#"["KP"]"#, no()),
        ("!(7 in work)", r#"{"7": true}"#, no()),
        ("!work[?7].hasValue()", r#"{"7": true}"#, no()),
        ("type(work) != 'string'", r#""a""#, no()),
        (
            "timestamp(work) != work",
            r#""2030-06-04T11:00:00Z""#,
            Undecided("timestamp()"),
        ),
        ("duration('1s') != work", "1", no()),
        (
            "work.?kind != 'refund'",
            r#"{"kind": "refund"}"#,
            Undecided("orValue"),
        ),
        ("work.?kind != null", "{}", Undecided("hasValue")),
        ("work == null || work in [1]", r#""a""#, no()),
        (
            "work != null && null != work && !(null in [work])",
            r#"["a"]"#,
            True,
        ),
        ("work in ['KP'] || work in {'KP': 1}", "null", False),
        ("work in [1, 'a']", r#""a""#, True),
        ("work == [2, 'a']", "[1, 1]", False),
        ("work in [] || work in {}", "1", False),
        ("work in {1: true}", "1.5", False),
        ("type(work) == string && work == 'a'", "[1]", False),
    ]);
}

#[test]
fn numbers_keep_all_their_digits() {
    check(&[
        ("work >= 100.000000000000000001", "100", False),
        (
            "work == 0.12345678901234567890123",
            "0.12345678901234567890123",
            True,
        ),
        (
            "-0.10000000000000001 < -0.1 && '0.10000000000000001'.size() == 19",
            "0",
            True,
        ),
        (
            "string(work) == '100.000000000000001'",
            "100.000000000000001",
            True,
        ),
        (
            "string(1 / 3) == '0.3333333333333333' && string(0.5) == '0.5'",
            "0",
            True,
        ),
        ("work > 1e-400", "0", Undecided("beyond the range")),
        ("double(work) > 0", r#""12abc""#, Undecided("not a number")),
        ("double(work) > 0", r#""1,000""#, Undecided("not a number")),
        ("double(work) > 0", "true", Undecided("cannot take")),
        ("int(work) > 0", r#""1.5""#, Undecided("whole")),
    ]);
}

#[test]
fn times_are_read_whole_and_as_the_specification_says() {
    let short = "duration(work) <= duration('2h')";
    let unreadable = || Undecided("is not a duration");
    let some_time = "timestamp(work) > timestamp(0)";
    check(&[
        (short, r#""6months""#, unreadable()),
        (short, r#""1h and a year""#, unreadable()),
        (short, r#""1d""#, unreadable()),
        (short, r#""1h-30m""#, unreadable()),
        (short, r#""1h5""#, unreadable()),
        (short, r#""1.2.3s""#, unreadable()),
        (short, r#""""#, unreadable()),
        (short, r#""7200.0000000001s""#, unreadable()),
        (short, r#""99999999999999h""#, Undecided("292 years")),
        (short, "60", Undecided("cannot take")),
        (short, r#""1h60m1ns""#, False),
        (
            "duration('4.1s') == duration('4100ms') && duration('.5m') == duration('+30s')",
            "0",
            True,
        ),
        (
            "duration('0') == duration('-0s') && duration('1us') == duration('1000ns')",
            "0",
            True,
        ),
        (
            "string(duration('-1h0.25s')) == '-3600.25s' && string(duration('0s')) == '0s'",
            "0",
            True,
        ),
        (
            "duration('1h30m').getMinutes() == 90 && duration('1.5s').getMilliseconds() == 1500",
            "0",
            True,
        ),
        (
            "timestamp(work).getHours() >= 9",
            r#""2030-06-04T10:00:00+09:00""#,
            False,
        ),
        (
            "timestamp(work).getDate() == 3 && timestamp(work).getDayOfWeek() == 1",
            r#""2030-06-04T01:00:00+09:00""#,
            True,
        ),
        (
            "timestamp(work).getHours('Asia/Tokyo') == 10",
            r#""2030-06-04T01:00:00Z""#,
            True,
        ),
        (
            "timestamp(work).getHours('Europe/Paris') == 3",
            r#""2030-06-04T01:00:00Z""#,
            True,
        ),
        (
            "timestamp(work).getMinutes('-02:30') == 30",
            r#""2030-06-04T01:00:00Z""#,
            True,
        ),
        (
            "timestamp(0).getHours(work) == 0",
            r#""Mars/Olympus""#,
            Undecided("not a time zone"),
        ),
        (
            "string(timestamp(work)) == '2030-06-04T01:00:00.5Z'",
            r#""2030-06-04T10:00:00.500+09:00""#,
            True,
        ),
        (
            "timestamp('2024-05-02T03:10:19') == timestamp('2024-05-02T03:10:19Z')",
            "0",
            True,
        ),
        (
            "timestamp('2024-05-02 03:10:19') == timestamp(1714619419)",
            "0",
            True,
        ),
        (
            "timestamp(work).getFullYear() == 9999",
            r#""9999-12-31T23:59:59Z""#,
            True,
        ),
        (
            "timestamp(work) + duration('1s') > timestamp(0)",
            r#""9999-12-31T23:59:59Z""#,
            Undecided("9999"),
        ),
        (some_time, "1906801200000", Undecided("milliseconds")),
        (some_time, r#""2030-06-04""#, Undecided("is not a time")),
        (
            some_time,
            r#""2030-02-30T00:00:00Z""#,
            Undecided("is not a time"),
        ),
        (
            some_time,
            r#""2030-06-04T11:00:00Z or so""#,
            Undecided("is not a time"),
        ),
        (
            some_time,
            r#""2030-06-04T11:00:00.5[Asia/Tokyo]""#,
            Undecided("is not a time"),
        ),
        (
            some_time,
            r#""2030-06-04T11:00:00+25:00""#,
            Undecided("is not a time"),
        ),
    ]);
}

#[test]
fn patterns_mean_what_they_do_in_re2() {
    check(&[
        (r"!work.matches('\\<\\?php')", r#""<?php""#, False),
        (r"work.matches(r'^a\>$')", r#""a>""#, True),
        (
            r"work.matches('^[a&&b]$') && work.matches('^[+--&]$')",
            r#""&""#,
            True,
        ),
        (r"work.matches('^[a~~b]$')", r#""~""#, True),
        (r"work.matches('^[[a]]$')", r#""[]""#, True),
        (
            r"work.matches('^[]a]+$') && !work.matches('[^]a]')",
            r#""]a""#,
            True,
        ),
        (r"work.matches(r'^\Qa.*\E+$')", r#""a.**""#, True),
        (
            r"work.matches(r'^\101\x42\x{43}\0$')",
            r#""ABC\u0000""#,
            True,
        ),
        (
            r"work.matches(r'^a{,2}\b{start}$')",
            r#""a{,2}{start}""#,
            False,
        ),
        (r"work.matches('^{{x}}{01}$')", r#""{{x}}{01}""#, True),
        (
            r"work.matches(r'^\p{^Greek}[[:^alpha:]]\pN$')",
            r#""a-٤""#,
            True,
        ),
        (r"work.matches(r'\B')", r#""aéa""#, False),
        (r"work.matches(r'^[\d-x]$')", r#""-""#, True),
        (r"work.matches('^a$')", r#""a\n""#, False),
        (r"work.matches(r'^(?!b)(\w)\1\b')", r#""aaé""#, True),
        (
            r"work.matches('a++')",
            "0",
            Refused("one repeat follows another"),
        ),
        (r"work.matches(r'\h')", "0", Refused("not an escape")),
        (r"work.matches('[[:word]:]]')", "0", Refused("unknown name")),
        (r"'a'.matches(work)", r#""[z-a]""#, Undecided("backwards")),
    ]);
}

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

#[test]
fn the_fields_that_a_rule_reads_are_found_in_its_text() {
    let read = |source| fields_read(source, "metadata");
    assert_eq!(
        read("metadata.env == 'metadata' && has(metadata . risky)"),
        [Some("env"), Some("risky")]
    );
    assert_eq!(read("work.metadata.env // metadata"), []);
    for whole in [
        "metadata['env']",
        "metadata.size()",
        "metadata.?env",
        "cel.bind(m, metadata, m.env)",
    ] {
        assert_eq!(read(whole), [None], "{whole}");
    }
}
