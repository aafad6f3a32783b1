//! Comparing text, numbers, times, and values of different kinds.

use super::*;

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
