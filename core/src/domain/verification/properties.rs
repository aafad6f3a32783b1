//! What holds of the state machine for any plan, and any commands in any order.

use std::collections::BTreeMap;
use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::domain::agent::Agent;
use crate::domain::answer::{Reading, ResultData, ResultStatus};
use crate::domain::caller::Caller;
use crate::domain::fields;
use crate::domain::json::Json;
use crate::domain::ledger::{Books, Change, Movement, Posting};
use crate::domain::track::{Pool, Weights};

const START: Time = Time::from_micros(1_900_000_000_000_000);
const VERIFIERS: usize = 6;
const FUNDS: u64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Says {
    Pass,
    Fail,
    Unclear,
    CouldNotCheck,
    Progress,
    Decline,
}

#[derive(Debug, Clone)]
enum Move {
    Answer(usize, Says),
    Claim(usize),
    Bid(usize, u64),
    Wait(u64),
    AddSeat(usize),
    Dispute(usize),
    JuryVote(usize, bool),
    Rule(bool),
    Audit(bool),
    Cancel,
    Delete,
}

fn name(number: usize) -> SubjectId {
    format!("v{number}").parse().unwrap()
}

fn says() -> impl Strategy<Value = Says> {
    use Says::*;
    prop::sample::select(vec![Pass, Pass, Pass, Pass, Fail, Fail, Unclear, CouldNotCheck, Progress, Decline])
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let who = || 0..VERIFIERS;
    let one = prop_oneof![
        40 => (who(), says()).prop_map(|(who, says)| Move::Answer(who, says)),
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

/// A stage with seats, by one of `methods`.
fn panel(methods: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let terms =
        (prop::sample::select(methods), 1..=4usize, 0..6usize, any::<bool>(), prop::option::of(10..90u32));
    terms.prop_map(|(method, seats, rule, await_all, timeout)| {
        let decide = [json!("majority"), json!("all")]
            .get(rule)
            .cloned()
            .unwrap_or(json!({"at_least": 1 + rule % seats}));
        let mut stage = json!({"method": method, "await_all": await_all, "timeout_seconds": timeout});
        match method {
            "adaptive" => (stage["max_seats"], stage["best_effort"]) = (json!(seats), json!(true)),
            "direct" => {
                (stage["subjects"], stage["decide"]) =
                    (json!((0..seats).map(name).collect::<Vec<_>>()), decide)
            }
            _ => (stage["seats"], stage["decide"]) = (json!(seats), decide),
        }
        stage
    })
}

fn plan(methods: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let single = move || {
        let rule = prop::sample::select(vec!["true", "true", "false", "work.absent"]);
        let stage = prop_oneof![4 => panel(methods), 1 => rule.clone().prop_map(|rule| json!({"method": "assert", "rule": rule}))];
        (stage, prop::option::weighted(0.25, rule)).prop_map(|(mut stage, when)| {
            stage["when"] = json!(when);
            stage
        })
    };
    let stage = (single(), prop::option::weighted(0.3, single())).prop_map(|(mut stage, fallback)| {
        stage["fallback"] = json!(fallback);
        stage
    });
    prop::collection::vec(stage, 1..=3).prop_map(|stages| json!({"stages": stages}))
}

/// Any request: with credits and disputes or without, and now and then with seats in place of a plan.
fn request() -> impl Strategy<Value = Value> {
    let plan = plan(&["direct", "direct", "job", "ranked", "auction", "adaptive"]);
    let terms =
        (prop::option::of(1..10u64), prop::option::of(1..50u64), any::<bool>(), prop::option::of(1..200i64));
    let planned = (plan, terms).prop_map(|(mut plan, (fee, min_stake, disputable, deadline))| {
        (plan["fee"], plan["min_stake"]) = (json!(fee), json!(min_stake));
        plan["dispute"] = json!(disputable.then(|| json!({"window_seconds": 30, "bond": 7, "quorum": 1})));
        json!({"work": {}, "plan": plan, "deadline": deadline.map(|seconds| START.micros() / 1_000_000 + seconds)})
    });
    let seats = |numbers: &[usize]| {
        numbers.iter().map(|it| json!({"target_subject_id": name(*it)})).collect::<Value>()
    };
    prop_oneof![9 => planned, 1 => Just(json!({"single_subject_results": seats(&[0]), "multi_agent_results": seats(&[1, 2, 3])}))]
}

/// A verification, with the clock and the accounts that the service would keep around it.
struct World {
    state: Verification,
    now: Time,
    accounts: BTreeMap<SubjectId, (Agent, Books)>,
    fees_paid: usize,
}

impl World {
    fn new(request: &Value) -> Self {
        let author: SubjectId = "author".parse().unwrap();
        let given = Circumstances {
            id: VerificationId::new(START, 0),
            now: START,
            actor: author.clone(),
            author: author.clone(),
            authenticated: true,
            policy: None,
        };
        let (state, _) =
            Verification::create(fields::read("", &Json::of(request)).unwrap(), given).unwrap().finish();
        let funded = |subject: SubjectId| {
            let agent = Agent { balance: FUNDS, stake: FUNDS, ..Agent::new(subject.clone(), START) };
            (subject, (agent, Books::default()))
        };
        let accounts = (0..VERIFIERS).map(name).chain([author]).map(funded).collect();
        let mut world = Self { state, now: START, accounts, fees_paid: 0 };
        world.post(None);
        world.attend();
        world
    }

    fn post(&mut self, before: Option<&Verification>) {
        let postings = self.state.postings_since(before);
        for posting @ Posting { subject, change, .. } in postings.now.iter().chain(&postings.later) {
            let (agent, books) = self.accounts.get_mut(subject).unwrap();
            books.post(agent, posting, self.now).unwrap();
            self.fees_paid += usize::from(*change == Change::Move(Movement::Fee));
        }
    }

    /// Takes the change through its stored form, and checks what must hold of every change.
    fn commit(&mut self, transition: Transition) {
        let (after, event) = transition.finish();
        let before = std::mem::replace(&mut self.state, Json::of(&after).read().unwrap());
        assert_eq!(self.state, after);
        assert_eq!(after.version, before.version + u64::from(event.is_some()));
        assert!(event.is_some() || after == before, "a change has its event");
        if before.status.is_final() {
            assert_eq!(after.status, before.status);
            assert!(after.deleted || Json::of(&after.verdict()) == Json::of(&before.verdict()));
        }
        self.post(Some(&before));
    }

    /// Runs the timer for as long as it is due.
    fn attend(&mut self) {
        while self.state.next_due().is_some_and(|due| due <= self.now) {
            let (version, mut transition) =
                (self.state.version, Transition::begin(self.state.clone(), self.now));
            let state = transition.state();
            let free = |it: &Candidate| state.seats.iter().all(|seat| seat.subject != it.subject_id);
            let list = |all: Vec<Candidate>| Shortlist {
                candidates: all.into_iter().filter(free).collect(),
                ..Shortlist::default()
            };
            let everyone = || (0..VERIFIERS).map(candidate).collect();
            let bidder = |bid: crate::domain::method::Bid| Candidate {
                price: Some(bid.price),
                ..Candidate::unregistered(bid.subject_id)
            };
            let supply = state.need(self.now).map(|need| match need {
                Need::Bidders(bids) => Supply::Verifiers(list(bids.into_iter().map(bidder).collect())),
                Need::Panel => Supply::Panel { shortlist: list(everyone()), pool: mature_pool(), draw: 0.5 },
                _ => Supply::Verifiers(list(everyone())),
            });
            supply.into_iter().for_each(|supply| transition.supply(supply));
            self.commit(transition);
            assert!(self.state.version > version, "a timer that is due changes something");
        }
    }

    fn make(&mut self, step: &Move) {
        let qualification = |who: usize| Some(Ok(candidate(who)));
        let command = match *step {
            // The timer is left to be late: a command must not depend on it.
            Move::Wait(seconds) => return self.now = self.now.after(Duration::from_secs(seconds)),
            Move::Answer(who, Says::Decline) => Command::Decline { verifier: name(who) },
            Move::Answer(who, says) => {
                let aim = self.state.stages[self.state.current].place.into();
                Command::Submit {
                    verifier: name(who),
                    reading: reading(says),
                    aim,
                    qualification: qualification(who),
                }
            }
            Move::Claim(who) => Command::Claim { verifier: name(who), qualification: qualification(who) },
            Move::Bid(who, price) => {
                Command::Bid { verifier: name(who), price, qualification: qualification(who) }
            }
            Move::AddSeat(who) => {
                let seat = crate::domain::method::Named { subject: name(who), single: false, deadline: None };
                Command::Edit(Edit { seats: vec![seat], ..Edit::default() })
            }
            Move::Dispute(who) => {
                Command::Dispute { by: name(who), reason: "wrong".into(), is_verifier: true }
            }
            Move::JuryVote(who, supports_worker) => Command::JuryVote {
                juror: name(who),
                supports_worker,
                earlier: None,
                qualification: qualification(who),
            },
            Move::Rule(pass) => Command::Rule { pass, reason: None },
            Move::Audit(pass) => Command::Audit { pass },
            Move::Cancel => Command::Cancel,
            Move::Delete => Command::Delete,
        };
        if let Ok(transition) =
            Transition::begin(self.state.clone(), self.now).apply(&Caller::Operator, command)
        {
            self.commit(transition);
        }
        self.attend();
    }

    /// Lets every timer run out, and cancels what would wait for ever.
    fn run_out(&mut self) {
        while let Some(due) = self.state.next_due() {
            self.now = self.now.max(due);
            self.attend();
        }
        assert!(self.state.status.is_final() || self.state.deadline.is_none(), "a deadline ends it");
        self.make(&Move::Cancel);
    }
}

fn candidate(number: usize) -> Candidate {
    Candidate { weights: Weights::default(), ..Candidate::unregistered(name(number)) }
}

/// One that no longer sends every item to the whole panel.
fn mature_pool() -> Pool {
    let mut pool = Pool::default();
    (0..100).for_each(|_| pool.count());
    pool
}

fn reading(says: Says) -> Reading {
    let (status, result) = match says {
        Says::Pass => (ResultStatus::Completed, json!({"pass": true})),
        Says::Fail => (ResultStatus::Completed, json!({"pass": false})),
        Says::CouldNotCheck => (ResultStatus::Error, json!({"pass": true})),
        Says::Progress => (ResultStatus::InProgress, json!({"pass": true})),
        Says::Unclear | Says::Decline => (ResultStatus::Completed, json!({"pass": "true"})),
    };
    Reading::of(status, &ResultData { verification_result: Some(Json::of(&result)), ..ResultData::default() })
        .unwrap()
}

/// Whether the document shows enough passes for one stage, worked out from the plan as the contract states it.
fn has_passed(document: &Value, stage: &Value, index: usize, fallback: usize) -> bool {
    let seats = ["single_subject_results", "multi_agent_results"]
        .map(|list| document[list].as_array().unwrap().clone());
    let passers = seats.concat().into_iter().filter(|seat| {
        seat["stage"] == index
            && seat["fallback"].as_u64().unwrap_or(0) == fallback as u64
            && seat["answer"] == "pass"
            && seat["late"].is_null()
    });
    let passers: Vec<Value> = passers.map(|seat| seat["target_subject_id"].clone()).collect();
    let required = stage["required"].as_array().cloned().unwrap_or_default();
    let counted =
        stage["subjects"].as_array().map_or(stage["seats"].as_u64().unwrap_or(1) as usize, Vec::len)
            - required.len();
    let passes = passers.iter().filter(|it| !required.contains(it)).count();
    let enough =
        match (stage["method"].as_str(), stage["decide"].as_str(), stage["decide"]["at_least"].as_u64()) {
            (Some("assert"), ..) => stage["rule"] == "true",
            (Some("adaptive"), ..) => passes > 0,
            (_, Some("all"), _) => passes == counted,
            (_, _, Some(least)) => passes as u64 >= least,
            _ => passes * 2 > counted,
        };
    let runs = stage["when"].is_null() || stage["when"] == "true";
    (runs && enough && required.iter().all(|it| passers.contains(it)))
        || (stage["fallback"].is_object() && has_passed(document, &stage["fallback"], index, fallback + 1))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, failure_persistence: None, ..ProptestConfig::default() })]

    /// `World::commit` checks each change.
    #[test]
    fn no_order_of_commands_changes_a_final_status(request in request(), moves in moves(), more in moves()) {
        let mut world = World::new(&request);
        moves.iter().for_each(|step| world.make(step));
        world.run_out();
        let status = world.state.status;
        more.iter().for_each(|step| world.make(step));
        prop_assert!(status.is_final());
        prop_assert_eq!(world.state.status, status);
    }

    #[test]
    fn no_work_passes_without_enough_passes(request in request(), moves in moves()) {
        let mut world = World::new(&request);
        moves.iter().filter(|step| !matches!(step, Move::Delete)).for_each(|step| world.make(step));
        world.run_out();
        let overturned = |index| world.state.rounds.iter().any(|it| it.is_overturned() && !it.pass && world.state.stages[it.position].place.stage == index);
        if world.state.status == Status::Passed {
            let document: Value = Json::of(&Document::of(&world.state, &Sight::Whole)).read().unwrap();
            let stages = document["plan"]["stages"].as_array().unwrap().iter().enumerate();
            let mut run = stages.filter(|(_, stage)| stage["when"] != "false").peekable();
            prop_assert!(run.peek().is_some());
            prop_assert!(run.all(|(index, stage)| has_passed(&document, stage, index, 0) || overturned(index)), "{document}");
        }
    }

    #[test]
    fn the_verdict_does_not_depend_on_the_order_of_answers(
        plan in plan(&["direct"]),
        answers in prop::collection::vec([says(), says(), says(), says()], 6),
        orders in [Just(vec![0, 1, 2, 3]).prop_shuffle(), Just(vec![0, 1, 2, 3]).prop_shuffle()],
    ) {
        let [one, other] = orders.map(|order| {
            let mut world = World::new(&json!({"work": {}, "plan": plan}));
            for (position, answers) in answers.iter().enumerate() {
                for &who in &order {
                    if world.state.current == position {
                        world.make(&Move::Answer(who, answers[who]));
                    }
                }
                while let Some(due) = world.state.next_due().filter(|_| world.state.current == position) {
                    world.now = due;
                    world.attend();
                }
            }
            world.state.status
        });
        prop_assert_eq!(one, other);
    }

    #[test]
    fn credits_are_conserved_and_none_stay_held(request in request(), moves in moves()) {
        let mut world = World::new(&request);
        moves.iter().for_each(|step| world.make(step));
        world.run_out();
        moves.iter().for_each(|step| world.make(step));
        let agents = || world.accounts.values().map(|(agent, _)| agent);
        prop_assert_eq!(agents().map(|agent| agent.balance).sum::<u64>(), FUNDS * (VERIFIERS as u64 + 1));
        prop_assert!(agents().all(|agent| (agent.held, agent.locked_stake, agent.stake) == (0, 0, FUNDS)));
        let earned = |seat: &&Seat| seat.answer().and_then(|it| it.clear()).is_some() && seat.price != Some(0);
        let earners = if request["plan"]["fee"].is_null() { 0 } else { world.state.seats.iter().filter(earned).count() };
        prop_assert_eq!(world.fees_paid, earners);
    }
}

#[test]
fn an_author_s_deadline_cannot_settle_a_best_effort_panel_on_its_first_pass() {
    let stage = json!({"method": "adaptive", "best_effort": true});
    let deadline = START.micros() / 1_000_000 + 5;
    let mut world = World::new(&json!({"work": {}, "plan": {"stages": [stage]}, "deadline": deadline}));
    world.make(&Move::Answer(0, Says::Pass));
    world.run_out();
    assert_eq!(world.state.status, Status::Inconclusive);
}
