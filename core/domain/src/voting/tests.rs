use serde::Deserialize;
use serde_json::json;

use super::VotingType::*;
use super::*;

const EVERY_TYPE: [VotingType; 8] = [
    Majority,
    Unanimous,
    Plurality,
    Weighted,
    Approval,
    Borda,
    InstantRunoff,
    Schulze,
];

/// Candidates are single letters: `"bca"` is b, then c, then a.
fn letters(text: &str) -> Vec<String> {
    text.chars().map(String::from).collect()
}

fn ballot(voting_type: VotingType, names: Vec<String>) -> Ballot {
    match voting_type {
        Majority | Unanimous | Plurality | Weighted => Ballot::Choice(names[0].clone()),
        Approval => Ballot::Approve(names),
        Borda | InstantRunoff | Schulze => Ballot::Ranking(names),
    }
}

fn cast(voting_type: VotingType, ballots: &str) -> Vec<(Ballot, f64)> {
    ballots
        .split_whitespace()
        .map(|names| (ballot(voting_type, letters(names)), 1.0))
        .collect()
}

fn count(voting_type: VotingType, ballots: &str, invited: usize) -> VotingResult {
    voting_type.count(None, &cast(voting_type, ballots), invited)
}

fn weigh(ballots: &[(&str, f64)]) -> VotingResult {
    let ballots: Vec<_> = ballots
        .iter()
        .map(|&(name, weight)| (Ballot::Choice(name.into()), weight))
        .collect();
    Weighted.count(None, &ballots, ballots.len())
}

#[derive(Deserialize)]
struct Reference {
    choices: String,
    ballots: String,
    plurality: String,
    borda: String,
    instant_runoff: String,
    schulze: String,
    borda_points: Vec<f64>,
}

fn references() -> Vec<Reference> {
    let all: Vec<_> =
        serde_json::from_str(include_str!("../../../../tests/vectors/elections.json")).unwrap();
    assert!(all.len() >= 300);
    all
}

#[test]
fn random_elections_come_out_as_in_pref_voting() {
    for election in references() {
        let choices = letters(&election.choices);
        let count =
            |kind: VotingType| kind.count(Some(&choices), &cast(kind, &election.ballots), 0);
        for (kind, winners) in [
            (Plurality, &election.plurality),
            (Borda, &election.borda),
            (InstantRunoff, &election.instant_runoff),
            (Schulze, &election.schulze),
        ] {
            let result = count(kind);
            assert_eq!(
                result.winners,
                letters(winners),
                "{kind:?} of {}",
                election.ballots
            );
            assert_eq!(
                result.outcome,
                if winners.len() == 1 {
                    Outcome::Decided
                } else {
                    Outcome::Tie
                }
            );
        }
        assert_eq!(
            Vec::from_iter(count(Borda).tally.into_values()),
            election.borda_points
        );
    }
}

#[test]
fn shuffling_the_ballots_changes_no_result() {
    let mut state = 1_u64;
    let mut random = move || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        state >> 33
    };
    for election in references() {
        for kind in EVERY_TYPE {
            let mut ballots = cast(kind, &election.ballots);
            for (_, weight) in &mut ballots {
                *weight = (random() % 46) as f64 / 45.0;
            }
            let before = kind.count(None, &ballots, ballots.len());
            ballots.sort_by_cached_key(|_| random());
            assert_eq!(
                kind.count(None, &ballots, ballots.len()),
                before,
                "{kind:?} of {}",
                election.ballots
            );
        }
    }
}

#[test]
fn a_majority_is_over_half_of_the_invited_not_of_those_who_voted() {
    assert_eq!(count(Majority, "a a b", 3).winners, ["a"]);
    assert_eq!(count(Majority, "a a b", 4).outcome, Outcome::NoWinner);
    assert_eq!(count(Majority, "a b", 2).outcome, Outcome::NoWinner);
}

#[test]
fn one_dissenter_or_absentee_spoils_unanimity() {
    assert_eq!(count(Unanimous, "a a a", 3).winners, ["a"]);
    assert_eq!(count(Unanimous, "a a b", 3).outcome, Outcome::NoWinner);
    assert_eq!(count(Unanimous, "a a", 3).outcome, Outcome::NoWinner);
}

#[test]
fn one_heavy_voter_outweighs_two_light_ones() {
    assert_eq!(
        json!(weigh(&[("a", 0.9), ("b", 0.15), ("b", 0.15)])),
        json!({"outcome": "decided", "winners": ["a"], "tally": {"a": 0.9, "b": 0.3}})
    );
}

#[test]
fn weights_that_are_equal_on_paper_tie() {
    let third = ("a", 1.0 / 3.0);
    assert_eq!(
        weigh(&[("a", 0.1), ("a", 0.2), ("b", 0.3)]).outcome,
        Outcome::Tie
    );
    assert_eq!(
        weigh(&[third, third, third, ("b", 1.0)]).outcome,
        Outcome::Tie
    );
}

#[test]
fn voters_without_weight_elect_nobody() {
    assert_eq!(
        weigh(&[("a", 0.0), ("b", -1.0), ("c", f64::NAN)]).outcome,
        Outcome::NoWinner
    );
}

#[test]
fn approval_elects_the_name_on_most_ballots() {
    assert_eq!(
        serde_json::to_string(&count(Approval, "ab cb a b", 4)).unwrap(),
        r#"{"outcome":"decided","winners":["b"],"tally":{"a":2,"b":3,"c":1}}"#
    );
}

#[test]
fn those_left_off_a_borda_ballot_share_its_remaining_points() {
    let result = Borda.count(Some(&letters("abc")), &cast(Borda, "a"), 1);
    assert_eq!(json!(result)["tally"], json!({"a": 2, "b": 0.5, "c": 0.5}));
    assert_eq!(
        serde_json::from_value::<VotingResult>(json!(result)).unwrap(),
        result
    );
}

