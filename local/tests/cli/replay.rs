use countersign_tests::Value;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::command::Shell;

const VOTES: &str = "item,verifier,label\né,ann,1\né,bob,1\nb,ann,0\nb,bob,0\n";

/// Two careful verifiers, outvoted by three who pass everything. One item in ten is audited.
fn rubber_stamps() -> Shell {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let [mut votes, mut truth, mut audits] =
        ["item,verifier,label\n", "item,label\n", "item,label\n"].map(String::from);
    for item in 0..600 {
        let good = random.random_bool(0.6);
        for verifier in 0..5 {
            let answer = verifier >= 2 || good == random.random_bool(0.97);
            votes += &format!("{item},v{verifier},{answer}\n");
        }
        truth += &format!("{item},{good}\n");
        if item % 10 == 0 {
            audits += &format!("{item},{good}\n");
        }
    }
    let shell = Shell::new();
    shell
        .write("votes.csv", votes)
        .write("truth.csv", truth)
        .write("audits.csv", audits);
    shell
}

#[track_caller]
fn verdicts(shell: &Shell, more: &[&str]) -> String {
    shell
        .run(&[&["replay", "votes.csv", "--out", "out.csv"], more].concat())
        .exits(0);
    shell.read("out.csv")
}

#[test]
fn it_learns_whom_to_ask_and_beats_the_majority_with_fewer_answers() {
    let replay = [
        "replay",
        "votes.csv",
        "--audits",
        "audits.csv",
        "--truth",
        "truth.csv",
        "--json",
    ];
    let report = rubber_stamps().run(&replay).exits(0).json();
    let figure = |name: &str| report[name].as_f64().unwrap();
    assert_eq!((figure("audited"), figure("scored")), (60.0, 540.0));
    assert!(
        figure("accuracy") > 0.93 && figure("majority_accuracy") < 0.65,
        "{report}"
    );
    assert!(figure("share_used") < 0.6, "{report}");
}

#[test]
fn truth_only_scores_and_a_seed_repeats() {
    let shell = rubber_stamps();
    let seeded = verdicts(&shell, &["--seed", "1"]);
    assert_eq!(
        seeded,
        verdicts(&shell, &["--seed", "1", "--truth", "truth.csv"])
    );
    assert_ne!(seeded, verdicts(&shell, &["--seed", "2"]));
}

#[test]
fn an_audit_is_learned_from_only_after_its_own_verdict() {
    let shell = rubber_stamps();
    let [if_good, if_bad] = ["pass", "fail"].map(|label| {
        let out = verdicts(
            shell.write("audits.csv", format!("item,label\n20,{label}")),
            &["--audits", "audits.csv"],
        );
        out.lines().skip(1).map(String::from).collect::<Vec<_>>()
    });
    assert_eq!(if_good[..=20], if_bad[..=20]);
    assert_ne!(if_good, if_bad);
}

#[test]
fn a_tie_is_undecided_and_a_name_is_no_formula() {
    let shell = Shell::new();
    shell.write(
        "votes.csv",
        "item,verifier,label\n=1+1,ann,1\n=1+1,bob,0\n-7,ann,1\n",
    );
    assert_eq!(
        verdicts(&shell, &[]),
        "item,label,confidence,answers_used\n'=1+1,0,0.5000,2\n-7,1,0.5000,1\n"
    );
    let report = shell.run(&["replay", "votes.csv", "--json"]).json();
    assert_eq!(
        (&report["undecided"], &report["accuracy"]),
        (&1.into(), &Value::Null)
    );
}

