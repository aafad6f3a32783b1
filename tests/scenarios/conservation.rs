//! Credits under concurrent traffic and `kill -9`. Each thread follows a seeded script, and keeps its own
//! count of what every agent has earned; the service's accounts must come to the same.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use countersign_tests::*;
use rand::prelude::*;

const THREADS: u64 = 4;
const BOND: i64 = 6;

struct Market {
    operator: Client,
    authors: [Client; 2],
    verifiers: [Client; 3],
    is_up: AtomicBool,
    replies: AtomicUsize,
    expected: Mutex<HashMap<String, Expected>>,
}

#[derive(Default)]
struct Expected {
    /// Its balance and stake together.
    wealth: i64,
    rulings: u64,
}

impl Market {
    /// Sends a request until it has a reply, as a careful client does.
    fn send(&self, caller: &Client, method: &str, path: &str, body: Value) -> Reply {
        let key = unique("key");
        let reply = eventually("a reply", || {
            let request = caller
                .request(method, path)
                .header("Idempotency-Key", &key)
                .json(&body);
            self.is_up
                .load(SeqCst)
                .then(|| request.try_send().ok())?
                .filter(|reply| reply.status != 503)
        });
        self.replies.fetch_add(1, SeqCst);
        reply
    }

    /// The reply to a POST, unless it was refused for want of credits.
    fn affords(&self, caller: &Client, path: &str, body: Value) -> Option<Value> {
        let reply = self.send(caller, "POST", path, body);
        let body = reply.expect(reply.status);
        let is_short = ["insufficient_balance", "stake_locked"]
            .iter()
            .any(|code| body["code"] == *code);
        assert!(reply.status < 300 || is_short, "{reply}");
        (!is_short).then_some(body)
    }

    fn note(&self, agent: &Client, change: impl FnOnce(&mut Expected)) {
        change(
            self.expected
                .lock()
                .unwrap()
                .entry(agent.id.clone())
                .or_default(),
        );
    }

    fn pay(&self, from: &Client, to: &Client, amount: i64) {
        self.note(from, |it| it.wealth -= amount);
        self.note(to, |it| it.wealth += amount);
    }

    fn move_credits(&self, kind: &str, agent: &Client, amount: i64) {
        let body = json!({"amount": amount});
        let moved = self.affords(&self.operator, &format!("{}/{kind}", agent.path()), body);
        match (kind, moved) {
            ("credit", Some(_)) => self.note(agent, |it| it.wealth += amount),
            ("slash", Some(_)) => self.note(agent, |it| it.wealth -= amount),
            _ => {}
        }
    }

    fn verify(&self, dice: &mut StdRng) {
        let author = self.authors.choose(dice).unwrap();
        let first = dice.random_range(0..3);
        let pair = [&self.verifiers[first], &self.verifiers[(first + 1) % 3]];
        let (fee, ending) = (dice.random_range(1..20), dice.random_range(0..6));
        let (pass, ruling): (bool, bool) = dice.random();
        let timeout = if ending == 0 { 1 } else { 3600 };
        let stage = direct(pair).with(json!({"timeout_seconds": timeout}));
        let dispute = (ending >= 4).then(|| json!({"window_seconds": 3600, "bond": BOND}));
        let request = on_terms(
            plan([stage]),
            json!({"fee": fee, "min_stake": 50, "dispute": dispute}),
        );
        let Some(created) = self.affords(author, "/verifications", request) else {
            return;
        };
        let verification = author.follow(created);
        let post = |caller, action, body| {
            self.send(caller, "POST", &verification.route(action), body)
                .ok()
        };
        let answer = |verifier| {
            post(verifier, "submit-result", result(json!({"pass": pass})));
            self.pay(author, verifier, fee);
        };

        match ending {
            0 => {}
            1 => {
                answer(pair[0]);
                post(&self.operator, "cancel", json!({}));
            }
            2 => {
                answer(pair[0]);
                let reply = self.send(&self.operator, "DELETE", &verification.path, json!({}));
                assert!(matches!(reply.status, 204 | 404), "{reply}");
            }
            3 => pair.into_iter().for_each(answer),
            _ => {
                pair.into_iter().for_each(answer);
                let disputed = self.affords(
                    author,
                    &verification.route("dispute"),
                    json!({"reason": "no"}),
                );
                post(&self.operator, "ruling", json!({"pass": ruling}));
                for verifier in pair {
                    self.note(verifier, |it| it.rulings += 1);
                    if disputed.is_some() && ruling == pass {
                        self.pay(author, verifier, BOND / 2);
                    }
                }
            }
        }
    }