#[test]
fn a_runoff_tallies_each_candidate_in_its_last_round() {
    assert_eq!(
        json!(count(InstantRunoff, "a a a a b b b cb cb d", 10)),
        json!({"outcome": "decided", "winners": ["b"], "tally": {"a": 4, "b": 5, "c": 2, "d": 1}})
    );
}

#[test]
fn an_even_cycle_is_a_schulze_tie() {
    assert_eq!(
        json!(count(Schulze, "abcd bcad cabd", 3)),
        json!({"outcome": "tie", "winners": ["a", "b", "c"], "tally": {"a": 3, "b": 3, "c": 3, "d": 0}})
    );
}

#[test]
fn without_ballots_nobody_wins() {
    for kind in EVERY_TYPE {
        for choices in [None, Some(&letters("a")[..]), Some(&letters("ab")[..])] {
            let result = kind.count(choices, &[], 0);
            assert_eq!(
                (result.outcome, result.winners.len()),
                (Outcome::NoWinner, 0),
                "{kind:?}"
            );
            assert_eq!(result.tally.len(), choices.unwrap_or_default().len());
        }
    }
}

#[test]
fn a_lone_choice_wins_under_every_type() {
    let ballot: Ballot = serde_json::from_value(json!({"choice": "a"})).unwrap();
    for kind in EVERY_TYPE {
        assert_eq!(
            kind.count(None, &[(ballot.clone(), 0.5)], 1).winners,
            ["a"],
            "{kind:?}"
        );
    }
}

#[test]
fn a_ballot_for_a_withdrawn_choice_is_an_abstention() {
    let result = Majority.count(Some(&letters("ab")), &cast(Majority, "a c c"), 3);
    assert_eq!(
        json!(result),
        json!({"outcome": "no_winner", "winners": [], "tally": {"a": 1, "b": 0}})
    );
}

#[test]
fn a_refused_ballot_is_told_what_to_change() {
    let too_many: Vec<_> = (0..=MAX_CHOICES).map(|number| number.to_string()).collect();
    for (kind, ballot, advice) in [
        (Plurality, json!({"ranking": ["a"]}), r#"like {"choice""#),
        (Approval, json!({"ranking": ["a"]}), r#"like {"approve""#),
        (Schulze, json!({"approve": ["a"]}), r#"like {"ranking""#),
        (Approval, json!({"approve": []}), "has 0 names"),
        (Borda, json!({"ranking": too_many}), "has 101 names"),
        (Borda, json!({"ranking": ["a", "b", "a"]}), r#"repeats "a""#),
        (Majority, json!({"choice": ""}), "0 bytes"),
        (Majority, json!({"choice": "é".repeat(129)}), "258 bytes"),
        (Majority, json!({"choice": "a\n"}), "control character"),
        (
            Borda,
            json!({"ranking": ["a", "B"]}),
            r#""B" is not a choice in this vote; pick from "a", "b""#,
        ),
    ] {
        let error = kind
            .admits(
                &serde_json::from_value(ballot).unwrap(),
                Some(&letters("ab")),
            )
            .unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
fn choices_are_held_to_the_rules_for_ballots_but_may_be_empty() {
    assert!(
        check_choices(&letters("aba"))
            .unwrap_err()
            .contains("`choices` repeats")
    );
    assert_eq!(check_choices(&[]), Ok(()));
    assert_eq!(
        Plurality.admits(&Ballot::Choice("anyone".into()), Some(&[])),
        Ok(())
    );
}

#[test]
fn a_thousand_voters_with_their_own_write_ins_get_a_small_result_in_any_order() {
    for kind in [Plurality, Weighted, Approval, Borda, InstantRunoff, Schulze] {
        let names = |voter| {
            (0..3)
                .map(|place| format!("{:\"<256}", voter * 3 + place))
                .collect()
        };
        let mut ballots: Vec<_> = (0..1000)
            .map(|voter| (ballot(kind, names(voter)), 0.123_456))
            .collect();
        let result = kind.count(None, &ballots, 1000);
        assert_eq!(
            (result.outcome, result.winners.len()),
            (Outcome::Tie, MAX_CHOICES),
            "{kind:?}"
        );
        assert!(json!(result).to_string().len() < 60_000, "{kind:?}");
        ballots.reverse();
        assert_eq!(kind.count(None, &ballots, 1000), result, "{kind:?}");
    }
}

#[test]
fn a_full_tie_of_the_longest_names_is_tallied_whole() {
    let names = (0..MAX_CHOICES)
        .map(|number| format!("{number:x<256}"))
        .collect();
    let result = Approval.count(None, &[(Ballot::Approve(names), 1.0)], 1);
    assert_eq!(
        (result.winners.len(), result.tally.len()),
        (MAX_CHOICES, MAX_CHOICES)
    );
}

#[test]
fn a_majority_s_first_choice_wins_among_more_often_named_write_ins() {
    // Each of 120 rivals is on at least five of the seven ballots; the favourite is on four.
    let ranking = |voter: usize| {
        let favourite = (voter < 4).then(|| "z".to_owned());
        let rivals = (0..99).map(|place| ((voter * 17 + place) % 120).to_string());
        (
            Ballot::Ranking(favourite.into_iter().chain(rivals).collect()),
            1.0,
        )
    };
    let ballots: Vec<_> = (0..7).map(ranking).collect();
    assert_eq!(Schulze.count(None, &ballots, 7).winners, ["z"]);
    assert_eq!(InstantRunoff.count(None, &ballots, 7).winners, ["z"]);
}