#[test]
fn it_reads_csv_as_spreadsheets_save_it() {
    let shell = Shell::new();
    let expected = "item,label,confidence,answers_used\né,1,0.5000,2\nb,0,0.5000,2\n";
    let utf16 = format!("\u{feff}{}", VOTES.replace(',', "\t"));
    let saved: [Vec<u8>; _] = [
        VOTES.into(),
        format!("\u{feff}{}", VOTES.replace(',', ";").replace('\n', "\r\n")).into(),
        VOTES.replace('\n', "\r").into(),
        format!("sep=,\nMay's votes,,\n,,\n{}", VOTES.replace('\n', "\n\n,,\n")).into(),
        format!("{VOTES}{VOTES}").into(),
        VOTES.replacen('é', "e\u{301}", 1).replace('1', "1E+00").into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        VOTES.chars().map(|letter| letter as u8).collect(),
        "LABEL, Note, Verifier ,Item ID\nPass,\"a, b\nc\",ann,é\n YES,,bob, é\nFALSE,,ann,b\n0.0,,bob,b\n,,cy,b".into(),
    ];
    for file in saved {
        assert_eq!(
            verdicts(shell.write("votes.csv", &file), &[]),
            expected,
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn what_it_cannot_read_is_named_by_line_and_cause() {
    let shell = Shell::new();
    for (file, words) in [
        (String::new(), "votes.csv is empty"),
        ("item,verifier,label\n".into(), "no answers"),
        (
            "\nitem,who,label\n".into(),
            "line 2: expected a header with the columns item,verifier,label",
        ),
        ("item,verifier,label,Label\n".into(), "line 1: two columns"),
        (
            format!("{VOTES}\n\nc,ann,maybe").replace('\n', "\r\n"),
            "line 8: \"maybe\" is not a label",
        ),
        (
            format!("{VOTES}c,ann,0.5"),
            "line 6: \"0.5\" is not a label",
        ),
        (format!("{VOTES}c,,1"), "line 6: the verifier is empty"),
        (format!("{VOTES}b,ann,1"), "line 6: line 4 gives"),
        (
            format!("{VOTES}c,ann,1,1"),
            "line 6: the header has 3 cells and this row has 4",
        ),
        (
            format!("{VOTES}\"c,ann,1\nd,ann,1"),
            "line 6: the header has 3 cells and this row has 1",
        ),
        ("PK\u{3}\u{4}\0\0".into(), "save its sheet as CSV"),
    ] {
        shell
            .write("votes.csv", file)
            .run(&["replay", "votes.csv"])
            .exits(2)
            .noting(words);
    }
    shell
        .write("votes.csv", VOTES)
        .write("truth.csv", "item,label\nB,1");
    shell
        .run(&["replay", "votes.csv", "--truth", "truth.csv"])
        .exits(2)
        .noting("none of its items");
    shell
        .run(&["replay", "votes.csv", "--out", "./votes.csv"])
        .exits(2)
        .noting("overwrite");
    assert_eq!(shell.read("votes.csv"), VOTES);
}

#[test]
fn it_asks_which_column_is_meant_and_flags_say() {
    let shell = Shell::new();
    let replay = |flags: &[&str]| shell.run(&[&["replay", "votes.csv", "--json"], flags].concat());
    shell.write(
        "votes.csv",
        "id,traceId,verifier,label\n1,a,ann,1\n2,a,bob,1\n3,b,ann,0\n4,b,bob,0\n",
    );
    replay(&[])
        .exits(2)
        .noting(r#"which column is the item, "id" or "traceId"? Say with --item-column"#);
    assert_eq!(
        replay(&["--item-column", "traceId"]).exits(0).json()["items"],
        2
    );
    assert_eq!(replay(&["--item-column", "id"]).exits(0).json()["items"], 4);
    replay(&["--item-column", "span"])
        .exits(2)
        .noting(r#"no column "span""#);
    replay(&["--item-column", "label"])
        .exits(2)
        .noting("two of the columns");

    shell
        .write("votes.csv", "Scores\ntrace;who;score\na;ann;1\na;bob;1\n")
        .write("truth.csv", "item,label\na,1");
    let flags = [
        "--item-column",
        "trace",
        "--verifier-column",
        "who",
        "--label-column",
        "score",
    ];
    replay(&flags[..2])
        .exits(2)
        .noting("line 2")
        .noting("the verifier column is missing");
    replay(&flags[..4])
        .exits(2)
        .noting("the label column is missing");
    assert_eq!(
        replay(&[&flags[..], &["--truth", "truth.csv"]].concat())
            .exits(0)
            .json()["accuracy"],
        1.0
    );

    shell.write("votes.csv", "id,worker_id,answer,verdict\na,ann,1,0\n");
    replay(&[])
        .exits(2)
        .noting(r#"which column is the label, "answer" or "verdict"?"#);
    assert_eq!(
        replay(&["--label-column", "verdict"]).exits(0).json()["items"],
        1
    );
}