    fn trade(&self, seed: u64, rounds: usize) {
        let dice = &mut StdRng::seed_from_u64(seed);
        for _ in 0..rounds {
            self.verify(dice);
            let kind = *["credit", "stake", "unstake", "slash"]
                .choose(dice)
                .unwrap();
            let agent = if kind == "credit" {
                &self.authors[1]
            } else {
                self.verifiers.choose(dice).unwrap()
            };
            self.move_credits(kind, agent, dice.random_range(1..30));
        }
    }
}

/// Adds up an agent's ledger into `accounts`, and gives the balance and stake that it comes to.
fn replay(ledger: &[Value], accounts: &mut HashMap<String, i64>) -> (i64, i64) {
    let mut own = HashMap::from([("balance", 0), ("stake", 0)]);
    for (sequence, line) in (1..).zip(ledger) {
        let amount = line["amount"].as_i64().unwrap();
        for (side, change) in [("from", -amount), ("to", amount)] {
            let name = line[side].as_str().unwrap();
            match own.get_mut(name) {
                Some(sum) => *sum += change,
                None => {
                    *accounts
                        .entry(line["verification_id"].as_str().unwrap_or(name).into())
                        .or_default() += change
                }
            }
        }
        assert_eq!(
            [&line["sequence"], &line["balance"], &line["stake"]],
            [sequence, own["balance"], own["stake"]]
        );
        assert!(own.values().all(|sum| *sum >= 0), "overdrawn at {line}");
    }
    (own["balance"], own["stake"])
}

#[test]
fn credits_are_conserved_through_concurrent_traffic_and_kills() {
    let seed =
        std::env::var("COUNTERSIGN_TEST_SEED").map_or(1, |seed| seed.parse::<u64>().unwrap());
    let (rounds, kills) = if Deployment::current().is_local() {
        (15, 4)
    } else {
        (3, 0)
    };
    let mut app = TestApp::start();
    let market = &Market {
        operator: app.operator.clone(),
        authors: [app.worker("rich"), app.worker("poor")],
        verifiers: app.verifiers(),
        is_up: AtomicBool::new(true),
        replies: AtomicUsize::new(0),
        expected: Mutex::default(),
    };
    market.move_credits("credit", &market.authors[0], 5000);
    market.move_credits("credit", &market.authors[1], 100);
    for verifier in &market.verifiers {
        market.move_credits("credit", verifier, 2000);
        market.move_credits("stake", verifier, 2000);
    }

    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || market.trade(seed * THREADS + thread, rounds));
        }
        // Each round has two replies or more, so the traffic outlasts the last kill.
        for kill in 1..=kills {
            eventually("more traffic", || {
                (market.replies.load(SeqCst) >= kill * 30).then_some(())
            });
            market.is_up.store(false, SeqCst);
            app.stop("KILL");
            app.restart();
            market.is_up.store(true, SeqCst);
        }
    });

    let (expected, mut others, mut owned) = (market.expected.lock().unwrap(), HashMap::new(), 0);
    for agent in market.authors.iter().chain(&market.verifiers) {
        let Account { balance, stake, .. } = agent.settled();
        let (balance, stake) = (
            i64::try_from(balance).unwrap(),
            i64::try_from(stake).unwrap(),
        );
        assert_eq!(
            balance + stake,
            expected[&agent.id].wealth,
            "what {} owns, with seed {seed}",
            agent.id
        );
        assert_eq!(replay(&agent.ledger(), &mut others), (balance, stake));
        owned += balance + stake;
        let audits = || agent.record()["track_record"]["audits"].as_u64();
        let learned = eventually("the rulings' lessons", || {
            audits().filter(|it| *it >= expected[&agent.id].rulings)
        });
        assert_eq!(learned, expected[&agent.id].rulings);
    }
    let [issued, slashed] =
        ["issued", "slashed"].map(|account| others.remove(account).unwrap_or(0));
    assert_eq!(owned + issued + slashed, 0);
    assert!(
        !others.is_empty() && others.values().all(|held| *held == 0),
        "still held: {others:?}"
    );
}
