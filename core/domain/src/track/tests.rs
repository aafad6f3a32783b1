use proptest::prelude::*;

use super::*;

const STRICT: StopRule = StopRule {
    confidence: 0.99,
    best_effort: false,
    whole_panel: false,
};
const BEST_EFFORT: StopRule = StopRule {
    best_effort: true,
    ..STRICT
};

/// The record after 100 audits, nine in ten of them on good work.
fn audited(answer: impl Fn(bool) -> bool) -> TrackRecord {
    let mut record = TrackRecord::default();
    for item in 0..100 {
        let good = item % 10 != 0;
        record.learn(answer(good), Belief::audited(good));
    }
    record
}

fn expert() -> Weights {
    audited(|good| good).weights()
}

fn newcomer() -> Weights {
    Weights::default()
}

fn step(
    prior: f64,
    answers: &[(Weights, bool)],
    unasked: &[Weights],
    stop_rule: StopRule,
) -> PanelStep {
    Panel {
        prior,
        answers,
        unasked,
    }
    .step(stop_rule)
}

fn estimate(prior: f64, answers: &[(Weights, bool)]) -> Estimate {
    Panel {
        prior,
        answers,
        unasked: &[],
    }
    .estimate()
}

#[test]
fn reputation_measures_being_right() {
    assert_eq!(TrackRecord::default().reputation(), 0.5);
    assert!(audited(|good| good).reputation() > 0.95);
    assert!(audited(|_| true).reputation() < 0.35);
    assert!(audited(|_| false).reputation() < 0.35);
    assert_eq!(audited(|good| !good).reputation(), 0.0);
}

#[test]
fn two_newcomers_who_agree_give_the_worked_figure() {
    // 1 / (1 + exp(-2 ln(0.65 / 0.35) / 1.1))
    let q = estimate(0.5, &[(newcomer(), true), (newcomer(), true)]).probability_good;
    assert!((q - 0.755).abs() < 0.0005, "{q}");
}

#[test]
fn a_panel_stops_at_the_second_answer_at_the_earliest() {
    let pass = (expert(), true);
    assert_eq!(step(0.5, &[pass], &[expert()], STRICT), PanelStep::AskOn);
    assert_eq!(
        step(0.5, &[pass, pass], &[expert()], STRICT),
        PanelStep::Decided { pass: true }
    );
    assert_eq!(
        step(
            0.5,
            &[pass, pass],
            &[expert()],
            StopRule {
                whole_panel: true,
                ..STRICT
            }
        ),
        PanelStep::AskOn
    );
}

#[test]
fn only_best_effort_settles_for_less_than_the_confidence() {
    let fails = [(newcomer(), false); 2];
    assert_eq!(step(0.5, &fails, &[newcomer()], STRICT), PanelStep::AskOn);
    assert_eq!(step(0.5, &fails, &[], STRICT), PanelStep::Undecided);
    assert_eq!(
        step(0.5, &fails, &[newcomer()], BEST_EFFORT),
        PanelStep::Decided { pass: false }
    );
    assert_eq!(
        step(0.5, &fails, &[expert()], BEST_EFFORT),
        PanelStep::AskOn
    );
}

#[test]
fn the_prior_alone_passes_nothing_and_teaches_nothing() {
    let fails = [(newcomer(), false); 2];
    assert!(estimate(0.999, &fails).probability_good > 0.99);
    assert_eq!(
        step(0.999, &fails, &[newcomer()], BEST_EFFORT),
        PanelStep::AskOn
    );
    assert_eq!(step(0.999, &fails, &[], BEST_EFFORT), PanelStep::Undecided);
    assert_eq!(step(0.999, &[], &[], BEST_EFFORT), PanelStep::Undecided);
    assert_eq!(estimate(0.999, &fails).belief_to_learn(), None);
}

#[test]
fn a_tie_is_undecided() {
    assert_eq!(
        step(
            0.5,
            &[(newcomer(), true), (newcomer(), false)],
            &[],
            BEST_EFFORT
        ),
        PanelStep::Undecided
    );
}

#[test]
fn a_lone_verifier_teaches_nothing() {
    assert_eq!(estimate(0.5, &[(expert(), true)]).belief_to_learn(), None);
    assert!(
        estimate(0.5, &[(expert(), true), (newcomer(), true)])
            .belief_to_learn()
            .is_some()
    );
}

#[test]
fn confidence_is_no_more_than_audits_have_shown_at_that_level() {
    let mut pool = Pool::default();
    assert_eq!(pool.confidence(0.999), 0.5);
    let sure = Estimate {
        probability_good: 0.001,
        passes: 0,
        fails: 2,
    };
    for audit in 0..8 {
        pool.calibrate(sure, audit == 0);
    }
    assert_eq!(pool.confidence(0.999), 0.8);
    assert_eq!(pool.confidence(0.9), 0.5);
}

#[test]
fn the_first_items_go_to_the_whole_panel_and_later_one_in_twenty() {
    let mut pool = Pool::default();
    assert!(pool.explores(0.999));
    (0..1000).for_each(|_| pool.count());
    assert!(pool.explores(0.049) && !pool.explores(0.051));
}

proptest! {
    #[test]
    fn no_record_reverses_an_answer_or_suffers_by_a_right_one(
        history in prop::collection::vec((any::<bool>(), 0.0..=1.0), 0..200),
        truth: bool,
    ) {
        let mut record = TrackRecord::default();
        for (answer, q) in history {
            record.learn(answer, Belief::estimated(q));
        }
        prop_assert!(record.weights().of(true) >= 0.0 && record.weights().of(false) <= 0.0);
        let before = record.reputation();
        record.learn(truth, Belief::audited(truth));
        prop_assert!(record.reputation() >= before);
    }
}
